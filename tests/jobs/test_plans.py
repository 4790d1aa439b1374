"""--explain and --dry-run print the plan that runs, and --verbose logs its steps."""

import re

import pytest

WINDOWS = {
    "window": "ERDAT",
    "from_": "2026-01-01",
    "until": "2026-03-31",
    "step": "month",
    "deletes": "remove",
}


def list_steps(text):
    return re.findall(r"^step \d+: (.*)", text, re.MULTILINE)


@pytest.mark.parametrize("options", [{}, WINDOWS, {"changed_by": "AEDAT"}])
def test_explain_and_dry_run_list_the_steps_that_run(workspace, options):
    workspace.create_documents(5)
    options = {"to": "sqlite:t.db", **options}
    steps = list_steps(workspace.run_spile("read", "ZT", explain=True, **options).stdout)
    assert list_steps(workspace.run_spile("read", "ZT", dry_run=True, **options).stdout) == steps
    assert not (workspace.directory / "t.db").exists()
    log = workspace.run_spile("read", "ZT", verbose=True, **options).stderr
    assert log.count("event=step") == len(steps) == (4 if "window" in options else 1)
    if "window" in options:
        assert steps[1] == "read 2026-02-01 to 2026-02-28; commit"
        assert "delete the rows that SAP no longer has" in steps[-1]
    if "changed_by" in options:
        assert "read AEDAT >=" in workspace.run_spile("read", "ZT", explain=True, **options).stdout


def test_verbose_logs_each_call_and_retry_without_secrets_or_rows(workspace):
    workspace.create_documents(5)
    assert "event=" not in workspace.run_spile("read", "ZT", to="t.csv").stderr
    workspace.sandbox.reset()
    workspace.sandbox.inject("ZT", fault="drop")
    log = workspace.run_spile("read", "ZT", to="t.csv", verbose=True, retry_wait="1ms").stderr
    events = re.findall(r"^\d{4}-\S+Z thread=\d+ event=(\w+)", log, re.MULTILINE)
    assert events.count("call") + events.count("call_failed") == workspace.sandbox.counters()["calls"]
    assert [event for event in events if event != "call"] == [
        "logon",
        "step",
        "call_failed",
        "retry",
        "logon",
        "commit",
    ]
    assert "row 1" not in log
    assert workspace.sandbox.password not in log


def test_a_wide_table_gets_the_same_pages_in_a_job(open_workspace):
    workspace = open_workspace(profile="classic", demo_rows=100)
    (workspace.directory / "job.toml").write_text("to = '${table}.csv'\ntables = ['BSEG']")

    def list_page_sizes(*args, **options):
        workspace.sandbox.reset()
        workspace.run_spile(*args, connections=1, **options)
        return [call["row_count"] for call in workspace.sandbox.log() if call["table"] == "BSEG"]

    assert list_page_sizes("run", "job.toml") == list_page_sizes("read", "BSEG", to="t.csv")
    plan = workspace.run_spile("read", "BSEG", explain=True).stdout.split("target:")[0]
    assert plan in workspace.run_spile("run", "job.toml", explain=True).stdout
