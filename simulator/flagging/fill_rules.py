"""Rules among the attributes, which fill a plan's blanks once accepted (Miani and Hruschka 2018)."""

from collections.abc import Collection
from itertools import islice

import pandas as pd

from rulemine import Rule, association_rules
from rulemine.conditions import matches
from simulator.thresholds.flags import (
    BLANK_SLACK,
    FEWEST_RULE_BATCHES,
    LEAST_KNOWN_SHARE,
    MOST_RULES,
    MOST_RULES_TRIED,
    RULE_CONFIDENCE,
    RULE_LUCK,
    RULE_SUPPORT,
    WIDE_TABLE,
)


def propose_rules(batches: pd.DataFrame, decisive: Collection[str]) -> list[Rule]:
    """Return rules that all but always hold among these batches, first those on `decisive` attributes.

    A batch counts for a rule only if its consequent is known, as those are the ones that can refute it.
    """
    if len(batches) < FEWEST_RULE_BATCHES or batches.shape[1] < 2:
        return []
    support = max(RULE_SUPPORT, FEWEST_RULE_BATCHES / len(batches))
    known_share = max(batches.notna().mean().min() - BLANK_SLACK, LEAST_KNOWN_SHARE)
    length = 3 if batches.shape[1] <= WIDE_TABLE else 2
    found = association_rules(
        batches, support, RULE_CONFIDENCE * known_share, length, max_consequent=1, msc=True
    )
    lifted = found[found.to_frame()["lift"] > 1]
    rules = [rule for rule in islice(lifted, MOST_RULES_TRIED) if _holds(rule, batches)]

    def rank(rule: Rule) -> tuple[int, bool, float]:
        return len(rule.antecedent), rule.consequent[0].attribute not in decisive, -rule.count

    return sorted(rules, key=rank)[:MOST_RULES]


def _holds(rule: Rule, batches: pd.DataFrame) -> bool:
    """Say whether a rule is beyond luck, and all but always true where its consequent is known."""
    (consequent,) = rule.consequent
    known = batches[consequent.attribute].notna().to_numpy()
    if consequent.matches(batches)[known].mean() ** rule.count > RULE_LUCK:
        return False
    return bool(rule.count >= RULE_CONFIDENCE * (matches(batches, rule.antecedent) & known).sum())
