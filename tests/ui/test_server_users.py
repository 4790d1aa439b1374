"""The page and its API in `spile serve`, within each user's rights."""

import base64
import csv
import io
import sqlite3
from contextlib import closing

import pytest
from jobs.helpers import wait_until
from playwright.sync_api import expect
from server.server_fixture import TOKEN, hash_password
from ui.ui_fixture import ApiClient
from ui.ui_helpers import download_file, enter_text, expect_alert, find, get_grid_row, open_tab, type_code

PASSWORD = "pässword-of-both"


@pytest.fixture(scope="module")
def password_hash(binary):
    return hash_password(binary, PASSWORD)


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400)


@pytest.fixture
def server(start_server, box, password_hash, tmp_path):
    (tmp_path / "jobs").mkdir(exist_ok=True)
    config = f"""
        publish = "VB*"
        job-directory = "jobs"
        [tables.customers]
        source = "KNA1"
        fields = "KUNNR, NAME1, LAND1"
        where = "LAND1 = 'DE'"
        mask = "NAME1=redact"
        [users.anna]
        password-hash = '{password_hash}'
        publish = "customers, VBAK"
        [users.root]
        password-hash = '{password_hash}'
        administrator = true
    """
    return start_server(box=box, config=config)


def open_api(server, user, password=PASSWORD):
    return ApiClient(server.http_url, "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode())


def sign_in(page, user, password):
    find(page, "textbox", "User").fill(user)
    enter_text(page, "Password", password)


def test_a_user_sees_and_downloads_only_what_is_published(server, box, open_page):
    page = open_page(server.http_url)
    sign_in(page, "anna", "wrong")
    expect_alert(page, "The credential is wrong")
    sign_in(page, "anna", PASSWORD)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Catalog", "Designer", "SQL"])
    tables = find(page, "list", "Tables").get_by_role("link")
    expect(tables).to_contain_text(["customers", "VBAK"])
    expect(tables).to_have_count(2)
    tables.first.click()
    expected = [row["KUNNR"] for row in box.rows("KNA1") if row["LAND1"] == "DE"]
    expect(page.get_by_label("Row count")).to_have_text(f"{len(expected)} rows")

    find(page, "link", "Design an extraction").click()
    expect(page.get_by_role("tab")).to_contain_text(["Fields", "Filter", "Preview", "SQL"])
    enter_text(page, "Column name of KUNNR", 'the "id"')
    expect(page.get_by_role("columnheader").first).to_contain_text('the "id"')
    find(page, "checkbox", "LAND1").uncheck()
    rows = list(csv.reader(io.StringIO(download_file(page, "CSV").path().read_text("utf-8-sig"))))
    assert rows[0] == ['the "id"', "NAME1"] and sorted(rows[1:]) == [[id, "***"] for id in expected]

    find(page, "link", "SQL").click()
    type_code(page, "Query", "SELECT count(*) FROM customers ")
    find(page, "button", "Run").click()
    expect(get_grid_row(page, 0)).to_have_text([str(len(expected))])
    open_tab(page, "Plan")
    expect(page.get_by_role("rowheader")).to_have_text(["Behind a view"])
    copied_token = page.evaluate("localStorage.getItem('spile-session')")
    find(page, "button", "Sign out").click()
    expect(find(page, "button", "Sign in")).to_be_visible()
    ApiClient(server.http_url, f"Bearer {copied_token}").call("GET", "session", status=401)


def test_closing_a_session_invalidates_all_its_tokens_and_no_others(server):
    closed, other = open_api(server, "anna"), open_api(server, "anna")
    for api in (closed, other):
        api.call("GET", "session")
    first = ApiClient(server.http_url, closed.authorization)
    closed.call("DELETE", "session")
    for api in (first, closed):
        api.call("GET", "session", status=401)
    assert other.call("GET", "session")["user"] == "anna"


@pytest.mark.parametrize("user", ["anna", "token"])
def test_only_an_administrator_names_paths_targets_or_commands(server, box, user, tmp_path):
    api = open_api(server, user, TOKEN if user == "token" else PASSWORD)
    assert [system["id"] for system in api.call("GET", "systems")] == ["@sap"]
    for system in ("", box.url, "sandbox"):
        for method, path in [
            ("GET", "tables"),
            ("GET", "table"),
            *[("POST", p) for p in ("rows", "count", "plan")],
        ]:
            api.call(method, path, 403, system=system, table="KNA1")
        api.call("POST", "download", 403, system=system, query="SELECT 1", format="csv")
    for path, methods in {
        "connection": "GET PUT DELETE",
        "doctor": "POST",
        "job": "GET PUT DELETE",
        "run": "GET POST DELETE",
    }.items():
        for method in methods.split():
            api.call(method, path, 403, name="x", job="x")
    for setting in ("to", "rejects", "password-command", "mask-key-command", "mask", "sap"):
        api.call("POST", "rows", 403, system="@sap", table="VBAK", settings={setting: "touch marker"})
    for query in ("FROM read_text('server.toml')", "COPY (SELECT 1) TO 'marker'", "FROM KNA1"):
        api.call("POST", "rows", 400, system="@sap", query=query)
    api.call(
        "POST", "rows", 400, system="@sap", table="VBAK", settings={"where": "true; COPY VBAK TO 'marker'"}
    )
    api.call("GET", "table", 404, system="@sap", table="KNA1")
    assert not (tmp_path / "marker").exists()
    api.call("GET", "jobs", 200 if user == "token" else 403)


def test_a_job_that_an_administrator_saves_runs_by_its_schedule(server, box, tmp_path):
    api = open_api(server, "root")
    design = {"system": box.url, "table": "T001", "settings": {"to": "sqlite:sap.db"}}
    api.call("PUT", "job", job="often", create="job", job_settings={"schedule": "* * * * * *"}, **design)
    assert "sap =" not in (tmp_path / "jobs/often.toml").read_text()
    runs = wait_until(lambda: [run for run in api.call("GET", "runs") if run["status"] == "succeeded"])
    assert runs[-1]["trigger"] == "schedule"
    with closing(sqlite3.connect(tmp_path / "jobs/sap.db", timeout=60)) as database:
        assert database.execute("SELECT count(*) FROM T001").fetchone() == (len(box.rows("T001")),)


def test_a_history_of_format_1_is_migrated(start_server, box, tmp_path):
    (tmp_path / "state/server").mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "state/server/history.db")) as database:
        database.executescript("""
            CREATE TABLE jobs (name TEXT PRIMARY KEY, schedule TEXT NOT NULL, handled_until INTEGER NOT NULL);
            CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, job, run_trigger, attempt,
                               scheduled, started, status, finished, row_count, exit_status, error, remedy);
            CREATE TABLE entries (id INTEGER PRIMARY KEY, run_id, name, summary, UNIQUE (run_id, name));
            INSERT INTO runs VALUES (7, 'old', 'schedule', 1, 0, 0, 'succeeded', 1000, 4, 0, '', '');
            INSERT INTO entries VALUES (1, 7, 'T001', '{"name":"T001"}');
            PRAGMA user_version = 1;
        """)
    (tmp_path / "old.toml").write_text('schedule = "* * * * * *"\nto = "a.csv"\ntables = ["T001"]\n')
    api = ApiClient(start_server("--jobs=old.toml", "--state=state", box=box).http_url, f"Bearer {TOKEN}")
    wait_until(lambda: api.call("GET", "jobs")[0]["last_success"]["id"] > 7)
    (run,) = api.call("GET", "runs", id=7)
    assert (run["rows"], run["tables"]) == (4, [{"name": "T001"}])
