import { Badge, Box, Button, Group, Text, Title } from "@mantine/core";
import { IconAdjustmentsHorizontal, IconFilter } from "@tabler/icons-react";
import { useCallback } from "react";
import { isPublished, useRows } from "../api/queries";
import type { RowsResult, Selection, SettingChanges, Table } from "../api/types";
import { CommitInput } from "../components/CommitInput";
import { DownloadMenu } from "../components/Downloads";
import { Preview, useRowLimit } from "../components/Preview";
import { RoutedTabs } from "../components/RoutedTabs";
import { RowCounter, useGentleCount } from "../components/RowCounter";
import { NotesAlert } from "../components/States";
import { formatKind } from "../format";
import { makeAddress, navigateTo, useRoute } from "../routing";
import { FieldList } from "./FieldList";
import { makeRowLink } from "./foreignKeys";

/** For looking at a table. Its notes say what these leave out. */
const tolerantSettings: SettingChanges = {
  exclude: ["unreadable"],
  "bad-values": ["null"],
  "withheld-rows": ["accept"],
};

function TablePreview({ table, selection }: { table: Table; selection: Selection }) {
  const { parameters } = useRoute();
  const settings = { ...selection.settings, ...(!isPublished(selection.system) && tolerantSettings) };
  const rows = useRows({ ...selection, settings }, useRowLimit());
  const findLink = useCallback(
    (column: string, result: RowsResult) => {
      const key = table.foreign_keys.find(({ field }) => field === column);
      return key && makeRowLink(table, key, result, parameters);
    },
    [table, parameters],
  );
  const example = table.fields.find(({ type }) => type === "CHAR")?.name ?? "FIELD";
  return (
    <>
      <Box className="toolbar divided">
        <CommitInput
          aria-label="Condition"
          placeholder={`A condition, such as ${example} LIKE 'A%', then Enter`}
          leftSection={<IconFilter size={16} />}
          value={parameters.where ?? ""}
          onCommit={(where) => navigateTo("catalog", { ...parameters, where: where || undefined })}
        />
      </Box>
      <Preview query={rows} findLink={findLink} />
    </>
  );
}

export function TableDetail({ system, table }: { system: string; table: Table }) {
  const { where } = useRoute().parameters;
  const selection: Selection = { system, table: table.name, settings: where ? { where: [where] } : {} };
  const count = useGentleCount(selection, Boolean(where));
  return (
    <section className="rows" aria-label="Table">
      <Group className="toolbar" pb={4} gap="sm" wrap="nowrap">
        <Box miw={0} mr="auto">
          <Group gap="sm" wrap="nowrap">
            <Title>{table.name}</Title>
            <Badge color="gray" flex="none">
              {formatKind(table.kind)}
            </Badge>
            <RowCounter {...count} />
          </Group>
          <Text c="dimmed" truncate>
            {table.description}
          </Text>
        </Box>
        <DownloadMenu selection={selection} />
        <Button
          component="a"
          flex="none"
          href={makeAddress("designer", { system, table: table.name, where })}
          leftSection={<IconAdjustmentsHorizontal size={16} />}
        >
          Design an extraction
        </Button>
      </Group>
      <NotesAlert notes={table.notes} />
      <RoutedTabs
        parameter="tab"
        tabs={[
          {
            name: "preview",
            label: "Preview",
            content: <TablePreview table={table} selection={selection} />,
          },
          { name: "fields", label: "Fields", content: <FieldList table={table} /> },
        ]}
      />
    </section>
  );
}
