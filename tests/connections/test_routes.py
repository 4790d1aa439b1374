"""Message server, SAProuter, TLS, proxy and the SDK, through the real command."""

import operator
import select
import socket
import socketserver
import subprocess
import threading

import pytest


def format_route(sap_system, password=""):
    return "".join(
        f"/H/127.0.0.1/S/{port}" + (password and f"/W/{password}") for port in sap_system.router_ports
    )


def make_group_url(sap_system):
    return f"rfc://DEMO@127.0.0.1:{sap_system.message_server_port}?group=PUBLIC&client=100"


def test_a_logon_group_distributes_connections(start_sandbox, assert_reads_table):
    sap_system = start_sandbox(message_server_port=0, application_servers=3, latency="10ms")
    assert_reads_table(sap_system, make_group_url(sap_system), "--connections", 6, "--page-rows", 100)
    assert all(sap_system.counters()["logons_by_server"])


@pytest.mark.parametrize("suffix", ["", "/H/"])
@pytest.mark.parametrize("balanced", [False, True])
def test_chained_routers(start_sandbox, assert_reads_table, tmp_path, balanced, suffix):
    sap_system = start_sandbox(routers=2, router_password="r0ute", message_server_port=0)
    base_url = make_group_url(sap_system) if balanced else sap_system.url
    url = f"{base_url}&saprouter={format_route(sap_system, 'r0ute')}{suffix}"
    result = assert_reads_table(
        sap_system, None, "--connections", 1, "--report", "report", env={**sap_system.env, "SPILE_SAP": url}
    )
    assert "r0ute" not in result.stderr + (tmp_path / "report").read_text()
    assert sap_system.counters()["routed_connections"] == (4 if balanced else 2)


def test_a_routers_password_comes_from_a_variable_and_stays_secret(start_sandbox, assert_reads_table, spile):
    sap_system = start_sandbox(routers=1, router_password="r0ute")
    url = f"{sap_system.url}&saprouter={format_route(sap_system)}"
    assert_reads_table(sap_system, url, env={**sap_system.env, "SAP_SAPROUTER_PASSWD": "r0ute"})
    denied = spile(
        "read", "VBAK", "--sap", url, env={**sap_system.env, "SAP_SAPROUTER_PASSWD": "bad-r0ute"}, status=3
    )
    exposed = spile("read", "VBAK", "--sap", url + "/W/r0ute", env=sap_system.env, status=2)
    assert "saprouttab" in denied.stderr and "SAP_SAPROUTER_PASSWD" in exposed.stderr
    assert "r0ute" not in denied.stderr + exposed.stderr


@pytest.fixture(params=["https_url", "wss_url"])
def get_tls_url(request):
    """Returns a sandbox's URL for SOAP, or that for WebSocket RFC."""
    return operator.attrgetter(request.param)


def test_certificates_are_verified_before_the_password_is_sent(
    start_sandbox, assert_reads_table, spile, tmp_path, get_tls_url
):
    sap_system = start_sandbox(https_port=0, certificates=tmp_path)
    assert (
        "ca_file"
        in spile("read", "VBAK", "--sap", get_tls_url(sap_system), env=sap_system.env, status=3).stderr
    )
    assert sap_system.counters()["logons"] == 0
    assert_reads_table(
        sap_system,
        get_tls_url(sap_system),
        "--page-rows",
        200,
        env={**sap_system.env, "SSL_CERT_FILE": "sandbox-ca.pem"},
    )
    assert sap_system.counters()["http_sessions"] == get_tls_url(sap_system).startswith("https")


def test_a_client_certificate_replaces_user_and_password(
    start_sandbox, assert_reads_table, spile, tmp_path, get_tls_url
):
    sap_system = start_sandbox(https_port=0, certificates=tmp_path, client_certificates=True)
    url = get_tls_url(sap_system) + "&ca_file=sandbox-ca.pem"
    assert "cert_file" in spile("read", "VBAK", "--sap", url, env=sap_system.env, status=3).stderr
    assert_reads_table(
        sap_system,
        url.replace("DEMO@", "") + "&cert_file=sandbox-client.pem&key_file=sandbox-client.key",
        env={},
    )


def test_a_client_certificate_may_be_an_encrypted_pkcs12_file(
    start_sandbox, assert_reads_table, spile, tmp_path, get_tls_url
):
    sap_system = start_sandbox(https_port=0, certificates=tmp_path, client_certificates=True)
    export = "openssl pkcs12 -export -in sandbox-client.pem -inkey sandbox-client.key -out me.p12"
    subprocess.run([*export.split(), "-passout", "pass:k3y"], cwd=tmp_path, check=True)
    url = get_tls_url(sap_system) + "&ca_file=sandbox-ca.pem&cert_file=me.p12"
    assert_reads_table(sap_system, url, env={"SAP_KEY_PASSWD": "k3y"})
    assert "key_passwd" in spile("read", "VBAK", "--sap", url, status=3).stderr


def test_tls_goes_through_a_proxy(start_sandbox, assert_reads_table, spile, tmp_path, get_tls_url):
    sap_system = start_sandbox(https_port=0, certificates=tmp_path)
    requests = []

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            requests.append(self.request.recv(4096))
            if b"Basic dTpwcjB4eQ==" not in requests[-1]:
                return self.request.sendall(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\n\r\n")
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(("127.0.0.1", sap_system.https_port)) as server:
                other = {server: self.request, self.request: server}
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        url = f"{get_tls_url(sap_system)}&ca_file=sandbox-ca.pem&proxy=http://u:%s@127.0.0.1:{proxy.server_address[1]}"
        try:
            assert_reads_table(sap_system, None, env={**sap_system.env, "SPILE_SAP": url % "pr0xy"})
            if url.startswith("wss"):
                sdk_keys = f"&proxy_host=127.0.0.1&proxy_port={proxy.server_address[1]}&proxy_user=u"
                requests.clear()
                assert_reads_table(
                    sap_system,
                    url.split("&proxy=")[0] + sdk_keys,
                    env={**sap_system.env, "SAP_PROXY_PASSWD": "pr0xy"},
                )
                assert requests
            denied = spile(
                "read", "VBAK", env={**sap_system.env, "SPILE_SAP": url % "bad-pr0xy"}, status=3
            ).stderr
        finally:
            proxy.shutdown()
    assert requests[0].startswith(b"CONNECT 127.0.0.1:%d" % sap_system.https_port)
    assert "proxy" in denied and "pr0xy" not in denied


def test_an_inactive_service_gets_a_plain_message(start_sandbox, spile):
    sap_system = start_sandbox(http_port=0, soap_status=403)
    message = spile("read", "VBAK", "--sap", sap_system.http_url, env=sap_system.env, status=3).stderr
    assert "Service cannot be reached" in message and "SICF" in message and "<" not in message


def test_snc_uses_the_sdk_where_that_is_configured(sandbox, assert_reads_table, spile, sdk, tmp_path):
    url = sandbox.url + "&snc_partnername=p:CN=SBX, O=Test&lang=zh&own_key=1"
    message = spile("read", "VBAK", "--sap", url + "&sdk_home=none", env=sandbox.env, status=2).stderr
    assert "SNC" in message and "SAPNWRFC_HOME" in message
    assert sandbox.counters()["bytes_received"] == 0
    assert_reads_table(sandbox, url, env={**sandbox.env, **sdk})
    requests = set((tmp_path / "sdk.log").read_text().splitlines())
    assert {"SNC_MODE=1", "SNC_PARTNERNAME=p:CN=SBX, O=Test", "LANG=ZH", "OWN_KEY=1"} <= requests


def test_sdk_messages_are_redacted(start_sandbox, spile, sdk):
    sap_system = start_sandbox(routers=1, router_password="r0ute")
    env = {**sap_system.env, **sdk, "SAP_SAPROUTER_PASSWD": "bad-r0ute"}
    message = spile(
        "read",
        "VBAK",
        "--sap",
        f"{sap_system.url}&transport=sdk&saprouter={format_route(sap_system)}",
        env=env,
        status=3,
    ).stderr
    assert "/W/***" in message and "r0ute" not in message


def test_an_unsupported_code_page_falls_back_to_the_sdk(
    start_sandbox, sandbox, assert_reads_table, spile, sdk
):
    foreign = start_sandbox(code_page="4102")
    message = spile("read", "VBAK", "--sap", foreign.url + "&sdk_home=none", env=foreign.env, status=3).stderr
    assert "4102" in message and "SDK" in message and "SOAP" in message
    # The fake SDK also supports only Unicode, so it is redirected to another sandbox.
    assert_reads_table(sandbox, foreign.url, env={**foreign.env, **sdk, "FAKE_SDK_PORT": str(sandbox.port)})
    assert foreign.counters()["logons"] == foreign.counters()["failed_logons"] == 0
