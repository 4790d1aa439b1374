"""What SOAP over HTTPS costs the client, against native RFC on the same rows."""

from collections.abc import Iterator

from bench.harness import Bench


def compare_with_native(bench: Bench) -> Iterator[list[object]]:
    rows = bench.rows // 2
    for profile, values in [("class2", "mixed"), ("class2", "not-ascii"), ("classic", "mixed")]:
        table = f"ZT:45:{rows}:range:{values}"
        with bench.sandbox(table, profile=profile, https_port=0, certificates=bench.scratch) as sandbox:
            url = f"{sandbox.addresses['https_url']}&ca_file={bench.scratch / 'sandbox-ca.pem'}"
            native, soap = bench.read(sandbox, "ZT"), bench.read(sandbox, "ZT", sap=url)
        name = f"{profile}, {values}"
        yield [
            name,
            native.cpu / rows * 1e6,
            soap.cpu / rows * 1e6,
            bench.check_target(f"SOAP CPU over native, {name}", soap.cpu / native.cpu, at_most=3),
            native.peak_mb,
            soap.peak_mb,
            # "The same memory", with a tenth for how the pages happen to overlap.
            bench.check_target(
                f"SOAP memory over native, {name}", soap.peak_mb / native.peak_mb, at_most=1.1
            ),
        ]


def run(bench: Bench) -> None:
    headings = ["table", "native CPU µs/row", "SOAP CPU µs/row", "ratio", "native MB", "SOAP MB", "ratio"]
    bench.print_table("SOAP over HTTPS against native RFC", headings, compare_with_native(bench))
