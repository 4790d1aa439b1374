"""CSV for spreadsheets, gzip, and key lists."""

import csv
import io
import zlib

import pytest

ID = {"name": "ID", "type": "CHAR", "length": 10, "key": True}
FORMULAS = ["=1+1", "+49 221", "-x", "@SUM(A1)", "\t=1", "'=1", "''-1", '=a;"b"']
PLAIN = ["'", "'a", "a=1", "1-2"]


@pytest.fixture
def run(spile, sandbox):
    return lambda *arguments, **options: spile(*arguments, "--sap", sandbox.url, env=sandbox.env, **options)


def read_rows(path, delimiter):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig")), delimiter=delimiter))


@pytest.fixture
def formula_table(sandbox):
    amount = {"name": "N", "type": "DEC", "length": 5, "decimals": 1}
    sandbox.create(
        "ZT", fields=[{**ID, "description": "=key"}, amount, {"name": "B", "type": "RAW", "length": 1}]
    )
    sandbox.insert("ZT", rows=[[text, "-1.5", "F8"] for text in FORMULAS + PLAIN])


@pytest.mark.usefixtures("formula_table")
@pytest.mark.parametrize(("option", "delimiter"), [("--bom", ","), ("--decimal-comma", ";")])
def test_formulas_are_guarded_and_read_back_exactly(run, sandbox, tmp_path, option, delimiter):
    options = ["ZT", "--to", "t.csv", option, "--headings", "descriptions", "--binary", "base64"]
    expected = sorted(["'" + text for text in FORMULAS] + PLAIN)
    run("read", *options)
    for _ in range(2):
        headings, *rows = read_rows(tmp_path / "t.csv", delimiter)
        assert headings[0] == "'=key"
        assert sorted(row[0] for row in rows) == expected
        assert {(row[1].replace(",", "."), row[2]) for row in rows} == {("-1.5", "'+A==")}
        run("verify", *options)
        run("read", *options, "--mode", "merge", "--where", "ID IN ('=1+1', '''=1')")


@pytest.mark.usefixtures("formula_table")
def test_the_file_decides_whether_it_is_guarded(run, tmp_path):
    run("read", "ZT", "--to", "t.csv")
    assert sorted(row[0] for row in read_rows(tmp_path / "t.csv", ",")[1:]) == sorted(FORMULAS + PLAIN)
    run("verify", "ZT", "--to", "t.csv", "--bom")
    run("read", "ZT", "--to", "t.csv.gz", "--bom")
    run("verify", "ZT", "--to", "t.csv.gz")


@pytest.mark.usefixtures("formula_table")
def test_guarded_file_serves_as_a_key_list(run):
    run("read", "ZT", "--to", "keys.csv", "--bom", "--where", "ID IN ('=1+1', '-x', '''=1')")
    assert run("count", "ZT", "--where", "ID IN @keys.csv").stdout == "3\n"


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
@pytest.mark.parametrize("limit", [0, 10_000])
def test_gzip_has_one_member(run, tmp_path, name, limit):
    for target in (name, name + ".gz"):
        run("read", "VBAP", "--to", target, "--skip", 0, "--limit", limit)
    first_member = zlib.decompressobj(wbits=31)
    text = first_member.decompress((tmp_path / (name + ".gz")).read_bytes())
    assert first_member.eof
    assert not first_member.unused_data
    assert text == (tmp_path / name).read_bytes()
    assert limit == 0 or len(text) > 2 << 20


@pytest.fixture
def select_customers(run, tmp_path):
    def select(content, status=0):
        (tmp_path / "keys.txt").write_text(content)
        result = run("read", "KNA1", "--fields", "KUNNR", "--where", "KUNNR IN @keys.txt", status=status)
        return result.stderr if status else sorted(map(int, result.stdout.split()[1:]))

    return select


@pytest.mark.parametrize(
    "cell",
    [
        "1002.0",
        '"1,002"',
        "1.002",
        "1 002",
        "1\u00a0002",
        "1,002.00",
        "1.002E+03",
        "1e+03",
        "'1002'",
        "#N/A",
        "NaN",
        "\uff11002",
    ],
)
def test_formatted_number_in_a_key_list_names_its_line(select_customers, cell):
    assert "keys.txt, line 3" in select_customers(f"KUNNR\n1001\n{cell}\n", status=2)


def test_text_heading_takes_such_keys_literally(select_customers):
    assert select_customers("KUNNR (text)\n1001\n1002.0\n") == [1001]
    assert "KUNNR (text)" in select_customers("1.002\n", status=2)


FRAMED_LIST = """\
Table: KNA1
------------------
|KUNNR|NAME1     |
|----------------|
| 1001|A | B     |
| 1002|"C" valve |
------------------
"""


@pytest.mark.parametrize(
    "content",
    ["1001\n\ufeff1002\n", 'KUNNR\tNAME1\n1001\t"Alpha" valve\n1002\tb\n', FRAMED_LIST],
    ids=["byte-order mark", "tabs", "framed"],
)
def test_key_list_forms(select_customers, content):
    assert select_customers(content) == [1001, 1002]


def test_read_sheet_takes_a_framed_list(run, tmp_path):
    (tmp_path / "list.txt").write_text(FRAMED_LIST)
    output = run("sql", "FROM read_sheet('list.txt', 'KUNNR')").stdout
    assert list(csv.reader(io.StringIO(output))) == [
        ["KUNNR", "NAME1"],
        ["1001", "A | B"],
        ["1002", '"C" valve'],
    ]
