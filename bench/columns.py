"""The column model of the targets, against that of Arrow C++."""

import json
from collections.abc import Iterator

from bench.harness import BUILD, Bench


def compare_with_arrow(bench: Bench) -> Iterator[list[object]]:
    for columns, rows in [(45, bench.rows // 10), (371, bench.rows // 50)]:
        with bench.sandbox(f"ZT:{columns}:{rows}:range:mixed") as sandbox:
            run = bench.measure([BUILD / "bench" / "columns", "ZT", sandbox.url], repeats=1)
        yield [columns, *json.loads(run.stdout)]


def run(bench: Bench) -> None:
    headings = ["Columns", "Import", "Take", "Build"]
    bench.print_table("CPU of Arrow C++ over Spile's", headings, compare_with_arrow(bench))
