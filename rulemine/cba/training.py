"""Mining class association rules, and choosing the few that make a classifier."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rulemine.arrays import Bits, Floats, Ints
from rulemine.bins import Bins, learn_bins
from rulemine.bitsets import pack, sizes_of
from rulemine.cba.decisions import DecisionList, claim
from rulemine.conditions import Condition
from rulemine.encoding import encode
from rulemine.measures import min_count, reaches, rule_measures
from rulemine.rules.rule import Rule
from rulemine.search import Itemsets, count, search, shortest
from rulemine.thresholds import CLASSIFIER_BINS, CONFIDENCE_Z


def train(
    table: pd.DataFrame,
    target: pd.Series,
    min_support: float,
    min_confidence: float,
    max_length: int | None,
    limit: int,
) -> DecisionList:
    """Return a classifier: the ranked rules that each get a new row right, up to where they err least."""
    labels, names = pd.factorize(target.to_numpy(), sort=True)
    classes = pack(labels == np.arange(len(names))[:, None])
    bins = learn_bins(table, CLASSIFIER_BINS, "supervised", labels)
    items, bits = _encode(table, bins, min_support)

    least = min_count(min_support, len(table))
    candidates, counts = _ranked(bits, classes, least, min_confidence, max_length, limit)
    predicted = counts.argmax(axis=1)
    owners = claim(bits, candidates, classes, predicted, len(table))
    chosen, left_over = _best_start(owners, predicted, labels)

    attribute = "class" if target.name is None else str(target.name)
    outcomes = [Condition(attribute, (name,)) for name in names.tolist()]
    writer = _RuleWriter(items, sizes_of(bits), outcomes, np.bincount(labels))
    antecedents = [*candidates.take(chosen), ()]
    tallies = np.vstack([counts[chosen], left_over])
    rules = tuple(map(writer.rule, antecedents, tallies))
    return DecisionList(tuple(names.tolist()), rules, tuple(map(tuple, tallies.tolist())), _seen(table, bins))


def _encode(table: pd.DataFrame, bins: Bins, min_support: float) -> tuple[list[Condition], Bits]:
    """Return the items and their rows. Unlike in a basket, that a flag is false is an item too."""
    flags = table.select_dtypes(["bool", "boolean"]).columns
    both_ways = {name: [Condition(name, (True,)), Condition(name, (False,))] for name in flags}
    return encode(table.astype(dict.fromkeys(flags, "boolean")), _sides(bins) | both_ways, min_support)


def _sides(bins: Bins) -> dict[str, list[Condition]]:
    """Offer both sides of each cut. Two of them make any range, and a new extreme falls on a known side."""
    return {
        name: [replace(bin, min=None) for bin in ranges[:-1]] + [replace(bin, max=None) for bin in ranges[1:]]
        for name, ranges in bins.items()
    }


def _ranked(
    bits: Bits, classes: Bits, least: int, min_confidence: float, max_length: int | None, limit: int
) -> tuple[Itemsets, Ints]:
    """Return antecedents and their rows of each class, the surest first, then the commonest and shortest."""

    def find(length: int | None) -> Itemsets:
        share = max(limit // len(classes), 1)
        return Itemsets.joined([search(bits & rows, least, length, limit=share) for rows in classes])

    found = shortest(find, max_length)
    counts = np.column_stack([count(bits & rows, found) for rows in classes])
    is_commonest = (counts >= found.counts[:, None]).sum(axis=1) == 1
    kept = np.flatnonzero(is_commonest & reaches(found.counts, counts.sum(axis=1), min_confidence))
    confidence = _lower_bound(found.counts, counts.sum(axis=1))
    order = kept[np.lexsort((found.lengths[kept], -found.counts[kept], -confidence[kept]))]
    return found.take(order), counts[order]


def _lower_bound(right: Ints, rows: Ints) -> Floats:
    """Return Wilson's lower bound on a confidence, so that 7 of 7 does not outrank 198 of 200."""
    z = CONFIDENCE_Z
    spread = z * np.sqrt(right * (rows - right) / rows + z**2 / 4)
    return np.asarray((right + z**2 / 2 - spread) / (rows + z**2))


def _best_start(owners: Ints, predicted: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Return the rules that took rows, up to where the list errs least, and each class's rows left over."""
    rules, places = np.unique(owners, return_inverse=True)
    taken = np.zeros((len(rules) + 1, labels.max() + 1), np.int64)
    np.add.at(taken, (places, labels), 1)
    left = np.cumsum(taken[::-1], axis=0)[::-1]  # by class, the rows that are still free before each rule
    rules = rules[rules < len(predicted)]
    right_by_rules = np.cumsum([0, *taken[np.arange(len(rules)), predicted[rules]]])
    right_by_default = left[: len(right_by_rules)].max(axis=1)
    length = int((right_by_rules + right_by_default).argmax())
    return rules[:length], left[length] if left[length].any() else left[0]


@dataclass(frozen=True)
class _RuleWriter:
    """The items and the classes, with the rows of each."""

    items: list[Condition]
    item_sizes: Ints
    outcomes: list[Condition]
    class_sizes: Ints

    def rule(self, antecedent: tuple[int, ...], tally: Ints) -> Rule:
        """Return the rule for the commonest class in `tally`, the antecedent's rows of each."""
        label = tally.argmax()
        total = int(self.class_sizes.sum())
        size = self.class_sizes[label]
        alone = np.append(self.item_sizes[list(antecedent)], size)
        measures = rule_measures(tally[label], tally.sum(), size, alone.min(), alone.max(), total)
        numbers: dict[str, Any] = {name: float(value) for name, value in measures.items()}
        given = tuple(self.items[item] for item in antecedent)
        right = int(tally[label])
        return Rule(given, (self.outcomes[label],), right, right / total, **numbers)


def _seen(table: pd.DataFrame, bins: Bins) -> tuple[Condition, ...]:
    """Return each attribute's range or values."""
    return tuple(
        Condition(name, min=bins[name][0].min, max=bins[name][-1].max)
        if bins.get(name)
        else Condition(name, tuple(table[name].dropna().drop_duplicates().tolist()))
        for name in table.columns
    )
