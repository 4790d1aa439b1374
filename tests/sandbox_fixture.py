"""`spile sandbox` in its own process, controlled by the commands of docs/sandbox.md."""

import os
import subprocess

import pytest
from kerberos_realm import SERVER_NAME, start_realm
from spile.errors import UsageError as SandboxError
from spile.simulation import SandboxControl


class SandboxProcess(SandboxControl):
    """Takes the options of `spile sandbox` as keywords: True for a flag, a list to repeat one.

    spile("read", "VBAP", "--sap", box.url, env=box.env)
    """

    def __init__(self, binary, password="sandbox", router_password="", **options):
        arguments = [binary, "sandbox", "--control"]
        for name, values in {"port": 0, **options}.items():
            option = "--" + name.replace("_", "-")
            for value in values if isinstance(values, list) else [values]:
                if value is not None and value is not False:
                    arguments.append(option if value is True else f"{option}={value}")
        secrets = {"SPILE_SANDBOX_PASSWORD": password, "SPILE_SANDBOX_ROUTER_PASSWORD": router_password}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            arguments, stdin=pipe, stdout=pipe, stderr=pipe, encoding="utf-8", env={**os.environ, **secrets}
        )
        super().__init__(self._read_response(), password)

    def _read_response(self):
        line = self.process.stdout.readline()
        if not line:
            raise SandboxError(self.process.communicate()[1])
        return line

    def _send_command(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self._read_response()

    def close(self):
        if self.process.returncode is None:
            errors = self.process.communicate(timeout=60)[1]
            assert self.process.returncode == 0, errors


@pytest.fixture
def start_sandbox(binary):
    """Starts sandboxes that end with the test."""
    started = []

    def start(**options):
        started.append(SandboxProcess(binary, **options))
        return started[-1]

    yield start
    for box in started:
        box.close()


@pytest.fixture
def sandbox(start_sandbox):
    return start_sandbox()


@pytest.fixture(scope="session")
def realm(tmp_path_factory):
    with start_realm(tmp_path_factory.mktemp("kerberos")) as started:
        yield started


@pytest.fixture
def start_snc_sandbox(start_sandbox, realm, monkeypatch):
    """As start_sandbox, with SNC. This process and its children have the realm's variables."""
    for name, value in realm.env.items():
        monkeypatch.setenv(name, value)
    return lambda **options: start_sandbox(snc_name=SERVER_NAME, snc_library=realm.library, **options)
