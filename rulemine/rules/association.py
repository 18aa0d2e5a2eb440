"""Association rules of a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulemine.arrays import Floats, Ints
from rulemine.bins import Bins, resolve_bins
from rulemine.checks import check_share, check_whole, named
from rulemine.itemsets import TableItemsets, mine
from rulemine.measures import rule_measures
from rulemine.rules.rule import Rule
from rulemine.rules.splitting import ItemsetIndex, split_into_rules
from rulemine.search import LIMIT, Kind
from rulemine.thresholds import MIN_CONFIDENCE, MIN_SUPPORT

Selection = slice | list[int] | NDArray[Any] | pd.Series | pd.Index


@dataclass(frozen=True, eq=False)
class Rules:
    """Rules held as columns. Iterate for `Rule` objects, or call `to_frame`; index as a numpy array.

    `bins` are the ranges they were mined with: pass them to a later run, and its rules keep their ids.
    """

    bins: Bins
    mined: TableItemsets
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
        used, side_of = np.unique(self.places[:, 1:].ravel(), return_inverse=True)
        sides = list(self.mined.itemsets.take(used).spelt_out(self.mined.items))
        antecedents = map(sides.__getitem__, side_of[0::2].tolist())
        consequents = map(sides.__getitem__, side_of[1::2].tolist())
        return map(Rule, antecedents, consequents, *(column.tolist() for column in self._measures().values()))

    def __repr__(self) -> str:
        return f"<{len(self):,} rules>"

    def to_frame(self) -> pd.DataFrame:
        """Return the antecedent and consequent, as lists of items, and every measure."""
        labels = self.mined.labels()
        sides = {"antecedent": labels.take(self.places[:, 1]), "consequent": labels.take(self.places[:, 2])}
        return pd.DataFrame(sides | self._measures(), copy=False)

    def _measures(self) -> dict[str, Floats | Ints]:
        whole = self.places[:, 0]
        rarest, commonest = self.extremes[:, whole]
        both, given, then = self.mined.itemsets.counts[self.places.T]
        return {
            "count": self.mined.counts(whole),
            "support": self.mined.supports(whole),
            **rule_measures(both, given, then, rarest, commonest, self.mined.total),
        }


def association_rules(
    table: pd.DataFrame,
    min_support: float = MIN_SUPPORT,
    min_confidence: float = MIN_CONFIDENCE,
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
    bins = resolve_bins(named(table), bins)

    def of_kind(kind: Kind) -> TableItemsets:
        return mine(
            table, min_support, max_length, kind=kind, bins=bins, weights=weights, msc=msc, limit=limit
        )

    mined = of_kind("frequent")
    index = ItemsetIndex(mined.itemsets, len(mined.items))
    wholes = np.arange(len(mined.itemsets)) if kind == "frequent" else index.find(of_kind(kind).itemsets)
    places = split_into_rules(index, wholes, min_confidence, max_consequent, limit)
    both, given = mined.itemsets.counts[places.T[:2]]
    order = np.lexsort((mined.itemsets.lengths[places[:, 0]], -both, -(both / given)))
    return Rules(bins, mined, index.extremes(), places[order])
