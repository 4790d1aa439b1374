"""Locators and steps that the page's tests share."""

from playwright.sync_api import expect

HOSTILE_TEXT = "<img src=x onerror=alert(1)>"


def find(scope, role, name):
    return scope.get_by_role(role, name=name, exact=True)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose_option(page, label, option):
    find(page, "combobox", label).click()
    find(page, "option", option).click()


def enter_text(scope, label, text):
    find(scope, "textbox", label).fill(text)
    find(scope, "textbox", label).press("Enter")


def type_code(page, label, text):
    """Replaces the text of an editor. Chromium's own replacing would add an inline style."""
    find(page, "textbox", label).press("Control+a")
    page.keyboard.press("Backspace")
    page.keyboard.insert_text(text)


def get_grid_row(page, index, grid="Rows"):
    """The rendered cells of the row with `index`, from 0."""
    return (
        find(page, "grid", grid).locator(f"[role=row][aria-rowindex='{index + 2}']").get_by_role("gridcell")
    )


def expect_alert(scope, text):
    expect(scope.get_by_role("alert").filter(has_text=text).first).to_be_visible()


def download_file(page, format_label):
    find(page, "button", "Download").click()
    with page.expect_download() as started:
        find(page, "menuitem", format_label).click()
    return started.value


def create_table(box, rows, description="Test table"):
    """ZT, whose rows are lists of ID, TEXT and DAY."""
    fields = [
        {"name": "ID", "type": "NUMC", "length": 4, "key": True},
        {"name": "TEXT", "type": "CHAR", "length": 40, "description": description},
        {"name": "DAY", "type": "DATS", "length": 8},
    ]
    box.create("ZT", fields=fields, description=description, client_independent=True)
    box.insert("ZT", rows=rows)
