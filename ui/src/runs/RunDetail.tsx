import { Button, Group, Paper, Stack, Table, Text, Title } from "@mantine/core";
import { useState } from "react";
import { useIsAdministrator } from "../api/queries";
import type { JobSummary, Run, RunEntry } from "../api/types";
import { ConfirmDialog } from "../components/ConfirmDialog";
import { ErrorAlert } from "../components/States";
import { formatCount, formatDuration, formatNumber, formatTime } from "../format";
import { updateParameters, useRoute } from "../routing";
import { startRun } from "./actions";
import { EntryDetails } from "./EntryDetails";
import { getEntryStatus, getRunStatus, StatusBadge } from "./StatusBadge";

const triggerLabels = {
  schedule: "Scheduled",
  missed: "Missed earlier",
  resume: "Resumed",
  manual: "On request",
  verify: "Verification",
};

export function describeTrigger({ trigger, attempt }: Run): string {
  return `${triggerLabels[trigger]}${attempt > 1 ? `, attempt ${attempt}` : ""}`;
}

function summarizeEntry(entry: RunEntry): string {
  const counts = {
    missing: entry.missing,
    extra: entry.extra,
    different: entry.different,
    repeated: entry.repeated,
    deleted: entry.deleted_rows,
    rejected: entry.rejected_rows,
    "with nulls": entry.rows_with_nulls,
  };
  const parts = Object.entries(counts).map(([label, count]) => count && `${formatNumber(count)} ${label}`);
  return [entry.incremental && "incremental", ...parts, entry.reason].filter(Boolean).join(", ");
}

function needsAttention({ error, agrees, rejected_rows, rows_with_nulls }: RunEntry): boolean {
  return Boolean(error || agrees === false || rejected_rows || rows_with_nulls);
}

function EntryRow({ entry, run, isSelected }: { entry: RunEntry; run: Run; isSelected: boolean }) {
  const rowCount = entry.sap_rows ?? entry.rows;
  return (
    <Table.Tr bg={isSelected ? "var(--selected)" : undefined}>
      <Table.Th scope="row">
        <Button
          variant="subtle"
          size="compact-sm"
          aria-pressed={isSelected}
          title={entry.target}
          onClick={() => updateParameters({ run: String(run.id), entry: entry.name })}
        >
          {entry.name}
        </Button>
      </Table.Th>
      <Table.Td>
        <StatusBadge status={getEntryStatus(entry, run)} />
      </Table.Td>
      <Table.Td>{summarizeEntry(entry)}</Table.Td>
      <Table.Td ta="end">{rowCount !== undefined && formatNumber(rowCount)}</Table.Td>
      <Table.Td ta="end">
        {rowCount !== undefined && entry.seconds ? formatNumber(rowCount / entry.seconds) : ""}
      </Table.Td>
      <Table.Td ta="end">{entry.seconds !== undefined && formatDuration(entry.seconds)}</Table.Td>
    </Table.Tr>
  );
}

export function RunDetail({ job, run }: { job: JobSummary; run: Run }) {
  const entryName = useRoute().parameters.entry;
  const isAdministrator = useIsAdministrator();
  const [isRepairing, setIsRepairing] = useState(false);
  const entries = run.tables ?? [];
  // Entries are in the order of their completion, and a failure matters more than bad rows.
  const mostSevere = entries.find(({ error }) => error) ?? entries.find(needsAttention);
  const selected =
    entries.find(({ name }) => name === entryName) ?? (run.status === "cancelled" ? undefined : mostSevere);
  const status = getRunStatus(run);
  return (
    <Paper component="section" aria-label="Run" withBorder p="md">
      <Stack gap="sm">
        <Group gap="sm">
          <Title order={2}>{formatTime(run.started)}</Title>
          <span role="status" aria-label="Status of the run">
            <StatusBadge status={status} />
          </span>
          <Text c="dimmed" mr="auto">
            {describeTrigger(run)}
            {run.seconds !== null && ` · ${formatCount(run.rows, "row")} in ${formatDuration(run.seconds)}`}
          </Text>
          {status === "differs" && isAdministrator && (
            <Button
              size="xs"
              variant="light"
              disabled={job.state !== "waiting"}
              onClick={() => setIsRepairing(true)}
            >
              Repair the copy
            </Button>
          )}
        </Group>
        {status === "cancelled" && <Text c="dimmed">Each target holds its last commit.</Text>}
        {status === "failed" && run.error && !entries.some(({ error }) => error) && (
          <ErrorAlert error={{ ...run, error: run.error }} />
        )}
        {entries.length > 0 && (
          <Table.ScrollContainer minWidth={0} maxHeight={300} type="native">
            <Table
              aria-label="Tables of the run"
              stickyHeader
              verticalSpacing={4}
              style={{ fontVariantNumeric: "tabular-nums" }}
            >
              <Table.Thead>
                <Table.Tr>
                  {["Table", "Status", "Outcome"].map((heading) => (
                    <Table.Th key={heading}>{heading}</Table.Th>
                  ))}
                  {["Rows", "Rows per second", "Duration"].map((heading) => (
                    <Table.Th key={heading} ta="end" w={140}>
                      {heading}
                    </Table.Th>
                  ))}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {entries.map((entry) => (
                  <EntryRow key={entry.name} entry={entry} run={run} isSelected={entry === selected} />
                ))}
              </Table.Tbody>
            </Table>
          </Table.ScrollContainer>
        )}
        {selected && <EntryDetails runId={run.id} entry={selected} />}
      </Stack>
      {isRepairing && (
        <ConfirmDialog
          title="Repair the copy?"
          verb="Repair"
          text="Each table is verified again. Rows that differ or are missing are loaded from SAP, and extra rows are removed."
          action={() => startRun(job.name, true, { repair: ["true"] })}
          onClose={() => setIsRepairing(false)}
        />
      )}
    </Paper>
  );
}
