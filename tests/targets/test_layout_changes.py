"""Loads into an existing target after a field has grown in SAP, or SAP has gained one."""

import re
from decimal import Decimal

import pytest
from jobs.helpers import FIELDS, Workspace, fetch_copy_rows
from target_helpers.fixtures import for_targets

NARROW = "ID NUMC 6 key; MAKTX CHAR 40; MENGE DEC 7,2; COUNTER INT2 5"
WIDE = "ID NUMC 6 key; MAKTX CHAR 60; MENGE DEC 13,3; COUNTER INT4 10"
OLD_ROW = {"ID": 1, "MAKTX": "old", "MENGE": "1.25", "COUNTER": 1}
WIDE_ROW = {"ID": 2, "MAKTX": "x" * 60, "MENGE": "1234567890.125", "COUNTER": 100_000}
ALTERABLE = ["postgresql", "mysql", "duckdb", "odbc-postgresql", "odbc-mysql"]


@pytest.fixture
def workspace(binary, tmp_path, start_sandbox):
    return Workspace(binary, tmp_path, start_sandbox(clock="20260310120000"))


def define_table(workspace, fields, rows, description="Material's texts"):
    workspace.create_table("ZT", fields, description=description, client_independent=True)
    workspace.sandbox.insert("ZT", rows=rows)


def assert_copy_equals_sap(workspace, target):
    def parse(rows):
        return sorted((key, text, Decimal(quantity), int(count)) for key, text, quantity, count in rows)

    assert parse(fetch_copy_rows(target)) == parse(workspace.get_rows())


@pytest.mark.parametrize("mode", ["replace", "merge", "append"])
@for_targets(*ALTERABLE, "t.parquet", "t.csv", "t/")
def test_a_copy_that_spile_created_is_widened(workspace, target, mode):
    define_table(workspace, NARROW, [OLD_ROW])
    workspace.read(to=target.to())
    define_table(workspace, WIDE, [OLD_ROW, WIDE_ROW])
    workspace.read(to=target.to(), mode=mode, where="ID > 0" if mode == "replace" else "ID = 2")
    assert_copy_equals_sap(workspace, target)
    workspace.run_spile("verify", "ZT", to=target.to())


@for_targets("postgresql", "duckdb")
def test_a_failed_load_widens_nothing(workspace, target):
    query = "SELECT numeric_precision FROM information_schema.columns WHERE lower(column_name) = 'menge'"
    define_table(workspace, NARROW, [OLD_ROW], description="")
    workspace.read(to=target.to())
    define_table(workspace, WIDE, [OLD_ROW, WIDE_ROW], description="")
    workspace.run_spile("read", "ZT", to=target.to(), mode="append", status=8)
    assert target.sql(query) == [(7,)]
    assert "widened in" in workspace.run_spile("read", "ZT", to=target.to(), mode="merge").stderr
    assert target.sql(query) == [(13,)]


@for_targets("postgresql", "mysql")
def test_the_error_for_another_table_holds_a_working_statement(workspace, target):
    target.sql("CREATE TABLE ZT (id VARCHAR(6) PRIMARY KEY, maktx VARCHAR(40) NOT NULL DEFAULT 'none')")
    define_table(workspace, WIDE, [OLD_ROW])
    workspace.read(to=target.to())
    workspace.sandbox.insert("ZT", rows=[WIDE_ROW])
    target.sql(
        re.search("ALTER TABLE .*", workspace.get_error_output("read", "ZT", to=target.to(), status=7))[0]
    )
    workspace.read(to=target.to())
    target.sql("INSERT INTO ZT (id) VALUES ('9')")
    assert fetch_copy_rows(target) == [*(row[:2] for row in workspace.get_rows()), ("9", "none")]


@for_targets("postgresql")
def test_a_view_that_prevents_widening_fails_only_a_value_that_needs_it(workspace, target):
    define_table(workspace, NARROW, [OLD_ROW])
    workspace.read(to=target.to())
    target.sql("CREATE VIEW texts AS SELECT maktx FROM zt")
    define_table(workspace, WIDE, [OLD_ROW])
    workspace.read(to=target.to())
    assert_copy_equals_sap(workspace, target)
    workspace.sandbox.insert("ZT", rows=[WIDE_ROW])
    message = workspace.get_error_output("read", "ZT", to=target.to(), status=7)
    assert "ALTER TABLE" in message
    assert "used by a view" in message


@for_targets("postgresql", "mysql")
def test_a_key_is_widened_only_by_a_replace(workspace, target):
    define_table(workspace, NARROW, [OLD_ROW])
    workspace.read(to=target.to())
    define_table(workspace, NARROW.replace("NUMC 6", "NUMC 8"), [OLD_ROW])
    assert "replace all rows" in workspace.get_error_output(
        "read", "ZT", to=target.to(), mode="merge", status=7
    )
    workspace.read(to=target.to())
    assert_copy_equals_sap(workspace, target)


@pytest.mark.parametrize("options", [{"mode": "merge"}, {"mode": "append"}, {"changed_by": "ERDAT"}], ids=str)
@for_targets("postgresql", "sqlite", "duckdb", "t.parquet", "t.arrow", "t.csv", "t.jsonl", "t/")
def test_a_new_field_is_left_out_until_add_fields(workspace, target, options):
    workspace.create_documents(2)
    workspace.read(to=target.to(), **options)
    workspace.create_table("ZT", FIELDS + "; EXTRA CHAR 4")
    workspace.insert_rows([1, 2], "20260101", EXTRA="new")
    workspace.insert_rows([3], "20260310", EXTRA="new")
    selection = {"where": "ID = 3"} if "mode" in options else {}
    summary = workspace.run_spile("read", "ZT", to=target.to(), **options, **selection).stderr
    assert "--add-fields would add: EXTRA" in summary
    assert fetch_copy_rows(target) == [row[:-1] for row in workspace.get_rows()]
    workspace.run_spile("verify", "ZT", to=target.to())
    assert "no column for EXTRA" in workspace.get_error_output(
        "read", "ZT", to=target.to(), mode="merge", fields="ID,EXTRA"
    )
    workspace.read(to=target.to(), add_fields=True, **{**options, "mode": "merge"})
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite", "t.parquet", "t.csv", "t/")
def test_a_new_field_is_left_out_of_a_query_result(workspace, target):
    options = {"to": target.to(), **({"table": "ZT"} if hasattr(target, "dialect") else {})}
    workspace.create_documents(1)
    workspace.run_spile("sql", "SELECT * FROM sap.ZT", **options)
    workspace.create_table("ZT", FIELDS + "; EXTRA CHAR 4")
    workspace.insert_rows([1, 2], "20260101", EXTRA="new")
    summary = workspace.run_spile(
        "sql", "SELECT * FROM sap.ZT WHERE ID = '000002'", mode="append", **options
    ).stderr
    assert "no column for EXTRA; --add-fields" in summary
    assert fetch_copy_rows(target) == [row[:-1] for row in workspace.get_rows()]
