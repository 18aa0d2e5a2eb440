"""Take the best description, make it exact, remove the rows that it explains, and repeat."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rulemine.arrays import Floats, Ints, Mask, Table
from rulemine.conditions import Condition
from rulemine.subgroups.evidence import normal_scores
from rulemine.subgroups.refine import cost_of
from rulemine.subgroups.rounds import Candidate, Round, p_value_of
from rulemine.subgroups.space import Space
from rulemine.subgroups.streaks import block_length, by_group, episode_evidence, shuffled_p_value
from rulemine.thresholds import (
    ALPHA,
    CUTS,
    FEWEST_HITS,
    LEAST_RATIO,
    MOST_ROUNDS,
    NEGLIGIBLE_RATIO,
    TIED_RATIO,
    WIDENED_SHARE,
    WINSORISED_SHARE,
)


@dataclass(frozen=True)
class Subgroup:
    """A description of rows that run high, and the others that fit about as well."""

    conditions: tuple[Condition, ...]
    p_value: float  # allows for every description and cut that the search might have tried
    alternatives: tuple[tuple[Condition, ...], ...]


def find_subgroups(
    table: Table,
    ratios: Floats,
    alpha: float = ALPHA,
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
    if np.count_nonzero(ratios >= LEAST_RATIO) < FEWEST_HITS or set(table.keys()) <= set(context):
        return []
    return _Discovery(Space(table, context, unlikely), ratios.copy(), alpha, _repeats(groups)).run()


def winsorised_mean(values: Floats) -> float:
    """Return the mean with the highest and lowest tenth pulled in.

    >>> winsorised_mean(np.array([2.0] * 10 + [900.0]))
    2.0
    """
    ordered = np.sort(values)
    low = ordered[math.ceil((len(values) - 1) * WINSORISED_SHARE)]
    high = ordered[math.floor((len(values) - 1) * (1 - WINSORISED_SHARE))]
    return float(np.clip(values, min(low, high), high).mean())


def _repeats(groups: ArrayLike | None) -> Ints | None:
    """Return each row's group as a number, or None if no group has two rows."""
    if groups is None:
        return None
    numbers, labels = pd.factorize(np.asarray(groups))
    return numbers if len(labels) < len(numbers) else None


class _Discovery:
    """The state of one search. It levels `ratios` and gives up cuts as it goes."""

    def __init__(self, space: Space, ratios: Floats, alpha: float, groups: Ints | None) -> None:
        self.space = space
        self.ratios = ratios
        self.alpha = alpha
        self.groups = groups
        self.cuts = list(CUTS)
        self.tied = -math.inf  # ratios up to this rank alike

    def run(self) -> list[Subgroup]:
        rows = ~np.isnan(self.ratios)
        kept: list[Candidate] = []
        for _ in range(MOST_ROUNDS):
            found = self._round(rows, self.ratios).best()
            if found is None or found.p_value > self.alpha:
                break
            if self._set_aside(found, rows):
                continue
            found = self._allow_for_streaks(found, rows)
            if found.p_value <= self.alpha:
                kept = [*(earlier for earlier in kept if not self._widens(found, earlier)), found]
            rows = rows & ~self._explained(found)
        return [self._finish(found, kept) for found in kept]

    def _round(self, rows: Mask, ratios: Floats) -> Round:
        return Round(self.space, rows, ratios, self.groups, self.cuts, self.tied)

    def _set_aside(self, found: Candidate, rows: Mask) -> bool:
        """Tell whether it is only a slight rise or a slow period, and if so keep it from hiding others.

        A cut that finds a slight rise is given up. Anything else is levelled, and ranks that find a
        negligible rise are made coarser, then given up.
        """
        met = self.space.rows(found.description) & rows
        inside, outside = self.ratios[met], self.ratios[rows & ~met]
        rise = winsorised_mean(inside) / max(winsorised_mean(outside), 1e-9)
        if rise >= LEAST_RATIO and self.space.without_context(found.description):
            return False
        if rise < LEAST_RATIO and found.cut is not None:
            self.cuts.remove(found.cut)
            return True
        median_rise = np.median(inside) / max(np.median(outside), 1e-9)
        self.ratios[met] /= max(median_rise, rise, 1)
        if rise < NEGLIGIBLE_RATIO:
            first_time = self.tied == -math.inf
            self.tied = TIED_RATIO * float(np.median(self.ratios[rows])) if first_time else math.inf
        return True

    def _allow_for_streaks(self, found: Candidate, rows: Mask) -> Candidate:
        """Test again where neighbours are alike both in meeting the description and in running high."""
        met = self.space.rows(found.description)[rows]
        ratios = self.ratios[rows]
        highs = normal_scores(ratios) if found.cut is None else ratios >= found.cut
        if self.groups is not None:  # the rows of a group are allowed for already
            met, highs = by_group(self.groups[rows], met, highs)
        block = block_length(highs)
        if block == 1 or block_length(met) == 1:
            return found
        score = episode_evidence(met, highs) - cost_of(found.description)
        p_value = max(found.p_value, p_value_of(score, found.cut))
        if p_value <= self.alpha:
            p_value = max(p_value, self._shuffled_p_value(rows, round(block * len(ratios) / len(met))))
        return replace(found, p_value=p_value)

    def _shuffled_p_value(self, rows: Mask, block: int) -> float:
        ratios = self.ratios[rows]

        def best_score(order: Ints) -> float:
            shuffled = self.ratios.copy()
            shuffled[rows] = ratios[order]
            seeds = self._round(rows, shuffled).seeds(floor=-math.inf)
            return seeds[0].score if seeds else 0.0

        return shuffled_p_value(best_score, len(ratios), block)

    def _explained(self, found: Candidate) -> Mask:
        """Return the rows that match, and those that may and whose rise would else pass for another cause."""
        met = self.space.rows(found.description)
        maybe = self.space.possible_rows(found.description)
        unsure = maybe & ~met
        if not unsure.any():
            return met
        highs = self.ratios >= (found.cut or np.nanmedian(self.ratios[met]))
        return maybe if maybe.all() or highs[unsure].mean() > highs[~maybe].mean() else met

    def _widens(self, found: Candidate, earlier: Candidate) -> bool:
        """Tell whether it is the earlier one again: with a wider range, or in another context."""
        new = self.space.without_context(found.description)
        old = self.space.without_context(earlier.description)
        if [term.column for term in new] != [term.column for term in old]:
            return False
        if new == old:  # the one in the later context stays
            new_ends = [term.codes[-1] for term in found.description]
            return new_ends >= [term.codes[-1] for term in earlier.description]
        return bool(self.space.rows(new)[self.space.rows(old)].mean() > WIDENED_SHARE)

    def _finish(self, found: Candidate, kept: list[Candidate]) -> Subgroup:
        """Fit it once more, now that the rows of all the others can be left out."""
        rows = ~np.isnan(self.ratios)
        for other in kept:
            if other is not found:
                rows &= ~self._explained(other)
        refiner = Round(self.space, rows, self.ratios, self.groups, self.cuts).refiner(found.cut)
        description = refiner.refine(found.description)
        if not self.space.without_context(description):
            description = found.description
        alternatives = tuple(map(self.space.conditions, refiner.alternatives(description)))
        return Subgroup(self.space.conditions(description), found.p_value, alternatives)
