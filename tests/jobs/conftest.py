import pytest
from jobs.helpers import Workspace


@pytest.fixture
def open_workspace(binary, tmp_path, start_sandbox):
    return lambda **settings: Workspace(binary, tmp_path, start_sandbox(clock="20260310120000", **settings))


@pytest.fixture
def workspace(open_workspace):
    return open_workspace()
