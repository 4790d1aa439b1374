import { lazy, type ReactNode, Suspense, useEffect } from "react";
import { ApiError } from "./api/client";
import { useIsAdministrator, useSessionQuery, useSystems } from "./api/queries";
import type { SystemSummary } from "./api/types";
import { CatalogPage } from "./catalog/CatalogPage";
import { DownloadTray } from "./components/Downloads";
import { EmptyState, LoadingState, QueryState } from "./components/States";
import { ConnectionsPage } from "./connections/ConnectionsPage";
import { WelcomePage } from "./connections/WelcomePage";
import { capitalizeText } from "./format";
import { Header } from "./Header";
import { updateParameters, useRoute } from "./routing";
import { SignInPage } from "./SignInPage";

const DesignerPage = lazy(() => import("./designer/DesignerPage"));
const RunsPage = lazy(() => import("./runs/RunsPage"));
const SqlPage = lazy(() => import("./sql/SqlPage"));

/** The one that this tab has used last, or else the first. */
function chooseSystem(systems: SystemSummary[]): string | undefined {
  const last = sessionStorage.getItem("system");
  if (last !== null && (last.startsWith("sandbox") || systems.some(({ id }) => id === last))) return last;
  return systems.find(({ id }) => id !== null)?.id ?? undefined;
}

function Workspace({ systems }: { systems: SystemSummary[] }) {
  const { page: requestedPage, parameters } = useRoute();
  const isAdministrator = useIsAdministrator();
  const page = requestedPage || "catalog";
  const system = parameters.system ?? chooseSystem(systems);
  const needsSystem = page !== "connections" && page !== "runs" && !parameters.job;

  useEffect(() => {
    document.title = `${parameters.table ?? parameters.job ?? (page === "sql" ? "SQL" : capitalizeText(page))} · Spile`;
    if (system === undefined) return;
    sessionStorage.setItem("system", system);
    if (needsSystem && parameters.system === undefined) updateParameters({ system });
  }, [system, needsSystem, page, parameters]);

  function renderPage(): ReactNode {
    if (page === "connections") return <ConnectionsPage systems={systems} />;
    if (page === "runs") return <RunsPage />;
    if (page === "designer" && parameters.job) return <DesignerPage />;
    if (system === undefined)
      return isAdministrator ? <WelcomePage /> : <EmptyState title="This server publishes no table" />;
    if (page === "catalog") return <CatalogPage key={system} system={system} />;
    if (page === "designer") return <DesignerPage system={system} />;
    if (page === "sql") return <SqlPage key={system} system={system} />;
    return <EmptyState title="There is no such page" />;
  }

  return (
    <>
      <Header page={page} systems={systems} system={system} showsSystem={needsSystem} />
      <main className="columns">
        <Suspense fallback={<LoadingState />}>{renderPage()}</Suspense>
      </main>
      <DownloadTray />
    </>
  );
}

function SystemsLoader() {
  return <QueryState query={useSystems()}>{(systems) => <Workspace systems={systems} />}</QueryState>;
}

export function App() {
  const session = useSessionQuery();
  if (session.error instanceof ApiError && session.error.status === 401) return <SignInPage />;
  return <QueryState query={session}>{() => <SystemsLoader />}</QueryState>;
}
