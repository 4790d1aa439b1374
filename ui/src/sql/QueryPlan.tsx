import { Stack, Table, Text, Title } from "@mantine/core";
import type { Scan } from "../api/types";
import { CodeBlock } from "../components/CodeBlock";
import { formatDuration, formatNumber } from "../format";

/** `scans` is undefined for a query that has not run. */
export function QueryPlan({
  plan,
  scans,
  isPartial,
}: {
  plan?: string;
  scans?: Scan[];
  isPartial?: boolean;
}) {
  return (
    <div className="scroll">
      <Stack p="md" gap="sm">
        {scans?.length === 0 && <Text c="dimmed">This query has made no scan in SAP.</Text>}
        {scans && scans.length > 0 && (
          <Table aria-label="Scans" withTableBorder style={{ fontVariantNumeric: "tabular-nums" }}>
            <Table.Thead>
              <Table.Tr>
                {["Scan", "Condition"].map((heading) => (
                  <Table.Th key={heading}>{heading}</Table.Th>
                ))}
                {["Calls", "Rows", "Time", "Time in SAP"].map((heading) => (
                  <Table.Th key={heading} ta="end" w={110}>
                    {heading}
                  </Table.Th>
                ))}
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {scans.map((scan, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a query may scan one table twice
                <Table.Tr key={index}>
                  <Table.Th scope="row">
                    {scan.table ? `${scan.system}.${scan.table}` : "Behind a view"}
                  </Table.Th>
                  <Table.Td maw={400}>
                    <Text truncate title={scan.condition}>
                      {scan.condition}
                    </Text>
                  </Table.Td>
                  <Table.Td ta="end">{formatNumber(scan.calls)}</Table.Td>
                  <Table.Td ta="end">{scan.table && formatNumber(scan.rows)}</Table.Td>
                  <Table.Td ta="end">{formatDuration(scan.seconds)}</Table.Td>
                  <Table.Td ta="end">{formatDuration(scan.sap_seconds)}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        )}
        {isPartial && (
          <Text c="dimmed">
            The query was stopped after the rows that are shown, so these figures are partial.
          </Text>
        )}
        {plan && <Title order={2}>{scans ? "Plan" : "Plan, without running the query"}</Title>}
        {plan && <CodeBlock label="Plan" text={plan} />}
      </Stack>
    </div>
  );
}
