import { Button, Group, Input, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { CommitInput } from "../components/CommitInput";
import { designedSettings, type SettingsEditor } from "./draft";

const hiddenSettings = [...designedSettings, "source", "mask", "mask-key-file"];

/** Any option of the command that has no control, such as one that an error message suggests. */
export function OtherSettings({ settings }: { settings: SettingsEditor }) {
  const [text, setText] = useState("");
  const [, newName, newValue] = /^\s*(?:--)?([a-z][\w-]*)[\s=]*(.*?)\s*$/i.exec(text) ?? [];
  const names = settings.listOwnNames().filter((name) => !hiddenSettings.includes(name));
  return (
    <Stack gap="xs">
      <Input.Label>Other settings</Input.Label>
      {names.map((name) => (
        <CommitInput
          key={name}
          size="xs"
          label={name}
          value={settings.getText(name)}
          disabled={Number(settings.getOwn(name)?.length) > 1}
          onCommit={(value) => settings.setOwn(name, value ? [value] : null)}
        />
      ))}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (newName) settings.setOwn(newName.toLowerCase().replaceAll("_", "-"), [newValue || "true"]);
          setText("");
        }}
      >
        <Group gap="xs">
          <TextInput
            flex={1}
            size="xs"
            aria-label="Another setting"
            placeholder="As in --withheld-rows accept"
            value={text}
            onChange={(event) => setText(event.currentTarget.value)}
          />
          <Button type="submit" size="xs" variant="default" disabled={!newName}>
            Add
          </Button>
        </Group>
      </form>
    </Stack>
  );
}
