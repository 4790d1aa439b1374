"""Seeded tables full of values on which SAP and SQL disagree, and queries about them."""

import datetime
import decimal

from sql_helpers import field

TEXTS = [
    *[
        "",
        "A",
        "a",
        "AB",
        "AB C",
        " A",
        "Ab",
        "B",
        "Z",
        "zz",
        "1",
        "10",
        "9",
        "_",
        "A_B",
        "A%",
        "#",
        "A#_",
        "\\",
    ],
    *[
        "it's",
        "LEFT X",
        " JOIN",
        "{x}",
        "a|b",
        "(",
        "AB\t",
        "ä",
        "Äb",
        "漢",
        "😀",
        "A😀B",
        "\uff21",
        "~",
        "ABCDEFGH",
    ],
]
# The queries also run on a plain copy, so they have no literal that Spile converts, as '10' for NUMC 4.
OTHER_TEXTS = ["ABCDEFGHI", "AA", "!", "M", "b", "%", "0"]
DATES = ["00000000", "", "00010101", "20231231", "20240101", "20240229", "20241231", "20250101", "99991231"]
TIMES = ["000000", "000001", "091615", "235959", "240000"]
MOMENTS = ["", "2024-01-01 00:00:00.0000000", "2024-01-01 00:00:00.0000005", "2024-02-29 09:16:15.1234560"]
AMOUNTS = ["0.00", "0.01", "-0.01", "1.00", "1.23", "1.24", "-12.50", "100.00", "99999.99", "-9999.99"]
NUMBERS = ["0", "1", "-1", "2", "42", "100", "2147483647", "-999"]
DIGITS = ["0000", "0001", "0010", "0042", "0100", "1000", "9999"]
UNPADDED = "42"
CUSTOMERS = ["000001", "000010", "000042", "000100", UNPADDED, "999999", "K-7", ""]
REALS = ["0", "1.5", "-1.5", "0.1", "1e+20"]
GUIDS = ["0000", "00FF", "4142", "FF00"]

# Name: the field, stored values, the type in SQL, and further literals.
COLUMNS = {
    "TXT": (field("TXT", "CHAR", 8), TEXTS, "VARCHAR", []),
    "NUM": (field("NUM", "NUMC", 4), DIGITS, "VARCHAR", ["'10000'", "'A'"]),
    "CUS": (field("CUS", "CHAR", 6, conversion_exit="ALPHA"), CUSTOMERS, "VARCHAR", ["'1000000'", "'1-'"]),
    "DAY": (
        field("DAY", "DATS", 8),
        DATES,
        "DATE",
        ["DATE '12000-01-01'", "'infinity'::DATE", "'2024-02-29'"],
    ),
    "TIM": (
        field("TIM", "TIMS", 6),
        TIMES,
        "TIME",
        ["TIME '09:16:15.5'", "make_time(24, 0, 0)", "'23:59:59.5'"],
    ),
    "AMT": (
        field("AMT", "CURR", 7, 2),
        AMOUNTS,
        "DECIMAL(7,2)",
        ["1.235", "1", "1.23e0", "1e9", "100000", "'1.24'"],
    ),
    "CNT": (
        field("CNT", "INT4", 10),
        NUMBERS,
        "INTEGER",
        ["1.5", "-0.5", "2.0", "9999999999", "'42'", "42e0"],
    ),
    "UTC": (field("UTC", "UTCLONG", 27), MOMENTS, "TIMESTAMPTZ", ["DATE '2024-01-01'"]),
    "FLT": (field("FLT", "FLTP", 16, 16), REALS, "DOUBLE", ["1", "'nan'::DOUBLE", "0.1000000001"]),
    "GID": (field("GID", "RAW", 2), GUIDS, "BLOB", ["'A'::BLOB", "'ABC'::BLOB"]),
}
KEYS = [
    field("MANDT", "CLNT", 3, key=True),
    field("ID", "NUMC", 4, key=True),
    field("TAG", "CHAR", 8, key=True),
]
INITIAL = {"NUM": "0000", "AMT": "0.00", "CNT": "0", "TIM": "000000", "FLT": "0", "GID": "0000"}


def value_in_sql(name, stored):
    """By the manual's table of types. None is a NULL in SAP's database."""
    text = INITIAL.get(name, "") if stored is None else stored
    if name == "DAY":
        return datetime.date.fromisoformat(text) if text.strip("0") else None
    if name == "TIM":
        return datetime.time.max if text == "240000" else datetime.time.fromisoformat(text)
    if name == "UTC":
        return datetime.datetime.fromisoformat(text[:26] + "+00:00") if text else None
    return {"AMT": decimal.Decimal, "CNT": int, "FLT": float, "GID": bytes.fromhex}.get(name, str)(text)


def quoted(text):
    return "'" + text.replace("'", "''") + "'"


def literal(name, stored):
    value = value_in_sql(name, stored)
    if value is None:
        return "NULL"
    if name == "GID":
        return f"from_hex('{stored}')"
    return quoted(value) if isinstance(value, str) else f"{quoted(str(value))}::{COLUMNS[name][2]}"


class QueryGenerator:
    def __init__(self, random, names):
        self.random, self.names, self.pick = random, names, random.choice

    def rows(self, count):
        keys = {(f"{self.random.randrange(60):04}", self.pick(TEXTS)) for _ in range(count)}
        return [
            {"ID": id, "TAG": tag, **{name: self.pick([*COLUMNS[name][1], None]) for name in self.names}}
            for id, tag in sorted(keys)
        ]

    def literal(self, name):
        if name in ("TAG", "TXT"):
            return quoted(self.pick(TEXTS + OTHER_TEXTS))
        if name == "ID":
            return f"'{self.random.randrange(60):04}'"
        _, stored, _, more = COLUMNS[name]
        return self.pick([*(literal(name, value) for value in stored if value != UNPADDED), *more])

    def pattern(self):
        parts = ["%", "%", "_", "A", "B", "a", " ", "0", "1", "#_", "#%", "##", "😀", "LEFT", "{", "\\", "ä"]
        return quoted("".join(self.random.choices(parts, k=self.random.randint(1, 3))).rstrip(" "))

    def test(self, of):
        name = self.pick([*self.names, "ID", "TAG"])
        column, no = f"{of}.{name}", self.pick(["", "NOT "])
        operator = self.pick(["=", "<>", "<", "<=", ">", ">="])
        several = ", ".join(self.literal(name) for _ in range(self.pick([1, 2, 6, 9])))
        text = f"{of}.{self.pick(['TXT', 'TAG', 'NUM', 'CUS'])}"
        number_type = self.pick(["INTEGER", "DOUBLE", "DECIMAL(9,1)"])
        pairs = ", ".join(f"({self.literal('ID')}, {self.literal('TAG')})" for _ in range(30))
        return self.pick(
            [
                *[f"{column} {operator} {self.literal(name)}"] * 5,
                f"{self.literal(name)} {operator} {column}",
                f"{column} {no}BETWEEN {self.literal(name)} AND {self.literal(name)}",
                *[f"{column} {no}IN ({several})"] * 2,
                f"{column} IS {no}NULL",
                f"{column} IS {no}DISTINCT FROM {self.literal(name)}",
                f"{text} {no}LIKE {self.pattern()}",
                f"{text} {no}LIKE {self.pattern()} ESCAPE '#'",
                f"{text} {no}ILIKE {self.pattern()}",
                f"{self.pick(['starts_with', 'ends_with', 'contains'])}({text}, {self.pattern()})",
                f"{text} COLLATE NOCASE {operator} {self.literal('TXT')}",
                f"{of}.TXT {operator} {of}.TAG",
                f"{of}.NUM::INTEGER {operator} {self.pick([-1, 0, 10, 42, 10000])}",
                f"TRY_CAST({of}.CUS AS BIGINT) {operator} {self.pick([-1, 1, 42, 1000000])}",
                f"{of}.AMT::{number_type} {operator} {self.pick([1, 1.2, 1.23])}",
                f"year({of}.DAY) {operator} {self.pick([0, 2024, 2025])}",
                f"{of}.DAY {operator} TIMESTAMP '2024-02-29 {self.pick(['00', '12'])}:00:00'",
                f"({of}.ID, {of}.TAG) {no}IN ({pairs})",
                f"{of}.MANDT {operator} '100'",
            ]
        )

    def condition(self, of, depth=2):
        shape = self.random.randrange(7) if depth else 0
        if shape < 3:
            return self.test(of)
        if shape == 3:
            return f"NOT ({self.condition(of, depth - 1)})"
        word = "AND" if shape == 4 else "OR"
        return f"({self.condition(of, depth - 1)} {word} {self.condition(of, depth - 1)})"

    def side(self, name, key):
        """A table expression with all columns."""
        table, where = self.pick(["sap.ZA", "sap.ZB", "sap.ZV", "near"]), self.condition("s", 1)
        rows = f"FROM {table} s WHERE {where}"
        group, kind = self.pick([key, "NUM"]), self.pick(["", "LEFT", "RIGHT", "FULL"])
        grouping = f"{self.pick(['', 'ROLLUP'])} ({key})"
        shapes = [
            *[table, f"(SELECT * {rows})"] * 3,
            f"(SELECT * {rows} UNION ALL SELECT * FROM sap.ZB)",
            f"(SELECT * FROM sap.ZA EXCEPT SELECT * {rows})",
            f"(SELECT * {rows} ORDER BY ID, TAG LIMIT 9)",
            f"(SELECT * {rows} QUALIFY row_number() OVER (PARTITION BY {group} ORDER BY ID, TAG) = 1)",
            f"(SELECT DISTINCT ON ({group}) * {rows} ORDER BY ID, TAG)",
            f"(SELECT s.* FROM near n {kind} JOIN sap.ZB s ON n.ID = s.ID AND n.TAG = s.TAG)",
            f"(SELECT {key}, min(COLUMNS(* EXCLUDE ({key}))) {rows} GROUP BY {grouping})",
        ]
        return f"{self.pick(shapes)} {name}"

    def query(self):
        keys = self.random.sample([*self.names, "ID", "ID", "TAG"], self.pick([1, 1, 2]))
        key = keys[0]
        operator = self.pick(["=", "=", "IS NOT DISTINCT FROM"])
        on = " AND ".join(f"a.{name} {operator} b.{name}" for name in keys)
        on = self.pick([on, on, on, "a.TAG = b.TXT", "a.NUM::INTEGER = b.CNT", "a.AMT = b.CNT"])
        a, b, no = self.side("a", key), self.side("b", key), self.pick(["", "NOT "])
        table, where = self.pick(["sap.ZA", "sap.ZV"]), self.condition("a")
        join, limit = self.pick(["", "", "LEFT", "RIGHT", "FULL"]) + " JOIN", self.pick([1, 7, 40])
        return self.pick(
            [
                *[f"SELECT a.ID, a.TAG, a.{key} AS v FROM {table} a WHERE {where}"] * 8,
                f"SELECT count(*) FROM (SELECT * FROM {table} a WHERE {where} LIMIT {limit})",
                *[f"SELECT a.ID, a.TAG, b.ID AS i, b.TAG AS t FROM {a} {join} {b} ON {on}"] * 3,
                f"SELECT a.ID, a.TAG FROM {a} {self.pick(['SEMI', 'ANTI'])} JOIN {b} ON {on}",
                f"SELECT a.ID, a.TAG FROM {a} WHERE a.{key} {no}IN (SELECT b.{key} FROM {b})",
                f"SELECT a.ID, a.TAG, a.{key} IN (SELECT b.{key} FROM {b}) AS v FROM {a}",
                f"SELECT a.ID, a.TAG FROM {a} WHERE {no}EXISTS (FROM {b} WHERE {on} AND a.CNT <= b.CNT)",
                f"SELECT a.ID, a.TAG, (SELECT count(*) FROM {b} WHERE {on}) AS v FROM {a}",
                f"SELECT a.ID, b.TAG, c.TXT FROM {a} JOIN {b} ON {on} JOIN sap.ZB c ON c.ID = b.ID",
                f"WITH w AS (FROM {a}) SELECT a.ID, b.TAG FROM w a JOIN w b ON {on} WHERE {where}",
            ]
        )
