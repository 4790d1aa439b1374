import json

import pyarrow.parquet as pq
import pytest
from jobs.helpers import MASK_KEY, compute_hash, wait_until
from jobs.model.content import read_content
from target_helpers.fixtures import for_targets
from target_helpers.targets import LAKEHOUSES

FIELDS = (
    "MANDT CLNT 3 key; ID CHAR 12 key data_element=ZPERSON; ERDAT DATS 8; BORN DATS 8; NAME1 CHAR 30;"
    "NAME2 CHAR 30; BOSS CHAR 12 data_element=ZPERSON; SALARY DEC 9,2"
)
MARKER = "QZMARK"
MASKS = {"mask": ["ID=hash", "NAME*=redact", "BOSS=hash", "BORN=null"]}
INCREMENTAL = {"changed_by": "ERDAT", "deletes": "remove", "max_deletes": "100%"}
TARGETS = ("t.parquet", "t.csv", "t/", "sqlite", "duckdb", "postgresql", "mysql", "delta")


def make_person(number, **values):
    person = {"ID": f"{MARKER}{number:04}", "BOSS": f"{MARKER}0001", "NAME1": f"{MARKER} {number}"}
    return person | {"ERDAT": "20260101", "BORN": "19700203", "SALARY": "12.50", **values}


@pytest.fixture
def people(workspace):
    workspace.create_table("ZT", FIELDS)
    workspace.sandbox.insert("ZT", rows=[make_person(number) for number in range(1, 41)])
    return workspace


def read_rows(workspace, command="read", source="ZT", **options):
    workspace.read(source, command, to="rows.parquet", **options)
    rows = pq.read_table(workspace.directory / "rows.parquet").to_pylist()
    (workspace.directory / "rows.parquet").unlink()
    return rows


def read_column(target, name):
    return sorted(row[name] for row in read_content(target)[1])


def compute_hashes(workspace, name, key=MASK_KEY):
    return sorted(compute_hash(row[name], key) for row in workspace.sandbox.rows("ZT"))


def list_leaks(workspace, outputs=()):
    texts = [
        MARKER.encode(),
        MARKER.encode("utf-16-le"),
        MARKER.encode().hex().encode(),
        MARKER.encode("utf-16-be").hex().encode(),
        MASK_KEY.encode(),
    ]
    contents = {path: path.read_bytes() for path in workspace.directory.rglob("*") if path.is_file()}
    contents |= {
        path: str(pq.read_table(path).to_pylist()).encode() for path in contents if path.suffix == ".parquet"
    }
    contents |= {output: output.encode() for output in outputs}
    return [name for name, content in contents.items() if any(text in content for text in texts)]


def test_each_method_replaces_the_values_and_leaves_blank_ones_empty(people):
    rules = ["ID=hash", "NAME*=redact", "BORN=null", "SALARY=hash", "ERDAT=hash"]
    [row] = read_rows(people, mask=rules, where=f"ID = '{MARKER}0002'")
    assert row == {
        "MANDT": "100",
        "ID": compute_hash(f"{MARKER}0002"),
        "ERDAT": compute_hash("20260101"),
        "BORN": None,
        "NAME1": "***",
        "NAME2": "",
        "BOSS": f"{MARKER}0001",
        "SALARY": compute_hash("12.50"),
    }


@pytest.mark.parametrize(
    ("rules", "expected_fields"),
    [
        (["zperson=redact"], {"ID", "BOSS"}),
        (["element:ZPER*=redact", "ID=none"], {"BOSS"}),
        (["ZT-NAME?=redact"], {"NAME1"}),
        (["*=redact", "B*=none"], {"ID", "ERDAT", "BORN", "NAME1", "BOSS", "SALARY"}),
        (["NAME1=redact", "OTHER=redact?"], {"NAME1"}),
    ],
)
def test_a_rule_selects_by_name_pattern_or_data_element(people, rules, expected_fields):
    assert {
        name for name, value in read_rows(people, mask=rules)[0].items() if value == "***"
    } == expected_fields


@pytest.mark.parametrize("key", ["k", "é" * 32, "long " * 40])
def test_the_key_comes_from_the_environment_a_file_or_a_command(people, key):
    (people.directory / "key").write_text(key + "\r\n")
    for options in (
        {"env": {"SPILE_MASK_KEY": key}},
        {"mask_key_file": "key"},
        {"mask_key_command": "cat key"},
    ):
        assert sorted(row["ID"] for row in read_rows(people, mask="ID=hash", **options)) == compute_hashes(
            people, "ID", key
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": "NAEM1=null"}, "matches no field of ZT"),
        ({"mask": "NAME1"}, "FIELD=hash|null|redact"),
        ({"mask": "NAME1=blur"}, "no method 'blur'"),
        ({"mask": "MANDT=hash"}, "names the client"),
        ({"mask": "ID=hash", "env": {"SPILE_MASK_KEY": ""}}, "set SPILE_MASK_KEY"),
        ({"mask": "ID=hash", "mask_key_command": "exit 3"}, "status 3"),
        ({"mask": "ID=null", "trace": "trace.log"}, "--trace cannot"),
    ],
)
@pytest.mark.parametrize("command", [("read", "ZT"), ("sql", "FROM sap.ZT")])
def test_a_mistake_in_a_rule_fails_before_any_row_is_written(people, command, options, message):
    errors = people.get_error_output(*command, to="t.csv", **options)
    assert message in errors
    assert not list_leaks(people, [errors])


def test_sql_sees_only_masked_values_and_joins_by_hashes(people):
    def query(text):
        return read_rows(people, "sql", text, **MASKS)

    assert len(query("SELECT p.ID FROM sap.ZT p JOIN sap.ZT b ON p.BOSS = b.ID")) == 40
    assert query(f"SELECT count(*) n FROM sap.ZT WHERE ID || '' LIKE '{MARKER}%' OR BORN IS NOT NULL") == [
        {"n": 0}
    ]
    assert query(f"SELECT NAME1 || '' n FROM sap.ZT WHERE ID = '{compute_hash(MARKER + '0007')}'") == [
        {"n": "***"}
    ]
    assert "needs a key" in people.get_error_output(
        "sql", "FROM sap.ZT", to="t.csv", mode="merge", mask="ID=redact"
    )


@pytest.mark.parametrize(
    "query",
    [
        f"FROM sap.ZT WHERE ID = '{MARKER}0001'",
        f"FROM sap.ZT WHERE '{MARKER}0001' <> ID",
        f"FROM sap.ZT WHERE ID NOT IN ('', '{MARKER}0001')",
        f"FROM sap.ZT WHERE ID IN ['{MARKER}0001']",
        f"FROM sap.ZT WHERE (MANDT, ID) IN (('100', '{MARKER}0001'))",
        f"FROM sap.ZT WHERE ltrim(ID, '0') = '{MARKER}0001'",
        f"WITH t AS (SELECT ID AS x FROM sap.ZT GROUP BY ID) FROM t WHERE x = '{MARKER}0001'",
        f"FROM sap.ZT WHERE NAME1 = '{MARKER} 1'",
        "FROM sap.ZT WHERE BORN = '1970-02-03'",
        "FROM sap.ZT a JOIN sap.ZT b ON a.BOSS = b.ID",
        "FROM sap.ZT a, sap.ZT b WHERE a.BOSS = b.ID",
        "FROM sap.ZT a JOIN (SELECT BOSS AS ID FROM sap.ZT) b USING (ID)",
        "FROM sap.ZT WHERE ID IN (SELECT BOSS FROM sap.ZT)",
        "FROM sap.ZT a WHERE NOT EXISTS (FROM sap.ZT b WHERE b.BOSS = a.ID)",
        "SELECT ID FROM sap.ZT EXCEPT SELECT BOSS FROM sap.ZT",
        "FROM sap.ZT WHERE ID = NAME1",
        f"FROM sap.ZT WHERE ID >= '{MARKER}0001'",
        f"FROM sap.ZT WHERE ID BETWEEN '' AND '{MARKER}0009'",
        "FROM sap.ZT WHERE BORN < '1980-01-01'",
        "FROM sap.ZT a JOIN sap.ZT b ON a.BOSS < b.ID",
        "FROM sap.ZT WHERE ID LIKE '1%'",
        "FROM sap.ZT WHERE upper(NAME1) NOT ILIKE '%gmbh%'",
        "FROM sap.ZT WHERE NAME1 LIKE 'A!_%' ESCAPE '!'",
        "FROM sap.ZT WHERE starts_with(NAME1, 'A')",
        "FROM sap.ZT WHERE contains(NAME1, 'A')",
        "FROM sap.ZT WHERE ID SIMILAR TO '0+1'",
        "SELECT CASE ID WHEN '1' THEN 1 END FROM sap.ZT",
    ],
)
def test_sql_rejects_a_comparison_that_expects_clear_values(people, query):
    errors = people.get_error_output("sql", query, mask="ID=hash,NAME1=redact,BORN=null")
    assert "is masked by" in errors
    assert not list_leaks(people, [errors])


def test_sql_compares_a_masked_column_with_masked_and_local_values(people):
    digest = compute_hash(f"{MARKER}0007")
    for condition, expected_count in [
        ("ID <> '' AND NAME1 = '***' AND NAME2 = '' AND BORN IS INITIAL", 40),
        (f"ID IN ('{digest}', '', NULL) AND upper(ID) = '{digest.upper()}'", 1),
        (f"ID IN (FROM (VALUES ('{digest}'), ('other')))", 1),
        (f"ID BETWEEN '{digest}' AND '{digest}' AND ID > '' AND ID LIKE '%{digest}%'", 1),
        ("NAME1 LIKE '%' AND ID || '' SIMILAR TO '[0-9a-f]{64}'", 40),
        ("coalesce(BORN, '2000-01-01') = '2000-01-01'", 40),
        ("EXISTS (FROM sap.ZT b WHERE b.BOSS = a.ID AND b.MANDT = a.MANDT AND b.ERDAT >= a.ERDAT)", 1),
    ]:
        query = f"SELECT count(*) n FROM sap.ZT a WHERE {condition}"
        assert read_rows(people, "sql", query, **MASKS) == [{"n": expected_count}]
    query = "SELECT count(*) n FROM sap.ZT WHERE ID = ?"
    assert read_rows(people, "sql", query, param=digest, **MASKS) == [{"n": 1}]
    assert "is masked by" in people.get_error_output("sql", query, param=f"{MARKER}0007", **MASKS)


@for_targets("t.parquet", "t.csv", "sqlite", "delta")
@pytest.mark.parametrize(
    "query",
    [
        "SELECT upper(NAME1) N FROM sap.ZT",
        "CREATE TABLE t AS SELECT NAME1 N FROM sap.ZT; FROM t",
    ],
)
def test_a_computed_column_keeps_its_mask_until_it_is_lifted_by_name(people, target, query):
    options = {"to": target.to()} | ({"table": "ZT"} if target.to().startswith("sqlite") else {})
    people.read(query, "sql", mask="NAME1=redact", **options)
    people.read(query, "sql", mask="NAME1=redact", mode="append", **options)
    for mode in ("replace", "append"):
        assert "ZT-NAME1=none" in people.get_error_output("sql", query, mode=mode, **options)
    assert "cannot rewrite" in people.get_error_output(
        "sql", query, mask="NAME1=hash", mode="append", **options
    )
    assert not list_leaks(people)
    people.read(query, "sql", mask="ZT-NAME1=none", max_deletes="100%", **options)
    people.read(query, "sql", **options)
    assert read_column(target, "N") == sorted(row["NAME1"] for row in people.sandbox.rows("ZT"))
    assert "cannot rewrite" in people.get_error_output(
        "sql", query, mask="NAME1=redact", mode="append", **options
    )


def test_a_query_and_a_read_keep_each_others_masks(people):
    arguments = [("read", "ZT"), ("sql", "SELECT upper(NAME1) n FROM sap.ZT")]
    for index, (first, second) in enumerate([arguments, arguments[::-1]]):
        people.run_spile(*first, to=f"{index}.parquet", mask="NAME1=redact")
        assert "NAME1=none" in people.get_error_output(*second, to=f"{index}.parquet")


@for_targets("t.parquet", "t.csv", "sqlite", "delta")
@pytest.mark.parametrize("load", [{}, {"resume": True, **INCREMENTAL}])
def test_a_masked_value_in_a_subquery_is_stored_nowhere(people, target, load):
    people.create_table("ZU", "MANDT CLNT 3 key; DAY DATS 8 key; ERDAT DATS 8")
    people.sandbox.insert("ZU", rows=[{"DAY": "19700203", "ERDAT": "20260101"}])
    where = f"DAY IN (SELECT BORN FROM ZT WHERE ZT~ID = '{MARKER}0001')"
    options = {"to": target.to(), "mask": "ID=hash?", "where": where, "report": "report.json", **load}
    result = people.run_spile("read", "ZU", verbose=True, **options)
    assert json.loads((people.directory / "report.json").read_text())["rows"] == 1
    assert not list_leaks(people, [result.stdout, result.stderr])


@pytest.mark.parametrize(
    "condition", [f"ID = '{MARKER}0001'", f"ERDAT IN (SELECT ERDAT FROM ZT WHERE BOSS = '{MARKER}0001')"]
)
def test_a_condition_on_a_masked_field_does_not_pass_through(people, condition):
    path = people.directory / "each.csv"
    path.write_text(f"condition,label\n{condition},first\n")
    options = {"each": "each.csv", "to": "t.parquet", "report": "report.json", **MASKS}
    outputs = [people.get_error_output("read", "ZT", pass_=columns, **options) for columns in ("all", "used")]
    assert all("--pass unused" in errors for errors in outputs)
    people.read(pass_="unused", **options)
    assert set(pq.read_table(people.directory / "t.parquet")["label"].to_pylist()) == {"first"}
    path.unlink()
    assert not list_leaks(people, outputs)


@for_targets(*TARGETS)
def test_a_hashed_key_merges_deletes_verifies_and_repairs(people, target):
    options = {"to": target.to(), **MASKS}
    people.read(**options, **INCREMENTAL)
    people.sandbox.upsert("ZT", rows=[make_person(number, ERDAT="20260310", BOSS="X") for number in (3, 50)])
    people.sandbox.remove("ZT", match={"ID": f"{MARKER}0004"})
    report = people.read(**options, **INCREMENTAL)
    assert (report["inserted_rows"], report["updated_rows"], report["deleted_rows"]) == (1, 1, 1)
    people.sandbox.upsert("ZT", rows=[make_person(5, BOSS="Y"), make_person(51)])
    differences = people.list_differences(**options, repair=True, status=0)
    assert len(differences) == 2
    assert [read_column(target, name) for name in ("ID", "BOSS")] == [
        compute_hashes(people, name) for name in ("ID", "BOSS")
    ]
    assert not list_leaks(people, [json.dumps(differences)])


@for_targets(*TARGETS)
def test_adding_a_mask_rewrites_the_copy_and_keeps_the_rows_that_sap_has_archived(people, target):
    options = {"to": target.to(), "changed_by": "ERDAT"}
    people.read(**options)
    expected_ids = compute_hashes(people, "ID")
    people.sandbox.remove("ZT", match={"ID": f"{MARKER}0004"})
    assert "rewritten" in people.run_spile("read", "ZT", explain=True, **options, **MASKS).stdout
    errors = people.run_spile("read", "ZT", **options, **MASKS).stderr
    assert "rewritten" in errors
    assert read_column(target, "ID") == expected_ids
    assert {(row["NAME1"], row["BORN"]) for row in read_content(target)[1]} == {("***", None)}
    assert people.read(**options, **MASKS)["rows"] == 0
    if target.to().startswith("delta"):
        assert "spile vacuum" in errors
        people.run_spile("vacuum", to=target.to(), retention="0s")
        assert not list_leaks(people)
    elif target.to().startswith("duckdb"):
        assert "free pages" in errors
    else:
        assert not list_leaks(people)


@for_targets(*LAKEHOUSES, "s3:delta")
@pytest.mark.parametrize(
    ("first_load", "masked_load"),
    [
        ({"changed_by": "ERDAT"}, {"changed_by": "ERDAT"}),
        ({"changed_by": "ERDAT", "partition_by": "BOSS"}, {"mode": "merge"}),
        ({"changed_by": "ERDAT"}, {"mode": "replace"}),
    ],
    ids=["incremental", "partitioned", "replaced"],
)
def test_a_vacuum_after_a_new_mask_leaves_no_clear_value(people, target, first_load, masked_load):
    people.env |= target.env
    options = {"to": target.to(), "max_errors": 1, **target.options}
    people.sandbox.upsert("ZT", rows=[make_person(41, BORN="19700231")])  # the state keeps its key
    for number in range(1, 12):  # past a checkpoint
        people.sandbox.upsert("ZT", rows=[make_person(number, ERDAT="20260310")])
        people.read(**options, **first_load)
    people.sandbox.remove("ZT", match={"ID": f"{MARKER}0041"})
    people.read(**options, **masked_load, **MASKS)
    assert [path for path in target.find_text(MARKER) if not path.endswith(".parquet")]
    target.vacuum("--retention=0s")
    assert target.find_text(MARKER) == []
    assert sorted(target.read_table()["ID"].to_pylist()) == compute_hashes(people, "ID")
    assert people.read(**options, **masked_load, **MASKS)["rows"] == (
        11 if "changed_by" in masked_load else 40
    )


@for_targets(*TARGETS)
def test_a_new_key_rewrites_the_copy(people, target):
    options, new_key = {"to": target.to(), "changed_by": "ERDAT", **MASKS}, {"SPILE_MASK_KEY": "new key"}
    people.read(**options)
    assert "another mask or key" in people.get_error_output(
        "verify", "ZT", to=target.to(), env=new_key, **MASKS
    )
    people.read(env=new_key, **options)
    assert read_column(target, "ID") == compute_hashes(people, "ID", "new key")
    assert people.read(env=new_key, **options)["rows"] == 0
    people.sandbox.remove("ZT", match={"ID": f"{MARKER}0004"})
    assert "--max-deletes 1" in people.get_error_output("read", "ZT", status=7, **options)
    people.read(max_deletes=1, **options)
    assert read_column(target, "ID") == compute_hashes(people, "ID")


@for_targets("sqlite", "postgresql", "mysql")
@pytest.mark.parametrize("first_masks", [[], ["NAME1=hash"]])
def test_a_repair_fills_a_masked_column_that_a_replace_has_left_empty(people, target, first_masks):
    people.read(to=target.to(), mask=first_masks)
    people.read(to=target.to(), mode="replace", exclude="NAME1")
    people.run_spile("verify", "ZT", to=target.to(), mask="NAME1=hash", repair=True)
    assert read_column(target, "NAME1") == compute_hashes(people, "NAME1")
    assert "no mask for it" in people.get_error_output("read", "ZT", to=target.to(), mode="merge")


@for_targets("t.csv")
def test_a_copy_whose_record_is_lost_is_not_hashed_twice(people, target):
    for state in ("first", "second"):
        people.read(to=target.to(), mode="merge", state=state, **MASKS)
    assert read_column(target, "ID") == compute_hashes(people, "ID")


@for_targets("t.parquet", "sqlite")
def test_a_mask_joins_a_history_without_a_new_version(people, target):
    options = {"to": target.to(), "mode": "history"}
    people.read(**options)
    people.sandbox.upsert("ZT", rows=[make_person(3, BOSS="X")])
    people.read(**options)
    assert people.read(**options, **MASKS)["rows"] == 0
    assert len(read_column(target, "ID")) == 41
    assert not list_leaks(people)
    errors = people.get_error_output(
        "read", "ZT", status=7, env={"SPILE_MASK_KEY": "new"}, **options, **MASKS
    )
    assert "history would be lost" in errors


@for_targets("t.parquet", "t.csv", "sqlite")
def test_a_forgotten_mask_is_refused_until_it_is_lifted_by_name(people, target):
    people.read(to=target.to(), mask="NAME1=hash")
    for command, options in [("read", {}), ("read", {"mode": "merge"}), ("verify", {})]:
        assert "NAME1=none" in people.get_error_output(command, "ZT", to=target.to(), **options)
    people.read(to=target.to(), mode="merge", mask="NAME1=none")
    assert read_column(target, "NAME1") == sorted(row["NAME1"] for row in people.sandbox.rows("ZT"))


@for_targets("t.parquet", "sqlite")
@pytest.mark.parametrize("method", ["hash", "redact"])
def test_no_failure_writes_a_clear_value(people, target, method):
    masks = {"mask": [f"ID={method}", "NAME*=redact", "BOSS=hash"]}
    options = {"to": target.to(), "report": "report.json", "verbose": True, "page_rows": 5, **masks}
    options |= {"changed_by": "ERDAT"} if method == "hash" else {}
    outputs = []

    def run(*arguments, status, **extra):
        result = people.run_spile(*arguments or ["read", "ZT"], status=status, **options | extra)
        outputs.append(result.stdout + result.stderr)
        assert not list_leaks(people, outputs)

    process = people.start_until_hang("read", "ZT", after=4, resume=True, **options)
    wait_until(people.get_spool_size)
    people.kill(process)
    assert not list_leaks(people)
    people.sandbox.upsert("ZT", rows=[make_person(39, BORN="19700231")])
    for fault, status in [("drop", 3), ("dump", 6), ("database_error", 6)]:
        people.sandbox.inject("ZT", fault=fault, skip=1, times=-1)
        # On a second connection, the bad row could arrive before the fault.
        run(status=status, retries=0, resume=True, connections=1)
        people.sandbox.clear()
    run(status=7, rejects="rejects.csv", resume=True)
    run(status=0, rejects="rejects.jsonl", max_errors=1, resume=True)
    assert "19700231" in (people.directory / "rejects.jsonl").read_text()
    run(status=0, bad_values="null", where=f"NAME1 LIKE '{MARKER}%'")
    run(status=0, max_errors=1, snapshot=True, where="BOSS = ?", param=f"{MARKER}0001")
    people.sandbox.upsert("ZT", rows=[make_person(39), make_person(1, NAME2=MARKER)])
    run(status=7, to="other.parquet", mode="merge", key="BOSS")
    if method == "hash":
        differences = people.list_differences(to=target.to(), **masks)
        assert differences
        assert not list_leaks(people, [json.dumps(differences)])


@for_targets("sqlite")
def test_a_value_that_the_target_rejects_is_listed_masked(people, target):
    target.sql("CREATE TABLE ZT (ID TEXT PRIMARY KEY, BOSS INTEGER)")
    errors = people.run_spile("read", "ZT", to=target.to(), max_errors=-1, rejects="r.csv", **MASKS).stderr
    assert compute_hash(f"{MARKER}0001") in (people.directory / "r.csv").read_text()
    assert not list_leaks(people, [errors])


def test_a_resumed_read_continues_from_encrypted_bounds(people):
    options = {"to": "t.parquet", "resume": True, "page_rows": 5, **MASKS}
    people.run_with_network_loss("read", "ZT", after=4, **options)
    assert not list_leaks(people)
    assert people.read(**options)["resumed_rows"] > 0
    assert sorted(pq.read_table(people.directory / "t.parquet")["ID"].to_pylist()) == compute_hashes(
        people, "ID"
    )


def test_deletes_refuse_a_condition_on_a_masked_field(people):
    errors = people.get_error_output(
        "read", "ZT", to="t.parquet", where="BOSS <> 'X'", **INCREMENTAL, **MASKS
    )
    assert "without a mask" in errors


def test_the_defaults_of_a_job_mask_each_table_that_has_the_field(people):
    def run_job(rule, status):
        (people.directory / "job.toml").write_text(
            f'[defaults]\nmask = ["{rule}"]\nto = "sqlite:t.db"\nadd-column = "SRC=${{system}}-${{client}}"\n'
            '[tables.T001]\n[tables.ZT]\nmask = ["ZPERSON=hash"]\n'
        )
        return people.run_spile("run", "job.toml", status=status).stderr

    assert "NAEM1=null matches no field" in run_job("NAEM1=null", 2)
    assert not (people.directory / "t.db").exists()
    run_job("NAME1=null", 0)
    assert not list_leaks(people)


def test_a_default_rule_may_match_only_in_a_query(people):
    (people.directory / "job.toml").write_text(
        '[defaults]\nmask = ["ZPERSON=hash", "ZT-NAME1=null"]\nto = "${name}.csv"\n'
        '[tables.T001]\n[tables.people]\nquery = "SELECT p.* FROM sap.ZT p"\n'
    )
    people.run_spile("run", "job.toml")
    assert compute_hash(f"{MARKER}0001") in (people.directory / "people.csv").read_text()
    assert not list_leaks(people)


@for_targets("sqlite")
def test_the_reject_tables_hold_masked_values(people, target):
    people.sandbox.upsert("ZT", rows=[make_person(39, ERDAT="19700231")])
    assert people.read(to=target.to(), max_errors=1, reject_tables=True, **MASKS)["rejected_rows"] == 1
    assert b"19700231" in (people.directory / "copy.db").read_bytes()
    assert not list_leaks(people)
