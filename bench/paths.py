"""Each target, mode and interface from end to end, against a plain copy to Parquet, at two sizes."""

import importlib
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.harness import DRAIN, ROOT, SPILE, Bench, Run, Sandbox, format_options

Steps = Callable[[Sandbox], dict[str, Run]]

# BigQuery is omitted: its fake server would dominate the measurement.
TARGETS = [
    *("t.parquet", "t.arrow", "t.csv", "t.jsonl.zst", "t/", "s3:t.parquet", "gs:t.parquet", "az:t.parquet"),
    *("sqlite", "duckdb", "postgresql", "mysql", "odbc-postgresql", "odbc-mysql"),
]
PYTHON = "import sys, spile\nfor batch in spile.connect(sys.argv[1]).read('ZT'): pass"
# The JVM outlives the script, so the script prints the time of its second query, after warm-up.
SPARK = """
import sys, time, spile.spark
from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[4]").config("spark.ui.enabled", "false").getOrCreate()
spile.spark.register(spark)
for _ in range(2):
    start = time.perf_counter()
    rows = spark.read.format("spile").option("sap", sys.argv[1]).load("ZT")
    rows.write.format("noop").mode("overwrite").save()
print(time.perf_counter() - start)
"""


def measure_modes(bench: Bench, name: str, server: object, sandbox: Sandbox) -> dict[str, Run]:
    """Each run but the first finds all rows there already."""
    kit = importlib.import_module("target_helpers.targets")
    with tempfile.TemporaryDirectory(dir=bench.scratch) as directory:
        target = kit.make(name, Path(directory), server)

        def run(command: str = "read", **keywords: object) -> Run:
            arguments = format_options({"sap": sandbox.url, "to": target.to(), **keywords})
            return bench.measure([SPILE, command, "ZT", *arguments], sandbox, env=target.env, repeats=1)

        runs = {"first load": run(), "replace": run(), "merge": run(mode="merge"), "verify": run("verify")}
        runs["deletes"] = run(mode="merge", deletes="remove")
        appended = {"delete_where": "1 = 1"} if name in kit.DATABASES else {}
        return runs | {"append": run(mode="append", **appended)}


def measure_interfaces(bench: Bench, sandbox: Sandbox) -> dict[str, Run]:
    query = [SPILE, "sql", "SELECT * FROM sap.ZT WHERE length(MANDT) > 0", "--sap", sandbox.url]
    commands: dict[str, list[object]] = {
        "C++, to nowhere": [DRAIN, "ZT", f"sap={sandbox.url}"],
        "Python, to nowhere": [sys.executable, "-c", PYTHON, sandbox.url],
        "SQL, to Parquet": [*query, "--to", bench.scratch / "out.parquet"],
        "CSV, to a pipe": ["sh", "-c", '"$0" read ZT --sap "$1" | wc -l', SPILE, sandbox.url],
        "count": [SPILE, "count", "ZT", "--sap", sandbox.url],
    }
    return {name: bench.measure(command, sandbox) for name, command in commands.items()}


def compare(bench: Bench, small: Sandbox, large: Sandbox) -> Iterator[list[object]]:
    plain = bench.read(large, "ZT")

    def make_rows(name: str, steps: Steps) -> Iterator[list[object]]:
        small_result = steps(small)
        for step, run in steps(large).items():
            growth = [run.cpu / small_result[step].cpu, run.wall / small_result[step].wall]
            yield [
                name,
                step,
                run.cpu,
                run.cpu / plain.cpu,
                run.wall,
                *growth,
                small_result[step].peak_mb,
                run.peak_mb,
            ]

    yield from make_rows("", partial(measure_interfaces, bench))
    sys.path.append(str(ROOT / "tests"))
    for name in bench.arguments.targets or TARGETS:
        with ExitStack() as stack:
            if server := importlib.import_module("target_helpers.targets").get_server_class(name):
                server = server()
                stack.callback(server.stop)
            yield from make_rows(
                name, partial(measure_modes, bench, name, server and server.wait_until_ready())
            )


def measure_startup(bench: Bench, sandbox: Sandbox) -> Iterator[list[object]]:
    sap = ["--sap", sandbox.url]
    commands: dict[str, list[object]] = {
        "--version": ["--version"],
        "describe": ["describe", "ZT", *sap],
        "read": ["read", "ZT", "--limit=10", *sap],
        "sql": ["sql", "FROM sap.ZT LIMIT 10", *sap],
    }
    for name, command in commands.items():
        run = bench.measure([SPILE, *command], repeats=9)
        yield [name, run.wall, run.peak_mb]


def measure_spark_seconds(bench: Bench, sandbox: Sandbox) -> float:
    env = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
    }
    return float(bench.measure([sys.executable, "-c", SPARK, sandbox.url], env=env, repeats=1).stdout)


def run(bench: Bench) -> None:
    rows = bench.rows // 4
    with (
        bench.sandbox(f"ZT:45:{rows // 10}:clustered:mixed") as small,
        bench.sandbox(f"ZT:45:{rows}:clustered:mixed") as large,
    ):
        bench.print_table("Start-up", ["Command", "Wall, s", "Peak MB"], measure_startup(bench, small))
        figures = ["CPU, s", "Against plain", "Wall, s", "CPU against a tenth", "Wall against a tenth"]
        headings = ["Target", "Run", *figures, "Peak MB at a tenth", "Peak MB"]
        bench.print_table(f"Paths for {rows:,} rows of 45 columns", headings, compare(bench, small, large))
        small_result, large_result = measure_spark_seconds(bench, small), measure_spark_seconds(bench, large)
        plain = bench.read(large, "ZT").wall
        headings = ["Wall, s", "Against plain", "Against a tenth"]
        bench.print_table(
            f"Spark, {rows:,} rows to nowhere",
            headings,
            [[large_result, large_result / plain, large_result / small_result]],
        )
