import os
import shutil
import sys
import zipfile

import pytest
from target_helpers.fixtures import for_targets

COPY = """
import sys, spile
with spile.connect(sys.argv[1]) as sap:
    print(sorted(zip(*(column.to_{}() for column in sap.read("VBAP", ["VBELN", "POSNR"]).to_{}()))))
"""
WITH_POLARS = COPY.format("list", "polars")
WITH_ARROW = COPY.format("pylist", "arrow")
# As PyTorch does: the system's older C++ library then comes first for all later libraries.
GLOBAL = "import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL); import ssl, sqlite3"


# Uses the other libraries before and after Spile's own copies of Arrow and DuckDB are loaded.
BESIDE_LIBRARIES = """
import sys
def use_spile():
    import spile
    with spile.connect(sys.argv[1]) as sap:
        for target in ("vbap.parquet", "duckdb:vbap.duckdb"):
            sap.copy("VBAP", target)
        sap.copy(query="SELECT count(*) FROM sap.VBAP", to="count.csv")
def use_libraries():
    import duckdb, polars, pyarrow.compute, pyarrow.parquet
    assert duckdb.sql("SELECT sum(i) FROM range(4) t(i)").pl().to_arrow()[0].to_pylist() == [6]
"""
PRINT_KEYS = """
import duckdb, polars, pyarrow.parquet, spile
keys = polars.from_arrow(pyarrow.parquet.read_table("vbap.parquet")).select("VBELN", "POSNR").sort("*").rows()
assert keys == duckdb.connect("vbap.duckdb").sql("SELECT VBELN, POSNR FROM VBAP ORDER BY ALL").fetchall()
query = spile.connect(sys.argv[1]).sql("SELECT VBELN, POSNR FROM sap.VBAP")
assert keys == duckdb.sql("FROM query ORDER BY ALL").fetchall()
print(keys)
"""


class VirtualEnvironment:
    def __init__(self, run, directory):
        self._run = run
        self.python, self.spile = directory / "bin/python", directory / "bin/spile"
        run(sys.executable, "-m", "venv", "--without-pip", directory)

    def pip(self, *arguments):
        clean = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CXX")}
        self._run(sys.executable, "-m", "pip", "--python", self.python, *arguments, env=clean)


@pytest.fixture
def core(run, package, tmp_path):
    """A venv with only the core wheel."""
    venv = VirtualEnvironment(run, tmp_path / "venv with a blank")
    venv.pip("install", "--no-index", package("spile-*linux*.whl"))
    return venv


@pytest.fixture(scope="module")
def full(run, root, tmp_path_factory):
    """A venv with both wheels, and the latest libraries from PyPI."""
    directory = tmp_path_factory.mktemp("full")
    venv = VirtualEnvironment(run, directory)
    venv.pip("install", "--no-index", "--find-links", root / "dist", "spile[targets]")
    venv.pip("install", "--no-compile", "pyarrow", "polars", "duckdb")
    yield venv
    shutil.rmtree(directory)


@pytest.fixture
def keys(box):
    return f"{[(row['VBELN'], row['POSNR']) for row in box.rows('VBAP')]}\n"


def test_the_core_wheel_works_alone_and_beside_libraries_from_pypi(package, core, run_isolated, box, keys):
    alone = (
        "import spile; print(spile.connect('sandbox').count('VBAP', where='POSNR > 0'), spile.__version__)"
    )
    assert (
        run_isolated(core.python, "-c", alone) == f"10000 {package('spile-*linux*.whl').name.split('-')[1]}\n"
    )

    core.pip("install", "--no-compile", "polars")
    assert run_isolated(core.python, "-c", WITH_POLARS, box.https_url) == keys

    core.pip("install", "--no-compile", "pyarrow")
    for first in ("import pyarrow.parquet", "import spile._core", GLOBAL):
        assert run_isolated(core.python, "-c", first + WITH_ARROW, box.url) == keys


def test_the_core_wheel_installs_the_command(core, package, run_isolated, box, tmp_path):
    (tmp_path / "link").symlink_to(core.spile)  # as pipx and uv do
    core.pip("install", "--no-index", "--target", tmp_path / "target", package("spile-*linux*.whl"))
    for command in ([core.spile], [tmp_path / "link"], ["target/bin/spile"], [core.python, "-m", "spile"]):
        assert run_isolated(*command, "count", "VBAP", "--sap", box.https_url) == "500\n"


def test_a_missing_targets_wheel_is_reported_with_the_pip_command(core, run_isolated):
    remedy = "pip install 'spile[targets]=="
    for arguments in (
        "demo",
        "serve --publish T001",
        "read T001 --sap sandbox",
        "sql 'SELECT 1' --sap sandbox",
    ):
        output = run_isolated("sh", "-c", f'"$0" {arguments} 2>&1; echo $?', core.spile)
        assert remedy in output and output.endswith("\n1\n")
    script = """
import spile
try:
    spile.connect("sandbox").copy("T001", "t001.csv")
except spile.Error as error:
    print(error.remedy)
"""
    assert remedy in run_isolated(core.python, "-c", script)


def test_the_core_wheel_gives_pytest_its_fixture(core, run_isolated, tmp_path):
    core.pip("install", "pytest")
    (tmp_path / "test_own.py").write_text("""
import pytest

@pytest.mark.spile_sandbox(demo_rows=70)
def test_count(spile_sandbox):
    assert spile_sandbox.connect().count("VBAP") == 70
""")
    assert "1 passed" in run_isolated(core.python, "-m", "pytest", "--strict-markers", "test_own.py")


@pytest.mark.parametrize(
    "order",
    [
        "use_libraries(); use_spile()",
        "use_spile(); use_libraries()",
        f"{GLOBAL}, os; sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL); use_libraries(); use_spile()",
    ],
    ids=["libraries-first", "spile-first", "global-symbols"],
)
def test_the_targets_wheel_works_beside_libraries_from_pypi(full, run_isolated, box, keys, order):
    assert run_isolated(full.python, "-c", BESIDE_LIBRARIES + order + PRINT_KEYS, box.url) == keys


@for_targets("sqlite", "postgresql", "mysql", "odbc-postgresql", "s3:t.parquet")
def test_the_targets_wheel_includes_the_clients(full, run_isolated, box, target):
    row_count = len(box.rows("T001"))
    script = "import pyarrow.fs, spile, sys; print(spile.connect(sys.argv[1]).copy('T001', sys.argv[2]).rows)"
    assert run_isolated(full.python, "-c", script, box.url, target.to(), env=target.env) == f"{row_count}\n"
    command = [full.spile, "read", "T001", "--sap", box.url, "--to", target.to(), "--json"]
    assert f'"rows": {row_count},' in run_isolated(*command, env=target.env)


def test_the_targets_wheel_includes_the_server(full, check_server):
    check_server(full.spile)


def test_the_wheels_conform_to_their_platform_tag(package, check_self_contained, tmp_path):
    with zipfile.ZipFile(package("spile-*-cp312-abi3-manylinux_2_28_*.whl")) as wheel:
        wheel.extractall(tmp_path)
        names = set(wheel.namelist())
    check_self_contained(tmp_path, tmp_path / "spile/bin/spile")
    assert {"spile/_core.abi3.so", "spile/py.typed", "spile/_core.pyi", "spile/spark/PushDown.java"} < names
    assert not [name for name in names if "arrow" in name or "duckdb" in name]

    with zipfile.ZipFile(package("spile_targets-*-py3-none-manylinux_2_28_*.whl")) as wheel:
        wheel.extractall(tmp_path)
        assert not names & set(wheel.namelist())  # or uninstalling one wheel would break the other
    check_self_contained(tmp_path)
