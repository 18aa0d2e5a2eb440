"""The best condition on one column: the set of values or the range that parts high rows from the rest."""

from typing import NamedTuple

import numpy as np

from rulemine.arrays import Floats, Ints
from rulemine.subgroups.columns import Term
from rulemine.subgroups.outcomes import Outcome
from rulemine.subgroups.space import Space
from rulemine.thresholds import LEAST_RANGE_HEADROOM, LEAST_VALUE_SCORE, MOST_LEFT_OUT_RATE, RANGE_LEVELS

_LEVELS = np.array(RANGE_LEVELS)[:, None]


class Fit(NamedTuple):
    """A column's best term and its evidence less its cost, or no term if none parts the rows."""

    gain: float = -np.inf
    term: Term | None = None


class _Values(NamedTuple):
    """The codes that some rows have in one column, ascending, with the weight and the score of each."""

    codes: Ints
    weights: Floats
    scores: Floats


class _Candidates(NamedTuple):
    """The weight, the score and the cost of some terms."""

    weights: Floats
    scores: Floats
    costs: Floats


def best_term(space: Space, outcome: Outcome, rows: Ints, column: int) -> Fit:
    """Return the term on a column that best parts the high ones of these rows from the rest of them."""
    values = _values(space, outcome, rows, column)
    top_score = values.scores.max(initial=0)
    if top_score <= 0:
        return Fit()
    ranked = (values.scores >= min(LEAST_VALUE_SCORE, top_score)).nonzero()[0]
    ranked = ranked[(-values.scores[ranked] / (values.weights[ranked] + 1)).argsort(kind="stable")]
    set_costs = space.costs.of_sets(column, np.arange(1, len(ranked) + 1))
    candidates = _Candidates(values.weights[ranked].cumsum(), values.scores[ranked].cumsum(), set_costs)
    if space.columns[column].ordered:
        first, last, ranges = _ranges(space, values, column)
        candidates = _Candidates(*map(np.concatenate, zip(candidates, ranges, strict=True)))
    gains = _gains(outcome, candidates, values)
    best = int(gains.argmax())
    if gains[best] == -np.inf:
        return Fit()
    is_range = best >= len(ranked)
    if is_range:
        codes = [int(first[best - len(ranked)]), int(last[best - len(ranked)])]
    else:
        codes = sorted(values.codes[ranked[: best + 1]].tolist())
    return Fit(float(gains[best]), Term(column, tuple(codes), is_range, float(candidates.costs[best])))


def _values(space: Space, outcome: Outcome, rows: Ints, column: int) -> _Values:
    codes = space.columns[column].codes.take(rows)
    weights = np.bincount(codes, None if outcome.weights is None else outcome.weights.take(rows))
    scores = np.bincount(codes, outcome.scores.take(rows))
    present = (weights[1:] > 0).nonzero()[0] + 1
    return _Values(present, weights[present].astype(float), np.asarray(scores[present], float))


def _gains(outcome: Outcome, candidates: _Candidates, values: _Values) -> Floats:
    """Return each candidate's evidence less its cost, or -inf if what it leaves out runs nearly as high."""
    weights, scores, costs = candidates
    all_weight, all_score = values.weights.sum(), values.scores.sum()
    gains = outcome.evidence(scores, weights, all_score, all_weight) - costs
    gains[(all_score - scores) * weights >= MOST_LEFT_OUT_RATE * scores * (all_weight - weights)] = -np.inf
    return gains


def _ranges(space: Space, values: _Values, column: int) -> tuple[Ints, Ints, _Candidates]:
    """Return the first and last codes of the ranges worth trying, and those ranges as candidates.

    They are every open range that ends on a high value, and the closed ones that are best at some level.
    """
    high = (values.scores > 0).nonzero()[0]
    closed_starts, closed_ends = _closed_ranges(values)
    starts = np.concatenate([high, np.zeros(len(high), np.int64), closed_starts])
    ends = np.concatenate([np.full(len(high), len(values.codes)), high + 1, closed_ends])
    first, last = values.codes[starts], values.codes[ends - 1]
    last[: len(high)] = space.columns[column].size
    first[len(high) : 2 * len(high)] = 1
    weights, scores = _running_totals(np.array([values.weights, values.scores]))
    costs = space.costs.of_ranges(column, first, last)
    return first, last, _Candidates(weights[ends] - weights[starts], scores[ends] - scores[starts], costs)


def _closed_ranges(values: _Values) -> tuple[Ints, Ints]:
    """Return the start and end of the run of values with the most score above each level (Kadane)."""
    mean = values.scores.sum() / values.weights.sum()
    levels = mean + max(1 - mean, LEAST_RANGE_HEADROOM) * _LEVELS
    surplus = _running_totals(values.scores - levels * values.weights)
    ends = (surplus - np.minimum.accumulate(surplus, axis=1)).argmax(axis=1)
    starts = [end - line[end::-1].argmin() for line, end in zip(surplus, ends.tolist(), strict=True)]
    return np.array(starts), ends


def _running_totals(lines: Floats) -> Floats:
    """Return the sum along each line up to each place, from 0 before the first to the whole."""
    totals = np.zeros((len(lines), lines.shape[1] + 1))
    lines.cumsum(axis=1, out=totals[:, 1:])
    return totals
