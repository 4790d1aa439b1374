import type { Completion, CompletionContext, CompletionSource } from "@codemirror/autocomplete";
import { isPublished, makeTableQuery, makeTablesQuery, queryClient } from "../api/queries";

const maxTableCount = 200;
const namePattern = String.raw`(?:"[^"]+"|[A-Za-z_]\w*)`;
const tableReference = new RegExp(
  String.raw`\b(?:FROM|JOIN)\s+(?:${namePattern}\.)*(${namePattern})(?:\s+(?:AS\s+)?(?!JOIN\b)(\w+))?`,
  "gi",
);

function quoteName(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`;
}

/** Completes tables after FROM and JOIN, and elsewhere the fields of the tables that the query names. */
export function makeSqlCompletion(system: string): CompletionSource {
  const catalog = isPublished(system) ? system.slice(1) : "sap";
  const listTables = () => queryClient.ensureQueryData(makeTablesQuery(system)).catch(() => []);

  async function completeTables(prefix: string, isQualified: boolean): Promise<Completion[]> {
    const matches = (await listTables())
      .filter(([name]) => name.toUpperCase().startsWith(prefix))
      .slice(0, maxTableCount);
    return matches.map(([label, , detail]) => ({
      label,
      detail,
      type: "class",
      apply: `${isQualified ? "" : `${quoteName(catalog)}.`}${quoteName(label)}`,
    }));
  }

  async function completeFields(query: string, qualifier?: string): Promise<Completion[]> {
    const references = [...query.matchAll(tableReference)].map(([, name = "", alias]) => [
      name.replaceAll('"', "").toUpperCase(),
      alias?.toUpperCase(),
    ]);
    const names = new Set(
      references.filter((reference) => !qualifier || reference.includes(qualifier)).map(([name]) => name),
    );
    // Only known tables, so that a half-typed name costs SAP nothing.
    const known = (await listTables()).filter(([name]) => names.has(name.toUpperCase()));
    const tables = await Promise.allSettled(
      known.map(([table]) => queryClient.ensureQueryData(makeTableQuery({ system, table }))),
    );
    const fields = tables.flatMap((table) => (table.status === "fulfilled" ? table.value.fields : []));
    return fields.map(({ name, description }) => ({
      label: name,
      detail: description,
      type: "property",
      apply: quoteName(name),
    }));
  }

  return async (context: CompletionContext) => {
    const query = context.state.doc.toString();
    const before = query.slice(0, context.pos);
    const isInLiteral = before.split("'").length % 2 === 0;
    const [, keyword, qualifier, word = ""] =
      /(?:\b(FROM|JOIN)\s+)?(?:\b(\w+)\.)?(\w*)$/i.exec(before.slice(-200)) ?? [];
    if (isInLiteral || (!word && !qualifier && !context.explicit)) return null;
    const from = context.pos - word.length;
    if (keyword || qualifier?.toLowerCase() === catalog)
      return { from, options: await completeTables(word.toUpperCase(), Boolean(qualifier)) };
    return { from, options: await completeFields(query, qualifier?.toUpperCase()), validFor: /^\w*$/ };
  };
}
