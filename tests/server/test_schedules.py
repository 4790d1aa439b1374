"""Jobs that `spile serve` runs by their schedules."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from jobs.helpers import Workspace, wait_until
from server.server_fixture import TOKEN

EVERY_SECOND = 'schedule = "* * * * * *"\n'
APPENDS = 'mode = "append"\nto = "${name}.csv"\nparallel = 1\ntables = ["ZA", "ZB"]\n'
HISTORY = "state/server/history.db"


class ScheduleWorkspace(Workspace):
    def __init__(self, binary, directory, sandbox, start_server):
        super().__init__(binary, directory, sandbox)
        self._start_server = start_server
        self.create_documents(3, "ZA")
        self.create_documents(40, "ZB")

    def write_job(self, text, name="job"):
        (self.directory / "new.toml").write_text(text)
        (self.directory / "new.toml").replace(self.directory / f"{name}.toml")

    def serve(self, *arguments, jobs="job.toml", **options):
        """Without a drain, so that a test can end while a call hangs."""
        drain = [] if "--drain-timeout" in arguments else ["--drain-timeout=0"]
        arguments = ("--jobs", jobs, "--state=state", *drain, *arguments)
        return self._start_server(*arguments, **{"box": self.sandbox, **options})

    def edit_history(self, *statements):
        with closing(sqlite3.connect(self.directory / HISTORY)) as database, database:
            for statement in statements:
                database.execute(statement)

    def serve_after_missed_runs(self, text, *arguments):
        """Starts a server whose job has missed two runs, and is next due in 12 hours."""
        hour = (datetime.now(UTC) + timedelta(hours=12)).hour
        self.write_job(f'schedule = "0 {hour} * * *"\ntime-zone = "UTC"\n' + text)
        self.serve().stop()
        self.edit_history("UPDATE jobs SET handled_until = handled_until - 2 * 86400000")
        return self.serve(*arguments)

    def count_rows(self):
        return {path.stem: path.read_text().count("\n") - 1 for path in self.directory.glob("*.csv")}


@pytest.fixture
def workspace(binary, tmp_path, start_sandbox, start_server):
    return ScheduleWorkspace(binary, tmp_path, start_sandbox(demo_rows=10), start_server)


def get_json(server, path):
    status, body = server.get_page(path)
    assert status == 200, body
    return json.loads(body)


def list_runs(server, query=""):
    """The oldest first."""
    return get_json(server, "/runs?" + query)[::-1]


def wait_for_runs(server, count=1, job="job"):
    """Returns the first `count` runs, once they have ended."""

    def find_runs():
        ended = [run for run in list_runs(server, f"job={job}&limit=1000") if run["status"] != "running"]
        return len(ended) >= count and ended[:count]

    return wait_until(find_runs)


def get_statuses(run):
    return {entry["name"]: entry["status"] for entry in run["tables"]}


def wait_until_started(server, entry):
    wait_until(lambda: any(get_statuses(run).get(entry) == "started" for run in list_runs(server)))


def get_job_metric(server, name, labels=""):
    return server.get_metric(f'spile_job_{name}{{job_name="job"{labels}}}')


def test_a_job_runs_by_its_schedule_and_follows_edits_of_its_file(workspace):
    workspace.write_job(EVERY_SECOND + 'to = "${name}.csv"\ntables = ["ZA"]')
    server = workspace.serve()
    (run,) = wait_for_runs(server)
    assert (run["status"], run["trigger"], run["rows"], run["exit_status"]) == ("succeeded", "schedule", 3, 0)
    assert run["scheduled"].endswith(".000Z") and run["scheduled"] <= run["started"] <= run["finished"]
    assert (run["tables"][0]["name"], run["tables"][0]["rows"]) == ("ZA", 3)

    workspace.write_job(EVERY_SECOND + "tables = [")
    wait_until(lambda: list_runs(server)[-1]["exit_status"] == 2)
    assert "not valid TOML" in wait_until(lambda: get_json(server, "/jobs")[0].get("error"))
    workspace.write_job(EVERY_SECOND + 'to = "${name}.csv"\ntables = ["ZB"]')
    wait_until(lambda: workspace.count_rows() == {"ZA": 3, "ZB": 40})

    workspace.write_job('schedule = "0 9 29 2 *"\ntime-zone = "Asia/Tokyo"\nto = "a.csv"\ntables = ["ZB"]')
    wait_until(lambda: get_json(server, "/jobs")[0]["time_zone"] == "Asia/Tokyo")
    (job,) = get_json(server, "/jobs")
    assert job["next_run"].endswith("-02-29T00:00:00.000Z") and "error" not in job
    assert (job["state"], job["last_run"]["rows"], job["last_success"]["rows"]) == ("waiting", 40, 40)
    assert workspace.sandbox.counters()["logons"] <= 4

    runs = list_runs(server)
    assert list_runs(server, f"limit=1&before={runs[-1]['id']}") == [runs[-2]]
    assert list_runs(server, "job=other") == []
    for query in ("limit=0", "limit=x", "before=1.5", "jobs=job"):
        assert server.get_page("/runs?" + query)[0] == 400
    assert server.get_page("/runs", "")[0] == server.get_page("/jobs", "Bearer wrong")[0] == 401


@pytest.mark.parametrize("rule", ["once", "skip"])
def test_missed_runs_are_made_up_once_or_skipped(workspace, rule):
    server = workspace.serve_after_missed_runs(f'missed-runs = "{rule}"\n' + APPENDS)
    (run,) = wait_for_runs(server)
    assert (run["trigger"], run["status"]) == ("missed", "succeeded" if rule == "once" else "skipped")
    server.stop()
    restarted = workspace.serve()
    assert list_runs(restarted) == [run]
    restarted.stop()
    assert workspace.count_rows() == ({"ZA": 3, "ZB": 40} if rule == "once" else {})


def test_a_job_never_runs_twice_at_once(workspace):
    workspace.sandbox.inject("ZA", fault="hang")
    workspace.write_job(EVERY_SECOND + 'timeout = "1h"\nto = "a.csv"\ntables = ["ZA"]')
    server = workspace.serve()
    wait_until_started(server, "ZA")
    assert "is still running" in workspace.get_error_output("run", "job.toml", status=8)
    time.sleep(1.1)  # at least one more run is due
    assert [run["status"] for run in list_runs(server)] == ["running"]
    assert get_job_metric(server, "running") == 1


def test_a_query_does_not_attach_a_duckdb_file_that_another_job_loads(workspace):
    workspace.sandbox.inject("ZA", fault="hang")
    workspace.write_job(EVERY_SECOND + 'to = "duckdb:copy.duckdb"\ntables = ["ZA"]')
    query = f"ATTACH '{workspace.directory}/copy.duckdb' AS copy; SELECT 1"
    attaching_job = f'to = "n.csv"\n[tables.attaching]\nquery = "{query}"'
    workspace.write_job('schedule = "0 0 29 2 *"\n' + attaching_job, "other")
    server = workspace.serve(jobs="other.toml,job.toml")
    wait_until_started(server, "ZA")
    workspace.write_job(EVERY_SECOND + attaching_job, "other")
    wait_until(lambda: list_runs(server, "job=other"))
    time.sleep(0.5)  # time for the query, if it did not wait
    server.stop()
    assert workspace.count_rows() == {}
    assert [event["status"] for event in server.list_events("run_finished")] == ["cancelled"] * 2


def test_a_retry_repeats_no_finished_append(workspace):
    workspace.sandbox.inject("ZB", fault="drop", times=2)
    server = workspace.serve_after_missed_runs('retries = 0\nrun-retry-wait = "1ms"\n' + APPENDS)
    runs = wait_for_runs(server, 3)
    assert [(run["attempt"], run["exit_status"], run["rows"]) for run in runs] == [
        (1, 3, 3),
        (2, 3, 0),
        (3, 0, 40),
    ]
    assert runs[0]["error"].startswith("ZB: ") and get_statuses(runs[0]) == {"ZA": "done", "ZB": "failed"}
    assert get_statuses(runs[2]) == {"ZA": "done_before", "ZB": "done"}
    assert workspace.count_rows() == {"ZA": 3, "ZB": 40}
    assert get_job_metric(server, "runs_total", ',status="failed"') == 2
    assert get_job_metric(server, "rows_total") == 43

    server.stop()
    restarted = workspace.serve()
    finished = datetime.fromisoformat(runs[2]["finished"]).timestamp()
    assert get_job_metric(restarted, "last_success_timestamp_seconds") == pytest.approx(finished, abs=0.01)
    assert get_job_metric(restarted, "last_run_duration_seconds") == pytest.approx(runs[2]["seconds"])
    assert get_job_metric(restarted, "last_run_rows") == 40


@pytest.mark.parametrize(
    ("settings", "exit_statuses"), [('fields = "NONE"', [2]), ("retries = 0\nrun-retries = 1", [3, 3])]
)
def test_retries_end_at_their_limit_or_at_a_mistake(workspace, settings, exit_statuses):
    workspace.sandbox.inject("ZA", fault="drop", times=-1)
    server = workspace.serve_after_missed_runs(
        f'{settings}\nrun-retry-wait = "1ms"\nto = "a.csv"\ntables = ["ZA"]'
    )
    wait_until(lambda: any(not event["will_retry"] for event in server.list_events("run_finished")))
    assert [run["exit_status"] for run in list_runs(server)] == exit_statuses
    assert get_job_metric(server, "last_run_failed") == 1


def test_no_job_repeats_a_rejected_logon_until_the_password_changes(workspace):
    password_file = workspace.directory / "password"
    password_file.write_text("a wrong password")
    for name in ("job", "other"):
        connection = f'sap = "{workspace.sandbox.url}"\npassword-command = "cat password # {name}"\n'
        workspace.write_job(f'{EVERY_SECOND}{connection}to = "{name}.csv"\ntables = ["ZA"]', name)
    server = workspace.serve(jobs="job.toml,other.toml", box=None)
    runs = wait_for_runs(server, 2) + wait_for_runs(server, 1, "other")
    assert {(run["attempt"], run["exit_status"]) for run in runs} == {(1, 4)}
    password_file.with_name("new").write_text(workspace.sandbox.password)
    password_file.with_name("new").replace(password_file)
    wait_until(lambda: workspace.count_rows() == {"job": 3, "other": 3})
    assert workspace.sandbox.counters()["failed_logons"] == 1


@pytest.mark.parametrize(
    ("stop_signal", "status"), [(signal.SIGKILL, "interrupted"), (signal.SIGTERM, "cancelled")]
)
@pytest.mark.parametrize("resumes", [False, True])
def test_a_stopped_run_stays_in_the_history_and_may_resume(workspace, stop_signal, status, resumes):
    workspace.sandbox.inject("ZB", fault="hang")
    server = workspace.serve_after_missed_runs(f"resume = {json.dumps(resumes)}\n" + APPENDS)
    wait_until_started(server, "ZB")
    server.process.send_signal(stop_signal)
    assert server.process.wait(timeout=60) == (0 if stop_signal == signal.SIGTERM else -stop_signal)
    assert workspace.count_rows() == {"ZA": 3}

    workspace.sandbox.clear()
    restarted = workspace.serve()
    stopped, *resumed = wait_for_runs(restarted, 1 + resumes)
    assert (stopped["status"], stopped["rows"], get_statuses(stopped)["ZA"]) == (status, 3, "done")
    assert [(run["trigger"], run["status"]) for run in resumed] == [("resume", "succeeded")] * resumes
    restarted.stop()
    assert len(restarted.list_events("run_started")) == resumes
    assert workspace.count_rows() == ({"ZA": 3, "ZB": 40} if resumes else {"ZA": 3})


def test_a_resumed_run_does_not_stand_for_a_missed_one(workspace):
    workspace.sandbox.inject("ZB", fault="hang")
    with workspace.serve_after_missed_runs("resume = true\n" + APPENDS) as server:
        wait_until_started(server, "ZB")
    workspace.edit_history("UPDATE jobs SET handled_until = 0")
    workspace.sandbox.clear()
    runs = wait_for_runs(workspace.serve(), 3)
    assert [run["trigger"] for run in runs] == ["missed", "resume", "missed"]
    assert workspace.count_rows() == {"ZA": 6, "ZB": 80}


def test_a_drain_lets_a_run_finish_and_starts_no_other(workspace):
    with closing(sqlite3.connect(workspace.directory / "copy.db")) as database:
        database.execute("BEGIN EXCLUSIVE")
        workspace.write_job(EVERY_SECOND + 'to = "sqlite:copy.db"\nlock-wait = "1h"\ntables = ["ZA"]')
        server = workspace.serve("--drain-timeout", "1h")
        wait_until_started(server, "ZA")
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: server.list_events("draining"))
        time.sleep(1)  # another run is due
        database.rollback()
        assert server.process.wait(timeout=60) == 0
        assert database.execute("SELECT count(*) FROM ZA").fetchone() == (3,)
    assert [event["status"] for event in server.list_events("run_finished")] == ["succeeded"]


def test_jobs_and_queries_share_one_budget_and_no_settings(workspace, start_sandbox):
    box, other_box = start_sandbox(demo_rows=300, latency="2ms"), workspace.sandbox
    common = f'{EVERY_SECOND}connections = 6\npage-rows = 20\nto = "${{name}}.csv"\n'
    systems = f'[systems.other]\nsap = "{other_box.url}"\n[systems.main]\nsap = "{box.url}"\n'
    workspace.write_job(common + 'where = "POSNR = 10"\n[tables.first]\nsource = "VBAP"')
    further = f'sap = "other"\n{systems}[tables.ZA]\n[tables.all]\nsource = "VBAP"\nsap = "main"'
    workspace.write_job(common + further, "further")
    server = workspace.serve("--publish=VBAP", "--connections=2", jobs="job.toml,further.toml", box=box)

    def query_until_done():
        assert server.query("SELECT VBELN FROM VBAP").num_rows == 300
        return all(job["last_success"] for job in get_json(server, "/jobs"))

    wait_until(query_until_done)
    assert workspace.count_rows() == {
        "first": len(box.rows("VBAP", where="POSNR = '000010'")),
        "all": 300,
        "ZA": 3,
    }
    assert box.counters()["peak_connections"] == 2


def test_a_job_takes_the_system_of_the_servers_file(workspace, start_server):
    directory = workspace.directory / "configuration"
    directory.mkdir()
    keys = f"ASHOST=127.0.0.1\nGWSERV={workspace.sandbox.port}\nCLIENT=100\nUSER=DEMO\n"
    (directory / "sapnwrfc.ini").write_text("DEST=prod\n" + keys)
    (directory / "password").write_text(workspace.sandbox.password)
    settings = 'sap = "prod"\npassword-file = "password"\nstate = "state"\njobs = ["../job.toml"]'
    (directory / "server.toml").write_text(settings)
    workspace.write_job(EVERY_SECOND + 'to = "a.csv"\ntables = ["ZA"]')
    (run,) = wait_for_runs(start_server("configuration/server.toml"))
    assert run["rows"] == 3 and (directory / HISTORY).exists()


def test_the_history_is_bounded_and_has_no_secret(workspace):
    secret = "a-secret-of-the-target"
    text = f'run-retries = 0\nto = "sqlite:job.toml/password={secret}"\ntables = ["ZA"]'
    server = workspace.serve_after_missed_runs(text)
    (failed,) = wait_for_runs(server)
    assert "password=***" in failed["error"] and "password=***" in failed["tables"][0]["error"]
    server.stop()
    content = (workspace.directory / HISTORY).read_bytes() + server.log_path.read_bytes()
    assert secret.encode() not in content

    workspace.edit_history(
        "UPDATE runs SET status = 'succeeded'",
        """WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 1500)
           INSERT INTO runs SELECT NULL, job, run_trigger, 1, 0, 0, 'failed', 0, 0, 8, '', ''
           FROM runs, numbers""",
        "UPDATE jobs SET handled_until = 0",
    )
    restarted = workspace.serve()
    wait_until(lambda: restarted.list_events("run_finished"))
    oldest = list_runs(restarted, "limit=1000")[0]
    assert [run["id"] for run in list_runs(restarted, f"before={oldest['id']}")] == [failed["id"]]


def test_mistakes_stop_the_start(workspace):
    def get_error(jobs, status=2):
        ports = {"flight_port": 0, "http_port": 0}
        env = {"SPILE_SERVE_TOKEN": TOKEN}
        return workspace.get_error_output("serve", jobs=jobs, state="state", status=status, env=env, **ports)

    job = 'to = "a.csv"\ntables = ["ZA"]\n'
    workspace.write_job(job)
    assert "job.toml has no schedule" in get_error("job.toml")
    workspace.write_job('schedule = "@yearly"\npassword-file = "missing"\n' + job)
    assert "missing" in get_error("job.toml")
    workspace.write_job('schedule = "@yearly"\n' + job)
    assert "both have the name job" in get_error("job.toml,./job.toml")
    with workspace.serve():
        assert "in use by another process" in get_error("job.toml", status=8)
    workspace.edit_history("PRAGMA user_version = 3")
    assert "has format 3" in get_error("job.toml")
    (workspace.directory / HISTORY).write_text("no database" * 100)
    assert "remove the file" in get_error("job.toml", status=8)
