import re
from collections import Counter

import pyarrow.parquet
import pytest
from jobs.helpers import wait_until
from playwright.sync_api import expect
from ui.ui_helpers import download_file, expect_alert, find, get_grid_row, open_tab, type_code


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400)


@pytest.fixture
def page(start_ui, open_page, box):
    page = open_page(start_ui(box=box).take_address())
    find(page, "link", "SQL").click()
    return page


def complete_name(page, typed, expected):
    page.keyboard.type(typed)
    page.get_by_role("option", name=re.compile(f"^{expected}")).click()


def test_a_query_is_completed_run_explained_and_downloaded(page, box):
    editor = find(page, "textbox", "Query")
    editor.fill("SELECT WAERK, count(*) AS orders FROM ")
    complete_name(page, "vba", "VBAK")
    complete_name(page, " k GROUP BY 1 ORDER BY k.WAE", "WAERK")
    expect(editor).to_have_text(
        "SELECT WAERK, count(*) AS orders FROM sap.VBAK k GROUP BY 1 ORDER BY k.WAERK"
    )
    page.keyboard.press("Control+Enter")
    expected = sorted(Counter(row["WAERK"] for row in box.rows("VBAK")).items())
    expect(get_grid_row(page, 0)).to_have_text(list(map(str, expected[0])))
    open_tab(page, "Plan")
    scan = find(page, "table", "Scans").get_by_role("row", name="sap.VBAK").get_by_role("cell")
    expect(scan).to_have_text(
        ["", re.compile(r"^[1-9]"), str(len(box.rows("VBAK"))), *[re.compile(r"\d.*s$")] * 2]
    )

    page.reload()
    table = pyarrow.parquet.read_table(download_file(page, "Parquet").path())
    assert [tuple(row.values()) for row in table.to_pylist()] == expected
    find(page, "button", "Explain").click()
    expect(page.get_by_label("Plan")).to_contain_text("Scan 1: sap.VBAK")


def test_a_query_fails_with_its_cause_and_is_cancelled_in_sap(page, box):
    type_code(page, "Query", "SELECT NOTHING_LIKE_IT FROM sap.VBAK ")
    find(page, "button", "Run").click()
    expect_alert(page, "NOTHING_LIKE_IT")
    box.inject("VBAK", fault="hang")
    type_code(page, "Query", "FROM sap.VBAK ")
    find(page, "button", "Run").click()
    wait_until(lambda: box.counters()["running_calls"] > 0)
    find(page, "button", "Cancel").click()
    expect(page.get_by_text("The query was cancelled")).to_be_visible()
    wait_until(lambda: box.counters()["cancelled_calls"] > 0)
