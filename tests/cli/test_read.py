"""`spile read`, verified with pyarrow and DuckDB."""

import csv
import datetime as dt
import json
import os
import pty
import signal
import socket
import subprocess
import time
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TYPES = [
    ("CHAR", 5, 0, " ä", pa.string(), "VARCHAR", " ä"),
    ("NUMC", 4, 0, "0017", pa.string(), "VARCHAR", "0017"),
    ("STRING", 0, 0, "a`b ", pa.string(), "VARCHAR", "a`b "),
    ("DATS", 8, 0, "20240326", pa.date32(), "DATE", dt.date(2024, 3, 26)),
    ("TIMS", 6, 0, "240000", pa.time64("us"), "TIME", dt.time(23, 59, 59, 999999)),
    ("CURR", 13, 2, "-12345678901.25", pa.decimal128(13, 2), "DECIMAL(13,2)", Decimal("-12345678901.25")),
    ("DEC", 31, 0, "9" * 31, pa.decimal128(31, 0), "DECIMAL(31,0)", Decimal("9" * 31)),
    ("INT1", 3, 0, "255", pa.int16(), "SMALLINT", 255),
    ("INT4", 10, 0, "-2147483648", pa.int32(), "INTEGER", -(2**31)),
    ("INT8", 19, 0, str(2**63 - 1), pa.int64(), "BIGINT", 2**63 - 1),
    ("FLTP", 16, 0, repr(0.1 + 0.2), pa.float64(), "DOUBLE", 0.1 + 0.2),
    ("DECFLOAT34", 34, 0, "1234.5", pa.string(), "VARCHAR", "1234.5"),
    ("RAW", 2, 0, "00FF", pa.binary(), "BLOB", b"\x00\xff"),
    (
        *("UTCLONG", 27, 0, "2024-03-26 10:15:00.1234560", pa.timestamp("us", "UTC")),
        *("TIMESTAMP WITH TIME ZONE", dt.datetime(2024, 3, 26, 10, 15, 0, 123456, dt.UTC)),
    ),
]
KEY = {"name": "ID", "type": "NUMC", "length": 2, "key": True}


@pytest.fixture
def read(spile, sandbox):
    return lambda *arguments, **options: spile(
        "read", *arguments, "--sap", sandbox.url, env=sandbox.env, **options
    )


def test_parquet_has_the_documented_types(read, sandbox, tmp_path):
    fields = [{"name": f"F{i}", "type": t[0], "length": t[1], "decimals": t[2]} for i, t in enumerate(TYPES)]
    sandbox.create("ZT", fields=[KEY, *fields])
    sandbox.insert("ZT", rows=[["01", *(t[3] for t in TYPES)]])
    read("zt", "--exclude", "ID", "--to", "t.parquet", "--time-type", "time")
    table = pq.read_table(tmp_path / "t.parquet")
    assert table.schema.types == [t[4] for t in TYPES]
    assert list(table.to_pylist()[0].values()) == [t[6] for t in TYPES]
    assert table.schema.field("F5").metadata[b"sap.type"] == b"CURR"
    assert list(map(str, duckdb.read_parquet(str(tmp_path / "t.parquet")).types)) == [t[5] for t in TYPES]


def test_a_pipe_gets_csv_and_the_report_has_statistics(read, sandbox, tmp_path):
    result = read(
        "VBAK", "--fields", "vbeln,ERDAT", "--where", "vbeln <= ?", "--param", "2", "--report", "r.json"
    )
    assert result.stdout.splitlines() == ["VBELN,ERDAT", "0000000001,2024-01-01", "0000000002,2024-01-01"]
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["rows"], report["calls"], report["retries"]) == (2, 1, 0)
    assert report["condition"] == "VBELN <= '0000000002'"


def test_explain_reads_no_rows_and_reports_indexes(read, sandbox):
    assert "no index serves" in read("VBAP", "--explain", "--where", "NETWR > 5").stdout
    assert "no index serves" not in read("VBAP", "--explain", "--where", "VBELN > 5").stdout
    assert all(call["no_data"] for call in sandbox.log() if call["table"] == "VBAP")


@pytest.mark.parametrize(
    "content",
    [
        b"7\n12\n",
        b"\xef\xbb\xbfvbeln\r\n0000000007\r\n\r\n 12 \r\n12\r\n",
        "Orders to check\nNote;VBELN\nspät;7\n;12\n;\n".encode("utf-16"),
    ],
)
def test_key_list_file_formats_are_accepted(read, tmp_path, content):
    (tmp_path / "list.csv").write_bytes(content)
    result = read("VBAK", "--fields", "VBELN", "--where", "VBELN IN @list.csv")
    assert result.stdout.split() == ["VBELN", "0000000007", "0000000012"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n", "none is headed VBELN"),
        ("1,2E+09\n", "rounded"),
        ("My long title\n7\n", "if it is a title"),
    ],
)
def test_an_ambiguous_key_list_is_rejected(read, tmp_path, content, message):
    (tmp_path / "list.csv").write_text(f'"{content.strip()}"' if "E+" in content else content)
    assert message in read("VBAK", "--where", "VBELN IN @list.csv", status=2).stderr


def test_bad_rows_fail_the_run_or_go_to_a_file(read, sandbox, tmp_path):
    sandbox.create("ZT", fields=[KEY, {"name": "DAY", "type": "DATS", "length": 8}])
    sandbox.insert("ZT", rows=[["01", "20240230"], ["02", "20240229"]])
    assert "ID = '01', field DAY" in read("ZT", "--to", "t.csv", status=7).stderr
    assert not list(tmp_path.iterdir())
    for name in ("bad.jsonl", "bad.csv"):
        assert read("ZT", "--max-errors", "-1", "--rejects", name).stdout.split() == [
            "ID,DAY",
            "02,2024-02-29",
        ]
    fault = {"field": "DAY", "value": "20240230", "reason": "there is no such date"}
    assert json.loads((tmp_path / "bad.jsonl").read_text())["faults"] == [fault]
    assert fault.items() <= next(csv.DictReader((tmp_path / "bad.csv").open())).items()


def test_a_column_of_unknown_type_fails_by_default(read, sandbox):
    sandbox.create("ZT", fields=[KEY, {"name": "ODD", "type": "WXYZ", "length": 3}])
    sandbox.insert("ZT", rows=[["01", "abc"]])
    assert "ODD has the type WXYZ" in read("ZT", status=2).stderr
    assert read("ZT", "--unknown-types", "skip").stdout.split() == ["ID", "01"]
    assert read("ZT", "--unknown-types", "warn").stdout.split() == ["ID,ODD", "01,abc"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["VBPA"], "did you mean VBAP"),
        (["VBAP", "--fields", "MATRN"], "did you mean MATNR"),
        (["VBAP", "--feilds", "MATNR"], "did you mean --fields"),
        (["VBAP", "--limit", "1,000"], "whole number"),
        (["VBAP", "--to", "a.csv", "--report", "./a.csv"], "a file of its own"),
        (["VBAP", "--where", "VBELN = 1", "--where", "VBELN = 2"], "--where"),
        (["VBAP", "--where", "VBELN", "=", "1"], "put quotes around"),
    ],
)
def test_usage_errors_include_a_remedy(read, arguments, message):
    assert message in read(*arguments, status=2).stderr


def test_ctrl_c_cancels_the_call_and_keeps_the_old_file(binary, sandbox, tmp_path):
    target = tmp_path / "t.parquet"
    target.write_text("old")
    sandbox.inject("VBAP", fault="hang", skip=1, times=-1)
    command = [binary, "read", "VBAP", "--sap", sandbox.url, "--to", target]
    with subprocess.Popen(command, env={**os.environ, **sandbox.env}) as process:
        while not (any(not c["no_data"] and c["table"] == "VBAP" for c in sandbox.log())):
            time.sleep(0.01)
        while sandbox.counters()["running_calls"] == 0:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    while sandbox.counters()["running_calls"] > 0:
        time.sleep(0.01)
    assert sandbox.counters()["cancelled_calls"] > 0
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


def test_connect_timeout_names_host_port_and_step(spile):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        url = f"rfc://U@{address}?client=100"
        result = spile("read", "T000", "--sap", url, "--timeout", "200ms", env={"SAP_PASSWD": "x"}, status=3)
    assert address in result.stderr
    assert "while" in result.stderr


def test_a_terminal_gets_a_table_and_a_progress_bar(binary, start_sandbox, tmp_path):
    box = start_sandbox(latency="120ms")

    def run_on_terminal(*arguments):
        master, terminal = pty.openpty()
        command = [binary, "read", "VBAP", "--sap", box.url, *arguments]
        subprocess.run(command, stdout=terminal, stderr=terminal, env={**os.environ, **box.env}, check=True)
        os.close(terminal)
        with open(master, "rb", buffering=0) as screen:
            return screen.read(65536).decode()

    assert "VBELN       POSNR" in run_on_terminal("--limit", "2", "--fields", "VBELN,POSNR")
    assert "rows/s" in run_on_terminal("--to", tmp_path / "t.parquet")


def test_the_demo_writes_a_parquet_file(spile, tmp_path):
    assert "Try next" in spile("demo").stderr
    assert pq.read_metadata(tmp_path / "spile-demo.parquet").num_rows == 10_000


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_append_keeps_the_nulls_of_a_csv_file_with_one_column(spile, sandbox, tmp_path, line_end):
    fields = [
        {"name": "ID", "type": "CHAR", "length": 1, "key": True},
        {"name": "AUGDT", "type": "DATS", "length": 8},
    ]
    sandbox.create("ZD", fields=fields)
    sandbox.insert("ZD", rows=[["a", "00000000"], ["b", "20240301"], ["c", "00000000"]])
    path = tmp_path / "dates.csv"
    arguments = ["read", "ZD", "--fields=AUGDT", "--sap", sandbox.url, "--to", path]
    spile(*arguments, env=sandbox.env)
    path.write_text(path.read_text(), newline=line_end)
    spile(*arguments, "--mode=append", env=sandbox.env)
    assert path.read_text().splitlines() == ["AUGDT", *2 * ['""', "2024-03-01", '""']]


def test_texts_of_each_length_keep_their_inner_spaces(spile, start_sandbox):
    """The decoder has a path for each number of vectors that a cell fills."""
    lengths = [15, 16, 17, 32, 33, 48, 49, 70]
    fields = [{"name": f"T{length}", "type": "CHAR", "length": length} for length in lengths]
    rows = [
        [f"{size:02}", *((" x" * 35)[-size:][-length:] if size else "" for length in lengths)]
        for size in range(71)
    ]
    box = start_sandbox(demo_rows=0)
    box.create("ZL", fields=[{"name": "ID", "type": "NUMC", "length": 2, "key": True}, *fields])
    box.insert("ZL", rows=rows)
    for result in ("DATA", "ET_DATA"):
        output = spile(
            "read", "ZL", "--sap", box.url, "--format=jsonl", f"--reader-result={result}", env=box.env
        )
        assert sorted(list(json.loads(line).values()) for line in output.stdout.splitlines()) == rows


def test_a_local_copy_loads_no_http_library(spile, sandbox, tmp_path):
    env = {**sandbox.env, "LD_DEBUG": "files"}
    loaded = spile("read", "T001", "--sap", sandbox.url, "--to", tmp_path / "t.parquet", env=env).stderr
    assert "libspile_pipeline" in loaded
    assert "libcurl" not in loaded
