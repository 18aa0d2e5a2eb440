"""Rules among the attributes, which fill a plan's blanks once accepted (Miani and Hruschka 2018)."""

from collections.abc import Collection
from itertools import islice

import pandas as pd

from rulemine import Rule, association_rules
from rulemine.conditions import matches

MIN_SUPPORT, MIN_CONFIDENCE = 0.01, 0.98
FEWEST_BATCHES = 20
MOST_RULES = 500
_MOST_TRIED = 2_000
_WIDE = 40  # attributes; past this, only rules with one condition are sought
_LUCK = 1e-6  # a rule is no news if so common a value would follow this often by chance


def propose_rules(batches: pd.DataFrame, decisive: Collection[str]) -> list[Rule]:
    """Return rules that all but always hold among these batches, first those on `decisive` attributes.

    A batch counts for a rule only if its consequent is known, as those are the ones that can refute it.
    """
    if len(batches) < FEWEST_BATCHES or batches.shape[1] < 2:
        return []
    support = max(MIN_SUPPORT, FEWEST_BATCHES / len(batches))
    confidence = MIN_CONFIDENCE * max(
        batches.notna().mean().min() - 0.05, 0.5
    )  # blanks count against it here
    length = 3 if batches.shape[1] <= _WIDE else 2
    found = association_rules(batches, support, confidence, length, max_consequent=1, msc=True)
    rules = [
        rule for rule in islice(found[found.to_frame()["lift"] > 1], _MOST_TRIED) if _holds(rule, batches)
    ]
    rules.sort(
        key=lambda rule: (len(rule.antecedent), rule.consequent[0].attribute not in decisive, -rule.count)
    )
    return rules[:MOST_RULES]


def _holds(rule: Rule, batches: pd.DataFrame) -> bool:
    (then,) = rule.consequent
    known = batches[then.attribute].notna().to_numpy()
    if then.matches(batches)[known].mean() ** rule.count > _LUCK:
        return False
    return bool(rule.count >= MIN_CONFIDENCE * (matches(batches, rule.antecedent) & known).sum())
