import json
import re
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from playwright.sync_api import expect
from server.server_fixture import TOKEN
from ui.ui_helpers import (
    choose_option,
    create_table,
    download_file,
    enter_text,
    expect_alert,
    find,
    get_grid_row,
    open_tab,
    type_code,
)

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400)


@pytest.fixture
def open_designer(start_ui, open_page, box):
    def open_table(table):
        page = open_page(start_ui(box=box).take_address())
        find(page, "link", "Designer").click()
        find(page, "combobox", "Table").fill(table)
        page.get_by_role("option", name=f"{table} ·").click()
        return page

    return open_table


def add_rule(page, field, comparison):
    find(page, "button", "Add a rule").click()
    rule = find(page, "group", "Rule").last
    find(rule, "combobox", "Field").fill(field)
    page.get_by_role("option", name=field).first.click()
    rule.get_by_label("Comparison").select_option(label=comparison)
    return rule


def test_a_design_is_previewed_downloaded_saved_and_run(open_designer, box, tmp_path, spile):
    page = open_designer("VBAK")
    find(page, "button", "Keys only").click()
    for field in ("WAERK", "KUNNR", "ERDAT", "AEDAT"):
        page.get_by_label("Search fields").fill(field)
        find(page, "checkbox", field).check()
    page.get_by_label("Search fields").fill("")
    enter_text(page, "Column name of VBELN", "order_id")
    page.get_by_label("Search fields").fill("KUNNR")
    page.get_by_label("Mask of KUNNR").select_option("redact")
    open_tab(page, "Filter")
    add_rule(page, "WAERK", "is one of").get_by_placeholder("Type or paste").press_sequentially("EUR, JPY")
    add_rule(page, "ERDAT", "is at least").get_by_label("Value").fill("2025-01-01")
    stored = box.rows("VBAK", fields=["VBELN", "WAERK", "ERDAT"])
    expected = [
        row["VBELN"] for row in stored if row["WAERK"] in ("EUR", "JPY") and row["ERDAT"] >= "20250101"
    ]
    expect(page.get_by_text(f"{len(expected)} rows · 6 columns")).to_be_visible()

    page.reload()
    expect(find(page, "group", "Rule")).to_have_count(2)
    expect(get_grid_row(page, 0)).to_contain_text([expected[0], "***"])
    download = download_file(page, "Excel")
    download.save_as(tmp_path / download.suggested_filename)
    sheet = list(openpyxl.load_workbook(tmp_path / "VBAK.xlsx").active.values)
    assert sorted(row[1] for row in sheet) == [*expected, "order_id"]
    expect_alert(page, "Downloaded VBAK.xlsx")

    find(page, "button", "Save as a job").click()
    find(page, "button", "Choose a target").click()
    choose_option(page, "Type", "SQLite")
    find(page, "button", "Apply").click()
    open_tab(page, "Plan")
    expect(find(page, "table", "Plan")).to_contain_text("mode merge")
    find(page, "button", "Count rows").click()
    expect(page.get_by_label("Row count")).to_have_text(f"{len(expected)} rows")
    expect(find(page, "group", "Calls, at least")).to_have_text("Calls, at least1")
    expect(find(page, "group", "Connections, at most")).to_contain_text("4")
    open_tab(page, "Command")
    expect(page.get_by_label("Code")).to_contain_text("--changed-by ERDAT,AEDAT")
    open_tab(page, "Schedule")
    choose_option(page, "The job runs", "Monday to Friday")
    page.get_by_label("At", exact=True).fill("03:15")
    expect(find(page, "list", "Next runs").get_by_role("listitem")).to_contain_text(["03:15:00"] * 3)

    find(page, "button", "Save as a job").click()
    find(page, "button", "Save and run").click()
    expect(page.get_by_label("Status of the run")).to_have_text("Succeeded")
    job = tomllib.loads((tmp_path / "vbak.toml").read_text())
    assert (job["schedule"], job["time-zone"]) == ("15 3 * * mon-fri", "Europe/Berlin")
    with closing(sqlite3.connect(tmp_path / "sap.db")) as database:
        assert sorted(database.execute("SELECT order_id, KUNNR FROM VBAK")) == [
            (id, "***") for id in expected
        ]
    assert '"incremental":true' in spile("run", "vbak.toml", "--json", env=box.env).stdout


def test_the_values_of_a_rule_never_become_syntax(open_designer, box):
    texts = ["O'Neil", "x' OR TEXT <> '", "${HOME}", "50%_#", "50abc", ""]
    create_table(box, [[f"{index:04}", text, "20240101"] for index, text in enumerate(texts)])
    page = open_designer("ZT")
    open_tab(page, "Filter")
    rule = add_rule(page, "TEXT", "is")
    for index, comparison in enumerate(["is", "is", "contains", "starts with"]):
        rule.get_by_label("Comparison").select_option(label=comparison)
        find(rule, "combobox", "Value").fill(texts[index])
        expect(page.get_by_role("gridcell")).to_have_text([f"{index:04}", texts[index], "2024-01-01"])
        # The text of the condition gives the same rule again.
        for tab in ("Fields", "Filter"):
            open_tab(page, tab)
        expect(find(rule, "combobox", "Value")).to_have_value(texts[index])
    rule.get_by_label("Comparison").select_option(label="is empty")
    expect(page.get_by_role("gridcell")).to_have_text(["0005", "", "2024-01-01"])


@pytest.mark.parametrize("command", ["ui", "serve"])
def test_a_rule_on_a_date_means_the_same_to_every_user(start_ui, start_server, open_page, box, command):
    create_table(box, [["0001", "", "00000000"], ["0002", "", "20240101"], ["0003", "", "20240301"]])
    if command == "ui":
        page = open_page(start_ui(box=box).take_address())
    else:
        page = open_page(start_server("--publish=ZT", box=box).http_url)
        enter_text(page, "Password", TOKEN)
    find(page, "link", "Designer").click()
    find(page, "combobox", "Table").fill("ZT")
    page.get_by_role("option", name="ZT ·").click()
    open_tab(page, "Filter")
    rule = add_rule(page, "DAY", "is not")
    expect(rule).to_contain_text("does not apply until it has a value")
    rule.get_by_label("Value").fill("2024-01-01")
    for comparison, keys in [("is not", ["0001", "0003"]), ("is at most", ["0002"])]:
        rule.get_by_label("Comparison").select_option(label=comparison)
        expect(page.locator("[role=gridcell][aria-colindex='1']")).to_have_text(keys)
        for tab in ("Fields", "Filter"):
            open_tab(page, tab)
    rule.get_by_label("Comparison").select_option(label="is between")
    expect(page.locator("[role=gridcell][aria-colindex='1']")).to_have_text(["0002", "0003"])


def test_a_table_that_joins_a_job_loads_what_was_shown_with_the_masks_of_the_job(
    open_designer, box, tmp_path
):
    defaults = "mode = 'append'\nwhere = \"BUKRS = '1000'\"\nmask = 'BUTXT=redact'\nto = '${name}.csv'\n"
    (tmp_path / "nightly.toml").write_text(defaults + "[tables.BKPF]\n")
    page = open_designer("T001")
    open_tab(page, "Target")
    choose_option(page, "Type", "CSV file")
    find(page, "button", "Save as a job").click()
    find(page, "combobox", "Job").fill("nightly")
    expect(page.get_by_role("dialog")).to_contain_text("takes its mask")
    page.get_by_role("option", name="nightly").click()
    find(page, "button", "Save and run").click()
    expect(page.get_by_label("Status of the run")).to_have_text("Succeeded")
    assert (tmp_path / "T001.csv").read_text().count("***") == len(box.rows("T001"))
    assert tomllib.loads((tmp_path / "nightly.toml").read_text())["tables"]["T001"]["mode"] == ""


def test_errors_are_shown_where_they_are_made(open_designer, box):
    page = open_designer("VBAP")
    open_tab(page, "Filter")
    find(add_rule(page, "WAERK", "is"), "combobox", "Value").fill("EUR")
    rule = add_rule(page, "NETWR", "is above")
    find(rule, "combobox", "Value").fill("much")
    expect(rule).to_contain_text("give a number")
    page.get_by_text("Text", exact=True).click()
    type_code(page, "Condition", "WAERK = 'EUR' AND NETTO > 5 ")
    expect(page.locator(".cm-lintRange-error")).to_have_text("NETTO")
    find(page, "button", "Reset").click()

    open_tab(page, "Target")
    enter_text(page, "Address", "out.unknown")
    open_tab(page, "Plan")
    expect_alert(page, "file extension")
    open_tab(page, "Schedule")
    choose_option(page, "The job runs", "By a cron expression")
    enter_text(page, "Cron expression", "61 * * * *")
    expect_alert(find(page, "region", "Settings"), "61")


def test_a_download_that_fails_midway_says_why(open_designer, box):
    create_table(box, [["0001", "good", "20240101"], ["0002", "bad", "20240230"]])
    page = open_designer("ZT")
    assert download_file(page, "CSV").failure()
    expect(page.get_by_role("alert").filter(has_text="The download has failed")).to_contain_text(
        "no such date"
    )


def test_editing_a_job_keeps_its_comments_and_other_settings(start_ui, open_page, box, tmp_path):
    text = """# Owned by the finance team
[vars]
currency = "EUR"

[defaults]
to = "${name}.csv"  # one file each

[tables.VBAK]
page_rows = 50      # the gateway is slow
where = "WAERK = ${currency}"  # only these
"""
    (tmp_path / "nightly.toml").write_text(text)
    page = open_page(start_ui(box=box).take_address())
    find(page, "link", "Runs").click()
    open_tab(page, "Tables")
    find(page, "link", "Edit VBAK").click()
    row_count = sum(row["WAERK"] == "EUR" for row in box.rows("VBAK"))
    expect(page.get_by_text(f"{row_count} rows ·")).to_be_visible()
    open_tab(page, "Filter")
    type_code(page, "Condition", "WAERK <> ${currency} ")
    open_tab(page, "Target")
    expect(find(page, "textbox", "page-rows")).to_have_value("50")
    find(page, "button", "Save changes").click()
    find(page, "button", "Save").click()
    expect(find(page, "table", "Tables")).to_contain_text("WAERK <>")
    assert (tmp_path / "nightly.toml").read_text() == text.replace("= ${currency}", "<> ${currency} ")


def test_the_suggestions_are_those_of_the_manual():
    manual = (
        (ROOT / "docs/jobs.md").read_text().partition("### Common tables")[2].partition("\n\nA change")[0]
    )
    suggestions = json.loads((ROOT / "ui/src/designer/incremental.json").read_text())
    lines = {
        table: line for line in manual.splitlines()[6:-1] for table in re.findall(r"\w+", line.split("|")[1])
    }
    assert {table for suggestion in suggestions for table in suggestion["tables"]} == set(lines)
    for suggestion in suggestions:
        for table in suggestion["tables"]:
            assert all(f'"{value}"' in lines[table] for value in suggestion["settings"].values()), table
