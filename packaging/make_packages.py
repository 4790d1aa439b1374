"""Makes the wheels, the conda package and the archive for Linux from a build: BUILD ENVIRONMENT DIST."""

import hashlib
import json
import os
import platform
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bundle import MARIADB_PLUGIN_PATHS, ROOT, Environment, report_sizes, run
from wheel_libraries import install_targets

MACHINE = platform.machine()
GLIBC = "2.28"  # of the sysroot in env/build.yml
WHEEL_PLATFORM = f"manylinux_{GLIBC.replace('.', '_')}_{MACHINE}"
RELATIVE_LIB_PATHS = {"/lib": "$ORIGIN/../lib"}
# These keep their interface within a major version; the rest only within a minor one.
SEMVER_PACKAGES = {"libcurl", "libpq", "libsqlite", "libzlib", "openssl"}


def install(build: Path, prefix: Path) -> list[Path]:
    """Returns the binaries."""
    run("cmake", "--install", build, "--prefix", prefix)
    files = [prefix / "bin" / "spile", *(prefix / "lib").rglob("*.so*")]
    return [file for file in files if not file.is_symlink()]


def make_rpath(file: Path, prefix: Path) -> str:
    return "$ORIGIN/" + os.path.relpath(prefix / "lib", file.parent)


def make_core_wheel(dist: Path) -> None:
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    run(*pip, f"--config-settings=wheel.tags=cp312-abi3-{WHEEL_PLATFORM}", "--wheel-dir", dist, ROOT)


def make_targets_wheel(
    build: Path, environment: Environment, staging_directory: Path, version: str, dist: Path
) -> None:
    """The wheel behind the extra `targets`. It has no Python code, and adds files to the package `spile`."""
    root = staging_directory / "wheel"
    install_targets(environment, build, root / "spile")
    info = root / f"spile_targets-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(
        f"Metadata-Version: 2.4\nName: spile-targets\nVersion: {version}\n"
        "Summary: The targets, jobs, SQL engine and server of Spile\n"
        f"License-Expression: Apache-2.0\nRequires-Dist: spile=={version}\n"
    )
    (info / "WHEEL").write_text(
        f"Wheel-Version: 1.0\nGenerator: spile\nRoot-Is-Purelib: false\nTag: py3-none-{WHEEL_PLATFORM}\n"
    )
    run(sys.executable, "-m", "wheel", "pack", root, "--dest-dir", dist)


def make_archive(
    build: Path, environment: Environment, staging_directory: Path, version: str, dist: Path
) -> None:
    prefix = staging_directory / f"spile-{version}-linux-{MACHINE}"
    binaries = install(build, prefix)
    for excluded in (prefix / "include", prefix / "lib" / "cmake"):
        shutil.rmtree(excluded)
    lib = environment.prefix / "lib"
    clients, plugins = environment.get_database_clients(), environment.get_mariadb_plugins()
    libraries = clients | environment.get_transitive_libraries([*binaries, *clients, *plugins])
    client_paths = {"/lib/mariadb": "$ORIGIN/../lib", **RELATIVE_LIB_PATHS}  # all are copied into lib/
    for file in binaries:
        environment.copy_relocated(file, file, make_rpath(file, prefix), client_paths)
    for library in libraries:
        environment.copy_relocated(library, prefix / "lib" / library.name, "$ORIGIN", MARIADB_PLUGIN_PATHS)
    for plugin in plugins:
        environment.copy_relocated(plugin, prefix / "lib" / plugin.relative_to(lib), "$ORIGIN/../..")
    environment.write_licenses(libraries, prefix / "share" / "doc" / "spile" / "licenses")
    run(
        "tar",
        "-czf",
        dist / f"{prefix.name}.tar.gz",
        "--owner=0",
        "--group=0",
        "-C",
        staging_directory,
        prefix.name,
    )


def make_requirement(name: str, version: str) -> str:
    major, minor = map(int, version.split(".")[:2])
    if name == "libstdcxx":
        return f"{name} >={major}"
    if name in ("libduckdb", "libprotobuf") or name.startswith(("aws-", "azure-")):
        # Their ABI changes with any release.
        return f"{name} =={version}"
    return f"{name} >={version},<{major + 1 if name in SEMVER_PACKAGES else f'{major}.{minor + 1}'}.0a0"


def make_path_entry(file: Path, prefix: Path) -> dict[str, str | int]:
    return {
        "_path": str(file.relative_to(prefix)),
        "path_type": "softlink" if file.is_symlink() else "hardlink",
        "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        "size_in_bytes": file.stat().st_size,
    }


def make_conda(
    build: Path, environment: Environment, staging_directory: Path, version: str, dist: Path
) -> None:
    prefix = staging_directory / "conda"
    binaries = install(build, prefix)
    # Flight's packages cannot be installed beside the other dependencies, as env/flight.txt explains. Their
    # libraries are in a directory of their own, where they replace no file of another package.
    bundled = set(filter(environment.is_flight_library, environment.get_transitive_libraries(binaries)))
    libraries = environment.get_database_clients()
    for file in [*binaries, *bundled]:
        libraries |= set(environment.get_direct_libraries(file)) - bundled
        copy = prefix / "lib" / "spile" / file.name if file in bundled else file
        rpath = make_rpath(copy, prefix)
        environment.copy_relocated(file, copy, f"{rpath}/spile:{rpath}", RELATIVE_LIB_PATHS)
    environment.write_licenses(bundled, prefix / "share" / "doc" / "spile" / "licenses")
    depends = sorted(
        {make_requirement(p["name"], p["version"]) for p in map(environment.find_package, libraries)}
    )
    paths = [make_path_entry(file, prefix) for file in sorted(prefix.rglob("*")) if file.is_file()]
    index = {
        "name": "spile",
        "version": version,
        "build": "0",
        "build_number": 0,
        "depends": [f"__glibc >={GLIBC}", *depends],
        "license": "Apache-2.0",
        "subdir": "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}",
        "timestamp": int(time.time() * 1000),
    }
    info = prefix / "info"
    info.mkdir()
    (info / "index.json").write_text(json.dumps(index, indent=2))
    (info / "paths.json").write_text(json.dumps({"paths": paths, "paths_version": 1}, indent=2))
    (info / "files").write_text("".join(f"{path['_path']}\n" for path in paths))
    run("cph", "create", prefix, f"spile-{version}-0.conda", "--out-folder", dist)
    # Installing a package from a file brings none of what it depends on.
    (dist / "conda-requirements.txt").write_text("".join(f"{line}\n" for line in depends))


def list_linux_packages(dist: Path) -> set[Path]:
    return {*dist.iterdir()} - {*dist.glob("*-win*")}


def main(build: Path, prefix: Path, dist: Path) -> None:
    version = run(build / "spile", "--version").split()[-1]
    environment = Environment(prefix)
    dist.mkdir(exist_ok=True)
    for outdated in list_linux_packages(dist):
        outdated.unlink()
    with tempfile.TemporaryDirectory() as staging_directory, ThreadPoolExecutor() as pool:
        arguments = (build, environment, Path(staging_directory), version, dist)
        # Compression is single-threaded, and takes most of the time.
        futures = [pool.submit(make, *arguments) for make in (make_archive, make_conda, make_targets_wheel)]
        make_core_wheel(dist)
        for future in futures:
            future.result()
    report_sizes(list_linux_packages(dist))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
