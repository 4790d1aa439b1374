import { Box, Button, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { isPublished } from "../api/queries";
import type { SystemSummary } from "../api/types";
import { EmptyState } from "../components/States";
import { makeAddress, useRoute } from "../routing";
import { ConnectionDetail } from "./ConnectionDetail";

const sandbox: SystemSummary = {
  id: "sandbox",
  name: "sandbox",
  address: "A simulated system",
  origin: "built in",
  note: "",
};

export function ConnectionsPage({ systems }: { systems: SystemSummary[] }) {
  const { name, add } = useRoute().parameters;
  const listed = systems.filter(({ id }) => !isPublished(id ?? ""));
  if (!listed.some(({ id }) => id === sandbox.id)) listed.push(sandbox);
  const selected = listed.find(({ id }) => id !== null && id.toLowerCase() === name?.toLowerCase());
  return (
    <>
      <section className="sidebar" style={{ width: 320 }} aria-label="Connections">
        <Box p="sm" className="divided">
          <Button
            fullWidth
            variant="light"
            component="a"
            href={makeAddress("connections", { add: "1" })}
            leftSection={<IconPlus size={16} />}
          >
            Add a connection
          </Button>
        </Box>
        <div className="scroll">
          {listed.map((system) => (
            <a
              key={`${system.origin} ${system.name}`}
              className="item"
              aria-current={system === selected}
              href={system.id === null ? undefined : makeAddress("connections", { name: system.id })}
            >
              <Text fw={600} truncate>
                {system.name || system.origin}
              </Text>
              <Text size="xs" c="dimmed" truncate>
                {system.address}
              </Text>
              <Text size="xs" c="var(--warning)" className="text">
                {system.note}
              </Text>
            </a>
          ))}
        </div>
      </section>
      {add || selected ? (
        <ConnectionDetail key={selected?.id} system={selected} />
      ) : (
        <EmptyState title="Choose a connection">
          Spile finds connections in connections.toml, sapnwrfc.ini, JCo destinations and SAP Logon.
        </EmptyState>
      )}
    </>
  );
}
