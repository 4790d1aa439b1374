import { Group, Text } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useMemo } from "react";
import { DataGrid, type Column as GridColumn } from "react-data-grid";
import type { Row } from "../api/types";
import { theme } from "../theme";

export interface ColumnHeading {
  name: string;
  description?: string;
  tooltip?: string;
  isKey?: boolean;
  isNumber?: boolean;
  /** The address to which a cell links, if any. */
  getLink?: (row: Row) => string | undefined;
}

const maxShownCharacters = 500;
const canvas = document.createElement("canvas").getContext("2d") as CanvasRenderingContext2D;
canvas.font = `13px ${theme.fontFamily}`;

function measureText(text: string): number {
  // In the grid, each digit is as wide as the widest.
  return canvas.measureText(text.slice(0, 80).replaceAll(/\d/g, "4")).width;
}

function estimateWidth({ name, description = "", isKey }: ColumnHeading, rows: Row[], index: number): number {
  const values = [...new Set(rows.slice(0, 200).map((row) => row[index] ?? "null"))];
  const longest = values.sort((left, right) => right.length - left.length).slice(0, 8);
  const headingWidth = Math.max(
    measureText(name) * 1.06 + (isKey ? 18 : 0),
    Math.min(measureText(description) * 0.92, 130),
  );
  return Math.min(Math.max(headingWidth, ...longest.map(measureText)) * 1.03 + 24, 480);
}

function makeGridColumn(
  heading: ColumnHeading,
  rows: Row[],
  index: number,
  fillsGrid: boolean,
): GridColumn<Row> {
  const width = estimateWidth(heading, rows, index);
  return {
    key: String(index),
    resizable: true,
    width: fillsGrid && !heading.isNumber ? `minmax(${width}px, 1fr)` : width,
    cellClass: heading.isNumber ? "number" : undefined,
    name: (
      <div title={heading.tooltip}>
        <Group gap={4} wrap="nowrap" justify={heading.isNumber ? "end" : "start"} fw={600}>
          {heading.isKey && <IconKey size={13} color="var(--accent)" role="img" aria-label="key" />}
          {heading.name}
        </Group>
        <Text size="xs" c="dimmed" truncate ta={heading.isNumber ? "end" : "start"}>
          {heading.description}
        </Text>
      </div>
    ),
    renderCell({ row, tabIndex }) {
      const value = row[index] ?? null;
      if (value === null) return <span className="null">null</span>;
      const link = heading.getLink?.(row);
      if (link)
        return (
          <a href={link} tabIndex={tabIndex}>
            {value}
          </a>
        );
      const text = value.length > maxShownCharacters ? `${value.slice(0, maxShownCharacters)}…` : value;
      return <span title={text.length > 40 ? text : undefined}>{text.replaceAll(/\r?\n/g, "↵")}</span>;
    },
  };
}

/** Renders only the visible cells. Arrow keys move between them, and Ctrl-C copies one. */
export function Grid({ label, headings, rows }: { label: string; headings: ColumnHeading[]; rows: Row[] }) {
  const columns = useMemo(
    () =>
      headings.map((heading, index) => makeGridColumn(heading, rows, index, index === headings.length - 1)),
    [headings, rows],
  );
  return (
    <DataGrid
      className="grid"
      aria-label={label}
      columns={columns}
      rows={rows}
      rowHeight={28}
      headerRowHeight={headings.some(({ description }) => description) ? 46 : 32}
      onCellCopy={({ row, column }, event) => {
        if (getSelection()?.isCollapsed === false) return;
        event.clipboardData.setData("text/plain", row[column.idx] ?? "");
        event.preventDefault();
      }}
    />
  );
}
