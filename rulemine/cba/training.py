"""Mining class association rules, and choosing the few that make a classifier."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulemine.arrays import Bits, Ints
from rulemine.bins import Bins, learn_bins
from rulemine.bitsets import pack
from rulemine.cba.decisions import DecisionList, claim
from rulemine.conditions import Condition
from rulemine.encoding import encode
from rulemine.measures import min_count, reaches, rule_measures
from rulemine.rules.rule import Rule
from rulemine.search import Itemsets, count, search, shortest

MOST_BINS = 10
Z = 1.645  # one-sided 95%


def train(
    table: pd.DataFrame,
    target: pd.Series,
    min_support: float,
    min_confidence: float,
    max_length: int | None,
    limit: int,
) -> DecisionList:
    """Rank the rules, keep each that gets a new row right, and end the list where it errs least."""
    labels, names = pd.factorize(target.to_numpy(), sort=True)
    classes = pack(labels == np.arange(len(names))[:, None])
    flags = table.select_dtypes(["bool", "boolean"]).columns
    bins = learn_bins(table, MOST_BINS, "supervised", labels)
    choices = _sides(bins) | {name: [Condition(name, (True,)), Condition(name, (False,))] for name in flags}
    items, bits = encode(table.astype(dict.fromkeys(flags, "boolean")), choices, min_support)

    least = min_count(min_support, len(table))
    candidates, counts = _ranked(bits, classes, least, min_confidence, max_length, limit)
    predicted = counts.argmax(axis=1)
    chosen, rest = _best_start(claim(bits, candidates, classes, predicted, len(table)), predicted, labels)

    sizes, item_counts = np.bincount(labels), np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    outcomes = [Condition("class" if target.name is None else str(target.name), (n,)) for n in names.tolist()]
    rules = [
        _rule([items[item] for item in antecedent], item_counts[list(antecedent)], tally, sizes, outcomes)
        for antecedent, tally in [*((candidates[at], counts[at]) for at in chosen), ((), rest)]
    ]
    tallies = tuple(map(tuple, [*counts[chosen].tolist(), rest.tolist()]))
    return DecisionList(tuple(names.tolist()), tuple(rules), tallies, _seen(table, bins))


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


def _lower_bound(right: Ints, rows: Ints) -> NDArray[np.float64]:
    """Return Wilson's lower bound on a confidence, so that 7 of 7 does not outrank 198 of 200."""
    spread = Z * np.sqrt(right * (rows - right) / rows + Z**2 / 4)
    return np.asarray((right + Z**2 / 2 - spread) / (rows + Z**2))


def _best_start(owners: Ints, predicted: Ints, labels: Ints) -> tuple[Ints, Ints]:
    """Return the first so many rules that took rows, and the rows of each class left to the default."""
    rules, places = np.unique(owners, return_inverse=True)
    taken = np.zeros((len(rules) + 1, labels.max() + 1), np.int64)
    np.add.at(taken, (places, labels), 1)
    left = np.cumsum(taken[::-1], axis=0)[::-1]
    rules = rules[rules < len(predicted)]
    right = np.cumsum([0, *taken[np.arange(len(rules)), predicted[rules]]])
    length = int((right + left[: len(right)].max(axis=1)).argmax())
    return rules[:length], left[length] if left[length].any() else left[0]


def _rule(given: list[Condition], alone: Ints, tally: Ints, sizes: Ints, outcomes: list[Condition]) -> Rule:
    label, total = tally.argmax(), int(sizes.sum())
    singles = np.append(alone, sizes[label])
    measures = rule_measures(tally[label], tally.sum(), sizes[label], singles.min(), singles.max(), total)
    numbers: dict[str, Any] = {name: float(value) for name, value in measures.items()}
    return Rule(tuple(given), (outcomes[label],), int(tally[label]), int(tally[label]) / total, **numbers)


def _seen(table: pd.DataFrame, bins: Bins) -> tuple[Condition, ...]:
    return tuple(
        Condition(name, min=bins[name][0].min, max=bins[name][-1].max)
        if bins.get(name)
        else Condition(name, tuple(table[name].dropna().drop_duplicates().tolist()))
        for name in table.columns
    )
