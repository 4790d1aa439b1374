"""The load that a read puts on SAP, and the speedup from several connections."""

from collections.abc import Iterator

from bench.harness import Bench

KEY_SHAPES = ["range", "clustered", "random"]
SYSTEMS = [
    ("GET_SORTED", {"profile": "class2"}, 1.05),
    ("unsorted, key order", {"profile": "classic", "row_order": "key"}, 1.5),
    ("unsorted, insertion order", {"profile": "classic", "row_order": "insertion"}, 1.5),
    ("unsorted, shuffled", {"profile": "classic", "row_order": "shuffled"}, 2.0),
]


def measure_sap_load(bench: Bench) -> Iterator[list[object]]:
    for keys in KEY_SHAPES:
        for name, settings, limit in SYSTEMS:
            row: list[object] = [keys, name]
            for rows in (bench.rows // 10, bench.rows):
                with bench.sandbox(f"ZT:45:{rows}:{keys}:mixed", **settings) as sandbox:
                    counters = bench.read(sandbox, "ZT", repeats=1).counters
                ratio = bench.check_target(
                    f"rows read, {keys}, {name}, {rows}", counters["rows_read"] / rows, at_most=limit
                )
                row += [ratio, counters["steps"] / rows, counters["calls"]]
            yield row


def measure_speedup(bench: Bench) -> Iterator[list[object]]:
    # Two cores cannot serve eight connections any faster than this.
    pace = {"latency": "20ms", "rows_per_second": 15_000}
    for keys in KEY_SHAPES:
        for name, settings, _ in SYSTEMS[:2]:
            with bench.sandbox(f"ZT:45:{bench.rows}:{keys}:mixed", **settings, **pace) as sandbox:
                one, eight = (bench.read(sandbox, "ZT", connections=n, repeats=1).wall for n in (1, 8))
            yield [
                keys,
                name,
                one,
                eight,
                bench.check_target(f"8 connections, {keys}, {name}", one / eight, at_least=6),
            ]


def run(bench: Bench) -> None:
    per_size = ["rows read per row", "steps per row", "calls"]
    headings = ["Keys", "System", *(f"{text}, a tenth" for text in per_size), *per_size]
    bench.print_table(f"SAP's work for {bench.rows:,} rows of 45 columns", headings, measure_sap_load(bench))
    bench.print_table("Connections", ["Keys", "System", "1, s", "8, s", "Speed-up"], measure_speedup(bench))
