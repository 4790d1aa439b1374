import json

from jobs.helpers import VERIFY_DIFFERS_STATUS, fetch_copy_rows
from target_helpers.fixtures import for_targets

TYPES = (
    "ID NUMC 6 key; A CHAR 12; B DATS 8; C TIMS 6; D DEC 31,14; E CURR 13,2; F INT1 3; G INT4 10; H INT8 19;"
    "I RAW 8; J UTCLONG 27; K STRING 0; L NUMC 4"
)


@for_targets("t.parquet", "t.csv", "t.jsonl", "t/", "sqlite", "duckdb", "postgresql", "mysql")
def test_a_copy_of_every_type_agrees_until_one_cell_differs(workspace, target):
    workspace.create_table("ZT", TYPES)
    workspace.sandbox.generate("ZT", count=200, extreme_values=True)
    workspace.sandbox.upsert("ZT", rows=[{"ID": 7, "E": "10.00"}])
    workspace.read(to=target.to())
    assert "they agree" in workspace.run_spile("verify", "ZT", to=target.to()).stderr
    workspace.update_row(7, E="10.01")
    [line] = workspace.list_differences(to=target.to())
    assert (line["kind"], line["key"], list(line["fields"])) == ("different", {"ID": "000007"}, ["E"])
    assert (float(line["fields"]["E"]["sap"]), float(line["fields"]["E"]["copy"])) == (10.01, 10)


@for_targets("sqlite", "postgresql")
def test_missing_extra_and_different_rows_are_listed_and_repaired(workspace, target):
    workspace.create_documents(20)
    workspace.read(to=target.to())
    target.sql("UPDATE zt SET text = 'altered' WHERE id = '000003'")
    target.sql("DELETE FROM zt WHERE id = '000005'")
    workspace.delete_rows(8)
    result = workspace.run_spile(
        "verify", "ZT", to=target.to(), status=VERIFY_DIFFERS_STATUS, report="r.json"
    )
    assert result.stdout.splitlines() == [
        """different  MANDT = '100', ID = '000003'; TEXT is "row 3" in SAP and "altered" in the copy""",
        "missing    MANDT = '100', ID = '000005'",
        "extra      MANDT = '100', ID = '000008'",
    ]
    report = json.loads((workspace.directory / "r.json").read_text())
    assert [report[name] for name in ("sap_rows", "missing", "extra", "different", "agrees")] == [
        19,
        1,
        1,
        1,
        False,
    ]
    assert [line["kind"] for line in workspace.list_differences(to=target.to(), keys_only=True)] == [
        "missing",
        "extra",
    ]
    assert workspace.list_differences(to=target.to(), where="ID > 8", status=0) == []
    assert len(workspace.list_differences(to=target.to(), repair=True, status=0)) == 3
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t.csv", "t/")
def test_rows_that_the_copy_has_twice_are_found_and_repaired(workspace, target):
    workspace.create_documents(5)
    workspace.read(to=target.to())
    workspace.read(to=target.to(), mode="append", where="ID = 2")
    assert [line["kind"] for line in workspace.list_differences(to=target.to(), repair=True, status=0)] == [
        "repeated"
    ]
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("postgresql", "mysql")
def test_values_are_compared_after_the_targets_conversions(workspace, target):
    workspace.create_documents(20)
    workspace.update_row(2, TEXT="")
    target.sql("CREATE TABLE zt (id INTEGER PRIMARY KEY, erdat CHAR(8), aedat DATE NOT NULL, text CHAR(30))")
    workspace.read(to=target.to(), blank="null")
    assert (
        workspace.list_differences(to=target.to(), blank="null", where="ERDAT = '2026-01-01'", status=0) == []
    )
    workspace.delete_rows(11)
    workspace.update_row(12, AEDAT="20260102")
    found = workspace.list_differences(to=target.to(), blank="null", repair=True, status=0)
    assert [(line["kind"], line["key"]["ID"]) for line in found] == [
        ("extra", "000011"),
        ("different", "000012"),
    ]
    assert workspace.list_differences(to=target.to(), blank="null", status=0) == []


def test_a_row_that_changed_during_the_comparison_is_rechecked(workspace):
    workspace.create_documents(5)
    workspace.read(to="t.parquet")
    workspace.update_row(2, TEXT="for a moment")
    workspace.insert_rows([6], "20260101")
    undo = [
        {"do": "update", "table": "ZT", "match": {"ID": 2}, "set": {"TEXT": "row 2"}},
        {"do": "remove", "table": "ZT", "match": {"ID": 6}},
    ]
    workspace.sandbox.inject("ZT", skip=1, run=undo)
    result = workspace.run_spile("verify", "ZT", to="t.parquet", connections=1)
    assert (result.stdout, "6 rows in SAP" in result.stderr) == ("", True)


def test_a_row_that_cannot_be_read_is_not_reported_as_extra(workspace):
    workspace.create_documents(5)
    workspace.read(to="t.csv")
    workspace.update_row(2, AEDAT="20260231")
    assert "20260231" in workspace.get_error_output("verify", "ZT", to="t.csv", status=7)
    result = workspace.run_spile("verify", "ZT", to="t.csv", max_errors=1)
    assert (result.stdout, "1 row rejected" in result.stderr) == ("", True)


def test_a_repair_that_would_remove_much_needs_max_deletes_and_a_missing_copy_is_an_error(workspace):
    workspace.create_documents(5)
    assert "does not exist" in workspace.get_error_output("verify", "ZT", to="t.csv", status=8)
    workspace.read(to="t.csv")
    workspace.delete_rows(1, 2)
    assert "--max-deletes 2" in workspace.get_error_output("verify", "ZT", to="t.csv", repair=True, status=7)
    assert len(workspace.list_differences(to="t.csv")) == 2


def test_json_lines_without_rows_are_verified_and_repaired(workspace):
    workspace.create_documents(0)
    workspace.read(to="t.jsonl")
    assert workspace.list_differences(to="t.jsonl", status=0) == []
    workspace.insert_rows([1, 2], "20260101")
    assert len(workspace.list_differences(to="t.jsonl")) == 2
    workspace.run_spile("verify", "ZT", to="t.jsonl", repair=True)
    assert workspace.list_differences(to="t.jsonl", status=0) == []


def test_the_options_of_the_load_are_accepted_and_only_the_used_ones_are_listed(workspace):
    workspace.create_documents(3)
    options = {"to": "t.parquet", "mode": "merge", "add_fields": True}
    workspace.read(**options)
    assert workspace.list_differences(status=0, **options) == []
    help_text = workspace.run_spile("verify", "--help").stdout
    assert "--repair" in help_text and "--add-fields" not in help_text
    assert workspace.run_spile("help", "verify").stdout == help_text
