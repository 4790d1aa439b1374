"""Overhead of the Python binding: CPU against the C++ API, and import time."""

import statistics
import sys
from collections.abc import Iterator

from bench.harness import DRAIN, Bench

# Times the read alone, in all threads. Importing a data frame library is no part of it.
READ = """
import sys, time, spile, {library}
spile.__version__
start = time.process_time()
read = spile.connect(sys.argv[1]).read("ZT")
rows = {use}
print(time.process_time() - start, rows)
"""
IMPORT = "import time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"

# The library, how it takes the rows, and whether it keeps them all.
USES = [
    ("pyarrow", "sum(batch.num_rows for batch in read)", False),
    ("pyarrow", "read.to_arrow().num_rows", True),
    ("polars", "read.to_polars().height", True),
    ("pandas", "len(read.to_pandas())", True),
]


def measure_cpu_against_cpp(bench: Bench) -> Iterator[list[object]]:
    for rows, values in [(bench.rows, "mixed"), (bench.rows // 4, "not-ascii")]:
        with bench.sandbox(f"ZT:45:{rows}:range:{values}") as sandbox:
            for library, use, keeps in USES:
                drain = [DRAIN, *(["--keep"] if keeps else []), "ZT", f"sap={sandbox.url}"]
                script = [sys.executable, "-c", READ.format(library=library, use=use), sandbox.url]
                cpp, python = [], []
                for _ in range(bench.repeats):  # alternating, so that load affects both alike
                    cpp.append(bench.measure(drain, repeats=1).cpu)
                    seconds, count = bench.measure(script, repeats=1).stdout.split()
                    assert int(count) == rows
                    python.append(float(seconds))
                python_cpu, cpp_cpu = statistics.median(python), statistics.median(cpp)
                ratio = bench.check_target(
                    f"Python over C++, {values}, {use}", python_cpu / cpp_cpu, at_most=1.1
                )
                yield [values, rows, f"`{use}`", python_cpu, cpp_cpu, ratio]


def measure_import_time(bench: Bench) -> Iterator[list[object]]:
    # An installed package has its byte code.
    env = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bench.scratch / "pycache")}
    for code in ("import spile", "import spile, spile._core"):
        runs = [
            bench.measure([sys.executable, "-c", IMPORT.format(code)], env=env, repeats=1) for _ in range(9)
        ]
        milliseconds = statistics.median(float(run.stdout) for run in runs) * 1000
        yield [f"`{code}`", bench.check_target(code, milliseconds, at_most=50)]


def run(bench: Bench) -> None:
    headings = ["values", "rows", "use", "Python, CPU s", "C++ API, CPU s", "ratio"]
    bench.print_table(
        "Python against the C++ API, which keeps the rows where Python does",
        headings,
        measure_cpu_against_cpp(bench),
    )
    bench.print_table("Importing", ["statement", "ms"], measure_import_time(bench))
