"""From a rough description to an exact one: tighten ranges, join sibling values, add and drop terms."""

from collections.abc import Collection
from functools import lru_cache, partial

from rulemine.subgroups.columns import Description, Term
from rulemine.subgroups.items import lowest
from rulemine.subgroups.outcomes import Outcome
from rulemine.subgroups.space import Space
from rulemine.subgroups.terms import Fit, best_term
from rulemine.thresholds import (
    ALTERNATIVE_MARGIN,
    COLUMN_SHORTLIST,
    COLUMNS_TRIED,
    LEAST_GAIN,
    MOST_REFITS,
    MOST_TERMS,
)

_ROW_SETS_KEPT = 4


class Refiner:
    """Judges each term among the rows that meet the others, where it must part the high from the rest.

    It remembers its answers, as different seeds soon lead to the same questions.
    """

    def __init__(self, space: Space, outcome: Outcome) -> None:
        self._space = space
        self.outcome = outcome
        self._fits: dict[tuple[frozenset[Term], int], Fit] = {}
        self._rankings: dict[frozenset[Term], list[int]] = {}
        self._rows = lru_cache(_ROW_SETS_KEPT)(partial(space.row_numbers, among=outcome.rows))

    def score(self, description: Description) -> float:
        """Return a description's evidence less its cost."""
        return self.outcome.evidence_for(self._rows(description)) - cost_of(description)

    def refine(self, description: Description) -> Description:
        """Add the best further term and fit all again, until nothing changes. The result may be empty."""
        seen: set[Description] = set()
        while description not in seen and len(seen) < MOST_REFITS:
            seen.add(description)
            further = self._further_terms(description, {term.column for term in description})
            description = self._refit((*description, *further[:1]), MOST_TERMS + 1)
        return self._refit(description, MOST_TERMS)

    def alternatives(self, description: Description) -> list[Description]:
        """Return the descriptions that differ in one column and fit about as well."""
        least = self.score(description) - ALTERNATIVE_MARGIN
        taken = {term.column for term in description} | self._space.context
        found = []
        for term in self._space.without_context(description):
            others = _without(description, term.column)
            for substitute in self._further_terms(others, taken):
                if self.score((*others, substitute)) + substitute.cost - term.cost >= least:
                    found.append((*others, substitute))
        return found

    def _refit(self, description: Description, most_terms: int) -> Description:
        """Fit each term given the others, and drop the weakest for as long as one is not worth keeping."""
        while description:
            gains = {}
            for column in sorted({term.column for term in description}):
                others = _without(description, column)
                gains[column], term = self._fit(others, column)
                if term:
                    description = (*others, term)
            counted = [column for column in gains if column not in self._space.context]
            too_long = len(counted) > most_terms
            weakest = min(counted if too_long else gains, key=gains.__getitem__)
            if gains[weakest] > LEAST_GAIN and not too_long:
                break
            description = _without(description, weakest)
        return tuple(sorted(description, key=lambda term: term.column))

    def _further_terms(self, description: Description, taken: Collection[int]) -> list[Term]:
        """Return the terms that are worth adding, best first, on columns that are not `taken`."""
        columns = [column for column in self._promising_columns(description) if column not in taken]
        fits = [self._fit(description, column) for column in columns[:COLUMNS_TRIED]]
        fits.sort(key=lambda fit: -fit.gain)
        return [term for gain, term in fits if term and gain > LEAST_GAIN]

    def _promising_columns(self, description: Description) -> list[int]:
        """Return the columns in the order of their best items among a description's rows."""
        key = frozenset(description)
        if key not in self._rankings:
            items, outcome = self._space.items, self.outcome
            rows = self._rows(description)
            weights, scores = items.totals(rows, outcome.weights), items.totals(rows, outcome.scores)
            scored, evidence = items.evidence(outcome, weights, scores)
            shortlist = scored[lowest(items.cost[scored] - evidence, COLUMN_SHORTLIST)]
            self._rankings[key] = list(dict.fromkeys(items.column[shortlist].tolist()))
        return self._rankings[key]

    def _fit(self, others: Description, column: int) -> Fit:
        key = frozenset(others), column
        if key not in self._fits:
            self._fits[key] = best_term(self._space, self.outcome, self._rows(others), column)
        return self._fits[key]


def cost_of(description: Description) -> float:
    """Return the sum of the terms' costs."""
    return sum(term.cost for term in description)


def _without(description: Description, column: int) -> Description:
    return tuple(term for term in description if term.column != column)
