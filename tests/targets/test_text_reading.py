"""Reading CSV and JSON Lines files that other programs have written, or that are damaged."""

import gzip
import io
import json
import random
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import csv
from target_helpers.fixtures import for_targets
from target_helpers.rows import make_pairs, normalize_rows, to_ipc_stream, to_tuples


def write_content(target, content):
    path = Path(target.to())
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def compress(target, content):
    return (
        gzip.compress(content) if target.path.endswith(".gz") else pa.compress(content, "zstd", asbytes=True)
    )


def format_lines(target, rows):
    template = "{},{}\n" if ".csv" in target.path else '{{"ID":"{}","VAL":"{}"}}\n'
    header = "ID,VAL\n" if ".csv" in target.path else ""
    return (header + "".join(template.format(*row) for row in rows)).encode()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("ID,VAL", []),
        ('ID,VAL\na,\nb,""', [("a", None), ("b", "")]),
        ("\n\r\nID,VAL\r\ra,1\r\n\r\nb,2\r", [("a", "1"), ("b", "2")]),
        ('\ufeff"ID","VAL"\na,\'=1\n', [("a", "=1")]),
        ("Val,Id\n007,01\n", [("01", "007")]),
        ("ID,OTHER,VAL\na,x, 1 \n", [("a", " 1 ")]),
    ],
)
@for_targets("t.csv")
def test_csv_variants_are_read_as_text(target, content, expected):
    write_content(target, content.encode())
    assert target.read_back(make_pairs([])) == expected


@for_targets("t.csv")
def test_random_csv_cells_are_read_as_pyarrow_reads_them(target):
    generator = random.Random(1)

    def make_text(pieces):
        return "".join(generator.choices(pieces, k=generator.randrange(6)))

    def make_cell():
        quoted = '"' + make_text(['""', ",", "\n", "\r\n", "\r", "ä", "abcdefghi"]) + '"'
        unquoted = "x" + make_text(['"', " ", "\\", "€", "abcdefghi"])
        return generator.choice(["", quoted, unquoted, quoted + unquoted])

    line_ends = ["\n", "\r\n", "\r", "\n\n"]
    lines = (f"{index},{make_cell()}{generator.choice(line_ends)}" for index in range(150_000))
    content = ("ID,VAL\n" + "".join(lines)).encode()
    write_content(target, content)
    expected = csv.read_csv(
        io.BytesIO(content),
        csv.ReadOptions(block_size=2 * len(content)),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(
            column_types={"ID": pa.string(), "VAL": pa.string()},
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    assert target.read_back(make_pairs([])) == normalize_rows(to_tuples(expected))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"ID,VAL\na,1\nb\n", "CSV parse error: Row #3: Expected 2 columns, got 1: b"),
        (b"ID,VAL\na,1,2\n", "CSV parse error: Row #2: Expected 2 columns, got 3: a,1,2"),
        (b"ID,VAL\na,\xe4\n", "row 2 has invalid UTF-8 in column VAL"),
        (b"\n\n", "the CSV file is empty"),
    ],
)
@for_targets("t.csv")
def test_an_invalid_csv_file_fails_the_merge(target, content, expected):
    write_content(target, content)
    message = target.load(make_pairs([("c", "3")]), mode="merge", status=8)
    assert f"cannot read {target.to()}: {expected}" in message
    assert Path(target.to()).read_bytes() == content


@for_targets("t.jsonl")
def test_random_json_lines_are_read_as_python_reads_them(target):
    generator = random.Random(1)
    pieces = ['"', "\\", "/", ",", "}", ":", "\n", "\r", "\t", "ä", "😀", "abcdefghi"]

    def make_line(index):
        text = "".join(generator.choices(pieces, k=generator.randrange(6)))
        value = generator.choice([text, text, None, index, -index / 8])
        separators = generator.choice([(",", ":"), (", ", ": "), ("\t ,", " :\t")])
        row = {"ID": str(index), "VAL": value, "/BIC/OTHER": True}
        line = json.dumps(row, separators=separators, ensure_ascii=generator.random() < 0.5)
        return generator.choice([line, f" {{ {line[1:-1]} }} ", line.replace("/BIC/", r"\/BIC\/")])

    lines = [make_line(index) for index in range(80_000)]
    content = "".join(line + generator.choice(["\n", "\r\n", "\n \n"]) for line in lines)
    write_content(target, content.rstrip().encode("utf-8-sig"))
    rows = [json.loads(line, parse_int=str, parse_float=str) for line in lines]
    assert target.read_back(make_pairs([])) == normalize_rows([(row["ID"], row["VAL"]) for row in rows])


@pytest.mark.parametrize(
    "line",
    [
        *(b'{"ID":"b","VAL":' + rest for rest in (b"[1]}", b"{}}", b"x}", b"}", b"1", b"1,}", b"1}}")),
        *(b'{"ID":"b","VAL":"' + rest for rest in (b"", b"\\", b'\\"}', b'\\x"}', b'\\ud800"}', b'\xe4"}')),
        b'{"VAL":"1","ID":"b"}',
        b'{"ID":"b"}',
    ],
)
@for_targets("t.jsonl")
def test_an_invalid_json_line_fails_the_merge(target, line):
    content = b'{"ID":"a","VAL":"1"}\n' + line + b'\n{"ID":"d","VAL":"4"}\n'
    write_content(target, content)
    assert f"{target.to()}: line 2 " in target.load(make_pairs([("c", "3")]), mode="merge", status=7)
    assert Path(target.to()).read_bytes() == content


COMPRESSED = ("t.csv.gz", "t.csv.zst", "t.jsonl.gz", "t.jsonl.zst")


@for_targets(*COMPRESSED)
def test_all_frames_of_a_compressed_file_are_read(target):
    generator = random.Random(1)
    rows = [(f"{index:05}", generator.randbytes(300).hex()) for index in range(8000)]
    content = format_lines(target, rows)
    parts = [content[:9], b"", content[9 : 2 << 20], content[2 << 20 :]]
    write_content(target, b"".join(compress(target, part) for part in parts))
    assert target.read_back(make_pairs([])) == rows


@for_targets(*COMPRESSED)
def test_a_truncated_or_extended_compressed_file_fails_the_merge(target):
    content = compress(target, format_lines(target, [(index, index**2) for index in range(500)]))
    sizes = [len(content) - 1, *random.Random(1).sample(range(1, len(content)), 5)]
    for damaged in [content + b"trailing bytes", *(content[:size] for size in sizes)]:
        write_content(target, damaged)
        assert f"cannot read {target.to()}: " in target.load(make_pairs([("c", "3")]), mode="merge", status=8)


@for_targets("t.csv", "t.jsonl", "t.csv.gz", "t.csv.zst")
def test_a_damaged_file_is_read_or_rejected_without_a_crash(target):
    content = format_lines(target, [(index, "ä" * index) for index in range(20)])
    content = compress(target, content) if target.path in COMPRESSED else content
    generator = random.Random(1)
    rejected_count = 0
    for _ in range(30):
        damaged = bytearray(content)
        damaged[generator.randrange(len(content))] = generator.choice(b'",\n\r\0\xff')
        write_content(target, damaged)
        process = target.start("read")
        message = process.communicate(to_ipc_stream(make_pairs([])), timeout=200)[1].decode(errors="replace")
        assert process.returncode in (0, 2, 7, 8), message
        if process.returncode != 0:
            assert target.to() in message
            rejected_count += 1
    assert rejected_count >= 10
