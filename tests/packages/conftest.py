"""The packages in dist/, tested without access to the checkout or the build environment."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from jobs.helpers import wait_until
from sandbox_fixture import SandboxProcess
from server.server_fixture import ServerProcess

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=3000, **options)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="session", name="run")
def run_fixture():
    return run


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def toolchain():
    return Path(os.environ["SPILE_ENV"])


@pytest.fixture(scope="session")
def package():
    def find(pattern):
        (file,) = (ROOT / "dist").glob(pattern)
        return file

    return find


@pytest.fixture(scope="session")
def box(binary, tmp_path_factory):
    directory = tmp_path_factory.mktemp("certificates")
    with SandboxProcess(binary, demo_rows=500, https_port=0, certificates=directory) as started:
        started.authority = directory / "sandbox-ca.pem"
        yield started


@pytest.fixture
def isolation_command(box, toolchain, tmp_path):
    """The prefix that runs a command in a separate mount namespace that trusts the sandbox's CA."""
    certificates = tmp_path / "certs"
    certificates.mkdir()
    (certificates / "ca-certificates.crt").write_bytes(box.authority.read_bytes())
    hidden_directories = filter(
        Path.exists, [ROOT, toolchain, toolchain.parent / "flight", Path("/usr/share/zoneinfo")]
    )
    mounts = [["-t", "tmpfs", "none", hidden] for hidden in hidden_directories]
    mounts.append(["--bind", certificates, "/etc/ssl/certs"])
    script = " && ".join([*(shlex.join(["mount", *map(str, words)]) for words in mounts), 'exec "$@"'])
    return ["unshare", "-rm", "sh", "-c", script, "sh"]


@pytest.fixture
def run_isolated(box, isolation_command, tmp_path):
    def start(*command, env=None):
        clean = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path), **box.env, **(env or {})}
        clean["AWS_EC2_METADATA_DISABLED"] = "true"
        return run(*isolation_command, *command, cwd=tmp_path, env=clean)

    return start


@pytest.fixture
def check_server(box, isolation_command, tmp_path):
    """The command `spile` serves a query and its page, and runs a job without the system's zone files."""

    def check(spile):
        launcher = tmp_path / "launcher"
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*isolation_command, str(spile)])} "$@"\n')
        launcher.chmod(0o755)
        (tmp_path / "job.toml").write_text(
            'schedule = "* * * * * *"\ntime-zone = "Europe/Berlin"\nto = "t001.csv"\ntables = ["T001"]'
        )
        with ServerProcess(launcher, tmp_path, "--publish=VBAP", "--jobs=job.toml", box=box) as server:
            keys = server.fetch_rows("SELECT VBELN, POSNR FROM VBAP ORDER BY ALL")
            assert keys == [(row["VBELN"], row["POSNR"]) for row in box.rows("VBAP")]
            assert wait_until(lambda: server.list_events("run_finished"))[0]["rows"] == len(box.rows("T001"))
            script = re.search(r'src="(/assets/.*?js)"', server.get_page("/")[1])[1]
            assert "Spile does not respond" in server.get_page(script)[1]

    return check


@pytest.fixture
def check_self_contained(toolchain):
    """Binaries use only the system libraries of manylinux_2_28, and embed no build directory."""

    def check(directory, *programs):
        system_libraries = r"(libc|libm|libdl|librt|libpthread|libresolv|libgcc_s|ld-linux-.*)\.so\.\d"
        libraries = list(directory.rglob("*.so*"))
        assert len(libraries) > 10
        for file in [*programs, *libraries]:
            foreign = set(run("patchelf", "--print-needed", file).split()) - {own.name for own in libraries}
            assert all(re.fullmatch(system_libraries, name) for name in foreign), (file, foreign)
            content = file.read_bytes()
            assert all(int(minor) <= 28 for minor in re.findall(rb"\0GLIBC_2\.(\d+)", content)), file
            assert all(int(major) <= 7 for major in re.findall(rb"\0GCC_(\d+)\.", content)), file
            assert bytes(toolchain.parent) not in content and bytes(ROOT) + b"/" not in content, file
        assert any("libcurl" in credits.read_text() for credits in directory.rglob("LIBRARIES.txt"))

    return check
