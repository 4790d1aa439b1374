import { Button, Group, Table, Text } from "@mantine/core";
import { useState } from "react";
import { callApi } from "../api/client";
import { useJob } from "../api/queries";
import type { JobEntry } from "../api/types";
import { ConfirmDialog } from "../components/ConfirmDialog";
import { QueryState } from "../components/States";
import { makeAddress } from "../routing";
import { reloadJobs } from "./actions";

function EntryRow({ job, entry, onRemove }: { job: string; entry: JobEntry; onRemove?: () => void }) {
  const settings = { ...entry.inherited_settings, ...entry.settings };
  const isIncremental = Object.entries(settings).some(
    ([name, values]) => name.startsWith("changed-") && values.length > 0,
  );
  return (
    <Table.Tr>
      <Table.Th scope="row">{entry.name}</Table.Th>
      <Table.Td className="text">{settings.to?.join(", ")}</Table.Td>
      <Table.Td>
        {settings.mode?.[0] ?? (isIncremental ? "merge" : "replace")}
        {isIncremental && ", incremental"}
      </Table.Td>
      <Table.Td maw={280}>
        <Text truncate title={settings.where?.[0]}>
          {settings.where?.[0]}
        </Text>
      </Table.Td>
      <Table.Td>
        <Group gap="xs" justify="end" wrap="nowrap">
          {entry.table ? (
            <Button
              size="xs"
              variant="light"
              component="a"
              aria-label={`Edit ${entry.name}`}
              href={makeAddress("designer", { job, entry: entry.name })}
            >
              Edit
            </Button>
          ) : (
            <Text size="xs" c="dimmed">
              Edited in the file
            </Text>
          )}
          {onRemove && (
            <Button
              size="xs"
              variant="subtle"
              color="gray"
              aria-label={`Remove ${entry.name}`}
              onClick={onRemove}
            >
              Remove
            </Button>
          )}
        </Group>
      </Table.Td>
    </Table.Tr>
  );
}

export function JobEntries({ job }: { job: string }) {
  const [removed, setRemoved] = useState<string>();
  return (
    <QueryState query={useJob(job)}>
      {({ entries }) => (
        <div className="scroll">
          <Table aria-label="Tables" horizontalSpacing="md" stickyHeader>
            <Table.Thead>
              <Table.Tr>
                {["Table", "Target", "Mode", "Filter", ""].map((heading) => (
                  <Table.Th key={heading}>{heading}</Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {entries.map((entry) => (
                <EntryRow
                  key={entry.name}
                  job={job}
                  entry={entry}
                  onRemove={entries.length > 1 ? () => setRemoved(entry.name) : undefined}
                />
              ))}
            </Table.Tbody>
          </Table>
          <Text c="dimmed" p="md">
            To add a table, design its extraction and save it under this job's name.
          </Text>
          {removed && (
            <ConfirmDialog
              title={`Remove ${removed}?`}
              text="The job no longer loads it. Its target stays as it is."
              verb="Remove"
              action={() => callApi("DELETE", "job", { job, entry: removed }).then(reloadJobs)}
              onClose={() => setRemoved(undefined)}
            />
          )}
        </div>
      )}
    </QueryState>
  );
}
