import numpy as np
import pandas as pd
import pytest

from rulemine import LimitError, frequent_itemsets, from_transactions


def found(table, *args, column="support", **options):
    frame = frequent_itemsets(table, *args, **options)
    return dict(zip(map(" ".join, frame["itemset"]), frame[column], strict=True))


def test_the_papers_athletes_have_7_frequent_4_closed_and_1_maximal_itemset(athletes):
    assert len(found(athletes, 0.3)) == 7
    everything = "sport=football league=nfl trophy=bowl"
    closed = {"league=nfl", "trophy=bowl", "sport=football league=nfl", everything}
    assert found(athletes, 0.3, kind="closed").keys() == closed
    assert found(athletes, 0.3, kind="maximal").keys() == {everything}


def test_msc_gives_the_papers_fractions_and_the_three_itemsets_it_overlooks(athletes):
    assert found(athletes, 0.3, msc=True) == {
        "sport=football": 6 / 6,
        "league=nfl": 7 / 7,
        "trophy=bowl": 4 / 4,
        "team=steelers": 2 / 6,
        "sport=football league=nfl": 6 / 7,
        "league=nfl trophy=bowl": 3 / 8,
        "sport=football trophy=bowl": 3 / 7,
        "sport=football league=nfl trophy=bowl": 3 / 8,
        "team=patriots": 2 / 6,
        "trophy=bowl team=steelers": 2 / 6,
        "trophy=bowl team=patriots": 2 / 6,
    }
    assert found(athletes, 0.25, msc=True)["sport=football team=steelers"] == 2 / 7


def test_support_exactly_on_the_minimum_is_kept():
    assert found(pd.DataFrame({"oak": np.arange(100) < 7}), 0.07) == {"oak": 0.07}


def test_maximal_itemsets_have_their_own_support():
    table = from_transactions([["oak", "glass"]] * 2 + [["oak", "lock"]] + [["lock"]] * 3)
    assert found(table, 0.1, kind="maximal") == {"oak glass": 2 / 6, "oak lock": 1 / 6}


def test_one_lot_is_one_closed_itemset_and_all_its_subsets_meet_the_limit():
    lot = pd.DataFrame("same", index=range(30), columns=range(24))
    assert frequent_itemsets(lot, kind="closed")["itemset"].list.len().tolist() == [24]
    with pytest.raises(LimitError, match="limit of 5,000,000 itemsets"):
        frequent_itemsets(lot)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": 20}, "above 0 and at most 1"),
        ({"min_support": 0}, "above 0 and at most 1"),
        ({"min_support": float("nan")}, "above 0 and at most 1"),
        ({"max_length": 0}, "max_length is 0"),
        ({"kind": "open"}, "'closed' or 'maximal'"),
        ({"bins": 0}, "bins is 0"),
        ({"limit": -1}, "limit is -1"),
        ({"weights": [1, 2]}, "2 weights for 8 rows"),
        ({"weights": [-1] * 8}, "0 or more"),
        ({"weights": ["heavy"] * 8}, "must be numbers"),
    ],
)
def test_bad_arguments_are_refused_with_what_would_work(athletes, options, message):
    with pytest.raises(ValueError, match=message):
        frequent_itemsets(athletes, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([["oak"]], "from_transactions"),
        (pd.DataFrame({"basket": [["oak"], ["ash"]]}), "from_transactions"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "several columns named 'a'"),
    ],
)
def test_what_is_not_a_table_of_values_is_refused(table, message):
    with pytest.raises(ValueError, match=message):
        frequent_itemsets(table)


@pytest.mark.parametrize("msc", [False, True])
def test_a_weight_counts_as_so_many_copies_of_its_row(random_table, msc):
    table, weights = random_table(1), np.random.default_rng(1).integers(0, 40, 30)
    table["flag"] = weights % 2 == 0
    copies = table.loc[table.index.repeat(weights)]
    assert found(table, weights=weights, msc=msc, column="count") == found(copies, msc=msc, column="count")
    for unit in (0.1, 1 / 3, 1e-30, 1e30):
        assert found(table, weights=weights * unit, msc=msc) == pytest.approx(found(copies, msc=msc))
        counts = {key: count * unit for key, count in found(copies, msc=msc, column="count").items()}
        assert found(table, weights=weights * unit, msc=msc, column="count") == pytest.approx(counts)


@pytest.mark.parametrize(
    "dtype", [bool, "boolean", object, "category", "bool[pyarrow]", pd.SparseDtype(bool)]
)
def test_any_boolean_column_is_one_item(dtype):
    assert found(pd.DataFrame({"glazed": [True, False, False, True]}).astype(dtype)) == {"glazed": 0.5}


def test_other_columns_give_an_item_for_each_value_and_none_for_a_blank():
    table = pd.DataFrame({"width": [800.0, None], "locks": [1, 0], 7: ["None", None], "mixed": ["a", 1]})
    items = {"width=800", "locks=0", "locks=1", "7=None", "mixed=a", "mixed=1"}
    assert found(table, max_length=1).keys() == items


def test_boolean_columns_give_the_same_as_one_array_or_in_slabs(monkeypatch):
    held = np.random.default_rng(0).random((50, 12)) < 0.5
    whole = pd.DataFrame(held, columns=list("abcdefghijkl"))
    pieces = pd.concat([whole.iloc[:, :5].copy(), whole.iloc[:, 5:].copy()], axis=1)
    expected = frequent_itemsets(whole, 0.2).astype(str)
    monkeypatch.setattr("rulemine.encoding.SLAB_CELLS", 200)
    for table in (whole, pieces):
        assert frequent_itemsets(table, 0.2).astype(str).equals(expected)


def test_one_hot_tables_give_the_same_in_either_memory_order(random_table):
    table = random_table(2, rows=77)
    hot = pd.get_dummies(table, prefix_sep="=")
    by_rows = pd.DataFrame(np.ascontiguousarray(hot), columns=hot.columns, copy=False)
    assert found(hot) == found(by_rows) == found(table)


def test_finding_nothing_gives_an_empty_frame(athletes):
    for table in (athletes, athletes[:0], pd.DataFrame()):
        frame = frequent_itemsets(table, 1)
        assert (len(frame), list(frame)) == (0, ["itemset", "count", "support"])
    assert frequent_itemsets(athletes[:0], msc=True, weights=[], bins=3).empty


def test_the_result_works_with_everyday_pandas(athletes, tmp_path):
    frame = frequent_itemsets(athletes, 0.3).sort_values("count", ascending=False)
    assert frame["itemset"].iloc[0] == ["league=nfl"]
    assert frame.explode("itemset")["itemset"].nunique() == 3
    assert frame["itemset"].map(frozenset).nunique() == 7
    frame.astype({"itemset": object}).to_parquet(tmp_path / "itemsets.parquet")
    assert pd.read_parquet(tmp_path / "itemsets.parquet")["itemset"].iloc[0].tolist() == ["league=nfl"]


def test_transactions_count_an_item_once_and_can_leave_out_rare_ones():
    table = from_transactions([["oak", "oak", "ash"], [], ["lock", None], ["lock"]], min_support=0.5)
    assert table.to_dict("list") == {"lock": [False, False, True, True]}
    with pytest.raises(ValueError, match="split it"):
        from_transactions(["oak ash"])


@pytest.mark.parametrize(
    ("name", "min_support", "kind", "expected"),
    [
        ("chess.dat", 0.6, "frequent", 254_944),
        ("chess.dat", 0.6, "closed", 98_392),
        ("chess.dat", 0.6, "maximal", 3_323),
        ("mushroom.dat", 0.1, "frequent", 574_431),
    ],
)
def test_published_counts(public_data, name, min_support, kind, expected):
    table = from_transactions(map(str.split, (public_data / name).read_text().splitlines()))
    assert len(frequent_itemsets(table, min_support, kind=kind)) == expected
