import pytest
from jobs.helpers import fetch_copy_rows
from target_helpers.fixtures import for_targets

DAYS = {"window": "ERDAT", "from_": "2026-03-01", "until": "2026-03-03", "step": "day", "page_rows": 5}


def insert_three_days(workspace):
    workspace.create_table("ZT")
    workspace.insert_rows(range(1, 13), "20260301")
    workspace.insert_rows(range(13, 18), "20260302")


@for_targets("t.parquet", "t.csv", "t/", "sqlite", "duckdb", "postgresql", "mysql")
def test_days_of_12_5_and_0_rows_arrive_once_however_often_they_are_read(workspace, target):
    insert_three_days(workspace)
    expected = workspace.get_rows()
    workspace.insert_rows([90], "20260228")
    workspace.insert_rows([91], "20260304")
    for _ in range(2):
        report = workspace.read(to=target.to(), **DAYS)
        assert (report["rows"], report["windows"]) == (17, 3)
        assert fetch_copy_rows(target) == expected
    assert max(call["rows_returned"] for call in workspace.sandbox.log() if call["table"] == "ZT") == 5


@for_targets("t.parquet", "sqlite")
def test_each_window_is_committed_whole_or_not_at_all(workspace, target):
    workspace.create_table("ZT")
    workspace.insert_rows(range(1, 4), "20260301")
    workspace.insert_rows(range(4, 40), "20260302")
    workspace.run_with_network_loss("read", "ZT", after=4, to=target.to(), **DAYS)
    assert fetch_copy_rows(target) == workspace.get_rows(where="ERDAT = '20260301'")


@for_targets("t.parquet", "duckdb")
@pytest.mark.parametrize("loaded_before", [False, True])
@pytest.mark.parametrize(("number", "day"), [(3, "20260301"), (1, "20260303")])
def test_a_row_that_moves_between_windows_ends_up_once(workspace, target, loaded_before, number, day):
    workspace.create_table("ZT")
    for i in (1, 2, 3):
        workspace.insert_rows([i], f"2026030{i}")
    if loaded_before:
        workspace.read(to=target.to(), **DAYS)
    move = {"do": "update", "table": "ZT", "match": {"ID": number}, "set": {"ERDAT": day, "TEXT": "moved"}}
    workspace.sandbox.inject("ZT", skip=1, run=[move])
    workspace.read(to=target.to(), connections=1, **DAYS)
    assert fetch_copy_rows(target) == workspace.get_rows()
    assert "moved" in str(fetch_copy_rows(target))


@for_targets("sqlite")
def test_deletes_stay_within_the_windows_and_keep_a_row_that_moved_out(workspace, target):
    insert_three_days(workspace)
    workspace.insert_rows([50], "20260201")
    workspace.read(to=target.to())
    workspace.delete_rows(50, 1)
    workspace.update_row(2, ERDAT="20250101")
    assert workspace.read(to=target.to(), deletes="remove", **DAYS)["deleted_rows"] == 1
    assert fetch_copy_rows(target) == sorted(
        [*workspace.get_rows(), ("100", "000050", "20260201", "00000000", "row 50")]
    )


@pytest.mark.parametrize("undated", ["00000000", None])
def test_rows_that_no_window_covers_are_mentioned(workspace, undated):
    insert_three_days(workspace)
    assert "no window covers" not in str(workspace.read(to="t.csv", **DAYS)["notes"])
    workspace.insert_rows([99], undated)
    assert "ERDAT is initial or NULL" in str(workspace.read(to="t.csv", **DAYS)["notes"])


def test_an_impossible_date_falls_into_a_window_and_is_reported(workspace):
    workspace.create_table("ZT")
    workspace.insert_rows([1], "20260230")
    days = {**DAYS, "from_": "2026-02-28"}
    assert "20260230" in workspace.get_error_output("read", "ZT", to="t.csv", status=7, **days)


@pytest.mark.parametrize(
    ("first", "last", "step", "expected"),
    [
        ("today-7d", "yesterday", "day", "7, 2026-03-03 to 2026-03-09"),
        ("7 days ago", "today", "week", "2, 2026-03-03 to 2026-03-10"),
        ("first of the month", "month-end", "week", "6, 2026-03-01 to 2026-03-31"),
        ("month-start-1m", "month-end-1m", "month", "1, 2026-02-01 to 2026-02-28"),
        ("31.1.2024", "2024-01-31+1m", "month", "2, 2024-01-31 to 2024-02-29"),
        ("20241231", "YEAR-END", "year", "3, 2024-12-31 to 2026-12-31"),
        ("week-start", "+1w", "week", "2, 2026-03-09 to 2026-03-17"),
    ],
)
def test_bounds_may_be_relative(workspace, first, last, step, expected):
    workspace.create_table("ZT")
    days = {"window": "ERDAT", "from_": first, "until": last, "step": step, "today": "2026-03-10"}
    assert (
        f"windows: {expected}\n" in workspace.run_spile("read", "ZT", to="t.csv", explain=True, **days).stdout
    )


def test_invalid_windows_are_rejected(workspace):
    insert_three_days(workspace)
    for invalid_options, expected_text in [
        ({"from_": "01/02/2026"}, "--from cannot be"),
        ({"until": "2026-02-30"}, "--until cannot be"),
        ({"from_": "2026-03-04"}, "is after --until"),
        ({"from_": "0001-01-01"}, "over 100,000 windows"),
        ({"window": "TEXT"}, "ZT-TEXT, which is CHAR 20"),
        ({"mode": "append"}, "merges by key"),
        ({"fields": "ERDAT"}, "needs the whole key"),
        ({"limit": 5}, "--limit cannot be combined with --window"),
    ]:
        assert expected_text in workspace.get_error_output(
            "read", "ZT", to="t.csv", **{**DAYS, **invalid_options}
        )
    assert "give --window FIELD" in workspace.get_error_output("read", "ZT", to="t.csv", from_="today")
    assert not (workspace.directory / "t.csv").exists()
