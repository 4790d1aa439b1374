"""Users' layouts and rows."""

import csv

import pytest
from sandbox_fixture import SandboxError

LAYOUT = """position,field,key,type,length,decimals,ref_table,ref_field,conversion_exit
1,MANDT,X,CLNT,3,0,,,
2,ID,X,CHAR,6,0,,,ALPHA
3,NAME,,CHAR,20,0,,,
4,DAY,,DATS,8,0,,,
5,AT,,TIMS,6,0,,,
6,AMOUNT,,CURR,13,2,T001,WAERS,
"""
ROWS = """ID,NAME,DAY,AT,AMOUNT
000001,"Müller, ""Jo""\",20240326,091500,-1234.50
000002,,00000000,000000,0.00
"""
STORED = [
    {
        "MANDT": "100",
        "ID": "000001",
        "NAME": 'Müller, "Jo"',
        "DAY": "20240326",
        "AT": "091500",
        "AMOUNT": "-1234.50",
    },
    {"MANDT": "100", "ID": "000002", "NAME": "", "DAY": "00000000", "AT": "000000", "AMOUNT": "0.00"},
]


@pytest.fixture
def load(start_sandbox, tmp_path):
    def start(layout=LAYOUT, rows=ROWS, name="ZT"):
        (tmp_path / f"{name}.csv").write_text(layout, newline="")
        (tmp_path / f"{name}.rows.csv").write_text(rows, newline="")
        return start_sandbox(folder=tmp_path)

    return start


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"layout": "\ufeff" + LAYOUT.lower().replace(",", ";").replace("\n", "\r\n"), "name": "zt"},
        {"layout": LAYOUT.replace("ref_table", "Ref Table"), "rows": ROWS.replace("-1234.50", '"-1.234,50"')},
        {"layout": LAYOUT.replace("CHAR,6", "NUMC,6"), "rows": ROWS.replace("000001", "1.0")},
        {"rows": ROWS.replace("-1234.50", '"-1,234.50"')},
        {"layout": "Fields of ZT\n\n" + "\n".join(LAYOUT.splitlines()[:1] + LAYOUT.splitlines()[:0:-1])},
        {"rows": 'Export\n\namount;id;name;day;at\n-1234,5;1;"Müller, ""Jo""";26.3.2024;9:15\n;;;;\n;2;;;\n'},
        {
            "rows": "MANDT\tID\tNAME\tDAY\tAT\tAMOUNT\n"
            '100\t1\tMüller, "Jo"\t2024-03-26\t91500\t1234.5-\n\t2\t\t\t\t'
        },
    ],
)
def test_csv_dialects_load_identically(load, files):
    assert load(**files).rows("ZT") == STORED


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"rows": ROWS.replace("20240326", "03/04/2024")}, r"ZT.rows.csv, line 2.*ambiguous"),
        ({"rows": ROWS.replace("-1234.50", '"1,250"')}, r"line 2.*ambiguous"),
        ({"rows": ROWS.replace("-1234.50", "15.000")}, r"line 2.*ambiguous"),
        (
            {"layout": LAYOUT.replace("CHAR,6", "NUMC,6"), "rows": ROWS + "Total,,,,1\n"},
            "line 4: ID takes digits",
        ),
        ({"rows": ROWS.replace("-1234.50", "1.2555")}, r"line 2.*does not fit AMOUNT"),
        ({"rows": ROWS.replace("000002", "1")}, r"line 3.*same key"),
        ({"rows": ROWS.replace("AMOUNT", "AMONT")}, "did you mean AMOUNT"),
        ({"layout": LAYOUT.replace("DATS", "DATE")}, r"ZT.csv, line 5.*not a DDIC type"),
        ({"layout": LAYOUT.replace("CHAR,20", "CHAR,0")}, "ZT-NAME cannot be"),
        ({"layout": ROWS}, "rows go in NAME.rows.csv"),
    ],
)
def test_load_errors_are_reported(load, files, message):
    with pytest.raises(SandboxError, match=message):
        load(**files)


def test_a_slash_in_a_name_is_written_as_a_hash(load):
    assert load(name="#bic#zt").rows("/BIC/ZT") == STORED


def test_real_layouts_are_filled_with_generated_rows(start_sandbox, shared):
    directory = shared / "sap" / "dictionary"
    sap_system = start_sandbox(folder=directory, generated_rows=16, extreme_values=True)
    for path in directory.glob("*.csv"):
        fields = list(csv.DictReader(path.read_text().splitlines()))
        assert [field["name"] for field in sap_system.describe(path.stem)["fields"]] == [
            field["field"] for field in fields
        ]
        rows = sap_system.rows(path.stem)
        assert len(rows) == 16
        for amount in (field for field in fields if field["type"] == "CURR"):
            assert any(len(row[amount["field"]]) > int(amount["length"]) for row in rows)
