"""Runs clang-tidy on each translation unit of a finished build, unless it passed with the same inputs."""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@cache
def hash_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def get_project_inputs(build: Path) -> dict[Path, list[Path]]:
    """For each object file, the files of this project that went into it."""
    listing = subprocess.run(["ninja", "-t", "deps"], cwd=build, capture_output=True, text=True, check=True)
    inputs: dict[Path, list[Path]] = {}
    for block in listing.stdout.strip().split("\n\n"):
        head, *lines = block.splitlines()
        paths = (Path(os.path.normpath(build / line.strip())) for line in lines)
        inputs[build / head.split(": #")[0]] = sorted(
            path for path in paths if path.is_relative_to(ROOT) and not path.is_relative_to(build)
        )
    return inputs


def main() -> int:
    build, toolchain, passed, *only = (Path(argument).resolve() for argument in sys.argv[1:])
    passed.mkdir(exist_ok=True)
    inputs = get_project_inputs(build)
    command = [
        "clang-tidy",
        "--quiet",
        f"-p={build}",
        f"--extra-arg=--gcc-install-dir={next(toolchain.glob('lib/gcc/*/*/crtbegin.o')).parent}",
        f"--extra-arg=--sysroot={next(toolchain.glob('*/sysroot'))}",
        f"--extra-arg=-isystem{toolchain / 'include'}",
        "--extra-arg=-Wno-unknown-warning-option",
        "--extra-arg=-Wno-error",
    ]

    def check(unit: dict[str, str]) -> bool:
        files = [ROOT / ".clang-tidy", *inputs[build / unit["output"]]]
        stamp = passed / hashlib.sha256(b"".join(map(hash_file, files))).hexdigest()
        if stamp.exists():
            return True
        result = subprocess.run([*command, unit["file"]], capture_output=True, text=True)
        if result.returncode == 0:
            stamp.touch()
        else:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    units = json.loads((build / "compile_commands.json").read_text())
    units = [
        unit
        for unit in units
        if any(
            path.is_relative_to(root) for path in inputs[build / unit["output"]] for root in only or [ROOT]
        )
    ]
    with ThreadPoolExecutor(int(os.environ.get("SPILE_JOBS", os.cpu_count() or 1))) as pool:
        results = list(pool.map(check, units))
    print(f"clang-tidy: {results.count(True)} of {len(results)} translation units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
