from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from rulemine import Condition, contrast_itemsets, matches_any
from rulemine.conditions import matches


def oak(share):
    return pd.DataFrame({"material": ["oak"] * share + [None] * (100 - share)})


def test_pcs_exactly_on_the_minimum_is_kept():
    (kept,) = contrast_itemsets(oak(22), oak(20)).itemsets
    assert (kept.conditions, kept.support, kept.baseline_support, kept.pcs) == (
        (Condition("material", ("oak",)),),
        0.22,
        0.2,
        0.1,
    )
    assert not contrast_itemsets(oak(21), oak(20)).itemsets


@pytest.mark.parametrize("dtype", ["str", "category"])
def test_itemsets_are_those_whose_conditions_pass_on_the_tables(random_table, dtype):
    baseline = random_table(3, rows=300).astype(dtype).assign(height=np.arange(300.0))
    cases = baseline[:70]
    tried = contrast_itemsets(cases, baseline, 0.1, min_pcs=-1)
    expected = set()
    for itemset in tried.itemsets:
        here, usual = (Fraction(int(matches(t, itemset.conditions).sum()), len(t)) for t in (cases, baseline))
        assert (itemset.support, itemset.baseline_support) == (float(here), float(usual))
        assert itemset.pcs == pytest.approx(float(here / usual - 1))
        if here / usual >= Fraction(11, 10):
            expected.add(itemset)
    assert 0 < len(expected) < tried.frequent == len(tried.itemsets)
    assert set(contrast_itemsets(cases, baseline, 0.1).itemsets) == expected

    pairs = [itemset.conditions for itemset in expected if len(itemset.conditions) > 1]
    assert (matches_any(baseline, pairs) == np.any([matches(baseline, pair) for pair in pairs], axis=0)).all()


def test_one_lot_meets_the_limit_and_still_gives_its_short_itemsets():
    lot = pd.DataFrame("same", index=range(30), columns=range(24))
    result = contrast_itemsets(lot, pd.concat([lot, lot.replace("same", "other")]), limit=1000)
    assert (result.complete, len(result.itemsets)) == (False, 24 + 276)


def test_no_cases_give_no_itemsets_and_no_itemsets_match_nothing():
    assert contrast_itemsets(oak(20)[:0], oak(20)).itemsets == ()
    assert not matches_any(oak(20), []).any()
    assert not matches_any(oak(20), [[Condition("colour", ("red",))]]).any()


def test_a_baseline_without_a_column_is_refused():
    with pytest.raises(ValueError, match="no column 'glazed'"):
        contrast_itemsets(oak(5).assign(glazed=True), oak(5))
