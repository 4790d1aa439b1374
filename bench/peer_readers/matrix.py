"""The cases of the peers suite, and the file in which their results collect."""

import argparse
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path

from bench.harness import PACED, SLOW_LINK

# "usual" is the table of the client suite. The scripts alone read it, in one case.
COLUMNS = {"narrow": 2, "usual": 45, "typical": 55, "wide": 371, "sparse": 371, "filled": 371}
VALUES = {"sparse": "sparse", "filled": "filled"}  # the other tables have mixed values
PACES: dict[str, dict[str, object]] = {"unpaced": {}, "paced": PACED, "link": SLOW_LINK}
SPILE_DEFAULT = "spile"
ERPL = ["erpl"]
SCRIPTS = ["erpl-pyrfc", "saprfclib"]
CONNECTIONS = 4


@dataclass(frozen=True, order=True)
class Case:
    columns: int
    rows: int
    profile: str
    pace: str
    values: str = "mixed"

    def __str__(self) -> str:
        kind = "" if self.values == "mixed" else f" {self.values}"
        return f"{self.rows:,} rows of {self.columns}{kind} columns, {self.profile}, {self.pace}"


@dataclass(frozen=True)
class Result:
    figures: dict[str, float] = field(default_factory=dict)  # if it timed out, those up to then
    fault: str = ""  # why there are no figures, or what is wrong with the output
    timed_out_after: float = 0
    spile: dict[str, float] = field(
        default_factory=dict
    )  # its figures under default settings, from the same run

    @property
    def is_correct(self) -> bool:
        return bool(self.figures) and not self.fault


Results = dict[Case, dict[str, Result]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the peers suite")
    for name, choices in [
        ("tables", list(COLUMNS)),
        ("profiles", ["class2", "classic"]),
        ("paces", list(PACES)),
        ("peers", [*ERPL, *SCRIPTS]),
    ]:
        group.add_argument(f"--{name}", nargs="*", choices=choices, default=choices)
    group.add_argument(
        "--sizes", nargs="*", type=int, metavar="ROWS", help="10, 165000 and --rows by default"
    )
    group.add_argument("--time-limit", type=float, default=120, metavar="SECONDS", help="of a peer's run")
    group.add_argument(
        "--session-rows", type=int, default=100_000, metavar="N", help="that fit SAP's memory for one call"
    )
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    group.add_argument(
        "--results", type=Path, default=cache / "spile" / "peers.json", help="collects them over several runs"
    )
    group.add_argument("--chart", type=Path, metavar="FILE.svg", help="draw all results collected so far")


def list_cases(arguments: argparse.Namespace, row_count: int) -> Iterator[Case]:
    """Smaller tables first, so that a peer's time-out spares it the larger ones."""
    sizes = {10, min(165_000, row_count), row_count} if arguments.sizes is None else arguments.sizes
    for rows, table, profile, pace in product(
        sorted(sizes), arguments.tables, arguments.profiles, arguments.paces
    ):
        if table != "usual" or (rows, profile, pace) == (max(sizes), "class2", "unpaced"):
            yield Case(COLUMNS[table], rows, profile, pace, VALUES.get(table, "mixed"))


def get_peers(case: Case, arguments: argparse.Namespace) -> list[str]:
    return [peer for peer in arguments.peers if peer in SCRIPTS or case.columns != COLUMNS["usual"]]


def load(file: Path) -> Results:
    return {
        Case(**entry["case"]): {reader: Result(**result) for reader, result in entry["readers"].items()}
        for entry in (json.loads(file.read_text()) if file.exists() else [])
    }


def save(results: Results, file: Path) -> None:
    entries = [{"case": case, "readers": readers} for case, readers in sorted(results.items())]
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = file.with_suffix(".draft")
    temporary_file.write_text(json.dumps(entries, default=asdict, indent=1))
    temporary_file.replace(file)
