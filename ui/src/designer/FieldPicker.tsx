import { Button, Checkbox, Group, NativeSelect, Stack, Switch, Text, TextInput } from "@mantine/core";
import { IconKey, IconSearch } from "@tabler/icons-react";
import { useState } from "react";
import type { Field, Table } from "../api/types";
import { searchFields } from "../catalog/FieldList";
import { matchesPattern } from "../catalog/search";
import { CommitInput } from "../components/CommitInput";
import { EmptyState } from "../components/States";
import { VirtualList } from "../components/VirtualList";
import { formatType } from "../format";
import type { SettingsEditor } from "./draft";

const masks = [
  { value: "hash", label: "Hash" },
  { value: "redact", label: "Redact" },
  { value: "null", label: "Null" },
];

/** In the order of the columns. */
export function listSelectedFields(table: Table, settings: SettingsEditor): string[] {
  const spellings = new Map(table.fields.map(({ name }) => [name.toUpperCase(), name]));
  const listFields = (setting: string) =>
    settings.getList(setting).map((name) => spellings.get(name.toUpperCase()) ?? name);
  const [listed, excluded] = [listFields("fields"), listFields("exclude")];
  return (listed.length > 0 ? listed : [...spellings.values()]).filter((name) => !excluded.includes(name));
}

/** The value of the first rule for the field's name, for a pattern of names or for its data element. */
function findRuleValue(rules: [string, string][], { name, data_element }: Field): string | undefined {
  const rule = rules.find(
    ([selector]) => matchesPattern(name.toUpperCase(), selector) || selector === data_element,
  );
  return rule?.[1].replace(/\?$/, "");
}

interface Props {
  table: Table;
  settings: SettingsEditor;
  isSql: boolean;
}

export function FieldPicker({ table, settings, isSql }: Props) {
  const [search, setSearch] = useState("");
  const selected = listSelectedFields(table, settings);
  const allNames = table.fields.map(({ name }) => name);
  const keyNames = table.fields.filter(({ key }) => key).map(({ name }) => name);
  const shown = searchFields(table.fields, search);
  const [newNames, ownMasks, inheritedMasks] = [
    settings.getPairs("rename"),
    settings.getPairs("mask"),
    settings.getPairs("mask", true),
  ];
  const hasHash = [...ownMasks.values(), ...inheritedMasks.values()].some((mask) => mask.startsWith("hash"));

  /** Fields that were selected keep their order. */
  function selectFields(names: string[]) {
    const isInTableOrder = String(selected) === String(allNames.filter((name) => selected.includes(name)));
    const ordered = [...new Set(isInTableOrder ? allNames : [...selected, ...allNames])].filter((name) =>
      names.includes(name),
    );
    const exclusions = settings.getList("exclude");
    const keywords = exclusions.filter((name) => name.toLowerCase() === "unreadable");
    // A job that only excludes fields also gets those that SAP adds later.
    if (exclusions.length > keywords.length && !settings.getText("fields")) {
      settings.setValues("exclude", [...keywords, ...allNames.filter((name) => !names.includes(name))]);
    } else {
      settings.setValues("fields", String(ordered) === String(allNames) ? [] : ordered);
      if (exclusions.length > 0) settings.setValues("exclude", keywords);
    }
    // The name of a field that is not read is an error.
    const removed = selected.filter((name) => !names.includes(name) && newNames.has(name.toUpperCase()));
    for (const name of removed) newNames.delete(name.toUpperCase());
    if (removed.length > 0) settings.setPairs("rename", newNames);
  }

  function renderField(field: Field) {
    const { name } = field;
    const key = name.toUpperCase();
    const isSelected = selected.includes(name);
    const otherMask = findRuleValue(
      [...ownMasks].filter(([selector]) => selector !== key).concat([...inheritedMasks]),
      field,
    );
    const newName = newNames.get(key) ?? "";
    const label = (
      <>
        <Group component="span" gap={4} wrap="nowrap" fw={600}>
          {name}
          {field.key && <IconKey size={13} color="var(--accent)" role="img" aria-label="key" />}
        </Group>
        <Text
          span
          display="block"
          size="xs"
          c="dimmed"
          truncate
          title={`${field.description} (${formatType(field)})`}
        >
          {field.description || formatType(field)}
        </Text>
      </>
    );
    return (
      <Group h="100%" px="md" gap="xs" wrap="nowrap" className="divided">
        <Checkbox
          flex={1}
          miw={0}
          label={label}
          aria-label={name}
          checked={isSelected}
          disabled={isSelected && selected.length === 1}
          styles={{ body: { alignItems: "center" }, labelWrapper: { minWidth: 0, flex: 1 } }}
          onChange={() =>
            selectFields(isSelected ? selected.filter((each) => each !== name) : [...selected, name])
          }
        />
        {isSelected && (
          <CommitInput
            size="xs"
            w={140}
            aria-label={`Column name of ${name}`}
            placeholder={findRuleValue([...settings.getPairs("rename", true)], field) ?? "Rename"}
            value={newName}
            onCommit={(text) => settings.setPairs("rename", newNames.set(key, text.replaceAll(",", "")))}
          />
        )}
        {isSelected && !isSql && (
          <NativeSelect
            size="xs"
            w={96}
            aria-label={`Mask of ${name}`}
            value={ownMasks.get(key) ?? ""}
            data={[{ value: "", label: otherMask ? `(${otherMask})` : "No mask" }, ...masks]}
            onChange={(event) => settings.setPairs("mask", ownMasks.set(key, event.currentTarget.value))}
          />
        )}
      </Group>
    );
  }

  return (
    <>
      <Group className="toolbar divided" gap="xs" wrap="nowrap">
        <TextInput
          type="search"
          flex={1}
          size="xs"
          aria-label="Search fields"
          placeholder="Search fields"
          leftSection={<IconSearch size={14} />}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
        />
        <Button
          size="xs"
          variant="default"
          onClick={() => selectFields([...selected, ...shown.map(({ name }) => name)])}
        >
          {search ? "Add these" : "All"}
        </Button>
        <Button
          size="xs"
          variant="default"
          onClick={() => selectFields(keyNames.length > 0 ? keyNames : allNames.slice(0, 1))}
        >
          {keyNames.length > 0 ? "Keys only" : "First only"}
        </Button>
      </Group>
      {shown.length === 0 ? (
        <EmptyState title="No field matches" />
      ) : (
        <VirtualList label="Fields" items={shown} itemHeight={46} getKey={({ name }) => name}>
          {renderField}
        </VirtualList>
      )}
      {!isSql && (
        <Stack className="footer" gap="xs" mih={42} justify="center">
          {hasHash && (
            <CommitInput
              size="xs"
              label="File with the key of hashes"
              placeholder="Not needed if SPILE_MASK_KEY is set"
              value={settings.getText("mask-key-file")}
              onCommit={(path) => settings.setText("mask-key-file", path)}
            />
          )}
          <Group>
            <Switch
              size="xs"
              label="Name columns by description"
              checked={settings.getText("column-names") === "descriptions"}
              onChange={(event) =>
                settings.setText("column-names", event.currentTarget.checked ? "descriptions" : "")
              }
            />
            <Switch
              size="xs"
              label="Values as in SAP GUI"
              checked={settings.getText("conversion-exits") === "true"}
              onChange={(event) =>
                settings.setText("conversion-exits", event.currentTarget.checked ? "true" : "")
              }
            />
          </Group>
        </Stack>
      )}
    </>
  );
}
