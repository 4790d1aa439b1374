"""A copy records whether it holds real or stored amounts, and never mixes them."""

from decimal import Decimal
from pathlib import Path

import pytest
from jobs.helpers import compute_amounts
from target_helpers.fixtures import for_targets

FIELDS = (
    "MANDT CLNT 3 key; ID NUMC 6 key; NETWR CURR 13,2 ref_table=ZT ref_field=WAERK; "
    "WAERK CUKY 5; ERDAT DATS 8"
)
OTHER_SCALE = {"real": "stored", "stored": "real"}
TARGETS = [
    "t.csv",
    "t.jsonl",
    "t.parquet",
    "t.arrow",
    "t/",
    "s3:t/",
    "sqlite",
    "duckdb",
    "postgresql",
    "mysql",
]


def add_orders(workspace, numbers, **values):
    currencies = ["JPY", "KWD", "EUR"]
    rows = [{"ID": n, "NETWR": f"{n}5.01", "WAERK": currencies[n % 3], **values} for n in numbers]
    workspace.sandbox.insert("ZT", rows=[{"ERDAT": "20260101", **row} for row in rows])


def fetch_amounts(target, column=2):
    return sorted((row[1], Decimal(str(row[column]))) for row in target.fetch_rows())


@pytest.fixture
def workspace(workspace):
    workspace.create_table("ZT", FIELDS)
    add_orders(workspace, range(30))
    return workspace


@for_targets(*TARGETS, "bigquery")
@pytest.mark.parametrize("scale", OTHER_SCALE)
def test_every_later_run_uses_the_scale_of_the_copy(workspace, target, scale):
    workspace.read(to=target.to(), **({"stored_amounts": True} if scale == "stored" else {}))
    runs = [
        ["read", "ZT", "--mode=append", "--where=ID = 30"],
        ["read", "ZT", "--mode=merge", "--where=ID > 20"],
        ["read", "ZT", "--changed-by=ERDAT"],
        ["verify", "ZT", "--repair"],
        ["sql", "FROM sap.ZT", "--mode=merge", *(["--table=ZT"] if hasattr(target, "sql") else [])],
    ]
    for number, args in enumerate(runs, 30):
        add_orders(workspace, [number])
        errors = workspace.get_error_output(*args, f"--{OTHER_SCALE[scale]}-amounts", to=target.to())
        assert f"holds {scale} amounts in NETWR" in errors
        workspace.run_spile(*args, to=target.to())
        assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", scale)
    workspace.read(to=target.to())
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", scale)


@for_targets("t.csv", "t.parquet", "t/", "sqlite")
def test_a_replace_with_the_other_flag_changes_the_scale(workspace, target):
    options = {"to": target.to(), "changed_by": "ERDAT"}
    workspace.read(**options)
    for scale in ("stored", "real"):
        workspace.read(to=target.to(), **{f"{scale}_amounts": True})
        add_orders(workspace, [len(workspace.get_rows())], ERDAT="20260310")
        workspace.read(**options)
        assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", scale)


@for_targets("t.csv", "sqlite", "postgresql", "odbc-generic")
@pytest.mark.parametrize("mode", ["append", "merge"])
def test_a_filled_target_of_unknown_scale_stops_the_run(workspace, target, mode):
    workspace.read(to=target.to(), where="ID < 10", stored_amounts=True, **target.options)
    if hasattr(target, "sql"):
        target.sql("DROP TABLE spile_state")
    else:
        path = workspace.directory / "out/t.csv"
        path.write_text(path.read_text().replace("5.01", "5.010"))
    options = {"to": target.to(), "mode": mode, **target.options}
    errors = workspace.get_error_output("read", "ZT", where="ID >= 10", **options)
    assert ("--stored-amounts" in errors, "--real-amounts" in errors, len(target.fetch_rows())) == (
        True,
        True,
        10,
    )
    workspace.read(where="ID BETWEEN 10 AND 19", stored_amounts=True, **options)
    workspace.read(where="ID >= 20", **options)
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "stored")


@for_targets("sqlite")
def test_an_empty_table_or_a_new_column_has_no_scale_yet(workspace, target):
    target.sql("CREATE TABLE zt (mandt TEXT, id TEXT)")
    workspace.read(to=target.to(), mode="merge")
    workspace.read(to=target.to(), mode="merge", add_fields=True)
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "real")


@for_targets("t.parquet", "duckdb")
def test_a_column_stays_stored_when_its_currency_becomes_determinable(workspace, target):
    def create_table(reference):
        workspace.create_table("ZT", f"{FIELDS}; TAX CURR 13,2 {reference}")
        add_orders(workspace, range(3), TAX="25.00")

    create_table("")
    workspace.read(to=target.to())
    create_table("ref_table=ZT ref_field=WAERK")
    for mode in ("merge", "replace"):
        workspace.read(to=target.to(), mode=mode)
        assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "real")
        assert {amount for _, amount in fetch_amounts(target, 5)} == {25}
    for option in ("--real-amounts", "--currency=TAX=WAERK"):
        assert "stored amounts in TAX" in workspace.get_error_output(
            "read", "ZT", option, to=target.to(), mode="merge"
        )


@for_targets("t.parquet")
def test_a_column_without_a_currency_does_not_make_other_amounts_stored(workspace, target):
    workspace.create_table("ZTAX", "ID NUMC 6 key; TAX CURR 13,2")
    workspace.read("ZTAX", to=target.to())
    workspace.read(to=target.to())
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "real")


@for_targets("sqlite")
def test_a_real_column_whose_currency_is_lost_stops_the_run(workspace, target):
    workspace.read(to=target.to())
    workspace.create_table("ZT", FIELDS.replace(" ref_table=ZT ref_field=WAERK", ""))
    add_orders(workspace, range(30))
    for mode in ("merge", "replace"):
        assert "--currency" in workspace.get_error_output("read", "ZT", to=target.to(), mode=mode)
    workspace.read(to=target.to(), mode="merge", currency="NETWR=WAERK")
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "real")


@for_targets("t.parquet", "t.csv", "sqlite", "postgresql")
@pytest.mark.parametrize("scale", OTHER_SCALE)
def test_deletes_evaluate_a_condition_on_amounts_in_the_scale_of_the_copy(workspace, target, scale):
    before = compute_amounts(workspace.sandbox, "ZT", scale)
    workspace.read(to=target.to(), **{f"{scale}_amounts": True})
    workspace.delete_rows(*range(12))
    where = f"NETWR > 90 OR NETWR = {before[1][1]}"
    workspace.read(to=target.to(), where=where, deletes="remove", max_deletes="100%")
    kept = [row for i, row in enumerate(before) if i >= 12 or not (row[1] > 90 or i == 1)]
    assert fetch_amounts(target) == kept
    assert workspace.list_differences(to=target.to(), where=where, status=0) == []


@for_targets("t.csv", "sqlite")
def test_a_function_result_keeps_the_scale(open_workspace, target):
    workspace = open_workspace(demo_rows=300)
    call = ["call", "Z_SALES_ORDER_LIST", "--result=ET_ORDERS", "--key=VBELN", "--fields=VBELN,NETWR,WAERK"]
    call += ["--table=zt"] if hasattr(target, "sql") else []
    workspace.run_spile(*call, to=target.to(), stored_amounts=True, limit=3)
    assert "holds stored amounts" in workspace.get_error_output(
        *call, to=target.to(), mode="merge", real_amounts=True
    )
    workspace.run_spile(*call, to=target.to(), mode="merge")
    expected = {row["VBELN"]: (Decimal(row["NETWR"]), row["WAERK"]) for row in workspace.sandbox.rows("VBAK")}
    assert "JPY" in {currency for _, currency in expected.values()}
    assert {
        key: (Decimal(str(amount)), currency) for key, amount, currency in target.fetch_rows()
    } == expected


@for_targets("sqlite")
def test_a_sum_in_a_query_keeps_the_scale(workspace, target):
    options = {"to": target.to(), "table": "zt", "mode": "append"}
    query = "SELECT MANDT, ID, sum(NETWR)::DOUBLE AS total FROM sap.ZT WHERE ID {} '000010' GROUP BY ALL"
    workspace.run_spile("sql", query.format("<"), stored_amounts=True, **options)
    assert "TOTAL" in workspace.get_error_output("sql", query.format(">="), real_amounts=True, **options)
    workspace.run_spile("sql", query.format(">="), **options)
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "stored")


@for_targets("sqlite")
def test_sqlite_compares_real_amounts_as_numbers(workspace, target):
    workspace.read(to=target.to())
    expected = [key for key, amount in compute_amounts(workspace.sandbox, "ZT", "real") if amount > 90]
    assert [key for (key,) in target.sql("SELECT id FROM zt WHERE netwr > 90 ORDER BY id")] == expected


@for_targets("t.csv")
def test_a_checkpoint_is_not_resumed_in_another_scale(workspace, target):
    options = {"to": target.to(), "resume": True, "page_rows": 5, "decimals": "double"}
    workspace.run_with_network_loss("read", "ZT", after=3, stored_amounts=True, **options)
    assert workspace.get_spool_size() > 0
    workspace.read(real_amounts=True, **options)
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", "real")


@for_targets("t.csv")
@pytest.mark.parametrize(("is_published", "is_edited"), [(False, False), (True, False), (True, True)])
def test_a_replace_has_the_scale_of_the_last_published_file(workspace, target, is_published, is_edited):
    workspace.read(to=target.to())
    path = Path(target.to())
    old_content = path.read_bytes()
    workspace.read(to=target.to(), stored_amounts=True)
    if not is_published:  # as after a kill between the record and the rename
        path.write_bytes(old_content)
    if is_edited:
        path.write_bytes(path.read_bytes() + b"\n")
    workspace.read(to=target.to())
    scale = "stored" if is_published else "real"
    assert fetch_amounts(target) == compute_amounts(workspace.sandbox, "ZT", scale)
