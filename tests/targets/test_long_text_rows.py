"""A merge into a text file keeps the old rows, wherever the reader's blocks end."""

import csv
import io
from pathlib import Path

import pytest
from target_helpers.fixtures import for_targets
from target_helpers.rows import make_pairs

BLOCK_BYTES = 2 << 20


def read_csv_rows(target):
    """pyarrow's reader has the faults under test."""
    csv.field_size_limit(1 << 30)
    text = Path(target.to()).read_bytes().decode("utf-8-sig")
    return sorted(map(tuple, list(csv.reader(io.StringIO(text, newline="")))[1:]))


@pytest.mark.parametrize("sequence", ["\r\n", '""', '"\r\n'])
@for_targets("t.csv")
def test_a_block_boundary_inside_a_sequence_changes_no_value(target, sequence):
    start = 'ID,VAL\r\na,1\r\nb,"'
    for first_part_length in range(1, len(sequence)):
        padding = "x" * (BLOCK_BYTES - len(start) - first_part_length)
        end = "" if sequence == '"\r\n' else 'y"\r\n'
        Path(target.to()).parent.mkdir(exist_ok=True)
        Path(target.to()).write_bytes(f"{start}{padding}{sequence}{end}c,3".encode())
        expected = [*read_csv_rows(target), ("d", "4")]
        target.load(make_pairs(expected[-1:]), mode="merge")
        assert read_csv_rows(target) == expected


@pytest.mark.parametrize("size", [4_200_000, 9_000_000])
@for_targets("t.csv", "t.csv.gz", "t.jsonl", "t.jsonl.zst")
def test_a_merge_keeps_a_value_of_several_blocks(target, size):
    rows = [("a", 'x"\r\n,' * (size // 5)), ("b", "2"), ("c", "y" * size)]
    target.load(make_pairs(rows))
    target.load(make_pairs([("b", "new")]), mode="merge")
    rows[1] = ("b", "new")
    assert target.read_back(make_pairs(rows)) == rows
    if target.path != "t.csv.gz":
        assert (read_csv_rows(target) if target.path == "t.csv" else target.rows()) == rows


@for_targets("t.csv")
def test_an_unclosed_quote_fails_the_merge(target):
    content = 'ID,VAL\na,"1\nb,2\n'
    path = Path(target.to())
    path.parent.mkdir()
    path.write_text(content)
    assert "not closed" in target.load(make_pairs([("c", "3")]), mode="merge", status=8)
    assert path.read_text() == content
