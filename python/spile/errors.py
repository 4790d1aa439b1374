"""Spile's exceptions. Branch on the class or on attributes, never on the message text."""

import builtins
import os
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .reports import RunReport


class Error(Exception):
    """Base class: the problem and, if one is known, its remedy. Neither contains a secret."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}; {remedy}" if remedy else problem)
        self.problem = problem
        self.remedy = remedy


class UsageError(Error, ValueError):
    """An option, name or condition is invalid, or the request cannot be executed exactly."""


class ConnectionError(Error, builtins.ConnectionError):
    """The connection to SAP could not be opened or was lost."""

    retryable: bool = False


class LogonError(Error):
    """SAP rejected the logon. Do not retry: failed attempts lock the user."""


class AuthorizationError(Error):
    """The user lacks an authorization. The remedy names the authorization object and value to request."""


class ServerError(Error):
    """A function module failed in SAP, with the exception or runtime error `name`."""

    name: str = ""


class DataError(Error):
    """Rows could not be read exactly."""


class TargetError(Error):
    """A file or database could not be written. It keeps its old content."""


class JobError(Error):
    """Entries of a job failed. The others have run, and `report` describes all."""

    report: "RunReport"


class Cancelled(Error):
    """The read was cancelled, or the system closed during a read or a copy."""


class DataWarning(UserWarning):
    """A run left rows out as its options allowed, changed a value, or has another warning on its data."""


def _warn(text: str) -> None:
    warnings.warn(text, DataWarning, skip_file_prefixes=(os.path.dirname(__file__) + os.sep,))
