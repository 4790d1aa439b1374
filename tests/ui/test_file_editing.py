"""Changes to job files and connections.toml, checked with Python's TOML parser."""

import random
import re
import stat
import tomllib

import pytest

LAYOUTS = {
    "sections": """# 1 – größer
version = 1  # 2

[defaults] # 3
to = '${name}.csv'

# 4
[tables.VBAK]  # 5
  where = "KTEXT <> 'ü # x'"  # 6
  fields = [
    "VBELN",  # 7
    # 8
    "KTEXT",
  ]
[tables.VBAK.rename] # 9
KTEXT = "text"

# 10
[tables.T001]
page_rows = 5 # 11""",
    "dotted": 'to = "${name}.csv" # 1\n[tables] # 2\nVBAK.where = """\nVBELN > 1""" # 3\n'
    "T001.page_rows = 5\n",
    "inline": '# 1\nto = "${name}.csv"\n'
    'tables = { VBAK = { where = "VBELN > 1" }, T001 = { page_rows = 5 } } # 2\n',
    "implicit": 'to = "${name}.csv"\n[tables.VBAK.rename] # 1\nKTEXT = "text" # 2\n'
    "[tables.T001]\npage_rows = 5\n",
}
VALUES = {
    "where": ["KTEXT = 'é # \"x\" \\'", "VBELN > 1\n  AND KTEXT <> ''", ""],
    "fields": [
        ["VBELN", "KTEXT"],
        ["VBELN", "KTEXT", *(f"FIELD_{index}" for index in range(30))],
        "VBELN,KTEXT",
    ],
    "rename": ["KTEXT=a", ["KTEXT=a", "VBELN=b"]],
    "max-errors": [0, -1],
    "frozen": [True, False],
}


@pytest.fixture
def api(start_ui):
    return start_ui().open_api()


def format_setting(value):
    return str(value).lower() if isinstance(value, int) else value


def list_comments(text):
    return re.findall(r"# \d+.*?(?=\r?$)", text, re.MULTILINE)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_any_changes_keep_all_comments_and_other_settings(api, tmp_path, line_end):
    generator = random.Random(17)
    for name, layout in LAYOUTS.items():
        path = tmp_path / f"{name}.toml"
        for _ in range(4):
            path.write_text(layout, newline=line_end)
            expected = tomllib.loads(layout)
            api.call("GET", "jobs")
            for _ in range(6):
                changes = {
                    key: generator.choice([None, *VALUES[key]]) for key in generator.sample(list(VALUES), 2)
                }
                settings = {key: format_setting(value) for key, value in changes.items()}
                schedule = generator.choice([None, "@daily"])
                api.call(
                    "PUT",
                    "job",
                    job=name,
                    entry="vbak",
                    settings=settings,
                    job_settings={"schedule": schedule},
                )
                for table, values in [
                    (expected["tables"]["VBAK"], changes),
                    (expected.get("defaults", expected), {"schedule": schedule}),
                ]:
                    table.update(values)
                    for key in [key for key, value in values.items() if value is None]:
                        del table[key]
                text = path.read_bytes().decode()
                assert tomllib.loads(text) == expected, text
                assert sorted(list_comments(text)) == sorted(list_comments(layout)), text
                assert text.count("\n") == text.count(line_end), text


def test_entries_are_added_to_a_list_of_tables_and_removed(api, tmp_path):
    path = tmp_path / "job.toml"
    path.write_text('sap = "sandbox"\nto = "${name}.csv"\ntables = ["T001", "TCUR*"]  # 1 small\n')
    api.call("GET", "jobs")
    design = {"job": "job", "create": "entry", "table": "/bic/zt"}
    api.call("PUT", "job", system="sandbox", **design)
    api.call("PUT", "job", 409, system="sandbox", **design)
    api.call("PUT", "job", system="sandbox:classic", entry="old", **design)
    api.call("DELETE", "job", job="job", entry="t001")
    added = {"/bic/zt": {}, "old": {"sap": "sandbox:classic", "source": "/BIC/ZT"}}
    assert tomllib.loads(path.read_text())["tables"] == {"TCUR*": {}, **added}
    assert list_comments(path.read_text()) == ["# 1 small"]


def test_a_change_that_would_break_a_file_leaves_it_unchanged(api, tmp_path):
    texts = {
        "job.toml": 'to = "${name}.csv"\n[tables."T001, T005"]\n[tables.VBAK]\n',
        "other.toml": "a = 1\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    api.call("GET", "jobs")
    for entry, settings, cause in [
        ("VBAK", {"to": "T001.csv"}, "overwrite each other"),
        ("VBAK", {"to": "job.toml"}, "the job file"),
        ("VBAK", {"mode": "sometimes"}, "sometimes"),
        ("T001", {"limit": "1"}, "shares its section"),
    ]:
        assert cause in api.call("PUT", "job", 400, job="job", entry=entry, settings=settings)["error"]
    for name in ("job", "other"):
        api.call(
            "PUT",
            "job",
            409,
            job=name,
            create="job",
            system="sandbox",
            table="T001",
            settings={"to": "a.csv"},
        )
    assert {name: (tmp_path / name).read_text() for name in texts} == texts


def test_a_save_lifts_no_mask_and_replaces_no_other_copy_unnoticed(api, tmp_path):
    text = """
        sap = "sandbox"
        to = "${name}.csv"
        [targets.lake]
        to = "lake/${name}.csv"
        mask = "ORT01=redact?"
        [tables."KN*"]
        mask = "NAME1=redact"
        [tables.T001]
        mask = "BUTXT=redact"
        [tables.T005]
        to = "lake"
    """
    (tmp_path / "job.toml").write_text(text)
    assert [entry["has_target_section"] for entry in api.call("GET", "job", job="job")["entries"]] == [
        False,
        False,
        True,
    ]
    change = {"settings": {"mask": "ORT01=redact"}, "expected_settings": {"mask": None}}
    assert "changed elsewhere" in api.call("PUT", "job", 409, job="job", entry="T001", **change)["error"]
    design = {"system": "sandbox", "settings": {"to": "${name}.csv"}}
    assert "KN*" in api.call("PUT", "job", 400, job="job", create="entry", table="KNA1", **design)["error"]
    assert (
        "this target too"
        in api.call("PUT", "job", 409, job="new", create="job", table="T001", **design)["error"]
    )
    assert (tmp_path / "job.toml").read_text() == text


def test_a_variable_for_a_password_is_shown_and_its_value_is_not(api, tmp_path):
    target = "postgresql://etl:${pw}@127.0.0.1:1/${database}"
    path = tmp_path / "job.toml"
    path.write_text('[vars]\npw = "s3cr"\ndatabase = "dwh"\n[tables.T001]\nto = "a.csv"\n')
    mode = path.stat().st_mode
    api.call("GET", "jobs")
    api.call("PUT", "job", job="job", entry="T001", settings={"to": target})
    job = api.call("GET", "job", job="job")
    assert job["entries"][0]["settings"]["to"] == [target] and path.stat().st_mode == mode
    assert job["text"] == path.read_text().replace("s3cr", "***")


def test_the_secrets_of_a_job_stay_in_its_file(api, tmp_path):
    path = tmp_path / "job.toml"
    path.write_text('sap = "sandbox"\npassword_command = """\necho s3cr"""\n[tables.T001]\nto = "a.csv"\n')
    api.call("GET", "jobs")
    target = "postgresql://etl:pw42@127.0.0.1:1/dwh"
    api.call("PUT", "job", job="job", entry="T001", settings={"to": target})
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    job = api.call("GET", "job", job="job")
    assert not re.search("s3cr|pw42", str([job, api.call("POST", "plan", job="job", entry="T001")]))
    shown = job["entries"][0]["settings"]["to"][0]
    api.call("PUT", "job", 400, job="job", entry="T001", settings={"to": shown + "2"})
    api.call("PUT", "job", job="job", entry="T001", settings={"limit": "1"})
    assert target in path.read_text()


def test_a_connection_keeps_its_comments_and_other_keys(api, tmp_path):
    path = tmp_path / ".config/spile/connections.toml"
    path.parent.mkdir(parents=True)
    path.write_text(
        '# 1\n[Prod]\nsap = "rfc://ETL@127.0.0.1?sysnr=07&client=100" # 2\nPASSWORD_COMMAND = "echo s3cr"\n'
        'saprouter = "/H/127.0.0.1/W/r0uter"\nconnections = 2\n[Prod.tables.ZV]\nkey = ["A"] # 3\n'
    )
    assert not re.search(
        "s3cr|r0uter", str([api.call("GET", "connection", name="prod"), api.call("GET", "systems")])
    )
    api.call("PUT", "connection", name="prod", keys={"client": "200", "passwd_env": "PROD_PASSWORD"})
    assert tomllib.loads(path.read_text())["Prod"] == {
        **{
            "ashost": "127.0.0.1",
            "sysnr": "07",
            "client": "200",
            "user": "ETL",
            "passwd_env": "PROD_PASSWORD",
        },
        **{"saprouter": "/H/127.0.0.1/W/r0uter", "connections": 2, "tables": {"ZV": {"key": ["A"]}}},
    }
    assert list_comments(path.read_text()) == ["# 1", "# 2", "# 3"]
    api.call("PUT", "connection", 409, name="PROD", create=True, keys={"client": "300"})
    assert "ashost" in api.call("PUT", "connection", 400, name="prod", keys={"ashots": "x"})["remedy"]
    for name in ("defaults", "sandbox", "rfc://a@b", "a\nb"):
        api.call("PUT", "connection", 400, name=name, keys={"client": "300"})
