"""One suite over every transport: `spile read` must give the same tables through each."""

import json

import pyarrow.parquet as pq
import pytest

TRANSPORTS = ["native", "plain", "snc", "websocket", "soap", "sdk"]
SPECIAL_TEXTS = ["  leading", "<a b='c'>&amp;\"]]>", "a\r\nb\tc", "a|b", "äß€日本😀", "", "x" * 40]


@pytest.fixture
def start_transports(start_snc_sandbox, sdk, tmp_path):
    def start(**options):
        sap_system = start_snc_sandbox(https_port=0, certificates=tmp_path, demo_rows=600, **options)
        sap_system.env.update(sdk)
        return sap_system, {
            "native": sap_system.url,
            "plain": sap_system.url + "&no_compression=1",
            "snc": sap_system.snc_url + "&snc_sso=0&transport=native",
            "websocket": sap_system.wss_url + "&ca_file=sandbox-ca.pem",
            "soap": sap_system.https_url + "&ca_file=sandbox-ca.pem",
            "sdk": sap_system.url + "&transport=sdk",
        }

    return start


@pytest.fixture
def read(spile, tmp_path):
    def run(sap_system, url, table, *extra_arguments):
        spile("read", table, "--sap", url, "--to", "out.parquet", *extra_arguments, env=sap_system.env)
        result = pq.read_table(tmp_path / "out.parquet")
        return result.sort_by([(name, "ascending") for name in result.column_names[:6]])

    return run


@pytest.mark.parametrize("profile", ["classic", "class1", "class2", "hardened"])
def test_tables_are_identical(start_transports, read, profile):
    sap_system, urls = start_transports(profile=profile)
    for table in ("VBAP", "BSEG", "MAKT"):
        native, *others = (read(sap_system, urls[name], table, "--page-rows", 150) for name in TRANSPORTS)
        assert native.num_rows == len(sap_system.rows(table)) > 0
        for name, other in zip(TRANSPORTS[1:], others, strict=True):
            assert other.equals(native, check_metadata=False), f"{table} over {name}"
            assert [f.metadata for f in other.schema] == [f.metadata for f in native.schema]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_special_characters_round_trip_in_keys_values_and_conditions(start_transports, read, transport):
    sap_system, urls = start_transports()
    key = {"name": "K", "type": "CHAR", "length": 40, "key": True}
    sap_system.create("ZFLAT", fields=[key, {"name": "V", "type": "CHAR", "length": 40}])
    sap_system.create("ZDEEP", fields=[key, {"name": "V", "type": "STRING"}])
    rows = [{"K": text, "V": text} for text in sorted(SPECIAL_TEXTS)]
    for table in ("ZFLAT", "ZDEEP"):
        sap_system.insert(table, rows=rows)
        assert read(sap_system, urls[transport], table, "--page-rows", 2).to_pylist() == rows
    found = read(sap_system, urls[transport], "ZFLAT", "--where", "V = '<a b=''c''>&amp;\"]]>'")
    assert found["K"].to_pylist() == [SPECIAL_TEXTS[1]]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_read_recovers_from_disconnects_and_memory_dumps(start_transports, read, transport):
    sap_system, urls = start_transports()
    expected = read(sap_system, urls[transport], "VBAP")
    sap_system.inject("VBAP", fault="drop_mid_reply", skip=1)
    sap_system.inject("VBAP", fault="dump", name="TSV_TNEW_PAGE_ALLOC_FAILED", skip=3)
    assert read(sap_system, urls[transport], "VBAP", "--page-rows", 100, "--retry-wait", "1ms").equals(
        expected
    )
    assert sap_system.counters()["dumps"] == 1


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_wrong_password_is_tried_once_and_shown_nowhere(start_transports, spile, tmp_path, transport):
    sap_system, urls = start_transports(password="Right-s3cret")
    arguments = ["read", "VBAK", "--sap", urls[transport], "--trace", "trace", "--report", "report"]
    runs = [
        spile(*arguments, env={**sap_system.env, "SAP_PASSWD": "Wrong-s3cret"}, status=4),
        spile(*arguments, env=sap_system.env),
    ]
    assert sap_system.counters()["failed_logons"] == 1
    assert json.loads((tmp_path / "report").read_text())["rows"] > 0
    trace = "".join((tmp_path / "trace").read_text().split())
    assert "RFC_READ_TABLE" in trace
    for text in [trace, (tmp_path / "report").read_text(), *(run.stdout + run.stderr for run in runs)]:
        assert "s3cret" not in text and b"s3cret".hex() not in text


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_missing_authorization_is_reported(start_transports, spile, transport):
    sap_system, urls = start_transports(deny_functions="SDTX")
    message = spile("read", "VBAK", "--sap", urls[transport], env=sap_system.env, status=5).stderr
    assert "S_RFC" in message and "SDTX" in message


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_table_types_match_tables_parameters(start_transports, spile, tmp_path, transport):
    sap_system, urls = start_transports()
    sap_system.update(
        "VBAK", match={"AUART": "KB"}, set={"NETWR": "-0.05", "KTEXT": SPECIAL_TEXTS[1] + SPECIAL_TEXTS[4]}
    )
    # So many rows make a request of several fragments.
    types = [f"Z{number}" for number in range(999)] + ["KB", "RE"]

    def call(function, *extra_arguments, **options):
        parameters = [
            "--parameters",
            json.dumps({"IT_AUART": types}),
            "--result",
            "ET_ORDERS",
            *extra_arguments,
        ]
        completed = spile(
            "call",
            function,
            "--sap",
            urls[transport],
            *parameters,
            "--to=o.parquet",
            env=sap_system.env,
            **options,
        )
        return completed.stderr if options else pq.read_table(tmp_path / "o.parquet").to_pylist()

    orders = call("Z_SALES_ORDER_LIST2", "--stored-amounts")
    stored = sap_system.rows("VBAK", where="AUART IN ( 'KB' , 'RE' )")
    assert 0 < len(stored) < len(sap_system.rows("VBAK"))
    assert [(row["VBELN"], str(row["NETWR"]), row["KTEXT"], f"{row['ERDAT']:%Y%m%d}") for row in orders] == [
        (row["VBELN"], row["NETWR"], row["KTEXT"], row["ERDAT"]) for row in stored
    ]
    assert orders == call("Z_SALES_ORDER_LIST", "--stored-amounts")
    # The error is in RETURN, which is not the function's first parameter for messages.
    reversed_dates = ["--set", "IV_DATE_FROM=20260302", "--set", "IV_DATE_TO=20260301"]
    assert "ends before it begins" in call("Z_SALES_ORDER_LIST2", *reversed_dates, status=6)
