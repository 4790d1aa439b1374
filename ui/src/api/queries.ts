import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  skipToken,
  useQuery,
} from "@tanstack/react-query";
import { ApiError, callApi, openSession } from "./client";
import type {
  Job,
  JobSummary,
  Plan,
  RowCount,
  RowsResult,
  Selection,
  Session,
  SystemSummary,
  Table,
  TableEntry,
} from "./types";

/** Shows the sign-in screen once a session has ended. */
function checkSession(error: Error): void {
  const hasSession = queryClient.getQueryState(["session"])?.status === "success";
  if (hasSession && error instanceof ApiError && error.status === 401)
    void queryClient.resetQueries({ queryKey: ["session"] });
}

// SAP is asked again only when the user asks.
export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkSession }),
  mutationCache: new MutationCache({ onError: checkSession }),
  defaultOptions: {
    queries: {
      retry: false,
      staleTime: 60_000,
      refetchOnWindowFocus: false,
      refetchOnReconnect: false,
      networkMode: "always",
    },
    mutations: { networkMode: "always" },
  },
});

/** It stays idle while `parameters` is undefined. */
export function makeApiQuery<Result>(method: "GET" | "POST", path: string, parameters: object | undefined) {
  return {
    queryKey: [path, parameters],
    queryFn: parameters
      ? ({ signal }: { signal: AbortSignal }) => callApi<Result>(method, path, parameters, { signal })
      : skipToken,
  } as const;
}

/** Discards every cached result but the session. */
export function invalidateResults(): Promise<void> {
  return queryClient.invalidateQueries({ predicate: (query) => query.queryKey[0] !== "session" });
}

export function useSessionQuery() {
  return useQuery({ queryKey: ["session"], queryFn: openSession, staleTime: Infinity, retryOnMount: false });
}

/** For the components that are shown only with a session. */
export function useSession(): Session {
  return useSessionQuery().data as Session;
}

export function useIsAdministrator(): boolean {
  return useSession().role === "administrator";
}

export function isPublished(system: string | undefined): boolean {
  return system?.startsWith("@") ?? false;
}

export function useSystems() {
  return useQuery(makeApiQuery<SystemSummary[]>("GET", "systems", {}));
}

export function makeTablesQuery(system: string, field?: string) {
  return {
    ...makeApiQuery<TableEntry[]>("GET", "tables", { system, field }),
    staleTime: 600_000,
    structuralSharing: false,
  };
}

export function makeTableQuery({ system, table, job, entry }: Selection) {
  return makeApiQuery<Table>("GET", "table", table ? { system, table, job, entry } : undefined);
}

export function useRows(selection: Selection, limit: number) {
  return useQuery({
    ...makeApiQuery<RowsResult>("POST", "rows", { ...selection, limit }),
    placeholderData: keepPreviousData,
    structuralSharing: false,
  });
}

export function useRowCount(selection: Selection | undefined, limit?: number) {
  return useQuery(makeApiQuery<RowCount>("POST", "count", selection && { ...selection, limit }));
}

export function usePlan(selection: Selection | undefined) {
  return useQuery({ ...makeApiQuery<Plan>("POST", "plan", selection), placeholderData: keepPreviousData });
}

export function useJobs() {
  return useQuery({ ...makeApiQuery<JobSummary[]>("GET", "jobs", {}), staleTime: 0, refetchInterval: 1500 });
}

export function useJob(job: string | undefined) {
  return useQuery({ ...makeApiQuery<Job>("GET", "job", job ? { job } : undefined), staleTime: 0 });
}
