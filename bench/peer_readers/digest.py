"""digest FILE MODEL KEY: prints a Parquet file's number of rows and a checksum of each column, as JSON.

Values are taken in the types of the Parquet file MODEL, and each is tied to its row's KEY, so the order of
rows does not count. Neither does the choice between null and an empty text.
"""

import json
import sys

import duckdb


def main() -> None:
    file, model, key = sys.argv[1:]
    columns = duckdb.read_parquet(model)
    sums = ["count(*) AS rows"]
    for name, kind in zip(columns.columns, map(str, columns.types), strict=True):
        value = f"coalesce({name}::VARCHAR, '')" if kind == "VARCHAR" else f"{name}::{kind}"
        sums.append(f"sum(hash(xor(key_hash, hash({value})))) AS {name}")
    result = duckdb.read_parquet(file).select(f"*, hash({key}, 1) AS key_hash").aggregate(", ".join(sums))
    print(json.dumps(dict(zip(result.columns, result.fetchall()[0], strict=True))))


if __name__ == "__main__":
    main()
