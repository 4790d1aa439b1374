"""Random views, grants, queries and writes, against a model that is computed from the sandbox's rows.

SPILE_SEED repeats one scenario, and SPILE_SOAK_MINUTES goes on with fresh seeds.
"""

import datetime
import io
import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet
import pytest
from adbc_driver_manager import Error
from jobs.helpers import MASK_KEY, wait_until
from sandbox_fixture import SandboxProcess
from server.publication_model import PublicationModel
from server.server_fixture import TOKEN, ServerProcess, hash_password
from sql_generators import COLUMNS
from ui.ui_fixture import ApiClient

USER, PASSWORD = "anna", "her password"
SEED_COUNT = 3
QUERY_COUNT = 20  # before the writes, and again after them


def generate_seeds():
    if "SPILE_SEED" in os.environ:
        yield int(os.environ["SPILE_SEED"])
    elif "SPILE_SOAK_MINUTES" in os.environ:
        deadline = time.monotonic() + float(os.environ["SPILE_SOAK_MINUTES"]) * 60
        while time.monotonic() < deadline:
            yield random.randrange(10**9)
    else:
        yield from range(1, SEED_COUNT + 1)


def count_rows(table):
    return Counter(zip(*(column.to_pylist() for column in table.columns), strict=True))


def check_query(connection, query):
    """Returns the result."""
    try:
        with connection.cursor() as cursor:
            cursor.execute(query.text, query.parameters or None)
            result = cursor.fetch_arrow_table()
        assert count_rows(result) == count_rows(query.expected)
    except BaseException as error:
        error.add_note(f"Query: {query.text}\nParameters: {query.parameters}")
        raise
    return result


def check_download(api, query):
    """The web page's Parquet file, in which times of day are text."""
    result = pyarrow.parquet.read_table(
        io.BytesIO(api.download(system="@sap", query=query.text, format="parquet"))
    )
    indices = [i for i, field in enumerate(query.expected.schema) if not pyarrow.types.is_time(field.type)]
    assert count_rows(result.select(indices)) == count_rows(query.expected.select(indices)), query.text


def check_concurrently(connections, queries):
    with ThreadPoolExecutor(len(connections)) as pool:
        return list(pool.map(check_query, connections, queries))


def check_queries(generator, model, server, user_connection, granted_names):
    scans = [model.make_scan(view) for view in model.published] * 2
    connections = [server.connect() for _ in scans]
    for scan, result in zip(scans, check_concurrently(connections, scans), strict=True):
        assert result.column_names == scan.expected.column_names, scan.text
    for _ in range(QUERY_COUNT):
        query = model.draw_query()
        clients = connections[: generator.choice([1, 1, 1, 3])]
        if query.view_names <= granted_names:
            clients[0] = user_connection
        else:
            with pytest.raises(Error, match="no published table"):
                check_query(user_connection, query)
        check_concurrently(clients, [query] * len(clients))
        if not query.parameters:
            check_download(ApiClient(server.http_url, f"Bearer {TOKEN}"), query)


def wait_for_load(server, view):
    """Returns once the copy comes from a load that has begun after this call."""
    now, connection = datetime.datetime.now(datetime.UTC), server.connect()

    def is_current():
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT sap_read_at(), count(*) FROM {view.name}")
            return cursor.fetchone()[0] > now

    wait_until(is_current)


def run_scenario(binary, directory, password_hash, seed):
    generator = random.Random(seed)
    settings = {
        "profile": generator.choice(["classic", "class1", "class2", "hardened"]),
        "row_order": generator.choice([None, "shuffled"]),
        "collation": generator.choice([None, None, "linguistic", "utf8"]),
        # So that concurrent scans overlap.
        "latency": "2ms",
    }
    arguments = generator.choice([[], ["--max-values=7"], ["--semi-join=always"], ["--connections=1"]])
    names = [name for name in COLUMNS if settings["profile"] != "classic" or name not in ("FLT", "GID")]
    with SandboxProcess(binary, **settings) as box:
        model = PublicationModel(generator, box, names)
        granted_names = {view.name for view in generator.sample(model.published, 5)}
        config = model.format_config() + f'[users.{USER}]\npassword-hash = "{password_hash}"\n'
        config += f'publish = "{",".join(sorted(granted_names))}"\n'
        (directory / "scenario.txt").write_text(f"{settings} {arguments}\n{config}")
        options = {"box": box, "config": config, "env": {"SPILE_MASK_KEY": MASK_KEY}}
        with ServerProcess(binary, directory, *arguments, **options) as server:
            connection = server.connect(USER, PASSWORD)
            with connection.cursor() as cursor:
                cursor.execute("SHOW TABLES")
                assert {name for (name,) in cursor.fetchall()} == granted_names
            check_queries(generator, model, server, connection, granted_names)
            model.write_rows()
            wait_for_load(server, next(view for view in model.views if view.is_incremental))
            check_queries(generator, model, server, connection, granted_names)


def test_each_result_equals_that_of_the_model(binary, tmp_path, request):
    password_hash = hash_password(binary, PASSWORD)
    for seed in generate_seeds():
        (directory := tmp_path / str(seed)).mkdir()
        try:
            run_scenario(binary, directory, password_hash, seed)
        except BaseException as error:
            error.add_note(f"Its settings and the server's log are in {directory}")
            error.add_note(f"To repeat it: SPILE_SEED={seed} ./dev test '{request.node.nodeid}'")
            raise
