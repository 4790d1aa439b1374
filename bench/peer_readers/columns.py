"""Turns the lines of RFC_READ_TABLE into typed Arrow columns, with no Python loop over cells."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK_ROWS = 4096  # cutting columns out of a larger block runs out of the cache


@dataclass(frozen=True)
class Field:
    name: str
    kind: str  # ABAP's letter for the type
    digits: int
    decimals: int


def split_fixed_width(lines: Sequence[str], widths: Sequence[int]) -> Iterator[pa.Array]:
    """The columns of DATA. Without a delimiter, more of them fit a call."""
    block = np.array(lines, dtype=f"U{sum(widths)}").view(np.uint32).reshape(len(lines), -1)
    highest, narrow = block.max(axis=0), block.astype(np.uint8)
    start = 0
    for width in widths:
        span = slice(start, start + width)
        start += width
        if highest[span].max() < 128:
            offsets = np.arange(0, (len(lines) + 1) * width, width, dtype=np.int32)
            cells = np.ascontiguousarray(narrow[:, span])
            yield pa.StringArray.from_buffers(len(lines), pa.py_buffer(offsets), pa.py_buffer(cells))
        else:
            yield pa.array(np.ascontiguousarray(block[:, span]).view(f"U{width}").ravel())


def from_data(lines: Sequence[str], fields: Sequence[Field], widths: Sequence[int]) -> list[pa.Array]:
    chunks = [
        list(split_fixed_width(lines[at : at + CHUNK_ROWS], widths))
        for at in range(0, len(lines), CHUNK_ROWS)
    ]
    return [
        convert_column(pc.ascii_rtrim(pa.chunked_array(parts), " \0"), field)
        for field, parts in zip(fields, zip(*chunks, strict=True), strict=True)
    ]


def from_et_data(lines: Sequence[str], fields: Sequence[Field]) -> list[pa.Array]:
    from pyarrow import csv

    # Here decimals have their sign in front, and integers have grouped thousands.
    types = {f.name: pa.decimal128(f.digits, f.decimals) if f.kind == "P" else pa.string() for f in fields}
    table = csv.read_csv(
        pa.py_buffer("\n".join(lines).encode()),
        csv.ReadOptions(column_names=list(types), use_threads=False, block_size=4 << 20),
        csv.ParseOptions(delimiter="|", quote_char=False),
        csv.ConvertOptions(column_types=types, check_utf8=False),
    )
    return [
        column
        if field.kind == "P"
        else convert_column(pc.replace_substring(column, ".", "") if field.kind == "I" else column, field)
        for field, column in zip(fields, table.columns, strict=True)
    ]


def convert_column(text: pa.ChunkedArray, field: Field) -> pa.Array:
    """Knows the types of the benchmark's tables."""
    if field.kind in "PI":
        target_type = pa.int32() if field.kind == "I" else pa.decimal128(field.digits, field.decimals)
        number, negative = pc.ascii_trim(text, " -").cast(target_type), pc.ends_with(text, "-")
        return pc.if_else(negative, pc.negate(number), number) if pc.any(negative).as_py() else number
    if field.kind == "D":
        # Few days occur, and each is parsed once.
        days = pc.dictionary_encode(text).combine_chunks()
        parsed = pc.strptime(days.dictionary, "%Y%m%d", "s", error_is_null=True)
        return parsed.cast(pa.date32()).take(days.indices)
    if field.kind == "T":
        digits = text.cast(pa.int32()).to_numpy()
        return pa.array(digits // 10000 * 3600 + digits // 100 % 100 * 60 + digits % 100, pa.time32("s"))
    return text
