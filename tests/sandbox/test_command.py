"""`spile sandbox` and its commands."""

import json
import signal
import subprocess

import pytest
import saprfclib
from sandbox_fixture import SandboxError

FIELDS = [
    {"name": "MANDT", "type": "CLNT", "key": True},
    {"name": "ID", "type": "NUMC", "length": 4, "key": True},
    {"name": "AMOUNT", "type": "CURR", "length": 9, "decimals": 2},
]


def amounts(sap_system):
    return {row["ID"]: row["AMOUNT"] for row in sap_system.rows("ZT")}


def test_tables_are_created_written_and_read(sandbox):
    sandbox.create("zt", fields=FIELDS)
    sandbox.insert("ZT", rows=[{"ID": 1, "amount": "1.5"}, ["100", "2", None], {"ID": 3}, ["200", "1", "9"]])
    assert amounts(sandbox) == {"0001": "1.50", "0002": None, "0003": "0.00"}
    assert sandbox.update("ZT", match={"AMOUNT": None}, set={"AMOUNT": -2}) == 1
    assert sandbox.remove("ZT", match={"ID": 1}) == 1
    sandbox.upsert("ZT", rows=[{"ID": 3, "AMOUNT": 3}])
    assert amounts(sandbox) == {"0002": "-2.00", "0003": "3.00"}
    assert sandbox.rows("ZT", where="AMOUNT < 0", fields=["id"]) == [{"ID": "0002"}]
    sandbox.create(**sandbox.describe("ZT") | {"table": "ZCOPY"})
    sandbox.generate("ZCOPY", count=5)
    assert len(sandbox.rows("ZCOPY")) == 5


def test_injections_fire_at_the_selected_calls(sandbox):
    sandbox.create("ZT", fields=FIELDS)
    sandbox.inject("ZT", skip=1, every=2, times=2, run=[{"do": "generate", "table": "ZT", "count": 1}])
    sandbox.inject("T001", fault="drop", times=-1)
    connection = saprfclib.connect(sandbox.host, "00", "100", "DEMO", "sandbox", port=sandbox.port)
    for _ in range(6):
        connection.call("RFC_READ_TABLE", QUERY_TABLE="ZT")
    sandbox.clear()
    connection.call("RFC_READ_TABLE", QUERY_TABLE="T001")
    assert [call["rows_returned"] for call in sandbox.log()] == [0, 1, 1, 2, 2, 2, 4]
    assert sandbox.counters()["rows_returned"] == 12
    sandbox.reset()
    assert (sandbox.log(), sandbox.counters()["calls"], sandbox.counters()["connections"]) == ([], 0, 1)


def test_a_custom_reader(start_sandbox):
    sap_system = start_sandbox(add_reader="z_mine, width=20, line-width=14, like=class2")
    connection = saprfclib.connect(sap_system.host, "00", "100", "DEMO", "sandbox", port=sap_system.port)
    parameters = {
        "QUERY_TABLE": "T001",
        "GET_SORTED": "X",
        "OPTIONS": [{"TEXT": "BUKRS = '2000' OR BUKRS = '3000'"}],
    }
    rows = connection.call("Z_MINE", FIELDS=[{"FIELDNAME": "WAERS"}], **parameters)["DATA"]
    assert [row["WA"].strip() for row in rows] == ["USD"]
    with pytest.raises(saprfclib.AbapApplicationError, match="DATA_BUFFER_EXCEEDED"):
        connection.call("Z_MINE", **parameters)


def test_the_clock_has_three_zones(start_sandbox):
    times = start_sandbox(user_zone=-300).clock(utc="2026-01-31 23:30")
    assert times == {"utc": "20260131233000", "system": "20260201003000", "user": "20260131183000"}


def test_invalid_commands_return_errors_and_change_nothing(sandbox):
    for command, message in [
        ({"do": "truncate"}, "no command"),
        ({"do": "remove", "table": "T001", "where": "BUKRS = '1000'"}, 'no key "where"'),
        ({"do": "remove", "table": "T001"}, "match"),
        ({"do": "rows", "table": "VBAQ"}, "did you mean"),
        ({"do": "rows", "table": "T001", "where": "BUKRS=1"}, "spaces around"),
        ({"do": "inject", "fault": "fire"}, "no fault"),
        ({"do": "inject", "run": [{"do": "reset"}]}, "no write"),
        ({"do": "clock", "utc": "2026-02-30"}, "clock cannot be"),
        ({"do": "insert", "table": "T001", "rows": json.loads("[" * 50 + "]" * 50)}, "nested"),
    ]:
        with pytest.raises(SandboxError, match=message):
            sandbox.command(**command)
    assert len(sandbox.rows("T001")) == 4


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--readers=Z_NONE", "has no reader"),
        ("--add-reader=Z_MINE,width=0", "widths from 1"),
        ("--guess=nothing", "no- before it"),
        ("--bench-table=ZT:45:many", "NAME[:COLUMNS"),
        ("--number-format=1234", "number format"),
        ("--folder=missing", "no tables in missing"),
        ("--listen=0.0.0.0", "SPILE_SANDBOX_PASSWORD"),
        ("--database=notes.txt", "not a database"),
    ],
)
def test_invalid_options_are_rejected(spile, tmp_path, option, message):
    (tmp_path / "notes.txt").write_text("precious " * 100)
    assert message in spile("sandbox", "--control", "--port=0", option, status=2, input="").stderr
    assert (tmp_path / "notes.txt").read_text() == "precious " * 100


def test_a_port_in_use_is_named(spile, sandbox):
    assert (
        f"port {sandbox.port}"
        in spile("sandbox", "--control", f"--port={sandbox.port}", status=2, input="").stderr
    )


def test_it_prints_its_addresses_and_stops_on_a_signal(binary):
    with subprocess.Popen(
        [binary, "sandbox", "--json"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    ) as process:
        addresses = json.loads(process.stdout.readline())
        process.send_signal(signal.SIGINT)
    assert addresses["url"] == f"rfc://DEMO@127.0.0.1:33{addresses['sysnr']}?client=100"
    assert process.returncode == 0
