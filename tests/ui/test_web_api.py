"""The credential, guards, previews and downloads of `spile ui`, without a browser."""

import http.client
import io
import json
import os
import re
import stat
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from jobs.helpers import wait_until
from ui.ui_fixture import ApiClient
from ui.ui_helpers import create_table


@pytest.fixture
def box(start_sandbox):
    return start_sandbox(demo_rows=400)


@pytest.fixture
def api(start_ui, box):
    return start_ui(box=box).open_api()


def test_a_token_opens_one_session_and_nothing_works_without_one(start_ui):
    ui = start_ui()
    token = ui.take_address().partition("#token=")[2]
    for authorization in ("", "Bearer ", "Bearer " + token[:-1], "Basic dG9rZW46"):
        ApiClient(ui.url, authorization).call("GET", "systems", 401)
    api = ApiClient(ui.url, f"Bearer {token}")
    assert api.call("GET", "session")["role"] == "administrator"
    ApiClient(ui.url, f"Bearer {token}").call("GET", "session", 401)
    assert api.call("GET", "systems") == ui.open_api().call("GET", "systems") == []
    ui.stop()
    ApiClient(start_ui().url, api.authorization).call("GET", "session", 401)


def test_the_browser_gets_its_token_through_a_private_file(start_ui, tmp_path):
    ui = start_ui(env={"BROWSER": f"ln -s -t {tmp_path}"})
    (link,) = wait_until(lambda: list(tmp_path.glob("*.html")))
    assert stat.S_IMODE(link.resolve().parent.stat().st_mode) == 0o700
    token = re.search(r'url=(.*)/#token=(\w+)"', link.read_text())
    ApiClient(token[1], f"Bearer {token[2]}").call("GET", "session")
    ui.open_api()
    ui.stop()
    assert not link.exists()


def test_other_hosts_and_origins_are_rejected(start_ui):
    api = start_ui().open_api()
    port = api.url.rpartition(":")[2]
    for headers, status in [
        ({"Origin": api.url}, 200),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": f"other.test:{port}"}, 403),
        ({"Host": f"127.0.0.1.other.test:{port}"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for path in ("/", "/api/session"):
            with api.send("GET", path, headers=headers) as response:
                assert response.status == status, headers
    with api.send("GET", "/") as response:
        policy, page = response.headers["Content-Security-Policy"], response.read().decode()
    assert "default-src 'none'; script-src 'self';" in policy and "unsafe" not in policy
    assert re.search(r"nonce-(\w+)", policy)[1] in page and "http" not in page


def test_a_link_cannot_make_the_page_log_on_to_an_address(api, start_sandbox):
    other = start_sandbox()
    for system in (
        other.url,
        f"127.0.0.1:{other.port}:100",
    ):
        api.call("GET", "tables", 404, system=system)
        api.call("POST", "rows", 404, system=system, table="T001")
        api.call("POST", "doctor", 404, name=system)
    assert other.counters()["peak_connections"] == 0


def test_a_server_accepts_the_names_of_its_proxy(start_server, box):
    server = start_server("--publish=T001", "--http-hosts=Spile.test", box=box)
    for origin, status in [("https://spile.test", 200), ("https://other.test", 403)]:
        with ApiClient(server.http_url).send(
            "GET", "/", headers={"Host": "spile.test", "Origin": origin}
        ) as response:
            assert response.status == status


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{", 400, "no JSON object"),
        ('{"a":' + "[" * 100_000, 400, "nested too deeply"),
        ('{"table": 5}', 400, "wrong type"),
        ('{"table": "VBAK", "settings": []}', 400, "wrong type"),
        ('{"table": "VBAK", "limit": 10001}', 400, "from 1 to 10000"),
        ('{"table": "VB*"}', 400, "has no *"),
        ('{"table": "VBAK", "settings": {"were": "x"}}', 400, "where"),
        ('{"table": "VBAK", "job": "../x", "create": "job"}', 400, "cannot be named"),
        ('{"table": "VBAK", "job": "nowhere"}', 404, "no job nowhere"),
        ("{}", 400, "has no table"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_cause(api, body, status, cause):
    with api.send("POST", "/api/rows", body) as response:
        assert (response.status, cause in response.read().decode()) == (status, True)


def test_a_preview_shows_amounts_with_the_decimals_of_their_currency(api, box):
    factors = {"EUR": 2, "USD": 2, "JPY": 0, "KWD": 3}
    stored = {row["VBELN"]: row for row in box.rows("VBAK")}
    for request in (
        {"table": "VBAK", "settings": {"fields": "VBELN,NETWR,WAERK"}},
        {"query": "SELECT VBELN, NETWR, WAERK FROM sap.VBAK"},
    ):
        result = api.call("POST", "rows", system=box.url, limit=60, **request)
        assert [column["name"] for column in result["columns"]] == ["VBELN", "NETWR", "WAERK"]
        assert len(result["rows"]) == 60 and result["has_more"]
        for key, amount, _ in result["rows"]:
            decimals = factors[stored[key]["WAERK"]]
            assert amount == f"{Decimal(stored[key]['NETWR']).scaleb(2 - decimals):.{decimals}f}"


@pytest.mark.parametrize("extension", ["csv", "parquet", "xlsx"])
def test_a_download_equals_the_file_of_the_command(api, box, spile, tmp_path, extension):
    content = api.download(system=box.url, table="VBAK", format=extension, settings={"mask": "KUNNR=redact"})
    options = ["--bom"] if extension == "csv" else []
    spile(
        "read", "VBAK", "--sap", box.url, "--mask=KUNNR=redact", f"--to=a.{extension}", *options, env=box.env
    )

    def list_rows(content):
        if extension == "csv":
            return sorted(content.splitlines())
        if extension == "parquet":
            return pyarrow.parquet.read_table(io.BytesIO(content)).sort_by("VBELN")
        sheet = openpyxl.load_workbook(io.BytesIO(content)).active
        return sorted(str([(cell.value, cell.number_format) for cell in row]) for row in sheet.rows)

    assert len(list_rows(content)) >= len(box.rows("VBAK"))
    assert list_rows(content) == list_rows((tmp_path / f"a.{extension}").read_bytes())


def test_a_download_runs_no_formula_works_once_and_is_never_silently_partial(api, box):
    create_table(box, [[f"{index:04}", "=1+1", "20240101"] for index in range(300)])
    request = {"system": box.url, "table": "ZT", "format": "csv", "settings": {"page-rows": "50"}}
    url = api.call("POST", "download", **request)["url"]
    with ApiClient(api.url).send("GET", url) as response:
        assert response.read().count(b",'=1+1,") == 300
    with api.send("GET", url) as response:
        assert response.status == 404

    box.update("ZT", match={"ID": "0299"}, set={"DAY": "20240230"})
    download = api.call("POST", "download", **request)
    with api.send("GET", download["url"]) as response, pytest.raises(http.client.IncompleteRead):
        response.read()
    status = api.call("GET", "download", id=download["id"])
    assert (status["state"], status["exit_status"]) == ("failed", 7)


def test_a_preview_leaves_the_files_of_its_job_alone(api, tmp_path):
    (tmp_path / "job.toml").write_text(
        'to = "a.csv"\nreport = "report"\nrejects = "rejects"\ntables = ["T001"]\n'
    )
    for name in ("a.csv", "report", "rejects"):
        (tmp_path / name).write_text("old")
    api.call("GET", "jobs")
    for path in ("rows", "count", "plan"):
        assert "failure" not in api.call("POST", path, job="job", entry="T001")
    api.download(job="job", entry="T001", format="csv")
    assert {(tmp_path / name).read_text() for name in ("a.csv", "report", "rejects")} == {"old"}


@pytest.mark.parametrize("language", ["command", "python"])
def test_the_equivalent_code_loads_the_same_rows(api, box, binary, tmp_path, language):
    if language == "python" and os.environ.get("SPILE_PRESET", "release") != "release":
        pytest.skip("this build has no Python module")
    texts = ["it's", 'say "$HOME" `x` \\', "${x}", "other"]
    create_table(box, [[f"{index:04}", text, "20240101"] for index, text in enumerate(texts)])
    literals = ", ".join("'" + text.replace("'", "''").replace("${", "$${") + "'" for text in texts[:3])
    settings = {"where": f"TEXT IN ({literals})", "to": "${name} copy.jsonl", "rename": ["TEXT=a b"],
                "max-errors": "-1", "as-text": "DAY", "conversion-exits": "true"}  # fmt: skip
    code = api.call("POST", "plan", system=box.url, table="ZT", settings=settings)[language]
    env = {**os.environ, **box.env, "HOME": str(tmp_path), "PATH": f"{binary.parent}:{os.environ['PATH']}"}
    subprocess.run(["sh" if language == "command" else sys.executable, "-c", code], env=env, check=True)
    rows = [json.loads(line) for line in (tmp_path / "ZT copy.jsonl").read_text().splitlines()]
    assert [(row["a b"], row["DAY"]) for row in rows] == [(text, "20240101") for text in texts[:3]]


def test_a_preview_retries_a_lost_call_only_once(api, box):
    box.inject("T001", fault="drop", times=2)
    assert api.call("POST", "rows", 502, system=box.url, table="T001")["exit_status"] == 3
    box.inject("T001", fault="drop")
    assert len(api.call("POST", "rows", system=box.url, table="T001")["rows"]) == len(box.rows("T001"))


def test_a_successful_test_lets_an_unlocked_user_log_on_again(start_ui, start_sandbox):
    box = start_sandbox(max_failed_logons=1, demo_rows=100)
    start_ui("--state=other", box=box, env={"SAP_PASSWD": "wrong"}).open_api().call(
        "GET", "tables", 502, system=box.url
    )
    api = start_ui(box=box).open_api()
    for _ in range(3):
        assert api.call("GET", "tables", 502, system=box.url)["exit_status"] == 4
    assert box.counters()["failed_logons"] <= 2
    box.reset()
    assert api.call("POST", "doctor", name=box.url)["exit_status"] == 0
    assert api.call("GET", "tables", system=box.url)


def test_ui_follows_no_schedule_and_ends_its_runs_when_it_stops(start_ui, box, tmp_path):
    (tmp_path / "job.toml").write_text('schedule = "* * * * * *"\nto = "a.csv"\ntables = ["VBAK"]\n')
    box.inject("VBAK", fault="hang")
    ui = start_ui(box=box)
    api = ui.open_api()
    assert api.call("GET", "jobs")[0]["next_run"] is None
    api.call("POST", "run", job="job")
    api.call("POST", "run", 409, job="job")
    api.call("DELETE", "job", 409, job="job")
    ui.stop()
    assert [run["status"] for run in start_ui(box=box).open_api().call("GET", "runs")] == ["cancelled"]
    assert not Path(tmp_path / "a.csv").exists()
