"""copy(), verify() and run_job()."""

import csv
import datetime as dt
import json
import logging
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
import spile

ID = {"name": "ID", "type": "NUMC", "length": 4, "key": True}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def small_table(box):
    """A system whose table ZT has 20 rows."""
    box.create("ZT", fields=[ID, {"name": "TEXT", "type": "CHAR", "length": 10}])
    box.insert("ZT", rows=[{"ID": number, "TEXT": f"row {number}"} for number in range(20)])
    with box.connect() as sap:
        yield sap


def query_sqlite(statement, path="copy.db"):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def get_stored_rows(box, table, fields, **options):
    return [tuple(row[field] for field in fields) for row in box.rows(table, **options)]


def test_copy_writes_the_rows_and_returns_the_report_of_the_command(demo, sap, tmp_path):
    report = sap.copy(
        "VBAP",
        to=tmp_path / "vbap.parquet",
        fields=["VBELN", "POSNR", "NETWR"],
        where="ERDAT >= ? AND WAERK IN (?)",
        params=[dt.date(2025, 1, 1), ["EUR", "USD"]],
        report="report.json",
    )
    stored = demo.rows("VBAP", where="ERDAT >= '20250101' AND WAERK IN ('EUR', 'USD')")
    copied = sorted(tuple(row.values()) for row in pq.read_table("vbap.parquet").to_pylist())
    assert copied == [(row["VBELN"], row["POSNR"], Decimal(row["NETWR"])) for row in stored]
    assert report.rows == report["rows"] == len(stored) > 0
    written = json.loads((tmp_path / "report.json").read_text())
    assert {**report, "peak_memory": 0} == {**written, "peak_memory": 0}
    assert str(report).startswith(f"VBAP: {len(stored):,} rows to ")
    assert str(pickle.loads(pickle.dumps(report))) == str(report)


def test_copy_loads_changes_and_deletes(box):
    box.create("ZT", fields=[ID, {"name": "AEDAT", "type": "DATS", "length": 8}])
    box.insert("ZT", rows=[{"ID": number, "AEDAT": "20200101"} for number in range(20)])
    sap = box.connect()
    options = {"to": "sqlite:copy.db", "table": "items", "changed_by": "AEDAT", "deletes": "remove"}
    assert not sap.copy("ZT", **options).incremental
    box.insert("ZT", rows=[{"ID": 20, "AEDAT": box.clock()["system"][:8]}])
    box.remove("ZT", match={"ID": "0003"})
    with pytest.raises(spile.Error, match="max_deletes") as raised:
        sap.copy("ZT", max_deletes=0, **options)
    assert "--" not in str(raised.value)
    report = sap.copy("ZT", **options)
    assert (report.incremental, report.rows, report.deleted_rows) == (True, 1, 1)
    assert query_sqlite("SELECT ID FROM items ORDER BY 1") == get_stored_rows(box, "ZT", ["ID"])


def test_copy_loads_the_result_of_a_function_or_a_query(demo, sap):
    expected = get_stored_rows(demo, "VBAK", ["VBELN"], where="ERDAT >= '20250601'")
    start = dt.date(2025, 6, 1)
    paging = {"result": "ET_ORDERS", "count_parameter": "IV_ROWCOUNT", "offset_parameter": "IV_OFFSET"}
    target = {"to": "sqlite:copy.db"}
    sap.copy(function="Z_SALES_ORDER_LIST", parameters={"IV_DATE_FROM": start}, table="a", **paging, **target)
    report = sap.copy(
        query="SELECT VBELN FROM sap.VBAK WHERE ERDAT >= ?", params=[start], table="b", **target
    )
    assert query_sqlite("SELECT VBELN FROM a ORDER BY 1") == expected
    assert query_sqlite("SELECT VBELN FROM b ORDER BY 1") == expected
    assert report.rows == report.scans[0]["rows"] == len(expected) > 0


def test_explain_and_dry_run_return_the_plan_and_write_nothing(box, tmp_path):
    sap = box.connect()
    assert "vbap.csv" in sap.copy("VBAP", "vbap.csv", dry_run=True).plan
    assert box.counters()["logons"] == 0
    assert "RFC_READ_TABLE" in str(sap.copy("VBAP", "vbap.csv", explain=True))
    assert "VBAP" in sap.copy(query="FROM sap.VBAP", to="vbap.csv", explain=True).plan
    assert not list(tmp_path.glob("*.csv"))


def test_copy_warns_of_rejected_rows_and_lists_them(box):
    box.create("ZT", fields=[ID, {"name": "DAY", "type": "DATS", "length": 8}])
    box.insert("ZT", rows=[{"ID": 1, "DAY": "20240326"}, {"ID": 2, "DAY": "20241399"}])
    sap = box.connect()
    with pytest.raises(spile.DataError, match="max_errors"):
        sap.copy("ZT", "zt.csv")
    with pytest.warns(spile.DataWarning, match="ZT: 1 row rejected") as warned:
        report = sap.copy("ZT", "zt.csv", max_errors=1)
    assert warned[0].filename == __file__
    assert (report.rows, [row.key for row in report.rejects]) == (1, ["ID = '0002'"])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("T001", {}, "no target"),
        (None, {"to": "t.csv"}, "one source"),
        ("T001", {"to": "t.csv", "query": "SELECT 1"}, "one source"),
        ("T001", {"to": "t.csv", "repair": True}, "does not take the option repair"),
        ("T001", {"to": "t.csv", "parameters": {"A": 1}}, "does not take the option parameters"),
        ("T001", {"to": "t.csv", "verbose": True}, "logging.DEBUG"),
        ("T001", {"to": "t.csv", "mode": "upsert"}, "`mode` cannot be 'upsert'"),
        ("T001", {"to": "t.csv", "real_amounts": True, "stored_amounts": True}, "stored_amounts=True"),
        (None, {"to": "t.csv", "query": "SELECT 1", "where": "A = 1"}, "does not take the option where"),
    ],
)
def test_copy_rejects_invalid_arguments(sap, tmp_path, source, options, message):
    with pytest.raises(spile.UsageError, match=message):
        sap.copy(source, **options)
    assert not (tmp_path / "t.csv").exists()


def test_verify_lists_the_differences_and_repairs_them(box, small_table):
    sap = small_table
    sap.copy("ZT", "sqlite:copy.db")
    assert sap.verify("ZT", "sqlite:copy.db")
    box.insert("ZT", rows=[{"ID": 20}])
    box.remove("ZT", match={"ID": "0001"})
    box.update("ZT", match={"ID": "0002"}, set={"TEXT": "changed"})

    report = sap.verify("ZT", to="sqlite:copy.db")
    assert not report and (report.missing, report.extra, report.different) == (1, 1, 1)
    assert sorted(report.differences) == [
        ("different", {"ID": "0002"}, {"TEXT": spile.ValueDifference(sap="changed", copy="row 2")}),
        ("extra", {"ID": "0001"}, {}),
        ("missing", {"ID": "0020"}, {}),
    ]
    truncated = sap.verify("ZT", "sqlite:copy.db", keys_only=True, max_differences=1)
    assert (len(truncated.differences), truncated.missing + truncated.extra) == (1, 2)
    assert sap.verify("ZT", "sqlite:copy.db", where="ID > ? AND ID < ?", params=[2, 20]).agrees

    assert sap.verify("ZT", "sqlite:copy.db", repair=True).repaired
    assert query_sqlite("SELECT ID, TEXT FROM ZT ORDER BY 1") == get_stored_rows(box, "ZT", ["ID", "TEXT"])


@pytest.fixture
def job(demo, tmp_path):
    path = tmp_path / "jobs" / "nightly.toml"
    path.parent.mkdir()
    path.write_text(f"""version = 1
[vars]
currency = "EUR"
[defaults]
sap = "{demo.url}"
to = "${{name:lower}}.csv"
[tables.ZMISSING]
[tables.T001]
[tables.VBAK]
where = "WAERK = ${{currency}}"
""")
    return path


def read_csv_column(path, column):
    with open(path) as file:
        return sorted((row[column],) for row in csv.DictReader(file))


def test_run_job_copies_the_entries_beside_its_file(demo, job):
    options = {"password": demo.password, "only": ["T001", "VBAK"], "var": {"currency": "USD"}}
    planned = spile.run_job(job, explain=True, **options)
    assert "USD" in planned.tables[1].plan and "[T001]" in planned.plan
    assert not list(job.parent.glob("*.csv"))

    report = spile.run_job("jobs/nightly.toml", **options)
    expected = get_stored_rows(demo, "VBAK", ["VBELN"], where="WAERK = 'USD'")
    assert read_csv_column(job.parent / "vbak.csv", "VBELN") == expected
    row_counts = {"T001": len(demo.rows("T001")), "VBAK": len(expected)}
    assert {entry.name: entry.rows for entry in report.tables} == row_counts
    assert (report.done, report.rows) == (2, sum(row_counts.values()))


def test_run_job_raises_after_the_other_entries_have_run(demo, job):
    with pytest.raises(spile.JobError, match=r"1 of the 3 job entries failed:\s+ZMISSING: ") as raised:
        spile.run_job(job, password=demo.password)
    report = pickle.loads(pickle.dumps(raised.value)).report
    assert (report.failed, report.done, report.tables[0].exit_status) == (["ZMISSING"], 2, 2)
    assert read_csv_column(job.parent / "t001.csv", "BUKRS") == get_stored_rows(demo, "T001", ["BUKRS"])
    with pytest.raises(spile.UsageError, match="empty"):
        spile.run_job(job, only=[])


def test_the_logger_receives_events_and_summaries(box, caplog):
    with caplog.at_level(logging.DEBUG, logger="spile"):
        box.connect().copy("T001", "t001.csv")
    events = [record.getMessage() for record in caplog.records if record.levelno == logging.DEBUG]
    assert sum("event=logon " in line for line in events) == box.counters()["logons"]
    assert any("event=commit" in line for line in events)
    assert (caplog.records[-1].levelname, caplog.messages[-1][:6]) == ("INFO", "T001: ")

    caplog.clear()
    box.connect().copy("T001", "t001.csv")
    assert not caplog.records


def test_python_m_spile_runs_the_command(demo, monkeypatch):
    monkeypatch.setenv("SAP_PASSWD", demo.password)
    command = [sys.executable, "-m", "spile", "count", "--sap", demo.url]
    assert subprocess.check_output([*command, "VBAP"], text=True) == f"{len(demo.rows('VBAP'))}\n"
    assert subprocess.run([*command, "ZMISSING"], capture_output=True).returncode == 2
