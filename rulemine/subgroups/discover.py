"""Take the best description, make it exact, remove the rows that it explains, and repeat."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulemine.conditions import Condition
from rulemine.subgroups.refine import Refiner
from rulemine.subgroups.seeds import best_seeds
from rulemine.subgroups.space import FEWEST_HITS, Description, Mask, Space
from rulemine.subgroups.streaks import block_length, episode_evidence, shuffled_p_value

CUTS = (1.4, 2.0, 2.8, 4.0, 5.6, 8.0)  # a row is a hit from one of these ratios up
LEAST_RATIO = 1.25
MOST_ROUNDS = 24
_SEEDS = 3


@dataclass(frozen=True)
class Subgroup:
    conditions: tuple[Condition, ...]
    p_value: float  # allows for every description and cut that the search might have tried
    alternatives: tuple[tuple[Condition, ...], ...]


@dataclass(frozen=True)
class _Found:
    description: Description
    cut: float
    p_value: float


def find_subgroups(
    table: pd.DataFrame, ratios: NDArray[np.float64], alpha: float = 0.01, context: Collection[str] = ()
) -> list[Subgroup]:
    """Return the descriptions of rows whose `ratios` (to the usual value; NaN if unknown) run high.

    If nothing in the table bears on the ratios, the chance of any result is at most `alpha`. Rows are
    in their natural order, and streaks in it count for less. A `context` column, such as time, may
    narrow a description but is none on its own. A subgroup shows association only.

    >>> doors = pd.DataFrame({"wood": ["oak", "fir", "fir"] * 40, "width": [700, 800, 900, 1000] * 30})
    >>> slow = (doors["wood"] == "oak") & (doors["width"] >= 900)
    >>> [[str(c) for c in found.conditions] for found in find_subgroups(doors, np.where(slow, 3.0, 1.0))]
    [['wood is oak', 'width is at least 900']]
    """
    if np.count_nonzero(ratios >= CUTS[0]) < FEWEST_HITS or set(table.columns) <= set(context):
        return []
    return _Discovery(Space(table), ratios.copy(), alpha, context).run()


def trimmed_mean(values: NDArray[np.float64]) -> float:
    """Return the mean with the highest and lowest tenth pulled in."""
    low, high = np.quantile(values, 0.1, method="higher"), np.quantile(values, 0.9, method="lower")
    return float(np.clip(values, min(low, high), high).mean())


def _p_value(score: float) -> float:
    """Turn evidence less cost into a bound on the chance, allowing for the choice of cut."""
    return math.exp(np.clip(math.log(len(CUTS)) - score, -690, 0))


class _Discovery:
    def __init__(
        self, space: Space, ratios: NDArray[np.float64], alpha: float, context: Collection[str]
    ) -> None:
        self.space, self.ratios, self.alpha = space, ratios, alpha
        self.free = {space.names.index(name) for name in context}
        self.cuts = list(CUTS)

    def run(self) -> list[Subgroup]:
        rows = ~np.isnan(self.ratios)
        kept: list[_Found] = []
        for _ in range(MOST_ROUNDS):
            found = self._best(rows)
            if found is None:
                break
            met = self.space.rows(found.description) & rows
            ratio = trimmed_mean(self.ratios[met]) / max(float(np.median(self.ratios[rows & ~met])), 1e-9)
            if ratio < LEAST_RATIO:
                self.cuts.remove(found.cut)
            elif all(term.column in self.free for term in found.description):
                self.ratios[met] /= ratio  # a slow period: its rows are compared with each other
            else:
                found = self._allow_for_streaks(found, rows)
                if found.p_value <= self.alpha:
                    kept = [*(earlier for earlier in kept if not self._widens(found, earlier)), found]
                rows = rows & ~self._explained(found)
        return [self._finish(found, kept) for found in kept]

    def _refiner(self, rows: Mask, cut: float) -> Refiner:
        return Refiner(self.space, rows, rows & (self.ratios >= cut), self.free)

    def _seeds(self, rows: Mask, ratios: NDArray[np.float64]) -> list[tuple[float, Description, float]]:
        counts, seeds, fewer_than = self.space.count(rows), [], rows.sum()
        for cut in self.cuts:
            hits = rows & (ratios >= cut)
            if FEWEST_HITS <= hits.sum() < fewer_than:
                seeds += [(*seed, cut) for seed in best_seeds(self.space, rows, counts, hits, _SEEDS)]
            fewer_than = hits.sum()
        return sorted(seeds, key=lambda seed: -seed[0])

    def _best(self, rows: Mask) -> _Found | None:
        best = None
        starts = {seed: cut for score, seed, cut in reversed(self._seeds(rows, self.ratios)) if score > 0}
        for seed, cut in list(starts.items())[::-1][:_SEEDS]:
            description = self._refiner(rows, cut).refine(seed)
            cut = max(self.cuts, key=lambda cut: self._refiner(rows, cut).score(description))
            refiner = self._refiner(rows, cut)
            description = refiner.refine(description)
            score = refiner.score(description)
            if description and (best is None or score > best[0]):
                best = score, description, cut
        if best is None or _p_value(best[0]) > self.alpha:
            return None
        return _Found(best[1], best[2], _p_value(best[0]))

    def _allow_for_streaks(self, found: _Found, rows: Mask) -> _Found:
        hits = self.ratios[rows] >= found.cut
        block = block_length(hits)
        if block == 1:
            return found
        evidence = episode_evidence(self.space.rows(found.description)[rows], hits)
        by_episodes = _p_value(evidence - sum(term.cost for term in found.description))
        found = replace(found, p_value=max(found.p_value, by_episodes))
        if found.p_value > self.alpha:
            return found

        def best_score(order: NDArray[np.int64]) -> float:
            shuffled = self.ratios.copy()
            shuffled[rows] = self.ratios[rows][order]
            return max((score for score, _, _ in self._seeds(rows, shuffled)), default=0.0)

        score = best_score(np.arange(rows.sum()))
        return replace(
            found, p_value=max(found.p_value, shuffled_p_value(score, best_score, int(rows.sum()), block))
        )

    def _explained(self, found: _Found) -> Mask:
        """Return the rows that match, and those that may and whose hits would else pass for another cause."""
        met, hits = self.space.rows(found.description), self.ratios >= found.cut
        maybe = self.space.rows(found.description, blanks_too=True)
        unsure = maybe & ~met
        return maybe if unsure.any() and (maybe.all() or hits[unsure].mean() > hits[~maybe].mean()) else met

    def _widens(self, found: _Found, earlier: _Found) -> bool:
        """Tell whether it is the earlier one again: with a wider range, or in another context."""
        new, old = ([t for t in one.description if t.column not in self.free] for one in (found, earlier))
        if [term.column for term in new] != [term.column for term in old]:
            return False
        if new == old:
            return [t.codes[-1] for t in found.description] >= [t.codes[-1] for t in earlier.description]
        return bool(self.space.rows(new)[self.space.rows(old)].mean() > 0.9)

    def _finish(self, found: _Found, kept: list[_Found]) -> Subgroup:
        """Fit it once more, now that the rows of all the others can be left out."""
        rows = ~np.isnan(self.ratios)
        for other in (other for other in kept if other is not found):
            rows &= ~self._explained(other)
        refiner = self._refiner(rows, found.cut)
        description = refiner.refine(found.description)
        if all(term.column in self.free for term in description):
            description = found.description
        conditions, *alternatives = (
            tuple(map(self.space.condition, one)) for one in (description, *refiner.alternatives(description))
        )
        return Subgroup(conditions, found.p_value, tuple(alternatives))
