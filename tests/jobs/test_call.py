import csv
import io
import json
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from target_helpers.fixtures import for_targets

FUNCTION = "Z_SALES_ORDER_LIST"
PAGES = {
    "result": "ET_ORDERS",
    "count_parameter": "IV_ROWCOUNT",
    "offset_parameter": "IV_OFFSET",
    "page_rows": 5,
}
DATES = {"from_parameter": "IV_DATE_FROM", "until_parameter": "IV_DATE_TO"}
DAYS = {**DATES, "from_": "2026-03-01", "until": "2026-03-03", "step": "day"}
NUMBERS = [f"90000000{i:02}" for i in range(17)]


@pytest.fixture
def workspace(open_workspace):
    workspace = open_workspace(demo_rows=40, http_port=0)
    days = ["20260301"] * 12 + ["20260302"] * 5
    rows = [
        {
            "VBELN": number,
            "ERDAT": day,
            "AUART": f"Z{i % 3}",
            "VKORG": "9000",
            "NETWR": f"{i}.25",
            "KTEXT": f"größe {i}",
        }
        for i, (number, day) in enumerate(zip(NUMBERS, days, strict=True))
    ]
    workspace.sandbox.insert("VBAK", rows=rows)
    return workspace


def call_order_numbers(workspace, **options):
    rows = csv.DictReader(io.StringIO(workspace.run_spile("call", FUNCTION, **options).stdout))
    return [row["VBELN"] for row in rows]


def test_days_of_12_5_and_0_rows_arrive_once(workspace):
    assert call_order_numbers(workspace, **PAGES, **DAYS) == NUMBERS
    pages = [call["rows_returned"] for call in workspace.sandbox.log() if call["function"] == FUNCTION]
    assert pages == [5, 6, 3, 1, 5, 1, 0]  # each further page repeats one row
    assert call_order_numbers(workspace, sap=workspace.sandbox.http_url, **PAGES, **DAYS) == NUMBERS


@for_targets("t.parquet", "sqlite", "duckdb")
@pytest.mark.parametrize("key", [{}, {"key": "VBELN"}])
def test_a_rerun_adds_no_duplicates(workspace, target, key):
    table = {"table": "zt"} if hasattr(target, "sql") else {}
    for _ in range(2):
        assert workspace.read(FUNCTION, "call", to=target.to(), **table, **key, **PAGES, **DAYS)["rows"] == 17
        assert sorted(row[0] for row in target.fetch_rows()) == NUMBERS


def test_values_have_their_types(workspace):
    workspace.sandbox.update(
        "VBAK", match={"VBELN": NUMBERS[0]}, set={"NETWR": "-9999999999999.99", "ERZET": "091615"}
    )
    workspace.read(FUNCTION, "call", to="t.parquet", limit=1, **PAGES, **DAYS)
    [row] = pq.read_table(workspace.directory / "t.parquet").to_pylist()
    assert row["NETWR"] == Decimal("-9999999999999.99")
    assert (str(row["ERDAT"]), str(row["ERZET"]), row["KTEXT"]) == ("2026-03-01", "09:16:15", "größe 0")


def test_parameters_come_from_options_or_json(workspace):
    expected = [NUMBERS[i] for i in (12, 13, 15, 16)]
    sets = [
        "IS_FILTER-VKORG=9000",
        "is_filter.min_netwr=10.26",
        "IT_AUART=Z0",
        "IT_AUART-AUART=Z1",
        "IV_SEARCH=größe 1",
    ]
    assert call_order_numbers(workspace, set=sets) == expected
    parameters = {
        "IS_FILTER": {"VKORG": 9000, "MIN_NETWR": 10.26},
        "IT_AUART": ["Z0", {"AUART": "Z1"}],
        "IV_SEARCH": "ße 1",
    }
    assert call_order_numbers(workspace, parameters=json.dumps(parameters)) == expected
    (workspace.directory / "p.json").write_text(json.dumps(parameters), encoding="utf-8-sig")
    assert call_order_numbers(workspace, parameters="p.json", set="IV_DATE_TO=1.3.2026") == []


@pytest.mark.parametrize("key", [{}, {"key": "VBELN"}])
def test_a_call_resumes(workspace, key):
    options = {"to": "t.parquet", "resume": True, **key, **PAGES, **DAYS}
    workspace.run_with_network_loss("call", FUNCTION, after=5, table="VBAK", **options)
    assert workspace.read(FUNCTION, "call", **options)["rows_received"] == 0
    assert sorted(pq.read_table(workspace.directory / "t.parquet")["VBELN"].to_pylist()) == NUMBERS


def test_a_bad_value_is_a_row_error(workspace):
    workspace.sandbox.update("VBAK", match={"VBELN": NUMBERS[1]}, set={"ERZET": "256161"})
    assert "256161" in workspace.get_error_output("call", FUNCTION, status=7, **PAGES, **DAYS)
    assert call_order_numbers(workspace, max_errors=1, **PAGES, **DAYS) == NUMBERS[:1] + NUMBERS[2:]
    assert call_order_numbers(workspace, bad_values="null", **PAGES, **DAYS) == NUMBERS


def test_paging_that_would_lose_or_repeat_rows_fails(workspace):
    count_options = {"result": "ET_ORDERS", "count_parameter": "IV_ROWCOUNT", "page_rows": 5}
    assert "there may be more" in workspace.get_error_output(
        "call", FUNCTION, status=7, **count_options, **DAYS
    )
    # Every order is worth more than these offsets, so the function ignores them.
    workspace.sandbox.update("VBAK", match={"VKORG": "9000"}, set={"NETWR": "1000.00"})
    ignored = {**count_options, "offset_parameter": "IS_FILTER-MIN_NETWR"}
    assert "first page again" in workspace.get_error_output("call", FUNCTION, status=7, **ignored, **DAYS)


@pytest.mark.parametrize("change", ["remove", "insert"])
@pytest.mark.parametrize("resume", [False, True])
def test_rows_that_shift_between_pages_fail_the_run(workspace, change, resume):
    arguments = {
        "remove": {"match": {"VBELN": NUMBERS[0]}},
        "insert": {"rows": [{"VBELN": "8999999999", "ERDAT": "20260301"}]},
    }[change]
    options = {"to": "t.csv", "resume": resume, **PAGES, **DAYS}
    if resume:
        workspace.run_with_network_loss("call", FUNCTION, after=1, table="VBAK", **options)
        workspace.sandbox.command(change, "VBAK", **arguments)
    else:
        workspace.sandbox.inject("VBAK", run=[{"do": change, "table": "VBAK", **arguments}], skip=1)
    assert "changed between two pages" in workspace.get_error_output("call", FUNCTION, status=7, **options)
    assert not (workspace.directory / "t.csv").exists()


def test_frozen_pages_do_not_overlap(workspace):
    assert call_order_numbers(workspace, frozen=True, **PAGES, **DAYS) == NUMBERS
    assert (
        sum(call["rows_returned"] for call in workspace.sandbox.log() if call["function"] == FUNCTION) == 17
    )


def test_invalid_options_are_rejected_before_the_call(workspace):
    for options, expected_text in [
        ({}, "has the tables ET_ORDERS, IT_AUART"),
        ({"result": "ET_ORDER"}, "did you mean ET_ORDERS"),
        ({**PAGES, "set": "IS_FILTER-VKORG=10000"}, "at most 4 characters"),
        ({**PAGES, "set": "IS_FILTER-MIN_NETWR=1.005"}, "at most 2 decimals"),
        ({**PAGES, "set": "IS_FILTER=1"}, "VKORG, MIN_NETWR"),
        ({**PAGES, "set": "EV_TOTAL=1"}, "takes no value"),
        ({**PAGES, "parameters": '{"IS_FILTER": {"MIN_NETWR": 1234567890123.456}}'}, "put it in quotes"),
        ({**PAGES, "parameters": '{"IV_SEARCH": '}, "not valid JSON"),
        ({**PAGES, "from_": "today"}, "--from-parameter"),
    ]:
        assert expected_text in workspace.get_error_output("call", FUNCTION, **options)
    assert "there is no function" in workspace.get_error_output("call", "Z_NOTHING")
    assert "requires a value for REQUTEXT" in workspace.get_error_output(
        "call", "STFC_CONNECTION", result="ECHOTEXT"
    )
    assert not [call for call in workspace.sandbox.log() if call["function"] == FUNCTION]


def test_exporting_parameters_form_one_row(workspace):
    echo = json.loads(workspace.run_spile("call", "STFC_CONNECTION", set="REQUTEXT=a,b", json=True).stdout)
    assert (echo.keys(), echo["ECHOTEXT"]) == ({"ECHOTEXT", "RESPTEXT"}, "a,b")
    row = json.loads(workspace.run_spile("call", FUNCTION, result="EV_TOTAL,RETURN", json=True).stdout)
    assert (row["EV_TOTAL"], row["RETURN_TYPE"]) == (len(workspace.sandbox.rows("VBAK")), "")

    backwards = ["IV_DATE_FROM=20260302", "IV_DATE_TO=20260301"]
    message = workspace.get_error_output("call", FUNCTION, set=backwards, result="EV_TOTAL,RETURN", status=6)
    assert "The period ends before it begins" in message
    assert "the only result" in workspace.get_error_output("call", FUNCTION, result="EV_TOTAL,ET_ORDERS")
    assert "returns no table" in workspace.get_error_output("call", "RFC_PING")


def test_an_error_in_a_bapis_return_is_no_empty_result(workspace):
    backwards = ["IV_DATE_FROM=20260302", "IV_DATE_TO=20260301"]
    message = workspace.get_error_output("call", FUNCTION, set=backwards, to="t.csv", status=6, **PAGES)
    assert "The period ends before it begins" in message
    assert not (workspace.directory / "t.csv").exists()


def test_explain_does_not_overwrite_the_rejects_file(workspace):
    (workspace.directory / "bad.jsonl").write_text("kept")
    assert (
        "3 windows"
        in workspace.run_spile("call", FUNCTION, explain=True, rejects="bad.jsonl", **PAGES, **DAYS).stdout
    )
    workspace.run_spile("read", "VBAK", explain=True, rejects="bad.jsonl", to="t.csv", changed_by="ERDAT")
    assert (workspace.directory / "bad.jsonl").read_text() == "kept"
