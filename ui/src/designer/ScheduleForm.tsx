import { Alert, Code, Group, List, Select, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { usePlan, useSession } from "../api/queries";
import type { Selection } from "../api/types";
import { CommitInput } from "../components/CommitInput";
import { ErrorAlert } from "../components/States";
import { describeSchedule } from "../components/schedules";
import { formatTime } from "../format";
import type { SettingsEditor } from "./draft";

/** The fields of a cron expression that follow its time of day. */
const dayPatterns = {
  "Every day": "* * *",
  "Monday to Friday": "* * mon-fri",
  "Every Sunday": "* * sun",
  "The 1st of each month": "1 * *",
};
const [never, hourly, custom] = ["Only on request", "Every hour", "By a cron expression"];
const hourlySchedule = "0 * * * *";

export function ScheduleForm({ settings, selection }: { settings: SettingsEditor; selection: Selection }) {
  const session = useSession();
  const schedule = settings.getText("schedule");
  const [isCustom, setIsCustom] = useState(false);
  const plan = usePlan(schedule ? selection : undefined);
  const [, minute = "0", hour = "2", days] = /^(\d+) (\d+) (.*)$/.exec(schedule) ?? [];
  const daysLabel = Object.entries(dayPatterns).find(([, pattern]) => pattern === days)?.[0];
  const frequency = isCustom
    ? custom
    : (daysLabel ?? (!schedule ? never : schedule === hourlySchedule ? hourly : custom));

  function chooseFrequency(label: string | null) {
    setIsCustom(label === custom);
    const pattern = dayPatterns[label as keyof typeof dayPatterns];
    if (label !== custom)
      settings.setText(
        "schedule",
        pattern ? `${minute} ${hour} ${pattern}` : label === hourly ? hourlySchedule : "",
      );
    // The server may be in another zone than the user.
    if (!schedule) settings.setText("time-zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
    if (label === never) settings.setText("time-zone", "");
  }

  function chooseTime(time: string) {
    const [hours, minutes] = time.split(":").map(Number);
    if (time) settings.setText("schedule", `${minutes} ${hours} ${days}`);
  }

  const timeZone = settings.getText("time-zone");
  return (
    <Stack className="scroll" p="md" gap="sm">
      <Group grow gap="sm">
        <Select
          label="The job runs"
          data={[never, hourly, ...Object.keys(dayPatterns), custom]}
          value={frequency}
          onChange={chooseFrequency}
        />
        {frequency in dayPatterns && (
          <TextInput
            type="time"
            label="At"
            value={`${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`}
            onChange={(event) => chooseTime(event.currentTarget.value)}
          />
        )}
        {frequency === custom && (
          <CommitInput
            label="Cron expression"
            placeholder="15 2 * * mon-fri"
            value={schedule}
            onCommit={(text) => settings.setText("schedule", text)}
          />
        )}
      </Group>
      {!schedule && <Text c="dimmed">A schedule holds for all tables of the job.</Text>}
      {schedule && (
        <>
          <Select
            label="Time zone"
            placeholder="That of the server"
            searchable
            limit={100}
            data={[...new Set([timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])].filter(Boolean)}
            value={timeZone || null}
            onChange={(zone) => settings.setText("time-zone", zone ?? "")}
          />
          <ErrorAlert error={plan.error} />
          {plan.isSuccess && (
            <div>
              <Text fw={600}>{describeSchedule(schedule)}</Text>
              <Text c="dimmed" mt="xs">
                Next runs, in your own time zone:
              </Text>
              <List size="sm" aria-label="Next runs">
                {plan.data.next_runs?.map((time) => (
                  <List.Item key={time}>{formatTime(time)}</List.Item>
                ))}
              </List>
            </div>
          )}
          {session.local && (
            <Alert color="gray" role="note" flex="none">
              <Code>spile ui</Code> runs jobs on request. This command follows their schedules:
              <Code block mt="xs" className="text">
                spile serve --job-directory {session.job_directory}
              </Code>
            </Alert>
          )}
        </>
      )}
    </Stack>
  );
}
