import { Badge, Box, Button, Group, Text, Title } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useMemo, useState } from "react";
import { isPublished, queryClient, useRows } from "../api/queries";
import type { Job, JobEntry, Selection, Table } from "../api/types";
import { DownloadMenu } from "../components/Downloads";
import { Preview, useRowLimit } from "../components/Preview";
import { RoutedTabs } from "../components/RoutedTabs";
import { getFailure } from "../components/States";
import { changeSetting, pickChanges, SettingsEditor, targetSettings, useDraft } from "./draft";
import { FieldPicker, listSelectedFields } from "./FieldPicker";
import { FilterEditor } from "./FilterEditor";
import { EquivalentPane, PlanPane } from "./PlanPane";
import { SaveButton } from "./SaveButton";
import { ScheduleForm } from "./ScheduleForm";
import { TargetForm } from "./TargetForm";

interface Props {
  draftKey: string;
  /** The table of a system, or the entry of a job. */
  origin: Selection;
  table: Table;
  where?: string;
  job?: Job;
  entry?: JobEntry;
}

export function Designer({ draftKey, origin, table, where, job, entry }: Props) {
  const isSql = isPublished(origin.system);
  const [draft, setDraft] = useDraft(draftKey, where ? { where: [where] } : {});
  // Forms with a state of their own start anew when it changes.
  const [generation, setGeneration] = useState(0);
  const saved = entry?.settings ?? {};
  const settings = new SettingsEditor(
    saved,
    entry?.inherited_settings ?? {},
    draft.settings,
    (name, values) =>
      setDraft((old) => ({
        ...old,
        settings: changeSetting(old.settings, name, values),
        // What the first change of a setting was based on.
        expected_settings:
          values === undefined
            ? changeSetting(old.expected_settings, name, undefined)
            : { [name]: saved[name] ?? null, ...old.expected_settings },
      })),
  );
  const jobSettings = new SettingsEditor(job?.settings ?? {}, {}, draft.job_settings, (name, values) =>
    setDraft((old) => ({ ...old, job_settings: changeSetting(old.job_settings, name, values) })),
  );
  const hasChanges = Object.keys({ ...draft.settings, ...draft.job_settings }).length > 0;

  const [settledDraft] = useDebouncedValue(draft, 350);
  const rows = useRows(
    { ...origin, settings: pickChanges(settledDraft.settings, (name) => !targetSettings.includes(name)) },
    useRowLimit(),
  );
  const failure = useMemo(() => (rows.error ? getFailure(rows.error) : undefined), [rows.error]);
  const hasCondition = Boolean(settings.getText("where"));
  const conditionFailure =
    hasCondition && (isSql || failure?.error.includes("condition")) ? failure : undefined;
  const selection = { ...origin, ...settledDraft };

  function discardChanges() {
    setDraft({ settings: {}, job_settings: {}, expected_settings: {} });
    void queryClient.invalidateQueries({ queryKey: ["job"] });
    setGeneration(generation + 1);
  }

  const excludeButton = failure?.remedy?.includes("--exclude") && (
    <Button
      size="xs"
      onClick={() => settings.setValues("exclude", [...settings.getList("exclude"), "unreadable"])}
    >
      Leave out unreadable fields
    </Button>
  );
  const fieldBadge = (
    <Badge size="xs" color="gray">
      {listSelectedFields(table, settings).length}
    </Badge>
  );
  const filterBadge = hasCondition && (
    <Badge size="xs" color={conditionFailure && "red"}>
      {conditionFailure ? "error" : "on"}
    </Badge>
  );
  const countSelection = {
    ...origin,
    settings: pickChanges(
      settledDraft.settings,
      (name) => !targetSettings.includes(name) && !/^(fields|rename|mask)$/.test(name),
    ),
  };
  return (
    <div className="rows">
      <Group className="toolbar divided" gap="sm" wrap="nowrap">
        <Box miw={0} mr="auto">
          <Group gap="sm">
            <Title>{entry?.name ?? table.name}</Title>
            {job && <Badge color="gray">Job {origin.job}</Badge>}
            {job && settings.getText("sap") && <Badge color="gray">System {settings.getText("sap")}</Badge>}
            {job && hasChanges && <Badge color="yellow">Not saved</Badge>}
          </Group>
          <Text c="dimmed" truncate>
            {table.description}
          </Text>
        </Box>
        {hasChanges && (
          <Button variant="subtle" color="gray" onClick={discardChanges}>
            {job ? "Discard changes" : "Reset"}
          </Button>
        )}
        <DownloadMenu selection={{ ...origin, settings: draft.settings }} />
        {!isSql && (
          <SaveButton
            selection={{ ...origin, ...draft }}
            hasTarget={Boolean(settings.getText("to"))}
            onSaved={discardChanges}
          />
        )}
      </Group>
      <div className="columns">
        <section
          key={generation}
          className="sidebar"
          style={{ width: "min(42%, 560px)" }}
          aria-label="Settings"
        >
          <RoutedTabs
            parameter="step"
            tabs={[
              {
                name: "fields",
                label: "Fields",
                badge: fieldBadge,
                content: <FieldPicker table={table} settings={settings} isSql={isSql} />,
              },
              {
                name: "filter",
                label: "Filter",
                badge: filterBadge,
                content: (
                  <FilterEditor table={table} settings={settings} isSql={isSql} failure={conditionFailure} />
                ),
              },
              !isSql && {
                name: "target",
                label: "Target",
                content: (
                  <TargetForm
                    table={table}
                    settings={settings}
                    hasTargetSection={entry?.has_target_section}
                  />
                ),
              },
              !isSql && {
                name: "schedule",
                label: "Schedule",
                content: <ScheduleForm settings={jobSettings} selection={selection} />,
              },
            ]}
          />
        </section>
        <section className="rows" aria-label="Result">
          <RoutedTabs
            parameter="tab"
            tabs={[
              {
                name: "preview",
                label: "Preview",
                content: <Preview query={rows} actions={excludeButton} />,
              },
              !isSql && {
                name: "plan",
                label: "Plan",
                content: (
                  <PlanPane
                    selection={selection}
                    countSelection={countSelection}
                    hasCondition={hasCondition}
                  />
                ),
              },
              !isSql && {
                name: "command",
                label: "Command",
                content: <EquivalentPane selection={selection} kind="command" />,
              },
              !isSql && {
                name: "python",
                label: "Python",
                content: <EquivalentPane selection={selection} kind="python" />,
              },
              !isSql && {
                name: "job",
                label: "Job file",
                content: <EquivalentPane selection={selection} kind="job_file" />,
              },
              isSql && {
                name: "sql",
                label: "SQL",
                content: <EquivalentPane selection={selection} kind="sql" />,
              },
            ]}
          />
        </section>
      </div>
    </div>
  );
}
