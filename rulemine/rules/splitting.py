"""Splitting frequent itemsets into antecedents and consequents, all at once."""

import numpy as np
import pandas as pd

from rulemine.arrays import Ints
from rulemine.itemsets import LimitError
from rulemine.measures import reaches
from rulemine.search import Itemsets


class ItemsetIndex:
    """Finds an itemset by the sum of its items' random codes, so that moving an item is a subtraction.

    Every subset of a frequent itemset is frequent, so with no two sums alike every look-up is exact.
    """

    def __init__(self, itemsets: Itemsets, items: int) -> None:
        self.itemsets = itemsets
        random = np.random.default_rng(0)
        while True:
            self.codes = random.integers(-(2**63), 2**63, items)
            self.sums = itemsets.reduce(np.add, self.codes)
            self._known = pd.Index(self.sums)
            if self._known.is_unique:
                break

    def at(self, sums: Ints) -> Ints:
        """Return the places of the itemsets with these sums."""
        return self._known.get_indexer(pd.Index(sums))

    def find(self, itemsets: Itemsets) -> Ints:
        """Return the places of some itemsets over the same items."""
        return self.at(itemsets.reduce(np.add, self.codes))

    def extremes(self) -> Ints:
        """Return the count of each itemset's rarest item, and that of its commonest."""
        alone = self.itemsets.counts[self.at(self.codes)]
        return np.array([self.itemsets.reduce(np.minimum, alone), self.itemsets.reduce(np.maximum, alone)])


def split_into_rules(
    index: ItemsetIndex, wholes: Ints, min_confidence: float, max_consequent: int | None, limit: int
) -> Ints:
    """Return for each confident rule the places of its whole itemset, its antecedent and its consequent.

    Each item in turn is offered to the consequents so far. A rule that fails cannot pass with one more.
    """
    found = index.itemsets
    lengths = found.lengths
    rules = [np.empty((0, 3), np.int64)]
    whole = given = wholes
    for position in range(lengths.max(initial=0)):
        live = (lengths[whole] > position) & (lengths[given] > 1)
        if max_consequent is not None:
            live &= lengths[whole] - lengths[given] < max_consequent
        whole, given = whole[live], given[live]
        moved = found.items[found.offsets[whole] + position]
        shorter = index.at(index.sums[given] - index.codes[moved])
        passed = reaches(found.counts[whole], found.counts[shorter], min_confidence)
        source, shorter = whole[passed], shorter[passed]
        if sum(map(len, rules)) + len(source) > limit:
            raise LimitError("rules", limit)
        consequent = index.at(index.sums[source] - index.sums[shorter])
        rules.append(np.column_stack([source, shorter, consequent]))
        whole = np.concatenate([whole, source])
        given = np.concatenate([given, shorter])
    return np.concatenate(rules)
