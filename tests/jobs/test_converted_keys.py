"""Deletes and repairs lose no row where the copy holds a key or a condition's field in another form."""

import pytest
from target_helpers.fixtures import for_targets

# The field, the column that the target has for it, and two stored values.
KEY_CONVERSIONS = {
    "utclong": ("UTCLONG 27", "TIMESTAMP", ["2024-01-01 10:10:10.1234567", "2024-01-01 10:10:11.0000009"]),
    "char_as_number": ("CHAR 6", "INTEGER", ["0042", "7"]),
    "signed_char_as_number": ("CHAR 6", "INTEGER", ["+42", " 7"]),
    "numc_as_decimal": ("NUMC 3", "NUMERIC(9,2)", ["042", "100"]),
    "char_as_date": ("CHAR 10", "DATE", ["20260301", "2026-03-02"]),
    "numc_as_date": ("NUMC 8", "DATE", ["20260301", "20260302"]),
    "dec_as_timestamp": ("DEC 15", "TIMESTAMP", ["20260301091615", "20260302000000"]),
    "raw_as_uuid": ("RAW 16", "UUID", ["AB" * 16, "01" * 16]),
}


@for_targets("postgresql")
@pytest.mark.parametrize("conversion", KEY_CONVERSIONS)
def test_a_repair_updates_a_changed_row(workspace, target, conversion):
    field, column, values = KEY_CONVERSIONS[conversion]
    workspace.create_table("ZT", f"ID {field} key; TEXT CHAR 9")
    workspace.sandbox.insert("ZT", rows=[{"ID": value, "TEXT": "old"} for value in values])
    target.sql(f"CREATE TABLE zt (id {column} PRIMARY KEY, text VARCHAR(9))")
    workspace.read(to=target.to())
    assert workspace.sandbox.update("ZT", match={"TEXT": "old"}, set={"TEXT": "new"}) == 2
    found = workspace.list_differences(to=target.to(), repair=True, max_deletes="100%", status=0)
    assert [line["kind"] for line in found] == ["different"] * 2
    assert [row[1] for row in target.rows()] == ["new"] * 2


@for_targets("sqlite")
def test_two_sap_keys_that_are_equal_in_the_copy_are_reported(workspace, target):
    workspace.create_table("ZT", "ID CHAR 6 key; ERDAT DATS 8")
    target.sql("CREATE TABLE zt (id INTEGER PRIMARY KEY, erdat DATE)")
    workspace.sandbox.insert("ZT", rows=[{"ID": "042", "ERDAT": "20260101"}])
    options = {"to": target.to(), "changed_by": "ERDAT", "deletes": "remove"}
    workspace.read(**options)
    workspace.sandbox.insert("ZT", rows=[{"ID": "42", "ERDAT": "20260101"}])
    assert [line["kind"] for line in workspace.list_differences(to=target.to())] == ["missing"]
    assert "several SAP rows" in workspace.get_error_output(
        "verify", "ZT", to=target.to(), repair=True, status=7
    )
    assert "several SAP rows" in workspace.get_error_output("read", "ZT", status=7, **options)


@for_targets("sqlite")
def test_a_view_that_repeats_its_named_key_fails(workspace, target):
    workspace.create_table("ZT", "ID NUMC 6 key; AEDAT DATS 8; TEXT CHAR 9", kind="VIEW", key_repeats=True)
    workspace.sandbox.insert("ZT", rows=[{"ID": 1, "AEDAT": "20260101"}])
    options = {"to": target.to(), "key": "ID", "changed_by": "AEDAT", "deletes": "remove"}
    workspace.read(**options)
    workspace.sandbox.insert("ZT", rows=[{"ID": 2, "AEDAT": "20260310", "TEXT": text} for text in "ab"])
    assert "ID = '000002'" in workspace.get_error_output("read", "ZT", status=7, **options)


@for_targets("postgresql", "sqlite")
@pytest.mark.parametrize(
    ("field", "column", "values"),
    [
        ("NUMC 8", "DATE", ["00000000", "20260101", "20260201", "20260301"]),
        ("DEC 15", "TIMESTAMP", ["0", "20260101120000", "20260201120000", "20260301120000"]),
    ],
)
@pytest.mark.parametrize("operator", [">=", "<"])
def test_a_condition_on_a_converted_column_deletes_exactly_the_deleted_rows(
    workspace, target, field, column, values, operator
):
    workspace.create_table("ZT", f"ID NUMC 2 key; MOMENT {field}")
    workspace.sandbox.insert("ZT", rows=[{"ID": i, "MOMENT": values[i // 2]} for i in range(8)])
    target.sql(f"CREATE TABLE zt (id CHAR(2) PRIMARY KEY, moment {column})")
    workspace.read(to=target.to())
    for number in (0, 2, 4, 6):
        workspace.delete_rows(number)
    workspace.read(
        to=target.to(), where=f"MOMENT {operator} {values[2]}", deletes="remove", max_deletes="100%"
    )
    deleted = {4, 6} if operator == ">=" else {0, 2}
    assert {int(row[0]) for row in target.rows()} == set(range(8)) - deleted


# The field, its column, the first job's condition, a value that meets it, and one that only looks so.
LOSSY_CONDITIONS = {
    "leading_zeros": ("CHAR 4", "INTEGER", "= '10'", "10", "0010"),
    "leading_zeros_in_a_range": ("CHAR 4", "DOUBLE", ">= '1000'", "3000", "0002"),
    "date_spelling": ("CHAR 10", "DATE", "= '20260105'", "20260105", "2026-01-05"),
    "bad_date_as_null": ("DATS 8", "DATE", "< '20250101'", "20240101", "20250231"),
    "seventh_decimal": (
        "UTCLONG 27",
        "TIMESTAMP",
        "<= '2026-01-05 10:00:00'",
        "2026-01-04 10:00:00.0000000",
        "2026-01-05 10:00:00.0000001",
    ),
}


@for_targets("sqlite")
@pytest.mark.parametrize("case", LOSSY_CONDITIONS)
def test_a_row_that_only_looks_as_if_it_met_the_condition_is_never_deleted(workspace, target, case):
    field, column, comparison, inside, outside = LOSSY_CONDITIONS[case]
    workspace.create_table("ZT", f"ID NUMC 1 key; GRP {field}")
    workspace.sandbox.insert("ZT", rows=[{"ID": 1, "GRP": inside}, {"ID": 2, "GRP": outside}])
    target.sql(f"CREATE TABLE zt (id CHAR(1) PRIMARY KEY, grp {column})")
    options = {"to": target.to(), "bad_values": "null", "max_errors": -1, "max_deletes": "100%"}
    workspace.read(**options)
    options["where"] = f"GRP {comparison}"
    assert workspace.read(deletes="remove", **options)["deleted_rows"] == 0
    assert workspace.list_differences(repair=True, status=0, **options) == []
    workspace.delete_rows(2)
    assert "ID = '2' meets" in workspace.get_error_output("read", "ZT", deletes="remove", **options)
    assert "ID = '2' meets" in workspace.get_error_output("verify", "ZT", repair=True, **options)
    assert len(target.rows()) == 2


@for_targets("sqlite")
def test_a_row_is_not_deleted_where_sap_and_the_copy_disagree_on_the_condition(workspace, target):
    workspace.create_table("ZT", "ID NUMC 1 key; FLAG CHAR 1")
    workspace.sandbox.insert("ZT", rows=[{"ID": 1, "FLAG": "X"}, {"ID": 2, "FLAG": "1"}])
    target.sql("CREATE TABLE zt (id CHAR(1) PRIMARY KEY, flag BOOLEAN)")
    workspace.read(to=target.to())
    options = {"to": target.to(), "where": "FLAG = 'X'", "deletes": "remove", "max_deletes": "100%"}
    assert "ID = '2' meets" in workspace.get_error_output("read", "ZT", **options)
    assert len(target.rows()) == 2


@for_targets("sqlite", "postgresql")
def test_a_snapshot_deletes_no_row_whose_key_has_another_spelling_in_the_copy(workspace, target):
    workspace.create_table("ZT", "MANDT CLNT 3 key; ID CHAR 4 key")
    workspace.sandbox.insert("ZT", rows=[{"ID": "0001"}, {"ID": "0020"}])
    target.sql(f"CREATE TABLE {target.table} (MANDT VARCHAR(3), ID BIGINT, PRIMARY KEY (MANDT, ID))")
    target.sql(f"INSERT INTO {target.table} VALUES ('100', 1), ('100', 20), ('100', 3)")
    report = workspace.read(to=target.to(), mode="merge", deletes="remove", max_deletes=1, snapshot=True)
    assert (report["inserted_rows"], report["deleted_rows"]) == (0, 1)
    assert target.sql(f"SELECT ID FROM {target.table} ORDER BY ID") == [(1,), (20,)]
