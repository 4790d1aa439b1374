import type { Failure, Session } from "./types";

// Unlike a cookie, this storage is not shared with other ports of the host, and is not sent with other sites' requests.
const sessionKey = "spile-session";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly failure: Failure,
  ) {
    super(failure.error);
  }
}

type Method = "GET" | "POST" | "PUT" | "DELETE";

interface CallOptions {
  signal?: AbortSignal;
  authorization?: string;
}

export async function callApi<Result>(
  method: Method,
  path: string,
  parameters: object = {},
  options: CallOptions = {},
): Promise<Result> {
  const hasBody = method === "POST" || method === "PUT";
  const pairs = Object.entries(parameters).filter(([, value]) => value !== undefined);
  const token = localStorage.getItem(sessionKey);
  const response = await fetch(`/api/${path}${hasBody ? "" : `?${new URLSearchParams(pairs)}`}`, {
    method,
    signal: options.signal,
    body: hasBody ? JSON.stringify(parameters) : undefined,
    headers: {
      Authorization: options.authorization ?? (token ? `Bearer ${token}` : ""),
      "Content-Type": "application/json",
    },
  }).catch((error: unknown) => {
    if (options.signal?.aborted) throw error;
    throw new ApiError(0, { error: "Spile does not respond", remedy: "check that it is still running" });
  });
  if (!response.ok) {
    const failure = await response
      .json()
      .catch(() => ({ error: `HTTP ${response.status} ${response.statusText}` }));
    throw new ApiError(response.status, failure);
  }
  const newToken = response.headers.get("Spile-Session");
  // A late response must not undo a sign-out.
  if (newToken && localStorage.getItem(sessionKey) === token) localStorage.setItem(sessionKey, newToken);
  return response.json();
}

export function signIn(user: string, password: string): Promise<Session> {
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  return callApi("GET", "session", {}, { authorization: `Basic ${btoa(String.fromCodePoint(...bytes))}` });
}

export async function signOut(): Promise<void> {
  // The browser discards the token even if the server is unreachable.
  await callApi("DELETE", "session", {}, { signal: AbortSignal.timeout(5000) }).catch(() => {});
  localStorage.removeItem(sessionKey);
  sessionStorage.clear();
  location.replace("/");
}

/** Uses the address's one-time token if it has one, and otherwise or if that is spent the stored session. */
export async function openSession(): Promise<Session> {
  const token = /^#token=(\w+)$/.exec(location.hash)?.[1];
  const resumeSession = () => callApi<Session>("GET", "session");
  if (!token) return resumeSession();
  history.replaceState(null, "", "/");
  return callApi<Session>("GET", "session", {}, { authorization: `Bearer ${token}` }).catch(resumeSession);
}
