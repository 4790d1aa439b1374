import json
import shutil

import pytest
from jobs.helpers import fetch_copy_rows, wait_until
from target_helpers.fixtures import for_targets

RESUME = {"resume": True, "page_rows": 10}


@for_targets("t.parquet", "t.xlsx", "t/", "s3:t.parquet", "sqlite", "postgresql")
def test_a_killed_read_resumes_from_its_finished_ranges(workspace, target):
    workspace.create_documents(100)
    process = workspace.start_until_hang("read", "ZT", after=8, to=target.to(), **RESUME)
    wait_until(workspace.get_spool_size)
    assert "still running" in workspace.get_error_output("read", "ZT", to=target.to(), status=8, **RESUME)
    workspace.kill(process)
    assert not target.fetch_rows()
    report = workspace.read(to=target.to(), **RESUME)
    assert report["rows"] == 100
    assert report["resumed_rows"] > 0
    assert report["rows_received"] <= 110 - report["resumed_rows"]
    assert [row[1] for row in fetch_copy_rows(target)] == [row[1] for row in workspace.get_rows()]
    assert not list(workspace.directory.glob(".local/state/spile/checkpoints/*/*"))


@for_targets("t.csv")
@pytest.mark.parametrize("profile", ["class2", "classic"])
def test_a_read_survives_repeated_network_loss(open_workspace, target, profile):
    workspace = open_workspace(profile=profile)
    workspace.create_documents(200)
    for _ in range(3):
        workspace.run_with_network_loss("read", "ZT", after=5, to=target.to(), **RESUME)
    assert workspace.read(to=target.to(), **RESUME)["resumed_rows"] >= 50
    assert fetch_copy_rows(target) == workspace.get_rows()


def simulate_kill_after_commit(workspace, **options):
    """Leaves the checkpoint that a kill between the commit and the cleanup would leave."""
    workspace.run_with_network_loss("read", "ZT", after=1, **options)
    checkpoints = workspace.directory / ".local/state/spile/checkpoints"
    shutil.copytree(checkpoints, workspace.directory / "kept")
    workspace.read(**options)
    shutil.copytree(workspace.directory / "kept", checkpoints, dirs_exist_ok=True)


@for_targets("t.csv", "t/", "s3:t/", "sqlite", "postgresql", "mysql")
def test_an_append_that_had_committed_is_not_repeated(workspace, target):
    workspace.create_documents(30)
    if hasattr(target, "sql"):
        target.sql(f"CREATE TABLE {target.table} (id VARCHAR(6), erdat DATE, text VARCHAR(20))")
    options = {"to": target.to(), "mode": "append", **RESUME}
    simulate_kill_after_commit(workspace, **options)
    workspace.read(to=target.to(), mode="append", where="ID = 1")
    assert workspace.read(**options)["rows"] == 0
    assert len(fetch_copy_rows(target)) == 31
    assert workspace.read(**options)["rows"] == 30
    assert len(fetch_copy_rows(target)) == 61


@pytest.mark.parametrize("other", ["fields", "where", "layout", "system", "age"])
def test_a_checkpoint_of_a_different_run_is_not_used(open_workspace, other):
    workspace = open_workspace()
    workspace.create_documents(50)
    options = {"to": "t.csv", "where": "ID IN @ids.csv", **RESUME}
    (workspace.directory / "ids.csv").write_text("\n".join(map(str, range(1, 36))))
    workspace.run_with_network_loss("read", "ZT", after=2, **options)
    assert workspace.get_spool_size() > 0
    if other == "fields":
        options["fields"] = "ID,TEXT"
    elif other == "where":
        (workspace.directory / "ids.csv").write_text("\n".join(map(str, range(2, 37))))
    elif other == "layout":
        workspace.create_table(
            "ZT", "MANDT CLNT 3 key; ID NUMC 6 key; ERDAT DATS 8; AEDAT DATS 8; TEXT CHAR 21"
        )
        workspace.insert_rows(range(1, 51), "20260101")
    elif other == "system":
        workspace = open_workspace()
        workspace.create_documents(50)
    else:
        options["resume_within"] = "0s"
    report = workspace.read(**options)
    assert (report["rows"], report["resumed_rows"]) == (35, 0)


@for_targets("t.parquet", "duckdb")
def test_a_resumed_run_keeps_the_first_attempts_watermark(workspace, target):
    workspace.create_documents(50)
    options = {"to": target.to(), "changed_by": "ERDAT,AEDAT", **RESUME}
    workspace.run_with_network_loss("read", "ZT", after=3, **options)
    workspace.update_row(1, AEDAT="20260311", TEXT="after it was read")
    workspace.sandbox.clock(utc="20260320000000")
    assert workspace.read(**options)["mark"] == "2026-03-10 13:00:00"
    assert workspace.read(**options)["rows"] == 1
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_a_resumed_run_keeps_its_windows_and_its_relative_dates(workspace, target):
    workspace.create_table("ZT")
    days = {"window": "ERDAT", "from_": "today-2d", "step": "day", "to": target.to(), **RESUME}
    west, east = {"TZ": "WEST+12"}, {"TZ": "EAST-14"}
    plan = workspace.run_spile("read", "ZT", explain=True, env=west, **days).stdout
    first, _, last = plan.split("windows: 3, ")[1].split()[:3]
    workspace.insert_rows(range(1, 5), first)
    workspace.insert_rows(range(5, 40), last)
    workspace.run_with_network_loss("read", "ZT", after=4, env=west, **days)
    report = workspace.read(env=east, **days)
    assert (report["rows"], f"3 windows, {first} to {last}" in report["notes"]) == (35, True)
    assert report["resumed_rows"] > 0
    assert fetch_copy_rows(target) == workspace.get_rows()


@for_targets("sqlite")
def test_windows_are_read_again_if_the_target_has_lost_them(workspace, target):
    workspace.create_table("ZT")
    workspace.insert_rows(range(1, 5), "20260301")
    workspace.insert_rows(range(5, 40), "20260302")
    days = {
        "window": "ERDAT",
        "from_": "2026-03-01",
        "until": "2026-03-02",
        "step": "day",
        "to": target.to(),
        **RESUME,
    }
    workspace.run_with_network_loss("read", "ZT", after=3, **days)
    target.sql("DELETE FROM zt")
    workspace.read(**days)
    assert fetch_copy_rows(target) == workspace.get_rows()


def test_rows_that_an_earlier_attempt_rejected_are_still_listed_and_retain_the_watermark(workspace):
    workspace.create_documents(50)
    workspace.update_row(2, AEDAT="20260231")
    options = {"to": "t.csv", "changed_by": "ERDAT", "max_errors": 1, "rejects": "bad.jsonl", **RESUME}
    workspace.run_with_network_loss("read", "ZT", after=3, **options)
    report = workspace.read(**options)
    assert (report["rows"], report["rejected_rows"], report["mark"]) == (49, 1, "")
    assert (workspace.directory / "bad.jsonl").read_text().count("\n") == 1


@for_targets("postgresql")
def test_a_row_that_was_corrected_in_sap_does_not_come_from_the_spool(workspace, target):
    workspace.create_documents(50)
    workspace.update_row(35, TEXT="far too long")
    target.sql("CREATE TABLE zt (id VARCHAR(6), text VARCHAR(8))")
    workspace.run_spile("read", "ZT", to=target.to(), status=7, **RESUME)
    workspace.update_row(35, TEXT="short")
    assert workspace.read(to=target.to(), **RESUME)["rows"] == 50


@for_targets("t.csv")
@pytest.mark.parametrize("file", ["old", "new", "other"])
def test_the_files_checksum_tells_whether_an_append_that_was_killed_at_its_rename_counts(
    workspace, target, file
):
    workspace.create_documents(30)
    options = {"to": target.to(), "mode": "append", **RESUME}
    simulate_kill_after_commit(workspace, **options)
    [path] = workspace.directory.glob(".local/state/spile/targets/*.json")
    path.write_text(json.dumps({"version": 1, "content": "", "pending": json.loads(path.read_text())}))
    if file == "other":
        workspace.read(to=target.to(), mode="append", where="ID = 1")
        assert "cannot be told" in workspace.get_error_output("read", "ZT", status=8, **options)
        return
    if file == "old":
        (workspace.directory / "out/t.csv").unlink()
    assert workspace.read(**options)["rows"] == (30 if file == "old" else 0)
    assert fetch_copy_rows(target) == workspace.get_rows()
