"""Rough descriptions to start from: itemsets that are frequent among the hits and rare among the rest."""

import numpy as np

from rulemine.bitsets import pack
from rulemine.search import count, search
from rulemine.subgroups.outcomes import Hits, Outcome
from rulemine.subgroups.space import FEWEST_HITS, Description, Space, Tally

ITEMS = 24
ITEMS_A_COLUMN = 4
LENGTH = 3


def best_items(space: Space, outcome: Outcome, tally: Tally, most: int) -> list[tuple[float, Description]]:
    """Return the single conditions with the most evidence less cost, each on another column."""
    items, evidence = space.item_scores(outcome, tally)
    score = evidence - space.item_cost[items]
    order = np.argsort(-score, kind="stable")
    best = order[np.sort(np.unique(space.item_column[items[order]], return_index=True)[1])][:most]
    return [(float(score[place]), (space.item_term(items[place]),)) for place in best]


def best_itemsets(space: Space, outcome: Hits, tally: Tally, most: int) -> list[tuple[float, Description]]:
    """Return the itemsets with the most evidence less cost, best first.

    Whatever a conjunction marks out, each of its conditions is enriched on its own, so only the most
    enriched items are combined.
    """
    rows, hits = outcome.rows, outcome.hits
    items, evidence = space.item_scores(outcome, tally)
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
    share = 1 if outcome.weights is None else outcome.weights.sum() / rows.sum()
    score = share * space.evidence.of(found.counts, sizes, hits.sum(), rows.sum()) - cost
    return [
        (float(score[best]), tuple(space.item_term(items[item]) for item in found[best]))
        for best in np.argsort(-score, kind="stable")[:most].tolist()
    ]
