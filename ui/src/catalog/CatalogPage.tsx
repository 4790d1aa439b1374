import { Kbd } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { makeTableQuery } from "../api/queries";
import { EmptyState, QueryState } from "../components/States";
import { useRoute } from "../routing";
import { TableDetail } from "./TableDetail";
import { TableList } from "./TableList";

export function CatalogPage({ system }: { system: string }) {
  const { table } = useRoute().parameters;
  const description = useQuery(makeTableQuery({ system, table }));
  return (
    <>
      <TableList system={system} />
      {table ? (
        <QueryState query={description} label={`Reading the fields of ${table}`}>
          {(data) => <TableDetail key={data.name} system={system} table={data} />}
        </QueryState>
      ) : (
        <EmptyState title="Choose a table">
          Search by name, description or field, or browse by leading letters. <Kbd size="xs">/</Kbd> goes to
          the search.
        </EmptyState>
      )}
    </>
  );
}
