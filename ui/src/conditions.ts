// Between the rules of the filter's controls and the text of a condition.

import type { Column } from "./api/types";
import { isDateColumn, isNumberColumn } from "./format";

export const operatorLabels = {
  "=": "is",
  "<>": "is not",
  ">": "is above",
  ">=": "is at least",
  "<": "is below",
  "<=": "is at most",
  between: "is between",
  in: "is one of",
  "not in": "is none of",
  starts: "starts with",
  contains: "contains",
  empty: "is empty",
  filled: "is not empty",
};
export type Operator = keyof typeof operatorLabels;

export interface Rule {
  field: string;
  operator: Operator;
  values: string[];
}

export interface Filter {
  connective: "AND" | "OR";
  rules: Rule[];
}

export interface ConditionContext {
  columns: Column[];
  /** The condition is a published table's SQL, and not a setting of a job, in which `${` starts a variable. */
  isSql: boolean;
}

export function listOperators(column: Column): Operator[] {
  const isText = /^(CHAR|CLNT|CUKY|UNIT|LANG|LCHR|S?STRING|VARCHAR)$/.test(column.type);
  const excluded = isText ? [] : ["starts", "contains", ...(isDateColumn(column) ? [] : ["empty", "filled"])];
  return (Object.keys(operatorLabels) as Operator[]).filter((operator) => !excluded.includes(operator));
}

export function escapeVariables(text: string): string {
  return text.replaceAll("${", () => "$${");
}

function formatName(field: string, isSql: boolean): string {
  return isSql ? `"${field.replaceAll('"', '""')}"` : field;
}

function formatComparison({ field, operator, values }: Rule, { columns, isSql }: ConditionContext): string {
  const column = columns.find(({ name }) => name === field);
  const name = formatName(field, isSql);
  const quoteText = (text: string) => `'${(isSql ? text : escapeVariables(text)).replaceAll("'", "''")}'`;
  const formatLiteral = (text: string) =>
    column && isNumberColumn(column) && /^-?\d+(\.\d+)?$/.test(text) ? text : quoteText(text);
  const isPattern = operator === "starts" || operator === "contains";
  const items = isPattern ? values : values.map((value) => value.trim());
  const [first = "", second = ""] = items;
  if (!field) return "";
  if (operator === "empty" || operator === "filled") {
    if (column && isDateColumn(column)) return `${name} IS ${operator === "empty" ? "" : "NOT "}NULL`;
    return `${name} ${operator === "empty" ? "=" : "<>"} ''`;
  }
  if (operator === "between" && !first !== !second)
    return `${name} ${first ? ">=" : "<="} ${formatLiteral(first || second)}`;
  if (!first) return "";
  if (operator === "between") return `${name} BETWEEN ${formatLiteral(first)} AND ${formatLiteral(second)}`;
  if (operator === "in" || operator === "not in")
    return `${name} ${operator.toUpperCase()} (${items.map(formatLiteral).join(", ")})`;
  if (!isPattern) return `${name} ${operator} ${formatLiteral(first)}`;
  const escaped = first.replaceAll(/[%_#]/g, "#$&");
  return `${name} LIKE ${quoteText(`${operator === "contains" ? "%" : ""}${escaped}%`)}${escaped === first ? "" : " ESCAPE '#'"}`;
}

/** Empty while the rule lacks a value. */
export function formatRule(rule: Rule, context: ConditionContext): string {
  const text = formatComparison(rule, context);
  const name = formatName(rule.field, context.isSql);
  const type = context.columns.find((column) => column.name === rule.field)?.type ?? "";
  if (!text || !/^(DAT[SNE]|TIM[SNE]|UTCL(ONG)?|TIMESTAMP)$/.test(type)) return text;
  // Open SQL takes an empty date for the lowest one, and SQL for one that fails every comparison.
  const comparison = text.slice(name.length);
  if (/^ (<>|NOT IN) /.test(comparison)) return `(${text} OR ${name} IS NULL)`;
  return /^ <=? /.test(comparison) ? `(${text} AND ${name} IS NOT NULL)` : text;
}

export function formatFilter({ connective, rules }: Filter, context: ConditionContext): string {
  return rules
    .map((rule) => formatRule(rule, context))
    .filter(Boolean)
    .join(` ${connective} `);
}

const literal = String.raw`(?:'(?:[^']|'')*'|-?[\d.]+)`;
const rulePattern = new RegExp(
  String.raw`("(?:[^"]|"")*"|[\w/]+) (IS (?:NOT )?NULL|(?:NOT )?IN|BETWEEN|LIKE|[<=>]+)` +
    String.raw`( \(${literal}(?:, ${literal})*\)|(?<=BETWEEN) ${literal} AND ${literal}| ${literal})?(?: ESCAPE '#')?(?: (AND|OR) |$)`,
  "gy",
);

function unquoteText(text: string): string {
  const quote = text.charAt(0);
  return quote === "'" || quote === '"' ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

function makeRule(field: string, keyword: string, values: string[]): Rule {
  const [first = ""] = values;
  if (keyword === "LIKE") {
    const text = first.replace(/^%/, "").slice(0, -1).replaceAll(/#(.)/gs, "$1");
    return { field, operator: first.startsWith("%") ? "contains" : "starts", values: [text] };
  }
  if (first === "")
    return { field, operator: keyword === "=" || keyword === "IS NULL" ? "empty" : "filled", values: [] };
  return { field, operator: keyword.toLowerCase() as Operator, values };
}

/** Undefined unless the controls would write exactly `text`. */
export function parseFilter(text: string, context: ConditionContext): Filter | undefined {
  const filter: Filter = { connective: "AND", rules: [] };
  const withoutNullTests = text.replaceAll(
    /\((\S+)( [^()]+| NOT IN \([^()]+\)) (?:AND|OR) \1 IS (?:NOT )?NULL\)/g,
    "$1$2",
  );
  for (const [, field = "", keyword = "", operands = "", connective] of withoutNullTests.matchAll(
    rulePattern,
  )) {
    const values = (operands.match(new RegExp(literal, "g")) ?? []).map(unquoteText);
    filter.rules.push(
      makeRule(
        unquoteText(field),
        keyword,
        context.isSql ? values : values.map((value) => value.replaceAll("$${", "${")),
      ),
    );
    if (connective === "OR") filter.connective = connective;
  }
  const isKnown = ({ field, operator }: Rule) =>
    context.columns.some((column) => column.name === field && listOperators(column).includes(operator));
  return filter.rules.every(isKnown) && formatFilter(filter, context) === text ? filter : undefined;
}
