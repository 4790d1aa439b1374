"""The SOAP service, as Python's own HTTP client sees it."""

import base64
import gzip
import http.client
import ssl
from xml.etree import ElementTree

import pytest

READ = "<QUERY_TABLE>T001</QUERY_TABLE><FIELDS><item><FIELDNAME>BUTXT</FIELDNAME></item></FIELDS>"


def post(
    connection, body=READ + "<DATA/>", function="RFC_READ_TABLE", password="sandbox", method="POST", **headers
):
    envelope = (
        '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>\n'
        f'<f:{function} xmlns:f="urn:sap-com:document:sap:rfc:functions">{body}</f:{function}>'
        "</e:Body></e:Envelope>"
    )
    if password:
        headers["Authorization"] = "Basic " + base64.b64encode(f"DEMO:{password}".encode()).decode()
    headers = {"Content-Type": "text/xml; charset=utf-8"} | {
        k.replace("_", "-"): v for k, v in headers.items()
    }
    connection.request(method, "/sap/bc/soap/rfc?sap-client=100", envelope.encode(), headers)
    response = connection.getresponse()
    response.body = response.read()
    return response


def texts(body, name):
    return [element.text for element in ElementTree.fromstring(body).iter(name)]


@pytest.fixture
def sap_system(start_sandbox):
    return start_sandbox(http_port=0, readers="all", deny_functions="ZRFC", clock="2026-01-31T23:30")


@pytest.fixture
def connection(sap_system):
    return http.client.HTTPConnection(sap_system.host, sap_system.http_port)


def test_rows_come_only_if_their_table_was_sent(sap_system, connection):
    sap_system.update("T001", match={"BUKRS": "1000"}, set={"BUTXT": " A & <B>"})
    names = [row["BUTXT"] for row in sap_system.rows("T001")]
    reply = post(connection).body
    assert texts(reply, "WA") == names
    assert b"&#38;" in reply
    assert texts(reply, "LENGTH") == ["000025"]
    assert texts(post(connection, READ).body, "WA") == []
    assert (
        texts(post(connection, READ + "<USE_ET_DATA_4_RETURN>X</USE_ET_DATA_4_RETURN>").body, "LINE") == names
    )
    assert texts(post(connection, READ + "<TBLOUT128/>", "_-SAPDS_-RFC_READ_TABLE2").body, "WA") == names
    assert gzip.decompress(post(connection, Accept_Encoding="gzip").body) == reply


def test_dates_and_times_are_iso(connection):
    reply = post(connection, "", "BDL_GET_CENTRAL_TIMESTAMP").body
    assert texts(reply, "TAG") + texts(reply, "UHRZEIT") == ["2026-02-01", "00:30:00"]


def test_each_call_without_the_cookie_opens_a_session(sap_system, connection):
    post(connection)
    cookie = post(connection).getheader("set-cookie").split(";")[0]
    assert post(connection, password=None, Cookie=cookie).status == 200
    assert post(connection, password=None, Cookie=cookie + "0").status == 401
    assert sap_system.counters()["http_sessions"] == 2


def test_failures(sap_system, connection):
    def fault(*arguments):
        response = post(connection, *arguments)
        assert response.status == 500
        return texts(response.body, "faultstring") + texts(response.body, "type")

    assert fault("<QUERY_TABLE>NONE</QUERY_TABLE>") == ["TABLE_NOT_AVAILABLE"]
    assert fault(READ, "Z_RFC_READ_TABLE") == ["RFC Authority Error", "RFC_NO_AUTHORITY"]
    assert fault("<A>") == ["Internal Server Error", "CX_SXML_PARSE_ERROR"]
    sap_system.inject(fault="dump", name="TIME_OUT")
    assert fault() == ["Internal Server Error", "TIME_OUT"]
    assert post(connection, password="wrong").status == 401
    assert post(connection, method="GET").status == 415
    sap_system.inject(fault="drop_mid_reply")
    with pytest.raises(http.client.IncompleteRead):
        post(connection)


def test_tls_with_a_client_certificate(start_sandbox, tmp_path):
    sap_system = start_sandbox(https_port=0, client_certificates=True, certificates=tmp_path)

    def call(context):
        return post(
            http.client.HTTPSConnection(sap_system.host, sap_system.https_port, context=context),
            password=None,
        )

    with pytest.raises(ssl.SSLCertVerificationError):
        call(ssl.create_default_context())
    context = ssl.create_default_context(cafile=tmp_path / "sandbox-ca.pem")
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    with pytest.raises(OSError):
        call(context)
    context.load_cert_chain(tmp_path / "sandbox-client.pem", tmp_path / "sandbox-client.key")
    assert len(texts(call(context).body, "WA")) == 4
    assert (tmp_path / "sandbox-client.key").stat().st_mode & 0o077 == 0
