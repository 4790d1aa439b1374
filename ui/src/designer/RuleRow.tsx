import {
  ActionIcon,
  Autocomplete,
  Group,
  NativeSelect,
  Paper,
  Select,
  Stack,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { useMemo } from "react";
import type { Field } from "../api/types";
import { listOperators, type Operator, operatorLabels, type Rule } from "../conditions";
import { isDateColumn } from "../format";

interface Props {
  rule: Rule;
  fields: Field[];
  error?: string;
  isIncomplete: boolean;
  onChange: (rule: Rule) => void;
  onRemove: () => void;
}

function ValueInputs({
  rule,
  field,
  error,
  onChange,
}: Pick<Props, "rule" | "error" | "onChange"> & { field: Field }) {
  const { operator, values } = rule;
  const texts = new Map(
    field.fixed_values.filter(({ low, high }) => low && !high).map(({ low, text }) => [low, text]),
  );
  const choices = {
    data: [...texts.keys()],
    renderOption: ({ option }: { option: { value: string } }) =>
      `${option.value} · ${texts.get(option.value)}`,
  };
  if (operator === "empty" || operator === "filled") return null;
  if (operator === "in" || operator === "not in") {
    return (
      <TagsInput
        {...choices}
        aria-label="Values"
        placeholder="Type or paste values"
        splitChars={[",", ";", "\n", "\t"]}
        allowDuplicates
        error={error}
        value={values}
        onChange={(items) => onChange({ ...rule, values: items })}
      />
    );
  }
  return (
    <Group gap="xs" grow align="start">
      {(operator === "between" ? ["From", "To"] : ["Value"]).map((label, index) => {
        const setValue = (text: string) =>
          onChange({
            ...rule,
            values: [values[0] ?? "", values[1] ?? ""]
              .with(index, text)
              .slice(0, operator === "between" ? 2 : 1),
          });
        const common = {
          "aria-label": label,
          placeholder: label,
          value: values[index] ?? "",
          error: index === 0 ? error : Boolean(error),
        };
        return isDateColumn(field) && /^(\d{4}-\d\d-\d\d)?$/.test(common.value) ? (
          <TextInput
            key={label}
            {...common}
            type="date"
            max="9999-12-31"
            onChange={(event) => setValue(event.currentTarget.value)}
          />
        ) : (
          <Autocomplete key={label} {...common} {...choices} onChange={setValue} />
        );
      })}
    </Group>
  );
}

export function RuleRow({ rule, fields, error, isIncomplete, onChange, onRemove }: Props) {
  const field = fields.find(({ name }) => name === rule.field);
  const fieldChoices = useMemo(
    () =>
      fields.map(({ name, description }) => ({
        value: name,
        label: description ? `${name} · ${description}` : name,
      })),
    [fields],
  );
  const isList = (operator: string) => operator === "in" || operator === "not in";
  return (
    <Paper withBorder p="xs" role="group" aria-label="Rule">
      <Stack gap="xs">
        <Group gap="xs" wrap="nowrap">
          <Select
            flex={1}
            aria-label="Field"
            placeholder="Field"
            searchable
            selectFirstOptionOnChange
            limit={100}
            autoFocus={!rule.field}
            nothingFoundMessage="No field matches"
            data={fieldChoices}
            value={rule.field || null}
            onChange={(name) => onChange({ field: name ?? "", operator: "=", values: [] })}
          />
          <NativeSelect
            w={135}
            aria-label="Comparison"
            value={rule.operator}
            data={(field ? listOperators(field) : (["="] as const)).map((value) => ({
              value,
              label: operatorLabels[value],
            }))}
            onChange={({ currentTarget: { value } }) =>
              onChange({
                ...rule,
                operator: value as Operator,
                values: rule.values.filter(Boolean).slice(0, isList(value) ? undefined : 1),
              })
            }
          />
          <ActionIcon variant="subtle" color="gray" aria-label="Remove the rule" onClick={onRemove}>
            <IconX size={16} />
          </ActionIcon>
        </Group>
        {field && <ValueInputs rule={rule} field={field} error={error} onChange={onChange} />}
        {isIncomplete && (
          <Text size="xs" c="var(--warning)">
            This rule does not apply until it has {field ? "a value" : "a field"}.
          </Text>
        )}
      </Stack>
    </Paper>
  );
}
