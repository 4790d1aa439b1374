"""`spile ui` in its own process, a client of its JSON API, and Chromium."""

import http.client
import json
import os
import shutil
import signal
import subprocess
import sysconfig
import urllib.parse
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

LAPTOP_VIEWPORT = {"width": 1366, "height": 700}
# Generous, since sanitizers and a busy machine slow the server down.
TIMEOUT_MILLISECONDS = 60_000


class ApiClient:
    def __init__(self, url, authorization=""):
        self.url, self.authorization = url, authorization

    def send(self, method, path, body=None, headers=None):
        """Returns the open response."""
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc, timeout=120)
        headers = {"Authorization": self.authorization, "Connection": "close", **(headers or {})}
        connection.request(method, path, body, headers)
        return connection.getresponse()

    def call(self, method, path, status=200, **parameters):
        if method in ("GET", "DELETE"):
            response = self.send(method, f"/api/{path}?{urllib.parse.urlencode(parameters)}")
        else:
            response = self.send(method, f"/api/{path}", json.dumps(parameters))
        with response:
            result = json.load(response)
        assert response.status == status, result
        if token := response.headers.get("Spile-Session"):
            self.authorization = f"Bearer {token}"
        return result

    def download(self, **parameters):
        with self.send("GET", self.call("POST", "download", **parameters)["url"]) as response:
            assert response.status == 200
            return response.read()


class UiProcess:
    """Its working directory is also its home. `box` is the sandbox that `--sap` names, if any."""

    def __init__(self, binary, directory, *arguments, box=None, env=None):
        self.directory = directory
        command = [binary, "ui", "--json", *map(str, arguments)]
        if box:
            command += ["--sap", box.url]
        if "BROWSER" not in (env or {}):
            command.append("--no-browser")
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("SAP_", "SPILE_", "XDG_"))}
        variables = {"HOME": str(directory), **(box.env if box else {}), **(env or {})}
        self.log_path = directory / "ui.log"
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=directory, env=clean | variables, stdout=subprocess.PIPE, stderr=log
            )
        self.address = self.read_address()
        self.url = self.address.partition("/#")[0]

    def read_address(self):
        line = self.process.stdout.readline()
        assert line, f"status {self.process.wait()}: {self.log_path.read_text()}"
        return json.loads(line)["http_url"]

    def take_address(self):
        """One whose token has not been used. The next is printed once it is."""
        address, self.address = self.address or self.read_address(), None
        return address

    def open_api(self):
        client = ApiClient(self.url, "Bearer " + self.take_address().partition("#token=")[2])
        client.call("GET", "session")
        return client

    def stop(self):
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGINT)
            try:
                assert self.process.wait(timeout=60) == 0, self.log_path.read_text()
            finally:
                self.process.kill()
                self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def launch_chromium(playwright):
    """The one on the PATH, or else the one that ./dev has unpacked. None if there is neither."""
    libraries = Path(os.environ.get("SPILE_SERVERS", "")) / "chromium/usr/lib"
    executable = shutil.which("chromium") or shutil.which(libraries / "chromium/chromium")
    if not executable:
        return None
    architecture_libraries = libraries / sysconfig.get_config_var("MULTIARCH")
    search_path = f"{architecture_libraries}:{architecture_libraries / 'pulseaudio'}"
    env = os.environ if shutil.which("chromium") else {**os.environ, "LD_LIBRARY_PATH": search_path}
    # The page loads nothing from elsewhere, and the browser's own services must not either.
    arguments = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return playwright.chromium.launch(executable_path=executable, env=dict(env), args=arguments)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        if not chromium:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is missing")
        expect.set_options(timeout=TIMEOUT_MILLISECONDS)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Opens an address in a new profile. The test fails on a script error or a violation of the policy."""
    contexts, problems = [], []

    def record_message(message):
        # The browser also logs each response with an error status.
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:
            problems.append(message.text)

    def open_address(address, **options):
        options = {"viewport": LAPTOP_VIEWPORT, "locale": "en-GB", "timezone_id": "Europe/Berlin", **options}
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        contexts[-1].set_default_timeout(TIMEOUT_MILLISECONDS)
        page = contexts[-1].new_page()
        page.on("console", record_message)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.goto(address)
        return page

    yield open_address
    for context in contexts:
        context.close()
    assert not problems, problems


@pytest.fixture
def start_ui(binary, tmp_path, start_sandbox):
    """Starts servers that end with the test, before its sandboxes."""
    started = []

    def start(*arguments, **options):
        started.append(UiProcess(binary, tmp_path, *arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.stop()
