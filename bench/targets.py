"""Each file format against Parquet, and each database against its own bulk loader.

The rows come from an Arrow stream on disk, so that neither SAP nor the sandbox is measured.
"""

import importlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.harness import BUILD, ROOT, SPILE, Bench, Run, format_options

FORMATS = ["parquet", "arrow", "csv", "csv.zst", "csv.gz", "jsonl", "jsonl.zst", "jsonl.gz", "xlsx"]

# Loaders that have no program here print their own time, without that of Python's start.
TIMED = "import sys, time\n{}\nstart = time.perf_counter()\n{}\nprint(time.perf_counter() - start)"
DUCKDB = TIMED.format("import duckdb", "with duckdb.connect(sys.argv[1]) as c: c.execute(sys.argv[2])")
MYSQL = TIMED.format(
    "import pymysql",
    "pymysql.connect(host='127.0.0.1', port=int(sys.argv[1]), user='etl', password=sys.argv[2],"
    " database='bench', local_infile=True, autocommit=True).cursor().execute(sys.argv[3])",
)


@dataclass
class Database:
    name: str
    to: str
    empty: Callable[[], object]  # leaves an empty table with its key
    loader: str
    command: Sequence[object]


def feed(bench: Bench, rows: Path, to: object, **measure_options: Any) -> Run:
    # Arrow's own allocator would hold on to the batches that it has read.
    command = [
        "env",
        "ARROW_DEFAULT_MEMORY_POOL=system",
        "sh",
        "-c",
        'exec "$0" "$1" table=t <"$2"' if ":" in str(to) else 'exec "$0" "$1" <"$2"',
    ]
    return bench.measure([*command, BUILD / "tests/targets/feed", f"to={to}", rows], **measure_options)


def prepare(bench: Bench, sizes: Sequence[int]) -> tuple[list[Path], dict[str, str]]:
    streams = [bench.scratch / f"rows-{size}.arrows" for size in sizes]
    with bench.sandbox(f"ZBENCH:45:{max(sizes)}:clustered:mixed") as sandbox:
        for size, stream in zip(sizes, streams, strict=True):
            bench.read(sandbox, "ZBENCH", to=stream, skip=0, limit=size, repeats=1)

        def ddl(dialect: str) -> str:
            keywords = format_options({"sap": sandbox.url, "ddl": dialect, "table": "t"})
            return bench.measure([SPILE, "describe", "ZBENCH", *keywords], repeats=1).stdout

        return streams, {dialect: ddl(dialect) for dialect in ("postgresql", "mysql", "sqlite", "duckdb")}


def measure_files(bench: Bench, small: Path, large: Path) -> Iterator[list[object]]:
    parquet = 0.0
    for extension in FORMATS:
        to = bench.scratch / f"out.{extension}"
        small_run = feed(bench, small, to, repeats=1)
        run = feed(bench, large, to, repeats=1 if extension == "xlsx" else None)
        parquet = parquet or run.cpu
        ratio = run.cpu / parquet
        ratio_cell = (
            ratio
            if extension == "xlsx"
            else bench.check_target(f"{extension} to Parquet's CPU", ratio, at_most=2)
        )
        yield [
            extension,
            run.cpu,
            ratio_cell,
            run.wall,
            to.stat().st_size / 1e6,
            small_run.peak_mb,
            run.peak_mb,
        ]
        to.unlink()


def start_databases(
    bench: Bench, stack: ExitStack, csv: Path, ddl: dict[str, str]
) -> tuple[list[Database], str]:
    sys.path.append(str(ROOT / "tests"))
    servers = importlib.import_module("target_helpers.servers")
    postgres, mysql = servers.Postgres(), servers.Mysql()
    stack.callback(postgres.stop)
    stack.callback(mysql.stop)
    pg, my = postgres.wait_until_ready().connect(), mysql.wait_until_ready().connect().cursor()
    pg_url = f"postgresql://etl@127.0.0.1:{postgres.port}/postgres"
    directory = bench.scratch / "databases"

    def empty_file(*command: object) -> None:
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir()
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)

    def empty_postgres() -> None:
        pg.execute("DROP TABLE IF EXISTS t;" + ddl["postgresql"])
        pg.execute("CHECKPOINT")

    def empty_mysql() -> None:
        for statement in (
            "DROP DATABASE IF EXISTS bench",
            "CREATE DATABASE bench",
            "USE bench",
            ddl["mysql"],
        ):
            my.execute(statement)

    duckdb = [sys.executable, "-c", DUCKDB, directory / "t.duckdb"]
    form = "FIELDS TERMINATED BY ',' ENCLOSED BY '\"' IGNORE 1 LINES"
    load_data = f"LOAD DATA LOCAL INFILE '{csv}' INTO TABLE t {form}"
    return [
        Database(
            "PostgreSQL",
            pg_url,
            empty_postgres,
            "\\copy",
            [servers.home() / "bin/psql", pg_url, "-c", f"\\copy t from '{csv}' csv header"],
        ),
        Database(
            "MySQL",
            f"mysql://etl@127.0.0.1:{mysql.port}/bench",
            empty_mysql,
            "LOAD DATA",
            [sys.executable, "-c", MYSQL, mysql.port, servers.PASSWORD, load_data],
        ),
        Database(
            "DuckDB",
            f"duckdb:{directory}/t.duckdb",
            lambda: empty_file(*duckdb, ddl["duckdb"]),
            "COPY",
            [*duckdb, f"COPY t FROM '{csv}' (HEADER, allow_quoted_nulls false)"],
        ),
        Database(
            "SQLite",
            f"sqlite:{directory}/t.db",
            lambda: empty_file("sqlite3", directory / "t.db", ddl["sqlite"]),
            ".import",
            ["sqlite3", directory / "t.db", f".import --csv --skip 1 {csv} t"],
        ),
    ], servers.PASSWORD


def measure_loads(bench: Bench, small: Path, large: Path, ddl: dict[str, str]) -> Iterator[list[object]]:
    csv = bench.scratch / "rows.csv"
    feed(bench, large, csv, repeats=1)
    with ExitStack() as stack:
        all_databases, password = start_databases(bench, stack, csv, ddl)
        for database in all_databases:
            measure_options = {
                "env": {"PGPASSWORD": password, "SPILE_TARGET_PASSWORD": password},
                "before": database.empty,
            }
            small_run = feed(bench, small, database.to, repeats=1, **measure_options)
            # Alternating runs, so that other load on the machine affects both alike.
            spile_runs, loader_walls = [], []
            for _ in range(bench.repeats):
                spile_runs.append(feed(bench, large, database.to, repeats=1, **measure_options))
                loader_run = bench.measure(database.command, repeats=1, **measure_options)  # type: ignore[arg-type]
                loader_walls.append(
                    float(loader_run.stdout.split()[-1])
                    if database.command[0] == sys.executable
                    else loader_run.wall
                )
            wall, loader_wall = (
                sorted(walls)[len(walls) // 2] for walls in ([run.wall for run in spile_runs], loader_walls)
            )
            ratio = bench.check_target(f"{database.name} to its loader", wall / loader_wall, at_most=1.25)
            yield [
                database.name,
                wall,
                database.loader,
                loader_wall,
                ratio,
                small_run.peak_mb,
                spile_runs[-1].peak_mb,
            ]


def run(bench: Bench) -> None:
    sizes = [bench.rows // 8, bench.rows // 2]
    (small, large), ddl = prepare(bench, sizes)
    peaks = ["peak MB at a quarter", "peak MB"]
    headings = ["format", "CPU s", "to Parquet", "wall s", "MB", *peaks]
    bench.print_table(f"Files of {sizes[1]:,} rows", headings, measure_files(bench, small, large))
    headings = ["database", "wall s", "its loader", "wall s", "ratio", *peaks]
    bench.print_table(
        f"Loads of {sizes[1]:,} rows into an empty table", headings, measure_loads(bench, small, large, ddl)
    )
