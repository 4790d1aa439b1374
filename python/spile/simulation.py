"""The sandbox: a simulated SAP system to test pipelines on."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

from ._values import format_value, to_keywords
from .errors import UsageError
from .system import System, connect

if TYPE_CHECKING:
    from . import _core


class SandboxControl(ABC):
    """Gives a sandbox its addresses as attributes, and its commands as methods.

    box.create("ZT", fields=[{"name": "ID", "type": "NUMC", "length": 4, "key": True}])
    box.insert("ZT", rows=[{"ID": 1}])
    box.inject("ZT", fault="drop", skip=2)
    box.counters()["rows_returned"]
    """

    url: str

    def __init__(self, addresses: str, password: str) -> None:
        import json

        vars(self).update(json.loads(addresses))
        self.password = password
        self.env = {"SAP_PASSWD": password}

    @abstractmethod
    def _send_command(self, line: str) -> str: ...

    @abstractmethod
    def close(self) -> None: ...

    def command(self, do: str, table: str | None = None, **arguments: Any) -> Any:
        import json

        if table is not None:
            arguments["table"] = table
        response = json.loads(self._send_command(json.dumps({"do": do, **arguments}, default=format_value)))
        if "error" in response:
            raise UsageError(response["error"])
        return response["result"]

    def __getattr__(self, do: str) -> Any:
        if do.startswith("_"):
            raise AttributeError(do)
        return lambda table=None, **arguments: self.command(do, table, **arguments)

    def connect(self, **options: Any) -> System:
        return connect(self.url, password=self.password, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()


class Sandbox(SandboxControl):
    """A sandbox in this process. Other processes reach it at `url`, with `env` in their environment."""

    def __init__(self, server: _core.Sandbox) -> None:
        super().__init__(server.addresses(), server.password())
        self._server: _core.Sandbox | None = server

    def _send_command(self, line: str) -> str:
        if self._server is None:
            raise UsageError("this sandbox is closed", "use it inside its `with` block")
        return self._server.execute(line)

    def close(self) -> None:
        self._server = None


def sandbox(profile: str | None = None, **options: Any) -> Sandbox:
    """Starts a sandbox on a free port, with the options of `spile sandbox`. Use it as a context manager."""
    import spile._core as core

    return Sandbox(core.Sandbox(to_keywords({"profile": profile, "port": 0, **options})))
