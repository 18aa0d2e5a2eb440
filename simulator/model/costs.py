"""What a product costs a machine. Flags, forecasts and the search for an order all take it from here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
    """Of each product at one machine."""

    units: Floats  # its work, as a multiple of the station's
    usual_s: Floats
    factor: Floats  # how many times as long it takes, whatever came before
    rework: Floats  # the further visits that it makes, beyond what others do
    changeovers: list[Changeover]

    def extra_s(self, previous: Ints, opens: Mask) -> Floats:
        """Return each product's time beyond the usual, given the one before it and where batches begin."""
        opener = np.maximum.accumulate(np.where(opens, np.arange(len(opens)), 0))
        turned, setup_s = np.ones(len(opens)), np.zeros(len(opens))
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
    return station.sizing.units(attributes.reindex(columns=[timing.sized_by]).iloc[:, 0].to_numpy(float))


def cost_at(station: Station, slowdowns: Sequence[Slowdown], units: Floats, meets: Meets) -> Cost:
    """Work it out from a machine's slowdowns. One that needs some context counts by how common that is."""
    factors, rework, changeovers = [], np.broadcast_to(0.0, len(units)), []
    for one in slowdowns:
        chance, share = meets(one, one.conditions), one.context_share
        factor = 1 + (one.slowdown - 1) * share
        if one.after or one.extra_setup_s:
            after = np.append(meets(one, one.after) if one.after else np.ones(len(units)), not one.after)
            changeovers.append(
                Changeover(chance, after, one.extra_setup_s * share, factor if one.after else 1)
            )
        if factor != 1 and not one.after:
            factors.append(1 + (factor - 1) * chance)
        if one.rework and not one.after:
            rework = rework + (one.rework - one.usual_rework) * share * chance
    together = combined(np.array(factors), station.overlap) if factors else np.broadcast_to(1.0, len(units))
    return Cost(units, station.mean_work_s * units, together, rework, changeovers)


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
