import re

import pytest
from playwright.sync_api import expect
from ui.ui_helpers import HOSTILE_TEXT, create_table, enter_text, expect_alert, find, get_grid_row, open_tab


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400, deny_tables="MBEW")


@pytest.fixture
def ui(start_ui, box):
    return start_ui(box=box)


def list_tables(page):
    return find(page, "list", "Tables").get_by_role("link")


def search_tables(page, text, expected_count):
    page.get_by_label("Search tables").fill(text)
    expect(list_tables(page)).to_have_count(expected_count)
    return list_tables(page)


def test_tables_are_found_by_name_description_field_and_leading_letters(ui, open_page):
    page = open_page(ui.take_address())
    search = page.get_by_label("Search tables")
    search.fill("document SALES item")
    expect(list_tables(page)).to_have_text([re.compile("^VBAP")])
    search.fill("vba?")
    expect(list_tables(page)).to_have_text([re.compile("^VBAK"), re.compile("^VBAP")])
    search.fill("no such words")
    expect(page.get_by_text("No table matches")).to_be_visible()
    search.fill("")
    for prefix in ("M", "MA", "MAK"):
        find(page, "button", prefix).click()
    expect(list_tables(page)).to_have_text([re.compile("^MAKT")])
    for prefix in ("MAK", "MA", "M"):
        find(page, "button", f"Back from {prefix}").click()

    page.get_by_text("Field", exact=True).click()
    search.fill("arktx")
    search.press("Enter")
    expect(list_tables(page)).to_have_text([re.compile("^VBAP")])
    page.reload()
    expect(list_tables(page)).to_have_text([re.compile("^VBAP")])


def test_a_table_shows_its_rows_and_fields_and_follows_foreign_keys_by_keyboard(ui, open_page, box):
    page = open_page(ui.take_address())
    search_tables(page, "VBA?", 2).first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    stored = box.rows("VBAP")
    expect(page.get_by_label("Row count")).to_have_text(f"{len(stored):,} rows")
    first = [stored[0][field] for field in ("MANDT", "VBELN", "POSNR", "MATNR")]
    expect(get_grid_row(page, 0)).to_contain_text(first)

    get_grid_row(page, 0).nth(2).click()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(find(page, "heading", "MARA")).to_be_visible()
    page.reload()
    expect(find(page, "textbox", "Condition")).to_have_value(f"MATNR = '{first[3]}'")
    expect(page.get_by_text("1 row ·")).to_be_visible()

    page.go_back()
    open_tab(page, "Fields")
    page.get_by_label("Search fields").fill("material group")
    expect(get_grid_row(page, 0, "Fields")).to_contain_text(
        ["MATKL", "Material group", "CHAR 9", "T023", "T023T"]
    )
    find(page, "link", "T023").click()
    expect(get_grid_row(page, 1, "Fields")).to_contain_text(["MATKL", "key"])


def test_failures_name_their_cause_and_fix(ui, open_page, box):
    page = open_page(ui.take_address())
    search_tables(page, "MBEW", 1).click()
    expect_alert(page, "S_TABU_NAM")
    page.goto(page.url.replace("table=MBEW", "table=VBAK"))
    enter_text(page, "Condition", "ERDT > '2025-01-01'")
    expect_alert(page, "Did you mean ERDAT?")
    page.goto(page.url.replace("table=VBAK", "table=NOWHERE"))
    expect_alert(page, "NOWHERE")
    ui.stop()
    find(page, "button", "Try again").click()
    expect_alert(page, "Spile does not respond")


def test_text_from_sap_stays_text_and_a_bad_value_is_named(ui, open_page, box):
    create_table(box, [["0001", HOSTILE_TEXT, "20240230"]], description=HOSTILE_TEXT)
    page = open_page(ui.take_address())
    search_tables(page, "onerror", 1).click()
    expect(get_grid_row(page, 0)).to_have_text(["0001", HOSTILE_TEXT, "null"])
    expect(page.get_by_role("note")).to_contain_text("there is no such date")
    expect(page.locator("main img")).to_have_count(0)


def test_a_wide_table_renders_only_its_visible_cells_in_both_themes(ui, open_page):
    page = open_page(ui.take_address(), color_scheme="dark")
    search_tables(page, "BSEG", 1).click()
    expect(page.get_by_text("371 columns")).to_be_visible()
    assert page.get_by_role("gridcell").count() < 1000
    get_color = "(grid) => getComputedStyle(grid).backgroundColor"
    assert find(page, "grid", "Rows").evaluate(get_color) == "rgb(36, 36, 36)"
    find(page, "button", "Light theme").click()
    page.reload()
    assert find(page, "grid", "Rows").evaluate(get_color) == "rgb(255, 255, 255)"
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
