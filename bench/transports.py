"""What encryption costs the client, against plain RFC on the same rows."""

import ctypes
import os
import sys
import time
from collections.abc import Iterator
from typing import Any

from bench.harness import ROOT, Bench, get_launcher

FRAGMENT_BYTES = 28_000
MAX_CPU_RATIO = 1.5


class GssBuffer(ctypes.Structure):
    _fields_ = (("length", ctypes.c_size_t), ("value", ctypes.c_char_p))


def measure_unwrap_seconds_per_byte(library_path: str, server_name: str) -> float:
    """The CPU time of the library's own gss_unwrap(), on a context between two ends in this process."""
    library = ctypes.CDLL(library_path)
    ref = ctypes.byref

    def call(function: str, *arguments: Any) -> None:
        if (status := library["gss_" + function](ref(ctypes.c_uint32()), *arguments)) != 0:
            raise RuntimeError(f"gss_{function} returned {status:#x}")

    def borrow(data: bytes) -> Any:
        return ref(GssBuffer(len(data), data))

    name, client, server, token = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), GssBuffer()
    principal, fragment = server_name.removeprefix("p:").encode(), os.urandom(FRAGMENT_BYTES)
    call("import_name", borrow(principal), None, ref(name))
    # Without mutual authentication, one token establishes the context.
    call("init_sec_context", None, ref(client), name, None, 0, 0, None, None, None, ref(token), None, None)
    call("accept_sec_context", ref(server), None, ref(token), None, None, None, ref(GssBuffer()), *[None] * 3)
    call("wrap", server, 1, 0, borrow(fragment), None, ref(token))
    repeats, plain = 5000, GssBuffer()
    start = time.process_time()
    for _ in range(repeats):
        call("unwrap", client, ref(token), ref(plain), None, None)
        call("release_buffer", ref(plain))
    return (time.process_time() - start) / (repeats * FRAGMENT_BYTES)


def compare_with_plain(bench: Bench) -> Iterator[list[object]]:
    sys.path.append(str(ROOT / "tests"))
    from kerberos_realm import SERVER_NAME, start_realm

    rows = bench.rows // 2
    directory = bench.scratch / "kerberos"
    directory.mkdir()

    with start_realm(directory) as realm:
        os.environ.update(realm.env)
        get_launcher.cache_clear()  # an earlier launcher lacks these variables
        unwrap_seconds_per_byte = measure_unwrap_seconds_per_byte(realm.library, SERVER_NAME)
        snc = {"snc_name": SERVER_NAME, "snc_library": realm.library}
        for profile, keys in [("class2", ""), ("classic", ""), ("classic", "&no_compression=1")]:
            with bench.sandbox(
                f"ZT:45:{rows}:range:mixed", profile=profile, https_port=0, certificates=bench.scratch, **snc
            ) as sandbox:
                plain = bench.read(sandbox, "ZT", sap=sandbox.url + keys)
                encrypted_keys = f"{keys}&transport=native&ca_file={bench.scratch / 'sandbox-ca.pem'}"
                runs = {
                    transport: bench.read(sandbox, "ZT", sap=sandbox.addresses[url_key] + encrypted_keys)
                    for transport, url_key in [("WebSocket RFC", "wss_url"), ("SNC", "snc_url")]
                }
            for transport, run in runs.items():
                name = f"{transport}, {profile}{keys.replace('&', ', ')}"
                byte_count = run.counters["bytes_sent"]
                library_cpu = unwrap_seconds_per_byte * byte_count if transport == "SNC" else 0.0
                own_ratio = (run.cpu - library_cpu) / plain.cpu
                yield [
                    name,
                    byte_count / rows,
                    plain.cpu / rows * 1e6,
                    run.cpu / rows * 1e6,
                    library_cpu / rows * 1e6,
                    run.cpu / plain.cpu,
                    bench.check_target(f"CPU over plain RFC, {name}", own_ratio, at_most=MAX_CPU_RATIO),
                    run.peak_mb / plain.peak_mb,
                ]


def run(bench: Bench) -> None:
    headings = [
        "read",
        "bytes/row",
        "plain CPU µs/row",
        "encrypted",
        "of it gss_unwrap",
        "ratio",
        "without gss_unwrap",
        "memory ratio",
    ]
    bench.print_table("Encrypted against plain RFC", headings, compare_with_plain(bench))
