// The JSON of docs/web-api.md.

export interface Failure {
  error: string;
  remedy?: string;
  exit_status?: number | null;
}

export interface Session {
  user: string;
  role: "reader" | "monitor" | "administrator";
  local: boolean;
  version: string;
  job_directory?: string;
}

export interface SystemSummary {
  id: string | null;
  name: string;
  address: string;
  origin: string;
  note: string;
}

/** null stands for a secret. */
export type ConnectionKeys = Record<string, string | null>;

export interface Connection {
  file: string;
  keys: ConnectionKeys;
  inherited_keys: ConnectionKeys;
  has_session_password: boolean;
  needs_password: boolean;
}

export interface Diagnosis {
  findings: { verdict: "ok" | "note" | "failed"; subject: string; text: string }[];
  authorizations: {
    object: string;
    values: string;
    purpose: string;
    required: boolean;
    granted: boolean | null;
  }[];
  exit_status: number;
}

export type TableEntry = [name: string, kind: string, description: string];

export interface Column {
  name: string;
  type: string;
  length: number;
  decimals: number;
  key: boolean;
  description: string;
}

export interface Field extends Column {
  data_element: string;
  check_table: string;
  reference: string;
  fixed_values: { low: string; high: string; text: string }[];
}

export interface ForeignKey {
  field: string;
  check_table: string;
  parts: { check_field: string; field: string; constant: string | null }[];
  text_table: string;
}

export interface Table {
  name: string;
  kind: string;
  description: string;
  fields: Field[];
  foreign_keys: ForeignKey[];
  notes: string[];
}

export type Settings = Record<string, string[]>;
/** null removes a setting. */
export type SettingChanges = Record<string, string[] | null>;

/** A query, or a table with settings, which may be changes to an entry of a job. */
export interface Selection {
  system?: string;
  query?: string;
  table?: string;
  job?: string;
  entry?: string;
  create?: "job" | "entry";
  settings?: SettingChanges;
  job_settings?: SettingChanges;
  expected_settings?: SettingChanges;
}

export type Row = (string | null)[];

export interface Scan {
  system: string;
  table: string;
  condition: string;
  rows: number;
  calls: number;
  seconds: number;
  sap_seconds: number;
}

export interface RowsResult {
  columns: Column[];
  rows: Row[];
  has_more: boolean;
  notes: string[];
  scans: Scan[];
  plan: string;
  seconds: number;
}

export interface RowCount {
  rows: number;
  has_more: boolean;
}

export interface Plan {
  plan?: string;
  failure?: Failure;
  row_width?: number;
  column_groups?: number;
  command?: string;
  python?: string;
  job_file?: string;
  sql?: string;
  next_runs?: string[];
}

export interface Download {
  id: string;
  url: string;
  file: string;
}

export interface DownloadStatus extends Partial<Failure> {
  state: "waiting" | "running" | "done" | "failed";
  rows: number;
  notes?: string[];
}

export interface RunEntry extends Partial<Failure> {
  name: string;
  status: "not_started" | "started" | "done" | "done_before" | "failed" | "skipped";
  target?: string;
  rows?: number;
  seconds?: number;
  incremental?: boolean;
  deleted_rows?: number;
  rejected_rows?: number;
  rows_with_nulls?: number;
  reason?: string;
  sap_rows?: number;
  agrees?: boolean;
  repaired?: boolean;
  missing?: number;
  extra?: number;
  different?: number;
  repeated?: number;
}

export interface Run extends Partial<Failure> {
  id: number;
  status: "running" | "succeeded" | "failed" | "cancelled" | "interrupted" | "skipped";
  trigger: "schedule" | "missed" | "resume" | "manual" | "verify";
  attempt: number;
  started: string;
  seconds: number | null;
  rows: number;
  tables?: RunEntry[];
}

export interface RunDetails {
  notes?: string[];
  bad_values?: { key: string; field: string; value: string; reason: string; kept: boolean }[];
  differences?: {
    kind: string;
    key?: Record<string, string>;
    fields?: Record<string, { sap: string | null; copy: string | null }>;
  }[];
}

export interface JobSummary extends Partial<Failure> {
  name: string;
  file: string;
  schedule: string | null;
  time_zone: string | null;
  state: "waiting" | "running" | "retrying";
  next_run: string | null;
  last_run: Run | null;
}

export interface JobEntry {
  name: string;
  table: string;
  settings: Settings;
  inherited_settings: Settings;
  has_target_section: boolean;
}

export interface Job {
  settings: Settings;
  entries: JobEntry[];
  text: string;
}
