"""The tables of the peers suite, and its targets."""

from collections.abc import Iterator, Mapping

from bench.harness import Bench, format_cell
from bench.peer_readers.matrix import (
    COLUMNS,
    ERPL,
    SCRIPTS,
    SPILE_DEFAULT,
    Case,
    Result,
    Results,
)

FIGURES = {
    "wall": "Wall, s",
    "cpu": "CPU, s",
    "peak_mb": "Peak MB",
    "calls": "Calls",
    "rows_read": "Rows read by SAP",
    "rows_examined": "Rows examined",
    "mb_sent": "MB on the wire",
}
READERS = [SPILE_DEFAULT, *ERPL, *SCRIPTS]
SMALL = 10_000  # below it, a read is little more than its start
LARGE = 2_000_000


def print_case(bench: Bench, case: Case, readers: Mapping[str, Result]) -> None:
    """A peer's figures have their multiple of Spile's, from the same run, in brackets."""

    def cell(result: Result, name: str) -> str:
        if not result.figures:
            return ""
        times = f" ({format_cell(result.figures[name] / result.spile[name])}×)" if result.spile else ""
        return format_cell(result.figures[name]) + times

    rows = [
        [name, *(cell(result, figure) for figure in FIGURES), result.figures.get("runs", ""), result.fault]
        for name in READERS
        if (result := readers.get(name))
    ]
    bench.print_table(str(case), ["Reader", *FIGURES.values(), "Runs", "Remark"], rows)


def list_goals(case: Case) -> Iterator[tuple[str, list[str], str, float | None]]:
    """Heading, peers, figure, and by how many times Spile is to be ahead of the best of them."""
    paced = case.pace == "paced"
    is_multi_column = case.columns > COLUMNS["narrow"]
    yield "Wall, any peer", [*ERPL, *SCRIPTS], "wall", 1
    yield "Wall, ERPL", ERPL, "wall", 10 if is_multi_column and paced else None
    yield "CPU, ERPL", ERPL, "cpu", 10 if is_multi_column else None
    yield "Memory, ERPL", ERPL, "peak_mb", 5 if is_multi_column else None
    yield "Calls, ERPL", ERPL, "calls", 20 if is_multi_column else None
    has_sparse_goal = case.values == "sparse" and (
        case.pace == "link" or (paced and case.profile == "classic")
    )
    has_large_goal = is_multi_column and paced and case.rows >= LARGE and case.values != "filled"
    yield (
        "Wall, script",
        SCRIPTS,
        "wall",
        3 if has_large_goal or (has_sparse_goal and case.rows >= SMALL) else None,
    )
    yield "CPU, script", SCRIPTS, "cpu", (8 if case.profile == "class2" else 5) if is_multi_column else None


def format_ratio(bench: Bench, name: str, peers: list[Result], figure: str, goal: float | None) -> str:
    """If no peer finished, what they had spent bounds the ratio. A wrong result counts for nothing."""
    finished = [peer for peer in peers if peer.is_correct]
    counted = finished or [peer for peer in peers if peer.timed_out_after]
    if not counted:
        return "no result" if peers else ""
    ratio = min(peer.figures[figure] / peer.spile[figure] for peer in counted)
    if not finished and goal and ratio < goal:
        return f"over {format_cell(ratio)} (undecided)"
    cell = bench.check_target(name, ratio, at_least=goal) if goal else format_cell(ratio)
    return cell if finished else f"over {cell}"


def print_targets(bench: Bench, results: Results) -> None:
    rows = []
    for case, readers in sorted(results.items()):
        ratios = {}
        for heading, names, figure, goal in list_goals(case):
            peers = [readers[name] for name in names if name in readers]
            ratios[heading] = format_ratio(bench, f"{heading}, {case}", peers, figure, goal)
        rows.append([case, *ratios.values()])
    if rows:
        bench.print_table("The best peer's figure as a multiple of Spile's", ["Case", *ratios], rows)
