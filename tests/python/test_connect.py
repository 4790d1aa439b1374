"""connect() with PyRFC's parameters."""

import json

import pytest
import spile


@pytest.fixture
def parameters(demo):
    logon = {"client": "100", "user": "DEMO", "passwd": demo.password, "lang": "EN"}
    return {"ashost": "127.0.0.1", "sysnr": "00", "gwserv": demo.port, **logon}


def test_pyrfc_parameters_name_a_system(demo, parameters, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPILE_SAP", "sandbox:classic")
    with spile.connect(**parameters, saprouter=None, trace="0", connections=2) as sap:
        assert sap.count("VBAP") == len(demo.rows("VBAP"))
        assert demo.password not in json.dumps(sap.identity())
    assert not list(tmp_path.iterdir())


def test_a_route_may_hold_its_password(monkeypatch):
    monkeypatch.setenv("SPILE_SANDBOX_ROUTER_PASSWORD", "router-secret")
    with spile.sandbox(demo_rows=10, routers=1) as box:
        route = f"/H/127.0.0.1/S/{box.router_ports[0]}/W/router-secret"
        logon = {"CLIENT": 100, "USER": "DEMO", "PASSWD": box.password}
        sap = spile.connect(ashost="127.0.0.1", gwserv=box.port, saprouter=route, **logon)
        assert sap.count("VBAP") == 10
        assert box.counters()["routed_connections"] > 0
        assert "router-secret" not in sap.identity().name


def test_dest_names_a_saved_connection_whose_keys_can_be_overridden(demo, tmp_path, monkeypatch):
    ini = tmp_path / "sapnwrfc.ini"
    ini.write_text(f"DEST=SBX\nASHOST=127.0.0.1\nGWSERV={demo.port}\nCLIENT=100\nUSER=NOBODY\n")
    monkeypatch.setenv("RFC_INI", str(ini))
    assert spile.connect(dest="SBX", user="DEMO", passwd=demo.password).identity().user == "DEMO"


@pytest.mark.parametrize(
    ("extra", "message"),
    [({"sap": "sandbox"}, "both name a system"), ({"client": None}, "no client"), ({"config": {}}, "config")],
)
def test_invalid_parameters_are_rejected(parameters, extra, message):
    with pytest.raises(spile.UsageError, match=message):
        spile.connect(**parameters | extra)
