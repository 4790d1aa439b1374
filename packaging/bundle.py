"""Copies shared libraries out of the build environment, so that they work on a machine without it."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"
# One process must have one unwinder, and every system has this one.
SYSTEM_LIBRARIES = {"libgcc_s.so.1"}
MARIADB_PLUGIN_PATHS = {"/lib/mariadb": "$ORIGIN/mariadb"}


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def get_needed_libraries(file: Path) -> list[str]:
    return run("patchelf", "--print-needed", file).split()


def copy_license_texts(package: dict[str, Any], directory: Path) -> None:
    if (texts := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
        shutil.copytree(texts, directory / package["name"], dirs_exist_ok=True)


def report_sizes(files: Iterable[Path]) -> None:
    for file in sorted(files):
        print(f"{file.stat().st_size / 1e6:6.1f} MB  {os.path.relpath(file)}")


class Environment:
    """A conda environment of libraries."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        # ./dev installs the packages of env/flight.txt there, and copies their libraries into `prefix`.
        self._flight_prefix = prefix.parent / "flight"

    def find_tool(self, name: str) -> Path:
        return next(self.prefix.glob(f"bin/*-linux-gnu-{name}"))

    def get_database_clients(self) -> set[Path]:
        """The libraries that a target loads with dlopen()."""
        names = ["libduckdb.so", "libpq.so.5", "mariadb/libmariadb.so.3", "libodbc.so.2"]
        return {self.prefix / "lib" / name for name in names}

    def get_mariadb_plugins(self) -> set[Path]:
        return set(self.prefix.glob("lib/mariadb/plugin/*.so"))

    def is_flight_library(self, library: Path) -> bool:
        return (self._flight_prefix / "lib" / library.name).exists()

    @cached_property
    def _owners(self) -> dict[str, dict[str, Any]]:
        records = [*self.prefix.glob("conda-meta/*.json"), *self._flight_prefix.glob("conda-meta/*.json")]
        packages = (json.loads(path.read_text()) for path in records)
        return {file: package for package in packages for file in package["files"]}

    def find_package(self, library: Path) -> dict[str, Any]:
        return self._owners[str(library.resolve().relative_to(self.prefix.resolve()))]

    def get_direct_libraries(self, file: Path) -> list[Path]:
        """Those that it needs directly, and that are not the system's."""
        found = (
            self.prefix / "lib" / name for name in get_needed_libraries(file) if name not in SYSTEM_LIBRARIES
        )
        return [library for library in found if library.exists()]

    def get_transitive_libraries(self, files: Iterable[Path]) -> set[Path]:
        found: set[Path] = set()
        pending = list(files)
        while pending:
            new = set(self.get_direct_libraries(pending.pop())) - found
            found |= new
            pending += new
        return found

    def copy_relocated(
        self, source: Path, target: Path, rpath: str, path_map: dict[str, str] | None = None
    ) -> None:
        """Copies a binary, sets its `rpath`, and rewrites the embedded paths of this environment.

        `path_map` maps paths relative to the environment's prefix to new ones. Others are rebased onto /.
        """
        target.parent.mkdir(parents=True, exist_ok=True)
        if source != target:
            shutil.copy(source, target)
        run(self.find_tool("strip"), "--strip-unneeded", target)
        run("patchelf", "--set-rpath", rpath, target)
        content = target.read_bytes()
        trust = {"/ssl/cacert.pem": CA_BUNDLE, "/ssl/cert.pem": CA_BUNDLE, "/ssl/certs": "/etc/ssl/certs"}
        new_paths = {
            f"{self.prefix}{suffix}": new for suffix, new in {**trust, **(path_map or {}), "": "/"}.items()
        }
        for old_path, new_path in {**new_paths, str(self._flight_prefix): "/"}.items():
            old = old_path.encode()
            # The length must be preserved. A longer path fits only where conda has padded the string.
            new = new_path.encode().replace(b"/", b"/" * (1 + max(len(old) - len(new_path), 0)), 1)
            content = content.replace(old.ljust(len(new), b"\0"), new)
        target.write_bytes(content)

    def write_licenses(self, libraries: Iterable[Path], directory: Path) -> None:
        """Lists the packages that the libraries come from, with their licences."""
        packages = {package["name"]: package for package in map(self.find_package, libraries)}
        directory.mkdir(parents=True, exist_ok=True)
        lines = ["These libraries are conda-forge's builds. Their recipes name the sources.\n"]
        for name, package in sorted(packages.items()):
            lines.append(f"{name} {package['version']} ({package['build']}): {package.get('license')}")
            copy_license_texts(package, directory)
        (directory / "LIBRARIES.txt").write_text("\n".join(lines) + "\n")
