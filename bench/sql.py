"""Overhead of SQL over a plain read, and the rows that pushdown saves SAP."""

import json
import random
from collections.abc import Iterator

from bench.harness import DRAIN, SPILE, Bench, Run, Sandbox

MICRO = 1e6
ORDERS = 1000
# The command's malloc settings. Without them, the API would appear slower than SQL.
CLI_MALLOC_SETTINGS = {"MALLOC_MMAP_THRESHOLD_": str(4 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}


def run_sql(bench: Bench, sandbox: Sandbox, query: str, *options: object, repeats: int | None = None) -> Run:
    return bench.measure([SPILE, "sql", query, "--sap", sandbox.url, *options], sandbox, repeats=repeats)


def measure_full_scans(bench: Bench) -> Iterator[list[object]]:
    with bench.sandbox(f"ZT:45:{bench.rows}:range:mixed") as sandbox:
        api = bench.measure([DRAIN, "ZT", f"sap={sandbox.url}"], sandbox, env=CLI_MALLOC_SETTINGS)
        yield ["the C++ API", api.cpu / bench.rows * MICRO, 1.0, api.peak_mb]
        # --explain --analyze drops the rows, as the API's run does. The first query's batches go past DuckDB.
        whole, counted = "SELECT * FROM sap.ZT", "SELECT count(COLUMNS(*)), count(*) FROM sap.ZT"
        for query in (whole, counted, whole + " WHERE length(MANDT) > 0"):
            run = run_sql(bench, sandbox, query, "--explain", "--analyze")
            ratio = bench.check_target(f"CPU over the API, {query}", run.cpu / api.cpu, at_most=1.25)
            yield [f"`{query}`", run.cpu / bench.rows * MICRO, ratio, run.peak_mb]


def measure_pushdown(bench: Bench) -> Iterator[list[object]]:
    keys = bench.scratch / "orders.csv"
    report = bench.scratch / "report.json"
    for profile in ("class2", "classic"):
        with bench.sandbox(profile=profile, demo_rows=bench.rows) as sandbox:
            sandbox("prepare", table="VBAP")
            orders = [row["VBELN"] for row in sandbox("rows", table="VBAK", fields=["VBELN"])]
            few = "VBELN, POSNR, MATNR, NETWR"
            for count, columns in [(ORDERS, few), (ORDERS, "*"), (min(100 * ORDERS, len(orders) // 4), few)]:
                keys.write_text("\n".join(["VBELN", *random.Random(1).sample(orders, count)]))
                join = f"SELECT {columns} FROM '{keys}' JOIN sap.VBAP USING (VBELN)"
                run = run_sql(bench, sandbox, join, "--to", bench.scratch / "out.parquet", "--report", report)
                figures = json.loads(report.read_text())
                read = run.counters["rows_examined"]
                name = f"{columns} of {count:,} orders"
                if figures["recovered_values"]:
                    name += f", {figures['recovered_values']:,} values recovered"
                ratio = bench.check_target(f"rows read, {name}, {profile}", read / figures["rows"], at_most=2)
                yield [profile, name, figures["rows"], read, ratio, run.wall]
            run = run_sql(bench, sandbox, "SELECT * FROM sap.VBAP LIMIT 10")
            read = run.counters["rows_examined"]
            bench.check_target(f"rows read for LIMIT 10, {profile}", read, at_most=300)
            yield [profile, "LIMIT 10", 10, read, read / 10, run.wall]


def run(bench: Bench) -> None:
    headings = ["45 columns through", "CPU, µs a row", "Ratio", "Peak MB"]
    bench.print_table("A full scan in SQL", headings, measure_full_scans(bench))
    headings = ["System", "Query", "Rows", "Rows that SAP looked at", "Ratio", "Seconds"]
    bench.print_table(f"Push-down on {bench.rows:,} items", headings, measure_pushdown(bench))
