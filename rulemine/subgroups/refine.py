"""From a rough description to an exact one: tighten ranges, join sibling values, add and drop terms."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from rulemine.subgroups.outcomes import Floats, Mask, Outcome
from rulemine.subgroups.space import Counts, Description, Space, Term

MOST_TERMS = 4
WORTH = 2.5  # evidence, beyond its cost, that earns a term its place
AS_GOOD = 3.0  # a description within this much of the best cannot be ruled out
_ROUNDS = 10
_COLUMNS_TRIED = 3


@dataclass(frozen=True)
class Refiner:
    """Judges each term among the rows that meet the others, where it must part the high from the rest."""

    space: Space
    outcome: Outcome
    free: Collection[int]  # columns that do not count toward MOST_TERMS

    @property
    def rows(self) -> Mask:
        return self.outcome.rows

    def score(self, description: Description) -> float:
        met, scores = self.space.rows(description) & self.rows, self.outcome.scores
        weights = self.rows if self.outcome.weights is None else self.outcome.weights
        evidence = self.outcome.evidence(scores[met].sum(), weights[met].sum(), scores.sum(), weights.sum())
        return float(evidence) - sum(term.cost for term in description)

    def refine(self, description: Description) -> Description:
        seen: set[Description] = set()
        while description not in seen and len(seen) < _ROUNDS:
            seen.add(description)
            used = {term.column for term in description}
            added = [term for _, term in self._further_terms(description, used)[:1]]
            description = self._refit((*description, *added), MOST_TERMS + 1)
        return self._refit(description, MOST_TERMS)

    def alternatives(self, description: Description) -> list[Description]:
        """Return the descriptions that differ in one column and fit about as well."""
        least, used = self.score(description) - AS_GOOD, {term.column for term in description}
        found = []
        for term in (term for term in description if term.column not in self.free):
            others = _without(description, term.column)
            for _, other in self._further_terms(others, used | set(self.free)):
                if self.score((*others, other)) + other.cost - term.cost >= least:
                    found.append((*others, other))
        return found

    def _refit(self, description: Description, most: int) -> Description:
        """Fit each term given the others, and drop the weakest for as long as one is not worth keeping."""
        while description:
            gains = {}
            for column in sorted({term.column for term in description}):
                others = _without(description, column)
                gains[column], term = self._best_term(self.space.rows(others) & self.rows, column)
                description = (*others, term) if term else description
            counted = [column for column in gains if column not in self.free]
            weakest = min(counted if len(counted) > most else gains, key=gains.__getitem__)
            if gains[weakest] > WORTH and len(counted) <= most:
                break
            description = _without(description, weakest)
        return tuple(sorted(description, key=lambda term: term.column))

    def _further_terms(self, description: Description, used: Collection[int]) -> list[tuple[float, Term]]:
        space = self.space
        among = space.rows(description) & self.rows
        items, evidence = space.item_scores(self.outcome, space.tally(self.outcome, among))
        promising = space.item_column[items[np.argsort(space.item_cost[items] - evidence)[:200]]]
        columns = [column for column in dict.fromkeys(promising.tolist()) if column not in used]
        terms = (self._best_term(among, column) for column in columns[:_COLUMNS_TRIED])
        return sorted(
            ((gain, term) for gain, term in terms if term and gain > WORTH), key=lambda pair: -pair[0]
        )

    def _best_term(self, among: Mask, column: int) -> tuple[float, Term | None]:
        space = self.space
        outcome = self.outcome
        rows, hits = (space.count_column(among, column, one) for one in (outcome.weights, outcome.scores))
        if not (hits > 0).any():
            return -np.inf, None
        ranked = np.flatnonzero(hits >= min(2, hits.max()))  # one high row alone makes no sibling
        ranked = ranked[np.argsort(-hits[ranked] / (rows[ranked] + 1), kind="stable")]
        low, high = _ranges(rows, hits) if space.ordered[column] else (ranked[:0], ranked[:0])
        rows_before, hits_before = np.r_[0, np.cumsum(rows)], np.r_[0, np.cumsum(hits)]
        n = np.r_[np.cumsum(rows[ranked]), rows_before[high] - rows_before[low]]
        k = np.r_[np.cumsum(hits[ranked]), hits_before[high] - hits_before[low]]
        cost = np.r_[space.set_cost(column, np.arange(len(ranked)) + 1), space.range_cost(column, low, high)]
        gain = outcome.evidence(k, n, hits.sum(), rows.sum()) - cost
        # With many rows a slight tilt is significant too, so those left out must score half as much.
        gain[2 * (hits.sum() - k) * n >= k * (rows.sum() - n)] = -np.inf
        best = int(np.argmax(gain))
        if gain[best] == -np.inf:
            return -np.inf, None
        span = best - len(ranked)
        codes = sorted(ranked[: best + 1].tolist()) if span < 0 else (int(low[span]), int(high[span]) - 1)
        return float(gain[best]), Term(column, tuple(codes), span >= 0, float(cost[best]))


def _ranges(rows: Floats, hits: Floats) -> tuple[Counts, Counts]:
    """Return every open range that ends on a high row, and the closed ones that are best at some level."""
    held = np.flatnonzero(hits > 0)
    base = hits.sum() / rows.sum()
    rates = base + max(1 - base, 0.1) * np.array([[0], [0.02], [0.05], [0.12], [0.3], [0.6], [0.9]])
    surplus = np.cumsum(np.pad(hits - rates * rows, ((0, 0), (1, 0))), axis=1)
    ends = np.argmax(surplus - np.minimum.accumulate(surplus, axis=1), axis=1)
    begins = np.array([end - np.argmin(line[end::-1]) for line, end in zip(surplus, ends, strict=True)])
    return (
        np.r_[held, np.zeros_like(held), begins],
        np.r_[np.full_like(held, len(rows)), held + 1, ends],
    )


def _without(description: Description, column: int) -> Description:
    return tuple(term for term in description if term.column != column)
