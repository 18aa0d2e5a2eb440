import pandas as pd
import pytest

from rulemine import Condition, Rule, fill


def rule(attribute, value, then, other):
    return Rule((Condition(attribute, (value,)),), (Condition(then, (other,)),))


def test_each_fill_names_the_first_rule_that_gives_it_and_the_original_is_untouched(athletes):
    by_league, by_trophy = (
        rule("league", "nfl", "sport", "football"),
        rule("trophy", "bowl", "sport", "football"),
    )
    athletes.index = ["same"] * 8
    filled = fill(athletes, [by_league, by_trophy])
    assert filled.fills.to_numpy().tolist() == [
        [3, "sport", "football", by_league],
        [7, "sport", "football", by_trophy],
    ]
    assert filled.table.equals(athletes.assign(sport="football"))
    assert athletes["sport"].count() == 6


def test_a_known_value_is_never_overwritten(athletes):
    filled = fill(athletes, [rule("league", "nfl", "team", "giants")]).table
    assert filled["team"].tolist() == athletes["team"].fillna("giants").tolist()


def test_a_cell_on_which_rules_disagree_stays_blank(athletes):
    filled = fill(
        athletes, [rule("trophy", "bowl", "league", "nfl"), rule("team", "patriots", "league", "afl")]
    )
    assert filled.table.equals(athletes)
    assert filled.conflicts[["row", "value"]].to_numpy().tolist() == [[7, "nfl"], [7, "afl"]]


def test_no_fill_comes_from_a_fill_a_range_or_an_absent_column(athletes):
    tall = Rule((Condition("league", ("nfl",)),), (Condition("height", min=180),))
    others = [
        rule("sport", "football", "team", "x"),
        rule("age", 3, "team", "x"),
        rule("league", "nfl", "age", 3),
    ]
    filled = fill(
        athletes[3:4].assign(height=float("nan")), [rule("league", "nfl", "sport", "football"), tall, *others]
    )
    assert filled.fills["attribute"].tolist() == ["sport"]
    assert fill(athletes, []).table.equals(athletes)


@pytest.mark.parametrize(
    ("cells", "dtype", "value"),
    [
        (["ash", None], "category", "oak"),
        ([1, None], "Int64", 2.0),
        ([False, None], "boolean", 1.0),
        ([1, None], float, 2),
    ],
)
def test_a_column_keeps_its_type(cells, dtype, value):
    table = pd.DataFrame({"known": "yes", 7: pd.Series(cells, dtype=dtype)})
    column = fill(table, [rule("known", "yes", "7", value)]).table[7]
    assert (column.tolist(), column.dtype.name) == ([cells[0], value], table[7].dtype.name)


@pytest.mark.parametrize("dtype", [float, "category", "str"])
@pytest.mark.parametrize("value", ["oak", 800.0])
def test_a_wholly_blank_column_takes_any_value(dtype, value):
    table = pd.DataFrame({"known": ["yes", "no"], "blank": pd.Series([None, None], dtype=dtype)})
    column = fill(table, [rule("known", "yes", "blank", value)]).table["blank"]
    assert (column[0], column.count()) == (value, 1)
