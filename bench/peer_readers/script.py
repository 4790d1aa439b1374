"""A tuned script on erpl-pyrfc or saprfclib copies a table from the sandbox into a Parquet file.

It reads pages and groups of columns in parallel, and joins the groups by position. Unlike a real script it is
told the number of rows, and it neither retries nor looks for values that SAP has truncated.
"""

import argparse
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bench.peer_readers.columns import Field, from_data, from_et_data

DATA_WIDTH = 512
Page = dict[str, Any]  # the parameters that select its rows

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--library", choices=["erpl-pyrfc", "saprfclib"], required=True)
for name in ("table", "to"):
    parser.add_argument(f"--{name}", required=True)
for name in ("port", "connections", "rows", "page-rows"):
    parser.add_argument(f"--{name}", type=int, required=True)
parser.add_argument("--processes", action="store_true", help="use processes instead of threads")
parser.add_argument("--sorted", action="store_true", help="send GET_SORTED")
parser.add_argument("--et-data", action="store_true", help="read whole rows through ET_DATA")
parser.add_argument("--key", help="start pages after values of this field, and not by ROWSKIPS")
arguments = parser.parse_args()

connect = (
    import_module("pyrfc").Connection
    if arguments.library == "erpl-pyrfc"
    else import_module("saprfclib").connect
)
worker = threading.local()


def call(function: str, **parameters: object) -> Any:
    if not hasattr(worker, "connection"):
        logon = {"client": "100", "user": "DEMO", "passwd": os.environ["SAP_PASSWD"], "lang": "EN"}
        worker.connection = connect(ashost="127.0.0.1", sysnr="00", port=arguments.port, **logon)
    return worker.connection.call(function, **parameters)


def read_table(names: list[str], **parameters: object) -> Any:
    if arguments.sorted:
        parameters["GET_SORTED"] = "X"
    fields = [{"FIELDNAME": name} for name in names]
    return call("RFC_READ_TABLE", QUERY_TABLE=arguments.table, FIELDS=fields, **parameters)


def make_column_groups() -> list[list[Field]]:
    described = call("DDIF_FIELDINFO_GET", TABNAME=arguments.table)["DFIES_TAB"]
    fields = [
        Field(row["FIELDNAME"], row["INTTYPE"], int(row["LENG"]), int(row["DECIMALS"])) for row in described
    ]
    if (
        arguments.et_data
        or sum(max(int(row["LENG"]), int(row["OUTPUTLEN"])) for row in described) <= DATA_WIDTH
    ):
        return [fields]
    groups: list[list[Field]] = []
    remaining_width = 0
    for field, width in zip(fields, get_widths(read_table([], NO_DATA="X")), strict=True):
        if width > remaining_width:
            groups.append([])
            remaining_width = DATA_WIDTH
        groups[-1].append(field)
        remaining_width -= width
    return groups


def get_widths(reply: Any) -> list[int]:
    return [int(slot["LENGTH"]) for slot in reply["FIELDS"]]


def read_part(page: Page, fields: list[Field]) -> list[pa.Array]:
    if arguments.et_data:
        reply = read_table([], USE_ET_DATA_4_RETURN="X", DELIMITER="|", **page)
        return from_et_data(list(map(itemgetter("LINE"), reply.pop("ET_DATA"))), fields)
    reply = read_table([field.name for field in fields], **page)
    return from_data(list(map(itemgetter("WA"), reply.pop("DATA"))), fields, get_widths(reply))


def read_last_key(page: Page) -> str:
    reply = read_table([arguments.key], **page | {"ROWSKIPS": arguments.page_rows - 1, "ROWCOUNT": 1})
    return str(reply["DATA"][0]["WA"]).strip()


def list_pages(pool: Executor) -> Iterator[Page]:
    page: Page = {"ROWCOUNT": arguments.page_rows}
    for start in range(0, arguments.rows, arguments.page_rows):
        if start and arguments.key:
            page = page | {
                "OPTIONS": [{"TEXT": f"{arguments.key} > '{pool.submit(read_last_key, page).result()}'"}]
            }
        elif start:
            page = page | {"ROWSKIPS": start}
        yield page


def read_pages(pool: Executor) -> Iterator[pa.Table]:
    """Each page, with enough calls under way to keep all connections busy."""
    groups = pool.submit(make_column_groups).result()
    names = [field.name for group in groups for field in group]
    pending: deque[list[Future[list[pa.Array]]]] = deque()

    def pop_oldest() -> pa.Table:
        return pa.table([column for part in pending.popleft() for column in part.result()], names)

    for page in list_pages(pool):
        pending.append([pool.submit(read_part, page, group) for group in groups])
        if (len(pending) - 1) * len(groups) > arguments.connections:
            yield pop_oldest()
    while pending:
        yield pop_oldest()


def stop(*_: object) -> None:
    """At the time limit, no worker may be left, and their CPU time must count."""
    for child in multiprocessing.active_children():
        child.kill()
        child.join()
    os._exit(1)


def main() -> None:
    signal.signal(signal.SIGTERM, stop)
    pool: Executor = (
        ProcessPoolExecutor(arguments.connections, multiprocessing.get_context("fork"))
        if arguments.processes
        else ThreadPoolExecutor(arguments.connections)
    )
    try:
        stream = read_pages(pool)
        first = next(stream)
        with pq.ParquetWriter(arguments.to, first.schema, store_decimal_as_integer=True) as writer:
            writer.write_table(first)
            for table in stream:
                writer.write_table(table)
    finally:
        pool.shutdown(cancel_futures=True)


if __name__ == "__main__":
    main()
