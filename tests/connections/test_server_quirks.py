"""Behaviour of real systems and of SAP's library that Spile must absorb."""

import json

import pytest

ID = {"name": "ID", "type": "NUMC", "length": 2, "key": True}


@pytest.mark.parametrize(("table", "status"), [("T000", 0), ("NO_SUCH_TABLE", 2)])
def test_sdk_abort_during_exit_keeps_the_exit_status(spile, sandbox, sdk, table, status):
    variables = {**sandbox.env, **sdk, "FAKE_SDK_ABORT_AT_EXIT": "1"}
    result = spile("count", table, "--sap", sandbox.url + "&transport=sdk", env=variables, status=status)
    assert result.stdout == ("" if status else f"{len(sandbox.rows(table))}\n")


def test_number_with_a_conversion_exit_is_not_read_through_et_data(spile, sandbox):
    duration = {"name": "DURATION", "type": "INT4", "conversion_exit": "TSTRN"}
    sandbox.create("ZT", fields=[ID, duration, {"name": "RATE", "type": "FLTP"}])
    sandbox.insert("ZT", rows=[["01", "-2000000000", "0.5"]])
    arguments = ["read", "ZT", "--sap", sandbox.url]
    # RATE needs ET_DATA, so no reader carries both.
    assert "cannot be read exactly" in spile(*arguments, env=sandbox.env, status=2).stderr
    assert spile(*arguments, "--exclude", "RATE", env=sandbox.env).stdout.split()[1] == "01,-2000000000"
    assert not any(call["et_data"] for call in sandbox.log() if call["table"] == "ZT" and not call["no_data"])


def test_database_specific_index_is_not_relied_on(spile, sandbox):
    arguments = ["read", "VBAK", "--where", "ERDAT = '20240301'", "--explain", "--sap", sandbox.url]
    assert "no index serves" not in spile(*arguments, env=sandbox.env).stdout
    sandbox.update("DD12L", match={"SQLTAB": "VBAK"}, set={"DBSTATE": "D"})
    assert "no index serves" in spile(*arguments, env=sandbox.env).stdout


@pytest.mark.parametrize("line", ["DEST=prod  # checked", "DEST=prod\t; checked", 'DEST="prod"'])
def test_ini_destination_may_have_a_comment(spile, tmp_path, line):
    (tmp_path / "sapnwrfc.ini").write_text(
        f"DEFAULT # all\nCLIENT=123\n\n{line}\nASHOST=127.0.0.1\nSYSNR=00\n"
    )
    [connection] = json.loads(spile("connections", "--json").stdout)
    assert connection["name"] == "prod"
    assert "123" in connection["address"]
