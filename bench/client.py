"""Client cost of a read: CPU against the lower bound, memory and startup, for typical and wide rows."""

import json
from collections.abc import Iterator

from bench.harness import BUILD, SPILE, Bench

MICRO = 1e6


def measure_cpu_against_floor(bench: Bench) -> Iterator[list[object]]:
    for values in ["mixed", "not-ascii", "mostly-blank", "decimals"]:
        rows = bench.rows if values == "mixed" else bench.rows // 4
        with bench.sandbox(f"ZT:45:{rows}:range:{values}") as sandbox:
            floors = [
                json.loads(bench.measure([BUILD / "bench" / "floor", "ZT", sandbox.url], repeats=1).stdout)
                for _ in range(bench.repeats)
            ]
            floor = sorted(sum(parts.values()) for parts in floors)[len(floors) // 2]
            for result, keywords in [("default", {}), ("DATA", {"reader_result": "DATA"})]:
                read = bench.read(sandbox, "ZT", repeats=None, **keywords)
                ratio = bench.check_target(
                    f"CPU over floor, {values}, {result}",
                    read.cpu / rows / floor,
                    at_most=1 if values == "mostly-blank" else 1.5,
                )
                yield [values, result, rows, read.cpu / rows * MICRO, floor * MICRO, ratio]


def measure_memory(bench: Bench) -> Iterator[list[object]]:
    for rows in (bench.rows, bench.rows * 5):
        for profile in ("class2", "classic"):
            with bench.sandbox(f"ZT:45:{rows}:range:mixed", profile=profile) as sandbox:
                read = bench.read(sandbox, "ZT", repeats=1)
                first = bench.read(sandbox, "ZT", limit=10)
            yield [
                rows,
                profile,
                read.cpu / rows * MICRO,
                bench.check_target(f"memory, {rows}, {profile}", read.peak_mb, at_most=300),
                bench.check_target(f"--limit 10, {rows}, {profile}", first.wall, at_most=0.2),
            ]


def measure_wide_rows(bench: Bench) -> Iterator[list[object]]:
    rows = bench.rows // 10
    report = bench.scratch / "report.json"
    for profile, frozen in [("class2", False), ("classic", False), ("classic", True)]:
        with bench.sandbox(profile=profile, demo_rows=rows) as sandbox:
            sandbox("prepare", table="BSEG")
            read = bench.read(sandbox, "BSEG", frozen=frozen, stored_amounts=True, report=report, repeats=1)
            figures = json.loads(report.read_text())
            first = bench.read(sandbox, "BSEG", limit=10)
        groups = figures["column_groups"]
        # One pass is held to the same 5% as narrow rows.
        allowed = 1.05 if groups == 1 else 3
        name = f"BSEG, {profile}{', frozen' if frozen else ''}"
        yield [
            name,
            groups,
            bench.check_target(
                f"passes, {name}", read.counters["rows_read"] / figures["rows"], at_most=allowed
            ),
            read.cpu,
            bench.check_target(f"memory, {name}", read.peak_mb, at_most=400),
            bench.check_target(f"first rows, {name}", first.wall, at_most=1),
        ]


def measure_table_search(bench: Bench) -> Iterator[list[object]]:
    with bench.sandbox(dictionary_entries=100_000) as sandbox:
        for table in ("DD02L", "DD02T"):
            sandbox("prepare", table=table)
        for arguments in ([], ["Z*A"], ["--text", "item"]):
            wall = bench.measure([SPILE, "tables", *arguments, "--sap", sandbox.url]).wall
            yield [
                " ".join(["spile tables", *arguments]),
                bench.check_target(f"tables {arguments}", wall, at_most=1),
            ]


def run(bench: Bench) -> None:
    headings = ["Values", "Result table", "Rows", "CPU, µs a row", "Floor, µs a row", "Ratio"]
    bench.print_table("Client CPU to Parquet", headings, measure_cpu_against_floor(bench))
    bench.print_table(
        "Memory and start",
        ["Rows", "System", "CPU, µs a row", "Peak MB", "10 rows, s"],
        measure_memory(bench),
    )
    headings = ["371 columns", "Groups", "Passes", "CPU, s", "Peak MB", "10 rows, s"]
    bench.print_table(f"{bench.rows // 10:,} wide rows", headings, measure_wide_rows(bench))
    bench.print_table("100,000 dictionary entries", ["Command", "Seconds"], measure_table_search(bench))
