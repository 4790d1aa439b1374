"""Generated queries give the same answer with push-down, without it, and on a local copy.

The copy is made in Python from what was stored, so no code of Spile's has touched it.
SPILE_SEED and SPILE_QUERIES try others and more.
"""

import os
import random

import duckdb
import pytest
from sql_generators import COLUMNS, KEYS, UNPADDED, QueryGenerator, value_in_sql
from sql_helpers import Sql

SEED = int(os.environ.get("SPILE_SEED", "1"))
QUERIES = int(os.environ.get("SPILE_QUERIES", "150"))


def digest(query):
    rows = "string_agg(r::VARCHAR, '|' ORDER BY r::VARCHAR)"
    return f"SELECT count(*), md5(coalesce({rows}, '')) FROM ({query}) r"


@pytest.mark.parametrize(
    ("settings", "arguments"),
    [
        ({"profile": "classic", "row_order": "shuffled"}, []),
        ({"profile": "class1"}, ["--semi-join", "always", "--max-values", "7"]),
        ({"profile": "class2"}, []),
        ({"profile": "hardened", "guess": "blank-escapes-ranges"}, ["--max-values", "12", "--frozen"]),
        ({"collation": "linguistic"}, ["--max-keys", "5"]),
        ({"collation": "ebcdic", "deny_tables": "DD02L"}, []),
        ({"collation": "utf8"}, []),
    ],
    ids=lambda given: "-".join(given.values()) if isinstance(given, dict) else "",
)
def test_answers_do_not_depend_on_push_down(spile, start_sandbox, tmp_path, settings, arguments):
    names = [name for name in COLUMNS if settings.get("profile") != "classic" or name not in ("FLT", "GID")]
    generator = QueryGenerator(random.Random(f"{SEED} {settings}"), names)
    box = start_sandbox(**settings)
    local = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    # As in Spile: that optimiser of DuckDB gives wrong answers to some of these queries.
    local.execute(
        "SET disabled_optimizers = 'join_filter_pushdown'; SET TimeZone = 'UTC'; ATTACH ':memory:' AS sap"
    )
    layout = ", ".join(["MANDT VARCHAR, ID VARCHAR, TAG VARCHAR", *(f"{n} {COLUMNS[n][2]}" for n in names)])
    for table, count in [("sap.ZA", 150), ("sap.ZB", 60), ("sap.ZV", 40), ("near", 12)]:
        rows = generator.rows(count)
        if table == "near":
            # A join with a number that lacks its zeros is an error.
            rows = [row for row in rows if row["CUS"] != UNPADDED]
        else:
            fields = KEYS + [COLUMNS[name][0] for name in names]
            box.create(table[4:], fields=fields, kind="VIEW" if table == "sap.ZV" else "TRANSP")
            box.insert(table[4:], rows=rows)
        local.execute(f"CREATE TABLE {table} ({layout})")
        values = [["100", row["ID"], row["TAG"], *(value_in_sql(n, row[n]) for n in names)] for row in rows]
        local.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values[0]))})", values)
    local.execute(f"COPY near TO '{tmp_path}/near.parquet'")

    expected = {}
    while len(expected) < QUERIES:
        query = generator.query()
        try:
            expected[query] = [str(value) for value in local.execute(digest(query)).fetchone()]
        except (duckdb.ConversionException, duckdb.BinderException, duckdb.InvalidInputException):
            continue
    assert sum(count != "0" for count, _ in expected.values()) > QUERIES / 2

    script = [
        "CREATE TABLE near AS FROM 'near.parquet'",
        "CREATE TABLE answers (n INTEGER, count BIGINT, digest VARCHAR)",
        *(f"INSERT INTO answers SELECT {n}, * FROM ({digest(query)})" for n, query in enumerate(expected)),
        "SELECT count, digest FROM answers ORDER BY n",
    ]
    (tmp_path / "all.sql").write_text(";\n".join(script))
    sql = Sql(spile, box, tmp_path)
    delivered = {}
    for mode in ("on", "off"):
        answers = sql("all.sql", "--push-down", mode, *arguments)
        wrong = [query for query, answer in zip(expected, answers, strict=True) if answer != expected[query]]
        assert not wrong, f"push-down {mode}, {len(wrong)} wrong, the shortest: {min(wrong, key=len)}"
        delivered[mode] = sum(scan["rows"] for scan in sql.report["scans"])
    assert delivered["on"] < 0.9 * delivered["off"]
