"""`spile read` into targets: existing tables, conditions from data, dry runs, the report."""

import csv
import hashlib
import io
import json

import pytest
from sandbox_fixture import SandboxProcess
from target_helpers.fixtures import for_targets

FIELDS = [
    {"name": "ID", "type": "NUMC", "length": 4, "key": True},
    {"name": "KIND", "type": "CHAR", "length": 4},
    {"name": "DAY", "type": "DATS"},
    {"name": "CLOCK", "type": "TIMS"},
]
ROWS = [{"ID": i, "KIND": "AB"[i % 2], "DAY": f"2026030{i}", "CLOCK": "091615"} for i in range(1, 7)]


@pytest.fixture(scope="module")
def sandbox_process(binary):
    with SandboxProcess(binary) as started:
        started.create("ZT", fields=FIELDS)
        started.insert("ZT", rows=ROWS)
        yield started


@pytest.fixture
def read(spile, sandbox_process):
    def run(*arguments, target=None, env=None, **options):
        to = ["--to", target.to()] if target else []
        environment = {**sandbox_process.env, **(target.env if target else {}), **(env or {})}
        return spile("read", "ZT", "--sap", sandbox_process.url, *to, *arguments, env=environment, **options)

    return run


def parse_csv_rows(result):
    return sorted(map(tuple, list(csv.reader(io.StringIO(result.stdout)))[1:]))


@for_targets("postgresql", "mysql", "sqlite", "duckdb")
def test_an_existing_table_determines_the_fields_and_their_types(read, target):
    target.sql(
        "CREATE TABLE ZT (id INTEGER PRIMARY KEY, Clock VARCHAR(6), day VARCHAR(8), loaded INTEGER DEFAULT 7)"
    )
    summary = read("--where", "ID = 1", target=target).stderr
    assert target.rows() == [(1, "091615", "20260301", 7)]
    assert "keep their defaults: loaded" in summary
    assert "--add-fields would add: KIND" in summary
    assert "no column for KIND" in read("--fields", "id,kind", target=target, status=2).stderr
    read("--where", "ID = 2", "--add-fields", "--mode", "merge", target=target)
    assert target.rows() == [(1, "091615", "20260301", 7, None), (2, "091615", "20260302", 7, "A")]


@for_targets("postgresql")
def test_rows_that_the_target_rejects_count_against_max_errors(read, target, tmp_path):
    target.sql("CREATE TABLE zt (id INTEGER, kind INTEGER)")
    assert "ID = '0001'" in read("--max-errors", 0, "--connections", 1, target=target, status=7).stderr
    read("--max-errors", 5, target=target, status=7)
    read("--max-errors", 6, "--rejects", "bad.jsonl", target=target)
    bad = [json.loads(line) for line in (tmp_path / "bad.jsonl").read_text().splitlines()]
    assert (len(bad), bad[0]["faults"][0]["reason"]) == (6, "is not a number")


@for_targets("postgresql", "mysql", "sqlite", "duckdb", "odbc-postgresql", "bigquery")
def test_each_query_runs_before_anything_is_deleted(read, target):
    read("--where", "ID <= 3", "--fields", "ID,KIND", target=target)
    joined = "CONCAT('ID > ', MAX(ID))" if target.dialect in ("mysql", "bigquery") else "'ID > ' || MAX(ID)"
    query = f"SELECT {joined} FROM ${{schema}}.${{table}} WHERE KIND = ${{kind}}"
    read(
        "--each-query",
        query,
        "--var",
        "kind=A",
        "--delete-where",
        "KIND = '${KIND}' OR ID > '0002'",
        target=target,
        env={"KIND": "A"},
    )
    assert [row[0] for row in target.rows()] == ["0001", "0003", "0004", "0005", "0006"]

    summary = read(
        "--each-query",
        "SELECT KIND FROM ${table} WHERE KIND = ${kind}",
        "--var",
        "kind=x' OR '1'='1\\",
        target=target,
    ).stderr
    assert "left as it is" in summary
    assert len(target.rows()) == 5


CLEAN = "condition,tag\n\"ID IN ('0001','0002')\",x\n\"KIND = 'B'\nAND DAY < '20260304'\",y\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        ("\ufeff" + CLEAN.replace(",tag", ";tag").replace('",', '";')).replace("\n", "\r\n").encode(),
        ("Orders in March\n\n" + CLEAN.replace("condition", "Filter") + ",\n\n").encode(),
        CLEAN.replace(",tag", "\ttag").replace('",', '"\t').encode("utf-16"),
        b"ID IN ('0001','0002')\nKIND = 'B' AND DAY < '20260304'\n",
    ],
)
def test_each_file_as_spreadsheets_save_it(read, tmp_path, content):
    (tmp_path / "each.csv").write_bytes(content)
    assert parse_csv_rows(read("--each", "each.csv", "--fields", "ID")) == [("0001",), ("0002",), ("0003",)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--keep-duplicates"], ["0001", "0001", "0002", "0003"]),
        (["--pass", "unused"], ["0001 x", "0001 y", "0002 x", "0003 y"]),
        (["--pass", "unused", "--skip", 1], ["0002 x", "0003 y"]),
        (["--pass", "unused", "--skip", 0, "--limit", 1, "--limit-each"], ["0001 x", "0001 y"]),
        (["--pass", "used", "--where", "ID = 2"], ["0002 ID IN ('0001','0002')"]),
        (["--pass", "all", "--where", "ID = 2"], ["0002 ID IN ('0001','0002') x"]),
    ],
)
def test_duplicates_passed_columns_and_limits(read, tmp_path, arguments, expected):
    (tmp_path / "each.csv").write_text(CLEAN)
    assert [
        " ".join(line) for line in parse_csv_rows(read("--each", "each.csv", "--fields", "ID", *arguments))
    ] == expected


@for_targets("sqlite")
def test_a_table_for_repeated_rows_gets_no_key(read, target, tmp_path):
    (tmp_path / "each.csv").write_text("tag;rule\nx;ID = 1\ny;ID = 1\n")
    read("--each", "each.csv", "--each-column", "RULE", "--pass", "unused", "--fields", "ID", target=target)
    assert sorted(target.rows()) == [("0001", "x"), ("0001", "y")]


@pytest.mark.parametrize(
    ("content", "arguments", "expected_message"),
    [
        ("condition,tag\nID = 1,x\n,y\n", [], "line 3 of each.csv has nothing"),
        ("condition,kind\nID = 1,x\n", ["--pass", "all"], "kind of the condition list duplicates"),
        ("tag,rule\nx,ID = 1\n", [], "--each-column"),
        ("1000\n2000\n", [], "IN @FILE"),
        ("ID = 1\nNOSUCH = 2\n", [], "condition 2"),
        ("KIND 'A'\nID = 1\n", [], "condition 1"),
        ("KIND A\nID = 1\n", [], "line 1 of each.csv is neither"),
    ],
)
def test_an_invalid_each_file_is_reported(read, tmp_path, content, arguments, expected_message):
    (tmp_path / "each.csv").write_text(content)
    assert expected_message in read("--each", "each.csv", "--to", "out.csv", *arguments, status=2).stderr
    assert not (tmp_path / "out.csv").exists()


def test_no_conditions_leave_a_file_as_it_is(read, tmp_path):
    (tmp_path / "each.csv").write_text("condition\n")
    (tmp_path / "out.csv").write_text("old")
    read("--each", "each.csv", "--to", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old"


@for_targets(
    "t.parquet",
    "t/",
    "s3:t/",
    "az:t/",
    "gs:t/",
    "sqlite",
    "duckdb",
    "postgresql",
    "mysql",
    "odbc-mysql",
    "bigquery",
)
def test_a_dry_run_touches_neither_sap_nor_the_target(read, spile, sandbox_process, target, tmp_path):
    calls = sandbox_process.counters()
    assert "nothing was changed" in read("--dry-run", "--report", "report.json", target=target).stdout
    assert (
        "nothing was changed"
        in spile("read", "ZT", "--sap", "dummy", "--to", target.to(), env=target.env).stdout
    )
    assert sandbox_process.counters() == calls
    assert list(tmp_path.iterdir()) == []
    assert target.rows() is None
    read(target=target)
    read("--dry-run", target=target)
    assert len(target.rows()) == 6


@for_targets("postgresql")
def test_a_dry_run_finds_what_would_fail(read, target):
    read(target=target)
    assert "nosuch" in read("--dry-run", "--delete-where", "nosuch = 1", target=target, status=2).stderr
    assert (
        "${nosuch}" in read("--dry-run", "--each-query", "SELECT ${nosuch}", target=target, status=2).stderr
    )
    read("--dry-run", "--each-query", "DELETE FROM zt RETURNING 'ID = 1'", target=target)
    target.sql(f"REVOKE DELETE ON zt FROM {target.name}")
    assert "permission denied" in read("--dry-run", target=target, status=8).stderr
    assert len(target.rows()) == 6


def test_the_report_has_source_options_times_and_checksums(read, sandbox_process, tmp_path):
    (tmp_path / "each.csv").write_text("KIND = 'A'\n")
    read("--where", "ID > 2", "--each", "each.csv", "--to", "out.csv.gz", "--report", "report.json")
    text = (tmp_path / "report.json").read_text()
    report = json.loads(text)
    assert all(report[name] for name in ("system", "client", "user"))
    assert (report["table"], report["rows"], report["conditions"]) == ("ZT", 2, ["KIND = 'A'"])
    assert report["options"] == {"mode": "replace", "where": "ID > 2", "each": "each.csv"}
    assert report["started"] <= report["finished"]
    assert 0 < report["writing_seconds"] <= report["seconds"]
    assert report["files"][0]["sha256"] == hashlib.sha256((tmp_path / "out.csv.gz").read_bytes()).hexdigest()


@for_targets("postgresql", "duckdb")
def test_the_field_list_table_is_shared_between_source_tables(read, target):
    read("--field-list", "fields", target=target)
    target.sql("UPDATE fields SET tabname = 'OTHER' WHERE fieldname = 'ID'")
    read("--field-list", "fields", "--fields", "KIND,ID", target=target)
    assert sorted(target.sql("SELECT tabname, position, fieldname, keyflag, datatype, leng FROM fields")) == [
        ("OTHER", 1, "ID", "X", "NUMC", 4),
        ("ZT", 1, "KIND", "", "CHAR", 4),
        ("ZT", 2, "ID", "X", "NUMC", 4),
    ]
    assert "of its own" in read("--field-list", "zt", target=target, status=2).stderr


def test_the_field_list_as_a_file(read, tmp_path):
    read("--to", "out.parquet", "--field-list", "fields.csv")
    with (tmp_path / "fields.csv").open() as file:
        assert [row["FIELDNAME"] for row in csv.DictReader(file)] == [field["name"] for field in FIELDS]


def test_blank_null_in_a_file(read, sandbox_process):
    sandbox_process.upsert("ZT", rows=[{**ROWS[0], "KIND": ""}])
    try:
        actual = read(
            "--blank", "null", "--where", "ID = 1", "--fields", "ID,KIND", "--format", "jsonl"
        ).stdout
    finally:
        sandbox_process.upsert("ZT", rows=ROWS[:1])
    assert json.loads(actual) == {"ID": "0001", "KIND": None}
