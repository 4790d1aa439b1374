"""Spile, ERPL and tuned Python scripts copy the same tables from the same sandbox into Parquet."""

import json
import statistics
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.harness import SPILE, Bench, Run, Sandbox, TimeLimitExceeded, format_options, run_once
from bench.peer_readers import chart, matrix, report
from bench.peer_readers.matrix import CONNECTIONS, SPILE_DEFAULT, Case, Result, Results
from bench.peer_readers.settings import KEY, TABLE, Peers

LONG_RUN = 10  # seconds; a longer run is not repeated
SPILE_TIME_LIMIT = 1800
DATA_ROW_BYTES = 1024


def make_table_spec(case: Case) -> str:
    return f"{TABLE}:{case.columns}:{case.rows}:range:{case.values}"


def get_session_memory(bench: Bench, case: Case) -> int:
    """What a call for --session-rows rows takes. class2 holds each in the table's full width as well."""
    row_bytes = DATA_ROW_BYTES
    if case.profile == "class2":
        with bench.sandbox(make_table_spec(replace(case, rows=0))) as sandbox:
            for field in sandbox("describe", table=TABLE)["fields"]:
                packed = field["type"] in ("CURR", "QUAN", "DEC")
                length = field["length"]
                row_bytes += length // 2 + 1 if packed else 4 if field["type"] == "INT4" else 2 * length
    return int(bench.arguments.session_rows * row_bytes)


def summarize_runs(runs: Sequence[Run]) -> dict[str, float]:
    per_run = [
        {
            "wall": run.wall,
            "cpu": run.cpu,
            "peak_mb": run.peak_mb,
            "calls": run.counters["calls"],
            "rows_read": run.counters["rows_read"],
            "rows_examined": run.counters["rows_examined"],
            "mb_sent": (run.counters["bytes_sent"] + run.counters["bytes_received"]) / 1e6,
            "connections": run.counters["peak_connections"],
        }
        for run in runs
    ]
    return {name: statistics.median_low(run[name] for run in per_run) for name in per_run[0]} | {
        "runs": len(runs)
    }


@dataclass
class CaseRunner:
    """One case. Every output is compared with that of `spile read` with stored amounts."""

    bench: Bench
    peers: Peers
    case: Case
    sandbox: Sandbox
    expected: Mapping[str, int] | None = None

    @property
    def reference_file(self) -> Path:
        return self.bench.scratch / "model.parquet"

    def digest(self, file: Path) -> Mapping[str, int]:
        command = self.peers.make_module_command("digest", file, self.reference_file, KEY)
        return dict(json.loads(run_once(command, {}, SPILE_TIME_LIMIT).stdout))

    def find_output_error(self, output: Path) -> str:
        found = self.digest(output)
        self.expected = self.expected or found
        if found["rows"] != self.case.rows:
            return f"wrong: {found['rows']:,} rows"
        differing = [name for name in self.expected if found[name] != self.expected[name]]
        return f"wrong in {len(differing)} of the columns, such as {differing[0]}" if differing else ""

    def measure(self, command: list[object], env: Mapping[str, str], output: Path, limit: float) -> Result:
        runs: list[Run] = []
        try:
            while len(runs) < self.bench.repeats and not (runs and runs[0].wall > LONG_RUN):
                output.unlink(missing_ok=True)
                while self.sandbox("counters")["connections"]:  # those of a run that was killed
                    time.sleep(0.05)
                runs.append(self.bench.measure(command, self.sandbox, env=env, repeats=1, timeout=limit))
        except (TimeLimitExceeded, RuntimeError) as error:
            print(error, file=sys.stderr)
            counters = self.sandbox("counters")
            if counters["dumps"]:
                return Result(fault="failed: a call dumped in SAP")
            if isinstance(error, TimeLimitExceeded):
                partial_run = summarize_runs([replace(error.partial_run, counters=counters)])
                return Result(partial_run, f"not finished in {limit:.0f} s", timed_out_after=limit)
            return Result(fault=f"failed: {str(error).strip().splitlines()[-1][:100]}")
        return Result(summarize_runs(runs), self.find_output_error(output))

    def run_spile(self) -> Result:
        output = self.reference_file
        keywords = {"sap": self.sandbox.url, "to": output, "connections": CONNECTIONS}
        keywords["stored_amounts"] = True  # as every peer delivers them
        result = self.measure([SPILE, "read", TABLE, *format_options(keywords)], {}, output, SPILE_TIME_LIMIT)
        if not result.is_correct:
            raise RuntimeError(f"Spile, {self.case}: {result.fault}")
        return result

    def run_peer(self, name: str, output: Path) -> Result:
        arguments = self.bench.arguments
        command = self.peers.make_command(name, self.case, self.sandbox, output, arguments.session_rows)
        return self.measure(command, self.peers.get_environment(name), output, arguments.time_limit)


def get_skip_reason(results: Results, case: Case, peer: str, time_limit: float) -> str:
    for other, readers in sorted(results.items()):
        smaller = other.rows < case.rows and replace(other, rows=case.rows) == case
        if smaller and (limit := readers.get(peer, Result()).timed_out_after) >= time_limit:
            return f"not run: {other.rows:,} rows took over {limit:.0f} s"
    return ""


def run_case(bench: Bench, peers: Peers, case: Case, results: Results) -> None:
    arguments, output = bench.arguments, bench.scratch / "out.parquet"
    settings = {"profile": case.profile, "session_memory": get_session_memory(bench, case)}
    pace = matrix.PACES[case.pace]
    # Without a port it takes the first free one of 33NN, and ERPL can name no other.
    with bench.sandbox(make_table_spec(case), port=False, **settings, **pace) as sandbox:
        runner = CaseRunner(bench, peers, case, sandbox)
        readers = results.setdefault(case, {})
        readers[SPILE_DEFAULT] = runner.run_spile()
        if (case.values, case.profile) == ("sparse", "classic") and case.rows >= report.SMALL:
            passes = readers[SPILE_DEFAULT].figures["rows_read"] / case.rows
            bench.check_target(f"passes, {case}", passes, at_most=3)
        for peer in matrix.get_peers(case, arguments):
            skipped = get_skip_reason(results, case, peer, arguments.time_limit)
            result = Result(fault=skipped) if skipped else runner.run_peer(peer, output)
            readers[peer] = replace(result, spile=readers[SPILE_DEFAULT].figures)
            matrix.save(results, arguments.results)
    matrix.save(results, arguments.results)


def run(bench: Bench) -> None:
    arguments = bench.arguments
    results = matrix.load(arguments.results)
    cases = list(matrix.list_cases(arguments, bench.rows))
    if cases:
        peers = Peers.set_up()
    for case in cases:
        run_case(bench, peers, case, results)
        report.print_case(bench, case, results[case])
    if not cases:
        for case in sorted(results):
            report.print_case(bench, case, results[case])
    report.print_targets(bench, results)
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results))
