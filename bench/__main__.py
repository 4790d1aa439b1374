"""./dev bench [SUITE..]"""

import argparse
import importlib
import random
import re
import sqlite3  # noqa: F401  (it needs a newer libstdc++ than the one that a wheel would load first)
import tempfile
from pathlib import Path

from bench.harness import Bench
from bench.peer_readers import matrix


def main() -> None:
    sources = sorted(Path(__file__).parent.glob("*.py"))
    suites = [path.stem for path in sources if re.search(r"^def run\(bench", path.read_text(), re.MULTILINE)]
    parser = argparse.ArgumentParser("./dev bench", description="Prints each suite's results as Markdown.")
    parser.add_argument("suites", nargs="*", choices=suites, metavar="SUITE", help=", ".join(suites))
    parser.add_argument(
        "--rows",
        type=int,
        action="append",
        help="main table size (2,000,000); the others scale with it. Repeat it to run at each size",
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs for each median")
    parser.add_argument(
        "--seed",
        type=int,
        default=random.randrange(10**6),
        help="seed of the generated rows; random by default",
    )
    parser.add_argument("--targets", nargs="*", metavar="NAME", help="for the paths suite; all by default")
    matrix.add_arguments(parser)
    arguments = parser.parse_args()
    print(f"Seed {arguments.seed}")
    bench = Bench(Path(), 0, arguments.repeats, arguments)
    for row_count in sorted(arguments.rows or [2_000_000]):
        with tempfile.TemporaryDirectory(prefix="spile-bench-") as scratch:
            bench.scratch, bench.rows = Path(scratch), row_count
            for suite in arguments.suites or suites:
                importlib.import_module(f"bench.{suite}").run(bench)
    print(f"\n{bench.met} targets met, {len(bench.missed)} missed", *bench.missed, sep="\n  ")


main()
