import { Box, Button, Code, Group, Kbd, Text } from "@mantine/core";
import { useSessionStorage } from "@mantine/hooks";
import { IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { callApi } from "../api/client";
import { isPublished } from "../api/queries";
import type { Plan, RowsResult } from "../api/types";
import { DownloadMenu } from "../components/Downloads";
import { RoutedTabs } from "../components/RoutedTabs";
import { RowsView } from "../components/RowsView";
import { SqlEditor } from "../components/SqlEditor";
import { EmptyState, ErrorAlert, LoadingState } from "../components/States";
import { makeSqlCompletion } from "./completion";
import { QueryPlan } from "./QueryPlan";

const shownRowCount = 1000;

export default function SqlPage({ system }: { system: string }) {
  // Not in the address, where a link could hold a statement and the history would keep its secrets.
  const [text, setText] = useSessionStorage({
    key: `query ${system}`,
    defaultValue: "",
    getInitialValueInEffect: false,
  });
  const complete = useMemo(() => makeSqlCompletion(system), [system]);
  const controller = useRef<AbortController>(null);
  useEffect(() => () => controller.current?.abort(), []);
  const execution = useMutation({
    mutationFn: ({ path, query }: { path: "rows" | "plan"; query: string }) => {
      controller.current?.abort();
      controller.current = new AbortController();
      return callApi<RowsResult | Plan>(
        "POST",
        path,
        { system, query, limit: shownRowCount },
        { signal: controller.current.signal },
      );
    },
  });
  const isEmpty = !text.trim();
  const runQuery = (query: string) => query.trim() && execution.mutate({ path: "rows", query });
  const tablePrefix = isPublished(system) ? system.slice(1) : "sap";

  function renderOutcome(): ReactNode {
    const { data, error } = execution;
    if (execution.isPending) return <LoadingState label="Running" />;
    if (error?.name === "AbortError") return <EmptyState title="The query was cancelled" />;
    if (error)
      return (
        <Box className="scroll" p="md">
          <ErrorAlert error={error} />
        </Box>
      );
    if (!data)
      return (
        <EmptyState title="Run a query">
          Tables are named as in <Code>{tablePrefix}.VBAK</Code>. SAP is asked only for the columns and rows
          that the query needs.
        </EmptyState>
      );
    if (!("rows" in data)) return <QueryPlan plan={data.plan} />;
    return (
      <RoutedTabs
        parameter="tab"
        tabs={[
          { name: "result", label: "Result", content: <RowsView result={data} /> },
          {
            name: "plan",
            label: "Plan",
            content: <QueryPlan plan={data.plan} scans={data.scans} isPartial={data.has_more} />,
          },
        ]}
      />
    );
  }

  return (
    <div className="rows">
      <Box className="toolbar divided">
        <SqlEditor
          label="Query"
          height="24vh"
          value={text}
          complete={complete}
          onChange={setText}
          onSubmit={runQuery}
          placeholder={`SELECT WAERK, sum(NETWR) FROM ${tablePrefix}.VBAK GROUP BY ALL`}
        />
        <Group mt="sm" gap="sm">
          {execution.isPending ? (
            <Button
              color="red"
              leftSection={<IconPlayerStop size={16} />}
              onClick={() => controller.current?.abort()}
            >
              Cancel
            </Button>
          ) : (
            <Button
              disabled={isEmpty}
              leftSection={<IconPlayerPlay size={16} />}
              onClick={() => runQuery(text)}
            >
              Run
            </Button>
          )}
          {!isPublished(system) && (
            <Button
              variant="default"
              disabled={isEmpty}
              onClick={() => execution.mutate({ path: "plan", query: text })}
            >
              Explain
            </Button>
          )}
          <Text size="xs" c="dimmed" mr="auto">
            <Kbd size="xs">Ctrl</Kbd> <Kbd size="xs">Enter</Kbd> runs it, and <Kbd size="xs">Ctrl</Kbd>{" "}
            <Kbd size="xs">Space</Kbd> completes a name.
          </Text>
          <DownloadMenu selection={isEmpty ? undefined : { system, query: text }} />
        </Group>
      </Box>
      {renderOutcome()}
    </div>
  );
}
