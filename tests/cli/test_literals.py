"""Conditions as users write them select the rows that they mean, and send SAP only valid literals."""

import csv
import io
import itertools
import json
import re
import shlex

import pytest
from doc_blocks import ROOT, parse_blocks
from sql_helpers import field

CLIENT = field("MANDT", "CLNT", 3, key=True)
ID = field("ID", "INT4", 10, key=True)
STRICT_PROFILES = ["class1", "class2", "hardened"]


class Selector:
    """Selects the IDs of ZT through --where or SQL."""

    def __init__(self, spile, box, interface):
        self.spile, self.box, self.interface = spile, box, interface

    def create_table(self, column, values, table="ZT"):
        self.box.create(table, fields=[CLIENT, ID, column])
        self.box.insert(table, rows=[{"ID": n, column["name"]: value} for n, value in enumerate(values)])

    def run(self, condition, *arguments, status=0):
        command = ["read", "ZT", "--fields", "ID", "--where", condition]
        if self.interface == "sql":
            command = ["sql", f"SELECT ID FROM sap.ZT WHERE {condition}"]
        return self.spile(*command, "--sap", self.box.url, *arguments, env=self.box.env, status=status)

    def select_ids(self, condition, *arguments):
        return sorted(map(int, self.run(condition, *arguments).stdout.split()[1:]))

    def get_error(self, condition):
        return self.run(condition, status=2).stderr


@pytest.fixture(params=["where", "sql"])
def selector(request, spile, sandbox):
    yield Selector(spile, sandbox, request.param)
    assert sandbox.counters()["dumps"] == 0


def with_exit(name, type, length, conversion_exit):
    return field(name, type, length, conversion_exit=conversion_exit)


@pytest.mark.parametrize(
    ("column", "stored", "expected_ids"),
    [
        (
            field("AUGDT", "DATS", 8),
            ["00000000", "", None, "20240301"],
            {
                "AUGDT IS NULL": [0, 1, 2],
                "AUGDT is initial": [0, 1, 2],
                "AUGDT = '00000000'": [0, 1, 2],
                "AUGDT IS NOT INITIAL AND AUGDT IS NOT NULL": [3],
                "AUGDT = '20240301' AND AUGDT >= '1.3.2024'": [3],
            },
        ),
        (
            field("UZEIT", "TIMS", 6),
            ["000000", "", "240000", "091615"],
            {"UZEIT IS NULL": [1], "UZEIT IS INITIAL": [0, 1], "UZEIT IN ('240000', '09:16:15')": [2, 3]},
        ),
        (
            with_exit("KUNNR", "CHAR", 10, "ALPHA"),
            ["0000001044", "1044", "0000001055"],
            {"KUNNR = '1044'": [0, 1], "KUNNR = 1044": [0, 1], "KUNNR NOT IN ('1044', '7')": [2]},
        ),
        (
            field("LOEKZ", "CHAR", 1),
            ["", None, "L"],
            {"LOEKZ = ' '": [0, 1], "LOEKZ <> ' '": [2], "LOEKZ <> 'L'": [0, 1]},
        ),
        (with_exit("SPRAS", "LANG", 1, "ISOLA"), ["E", "D"], {"SPRAS = 'EN'": [0], "SPRAS = 'D'": [1]}),
        (with_exit("MEINS", "UNIT", 3, "CUNIT"), ["ST", "KG"], {"MEINS = 'PC'": [0], "MEINS = 'XX'": []}),
        (with_exit("AUART", "CHAR", 4, "AUART"), ["TA", "RE"], {"AUART = 'OR'": [0], "AUART = 'RE'": [1]}),
        (with_exit("POSID", "CHAR", 24, "ABPSN"), ["P100001", "P2"], {"POSID = 'P-1000-01'": [0]}),
        (
            with_exit("GDATU", "CHAR", 8, "INVDT"),
            ["79759898", "79758768", "79749898", ""],
            {"GDATU BETWEEN '2024-01-01' AND '2024-12-31'": [0, 1], "GDATU = '79749898'": [2]},
        ),
        (
            field("RATIO", "FLTP", 16),
            ["0.25", "0.75", "1e+20"],
            {"RATIO > 0.5": [1, 2], "RATIO = 0.25": [0], "RATIO < 1e18": [0, 1]},
        ),
        (field("NAME1", "CHAR", 9), ["F*", "Fox"], {"NAME1 LIKE 'F*'": [0], "NAME1 LIKE 'G*%'": []}),
    ],
    ids=lambda value: value.get("name", "") if isinstance(value, dict) else "",
)
def test_a_condition_selects_the_rows_it_means(selector, column, stored, expected_ids):
    selector.create_table(column, stored)
    for condition, expected in expected_ids.items():
        assert selector.select_ids(condition) == expected, condition


def test_parameters_are_converted_like_literals(selector):
    selector.create_table(with_exit("KUNNR", "CHAR", 10, "ALPHA"), ["0000001044", "1044", "IS INITIAL"])
    assert selector.select_ids("KUNNR = ?", "--param", "1044") == [0, 1]
    assert selector.select_ids("KUNNR = 'IS INITIAL'") == [2]


def test_a_parameter_outside_a_filter_is_converted_too(spile, sandbox):
    Selector(spile, sandbox, "sql").create_table(field("LOEKZ", "CHAR", 1), ["", "", "L"])
    query = "SELECT count(*) FILTER (LOEKZ = ?) FROM sap.ZT"
    assert (
        spile("sql", query, "--param", " ", "--sap", sandbox.url, env=sandbox.env).stdout.split()[-1] == "2"
    )


def test_amounts_are_compared_as_delivered(selector):
    amount = field("NETWR", "CURR", 13, 2, ref_table="ZT", ref_field="WAERK")
    selector.box.create("ZT", fields=[CLIENT, ID, amount, field("WAERK", "CUKY", 5)])
    rows = [("25.00", "JPY"), ("25.00", "EUR"), ("2500.00", "KWD"), ("2500.00", "EUR")]
    selector.box.insert("ZT", rows=[["100", n, *row] for n, row in enumerate(rows)])
    assert (
        selector.select_ids("NETWR > 1000") == selector.select_ids("NETWR > 1000", "--real-amounts") == [0, 3]
    )
    assert selector.select_ids("NETWR > 1000", "--stored-amounts") == [2, 3]
    table = "sap.ZT" if selector.interface == "sql" else "ZT"
    assert selector.select_ids(f"NETWR IN (SELECT NETWR FROM {table} WHERE NETWR = 2500)") == [0, 3]


def test_amounts_with_their_currency_in_another_table_are_compared_as_delivered(spile, sandbox):
    currencies = {row["BUKRS"]: row["WAERS"] for row in sandbox.rows("T001")}
    factors = {"JPY": 100, "KWD": 0.1}
    expected = sum(
        float(row["DMBTR"]) * factors.get(currencies[row["BUKRS"]], 1) > 5000.005
        for row in sandbox.rows("BSEG", fields=["BUKRS", "DMBTR"])
    )
    for command in (
        ["count", "BSEG", "--where", "DMBTR > 5000.005"],
        ["sql", "SELECT count(*) FROM sap.BSEG WHERE DMBTR > 5000.005"],
    ):
        output = spile(*command, "--sap", sandbox.url, env=sandbox.env).stdout
        assert int(output.split()[-1].replace(",", "")) == expected


def test_another_client_is_an_error(selector):
    selector.create_table(field("NAME1", "CHAR", 9), ["Fox"])
    assert re.search("client '200'.*client '100'", selector.get_error("MANDT = '200'"))
    assert selector.select_ids("MANDT = '100'") == [0]


def test_a_star_that_matches_nothing_is_an_error(selector):
    selector.create_table(field("NAME1", "CHAR", 9), ["Fox"])
    for condition in ("NAME1 LIKE 'F*'", "NAME1 NOT LIKE 'F*'"):
        error = selector.get_error(condition)
        assert "LIKE 'F%'" in error and "CP 'F*'" in error


def test_a_wbs_element_is_looked_up(selector):
    selector.create_table(with_exit("PROJK", "NUMC", 8, "ABPSP"), ["00000011", "00000012"])
    assert re.search("ABPSP.*PRPS-PSPNR", selector.get_error("PROJK = 'P-1000-01'"), re.DOTALL)
    selector.box.create(
        "PRPS", fields=[CLIENT, field("PSPNR", "NUMC", 8, key=True), field("POSID", "CHAR", 24)]
    )
    selector.box.insert("PRPS", rows=[["100", "00000012", "P100001000"], ["100", "00000013", "11"]])
    assert selector.select_ids("PROJK = 'P-1000-01'") == [1]
    assert "'00000013' for the element, or '00000011'" in selector.get_error("PROJK = '11'")


def test_a_code_that_is_both_stored_and_displayed_is_an_error(selector):
    selector.create_table(with_exit("MEINS", "UNIT", 3, "CUNIT"), ["ST", "PC"])
    selector.box.insert("T006A", rows=[{"SPRAS": "E", "MSEHI": "PC", "MSEH3": "PCS"}])
    assert "display form of 'ST'" in selector.get_error("MEINS = 'PC'")
    assert selector.select_ids("MEINS LIKE 'PC'") == [1]


@pytest.mark.parametrize("interface", ["where", "sql"])
def test_without_access_to_the_exits_table_only_stored_forms_work(spile, start_sandbox, interface):
    selector = Selector(spile, start_sandbox(deny_tables="T006A"), interface)
    selector.create_table(with_exit("MEINS", "UNIT", 3, "CUNIT"), ["ST", "KG"])
    assert selector.select_ids("MEINS = 'ST'") == [0]
    error = selector.get_error("MEINS = 'PC'")
    assert "CUNIT" in error and "'ST'" in error and "T006A" in error


def test_lists_beyond_one_call_need_no_null_test_in_sap(selector):
    selector.box.create("ZT", fields=[CLIENT, ID, field("N", "INT4", 10), field("C", "CHAR", 6)])
    selector.box.insert(
        "ZT", rows=[["100", 0, None, "C1"], ["100", 1, 5, "C1"], ["100", 2, 5000, "C2"], ["100", 3, 0, "X"]]
    )
    numbers = ", ".join(map(str, range(1, 900)))
    texts = ", ".join(f"'C{n}'" for n in range(1000))
    assert selector.select_ids(f"N NOT IN ({numbers}) AND C IN ({texts})") == [0, 2]


def test_a_list_file_takes_display_forms(spile, sandbox, tmp_path):
    selector = Selector(spile, sandbox, "where")
    selector.create_table(with_exit("SPRAS", "LANG", 1, "ISOLA"), ["E", "D", "J"])
    (tmp_path / "languages.csv").write_text("SPRAS\nEN\nD\n")
    assert selector.select_ids("SPRAS IN @languages.csv") == [0, 1]


def read_ids(path):
    return sorted(int(row["ID"]) for row in csv.DictReader(io.StringIO(path.read_text())))


def test_windows_and_changes_follow_an_inverted_date(spile, start_sandbox, tmp_path):
    box = start_sandbox(clock="20250110120000")
    selector = Selector(spile, box, "where")
    selector.create_table(
        with_exit("GDATU", "CHAR", 8, "INVDT"), ["79768768", "79759898", "79758768", "79749898"]
    )

    def load(*arguments):
        spile("read", "ZT", "--sap", box.url, *arguments, "--report", "report.json", env=box.env)
        return json.loads((tmp_path / "report.json").read_text())

    load(
        "--window",
        "GDATU",
        "--from",
        "2024-01-01",
        "--until",
        "2024-12-31",
        "--step",
        "month",
        "--to",
        "year.csv",
    )
    assert read_ids(tmp_path / "year.csv") == [1, 2]

    load("--changed-by", "GDATU", "--to", "all.csv")
    box.insert("ZT", rows=[{"ID": 4, "GDATU": "79749889"}])
    report = load("--changed-by", "GDATU", "--to", "all.csv")
    assert (report["incremental"], report["rows"]) == (True, 1)
    assert read_ids(tmp_path / "all.csv") == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("profile", STRICT_PROFILES)
def test_invalid_dates_and_times_in_keys_are_copied_and_verified(spile, start_sandbox, tmp_path, profile):
    box = start_sandbox(profile=profile, clock="20240310120000")
    box.create(
        "ZT", fields=[CLIENT, field("DAY", "DATS", 8, key=True), field("TIME", "TIMS", 6, key=True), ID]
    )
    days, times = ["", "00000000", "20240230", "20240301", "99999999"], ["", "000000", "240000"]
    rows = [
        ["100", day, time, n] for n, (day, time, _) in enumerate(itertools.product(days, times, range(20)))
    ]
    box.insert("ZT", rows=rows)
    options = ["ZT", "--sap", box.url, "--as-text", "--page-rows", "7", "--to", "copy.csv"]
    incremental = ["--changed-by", "DAY+TIME", "--deletes", "remove"]
    spile("read", *options, *incremental, env=box.env)
    removed_ids = [0, 160, 299]
    for removed_id in removed_ids:
        box.remove("ZT", match={"ID": removed_id})
    spile("read", *options, *incremental, env=box.env)
    assert read_ids(tmp_path / "copy.csv") == [row[-1] for row in rows if row[-1] not in removed_ids]
    spile("verify", *options, env=box.env)
    assert box.counters()["dumps"] == 0


@pytest.mark.parametrize("profile", STRICT_PROFILES)
def test_the_readme_commands_run_twice_without_a_dump(spile, start_sandbox, tmp_path, profile):
    box = start_sandbox(profile=profile)
    lines = [line for block in parse_blocks(ROOT / "README.md") for line in block.script.splitlines()]
    commands = [
        shlex.split(line)[1:] for line in lines if line.startswith("spile ") and "--sap sandbox" in line
    ]
    assert len(commands) >= 3
    for is_second_run in (False, True):
        for command in commands:
            arguments = [box.url if word == "sandbox" else word for word in command]
            spile(*arguments, "--report", "report.json", env=box.env)
            report = json.loads((tmp_path / "report.json").read_text())
            assert report.get("retries", 0) == 0
            assert "--changed-by" not in command or report["incremental"] == is_second_run
    assert box.counters()["dumps"] == 0


@pytest.mark.parametrize("bound", ["''", "'00000000'"])
def test_an_initial_lower_bound_includes_blank_dates(spile, sandbox, bound):
    sandbox.create("ZD", fields=[{**field("ID", "CHAR", 1), "key": True}, field("AUGDT", "DATS", 8)])
    sandbox.insert("ZD", rows=[["a", ""], ["b", "00000000"], ["c", "20240301"]])
    for condition, expected in (
        (f"AUGDT >= {bound}", ["a", "b", "c"]),
        (f"AUGDT < {bound}", []),
        (f"AUGDT BETWEEN {bound} AND '20240101'", ["a", "b"]),
    ):
        arguments = ["read", "ZD", "--fields=ID", "--where", condition, "--sap", sandbox.url]
        assert sorted(spile(*arguments, env=sandbox.env).stdout.split()[1:]) == expected
