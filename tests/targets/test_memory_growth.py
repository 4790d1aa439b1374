"""Peak memory with many tables, and with lists that are too long."""

import json
import os
import subprocess

import pytest
from jobs.helpers import Workspace, fetch_copy_rows
from target_helpers.fixtures import for_targets

pytestmark = pytest.mark.skipif(
    os.environ.get("SPILE_PRESET", "release") != "release", reason="sanitizers multiply memory use"
)


@pytest.fixture
def workspace(binary, tmp_path, sandbox):
    created = Workspace(binary, tmp_path, sandbox)
    created.create_documents(1)
    return created


def run_job(workspace, target, table_count):
    """Returns the peak memory in bytes."""
    entries = "".join(f'[tables.t{i}]\nsource = "ZT"\n' for i in range(table_count))
    (workspace.directory / "job.toml").write_text(f'to = "{target.to()}"\n{entries}')
    workspace.run_spile("run", "job.toml", report="report.json")
    report = json.loads((workspace.directory / "report.json").read_text())
    return max(table["peak_memory"] for table in report["tables"])


@for_targets("duckdb")
def test_the_memory_of_a_job_does_not_grow_with_its_duckdb_tables(workspace, target):
    baseline = run_job(workspace, target, 100)
    assert run_job(workspace, target, 500) < 1.5 * baseline
    assert len(set(target.tables()) - {"SPILE_STATE"}) == 500
    target.table = "t499"
    assert fetch_copy_rows(target) == workspace.get_rows()


@pytest.mark.parametrize(
    ("separator", "expected_message"), [("\n", "more than 5000000 values"), ("\t", "16,384 columns")]
)
def test_an_oversized_key_list_is_rejected_in_little_memory(workspace, separator, expected_message):
    (workspace.directory / "keys.txt").write_text(f"1{separator}" * 31_000_000)
    command = ["prlimit", "--data=600000000", workspace.binary, "read", "ZT", "--where", "ID IN @keys.txt"]
    result = subprocess.run(
        command, cwd=workspace.directory, env=workspace.env, capture_output=True, text=True, check=False
    )
    assert (result.returncode, expected_message in result.stderr) == (2, True), result.stderr
