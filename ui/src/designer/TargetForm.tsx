// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of a job file
import { Divider, Group, NumberInput, Select, Stack } from "@mantine/core";
import { useState } from "react";
import { useSession } from "../api/queries";
import type { Table } from "../api/types";
import { CommitInput } from "../components/CommitInput";
import { changeSettings, type SettingsEditor } from "./draft";
import { IncrementalForm } from "./IncrementalForm";
import { OtherSettings } from "./OtherSettings";

/** A server's address is only an example, since the plan would connect to it. */
const targetKinds = [
  { label: "Parquet file", pattern: /\.parquet$/, address: "${name}.parquet" },
  { label: "CSV file", pattern: /\.csv$/, address: "${name}.csv" },
  { label: "Excel file", pattern: /\.xlsx$/, address: "${name}.xlsx" },
  { label: "DuckDB", pattern: /^duckdb:/, address: "duckdb:sap.duckdb", hasTables: true },
  { label: "SQLite", pattern: /^sqlite:/, address: "sqlite:sap.db", hasTables: true },
  { label: "PostgreSQL", pattern: /^postgres/, example: "postgresql://user@host/database", hasTables: true },
  {
    label: "MySQL or MariaDB",
    pattern: /^(mysql|mariadb):/,
    example: "mysql://user@host/database",
    hasTables: true,
  },
  { label: "ODBC", pattern: /^odbc:/, example: "odbc:DSN=warehouse", hasTables: true },
  { label: "BigQuery", pattern: /^bigquery:/, example: "bigquery://project/dataset", hasTables: true },
  { label: "Delta Lake", pattern: /^delta:/, address: "delta:lake/${name:lower}" },
  { label: "Iceberg", pattern: /^iceberg:/, example: "iceberg:https://catalog", hasTables: true },
  { label: "Parquet dataset", pattern: /\/$/, address: "${name}/" },
  { label: "Other", pattern: /./, example: "s3://bucket/${name}.parquet" },
];

const modes = [
  { value: "replace", label: "Replace all rows" },
  { value: "merge", label: "Merge by key" },
  { value: "append", label: "Append" },
  { value: "history", label: "Keep each version of a row" },
];

interface Props {
  table: Table;
  settings: SettingsEditor;
  hasTargetSection?: boolean;
}

export function TargetForm({ table, settings, hasTargetSection }: Props) {
  const { job_directory } = useSession();
  const address = settings.getText("to");
  const [chosenLabel, setChosenLabel] = useState<string | null>(null);
  const kind =
    targetKinds.find(({ pattern }) => pattern.test(address)) ??
    targetKinds.find(({ label }) => label === chosenLabel);
  const isFixed = hasTargetSection || (settings.getOwn("to") ?? settings.inherited.to ?? []).length > 1;
  const isIncremental = changeSettings.some((name) => settings.getText(name));

  function chooseKind(label: string | null) {
    const chosen = targetKinds.find((each) => each.label === label);
    setChosenLabel(label);
    settings.setText("to", chosen?.address ?? "");
    if (!chosen?.hasTables) settings.setText("table", "");
  }

  return (
    <div className="scroll">
      <Stack p="md" gap="sm">
        <Group grow gap="sm">
          <Select
            label="Type"
            placeholder="Choose a target"
            disabled={isFixed}
            data={targetKinds.map(({ label }) => label)}
            value={kind?.label ?? null}
            onChange={chooseKind}
          />
          <Select
            label="Each run"
            data={modes}
            value={settings.getText("mode") || (isIncremental ? "merge" : "replace")}
            onChange={(mode) => settings.setText("mode", mode ?? "")}
          />
        </Group>
        <CommitInput
          label="Address"
          placeholder={kind?.example}
          value={address}
          disabled={isFixed}
          onCommit={(text) => settings.setText("to", text)}
          description={
            isFixed ? (
              "A named target, or a list of targets, is changed in the job file."
            ) : kind?.example ? (
              "Keep its password in a variable, as in user:${PASSWORD}@host."
            ) : (
              <span title={job_directory}>
                A path starts in the job's directory. {"${name}"} is the table's name.
              </span>
            )
          }
        />
        {kind?.hasTables && (
          <CommitInput
            label="Table in the target"
            placeholder={table.name}
            value={settings.getText("table")}
            onCommit={(text) => settings.setText("table", text)}
          />
        )}
        <Divider />
        <IncrementalForm table={table} settings={settings} />
        <Divider />
        <Group grow gap="sm" align="start">
          <Select
            label="A row with a bad value"
            value={settings.getText("bad-values") || "reject"}
            data={[
              { value: "reject", label: "Is rejected" },
              { value: "null", label: "Is loaded with a null" },
            ]}
            onChange={(value) => settings.setText("bad-values", value === "null" ? value : "")}
          />
          <NumberInput
            label="Rejected rows to allow"
            placeholder="0"
            min={-1}
            allowDecimal={false}
            value={settings.getText("max-errors")}
            onChange={(count) =>
              settings.setText("max-errors", /\d/.test(String(count)) ? String(count) : "")
            }
          />
        </Group>
        <Divider />
        <OtherSettings settings={settings} />
      </Stack>
    </div>
  );
}
