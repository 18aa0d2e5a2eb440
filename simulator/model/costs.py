"""What a product costs a machine. Flags, forecasts and the search for an order all take it from here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.model.plant import Overlap, Station, Timing

# Gives each product's chance of meeting some conditions of a slowdown: 1 or 0, unless a cell is blank.
Meets = Callable[[Slowdown, tuple[Condition, ...]], Floats]


@dataclass(frozen=True)
class Changeover:
    """A slowdown that applies, or is paid, when a machine turns from one product to another."""

    to: Floats  # by product
    after: Floats  # by product, with one more entry for a machine that has made nothing yet
    extra_s: float
    slowdown: float


@dataclass(frozen=True)
class Cost:
    """What each product costs one machine."""

    units: Floats  # its work, as a multiple of the station's
    unit_s: float  # the station's mean work
    factor: Floats  # how many times as long it takes, whatever came before
    rework: Floats  # the further visits that it makes, beyond what others do
    changeovers: list[Changeover]

    @cached_property
    def usual_s(self) -> Floats:
        """Each product's work where no slowdown applies."""
        return self.unit_s * self.units

    def extra_s(self, previous: Ints, opens: Mask) -> Floats:
        """Return each product's time beyond the usual, given the one before it and where batches begin."""
        opener = np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))
        turned = np.ones(len(opens))  # the factor that is due to the batch before
        setup_s = np.zeros(len(opens))
        for one in self.changeovers:
            chance = one.to * one.after[previous][opener]
            turned = np.maximum(turned, 1 + (one.slowdown - 1) * chance)
            setup_s += opens * chance * one.extra_s
        return self.usual_s * (self.factor * turned - 1 + self.rework) + setup_s


def work_units(station: Station, timing: Timing, pieces: Floats, attributes: pd.DataFrame) -> Floats:
    """Return each product's work as a multiple of the station's. `pieces` is what each counts in a queue."""
    if station.sizing is None:
        return pieces
    if timing.sized_by is None:
        return station.sizing.units(pieces)
    if timing.sized_by not in attributes:
        return station.sizing.units(np.full(len(attributes), np.nan))
    return station.sizing.units(attributes[timing.sized_by].to_numpy(float))


def cost_at(station: Station, slowdowns: Sequence[Slowdown], units: Floats, meets: Meets) -> Cost:
    """Return what products with these `work_units` cost a machine that has these slowdowns.

    A slowdown that needs some context, such as an operator, counts by how common that is.
    """
    factors = []
    rework = np.broadcast_to(0.0, len(units))
    changeovers = []
    for one in slowdowns:
        chance = meets(one, one.conditions)
        factor = 1 + (one.slowdown - 1) * one.context_share
        extra_s = one.extra_setup_s * one.context_share
        if one.after:
            changeovers.append(Changeover(chance, np.append(meets(one, one.after), 0), extra_s, factor))
            continue
        if one.extra_setup_s:
            changeovers.append(Changeover(chance, np.ones(len(units) + 1), extra_s, 1))
        if factor != 1:
            factors.append(1 + (factor - 1) * chance)
        if one.rework:
            rework = rework + (one.rework - one.usual_rework) * one.context_share * chance
    together = combined(np.array(factors), station.overlap) if factors else np.broadcast_to(1.0, len(units))
    return Cost(units, station.mean_work_s, together, rework, changeovers)


def combined(factors: Floats, overlap: Overlap) -> Floats:
    """Return the factor on each column's work, given a row a slowdown with 1 where it does not apply.

    >>> [combined(np.array([[3.0], [2.0]]), overlap).item() for overlap in ("add", "multiply", "largest")]
    [4.0, 6.0, 3.0]
    """
    if overlap == "multiply":
        return np.asarray(factors.prod(axis=0))
    if overlap == "largest":
        return np.asarray(factors.max(axis=0, initial=1))
    return np.asarray(np.maximum(1 + (factors - 1).sum(axis=0), factors.min(axis=0, initial=1)))
