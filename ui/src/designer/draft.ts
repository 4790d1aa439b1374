import { useSessionStorage } from "@mantine/hooks";
import type { Selection, SettingChanges, Settings } from "../api/types";

/** The settings of an entry or of a whole job, with the user's unsaved changes. */
export class SettingsEditor {
  constructor(
    private readonly saved: Settings,
    readonly inherited: Settings,
    readonly changes: SettingChanges,
    /** `values` is undefined if the setting is as saved again. */
    private readonly onChange: (name: string, values: string[] | null | undefined) => void,
  ) {}

  /** Without what it inherits. */
  getOwn(name: string): string[] | undefined {
    return (name in this.changes ? this.changes[name] : this.saved[name]) ?? undefined;
  }

  getText(name: string): string {
    return (this.getOwn(name) ?? this.inherited[name] ?? []).join(",");
  }

  getList(name: string): string[] {
    return splitList(this.getText(name));
  }

  listOwnNames(): string[] {
    return Object.keys({ ...this.saved, ...this.changes }).filter((name) => this.getOwn(name));
  }

  /** No values unset it, also against a default. */
  setValues(name: string, values: string[]): void {
    this.setOwn(name, values.length > 0 || name in this.inherited ? values : null);
  }

  setText(name: string, text: string): void {
    this.setValues(name, text ? [text] : []);
  }

  /** null removes it, so that it is inherited. */
  setOwn(name: string, values: string[] | null): void {
    const isAsSaved = String(values ?? "\0") === String(this.saved[name] ?? "\0");
    this.onChange(name, isAsSaved ? undefined : values);
  }

  /** For `mask` and `rename`, whose items are FIELD=VALUE and add to those that are inherited. */
  getPairs(name: string, isInherited = false): Map<string, string> {
    const items = splitList(((isInherited ? this.inherited[name] : this.getOwn(name)) ?? []).join(","));
    return new Map(
      items
        .map((item) => item.split(/\s*=\s*(.*)/s) as [string, string])
        .map(([field, value]) => [field.toUpperCase(), value]),
    );
  }

  setPairs(name: string, pairs: Map<string, string>): void {
    const items = [...pairs].filter(([, value]) => value).map(([field, value]) => `${field}=${value}`);
    this.setOwn(name, items.length > 0 ? items : null);
  }
}

function splitList(text: string): string[] {
  return text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

export type Draft = Required<Pick<Selection, "settings" | "job_settings" | "expected_settings">>;

/** Unsaved changes last as long as the browser's tab, and stay out of its history. */
export function useDraft(key: string, settings: SettingChanges) {
  return useSessionStorage<Draft>({
    key: `draft ${key}`,
    defaultValue: { settings, job_settings: {}, expected_settings: {} },
    getInitialValueInEffect: false,
  });
}

/** The changes whose names `matches`, so that no other change reads SAP again. */
export function pickChanges(changes: SettingChanges, matches: (name: string) => boolean): SettingChanges {
  return Object.fromEntries(Object.entries(changes).filter(([name]) => matches(name)));
}

export function changeSetting(
  changes: SettingChanges,
  name: string,
  values: string[] | null | undefined,
): SettingChanges {
  return values === undefined
    ? pickChanges(changes, (other) => other !== name)
    : { ...changes, [name]: values };
}

export const changeSettings = ["changed-by", "changed-with", "changed-docs", "changed-fields"];
/** They do not affect a preview. */
export const targetSettings = [...changeSettings, "to", "table", "mode", "deletes"];
/** Those that have a control, except for masks and their key. */
export const designedSettings = [
  ...targetSettings,
  "fields",
  "exclude",
  "where",
  "rename",
  "column-names",
  "conversion-exits",
  "max-errors",
  "bad-values",
];
