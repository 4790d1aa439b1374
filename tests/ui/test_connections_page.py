import stat
import tomllib

from playwright.sync_api import expect
from ui.ui_helpers import choose_option, enter_text, expect_alert, find, get_grid_row

PASSWORD = "Sesame-4711"


def fill_form(page, values):
    for label, text in values.items():
        find(page, "textbox", label).fill(str(text))


def record_responses(page):
    responses = []
    page.on("response", lambda response: "/api/" in response.url and responses.append(response))
    return responses


def test_a_first_visit_offers_the_sandbox(start_ui, open_page):
    ui = start_ui()
    page = open_page(ui.url)
    expect(page.get_by_text("Open the latest address")).to_be_visible()
    page.goto(ui.take_address())
    find(page, "link", "Try the sandbox").click()
    expect(get_grid_row(page, 0).nth(1)).to_have_text("0000000001")
    assert "token" not in page.url


def test_a_connection_is_added_tested_corrected_and_removed(start_ui, open_page, start_sandbox, spile):
    box = start_sandbox(password=PASSWORD, deny_tables="MBEW", demo_rows=100)
    ui = start_ui()
    page = open_page(ui.take_address())
    responses = record_responses(page)
    find(page, "link", "Add a connection").click()
    choose_option(page, "Where the password is kept", "Save it in connections.toml")
    address = {"Host": "127.0.0.1", "Or port": box.port, "Client": 100, "User": "DEMO"}
    fill_form(page, {"Name": "prod", **address, "Password": "a-wrong-password"})
    find(page, "button", "Save and test").click()
    expect_alert(page, "The test has failed")
    expect(find(page, "table", "Stages").get_by_role("row", name="passed Gateway")).to_be_visible()
    assert box.counters()["failed_logons"] == 1

    fill_form(page, {"Password": PASSWORD})
    find(page, "button", "Save and test").click()
    expect_alert(page, "The connection works")
    enter_text(page, "Tables to check", "VBAK, MBEW")
    expect(page.get_by_label("Missing authorizations")).to_contain_text("MBEW")

    path = ui.directory / ".config/spile/connections.toml"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert spile("count", "VBAK", "--sap", "prod").stdout == f"{len(box.rows('VBAK'))}\n"
    assert not any(PASSWORD in response.text() for response in responses)
    page.reload()
    expect(find(page, "textbox", "Password")).to_have_value("")

    fill_form(page, {"User": "OTHER"})
    find(page, "button", "Save and test").click()
    expect_alert(page, "the saved password no longer applies")
    find(page, "button", "Remove").click()
    find(page.get_by_role("dialog"), "button", "Remove").click()
    expect(page.get_by_text("Choose a connection")).to_be_visible()
    assert tomllib.loads(path.read_text()) == {}


def test_a_connection_of_another_file_gets_a_password_that_is_never_stored(
    start_ui, open_page, start_sandbox, tmp_path
):
    box = start_sandbox(password=PASSWORD, demo_rows=100)
    entry = f"DEST=QAS\nASHOST=127.0.0.1\nGWSERV={box.port}\nCLIENT=100\nUSER=DEMO\n"
    (tmp_path / "sapnwrfc.ini").write_text(entry)
    page = open_page(start_ui().take_address())
    expect_alert(page, "has no password")
    find(page, "link", "Check the connection").click()
    expect(find(page, "textbox", "Host")).to_be_disabled()
    fill_form(page, {"Password": PASSWORD})
    find(page, "button", "Save and test").click()
    expect_alert(page, "The connection works")
    find(page, "link", "Browse tables").click()
    expect(page.get_by_role("link", name="BKPF")).to_be_visible()
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()
    ]
