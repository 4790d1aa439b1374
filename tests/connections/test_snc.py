"""Native SNC through the real command, with MIT Kerberos and its KDC."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from kerberos_realm import SERVER_NAME
from relay import find_cleartext, flip_last_bit, receive_ni_frame, relay_to

FRAME_OFFSET = 4 + 80  # after the NI length and the record's header
TYPE_OFFSET = FRAME_OFFSET + 8
INIT, ACCEPT, OPEN, SIGNED, SEALED = 2, 4, 7, 8, 9


@pytest.fixture
def snc_sandbox(start_snc_sandbox):
    return start_snc_sandbox(demo_rows=600)


def get_frame_type(record):
    return record[TYPE_OFFSET] if record[FRAME_OFFSET:].startswith(b"SNCFRAME") else None


def start_relay(sap_system, **alterations):
    return relay_to(sap_system.snc_ports[0], receive=receive_ni_frame, **alterations)


def make_url(sap_system, port):
    return sap_system.snc_url.replace(f":{sap_system.snc_ports[0]}?", f":{port}?") + "&no_compression=1"


@pytest.mark.parametrize(
    ("snc_qop", "server_minimum", "frame_type"),
    [
        ("", 1, SEALED),
        (1, 1, OPEN),
        (2, 1, SIGNED),
        (8, 1, SEALED),
        (9, 1, SEALED),
        (1, 2, SIGNED),
        (2, 3, SEALED),
    ],
)
def test_a_relay_sees_the_logon_and_rows_only_below_level_3(
    start_snc_sandbox, assert_reads_table, snc_qop, server_minimum, frame_type
):
    sap_system = start_snc_sandbox(demo_rows=600, snc_min_level=server_minimum)
    with start_relay(sap_system) as (port, recorded):
        assert_reads_table(sap_system, make_url(sap_system, port) + f"&snc_sso=0&snc_qop={snc_qop}")
    assert set(map(get_frame_type, recorded)) == {None, INIT, ACCEPT, frame_type}
    # The password is scrambled, so look for the tags around the start of its record.
    secrets = ["DEMO\x01\x11\x01\x17", "RFC_READ_TABLE", sap_system.rows("VBAK")[5]["VBELN"]]
    assert find_cleartext(recorded, secrets) == ([] if frame_type == SEALED else secrets)


def is_rows(record):
    return len(record) > 20_000


def downgrade(record):
    return record[:TYPE_OFFSET] + bytes([OPEN]) + record[TYPE_OFFSET + 1 :]


@pytest.mark.parametrize("level", [2, 3])
@pytest.mark.parametrize(
    "alter",
    [flip_last_bit, downgrade, lambda record: 2 * record, lambda _: b""],
    ids=["flipped", "downgraded", "replayed", "dropped"],
)
def test_a_tampered_reply_fails_the_read(snc_sandbox, spile, tmp_path, level, alter):
    def alter_first_record(record):
        is_first = record[5] == 0xCB
        return alter(record) if is_first and is_rows(record) else record

    with start_relay(snc_sandbox, alter_reply=alter_first_record) as (port, _):
        url = make_url(snc_sandbox, port) + f"&snc_qop={level}"
        result = spile("read", "VBAK", "--sap", url, "--to", "out.csv", status=3)
    assert "an SNC frame failed verification" in result.stderr
    assert not (tmp_path / "out.csv").exists()


def test_the_sandbox_rejects_a_tampered_request(snc_sandbox, spile):
    def alter(record):
        return flip_last_bit(record[:-8]) + record[-8:] if get_frame_type(record) == SEALED else record

    with start_relay(snc_sandbox, alter_request=alter) as (port, _):
        result = spile("read", "VBAK", "--sap", make_url(snc_sandbox, port), "--retries", 0, status=3)
    assert "failed verification" in result.stderr
    assert snc_sandbox.counters()["logons"] == 0


def test_no_logon_is_sent_without_the_right_partner_and_level(start_snc_sandbox, realm, spile, tmp_path):
    sap_system = start_snc_sandbox()
    weak_system = start_snc_sandbox(snc_max_level=2)
    realm.add_principal("CN=OTHER")
    url = sap_system.snc_url + "&snc_sso=0"
    cases = [
        (url.replace("SBX", "OTHER"), {}, "rejected SNC"),
        (url.replace("SBX", "UNKNOWN"), {}, "not found in Kerberos database"),
        (url, {"KRB5CCNAME": f"FILE:{tmp_path}/none"}, "No Kerberos credentials available"),
        (url + "&snc_myname=p:NOBODY", {}, "snc_myname"),
        (url.replace(str(sap_system.snc_ports[0]), str(sap_system.port)), {}, "SNC not active"),
        (url + "&snc_mode=0", {}, "SNC required"),
        (weak_system.snc_url, {}, "at most level 2"),
    ]
    for address, env, expected in cases:
        result = spile(
            "read", "T000", "--sap", address, "--retries", 0, env={**sap_system.env, **env}, status=3
        )
        assert expected in result.stderr
    for counters in (sap_system.counters(), weak_system.counters()):
        assert counters["logons"] == counters["failed_logons"] == 0


def test_single_sign_on_needs_neither_user_nor_password(snc_sandbox, realm, assert_reads_table, spile):
    anonymous_url = snc_sandbox.snc_url.replace("DEMO@", "")
    assert_reads_table(snc_sandbox, anonymous_url + "&snc_myname=p/krb5:DEMO", env={})
    assert_reads_table(snc_sandbox, snc_sandbox.snc_url, env={"SAP_PASSWD": "not sent"})
    realm.add_principal("UNMAPPED")
    env = {**snc_sandbox.env, **realm.obtain_ticket("UNMAPPED")}
    assert "SU01" in spile("read", "VBAK", "--sap", snc_sandbox.snc_url, env=env, status=4).stderr
    assert_reads_table(snc_sandbox, snc_sandbox.snc_url + "&snc_sso=0", env=env)


def test_a_keytab_replaces_the_ticket_cache(snc_sandbox, realm, assert_reads_table, tmp_path):
    env = {"KRB5CCNAME": f"FILE:{tmp_path}/new.cache", "KRB5_CLIENT_KTNAME": realm.env["KRB5_KTNAME"]}
    assert_reads_table(snc_sandbox, snc_sandbox.snc_url + "&snc_myname=p:DEMO", env=env)


def test_snc_passes_routers_and_the_message_server(start_snc_sandbox, realm, assert_reads_table):
    sap_system = start_snc_sandbox(routers=2, message_server_port=0, application_servers=2, latency="10ms")
    route = "".join(f"/H/127.0.0.1/S/{port}" for port in sap_system.router_ports)
    url = f"rfc://127.0.0.1:{sap_system.message_server_port}?group=PUBLIC&client=100&saprouter={route}"
    env = {"SAP_SNC_PARTNERNAME": SERVER_NAME, "SNC_LIB": realm.library}
    assert_reads_table(sap_system, url, "--connections", 4, "--page-rows", 100, env=env)
    counters = sap_system.counters()
    assert all(counters["logons_by_server"])
    assert counters["routed_connections"] >= 4 * counters["logons"]


def test_an_unresponsive_kdc_times_out(snc_sandbox, realm, spile, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        configuration = Path(realm.env["KRB5_CONFIG"]).read_text()
        (tmp_path / "krb5.conf").write_text(
            re.sub(r"(?<=127.0.0.1:)\d+", str(silent.getsockname()[1]), configuration)
        )
        arguments = [
            "--sap",
            snc_sandbox.snc_url.replace("SBX", "UNCACHED"),
            "--connect-timeout=1s",
            "--retries=0",
        ]
        result = spile("read", "T000", *arguments, env={"KRB5_CONFIG": "krb5.conf"}, status=3)
    assert "KDC" in result.stderr and "--connect-timeout" in result.stderr


def test_a_stray_file_cannot_load_a_library(snc_sandbox, realm, assert_reads_table, spile, tmp_path):
    library = shutil.copy(realm.library, tmp_path / "stray.so")
    keys = f"DEST=SBX\nASHOST=127.0.0.1\nGWSERV={snc_sandbox.snc_ports[0]}\nCLIENT=100\n"
    keys += f"SNC_PARTNERNAME={SERVER_NAME}\n"
    for path in ("./stray.so", "/usr/.." + str(library), library):
        (tmp_path / "sapnwrfc.ini").write_text(f"DEFAULT\nSNC_LIB={path}\n\n{keys}")
        assert "if you trust it" in spile("read", "VBAK", "--sap", "SBX", status=2).stderr
    # It is also a second copy of MIT Kerberos, which one process cannot hold.
    assert_reads_table(snc_sandbox, "SBX", "--property", f"snc_lib={library}")
    assert_reads_table(snc_sandbox, "SBX", env={"SNC_LIB": str(library)})
    (tmp_path / "sapnwrfc.ini").write_text(f"{keys}SNC_LIB=libgssapi_krb5.so.2")
    assert_reads_table(snc_sandbox, "SBX")


@pytest.mark.skipif(os.environ.get("SPILE_PRESET", "release") != "release", reason="needs the Python package")
def test_the_python_package_loads_the_library_too(snc_sandbox):
    """Its own copy of MIT Kerberos has private symbol names."""
    script = "import spile, sys; print(spile.connect(sys.argv[1]).count('VBAP'))"
    assert subprocess.check_output([sys.executable, "-c", script, snc_sandbox.snc_url]) == b"600\n"


def test_the_sandbox_needs_a_key_for_its_name(snc_sandbox, spile):
    assert "KRB5_KTNAME" in spile("sandbox", "--port=0", "--snc-name=p:CN=NO_KEY", status=2).stderr
