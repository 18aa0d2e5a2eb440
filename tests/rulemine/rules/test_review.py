import numpy as np
import pytest

from rulemine import Condition, Rule, Verdict, association_rules, fill, prune, review
from rulemine.conditions import matches


def rules(text):
    """`ab>y` is the rule a, b -> y."""
    return [
        Rule(*(tuple(Condition(letter, (True,)) for letter in side) for side in word.split(">")))
        for word in text.split()
    ]


def dismissed(text):
    return [Verdict(rule, accepted=False) for rule in rules(text)]


def test_the_papers_table_4_loses_6_of_its_12_rules():
    table = rules("abcd>e abc>e abd>e ab>e ac>e ad>e bc>e bd>e cd>e a>e b>e c>e")
    assert prune(table) == rules("ad>e bd>e cd>e a>e b>e c>e")


def test_in_the_papers_table_1_rule_3_goes_rule_6_stays_and_rule_5_goes_with_rule_4():
    table = rules("s>f n>f sn>f f>n f>ng fg>n")  # super bowl, football, nfl, giants
    assert prune(table) == rules("s>f n>f f>n f>ng fg>n")
    assert prune(table, dismissed("f>n")) == rules("s>f n>f fg>n")


def test_a_dismissed_rule_makes_no_other_redundant():
    assert prune(rules("a>y b>y ba>y"), dismissed("a>y")) == rules("b>y ba>y")
    assert prune(rules("a>yz b>yz ab>yz"), dismissed("a>y")) == rules("b>yz ab>yz")


def test_the_last_verdict_on_a_rule_counts_and_an_accepted_rule_is_never_irrelevant():
    short, long = rules("a>y a>yz")
    assert prune([short], [Verdict(short, False), Verdict(short, True)]) == [short]
    assert prune([short, long], [Verdict(short, False), Verdict(long, True)]) == [long]


def test_review_asks_short_rules_first_and_nothing_twice():
    verdicts = review(rules("ab>y a>yz a>y b>y"), judge=lambda rule: rule not in rules("a>y"))
    assert [verdict.rule for verdict in verdicts] == rules("a>y b>y ab>y")
    later = review(rules("a>xy a>y b>y c>y bc>y"), lambda rule: True, verdicts)
    assert later == [*verdicts, Verdict(*rules("c>y"), accepted=True)]


@pytest.mark.parametrize("seed", range(3))
def test_cycles_with_pruning_need_fewer_verdicts_and_lose_no_fill(random_table, seed):
    whole = random_table(seed, rows=20).fillna("x").assign(e=lambda table: table["a"].replace("z", "y"))
    table = whole.mask(np.random.default_rng(seed).random(whole.shape) < 0.2)

    def judge(rule):
        return matches(whole, rule.consequent)[matches(whole, rule.antecedent)].all()

    verdicts = []
    for support in (0.3, 0.2, 0.1):
        found = association_rules(table, support, 0.3, msc=True)
        verdicts = review(found, judge, verdicts)
    filled = fill(table, [verdict.rule for verdict in verdicts if verdict.accepted])
    assert len(verdicts) < len(found)
    assert len(filled.fills) > 0
    assert filled.table.equals(fill(table, filter(judge, found)).table)
    assert filled.table.fillna(whole).equals(whole)
