"""How each peer is started, with the best settings that its manual and trials gave."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from pathlib import Path

from bench.harness import ROOT, Sandbox, format_options
from bench.peer_readers.matrix import COLUMNS, CONNECTIONS, ERPL, Case

TABLE, KEY = "ZT", "DOCNR"
ERPL_LARGEST_BATCH = 32_768

# erpl-pyrfc rejects a reply of more than 100,000 fields, about 25 MB. This many rows fit, by their values.
ERPL_PYRFC_ROWS = {"mixed": 100_000, "sparse": 100_000, "filled": 55_000}

# saprfclib rejects a reply of more than 256 frames, about 7 MB. This many rows fit, by columns and profile.
SAPRFCLIB_ROWS = {
    "class2": {2: 100_000, 45: 19_000, 55: 19_000, 371: 4_000},
    "classic": {2: 100_000, 55: 27_000, 371: 27_000},
}
SAPRFCLIB_ROWS_BY_VALUES = {
    "sparse": {"class2": 3_500, "classic": 27_000},
    "filled": {"class2": 2_300, "classic": 16_000},
}


def get_saprfclib_rows(case: Case) -> int:
    if case.values in SAPRFCLIB_ROWS_BY_VALUES:
        return SAPRFCLIB_ROWS_BY_VALUES[case.values][case.profile]
    return SAPRFCLIB_ROWS[case.profile][case.columns]


def get_erpl_settings(case: Case) -> list[str]:
    if case.columns == COLUMNS["wide"]:
        # Its largest batch would take 12 GB.
        return [f"erpl_rfc_fetch_size={case.columns * ERPL_LARGEST_BATCH // 2}"]
    if case.columns < CONNECTIONS and case.rows > CONNECTIONS * ERPL_LARGEST_BATCH:
        # It reads columns in parallel, and needs partitions to use more connections than there are columns.
        return [f"erpl_rfc_partitions={CONNECTIONS}", f"erpl_rfc_partition_window_rows={ERPL_LARGEST_BATCH}"]
    return ["erpl_rfc_fetch_size=0"]  # no limit but the largest batch


def get_script_settings(library: str, case: Case, session_rows: int) -> dict[str, object]:
    sorts = case.profile == "class2"
    in_python = library == "saprfclib"
    et_data = sorts and in_python  # it inflates DATA seven times slower; erpl-pyrfc drops ET_DATA
    grouped = case.columns == COLUMNS["wide"] and not et_data
    largest = min(session_rows, get_saprfclib_rows(case) if in_python else ERPL_PYRFC_ROWS[case.values])
    # SAP reads skipped rows too, so pages are as few as keep the connections busy.
    small = case.rows < 1000
    pages = max(ceil(case.rows / largest), 1 if grouped or small else CONNECTIONS)
    # On class2 skipped rows also fill the session's memory, so deep pages start from a key.
    by_key = sorts and (pages > CONNECTIONS or grouped or case.rows > 1.7 * session_rows)
    return {
        "library": library,
        "rows": case.rows,
        "page_rows": min(ceil(case.rows / pages), 25_000 if by_key else largest),
        "processes": in_python and not small,
        "sorted": sorts,
        "et_data": et_data,
        "key": by_key and KEY,
    }


@dataclass(frozen=True)
class Peers:
    prefix: Path

    @staticmethod
    def set_up() -> "Peers":
        return Peers(Path(subprocess.check_output([ROOT / "dev", "env", "peers"], text=True).strip()))

    def make_module_command(self, name: str, *arguments: object) -> list[object]:
        return [self.prefix / "bin" / "python", "-m", f"bench.peer_readers.{name}", *arguments]

    def make_command(
        self, peer: str, case: Case, sandbox: Sandbox, to: Path, session_rows: int
    ) -> list[object]:
        keywords: dict[str, object] = {"table": TABLE, "to": to, "connections": CONNECTIONS}
        if peer in ERPL:
            keywords |= {"sysnr": sandbox.addresses["sysnr"], "set": get_erpl_settings(case)}
            return self.make_module_command("erpl", *format_options(keywords))
        keywords |= {"port": sandbox.addresses["port"], **get_script_settings(peer, case, session_rows)}
        return self.make_module_command("script", *format_options(keywords))

    def get_environment(self, peer: str) -> Mapping[str, str]:
        if peer not in ERPL:
            return {"OPENBLAS_NUM_THREADS": "1"}  # numpy's idle threads would count as CPU time
        libraries = next(self.prefix.glob("lib/python*/site-packages/erpl_extensions/*/v*/linux_amd64"))
        return {"LD_LIBRARY_PATH": str(libraries)}
