"""Incremental loads, checkpoints, verification and jobs of many tables."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator

from bench.harness import PACED, SPILE, Bench, Sandbox, format_options

CLOCK = "20260601120000"  # after all generated dates
SMALL_TABLES = 200


def get_targets(bench: Bench) -> dict[str, str]:
    return {
        "Parquet": str(bench.scratch / "copy.parquet"),
        "DuckDB": f"duckdb:{bench.scratch / 'copy.duckdb'}",
    }


def change_one_percent(sandbox: Sandbox, rows: int) -> int:
    """Updates the rows of scattered parties until a hundredth of all have changed."""
    changed = 0
    parties = sandbox("rows", table="ZT", fields=["PARTY12"], where="ERDAT <= '20240131'")
    for party in dict.fromkeys(row["PARTY12"] for row in parties):
        if changed >= rows / 100:
            break
        changed += sandbox(
            "update", table="ZT", match={"PARTY12": party}, set={"AEDAT": CLOCK[:8], "TEXT9": "changed"}
        )
    return changed


def measure_changes(bench: Bench, table: str) -> Iterator[list[object]]:
    with bench.sandbox(table, clock=CLOCK) as sandbox:
        common = {"changed_by": "ERDAT,AEDAT", "state": bench.scratch / "state"}
        full = {
            name: bench.read(sandbox, "ZT", repeats=1, to=to, **common)
            for name, to in get_targets(bench).items()
        }
        changed = change_one_percent(sandbox, bench.rows)
        for name, to in get_targets(bench).items():
            verify = [SPILE, "verify", "ZT", *format_options({"sap": sandbox.url, "to": to})]
            runs = {
                "first load": full[name],
                f"{changed:,} changed rows": bench.read(sandbox, "ZT", repeats=1, to=to, **common),
                "the same, and deletes": bench.read(
                    sandbox, "ZT", repeats=1, to=to, deletes="remove", **common
                ),
                "verify": bench.measure(verify, sandbox, repeats=1),
            }
            for step, run in runs.items():
                share = 100 * run.counters["rows_returned"] / bench.rows
                has_target = step.endswith("changed rows")
                cell = (
                    bench.check_target(f"% of rows for changes, {name}", share, at_most=3)
                    if has_target
                    else share
                )
                yield [name, step, cell, run.wall, run.cpu, run.peak_mb]


def measure_key_comparisons(bench: Bench, table: str) -> Iterator[list[object]]:
    with bench.sandbox(table, clock=CLOCK) as sandbox:
        for name, to in get_targets(bench).items():
            keywords = {"sap": sandbox.url, "to": to.replace("copy.", "unchanged.")}
            read = [
                SPILE,
                "read",
                "ZT",
                *format_options(keywords),
                "--changed-by=ERDAT,AEDAT",
                f"--state={bench.scratch / 'keys'}",
            ]
            full = bench.measure(read, sandbox, repeats=1)
            yield [name, "first load", full.cpu, "", "", full.peak_mb]
            commands = {
                "--deletes remove": [*read, "--deletes=remove"],
                "verify --keys-only": [SPILE, "verify", "ZT", *format_options(keywords), "--keys-only"],
            }
            for step, command in commands.items():
                run = bench.measure(command, sandbox)
                shares = {
                    "CPU": run.cpu / full.cpu,
                    "bytes": run.counters["bytes_sent"] / full.counters["bytes_sent"],
                }
                cells = [
                    bench.check_target(f"{figure} of {step}, {name}", share, at_most=0.2)
                    for figure, share in shares.items()
                ]
                yield [name, step, run.cpu, *cells, run.peak_mb]


def kill_at(bench: Bench, sandbox: Sandbox, keywords: dict[str, object], share: float) -> None:
    sandbox("reset")
    command = [str(SPILE), "read", "ZT", *format_options({"sap": sandbox.url, **keywords})]
    with subprocess.Popen(command, env={**os.environ, "SAP_PASSWD": "sandbox"}) as process:
        while sandbox("counters")["rows_returned"] < share * bench.rows:
            if process.poll() is not None:
                raise RuntimeError("the run ended before it was killed")
            time.sleep(0.005)
        process.kill()
    while sandbox("counters")["connections"] > 0:
        time.sleep(0.01)


def measure_checkpoints(bench: Bench, table: str) -> Iterator[list[object]]:
    keywords: dict[str, object] = {
        "to": bench.scratch / "resumed.parquet",
        "resume": True,
        "state": bench.scratch / "state",
    }
    command = [SPILE, "read", "ZT", *format_options(keywords)]
    with bench.sandbox(table, **PACED) as sandbox:
        plain = bench.read(sandbox, "ZT")
        checkpointed = bench.measure([*command, "--sap", sandbox.url], sandbox)
        yield ["without checkpoints", 100.0, plain.wall, plain.cpu, ""]
        cost = bench.check_target(
            "% of wall time for checkpoints", max(100 * (checkpointed.wall / plain.wall - 1), 0), at_most=10
        )
        yield ["with checkpoints", 100.0, checkpointed.wall, checkpointed.cpu, cost]
        kill_at(bench, sandbox, keywords, 0.9)
        resumed = bench.measure([*command, "--sap", sandbox.url, "--json"], sandbox, repeats=1)
        if json.loads(resumed.stdout)["rows"] != bench.rows:
            raise RuntimeError("the resumed run has the wrong number of rows")
        share = bench.check_target(
            "% of rows after a kill at 90%", 100 * resumed.counters["rows_returned"] / bench.rows, at_most=20
        )
        yield ["resumed after a kill at 90%", share, resumed.wall, resumed.cpu, ""]


def measure_small_tables(bench: Bench) -> Iterator[list[object]]:
    directory = bench.scratch / "many"
    job = bench.scratch / "many.toml"
    target_urls = {
        "Parquet": "many/${table}.parquet",
        "DuckDB": "duckdb:many/all.duckdb",
        "SQLite": "sqlite:many/all.db",
    }
    with bench.sandbox(*(f"ZS{i:03}:20:100:range:mixed" for i in range(SMALL_TABLES))) as sandbox:
        for name, to in target_urls.items():
            job.write_text(f"to = '{to}'\ntables = 'ZS*'\n")
            command = [
                SPILE,
                "run",
                job,
                *format_options({"sap": sandbox.url, "state": bench.scratch / "state"}),
            ]
            run = bench.measure(command, sandbox, before=lambda: shutil.rmtree(directory, ignore_errors=True))
            yield [
                name,
                bench.check_target(f"seconds for {SMALL_TABLES} tables, {name}", run.wall, at_most=5),
                run.cpu,
                run.counters["calls"],
            ]


def run(bench: Bench) -> None:
    table = f"ZT:45:{bench.rows}:clustered:mixed"
    size = f"{bench.rows:,} rows of 45 columns"
    bench.print_table(
        f"Checkpoints, {size}, paced",
        ["Run", "Rows from SAP, %", "Wall, s", "CPU, s", "Cost, %"],
        measure_checkpoints(bench, table),
    )
    bench.print_table(
        f"Comparing the keys of {size}, unchanged",
        ["Target", "Run", "CPU, s", "Share of the load's CPU", "Share of its bytes", "Peak, MB"],
        measure_key_comparisons(bench, table),
    )
    bench.print_table(
        f"Changes, {size}",
        ["Target", "Run", "Rows from SAP, %", "Wall, s", "CPU, s", "Peak, MB"],
        measure_changes(bench, table),
    )
    bench.print_table(
        f"A job of {SMALL_TABLES} tables of 100 rows",
        ["Target", "Wall, s", "CPU, s", "Calls"],
        measure_small_tables(bench),
    )
