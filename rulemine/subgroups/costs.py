"""The price of each condition, which pays for all the others that the search might have tried.

A description's cost is in nats, and exp(-cost) sums to under 1 over all of them. So evidence less
cost bounds the chance that *any* description looks as good by luck (a weighted Bonferroni bound),
however the search came to it. Short descriptions on plain attributes are cheap.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from rulemine.arrays import Floats, Ints
from rulemine.subgroups.columns import Column
from rulemine.subgroups.evidence import FisherTest
from rulemine.thresholds import UNLIKELY_WEIGHT

_LOG_2 = math.log(2)
_ORDERED_FORMS = 3  # a column of numbers shares its prior among sets, open ranges and closed ranges


class Costs:
    """The costs of conditions on some columns. Each method takes one column, or one for each condition."""

    def __init__(self, columns: Sequence[Column], unlikely: Collection[str], test: FisherTest) -> None:
        weights = np.array([UNLIKELY_WEIGHT if column.name in unlikely else 1 for column in columns])
        # A description is a set of k columns, and the sum of (ln 2)^k / k! over every k from 1 up is 1.
        priors = _LOG_2 * weights / weights.sum()
        forms = np.array([_ORDERED_FORMS if column.ordered else 1 for column in columns])
        self._column_costs = np.log(forms / priors)
        self._sizes = np.array([column.size for column in columns])
        self._test = test

    def of_sets(self, column: int | Ints, values: int | Ints) -> Floats:
        """Return the cost of naming so many values of a column."""
        choices = self._test.log_choose(self._sizes[column], values)
        return np.asarray(self._column_costs[column] + choices + values * _LOG_2)

    def of_ranges(self, column: int | Ints, first: Ints, last: Ints) -> Floats:
        """Return the cost of the ranges from code `first` to code `last`. An open end is free."""
        size = self._sizes[column]
        ends = np.add(first > 1, last < size, dtype=float)
        return np.asarray(self._column_costs[column] + _LOG_2 + ends * np.log(size))
