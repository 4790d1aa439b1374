"""What the ODBC drivers of Oracle and SQL Server are given, as a scripted fake driver records it."""

import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from target_helpers import odbc_server, targets
from target_helpers.odbc_server import SQL_VARBINARY, SQL_WVARCHAR, Reply
from target_helpers.rows import field, make_pairs, table

ORACLE_ANSWERS = {
    "SELECT SYS_CONTEXT": [["ETL"]],
    "all_synonyms WHERE owner = 'ETL' AND synonym_name = 'ZT'": [["DWH", "ORDERS", ""]],
    "all_tab_cols c WHERE c.owner = 'DWH' AND c.table_name = 'ORDERS'": [
        ["ID", "VARCHAR2(10)", 0, 1, 0],
        ["VAL", "VARCHAR2(40)", 1, 0, 0],
    ],
    r"^SELECT count\(\*\)": [[0]],
}


class ScriptedDatabase(targets.Target):
    """Both the target and its only session. A query gets the rows of the first pattern that it matches."""

    def __init__(self, temp_directory: Path) -> None:
        super().__init__(temp_directory)
        self.product = "Oracle"
        self.answers: dict[str, list[list[Any]]] = dict(ORACLE_ANSWERS)
        self.driver = f"Driver={odbc_server.get_driver_path()}"
        self.env["NLS_LANG"] = ".AL32UTF8"
        self.connection_strings: list[str] = []
        self.statements: list[str] = []
        self.bindings: list[Any] = []
        self.listener = odbc_server.create_server(0, lambda: self)
        self.connect, self.prepare = self.connection_strings.append, self.statements.append
        self.bind = self.bindings.append

    def address(self, _: Any) -> str:
        return f"odbc:{self.driver};Port={self.listener.server_address[1]}"

    def get_product(self) -> Reply:
        return {"name": self.product}

    def set_autocommit(self, _: bool) -> None:
        pass

    def close(self) -> None:
        pass

    def execute(self, sql: str) -> Reply:
        self.statements.append(sql)
        matches = (rows for pattern, rows in self.answers.items() if re.search(pattern, sql))
        return odbc_server.make_text_result(next(matches, []))


@pytest.fixture
def target(tmp_path: Path) -> Iterator[ScriptedDatabase]:
    instance = ScriptedDatabase(tmp_path)
    threading.Thread(target=instance.listener.serve_forever, args=[0.01], daemon=True).start()
    with instance.listener:
        yield instance
        instance.listener.shutdown()


@pytest.mark.parametrize("source", ["dialect", "driver", "data source", "another driver"])
def test_only_oracle_gets_its_password_without_braces(
    target: ScriptedDatabase, source: str, tmp_path: Path
) -> None:
    target.options = {"dialect": "oracle"} if source == "dialect" else {}
    if source in ("driver", "data source"):
        (tmp_path / "odbcinst.ini").write_text(f"[Oracle 21 ODBC driver]\n{target.driver}\n")
        (tmp_path / ".odbc.ini").write_text("[dwh]\nDriver=Oracle 21 ODBC driver\n")
        target.env |= {"ODBCSYSINI": str(tmp_path), "ODBCINI": str(tmp_path / ".odbc.ini")}
        target.driver = "DSN=dwh" if source == "data source" else "Driver={Oracle 21 ODBC driver}"
    is_oracle = source != "another driver"
    target.env["SPILE_TARGET_PASSWORD"] = "p@ss}!"
    target.load(make_pairs([]))
    assert target.connection_strings.pop().endswith(";PWD=p@ss}!" if is_oracle else ";PWD={p@ss}}!}")
    if is_oracle:
        target.env["SPILE_TARGET_PASSWORD"] = "pa;ss"
        assert "semicolon" in target.load(make_pairs([]), status=2)
        assert target.connection_strings == []


@pytest.mark.parametrize(
    ("driver", "attributes", "expected"),
    [
        ("PostgreSQL Unicode", "", ";UseDeclareFetch=1;Fetch=5000"),
        ("PostgreSQL Unicode", ";usedeclarefetch=0", ";Fetch=5000"),
        ("MySQL ODBC 9.0 Unicode Driver", "", ";NO_CACHE=1"),
        ("Another", "", ""),
    ],
)
def test_a_driver_that_would_hold_a_result_set_in_memory_streams_it(
    target: ScriptedDatabase, tmp_path: Path, driver: str, attributes: str, expected: str
) -> None:
    (tmp_path / "odbcinst.ini").write_text(f"[{driver}]\n{target.driver}\n")
    target.env["ODBCSYSINI"] = str(tmp_path)
    target.driver = f"Driver={{{driver}}}{attributes}"
    target.load(make_pairs([]))
    assert f";Port={target.listener.server_address[1]}{expected};PWD=" in target.connection_strings.pop()


def test_an_oracle_synonym_leads_to_its_table(target: ScriptedDatabase) -> None:
    assert target.load(make_pairs([("a", "1")]), mode="merge")["target"].startswith("DWH.ORDERS in")
    (create,) = [sql for sql in target.statements if sql.startswith("CREATE")]
    assert create.startswith('CREATE TABLE "ETL"."SPILE_')
    assert [sql for sql in target.statements if sql.startswith('MERGE INTO "DWH"."ORDERS"')]

    target.answers = {"all_synonyms": [["DWH", "ORDERS", "REMOTE"]]}
    assert "database link REMOTE" in target.load(make_pairs([]), table="etl.zt", status=2)


def test_sql_server_gets_long_values_as_max_types(target: ScriptedDatabase) -> None:
    target.product = "Microsoft SQL Server"
    target.answers = {
        "FROM sys.columns": [["NOTE", "nvarchar", 1, 0, 0], ["DATA", "varbinary", 1, 0, 0]],
        "^SELECT COALESCE": [["dbo"]],
        "sp_getapplock|sys.schemas": [[1]],
        "^SELECT CASE WHEN EXISTS": [[0]],
    }
    rows = [("short", b"short"), ("x" * 2001, bytes(9000))]
    target.load(table([field("NOTE", "STRING"), field("DATA", "RAWSTRING")], rows), batch_size=1)
    assert target.bindings == [[[SQL_WVARCHAR, size], [SQL_VARBINARY, size]] for size in (5, 0)]
