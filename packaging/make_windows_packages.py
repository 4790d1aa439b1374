"""Makes the wheel and the zip archive for Windows from a finished build: BUILD ENVIRONMENTS DIST."""

import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from bundle import ROOT, Environment, copy_license_texts, report_sizes, run
from scikit_build_core.build import prepare_metadata_for_build_wheel

PROGRAMS = ["spile.exe", "spile_rollback.exe"]
EXTENSION = "_core.pyd"
# Every copy of these serves all programs, and their signatures forbid a change.
MICROSOFT_RUNTIME = re.compile(r"(vcruntime|msvcp)140.*")
SYSTEM_RUNTIME = re.compile(r"api-ms-.*|ucrtbase\.dll")
# The packages of env/build.yml that have the licences of the libraries from other sources.
OTHER_LIBRARIES = [
    "libduckdb.so",
    "libfmt.so",
    "libpugixml.so",
    "libsimdutf.so",
    "libsnappy.so",
    "libcurl.so",
    "libbrotlidec.so",
    "libicuuc.so",
    "libnghttp2.so",
    "libpsl.so",
    "libssh2.so",
]


class WindowsBuild:
    def __init__(self, build: Path, environments: Path) -> None:
        self._build = build
        self._environments = environments
        self._tools = environments / "mingw" / "bin"
        self._duckdb = environments / "win64-duckdb" / "duckdb.dll"
        self._available = {
            file.name.lower(): file
            for file in (environments / "win64" / "Library" / "bin").glob("*.dll")
            if not SYSTEM_RUNTIME.fullmatch(file.name)
        }
        self._curl_libraries = {*(environments / "win64-curl" / "pycurl.libs").glob("*.dll")}
        self._available |= {file.name.lower(): file for file in self._curl_libraries}
        (self._available["libcurl.dll"],) = (f for f in self._curl_libraries if f.name.startswith("libcurl"))

    def _list_libraries(self, binary: Path) -> dict[str, Path]:
        """The bundled libraries that `binary` imports, by the name that it uses."""
        names = run(self._tools / "delvewheel", "needed", binary).split()
        return {name: self._available[name.lower()] for name in names if name.lower() in self._available}

    def install(self, directory: Path) -> None:
        """Copies all binaries. A process has one DLL of a name, so each library gets a private name."""
        own = [self._build / name for name in [*PROGRAMS, EXTENSION]] + [*self._build.glob("libspile*.dll")]
        pending = [*own, self._duckdb]
        libraries: set[Path] = set()
        directory.mkdir(parents=True)
        while pending:
            source = pending.pop()
            copy = directory / (make_private_name(source) if source in libraries else source.name)
            shutil.copyfile(source, copy)
            if source in own or re.match(r"lib(stdc|gcc)", source.name):  # built by MinGW
                run(self._tools / "x86_64-w64-mingw32-strip", copy)
            imports = self._list_libraries(source)
            changes = [
                word
                for name, library in imports.items()
                if not MICROSOFT_RUNTIME.fullmatch(library.name)
                for word in ("-change", name, make_private_name(library))
            ]
            if changes:
                run(self._tools / "delvewheel", "replace-needed", *changes, copy)
            pending += set(imports.values()) - libraries
            libraries |= set(imports.values())
        self._write_licenses(libraries - self._curl_libraries, directory / "licenses")

    def _write_licenses(self, libraries: set[Path], directory: Path) -> None:
        Environment(self._environments / "win64").write_licenses(libraries, directory)
        linux = Environment(self._environments / "build")
        for name in OTHER_LIBRARIES:
            copy_license_texts(linux.find_package(linux.prefix / "lib" / name), directory)
        shutil.copy(ROOT / "LICENSE", directory)


def make_private_name(library: Path) -> str:
    return library.name if MICROSOFT_RUNTIME.fullmatch(library.name) else f"{library.stem}-spile.dll"


def make_wheel(binaries: Path, root: Path, dist: Path) -> str:
    """Returns the version."""
    shutil.copytree(ROOT / "python" / "spile", root / "spile", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(binaries, root / "spile", dirs_exist_ok=True)
    info = root / prepare_metadata_for_build_wheel(str(root))
    (info / "WHEEL").write_text(
        "Wheel-Version: 1.0\nGenerator: spile\nRoot-Is-Purelib: false\nTag: cp312-abi3-win_amd64\n"
    )
    with (info / "entry_points.txt").open("a") as entry_points:
        entry_points.write("\n[console_scripts]\nspile = spile.__main__:run_command\n")
    run(sys.executable, "-m", "wheel", "pack", root, "--dest-dir", dist)
    return info.stem.removeprefix("spile-")


def make_archive(binaries: Path, version: str, dist: Path) -> None:
    directory = binaries.rename(binaries.with_name(f"spile-{version}-windows-x86_64"))
    (directory / EXTENSION).unlink()
    shutil.copytree(ROOT / "docs", directory / "docs")
    shutil.make_archive(str(dist / directory.name), "zip", directory.parent, directory.name)


def main(build: Path, environments: Path, dist: Path) -> None:
    os.chdir(ROOT)  # for pyproject.toml
    dist.mkdir(exist_ok=True)
    for outdated in dist.glob("*-win*"):
        outdated.unlink()
    with tempfile.TemporaryDirectory() as staging_directory:
        binaries = Path(staging_directory, "binaries")
        WindowsBuild(build, environments).install(binaries)
        make_archive(binaries, make_wheel(binaries, Path(staging_directory, "wheel"), dist), dist)
    report_sizes(dist.glob("*-win*"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
