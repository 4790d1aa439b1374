import { Alert, Badge, Box, Button, Group, Stack, Table, Text, TextInput, Title } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck, IconCircleX } from "@tabler/icons-react";
import { skipToken, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { callApi } from "../api/client";
import { queryClient } from "../api/queries";
import type { Diagnosis } from "../api/types";
import { CodeBlock } from "../components/CodeBlock";
import { EmptyState, ErrorAlert, LoadingState } from "../components/States";
import { capitalizeText } from "../format";

const verdictIcons = {
  ok: <IconCircleCheck size={18} color="var(--accent)" role="img" aria-label="passed" />,
  note: <IconAlertTriangle size={18} color="var(--mantine-color-yellow-7)" role="img" aria-label="note" />,
  failed: <IconCircleX size={18} color="var(--mantine-color-error)" role="img" aria-label="failed" />,
};

/** Each test is a logon, and failed logons lock a user, so nothing but this function starts one. */
export function requestTest(name: string, tables: string[] = []): void {
  void queryClient.prefetchQuery({
    queryKey: ["doctor", name],
    staleTime: 0,
    queryFn: () => callApi("POST", "doctor", { name, tables }),
  });
}

function DiagnosisReport({ findings, authorizations, exit_status }: Diagnosis) {
  const missing = authorizations.filter(({ granted }) => granted === false);
  return (
    <>
      <Alert
        color={exit_status === 0 ? undefined : "red"}
        flex="none"
        py="xs"
        title={exit_status === 0 ? "The connection works" : "The test has failed"}
      />
      <Table aria-label="Stages" verticalSpacing={5}>
        <Table.Tbody>
          {findings.map(({ verdict, subject, text }) => (
            <Table.Tr key={subject + text} style={{ verticalAlign: "top" }}>
              <Table.Td w={24} pb={0}>
                {verdictIcons[verdict]}
              </Table.Td>
              <Table.Td w={120} fw={600}>
                {capitalizeText(subject)}
              </Table.Td>
              <Table.Td className="text">{text}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {missing.length > 0 && (
        <>
          <Title order={2}>Ask the SAP administrator for</Title>
          <CodeBlock
            label="Missing authorizations"
            text={missing
              .map(({ object, values, required }) => `${object}: ${values}${required ? "" : " (optional)"}`)
              .join("\n")}
          />
        </>
      )}
      {authorizations.length > 0 && <Title order={2}>Authorizations</Title>}
      <Table aria-label="Authorizations" verticalSpacing={5}>
        <Table.Tbody>
          {authorizations.map(({ object, values, purpose, required, granted }) => (
            <Table.Tr key={object + values + purpose} style={{ verticalAlign: "top" }}>
              <Table.Td w={96}>
                <Badge color={granted ? undefined : granted === null ? "gray" : "red"}>
                  {granted ? "Granted" : granted === null ? "Not tried" : "Missing"}
                </Badge>
              </Table.Td>
              <Table.Td>
                <Text className="text">
                  <b>{object}</b> {values}
                </Text>
                <Text size="xs" c="dimmed">
                  {required ? "For" : "Optional, for"} {purpose}
                </Text>
              </Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </>
  );
}

export function ConnectionTest({ name }: { name: string }) {
  const [tables, setTables] = useState("");
  const { data, error, isFetching } = useQuery<Diagnosis>({ queryKey: ["doctor", name], queryFn: skipToken });
  return (
    <div className="rows">
      <Box
        component="form"
        className="toolbar"
        onSubmit={(event) => {
          event.preventDefault();
          requestTest(name, tables.split(/[\s,;]+/).filter(Boolean));
        }}
      >
        <Group gap="xs" wrap="nowrap">
          <TextInput
            flex={1}
            aria-label="Tables to check"
            placeholder="Tables to check, such as VBAK, BSEG"
            value={tables}
            onChange={(event) => setTables(event.currentTarget.value)}
          />
          <Button type="submit" variant="light" disabled={isFetching}>
            Test
          </Button>
        </Group>
      </Box>
      {isFetching ? (
        <LoadingState label="Logging on and checking" />
      ) : error || data ? (
        <Stack className="scroll" px="md" pb="md" gap="sm">
          {error ? <ErrorAlert error={error} /> : data && <DiagnosisReport {...data} />}
        </Stack>
      ) : (
        <EmptyState title="Not tested yet">
          A test logs on once, and checks each stage and the user's authorizations.
        </EmptyState>
      )}
    </div>
  );
}
