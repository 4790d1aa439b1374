"""Runs programs against a sandbox in its own process, and measures them from outside."""

import argparse
import json
import multiprocessing
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("SPILE_BUILD", ROOT / "build"))
SPILE = BUILD / "spile"
DRAIN = BUILD / "bench" / "drain"  # drain TABLE sap=URL NAME=VALUE..: the C++ API alone

# Simulates a work process that returns 50,000 rows per second, with 20 ms of latency.
PACED: dict[str, object] = {"latency": "20ms", "rows_per_second": 50_000}
# Simulates a wide area network in front of a system that is as fast as the sandbox.
SLOW_LINK: dict[str, object] = {"latency": "40ms", "megabits_per_second": 100}
MAX_MEMORY_GROWTH = 1.2


class Sandbox:
    """`sandbox("update", table=..., ...)` sends a command of docs/sandbox.md."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.addresses: dict[str, Any] = self._read_response()
        self.url: str = self.addresses["url"]

    def _read_response(self) -> Any:
        assert self.process.stdout
        return json.loads(self.process.stdout.readline())

    def __call__(self, do: str, **arguments: object) -> Any:
        print(json.dumps({"do": do, **arguments}), file=self.process.stdin, flush=True)
        response = self._read_response()
        if "error" in response:
            raise RuntimeError(response["error"])
        return response["result"]


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float  # user and system, children included
    peak_mb: float
    stdout: str
    counters: Mapping[str, int] = field(default_factory=dict)  # of the sandbox


class TimeLimitExceeded(Exception):
    """A program was stopped at its time limit."""

    def __init__(self, partial_run: Run) -> None:
        super().__init__(partial_run)
        self.partial_run = partial_run


def format_options(keywords: Mapping[str, object]) -> list[str]:
    """Keywords as a command line: True is a flag, and a list repeats an option."""
    arguments = []
    for name, values in keywords.items():
        for value in values if isinstance(values, list) else [values]:
            if value is not False:
                arguments.append("--" + name.replace("_", "-") + ("" if value is True else f"={value}"))
    return arguments


def run_child(command: list[str], env: Mapping[str, str], timeout: float) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=out, stderr=errors, env={**os.environ, "SAP_PASSWD": "sandbox", **env}
        )
        timer = threading.Timer(timeout, os.kill, [process.pid, signal.SIGTERM])
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        run = Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, out.read(1 << 20))
        if wall >= timeout:
            raise TimeLimitExceeded(run)
        if process.returncode != 0:
            raise RuntimeError(f"{command[0]} ended with {process.returncode}: {errors.read()[-2000:]}")
        return run


@cache
def get_launcher() -> ProcessPoolExecutor:
    """A child's peak memory starts at that of its parent, so the parent must stay small."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def run_once(command: Sequence[object], env: Mapping[str, str], timeout: float) -> Run:
    """Raises TimeLimitExceeded, or RuntimeError if the program fails."""
    return get_launcher().submit(run_child, list(map(str, command)), env, timeout).result()


@dataclass
class Bench:
    scratch: Path
    rows: int  # 2,000,000 at full size
    repeats: int
    arguments: argparse.Namespace
    met: int = 0
    missed: list[str] = field(default_factory=list)
    first_peaks: dict[str, float] = field(default_factory=dict)  # in MB, at the smallest of --rows

    @contextmanager
    def sandbox(self, *tables: str, **settings: object) -> Iterator[Sandbox]:
        """Serves generated tables (NAME:COLUMNS:ROWS:KEYS:VALUES), with options of `spile sandbox`."""
        database = self.scratch / ("-".join(tables).replace(":", "_")[:200] + ".sandbox")
        keywords = {"port": 0, "bench_table": list(tables), "database": bool(tables) and database, **settings}
        command = [
            str(SPILE),
            "sandbox",
            "--control",
            f"--seed={self.arguments.seed}",
            *format_options(keywords),
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            sandbox = Sandbox(process)
            for table in tables:
                sandbox("prepare", table=table.split(":")[0])
            yield sandbox

    def measure(
        self,
        command: Sequence[object],
        sandbox: Sandbox | None = None,
        *,
        env: Mapping[str, str] | None = None,
        before: Callable[[], object] | None = None,
        repeats: int | None = None,
        timeout: float = 1800,
    ) -> Run:
        """The medians of several runs, with the output and counters of the last. `before` is not timed."""
        runs = []
        for _ in range(repeats or self.repeats):
            if before:
                before()
            if sandbox:
                sandbox("reset")
            runs.append(run_once(command, env or {}, timeout))
        return replace(
            runs[-1],
            wall=statistics.median(run.wall for run in runs),
            cpu=statistics.median(run.cpu for run in runs),
            peak_mb=statistics.median(run.peak_mb for run in runs),
            counters=sandbox("counters") if sandbox else {},
        )

    def read(self, sandbox: Sandbox, table: str, *, repeats: int | None = None, **keywords: object) -> Run:
        """`spile read`, into a Parquet file unless `to` says otherwise."""
        output = self.scratch / "read.parquet"
        arguments = format_options({"sap": sandbox.url, "to": output, **keywords})
        # An old file would pass on its amount scale, and reject another system.
        remove_output = partial(output.unlink, missing_ok=True)
        return self.measure(
            [SPILE, "read", table, *arguments], sandbox, before=remove_output, repeats=repeats
        )

    def print_table(self, title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Prints each row as it comes."""
        print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
        for row in rows:
            print(f"| {' | '.join(map(format_cell, row))} |", flush=True)

    def check_target(
        self, name: str, value: float, *, at_most: float = float("inf"), at_least: float = 0
    ) -> str:
        """Records whether a target is met, and returns the value as a cell."""
        if at_least <= value <= at_most:
            self.met += 1
            return format_cell(value)
        goal = f"at most {at_most:g}" if value > at_most else f"at least {at_least:g}"
        self.missed.append(f"{name}: {format_cell(value)}, to be {goal}")
        return f"**{format_cell(value)}** (missed)"

    def check_memory(self, name: str, peak_mb: float, *, at_most: float) -> str:
        """As check_target(). From the second size on, it also checks the growth since the first."""
        cell = self.check_target(f"{name}, MB", peak_mb, at_most=at_most)
        if name not in self.first_peaks:
            self.first_peaks[name] = peak_mb
            return cell
        growth = self.check_target(
            f"{name}, memory growth", peak_mb / self.first_peaks[name], at_most=MAX_MEMORY_GROWTH
        )
        return f"{cell}; {growth} times the first size's"


def format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)
