"""Spile decodes Parquet itself, so independent writers supply the files."""

import datetime as dt
import json
import random
import struct
import uuid
from decimal import Decimal
from pathlib import Path

import deltalake
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from target_helpers import rows as data
from target_helpers.fixtures import for_targets
from target_helpers.random_columns import GENERATORS, generate_column
from target_helpers.rows import field, make_pairs

TARGET_FAILED = 8
KEY_FIELD = field("ID", "INT8", key=True)


def generate_table(row_count, kinds=tuple(GENERATORS), seed=1):
    rng = random.Random(seed)
    columns = [generate_column(rng, kind, row_count) for kind in kinds]
    fields = [
        pa.field(f"C{i}", values.type, values.null_count > 0 or rng.random() < 0.5)
        for i, values in enumerate(columns)
    ]
    return pa.table([pa.array(range(row_count), pa.int64()), *columns], pa.schema([KEY_FIELD, *fields]))


def prepare_path(target):
    path = Path(target.to())
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def run_read(target, schema):
    process = target.start("read")
    out, errors = process.communicate(data.to_ipc_stream(schema.empty_table()), timeout=200)
    return process.returncode, out, errors.decode(errors="replace")


def assert_same_values(found, expected):
    assert found.column_names == expected.column_names
    for name in expected.column_names:
        assert found[name].equals(expected[name]), name


def assert_read_as(target, expected):
    status, out, errors = run_read(target, expected.schema)
    assert status == 0, errors
    assert_same_values(pa.ipc.open_stream(out).read_all(), expected)


def list_chunks(path):
    group = pq.read_metadata(path).row_group(0)
    return [group.column(i) for i in range(group.num_columns)]


def is_stored_as_integer(kind):
    return pa.types.is_integer(kind) or pa.types.is_temporal(kind)


ENCODING_TYPES = {
    "PLAIN": lambda kind: True,
    "RLE": pa.types.is_boolean,
    "DELTA_BINARY_PACKED": is_stored_as_integer,
    "DELTA_LENGTH_BYTE_ARRAY": lambda kind: kind in (pa.string(), pa.binary()),
    "DELTA_BYTE_ARRAY": lambda kind: kind in (pa.string(), pa.binary()) or pa.types.is_decimal(kind),
    "BYTE_STREAM_SPLIT": lambda kind: kind not in (pa.string(), pa.binary(), pa.bool_()),
}


def write_encoded(path, row_count, encoding, **options):
    """Writes two columns of each type that has `encoding`, and returns the rows."""
    rows = generate_table(row_count, list(filter(ENCODING_TYPES[encoding], GENERATORS)) * 2)
    encodings = dict.fromkeys(rows.column_names[1:], encoding)
    pq.write_table(rows, path, use_dictionary=False, column_encoding=encodings, **options)
    assert all(encoding in chunk.encodings for chunk in list_chunks(path)[1:])
    return rows


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("encoding", ENCODING_TYPES)
@for_targets("t.parquet")
def test_each_encoding_is_read(target, encoding, page_version):
    options = {"data_page_version": page_version, "data_page_size": 5000, "write_batch_size": 333}
    assert_read_as(target, write_encoded(prepare_path(target), 9001, encoding, **options))


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "lz4"])
@for_targets("t.parquet")
def test_a_merge_keeps_the_rows_of_each_codec(target, codec, page_version):
    rows = generate_table(3000, seed=2)
    pq.write_table(
        rows,
        prepare_path(target),
        compression=codec,
        data_page_version=page_version,
        dictionary_pagesize_limit=2000,  # later pages fall back to PLAIN
        write_batch_size=100,
        row_group_size=1700,
        store_decimal_as_integer=page_version == "2.0",
        write_page_checksum=True,
        write_page_index=page_version == "2.0",
    )
    assert target.load(rows.slice(5, 1), mode="merge", time_type="time")["updated"] == 1
    assert_same_values(pq.read_table(target.to()).sort_by("ID"), rows)


@pytest.mark.parametrize("options", ["PARQUET_VERSION V1", "PARQUET_VERSION V2, COMPRESSION lz4_raw"])
@for_targets("t.parquet")
def test_files_of_duckdb_are_read(target, options):
    rows = generate_table(20_000, seed=3)
    duckdb.sql(f"COPY rows TO '{prepare_path(target)}' ({options})")
    assert_read_as(target, rows)


@for_targets("t.parquet")
def test_files_of_polars_are_read(target):
    rows = generate_table(5000, [kind for kind in GENERATORS if kind != pa.time64("us")])
    polars.from_arrow(rows).write_parquet(prepare_path(target))
    assert_read_as(target, rows)


@for_targets("t.parquet")
def test_large_dictionaries_pages_and_page_headers_are_read(target):
    texts = [f"{i:02000}" for i in range(3000)]  # the statistics in each header take 4 kB
    rows = pa.table({"NUMBER": range(300_000), "TEXT": texts + [None] * 297_000})
    options = {"dictionary_pagesize_limit": 1 << 23, "data_page_size": 1 << 23, "compression": "none"}
    pq.write_table(rows, prepare_path(target), use_dictionary=["NUMBER"], **options)
    assert_read_as(target, rows)


MOMENTS = [dt.datetime(1, 1, 1), dt.datetime(1969, 12, 31, 23, 59, 59), None, dt.datetime(9999, 12, 31, 1)]


@pytest.mark.parametrize(
    ("values", "stored_type", "read_type", "options"),
    [
        (MOMENTS, pa.timestamp("us"), pa.timestamp("us"), {"use_deprecated_int96_timestamps": True}),
        (MOMENTS, pa.timestamp("ms"), pa.timestamp("us"), {}),
        (MOMENTS, pa.timestamp("s", "Europe/Berlin"), pa.timestamp("us", "Europe/Berlin"), {}),
        (MOMENTS, pa.timestamp("us", "UTC"), pa.timestamp("us", "UTC"), {"store_schema": False}),
        ([dt.time(23, 59, 59, 999_000), None], pa.time32("ms"), pa.time64("us"), {}),
        ([dt.time(23, 59, 59, 999_999), None], pa.time64("ns"), pa.time64("ns"), {}),
        ([dt.date(2024, 2, 29), None], pa.date64(), pa.date32(), {}),
        ([1.5, -65504.0, 2.0**-24, None], pa.float16(), pa.float32(), {}),
        ([b"abc", None, b"\0\0\0"], pa.binary(3), pa.binary(), {}),
        ([uuid.UUID(int=7).bytes, None], pa.uuid(), pa.binary(), {}),
        (["a", None, ""], pa.large_string(), pa.string(), {}),
        (["a", None, "a"], pa.dictionary(pa.int8(), pa.string()), pa.string(), {}),
        ([Decimal("-1.5"), None], pa.decimal256(38, 1), pa.decimal128(38, 1), {}),
        ([None, None], pa.null(), pa.string(), {}),
        ([None, None], pa.int32(), pa.int32(), {"data_page_version": "2.0", "use_dictionary": False}),
        ([], pa.string(), pa.string(), {}),
    ],
)
@for_targets("t.parquet")
def test_other_storage_types_are_converted(target, values, stored_type, read_type, options):
    pq.write_table(pa.table({"X": pa.array(values, stored_type)}), prepare_path(target), **options)
    assert_read_as(target, pa.table({"X": pa.array(values, read_type)}))


def write_handmade_file(path, physical_type, converted_type, values, codec=0, compress=bytes):
    """One required column X with one plain page, and the annotations of writers before logical types."""

    def encode_integer(number):
        number, encoded = 2 * number, b""
        while number >= 0x80:
            number, encoded = number >> 7, encoded + bytes([number & 0x7F | 0x80])
        return encoded + bytes([number])

    def encode_struct(*fields):
        encoded, last_id = b"", 0
        for field_id, wire_type, value in fields:
            encoded += bytes([field_id - last_id << 4 | wire_type])
            encoded += encode_integer(value) if isinstance(value, int) else value
            last_id = field_id
        return encoded + b"\0"

    i32, i64, text, array, record, name, count = 5, 6, 8, 9, 12, b"\1X", len(values)
    body = b"".join(values)
    stored = compress(body)
    header = encode_struct((1, i32, count), (2, i32, 0), (3, i32, 3), (4, i32, 3))
    page = (
        encode_struct((1, i32, 0), (2, i32, len(body)), (3, i32, len(stored)), (5, record, header)) + stored
    )
    root = encode_struct((4, text, name), (5, i32, 1))
    leaf = encode_struct(
        (1, i32, physical_type),
        (3, i32, 0),
        (4, text, name),
        (6, i32, converted_type),
        (7, i32, 2),
        (8, i32, 38),
    )
    metadata = encode_struct(
        *((1, i32, physical_type), (2, array, b"\x15\0"), (3, array, b"\x18" + name), (4, i32, codec)),
        *((5, i64, count), (6, i64, len(page)), (7, i64, len(page)), (9, i64, 4)),
    )
    chunk = encode_struct((2, i64, 0), (3, record, metadata))
    group = encode_struct((1, array, b"\x1c" + chunk), (2, i64, len(page)), (3, i64, count))
    footer = encode_struct(
        (1, i32, 1), (2, array, b"\x2c" + root + leaf), (3, i64, count), (4, array, b"\x1c" + group)
    )
    path.write_bytes(b"PAR1" + page + footer + struct.pack("<I", len(footer)) + b"PAR1")


def pack_array(content):
    return struct.pack("<I", len(content)) + content


@pytest.mark.parametrize(
    ("physical_type", "converted_type", "values", "read_type"),
    [
        (6, 0, [pack_array("ä".encode())], pa.string()),
        (
            6,
            5,
            [pack_array(b"\xff"), pack_array(b"\0\x80"), pack_array(b"\x80" + bytes(14))],
            pa.decimal128(38, 2),
        ),
        (1, 6, [struct.pack("<i", -1)], pa.date32()),
        (1, 7, [struct.pack("<i", 1500)], pa.time64("us")),
        (2, 8, [struct.pack("<q", 1500)], pa.time64("us")),
        (2, 9, [struct.pack("<q", -1500)], pa.timestamp("us", "UTC")),
        (2, 10, [struct.pack("<q", -1500)], pa.timestamp("us", "UTC")),
        (1, 11, [struct.pack("<i", 255)], pa.uint8()),
        (1, 13, [struct.pack("<i", -1)], pa.uint32()),
        (2, 14, [struct.pack("<q", -1)], pa.uint64()),
        (1, 16, [struct.pack("<i", -32768)], pa.int16()),
    ],
)
@for_targets("t.parquet")
def test_converted_types_are_read_as_pyarrow_reads_them(
    target, physical_type, converted_type, values, read_type
):
    write_handmade_file(prepare_path(target), physical_type, converted_type, values)
    assert_read_as(target, pa.table({"X": pq.read_table(target.to())["X"].cast(read_type)}))


@pytest.mark.parametrize("has_frames", [True, False])
@for_targets("t.parquet")
def test_the_deprecated_lz4_codec_is_read_with_and_without_hadoop_frames(target, has_frames):
    def compress(body):
        if not has_frames:
            return pa.compress(body, "lz4_raw", asbytes=True)
        blocks = [pa.compress(part, "lz4_raw", asbytes=True) for part in (body[:200], body[200:])]
        return b"".join(struct.pack(">II", 200, len(block)) + block for block in blocks)

    write_handmade_file(prepare_path(target), 1, 17, [struct.pack("<i", 7)] * 100, 5, compress)
    assert pq.read_table(target.to())["X"].to_pylist() == [7] * 100
    assert_read_as(target, pa.table({"X": pa.array([7] * 100, pa.int32())}))


def write_wrong_checksum(path):
    pq.write_table(pa.table({"X": ["first"]}), path, compression="none", write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(b"first", b"other"))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: pq.write_table(pa.table({"X": [1]}), path, compression="brotli"), "codec BROTLI"),
        (lambda path: pq.write_table(pa.table({"X": [dt.timedelta(1)]}), path), "type duration"),
        (lambda path: pq.write_table(pa.table({"X": [Decimal(10**40)]}), path), "DECIMAL(41, 0)"),
        (lambda path: duckdb.sql(f"COPY (SELECT INTERVAL 1 DAY AS X) TO '{path}'"), "INTERVAL"),
        (lambda path: write_handmade_file(path, 1, 15, [struct.pack("<i", 128)]), "outside the range"),
        (lambda path: write_handmade_file(path, 2, 9, [struct.pack("<q", 2**62)]), "outside the range"),
        (lambda path: path.write_bytes(b"PARE" + bytes(20) + b"PARE"), "encrypted"),
        (lambda path: path.write_text("X\n1\n"), "not a Parquet file"),
        (write_wrong_checksum, "checksum"),
    ],
)
@for_targets("t.parquet")
def test_an_unreadable_file_is_rejected_with_the_reason(target, write, message):
    write(prepare_path(target))
    status, _, errors = run_read(target, pa.schema({"X": pa.string()}))
    assert (status, message in errors, "t.parquet" in errors) == (TARGET_FAILED, True, True), errors


@for_targets("t.parquet")
def test_a_nested_column_is_rejected(target):
    pq.write_table(pa.table({"X": [[1]]}), prepare_path(target))
    assert "column X is a list" in run_read(target, pa.schema({"X": pa.string()}))[2]


def damage_bytes(content, rng):
    damaged = bytearray(content)
    for _ in range(rng.choice([1, 1, 3])):
        index = rng.randrange(len(damaged))
        damaged[index] = rng.choice([0, 0x7F, 0xFF, damaged[index] ^ 1 << rng.randrange(8)])
    return damaged


@pytest.mark.parametrize("encoding", [*ENCODING_TYPES, "RLE_DICTIONARY"])
@for_targets("t.parquet")
def test_a_damaged_file_is_read_or_rejected_by_name(target, encoding):
    path, rng = prepare_path(target), random.Random(encoding)
    options = {"compression": "none", "store_schema": False, "write_statistics": False}
    if encoding in ENCODING_TYPES:
        rows = write_encoded(path, 20, encoding, data_page_version="2.0", **options)
    else:
        pq.write_table(rows := generate_table(20), path, **options)
    content, messages = path.read_bytes(), []
    for _ in range(25):
        path.write_bytes(damage_bytes(content, rng))
        status, _, errors = run_read(target, rows.schema)
        assert 0 <= status <= TARGET_FAILED, errors
        messages += [errors] if status == TARGET_FAILED else []
    assert messages
    assert all("t.parquet" in message for message in messages)


@pytest.mark.parametrize("encoding", [*ENCODING_TYPES, "RLE_DICTIONARY"])
@for_targets("delta")
def test_a_merge_selects_rows_from_the_pages_of_each_encoding(target, encoding):
    kinds = [pa.bool_(), pa.int32(), pa.int64(), pa.float64(), pa.decimal128(23, 1), pa.string(), pa.binary()]
    rows = generate_table(6000, kinds, seed=4)
    target.create_table(rows)
    (name,) = target.list_current_files()
    encodings = {
        column.name: encoding
        for column in rows.schema
        if ENCODING_TYPES.get(encoding, lambda _: False)(column.type)
    }
    path = target.directory / name
    old_size = path.stat().st_size
    options = {"use_dictionary": False, "column_encoding": encodings} if encodings else {}
    pq.write_table(rows, path, data_page_size=2000, write_batch_size=100, **options)
    log = target.directory / "_delta_log" / f"{0:020}.json"
    log.write_text(log.read_text().replace(f'"size":{old_size}', f'"size":{path.stat().st_size}'))
    keys = rows.take([0, 1, 2, 99, 100, 1500, 1502, 5999])
    assert target.load(keys, mode="merge")["rows"] == len(keys)
    assert_same_values(target.read_table().cast(rows.schema).sort_by("ID"), rows)


@for_targets("delta")
def test_a_checkpoint_keeps_maps_lists_and_nulls(target):
    rows = make_pairs([("a", "x"), ("b", None), ("c", "y")])
    settings = {"delta.checkpointInterval": "1", "delta.logRetentionDuration": "interval 9 days"}
    deltalake.write_deltalake(target.directory, rows, partition_by=["VAL"], configuration=settings)
    target.open_table().create_checkpoint()
    log = target.directory / "_delta_log"
    (log / f"{0:020}.json").unlink()
    target.load(make_pairs([("d", "x")]), mode="append")

    def read_actions(version, kind):
        actions = pq.read_table(log / f"{version:020}.checkpoint.parquet")[kind].drop_null()
        return actions.to_pylist(maps_as_pydicts="strict")

    assert json.loads((log / "_last_checkpoint").read_text())["version"] == 1
    (metadata,) = read_actions(1, "metaData")
    assert (metadata["partitionColumns"], metadata["format"]["options"]) == (["VAL"], {})
    assert metadata["configuration"].items() >= settings.items()
    old, new = (
        {add["path"]: add["partitionValues"] for add in read_actions(version, "add")} for version in (0, 1)
    )
    assert {"VAL": None} in old.values()
    assert (len(new), {path: new[path] for path in old}) == (4, old)
    assert target.rows() == [("a", "x"), ("b", None), ("c", "y"), ("d", "x")]
