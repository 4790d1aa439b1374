"""Read, and its conversions to Arrow and data frames."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .records import BadRow, Notice, Report

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

    from . import _core


def _import_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        error.add_note(f"This conversion requires {name}: pip install {name}")
        raise


class _Batch:
    def __init__(self, capsules: tuple[object, object]) -> None:
        self._capsules = capsules

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._capsules


class _EagerStream:
    def __init__(self, source: _core.ReadSource, *, views: bool) -> None:
        self._capsule = source.make_eager_stream(views)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._capsule


class Read:
    """A planned read: a lazy Arrow stream, which pyarrow, Polars, pandas and DuckDB take with no copy.

    Each use reads all its rows from SAP, in no fixed order. The report and the rejects are the latest use's.
    """

    def __init__(self, source: _core.ReadSource, *, is_query: bool = False) -> None:
        self._source = source
        self._is_query = is_query

    def __arrow_c_schema__(self) -> object:
        return self._source.schema()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import signal

        # If the program has its own SIGINT handler, Ctrl-C does not cancel the stream.
        return self._source.make_lazy_stream(signal.getsignal(signal.SIGINT) is signal.default_int_handler)

    def __iter__(self) -> Iterator[pyarrow.RecordBatch]:
        """The batches as they arrive. Leaving the loop stops the work in SAP."""
        record_batch = _import_library("pyarrow").record_batch
        batches = self._source.start()
        while capsules := batches.next():
            yield record_batch(_Batch(capsules))

    @property
    def schema(self) -> pyarrow.Schema:
        return _import_library("pyarrow").schema(self)

    def to_arrow(self) -> pyarrow.Table:
        return (
            _import_library("pyarrow")
            .RecordBatchReader.from_stream(_EagerStream(self._source, views=False))
            .read_all()
        )

    def to_polars(self) -> polars.DataFrame:
        frame_class = _import_library("polars").DataFrame
        frame: polars.DataFrame = frame_class(_EagerStream(self._source, views=not self._is_query))
        return frame

    def to_pandas(self, **options: Any) -> pandas.DataFrame:
        """Columns are backed by Arrow, which keeps amounts exact. The options go to pyarrow."""
        options.setdefault("types_mapper", _import_library("pandas").ArrowDtype)
        return self.to_arrow().to_pandas(**options)

    def explain(self) -> str:
        """Describes the plan, without reading rows."""
        return self._source.explain()

    def cancel(self) -> None:
        """From any thread: stops the current use, which raises Cancelled."""
        self._source.cancel()

    @property
    def report(self) -> Report:
        return self._source.report()

    @property
    def rejects(self) -> list[BadRow]:
        """The first 1,000 bad rows. The option `rejects` lists all in a file."""
        return self._source.rejects()

    @property
    def notices(self) -> list[Notice]:
        """The first 1,000."""
        return self._source.notices()

    def __repr__(self) -> str:
        if self._is_query:
            return "<spile.Read of a query>"
        report = self.report
        return f"<spile.Read of {report.table}{' where ' if report.condition else ''}{report.condition}>"
