import { ActionIcon, Box, Button, Group, Menu, Text, Title } from "@mantine/core";
import { IconChecks, IconDots, IconPlayerPlay, IconPlayerStop } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { callApi } from "../api/client";
import { useIsAdministrator, useJob, useSession } from "../api/queries";
import type { JobSummary } from "../api/types";
import { CodeBlock } from "../components/CodeBlock";
import { ConfirmDialog } from "../components/ConfirmDialog";
import { RoutedTabs } from "../components/RoutedTabs";
import { ErrorAlert, QueryState } from "../components/States";
import { describeSchedule } from "../components/schedules";
import { formatTime } from "../format";
import { navigateTo } from "../routing";
import { reloadJobs, startRun } from "./actions";
import { JobEntries } from "./JobEntries";
import { RunHistory } from "./RunHistory";

function describeTiming({ schedule, time_zone, next_run, state }: JobSummary, isLocal: boolean): string {
  if (!schedule) return "Runs on request";
  const text = `${describeSchedule(schedule)}${time_zone ? ` (${time_zone})` : ""}`;
  if (next_run) return `${text} · next ${state === "retrying" ? "attempt" : "run"} ${formatTime(next_run)}`;
  return isLocal ? `${text}, under spile serve` : text;
}

async function deleteJob(job: string): Promise<void> {
  await callApi("DELETE", "job", { job });
  navigateTo("runs");
  await reloadJobs();
}

function JobFile({ job }: { job: JobSummary }) {
  return (
    <QueryState query={useJob(job.name)}>
      {({ text }) => (
        <Box className="scroll" p="md">
          <Text c="dimmed" mb="sm" className="text">
            {job.file}
          </Text>
          <CodeBlock label="Job file" text={text} />
        </Box>
      )}
    </QueryState>
  );
}

export function JobDetail({ job }: { job: JobSummary }) {
  const { local } = useSession();
  const isAdministrator = useIsAdministrator();
  const [isDeleting, setIsDeleting] = useState(false);
  const command = useMutation({ mutationFn: (action: () => Promise<unknown>) => action() });
  const isIdle = job.state === "waiting";
  const error = command.error ?? (job.error ? { ...job, error: job.error } : null);
  return (
    <section className="rows" aria-label="Job">
      <Group className="toolbar" pb={4} gap="sm" wrap="nowrap">
        <Box miw={0} mr="auto">
          <Title>{job.name}</Title>
          <Text c="dimmed" truncate>
            {describeTiming(job, local)}
          </Text>
        </Box>
        {isAdministrator && (
          <>
            <Button
              variant="default"
              flex="none"
              disabled={!isIdle}
              leftSection={<IconChecks size={16} />}
              onClick={() => command.mutate(() => startRun(job.name, true))}
            >
              Verify
            </Button>
            {isIdle ? (
              <Button
                flex="none"
                disabled={command.isPending}
                leftSection={<IconPlayerPlay size={16} />}
                onClick={() => command.mutate(() => startRun(job.name))}
              >
                Run now
              </Button>
            ) : (
              <Button
                color="red"
                flex="none"
                leftSection={<IconPlayerStop size={16} />}
                onClick={() =>
                  command.mutate(() => callApi("DELETE", "run", { job: job.name }).then(reloadJobs))
                }
              >
                Cancel run
              </Button>
            )}
            <Menu position="bottom-end">
              <Menu.Target>
                <ActionIcon variant="default" size="input-sm" aria-label="More actions" disabled={!isIdle}>
                  <IconDots size={16} />
                </ActionIcon>
              </Menu.Target>
              <Menu.Dropdown>
                <Menu.Item
                  onClick={() => command.mutate(() => startRun(job.name, false, { full: ["true"] }))}
                >
                  Run a full load
                </Menu.Item>
                <Menu.Item
                  onClick={() => command.mutate(() => startRun(job.name, true, { "keys-only": ["true"] }))}
                >
                  Verify keys only
                </Menu.Item>
                <Menu.Item color="red" onClick={() => setIsDeleting(true)}>
                  Delete the job
                </Menu.Item>
              </Menu.Dropdown>
            </Menu>
          </>
        )}
      </Group>
      {error && (
        <Box px="md" py="xs">
          <ErrorAlert error={error} />
        </Box>
      )}
      <RoutedTabs
        parameter="tab"
        tabs={[
          { name: "runs", label: "Runs", content: <RunHistory job={job} /> },
          isAdministrator && { name: "tables", label: "Tables", content: <JobEntries job={job.name} /> },
          isAdministrator && { name: "file", label: "Job file", content: <JobFile job={job} /> },
        ]}
      />
      {isDeleting && (
        <ConfirmDialog
          title={`Delete ${job.name}?`}
          text={`The file ${job.file} is deleted. Its targets stay as they are.`}
          verb="Delete"
          action={() => deleteJob(job.name)}
          onClose={() => setIsDeleting(false)}
        />
      )}
    </section>
  );
}
