import { Anchor, Button, Paper, Stack, Table, Title } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { makeApiQuery } from "../api/queries";
import type { JobSummary, Run } from "../api/types";
import { EmptyState, QueryState } from "../components/States";
import { formatDuration, formatNumber, formatTime } from "../format";
import { makeAddress, useRoute } from "../routing";
import { HistoryChart } from "./HistoryChart";
import { describeTrigger, RunDetail } from "./RunDetail";
import { getRunStatus, StatusBadge } from "./StatusBadge";

const pageSize = 30;
const maxRunCount = 1000;

function useRuns(filter: object | undefined) {
  return useQuery({
    ...makeApiQuery<Run[]>("GET", "runs", filter),
    staleTime: 0,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.[0]?.status === "running" ? 500 : 3000),
  });
}

function HistoryTable({ job, runs, selected }: { job: string; runs: Run[]; selected?: Run }) {
  return (
    <Table aria-label="History" style={{ fontVariantNumeric: "tabular-nums" }}>
      <Table.Thead>
        <Table.Tr>
          {["Started", "Status", "Kind"].map((heading) => (
            <Table.Th key={heading}>{heading}</Table.Th>
          ))}
          {["Rows", "Duration"].map((heading) => (
            <Table.Th key={heading} ta="end">
              {heading}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {runs.map((run) => (
          <Table.Tr key={run.id} bg={run.id === selected?.id ? "var(--selected)" : undefined}>
            <Table.Td>
              <Anchor size="sm" c="var(--accent)" href={makeAddress("runs", { job, run: String(run.id) })}>
                {formatTime(run.started)}
              </Anchor>
            </Table.Td>
            <Table.Td>
              <StatusBadge status={getRunStatus(run)} />
            </Table.Td>
            <Table.Td>{describeTrigger(run)}</Table.Td>
            <Table.Td ta="end">{formatNumber(run.rows)}</Table.Td>
            <Table.Td ta="end">{run.seconds !== null && formatDuration(run.seconds)}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export function RunHistory({ job }: { job: JobSummary }) {
  const id = useRoute().parameters.run;
  const [limit, setLimit] = useState(pageSize);
  const latest = useRuns({ job: job.name, limit });
  const listed = latest.data?.find((run) => !id || String(run.id) === id);
  const older = useRuns(id && latest.data && !listed ? { job: job.name, id } : undefined);
  const selected = listed ?? older.data?.find((run) => String(run.id) === id);
  return (
    <QueryState query={latest}>
      {(runs) =>
        runs.length === 0 ? (
          <EmptyState title="This job has not run yet" />
        ) : (
          // The key scrolls to the top for another run.
          <div key={id} className="scroll">
            <Stack p="md">
              {selected && <RunDetail job={job} run={selected} />}
              <Paper withBorder p="md">
                <Title order={2} mb="xs">
                  History
                </Title>
                <HistoryChart runs={runs} />
                <HistoryTable job={job.name} runs={runs} selected={selected} />
                {runs.length === limit && limit < maxRunCount && (
                  <Button
                    mt="sm"
                    variant="default"
                    onClick={() => setLimit(Math.min(limit * 4, maxRunCount))}
                  >
                    Show older runs
                  </Button>
                )}
              </Paper>
            </Stack>
          </div>
        )
      }
    </QueryState>
  );
}
