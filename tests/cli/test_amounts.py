"""Real amounts. Expected values are computed from the sandbox's stored rows."""

import json
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from spile.errors import AuthorizationError


def define_field(name, type="CHAR", length=4, **attributes):
    return {"name": name, "type": type, "length": length, **attributes}


def define_amount(name, reference=""):
    table, _, field = reference.partition("-")
    return define_field(name, "CURR", 13, decimals=2, ref_table=table, ref_field=field)


CLIENT = define_field("MANDT", "CLNT", 3, key=True)
ID = define_field("ID", "NUMC", 4, key=True)


def index_rows(sandbox, table, key_fields, value_field):
    rows = sandbox.rows(table, fields=[*key_fields, value_field])
    return {tuple(row[name] for name in key_fields): row[value_field] for row in rows}


def make_converter(sandbox):
    decimals = index_rows(sandbox, "TCURX", ["CURRKEY"], "CURRDEC")
    return lambda stored, currency: Decimal(stored).scaleb(2 - int(decimals.get((currency,), 2)))


def get_scales(table):
    return {f.name: f.metadata[b"sap.amounts"].decode() for f in table.schema if b"sap.amounts" in f.metadata}


@pytest.fixture
def copy(spile, tmp_path):
    """Runs a command into Parquet. Returns the table, or the process if a failure is expected."""

    def run(sandbox, *arguments, status=0):
        run.process = spile(
            *arguments, "--sap", sandbox.url, "--to", "out.parquet", env=sandbox.env, status=status
        )
        return run.process if status else pq.read_table(tmp_path / "out.parquet")

    return run


@pytest.mark.parametrize("profile", ["classic", "class1", "class2", "hardened"])
@pytest.mark.parametrize("condition", ["", "ZUONR LIKE '%77'"], ids=["dense", "sparse"])
def test_bseg_follows_company_code_document_and_own_currency(start_sandbox, copy, profile, condition):
    sandbox = start_sandbox(profile=profile, demo_rows=8000)
    convert = make_converter(sandbox)
    key = ["BUKRS", "BELNR", "GJAHR"]
    # The document currency must differ from the company code's, or a mix-up would pass.
    sandbox.update("BKPF", match={"BLART": "SA"}, set={"WAERS": "JPY"})
    sandbox.update("BSEG", match={"KOART": "D"}, set={"PSWSL": "KWD"})
    local = index_rows(sandbox, "T001", ["BUKRS"], "WAERS")
    document = index_rows(sandbox, "BKPF", key, "WAERS")
    fields = [*key, "BUZEI", "DMBTR", "WRBTR", "PSWBT"]
    expected = [
        (
            *(row[name] for name in fields[:4]),
            convert(row["DMBTR"], local[row["BUKRS"],]),
            convert(row["WRBTR"], document[tuple(row[name] for name in key)]),
            convert(row["PSWBT"], row["PSWSL"]),
        )
        for row in sandbox.rows("BSEG", fields=[*fields, "PSWSL"], where=condition)
    ]
    sandbox.reset()
    table = copy(sandbox, "read", "BSEG", "--fields", ",".join(fields), "--where", condition)
    assert len(expected) > 40
    assert sorted(tuple(row.values()) for row in table.to_pylist()) == sorted(expected)
    assert get_scales(table) == dict.fromkeys(fields[4:], "real")
    assert sandbox.counters()["dumps"] == 0
    header_rows = sum(call["rows_returned"] for call in sandbox.log() if call["table"] == "BKPF")
    assert header_rows <= (4 * len(expected) + 200 if condition else 1.5 * len(document))


def test_mbew_follows_two_foreign_keys(sandbox, copy):
    convert = make_converter(sandbox)
    company = index_rows(sandbox, "T001K", ["BWKEY"], "BUKRS")
    currency = index_rows(sandbox, "T001", ["BUKRS"], "WAERS")
    expected = {
        row["MATNR"]: convert(row["STPRS"], currency[company[row["BWKEY"],],]) for row in sandbox.rows("MBEW")
    }
    table = copy(sandbox, "read", "MBEW", "--fields", "MATNR,STPRS", "--real-amounts")
    assert {row["MATNR"]: row["STPRS"] for row in table.to_pylist()} == expected


def test_plant_belongs_to_the_company_code_of_its_valuation_area(sandbox, copy):
    company = define_field("BUKRS", check_table="T001")
    sandbox.create("TVKO", fields=[CLIENT, define_field("VKORG", key=True), company])
    sandbox.insert("TVKO", rows=[{"VKORG": "S1", "BUKRS": "1000"}])
    area, organization = define_field("BWKEY", check_table="T001K"), define_field("VKORG", check_table="TVKO")
    sandbox.create("T001W", fields=[CLIENT, define_field("WERKS", key=True), area, organization])
    sandbox.insert("T001W", rows=[{"WERKS": "P1", "BWKEY": "3000", "VKORG": "S1"}])
    plant = define_field("WERKS", key=True, check_table="T001W")
    sandbox.create("ZT", fields=[CLIENT, plant, define_amount("COST", "T001-WAERS")])
    sandbox.insert("ZT", rows=[{"WERKS": "P1", "COST": "25.00"}])
    assert copy(sandbox, "read", "ZT")["COST"].to_pylist() == [2500]


def test_composite_foreign_key_with_other_field_names(sandbox, copy):
    year = define_field("YEAR", "NUMC", key=True)
    sandbox.create(
        "ZHEAD", fields=[CLIENT, year, define_field("DOC", key=True), define_field("CUR", "CUKY", 5)]
    )
    sandbox.insert("ZHEAD", rows=[["100", "2024", "A", "JPY"], ["100", "2025", "A", "KWD"]])
    document = define_field("REFDOC", check_table="ZHEAD")
    sandbox.create("ZT", fields=[CLIENT, year, document, define_amount("COST", "ZHEAD-CUR")])
    sandbox.insert("ZT", rows=[["100", "2024", "A", "25.00"], ["100", "2025", "A", "25.00"]])
    assert sorted(copy(sandbox, "read", "ZT")["COST"].to_pylist()) == [Decimal("2.5"), 2500]


@pytest.fixture
def ambiguous(sandbox):
    """ZT has two company codes, an amount that refers to T001, and one without a reference."""
    companies = [define_field(name, check_table="T001") for name in ("SENDER", "RECEIVER")]
    amounts = [define_amount("COST", "T001-WAERS"), define_amount("FEE")]
    sandbox.create("ZT", fields=[CLIENT, ID, *companies, define_field("CUR", "CUKY", 5), *amounts])
    sandbox.insert("ZT", rows=[["100", "1", "1000", "3000", "KWD", "25.00", "25.00"]])
    return sandbox


def test_undetermined_currency_is_stored_and_marked(ambiguous, copy):
    table = copy(ambiguous, "read", "ZT")
    assert get_scales(table) == {"COST": "stored", "FEE": "stored"}
    assert table["COST"].to_pylist() == table["FEE"].to_pylist() == [25]
    assert "stored amounts in FEE" in copy.process.stderr
    assert "starting at RECEIVER, SENDER" in copy.process.stderr
    assert "--currency COST=" in copy(ambiguous, "read", "ZT", "--real-amounts", status=2).stderr


@pytest.mark.parametrize("command", [["read", "ZT"], ["sql", "FROM sap.ZT"]])
def test_currency_option_names_the_field_or_the_foreign_key(ambiguous, copy, command):
    table = copy(ambiguous, *command, "--real-amounts", "--currency", "cost=ZT-RECEIVER,ZT-FEE=CUR")
    assert (table["COST"].to_pylist(), table["FEE"].to_pylist()) == ([2500], [Decimal("2.5")])


def test_currency_option_exempts_one_field(sandbox, copy):
    table = copy(sandbox, "read", "MBEW", "--currency", "SALK3=stored", "--real-amounts")
    assert get_scales(table) == {"SALK3": "stored", "STPRS": "real"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--currency", "FEE"], "FIELD=TABLE-FIELD"),
        (["--currency", "FEX=CUR"], "FEE"),
        (["--currency", "CUR=CUR"], "type CURR"),
        (["--currency", "FEE=ZT-ID"], "not a currency key"),
        (["--currency", "FEE=BKPF-WAERS"], "no foreign key leads from ZT to BKPF"),
        (["--real-amounts", "--stored-amounts"], "mutually exclusive"),
    ],
)
def test_invalid_options_are_rejected(ambiguous, copy, arguments, message):
    assert message in copy(ambiguous, "read", "ZT", *arguments, status=2).stderr


def test_missing_header_is_a_bad_row(sandbox, copy):
    sandbox.remove("T001K", match={"BWKEY": "3000"})
    assert "--stored-amounts" in copy(sandbox, "read", "MBEW", status=7).stderr
    table = copy(sandbox, "read", "MBEW", "--max-errors=-1")
    assert table.num_rows == len(sandbox.rows("MBEW", where="BWKEY <> '3000'"))


@pytest.mark.parametrize(("table", "denied"), [("VBAK", "TCURX"), ("BSEG", "BKPF"), ("MBEW", "DD08L")])
def test_missing_authorization_fails_before_reading(start_sandbox, copy, spile, table, denied):
    sandbox = start_sandbox(deny_tables=denied, demo_rows=100)
    message = copy(sandbox, "read", table, status=5).stderr
    assert f"TABLE {denied}" in message
    assert "--stored-amounts" in message
    assert not [call for call in sandbox.log() if call["table"] == table and not call["no_data"]]
    doctor = spile("doctor", table, "--json", "--sap", sandbox.url, env=sandbox.env, status=5)
    states = {
        entry["values"].split()[-1]: entry["state"] for entry in json.loads(doctor.stdout)["authorizations"]
    }
    assert (states[table], states[denied]) == ("granted", "missing")
    assert set(get_scales(copy(sandbox, "read", table, "--stored-amounts")).values()) == {"stored"}
    assert copy(sandbox, "sql", f"SELECT MANDT FROM sap.{table}").num_rows > 0
    copy(sandbox, "sql", f"FROM sap.{table}", status=5)
    with sandbox.connect() as sap, pytest.raises(AuthorizationError):
        sap.read(table)


@pytest.mark.parametrize("stored", [False, True])
def test_all_interfaces_agree(sandbox, copy, spile, stored):
    convert = (lambda value, _: Decimal(value)) if stored else make_converter(sandbox)
    expected = {row["VBELN"]: convert(row["NETWR"], row["WAERK"]) for row in sandbox.rows("VBAK")}
    flag = ["--stored-amounts"] if stored else []
    with sandbox.connect() as sap:
        tables = [
            sap.read("VBAK", stored_amounts=stored).to_arrow(),
            sap.read("VBAK", real_amounts=not stored).to_arrow(),
            copy(sandbox, "read", "VBAK", *flag),
            copy(sandbox, "sql", "SELECT VBELN, NETWR FROM sap.VBAK", *flag),
            copy(sandbox, "call", "Z_SALES_ORDER_LIST", "--result", "ET_ORDERS", *flag),
        ]
    for table in tables:
        assert {row["VBELN"]: row["NETWR"] for row in table.to_pylist()} == expected
        assert get_scales(table) == {"NETWR": "stored" if stored else "real"}
    ddl = spile("describe", "VBAK", "--ddl", "duckdb", "--sap", sandbox.url, *flag, env=sandbox.env).stdout
    amount_type = tables[0].schema.field("NETWR").type
    assert f"({amount_type.precision},{amount_type.scale})" in ddl.replace(" ", "")


def test_either_flag_overrides_the_other_as_a_default(sandbox):
    with sandbox.connect(real_amounts=True) as sap:
        assert get_scales(sap.read("VBAK", limit=1, stored_amounts=True).to_arrow()) == {"NETWR": "stored"}


def test_tcurx_and_foreign_keys_are_read_once_for_a_system(sandbox):
    with sandbox.connect() as sap:
        for table in ("VBAK", "MBEW", "VBAP", "MBEW"):
            sap.read(table, limit=5).to_arrow()
    tables = [call["table"] for call in sandbox.log()]
    assert (tables.count("TCURX"), tables.count("DD08L")) == (1, 1)
