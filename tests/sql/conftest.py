import pytest
from sandbox_fixture import SandboxProcess
from sql_helpers import Sql


@pytest.fixture(scope="session")
def demo_box(binary):
    """Only read, so all tests share it."""
    with SandboxProcess(binary, demo_rows=30_000) as box:
        yield box


@pytest.fixture
def sql(spile, demo_box, tmp_path):
    return Sql(spile, demo_box, tmp_path)
