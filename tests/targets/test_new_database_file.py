"""A database file whose creation failed does not block later runs."""

import os
from pathlib import Path

import pytest
from target_helpers.fixtures import for_targets
from target_helpers.rows import make_pairs

ROWS = [("a", "1"), ("b", "x" * 50_000)]


def get_path(target):
    return Path(target.to().partition(":")[2])


@pytest.mark.parametrize("max_file_bytes", ["0", "1", "4096", "10000", "20000"])
@for_targets("duckdb", "sqlite")
def test_a_load_succeeds_after_a_creation_on_a_full_disk(target, max_file_bytes):
    if max_file_bytes == "0" and os.environ.get("SPILE_PRESET") == "tsan":
        pytest.skip("ThreadSanitizer writes a file before main(), and so gets SIGXFSZ")
    target.load(make_pairs(ROWS), status=8, limit=max_file_bytes)
    target.load(make_pairs(ROWS))
    assert target.rows() == ROWS
    assert list(target.temp_directory.iterdir()) == [get_path(target)]


@pytest.mark.parametrize("size", [0, 4096, 8192])
@for_targets("duckdb")
def test_a_file_that_ends_inside_the_headers_is_recreated(target, size):
    target.sql("SELECT 1")
    path = get_path(target)
    path.write_bytes(path.read_bytes()[:size])
    path.chmod(0o600)
    target.load(make_pairs(ROWS))
    assert (target.rows(), path.stat().st_mode & 0o777) == (ROWS, 0o600)


@for_targets("duckdb", "sqlite")
def test_a_short_file_of_another_format_is_kept(target):
    content = "ID,VAL\na,1\nb,2\n"
    get_path(target).write_text(content)
    target.load(make_pairs(ROWS), status=8)
    assert get_path(target).read_text() == content
