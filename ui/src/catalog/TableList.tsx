import {
  ActionIcon,
  Badge,
  Button,
  Group,
  SegmentedControl,
  Stack,
  Text,
  TextInput,
  Tooltip,
} from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconBackspace, IconRefresh, IconSearch } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useDeferredValue, useMemo, useRef } from "react";
import { callApi } from "../api/client";
import { invalidateResults, isPublished, makeTablesQuery, useIsAdministrator } from "../api/queries";
import type { TableEntry } from "../api/types";
import { CommitInput } from "../components/CommitInput";
import { EmptyState, ErrorAlert, QueryState } from "../components/States";
import { VirtualList } from "../components/VirtualList";
import { formatCount, formatKind } from "../format";
import { makeAddress, updateParameters, useRoute } from "../routing";
import { countNextCharacters, type IndexedTable, indexTables, searchTables } from "./search";

function PrefixBrowser({ tables, prefix }: { tables: IndexedTable[]; prefix: string }) {
  const counts = useMemo(() => countNextCharacters(tables, prefix), [tables, prefix]);
  return (
    <Group role="group" aria-label="Leading letters" gap={2} px="sm" pb="xs" className="divided">
      {prefix && (
        <Button
          size="compact-xs"
          aria-label={`Back from ${prefix}`}
          rightSection={<IconBackspace size={14} />}
          onClick={() => updateParameters({ prefix: prefix.slice(0, -1) || undefined })}
        >
          {prefix}
        </Button>
      )}
      {counts.map(([character, count]) => (
        <Button
          key={character}
          size="compact-xs"
          variant="subtle"
          color="gray"
          miw={24}
          px={4}
          title={formatCount(count, "table")}
          onClick={() => updateParameters({ prefix: prefix + character })}
        >
          {prefix + character}
        </Button>
      ))}
    </Group>
  );
}

function SearchResults({ system, entries }: { system: string; entries: TableEntry[] }) {
  const { parameters } = useRoute();
  const { prefix = "", by } = parameters;
  const search = useDeferredValue(by === "field" ? "" : (parameters.search ?? ""));
  const indexed = useMemo(() => indexTables(entries), [entries]);
  const tables = useMemo(
    () => searchTables(prefix ? indexed.filter(({ name }) => name.startsWith(prefix)) : indexed, search),
    [indexed, prefix, search],
  );
  const refresh = useMutation({
    mutationFn: () => callApi("GET", "tables", { system, refresh: true }),
    onSuccess: invalidateResults,
  });
  return (
    <>
      <PrefixBrowser tables={tables} prefix={prefix} />
      {tables.length === 0 ? (
        <EmptyState title="No table matches">Try fewer words, or a pattern such as VB*.</EmptyState>
      ) : (
        <VirtualList
          key={`${prefix} ${search}`}
          label="Tables"
          items={tables}
          itemHeight={50}
          getKey={({ entry }) => `${entry[0]} ${entry[1]}`}
        >
          {({ entry: [table, kind, description] }) => (
            <a
              className="item"
              style={{ height: "100%" }}
              aria-current={table === parameters.table}
              href={makeAddress("catalog", { ...parameters, table, where: undefined })}
            >
              <Group justify="space-between" wrap="nowrap" gap="xs">
                <Text fw={600} truncate>
                  {table}
                </Text>
                {kind !== "TRANSP" && (
                  <Badge size="xs" color="gray" flex="none">
                    {formatKind(kind)}
                  </Badge>
                )}
              </Group>
              <Text size="xs" c="dimmed" truncate>
                {description}
              </Text>
            </a>
          )}
        </VirtualList>
      )}
      <ErrorAlert error={refresh.error} />
      <Group className="footer" justify="space-between" mih={42}>
        <Text size="xs" c="dimmed" role="status">
          {formatCount(tables.length, "table")}
        </Text>
        {!isPublished(system) && (
          <Tooltip label="Read the list from SAP again">
            <ActionIcon
              variant="subtle"
              color="gray"
              aria-label="Refresh the list"
              loading={refresh.isPending}
              onClick={() => refresh.mutate()}
            >
              <IconRefresh size={16} />
            </ActionIcon>
          </Tooltip>
        )}
      </Group>
    </>
  );
}

export function TableList({ system }: { system: string }) {
  const { search = "", by = "name" } = useRoute().parameters;
  const input = useRef<HTMLInputElement>(null);
  const tables = useQuery(makeTablesQuery(system, by === "field" && search ? search : undefined));
  const mayEditConnection = useIsAdministrator() && !isPublished(system);
  useHotkeys([["/", () => input.current?.focus()]]);
  const inputProps = {
    type: "search",
    "aria-label": "Search tables",
    leftSection: <IconSearch size={16} />,
    value: search,
    ref: input,
  };
  return (
    <section className="sidebar" style={{ width: 320 }} aria-label="Search">
      <Stack gap="xs" p="sm" pb="xs">
        {by === "field" ? (
          <CommitInput
            {...inputProps}
            placeholder="A field, such as KUNNR, then Enter"
            onCommit={(text) => updateParameters({ search: text || undefined })}
          />
        ) : (
          <TextInput
            {...inputProps}
            placeholder="Name or description"
            spellCheck={false}
            autoFocus
            onChange={(event) => updateParameters({ search: event.currentTarget.value || undefined })}
          />
        )}
        <SegmentedControl
          size="xs"
          aria-label="Search by"
          value={by}
          data={[
            { value: "name", label: "Name or description" },
            { value: "field", label: "Field" },
          ]}
          onChange={(value) => updateParameters({ by: value, search: undefined })}
        />
      </Stack>
      <QueryState
        query={tables}
        label="Reading the list of tables"
        actions={
          mayEditConnection && (
            <Button
              size="xs"
              variant="default"
              component="a"
              href={makeAddress("connections", { name: system })}
            >
              Check the connection
            </Button>
          )
        }
      >
        {(entries) => <SearchResults system={system} entries={entries} />}
      </QueryState>
      {tables.isError && search && (
        <Button
          m="sm"
          variant="light"
          component="a"
          href={makeAddress("catalog", { system, table: search.trim().toUpperCase() })}
        >
          Open by this name
        </Button>
      )}
    </section>
  );
}
