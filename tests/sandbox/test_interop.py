"""Third-party RFC clients, which are verified on real systems, read from the sandbox."""

import json
import os
import socket
import subprocess
import sys
from decimal import Decimal
from functools import partial

import pyrfc
import pytest
import saprfclib
from kerberos_realm import SERVER_NAME

FIELDS = ["VBELN", "POSNR", "ARKTX", "NETWR", "WAERK"]


def erpl_pyrfc(**settings):
    return pyrfc.Connection(**settings)


def connect(client, sap_system, passwd="sandbox"):
    return client(
        ashost=sap_system.host,
        sysnr="00",
        port=sap_system.port,
        client="100",
        user="DEMO",
        passwd=passwd,
        lang="EN",
    )


@pytest.fixture(params=[saprfclib.connect, erpl_pyrfc], ids=["saprfclib", "erpl-pyrfc"])
def log_on(request):
    return partial(connect, request.param)


def read(connection, table, fields, where=(), **extra_arguments):
    reply = connection.call(
        "RFC_READ_TABLE",
        QUERY_TABLE=table,
        DELIMITER="|",
        FIELDS=[{"FIELDNAME": name} for name in fields],
        OPTIONS=[{"TEXT": line} for line in where],
        **extra_arguments,
    )
    lines = [row["WA"] for row in reply["DATA"]] + [row["LINE"] for row in reply.get("ET_DATA", [])]
    names = [row["FIELDNAME"].strip() for row in reply["FIELDS"]]
    return [dict(zip(names, (value.strip() for value in line.split("|")), strict=True)) for line in lines]


@pytest.mark.parametrize("profile", ["classic", "class1", "class2", "hardened"])
def test_small_and_compressed_tables(start_sandbox, log_on, profile):
    sap_system = start_sandbox(profile=profile, demo_rows=1200)
    connection = log_on(sap_system)
    assert read(connection, "T001", ["BUKRS", "BUTXT"]) == sap_system.rows("T001", fields=["BUKRS", "BUTXT"])
    sap_system.reset()
    assert read(connection, "VBAP", FIELDS) == sap_system.rows("VBAP", fields=FIELDS)
    assert 28_000 < sap_system.counters()["bytes_sent"] < 1200 * 1024 / 10, (
        "compressed, and in several records"
    )


def test_lines_of_et_data(start_sandbox):
    # erpl-pyrfc drops ET_DATA, also from the reply of a real system.
    sap_system = start_sandbox(demo_rows=20_000)
    fields = ["KUNNR", "NAME1", "ORT01"]
    rows = read(
        connect(saprfclib.connect, sap_system), "KNA1", fields, USE_ET_DATA_4_RETURN="X", GET_SORTED="X"
    )
    assert rows == sap_system.rows("KNA1", fields=fields)
    assert any("&" in row["NAME1"] for row in rows)


def test_an_export_of_a_table_type(sandbox):
    # saprfclib cannot send XML, in which an import of a table type travels.
    reply = connect(saprfclib.connect, sandbox).call("Z_SALES_ORDER_LIST2", IV_ROWCOUNT=30)
    fields = ["VBELN", "NETWR", "KTEXT"]
    listed = [{name: row[name] for name in fields} for row in reply["ET_ORDERS"]]
    assert listed == sandbox.rows("VBAK", fields=fields)[:30]


def test_a_request_of_several_records(sandbox):
    # saprfclib never splits a request, and real gateways disconnect on one so long.
    where = ["VBELN IN ( '0000000001'", *(f", '{number:010}'" for number in range(3, 600, 2)), ")"]
    rows = read(connect(erpl_pyrfc, sandbox), "VBAK", ["VBELN"], where)
    assert [int(row["VBELN"]) for row in rows] == list(range(1, 600, 2))


def test_the_widest_reader(start_sandbox, log_on):
    sap_system = start_sandbox(readers="all", demo_rows=20)
    reply = log_on(sap_system).call("/SAPDS/RFC_READ_TABLE2", QUERY_TABLE="BSEG", DELIMITER="|")
    assert reply["OUT_TABLE"].strip() == "TBLOUT8192"
    rows = [[value.strip() for value in row["WA"].split("|")] for row in reply["TBLOUT8192"]]
    assert rows == [
        list(row[field["name"]] for field in sap_system.describe("BSEG")["fields"])
        for row in sap_system.rows("BSEG")
    ]


def test_failures(sandbox, log_on):
    connection = log_on(sandbox)
    with pytest.raises(Exception, match="NOWHERE") as raised:
        read(connection, "NOWHERE", [])
    assert raised.value.key == "TABLE_NOT_AVAILABLE"
    assert len(read(connection, "T001", ["BUKRS"])) == 4
    sandbox.inject(fault="dump", name="TIME_OUT")
    with pytest.raises(Exception, match="TIME_OUT"):
        read(connection, "T001", ["BUKRS"])
    with pytest.raises(Exception, match="password is incorrect"):
        log_on(sandbox, passwd="wrong")


def test_dictionary_clock_and_count(start_sandbox, log_on):
    connection = log_on(start_sandbox(clock="2026-01-31T23:30:00", demo_rows=40))
    fields = connection.call("DDIF_FIELDINFO_GET", TABNAME="VBAP")["DFIES_TAB"]
    amount = next(field for field in fields if field["FIELDNAME"].strip() == "NETWR")
    assert [amount[name].strip() for name in ("DATATYPE", "LENG", "REFFIELD")] == ["CURR", "000015", "WAERK"]
    now = connection.call("BDL_GET_CENTRAL_TIMESTAMP")
    assert (str(now["TAG"]).replace("-", ""), str(now["UHRZEIT"]).replace(":", "")) == ("20260201", "003000")
    counted = connection.call("EM_GET_NUMBER_OF_ENTRIES", IT_TABLES=[{"TABNAME": "VBAP"}])
    assert counted["IT_TABLES"][0]["TABROWS"] == 40


def test_structures_packed_numbers_and_strings(sandbox, log_on):
    reply = log_on(sandbox).call(
        "Z_SALES_ORDER_LIST",
        IV_DATE_FROM="20240301",
        IV_DATE_TO="20240630",
        IV_SEARCH="Steel",
        IS_FILTER={"MIN_NETWR": Decimal("1000.50")},
        IV_OFFSET=2,
        IV_ROWCOUNT=5,
    )
    where = "ERDAT BETWEEN '20240301' AND '20240630' AND NETWR >= '1000.5' AND KTEXT LIKE '%Steel%'"
    stored = sandbox.rows("VBAK", where=where)
    assert [(row["VBELN"], row["NETWR"]) for row in reply["ET_ORDERS"]] == [
        (row["VBELN"], Decimal(row["NETWR"])) for row in stored[2:7]
    ]
    assert reply["EV_MESSAGE"].rstrip("\0") == f"5 of {len(stored)} orders"


def test_saprfclib_reads_over_websocket(start_sandbox, tmp_path, monkeypatch):
    sap_system = start_sandbox(https_port=0, certificates=tmp_path, demo_rows=1200)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "sandbox-ca.pem"))
    # After a failure it would silently use classic RFC.
    monkeypatch.delattr(saprfclib.connection.Connection, "_ws_classic_fallback")
    client = partial(saprfclib.connect, wshost=sap_system.host, wsport=sap_system.https_port)
    connection = connect(client, sap_system)
    for table, fields in [("T001", ["BUKRS", "BUTXT"]), ("VBAP", FIELDS)]:
        # Over WebSocket, version 0.1.8 drops tables that come back as edits, so the reply has no FIELDS.
        field_rows = [{"FIELDNAME": name} for name in fields]
        reply = connection.call("RFC_READ_TABLE", QUERY_TABLE=table, DELIMITER="|", FIELDS=field_rows)
        rows = [[value.strip() for value in row["WA"].split("|")] for row in reply["DATA"]]
        assert rows == [[row[name] for name in fields] for row in sap_system.rows(table, fields=fields)]
    connection.close()
    with pytest.raises(Exception, match="401"):
        connect(client, sap_system, passwd="wrong")


@pytest.mark.parametrize(("level", "announced_levels"), [(1, 0x3A), (2, 0x5C), (3, 0x7E)])
def test_saprfclib_reads_over_snc(start_snc_sandbox, realm, level, announced_levels):
    sap_system = start_snc_sandbox(demo_rows=1200)
    snc = {"snc_lib": realm.library, "snc_partnername": SERVER_NAME, "snc_qop": level}
    # In a process of its own: other tests load a second copy of MIT Kerberos, beside which this one aborts.
    script = f"""
import json, runpy, saprfclib.snc
# Version 0.1.8 demands level 3 in every handshake. SAP's client announces these values.
saprfclib.snc._SNC_HANDSHAKE_QOP = {announced_levels}
logon = [{sap_system.host!r}, "00", "100", "DEMO", "sandbox"]
connection = saprfclib.connect(*logon, port={sap_system.snc_ports[0]}, **{snc!r})
read = runpy.run_path({__file__!r})["read"]
print(json.dumps([read(connection, "T001", ["BUKRS", "BUTXT"]), read(connection, "VBAP", {FIELDS!r})]))
connection.close()
"""
    env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=env, timeout=120)
    expected = [sap_system.rows("T001", fields=["BUKRS", "BUTXT"]), sap_system.rows("VBAP", fields=FIELDS)]
    assert json.loads(output) == expected


def test_saprfclib_passes_the_router(start_sandbox):
    sap_system = start_sandbox(routers=1, router_password="gate")
    router = (sap_system.host, sap_system.router_ports[0])
    # By default it connects to the gateway directly, even with a route.
    client = partial(saprfclib.connect, socket_factory=lambda *_: socket.create_connection(router))
    route = "/H/{}/S/{}/P/".format(*router)
    assert len(read(connect(partial(client, saprouter=route + "gate"), sap_system), "T001", ["BUKRS"])) == 4
    assert sap_system.counters()["routed_connections"] == 1
    with pytest.raises(Exception, match="denied"):
        connect(partial(client, saprouter=route + "wrong"), sap_system)


def test_erpl_pyrfc_passes_two_routers(start_sandbox):
    sap_system = start_sandbox(routers=2)
    route = "".join(f"/H/{sap_system.host}/S/{port}" for port in sap_system.router_ports)
    assert len(read(connect(partial(erpl_pyrfc, saprouter=route), sap_system), "T001", ["BUKRS"])) == 4
    assert sap_system.counters()["routed_connections"] == 2


def test_saprfclib_asks_the_message_server(start_sandbox):
    sap_system = start_sandbox(port=None, message_server_port=0)
    group = {
        "mshost": sap_system.host,
        "msserv": sap_system.message_server_port,
        "sysid": "SBX",
        "group": "PUBLIC",
    }
    connection = saprfclib.connect(
        sap_system.host, "99", "100", "DEMO", "sandbox", ms_use_http=False, **group
    )
    assert len(read(connection, "T001", ["BUKRS"])) == 4
