from dataclasses import astuple
from itertools import combinations

import pandas as pd
import pytest
from pydantic import TypeAdapter

from rulemine import Condition, LimitError, Rule, association_rules, frequent_itemsets


def brute_force(table, min_confidence, max_consequent, **options):
    frame = frequent_itemsets(table, 0.1, msc=options["msc"])
    counts = dict(zip(map(tuple, frame["itemset"]), frame["count"], strict=True))
    for items, count, support in frequent_itemsets(table, 0.1, **options).itertuples(index=False):
        alone = [counts[(item,)] for item in items]
        for size in range(1, min(len(items), (max_consequent or 99) + 1)):
            for then in combinations(items, size):
                given = tuple(item for item in items if item not in then)
                confidence, usual = count / counts[given], counts[then] / len(table)
                if confidence >= min_confidence:
                    measures = (confidence / usual, confidence / usual - 1, count / max(alone))
                    yield (
                        (given, then),
                        pytest.approx((count, support, confidence, *measures, min(alone) / max(alone))),
                    )


@pytest.mark.parametrize("kind", ["frequent", "closed", "maximal"])
@pytest.mark.parametrize(
    ("min_confidence", "max_consequent", "msc"), [(0, None, False), (0.6, None, True), (0.5, 2, False)]
)
def test_rules_and_measures_equal_brute_force(random_table, kind, min_confidence, max_consequent, msc):
    for seed in range(3):
        table = random_table(seed)
        rules = association_rules(
            table, 0.1, min_confidence, max_consequent=max_consequent, kind=kind, msc=msc
        )
        rows = list(rules.to_frame().itertuples(index=False))
        expected = dict(brute_force(table, min_confidence, max_consequent, kind=kind, msc=msc))
        assert {(tuple(row[0]), tuple(row[1])): row[2:] for row in rows} == expected
        assert len(rows) == len(expected) > 0


def test_objects_and_frame_agree_and_come_most_confident_first(athletes):
    rules = association_rules(athletes, 0.3, 0.5)
    frame = rules.to_frame()
    assert [astuple(rule)[2:] for rule in rules] == [row[2:] for row in frame.itertuples(index=False)]
    assert frame["confidence"].is_monotonic_decreasing
    assert str(rules[0]) == "if sport is football then league is nfl"
    assert list(rules[frame["lift"] > 1.1]) == [rule for rule in rules if rule.lift > 1.1]
    assert list(rules[-2:]) == list(rules)[-2:]
    assert list(rules[[]]) == []


def test_finding_nothing_gives_no_rules(athletes):
    rules = association_rules(athletes, 1)
    assert (list(rules), len(rules.to_frame())) == ([], 0)


def test_too_many_rules_meet_the_limit():
    with pytest.raises(LimitError, match="limit of 5,000 rules"):
        association_rules(pd.DataFrame("same", index=range(3), columns=range(12)), limit=5000)


def test_an_id_depends_on_the_conditions_alone_and_survives_json():
    glazed, locks, wide = Condition("glazed", (True,)), Condition("locks", (2,)), Condition("width", min=900)
    rule = Rule((glazed, locks), (wide,), confidence=0.9)
    stored = TypeAdapter(Rule).validate_json(TypeAdapter(Rule).dump_json(rule))
    assert rule.id == stored.id == Rule((locks, glazed), (wide,)).id
    others = [Rule((glazed,), (locks, wide)), Rule((glazed, Condition("locks", ("2",))), (wide,))]
    assert len({rule.id, *(other.id for other in others)}) == 3
    assert stored.antecedent[0].matches(pd.DataFrame({"glazed": [True, False]})).tolist() == [True, False]
