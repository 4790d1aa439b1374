"""A generated condition selects the same rows through --where, SQL, Python and Spark as a plain evaluation
over the sandbox's stored rows. SPILE_SEED picks other conditions."""

import operator
import os
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import pytest
import spile

SEED = int(os.environ.get("SPILE_SEED", "1"))
OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
CURRENCY_DECIMALS = {"JPY": 0, "KWD": 3}
UNIT_NAMES = {"PC": "ST"}
ORDER_TYPE_NAMES = {"OR": "TA"}
LANGUAGE_CODES = {"EN": "E", "DE": "D", "JA": "J"}
WBS_NAMES = {"P-1000-01": "P100001", "P-2000": "P200000"}
WBS_NUMBERS = {"P100001": "00000011", "P200000": "00000012"}


def pad_digits(length):
    return lambda text: [text.zfill(length), text] if text.isdigit() else [text.rstrip()]


def translate(names):
    return lambda text: [names.get(text, text.rstrip())]


@dataclass
class Column:
    """`decode` gives the value that a row's stored text stands for, and `encode` those equal to a literal."""

    definition: dict
    stored: list
    literals: list
    encode: Callable = translate({})
    decode: Callable = lambda text, row: text
    initial: tuple = ("",)
    is_quoted: bool = True


def define(type, length=0, **more):
    return {"type": type, "length": length, **more}


def decode_amount(text, row):
    return Decimal(text).scaleb(2 - CURRENCY_DECIMALS.get(row["WAERK"], 2))


def decode_inverted_date(text, row):
    return f"{99999999 - int(text):08}" if text else ""


def strip_marks(text):
    return [re.sub("[-:]", "", text)]


COLUMNS = {
    "LOEKZ": Column(define("CHAR", 1), ["", "L", "X", None], [" ", "", "L", "X"]),
    "WAERK": Column(define("CUKY", 5), ["EUR", "JPY", "KWD", "", None], ["EUR", "JPY", "EUR "]),
    "KUNNR": Column(
        define("CHAR", 10, conversion_exit="ALPHA"),
        ["0000001044", "1044", "0000001055", "0000000007", "WALK-IN", "", None],
        ["1044", "0000001044", "1055", "7", "WALK-IN", " "],
        pad_digits(10),
    ),
    "MATNR": Column(
        define("CHAR", 40, conversion_exit="MATN1"),
        ["42".zfill(18), "42", "PUMP"],
        ["42", "PUMP"],
        pad_digits(18),
    ),
    "POSNR": Column(
        define("NUMC", 6),
        ["000010", "000020", "000000", None],
        ["10", "000020", "0"],
        lambda text: [text.zfill(6)],
        initial=("000000",),
    ),
    "SPRAS": Column(
        define("LANG", 1, conversion_exit="ISOLA"),
        ["E", "D", "J"],
        ["EN", "DE", "J"],
        translate(LANGUAGE_CODES),
    ),
    "MEINS": Column(
        define("UNIT", 3, conversion_exit="CUNIT"),
        ["ST", "KG", None],
        ["PC", "ST", "KG"],
        translate(UNIT_NAMES),
    ),
    "AUART": Column(
        define("CHAR", 4, conversion_exit="AUART"),
        ["TA", "RE"],
        ["OR", "TA", "RE"],
        translate(ORDER_TYPE_NAMES),
    ),
    "POSID": Column(
        define("CHAR", 24, conversion_exit="ABPSN"),
        list(WBS_NUMBERS),
        [*WBS_NAMES, "P100001"],
        translate(WBS_NAMES),
    ),
    "PROJK": Column(
        define("NUMC", 8, conversion_exit="ABPSP"),
        [*WBS_NUMBERS.values(), "00000000"],
        [*WBS_NAMES, "11"],
        lambda text: [WBS_NUMBERS[WBS_NAMES[text]] if text in WBS_NAMES else text.zfill(8)],
        initial=("00000000",),
    ),
    "GDATU": Column(
        define("CHAR", 8, conversion_exit="INVDT"),
        ["79759898", "79759384", "79768768", ""],
        ["2024-01-01", "20240615", "2023-12-31"],
        strip_marks,
        decode_inverted_date,
    ),
    "AUGDT": Column(
        define("DATS"),
        ["20240229", "20240301", "99991231", "00000000", "", None],
        ["2024-02-29", "2024-03-01", "2025-01-01"],
        strip_marks,
        lambda text, row: text if text.strip("0") else None,
        initial=(None,),
    ),
    "UZEIT": Column(
        define("TIMS"),
        ["000000", "091615", "235959", "240000", "", None],
        ["00:00:00", "09:16:15", "091615", "23:59:59", "24:00:00"],
        strip_marks,
        lambda text, row: text or None,
        initial=("000000", None),
    ),
    "NETWR": Column(
        define("CURR", 13, decimals=2, ref_table="ZCOND", ref_field="WAERK"),
        ["25.00", "2500.00", "10.05", "-25.00", "0.00", "99999999999.99", None],
        ["25", "2500", "1000", "2.5", "1.005", "0", "-100", "9999999999999"],
        lambda text: [Decimal(text)],
        decode_amount,
        initial=(0,),
        is_quoted=False,
    ),
    "RATIO": Column(
        define("FLTP", 16),
        ["0.5", "1.5", "-2.25", "3", "1e+20", None],
        ["0.5", "1.25", "-2.25", "3", "1e18"],
        lambda text: [float(text)],
        lambda text, row: float(text),
        initial=(0,),
        is_quoted=False,
    ),
}
NULL_TEXTS = {"DATS": "00000000", "TIMS": "000000", "CURR": "0", "FLTP": "0"}


@dataclass
class Condition:
    """`evaluate(row, is_open_sql)` is True, False or None. Only Open SQL orders initial dates and times."""

    text: str
    evaluate: Callable


def make_predicate(generator, names):
    name = generator.choice(names)
    column = COLUMNS[name]
    first, second = generator.choices(column.literals, k=2)
    quote = repr if column.is_quoted else str

    def on_value(text, test):
        def evaluate(row, is_open_sql):
            value = row[name]
            if value is None and not is_open_sql:
                return None
            return test("" if value is None else value)

        return Condition(f"{name} {text}", evaluate)

    form = generator.choice(["=", "<>", "IN", "NOT IN", "ORDER", "ORDER", "BETWEEN", "INITIAL", "NULL"])
    negated = form in ("<>", "NOT IN") or (form in ("INITIAL", "NULL") and generator.random() < 0.5)
    if form == "ORDER":
        operator_text = generator.choice(list(OPERATORS))
        return on_value(
            f"{operator_text} {quote(first)}",
            lambda value: OPERATORS[operator_text](value, column.encode(first)[0]),
        )
    if form == "BETWEEN":
        low, high = column.encode(first)[0], column.encode(second)[0]
        return on_value(f"BETWEEN {quote(first)} AND {quote(second)}", lambda value: low <= value <= high)
    if form in ("IN", "NOT IN"):
        equal = column.encode(first) + column.encode(second)
        return on_value(
            f"{form} ({quote(first)}, {quote(second)})", lambda value: (value in equal) != negated
        )
    if form in ("=", "<>"):
        return on_value(f"{form} {quote(first)}", lambda value: (value in column.encode(first)) != negated)
    keyword = "NULL" if form == "NULL" and name in ("AUGDT", "UZEIT") else "INITIAL"
    values = (None,) if keyword == "NULL" else column.initial
    return Condition(
        f"{name} IS {'NOT ' if negated else ''}{keyword}", lambda row, _: (row[name] in values) != negated
    )


def make_condition(generator, names, depth=0):
    if depth == 2 or generator.random() < 0.45:
        return make_predicate(generator, names)
    left, right = (make_condition(generator, names, depth + 1) for _ in range(2))
    word, decisive = generator.choice([("AND", False), ("OR", True)])
    negated = generator.random() < 0.25

    def evaluate(row, is_open_sql):
        results = [left.evaluate(row, is_open_sql), right.evaluate(row, is_open_sql)]
        result = decisive if decisive in results else None if None in results else not decisive
        return result if result is None else result != negated

    return Condition(f"{'NOT ' if negated else ''}({left.text} {word} {right.text})", evaluate)


class ConditionTable:
    def __init__(self, box, profile):
        self.box = box
        # Only ET_DATA carries a float exactly.
        self.names = [name for name in COLUMNS if name != "RATIO" or profile != "classic"]
        generator = random.Random(SEED)
        key = [define("CLNT", 3, name="MANDT", key=True), define("INT4", 10, name="ID", key=True)]
        box.create(
            "ZCOND", fields=[*key, *({"name": name, **COLUMNS[name].definition} for name in self.names)]
        )
        rows = [[n, *(generator.choice(COLUMNS[name].stored) for name in self.names)] for n in range(150)]
        box.insert("ZCOND", rows=[["100", *row] for row in rows])
        box.create(
            "PRPS", fields=[define("NUMC", 8, name="PSPNR", key=True), define("CHAR", 24, name="POSID")]
        )
        box.insert("PRPS", rows=[{"PSPNR": number, "POSID": name} for name, number in WBS_NUMBERS.items()])
        self.rows = [self.decode_row(row) for row in box.rows("ZCOND")]

    def decode_row(self, stored):
        texts = {}
        for name in self.names:
            type, length = COLUMNS[name].definition["type"], COLUMNS[name].definition["length"]
            null_text = "0" * length if type == "NUMC" else NULL_TEXTS.get(type, "")
            texts[name] = null_text if stored[name] is None else stored[name]
        return {"ID": int(stored["ID"]), **{name: COLUMNS[name].decode(texts[name], texts) for name in texts}}

    def generate_conditions(self, count):
        generator = random.Random(SEED)
        return [make_condition(generator, self.names) for _ in range(count)]

    def get_expected_ids(self, condition, is_open_sql):
        return [row["ID"] for row in self.rows if condition.evaluate(row, is_open_sql)]


@pytest.fixture(scope="module", params=["class2", "classic"])
def table(request):
    with spile.sandbox(request.param) as box:
        yield ConditionTable(box, request.param)
        assert box.counters()["dumps"] == 0


def run_for_ids(binary, table, *arguments):
    result = subprocess.run(
        [binary, *arguments, "--sap", table.box.url], env=table.box.env, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return sorted(map(int, result.stdout.split()[1:]))


def test_where_selects_the_expected_rows(binary, table):
    for condition in table.generate_conditions(60):
        actual = run_for_ids(binary, table, "read", "ZCOND", "--fields", "ID", "--where", condition.text)
        assert actual == table.get_expected_ids(condition, True), condition.text


@pytest.mark.parametrize("options", [{}, {"max_values": 3, "page_rows": 40}])
def test_python_selects_the_expected_rows(table, options):
    partial_results = 0
    with table.box.connect(**options) as sap:
        for condition in table.generate_conditions(300):
            expected = table.get_expected_ids(condition, True)
            actual = sap.read("ZCOND", "ID", where=condition.text).to_arrow()["ID"].to_pylist()
            assert sorted(actual) == expected, condition.text
            partial_results += 0 < len(expected) < len(table.rows)
    assert partial_results > 200


def test_sql_selects_the_expected_rows(binary, table):
    for condition in table.generate_conditions(60):
        actual = run_for_ids(binary, table, "sql", f"SELECT ID FROM sap.ZCOND WHERE {condition.text}")
        assert actual == table.get_expected_ids(condition, False), condition.text


def test_spark_selects_the_expected_rows(spark, table):
    frame = (
        spark.read.format("spile")
        .options(sap=table.box.url, password=table.box.password, splits=1)
        .load("ZCOND")
    )
    # Spark's grammar has no IS INITIAL.
    conditions = [each for each in table.generate_conditions(100) if "INITIAL" not in each.text]
    results = frame.selectExpr("ID", *(each.text for each in conditions)).orderBy("ID").collect()
    for index, condition in enumerate(conditions, 1):
        actual = [row["ID"] for row in results if row[index]]
        assert actual == table.get_expected_ids(condition, False), condition.text
    # As filters, they also go to SAP.
    for condition in conditions[:6]:
        actual = sorted(row["ID"] for row in frame.filter(condition.text).select("ID").collect())
        assert actual == table.get_expected_ids(condition, False), condition.text


def test_spark_converts_literals_wherever_the_column_goes(spark, table):
    frame = (
        spark.read.format("spile")
        .options(sap=table.box.url, password=table.box.password, splits=1)
        .load("ZCOND")
    )
    frame.createOrReplaceTempView("conditions")
    expected = [row["ID"] for row in table.rows if row["KUNNR"] in ("0000001044", "1044")]
    for query in [
        "WITH c AS (SELECT ID, KUNNR AS customer FROM conditions) SELECT ID FROM c WHERE '1044' = customer",
        "SELECT ID FROM conditions WHERE ID IN (SELECT ID FROM conditions WHERE KUNNR <=> '1044')",
    ]:
        assert sorted(row["ID"] for row in spark.sql(query).collect()) == expected

    with pytest.raises(Exception, match="client '200'.*client '100'"):
        frame.filter("MANDT = '200'")
    with pytest.raises(Exception, match="LOEKZ LIKE 'L%'"):
        frame.filter("LOEKZ LIKE 'L*'")
    customers = spark.sql("SELECT explode(array('1044', '0000001055')) AS number")
    with pytest.raises(Exception, match="without their leading zeros"):
        frame.join(customers, customers.number == frame.KUNNR).collect()
