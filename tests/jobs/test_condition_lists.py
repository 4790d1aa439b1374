"""--each together with resuming, changes, windows, deletes and verification."""

import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets

RESUME = {"each": "each.csv", "resume": True, "page_rows": 10}
SELECTED = "ID BETWEEN '000001' AND '000090'"


@pytest.fixture(autouse=True)
def conditions(workspace):
    workspace.create_documents(100)
    path = workspace.directory / "each.csv"
    path.write_text("condition,tag\nID BETWEEN 1 AND 60,low\nID BETWEEN 21 AND 90,high\n")
    return path


@for_targets("t.csv", "sqlite")
def test_a_resumed_read_delivers_a_row_of_two_conditions_once(workspace, target):
    workspace.run_with_network_loss("read", "ZT", after=7, to=target.to(), **RESUME)
    assert workspace.read(to=target.to(), **RESUME)["resumed_rows"] >= 50
    assert fetch_copy_rows(target) == workspace.get_rows(where=SELECTED)


@for_targets("t.csv")
@pytest.mark.parametrize("tag", ["low", "changed"])
def test_a_resumed_read_passes_the_present_values_of_each_condition(workspace, target, conditions, tag):
    options = {"to": target.to(), "pass_": "unused", "fields": "ID", **RESUME}
    workspace.run_with_network_loss("read", "ZT", after=8, **options)
    conditions.write_text(conditions.read_text().replace("low", tag))
    assert (workspace.read(**options)["resumed_rows"] > 0) == (tag == "low")
    expected = [(f"{i:06}", tag) for i in range(1, 61)] + [(f"{i:06}", "high") for i in range(21, 91)]
    assert fetch_copy_rows(target) == sorted(expected)


def test_resuming_several_conditions_needs_the_key(workspace):
    assert "needs the whole key" in workspace.get_error_output(
        "read", "ZT", to="t.csv", fields="TEXT", **RESUME
    )


@for_targets("t.parquet", "postgresql")
def test_changes_and_deletes_stay_within_the_conditions(workspace, target, conditions):
    options = {"to": target.to(), "each": "each.csv", "changed_by": "ERDAT,AEDAT", "deletes": "remove"}
    workspace.read(to=target.to())
    workspace.read(**options)
    outside = workspace.get_rows(where="ID > '000090'")
    for number in (30, 95):
        workspace.update_row(number, TEXT="changed", AEDAT="20260310")
    workspace.delete_rows(31, 96)
    differences = workspace.list_differences(to=target.to(), each="each.csv")
    assert [(d["kind"], d["key"]["ID"]) for d in differences] == [
        ("different", "000030"),
        ("extra", "000031"),
    ]
    report = workspace.read(**options)
    assert (report["incremental"], report["rows"], report["deleted_rows"]) == (True, 1, 1)
    assert fetch_copy_rows(target) == workspace.get_rows(where=SELECTED) + outside

    conditions.write_text(conditions.read_text() + "ID > 90,rest\n")
    assert not workspace.read(**options)["incremental"]
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_windows_read_each_condition(workspace, target):
    workspace.update_row(30, ERDAT="20260102")
    days = {"window": "ERDAT", "from_": "2026-01-01", "until": "2026-01-02", "step": "day"}
    assert workspace.read(to=target.to(), each="each.csv", **days)["rows"] == 90
    assert fetch_copy_rows(target) == workspace.get_rows(where=SELECTED)
    error = workspace.get_error_output("read", "ZT", to=target.to(), each="each.csv", pass_="all", **days)
    assert "--pass cannot be combined with --window" in error
