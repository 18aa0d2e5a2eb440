"""One round of the search: the best description of some rows, by any cut or by ranks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulemine.arrays import Floats, Ints, Mask
from rulemine.subgroups.columns import Description
from rulemine.subgroups.outcomes import Cut, Hits, Ranks
from rulemine.subgroups.refine import Refiner
from rulemine.subgroups.seeds import BestSeeds, Seed, offer_items, offer_itemsets
from rulemine.subgroups.space import Space
from rulemine.thresholds import CUTS, FEWEST_HITS

_LEAST_LOG_P = -690  # a smaller chance would round to 0


@dataclass(frozen=True)
class Candidate:
    """An exact description, with the cut by which it was judged."""

    description: Description
    cut: Cut
    p_value: float


def p_value_of(score: float, cut: Cut) -> float:
    """Turn evidence less cost into a bound on the chance. Ranks get half, and the cuts share the rest."""
    tests = 2 if cut is None else 2 * len(CUTS)
    return math.exp(min(max(math.log(tests) - score, _LEAST_LOG_P), 0))


class Round:
    """A search of `rows` for high `ratios`, by each of `cuts` and by ranks, in which all up to `tied` tie."""

    def __init__(
        self,
        space: Space,
        rows: Mask,
        ratios: Floats,
        groups: Ints | None,
        cuts: Sequence[float],
        tied: float = -math.inf,
    ) -> None:
        self._space = space
        self._rows = rows
        self._ratios = ratios
        self._groups = groups
        self._cuts = cuts
        self._tied = tied
        self._tests: list[Cut] = [*cuts, None] if tied < math.inf else [*cuts]
        self._refiners: dict[Cut, Refiner] = {}

    def best(self) -> Candidate | None:
        """Return the best description that refining the best seeds gives, if any."""
        best, best_score = None, -math.inf
        for seed in self.seeds(floor=0):
            description = self.refiner(seed.cut).refine(seed.description)
            cut = self._best_cut(description)
            description = self.refiner(cut).refine(description)
            score = self.refiner(cut).score(description)
            if description and score > best_score:
                best, best_score = Candidate(description, cut, p_value_of(score, cut)), score
        return best

    def seeds(self, floor: float) -> list[Seed]:
        """Return the best rough descriptions that score above `floor`, best first."""
        items, rows = self._space.items, self._rows.nonzero()[0]
        best = BestSeeds(floor)
        weights = None
        if None in self._tests:
            ranks = self.refiner(None).outcome
            weights = items.totals(rows, ranks.weights)
            offer_items(best, self._space, *items.evidence(ranks, weights, items.totals(rows, ranks.scores)))
        for number, cut in enumerate(self._distinct_cuts()):
            hits = self._hits(cut)
            if weights is None or (number == 0 and hits.weights is not None):  # alike at every cut
                weights = items.totals(rows, hits.weights)
            scores = items.totals(hits.hits.nonzero()[0], hits.weights)
            offer_itemsets(best, self._space, hits, cut, *items.evidence(hits, weights, scores))
        return best.seeds

    def refiner(self, cut: Cut) -> Refiner:
        """Return the refiner that judges by this cut."""
        if cut not in self._refiners:
            self._refiners[cut] = Refiner(self._space, self._ranks() if cut is None else self._hits(cut))
        return self._refiners[cut]

    def _ranks(self) -> Ranks:
        return Ranks(self._rows, np.maximum(self._ratios, self._tied), self._groups)

    def _hits(self, cut: float) -> Hits:
        return Hits(self._rows, self._ratios >= cut, self._groups, self._space.test)

    def _distinct_cuts(self) -> list[float]:
        """Return the cuts that have enough hits, and fewer than the cut below."""
        ratios = self._ratios[self._rows]
        hits = [len(ratios), *(int(np.count_nonzero(ratios >= cut)) for cut in self._cuts)]
        return [cut for at, cut in enumerate(self._cuts) if FEWEST_HITS <= hits[at + 1] < hits[at]]

    def _best_cut(self, description: Description) -> Cut:
        rows = self._space.row_numbers(description, self._rows)
        return max(self._tests, key=lambda cut: self.refiner(cut).outcome.evidence_for(rows))
