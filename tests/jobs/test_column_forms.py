"""A load that retains rows must deliver each column in the form that the copy holds."""

import pytest
from jobs.helpers import compute_hash
from jobs.model.content import read_content
from target_helpers.fixtures import for_targets

FIELDS = (
    "MANDT CLNT 3 key; ID CHAR 10 key conversion_exit=ALPHA; BOSS CHAR 10 conversion_exit=ALPHA;"
    "ERDAT DATS 8; SALARY DEC 9,2"
)
TARGETS = ("t.parquet", "t.csv", "t/", "sqlite", "duckdb", "delta")
DISPLAY = {"conversion_exits": True}


@pytest.fixture
def people(workspace):
    workspace.create_table("ZT", FIELDS)
    values = {"BOSS": "0000000007", "ERDAT": "20260101", "SALARY": "1.50"}
    workspace.sandbox.insert("ZT", rows=[{"ID": f"{number:010}", **values} for number in (1, 2)])
    return workspace


def read_column(target, name):
    return sorted(str(row[name]) for row in read_content(target)[1])


@for_targets(*TARGETS)
@pytest.mark.parametrize("is_display", [False, True])
@pytest.mark.parametrize(("field", "exempted_field"), [("ID", "BOSS"), ("BOSS", "ID")])
def test_a_load_that_retains_rows_rejects_another_form(people, target, is_display, field, exempted_field):
    options = [{"to": target.to()}, {"to": target.to(), "as_text": exempted_field, **DISPLAY}]
    first, second = options[::-1] if is_display else options
    people.read(where="ID = 1", **first)
    expected_values = read_column(target, field)
    loads = [{"mode": "append"}, {"mode": "merge"}, {"changed_by": "ERDAT"}]
    if not target.to().endswith((".parquet", ".csv")):
        loads.append({"delete_where": "SALARY > 2"})
    commands = [("read", "ZT", load) for load in loads]
    table = {"table": "ZT"} if target.to().startswith(("sqlite", "duckdb")) else {}
    commands += [("verify", "ZT", {"repair": True}), ("sql", "FROM sap.ZT", {"mode": "append", **table})]
    for command, source, load in commands:
        errors = people.get_error_output(command, source, status=7, **second, **load)
        assert f"field {field} in its {'display' if is_display else 'stored'} form" in errors
        assert "--conversion-exits" in errors
    assert read_column(target, field) == expected_values
    people.read(where="ID = 2", mode="append", **first)
    people.read(mode="merge", **first)
    assert len(read_column(target, field)) == 2
    people.read(**second)
    people.read(mode="merge", **second)
    assert {len(value) for value in read_column(target, field)} == {10 if is_display else 1}


@for_targets(*TARGETS)
def test_a_new_column_may_have_the_display_form(people, target):
    options = {"to": target.to(), "mode": "merge", **DISPLAY}
    people.read(exclude="BOSS", **options)
    people.read(add_fields=True, **options)
    assert read_column(target, "BOSS") == ["7", "7"]


@for_targets("t.csv")
def test_a_copy_without_a_record_takes_any_form_outside_its_key(people, target):
    for state in ("first", "second"):
        people.read(to=target.to(), mode="merge", as_text="ID", state=state, **DISPLAY)
    assert read_column(target, "BOSS") == ["7", "7"]


@for_targets("t.parquet", "t.csv")
def test_an_append_rejects_another_format_of_the_key(workspace, target):
    workspace.create_table("ZT", "MANDT CLNT 3 key; DAY DATS 8 key")
    workspace.sandbox.insert("ZT", rows=[{"DAY": "20260101"}])
    workspace.read(to=target.to())
    errors = workspace.get_error_output("read", "ZT", status=7, to=target.to(), mode="append", as_text="DAY")
    assert "each row twice" in errors


@for_targets("t.csv", "t.jsonl")
@pytest.mark.parametrize(("first", "second"), [("hex", "base64"), ("base64", "hex")])
def test_a_text_file_keeps_its_binary_encoding(workspace, target, first, second):
    workspace.create_table("ZT", "MANDT CLNT 3 key; ID CHAR 1 key; GUID RAW 6")
    workspace.sandbox.insert("ZT", rows=[{"ID": "a", "GUID": "0123456789AB"}])
    spellings = {"hex": "0123456789AB", "base64": "ASNFZ4mr"}
    workspace.read(to=target.to(), binary=first)
    for mode in ("append", "merge"):
        errors = workspace.get_error_output("read", "ZT", status=7, to=target.to(), mode=mode, binary=second)
        assert f"give --binary {first}" in errors
    assert read_column(target, "GUID") == [spellings[first]]
    workspace.read(to=target.to(), binary=second)
    workspace.read(to=target.to(), mode="append", binary=second)
    assert read_column(target, "GUID") == 2 * [spellings[second]]


@for_targets("t.parquet", "sqlite")
def test_an_append_rejects_another_mask_of_the_key(people, target):
    options = {"to": target.to(), "mode": "append", "mask": "ID=hash"}
    people.read(where="ID = 1", **options)
    errors = people.get_error_output("read", "ZT", status=7, env={"SPILE_MASK_KEY": "new key"}, **options)
    assert "mask of the key" in errors
    assert read_column(target, "ID") == [compute_hash("0000000001")]


@for_targets("t.parquet", "sqlite")
def test_a_new_mask_hashes_the_stored_form_of_retained_rows(people, target):
    options = {"to": target.to(), "mode": "append", **DISPLAY}
    people.read(where="ID = 1", **options)
    people.read(where="ID = 2", mask="BOSS=hash", **options)
    assert read_column(target, "BOSS") == [compute_hash("0000000007")] * 2


@pytest.mark.parametrize(
    ("name", "first", "second", "remedy"),
    [
        ("t.csv", {"decimal_comma": True}, {}, "--decimal-comma"),
        ("t.csv", {"decimal_comma": True}, {"separator": ";"}, "--decimal-comma"),
        ("t.csv", {}, {"decimal_comma": True}, "leave out --decimal-comma"),
        ("t.csv", {"separator": "tab"}, {}, "give --separator tab"),
        ("t.csv", {"separator": "#"}, {}, "--separator"),
        ("t.csv", {"headings": "descriptions"}, {}, "give --headings descriptions"),
        ("t.csv", {"headings": "descriptions", "separator": "|"}, {}, "'|'; and give --headings"),
        ("t.csv", {}, {"headings": "descriptions"}, "leave out --headings descriptions"),
        ("t.jsonl", {"headings": "descriptions"}, {}, "give --headings descriptions"),
    ],
)
def test_a_text_file_in_another_format_names_the_option(workspace, name, first, second, remedy):
    options = {"to": name, "where": "VBELN <= 3"}
    workspace.read("VBAK", **options, **first)
    content = (workspace.directory / name).read_bytes()
    status = 7 if "separator" in second else 2
    for mode in ("merge", "append"):
        for extra in ({}, {"add_fields": True}, {"add_fields": True, "unread_columns": "clear"}):
            errors = workspace.get_error_output(
                "read", "VBAK", status=status, mode=mode, **options, **second, **extra
            )
            assert remedy in errors
            assert "--add-fields" not in errors
    assert (workspace.directory / name).read_bytes() == content


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_add_fields_leaves_no_row_without_its_key_or_values(people, name):
    people.read(to=name, fields="BOSS")
    options = {"to": name, "mode": "append", "add_fields": True, "unread_columns": "clear"}
    assert "of the key" in people.get_error_output("read", "ZT", **options)
    assert "none of the columns" in people.get_error_output("read", "ZT", fields="SALARY", **options)
    assert people.read(fields="SALARY,BOSS", **options)["rows"] == 2


def test_amounts_as_text_name_their_option(workspace):
    options = {"to": "t.parquet", "where": "VBELN <= 3"}
    workspace.read("VBAK", **options)
    assert "--as-text" in workspace.get_error_output(
        "read", "VBAK", mode="append", as_text="NETWR", **options
    )
