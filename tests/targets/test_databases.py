"""Tables that Spile creates, and existing tables that determine the conversion."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest
from target_helpers import rows as data
from target_helpers.fixtures import for_targets
from target_helpers.rows import field, make_pairs, table
from target_helpers.servers import PASSWORD
from target_helpers.targets import DATABASES

NATIVE = ["sqlite", "duckdb", "postgresql", "mysql"]
SQL = [name for name in DATABASES if name != "bigquery"]


@for_targets(*DATABASES)
def test_delete_where_replaces_only_the_rows_that_match(target):
    target.load(make_pairs([("a", "1"), ("b", "2"), ("c", "2")]))
    report = target.load(make_pairs([("c", "3")]), delete_where="VAL = '2' OR ID = 'x' -- the second year")
    assert (report["replaced"], target.rows()) == (2, [("a", "1"), ("c", "3")])
    assert "--delete-where" in target.load(make_pairs([]), delete_where="NOSUCH = 1", status=2)
    assert "empty" in target.load(make_pairs([]), delete_where=" ", status=2)
    assert len(target.rows()) == 2


@pytest.mark.parametrize("mode", ["replace", "append", "merge"])
@for_targets(*DATABASES)
def test_the_delete_limit_counts_the_rows_that_match_delete_where(target, mode):
    old = [(f"{i:04}", "ab"[i >= 120]) for i in range(500)]
    target.load(make_pairs(old))
    options = {"mode": mode, "delete_where": "VAL = 'a'"}
    for count in (0, 20):
        assert "120 rows of" in target.load(make_pairs(old[:count]), status=7, **options)
    target.load(make_pairs(old[:119]), max_deletes=0, status=7, **options)
    assert target.rows() == old
    report = target.load(make_pairs(old[:21]), **options)
    assert (report["replaced"], report["updated"], target.rows()) == (120, 0, old[:21] + old[120:])
    target.load(make_pairs([]), mode=mode, delete_where="VAL = 'c'")


@for_targets("sqlite", "duckdb", "postgresql", "odbc-postgresql", "bigquery")
def test_truncate_is_atomic_and_keeps_the_delete_limit(target):
    old = [(f"{i:04}", "old") for i in range(300)]
    target.load(make_pairs(old), replace_method="truncate")
    assert "300 rows of" in target.load(make_pairs(old[:2]), replace_method="truncate", status=7)
    assert target.rows() == old
    report = target.load(make_pairs(old[:200]), replace_method="truncate")
    assert (report["replaced"], target.rows()) == (300, old[:200])


@for_targets("postgresql")
def test_truncate_leaves_no_dead_rows_and_spares_hidden_and_referenced_ones(target):
    for method, position in (("delete", "(0,1)"), ("delete", "(0,2)"), ("truncate", "(0,1)")):
        target.load(make_pairs([("a", "1")]), replace_method=method)
        assert target.sql("SELECT ctid::text FROM zt") == [(position,)]
    target.sql("CREATE TABLE notes (id VARCHAR(10) REFERENCES zt)")
    target.sql("ALTER TABLE zt ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    message = target.load(make_pairs([("b", "2")]), replace_method="truncate", status=8)
    assert "row-level security" in message and "foreign key of notes" in message


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("mysql", {}, "cannot be rolled back"),
        ("odbc-generic", {}, "cannot be rolled back"),
        ("sqlite", {"mode": "merge"}, "--mode merge"),
        ("sqlite", {"mode": "append"}, "--mode append"),
        ("sqlite", {"delete_where": "ID = 'a'"}, "--delete-where"),
    ],
    indirect=["target"],
)
def test_truncate_is_rejected_where_it_could_lose_rows(target, options, cause):
    assert cause in target.load(make_pairs([]), replace_method="truncate", status=2, **options)


@for_targets(*DATABASES)
def test_appending_a_duplicate_key_rolls_back(target):
    target.load(make_pairs([("a", "1")]))
    assert "--mode merge" in target.load(
        make_pairs([("b", "2"), ("a", "2")]), mode="append", status=7 if target.dialect == "bigquery" else 8
    )
    assert target.rows() == [("a", "1")]


@for_targets(*SQL)
def test_views_indexes_and_other_columns_survive_a_load(target):
    target.sql("CREATE TABLE ZT (val VARCHAR(9), Id VARCHAR(9) PRIMARY KEY, note VARCHAR(9) DEFAULT 'new')")
    target.sql("CREATE VIEW seen AS SELECT id, val, note FROM ZT")
    target.sql("CREATE INDEX by_val ON ZT (val)")
    notes = target.load(make_pairs([("a", "1")]))["notes"]
    assert [note for note in notes if note.endswith("keep their defaults: note")]
    target.sql("UPDATE ZT SET note = 'mine'")
    target.load(make_pairs([("a", "2"), ("b", "2")]), mode="merge")
    assert sorted(target.sql("SELECT * FROM seen")) == [("a", "2", "mine"), ("b", "2", "new")]
    target.sql("DROP INDEX by_val" + (" ON ZT" if target.dialect == "mysql" else ""))


@for_targets(*DATABASES)
def test_new_fields_are_reported_and_added_on_request(target):
    rows = data.make_extreme_values()
    target.load(rows.select(["ID"]))
    assert "no column for /BIC/ZAMOUNT, ORDER" in target.load(rows)["notes"][0]
    assert {len(row) for row in target.rows()} == {1}
    target.load(rows, add_fields="true")
    assert target.rows(typed_as=rows) == data.normalize_rows(data.to_tuples(rows))


@for_targets(*SQL)
def test_values_are_converted_to_the_target_column_types(target):
    stamp = "DATETIME" if target.dialect == "mysql" else "TIMESTAMP"
    target.sql(
        f"CREATE TABLE ZT (id INTEGER PRIMARY KEY, d DATE, s {stamp}, p {stamp}, n DECIMAL(9,5), "
        "t VARCHAR(6), dt VARCHAR(8), h VARCHAR(4), di INTEGER, must DATE NOT NULL, bic_z BIGINT)"
    )
    fields = [
        field("ID", "NUMC", 4, key=True), field("D", "CHAR", 8), field("S", "CHAR", 14),
        field("P", "DEC", 15), field("N", "CHAR", 12), field("T", "TIMS", 6), field("DT", "DATS", 8),
        field("H", "RAW", 2), field("DI", "DATS", 8), field("MUST", "DATS", 8), field("/BIC/Z", "INT2", 5),
    ]  # fmt: skip
    day, end_of_day = dt.date(2026, 3, 1), dt.time(23, 59, 59, 999999)
    rows = [
        (
            "0001",
            "20260301",
            "20260301091615",
            Decimal(20260301091615),
            " 3.07500-",
            dt.time(9, 16, 15),
            day,
            b"\n\xff",
            day,
            day,
            7,
        ),
        ("0002", "00000000", "", Decimal(0), "", end_of_day, None, None, None, None, -7),
    ]
    target.load(table(fields, rows))
    found = [
        [
            value if value is None else str(value).rstrip("0") if i == 4 else str(value)
            for i, value in enumerate(row)
        ]
        for row in target.rows()
    ]
    timestamp = "2026-03-01 09:16:15"
    assert found == [
        [
            "1",
            "2026-03-01",
            timestamp,
            timestamp,
            "-3.075",
            "091615",
            "20260301",
            "0AFF",
            "20260301",
            "2026-03-01",
            "7",
        ],
        ["2", None, None, None, None, "240000", "00000000", None, None, "0001-01-01", "-7"],
    ]


@for_targets("postgresql", "mysql", "odbc-postgresql", "odbc-generic", "sqlite")
def test_a_value_that_does_not_fit_is_a_row_error(target):
    target.sql("CREATE TABLE ZT (id VARCHAR(10) PRIMARY KEY, val VARCHAR(3), n DECIMAL(5,1))")
    fields = [field("ID", "CHAR", 10, key=True), field("VAL", "CHAR", 9), field("N", "DEC", 9, 2)]
    rows = table(
        fields,
        [("a", "äöü", Decimal("1.50")), ("b", "abcd", 0), ("c", "", Decimal("1.25")), ("d", "", 10000)],
    )
    assert "VAL of ID = 'b'" in target.load(rows, status=7)
    assert target.rows() == []
    rejected = target.load(rows, max_errors=-1)["rejected"]
    assert [text.split(": ")[1].split("; ")[0] for text in rejected] == [
        '"abcd" is longer than the column\'s 3 characters',
        '"1.25" has more than the column\'s 1 decimals',
        '"10000.00" is too large for the column',
    ]
    assert target.rows() == [("a", "äöü", 1.5)]
    target.load(rows, max_errors=-1, bad_values="null")
    assert target.rows()[1:3] == [("b", None, 0), ("c", "", None)]


@for_targets("sqlite")
def test_sqlite_rejects_digits_that_its_numbers_would_lose(target):
    target.sql("CREATE TABLE zt (n DECIMAL(31,2))")
    rows = table([field("N", "DEC", 31, 2)], [(Decimal("12345678901234567.89"),)])
    assert "15 digits" in target.load(rows, status=7)


@for_targets(*NATIVE)
def test_blank_null(target):
    target.sql("CREATE TABLE ZT (id VARCHAR(10) NOT NULL, val VARCHAR(9))")
    target.load(make_pairs([("", "")]), blank="null")
    assert target.rows() == [(" ", None)]


@for_targets(*NATIVE)
def test_a_merge_without_a_required_column_fails_with_the_fix(target):
    target.sql("CREATE TABLE ZT (id VARCHAR(10) PRIMARY KEY, val VARCHAR(9), extra VARCHAR(9) NOT NULL)")
    assert "let that column take NULL" in target.load(make_pairs([("a", "b")]), mode="merge", status=8)
    assert target.rows() == []


@for_targets(*DATABASES)
def test_a_null_date_in_the_key(target):
    rows = table([field("DAY", "DATS", 8, key=True), field("N", "INT4", 10)], [(None, 1)])
    for mode in ("replace", "merge"):
        target.load(rows, mode=mode)
        assert target.rows(typed_as=rows) == [(dt.date(1, 1, 1), 1)]


@for_targets(*DATABASES)
def test_u0000(target):
    notes = target.load(make_pairs([("a", "x\0y")]))["notes"]
    replaced = target.dialect == "postgresql"
    assert target.rows() == [("a", "x\ufffdy" if replaced else "x\0y")]
    assert notes == ["VAL of ID = 'a': \"x\\x00y\" holds U+0000, which is stored as U+FFFD"] * replaced


@for_targets("sqlite", "duckdb", "mysql", "odbc-mysql")
def test_a_case_insensitive_key_is_detected(target):
    collation = "utf8mb4_general_ci" if target.dialect == "mysql" else "NOCASE"
    target.sql(f"CREATE TABLE ZT (id VARCHAR(10) COLLATE {collation} PRIMARY KEY, val VARCHAR(9))")
    assert "is case-insensitive in id" in target.load(make_pairs([("D", "1")]))["notes"][0]
    assert "overwritten" in target.load(make_pairs([("d", "2")]), mode="merge", status=7)
    assert target.rows() == [("D", "1")]


@for_targets("postgresql", "mysql")
def test_a_replace_never_cascades_into_another_table(target):
    target.sql("CREATE TABLE ZT (id VARCHAR(10) PRIMARY KEY, val VARCHAR(9))")
    target.sql("CREATE TABLE notes (id VARCHAR(10), FOREIGN KEY (id) REFERENCES ZT (id) ON DELETE CASCADE)")
    assert "would also change notes" in target.load(make_pairs([("a", "1")]), status=8)
    target.load(make_pairs([("a", "1")]), mode="merge")
    target.sql("INSERT INTO notes VALUES ('a')")
    target.load(make_pairs([("a", "2")]), mode="merge")
    assert target.sql("SELECT * FROM notes") == [("a",)]


@for_targets(*NATIVE, "bigquery")
def test_a_view_is_not_a_target(target):
    target.load(make_pairs([("a", "1")]))
    target.sql("CREATE VIEW seen AS SELECT * FROM ZT")
    assert "not a table" in target.load(make_pairs([]), table="seen", status=8)
    assert target.rows() == [("a", "1")]


@for_targets("postgresql")
def test_postgresql_names_comments_grants_and_foreign_types(target):
    target.load(data.make_extreme_values())
    assert target.sql('SELECT id, "order", "/BIC/ZAMOUNT" FROM zt WHERE id = \'D\'')[0][1] == "0000000001"
    comments = "SELECT obj_description('zt'::regclass), col_description('zt'::regclass, 1)"
    assert target.sql(comments) == [("It's a test", "About ID's */ \\ value")]
    target.sql("GRANT SELECT ON zt TO PUBLIC")
    target.load(data.make_extreme_values())
    assert target.sql("SELECT has_table_privilege('public', 'zt', 'SELECT')") == [(True,)]

    target.sql(
        'CREATE TABLE "Odd.Name" (id UUID, val BYTEA, n NUMERIC, '
        "twice NUMERIC GENERATED ALWAYS AS (2 * n) STORED)"
    )
    fields = [field("ID", "RAW", 16), field("VAL", "RAW", 2), field("N", "DF34_RAW", 34)]
    target.load(table(fields, [(b"\x11" * 16, b"\\\0", "-1.5E+40")]), table='"Odd.Name"')
    assert target.sql('SELECT id::text, val, twice FROM "Odd.Name"') == [
        ("11111111-1111-1111-1111-111111111111", b"\\\0", Decimal("-3E+40"))
    ]


@for_targets("mysql")
def test_mysql_without_local_files_or_transactions(target):
    target.sql("SET GLOBAL local_infile = OFF")
    try:
        target.load(data.make_extreme_values())
    finally:
        target.sql("SET GLOBAL local_infile = ON")
    assert target.rows(typed_as=data.make_extreme_values()) == data.normalize_rows(
        data.to_tuples(data.make_extreme_values())
    )
    target.sql("CREATE TABLE plain (id VARCHAR(10)) ENGINE=MyISAM")
    assert "no transactions" in target.load(make_pairs([]), table="plain", status=8)
    target.sql("CREATE TABLE western (id VARCHAR(10), val VARCHAR(10)) CHARSET latin1")
    assert "Incorrect string value" in target.load(make_pairs([("a", "😀")]), table="western", status=8)
    assert target.sql("SELECT * FROM western") == []


@for_targets("postgresql", "mysql", "odbc-postgresql", "duckdb")
def test_a_table_of_500_columns(target):
    fields = [field(f"F{i}", "CHAR", (1, 3, 4, 10, 10, 18, 50)[i % 7], key=i < 5) for i in range(500)]
    target.load(table(fields, [["x"] * 500]))
    assert target.rows() == [("x",) * 500]


@for_targets("duckdb")
def test_a_replace_keeps_all_of_a_duckdb_definition(target):
    target.sql(
        "CREATE SCHEMA s; CREATE SEQUENCE counter; CREATE TYPE mood AS ENUM ('a', 'b'); "
        "CREATE TABLE s.\"Z T\" (id VARCHAR PRIMARY KEY, val VARCHAR COLLATE NOCASE CHECK (val <> 'x'), "
        "n INTEGER DEFAULT nextval('counter'), m mood DEFAULT 'b', twice INTEGER AS (2 * n)); "
        "COMMENT ON TABLE s.\"Z T\" IS 'It''s'; COMMENT ON COLUMN s.\"Z T\".val IS 'a value'; "
        'CREATE UNIQUE INDEX by_n ON s."Z T" (n); CREATE VIEW seen AS SELECT id, n FROM s."Z T"'
    )
    definition = (
        "SELECT sql, comment FROM duckdb_tables() UNION ALL "
        "SELECT sql, comment FROM duckdb_indexes() UNION ALL "
        "SELECT column_name || data_type, comment FROM duckdb_columns() WHERE NOT internal"
    )
    before = target.sql(definition)
    target.load(make_pairs([("a", "Q")]), table="s.z t")
    assert target.load(make_pairs([("b", "Q")]), table="s.z t")["replaced"] == 1
    assert "CHECK" in target.load(make_pairs([("c", "x")]), table="s.z t", status=8)
    assert target.sql(definition) == before
    assert target.sql("FROM seen") == [("b", 2)]
    assert target.sql("SELECT id FROM s.\"Z T\" WHERE val = 'q'") == [("b",)]


@for_targets("duckdb")
def test_a_large_duckdb_load_gets_its_key_at_the_end(target):
    rows = table(
        [field("ID", "INT4", 10, key=True), field("VAL", "STRING")], [(i, "x" * 2000) for i in range(10_000)]
    )
    definition = (
        "SELECT sql, comment FROM duckdb_tables() UNION ALL "
        "SELECT is_nullable::TEXT, comment FROM duckdb_columns() WHERE NOT internal"
    )
    target.load(rows.slice(0, 1))
    before = target.sql(definition)
    assert "--mode merge" in target.load(pa.concat_tables([rows, rows.slice(7, 1)]), status=8)
    assert len(target.rows()) == 1
    target.load(rows)
    assert (target.sql(definition), target.sql("SELECT count(*) FROM zt")) == (before, [(10_000,)])
    assert "--mode merge" in target.load(rows.slice(7, 1), mode="append", status=8)


@for_targets("duckdb")
def test_a_replaced_duckdb_table_keeps_its_key_in_dictionaries(target):
    fields = [
        field("ID", "CHAR", 30, key=True),
        field("/BIC/NR", "CHAR", 30, key=True),
        field("VAL", "CHAR", 30),
    ]
    rows = table(fields, [[f"document {i:09}"] * 3 for i in range(5000)])
    for _ in range(2):
        target.load(rows)
    stored = (
        "SELECT DISTINCT column_id, compression FROM pragma_storage_info('zt') WHERE segment_type = 'VARCHAR'"
    )
    assert [column for column, compression in target.sql(stored) if compression == "FSST"] == [2]


@for_targets("sqlite", "postgresql", "mysql")
def test_a_merge_without_a_key_is_rejected_on_the_first_run(target):
    assert "needs a key" in target.load(make_pairs([("a", "1")]).select(["VAL"]), mode="merge", status=2)
    assert target.tables() == []


@for_targets("duckdb")
def test_a_schema_may_have_the_name_of_the_file(target):
    for _ in range(2):
        target.load(make_pairs([("a", "1")]), table="copy.zt")
    assert target.sql('SELECT * FROM "copy"."copy".zt') == [("a", "1")]


@pytest.mark.parametrize("wrong", ["hunter2", "hun/ter2", "hun%zzter2"])
@for_targets("postgresql", "mysql", "odbc-postgresql")
def test_a_password_is_never_shown(target, wrong):
    address = target.to()
    del target.env["SPILE_TARGET_PASSWORD"]
    with_password = (
        (lambda password: f"{address};PWD={password}")
        if "odbc" in address
        else (lambda password: address.replace("@", f":{password}@"))
    )
    target.address = lambda _: with_password(wrong)
    process = target.start()
    assert b"ter2" not in process.communicate(data.to_ipc_stream(make_pairs([])))[1]
    assert process.returncode in (2, 8)
    target.address = lambda _: with_password(PASSWORD)
    assert PASSWORD not in str(target.load(make_pairs([])))


@for_targets("odbc-postgresql")
def test_oracle_requires_a_unicode_nls_lang(target):
    target.env["NLS_LANG"] = "GERMAN_GERMANY.WE8ISO8859P1"
    assert "NLS_LANG=.AL32UTF8" in target.load(make_pairs([]), dialect="oracle", status=2)
    target.env["NLS_LANG"] = ".AL32UTF8"
    assert "syntax error" in target.load(make_pairs([]), dialect="oracle", status=8)  # as PostgreSQL answers


@pytest.mark.parametrize(("count", "kind", "value"), [(16, "CHAR", "x"), (17, "CHAR", "x"), (1, "RAW", b"x")])
@for_targets("bigquery")
def test_a_key_is_enforced_even_if_bigquery_cannot_declare_it(target, count, kind, value):
    rows = table([field(f"K{i}", kind, 1, key=True) for i in range(count)], [[value] * count])
    for mode in ("replace", "merge"):
        target.load(rows, mode=mode)
    assert "--mode merge" in target.load(rows, mode="append", status=7)
    assert len(target.rows()) == 1
