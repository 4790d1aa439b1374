import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets

REMOVE = {"changed_by": "ERDAT,AEDAT", "deletes": "remove"}


@for_targets("t.parquet", "t.csv", "sqlite", "duckdb", "postgresql", "mysql")
def test_soft_deleted_rows_stay_and_are_restored_when_they_reappear(workspace, target):
    workspace.create_documents(20)
    everything = workspace.get_rows()
    workspace.read(to=target.to())
    options = {"to": target.to(), **REMOVE, "deletes": "mark"}
    workspace.delete_rows(4, 5)
    assert [workspace.read(**options)["deleted_rows"] for _ in range(2)] == [2, 0]
    assert fetch_copy_rows(target, 5) == everything
    assert sorted(row[1] for row in target.fetch_rows() if row[5] is not None) == ["000004", "000005"]
    assert workspace.list_differences(to=target.to(), status=0) == []
    workspace.insert_rows([4], "20260101")
    workspace.read(**options)
    assert [row[1] for row in target.fetch_rows() if row[5] is not None] == ["000005"]


@for_targets("t.parquet", "sqlite")
def test_a_plain_merge_restores_a_soft_deleted_row_and_leaves_the_others(workspace, target):
    workspace.create_documents(3)
    workspace.read(to=target.to())
    workspace.delete_rows(1, 2)
    workspace.read(to=target.to(), deletes="mark", max_deletes=2)
    workspace.insert_rows([1], "20260102")
    workspace.read(to=target.to(), mode="merge")
    assert {int(row[1]): row[-1] is not None for row in target.fetch_rows()} == {1: False, 2: True, 3: False}


@for_targets("t.parquet", "sqlite")
def test_over_a_tenth_needs_max_deletes(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to(), **REMOVE)
    before = fetch_copy_rows(target)
    workspace.delete_rows(1, 2, 3)
    workspace.insert_rows([21], "20260310")
    assert "give --max-deletes 3" in workspace.get_error_output(
        "read", "ZT", to=target.to(), status=7, **REMOVE
    )
    assert "14.9%" in workspace.get_error_output(
        "read", "ZT", to=target.to(), status=7, max_deletes="14.9%", **REMOVE
    )
    assert fetch_copy_rows(target) == before
    assert workspace.read(to=target.to(), max_deletes=3, **REMOVE)["deleted_rows"] == 3
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert "--max-deletes cannot be" in workspace.get_error_output(
        "read", "ZT", to=target.to(), max_deletes="0.1", **REMOVE
    )


@for_targets("t.parquet", "sqlite")
def test_the_delete_limit_covers_the_items_of_changed_headers(workspace, target):
    workspace.create_documents(1, "ZHEAD")
    workspace.create_table("ZT", "MANDT CLNT 3 key; ID NUMC 6 key; POS NUMC 3 key")
    workspace.sandbox.insert("ZT", rows=[{"ID": 1, "POS": position} for position in range(102)])
    options = {"to": target.to(), "changed_with": "ZHEAD:ERDAT,AEDAT"}
    workspace.read(**options)
    workspace.update_row(1, "ZHEAD", AEDAT="20260310")
    workspace.sandbox.remove("ZT", match={"POS": 0})
    workspace.run_spile("read", "ZT", max_deletes=0, status=7, **options)
    assert workspace.read(**options)["deleted_rows"] == 1
    workspace.sandbox.remove("ZT", match={"ID": 1})
    for more in ({}, {"deletes": "remove"}, {"deletes": "remove", "max_deletes": 0}):
        workspace.run_spile("read", "ZT", status=7, **options, **more)
    assert len(fetch_copy_rows(target)) == 101
    assert workspace.read(max_deletes=101, **options)["deleted_rows"] == 101


@for_targets("t.csv", "sqlite")
def test_only_rows_within_the_condition_are_deleted(workspace, target):
    workspace.create_documents(40)
    workspace.insert_rows([50], "20190101")
    workspace.read(to=target.to())
    archived = workspace.get_rows(where="ID = '000050'")
    workspace.delete_rows(50, 1)
    workspace.update_row(2, ERDAT="20200101")
    assert (
        workspace.read(to=target.to(), where="ERDAT >= '2026-01-01'", deletes="remove")["deleted_rows"] == 2
    )
    assert fetch_copy_rows(target) == sorted(workspace.get_rows(where="ID <> '000002'") + archived)


@for_targets("sqlite")
def test_rows_of_another_client_stay_and_a_condition_on_a_field_that_is_not_copied_is_rejected(
    workspace, target
):
    workspace.create_documents(20)
    workspace.read(to=target.to(), fields="MANDT,ID,TEXT")
    target.sql("INSERT INTO zt VALUES ('200', '000001', 'theirs'), ('200', '000099', 'theirs')")
    assert workspace.read(to=target.to(), deletes="remove")["deleted_rows"] == 0
    assert "does not hold ERDAT" in workspace.get_error_output(
        "read", "ZT", to=target.to(), deletes="remove", where="ERDAT > '20200101'"
    )


@for_targets("sqlite")
def test_a_row_that_is_back_by_the_time_it_is_confirmed_stays(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to(), **REMOVE)
    workspace.delete_rows(9)
    back = {"do": "insert", "table": "ZT", "rows": [{"ID": 9, "ERDAT": "20260101", "TEXT": "back"}]}
    workspace.sandbox.inject("ZT", skip=2, run=[back])
    assert workspace.read(to=target.to(), connections=1, **REMOVE)["deleted_rows"] == 0
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_nothing_is_deleted_after_an_incomplete_pass(workspace, target):
    workspace.create_table("ZT", "ID NUMC 6 key; ERDAT DATS 8 key; AEDAT DATS 8; TEXT CHAR 9")
    workspace.insert_rows(range(30), "20260101")
    workspace.read(to=target.to(), **REMOVE)
    workspace.delete_rows(1)
    workspace.run_with_network_loss("read", "ZT", after=2, to=target.to(), page_rows=5, **REMOVE)
    workspace.insert_rows([40], "20250231")
    assert "cannot be found" in workspace.get_error_output("read", "ZT", to=target.to(), status=7, **REMOVE)
    assert "nothing is deleted" in str(workspace.read(to=target.to(), max_errors=1, **REMOVE)["notes"])
    assert len(fetch_copy_rows(target)) == 30


@for_targets("t.parquet", "duckdb")
def test_deletes_every_sets_the_interval_between_delete_checks(workspace, target):
    workspace.create_documents(20)
    options = {"to": target.to(), "deletes_every": "7d", **REMOVE}
    workspace.read(**options)
    found = []
    for number, now in enumerate(["20260316120000", "20260317115900", "20260318120000"], 1):
        workspace.delete_rows(number)
        workspace.sandbox.clock(utc=now)
        report = workspace.read(**options)
        found.append((report["deleted_rows"], report["rows_received"] > 0))
    assert found == [(0, False), (2, True), (0, False)]


KEYS = {
    "CHAR 10 key conversion_exit=ALPHA": ["", " a", "42", "0000000042", "D", "d", "it's", "ß"],
    "DATS 8 key": ["00000000", "20260301", "99991231"],
    "TIMS 6 key": ["000000", "091615", "240000"],
    "RAW 16 key": ["00" * 16, "AB" * 16],
    "DEC 7,2 key": ["-1.50", "0.00", "12345.00"],
    "INT4 10 key": ["-7", "0", "7"],
    "DEC 15 key data_element=TIMESTAMP": ["0", "20260301091615"],
}


@for_targets("t.csv", "t.parquet", "sqlite", "postgresql")
@pytest.mark.parametrize("form", [{}, {"timestamps": True, "blank": "null"}])
def test_keys_of_every_type_are_found_and_removed(workspace, target, form):
    workspace.create_table("ZT", ";".join(f"K{i} {kind}" for i, kind in enumerate(KEYS)) + "; ID NUMC 2 key")
    rows = [{f"K{i}": values[n % len(values)] for i, values in enumerate(KEYS.values())} for n in range(8)]
    workspace.sandbox.insert("ZT", rows=[{**row, "ID": number} for row in rows for number in (1, 2)])
    workspace.read(to=target.to(), **form)
    assert workspace.list_differences(to=target.to(), status=0, **form) == []
    workspace.sandbox.remove("ZT", match={"ID": 1})
    workspace.sandbox.insert("ZT", rows=[{**row, "ID": 3} for row in rows])
    found = workspace.list_differences(to=target.to(), repair=True, max_deletes="50%", status=0, **form)
    assert (
        sorted((line["kind"], line["key"]["ID"]) for line in found)
        == [("extra", "01")] * 8 + [("missing", "03")] * 8
    )
    assert sorted(row[-1] for row in target.fetch_rows()) == ["02"] * 8 + ["03"] * 8


def test_settings_that_would_fail_on_the_second_run_fail_on_the_first(workspace):
    workspace.create_documents(3)
    options = {"to": "t.csv", "fields": "ID,ERDAT,AEDAT", "where": "TEXT <> ''", **REMOVE}
    assert "does not hold TEXT" in workspace.get_error_output("read", "ZT", **options)
