import { Alert, Button, Code, Group, Select, Stack, Switch, TagsInput, Text } from "@mantine/core";
import { IconBulb } from "@tabler/icons-react";
import { useState } from "react";
import type { Table } from "../api/types";
import { CommitInput } from "../components/CommitInput";
import { isDateColumn } from "../format";
import { changeSettings, type SettingsEditor } from "./draft";
// The table "Common tables" of docs/jobs.md.
import knownTables from "./incremental.json";

const deleteModes = [
  { value: "ignore", label: "Stay in the copy" },
  { value: "remove", label: "Are removed from the copy" },
  { value: "mark", label: "Are marked in SPILE_DELETED_AT" },
];

/** Undefined unless the table is known and has the fields. */
function findSuggestion(table: Table): Record<string, string | undefined> | undefined {
  const settings = knownTables.find(({ tables }) => tables.includes(table.name))?.settings;
  const fields = `${settings?.["changed-by"] ?? ""},${settings?.["changed-fields"] ?? ""}`
    .split(/[,+]/)
    .filter(Boolean);
  return fields.every((field) => table.fields.some(({ name }) => name === field)) ? settings : undefined;
}

export function IncrementalForm({ table, settings }: { table: Table; settings: SettingsEditor }) {
  const hasSettings = changeSettings.some((name) => settings.getText(name));
  const [isOpen, setIsOpen] = useState(hasSettings);
  const [fullLoadMode, setFullLoadMode] = useState<string>();
  const suggestion = findSuggestion(table);
  const isApplied = changeSettings.every((name) => settings.getText(name) === (suggestion?.[name] ?? ""));

  function applySettings(values: Record<string, string | undefined>, isIncremental: boolean) {
    setIsOpen(isIncremental);
    for (const name of changeSettings) settings.setText(name, values[name] ?? "");
    if (!isIncremental) settings.setText("deletes", "");
    if (!isIncremental && fullLoadMode !== undefined) settings.setText("mode", fullLoadMode);
    if (isIncremental && !isOpen) setFullLoadMode(settings.getText("mode"));
    if (isIncremental && settings.getText("mode") !== "history") settings.setText("mode", "merge");
  }

  const renderList = (name: string, label: string, description: string, fields: Table["fields"]) => (
    <TagsInput
      label={label}
      description={description}
      data={fields.map((field) => field.name)}
      limit={50}
      value={settings.getList(name)}
      onChange={(names) => settings.setText(name, names.join(",").toUpperCase())}
    />
  );
  const renderText = (name: string, label: string, description: string) => (
    <CommitInput
      label={label}
      description={description}
      value={settings.getText(name)}
      onCommit={(text) => settings.setText(name, text)}
    />
  );
  return (
    <Stack gap="sm">
      <Switch
        label="Load only what has changed"
        description="The first run loads all rows."
        checked={isOpen}
        onChange={(event) => applySettings({}, event.currentTarget.checked)}
      />
      {suggestion && !isApplied && (
        <Alert role="note" icon={<IconBulb />} title={`Suggested for ${table.name}`}>
          <Code block className="text">
            {Object.entries(suggestion)
              .map(([name, value]) => `${name} = ${value}`)
              .join("\n")}
          </Code>
          <Group mt="xs" wrap="nowrap" justify="space-between">
            <Text size="xs">These follow SAP's standard fields. Verify the copy on your own system.</Text>
            <Button size="xs" flex="none" onClick={() => applySettings(suggestion, true)}>
              Apply
            </Button>
          </Group>
        </Alert>
      )}
      {isOpen && (
        <>
          {!hasSettings && (
            <Text c="var(--warning)">
              Each run reads all rows until one of these says how to find the changes.
            </Text>
          )}
          {renderList(
            "changed-by",
            "Dates of creation and change",
            "A row is read if any of them is recent.",
            table.fields.filter(isDateColumn),
          )}
          {renderText("changed-with", "Dates of the header", "For items, as in VBAK:ERDAT,AEDAT.")}
          {renderText("changed-docs", "Class of change documents", "As in VERKBELEG.")}
          {renderList(
            "changed-fields",
            "Fields to compare",
            "For fields that change without a date.",
            table.fields,
          )}
          <Select
            label="Rows that are deleted in SAP"
            data={deleteModes}
            value={settings.getText("deletes") || "ignore"}
            onChange={(value) => settings.setText("deletes", value === "ignore" ? "" : (value ?? ""))}
          />
        </>
      )}
    </Stack>
  );
}
