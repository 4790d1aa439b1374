"""The wheel, in Windows' Python."""

import json
import signal

import pyarrow.parquet as pq


def test_a_table_arrives_in_pyarrow(python, sandbox):
    script = """
import json, sqlite3, ssl, zlib  # their DLLs have the same origin as Spile's
import pyarrow, spile, sys
table = spile.connect().read("VBAP", fields=["VBELN", "POSNR", "ARKTX"]).to_arrow()
table.validate(full=True)
print(json.dumps([sys.platform, table.sort_by([("VBELN", "ascending"), ("POSNR", "ascending")]).to_pylist()]))
"""
    expected = sandbox.rows("VBAP", fields=["VBELN", "POSNR", "ARKTX"])
    assert json.loads(python.run_spile("-c", script).stdout) == ["win32", expected]


def test_python_copies_and_verifies_in_its_own_sandbox(python, tmp_path):
    script = """
import json, pathlib, pyarrow.parquet, spile
with spile.sandbox() as box:
    sap = box.connect()
    for name in ("Aufträge 表.parquet", "duckdb:Aufträge 表.duckdb", "sqlite:Aufträge 表.db"):
        sap.copy("VBAK", to=name)
        sap.verify("VBAK", to=name)
    assert pyarrow.parquet.read_table("Aufträge 表.parquet").num_rows == len(box.rows("VBAK"))
    print(json.dumps([row["VBELN"] for row in box.rows("VBAK")]))
"""
    expected = json.loads(python.run_spile("-c", script).stdout)
    assert sorted(pq.read_table(tmp_path / "Aufträge 表.parquet")["VBELN"].to_pylist()) == expected
    assert (tmp_path / "Aufträge 表.duckdb").exists() and (tmp_path / "Aufträge 表.db").exists()


def test_errors_become_exceptions_and_exit_statuses(python):
    script = """
import spile
try:
    spile.connect().read("VBAK", fields=["VBELM"])
except spile.Error as error:
    print(error)
"""
    assert "VBELN" in python.run_spile("-c", script).stdout
    assert "has no option --wher" in python.get_error_output("-m", "spile", "read", "VBAK", "--wher")


def test_ctrl_c_interrupts_a_read(python):
    python.create_documents(10)
    script = "import spile; spile.connect().read('ZT').to_arrow()"
    process = python.start_until_hang("-c", script, after=0)
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
