"""What `spile doctor` says about encryption, and its support bundle."""

import json

import pytest
from relay import receive_ni_frame, relay_to

PASSWORD = "Bundle-s3cret"
ROW = {"K": "KEY-4711", "V": "confidential"}


@pytest.fixture
def sap_system(start_snc_sandbox, tmp_path):
    started = start_snc_sandbox(
        http_port=0,
        https_port=0,
        certificates=tmp_path,
        password=PASSWORD,
        routers=1,
        router_password="r0ute",
        demo_rows=10,
    )
    key = {"name": "K", "type": "CHAR", "length": 20, "key": True}
    started.create("ZT", fields=[key, {"name": "V", "type": "CHAR", "length": 20}])
    started.insert("ZT", rows=[ROW])
    started.env["SAP_CA_FILE"] = "sandbox-ca.pem"
    return started


def test_doctor_says_whether_a_connection_is_encrypted(sap_system, spile, sdk):
    through_sdk = f"{sap_system.url}&sdk_home={sdk['SAPNWRFC_HOME']}&transport=sdk"
    cases = [
        (sap_system.url, "not encrypted: RFC without SNC"),
        (sap_system.snc_url, "encrypted: SNC with Kerberos 5 at level 3"),
        (sap_system.snc_url + "&snc_qop=2", "not encrypted: SNC with Kerberos 5 at level 2"),
        (sap_system.wss_url, "encrypted: WebSocket RFC over TLS"),
        (sap_system.ws_url, "not encrypted: WebSocket RFC without TLS"),
        (sap_system.https_url, "encrypted: SOAP over TLS"),
        (sap_system.http_url, "not encrypted: SOAP without TLS"),
        (through_sdk, "not encrypted: RFC without SNC, through SAP's SDK"),
        (through_sdk + "&snc_mode=1&snc_sso=0", "encrypted: SNC with snc_qop=9"),
    ]
    for url, expected in cases:
        findings = json.loads(spile("doctor", "--json", "--sap", url, env=sap_system.env).stdout)["findings"]
        (finding,) = (finding for finding in findings if finding["subject"] == "encryption")
        assert finding["text"].startswith(expected)
        assert finding["verdict"] == ("note" if expected.startswith("not") else "ok")


def find_encodings(content, texts):
    """Those of `texts` that occur in a trace or bundle, also in UTF-16 or in hex."""
    compact = "".join(content.split())
    return [
        text
        for text in texts
        if any(
            form in compact
            for form in (text, text.encode().hex(), text.encode("utf-16le").hex(), "\0".join(text))
        )
    ]


@pytest.mark.parametrize("url_name", ["url", "snc_url", "wss_url", "https_url"])
def test_the_bundle_has_the_traffic_but_no_secret_and_no_row(sap_system, spile, tmp_path, url_name):
    url = getattr(sap_system, url_name) + "&no_compression=1&snc_sso=0&snc_qop=1"
    if url.startswith("rfc"):
        url += f"&saprouter=/H/127.0.0.1/S/{sap_system.router_ports[0]}/W/r0ute"
    env = {"SPILE_SAP": url, "SAP_CA_FILE": "sandbox-ca.pem", "SAP_PASSWD_COMMAND": f"echo {PASSWORD}"}
    spile("doctor", "ZT", "--support-bundle", "bundle", "--trace", "trace", env=env)
    bundle = (tmp_path / "bundle").read_text()
    texts = [PASSWORD, "r0ute", *ROW.values()]
    assert find_encodings((tmp_path / "trace").read_text(), texts) == list(ROW.values())
    assert find_encodings(bundle, texts) == []
    expected_parts = [
        spile("--version").stdout.strip(),
        "client=100",
        "calling RFC_READ_TABLE",
        "a sample was read",
        "TABLE ZT",
        "Exit status 0",
    ]
    if url_name != "https_url":
        expected_parts += ["0102=RFC_READ_TABLE", "0450["]
    assert [part for part in expected_parts if part not in bundle] == []
    assert (tmp_path / "bundle").stat().st_mode & 0o777 == 0o600


def test_the_bundle_shows_what_failed(sap_system, spile, tmp_path):
    def run_doctor(url, status):
        spile("doctor", "ZT", "--sap", url, "--support-bundle", "bundle", env=sap_system.env, status=status)
        bundle = (tmp_path / "bundle").read_text()
        assert bundle.count("Exit status") == 1 and find_encodings(bundle, [PASSWORD, *ROW.values()]) == []
        return bundle

    def break_closing_tag(record):
        return (
            record.replace(b"\x03\x04\x01\x30", b"\x00\x00\x01\x30")
            if ROW["V"].encode("utf-16le") in record
            else record
        )

    with relay_to(sap_system.port, break_closing_tag, receive=receive_ni_frame) as (port, _):
        bundle = run_doctor(f"rfc://DEMO@127.0.0.1:{port}?client=100&no_compression=1", 3)
    assert "(malformed or incomplete)" in bundle and "does not close with the tag" in bundle
    assert "did you mean lang?" in run_doctor(sap_system.url + "&langg=E", 2)
    sap_system.inject("ZT", fault="dump", name="SYNTAX_ERROR", times=-1)
    assert "sample failed with SYNTAX_ERROR" in run_doctor(sap_system.url, 6)


def test_the_bundle_withholds_a_message_that_quotes_a_row(start_sandbox, spile, tmp_path):
    sap_system = start_sandbox(no_demo_tables=True)
    sap_system.create(
        "ZT",
        fields=[
            {"name": "K", "type": "CHAR", "length": 20, "key": True},
            {"name": "N", "type": "TIMS", "length": 6},
        ],
    )
    sap_system.insert("ZT", rows=[{"K": ROW["K"], "N": "99x999"}])
    failed_read = spile("read", "ZT", "--sap", sap_system.url, env=sap_system.env, status=None)
    assert ROW["K"] in failed_read.stderr
    spile(
        "doctor",
        "ZT",
        "--sap",
        sap_system.url,
        "--support-bundle=bundle",
        env=sap_system.env,
        status=failed_read.returncode,
    )
    bundle = (tmp_path / "bundle").read_text()
    assert "a sample could not be read" in bundle and ROW["K"] not in bundle


def test_the_bundle_replaces_no_other_file(spile, tmp_path):
    (tmp_path / "notes").write_text("kept")
    assert (
        "is no support bundle" in spile("doctor", "--sap=sandbox", "--support-bundle=notes", status=2).stderr
    )
    assert (tmp_path / "notes").read_text() == "kept"
    assert "cannot write" in spile("doctor", "--sap=sandbox", "--support-bundle=none/bundle", status=2).stderr
