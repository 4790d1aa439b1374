import { Paper, Text, Title } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { makeApiQuery, useIsAdministrator } from "../api/queries";
import type { Row, RunDetails, RunEntry } from "../api/types";
import { Grid } from "../components/Grid";
import { ErrorAlert, NotesAlert } from "../components/States";
import { formatNumber } from "../format";

const badValueHeadings = ["Key", "Field", "Value", "Cause", "Row"].map((name) => ({ name }));
const differenceHeadings = ["Kind", "Key", "Field", "In SAP", "In the copy"].map((name) => ({ name }));

function listDifferences(differences: RunDetails["differences"] = []): Row[] {
  return differences.flatMap(({ kind, key = {}, fields }) => {
    const keyText = Object.entries(key)
      .map(([field, value]) => `${field} = '${value}'`)
      .join(", ");
    return fields
      ? Object.entries(fields).map(([field, { sap, copy }]) => [kind, keyText, field, sap, copy])
      : [[kind, keyText, "", "", ""]];
  });
}

interface ListingProps {
  title: string;
  headings: { name: string }[];
  rows: Row[];
  /** How many rows of the table are listed, and how many there are. */
  listedCount: number;
  totalCount: number;
}

function Listing({ title, headings, rows, listedCount, totalCount }: ListingProps) {
  if (totalCount === 0) return null;
  return (
    <>
      <Title order={3}>{title}</Title>
      {listedCount < totalCount && (
        <Text c="dimmed">
          The history holds {formatNumber(listedCount)} of {formatNumber(totalCount)}.
        </Text>
      )}
      {rows.length > 0 && (
        <Paper
          withBorder
          display="flex"
          h={Math.min(rows.length, 8) * 28 + 50}
          style={{ overflow: "hidden" }}
        >
          <Grid label={title} headings={headings} rows={rows} />
        </Paper>
      )}
    </>
  );
}

export function EntryDetails({ runId, entry }: { runId: number; entry: RunEntry }) {
  const isShown = useIsAdministrator() && entry.status !== "started";
  const { data, error } = useQuery(
    makeApiQuery<RunDetails>("GET", "run", isShown ? { id: runId, entry: entry.name } : undefined),
  );
  const {
    missing = 0,
    extra = 0,
    different = 0,
    repeated = 0,
    rejected_rows = 0,
    rows_with_nulls = 0,
  } = entry;
  const badValues = data?.bad_values ?? [];
  return (
    <>
      <ErrorAlert error={entry.error ? { ...entry, error: entry.error } : error} />
      {entry.target && (
        <Text c="dimmed" className="text">
          Target of {entry.name}: {entry.target}
        </Text>
      )}
      {data && (
        <>
          <Listing
            title="Bad rows"
            headings={badValueHeadings}
            listedCount={new Set(badValues.map(({ key }) => key)).size}
            totalCount={rejected_rows + rows_with_nulls}
            rows={badValues.map(({ key, field, value, reason, kept }) => [
              key,
              field,
              value,
              reason,
              kept ? "loaded with a null" : "rejected",
            ])}
          />
          <Listing
            title="Differences"
            headings={differenceHeadings}
            listedCount={data.differences?.length ?? 0}
            totalCount={missing + extra + different + repeated}
            rows={listDifferences(data.differences)}
          />
          <NotesAlert notes={data.notes} />
        </>
      )}
    </>
  );
}
