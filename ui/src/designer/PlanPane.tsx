import { Group, Paper, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { usePlan } from "../api/queries";
import type { Plan, RowCount, Selection } from "../api/types";
import { CodeBlock } from "../components/CodeBlock";
import { PlanTable } from "../components/PlanTable";
import { RowCounter, useGentleCount } from "../components/RowCounter";
import { ErrorAlert, QueryState } from "../components/States";
import { formatNumber } from "../format";

/** For a full load, at the largest page size. */
function estimateLoad(
  { plan = "", row_width = 0, column_groups = 1 }: Plan,
  count?: RowCount,
): [string, string][] {
  const [, pageRows = "1", connections = "?"] =
    /up to (\d+) rows, over up to (\d+) connections/.exec(plan) ?? [];
  const callsPerPage = plan.includes("read again to check") ? 2 * column_groups - 1 : column_groups;
  const rowCount = count?.rows ?? 0;
  const formatEstimate = (text: string) => (count ? `${count.has_more ? "> " : ""}${text}` : "?");
  const megabytes = (rowCount * row_width) / 1e6;
  return [
    [
      "Calls, at least",
      formatEstimate(formatNumber(Math.max(1, Math.ceil(rowCount / Number(pageRows))) * callsPerPage)),
    ],
    ["Reads of each row", String(callsPerPage)],
    [
      "Data, uncompressed",
      formatEstimate(`${megabytes < 10 ? megabytes.toFixed(1) : formatNumber(megabytes)} MB`),
    ],
    ["Connections, at most", connections],
  ];
}

interface Props {
  selection: Selection;
  countSelection: Selection;
  hasCondition: boolean;
}

export function PlanPane({ selection, countSelection, hasCondition }: Props) {
  const count = useGentleCount(countSelection, hasCondition);
  return (
    <QueryState query={usePlan(selection)} label="Planning">
      {(plan) => (
        <Stack className="scroll" p="md" gap="sm">
          <ErrorAlert error={plan.failure} />
          {plan.plan && (
            <>
              <Group justify="space-between">
                <Title order={2}>Expected load on SAP, for all matching rows</Title>
                <RowCounter {...count} />
              </Group>
              <SimpleGrid cols={4} spacing="xs">
                {estimateLoad(plan, count.query.data).map(([label, value]) => (
                  <Paper key={label} withBorder p="xs" role="group" aria-label={label}>
                    <Text size="xs" c="dimmed">
                      {label}
                    </Text>
                    <Text size="xl" fw={600}>
                      {value}
                    </Text>
                  </Paper>
                ))}
              </SimpleGrid>
              <Title order={2} mt="xs">
                What the next run would do
              </Title>
              <PlanTable plan={plan.plan} />
            </>
          )}
        </Stack>
      )}
    </QueryState>
  );
}

const explanations = {
  command: "The same copy from a terminal. Variables have today's values.",
  python: "The same copy from Python. Variables have today's values.",
  job_file: "The file as it would be saved, for spile run. Secrets are shown as ***.",
  sql: "The same rows as a query, for the SQL page or a BI tool.",
};

export function EquivalentPane({
  selection,
  kind,
}: {
  selection: Selection;
  kind: keyof typeof explanations;
}) {
  return (
    <QueryState query={usePlan(selection)}>
      {(plan) => (
        <Stack className="scroll" p="md" gap="sm">
          <Text c="dimmed">{explanations[kind]}</Text>
          <CodeBlock label="Code" text={plan[kind] ?? ""} />
        </Stack>
      )}
    </QueryState>
  );
}
