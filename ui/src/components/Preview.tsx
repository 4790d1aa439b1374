import { Button, NativeSelect } from "@mantine/core";
import { IconRefresh } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ComponentProps, ReactNode } from "react";
import type { RowsResult } from "../api/types";
import { formatCount } from "../format";
import { updateParameters, useRoute } from "../routing";
import { RowsView } from "./RowsView";
import { QueryState } from "./States";

const rowLimits = [100, 1000, 10_000];

export function useRowLimit(): number {
  const limit = Number(useRoute().parameters.limit);
  return rowLimits.includes(limit) ? limit : 100;
}

interface Props extends Pick<ComponentProps<typeof RowsView>, "findLink"> {
  query: UseQueryResult<RowsResult>;
  /** Shown with an error. */
  actions?: ReactNode;
}

/** The first rows of a table. */
export function Preview({ query, findLink, actions }: Props) {
  const limit = useRowLimit();
  return (
    <QueryState query={query} label="Reading the first rows" actions={actions}>
      {(result) => (
        <RowsView result={result} isFetching={query.isFetching} findLink={findLink}>
          <NativeSelect
            size="xs"
            aria-label="Rows in the preview"
            value={limit}
            data={rowLimits.map((count) => ({ value: String(count), label: formatCount(count, "row") }))}
            onChange={(event) => updateParameters({ limit: event.currentTarget.value })}
          />
          <Button
            size="xs"
            variant="default"
            leftSection={<IconRefresh size={14} />}
            onClick={() => query.refetch()}
          >
            Refresh
          </Button>
        </RowsView>
      )}
    </QueryState>
  );
}
