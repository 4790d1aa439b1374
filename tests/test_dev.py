import subprocess
import sys
from pathlib import Path

import pytest

DEV = Path(__file__).resolve().parent.parent / "dev"


def test_dev_prints_install_instructions_if_conda_is_missing(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "cksum", "cut"):
        (tools / name).symlink_to(Path("/usr/bin") / name)
    env = {"PATH": str(tools), "HOME": str(tmp_path)}
    result = subprocess.run([DEV, "demo"], env=env, capture_output=True, text=True)
    assert result.returncode == 1
    assert "needs micromamba, mamba or conda" in result.stderr


def test_the_include_check_reports_only_upward_includes(tmp_path):
    (tmp_path / "src/scan").mkdir(parents=True)
    (tmp_path / "src/scan/plan.cpp").write_text('#include "rfc/rows.hpp"\n#include "targets/sink.hpp"\n')
    command = [sys.executable, DEV.parent / "tools/check_includes.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "src/scan/plan.cpp includes targets/sink.hpp\n")


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        (
            "apps/cli/read.cpp",
            '#include "spile/spile.hpp"\n#include "common/text.hpp"',
            "includes common/text.hpp",
        ),
        ("src/api/connect.cpp", '#include "sandbox/sandbox.hpp"', "includes sandbox/sandbox.hpp"),
        ("sandbox/system.cpp", "#include <sys/stat.h>", "includes sys/stat.h, which belongs in src/platform"),
        ("src/rfc/trace.cpp", 'getenv("A");', "accesses the environment, which belongs in src/platform"),
        ("src/scan/scan.cpp", 'options_.flag("frozen");', "looks up an option by its name"),
    ],
)
def test_the_include_check_reports_other_breaches_of_the_layers(tmp_path, name, text, finding):
    (tmp_path / name).parent.mkdir(parents=True)
    (tmp_path / name).write_text(text)
    command = [sys.executable, DEV.parent / "tools/check_includes.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, f"{name} {finding}\n")
