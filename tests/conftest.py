"""Fixtures that all end-to-end tests share."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# Builds with sanitizers have no Python module.
collect_ignore = [] if os.environ.get("SPILE_PRESET", "release") == "release" else ["python", "test_docs.py"]


# Each takes minutes, in a JVM or a browser. Started late, it would leave the other processes idle.
SLOW_FILES = ["test_spark*.py", "python/test_conditions.py", "test_docs.py", "ui/*.py"]


def pytest_configure():
    # Under nohup, each child process would ignore SIGHUP too. A handler is not inherited.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(map(item.path.match, SLOW_FILES)))


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("SPILE_BUILD", ROOT / "build")) / "spile"


@pytest.fixture(scope="session")
def shared():
    """The directory of recordings and layouts that is kept beside the checkout. CI must have it."""
    directory = Path(os.environ.get("SPILE_SHARED", ROOT.parent / "shared"))
    if not (directory / "sap").is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{directory}/sap is missing")
    return directory


@pytest.fixture
def spile(binary, tmp_path):
    """Runs the real command in a temporary directory and checks its exit status (any, if status is None)."""

    def run(*arguments, status=0, env=None, **options):
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("SAP_", "SPILE_", "XDG_"))}
        result = subprocess.run(
            [binary, *map(str, arguments)],
            cwd=tmp_path,
            env={**clean, "HOME": str(tmp_path), **(env or {})},
            **{"capture_output": True, "encoding": "utf-8", "timeout": 300, **options},
        )
        assert status is None or result.returncode == status, result.stderr
        return result

    return run
