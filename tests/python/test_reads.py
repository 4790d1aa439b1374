"""What a read delivers, to each library."""

import datetime as dt
import pickle
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import spile

FIELDS = ["VBELN", "POSNR", "NETWR", "ERDAT"]
ID = {"name": "ID", "type": "NUMC", "length": 4, "key": True}

CONSUMERS = {
    "to_arrow": lambda read: read.to_arrow().to_pylist(),
    "to_polars": lambda read: read.to_polars().to_dicts(),
    "to_pandas": lambda read: read.to_pandas().to_dict("records"),
    "batches": lambda read: [row for batch in read for row in batch.to_pylist()],
    "pyarrow": lambda read: pa.table(read).to_pylist(),
    "polars": lambda read: pl.DataFrame(read).to_dicts(),
    "pandas": lambda read: pd.DataFrame.from_arrow(read).to_dict("records"),
    "duckdb": lambda read: duckdb.sql("SELECT * FROM read").to_arrow_table().to_pylist(),
}


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_each_library_gets_exactly_the_stored_rows(demo, sap, consumer):
    rows = CONSUMERS[consumer](sap.read("vbap", FIELDS, page_rows=500, stored_amounts=True))
    actual = sorted([r["VBELN"], r["POSNR"], str(r["NETWR"]), f"{r['ERDAT']:%Y%m%d}"] for r in rows)
    assert actual == [[row[name] for name in FIELDS] for row in demo.rows("VBAP", fields=FIELDS)]
    assert len(actual) == 3000


def test_polars_gets_text_of_every_length(box):
    texts = [("aä中" * 20)[:length] for length in range(40)] + ["x" * length for length in range(1, 30)]
    box.create(
        "ZT",
        fields=[ID, {"name": "V", "type": "CHAR", "length": 40}, {"name": "E", "type": "CHAR", "length": 1}],
    )
    box.insert("ZT", rows=[[n, text, ""] for n, text in enumerate(texts)])
    frame = box.connect().read("ZT", page_rows=25).to_polars().sort("ID")
    # Polars compares short texts as whole words, so what follows them must be zero.
    assert frame["V"].equals(pl.Series(texts))
    assert frame.filter(pl.col("V") == "xx", pl.col("E") == "").height == 1
    frame.to_arrow(compat_level=pl.CompatLevel.newest()).validate(full=True)


def test_a_read_without_rows_keeps_its_columns(sap):
    read = sap.read("VBAP", FIELDS, where="VBELN = 'NONE'")
    assert read.to_arrow().schema == read.schema
    assert read.to_polars().columns == list(read.to_pandas().columns) == FIELDS
    assert read.schema.field("NETWR").metadata[b"sap.type"] == b"CURR"


def test_reads_are_lazy(box):
    read = box.connect().read("VBAP", FIELDS)
    box.reset()
    stream = pa.RecordBatchReader.from_stream(read)
    assert "VBAP" in read.explain()
    assert not [call for call in box.log() if call["table"] == "VBAP"]
    assert stream.read_all().num_rows == read.report.rows == 3000


def test_each_use_gets_all_rows(sap):
    read = sap.read("VBAP", FIELDS, page_rows=100)
    next(iter(read))
    assert read.to_arrow().num_rows == 3000
    twice = duckdb.sql("SELECT count(*) FROM read a JOIN read b USING (VBELN, POSNR)")
    assert twice.fetchall() == twice.fetchall() == [(3000,)]


def test_pyarrow_takes_the_buffers_with_no_copy(sap):
    before = pa.total_allocated_bytes()
    frame = sap.read("VBAP").to_pandas()
    assert pa.total_allocated_bytes() - before < frame.memory_usage().sum() / 100


def test_batches_outlive_their_system():
    with spile.connect("sandbox:classic") as sap:
        table = sap.read("T000").to_arrow()
    table.validate(full=True)
    assert "100" in table["MANDT"].to_pylist()
    with pytest.raises(spile.UsageError, match="closed"):
        sap.read("T000")


def test_describe_tables_and_count(demo, sap):
    table = sap.describe("vbap")
    assert (table.name, table.kind, table.key) == ("VBAP", "TRANSP", ["MANDT", "VBELN", "POSNR"])
    amount = next(field for field in table.fields if field.name == "NETWR")
    assert (amount.type, amount.length, amount.decimals, amount.reference_field) == ("CURR", 15, 2, "WAERK")
    assert [entry.name for entry in sap.tables("vba?")] == ["VBAK", "VBAP"]
    assert sap.count("VBAP") == 3000
    expected = len(demo.rows("VBAP", where="POSNR = '000010'"))
    assert sap.count("VBAP", where="POSNR = ?", params=[10]) == expected
    assert sap.identity()[1:5:2] == ("SBX", "100")


def test_call_pages_through_a_function(demo, sap):
    parameters = {"IV_DATE_FROM": dt.date(2025, 1, 1), "IS_FILTER": {"MIN_NETWR": Decimal("20000.50")}}
    paging = {"count_parameter": "IV_ROWCOUNT", "offset_parameter": "IV_OFFSET", "page_rows": 50}
    read = sap.call("Z_SALES_ORDER_LIST", parameters, result="ET_ORDERS", **paging)
    expected = [
        row["VBELN"] for row in demo.rows("VBAK", where="ERDAT >= '20250101' AND NETWR >= '20000.50'")
    ]
    assert read.to_polars()["VBELN"].to_list() == expected
    assert read.report.calls > len(expected) // 50 > 1

    days = {"from_parameter": "IV_DATE_FROM", "until_parameter": "IV_DATE_TO", "from_": dt.date(2025, 12, 1)}
    read = sap.call("Z_SALES_ORDER_LIST", result="ET_ORDERS", until="2025-12-31", **days)
    assert len(read.to_arrow()) == len(demo.rows("VBAK", where="ERDAT LIKE '202512%'")) > 0


def test_call_returns_exporting_parameters_as_one_row(box):
    sap = box.connect()
    assert sap.call("STFC_CONNECTION", {"REQUTEXT": "Grüße 🙂"}).to_polars()["ECHOTEXT"].item() == "Grüße 🙂"
    system_time = dt.datetime.strptime(box.clock(utc="20260310120000")["system"], "%Y%m%d%H%M%S")
    expected = {"TAG": system_time.date(), "UHRZEIT": system_time.time()}
    assert sap.call("BDL_GET_CENTRAL_TIMESTAMP").to_arrow().to_pylist() == [expected]
    assert sap.call("RFC_SYSTEM_INFO").to_polars()["RFCSYSID"].item() == "SBX"


BERLIN = dt.timezone(dt.timedelta(hours=1))
PARAMETERS = [
    ("CHAR", 20, "x' OR ID <> '", "x' OR ID <> '", "x"),
    ("CHAR", 1, True, "X", ""),
    ("NUMC", 6, np.int64(17), "000017", "000170"),
    ("DATS", 8, dt.date(2024, 3, 26), "20240326", "20240327"),
    ("DATS", 8, pd.Timestamp("2024-03-26"), "20240326", "20240327"),
    ("DATS", 8, np.datetime64("2024-03-26"), "20240326", "20240327"),
    ("DATS", 8, pa.scalar(dt.date(2024, 3, 26)), "20240326", "20240327"),
    ("TIMS", 6, dt.time(9, 16, 15), "091615", "091616"),
    ("TIMS", 6, dt.time.max, "240000", "235959"),
    ("DEC", 15, Decimal("1E+3"), "1000", "1"),
    ("INT4", 10, 5.0, "5", "50"),
    ("RAW", 2, b"\x00\xff", "00FF", "FF00"),
    ("UTCLONG", 27, dt.datetime(2024, 3, 26, 1, tzinfo=BERLIN), "2024-03-26 00:00:00", "2024-03-26 01:00:00"),
]


@pytest.mark.parametrize(("kind", "length", "value", "match", "other"), PARAMETERS)
def test_a_parameter_is_one_value_of_its_field(box, kind, length, value, match, other):
    box.create("ZT", fields=[ID, {"name": "V", "type": kind, "length": length}])
    box.insert("ZT", rows=[{"ID": 1, "V": match}, {"ID": 2, "V": other}])
    read = box.connect().read("ZT", "ID", where="V = ?", params=[value])
    assert read.to_arrow()["ID"].to_pylist() == ["0001"]


@pytest.mark.parametrize("make", [list, set, np.array, pd.Series, pl.Series, pa.array])
def test_a_list_parameter_expands_in_an_in_clause(demo, sap, make):
    orders = [row["VBELN"] for row in demo.rows("VBAK", fields=["VBELN"])[:3]]
    where = "KTEXT <> '?' AND VBELN IN (?) AND ERDAT > ?"
    read = sap.read("VBAK", "VBELN", where=where, params=[make(orders), dt.date(2000, 1, 1)])
    assert sorted(read.to_arrow()["VBELN"].to_pylist()) == orders


def test_an_empty_list_matches_nothing(sap):
    assert sap.count("VBAP", where="VBELN IN (?)", params=[[]]) == 0
    assert sap.count("VBAP", where="VBELN NOT IN (?)", params=[[]]) == 3000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"feilds": "A"}, "fields"),
        ({"fields": []}, "empty"),
        ({"fields": ["VBELM"]}, "VBELN"),
        ({"to": "x.csv"}, r"copy\(\)"),
        ({"timeout": 5}, "connect"),
        ({"where": ["A = 1", "B = 2"]}, "one value"),
        ({"where": "VBELN = ?", "params": "1"}, "not a list"),
        ({"where": "VBELN = ?", "params": [None]}, "None"),
        ({"where": "VBELN = ?", "params": [object()]}, "cannot be a object"),
        ({"where": "VBELN = ?", "params": [[1, 2]]}, r"IN \(\?\)"),
        ({"where": "VBELN = ?", "params": [1, []]}, "more parameters"),
        ({"where": "ERDAT = ?", "params": [dt.datetime(2024, 1, 1, 12)]}, "give a date"),
    ],
)
def test_invalid_arguments_are_rejected_immediately(sap, arguments, message):
    with pytest.raises(spile.UsageError, match=message):
        sap.read("VBAP", **arguments)


@pytest.fixture
def bad_date(box):
    box.create("ZT", fields=[ID, {"name": "DAY", "type": "DATS", "length": 8}])
    box.insert("ZT", rows=[{"ID": 1, "DAY": "20240326"}, {"ID": 2, "DAY": "20241399"}])
    return box.connect()


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_a_bad_row_fails_every_consumer(bad_date, consumer):
    own = consumer.startswith("to_") or consumer == "batches"
    with pytest.raises(spile.DataError if own else Exception, match="ID = '0002'"):
        CONSUMERS[consumer](bad_date.read("ZT"))


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_rejected_rows_raise_a_warning_and_are_listed(bad_date, consumer):
    read = bad_date.read("ZT", max_errors=1)
    with pytest.warns(spile.DataWarning, match="1 row rejected"):
        assert len(CONSUMERS[consumer](read)) == 1
    (row,) = read.rejects
    assert (row.key, row.kept, row.faults[0][:2]) == ("ID = '0002'", False, ("DAY", "20241399"))
    assert (read.report.rows, read.report.rejected_rows, read.report.table) == (1, 1, "ZT")


def test_errors_are_classes_that_survive_pickling(box):
    with pytest.raises(spile.LogonError) as raised:
        spile.connect(box.url, password="wrong-secret").read("T000")
    assert "wrong-secret" not in str(raised.value)
    assert box.counters()["failed_logons"] == 1

    box.inject("VBAP", fault="dump", name="RAISE_SHORTDUMP", times=-1)
    with pytest.raises(spile.ServerError) as dumped:
        box.connect().read("VBAP").to_polars()
    copy = pickle.loads(pickle.dumps(dumped.value))
    assert (copy.name, copy.problem, str(copy)) == (
        "RAISE_SHORTDUMP",
        dumped.value.problem,
        str(dumped.value),
    )

    box.inject("VBAK", fault="drop", times=-1)
    with pytest.raises(ConnectionError) as lost:
        box.connect(retries=0).read("VBAK").to_arrow()
    assert lost.value.retryable

    with spile.sandbox(deny_tables="VBAP") as strict, pytest.raises(spile.AuthorizationError, match="S_TABU"):
        strict.connect().count("VBAP")


def test_no_input_is_overwritten(demo, sap, tmp_path):
    path = tmp_path / "input.txt"
    path.write_text(demo.password)
    for attempt in (
        lambda: sap.read("KNA1", where=f"KUNNR IN @'{path}'", rejects=path),
        lambda: spile.connect(demo.url, password_file=path, trace=path),
        lambda: spile.connect(demo.url, password_file=path).read("KNA1", rejects=path),
    ):
        with pytest.raises(spile.UsageError, match="a file of its own"):
            attempt()
        assert path.read_text() == demo.password
