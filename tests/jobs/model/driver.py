"""Runs one scenario, and checks the target against the model after each run."""

import json
import random
import shutil
import signal
import subprocess
import time
from dataclasses import replace

from jobs.helpers import format_options
from jobs.model.conditions import Comparison, Condition
from jobs.model.content import SOFT_DELETE_COLUMN, create_table, read_content
from jobs.model.expected import DIFFERS_STATUS, FILE_TABLES, Copy, Prediction, get_key
from jobs.model.fields import NEW_FIELD, TEXT, draw_fields
from jobs.model.runs import RunGenerator, draw_features
from jobs.model.source import Source
from jobs.model.transforms import draw_transforms
from jobs.model.versions import VALID_FROM, VALID_TO, check_versions, split_period
from target_helpers.targets import Database

TIMEOUT_SECONDS = 200
INTERRUPTION_STATUSES = {"SIGKILL": [-signal.SIGKILL], "SIGTERM": [130, -signal.SIGTERM], "drop": [3]}
# Spile does not widen their columns.
FIXED_WIDTH_TARGETS = ("bigquery", "odbc-generic")
# They can change a cell in a way that normalizing hides.
# MySQL's BOOLEAN is an integer, and PostgreSQL's ODBC driver reports one as text.
TARGETS_WITHOUT_BOOLEAN = ("mysql", "odbc-mysql", "odbc-generic")
RESPELLING_FEATURES = {"value options", "layout changes"}
TRUNCATING_TARGETS = ("sqlite", "duckdb", "postgresql", "odbc-postgresql", "bigquery")


class Driver:
    def __init__(self, seed, target_name, target, open_workspace):
        self.generator = generator = random.Random(f"{seed} {target_name}")
        self.target_name, self.target, self.is_table = target_name, target, isinstance(target, Database)
        self.features = draw_features(generator, self.is_table)
        self.fields = draw_fields(generator, "existing table" in self.features)
        self.transforms = draw_transforms(generator, self.features, self.fields)
        self.pending_masks, self.versions = set(), []
        self.runs = RunGenerator(generator, self.features, self.fields, self.transforms.hashed_fields)
        if target_name in TARGETS_WITHOUT_BOOLEAN and self.fields["GRP"].column_type == "BOOLEAN":
            self.fields["GRP"] = replace(self.fields["GRP"], column_type=TEXT)
        needs_new_reader = any(field.sap_type in ("RAW", "UTCLONG") for field in self.fields.values())
        profile = generator.choice(["class2", "class2" if needs_new_reader else "classic"])
        header_count = 120 if "many rows" in self.features else 15
        self.sources = {}
        for connection, client in [("main", "100"), ("other", "200")][
            : 1 + ("other origins" in self.features)
        ]:
            workspace = open_workspace(logon_client=client, profile=profile, demo_rows=1)
            workspace.env |= {name: value for name, value in target.env.items() if name.startswith("AWS_")}
            self.sources[connection] = Source(
                workspace, client, self.fields, generator, header_count, "bad dates" in self.features
            )
        self.layout_changes = ["new field", "longer text", "longer key"]
        if target_name in FIXED_WIDTH_TARGETS:
            del self.layout_changes[1:]
        if "history" in self.features:  # which cannot be replaced
            del self.layout_changes[2:]
        # Each state that the runs so far may have left. There are several after a kill, or a failed window.
        self.copies = [Copy()]
        self.run_seconds, self.errors = 0.1, ""  # of the last step
        self.success_count = 0
        columns = [f"{name} {field.definition} as {field.column_type}" for name, field in self.fields.items()]
        self.log = [f"{profile}, {sorted(self.features)}", ", ".join(columns)]
        if "existing table" in self.features:
            create_table(target, self.fields)
            self.copies = [Copy(columns=frozenset(self.fields))]

    def get_source(self, run):
        return self.sources["other" if run.connection == "other" else "main"]

    def predict(self, copy, run, snapshot):
        return Prediction(self.target_name, self.is_table, copy, run, snapshot)

    def run_step(self):
        """Writes in SAP, a run with its resumed attempt, and sometimes `verify`."""
        if self.runs.draw_flag(0.2, "layout changes") and self.layout_changes:
            change = self.layout_changes.pop(self.generator.randrange(len(self.layout_changes)))
            self.log.append(f"layout change: {change}")
            for source in self.sources.values():
                source.change_layout(change)
        self.draw_added_mask()
        hours = self.generator.randrange(1, 90)
        for source in self.sources.values():
            source.execute(source.draw_writes())
            source.advance_clock(hours)
        run = self.draw_run()
        source = self.get_source(run)
        snapshots = [source.take_snapshot()]
        run = self.restrict_append(run, snapshots[0])
        writes = source.draw_writes() if run.has_concurrent_writes else []
        call_count, delay = self.generator.randrange(8), self.generator.uniform(0.3, 1.1)
        verifies = self.generator.random() < 0.4

        if writes and not run.interruption:
            source.sandbox.inject("ZT", run=writes, skip=call_count)
        if run.interruption == "drop":
            source.sandbox.inject("ZT", fault="drop", skip=call_count, times=-1)
        result = self.run_spile(run, delay)
        source.sandbox.clear()
        if writes:
            source.execute(writes)
            snapshots.append(source.take_snapshot())
        self.check(run, result, snapshots[:1] if run.interruption else snapshots)
        is_interrupted = result.returncode in INTERRUPTION_STATUSES.get(run.interruption, [])
        # Once it has committed and removed its checkpoint, an append would be repeated.
        if is_interrupted and run.resumes and (run.mode != "append" or result.returncode > 0):
            run = replace(run, interruption=None)
            result = self.run_spile(run)
            self.check(run, result, snapshots, is_resumed=True)
        self.success_count += result.returncode == 0
        self.errors = result.stderr
        # The same command in a later step would get the rows of this step from its checkpoint.
        shutil.rmtree(source.workspace.directory / ".local/state/spile/checkpoints", ignore_errors=True)
        verify = run.make_verify_run()
        if verifies and not self.pending_masks and not self.has_other_value_format(verify, snapshots[-1]):
            self.check(verify, self.run_spile(verify), snapshots[-1:])

    def draw_added_mask(self):
        can_widen = self.target_name not in FIXED_WIDTH_TARGETS or not self.log[2:]
        if (
            "NAME1" not in self.transforms.hashed_fields
            and can_widen
            and self.runs.draw_flag(0.25, "added mask")
        ):
            self.transforms.hashed_fields.add("NAME1")
            self.pending_masks.add("NAME1")

    def has_other_value_format(self, run, snapshot):
        predictions = [self.predict(copy, run, snapshot) for copy in self.copies]
        return any("another value format" in prediction.required_failures for prediction in predictions)

    def draw_run(self):
        """Follows the remedy of a refusal that would otherwise repeat."""
        needs_replace = "replace all rows" in self.errors or "replaces the rows" in self.errors
        while True:
            run = self.runs.draw_run("replace" if needs_replace and "amounts" not in self.errors else None)
            # `verify` refuses a copy with other masks.
            if not (self.pending_masks and run.is_verify):
                return run

    def restrict_append(self, run, snapshot):
        """A file takes a key twice, and the model does not, so most appends select only new orders."""
        if run.mode != "append":
            return run
        is_known = all(
            run.connection in c.connections.get(snapshot.client, [run.connection]) for c in self.copies
        )
        copied_ids = {int(row.stored["ID"]) for copy in self.copies for row in copy.rows.values()}
        new_ids = sorted({row["ID"] for row in snapshot.rows if int(row["ID"]) not in copied_ids})
        if not is_known or not new_ids or self.has_other_value_format(run, snapshot):
            return replace(run, mode="merge")
        if self.is_table and len(new_ids) % 3 == 0:
            return run
        return replace(run, condition=Condition(each=tuple(Comparison("ID", "=", i) for i in new_ids)))

    def draw_storage_options(self, run):
        """They change how rows are stored, and never which."""
        choose, options = self.generator.choice, {}
        if self.target_name.endswith((*FILE_TABLES, ".parquet")):
            options["compression"] = choose([None, None, None, "snappy", "gzip", "none"])
            options["time_type"] = None if self.target_name.endswith("delta") else choose([None, "time"])
        if self.target_name in TRUNCATING_TARGETS and run.mode == "replace":
            options["replace_method"] = choose([None, "truncate"])
        if self.target_name.endswith(FILE_TABLES):
            options["part_size"] = choose([None, None, "1kB"])
        return {
            name: value for name, value in options.items() if value and "storage options" in self.features
        }

    def run_spile(self, run, delay=None):
        """`delay` is the time until a signal, as a multiple of the last successful run's duration."""
        workspace = self.get_source(run).workspace
        options = run.make_options() | self.transforms.make_options() | self.target.options
        if run.condition.each:
            lines = [comparison.format() for comparison in run.condition.each]
            (workspace.directory / "each.csv").write_text("\n".join(lines) + "\n")
            options["each"] = "each.csv"
            self.log.append(f"each.csv: {lines}")
        if "partitions" in self.features and self.target_name.endswith(FILE_TABLES) and not run.is_verify:
            options["partition_by"] = self.transforms.names.get("WAERK", "WAERK")
        if not run.is_verify:
            options |= self.draw_storage_options(run)
        if "interruptions" in self.features:
            options |= {"page_rows": 16, "retries": 0}
        command = "verify" if run.is_verify else "read"
        self.log.append(f"{run.connection}: {command} {' '.join(format_options(options))}")
        url = workspace.sandbox.url
        address = url.replace("127.0.0.1", "localhost") if run.connection == "alias" else url
        start = time.monotonic()
        process = workspace.start(command, "ZT", to=self.target.to(), sap=address, json=True, **options)
        if run.interruption in ("SIGKILL", "SIGTERM"):
            try:
                process.communicate(timeout=delay * self.run_seconds)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.Signals[run.interruption])
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        if process.returncode == 0:
            self.run_seconds = time.monotonic() - start
            if not run.unread_columns:
                self.pending_masks.clear()
        self.log.append(f"  status {process.returncode} {errors.strip()}")
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def read_cells(self):
        """The target's columns, and the normalized cells of its rows by key."""
        names, rows = read_content(self.target)
        fields, cells_by_key, versions = self.fields | {"EXTRA": NEW_FIELD}, {}, []
        stored_fields = self.sources["main"].fields
        for target_row in rows:
            period = split_period(target_row) if "history" in self.features else (None, None)
            row = self.transforms.restore_row(target_row, stored_fields, self.pending_masks)
            is_deleted = row.pop(SOFT_DELETE_COLUMN, None) is not None
            cells = {name: fields[name].normalize(value) for name, value in row.items()}
            cells[SOFT_DELETE_COLUMN] = is_deleted or None
            key, cells = get_key(cells), {name: cell for name, cell in cells.items() if cell is not None}
            versions.append((key, *period, cells))
            if period[1] is None:
                assert key not in cells_by_key, f"the target has the key {key} twice"
                cells_by_key[key] = cells
        if "history" in self.features:
            check_versions(versions, self.versions, bool(self.features & RESPELLING_FEATURES))
            self.versions = versions
        columns = names and frozenset(self.transforms.restore_names(names)) - {VALID_FROM, VALID_TO}
        return None if names is None else frozenset(columns), cells_by_key

    def list_outcomes(self, last, status, snapshots):
        """Each copy that a run with this status may leave, with the alternatives for its rows.

        `last` is the prediction for the last of `snapshots`.
        """
        copy, run = last.copy, last.run
        predictions = [*(self.predict(copy, run, snapshot) for snapshot in snapshots[:-1]), last]
        first = predictions[0]
        alternatives = last.alternatives
        if first is not last:
            predictions.append(self.predict(replace(first.base, rows=first.rows), run, snapshots[-1]))
            alternatives = alternatives | list_concurrent_versions(predictions)
        failure = [(prefix, alternatives) for prefix in last.list_window_prefixes()] + [(copy, {})]
        if status in (0, DIFFERS_STATUS):
            return [(result, alternatives) for result in last.list_results(status)]
        if status in INTERRUPTION_STATUSES.get(run.interruption, []):
            may_have_committed = status < 0 or run.window
            return failure + [(result, alternatives) for result in last.list_results(0) if may_have_committed]
        failures = [each.required_failures | each.optional_failures for each in predictions]
        return failure if any(status in each.values() for each in failures) else []

    def check(self, run, result, snapshots, is_resumed=False):
        status = result.returncode
        predictions = [self.predict(copy, run, snapshots[-1]) for copy in self.copies]
        outcomes = [each for last in predictions for each in self.list_outcomes(last, status, snapshots)]
        failures = [prediction.required_failures for prediction in predictions]
        assert outcomes, f"unexpected status {status}; the model's failures are {failures}\n{result.stdout}"
        columns, cells = self.read_cells()
        candidates = [resolve_alternatives(copy, alternatives, cells) for copy, alternatives in outcomes]
        differences = [list_differences(copy, cells) for copy in candidates]
        assert not all(differences), "\n".join(min(differences, key=len))
        # A server may still commit what a killed client has sent.
        is_final = status >= 0 or self.target.server is None
        self.copies = []
        for copy, difference in zip(candidates, differences, strict=True):
            if (copy := replace(copy, columns=columns)) not in self.copies and not (difference and is_final):
                self.copies.append(copy)
        if status in (0, DIFFERS_STATUS) and len(snapshots) == 1 and not is_resumed:
            self.check_report(run, result.stdout, predictions)

    def check_report(self, run, output, predictions):
        if run.is_verify:
            expected = [prediction.get_difference_counts() for prediction in predictions]
            count = len(output.splitlines())
            assert any(count in counts for counts in expected), (
                f"{count} differences, not {expected}:\n{output}"
            )
            return
        report = json.loads(output)
        if run.changes or run.window or run.keeps_history:
            return
        counts = [report["inserted_rows"], report["updated_rows"]]
        expected = [
            [len(each.loaded.keys() - each.base.rows), len(each.loaded.keys() & each.base.rows)]
            for each in predictions
        ]
        if self.is_table:
            counts.append(report["replaced_rows"])
            for each, prediction in zip(expected, predictions, strict=True):
                each.append(len(prediction.copy.rows) - len(prediction.base.rows))
        assert counts in expected, f"inserted, updated and replaced rows are {counts}, not {expected}"


def list_concurrent_versions(predictions):
    """A row that SAP changed during a run may be read before or after the write, or be missed."""
    before, after = predictions[:2]
    return {
        key: [before.base.rows.get(key)]
        + [row for each in predictions for row in (each.rows.get(key), *each.alternatives.get(key, []))]
        for key in before.sap_rows.keys() | after.sap_rows.keys() | before.base.rows.keys()
        if before.sap_rows.get(key) != after.sap_rows.get(key)
        or before.snapshot.regions.get(int(key[1])) != after.snapshot.regions.get(int(key[1]))
    }


def resolve_alternatives(copy, alternatives, cells):
    """Takes the alternatives that the target has."""
    matches = {
        key: row
        for key, rows in alternatives.items()
        for row in rows
        if (row and row.cells) == cells.get(key)
    }
    return replace(copy, rows={key: row for key, row in (copy.rows | matches).items() if row})


def list_differences(copy, cells):
    differences = []
    for key in copy.rows.keys() | cells.keys():
        row, actual = copy.rows.get(key), cells.get(key)
        if (row and row.cells) != actual:
            differences.append(f"key {key}:\n  expected {row}\n  actual {actual}")
    return differences
