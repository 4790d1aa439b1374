"""WebSocket RFC through the real command. test_routes.py covers certificates and proxies."""

import base64
import socket

import pytest
import saprfclib.ws
import wsproto
from relay import find_cleartext, flip_last_bit, relay_to, serve_connections
from wsproto import events

PASSWORD = "Grüße-s3cret"


@pytest.fixture
def tls_sandbox(start_sandbox, tmp_path):
    return start_sandbox(http_port=0, https_port=0, certificates=tmp_path, password=PASSWORD, demo_rows=600)


def make_url(port, scheme="wss", host="127.0.0.1"):
    return f"{scheme}://DEMO@{host}:{port}?client=100&ca_file=sandbox-ca.pem&no_compression=1"


def test_a_relay_sees_no_password_and_no_row(tls_sandbox, assert_reads_table):
    credentials = base64.b64encode(f"DEMO:{PASSWORD}".encode("latin-1")).decode()
    secrets = [credentials, tls_sandbox.rows("VBAK")[5]["VBELN"]]
    for scheme, port, expected in [
        ("ws", tls_sandbox.http_port, secrets),
        ("wss", tls_sandbox.https_port, []),
    ]:
        with relay_to(port) as (relay_port, recorded):
            assert_reads_table(tls_sandbox, make_url(relay_port, scheme))
        assert find_cleartext(recorded, secrets) == expected


def test_a_tampered_record_fails_the_connection(tls_sandbox, spile):
    def alter_rows(data):
        return flip_last_bit(data) if len(data) > 10_000 else data

    with relay_to(tls_sandbox.https_port, alter_rows) as (port, _):
        result = spile("read", "VBAK", "--sap", make_url(port), "--retries", 0, env=tls_sandbox.env, status=3)
    assert "was cut off while calling" in result.stderr and "bad record mac" in result.stderr


def test_a_certificate_of_another_host_is_rejected(tls_sandbox, spile):
    with relay_to(tls_sandbox.https_port, host="127.0.0.2") as (port, _):
        result = spile(
            "read", "VBAK", "--sap", make_url(port, host="127.0.0.2"), env=tls_sandbox.env, status=3
        )
    assert "host name that the certificate has" in result.stderr
    assert tls_sandbox.counters()["bytes_received"] == 0


def test_the_proxy_of_the_environment_applies(spile):
    requests = []

    def deny(peer):
        requests.append(peer.recv(1 << 16))
        peer.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")

    with serve_connections(deny) as port:
        env = {
            "SAP_PASSWD": PASSWORD,
            "https_proxy": f"http://127.0.0.1:{port}",
            "no_proxy": "",
            "NO_PROXY": "",
        }
        result = spile("read", "T000", "--sap", "wss://DEMO@sap.invalid?client=100", env=env, status=3)
    assert "the proxy denied access" in result.stderr
    assert requests[0].startswith(b"CONNECT sap.invalid:443 ") and b"Authorization" not in requests[0]


def test_the_sdk_keeps_a_connection_that_it_served(tls_sandbox, assert_reads_table, spile, sdk, tmp_path):
    keys = f"rfc://DEMO@?wshost=127.0.0.1&wsport={tls_sandbox.https_port}&client=100&ca_file=sandbox-ca.pem"
    with_sdk = {**tls_sandbox.env, **sdk}
    assert_reads_table(tls_sandbox, keys)
    assert_reads_table(tls_sandbox, keys + "&transport=native", env=with_sdk)
    assert_reads_table(tls_sandbox, make_url(tls_sandbox.https_port), env={**with_sdk, "SAP_SNC_MODE": "1"})
    assert not (tmp_path / "sdk.log").exists()
    on_library_path = {"LD_LIBRARY_PATH": sdk["SAPNWRFC_HOME"] + "/lib", "SAPNWRFC_HOME": ""}
    for env in (with_sdk, {**with_sdk, **on_library_path}):
        spile("read", "VBAK", "--sap", keys, env={**env, "FAKE_SDK_PORT": str(tls_sandbox.port)}, status=None)
        assert "WSHOST=127.0.0.1" in (tmp_path / "sdk.log").read_text().splitlines()
        (tmp_path / "sdk.log").unlink()


def capture_logon(log_on):
    """Returns the upgrade request and the first message of `log_on(port)`, as wsproto receives them."""
    received = []

    def handle(peer):
        server = wsproto.WSConnection(wsproto.ConnectionType.SERVER)
        while len(received) < 2 and (data := peer.recv(1 << 16)):
            server.receive_data(data)
            for event in server.events():
                received.append(event)
                accept = events.AcceptConnection(subprotocol="rfc.sap.com")
                peer.sendall(
                    server.send(accept if len(received) == 1 else events.CloseConnection(1001, "TH: aborted"))
                )

    with serve_connections(handle) as port:
        log_on(port)
    return received[0], bytes(received[1].data)


def test_the_logon_equals_that_of_saprfclib(spile):
    def log_on_with_spile(port):
        url = f"ws://DEMO@127.0.0.1:{port}?client=100"
        result = spile("read", "T000", "--sap", url, "--retries", 0, env={"SAP_PASSWD": PASSWORD}, status=3)
        assert "closed the WebSocket while logging on: code 1001, TH: aborted" in result.stderr

    request, logon = capture_logon(log_on_with_spile)
    seed = int.from_bytes(logon.split(b"DEMO\x01\x11\x01\x17")[1][2:6], "little")
    expected_logon, _ = saprfclib.connection._build_ws_logon_message(
        func_name="RFCPING", user="DEMO", passwd=PASSWORD, client="100", seed=seed, prog_name="spile"
    )
    assert logon == expected_logon

    def log_on_with_saprfclib(port):
        with socket.create_connection(("127.0.0.1", port)) as peer:
            saprfclib.ws._ws_upgrade(
                peer,
                host="127.0.0.1",
                port=port,
                ws_path=saprfclib.ws._DEFAULT_WS_PATH,
                user="DEMO",
                passwd=PASSWORD,
                sap_client="100",
            )
            peer.sendall(wsproto.Connection(wsproto.ConnectionType.CLIENT).send(events.BytesMessage(logon)))

    expected, _ = capture_logon(log_on_with_saprfclib)
    assert (request.target, request.subprotocols) == (expected.target, expected.subprotocols)
    # The key is random, and a bulk read should not go ahead of other users.
    missing_headers = dict(set(expected.extra_headers) - set(request.extra_headers))
    assert missing_headers.keys() == {b"sec-websocket-key", b"sap-session-priority"}
