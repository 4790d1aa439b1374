import json

import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets

CHANGED_BY = {"changed_by": "ERDAT,AEDAT"}
ITEMS = "MANDT CLNT 3 key; ID NUMC 6 key; POS NUMC 3 key; TEXT CHAR 20"


@for_targets(
    "t.parquet",
    "t.jsonl",
    "t/",
    "s3:t.parquet",
    "s3:t/",
    "sqlite",
    "duckdb",
    "postgresql",
    "mysql",
    "odbc-postgresql",
    "bigquery",
)
def test_only_new_and_changed_rows_are_read_and_deletes_follow(workspace, target):
    workspace.create_documents(30)
    first = workspace.read(to=target.to(), **CHANGED_BY)
    assert (first["rows"], first["incremental"], first["mark"]) == (30, False, "2026-03-10 13:00:00")
    workspace.update_row(3, AEDAT="20260310", TEXT="changed")
    workspace.insert_rows([31], "20260311")
    workspace.sandbox.clock(utc="20260315000000")
    second = workspace.read(to=target.to(), **CHANGED_BY)
    assert (second["rows"], second["rows_received"], second["since"]) == (2, 2, first["mark"])
    workspace.delete_rows(7)
    third = workspace.read(to=target.to(), deletes="remove", **CHANGED_BY)
    assert (third["rows"], third["deleted_rows"], third["since"]) == (0, 1, second["mark"])
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert workspace.list_differences(to=target.to(), status=0) == []


@for_targets("sqlite")
def test_a_change_date_that_stays_initial_loses_no_new_row(workspace, target):
    workspace.create_table("ZT")
    workspace.insert_rows([1, 2], "20260101", AEDAT="20260102")
    workspace.read(to=target.to(), changed_by="AEDAT")
    workspace.insert_rows([3], "20260310")
    workspace.insert_rows([4], "20260310", AEDAT=None)
    assert workspace.read(to=target.to(), changed_by="AEDAT")["rows"] == 2
    assert len(fetch_copy_rows(target)) == 4


# The first run starts at 12:00 UTC, which is 13:00 in the system, and the overlap is half an hour.
@pytest.mark.parametrize(
    ("field", "zone", "before", "after"),
    [
        ("D+T", "system", {"D": "20260310", "T": "122959"}, {"D": "20260310", "T": "123000"}),
        ("D+T", "system", {"D": "20260309", "T": "235959"}, {"D": "20260311", "T": "000001"}),
        ("D+T", "any", {"D": "20260309", "T": "232959"}, {"D": "20260309", "T": "233000"}),
        ("D", "system", {"D": "20260309"}, {"D": "20260310"}),
        ("D", "any", {"D": "20260308"}, {"D": "20260309"}),
        ("STAMP", "any", {"STAMP": "20260310112959"}, {"STAMP": "20260310113000"}),
        ("FINE", "any", {"FINE": "20260310112959.9999999"}, {"FINE": "20260310113000"}),
        ("UTC", "any", {"UTC": "2026-03-10 11:29:59.0000000"}, {"UTC": "2026-03-10 11:30:00.0000000"}),
        ("DIGITS", "system", {"DIGITS": "20260310122959"}, {"DIGITS": "20260310123000"}),
    ],
)
def test_the_watermark_is_saps_clock_minus_the_overlap_in_the_fields_own_zone(
    workspace, field, zone, before, after
):
    workspace.create_table(
        "ZT",
        "ID NUMC 1 key; D DATS 8; T TIMS 6; STAMP DEC 15 data_element=TIMESTAMP;"
        "FINE DEC 21,7 data_element=TIMESTAMPL; UTC UTCLONG 27; DIGITS CHAR 14",
    )
    options = {"to": "t.csv", "fields": "ID", "changed_by": field, "change_zone": zone}
    workspace.read(**options)
    workspace.sandbox.insert("ZT", rows=[{"ID": 1, **before}, {"ID": 2, **after}, {"ID": 3}])
    workspace.read(**options)
    assert sorted((workspace.directory / "t.csv").read_text().split()) == ["2", "3", "ID"]


def test_without_the_zone_the_widest_one_is_assumed_and_without_the_clock_nothing_runs(open_workspace):
    workspace = open_workspace(deny_functions="RFC_SYSTEM_INFO")
    workspace.create_table("ZT", "ID NUMC 1 key; STAMP DEC 15 data_element=TIMESTAMP")
    workspace.read(to="t.csv", changed_by="STAMP")
    workspace.sandbox.insert(
        "ZT", rows=[{"ID": 1, "STAMP": "20260309222959"}, {"ID": 2, "STAMP": "20260309223000"}]
    )
    assert workspace.read(to="t.csv", changed_by="STAMP")["rows"] == 1
    workspace = open_workspace(deny_functions="BDL_GET_CENTRAL_TIMESTAMP")
    workspace.create_documents(1)
    assert "BDL" in workspace.get_error_output("read", "ZT", to="u.csv", status=5, **CHANGED_BY)


@for_targets("t.parquet", "postgresql")
def test_the_watermark_advances_only_with_a_commit_and_a_rejected_row_is_read_again(workspace, target):
    workspace.create_documents(20)
    options = {"to": target.to(), "max_errors": 1, "page_rows": 2, **CHANGED_BY}
    watermark = workspace.read(**options)["mark"]
    workspace.insert_rows(range(21, 30), "20260311")
    workspace.insert_rows([30], "20260311", AEDAT="20260231")
    workspace.sandbox.clock(utc="20260401000000")
    workspace.run_with_network_loss("read", "ZT", after=2, **options)
    report = workspace.read(**options)
    assert (report["rows"], report["rejected_rows"], report["since"], report["mark"]) == (
        9,
        1,
        watermark,
        "2026-04-01 01:00:00",
    )
    workspace.update_row(30, AEDAT="00000000")
    assert workspace.read(**options)["rows"] == 1
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("postgresql")
def test_the_watermark_is_in_the_loads_transaction(workspace, target):
    workspace.create_documents(5)
    workspace.read(to=target.to(), **CHANGED_BY)
    before = fetch_copy_rows(target)
    workspace.insert_rows([6], "20260311")
    target.sql("ALTER TABLE spile_state ADD CONSTRAINT stuck CHECK (spile_scope = 'content') NOT VALID")
    workspace.run_spile("read", "ZT", to=target.to(), status=8, **CHANGED_BY)
    assert fetch_copy_rows(target) == before


@for_targets("t.parquet", "t/", "sqlite", "mysql")
def test_a_target_that_was_emptied_or_replaced_gets_a_full_load(workspace, target):
    workspace.create_documents(10)
    workspace.read(to=target.to(), **CHANGED_BY)
    for where in ("ID > 99", "ID > 4"):
        workspace.read(to=target.to(), where=where, max_deletes="100%")
        report = workspace.read(to=target.to(), **CHANGED_BY)
        assert (report["incremental"], report["rows"]) == (False, 10)
        assert ("or replaced" if hasattr(target, "sql") else "changed by something else") in str(
            report["notes"]
        )
        assert workspace.read(to=target.to(), **CHANGED_BY)["incremental"]
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_a_table_that_was_dropped_or_restored_from_an_old_backup_gets_a_full_load(workspace, target):
    workspace.create_documents(10)
    workspace.read(to=target.to(), **CHANGED_BY)
    target.sql("CREATE TABLE backup AS SELECT * FROM zt")
    workspace.update_row(1, AEDAT="20260311")
    workspace.sandbox.clock(utc="20260401000000")
    workspace.read(to=target.to(), **CHANGED_BY)
    for statements in (["DELETE FROM zt", "INSERT INTO zt SELECT * FROM backup"], ["DROP TABLE zt"]):
        for statement in statements:
            target.sql(statement)
        assert not workspace.read(to=target.to(), **CHANGED_BY)["incremental"]
        assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.parquet", "duckdb")
def test_each_condition_and_list_of_fields_has_its_own_watermark(workspace, target):
    workspace.create_documents(10)
    (workspace.directory / "ids.csv").write_text("1\n2\n")
    low, high = {"where": "ID IN @ids.csv"}, {"where": "ID > ?", "param": 5}
    assert [
        workspace.read(to=target.to(), **part, **CHANGED_BY)["rows"] for part in (low, high, low, high)
    ] == [
        2,
        5,
        0,
        0,
    ]
    (workspace.directory / "ids.csv").write_text("1\n2\n3\n")
    assert workspace.read(to=target.to(), **low, **CHANGED_BY)["rows"] == 3
    assert workspace.read(to=target.to(), full=True, **high, **CHANGED_BY)["rows"] == 5
    workspace.sandbox.clock(utc="20260201000000")
    assert "clock is behind" in str(workspace.read(to=target.to(), **high, **CHANGED_BY)["notes"])


def create_headers_and_items(workspace):
    workspace.create_documents(6, "ZHEAD")
    workspace.create_table("ZT", ITEMS)
    workspace.sandbox.insert(
        "ZT", rows=[{"ID": i, "POS": p, "TEXT": "old"} for i in range(1, 7) for p in (1, 2, 3)]
    )


@for_targets("t.parquet", "sqlite", "postgresql")
def test_all_items_of_a_changed_header_are_replaced(workspace, target):
    create_headers_and_items(workspace)
    options = {"to": target.to(), "changed_with": "ZHEAD:ERDAT,AEDAT"}
    workspace.read(**options)
    workspace.update_row(2, "ZHEAD", AEDAT="20260310")
    workspace.sandbox.update("ZT", match={"ID": 2, "POS": 1}, set={"TEXT": "new"})
    workspace.sandbox.remove("ZT", match={"ID": 2, "POS": 2})
    workspace.update_row(3, "ZHEAD", AEDAT="20260310")
    workspace.sandbox.remove("ZT", match={"ID": 3})
    workspace.insert_rows([7], "20260310", "ZHEAD")
    workspace.sandbox.insert("ZT", rows=[{"ID": 7, "POS": 1}])
    report = workspace.read(**options)
    assert (report["rows"], report["deleted_rows"]) == (3, 4)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_items_of_another_condition_in_the_same_target_stay(workspace, target):
    create_headers_and_items(workspace)
    workspace.read(to=target.to())
    options = {"to": target.to(), "changed_with": "ZHEAD:ERDAT,AEDAT", "where": "POS = 1"}
    workspace.read(**options)
    workspace.update_row(2, "ZHEAD", AEDAT="20260310")
    assert workspace.read(**options)["rows"] == 1
    assert fetch_copy_rows(target) == workspace.get_rows()


def insert_change_document(workspace, object_id, day="20260310", kind="ZDOC"):
    workspace.sandbox.insert(
        "CDHDR",
        rows=[{"OBJECTCLAS": kind, "OBJECTID": object_id, "CHANGENR": day, "UDATE": day, "UTIME": "120000"}],
    )


@for_targets("duckdb")
def test_change_documents_name_the_rows_and_new_rows_without_one_are_found(open_workspace, target):
    workspace = open_workspace(demo_rows=40)
    create_headers_and_items(workspace)
    options = {"to": target.to(), "changed_docs": "ZDOC:MANDT,ID"}
    assert "no document at all of the class ZDOC" in str(workspace.read(**options)["notes"])
    assert "not found in TCDOB" in workspace.get_error_output("read", "ZT", **options)
    insert_change_document(workspace, "100000001", day="20260201")
    insert_change_document(workspace, "100000002", kind="OTHER")
    insert_change_document(workspace, "100000004")
    workspace.sandbox.update("ZT", match={"ID": 4}, set={"TEXT": "new"})
    workspace.sandbox.remove("ZT", match={"ID": 4, "POS": 3})
    workspace.sandbox.insert("ZT", rows=[{"ID": 9, "POS": 1}])
    assert workspace.read(**options)["rows"] == 3
    assert fetch_copy_rows(target) == workspace.get_rows()
    workspace.read(**{**options, "changed_docs": "ZDOC"})
    assert "is longer than the fields" in workspace.get_error_output(
        "read", "ZT", **{**options, "changed_docs": "ZDOC"}
    )


@for_targets("sqlite")
def test_the_three_change_options_combine_and_load_each_row_once(open_workspace, target):
    workspace = open_workspace(demo_rows=40)
    workspace.create_documents(9, "ZHEAD")
    workspace.create_documents(9)
    options = {"to": target.to(), "changed_with": "ZHEAD:ERDAT,AEDAT", "changed_docs": "ZDOC", **CHANGED_BY}
    workspace.read(**options)
    for number in (1, 4):
        workspace.update_row(number, AEDAT="20260310")
    for number in (2, 4):
        workspace.update_row(number, "ZHEAD", AEDAT="20260310")
    for number in (3, 4):
        insert_change_document(workspace, f"{number:06}")
    for number in (1, 2, 3, 4):
        workspace.update_row(number, TEXT="new")
    assert workspace.read(**options)["rows"] == 4
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("duckdb")
def test_after_a_first_load_by_windows_only_changes_and_new_days_are_read(workspace, target):
    workspace.create_table("ZT")
    for number, day in enumerate(["20260105", "20260205", "20260206", "20251205"]):
        workspace.insert_rows([number], day)
    options = {"to": target.to(), "window": "ERDAT", "step": "month", "until": "2026-02-28", **CHANGED_BY}
    assert workspace.read(from_="2026-01-01", **options)["windows"] == 2
    workspace.update_row(1, AEDAT="20260310")
    assert workspace.read(from_="2025-12-01", **options)["rows"] == 2
    assert fetch_copy_rows(target) == workspace.get_rows()


def test_invalid_change_options_are_rejected(workspace):
    workspace.create_documents(1)
    for options, expected_text in [
        ({"limit": 1}, "--limit cannot be combined with --changed-by"),
        ({"skip": 1}, "--skip cannot be combined with --changed-by"),
        ({"mode": "replace"}, "merges by key"),
        ({"changed_by": "AEDT"}, "did you mean AEDAT"),
        ({"changed_by": "ERDAT+TEXT"}, "ZT-TEXT, which is CHAR 20"),
        ({"changed_with": "VBAK:ERDAT"}, "VBAK is not a header table of ZT"),
        ({"changed_with": "VBAK"}, "names no dates"),
        ({"to": "-"}, "name a file or database"),
    ]:
        assert expected_text in workspace.get_error_output(
            "read", "ZT", **{"to": "t.csv", **CHANGED_BY, **options}
        )


def test_state_of_a_newer_format_is_rejected_and_broken_state_means_a_full_load(workspace):
    workspace.create_documents(3)
    workspace.read(to="t.csv", state="kept", **CHANGED_BY)
    [path] = (workspace.directory / "kept").glob("targets/*.json")
    state = json.loads(path.read_text())
    assert state["version"] == 1
    path.write_text(json.dumps({**state, "version": 2}))
    assert "format 2" in workspace.get_error_output("read", "ZT", to="t.csv", state="kept", **CHANGED_BY)
    path.write_text("{")
    assert workspace.read(to="t.csv", state="kept", **CHANGED_BY)["rows"] == 3
