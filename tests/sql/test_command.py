"""The catalogue, the ways in and out, plans, and failures."""

import json
import os
import signal
import subprocess
import time

import duckdb
import pyarrow.parquet as pq
import pytest
from sql_helpers import Sql, field
from target_helpers import targets
from target_helpers.fixtures import for_targets

COMPANIES = "SELECT BUKRS FROM sap.T001 WHERE ORT01 = 'Köln'"


def test_the_catalogue_has_types_keys_and_descriptions(sql):
    columns = {name: (type, key) for name, type, _, key, *_ in sql("DESCRIBE sap.vbak")}
    assert columns["VBELN"] == ("VARCHAR", "PRI")
    assert columns["ERDAT"] == ("DATE", "")
    assert columns["NETWR"] == ("DECIMAL(20,5)", "")
    comment = "SELECT comment FROM duckdb_columns() WHERE table_name = 'T001' AND column_name = 'BUKRS'"
    assert sql(comment) == [["Company code"]]
    assert sql("SELECT comment <> '' FROM duckdb_tables() WHERE table_name = 'T001'") == [["true"]]


def test_a_query_without_sap_needs_no_system(spile):
    assert (
        spile("sql", "SELECT count(*) AS n FROM duckdb_tables() WHERE table_name = 'T001'").stdout == "n\n0\n"
    )
    assert "--sap" in spile("sql", "FROM sap.T001", status=2).stderr


@pytest.mark.parametrize(
    "statement",
    [
        "INSERT INTO sap.T001 (BUKRS) VALUES ('9')",
        "UPDATE sap.T001 SET BUTXT = ''",
        "DELETE FROM sap.T001",
        "MERGE INTO sap.T001 USING (SELECT '9' BUKRS) USING (BUKRS) WHEN NOT MATCHED THEN INSERT BY NAME",
        "CREATE TABLE sap.ZNEW AS SELECT 1",
        "CREATE INDEX i ON sap.T001 (BUTXT)",
        "ALTER TABLE sap.T001 ADD x INTEGER",
        "ALTER TABLE sap.T001 ADD PRIMARY KEY (BUTXT)",
        "COMMENT ON TABLE sap.T001 IS 'x'",
        "DROP TABLE sap.T001",
    ],
)
def test_writing_is_refused(sql, statement):
    assert "read-only" in sql.run(statement, status=2).stderr


@pytest.mark.parametrize(
    ("query", "words", "status"),
    [
        ("FROM sap.VBAX", "did you mean VBAK", 2),
        ("FROM VBAK", "sap.TABLE", 2),
        ("SELECT VBELM FROM sap.VBAK", "VBELN", 2),
        ("FROM sap.VBAK WHERE VBELN IN (SELECT 7)", "sap_alpha", 2),
        ("FROM sap.VBAK WHERE VBELN BETWEEN 5 AND 100", "sap_alpha", 2),
        ("SELEKT 1", "syntax error", 2),
        (" -- nothing", "empty", 2),
        ("SELECT 1; SELECT 2", "would be lost", 2),
        ("SELECT " + "(" * 20_000 + "1" + ")" * 20_000, "Parser Error", 2),
        ("SELECT [1]", "cast it to text", 2),
        ("SELECT BUTXT::INTEGER FROM sap.T001", "Could not convert", 7),
        ("FROM database_query('sqlite:none.db', 'SELECT 1')", "no file none.db", 2),
    ],
    ids=lambda value: str(value)[:20],
)
def test_mistakes_are_named(sql, query, words, status):
    assert words in sql.run(query, status=status).stderr


def test_the_query_comes_from_a_file_or_standard_input(sql, tmp_path):
    script = f"-- companies\r\nCREATE VIEW v AS {COMPANIES};\r\nFROM v;\r\n"
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "q.sql").write_bytes(script.encode(encoding))
        assert sql("q.sql") == sql("--query-file=q.sql") == [["1000"]]
    assert (
        sql.run("-", input=script).stdout
        == sql.run("--connections=1", input=script).stdout
        == "BUKRS\n1000\n"
    )


@pytest.mark.parametrize(
    "content",
    [
        "KUNNR,note\r\n1001,a\n  \n1002,\n",
        "Customers of March\n\nnote;Kunnr;\na;1001;\n;;\nb;0000001002;\n",
        "sep=;\nKUNNR;note\n1001;a\n1002;b",
    ],
)
def test_a_list_from_a_spreadsheet_is_joined(sql, tmp_path, content):
    (tmp_path / "vip.csv").write_bytes(content.encode())
    query = "SELECT c.KUNNR FROM {} f JOIN sap.KNA1 c ON c.KUNNR = sap_alpha(f.KUNNR) ORDER BY 1"
    assert sql(query.format("read_sheet('vip.csv', 'KUNNR')")) == [["0000001001"], ["0000001002"]]
    assert "no column headed ID" in sql.run(query.format("read_sheet('vip.csv', 'ID')"), status=2).stderr
    plain = sql.run(query.format("'vip.csv'"), status=None)
    assert plain.stdout == sql.last.stdout or "read_sheet" in plain.stderr


def test_statements_that_duckdb_expands(sql):
    assert len(sql("PIVOT sap.VBAK ON VKORG USING count(*) GROUP BY AUART")) > 1
    assert sql("USE sap; SELECT count(*) FROM T001") == [["4"]]


def test_a_plain_read_equals_spile_read(sql, spile, tmp_path):
    spile("read", "VBAP", "--sap", sql.box.url, "--to", "read.parquet", env=sql.box.env)
    order = [("VBELN", "ascending"), ("POSNR", "ascending")]
    expected = pq.read_table(tmp_path / "read.parquet").sort_by(order)
    for query in ("FROM sap.VBAP", "FROM sap.VBAP WHERE length(VBELN) > 0"):
        sql(query, "--to", "sql.parquet")
        result = pq.read_table(tmp_path / "sql.parquet").sort_by(order)
        assert result.equals(expected)
        assert [column.metadata for column in result.schema] == [
            column.metadata for column in expected.schema
        ]


def into(target):
    options = {
        "to": target.to(),
        **target.options,
        **({"table": target.table} if hasattr(target, "table") else {}),
    }
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]


@for_targets(*targets.ALL)
def test_results_go_to_every_target(sql, target):
    query = "SELECT BUKRS, count(*) AS N FROM sap.T001 GROUP BY 1"
    sql.run(query, *into(target), env=target.env)
    assert len(target.rows()) == 4


@for_targets(*(name for name in targets.DATABASES if name != "bigquery"))
def test_a_query_in_a_database_gives_the_keys(sql, target):
    sql.run("SELECT 7 AS n UNION SELECT 9", *into(target), env=target.env)
    query = "SELECT VBELN FROM sap.VBAK JOIN database_query(?, ?) t(n) ON VBELN = n ORDER BY 1"
    inner = f"SELECT * FROM {target.table}"
    result = sql.run(query, "--param", target.to(), "--param", inner, env=target.env)
    assert result.stdout == "VBELN\n0000000007\n0000000009\n"
    assert "VBAK: 2 rows" in result.stderr


def test_merging_goes_by_saps_key_or_the_given_one(sql, tmp_path):
    for where in ("BUKRS <= '2000'", "BUKRS >= '2000'"):
        merge = ["--to", "duckdb:w.duckdb", "--mode", "merge", "--table"]
        sql(f"SELECT BUKRS, upper(ORT01) AS city FROM sap.T001 WHERE {where}", *merge, "own")
        sql(
            f"SELECT 'c' || BUKRS AS code, 1 AS n FROM sap.T001 WHERE {where}",
            *merge,
            "given",
            "--key",
            "code",
        )
    with duckdb.connect(tmp_path / "w.duckdb") as written:
        assert written.sql("SELECT (SELECT count(*) FROM own), count(*) FROM given").fetchall() == [(4, 4)]


def test_the_targets_own_file_can_be_read_but_not_written_twice(sql, tmp_path):
    to = ["--to", "duckdb:w.duckdb", "--table"]
    sql("SELECT 7 AS n", *to, "keys")
    sql("ATTACH 'w.duckdb'; SELECT VBELN FROM sap.VBAK JOIN w.keys ON VBELN = n", *to, "orders")
    assert "read-only" in sql.run("ATTACH 'w.duckdb'; DROP TABLE w.keys; SELECT 1", *to, "t", status=2).stderr
    with duckdb.connect(tmp_path / "w.duckdb") as written:
        assert written.sql("FROM orders, keys").fetchall() == [("0000000007", 7)]


def test_systems_stand_side_by_side(spile, start_sandbox, tmp_path):
    prod, qas = start_sandbox(password="first"), start_sandbox(password="second", profile="classic")
    qas.update("T001", match={"BUKRS": "2000"}, set={"BUTXT": "Test"})
    (tmp_path / "saved.toml").write_text(
        f'[prod]\nurl = "{prod.url}"\n[qas]\nurl = "{qas.url}"\npasswd_env = "QAS"\n'
    )
    env = {"SPILE_CONNECTIONS_FILE": "saved.toml", "SAP_PASSWD": "first", "QAS": "second"}
    query = "SELECT BUKRS FROM (FROM {0}.T001 EXCEPT FROM prod.T001) JOIN sap.T001 USING (BUKRS)"
    for name, options in (("qas", []), ("test", ["--system", "test=qas"])):
        result = spile("sql", query.format(name), "--sap", "prod", "--connections", "1", *options, env=env)
        assert result.stdout == "BUKRS\n2000\n"
    assert prod.counters()["logons"] == qas.counters()["logons"] == 2
    assert qas.counters()["failed_logons"] == 0


def test_all_scans_share_the_connections(spile, start_sandbox, tmp_path):
    sql = Sql(spile, start_sandbox(latency="2ms"), tmp_path)
    query = " UNION ALL ".join(f"SELECT count(MANDT) FROM sap.{t}" for t in ("VBAP", "VBAK", "BKPF", "MAKT"))
    assert len(sql(query, "--connections", "2", "--page-rows", "300")) == 4
    assert sql.box.counters()["peak_connections"] == 2


def test_explain_reads_no_rows_and_changes_no_file(sql, tmp_path):
    script = """CREATE TABLE k AS SELECT VBELN FROM sap.VBAK WHERE ERDAT = '2024-03-01'; COPY k TO 'k.csv';
                SELECT NETWR FROM sap.VBAP JOIN k USING (VBELN) WHERE NETWR > 5 AND lower(ARKTX) = 'x'"""
    plan = sql.run(script, "--explain", "--to", "out.csv", "--stored-amounts").stdout
    assert not any(call["rows_returned"] > 1 for call in sql.box.log() if call["table"].startswith("VBA"))
    assert not list(tmp_path.glob("*.csv"))
    in_sap, here = plan.split("sap.VBAP\n", 1)[1].split("Here")
    assert "NETWR > '5.00'" in in_sap and "those of VBELN go to SAP" in in_sap and "ARKTX" not in in_sap
    assert "lower(ARKTX)" in here


def test_analyze_adds_figures(sql):
    result = sql.run(COMPANIES, "--analyze")
    assert result.stdout == "BUKRS\n1000\n" and "1 row of 1 received, in 1 call" in result.stderr
    assert "1 row of 1 received" in sql.run(COMPANIES, "--explain", "--analyze").stdout
    (scan,) = json.loads(sql.run(COMPANIES, "--explain", "--analyze", "--json").stdout)["scans"]
    assert (scan["rows"], scan["calls"]) == (1, 1)


def test_large_results_spill_into_a_folder_that_then_goes(sql, tmp_path):
    (tmp_path / "spill").mkdir()
    script = """CREATE TABLE t AS SELECT md5(range::VARCHAR) AS m FROM range(2000000);
                SELECT count(*) > 0, bool_and(path LIKE 'spill/%') FROM duckdb_temporary_files()"""
    assert sql(script, "--memory", "64MB", "--spill-folder", "spill") == [["true", "true"]]
    assert not list((tmp_path / "spill").iterdir())


def test_a_failing_scan_keeps_its_message_and_the_old_file(spile, sandbox, tmp_path):
    sandbox.create("ZT", fields=[field("ID", "NUMC", 4, key=True), field("DAY", "DATS")])
    sandbox.insert("ZT", rows=[{"ID": 1, "DAY": "20240101"}, {"ID": 2, "DAY": "20240231"}])
    sql = Sql(spile, sandbox, tmp_path)
    (tmp_path / "out.csv").write_text("old")
    errors = sql.run("SELECT max(DAY) FROM sap.ZT", "--to", "out.csv", status=7).stderr
    assert "ID = '0002'" in errors and (tmp_path / "out.csv").read_text() == "old"
    assert sql("SELECT max(DAY) FROM sap.ZT", "--max-errors", "1") == [["2024-01-01"]]
    assert sql("SELECT ID FROM sap.ZT WHERE DAY IS NULL", "--bad-values", "null") == [["0002"]]


@pytest.mark.parametrize("query", ["SELECT max(NETWR) FROM sap.VBAP", "FROM sap.VBAP"])
def test_ctrl_c_ends_a_query_that_waits_for_sap(binary, sandbox, tmp_path, query):
    sandbox.inject("VBAP", fault="hang", times=-1)
    command = [binary, "sql", query, "--sap", sandbox.url, "--to", "out.csv"]
    env = {**os.environ, **sandbox.env, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=env) as process:
        while process.poll() is None and not any(tmp_path.glob("spile-*")):
            time.sleep(0.02)
        while process.poll() is None and sandbox.counters()["reader_calls"] < 3:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("attempt", range(10))  # it races with the threads of the query
def test_a_closed_pipe_ends_the_query_quietly(binary, sql, attempt):
    command = [binary, "sql", "FROM sap.VBAP, range(100000)", "--sap", sql.box.url]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, env={**os.environ, **sql.box.env}, stdout=pipe, stderr=pipe) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("option", ["--rejects", "--report", "--trace"])
@pytest.mark.parametrize("name", ["in.csv", "q.sql"])
def test_no_input_is_overwritten(sql, tmp_path, option, name):
    inputs = {"in.csv": "id\n1\n", "q.sql": "FROM 'in.csv'"}
    for path, text in inputs.items():
        (tmp_path / path).write_text(text)
    assert "a file of its own" in sql.run("q.sql", option, name, status=2).stderr
    assert (tmp_path / name).read_text() == inputs[name]
