"""Take the best description, make it exact, remove the rows that it explains, and repeat."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulemine.conditions import Condition
from rulemine.subgroups.outcomes import Floats, Groups, Hits, Mask, Ranks, normal_scores
from rulemine.subgroups.refine import Refiner
from rulemine.subgroups.seeds import best_items, best_itemsets
from rulemine.subgroups.space import FEWEST_HITS, Description, Space
from rulemine.subgroups.streaks import block_length, by_group, episode_evidence, shuffled_p_value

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
    cut: float | None  # None where it was found by ranks
    p_value: float


def find_subgroups(
    table: pd.DataFrame,
    ratios: Floats,
    alpha: float = 0.01,
    context: Collection[str] = (),
    groups: ArrayLike | None = None,
    unlikely: Collection[str] = (),
) -> list[Subgroup]:
    """Return the descriptions of rows whose `ratios` (to the usual value; NaN if unknown) run high.

    If nothing in the table bears on the ratios, the chance of any result is at most `alpha`. Rows are
    in their natural order, and streaks in it count for less. A `context` column, such as time, may
    narrow a description but is none on its own. Rows with the same label in `groups`, such as repeated
    measurements, count as little more than one. `unlikely` columns need more evidence, and the others
    then less. A subgroup shows association only.

    >>> doors = pd.DataFrame({"wood": ["oak", "fir", "fir"] * 40, "width": [700, 800, 900, 1000] * 30})
    >>> slow = (doors["wood"] == "oak") & (doors["width"] >= 900)
    >>> [[str(c) for c in found.conditions] for found in find_subgroups(doors, np.where(slow, 3.0, 1.0))]
    [['wood is oak', 'width is at least 900']]
    """
    if np.count_nonzero(ratios >= LEAST_RATIO) < FEWEST_HITS or set(table.columns) <= set(context):
        return []
    group = None if groups is None else pd.factorize(np.asarray(groups))[0]
    repeats = group is not None and group.max() + 1 < len(group)
    return _Discovery(Space(table, unlikely), ratios.copy(), alpha, context, group if repeats else None).run()


def winsorised_mean(values: Floats) -> float:
    """Return the mean with the highest and lowest tenth pulled in."""
    low, high = np.quantile(values, 0.1, method="higher"), np.quantile(values, 0.9, method="lower")
    return float(np.clip(values, min(low, high), high).mean())


def _p_value(score: float, cut: float | None) -> float:
    """Turn evidence less cost into a bound on the chance. Ranks get half, and the cuts share the rest."""
    return math.exp(np.clip(math.log(2 if cut is None else 2 * len(CUTS)) - score, -690, 0))


class _Discovery:
    def __init__(
        self, space: Space, ratios: Floats, alpha: float, context: Collection[str], groups: Groups | None
    ) -> None:
        self.space, self.ratios, self.alpha, self.groups = space, ratios, alpha, groups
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
            ratio = winsorised_mean(self.ratios[met]) / max(winsorised_mean(self.ratios[rows & ~met]), 1e-9)
            if ratio < LEAST_RATIO and found.cut is not None:
                self.cuts.remove(found.cut)
            elif ratio < LEAST_RATIO or all(term.column in self.free for term in found.description):
                # A slight tilt, or a slow period: it is levelled, so that it hides nothing.
                shift = np.median(self.ratios[met]) / max(np.median(self.ratios[rows & ~met]), 1e-9)
                self.ratios[met] /= max(shift, ratio, 1.01)
            else:
                found = self._allow_for_streaks(found, rows)
                if found.p_value <= self.alpha:
                    kept = [*(earlier for earlier in kept if not self._widens(found, earlier)), found]
                rows = rows & ~self._explained(found)
        return [self._finish(found, kept) for found in kept]

    def _outcome(self, rows: Mask, cut: float | None, ratios: Floats) -> Hits | Ranks:
        if cut is None:
            return Ranks.of(rows, ratios, self.groups)
        return Hits.of(rows, ratios >= cut, self.groups, self.space.evidence)

    def _refiner(self, rows: Mask, cut: float | None) -> Refiner:
        return Refiner(self.space, self._outcome(rows, cut, self.ratios), self.free)

    def _seeds(self, rows: Mask, ratios: Floats) -> list[tuple[float, Description, float | None]]:
        space, ranks = self.space, self._outcome(rows, None, ratios)
        seeds: list[tuple[float, Description, float | None]] = []
        seeds += [(*seed, None) for seed in best_items(space, ranks, space.tally(ranks, rows), _SEEDS)]
        weights, fewer_than = None, rows.sum()
        for cut in self.cuts:
            hits = Hits.of(rows, ratios >= cut, self.groups, space.evidence)
            if FEWEST_HITS <= hits.hits.sum() < fewer_than:
                weights = space.count(rows, hits.weights) if weights is None else weights
                tally = weights, space.count(hits.hits, hits.weights)
                seeds += [(*seed, cut) for seed in best_itemsets(space, hits, tally, _SEEDS)]
            fewer_than = hits.hits.sum()
        return sorted(seeds, key=lambda seed: -seed[0])

    def _best(self, rows: Mask) -> _Found | None:
        best = None
        starts = {seed: cut for score, seed, cut in reversed(self._seeds(rows, self.ratios)) if score > 0}
        refiners = {cut: self._refiner(rows, cut) for cut in (*self.cuts, None)} if starts else {}
        for seed, cut in list(starts.items())[::-1][:_SEEDS]:
            description = refiners[cut].refine(seed)
            cut = max(refiners, key=lambda cut: refiners[cut].score(description))
            description = refiners[cut].refine(description)
            score = refiners[cut].score(description)
            if description and (best is None or score > best[0]):
                best = score, description, cut
        if best is None or _p_value(best[0], best[2]) > self.alpha:
            return None
        return _Found(best[1], best[2], _p_value(best[0], best[2]))

    def _allow_for_streaks(self, found: _Found, rows: Mask) -> _Found:
        """Test again where neighbours are alike both in meeting the description and in running high."""
        met, ratios = self.space.rows(found.description)[rows], self.ratios[rows]
        highs = normal_scores(ratios) if found.cut is None else ratios >= found.cut
        if self.groups is not None:  # the rows of a group are allowed for already
            met, highs = by_group(self.groups[rows], met, highs)
        block = block_length(highs)
        if block == 1 or block_length(met) == 1:
            return found
        evidence = episode_evidence(met, highs) - sum(term.cost for term in found.description)
        found = replace(found, p_value=max(found.p_value, _p_value(evidence, found.cut)))
        if found.p_value > self.alpha:
            return found

        def best_score(order: NDArray[np.int64]) -> float:
            shuffled = self.ratios.copy()
            shuffled[rows] = self.ratios[rows][order]
            return max((score for score, _, _ in self._seeds(rows, shuffled)), default=0.0)

        score, block = best_score(np.arange(rows.sum())), round(block * rows.sum() / len(met))
        shuffled = shuffled_p_value(score, best_score, int(rows.sum()), block)
        return replace(found, p_value=max(found.p_value, shuffled))

    def _explained(self, found: _Found) -> Mask:
        """Return the rows that match, and those that may and whose rise would else pass for another cause."""
        met, maybe = self.space.rows(found.description), self.space.rows(found.description, blanks_too=True)
        unsure = maybe & ~met
        if not unsure.any():
            return met
        highs = self.ratios >= (found.cut or np.nanmedian(self.ratios[met]))
        return maybe if maybe.all() or highs[unsure].mean() > highs[~maybe].mean() else met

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
