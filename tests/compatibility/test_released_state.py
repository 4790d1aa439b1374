"""The current build continues from the job files, state and copies that version 0.1.0 wrote."""

import csv
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import pytest
from compatibility import scenario
from compatibility.relocation import FIXTURE_ROOT, relocate_state
from jobs import helpers

RECENT = "ERDAT >= '20260101'"
# Each entry of nightly.toml: its target, and its condition in stored values.
ENTRIES = {
    "sqlite_all": ("copy.db all_orders", ""),
    "sqlite_customer": ("copy.db customer_orders", "KUNNR = '0000000042'"),
    "duckdb_all": ("copy.duckdb all_orders", ""),
    "duckdb_recent": ("copy.duckdb recent_orders", RECENT),
    "csv_all": ("out/all.csv", ""),
    "parquet_customer": ("out/customer.parquet", "KUNNR IN ('0000000042', '0000000044')"),
    "dataset_all": ("out/all/", ""),
}


@pytest.fixture(params=scenario.SCALES)
def scale(request):
    return request.param


@pytest.fixture
def workspace(binary, tmp_path, start_sandbox, scale):
    root = tmp_path.resolve()
    shutil.copytree(scenario.FIXTURE_DIRECTORY / scale, root, dirs_exist_ok=True)
    for archive in root.glob("*.gz"):
        archive.with_suffix("").write_bytes(gzip.decompress(archive.read_bytes()))
    relocate_state(root / "state", scale, FIXTURE_ROOT, root)
    workspace = helpers.Workspace(binary, root, start_sandbox(clock=scenario.CLOCK))
    scenario.prepare_workspace(workspace)
    return workspace


def fetch_amounts(workspace, target):
    name, _, table = target.partition(" ")
    path = workspace.directory / name
    if name.endswith(".csv"):
        rows = [(row["ID"], row["NETWR"]) for row in csv.DictReader(path.read_text().splitlines())]
    elif table:
        with closing((sqlite3 if name.endswith(".db") else duckdb).connect(path)) as connection:
            rows = connection.execute(f"SELECT ID, NETWR FROM {table}").fetchall()
    else:
        pattern = f"{path}/**/*.parquet" if name.endswith("/") else path
        rows = duckdb.sql(f"SELECT ID, NETWR FROM '{pattern}'").fetchall()
    return sorted((key, Decimal(str(amount))) for key, amount in rows)


def compute_amounts(workspace, scale, where=""):
    return helpers.compute_amounts(workspace.sandbox, "ZORDER", scale, where)


def change_orders(workspace, first_number, day):
    """Inserts three orders and updates three, each in another currency and all of customer 42."""
    orders = [scenario.make_order(number, day) for number in range(first_number, first_number + 15, 5)]
    workspace.sandbox.insert("ZORDER", rows=orders)
    for number in (5, 10, 15):
        workspace.update_row(number, "ZORDER", AEDAT=day, NETWR=f"{first_number}.25")
    workspace.sandbox.clock(utc=f"{day}230000")


def count_returned_rows(workspace):
    return sum(call["rows_returned"] for call in workspace.sandbox.log() if call["table"] == "ZORDER")


def run_job(workspace, name, **options):
    events = map(json.loads, workspace.run_spile("run", name, json=True, **options).stdout.splitlines())
    return {event["name"]: event for event in events if event["event"].startswith("done")}


def test_incremental_loads_continue_in_the_scale_of_the_copy(workspace, scale):
    for first_number, day in ((100, "20260312"), (200, "20260315")):
        change_orders(workspace, first_number, day)
        reports = run_job(workspace, "nightly.toml", only=",".join(ENTRIES))
        for name, (target, where) in ENTRIES.items():
            assert reports[name]["incremental"], name
            assert fetch_amounts(workspace, target) == compute_amounts(workspace, scale, where), name


@pytest.mark.parametrize("entry", [name for name in ENTRIES if name not in ("sqlite_all", "duckdb_recent")])
def test_sap_returns_only_the_changed_rows(workspace, entry):
    change_orders(workspace, 100, "20260312")
    workspace.sandbox.reset()
    run_job(workspace, "nightly.toml", only=entry)
    assert count_returned_rows(workspace) == 6


def test_deletes_are_found_in_a_released_copy(workspace, scale):
    assert workspace.sandbox.remove("ZORDER", match={"ID": 1}) == 1
    reports = run_job(workspace, "nightly.toml", only="sqlite_all,duckdb_recent")
    for name, report in reports.items():
        assert (report["rows"], report["deleted_rows"]) == (0, 1)
        assert fetch_amounts(workspace, ENTRIES[name][0]) == compute_amounts(
            workspace, scale, ENTRIES[name][1]
        )
    assert len(reports) == 2


def assert_resumed(workspace, report, scale, target):
    expected = compute_amounts(workspace, scale, RECENT)
    assert fetch_amounts(workspace, target) == expected
    assert 0 < report["resumed_rows"] < len(expected)
    assert count_returned_rows(workspace) < len(expected)


def test_a_stopped_read_resumes(workspace, scale):
    amounts = {"real_amounts": True} if scale == "real" else {}
    report = workspace.read("ZORDER", **scenario.STOPPED_READ, **amounts)
    assert_resumed(workspace, report, scale, "out/stopped.parquet")


def test_a_stopped_job_resumes(workspace, scale):
    reports = run_job(workspace, "stopped.toml")
    assert reports["TCURX"]["event"] == "done_before"
    assert_resumed(workspace, reports["ZORDER"], scale, "stopped.db ZORDER")


def test_an_append_to_a_dataset_keeps_its_parts_and_its_scale(workspace, scale):
    old_parts = set(workspace.directory.glob("out/appended/*.parquet"))
    change_orders(workspace, 100, "20260312")
    before = fetch_amounts(workspace, "out/appended/")
    workspace.read("ZORDER", where="ID >= 100", **scenario.DATASET_APPEND)
    assert old_parts < set(workspace.directory.glob("out/appended/*.parquet"))
    assert fetch_amounts(workspace, "out/appended/") == before + compute_amounts(
        workspace, scale, "ID >= '000100'"
    )


def test_the_scale_of_the_state_wins_over_the_default_and_rejects_the_other_flag(workspace, scale):
    job = workspace.directory / "nightly.toml"
    unflagged = job.read_text().replace("real-amounts = true\n", "")
    other = "real" if scale == "stored" else "stored"
    job.write_text(unflagged.replace("[defaults]\n", f"[defaults]\n{other}-amounts = true\n"))
    change_orders(workspace, 100, "20260312")
    errors = workspace.get_error_output("run", "nightly.toml", only=",".join(ENTRIES))
    assert errors.count(f"holds {scale} amounts in NETWR") == len(ENTRIES)
    job.write_text(unflagged)
    reports = run_job(workspace, "nightly.toml", only=",".join(ENTRIES))
    for name, (target, where) in ENTRIES.items():
        assert reports[name]["incremental"], name
        assert fetch_amounts(workspace, target) == compute_amounts(workspace, scale, where), name


@pytest.mark.parametrize(
    "target",
    [
        {"to": "sqlite:copy.db", "table": "all_orders"},
        {"to": "duckdb:copy.duckdb", "table": "all_orders"},
        {"to": "out/all/"},
    ],
)
def test_verify_uses_the_scale_of_a_released_copy(workspace, target):
    assert workspace.list_differences("ZORDER", status=0, **scenario.COMMON_OPTIONS, **target) == []


def test_a_merge_into_a_table_without_state_asks_for_the_scale_once(workspace, scale):
    change_orders(workspace, 100, "20260312")
    before = fetch_amounts(workspace, "copy.db merged")
    errors = workspace.get_error_output("read", "ZORDER", **scenario.TABLE_MERGE)
    assert "--stored-amounts" in errors
    assert "--real-amounts" in errors
    assert fetch_amounts(workspace, "copy.db merged") == before
    workspace.read("ZORDER", **scenario.TABLE_MERGE, **{f"{scale}_amounts": True})
    change_orders(workspace, 200, "20260315")
    workspace.read("ZORDER", **scenario.TABLE_MERGE)
    assert fetch_amounts(workspace, "copy.db merged") == compute_amounts(workspace, scale)


def test_a_condition_with_a_new_spelling_reads_only_the_rows_that_it_adds(workspace, scale):
    expected = compute_amounts(workspace, scale, "KUNNR IN ('0000000043', '43')")
    added = compute_amounts(workspace, scale, "KUNNR = '43'")
    assert len(fetch_amounts(workspace, "copy.db unpadded_orders")) == len(expected) - len(added) > 0
    for row_count in (len(added), 0):
        workspace.sandbox.reset()
        assert run_job(workspace, "nightly.toml", only="sqlite_unpadded")["sqlite_unpadded"]["incremental"]
        assert count_returned_rows(workspace) == row_count
        assert fetch_amounts(workspace, "copy.db unpadded_orders") == expected


def test_a_condition_on_real_amounts_is_loaded_in_full_once(workspace, scale):
    reports = [run_job(workspace, "nightly.toml", only="sqlite_large")["sqlite_large"] for _ in range(2)]
    assert [report["incremental"] for report in reports] == [scale == "stored", True]
    expected = {row for row in compute_amounts(workspace, scale) if row[1] > 1000}
    # A merge keeps the rows that the released condition selected by their stored amounts.
    released = compute_amounts(workspace, scale, "NETWR > '1000.00'")
    assert fetch_amounts(workspace, "copy.db large_orders") == sorted(expected.union(released))
