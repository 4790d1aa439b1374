import { Badge, Button, Group, Text } from "@mantine/core";
import { useIsAdministrator, useJobs, useSession } from "../api/queries";
import type { JobSummary } from "../api/types";
import { EmptyState, QueryState } from "../components/States";
import { formatTime } from "../format";
import { makeAddress, useRoute } from "../routing";
import { JobDetail } from "./JobDetail";
import { getRunStatus, StatusBadge } from "./StatusBadge";

function JobBadge({ job }: { job: JobSummary }) {
  if (job.state !== "waiting") return <StatusBadge status="running" />;
  if (job.error)
    return (
      <Badge color="red" flex="none">
        Invalid
      </Badge>
    );
  return job.last_run && <StatusBadge status={getRunStatus(job.last_run)} />;
}

function JobBrowser({ jobs }: { jobs: JobSummary[] }) {
  const { job_directory } = useSession();
  const mayDesign = useIsAdministrator();
  const name = useRoute().parameters.job ?? jobs[0]?.name;
  const selected = jobs.find((job) => job.name === name);
  if (jobs.length === 0) {
    return (
      <EmptyState title="No jobs yet">
        <Text className="text">
          A job copies tables into a target, on request or by a schedule.
          {job_directory && ` Its file is in ${job_directory}.`}
        </Text>
        {mayDesign && (
          <Button mt="md" component="a" href={makeAddress("designer")}>
            Design an extraction
          </Button>
        )}
      </EmptyState>
    );
  }
  return (
    <>
      <section className="sidebar" style={{ width: 270 }} aria-label="Jobs">
        <div className="scroll">
          {jobs.map((job) => (
            <a
              key={job.name}
              className="item divided"
              style={{ paddingBlock: 10 }}
              aria-current={job === selected}
              href={makeAddress("runs", { job: job.name })}
            >
              <Group justify="space-between" wrap="nowrap" gap="xs">
                <Text fw={600} truncate>
                  {job.name}
                </Text>
                <JobBadge job={job} />
              </Group>
              <Text size="xs" c="dimmed">
                {job.last_run ? formatTime(job.last_run.started) : "Has not run yet"}
              </Text>
            </a>
          ))}
        </div>
      </section>
      {selected ? (
        <JobDetail key={selected.name} job={selected} />
      ) : (
        <EmptyState title={`There is no job ${name}`} />
      )}
    </>
  );
}

export default function RunsPage() {
  return <QueryState query={useJobs()}>{(jobs) => <JobBrowser jobs={jobs} />}</QueryState>;
}
