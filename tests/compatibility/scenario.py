"""The SAP rows and the commands from which the fixtures were written."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jobs.helpers import Workspace

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"
JOB_DIRECTORY = Path(__file__).parent / "jobs"
SCALES = ["stored", "real"]
CLOCK = "20260310120000"
ROW_COUNT = 90
FIELDS = (
    "MANDT CLNT 3 key; ID NUMC 6 key; KUNNR CHAR 10 conversion_exit=ALPHA; ERDAT DATS 8; AEDAT DATS 8; "
    "NETWR CURR 13,2 ref_table=ZORDER ref_field=WAERK; WAERK CUKY 5"
)
CUSTOMERS = ["0000000042", "0000000043", "43", "0000000044", "0000000045"]
RECENT = "ERDAT >= '2026-01-01'"
COMMON_OPTIONS: dict[str, Any] = {"sap": "prod", "state": "state"}
STOPPED_READ: dict[str, Any] = {
    **COMMON_OPTIONS,
    "to": "out/stopped.parquet",
    "where": RECENT,
    "resume": True,
    "resume_within": "36500d",
    "page_rows": 10,
}
# These two leave no state.
DATASET_APPEND: dict[str, Any] = {**COMMON_OPTIONS, "to": "out/appended/", "mode": "append"}
TABLE_MERGE: dict[str, Any] = {**COMMON_OPTIONS, "to": "sqlite:copy.db", "table": "merged", "mode": "merge"}


def make_order(number: int, created: str) -> dict[str, Any]:
    return {
        "ID": number,
        "KUNNR": CUSTOMERS[number % len(CUSTOMERS)],
        "ERDAT": created,
        "NETWR": f"{number * 25}.50",
        "WAERK": ["EUR", "JPY", "KWD"][number % 3],
    }


def prepare_workspace(workspace: Workspace) -> None:
    """Fills ZORDER and names the connection `prod`, since state is keyed by that name."""
    workspace.create_table("ZORDER", FIELDS)
    orders = [make_order(n, "20251215" if n % 4 == 0 else "20260115") for n in range(1, ROW_COUNT + 1)]
    workspace.sandbox.insert("ZORDER", rows=orders)
    connections = workspace.directory / "connections.toml"
    connections.write_text(
        f'[prod]\nashost = "127.0.0.1"\ngwserv = {workspace.sandbox.port}\nclient = "100"\nuser = "DEMO"\n'
    )
    workspace.env["SPILE_CONNECTIONS_FILE"] = str(connections)
