"""Draws tables and views, and computes their rows in a DuckDB that no code of Spile's has touched."""

import json
import re
from dataclasses import dataclass

import duckdb
import pyarrow as pa
from jobs.helpers import compute_hash
from sql_generators import COLUMNS, DIGITS, KEYS, UNPADDED, QueryGenerator, literal, value_in_sql
from sql_helpers import field

# Valid in SQL and in a section's `where`, by the field that each names.
CONDITIONS = {
    "ID": ["ID < '0040'", "ID BETWEEN '0010' AND '0050'"],
    "NUM": [f"NUM <> '{digits}'" for digits in DIGITS],
    "TXT": ["TXT <> ''", "TXT NOT LIKE 'A%'"],
    "CNT": ["CNT >= 0", "CNT IN (0, 1, 42, -999)"],
    "AMT": ["AMT < 1.24"],
    "DAY": ["DAY >= '2024-01-01'"],
}
MASKS = {"hash": compute_hash, "redact": lambda text: text and "***", "null": lambda _: None}
ROW_COUNTS = {"ZA": 90, "ZB": 40, "ZV": 30}


@dataclass
class View:
    name: str
    settings: dict  # of its section
    columns: dict  # the name of each field's column
    table: str | None = None  # None for a query view
    masks: dict | None = None

    @property
    def is_incremental(self):
        return "changed-by" in self.settings

    @property
    def is_frozen(self):
        return "cache" in self.settings and not self.is_incremental


class ParameterGenerator(QueryGenerator):
    """Writes some literals as «INDEX», which selects the literal and its value in `parameters`."""

    def __init__(self, random, names):
        super().__init__(random, names)
        self.parameters = []

    def literal(self, name):
        if name not in COLUMNS or self.random.random() < 0.6:
            return super().literal(name)
        stored = self.pick([value for value in COLUMNS[name][1] if value != UNPADDED])
        self.parameters.append((literal(name, stored), value_in_sql(name, stored)))
        return f"«{len(self.parameters) - 1}»"


@dataclass
class Query:
    text: str
    parameters: list
    view_names: set
    expected: pa.Table


class PublicationModel:
    """ZA is published as it is, ZB only through views, and ZV with a section of its own."""

    def __init__(self, random, box, field_names):
        self.random, self.box = random, box
        self.generator = QueryGenerator(random, field_names)
        self.types = dict.fromkeys(["MANDT", "ID", "TAG"], "VARCHAR")
        self.types |= {name: COLUMNS[name][2] for name in field_names} | {"CHANGED": "DATE"}
        fields = [*KEYS, *(COLUMNS[name][0] for name in field_names), field("CHANGED", "DATS", 8)]
        fields = [each | {"description": f"Value of {each['name']}"} for each in fields]
        for table, row_count in ROW_COUNTS.items():
            box.create(table, fields=fields, kind="VIEW" if table == "ZV" else "TRANSP")
            box.insert(table, rows=[row | {"CHANGED": "20200101"} for row in self.generator.rows(row_count)])
        self.database = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
        # As in Spile: that optimiser of DuckDB gives wrong answers to some of these queries.
        self.database.execute("SET disabled_optimizers = 'join_filter_pushdown'; SET TimeZone = 'UTC'")
        self.database.execute("ATTACH ':memory:' AS sap")
        all_columns = {name: name for name in self.types}
        self.views = [View(table, {}, all_columns, table, {}) for table in ("ZA", "ZB")]
        self.views.append(self.draw_table_view("ZV", "ZV", random.choice(["live", "cached"])))
        for mode in ("live", "cached", "incremental"):
            self.views.append(self.draw_table_view(mode, random.choice(["ZA", "ZB"]), mode))
        self.views.append(self.draw_table_view("other_live", self.views[3].table, "live"))
        self.load_tables(self.views)
        for name in ("first_query", "second_query"):
            self.views.append(self.draw_query_view(name))
        self.published = [view for view in self.views if view.name != "ZB"]

    def draw_table_view(self, name, table, mode):
        random, value_names = self.random, self.generator.names
        settings = {} if name == table else {"source": table}
        settings |= {
            "cached": {"cache": "1h"},
            "incremental": {"cache": "500ms", "changed-by": "CHANGED"},
        }.get(mode, {})
        field_names = list(self.types)
        if random.random() < 0.4:
            excluded = random.sample(value_names, 2)
            field_names = [each for each in field_names if each not in excluded]
            settings |= random.choice([{"fields": ",".join(field_names)}, {"exclude": ",".join(excluded)}])
        masks = {}
        for each in random.sample(["TAG", "TXT", "CUS", random.choice(value_names)], random.randrange(3)):
            masks[each] = random.choice(
                {"TAG": ["hash"], "TXT": list(MASKS), "CUS": list(MASKS)}.get(each, ["null"])
            )
        if masks:
            settings["mask"] = ",".join(map("=".join, masks.items()))
        if random.random() < 0.6:
            # Deleted rows can be found only if the copy has the clear values of the condition's fields.
            clear_names = set(field_names) - set(masks)
            candidates = [each for each in CONDITIONS if each in clear_names or mode != "incremental"]
            parts = [
                random.choice(CONDITIONS[each]) for each in random.sample(candidates, random.randint(1, 2))
            ]
            settings["where"] = random.choice([" AND ", " OR "]).join(parts)
        columns = {each: each for each in field_names}
        if random.random() < 0.3:
            settings["column-names"] = "descriptions"
            columns = {each: f"value_of_{each.lower()}" for each in field_names}
        if renames := {
            each: f"the_{each.lower()}" for each in random.sample(field_names, random.randrange(3))
        }:
            settings["rename"] = ",".join(map("=".join, renames.items()))
        return View(name, settings, columns | renames, table, masks)

    def format_source(self, view):
        """A table expression with a column for each field, which is null if `view` lacks it."""
        if list(view.columns.values()) == list(self.types) and not view.masks:
            return f"sap.{view.name}"
        expressions = {name: view.columns.get(name, f"NULL::{kind}") for name, kind in self.types.items()}
        # Spile rejects the equality of a masked column with a clear value. It does not trace a CASE, which
        # DuckDB's optimizer then removes.
        expressions |= {name: f"CASE WHEN true THEN {expressions[name]} END" for name in view.masks or {}}
        columns = [f"{expression} AS {name}" for name, expression in expressions.items()]
        return f"(SELECT {', '.join(columns)} FROM sap.{view.name})"

    def draw_query_view(self, name):
        first, second = (self.format_source(self.random.choice(self.views)) for _ in range(2))
        query = self.random.choice(
            [
                f"SELECT * FROM {first} a WHERE {self.generator.condition('a', 1)}",
                f"SELECT a.* REPLACE (b.TXT AS TXT) FROM {first} a JOIN {second} b USING (ID, TAG)",
                f"SELECT * FROM {first} a WHERE ID IN (SELECT ID FROM {second} b WHERE CNT > 0)",
            ]
        )
        try:
            self.database.execute(f"CREATE OR REPLACE VIEW sap.{name} AS {query}; FROM sap.{name}").fetchall()
        except (duckdb.ConversionException, duckdb.BinderException, duckdb.InvalidInputException):
            return self.draw_query_view(name)
        return View(name, {"query": query}, {each: each for each in self.types})

    def format_config(self):
        lines = ['publish = "ZA"', 'state = "state"']
        for view in self.views[2:]:
            lines.append(f"[tables.{view.name}]")
            lines += [
                f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in view.settings.items()
            ]
        return "\n".join(lines) + "\n"

    def load_tables(self, views):
        """Computes the table views among `views` from the rows that the sandbox stores now."""
        for view in (each for each in views if each.table):
            rows, columns = self.box.rows(view.table), {}
            for name in self.types:
                columns[name] = [
                    value_in_sql("DAY" if name == "CHANGED" else name, row[name]) for row in rows
                ]
                columns[f"masked_{name}"] = list(
                    map(MASKS.get(view.masks.get(name), lambda value: value), columns[name])
                )
            self.database.register("stored", pa.table(columns))
            selection = ", ".join(
                f"masked_{name}::{self.types[name]} AS {column}" for name, column in view.columns.items()
            )
            query = f"SELECT {selection} FROM stored WHERE {view.settings.get('where', 'true')}"
            self.database.execute(f"CREATE OR REPLACE TABLE sap.{view.name} AS {query}")

    def write_rows(self):
        today = self.box.clock()["system"][:8]
        for table in ROW_COUNTS:
            keys = [
                {"ID": row["ID"], "TAG": row["TAG"]} for row in self.random.sample(self.box.rows(table), 8)
            ]
            for key in keys[:3]:
                self.box.remove(table, match=key)
            updates = [self.generator.rows(1)[0] | key for key in keys[3:]]
            self.box.upsert(
                table, rows=[row | {"CHANGED": today} for row in updates + self.generator.rows(5)]
            )
        self.load_tables([view for view in self.views if not view.is_frozen])

    def make_scan(self, view):
        text = f"FROM sap.{view.name}"
        return Query(text, [], {view.name}, self.database.execute(text).to_arrow_table())

    def draw_query(self):
        generator = ParameterGenerator(self.random, self.generator.names)
        views = {name: self.random.choice(self.published) for name in ("sap.ZA", "sap.ZB", "sap.ZV", "near")}
        template = re.sub(
            "|".join(views), lambda match: self.format_source(views[match[0]]), generator.query()
        )
        parameters = [generator.parameters[int(index)] for index in re.findall(r"«(\d+)»", template)]
        try:
            model_text = re.sub(r"«(\d+)»", lambda match: generator.parameters[int(match[1])][0], template)
            expected = self.database.execute(model_text).to_arrow_table()
        except (duckdb.ConversionException, duckdb.BinderException, duckdb.InvalidInputException):
            return self.draw_query()
        text = re.sub(r"«\d+»", "?", template)
        if self.random.random() < 0.5:
            text = re.sub(r" = (b\.\w+)", r" = sap_keys(\1)", text)
        return Query(text, [value for _, value in parameters], set(re.findall(r"sap\.(\w+)", text)), expected)
