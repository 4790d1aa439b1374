"""ERPL, as its makers ship it, copies a table from the sandbox into a Parquet file."""

import argparse
import os


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("table", "to", "sysnr"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--connections", type=int, required=True)
    parser.add_argument("--set", action="append", default=[], metavar="SETTING=VALUE")
    arguments = parser.parse_args()

    os.chdir(os.path.dirname(arguments.to))  # SAP's library leaves a log in the working directory
    os.environ["DATAZOO_DISABLE_TELEMETRY"] = "1"  # read when ERPL is loaded
    import duckdb
    from erpl_extensions import extension_dir

    db = duckdb.connect(
        config={
            "extension_directory": str(extension_dir()),
            "allow_unsigned_extensions": True,
            "autoinstall_known_extensions": False,
            # ERPL calls SAP on DuckDB's threads, and fills its connections only if some are to spare.
            "threads": 2 * arguments.connections,
            "preserve_insertion_order": False,
        }
    )
    db.execute("LOAD erpl_rfc")
    for setting in [f"erpl_rfc_max_threads={arguments.connections}", *arguments.set]:
        db.execute(f"SET {setting}")
    db.execute(
        f"""CREATE SECRET (TYPE sap_rfc, ASHOST '127.0.0.1', SYSNR '{arguments.sysnr}', CLIENT '100',
                           USER 'DEMO', PASSWD '{os.environ["SAP_PASSWD"]}', LANG 'EN')"""
    )
    db.execute(f"COPY (FROM sap_read_table('{arguments.table}')) TO '{arguments.to}' (FORMAT parquet)")


if __name__ == "__main__":
    main()
