"""Checks the layers that docs/internals.md lists: their includes, system calls and option names."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# From the bottom up. Without its first directory, each path is the prefix of its includes.
LAYERS = [
    "include/spile",
    "src/platform",
    "src/common",
    "src/config",
    "src/rfc",
    "sandbox",
    "src/filter",
    "src/catalog",
    "src/decode",
    "src/scan",
    "src/targets/rows",
    "src/transform",
    "src/targets",
    "src/pipeline",
    "src/sql",
    "src/config/job",
    "src/runner",
    "src/publication",
    "src/api",
]
FRONT_ENDS = ["apps/cli", "apps/server", "python/binding"]
INCLUDE = re.compile(r'^#include ["<](.+)[">]', re.MULTILINE)
SYSTEM_HEADER = re.compile(
    r"(sys|net|netinet|arpa|linux)/.+|csignal|asio(/.+|\.hpp)"
    r"|(unistd|fcntl|poll|dlfcn|dirent|netdb|termios|signal|spawn|pthread|semaphore|sched|pwd|grp|glob|malloc|windows|winsock2)\.h"
)
ENVIRONMENT_ACCESS = re.compile(r"\b(getenv|setenv|putenv|environ)\b")
OPTION_LOOKUP = re.compile(r'options\w*(?:\(\))?\.(?:has|flag|text|list|number|duration|set|unset)\("')


def find_owner(path: str) -> str | None:
    """The layer or front end of a path in the tree, or of an include."""
    owners = [
        name for name in LAYERS + FRONT_ENDS if path.startswith((f"{name}/", f"{name.split('/', 1)[-1]}/"))
    ]
    return max(owners, key=len, default=None)


def is_allowed(owner: str, included: str) -> bool:
    if owner in FRONT_ENDS:
        return included in (owner, "include/spile", "src/platform")
    if included == "sandbox":
        return owner == "sandbox"
    return included in LAYERS[: LAYERS.index(owner) + 1]


def list_violations(root: Path) -> list[str]:
    violations = []
    for path in sorted(
        p for top in ("include", "src", "sandbox", *FRONT_ENDS) for p in (root / top).rglob("*.[ch]*")
    ):
        name = str(path.relative_to(root))
        owner = find_owner(name)
        if owner is None:
            violations.append(f"{name} is in no layer")
            continue
        text = path.read_text(encoding="utf-8")
        may_call_system = owner == "src/platform"
        if not may_call_system and ENVIRONMENT_ACCESS.search(text):
            violations.append(f"{name} accesses the environment, which belongs in src/platform")
        for include in INCLUDE.findall(text):
            included = find_owner(include)
            if include.startswith("..") or (included and not is_allowed(owner, included)):
                violations.append(f"{name} includes {include}")
            if not may_call_system and SYSTEM_HEADER.fullmatch(include):
                violations.append(f"{name} includes {include}, which belongs in src/platform")
        if name.startswith("src/") and not name.startswith("src/config/") and OPTION_LOOKUP.search(text):
            violations.append(f"{name} looks up an option by its name")
    return violations


if __name__ == "__main__":
    sys.exit("\n".join(list_violations(Path(sys.argv[1]) if sys.argv[1:] else ROOT)) or None)
