import numpy as np
import pandas as pd
import pytest

from rulemine import frequent_itemsets, learn_bins, outside


def sizes(values, *args, **options):
    table = pd.DataFrame({"x": values})
    return [int(condition.matches(table).sum()) for condition in learn_bins(table, *args, **options)["x"]]


@pytest.mark.parametrize("method", ["width", "depth"])
def test_a_rare_width_differs_a_blank_is_missing_and_a_new_extreme_is_reported(method):
    table = pd.DataFrame({"width": [800] * 5 + [900, None]})
    bins = learn_bins(table, method=method)
    assert sorted(frequent_itemsets(table, bins=bins)["count"]) == [1, 5]
    later = pd.DataFrame({"width": [1200, 850, None]})
    assert outside(later, bins)["width"].tolist() == [True, False, False]


def test_equal_width_follows_the_range_and_equal_depth_the_rows():
    squares = np.arange(100) ** 2
    assert sizes(squares, 4) == pd.cut(squares, 4).value_counts().tolist()
    assert sizes(squares, 4, "depth") == [25] * 4


@pytest.mark.parametrize("method", ["width", "depth", "supervised"])
def test_every_number_in_the_range_is_in_exactly_one_bin(method):
    rng = np.random.default_rng(0)
    for values in (rng.normal(size=200), rng.integers(0, 11, 200), 1 + rng.integers(0, 4, 200) * 2.0**-52):
        target = values > np.median(values) if method == "supervised" else None
        bins = learn_bins(pd.DataFrame({"x": values}), 5, method, target)["x"]
        edges = [edge for condition in bins for edge in (condition.min, condition.max)]
        probes = pd.DataFrame({"x": [*values, *edges, *np.linspace(values.min(), values.max(), 101)]})
        assert (sum(condition.matches(probes) for condition in bins) == 1).all()


def test_supervised_bins_cut_where_the_class_changes_and_not_in_noise():
    values = np.arange(300)
    assert sizes(values, 9, "supervised", (values >= 40) & (values < 250)) == [40, 210, 50]
    assert sizes(values, 9, "supervised", np.random.default_rng(0).random(300) < 0.5) == [300]


def test_constant_empty_and_infinite_columns():
    assert sizes([3.0, 3.0]) == [2]
    assert sizes([np.nan]) == []
    assert sizes([1, 2, np.inf]) == [1, 1]


def test_bins_that_cannot_apply_are_refused():
    table = pd.DataFrame({"x": [1], "material": ["oak"]})
    with pytest.raises(ValueError, match="need a target"):
        learn_bins(table, method="supervised")
    with pytest.raises(ValueError, match="'material' holds str"):
        frequent_itemsets(table, bins=learn_bins(pd.DataFrame({"material": [1.0]})))
