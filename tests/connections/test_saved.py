"""Saved connections and passwords, through the real command."""

import json
import os
import pty
import select
import subprocess
import termios

import pytest


def save_connections(directory, text):
    path = directory / ".config/spile/connections.toml"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    return path


def test_each_connection_file_format_connects(start_sandbox, assert_reads_table, tmp_path):
    sap_system = start_sandbox(password="Größe 1", message_server_port=0)
    keys = {
        "ashost": "127.0.0.1",
        "gwserv": sap_system.port,
        "client": 100,
        "user": "demo",
        "passwd": sap_system.password,
    }
    save_connections(tmp_path, "[own]\n" + "".join(f"{key} = '{value}'\n" for key, value in keys.items()))
    lines = [f"{key.upper()} = {value} " for key, value in keys.items()]
    (tmp_path / "sapnwrfc.ini").write_text("\r\n".join(["DEST=INI", *lines]), encoding="utf-8-sig")
    (tmp_path / "JCO.jcoDestination").write_text(
        "".join(f"jco.client.{line}\n" for line in lines), encoding="latin-1"
    )
    (tmp_path / "SAPUILandscape.xml").write_text(
        f"""<Landscape><Messageservers>
        <Messageserver uuid="m" host="127.0.0.1" port="{sap_system.message_server_port}"/></Messageservers>
        <Services><Service type="SAPGUI" name="Prüfung" systemid="SBX" msid="m" server="PUBLIC"/></Services>
        </Landscape>""",
        encoding="utf-16",
    )
    for name in ("own", "ini", "jco"):
        assert_reads_table(sap_system, name, env={"SAP_PASSWD": "another system's"})
    assert_reads_table(
        sap_system, "sbx", "--property", "client=100", env={**sap_system.env, "SAP_USER": "DEMO"}
    )
    assert_reads_table(
        sap_system, None, env={f"SAP_{key.upper()}": str(value) for key, value in keys.items()}
    )


def test_a_saved_connection_caps_connections_and_sets_options(start_sandbox, spile, tmp_path):
    sap_system = start_sandbox(latency="5ms")
    save_connections(
        tmp_path,
        f"[p]\nsap = '{sap_system.url}'\npeak_limit = 2\npage_rows = 200\n"
        "[p.tables.vbak]\nfields = ['VBELN', 'ERDAT']\n",
    )
    assert spile("read", "VBAK", "--sap", "p", "--connections", 8, env=sap_system.env).stdout.startswith(
        "VBELN,ERDAT\n"
    )
    assert sap_system.counters()["peak_connections"] == 2
    assert max(call["rows_returned"] for call in sap_system.log() if call["table"] == "VBAK") <= 201


def test_connections_are_listed_with_their_origin_and_no_secret(spile, tmp_path):
    own = save_connections(
        tmp_path,
        "[prd]\nashost = 'a'\nsysnr = '00'\nuser = 'U'\npasswd = 's3cret'\nsaprouter = '/H/r/W/s3cret'\n",
    )
    (tmp_path / "sapnwrfc.ini").write_text(
        "DEST=PRD\nASHOST=b\nDEST=QAS\nASHOST=/H/r/P/s3cret/H/c\nPASSWD=s3cret\nPASSWD=other-s3cret"
    )
    (tmp_path / "SAPUILandscape.xml").write_text("<Landscape>")
    env = {"SAP_ASHOST": "e", "SAP_PASSWD": "s3cret", "XDG_CONFIG_DIRS": str(tmp_path)}
    as_json, as_text = spile("connections", "--json", env=env).stdout, spile("connections", env=env).stdout
    variables, first, hidden, faulty, unreadable = json.loads(as_json)
    assert (variables["address"], variables["origin"]) == ("rfc://e", "the environment")
    assert first == {
        "name": "prd",
        "address": "rfc://U@a?sysnr=00&saprouter=/H/r/W/***",
        "origin": str(own),
        "note": "",
    }
    assert (
        str(own) in hidden["note"]
        and "two different values" in faulty["note"]
        and "XML" in unreadable["note"]
    )
    assert "QAS" in as_text and "sapnwrfc.ini" in as_text and "s3cret" not in as_json + as_text


def test_a_password_comes_from_a_file_or_a_command(sandbox, assert_reads_table, spile, tmp_path):
    (tmp_path / "pw").write_text("sandbox\r\n", encoding="utf-8-sig")
    assert_reads_table(sandbox, sandbox.url, "--password-file", "pw", env={"SAP_PASSWD": "stale"})
    assert_reads_table(sandbox, sandbox.url, "--password-command", "echo once >> runs; echo sandbox", env={})
    assert (tmp_path / "runs").read_text() == "once\n"
    assert "SAP_PASSWD" in spile("read", "VBAK", "--sap", sandbox.url, status=2, input="").stderr


@pytest.mark.parametrize(("typed", "status"), [(b"sandbox\n", 0), (b"sand\x03", 130)])
def test_password_prompt_disables_echo(sandbox, binary, tmp_path, typed, status):
    arguments = [binary, "read", "T000", "--sap", sandbox.url, "--to", tmp_path / "out.csv"]
    main, terminal = pty.openpty()
    process = subprocess.Popen(
        arguments, env={"HOME": str(tmp_path)}, preexec_fn=lambda: os.login_tty(terminal)
    )
    output = b""
    while not output.endswith(b": "):
        assert select.select([main], [], [], 60)[0]
        output += os.read(main, 4096)
    assert b"Password for rfc://DEMO@" in output
    os.write(main, typed)
    assert process.wait(60) == status
    assert b"sand" not in os.read(main, 65536)
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert sandbox.counters()["failed_logons"] == 0
    os.close(main)
    os.close(terminal)
