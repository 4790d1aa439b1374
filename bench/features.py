"""Each read option against a plain read, at two table sizes, to find slow paths."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from bench.harness import Bench, Run, Sandbox


@dataclass
class Feature:
    name: str
    options: dict[str, object] = field(default_factory=dict)
    profile: str = "class2"
    keys: str = "range"
    quarter_updates: dict[str, str] = field(default_factory=dict)  # values that a quarter of the rows get


def list_features(bench: Bench) -> list[Feature]:
    listed, each = bench.scratch / "list.csv", bench.scratch / "each.csv"
    return [
        Feature("plain"),
        Feature("random keys", keys="random"),
        Feature("classic", profile="classic"),
        Feature("class1", profile="class1"),
        Feature("--as-text", {"as_text": True}),
        Feature("--stored-amounts", {"stored_amounts": True}),
        Feature("--decimals double", {"decimals": "double"}),
        Feature("--skip", {"skip": 1}),
        Feature("a condition checked here", {"where": "WAERS <> 'A|B'"}),
        Feature("a tenth of the keys in a file", {"where": f"DOCNR IN @'{listed}'"}),
        Feature("--each, 100 rows a condition", {"each": each}),
        Feature(
            "a quarter rejected",
            {"max_errors": -1, "rejects": bench.scratch / "rejects.jsonl"},
            quarter_updates={"AEDAT": "20240230"},
        ),
        Feature("a quarter recovered", profile="classic", quarter_updates={"AMOUNT7": "12345678901.25"}),
    ]


def write_lists(bench: Bench, sandbox: Sandbox) -> None:
    keys = [row["DOCNR"] for row in sandbox("rows", table="ZT", fields=["DOCNR"], where="DOCNR LIKE '%0'")]
    (bench.scratch / "list.csv").write_text("\n".join(keys))
    conditions = [
        f"DOCNR >= '{low}' AND DOCNR < '{high}'" for low, high in zip(keys[::10], keys[10::10], strict=False)
    ]
    (bench.scratch / "each.csv").write_text("\n".join(conditions))


def measure(bench: Bench, feature: Feature, rows: int) -> Run:
    with bench.sandbox(f"ZT:45:{rows}:{feature.keys}:mixed", profile=feature.profile) as sandbox:
        if ".csv" in str(feature.options):
            write_lists(bench, sandbox)
        if feature.quarter_updates:
            sandbox("update", table="ZT", match={"WAERS": "JPY"}, set=feature.quarter_updates)
        return bench.read(sandbox, "ZT", repeats=1, **feature.options)


def compare(bench: Bench, rows: int) -> Iterator[list[object]]:
    plain = None
    for feature in list_features(bench):
        small, large = (measure(bench, feature, size) for size in (rows // 10, rows))
        plain = plain or large
        yield [
            feature.name,
            large.cpu,
            large.cpu / plain.cpu,
            large.cpu / small.cpu,
            large.peak_mb,
            large.counters["calls"],
        ]


def run(bench: Bench) -> None:
    rows = bench.rows // 4
    headings = ["Read", "CPU, s", "Against plain", "Against a tenth of the rows", "Peak MB", "Calls"]
    bench.print_table(f"Ways of reading a table of {rows:,} rows", headings, compare(bench, rows))
