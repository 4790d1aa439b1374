import { Autocomplete, Button, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useMemo, useState } from "react";
import { makeTableQuery, makeTablesQuery, useJob } from "../api/queries";
import type { Job, JobEntry, Selection } from "../api/types";
import { indexTables, searchTables } from "../catalog/search";
import { EmptyState, QueryState } from "../components/States";
import { navigateTo, useRoute } from "../routing";
import { Designer } from "./Designer";

function TableChooser({ system }: { system?: string }) {
  const [text, setText] = useState("");
  const { data } = useQuery(makeTablesQuery(system ?? ""));
  const tables = useMemo(() => indexTables(data ?? []), [data]);
  const matches = new Map(
    searchTables(tables, text)
      .slice(0, 30)
      .map(({ entry: [name, , description] }) => [name, description]),
  );
  const openTable = (table: string) => navigateTo("designer", { system, table: table.trim() });
  return (
    <EmptyState title="Which table do you need?">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          openTable(text);
        }}
      >
        <Group gap="xs" wrap="nowrap" mt="xs" ta="start">
          <Autocomplete
            w={320}
            aria-label="Table"
            placeholder="Name or description"
            required
            autoFocus
            value={text}
            onChange={setText}
            data={[...matches.keys()]}
            filter={({ options }) => options}
            renderOption={({ option }) => `${option.value} · ${matches.get(option.value)}`}
            onOptionSubmit={openTable}
          />
          <Button type="submit">Open</Button>
        </Group>
      </form>
    </EmptyState>
  );
}

function TableLoader({ origin, job, entry }: { origin: Selection; job?: Job; entry?: JobEntry }) {
  const { where } = useRoute().parameters;
  const draftKey = JSON.stringify([origin, where]);
  return (
    <QueryState query={useQuery(makeTableQuery(origin))} label={`Reading the fields of ${origin.table}`}>
      {(table) => (
        <Designer
          key={draftKey}
          draftKey={draftKey}
          origin={origin}
          table={table}
          where={where}
          job={job}
          entry={entry}
        />
      )}
    </QueryState>
  );
}

/** Designs a new entry for the address's table, or changes an entry of its job. */
export default function DesignerPage({ system }: { system?: string }) {
  const { table, job: jobName, entry: entryName } = useRoute().parameters;
  const query = useJob(jobName);
  if (!jobName) return table ? <TableLoader origin={{ system, table }} /> : <TableChooser system={system} />;
  return (
    <QueryState query={query}>
      {(job) => {
        const entry = job.entries.find(({ name }) => name.toUpperCase() === entryName?.toUpperCase());
        if (!entry?.table)
          return <EmptyState title={`The job ${jobName} has no entry ${entryName} for one table`} />;
        return (
          <TableLoader
            origin={{ job: jobName, entry: entry.name, table: entry.table }}
            job={job}
            entry={entry}
          />
        );
      }}
    </QueryState>
  );
}
