import { callApi } from "../api/client";
import { queryClient } from "../api/queries";
import type { Settings } from "../api/types";
import { navigateTo } from "../routing";

export function reloadJobs(): Promise<void> {
  return queryClient.invalidateQueries({
    predicate: ({ queryKey: [path] }) => path === "jobs" || path === "job" || path === "runs",
  });
}

/** Starts a run, and shows it. */
export async function startRun(job: string, verify = false, settings: Settings = {}): Promise<void> {
  const { id } = await callApi<{ id: number }>("POST", "run", { job, verify, settings });
  await reloadJobs();
  navigateTo("runs", { job, run: String(id) });
}
