import { Button, Grid, Group, PasswordInput, Select, Stack, Text, TextInput } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { callApi } from "../api/client";
import type { Connection, ConnectionKeys } from "../api/types";
import { ErrorAlert } from "../components/States";
import {
  addressKinds,
  findAddressKind,
  findPasswordSource,
  type KeyInput,
  logonInputs,
  type PasswordSource,
  passwordSources,
} from "./keys";

interface Props {
  name?: string;
  connection?: Connection;
  onSaved: (name: string) => Promise<void>;
}

const unchangedSecret = "Set; type to replace it";

export function ConnectionForm({ name: savedName, connection, onSaved }: Props) {
  const { keys = {}, inherited_keys: inheritedKeys = {} } = connection ?? {};
  // A host of its own would hide the whole inherited entry, with its SNC settings.
  const inheritedKind = findAddressKind(inheritedKeys);
  const [name, setName] = useState(savedName ?? "");
  const [kind, setKind] = useState(findAddressKind(keys) ?? inheritedKind ?? "Application server");
  const [source, setSource] = useState<PasswordSource>(findPasswordSource(keys));
  const [typed, setTyped] = useState<Record<string, string>>({});
  const addressInputs = addressKinds[kind] ?? [];

  function listChanges(): ConnectionKeys {
    const shown = [...addressInputs, ...logonInputs].map(({ key }) => key).concat(source);
    const managed = [
      ...Object.values(addressKinds)
        .flat()
        .map(({ key }) => key),
      ...Object.keys(passwordSources),
      ...shown,
    ];
    const changes: ConnectionKeys = {};
    for (const key of managed.filter((each) => each !== "session")) {
      const text = shown.includes(key) ? typed[key] : "";
      if (text ? text !== keys[key] : text === "" && key in keys) changes[key] = text || null;
    }
    return changes;
  }

  const save = useMutation({
    mutationFn: async () => {
      const session_password = source === "session" ? typed.session : undefined;
      await callApi("PUT", "connection", {
        name: name.trim(),
        create: !connection,
        keys: listChanges(),
        session_password,
      });
      setTyped({});
      await onSaved(name.trim());
    },
  });

  function renderInput(
    { key, label, placeholder, span, isRequired, isSecret }: KeyInput,
    isReadOnly = false,
  ) {
    const Input = isSecret ? PasswordInput : TextInput;
    const isHidden =
      key === "session"
        ? connection?.has_session_password
        : keys[key] === null || inheritedKeys[key] === null;
    return (
      <Grid.Col key={key} span={span}>
        <Input
          label={label}
          disabled={isReadOnly}
          required={isRequired && !(key in inheritedKeys)}
          autoComplete={isSecret ? "new-password" : "off"}
          spellCheck={false}
          placeholder={isHidden ? unchangedSecret : (inheritedKeys[key] ?? (isReadOnly ? "" : placeholder))}
          value={typed[key] ?? keys[key] ?? ""}
          onChange={({ currentTarget: { value } }) => setTyped({ ...typed, [key]: value })}
        />
      </Grid.Col>
    );
  }

  const otherKeys = Object.keys(keys).filter(
    (key) =>
      !(key in passwordSources) && ![...addressInputs, ...logonInputs].some((input) => input.key === key),
  );
  return (
    <form
      className="rows"
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate();
      }}
    >
      <Stack className="scroll" p="md" gap="xs">
        <Group grow gap="xs">
          {!connection && (
            <TextInput
              label="Name"
              placeholder="prod"
              required
              autoFocus
              value={name}
              onChange={(event) => setName(event.currentTarget.value)}
            />
          )}
          <Select
            label="Connect through"
            data={Object.keys(addressKinds)}
            disabled={Boolean(inheritedKind)}
            value={kind}
            onChange={(value) => setKind(value ?? kind)}
          />
        </Group>
        <Grid gap="xs">
          {addressInputs.map((input) => renderInput(input, Boolean(inheritedKind) && !input.isSecret))}
          {logonInputs.map((input) => renderInput(input))}
          <Grid.Col span={12}>
            <Select
              label="Where the password is kept"
              value={source}
              onChange={(value) => setSource(value as PasswordSource)}
              data={Object.entries(passwordSources).map(([value, { label }]) => ({ value, label }))}
            />
          </Grid.Col>
          {renderInput({
            key: source,
            label: passwordSources[source].input,
            span: 12,
            isSecret: source === "session" || source === "passwd",
          })}
        </Grid>
        {inheritedKind && (
          <Text size="xs" c="dimmed">
            The address comes from another file. What you enter here adds to it, in {connection?.file}.
          </Text>
        )}
        {otherKeys.length > 0 && (
          <Text size="xs" c="dimmed">
            Also set in the file: {otherKeys.join(", ")}
          </Text>
        )}
      </Stack>
      <Stack className="footer" gap="xs" py="xs">
        <ErrorAlert error={save.error} />
        <Button type="submit" loading={save.isPending}>
          Save and test
        </Button>
      </Stack>
    </form>
  );
}
