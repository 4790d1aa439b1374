"""Spile encodes Parquet pages itself, so three independent readers verify them."""

import random
from decimal import Decimal

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from target_helpers.fixtures import for_targets
from target_helpers.random_columns import GENERATORS, generate_column
from target_helpers.rows import field

TARGET_FAILED = 8
KEY = {name: value for name, value in field("ID", "CHAR", 1, key=True).metadata.items() if b"key" in name}


def assert_readers_agree(path, rows):
    assert pq.read_table(path).equals(rows)
    assert polars.read_parquet(path).equals(polars.from_arrow(rows))
    assert duckdb.read_parquet(path).arrow().read_all().cast(rows.schema).equals(rows)


@pytest.mark.parametrize(
    ("seed", "count", "batch_rows"),
    [(1, 1, 1), (2, 9, 2), (3, 700, 13), (4, 5000, 1025), (5, 20_000, 20_000), (6, 70_000, 4099)],
)
@for_targets("t.parquet")
def test_random_values_round_trip_with_correct_statistics(target, seed, count, batch_rows):
    rng = random.Random(seed)
    kinds = list(GENERATORS) * (1 if count > 5000 else 8)  # many columns make pages and dictionaries small
    columns = [generate_column(rng, kind, count) for kind in kinds]
    fields = [
        pa.field(f"C{i}", values.type, values.null_count > 0 or rng.random() < 0.5, KEY)
        for i, values in enumerate(columns)
    ]
    rows = pa.table(columns, pa.schema(fields))
    target.load(rows, batch_rows=batch_rows, time_type="time")
    assert_readers_agree(target.to(), rows)

    group = pq.read_metadata(target.to()).row_group(0)
    for i, values in enumerate(columns):
        found = group.column(i).statistics
        if values.null_count == count:
            assert (found.has_min_max, found.null_count) == (False, count)
            continue
        ends = [found.min_raw, found.max_raw] if pa.types.is_temporal(values.type) else [found.min, found.max]
        assert [pa.scalar(end, values.type) for end in ends] == list(pc.min_max(values).values())
        assert found.null_count == values.null_count


@for_targets("t.parquet")
def test_row_groups_reset_their_dictionaries(target):
    numbers = pa.array(range(2_200_000))
    codes = pc.divide(numbers, 100_000)
    rows = pa.table(
        {"ID": numbers, "CODE": codes.cast(pa.string()), "NONE": pa.nulls(len(numbers), pa.string())}
    )
    target.load(rows, batch_rows=50_000)
    assert_readers_agree(target.to(), rows)
    file = pq.read_metadata(target.to())
    assert file.num_row_groups == 3
    assert file.row_group(1).column(1).total_compressed_size < 2000
    assert duckdb.sql(f"SELECT count(*) FROM '{target.to()}' WHERE CODE = '15'").fetchall() == [(100_000,)]


@for_targets("t.parquet")
def test_long_values_and_special_floats(target):
    texts = ["a" * 3_000_000, "b", "a" * 3_000_000, "", "c" * 200_000]
    floats = pa.array([0.0, -0.0, float("nan"), float("inf"), 5e-324])
    target.load(pa.table({"TEXT": texts, "FLOAT": floats}))
    found = pq.read_table(target.to())
    assert found["TEXT"].to_pylist() == texts
    assert found["FLOAT"].combine_chunks().view(pa.uint64()).equals(floats.view(pa.uint64()))


@for_targets("t.parquet")
def test_a_value_that_violates_its_type_is_rejected(target):
    too_long = pa.array([Decimal(10**10)], pa.decimal128(18)).view(pa.decimal128(9))
    assert "more digits" in target.load(pa.table({"NET": too_long}), status=TARGET_FAILED)
    never_null = pa.schema([pa.field("NET", pa.int32(), nullable=False)])
    assert "is not nullable" in target.load(
        pa.Table.from_arrays([[1, None]], schema=never_null), status=TARGET_FAILED
    )
