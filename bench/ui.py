"""The web page in Chromium: how long a user waits, and the memory of a download."""

import importlib
import json
import random
import re
import statistics
import string
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from bench.harness import MAX_MEMORY_GROWTH, ROOT, SPILE, Bench, Sandbox
from bench.serve import read_cpu_seconds

MAX_SECONDS = 1
LARGE_CATALOG_SIZE = 100_000


def start_ui(bench: Bench, sandbox: Sandbox) -> Any:
    ui_class = importlib.import_module("ui.ui_fixture").UiProcess
    return ui_class(SPILE, bench.scratch, f"--sap={sandbox.url}", env={"SAP_PASSWD": "sandbox"})


def time_step(page: Page, action: Callable[[], object], selector: str) -> float:
    """From the action to the frame in which `selector` matches."""
    start = time.perf_counter()
    action()
    page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
    return time.perf_counter() - start


def time_visit(browser: Browser, address: str) -> dict[str, float]:
    """In a new profile, so that nothing is cached."""
    with browser.new_context(viewport={"width": 1366, "height": 700}, bypass_csp=True) as context:
        page = context.new_page()
        search = page.get_by_label("Search tables")
        first_link = "ul[aria-label=Tables] > li:first-child > a"

        def search_by_field() -> None:
            page.get_by_text("Field", exact=True).click()
            search.fill("ARKTX")
            search.press("Enter")

        return {
            "first screen, with the list of tables": time_step(page, lambda: page.goto(address), first_link),
            "a search by name": time_step(page, lambda: search.fill("bseg"), first_link + "[href*=BSEG]"),
            "a preview of BSEG": time_step(
                page, lambda: page.click(first_link), "[aria-colcount='371'] [role=gridcell]"
            ),
            "a search by field": time_step(page, search_by_field, first_link + "[href*=VBAP]"),
        }


def add_dictionary_entries(bench: Bench, sandbox: Sandbox) -> None:
    source = random.Random(bench.arguments.seed)
    names = [
        f"Z{''.join(source.choices(string.ascii_uppercase, k=6))}{index}"
        for index in range(LARGE_CATALOG_SIZE)
    ]
    for table, values in [
        ("DD02L", {"TABCLASS": "TRANSP"}),
        ("DD02T", {"DDLANGUAGE": "E", "DDTEXT": "Customer table with a description of usual length"}),
    ]:
        sandbox("insert", table=table, rows=[{"TABNAME": name, "AS4LOCAL": "A", **values} for name in names])


def measure_waits(bench: Bench, browser: Browser, sandbox: Sandbox, label: str) -> Iterator[list[object]]:
    cold_visits, warm_visits = [], []
    for _ in range(bench.repeats):
        with start_ui(bench, sandbox) as ui:
            cold_visits.append(time_visit(browser, ui.take_address()))
            warm_visits.append(time_visit(browser, ui.take_address()))
    for step in cold_visits[0]:
        medians = [
            statistics.median(visit[step] for visit in visits) for visits in (cold_visits, warm_visits)
        ]
        yield [
            step,
            *(bench.check_target(f"{step}, {label}", seconds, at_most=MAX_SECONDS) for seconds in medians),
        ]


def download_rows(bench: Bench, sandbox: Sandbox, extension: str, row_count: int) -> tuple[float, float]:
    """Returns the server's peak memory in MB, and its CPU seconds."""
    with start_ui(bench, sandbox) as ui:
        api = ui.open_api()
        request = {
            "system": sandbox.url,
            "table": "ZT",
            "format": extension,
            "settings": {"limit": str(row_count)},
        }
        download = api.call("POST", "download", **request)
        with api.send("GET", download["url"]) as response:
            while response.read(1 << 20):
                pass
        status = api.call("GET", "download", id=download["id"])
        assert (status["state"], status["rows"]) == ("done", row_count), json.dumps(status)
        (peak_kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{ui.process.pid}/status").read_text())
        return int(peak_kibibytes) * 1024 / 1e6, read_cpu_seconds(ui.process.pid)


def measure_downloads(bench: Bench, sandbox: Sandbox) -> Iterator[list[object]]:
    for extension in ("csv", "parquet", "xlsx"):
        small_peak, _ = download_rows(bench, sandbox, extension, bench.rows // 4)
        peak, cpu = download_rows(bench, sandbox, extension, bench.rows)
        path = bench.scratch / f"download.{extension}"
        command = bench.read(sandbox, "ZT", to=path, bom=extension == "csv", repeats=1)
        path.unlink()
        growth = bench.check_target(
            f"{extension}, memory growth", peak / small_peak, at_most=MAX_MEMORY_GROWTH
        )
        yield [extension, small_peak, peak, growth, cpu, cpu / command.cpu]


def run(bench: Bench) -> None:
    sys.path += [str(ROOT / "tests"), str(ROOT / "python")]
    headings = ["", "new server, s", "second visit, s"]
    with sync_playwright() as playwright, bench.sandbox(latency="20ms") as sandbox:
        browser = importlib.import_module("ui.ui_fixture").launch_chromium(playwright)
        sandbox("prepare", table="BSEG")
        bench.print_table(
            "Waits at 20 ms of latency", headings, measure_waits(bench, browser, sandbox, "demo")
        )
        add_dictionary_entries(bench, sandbox)
        label = f"{LARGE_CATALOG_SIZE:,} tables"
        bench.print_table(f"The same with {label}", headings, measure_waits(bench, browser, sandbox, label))
    with bench.sandbox(f"ZT:45:{bench.rows}:range:mixed", latency="20ms") as sandbox:
        headings = ["format", "MB at a quarter", "MB", "growth", "CPU s", "CPU to `spile read`"]
        bench.print_table(
            f"A download of {bench.rows:,} rows of 45 columns", headings, measure_downloads(bench, sandbox)
        )
