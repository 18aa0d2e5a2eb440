"""Rough descriptions to start from: itemsets that are frequent among the hits and rare among the rest."""

import numpy as np

from rulemine.bitsets import pack
from rulemine.search import count, search
from rulemine.subgroups.space import FEWEST_HITS, Counts, Description, Mask, Space

ITEMS = 24
ITEMS_A_COLUMN = 4
LENGTH = 3


def best_seeds(
    space: Space, rows: Mask, row_counts: Counts, hits: Mask, most: int
) -> list[tuple[float, Description]]:
    """Return the itemsets with the most evidence less cost, best first.

    Whatever a conjunction marks out, each of its conditions is enriched on its own, so only the most
    enriched items are combined.
    """
    items, evidence = space.item_scores(row_counts, space.count(hits))
    items = items[np.argsort(space.item_cost[items] / 2 - evidence, kind="stable")][: 20 * ITEMS]
    column = space.item_column[items]
    ahead_in_column = np.tril(column[:, None] == column, -1).sum(axis=1)
    items = items[ahead_in_column < ITEMS_A_COLUMN][:ITEMS]
    if not len(items):
        return []
    holds = space.item_rows(items)
    found = search(pack(holds.compress(hits, axis=1)), FEWEST_HITS, LENGTH)
    sizes = count(pack(holds & rows), found)
    cost = np.add.reduceat(space.item_cost[items][found.items], found.offsets[:-1])
    score = space.evidence.of(found.counts, sizes, hits.sum(), rows.sum()) - cost
    return [
        (float(score[best]), tuple(space.item_term(items[item]) for item in found[best]))
        for best in np.argsort(-score, kind="stable")[:most].tolist()
    ]
