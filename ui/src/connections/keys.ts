// The keys of docs/connecting.md that the form shows.

import type { ConnectionKeys } from "../api/types";

export interface KeyInput {
  key: string;
  label: string;
  placeholder?: string;
  /** Its width, in twelfths of the form. */
  span: number;
  isRequired?: boolean;
  isSecret?: boolean;
}

const classicInputs: KeyInput[] = [
  { key: "saprouter", label: "SAProuter", placeholder: "/H/router", span: 7 },
  { key: "saprouter_passwd", label: "Router password", span: 5, isSecret: true },
  { key: "snc_partnername", label: "SNC name, to encrypt", placeholder: "p:CN=PRD", span: 7 },
  { key: "snc_lib", label: "SNC library", span: 5 },
];

/** The first input of each kind tells it from the others. */
export const addressKinds: Record<string, KeyInput[]> = {
  "Application server": [
    { key: "ashost", label: "Host", placeholder: "sap.example.com", span: 6, isRequired: true },
    { key: "sysnr", label: "Instance", placeholder: "00", span: 3 },
    { key: "gwserv", label: "Or port", span: 3 },
    ...classicInputs,
  ],
  "Logon group": [
    { key: "mshost", label: "Message server", placeholder: "ms.example.com", span: 12, isRequired: true },
    { key: "msserv", label: "Port", placeholder: "3601", span: 4 },
    { key: "r3name", label: "System ID", span: 4 },
    { key: "group", label: "Group", placeholder: "PUBLIC", span: 4 },
    ...classicInputs,
  ],
  WebSocket: [
    { key: "wshost", label: "Host", placeholder: "sap.example.com", span: 8, isRequired: true },
    { key: "wsport", label: "HTTPS port", placeholder: "443", span: 4 },
    { key: "ca_file", label: "CA certificate file", span: 12 },
  ],
  "SOAP over HTTPS": [
    { key: "url", label: "URL", placeholder: "https://sap.example.com:44300", span: 12, isRequired: true },
    { key: "ca_file", label: "CA certificate file", span: 12 },
  ],
};

export const logonInputs: KeyInput[] = [
  { key: "client", label: "Client", placeholder: "100", span: 3, isRequired: true },
  { key: "user", label: "User", span: 6 },
  { key: "lang", label: "Language", placeholder: "EN", span: 3 },
];

export const passwordSources = {
  session: { label: "Keep it until Spile stops", input: "Password" },
  passwd: { label: "Save it in connections.toml", input: "Password" },
  passwd_env: { label: "Read an environment variable", input: "Variable" },
  passwd_file: { label: "Read a file", input: "Password file" },
  passwd_command: { label: "Run a command", input: "Password command" },
};
export type PasswordSource = keyof typeof passwordSources;

export function findAddressKind(keys: ConnectionKeys): string | undefined {
  return Object.entries(addressKinds).find(([, inputs]) => keys[inputs[0]?.key ?? ""])?.[0];
}

export function findPasswordSource(keys: ConnectionKeys): PasswordSource {
  return (Object.keys(passwordSources) as PasswordSource[]).find((key) => key in keys) ?? "session";
}
