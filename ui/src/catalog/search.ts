import type { TableEntry } from "../api/types";

export interface IndexedTable {
  entry: TableEntry;
  /** The name and the description in upper case. */
  name: string;
  text: string;
}

export function indexTables(entries: TableEntry[]): IndexedTable[] {
  return entries.map((entry) => ({
    entry,
    name: entry[0].toUpperCase(),
    text: `${entry[0]} ${entry[2]}`.toUpperCase(),
  }));
}

/** `*` and `?` are wildcards. It compares in linear space and at most quadratic time, unlike a regular expression. */
export function matchesPattern(name: string, pattern: string): boolean {
  let [nameIndex, patternIndex, retryName, retryPattern] = [0, 0, 0, -1];
  while (nameIndex < name.length) {
    const character = pattern[patternIndex];
    if (character === "*") [retryName, retryPattern] = [nameIndex, ++patternIndex];
    else if (character === "?" || character === name[nameIndex])
      [nameIndex, patternIndex] = [nameIndex + 1, patternIndex + 1];
    else if (retryPattern >= 0) [nameIndex, patternIndex] = [++retryName, retryPattern];
    else return false;
  }
  return /^\**$/.test(pattern.slice(patternIndex));
}

/** A pattern of names, or words that all occur in the name or description. Names that start with the query come first. */
export function searchTables(tables: IndexedTable[], query: string): IndexedTable[] {
  const text = query.trim().toUpperCase();
  if (!text) return tables;
  if (/[*?]/.test(text)) return tables.filter(({ name }) => matchesPattern(name, text));
  const words = text.split(/\s+/);
  const matches = tables.filter((table) => words.every((word) => table.text.includes(word)));
  return matches
    .filter(({ name }) => name.startsWith(text))
    .concat(matches.filter(({ name }) => !name.startsWith(text)));
}

/** The number of tables for each character that follows `prefix`. */
export function countNextCharacters(tables: IndexedTable[], prefix: string): [string, number][] {
  const counts = new Map<string, number>();
  for (const { name } of tables) {
    const character = name[prefix.length];
    if (character) counts.set(character, (counts.get(character) ?? 0) + 1);
  }
  return [...counts].sort(([left], [right]) => (left < right ? -1 : 1));
}
