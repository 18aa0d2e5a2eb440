"""Association rules of a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulemine.arrays import Ints
from rulemine.bins import Bins, resolve
from rulemine.checks import check_share, check_whole, named
from rulemine.itemsets import LimitError, Mined, mine
from rulemine.measures import reaches, rule_measures
from rulemine.rules.rule import Rule
from rulemine.search import LIMIT, Itemsets, Kind

Selection = slice | list[int] | NDArray[Any] | pd.Series | pd.Index


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules held as columns. Iterate for `Rule` objects, or call `to_frame`; index as a numpy array.

    `bins` are the ranges they were mined with: pass them to a later run, and its rules keep their ids.
    """

    bins: Bins
    mined: Mined
    extremes: Ints  # for each itemset, the counts of its rarest item and of its commonest
    places: Ints  # for each rule, where in `mined` its whole itemset, antecedent and consequent are

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, which: int) -> Rule: ...
    @overload
    def __getitem__(self, which: Selection) -> "Rules": ...
    def __getitem__(self, which: int | Selection) -> "Rule | Rules":
        """Return one rule, or select by slice, boolean mask or places, such as those of `to_frame()`."""
        chosen = self.places[which]
        rules = replace(self, places=chosen.reshape(-1, 3))
        return rules if chosen.ndim == 2 else next(iter(rules))

    def __iter__(self) -> Iterator[Rule]:
        side = cache(lambda place: tuple(self.mined.items[item] for item in self.mined.itemsets[place]))
        measures = (column.tolist() for column in self._measures().values())
        for given, then, *numbers in zip(*self.places.T[1:].tolist(), *measures, strict=True):
            yield Rule(side(given), side(then), *numbers)

    def __repr__(self) -> str:
        return f"<{len(self):,} rules>"

    def to_frame(self) -> pd.DataFrame:
        """Return the antecedent and consequent, as lists of items, and every measure."""
        labels = self.mined.labels()
        sides = {"antecedent": labels.take(self.places[:, 1]), "consequent": labels.take(self.places[:, 2])}
        return pd.DataFrame(sides | self._measures(), copy=False)

    def _measures(self) -> dict[str, NDArray[np.float64] | Ints]:
        found, whole = self.mined.itemsets, self.places[:, 0]
        rarest, commonest = self.extremes[:, whole]
        both, given, then = found.counts[self.places.T]
        return {
            "count": self.mined.counts(whole),
            "support": self.mined.supports(whole),
            **rule_measures(both, given, then, rarest, commonest, self.mined.total),
        }


def association_rules(
    table: pd.DataFrame,
    min_support: float = 0.1,
    min_confidence: float = 0.8,
    max_length: int | None = None,
    *,
    max_consequent: int | None = None,
    kind: Kind = "frequent",
    bins: int | Bins | None = None,
    weights: ArrayLike | None = None,
    msc: bool = False,
    limit: int = LIMIT,
) -> Rules:
    """Split the itemsets of `frequent_itemsets` into rules: the most confident, then the commonest, first.

    A rule shows association, not cause. `msc` changes support only; the other measures use plain counts.
    Whatever the `kind`, all frequent itemsets are mined, for their counts, and must fit in `limit`.

    >>> doors = pd.DataFrame({"material": ["oak", "oak", "pine"], "glazed": [True, True, True]})
    >>> [(str(rule), rule.confidence) for rule in association_rules(doors, min_support=0.5)]
    [('if material is oak then glazed is True', 1.0)]
    """
    check_share("min_confidence", min_confidence, zero=True)
    check_whole("max_consequent", max_consequent)
    bins = resolve(named(table), bins)

    def of_kind(kind: Kind) -> Mined:
        return mine(
            table, min_support, max_length, kind=kind, bins=bins, weights=weights, msc=msc, limit=limit
        )

    mined = of_kind("frequent")
    index = _Index(mined.itemsets, len(mined.items))
    wholes = np.arange(len(mined.itemsets)) if kind == "frequent" else index.find(of_kind(kind).itemsets)
    places = _split(mined.itemsets, index, wholes, min_confidence, max_consequent, limit)
    both, given = mined.itemsets.counts[places.T[:2]]
    order = np.lexsort((mined.itemsets.lengths[places[:, 0]], -both, -(both / given)))
    return Rules(bins, mined, _extremes(mined.itemsets, index), places[order])


class _Index:
    """Finds an itemset by the sum of its items' random codes, so that moving an item is a subtraction.

    Every subset of a frequent itemset is frequent, so with no two sums alike every look-up is exact.
    """

    def __init__(self, itemsets: Itemsets, items: int) -> None:
        random = np.random.default_rng(0)
        while True:
            self.codes = random.integers(-(2**63), 2**63, items)
            self.sums = itemsets.reduce(np.add, self.codes)
            self.known = pd.Index(self.sums)
            if self.known.is_unique:
                break

    def at(self, sums: Ints) -> Ints:
        return self.known.get_indexer(pd.Index(sums))

    def find(self, itemsets: Itemsets) -> Ints:
        return self.at(itemsets.reduce(np.add, self.codes))


def _extremes(found: Itemsets, index: _Index) -> Ints:
    alone = found.counts[index.at(index.codes)]
    return np.array([found.reduce(np.minimum, alone), found.reduce(np.maximum, alone)])


def _split(
    found: Itemsets, index: _Index, wholes: Ints, min_confidence: float, longest: int | None, limit: int
) -> Ints:
    """Offer each item in turn to the consequents so far. A rule that fails cannot pass with one more."""
    lengths, rules = found.lengths, [np.empty((0, 3), np.int64)]
    whole, given = wholes, wholes
    for position in range(lengths.max(initial=0)):
        live = (lengths[whole] > position) & (lengths[given] > 1)
        if longest is not None:
            live &= lengths[whole] - lengths[given] < longest
        whole, given = whole[live], given[live]
        shorter = index.at(index.sums[given] - index.codes[found.items[found.offsets[whole] + position]])
        passed = reaches(found.counts[whole], found.counts[shorter], min_confidence)
        source, shorter = whole[passed], shorter[passed]
        if sum(map(len, rules)) + len(source) > limit:
            raise LimitError("rules", limit)
        rules.append(np.column_stack([source, shorter, index.at(index.sums[source] - index.sums[shorter])]))
        whole, given = np.concatenate([whole, source]), np.concatenate([given, shorter])
    return np.concatenate(rules)
