import { Button, Group, Loader, Text } from "@mantine/core";
import { useState } from "react";
import { useRowCount } from "../api/queries";
import type { Selection } from "../api/types";
import { formatCount } from "../format";

/** More would load SAP without being asked to. */
const automaticCountLimit = 20_000;

/** Counts by itself if that is cheap: up to a limit, and only without a condition. */
export function useGentleCount(selection: Selection, hasCondition: boolean) {
  const key = JSON.stringify(selection);
  const [requestedKey, setRequestedKey] = useState<string>();
  const isRequested = requestedKey === key;
  const query = useRowCount(
    isRequested || !hasCondition ? selection : undefined,
    isRequested ? undefined : automaticCountLimit,
  );
  return { query, countAll: () => (isRequested ? query.refetch() : setRequestedKey(key)) };
}

export function RowCounter({ query, countAll }: ReturnType<typeof useGentleCount>) {
  const { data, error, isFetching } = query;
  return (
    <Group gap="xs" wrap="nowrap" flex="none" role="status" aria-label="Row count">
      {isFetching && <Loader size={14} />}
      {error && (
        <Text c="red" title={error.message}>
          Not counted
        </Text>
      )}
      {data && (
        <Text c="dimmed">
          {data.has_more && "More than "}
          {formatCount(data.rows, "row")}
        </Text>
      )}
      {!isFetching && (!data || data.has_more) && (
        <Button size="compact-xs" variant="light" onClick={countAll}>
          Count rows
        </Button>
      )}
    </Group>
  );
}
