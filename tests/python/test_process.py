"""How the package behaves in a process: signals, threads, forks, progress and its end."""

import os
import pty
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import spile


def make_script_prelude(box):
    return (
        f"import spile; url, password = {box.url!r}, {box.password!r}\n"
        "sap = spile.connect(url, password=password)\n"
    )


@pytest.mark.parametrize(
    "use",
    [
        "sap.read('VBAP').to_arrow()",
        "list(sap.read('VBAP'))",
        "import pyarrow; pyarrow.table(sap.read('VBAP'))",
        "import polars; polars.DataFrame(sap.read('VBAP'))",
        "import duckdb; read = sap.read('VBAP'); duckdb.sql('SELECT count(*) FROM read').fetchall()",
        "sap.count('VBAP', where='POSNR > 0')",
        "sap.splits('VBAP', 4)",
        "sap.copy('VBAP', 'vbap.csv')",
        "sap.sql('SELECT max(NETWR) FROM sap.VBAP').to_arrow()",
        "sap.sql('SELECT max(NETWR) FROM sap.VBAP WHERE POSNR > ?', [0])",
        "spile.run_job('job.toml', sap=url, password=password)",
    ],
)
def test_ctrl_c_stops_the_call_in_sap_and_leaves_the_system_usable(
    box, start_python, wait_until, tmp_path, use
):
    (tmp_path / "job.toml").write_text(
        'version = 1\n[defaults]\nstate = "."\n[tables.VBAP]\nto = "vbap.csv"\n'
    )
    box.inject("VBAP", fault="hang")
    script = f"""
try:
    try:
        {use}
    except Exception as error:  # another library raises its own error first
        len("")
        if isinstance(error.__cause__, KeyboardInterrupt):  # DuckDB, if its main thread was idle
            raise error.__cause__
    print("swallowed")
except KeyboardInterrupt:
    print(sap.read("VBAP").to_arrow().num_rows)
"""
    process = start_python(make_script_prelude(box) + script, cwd=tmp_path)
    hanging = []
    wait_until(lambda: hanging.append(box.counters()["running_calls"]) or hanging[-30:] == [1] * 30)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("3000\n", "")
    assert box.counters()["cancelled_calls"] == 1
    assert not list(tmp_path.glob("*vbap*"))


def test_ctrl_c_ends_the_wait_for_a_locked_target(box, start_python, tmp_path):
    script = """
try:
    sap.copy("T001", "sqlite:copy.db", lock_wait="10m", progress=True)
except KeyboardInterrupt:
    print(sap.copy("T001", "sqlite:other.db").rows)
"""
    with closing(sqlite3.connect(tmp_path / "copy.db")) as database:
        database.execute("BEGIN EXCLUSIVE")
        process = start_python(make_script_prelude(box) + script, cwd=tmp_path)
        progress = b""
        while progress.count(b"T001: 0 rows") < 2:
            progress += (chunk := os.read(process.stderr.fileno(), 1000))
            assert chunk, progress
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == f"{len(box.rows('T001'))}\n"
        assert database.execute("SELECT name FROM sqlite_schema").fetchall() == []


def test_close_cancels_a_copy_in_another_thread(box, wait_until, tmp_path):
    box.inject("VBAP", fault="hang")
    with ThreadPoolExecutor() as pool, box.connect() as sap:
        copying = pool.submit(sap.copy, "VBAP", tmp_path / "vbap.csv")
        wait_until(lambda: box.counters()["running_calls"] == 1)
    assert isinstance(copying.exception(), spile.Cancelled)
    assert not list(tmp_path.iterdir())


def test_other_threads_run_and_can_cancel_while_one_waits(box, wait_until):
    sap = box.connect()
    read = sap.read("VBAP")
    box.inject("VBAP", fault="hang")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(read.to_arrow)
        wait_until(lambda: box.counters()["running_calls"] == 1)
        assert sap.read("VBAK", limit=5).to_arrow().num_rows == 5
        read.cancel()
        with pytest.raises(spile.Cancelled):
            waiting.result(60)


def test_threads_share_the_connection_limit_and_close_logs_off(box, wait_until):
    with box.connect(connections=2) as sap, ThreadPoolExecutor(6) as pool:
        reads = [sap.read("VBAP", page_rows=200) for _ in range(6)]
        assert list(pool.map(lambda read: len(read.to_polars()), reads)) == [3000] * 6
    assert box.counters()["peak_connections"] == 2
    wait_until(lambda: box.counters()["connections"] == 0)


def test_leaving_a_loop_stops_the_work_in_sap(box, wait_until):
    read = box.connect(connections=1).read("VBAP", page_rows=100)
    box.inject("VBAP", fault="hang", skip=1)
    for _ in read:
        wait_until(lambda: box.counters()["running_calls"] == 1)
        break
    wait_until(lambda: box.counters()["cancelled_calls"] == 1)


def test_a_forked_child_cannot_use_the_connection(box, start_python):
    script = """
import os
sap.count("T000")
if os.fork() == 0:
    try:
        sap.count("T000")
    except spile.UsageError as error:
        print(error.remedy, flush=True)
    sap.close()
    raise SystemExit
os.wait()
print(sap.count("VBAP"))
"""
    output, _ = start_python(make_script_prelude(box) + script).communicate(timeout=60)
    assert output == "call spile.connect() in each process\n3000\n"
    assert box.counters()["logons"] == 1


def test_a_script_may_exit_with_active_reads(box, start_python):
    box.inject("VBAK", fault="hang")
    script = """
import threading, time
batches = iter(sap.read("VBAP", page_rows=10))
next(batches)
threading.Thread(target=sap.read("VBAK").to_arrow, daemon=True).start()
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
import sys; sys.modules["slow"] = Slow()
time.sleep(0.2)
"""
    process = start_python(make_script_prelude(box) + script)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 0)


def test_importing_loads_no_data_frame_library(start_python):
    script = "import spile, sys; spile.__version__; print({'pyarrow', 'pandas', 'numpy'} & set(sys.modules))"
    assert start_python(script).communicate(timeout=60) == ("set()\n", "")


@pytest.fixture(scope="module")
def slow():
    with spile.sandbox(demo_rows=1500, rows_per_second=3000) as box:
        yield box


def test_progress_shows_on_a_terminal_and_nowhere_else(slow, start_python):
    script = make_script_prelude(slow) + "sap.read('VBAP', connections=1).to_arrow()"
    screen, terminal = pty.openpty()
    watched, piped = start_python(script, stderr=terminal), start_python(script)
    assert watched.wait(60) == 0
    shown = os.read(screen, 10_000).decode()
    assert shown.startswith("\rVBAP: ") and "rows/s" in shown and shown.endswith("\r\033[K")
    assert piped.communicate(timeout=60) == ("", "")
    os.close(screen)
    os.close(terminal)


def test_progress_shows_in_a_notebook(slow):
    from jupyter_client.manager import run_kernel

    messages = []
    with run_kernel() as kernel:
        cell = make_script_prelude(slow) + "sap.read('VBAP', connections=1).to_arrow();"
        reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=60)
    assert reply["content"]["status"] == "ok"
    shown = [(m["msg_type"], m["content"]["data"]["text/plain"]) for m in messages if "data" in m["content"]]
    assert shown[0][0] == "display_data" and "rows/s" in shown[0][1]
    assert shown[-1] == ("update_display_data", "")
