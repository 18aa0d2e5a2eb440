"""Rough descriptions to start from: itemsets that are frequent among the hits and rare among the rest."""

from dataclasses import dataclass

import numpy as np

from rulemine.arrays import Bits, Floats, Ints
from rulemine.bitsets import pack, sizes_of
from rulemine.subgroups.columns import Description
from rulemine.subgroups.items import lowest
from rulemine.subgroups.outcomes import Cut, Hits
from rulemine.subgroups.space import Space
from rulemine.thresholds import (
    FEWEST_HITS,
    SEED_COST_SHARE,
    SEED_ITEMS,
    SEED_ITEMS_A_COLUMN,
    SEED_LENGTH,
    SEED_SHORTLIST,
    SEEDS,
)

WORDS_AT_A_TIME = 32_768  # which stay in the cache


@dataclass(frozen=True)
class Seed:
    """A rough description, with its evidence less its cost at one cut."""

    score: float
    description: Description
    cut: Cut


class BestSeeds:
    """The few best seeds so far, best first and each description once. A further one must pass `floor`."""

    def __init__(self, floor: float) -> None:
        self.floor = floor
        self.seeds: list[Seed] = []

    def offer(self, seed: Seed) -> None:
        """Keep the seed if it is among the best."""
        if seed.score <= self.floor:
            return
        distinct: dict[Description, Seed] = {}
        for one in sorted([*self.seeds, seed], key=lambda one: -one.score):
            distinct.setdefault(one.description, one)
        self.seeds = list(distinct.values())[:SEEDS]
        if len(self.seeds) == SEEDS:
            self.floor = self.seeds[-1].score


def offer_items(best: BestSeeds, space: Space, items: Ints, evidence: Floats) -> None:
    """Offer the single conditions with the most evidence by ranks less cost, each on another column."""
    scores = evidence - space.items.cost[items]
    columns = space.items.column[items]
    while scores.max(initial=-np.inf) > best.floor:
        top = scores.argmax()
        best.offer(Seed(float(scores[top]), (space.items.term(items[top]),), None))
        scores[columns == columns[top]] = -np.inf


def offer_itemsets(
    best: BestSeeds, space: Space, hits: Hits, cut: float, items: Ints, evidence: Floats
) -> None:
    """Offer the itemsets with the most evidence less cost at one cut.

    Whatever a conjunction marks out, each of its conditions is enriched on its own, so only the most
    enriched items are combined. An itemset is not extended if it would stay under the floor even with no
    miss among its rows (branch and bound).
    """
    items = _most_enriched(space, items, evidence)
    if not len(items):
        return
    terms = [space.items.term(item) for item in items.tolist()]
    scorer = _Scorer(hits, np.array([space.bits(term) for term in terms]), space.items.cost[items])
    itemsets = np.empty((1, 0), np.int64)
    for _ in range(SEED_LENGTH):
        itemsets, scores = scorer.promising(_extended(itemsets, len(items)), best.floor)
        if not len(itemsets):
            return
        for top in lowest(-scores, SEEDS).tolist():
            best.offer(Seed(float(scores[top]), tuple(terms[at] for at in itemsets[top].tolist()), cut))


class _Scorer:
    """Scores itemsets, each a row of places among some items."""

    def __init__(self, outcome: Hits, bits: Bits, costs: Floats) -> None:
        self._test = outcome.test
        self._costs = costs
        self._in_rows = bits & pack(outcome.rows)
        hits = pack(outcome.hits)
        self._in_hits = (bits & hits).compress(hits > 0, axis=1)
        self._rows = int(np.count_nonzero(outcome.rows))
        self._hits = int(np.count_nonzero(outcome.hits))
        self._weight_a_row = outcome.total_weight / self._rows

    def promising(self, itemsets: Ints, floor: float) -> tuple[Ints, Floats]:
        """Return the itemsets whose hits might carry them or an extension above `floor`, and their scores."""
        hits = _count(self._in_hits, itemsets)
        costs = self._costs[itemsets].sum(axis=1)
        at_best = self._test.log_choose(self._rows, hits) - self._test.log_choose(self._hits, hits)
        kept = ((hits >= FEWEST_HITS) & (self._weight_a_row * at_best - costs > floor)).nonzero()[0]
        itemsets = itemsets[kept]
        evidence = self._test.evidence(hits[kept], _count(self._in_rows, itemsets), self._hits, self._rows)
        return itemsets, self._weight_a_row * evidence - costs[kept]


def _most_enriched(space: Space, items: Ints, evidence: Floats) -> Ints:
    """Return the items to combine, best first, with only a few of any one column."""
    shortlist = items[lowest(SEED_COST_SHARE * space.items.cost[items] - evidence, SEED_SHORTLIST)]
    chosen: list[int] = []
    taken = [0] * len(space.columns)
    for item, column in zip(shortlist.tolist(), space.items.column[shortlist].tolist(), strict=True):
        taken[column] += 1
        if taken[column] <= SEED_ITEMS_A_COLUMN:
            chosen.append(item)
            if len(chosen) == SEED_ITEMS:
                break
    return np.array(chosen, np.int64)


def _extended(itemsets: Ints, items: int) -> Ints:
    """Return each itemset with each item that comes after its last."""
    parent, added = (np.arange(items) > itemsets.max(axis=1, initial=-1, keepdims=True)).nonzero()
    return np.column_stack([itemsets[parent], added])


def _count(bits: Bits, itemsets: Ints) -> Ints:
    """Count the rows that hold each itemset. It is left to numpy, so that a small job loads no numba."""
    counts = np.empty(len(itemsets), np.int64)
    step = WORDS_AT_A_TIME // bits.shape[1] + 1
    for start in range(0, len(itemsets), step):
        first, *others = itemsets[start : start + step].T
        rows = bits.take(first, axis=0)
        for other in others:
            rows &= bits.take(other, axis=0)
        counts[start : start + step] = sizes_of(rows)
    return counts
