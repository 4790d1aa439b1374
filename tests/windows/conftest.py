"""The Windows packages in dist/, under Wine and outside the checkout."""

import os
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from jobs.helpers import Workspace

DIST = Path(__file__).resolve().parents[2] / "dist"


def make_launcher(path, program):
    """A script that becomes `program`, so that signals reach it."""
    path.write_text(f'#!/bin/sh\nexec wine {shlex.quote(str(program))} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture(scope="session")
def environments():
    return Path(os.environ["SPILE_ENVIRONMENTS"])


@pytest.fixture(scope="session", autouse=True)
def wine_prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("wine")
    with pytest.MonkeyPatch.context() as patch:
        variables = {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8"}
        # Without Mono and Gecko, Wine would offer to download them.
        variables["WINEDLLOVERRIDES"] = "mscoree,mshtml,winemenubuilder.exe="
        for name, value in variables.items():
            patch.setenv(name, value)
        patch.delenv("PYTHONPATH", raising=False)
        # Otherwise Wine's services would start with a test's process, and hold its pipes.
        silent = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wineserver", "--persistent"], check=True, **silent)
        try:
            subprocess.run(["wine", "wineboot", "--init"], check=True, timeout=600, **silent)
            subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, timeout=600, **silent)
            yield prefix
        finally:
            subprocess.run(["wineserver", "--kill"])


@pytest.fixture(scope="session")
def installation(wine_prefix):
    """The directory of the zip archive."""
    parent = wine_prefix / "drive_c" / "Program Files" / "Spile ü 表"
    (archive,) = DIST.glob("*-windows-x86_64.zip")
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(parent)
    return parent / archive.stem


@pytest.fixture(scope="session")
def windows_binary(installation, tmp_path_factory):
    return make_launcher(tmp_path_factory.mktemp("launcher") / "spile", installation / "spile.exe")


@pytest.fixture
def drive_directory(wine_prefix, tmp_path):
    """An empty directory on drive C: its path on Linux, and on Windows."""
    directory = wine_prefix / "drive_c" / tmp_path.name
    directory.mkdir()
    return directory, f"C:\\{tmp_path.name}"


@pytest.fixture
def workspace(windows_binary, sandbox, tmp_path):
    """Runs spile.exe on drive Z, against the sandbox of Linux."""
    return Workspace(windows_binary, tmp_path, sandbox)


@pytest.fixture(scope="session")
def site_packages(wine_prefix):
    """Holds the wheel, and the Windows builds of other packages."""
    directory = wine_prefix / "drive_c" / "packages é"
    (wheel,) = DIST.glob("*-win_amd64.whl")
    platform = ["--platform=win_amd64", "--python-version=3.12", "--only-binary=:all:"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *platform]
    subprocess.run([*install, "--target", directory, wheel, "pyarrow==25.0.1", "psycopg-binary"], check=True)
    return directory


@pytest.fixture(scope="session")
def windows_python(environments, site_packages, tmp_path_factory):
    """The command and the variables of Windows' Python."""
    launcher = make_launcher(
        tmp_path_factory.mktemp("launcher") / "python", environments / "win64/python.exe"
    )
    return launcher, {
        "PYTHONPATH": f"C:\\{site_packages.name}",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }


@pytest.fixture
def python(windows_python, sandbox, tmp_path):
    """As `workspace`, for Windows' Python."""
    launcher, variables = windows_python
    started = Workspace(launcher, tmp_path, sandbox)
    started.env |= variables
    return started
