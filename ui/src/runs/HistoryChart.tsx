import { Box } from "@mantine/core";
import {
  Bar,
  CartesianGrid,
  ComposedChart,
  Legend,
  Line,
  ResponsiveContainer,
  Tooltip,
  XAxis,
  YAxis,
} from "recharts";
import type { Run } from "../api/types";
import { formatDuration, formatNumber, formatTime } from "../format";

const axisStyle = {
  tick: { fill: "var(--mantine-color-dimmed)", fontSize: 11 },
  axisLine: false,
  tickLine: false,
};
const tooltipStyle = {
  background: "var(--mantine-color-body)",
  border: "var(--border)",
  borderRadius: 8,
  fontSize: 12,
};
const lineColor = "light-dark(var(--mantine-color-indigo-7), var(--mantine-color-indigo-3))";

function formatShortTime(time: string): string {
  return new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
  });
}

/** The rows and the duration of each load that has ended. */
export function HistoryChart({ runs }: { runs: Run[] }) {
  const loads = runs
    .filter(
      ({ trigger, status, seconds }) => trigger !== "verify" && status !== "skipped" && seconds !== null,
    )
    .toReversed();
  if (loads.length === 0) return null;
  return (
    <Box h={190} role="figure" aria-label="Rows and duration of each run">
      <ResponsiveContainer>
        <ComposedChart data={loads}>
          <CartesianGrid vertical={false} yAxisId="rows" stroke="var(--hover)" />
          <XAxis {...axisStyle} dataKey="started" tickFormatter={formatShortTime} minTickGap={40} />
          <YAxis
            {...axisStyle}
            yAxisId="rows"
            width="auto"
            allowDecimals={false}
            tickFormatter={formatNumber}
          />
          <YAxis
            {...axisStyle}
            yAxisId="seconds"
            width="auto"
            orientation="right"
            tickFormatter={formatDuration}
          />
          <Tooltip
            contentStyle={tooltipStyle}
            labelFormatter={(time) => formatTime(String(time))}
            formatter={(value, name) => (name === "Rows" ? formatNumber : formatDuration)(Number(value))}
          />
          <Legend wrapperStyle={{ fontSize: 12 }} />
          <Bar
            yAxisId="rows"
            dataKey="rows"
            name="Rows"
            fill="var(--mantine-color-teal-7)"
            maxBarSize={32}
            radius={[3, 3, 0, 0]}
            isAnimationActive={false}
          />
          <Line
            yAxisId="seconds"
            dataKey="seconds"
            name="Duration"
            stroke={lineColor}
            strokeWidth={2}
            isAnimationActive={false}
          />
        </ComposedChart>
      </ResponsiveContainer>
    </Box>
  );
}
