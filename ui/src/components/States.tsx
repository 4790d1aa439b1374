import { Alert, Box, Button, Center, Code, Group, Loader, Stack, Text, ThemeIcon } from "@mantine/core";
import { IconAlertTriangle, IconInbox, IconInfoCircle } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import type { Failure } from "../api/types";
import { capitalizeText } from "../format";

export function LoadingState({ label = "Loading" }: { label?: string }) {
  return (
    <Center flex={1} p="xl" role="status">
      <Loader size="sm" mr="sm" />
      <Text c="dimmed">{label}…</Text>
    </Center>
  );
}

export function EmptyState({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <Stack flex={1} align="center" justify="center" gap="xs" p="xl" ta="center">
      <ThemeIcon variant="light" color="gray" size={48} radius="xl">
        <IconInbox />
      </ThemeIcon>
      <Text fw={600} size="md">
        {title}
      </Text>
      <Text component="div" c="dimmed" maw={440}>
        {children}
      </Text>
    </Stack>
  );
}

export function getFailure(error: Error | Failure): Failure {
  if (error instanceof ApiError) return error.failure;
  return error instanceof Error ? { error: error.message } : error;
}

/** A cause and its fix. Further lines of the cause may point at a column, so they keep their alignment. */
export function ErrorAlert({ error, children }: { error?: Error | Failure | null; children?: ReactNode }) {
  if (!error) return null;
  const failure = getFailure(error);
  const [firstLine = "", ...furtherLines] = failure.error.split("\n");
  return (
    <Alert color="red" icon={<IconAlertTriangle />} flex="none" styles={{ body: { minWidth: 0 } }}>
      <Stack gap={6}>
        <Text fw={600} className="text">
          {firstLine.includes("/") ? firstLine : capitalizeText(firstLine)}
        </Text>
        {furtherLines.length > 0 && (
          <Code block mah={200}>
            {furtherLines.join("\n").replace(/^\n+/, "")}
          </Code>
        )}
        {failure.remedy && <Text className="text">{capitalizeText(failure.remedy)}</Text>}
        {children && <Group gap="xs">{children}</Group>}
      </Stack>
    </Alert>
  );
}

export function NotesAlert({ notes }: { notes?: string[] }) {
  if (!notes?.length) return null;
  return (
    <Alert
      color="yellow"
      role="note"
      icon={<IconInfoCircle />}
      py="xs"
      radius={0}
      flex="none"
      mah={120}
      style={{ overflow: "auto" }}
    >
      {[...new Set(notes)].map((note) => (
        <Text key={note} className="text">
          {note}
        </Text>
      ))}
    </Alert>
  );
}

interface QueryStateProps<Data> {
  query: UseQueryResult<Data>;
  label?: string;
  /** Shown with an error. */
  actions?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** The loading state, the error or the data of a query. */
export function QueryState<Data>({ query, label, actions, children }: QueryStateProps<Data>) {
  if (query.isError) {
    return (
      <Box p="md" className="scroll">
        <ErrorAlert error={query.error}>
          <Button size="xs" variant="default" loading={query.isFetching} onClick={() => query.refetch()}>
            Try again
          </Button>
          {actions}
        </ErrorAlert>
      </Box>
    );
  }
  return query.isSuccess ? children(query.data) : <LoadingState label={label} />;
}
