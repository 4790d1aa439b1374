import pickle
import random
from collections import Counter

import pytest
import spile


def field(name, kind, length, key=True, **more):
    return {"name": name, "type": kind, "length": length, "key": key, **more}


def read_all(sap, splits):
    return [[tuple(row.values()) for row in sap.read(split).to_arrow().to_pylist()] for split in splits]


def fill_skewed(box, rows=12_000):
    """One company code has 90% of the rows, most of them in one narrow range of numbers."""
    box.create(
        "ZSKEW", fields=[field("BUKRS", "CHAR", 4), field("GJAHR", "NUMC", 4), field("NR", "CHAR", 10)]
    )
    keys = [("1000", "2025", f"{4_900_000_000 + n}") for n in range(rows * 8 // 10)]
    keys += [("1000", f"{2015 + n % 9}", f"{n * 7919:010}") for n in range(rows // 10)]
    keys += [(f"{2000 + n % 50}", "2025", f"A{n}") for n in range(rows // 10)]
    box.insert("ZSKEW", rows=keys)
    return keys


@pytest.mark.parametrize(("profile", "order"), [("class2", "key"), ("classic", "shuffled")])
def test_eight_splits_of_a_skewed_table_are_even_after_one_pass_over_its_keys(profile, order):
    with spile.sandbox(profile, row_order=order, rows_per_second=200_000, latency="1ms") as box:
        keys = fill_skewed(box)
        sap = box.connect(page_rows=2000)
        splits = sap.splits("ZSKEW", 8)
        rows_examined = sum(call["rows_returned"] for call in box.log() if call["table"] == "ZSKEW")
        assert rows_examined <= len(keys) * (1.1 if profile == "class2" else 2)
        parts = read_all(sap, pickle.loads(pickle.dumps(splits)))
    sizes = [len(part) for part in parts]
    assert len(sizes) == 8 and max(sizes) <= 1.25 * min(sizes)
    assert all(abs(split.rows - size) < 100 for split, size in zip(splits, sizes, strict=True))
    assert sorted(sum(parts, [])) == sorted(keys)


def test_planning_reads_only_keys(box):
    box.connect().splits("VBAP", 4)
    calls = [call for call in box.log() if call["table"] == "VBAP" and not call["no_data"]]
    assert {name for call in calls for name in call["fields"]} == {"VBELN", "POSNR"}


def test_splits_include_rows_inserted_after_planning(box):
    keys = fill_skewed(box, 1000)
    sap = box.connect()
    splits = sap.splits("ZSKEW", 5)
    late = [("", "0000", ""), ("1000", "2025", "49000000"), ("1500", "1999", "x"), ("zzzz", "9999", "z")]
    box.insert("ZSKEW", rows=late)
    assert sorted(sum(read_all(sap, splits), [])) == sorted(keys + late)


@pytest.mark.parametrize("seed", range(24))
def test_splits_cover_any_keys_exactly(seed):
    rng = random.Random(seed)
    texts = ["", "a", "B", "b ", "Ä", "9", "_", "'", " LEFT ", "SELECT ", "{", "z", "中", "10"]
    makers = {
        ("CHAR", 16): lambda: (rng.choice(texts) + rng.choice(texts)).rstrip(),
        ("NUMC", 3): lambda: f"{rng.randrange(rng.choice([2, 1000])):03}",
        ("INT4", 10): lambda: str(rng.randrange(-50, 50)),
        ("DATS", 8): lambda: f"2024{rng.randrange(1, 13):02}01",
        ("RAW", 2): lambda: f"{rng.randrange(65536):04X}",
    }
    kinds = rng.choices(list(makers), k=rng.randint(1, 3))
    view = seed % 4 == 0
    keys = {tuple(None if view and rng.random() < 0.1 else makers[k]() for k in kinds) for _ in range(400)}
    rows = [[*key, number] for number, key in enumerate(sorted(keys, key=str) * (2 if view else 1))]
    collation = rng.choice(["binary", "ebcdic", "linguistic", "utf8"])
    with spile.sandbox(rng.choice(["class1", "class2", "hardened"]), collation=collation) as box:
        fields = [field(f"K{i}", *kind) for i, kind in enumerate(kinds)] + [field("N", "INT4", 10, False)]
        box.create("ZT", fields=fields, kind="VIEW" if view else "TRANSP", key_repeats=view)
        box.insert("ZT", rows=rows)
        sap = box.connect(any_order=collation != "binary")
        splits = sap.splits("ZT", rng.randint(2, 12), fields="N", where="N >= ?", params=[1])
        actual = Counter(sum(read_all(sap, splits), []))
    assert actual == Counter((number,) for number in range(1, len(rows)))


def test_a_long_list_is_split_too(demo, sap):
    orders = [row["VBELN"] for row in demo.rows("VBAK", fields=["VBELN"])[::2]]
    options = {"fields": ["VBELN", "POSNR"], "where": "VBELN IN (?)", "params": [orders], "max_values": 100}
    parts = read_all(sap, sap.splits("VBAP", 3, **options))
    expected = [(row["VBELN"], row["POSNR"]) for row in demo.rows("VBAP") if row["VBELN"] in orders]
    assert len(parts) == 3 and sorted(sum(parts, [])) == expected


def test_default_split_count_follows_size_and_connection_limit():
    with spile.sandbox(bench_table="ZBIG:9:160000:clustered:mixed") as box:
        assert len(box.connect().splits("VBAK")) == 1
        assert len(box.connect().splits("ZBIG")) == 3
        assert len(box.connect(connections=2).splits("ZBIG")) == 2


@pytest.mark.parametrize(("options", "rows"), [({"limit": 7}, 7), ({"where": "VBELN = 'NONE'"}, 0)])
def test_an_unsplittable_read_yields_one_split(sap, options, rows):
    assert [len(part) for part in read_all(sap, sap.splits("VBAP", 4, **options))] == [rows]


def test_a_split_is_not_read_under_another_condition(demo, sap):
    split = sap.splits("VBAP", 2)[0]
    with pytest.raises(spile.UsageError, match="another key or condition"):
        demo.connect(where="POSNR = 10").read(split)
    with pytest.raises(spile.UsageError, match="give that to splits"):
        sap.read(split, where="POSNR = 10")


@pytest.mark.filterwarnings("ignore::spile.DataWarning")
def test_each_split_keeps_its_own_rejects(box, tmp_path):
    box.create("ZT", fields=[field("ID", "NUMC", 4), field("DAY", "DATS", 8, False)])
    box.insert("ZT", rows=[[n, "20241399"] for n in range(10)])
    sap = box.connect()
    read_all(sap, sap.splits("ZT", 2, max_errors=-1, rejects=tmp_path / "bad.jsonl"))
    assert {f.name: len(f.read_text().splitlines()) for f in tmp_path.iterdir()} == {
        "bad.1.jsonl": 5,
        "bad.2.jsonl": 5,
    }
