import { Group, Text, TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useMemo, useState } from "react";
import type { Field, Row, Table } from "../api/types";
import { type ColumnHeading, Grid } from "../components/Grid";
import { EmptyState } from "../components/States";
import { formatCount, formatType } from "../format";
import { makeAddress, useRoute } from "../routing";

export function searchFields(fields: Field[], search: string): Field[] {
  const text = search.trim().toUpperCase();
  return fields.filter(({ name, description }) => `${name} ${description}`.toUpperCase().includes(text));
}

function makeFieldRow(table: Table, field: Field): Row {
  const key = table.foreign_keys.find((each) => each.field === field.name);
  const values = field.fixed_values.map(
    ({ low, high, text }) => `${low || "(blank)"}${high && ` to ${high}`}: ${text}`,
  );
  return [
    field.name,
    field.key ? "key" : "",
    field.description,
    formatType(field),
    key?.check_table ?? field.check_table,
    key?.text_table ?? "",
    field.reference,
    field.data_element,
    values.join("; "),
  ];
}

export function FieldList({ table }: { table: Table }) {
  const { parameters } = useRoute();
  const [search, setSearch] = useState("");
  const rows = useMemo(
    () => searchFields(table.fields, search).map((field) => makeFieldRow(table, field)),
    [table, search],
  );
  const headings = useMemo((): ColumnHeading[] => {
    const linkToTable = (index: number) => (row: Row) =>
      row[index] && row[index] !== "*"
        ? makeAddress("catalog", { ...parameters, table: row[index], where: undefined })
        : undefined;
    return [
      { name: "Field" },
      { name: "Key" },
      { name: "Description" },
      { name: "Type" },
      { name: "Check table", getLink: linkToTable(4) },
      { name: "Text table", getLink: linkToTable(5) },
      { name: "Currency or unit" },
      { name: "Data element" },
      { name: "Fixed values" },
    ];
  }, [parameters]);
  return (
    <>
      <Group className="toolbar divided">
        <TextInput
          type="search"
          w={320}
          aria-label="Search fields"
          placeholder="Search fields"
          leftSection={<IconSearch size={16} />}
          value={search}
          onChange={(event) => setSearch(event.currentTarget.value)}
        />
        <Text c="dimmed">{formatCount(rows.length, "field")}</Text>
      </Group>
      {rows.length > 0 ? (
        <Grid label="Fields" headings={headings} rows={rows} />
      ) : (
        <EmptyState title="No field matches" />
      )}
    </>
  );
}
