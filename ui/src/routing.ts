import { useMemo, useSyncExternalStore } from "react";

// The fragment holds the address, as in #/catalog?table=VBAK, so that conditions never reach a server's log.

export type RouteParameters = Record<string, string | undefined>;

export interface Route {
  page: string;
  parameters: RouteParameters;
}

function parseRoute(fragment: string): Route {
  const [, page = "", query = ""] = /^#\/(\w*)\??(.*)$/s.exec(fragment) ?? [];
  return { page, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function makeAddress(page: string, parameters: RouteParameters = {}): string {
  const pairs = Object.entries(parameters).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return `#/${page}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ""}`;
}

export function navigateTo(page: string, parameters: RouteParameters = {}): void {
  location.hash = makeAddress(page, parameters);
}

/** Changes parameters of the current address, without a new entry in the browser's history. */
export function updateParameters(changes: RouteParameters): void {
  const { page, parameters } = parseRoute(location.hash);
  history.replaceState(null, "", makeAddress(page, { ...parameters, ...changes }));
  dispatchEvent(new Event("hashchange"));
}

function subscribeToAddress(notify: () => void): () => void {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useRoute(): Route {
  const fragment = useSyncExternalStore(subscribeToAddress, () => location.hash);
  return useMemo(() => parseRoute(fragment), [fragment]);
}
