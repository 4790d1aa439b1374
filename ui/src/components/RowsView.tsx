import { Group, Loader, Text } from "@mantine/core";
import { type ReactNode, useMemo } from "react";
import type { Row, RowsResult } from "../api/types";
import { formatCount, formatDuration, formatType, isNumberColumn } from "../format";
import { Grid } from "./Grid";
import { EmptyState, NotesAlert } from "./States";

interface Props {
  result: RowsResult;
  isFetching?: boolean;
  /** Returns the getLink() of a column. */
  findLink?: (column: string, result: RowsResult) => ((row: Row) => string | undefined) | undefined;
  children?: ReactNode;
}

/** A result with its notes, and `children` in its footer. */
export function RowsView({ result, isFetching, findLink, children }: Props) {
  const headings = useMemo(
    () =>
      result.columns.map((column) => ({
        name: column.name,
        description: column.description,
        tooltip: `${column.description} (${formatType(column)})`.trim(),
        isKey: column.key,
        isNumber: isNumberColumn(column),
        getLink: findLink?.(column.name, result),
      })),
    [result, findLink],
  );
  return (
    <div className="rows" aria-busy={isFetching}>
      <NotesAlert notes={result.notes} />
      <div className="rows" style={{ opacity: isFetching ? 0.5 : 1 }}>
        {result.rows.length > 0 ? (
          <Grid
            key={headings.map(({ name }) => name).join()}
            label="Rows"
            headings={headings}
            rows={result.rows}
          />
        ) : (
          <EmptyState title="No rows" />
        )}
      </div>
      <Group className="footer" gap="sm" mih={42}>
        <Text size="xs" c="dimmed" role="status" mr="auto">
          {result.has_more && "First "}
          {formatCount(result.rows.length, "row")} · {formatCount(result.columns.length, "column")} ·{" "}
          {formatDuration(result.seconds)}
        </Text>
        {isFetching && <Loader size="xs" />}
        {children}
      </Group>
    </div>
  );
}
