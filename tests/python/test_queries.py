"""sql()."""

import datetime as dt
from collections import Counter
from decimal import Decimal

import duckdb
import pytest
import spile


def test_a_query_gives_the_same_rows_to_each_consumer(demo, sap):
    customers = {row["VBELN"]: row["KUNNR"] for row in demo.rows("VBAK")}
    totals = Counter()
    for row in demo.rows("VBAP", where="ERDAT >= '20250101' AND WAERK IN ('EUR', 'USD')"):
        totals[customers[row["VBELN"]]] += Decimal(row["NETWR"])
    expected = sorted(totals.items())
    assert expected

    read = sap.sql(
        """SELECT KUNNR, sum(p.NETWR) AS "total?" -- isn't this ?
           FROM sap.VBAK k JOIN sap.VBAP p USING (VBELN)
           WHERE p.ERDAT >= ? AND 'IN (?)' <> '' AND p.WAERK in (?) GROUP BY 1 ORDER BY 1""",
        params=[dt.date(2025, 1, 1), ["EUR", "USD"]],
    )
    assert read.schema.names == ["KUNNR", "total?"]
    assert read.to_polars().rows() == expected
    assert [tuple(row.values()) for batch in read for row in batch.to_pylist()] == expected
    assert list(read.to_pandas().itertuples(index=False)) == expected
    assert duckdb.sql("FROM read ORDER BY 1").fetchall() == expected


def test_a_query_reads_no_rows_until_it_is_used_and_shares_the_connections(box):
    sap = box.connect(connections=1)
    read = sap.sql("SELECT VBELN FROM sap.VBAK")
    assert "VBAK" in read.explain()
    assert box.counters()["rows_returned"] < len(box.rows("VBAK"))
    assert sorted(read.to_polars()["VBELN"]) == [row["VBELN"] for row in box.rows("VBAK")]
    assert read.report.rows == sap.count("VBAK")
    assert box.counters()["logons"] == 1


def test_an_empty_list_matches_nothing(demo, sap):
    query = "SELECT count(*) FROM sap.T001 WHERE BUKRS {} (?)"
    assert sap.sql(query.format("IN"), [[]]).to_polars().item() == 0
    assert sap.sql(query.format("NOT IN"), [[]]).to_polars().item() == len(demo.rows("T001"))


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        ("SELECT VBELM FROM sap.VBAK", {}, "VBELN"),
        ("SELECT ?", {}, "`params`"),
        ("SELECT 1 = ?", {"params": [[1, 2]]}, r"IN \(\?\)"),
        ("SELECT '?'", {"params": [[1, 2]]}, "more parameters"),
        ("CREATE TABLE t (a INT)", {}, "no rows"),
        ("SELECT 1", {"limit": 1}, "does not take the option limit"),
    ],
)
def test_an_invalid_query_is_rejected_immediately(sap, query, options, message):
    with pytest.raises(spile.UsageError, match=message):
        sap.sql(query, **options)
