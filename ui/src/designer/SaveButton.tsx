import { Autocomplete, Button, Group, Modal, Stack, Text, TextInput } from "@mantine/core";
import { IconDeviceFloppy } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { callApi } from "../api/client";
import { invalidateResults, useJob, useJobs, usePlan } from "../api/queries";
import type { Selection } from "../api/types";
import { ErrorAlert } from "../components/States";
import { navigateTo, updateParameters } from "../routing";
import { startRun } from "../runs/actions";
import { designedSettings } from "./draft";

interface Props {
  selection: Selection;
  hasTarget: boolean;
  onSaved: () => void;
}

function SaveForm({ selection, onSaved }: Omit<Props, "hasTarget">) {
  const isNew = !selection.job;
  const [job, setJob] = useState(
    selection.job ?? (selection.table ?? "").toLowerCase().replaceAll(/\W+/g, "_"),
  );
  const [entry, setEntry] = useState(selection.entry ?? selection.table ?? "");
  const jobs = useJobs().data ?? [];
  const existing = jobs.find(({ name }) => name === job);
  const defaults = useJob(isNew ? existing?.name : undefined);
  const defaultNames = Object.keys(defaults.data?.settings ?? {});
  // Against the job's defaults, so that it loads what the designer has shown.
  const unsetDefaults = Object.fromEntries(
    defaultNames
      .filter((name) => designedSettings.includes(name) && name !== "rename")
      .map((name) => [name, []]),
  );
  const inheritedNames = defaultNames.filter((name) => !(name in unsetDefaults));
  const failure = usePlan(selection).data?.failure;
  const save = useMutation({
    mutationFn: async (runsNow: boolean) => {
      await callApi("PUT", "job", {
        ...selection,
        settings: { ...unsetDefaults, ...selection.settings },
        expected_settings: isNew ? undefined : selection.expected_settings,
        job,
        entry,
        create: isNew ? (existing ? "entry" : "job") : undefined,
      });
      onSaved();
      void invalidateResults();
      await (runsNow ? startRun(job) : navigateTo("runs", { job, tab: "tables" }));
    },
  });
  const changesSchedule = Object.keys(selection.job_settings ?? {}).length > 0;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(false);
      }}
    >
      <Stack>
        {isNew && (
          <Autocomplete
            label="Job"
            description="A new name, or a job to add this table to"
            required
            data-autofocus
            openOnFocus={false}
            data={jobs.map(({ name }) => name)}
            filter={({ options }) => options}
            value={job}
            onChange={setJob}
          />
        )}
        {isNew && existing && (
          <TextInput
            label="Name of the entry"
            required
            value={entry}
            onChange={(event) => setEntry(event.currentTarget.value)}
          />
        )}
        {existing && (
          <Text c="dimmed" className="text">
            {isNew
              ? `The table is added to ${existing.file}${inheritedNames.length > 0 ? `, and takes its ${inheritedNames.join(", ")}` : ""}.`
              : `Your changes go into ${existing.file}.`}{" "}
            Its comments and other settings stay.
            {changesSchedule && " The schedule changes for the whole job."}
          </Text>
        )}
        <ErrorAlert error={save.error ?? failure} />
        <Group justify="end" gap="sm">
          <Button
            variant="default"
            disabled={save.isPending || defaults.isFetching || Boolean(failure)}
            onClick={() => save.mutate(true)}
          >
            Save and run
          </Button>
          <Button type="submit" loading={save.isPending} disabled={defaults.isFetching}>
            {failure ? "Save anyway" : "Save"}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function SaveButton({ selection, hasTarget, onSaved }: Props) {
  const [isOpen, setIsOpen] = useState(false);
  const label = selection.job ? "Save changes" : "Save as a job";
  function showTarget() {
    setIsOpen(false);
    updateParameters({ step: "target" });
  }
  return (
    <>
      <Button flex="none" leftSection={<IconDeviceFloppy size={16} />} onClick={() => setIsOpen(true)}>
        {label}
      </Button>
      <Modal opened={isOpen} title={label} onClose={() => setIsOpen(false)}>
        {hasTarget ? (
          <SaveForm selection={selection} onSaved={onSaved} />
        ) : (
          <Stack>
            <Text>A job loads its rows into a file or a database, and this one has no target yet.</Text>
            <Button onClick={showTarget} data-autofocus>
              Choose a target
            </Button>
          </Stack>
        )}
      </Modal>
    </>
  );
}
