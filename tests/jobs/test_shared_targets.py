"""Deletes under a condition with a subquery, and in a target that several jobs load."""

import signal

import pytest
from jobs.helpers import fetch_copy_rows, wait_until
from target_helpers.fixtures import for_targets

REMOVE = {"changed_by": "ERDAT,AEDAT", "deletes": "remove"}


def create_orders(workspace):
    """Headers 1 to 40 are in group A and 41 to 45 in group B. Each has one item in ZT."""
    workspace.create_documents(45)
    workspace.create_table("ZHEAD")
    workspace.insert_rows(range(1, 41), "20260101", "ZHEAD", TEXT="A")
    workspace.insert_rows(range(41, 46), "20260101", "ZHEAD", TEXT="B")


def select_group(group):
    return f"ID IN (SELECT ID FROM ZHEAD WHERE TEXT = '{group}')"


def list_ids(target):
    return sorted(int(row[1]) for row in target.fetch_rows())


@for_targets("t.parquet", "t.csv", "sqlite", "duckdb", "postgresql")
@pytest.mark.parametrize(
    "where", [select_group("A"), "NOT (ID > 90 OR ID NOT IN (SELECT ID FROM ZHEAD WHERE TEXT = 'A'))"]
)
def test_rows_follow_the_result_of_a_subquery_without_a_full_load(workspace, target, where):
    create_orders(workspace)
    options = {"to": target.to(), "where": where}
    workspace.read(**options, **REMOVE)
    workspace.delete_rows(1)
    workspace.sandbox.remove("ZHEAD", match={"ID": 1})
    workspace.update_row(2, "ZHEAD", TEXT="B")
    workspace.update_row(41, "ZHEAD", TEXT="A")
    assert len(workspace.list_differences(**options)) >= 3
    report = workspace.read(**options, **REMOVE)
    assert (report["incremental"], report["rows"], report["deleted_rows"]) == (True, 1, 2)
    assert list_ids(target) == list(range(3, 42))
    assert workspace.list_differences(status=0, **options) == []


@for_targets("t.parquet", "t.csv", "sqlite")
def test_a_subquery_leaves_the_rows_of_another_job_alone(workspace, target):
    create_orders(workspace)
    options = {"to": target.to(), "where": select_group("A")}
    workspace.read(**options, **REMOVE)
    workspace.read(to=target.to(), where=select_group("B"), **REMOVE)
    workspace.delete_rows(1)
    workspace.sandbox.remove("ZHEAD", match={"ID": 1})
    workspace.run_spile("verify", "ZT", status=9, **options)
    assert workspace.read(**options, **REMOVE)["deleted_rows"] == 1
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert workspace.list_differences(status=0, **options) == []


@for_targets("t.parquet", "sqlite", "postgresql", "mysql")
def test_a_row_that_another_job_has_just_merged_is_not_deleted(workspace, target):
    workspace.create_table("ZT")
    workspace.create_table("ZFLAG")
    workspace.insert_rows(range(1, 41), "20260101", TEXT="A")
    # A file's watermark has a lock that keeps the second job out altogether.
    options = {"to": target.to(), **({"deletes": "remove"} if "parquet" in target.to() else REMOVE)}
    workspace.read(where="TEXT = 'A'", **options)
    workspace.update_row(1, TEXT="B", AEDAT="20260310")
    workspace.delete_rows(2)
    flag = {"do": "insert", "table": "ZFLAG", "rows": [{"ID": 1}]}
    workspace.sandbox.inject("ZT", fault="drop", skip=1, run=[flag])  # after the pass over the keys
    waiting = workspace.start("read", "ZT", where="TEXT = 'A'", retry_wait="3s", **options)
    wait_until(lambda: workspace.get_rows("ZFLAG"))
    waiting.send_signal(signal.SIGSTOP)
    try:
        workspace.read(where="TEXT = 'B'", **options)
    finally:
        waiting.send_signal(signal.SIGCONT)
    errors = waiting.communicate(timeout=200)[1]
    assert waiting.returncode == 0, errors
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("duckdb", "mysql", "odbc-postgresql", "odbc-mysql", "odbc-generic", "bigquery")
@pytest.mark.parametrize("deletes", ["remove", "mark"])
def test_every_driver_can_read_the_copy_within_the_loads_transaction(workspace, target, deletes):
    workspace.create_documents(20)
    options = {"to": target.to(), "where": "ID < 100"}
    workspace.read(**options)
    workspace.delete_rows(4)
    assert workspace.read(deletes=deletes, **options)["deleted_rows"] == 1
    assert workspace.list_differences(status=0, **options) == []
