"""A field that is no longer read does not keep its old values."""

import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets

CHANGES = {"changed_by": "ERDAT,AEDAT"}
NARROWER = [{"exclude": "TEXT"}, {"fields": "MANDT,ID,ERDAT,AEDAT"}]


@for_targets("sqlite", "duckdb", "postgresql", "mysql", "bigquery", "t/", "t.parquet", "t.csv")
@pytest.mark.parametrize("narrower", NARROWER, ids=["exclude", "fields"])
def test_an_incremental_load_fails_with_advice_that_removes_the_values(workspace, target, narrower):
    workspace.create_documents(5)
    options = {"to": target.to(), **CHANGES}
    workspace.read(**options)
    before = workspace.get_rows()
    workspace.delete_rows(5)  # archived, so no load reads it again
    assert "--unread-columns clear" in workspace.get_error_output("read", "ZT", **options, **narrower)
    assert fetch_copy_rows(target) == before
    workspace.read(unread_columns="clear", **options, **narrower)
    assert fetch_copy_rows(target, 4) == [row[:4] for row in before]
    assert {value for row in target.fetch_rows() for value in row[4:]} <= {None}
    assert workspace.read(**options, **narrower)["incremental"]


@for_targets("sqlite", "t.parquet")
@pytest.mark.parametrize("narrower", [{"unread_columns": "clear", **CHANGES}, {"mode": "replace"}])
def test_a_field_that_is_read_again_is_filled_in_all_rows(workspace, target, narrower):
    workspace.create_documents(5)
    workspace.read(to=target.to(), **CHANGES)
    workspace.read(to=target.to(), exclude="TEXT", **narrower)
    workspace.read(to=target.to(), add_fields=True, **CHANGES)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite", "t/")
def test_an_append_does_not_keep_old_values(workspace, target):
    workspace.create_documents(5)
    workspace.read(to=target.to(), where="ID < 5")
    options = {"to": target.to(), "where": "ID = 5", "mode": "append", "exclude": "TEXT"}
    assert "--unread-columns clear" in workspace.get_error_output("read", "ZT", **options)
    workspace.read(unread_columns="clear", **options)
    assert fetch_copy_rows(target, 4) == [row[:4] for row in workspace.get_rows()]
    assert {value for row in target.fetch_rows() for value in row[4:]} <= {None}


@for_targets("sqlite")
def test_a_column_that_a_query_stops_selecting_is_not_kept(workspace, target):
    workspace.create_documents(2)
    options = {"to": target.to(), "table": "zt", "mode": "merge"}
    workspace.run_spile("sql", "SELECT MANDT, ID, lower(TEXT) AS label FROM sap.ZT", **options)
    target.sql("ALTER TABLE zt ADD own TEXT DEFAULT 'own'")
    assert "no longer read: label\n" in workspace.get_error_output(
        "sql", "SELECT MANDT, ID FROM sap.ZT", **options
    )
    workspace.run_spile("sql", "SELECT MANDT, ID FROM sap.ZT", unread_columns="clear", **options)
    assert {row[2:] for row in target.rows()} == {(None, "own")}


@for_targets("sqlite")
def test_a_partial_update_keeps_old_values_on_request(workspace, target):
    workspace.create_documents(5)
    workspace.read(to=target.to())
    workspace.update_row(1, AEDAT="20260301")
    options = {"to": target.to(), "mode": "merge", "fields": "MANDT,ID,AEDAT"}
    workspace.read(unread_columns="keep", **options)
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert "ERDAT, TEXT" in workspace.get_error_output("read", "ZT", **options)


@for_targets("postgresql")
def test_only_values_of_the_own_client_in_retained_rows_count(workspace, target):
    workspace.create_documents(2)
    target.sql("CREATE TABLE zt (mandt CHAR(3), id CHAR(6), text VARCHAR(20) NOT NULL DEFAULT '', own INT)")
    target.sql("INSERT INTO zt VALUES ('200', '000001', 'theirs', 1), ('100', '000009', 'ours', 1)")
    options = {"to": target.to(), "exclude": "TEXT", "mode": "merge"}
    workspace.run_spile("read", "ZT", status=2, **options)
    workspace.read(delete_where="id = '000009'", **options)
    target.sql("UPDATE zt SET text = 'ours' WHERE mandt = '100'")
    workspace.read(unread_columns="clear", **options)
    assert sorted(target.sql("SELECT DISTINCT mandt, text FROM zt")) == [("100", ""), ("200", "theirs")]
