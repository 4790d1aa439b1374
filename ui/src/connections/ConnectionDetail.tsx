import { Box, Button, Group, Text, Title } from "@mantine/core";
import { IconTable, IconTrash } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { callApi } from "../api/client";
import { invalidateResults, makeApiQuery } from "../api/queries";
import type { Connection, SystemSummary } from "../api/types";
import { ConfirmDialog } from "../components/ConfirmDialog";
import { EmptyState, QueryState } from "../components/States";
import { makeAddress, navigateTo } from "../routing";
import { ConnectionForm } from "./ConnectionForm";
import { ConnectionTest, requestTest } from "./ConnectionTest";

async function removeConnection(name: string): Promise<void> {
  await callApi("DELETE", "connection", { name });
  navigateTo("connections");
  await invalidateResults();
}

async function testSavedConnection(name: string): Promise<void> {
  await invalidateResults();
  navigateTo("connections", { name });
  requestTest(name);
}

/** Without `system`, it adds one. */
export function ConnectionDetail({ system }: { system?: SystemSummary }) {
  const [isRemoving, setIsRemoving] = useState(false);
  const name = system?.id ?? undefined;
  const isSaved = Boolean(name) && system?.origin !== "built in" && system?.origin !== "--sap";
  const query = useQuery(makeApiQuery<Connection>("GET", "connection", isSaved ? { name } : undefined));
  const file = query.data?.file;
  return (
    <section className="rows" aria-label="Connection">
      <Group className="toolbar divided" wrap="nowrap" gap="sm">
        <Box miw={0} mr="auto">
          <Title>{system ? system.name || system.origin : "New connection"}</Title>
          <Text c="dimmed" truncate>
            {system
              ? `Source: ${system.origin}`
              : "It is saved in your connections.toml, which the command and Python use too."}
          </Text>
        </Box>
        {file && file === system?.origin && (
          <Button
            variant="default"
            flex="none"
            leftSection={<IconTrash size={16} />}
            onClick={() => setIsRemoving(true)}
          >
            Remove
          </Button>
        )}
        {system && (
          <Button
            variant="default"
            flex="none"
            component="a"
            href={makeAddress("catalog", { system: name })}
            leftSection={<IconTable size={16} />}
          >
            Browse tables
          </Button>
        )}
      </Group>
      <div className="columns">
        {(!system || isSaved) && (
          <div className="sidebar" style={{ width: 420 }}>
            {system ? (
              <QueryState query={query}>
                {(connection) => (
                  <ConnectionForm
                    key={JSON.stringify(connection)}
                    name={name}
                    connection={connection}
                    onSaved={testSavedConnection}
                  />
                )}
              </QueryState>
            ) : (
              <ConnectionForm onSaved={testSavedConnection} />
            )}
          </div>
        )}
        {name === undefined ? (
          <EmptyState title="Not tested yet">
            Saving logs on once, and checks each stage and the user's authorizations.
          </EmptyState>
        ) : (
          <ConnectionTest name={name} />
        )}
      </div>
      {isRemoving && name && (
        <ConfirmDialog
          title={`Remove ${name}?`}
          text={`Its entry in ${file} is removed. Jobs that use it will fail.`}
          verb="Remove"
          action={() => removeConnection(name)}
          onClose={() => setIsRemoving(false)}
        />
      )}
    </section>
  );
}
