"""CPU time of real amounts against stored amounts, for each way to find the currency."""

import statistics
from collections.abc import Iterator

from bench.harness import Bench, Sandbox

CASES = [
    ("BSEG", "own field, T001 and BKPF"),
    ("VBAP", "own field"),
]


def compare_amounts(bench: Bench, sandbox: Sandbox, profile: str) -> Iterator[list[object]]:
    for table, source in CASES:
        for name in (table, "BKPF"):
            sandbox("prepare", table=name)
        # Alternating runs, so that other load on the machine affects both sides alike.
        pairs = [
            [
                bench.read(sandbox, table, repeats=1, **{mode: True})
                for mode in ("stored_amounts", "real_amounts")
            ]
            for _ in range(bench.repeats)
        ]
        stored_cpu, real_cpu = (
            statistics.median(run.cpu for run in runs) for runs in zip(*pairs, strict=True)
        )
        ratio = bench.check_target(f"real amounts, {table}, {profile}", real_cpu / stored_cpu, at_most=1.25)
        yield [table, profile, source, stored_cpu, ratio, *(run.counters["calls"] for run in pairs[-1])]


def compare_profiles(bench: Bench, row_count: int) -> Iterator[list[object]]:
    for profile in ("class2", "classic"):
        with bench.sandbox(profile=profile, demo_rows=row_count) as sandbox:
            yield from compare_amounts(bench, sandbox, profile)


def run(bench: Bench) -> None:
    row_count = bench.rows // 10
    headings = [
        "Table",
        "System",
        "Currency",
        "Stored: CPU, s",
        "Real, as a multiple",
        "Calls, stored",
        "Calls, real",
    ]
    bench.print_table(f"Real amounts in {row_count:,} rows", headings, compare_profiles(bench, row_count))
