"""One system or client does not overwrite the rows of another by default."""

import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets
from target_helpers.rows import field, table

OVERWRITE = {"overwrite_other_systems": True}


@pytest.fixture
def other_client(workspace, open_workspace):
    workspace.create_documents(3)
    other = open_workspace(logon_client="200")
    other.create_documents(3)
    return other


@for_targets("sqlite", "duckdb", "postgresql", "mysql", "bigquery")
def test_a_replace_does_not_delete_the_rows_of_another_client(workspace, other_client, target):
    workspace.read(to=target.to())
    other_client.read(to=target.to(), mode="merge")
    before = fetch_copy_rows(target)
    workspace.delete_rows(1)
    for options in ({}, {"delete_where": "ID > '0'"}, {"delete_where": "ID > '0'", "mode": "merge"}):
        errors = workspace.get_error_output("read", "ZT", to=target.to(), status=7, **options)
        assert "rows of client 200" in errors
    assert fetch_copy_rows(target) == before
    workspace.read(to=target.to(), delete_where=errors.split('"')[1])
    assert fetch_copy_rows(target) == workspace.get_rows() + other_client.get_rows()
    workspace.read(to=target.to(), **OVERWRITE)
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite", "postgresql")
@pytest.mark.parametrize("command", [["read", "ZT"], ["sql", "SELECT MANDT, ID FROM sap.ZT", "--table=zt"]])
def test_the_client_column_protects_rows_that_another_program_loaded(workspace, target, command):
    workspace.create_documents(3)
    target.sql("CREATE TABLE zt (mandt INTEGER, id VARCHAR(6))")
    target.sql("INSERT INTO zt VALUES (100, '000001'), (20, '000001')")
    assert "client 20 " in workspace.get_error_output(*command, to=target.to(), status=7)
    assert len(target.rows()) == 2


@for_targets("t.csv", "t.parquet", "t/", "s3:t/")
def test_a_file_with_the_rows_of_two_clients_is_not_replaced(workspace, other_client, target):
    workspace.read(to=target.to())
    other_client.run_spile("read", "ZT", to=target.to(), status=7)
    other_client.read(to=target.to(), mode="merge")
    workspace.read(to=target.to(), mode="merge")
    assert "client 200" in workspace.get_error_output("read", "ZT", to=target.to(), status=7)
    assert fetch_copy_rows(target) == workspace.get_rows() + other_client.get_rows()
    workspace.read(to=target.to(), **OVERWRITE)
    workspace.read(to=target.to())
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("t/")
def test_a_dataset_without_a_record_is_searched_for_other_clients(workspace, target):
    workspace.create_documents(3)
    target.load(table([field("MANDT", "CLNT", 3), field("ID", "NUMC", 6)], [("100", "1"), ("200", "1")]))
    assert "client 200" in workspace.get_error_output("read", "ZT", to=target.to(), status=7)
    assert len(target.rows()) == 2


@for_targets("t.parquet", "sqlite")
@pytest.mark.parametrize("mode", ["replace", "merge"])
def test_a_copy_without_the_client_column_belongs_to_one_client(workspace, other_client, target, mode):
    options = {"to": target.to(), "exclude": "MANDT", "mode": mode}
    workspace.read(**options)
    other_client.update_row(1, TEXT="other client")
    assert "client 100" in other_client.get_error_output("read", "ZT", status=7, **options)
    assert fetch_copy_rows(target) == [row[1:] for row in workspace.get_rows()]


@for_targets("t.csv", "t.parquet", "t/", "s3:t/", "sqlite", "duckdb", "postgresql", "mysql", "bigquery")
def test_a_second_system_is_merged_only_on_request(workspace, open_workspace, target):
    workspace.create_documents(3)
    workspace.read(to=target.to())
    second = open_workspace()
    second.create_documents(3)
    second.update_row(1, TEXT="second system")
    query = ["sql", "FROM sap.ZT", "--mode=merge", *(["--table=ZT"] if hasattr(target, "sql") else [])]
    for args in (
        ["read", "ZT", "--mode=merge"],
        ["read", "ZT", "--changed-by=ERDAT"],
        ["verify", "ZT", "--repair"],
        query,
    ):
        assert "--overwrite-other-systems" in second.get_error_output(*args, to=target.to(), status=7)
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert len(second.list_differences(to=target.to())) == 1
    second.read(to=target.to(), mode="merge", **OVERWRITE)
    assert fetch_copy_rows(target) == second.get_rows()


@for_targets("sqlite")
def test_another_system_id_may_not_replace_a_table_unless_it_is_empty(workspace, target):
    workspace.create_documents(3)
    workspace.read(to=target.to())
    target.sql("UPDATE spile_state SET spile_entry = replace(spile_entry, 'SBX', 'PRD')")
    assert "system PRD, client 100" in workspace.get_error_output("read", "ZT", to=target.to(), status=7)
    target.sql("DELETE FROM zt")
    workspace.read(to=target.to())
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("settings", ["", "changed-by = 'ERDAT'"])
def test_parallel_tables_of_a_job_share_the_state_table(workspace, target, settings):
    for number in range(16):
        workspace.create_documents(2, f"ZT{number}")
    job = f"to = '{target.to()}'\ntables = 'ZT*'\nconnections = 8\n{settings}\n"
    (workspace.directory / "job.toml").write_text(job)
    for _ in range(2):
        workspace.run_spile("run", "job.toml")
    recorded = target.sql("SELECT count(*) FROM SPILE_STATE WHERE SPILE_SCOPE LIKE 'provenance%'")
    assert recorded == [(16,)]


@for_targets("postgresql")
def test_a_user_without_privileges_on_the_state_table_can_load(workspace, target):
    workspace.create_documents(3)
    workspace.read(to=target.to())
    for statement in (
        "REVOKE ALL ON spile_state FROM {0}",
        "DROP TABLE spile_state; REVOKE CREATE ON SCHEMA {0} FROM {0}",
    ):
        target.sql(statement.format(target.name))
        workspace.delete_rows(int(workspace.get_rows()[0][1]))
        assert "not recorded" in workspace.run_spile("read", "ZT", to=target.to()).stderr
        assert fetch_copy_rows(target) == workspace.get_rows()
