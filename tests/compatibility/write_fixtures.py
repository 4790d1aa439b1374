"""Writes fixtures/ with a build of version 0.1.0. Never run it with a later build.

./dev run env PYTHONPATH=tests:build/python python -m compatibility.write_fixtures RELEASED_BINARY
"""

import gzip
import shutil
import sys
import tempfile
from pathlib import Path

from compatibility import scenario
from compatibility.relocation import FIXTURE_ROOT, relocate_state
from jobs.helpers import Workspace
from sandbox_fixture import SandboxProcess


def run_commands(workspace: Workspace, scale: str) -> None:
    amounts = {"real_amounts": True} if scale == "real" else {}
    for job in scenario.JOB_DIRECTORY.iterdir():
        defaults = "[defaults]\n" + ("real-amounts = true\n" if amounts else "")
        (workspace.directory / job.name).write_text(job.read_text().replace("[defaults]\n", defaults))
    workspace.run_spile("run", "nightly.toml")
    workspace.read("ZORDER", **scenario.DATASET_APPEND, **amounts)
    workspace.read("ZORDER", **scenario.TABLE_MERGE, **amounts)
    workspace.run_with_network_loss(
        "read", "ZORDER", after=5, table="ZORDER", **scenario.STOPPED_READ, **amounts
    )
    workspace.run_with_network_loss("run", "stopped.toml", after=5, table="ZORDER")


def save_fixture(root: Path, scale: str) -> None:
    (root / "connections.toml").unlink()
    for lock in list(root.rglob("*.lock")):
        lock.unlink()
    for database in [*root.glob("*.db"), *root.glob("*.duckdb")]:
        Path(f"{database}.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))
        database.unlink()
    relocate_state(root / "state", scale, root, FIXTURE_ROOT)
    shutil.rmtree(scenario.FIXTURE_DIRECTORY / scale, ignore_errors=True)
    shutil.copytree(root, scenario.FIXTURE_DIRECTORY / scale)


def write_fixtures(binary: Path) -> None:
    for scale in scenario.SCALES:
        with (
            tempfile.TemporaryDirectory() as directory,
            SandboxProcess(binary, clock=scenario.CLOCK) as sandbox,
        ):
            workspace = Workspace(binary, Path(directory).resolve(), sandbox)
            scenario.prepare_workspace(workspace)
            run_commands(workspace, scale)
            save_fixture(workspace.directory, scale)


if __name__ == "__main__":
    write_fixtures(Path(sys.argv[1]).resolve())
