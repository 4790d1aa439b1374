"""When a watermark outlives a run, and when a load must not build on the rows of an earlier one."""

import pytest
from jobs.helpers import FIELDS, fetch_copy_rows
from target_helpers.fixtures import for_targets

CHANGED_BY = {"changed_by": "ERDAT,AEDAT"}


@for_targets("t.parquet", "sqlite", "postgresql")
def test_a_load_with_other_value_options_invalidates_the_watermark(workspace, target):
    workspace.create_table("ZT")
    workspace.insert_rows([1], "20260101", TEXT="")
    for options, expected in [({"blank": "null"}, None), ({}, ""), ({"blank": "null"}, None)]:
        workspace.read(to=target.to(), **CHANGED_BY, **options)
        assert target.fetch_rows()[0][4] == expected
    assert workspace.read(to=target.to(), blank="null", **CHANGED_BY)["incremental"]


@for_targets("t.parquet", "t.csv", "sqlite", "duckdb", "postgresql")
def test_a_longer_numeric_key_is_not_merged_beside_the_old_rows(workspace, target):
    workspace.create_table("ZT", FIELDS.replace("NUMC 6", "NUMC 4"))
    workspace.insert_rows([1, 2], "20260101")
    workspace.read(to=target.to(), **CHANGED_BY)
    before = fetch_copy_rows(target)
    workspace.create_documents(2)
    errors = workspace.get_error_output("read", "ZT", to=target.to(), status=7, **CHANGED_BY)
    assert "ID as NUMC 4, and this run reads it as NUMC 6" in errors
    assert fetch_copy_rows(target) == before
    workspace.read(to=target.to())
    workspace.read(to=target.to(), **CHANGED_BY)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.parquet", "t.csv", "sqlite", "duckdb")
def test_a_date_key_that_is_now_read_as_text_is_not_stored_twice(workspace, target):
    workspace.create_table("ZT", FIELDS.replace("ERDAT DATS 8", "ERDAT DATS 8 key"))
    workspace.insert_rows([1, 2], "20260101")
    workspace.read(to=target.to(), **CHANGED_BY)
    status = 7 if target.to().endswith((".parquet", ".csv")) else 0
    workspace.run_spile("read", "ZT", to=target.to(), as_text="ERDAT", status=status, **CHANGED_BY)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.csv", "t.jsonl")
@pytest.mark.parametrize("mode", ["append", "merge"])
def test_a_text_file_does_not_get_two_spellings_of_a_date(workspace, target, mode):
    workspace.create_documents(2)
    workspace.read(to=target.to())
    expected = target.fetch_rows()
    errors = workspace.get_error_output("read", "ZT", to=target.to(), mode=mode, as_text="ERDAT", status=7)
    assert "ERDAT as a typed value, and this run reads it as text" in errors
    assert target.fetch_rows() == expected
    workspace.read(to=target.to(), as_text="ERDAT")
    workspace.read(to=target.to(), mode="merge", as_text="ERDAT")


@for_targets("sqlite", "postgresql")
def test_a_timestamp_key_in_a_text_column_is_not_stored_twice(workspace, target):
    workspace.create_table("ZT", "MANDT CLNT 3 key; STAMP DEC 15 key data_element=TIMESTAMP")
    workspace.sandbox.insert("ZT", rows=[{"STAMP": "20260101120000"}])
    workspace.read(to=target.to(), mode="merge", as_text="STAMP")
    error = workspace.get_error_output("read", "ZT", to=target.to(), mode="merge", timestamps=True, status=7)
    assert "would store each row twice" in error
    workspace.read(to=target.to(), mode="merge")
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.parquet", "sqlite")
def test_new_rows_that_share_a_key_fail_a_run_with_several_reads(workspace, target):
    workspace.create_documents(3, "ZHEAD")
    workspace.create_table("ZT", FIELDS.replace("key; ERDAT", "key; POS NUMC 3 key; ERDAT"))
    workspace.insert_rows([1, 2], "20260101")
    options = {"to": target.to(), "key": "MANDT,ID", "changed_with": "ZHEAD:ERDAT,AEDAT", **CHANGED_BY}
    workspace.read(**options)
    workspace.update_row(1, "ZHEAD", AEDAT="20260310")
    for position in (1, 2):
        workspace.insert_rows([3], "20260310", POS=position)
    assert "ID = '000003'" in workspace.get_error_output("read", "ZT", status=7, **options)
    assert len(target.fetch_rows()) == 2


@for_targets("t.parquet", "sqlite", "postgresql")
def test_a_rejected_row_is_retried_without_a_full_load(workspace, target):
    workspace.create_documents(20)
    options = {"to": target.to(), "max_errors": 1, **CHANGED_BY}
    workspace.update_row(7, AEDAT="20250231")
    workspace.read(**options)
    report = workspace.read(**options)
    assert (report["incremental"], report["rows"], report["rejected_rows"]) == (True, 0, 1)
    workspace.update_row(7, AEDAT="20250228")
    assert [workspace.read(**options)["rows"] for _ in range(2)] == [1, 0]
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_the_watermark_stays_if_the_rejected_keys_do_not_fit_into_the_state(workspace, target):
    workspace.create_documents(1)
    options = {"to": target.to(), "max_errors": -1, **CHANGED_BY}
    watermark = workspace.read(**options)["mark"]
    workspace.insert_rows(range(2, 300), "20260311", AEDAT="20250231")
    workspace.sandbox.clock(utc="20260401000000")
    assert workspace.read(**options)["mark"] == watermark
    workspace.sandbox.update("ZT", match={"AEDAT": "20250231"}, set={"AEDAT": "20250228"})
    workspace.read(**options)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.parquet", "sqlite")
def test_a_bad_row_that_is_read_twice_counts_once(workspace, target):
    workspace.create_documents(3)
    workspace.update_row(2, AEDAT="20260231")
    windows = {"window": "ERDAT", "from_": "2026-01-01", "until": "2026-01-02", "step": "day"}
    assert workspace.read(to=target.to(), max_errors=1, **windows)["rejected_rows"] == 1


@for_targets("t.parquet", "t.csv", "sqlite", "postgresql")
def test_the_run_after_a_repair_is_incremental(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to(), **CHANGED_BY)
    workspace.delete_rows(3)
    workspace.update_row(4, TEXT="no date is set")
    workspace.run_spile("verify", "ZT", to=target.to(), repair=True)
    assert workspace.read(to=target.to(), **CHANGED_BY)["incremental"]
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_a_repair_of_some_fields_does_not_keep_the_watermark_of_all(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to(), **CHANGED_BY)
    workspace.insert_rows([21], "20260101")
    workspace.run_spile("verify", "ZT", to=target.to(), repair=True, exclude="TEXT")
    workspace.read(to=target.to(), **CHANGED_BY)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite", "duckdb", "postgresql")
def test_a_failed_run_does_not_add_the_soft_delete_column(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to())
    workspace.delete_rows(1, 2, 3)
    workspace.run_spile("read", "ZT", to=target.to(), deletes="mark", status=7)
    assert len(target.fetch_rows()[0]) == 5


@for_targets("t.parquet", "sqlite")
def test_many_windows_load_each_row_once_and_leave_a_valid_watermark(workspace, target):
    workspace.create_table("ZT")
    days = [f"2026{month:02}{day:02}" for month in (1, 2) for day in range(1, 29)]
    workspace.sandbox.insert("ZT", rows=[{"ID": i, "ERDAT": day} for i, day in enumerate(days)])
    options = {"window": "ERDAT", "from_": "2026-01-01", "until": "2026-02-28", "step": "day", **CHANGED_BY}
    assert workspace.read(to=target.to(), **options)["rows"] == len(days)
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert workspace.read(to=target.to(), **options)["incremental"]


@for_targets("sqlite")
@pytest.mark.parametrize("options", [{}, {"delete_where": "1 = 1"}])
def test_a_replace_by_as_many_other_rows_invalidates_the_watermark(workspace, target, options):
    workspace.create_documents(4)
    job = {"to": target.to(), "where": "ID <= 2", "changed_by": "ERDAT"}
    workspace.read(**job)
    workspace.read(to=target.to(), where="ID > 2", **options)
    workspace.read(**job)
    assert fetch_copy_rows(target) == workspace.get_rows()
