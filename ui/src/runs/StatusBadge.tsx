import { Badge, Loader } from "@mantine/core";
import type { Run, RunEntry } from "../api/types";

const mismatchExitStatus = 9;

const appearances = {
  running: ["Running", "blue"],
  succeeded: ["Succeeded", "teal"],
  failed: ["Failed", "red"],
  cancelled: ["Cancelled", "gray"],
  interrupted: ["Interrupted", "orange"],
  skipped: ["Skipped", "gray"],
  waiting: ["Waiting", "gray"],
  agrees: ["Agrees", "teal"],
  differs: ["Differs", "orange"],
  repaired: ["Repaired", "teal"],
} as const;
export type Status = keyof typeof appearances;

export function getRunStatus({ status, exit_status }: Run): Status {
  return status === "failed" && exit_status === mismatchExitStatus ? "differs" : status;
}

export function getEntryStatus({ status, agrees, repaired, exit_status }: RunEntry, run: Run): Status {
  if (status === "started") return run.status === "running" ? "running" : "interrupted";
  if (status === "not_started") return "waiting";
  if (status === "failed") return exit_status === 130 ? "cancelled" : status;
  if (status === "skipped") return status;
  if (agrees === undefined) return "succeeded";
  return agrees ? "agrees" : repaired ? "repaired" : "differs";
}

export function StatusBadge({ status }: { status: Status }) {
  const [label, color] = appearances[status];
  return (
    <Badge
      color={color}
      flex="none"
      leftSection={status === "running" && <Loader size={10} color={color} />}
      styles={{ label: { overflow: "visible" } }}
    >
      {label}
    </Badge>
  );
}
