"""Moves state of format 1 to another root directory.

State files are named by hashes of absolute paths, and a checkpoint holds one. This recomputes those hashes as
version 0.1.0 did, and fails unless it first reproduces the stored ones.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from compatibility.scenario import RECENT, STOPPED_READ

# The root directory for which the committed fixtures are keyed.
FIXTURE_ROOT = Path("/fixture")
COLUMNS = [
    "MANDT CLNT 3 true",
    "ID NUMC 6 true",
    "KUNNR CHAR 10 false",
    "ERDAT DATS false",
    "AEDAT DATS false",
    "NETWR CURR 13,2 false",
    "WAERK CUKY 5 false",
]
CHECKPOINT_OPTIONS = (
    "mode delete-where window from until step today changed-by changed-with changed-docs overlap change-zone "
    "full any-order set parameters result count-parameter offset-parameter first-offset from-parameter "
    "until-parameter"
)
DEFAULTS = {"mode": ["replace"], "overlap": ["30m"], "change-zone": ["any"], "first-offset": ["0"]}
JOB_OPTIONS = {"mode": ["merge"], "today": ["2026-03-10"], "changed-by": ["ERDAT", "AEDAT"]}


def hash_texts(texts: Iterable[str]) -> str:
    return hashlib.sha256("".join(f"{len(text.encode())}:{text}" for text in texts).encode()).hexdigest()[:32]


def hash_checkpoint(target: str, scale: str, options: dict[str, list[str]]) -> str:
    condition = [f"3 5 false 0 {hash_texts(['20260101'])}", "ERDAT"]
    values = ["", "EXACT", "", "TRUE" if scale == "real" else "", "", "EMPTY", "REJECT"]
    others = [hash_texts({**DEFAULTS, **options}.get(name, [])) for name in CHECKPOINT_OPTIONS.split()]
    scope = hash_texts(["prod", "SBX", "100", "ZORDER", *condition, *COLUMNS, *values, *others])
    return hash_texts([scope, target, ""])


def identify_file(root: Path, name: str) -> str:
    return f"{root / name}/"


def locate_checkpoints(root: Path, scale: str) -> list[tuple[list[str], str]]:
    """The directory names and the fingerprint of the stopped read and of the stopped job."""
    file = identify_file(root, STOPPED_READ["to"])
    job = hash_texts([str(root / "stopped.toml"), hash_texts([]), "", "2026-03-10"])
    return [
        ([hash_texts([file, "ZORDER", RECENT, "", "", "", ""])], hash_checkpoint(file, scale, {})),
        (
            [job, hash_texts([job, "ZORDER"])],
            hash_checkpoint(f"{root / 'stopped.db'} main.ZORDER", scale, JOB_OPTIONS),
        ),
    ]


def relocate_state(state_directory: Path, scale: str, old_root: Path, new_root: Path) -> None:
    for path in list(state_directory.glob("targets/*.json")):
        target = json.loads(path.read_text())["target"]
        assert path.stem == hash_texts([identify_file(old_root, target)])
        path.rename(path.with_stem(hash_texts([identify_file(new_root, target)])))
    pairs = zip(locate_checkpoints(old_root, scale), locate_checkpoints(new_root, scale), strict=True)
    for (old_names, old_fingerprint), (new_names, new_fingerprint) in pairs:
        directory = state_directory / "checkpoints"
        for old_name, new_name in zip(old_names, new_names, strict=True):
            directory = (directory / old_name).rename(directory / new_name)
        path = directory / "checkpoint.json"
        assert old_fingerprint in path.read_text()
        path.write_text(path.read_text().replace(old_fingerprint, new_fingerprint))
