"""The calls that truncated numbers cost on classic, against a read of the same table without any."""

import json
import random
from collections.abc import Callable, Iterator

from bench.harness import Bench, Sandbox

OVERFLOW_SHARE = 0.02
DEMO_ROWS = 10_000


def count_calls(bench: Bench, sandbox: Sandbox, table: str, **keywords: object) -> int:
    report = bench.scratch / "report.json"
    bench.read(sandbox, table, repeats=1, report=report, stored_amounts=True, **keywords)
    return int(json.loads(report.read_text())["calls"])


def make_row(bench: Bench, name: str, clean_count: int, call_count: int) -> list[object]:
    ratio = bench.check_target(f"calls, {name}", call_count / clean_count, at_most=2)
    return [name, clean_count, call_count, ratio]


def measure_amounts(bench: Bench, row_count: int) -> Iterator[list[object]]:
    generator = random.Random(bench.arguments.seed)
    choices: dict[str, Callable[[], int]] = {
        "the same two digits lost": lambda: 12,
        "random digits lost": lambda: generator.randrange(10, 100),
    }
    with bench.sandbox(f"ZT:45:{row_count}:range:mixed", profile="classic") as sandbox:
        clean_count = count_calls(bench, sandbox, "ZT")
        keys = generator.sample(
            sandbox("rows", table="ZT", fields=["DOCNR"]), int(row_count * OVERFLOW_SHARE)
        )
        for name, choose_prefix in choices.items():
            for key in keys:
                amount = f"{choose_prefix()}{generator.randrange(10**9):09}.25"
                sandbox("update", table="ZT", match=key, set={"AMOUNT7": amount})
            yield make_row(
                bench, f"2% of {row_count:,} amounts, {name}", clean_count, count_calls(bench, sandbox, "ZT")
            )


def measure_cases(bench: Bench) -> Iterator[list[object]]:
    yield from measure_amounts(bench, bench.rows // 10)
    for row_count in (DEMO_ROWS, bench.rows // 10):
        with bench.sandbox(profile="classic", demo_rows=row_count) as sandbox:
            # UEBTO overflows in 40% of the rows, with one of two values.
            clean_count = count_calls(bench, sandbox, "VBAP", exclude="UEBTO")
            yield make_row(
                bench, f"VBAP, {row_count:,} rows", clean_count, count_calls(bench, sandbox, "VBAP")
            )


def run(bench: Bench) -> None:
    headings = ["Table", "Calls of a clean read", "Calls", "As a multiple"]
    bench.print_table("Recovery of truncated numbers", headings, measure_cases(bench))
