import { completeFromList } from "@codemirror/autocomplete";
import { Button, Code, Group, SegmentedControl, Stack, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import type { Failure, Table } from "../api/types";
import { type ErrorPosition, SqlEditor } from "../components/SqlEditor";
import { ErrorAlert } from "../components/States";
import { type ConditionContext, type Filter, formatFilter, formatRule, parseFilter } from "../conditions";
import { capitalizeText } from "../format";
import type { SettingsEditor } from "./draft";
import { RuleRow } from "./RuleRow";

function locateError(failure?: Failure): ErrorPosition | undefined {
  const match = /^(.*), in line (\d+), column (\d+) of the condition/.exec(failure?.error ?? "");
  if (!match) return undefined;
  return {
    line: Number(match[2]),
    column: Number(match[3]),
    message: capitalizeText([match[1], failure?.remedy].filter(Boolean).join("; ")),
  };
}

/** The index of the rule whose text has `column`. */
function findRuleAt(filter: Filter, column: number, context: ConditionContext): number {
  return filter.rules.findIndex(
    (rule, index) =>
      formatRule(rule, context) &&
      formatFilter({ ...filter, rules: filter.rules.slice(0, index + 1) }, context).length >= column,
  );
}

interface Props {
  table: Table;
  settings: SettingsEditor;
  isSql: boolean;
  failure?: Failure;
}

export function FilterEditor({ table, settings, isSql, failure }: Props) {
  const context = { columns: table.fields, isSql };
  const condition = settings.getText("where");
  // It also holds the rules that lack a value. Undefined while the user types the condition.
  const [filter, setFilter] = useState(() => parseFilter(condition, context));
  const parsed = parseFilter(condition, context);
  const position = useMemo(() => locateError(failure), [failure]);
  const invalidIndex = filter && position ? findRuleAt(filter, position.column, context) : -1;
  const complete = useMemo(
    () =>
      completeFromList(
        table.fields.map(({ name, description }) => ({ label: name, detail: description, type: "property" })),
      ),
    [table],
  );

  function changeFilter(changed: Filter) {
    setFilter(changed);
    settings.setText("where", formatFilter(changed, context));
  }

  return (
    <Stack className="scroll" p="md" gap="sm">
      <Group justify="space-between">
        <SegmentedControl
          size="xs"
          aria-label="How to write the filter"
          value={filter ? "Controls" : "Text"}
          data={[{ value: "Controls", label: "Controls", disabled: !filter && !parsed }, "Text"]}
          onChange={(mode) => setFilter(mode === "Text" ? undefined : parsed)}
        />
        {filter && filter.rules.length > 1 && (
          <SegmentedControl
            size="xs"
            aria-label="Rules that a row must meet"
            value={filter.connective}
            data={[
              { value: "AND", label: "All rules" },
              { value: "OR", label: "Any rule" },
            ]}
            onChange={(connective) =>
              changeFilter({ ...filter, connective: connective as Filter["connective"] })
            }
          />
        )}
      </Group>
      {filter ? (
        <>
          {filter.rules.length === 0 && (
            <Text c="dimmed">
              All rows are read. A filter on the leading key fields is the lightest for SAP.
            </Text>
          )}
          {filter.rules.map((rule, index) => (
            <RuleRow
              // biome-ignore lint/suspicious/noArrayIndexKey: a rule has no identity but its position
              key={index}
              rule={rule}
              fields={table.fields}
              error={index === invalidIndex ? position?.message : undefined}
              isIncomplete={!formatRule(rule, context)}
              onChange={(changed) => changeFilter({ ...filter, rules: filter.rules.with(index, changed) })}
              onRemove={() => changeFilter({ ...filter, rules: filter.rules.toSpliced(index, 1) })}
            />
          ))}
          <Group>
            <Button
              variant="light"
              leftSection={<IconPlus size={16} />}
              onClick={() =>
                changeFilter({
                  ...filter,
                  rules: [...filter.rules, { field: "", operator: "=", values: [] }],
                })
              }
            >
              Add a rule
            </Button>
          </Group>
          {condition && (
            <Code block className="text" flex="none" mah={160} aria-label="Condition">
              {condition}
            </Code>
          )}
        </>
      ) : (
        <>
          <div>
            <SqlEditor
              label="Condition"
              height="150px"
              value={condition}
              complete={complete}
              error={position}
              onChange={(text) => settings.setText("where", text)}
            />
          </div>
          <Text size="xs" c="dimmed">
            {isSql ? (
              "An SQL condition."
            ) : (
              <>
                Open SQL or ordinary SQL.{" "}
                <Code>
                  {"$"}
                  {"{today-30d}"}
                </Code>{" "}
                is a date that moves with each run.
              </>
            )}
            {!parsed && " The controls cannot show this one."}
          </Text>
        </>
      )}
      {invalidIndex < 0 && <ErrorAlert error={failure} />}
    </Stack>
  );
}
