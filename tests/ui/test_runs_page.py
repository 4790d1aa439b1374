import re

import pytest
from playwright.sync_api import expect
from ui.ui_helpers import create_table, expect_alert, find, get_grid_row, open_tab


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400, deny_tables="MBEW")


@pytest.fixture
def open_job(start_ui, open_page, box, tmp_path):
    def open_text(text):
        (tmp_path / "nightly.toml").write_text(text)
        page = open_page(start_ui(box=box).take_address())
        find(page, "link", "Runs").click()
        return page

    return open_text


def expect_status(page, status):
    expect(page.get_by_label("Status of the run")).to_have_text(status)


def get_entry_cells(page, name):
    return find(page, "table", "Tables of the run").get_by_role("row", name=name).get_by_role("cell")


def test_a_run_is_followed_cancelled_and_repeated(open_job, box, tmp_path):
    page = open_job('to = "${name}.csv"\npage-rows = 50\nconnections = 1\ntables = ["T001", "VBAP"]\n')
    expect(page.get_by_text("This job has not run yet")).to_be_visible()
    box.inject("VBAP", fault="hang", skip=4)
    find(page, "button", "Run now").click()
    positive = re.compile(r"^[1-9][\d,]*$")
    expect(get_entry_cells(page, "VBAP")).to_have_text(["Running", "", positive, positive, re.compile("s$")])
    find(page, "button", "Cancel run").click()
    expect_status(page, "Cancelled")
    assert [path.name for path in tmp_path.glob("*.csv")] == ["T001.csv"]

    box.clear()
    find(page, "button", "Run now").click()
    expect_status(page, "Succeeded")
    expect(get_entry_cells(page, "VBAP").nth(2)).to_have_text(str(len(box.rows("VBAP"))))
    expect(page.get_by_role("figure").locator(".recharts-line-dot")).to_have_count(2)
    find(page, "table", "History").get_by_role("link").last.click()
    page.reload()
    expect_status(page, "Cancelled")


def test_a_failure_and_rejected_rows_are_explained(open_job, box):
    create_table(box, [["0001", "good", "20240101"], ["0002", "bad", "20240230"]])
    page = open_job('to = "${name}.csv"\n[tables.MBEW]\n[tables.ZT]\nmax-errors = 5\n')
    find(page, "button", "Run now").click()
    expect_status(page, "Failed")
    expect_alert(page, "S_TABU_NAM")
    expect(get_entry_cells(page, "ZT").nth(1)).to_have_text("1 rejected")
    find(page, "button", "ZT").click()
    expected = ["ID = '0002'", "DAY", "20240230", "there is no such date", "rejected"]
    expect(get_grid_row(page, 0, "Bad rows")).to_have_text(expected)


def test_a_verification_lists_differences_and_repairs_them(open_job, box):
    create_table(box, [[f"{index:04}", "old", "20240101"] for index in range(20)])
    page = open_job('to = "sqlite:sap.db"\ntables = ["ZT"]\n')
    find(page, "button", "Run now").click()
    expect_status(page, "Succeeded")
    box.update("ZT", match={"ID": "0003"}, set={"TEXT": "new"})
    find(page, "button", "Verify").click()
    expect_status(page, "Differs")
    expect(get_grid_row(page, 0, "Differences")).to_have_text(
        ["different", "ID = '0003'", "TEXT", "new", "old"]
    )
    find(page, "button", "Repair the copy").click()
    find(page, "button", "Repair").click()
    expect(get_entry_cells(page, "ZT").first).to_have_text("Repaired")
    find(page, "button", "Verify").click()
    expect(get_entry_cells(page, "ZT").first).to_have_text("Agrees")


def test_an_invalid_job_is_shown_with_its_line_and_can_be_deleted(open_job, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "other"\n')
    page = open_job('to = "a.csv"\n[tables.VBAK]\nwere = "A = 1"\n')
    expect_alert(page, "line 3: there is no setting were")
    expect(find(page, "region", "Jobs").get_by_role("link")).to_have_count(1)
    (tmp_path / "nightly.toml").write_text('to = "${name}.csv"\ntables = ["VBAK", "VBAP"]\n')
    expect(page.get_by_role("alert")).to_have_count(0)
    open_tab(page, "Tables")
    find(page, "button", "Remove VBAK").click()
    find(page, "button", "Remove").click()
    expect(page.get_by_role("rowheader")).to_have_text(["VBAP"])
    find(page, "button", "More actions").click()
    find(page, "menuitem", "Delete the job").click()
    find(page, "button", "Delete").click()
    expect(page.get_by_text("No jobs yet")).to_be_visible()
    assert [path.name for path in tmp_path.glob("*.toml")] == ["pyproject.toml"]
