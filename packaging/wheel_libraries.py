"""Installs Spile's binaries into the Python package, with private copies of their libraries.

Each library and each of its symbols gets a unique name. The process may have another libstdc++, OpenSSL,
Arrow or DuckDB, from other packages or from Python itself, and the two must not conflict.

Usage: wheel_libraries.py ENVIRONMENT BUILD PACKAGE_DIRECTORY core|all
"""

import hashlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from bundle import MARIADB_PLUGIN_PATHS, ROOT, Environment, get_needed_libraries, run

# The C functions of the database clients keep their names, since the targets resolve them with dlsym().
CLIENT_FUNCTION_PREFIXES = ("duckdb_", "PQ", "mysql_", "mariadb_", "SQL")


@cache
def compute_source_hash() -> str:
    sources = sorted([*ROOT.glob("include/**/*.h*"), *ROOT.glob("src/**/*.?pp")])
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]


def make_private_name(name: str) -> str:
    if name.startswith("libspile.so"):
        # The modules use the core's internal ABI. With this name, those of another revision fail to load.
        return f"libspile-{compute_source_hash()}.so"
    return name if name.startswith("libspile_") else name.replace(".so", "-spile.so", 1)


def list_symbols(environment: Environment, file: Path, *options: str) -> list[str]:
    """Returns the dynamic symbols, as NAME or NAME@VERSION."""
    listing = run(environment.find_tool("nm"), "--dynamic", *options, file)
    return [name for *_, kind, name in map(str.split, listing.splitlines()) if kind != "A"]


def install_binaries(
    environment: Environment, destinations: dict[Path, Path], libraries: set[Path], library_directory: Path
) -> None:
    """Copies each key of `destinations` to its value, linked to the private copies of `libraries`."""
    exported_symbols = {
        symbol.split("@")[0]
        for library in libraries
        for symbol in list_symbols(environment, library, "--defined-only")
        if not symbol.startswith(CLIENT_FUNCTION_PREFIXES)
    }
    library_names = {library.name for library in libraries}
    path_map = {
        f"/{client.relative_to(environment.prefix)}": f"$ORIGIN/{make_private_name(client.name)}"
        for client in environment.get_database_clients()
    }

    def install_binary(source: Path, destination: Path) -> None:
        rpath = "$ORIGIN/" + os.path.relpath(library_directory, destination.parent)
        copy = destination.with_name(destination.name + ".tmp")
        environment.copy_relocated(source, copy, rpath, {**path_map, **MARIADB_PLUGIN_PATHS})
        # Unlike DT_RUNPATH, DT_RPATH takes precedence over LD_LIBRARY_PATH.
        run("patchelf", "--force-rpath", "--set-rpath", rpath, copy)
        if destination.parent == library_directory:
            run("patchelf", "--set-soname", destination.name, copy)
        replacements = [
            word
            for name in get_needed_libraries(copy)
            if name in library_names or name.startswith("libspile.so")
            for word in ("--replace-needed", name, make_private_name(name))
        ]
        if replacements:
            run("patchelf", *replacements, copy)
        symbols = {s.split("@")[0] for s in list_symbols(environment, source) if "@GLIBC_" not in s}
        with tempfile.NamedTemporaryFile("w") as symbol_map:
            symbol_map.writelines(f"{name} spile_{name}\n" for name in sorted(symbols & exported_symbols))
            symbol_map.flush()
            run("patchelf", "--rename-dynamic-symbols", symbol_map.name, copy)
        copy.replace(destination)

    def is_current(source: Path, destination: Path) -> bool:
        # The ctime, since conda preserves the mtime of a package's files.
        changed_at = max(source.stat().st_ctime, Path(__file__).stat().st_mtime)
        return source in libraries and destination.exists() and destination.stat().st_mtime > changed_at

    pending = {source: copy for source, copy in destinations.items() if not is_current(source, copy)}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(install_binary, pending.keys(), pending.values()))


def list_core_binaries(build: Path) -> list[Path]:
    names = ["python/_core.abi3.so", "spile", "libspile.so", "libspile_sandbox.so", "libspile_http.so"]
    return [build / name for name in names]


def install_core(environment: Environment, build: Path, package: Path) -> None:
    extension, command, *own_libraries = binaries = list_core_binaries(build)
    libraries = environment.get_transitive_libraries(binaries)
    for outdated in package.glob("libs/libspile-*.so"):
        outdated.unlink()
    destinations = {
        file: package / "libs" / make_private_name(file.name) for file in [*own_libraries, *libraries]
    }
    destinations |= {extension: package / extension.name, command: package / "bin" / command.name}
    install_binaries(environment, destinations, libraries, package / "libs")
    environment.write_licenses(libraries, package / "libs" / "licenses")


def install_targets(environment: Environment, build: Path, package: Path) -> None:
    """Installs the modules beside the core library, with those libraries that the core wheel lacks."""
    modules = [build / f"libspile_{name}.so" for name in ("pipeline", "cloud", "sql_engine", "ui", "server")]
    clients, plugins = environment.get_database_clients(), environment.get_mariadb_plugins()
    core_libraries = environment.get_transitive_libraries(list_core_binaries(build))
    libraries = clients | environment.get_transitive_libraries([*modules, *clients, *plugins])
    added_libraries = libraries - core_libraries
    destinations = {
        file: package / "libs" / make_private_name(file.name) for file in [*modules, *added_libraries]
    }
    destinations |= {plugin: package / "libs" / "mariadb" / "plugin" / plugin.name for plugin in plugins}
    install_binaries(environment, destinations, libraries | core_libraries, package / "libs")
    environment.write_licenses(added_libraries, package / "libs" / "licenses-targets")


def main(prefix: Path, build: Path, package: Path, parts: str) -> None:
    install_core(Environment(prefix), build, package)
    if parts == "all":
        install_targets(Environment(prefix), build, package)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
