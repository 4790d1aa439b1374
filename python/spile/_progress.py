"""A one-line progress display for a terminal or a notebook, called by the compiled module."""

import os
import sys
from typing import Any


def _get_notebook_display() -> Any:
    """IPython's display module, if a kernel is running this."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return sys.modules.get("IPython.display") if hasattr(shell, "kernel") else None


def _make_display_id(display: int) -> str:
    return f"spile-{os.getpid()}-{display}"


def should_show(progress: bool | None) -> bool:
    """By default, progress shows in a notebook and on a terminal."""
    if progress is not None:
        return bool(progress)
    return _get_notebook_display() is not None or (sys.stderr is not None and sys.stderr.isatty())


def show(display: int, first: bool, table: str, rows: int, seconds: float) -> None:
    line = f"{table}: {rows:,} rows, {rows / seconds:,.0f} rows/s, {seconds:.0f} s"
    if notebook := _get_notebook_display():
        notebook.display(
            {"text/plain": line}, raw=True, display_id=_make_display_id(display), update=not first
        )
    else:
        print(f"\r{line}\033[K", end="", file=sys.stderr, flush=True)


def clear(display: int) -> None:
    if notebook := _get_notebook_display():
        notebook.display({"text/plain": ""}, raw=True, display_id=_make_display_id(display), update=True)
    else:
        print("\r\033[K", end="", file=sys.stderr, flush=True)
