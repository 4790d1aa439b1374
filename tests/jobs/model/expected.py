"""The rules of docs/jobs.md and docs/targets.md: what a run makes of a copy, from SAP's stored rows alone.

An incremental run must give the same rows as a full merge, so the model has no watermarks.
"""

from dataclasses import dataclass, field, replace

from jobs.model.content import SOFT_DELETE_COLUMN
from jobs.model.fields import BAD_DATE, KEY_NAMES, NARROW_DECIMAL, PACKED_TIMESTAMP, TEXT, normalize_timestamp

USAGE_STATUS, DATA_STATUS, TARGET_STATUS, DIFFERS_STATUS = 2, 7, 8, 9
# The ends of the names of datasets and lakehouse tables.
FILE_TABLES = ("/", "delta", "iceberg")


@dataclass(frozen=True)
class Row:
    cells: dict  # normalized, and without NULLs
    stored: dict  # the version in SAP that was loaded

    def set_cells(self, cells):
        return replace(self, cells={k: v for k, v in (self.cells | cells).items() if v is not None})


@dataclass(frozen=True)
class Copy:
    rows: dict = field(default_factory=dict)  # by normalized key
    columns: frozenset | None = None  # None if the target does not exist
    scale: str = "real"
    amount_decimals: int = 5  # that the column of NETWR can hold
    value_format: tuple | None = None
    subquery: str | None = None  # the condition with which all rows were loaded, if it has a subquery
    connections: dict = field(default_factory=dict)  # that may merge, by client
    value_options: frozenset = frozenset()  # each set of names with which rows were loaded


def get_key(cells):
    return tuple(cells.get(name) for name in KEY_NAMES)


class Prediction:
    """The outcomes that the docs allow for `run` on `copy`, while SAP holds `snapshot`."""

    def __init__(self, target_name, is_table, copy, run, snapshot):
        self.target_name, self.is_table = target_name, is_table
        self.is_text_file = ".csv" in target_name or ".jsonl" in target_name
        self.copy, self.run, self.snapshot, self.fields = copy, run, snapshot, snapshot.fields
        self.required_failures, self.optional_failures = {}, {}  # exit status by reason
        self.alternatives = {}  # by key: other rows that the result may have, or None for no row
        self.retains_rows = bool(copy.rows) and run.mode != "replace"
        self.scale = run.scale or copy.scale
        self.names = self.list_loaded_names()
        self.base = self.make_base_copy()
        self.sap_rows = {self.compute_key(row): row for row in snapshot.rows}
        self.selected = {key: row for key, row in self.sap_rows.items() if self.is_selected(row)}
        in_range = {key: row for key, row in self.selected.items() if self.is_in_range(row)}
        self.loaded = self.convert_rows(in_range)
        self.has_rejected_rows = len(self.loaded) < len(in_range)
        if self.has_rejected_rows and not run.allows_bad_rows:
            self.required_failures["bad rows"] = DATA_STATUS
        self.rows = self.base.rows | self.loaded
        self.check_compatibility()
        if run.mode == "replace":
            self.check_replace_limit()
        elif run.mode == "append":
            self.check_append()
        else:
            self.reconcile()

    def add_failure(self, reason, status, is_required=True):
        (self.required_failures if is_required else self.optional_failures)[reason] = status

    def is_selected(self, row):
        return self.run.condition.matches(row, self.snapshot, self.scale)

    def is_in_range(self, row):
        day = (normalize_timestamp(row["BUDAT"]) or "")[:8]
        return not self.run.window or self.run.window[0] <= day <= self.run.window[1]

    def is_own_client(self, row):
        return row.stored["MANDT"] == self.snapshot.client

    def list_loaded_names(self):
        names = [name for name in self.fields if not (self.run.unread_columns and name == "NAME1")]
        writes_all = self.run.adds_fields or (self.run.mode == "replace" and not self.is_table)
        columns = self.copy.columns
        return [name for name in names if writes_all or not columns or name in columns]

    def get_value_format(self):
        """What decides how the target spells a key, and a text file the date ERDAT."""
        position, values = self.fields["POS"], self.run.values
        if self.is_table or position.sap_type in ("CHAR", "NUMC"):
            position_format = None
        elif "as_text" in values:
            position_format = "text"
        else:
            position_format = "timestamps" in values and position.definition == PACKED_TIMESTAMP
        is_padded = self.fields["ID"].column_type in (None, TEXT)
        return (
            is_padded and self.fields["ID"].definition,
            position_format,
            self.is_text_file and "as_text" in values,
        )

    def make_base_copy(self):
        """The copy once the run has committed anything: its new record, and the old rows that stay."""
        copy, run = self.copy, self.run
        rows = copy.rows if self.retains_rows else {}
        if run.unread_columns == "clear":
            rows = {
                key: row.set_cells({"NAME1": None}) if self.is_own_client(row) or not self.is_table else row
                for key, row in rows.items()
            }
        subquery = run.condition.format_where() if run.condition.region else None
        return replace(
            copy,
            rows=rows,
            scale=self.scale,
            amount_decimals=self.get_amount_decimals(),
            value_format=self.get_value_format(),
            subquery=subquery if subquery == copy.subquery or not self.retains_rows else None,
            connections=self.update_connections(),
            value_options=frozenset(
                [frozenset(run.values), *(copy.value_options if self.retains_rows else [])]
            ),
        )

    def get_amount_decimals(self):
        keeps_decimals = self.target_name in ("sqlite", "bigquery", "odbc-generic")
        is_narrow = keeps_decimals and self.scale == "stored" and "decimals" not in self.run.values
        if self.copy.columns is None:
            return 2 if is_narrow else 5
        return 2 if self.fields["NETWR"].column_type == NARROW_DECIMAL else self.copy.amount_decimals

    def update_connections(self):
        run, client, connections = self.run, self.snapshot.client, self.copy.connections
        known = connections.get(client, frozenset([run.connection]))
        is_known = run.connection in known or run.overwrites
        if run.mode == "replace":
            has_conflict = bool(connections.keys() - {client}) and not run.overwrites
        else:
            has_conflict = not is_known and run.mode in ("merge", "repair")
        if has_conflict and self.copy.rows:
            # A load without rows may record its origin.
            has_other_rows = not all(map(self.is_own_client, self.copy.rows.values()))
            self.add_failure("rows of another origin", DATA_STATUS, run.mode != "replace" or has_other_rows)
        own = {client: frozenset([run.connection]).union(known if is_known and not has_conflict else [])}
        return connections | own if self.retains_rows else own

    def compute_key(self, stored):
        return tuple(self.fields[name].normalize(stored[name]) for name in KEY_NAMES)

    def convert_row(self, stored):
        """The cells that a load writes, or None if it rejects the row."""
        amount = self.snapshot.compute_amount(stored, self.scale)
        values = {name: stored[name] for name in self.names} | {"NETWR": amount}
        cells = {name: self.fields[name].normalize(value) for name, value in values.items()}
        if "blank" in self.run.values:
            cells |= {name: None for name, cell in cells.items() if cell == ""}
        is_bad = {
            "DUE": stored["DUE"] == BAD_DATE and self.fields["DUE"].column_type != TEXT,
            "NETWR": amount != round(amount, self.base.amount_decimals),
        }
        if any(is_bad.values()) and "bad_values" not in self.run.values:
            return None
        return cells | {name: None for name in is_bad if is_bad[name]} | {SOFT_DELETE_COLUMN: None}

    def convert_rows(self, stored_rows):
        """Without the rejected rows. Columns that the run does not load keep their cells."""
        rows = {}
        for key, stored in stored_rows.items():
            if cells := self.convert_row(stored):
                old_row = self.base.rows.get(key)
                rows[key] = Row(old_row.cells if old_row else {}, stored).set_cells(cells)
        return rows

    def check_compatibility(self):
        copy, run = self.copy, self.run
        if run.is_verify and copy.columns is None:
            self.add_failure("no target", TARGET_STATUS)
        if run.mode != "replace" and run.unread_columns == "unset" and "NAME1" in (copy.columns or ()):
            has_names = any(row.cells.get("NAME1") for row in copy.rows.values() if self.is_own_client(row))
            self.add_failure("unread column", USAGE_STATUS, has_names)
        if not self.retains_rows:
            return
        if self.scale != copy.scale:
            self.add_failure("another scale", USAGE_STATUS)
        if self.base.value_format != copy.value_format:
            self.add_failure("another value format", DATA_STATUS)

    def exceeds_explicit_limit(self, lost_count):
        return isinstance(self.run.max_deletes, int) and lost_count > self.run.max_deletes

    def check_replace_limit(self):
        old_count, lost_count = len(self.copy.rows), len(self.copy.rows) - len(self.rows)
        is_counted = self.is_table or self.target_name.endswith(FILE_TABLES)
        loses_most = is_counted and lost_count >= 100 and 2 * lost_count > old_count
        exceeds_default = self.run.max_deletes is None and (lost_count == old_count > 0 or loses_most)
        if exceeds_default or self.exceeds_explicit_limit(lost_count):
            self.add_failure("delete limit of a replace", DATA_STATUS)

    def check_append(self):
        if self.loaded.keys() & self.copy.rows.keys():
            self.add_failure("duplicate key", TARGET_STATUS)
            self.add_failure("duplicate key that the database allows", DATA_STATUS, is_required=False)

    def list_owned_keys(self, rows):
        """The rows that the run deletes unless SAP has them and they meet its condition."""
        condition = self.run.condition
        return [
            key
            for key, row in rows.items()
            if self.is_own_client(row)
            and SOFT_DELETE_COLUMN not in row.cells
            and condition.matches_without_subquery(row.stored, self.snapshot, self.scale)
            and (
                self.base.subquery
                or self.is_selected(row.stored)
                or (key not in self.sap_rows and self.is_in_range(row.stored))
            )
        ]

    def reconcile(self):
        run, old_rows = self.run, self.base.rows
        is_exact = bool(run.deletes) or run.is_verify
        has_groups = run.changes in ("changed_with", "changed_docs")
        owned_keys = self.list_owned_keys(old_rows)
        keys = [key for key in owned_keys if self.is_in_range(old_rows[key].stored)]
        # Rows whose date has left the range are updated.
        moved = self.convert_rows(
            {k: self.selected[k] for k in keys if k in self.selected.keys() - self.loaded}
        )
        is_soft = run.deletes == "mark" or SOFT_DELETE_COLUMN in (self.copy.columns or ())
        deleted = {
            key: old_rows[key].set_cells({SOFT_DELETE_COLUMN: True}) if is_soft else None
            for key in keys
            if key not in self.selected and (is_exact or has_groups)
        }
        if is_exact:
            self.rows = {key: row for key, row in (self.rows | moved | deleted).items() if row}
        else:
            self.alternatives = {key: [row] for key, row in (moved | deleted).items()}
        if run.window and not run.allows_bad_rows and not all(map(self.convert_row, self.selected.values())):
            self.add_failure("a bad row has left the range", DATA_STATUS, is_required=False)
        is_lossy = (is_exact or has_groups or run.window) and self.has_lossy_condition()
        if is_lossy:
            self.allow_undecidable_rows(deleted)
        if run.mode != "verify":
            self.check_delete_limit(len(deleted), len(owned_keys), is_exact and not is_lossy, has_groups)

    def check_delete_limit(self, deleted_count, owned_count, is_exact, has_groups):
        if self.exceeds_explicit_limit(deleted_count):
            self.add_failure("delete limit", DATA_STATUS, is_exact)
        elif self.run.max_deletes is None and deleted_count > owned_count // 10:
            # A load by windows counts its new rows too, and the items of changed headers have a higher limit.
            new_count = len(self.loaded) if self.run.window else 0
            is_required = is_exact and not has_groups and deleted_count > (owned_count + new_count) // 10
            self.add_failure("default delete limit", DATA_STATUS, is_required)

    def list_condition_fields(self):
        return self.run.condition.list_field_names() + ["BUDAT"] * bool(self.run.window)

    def has_lossy_condition(self):
        may_hold_bad_values = any("bad_values" in names for names in self.base.value_options)
        return any(
            self.fields[name].is_lossy or (may_hold_bad_values and name not in KEY_NAMES)
            for name in self.list_condition_fields()
        )

    def allow_undecidable_rows(self, deleted_keys):
        """Where the cells do not tell which rows met the condition, a run may refuse, but never guess."""
        self.add_failure("undecidable condition", USAGE_STATUS, is_required=False)
        for key, row in self.convert_rows(self.sap_rows).items():
            old_row = self.base.rows.get(key)
            if old_row and key in self.selected and self.run.window:
                self.alternatives.setdefault(key, []).append(row)
            if key in deleted_keys and all(
                row.cells.get(name) == old_row.cells.get(name) for name in self.list_condition_fields()
            ):
                self.alternatives.setdefault(key, []).append(old_row)

    def get_difference_counts(self):
        """The range of the number of rows that `verify` lists."""
        min_count = max_count = 0
        for key in self.copy.rows.keys() | self.rows.keys():
            old_row, rows = self.copy.rows.get(key), [self.rows.get(key), *self.alternatives.get(key, [])]
            differs = [(row and row.cells) != (old_row and old_row.cells) for row in rows]
            min_count, max_count = min_count + all(differs), max_count + any(differs)
        # Normalized cells do not tell 25 from 25.00, but text does.
        spellings = {names & {"decimals", "timestamps"} for names in self.base.value_options}
        if (self.is_text_file or self.is_table) and len(spellings) > 1:
            max_count += len(self.copy.rows)
        return range(min_count, max_count + 1)

    def list_results(self, status):
        """The copies that a run leaves if it completes with `status`."""
        if self.required_failures:
            return []
        counts = self.get_difference_counts() if self.run.is_verify else range(1, 2)
        changed = self.copy if self.run.mode == "verify" else replace(self.base, rows=self.rows)
        is_changed = counts[-1] > 0 and status == (DIFFERS_STATUS if self.run.mode == "verify" else 0)
        return [self.copy] * (counts[0] == 0 and status == 0) + [changed] * is_changed

    def list_window_prefixes(self):
        """The copy after each of the monthly windows, which commit one by one."""
        if not self.run.window or self.run.is_verify:
            return []
        months = {key: int(normalize_timestamp(row.stored["BUDAT"])[:6]) for key, row in self.loaded.items()}
        first, last = (int(day[:6]) for day in self.run.window)
        return [
            replace(
                self.base, rows=self.base.rows | {k: self.loaded[k] for k in months if months[k] <= month}
            )
            for month in range(first, last + 1)
        ]
