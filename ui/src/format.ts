import type { Column } from "./api/types";

const numberTypes = /^(CURR|QUAN|DEC|PREC|FLTP|INT\d|D(F?(16|34)|ECFLOAT).*|INTEGER|DOUBLE|DECIMAL)$/;
const kindNames: Record<string, string> = {
  TRANSP: "Table",
  POOL: "Pool table",
  CLUSTER: "Cluster table",
  VIEW: "View",
  STOB: "CDS entity",
  VIRTUAL: "Virtual table",
};

export function isNumberColumn(column: Column): boolean {
  return numberTypes.test(column.type);
}

export function isDateColumn(column: Column): boolean {
  return /^DAT[SNE]$/.test(column.type);
}

export function formatType({ type, length, decimals }: Column): string {
  return length > 0 ? `${type} ${length}${decimals > 0 ? `,${decimals}` : ""}` : type;
}

export function formatKind(kind: string): string {
  return kindNames[kind] ?? kind;
}

export function formatNumber(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function formatCount(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 1) return `${Math.ceil(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${Math.floor(seconds % 60)} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

export function capitalizeText(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
