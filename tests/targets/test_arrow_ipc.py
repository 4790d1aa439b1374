"""Spile's Arrow IPC writer and reader, against pyarrow and Polars."""

import datetime as dt
import io
import random
import struct
from decimal import Decimal
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather
from target_helpers.fixtures import for_targets
from target_helpers.rows import field, make_extreme_values, make_pairs

CONTAINERS = ("t.arrow", "t.arrows")
LONG_TEXT = "longer than the twelve bytes of a view"
INSTANT = dt.datetime(1969, 12, 31, 23, 59, 58)
# For each stored type: values, and the type that Spile reads them as.
TYPES = [
    *((kind, [0, 127], kind) for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64())),
    *((kind, [0, 255], kind) for kind in (pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64())),
    *((kind, [1.5, -0.25], kind) for kind in (pa.float32(), pa.float64())),
    (pa.float16(), [1.5, -0.25], pa.float32()),
    (pa.bool_(), [True, False], pa.bool_()),
    (pa.null(), [None, None], pa.string()),
    *((kind, ["", LONG_TEXT], pa.string()) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(
        (kind, [b"\xff", LONG_TEXT.encode()], pa.binary())
        for kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    ),
    (pa.binary(3), [b"abc", b"\0\0\0"], pa.binary()),
    *(
        (make(9, 2), [Decimal("-9999999.99"), Decimal("0.01")], pa.decimal128(9, 2))
        for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    *((kind, [dt.date(1, 1, 1), dt.date(9999, 12, 31)], pa.date32()) for kind in (pa.date32(), pa.date64())),
    *(
        (kind, [dt.time(0), dt.time(23, 59, 59)], pa.time64("us"))
        for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"))
    ),
    (pa.time64("ns"), [dt.time(0), dt.time(23, 59, 59)], pa.time64("ns")),
    *((pa.timestamp(unit), [INSTANT, INSTANT], pa.timestamp("us")) for unit in ("s", "ms", "us")),
    (pa.timestamp("ns", "UTC"), [1, -1], pa.timestamp("ns", "UTC")),
    (pa.dictionary(pa.int8(), pa.string()), ["a", LONG_TEXT], pa.string()),
    (pa.dictionary(pa.int64(), pa.int32()), [7, -7], pa.int32()),
]


def make_typed_table(row_count, as_read=False):
    columns = {"ID": pa.array(range(row_count), pa.int32())}
    for index, (stored_type, values, read_type) in enumerate(TYPES):
        cycle = [*values, None]
        columns[f"C{index}"] = pa.array(
            [cycle[row % 3] for row in range(row_count)], read_type if as_read else stored_type
        )
    rows = pa.table(columns)
    return pa.table(rows.columns, schema=rows.schema.set(0, field("ID", "INT4", key=True)))


def write_batches(target, batches, **options):
    path = Path(target.to())
    path.parent.mkdir(exist_ok=True)
    open_writer = pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream
    with open_writer(path, batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return path


def read_validated(target):
    open_reader = pa.ipc.open_file if target.path.endswith(".arrow") else pa.ipc.open_stream
    rows = open_reader(Path(target.to()).read_bytes()).read_all()
    rows.validate(full=True)
    return rows


@pytest.mark.parametrize("batch_rows", [3, 1001, 5000])
@for_targets(*CONTAINERS)
def test_other_readers_get_every_type_from_combined_batches(target, batch_rows):
    rows = make_typed_table(5003 if batch_rows > 3 else 50, as_read=True)
    target.load(rows, batch_rows=batch_rows)
    assert read_validated(target).equals(rows)
    read_frame = pl.read_ipc if target.path.endswith(".arrow") else pl.read_ipc_stream
    assert read_frame(Path(target.to()).read_bytes()).equals(pl.from_arrow(rows))


@pytest.mark.parametrize("row_count", [0, 4])
@for_targets(*CONTAINERS)
def test_the_schema_keeps_metadata_and_nullability(target, row_count):
    rows = make_extreme_values().slice(0, row_count)
    rows = rows.cast(rows.schema.set(0, rows.schema.field(0).with_nullable(False)))
    target.load(rows)
    stored = read_validated(target)
    assert stored.equals(rows)
    assert [column.metadata for column in stored.schema] == [column.metadata for column in rows.schema]
    assert stored.schema.metadata.items() >= rows.schema.metadata.items()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "lz4"},
        {"compression": "zstd"},
        {"use_legacy_format": True, "metadata_version": pa.ipc.MetadataVersion.V4},
    ],
    ids=["plain", "lz4", "zstd", "legacy"],
)
@for_targets(*CONTAINERS)
def test_a_merge_keeps_every_type_that_pyarrow_wrote(target, options):
    stored = make_typed_table(100)
    batches = stored.to_batches(37)
    write_batches(target, [batches[0].slice(0, 0), *batches], **options)
    expected = make_typed_table(101, as_read=True)
    target.load(expected.slice(99), mode="merge")
    assert read_validated(target).sort_by("ID").equals(expected)


@for_targets("t.arrows")
def test_durations_and_intervals_are_read_as_text(target):
    intervals = pa.array([(1, 2, 3)], pa.month_day_nano_interval())
    write_batches(target, [pa.record_batch({"ID": pa.array([1500], pa.duration("ms")), "VAL": intervals})])
    assert target.read_back(make_pairs([])) == [("P0M0DT1.5S", "P1M2DT0.000000003S")]


@pytest.mark.parametrize("compression", ["uncompressed", "lz4", "zstd"])
@for_targets(*CONTAINERS)
def test_a_file_of_polars_is_read(target, compression):
    rows = [(f"{index:05}", None if index % 7 == 0 else LONG_TEXT + str(index % 3)) for index in range(3000)]
    frame = pl.from_arrow(make_pairs(rows))
    Path(target.to()).parent.mkdir()
    for value_type in (pl.String, pl.Categorical):
        typed = frame.cast({"VAL": value_type})
        write = typed.write_ipc if target.path.endswith(".arrow") else typed.write_ipc_stream
        write(target.to(), compression=compression)
        assert target.read_back(make_pairs([])) == rows


@for_targets("t.arrow")
def test_a_buffer_with_a_high_compression_ratio_is_read(target):
    rows = [("a", "x" * 5_000_000)]
    write_batches(target, make_pairs(rows).to_batches(), compression="zstd")
    assert target.read_back(make_pairs([])) == rows


def make_dictionary_batch(ids, indices, dictionary):
    return pa.record_batch(
        {"ID": ids, "VAL": pa.DictionaryArray.from_arrays(indices, dictionary, safe=False)}
    )


@for_targets(*CONTAINERS)
def test_dictionary_deltas_and_replacements_are_applied(target):
    batches = [
        make_dictionary_batch(["1", "2"], [1, 0], ["a", "b"]),
        make_dictionary_batch(["3", "4"], [2, 0], ["a", "b", "c"]),
    ]
    expected = [("1", "b"), ("2", "a"), ("3", "c"), ("4", "a")]
    if target.path.endswith(".arrows"):
        batches.append(make_dictionary_batch(["5"], [0], ["z"]))
        expected.append(("5", "z"))
    write_batches(target, batches, emit_dictionary_deltas=True)
    assert target.read_back(make_pairs([])) == expected


def write_feather_v1(target):
    Path(target.to()).parent.mkdir()
    feather.write_feather(make_pairs([("a", "1")]), target.to(), version=1)


def write_invalid_index(target):
    write_batches(target, [make_dictionary_batch(["a"], [2], ["x", "y"])])


def write_invalid_offset(target):
    path = write_batches(target, make_pairs([("a", "123"), ("b", "4567")]).to_batches())
    path.write_bytes(path.read_bytes().replace(struct.pack("<3i", 0, 3, 7), struct.pack("<3i", 0, 8, 7)))


def write_truncated_file(target):
    path = write_batches(target, make_pairs([("a", "1")]).to_batches())
    path.write_bytes(path.read_bytes()[:-1])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("write_file", "expected"),
    [
        (write_feather_v1, "Feather version 1 is not supported"),
        (write_invalid_index, "column VAL has the index 2 into a dictionary of 2 values"),
        (write_invalid_offset, "column VAL has a length or offset that is outside its buffers"),
        (write_truncated_file, "it is not an Arrow file, or it is truncated"),
    ],
)
@for_targets("t.arrow")
def test_an_unreadable_file_fails_the_merge_with_its_name_and_the_cause(target, write_file, expected):
    write_file(target)
    content = Path(target.to()).read_bytes()
    message = target.load(make_pairs([("c", "3")]), mode="merge", status=8)
    assert f"cannot read {target.to()}: {expected}" in message
    assert Path(target.to()).read_bytes() == content


@for_targets(*CONTAINERS)
def test_a_nested_column_is_rejected_by_name(target):
    write_batches(target, [pa.record_batch({"ID": ["a"], "VAL": [[1, 2]]})])
    assert "column VAL is a list" in target.load(make_pairs([("c", "3")]), mode="merge", status=2)


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@for_targets(*CONTAINERS)
def test_a_damaged_file_is_read_or_rejected_without_a_crash(target, compression):
    texts = ["a", None, LONG_TEXT]
    stored = pa.record_batch(
        {
            "TEXT": texts,
            "VIEW": pa.array(texts, pa.string_view()),
            "CODE": pa.array(texts).dictionary_encode(),
            "NUMBER": [1, None, 3],
        }
    )
    path = write_batches(target, [stored, stored], compression=compression)
    content = path.read_bytes()
    fields = [field(name, "INT8" if name == "NUMBER" else "STRING") for name in stored.schema.names]
    schema_stream = io.BytesIO()
    pa.ipc.new_stream(schema_stream, pa.schema(fields)).close()
    generator = random.Random(1)
    damage_count = 0
    for _ in range(30):
        offset = generator.randrange(len(content)) & ~3
        word = generator.choice([b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff", generator.randbytes(1), b"\0\0"])
        path.write_bytes(content[:offset] + word + content[offset + len(word) :])
        process = target.start("read")
        message = process.communicate(schema_stream.getvalue(), timeout=200)[1].decode(errors="replace")
        # Damage to a name, a type or a value can also look like another layout.
        assert process.returncode in (0, 2, 7, 8), message
        if process.returncode == 8:
            assert f"cannot read {path}: " in message
            damage_count += 1
    assert damage_count >= 5
