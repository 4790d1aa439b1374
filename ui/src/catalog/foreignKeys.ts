import { isPublished } from "../api/queries";
import type { ForeignKey, Row, RowsResult, Table } from "../api/types";
import { formatFilter, type Rule } from "../conditions";
import { makeAddress, type RouteParameters } from "../routing";

/** Returns the address of the check table's rows that a row of `result` refers to. */
export function makeRowLink(table: Table, key: ForeignKey, result: RowsResult, parameters: RouteParameters) {
  const findIndex = (field: string) => result.columns.findIndex(({ name }) => name === field);
  // SAP selects the client itself.
  const parts = key.parts.filter(
    ({ field }) => table.fields.find(({ name }) => name === field)?.type !== "CLNT",
  );
  return (row: Row): string | undefined => {
    if (!row[findIndex(key.field)]) return undefined;
    const rules = parts.map(
      ({ check_field, field, constant }): Rule => ({
        field: check_field,
        operator: "=",
        values: [constant ?? row[findIndex(field)] ?? ""],
      }),
    );
    const where = formatFilter(
      { connective: "AND", rules },
      { columns: [], isSql: isPublished(parameters.system) },
    );
    return where
      ? makeAddress("catalog", { ...parameters, table: key.check_table, tab: "preview", where })
      : undefined;
  };
}
