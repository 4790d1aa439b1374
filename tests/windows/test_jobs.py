"""Jobs and targets of spile.exe."""

import gzip
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable
from jobs.helpers import to_stored_format, wait_until
from target_helpers.fixtures import for_targets

JOB = """
[defaults]
changed-by = "ERDAT,AEDAT"
page-rows = 50
[tables.ZT]
to = '{to}'
"""


def query_database(connection):
    with closing(connection):
        return connection.execute("SELECT ID, TEXT FROM ZT").fetchall()


def read_copy(to, directory):
    """Returns the ID and TEXT of each row, by another program than Spile."""
    path = directory / to.rstrip("\\").rpartition("\\")[2]
    if to.startswith(("sqlite:", "duckdb:")):
        rows = query_database((sqlite3 if to.startswith("sqlite:") else duckdb).connect(path))
    elif to.endswith((".csv", ".gz", ".jsonl", ".zst")):
        source = f"read_csv('{path}', all_varchar=true)" if ".csv" in to else f"read_json('{path}')"
        rows = duckdb.sql(f"SELECT ID, TEXT FROM {source}").fetchall()
    else:
        file_format = "ipc" if to.endswith(".arrow") else "parquet"
        is_delta = to.startswith("delta:")
        table = (
            DeltaTable(path).to_pyarrow_table()
            if is_delta
            else pyarrow.dataset.dataset(path, format=file_format).to_table()
        )
        rows = zip(table["ID"].to_pylist(), table["TEXT"].to_pylist(), strict=True)
    return sorted((to_stored_format(key), text) for key, text in rows)


def list_expected_rows(sandbox):
    return [(row["ID"], row["TEXT"]) for row in sandbox.rows("ZT")]


@pytest.mark.parametrize(
    "address",
    [
        *(f"{{}}\\Aufträge 表.{suffix}" for suffix in ("parquet", "arrow", "csv", "csv.gz", "jsonl.zst")),
        "{}\\Aufträge 表\\",
        "sqlite:{}\\Aufträge 表.db",
        "duckdb:{}\\Aufträge 表.duckdb",
        "delta:{}\\Aufträge 表",
    ],
)
def test_an_incremental_job_survives_kills_and_verifies(
    workspace, sandbox, drive_directory, tmp_path, address
):
    directory, windows_directory = drive_directory
    to = address.format(windows_directory)
    (tmp_path / "job.toml").write_text(JOB.format(to=to))
    workspace.create_documents(400)
    workspace.kill(workspace.start_until_hang("run", "job.toml", after=3))
    workspace.run_spile("run", "job.toml")
    first_rows = list_expected_rows(sandbox)
    assert read_copy(to, directory) == first_rows

    workspace.insert_rows(range(401, 600), "20990101")
    workspace.update_row(7, TEXT="geändert 表", AEDAT="20990101")
    workspace.kill(workspace.start_until_hang("run", "job.toml", after=2))
    assert read_copy(to, directory) == first_rows
    workspace.run_spile("verify", "job.toml", status=9)

    sandbox.reset()
    workspace.run_spile("run", "job.toml")
    assert 0 < sandbox.counters()["rows_returned"] < len(first_rows)
    assert read_copy(to, directory) == list_expected_rows(sandbox)
    workspace.run_spile("verify", "job.toml")


@for_targets("s3:t.parquet", "az:t/", "gs:t.parquet", "iceberg", "postgresql")
def test_a_server_receives_a_merge(workspace, sandbox, site_packages, target, tmp_path):
    libraries = shutil.copytree(site_packages / "psycopg_binary.libs", tmp_path / "client")
    next(libraries.glob("libpq*")).rename(libraries / "libpq.dll")
    workspace.env |= target.env | {"WINEPATH": f"Z:{libraries}"}
    workspace.create_documents(30)
    options = {"to": target.to(), **target.options}
    workspace.read(**options)
    workspace.update_row(7, TEXT="geändert 表")
    workspace.read(mode="merge", where="ID = 7", **options)
    assert sorted((row[1], row[4]) for row in target.fetch_rows()) == list_expected_rows(sandbox)


HOLD_OPEN = """
import ctypes, sys, time
read, share_read_write, open_existing, backup_semantics = ctypes.c_uint(0x80000000), 3, 3, 0x02000000
create_file = ctypes.windll.kernel32.CreateFileW
print(flush=True)
while create_file(sys.argv[1], read, share_read_write, None, open_existing, backup_semantics, None) == -1:
    time.sleep(0.01)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def hold_open(python):
    """Opens a path once it exists, as most programs do, which forbids renaming it. Prints a line then."""
    pipe = subprocess.PIPE
    started = []

    def start(path):
        command = [python.binary, "-c", HOLD_OPEN, path]
        started.append(
            subprocess.Popen(
                command, cwd=python.directory, env=python.env, stdin=pipe, stdout=pipe, stderr=pipe
            )
        )
        assert started[-1].stdout.readline()
        return started[-1].stdout

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_a_file_that_another_program_has_open_keeps_its_content(workspace, hold_open, tmp_path):
    workspace.create_documents(5)
    (tmp_path / "open.csv").write_text("old\n")
    assert hold_open("open.csv").readline()
    assert "close the program" in workspace.get_error_output("read", "ZT", to="open.csv", status=8)
    assert (tmp_path / "open.csv").read_text() == "old\n"


def test_a_kill_between_the_two_renames_of_a_dataset_leaves_the_old_rows(
    workspace, sandbox, hold_open, tmp_path
):
    workspace.create_documents(5)
    workspace.read(to="out\\")
    old_rows = list_expected_rows(sandbox)
    workspace.update_row(1, TEXT="new")
    # While the first call hangs, the staging directory is opened, which delays its rename.
    holder = hold_open(".out.spile-next")
    process = workspace.start_until_hang("read", "ZT", to="out\\", timeout="5s", after=0)
    assert holder.readline()
    wait_until(lambda: process.poll() is not None or not (tmp_path / "out").exists())
    assert process.poll() is None, process.communicate()
    workspace.kill(process)
    wait_until((tmp_path / "out").exists)
    assert read_copy("out\\", tmp_path) == old_rows


def test_the_next_run_restores_a_dataset_after_a_power_failure(workspace, sandbox, tmp_path):
    workspace.create_documents(5)
    workspace.read(to="out/")
    (tmp_path / "out").rename(tmp_path / ".out.spile-next-old")
    (tmp_path / ".out.spile-next").mkdir()
    workspace.insert_rows([6], "20260101")
    workspace.read(to="out/", mode="append", where="ID = 6")
    assert read_copy("out\\", tmp_path) == list_expected_rows(sandbox)


@pytest.mark.parametrize("texts", [("e", "E"), ("a", "b.")])
def test_a_partition_value_never_changes_with_its_directory_name(workspace, tmp_path, texts):
    workspace.create_documents(2)
    for number, text in enumerate(texts, start=1):
        workspace.update_row(number, TEXT=text)
    assert "exact name" in workspace.get_error_output("read", "ZT", to="out/", partition_by="TEXT", status=8)
    assert not (tmp_path / "out").exists()


def test_a_second_run_cannot_write_the_same_file(workspace):
    workspace.create_documents(5)
    process = workspace.start_until_hang("read", "ZT", to="t.parquet", after=0)
    assert "another run" in workspace.get_error_output("read", "ZT", to="t.parquet", status=8)
    workspace.kill(process)


def test_ctrl_c_cancels_and_leaves_the_old_file(workspace, tmp_path):
    workspace.create_documents(5)
    (tmp_path / "t.csv").write_text("old\n")
    process = workspace.start_until_hang("read", "ZT", to="t.csv", after=0)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 130
    assert [path.read_text() for path in tmp_path.glob("*t.csv*")] == ["old\n"]


@pytest.mark.parametrize("name", ["t.parquet", "t.csv.gz", "t.jsonl"])
def test_both_systems_write_the_same_values(workspace, sandbox, spile, tmp_path, name):
    sandbox.generate("VBAP", count=3000, extreme_values=True)
    options = ["read", "VBAP", "--connections=1", "--bad-values=null", "--to"]
    workspace.run_spile(*options, f"windows-{name}")
    spile(*options, f"linux-{name}", "--sap", sandbox.url, env=sandbox.env)

    def read_file(path):
        if path.suffix == ".parquet":
            return pq.read_table(path).sort_by([("VBELN", "ascending"), ("POSNR", "ascending")])
        return sorted((gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).split(b"\n"))

    assert len(read_file(tmp_path / f"windows-{name}")) > 3000
    assert read_file(tmp_path / f"windows-{name}") == read_file(tmp_path / f"linux-{name}")
