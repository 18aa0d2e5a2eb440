"""What a plant is made of. Durations are in working seconds, but for those of an `Away`."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from rulemine.conditions import Condition
from simulator.accounts.transfers import Passage
from simulator.hours.shifts import Shifts
from simulator.log import Floats
from simulator.mining.findings import Slowdown
from simulator.routing.gaps import Gaps
from simulator.routing.routes import Routes
from simulator.thresholds.model import MISHAP_STEPS, SPREAD_STEPS

Spread = tuple[float, ...]  # values that are equally likely
Overlap = Literal["add", "multiply", "largest"]
PickOrder = Literal["arrival", "due", "same", "shortest", "newest"]

_LOGNORMAL_STEPS = 64


def spread_of(values: Floats, steps: int = SPREAD_STEPS) -> Spread:
    """Return the means of equal slices of the sorted values, which keeps their mean and their shape.

    >>> spread_of(np.array([9.0, 1.0, 3.0, 5.0]), steps=2)
    (2.0, 7.0)
    """
    if not len(values):
        return (0.0,)
    totals = np.r_[0, np.cumsum(np.sort(values))]
    edges = np.linspace(0, len(values), steps + 1)
    means = np.diff(np.interp(edges, np.arange(len(totals)), totals)) / np.diff(edges)
    rounded = tuple(float(f"{mean:.5g}") for mean in means)
    return rounded if len(set(rounded)) > 1 else rounded[:1]


def lognormal(median: float, sigma: float) -> Spread:
    """Return the spread of a lognormal distribution."""
    normal = NormalDist(0, sigma)
    levels = ((step + 0.5) / _LOGNORMAL_STEPS for step in range(_LOGNORMAL_STEPS))
    return tuple(median * math.exp(normal.inv_cdf(level)) for level in levels)


def draw(spread: Spread, rng: np.random.Generator, count: int) -> Floats:
    """Draw `count` values of a spread."""
    if len(spread) == 1:
        return np.full(count, spread[0], float)
    return np.array(spread, float)[rng.integers(len(spread), size=count)]


@dataclass(frozen=True)
class Mishap:
    """Something that strikes now and then, and how hard."""

    chance: float = 0.0
    size: Spread = (0.0,)

    def draw(self, rng: np.random.Generator, count: int, otherwise: float) -> Floats:
        """Draw its size on each of `count` occasions, and `otherwise` where it does not strike."""
        strikes = rng.random(count) < self.chance
        return np.where(strikes, draw(self.size, rng, count), otherwise)


def mishap_of(sizes: Floats, occasions: int) -> Mishap:
    """Return the mishap that struck with these sizes, on so many occasions in all."""
    return Mishap(len(sizes) / occasions, spread_of(sizes, MISHAP_STEPS)) if len(sizes) else Mishap()


@dataclass(frozen=True)
class Sizing:
    """How an order's work grows with its quantity, as a multiple of a typical order's."""

    fixed: float
    piece: float
    typical: float  # the quantity of an order that states none

    def units(self, quantity: Floats) -> Floats:
        """Return the work of orders of these quantities, as a multiple of a typical order's."""
        return self.fixed + self.piece * np.where(quantity > 0, quantity, self.typical)


@dataclass(frozen=True)
class DispatchRule:
    """How a machine picks its next job."""

    order: PickOrder = "arrival"
    attribute: str | None = None  # for `same`: a job is preferred that shares this with the last
    first: Condition | None = None  # the jobs that meet this go ahead of all others
    obeyed: float = 1.0  # the share of its picks; the others are any job that waits
    aside_after: int | None = None  # a job that it has passed over more often waits until it has no other

    def __str__(self) -> str:
        """Say it in words.

        >>> str(DispatchRule("due", first=Condition("priority", ("rush",))))
        'first where priority is rush, then the earliest due date'
        """
        words = {
            "arrival": "first come, first served",
            "due": "the earliest due date",
            "same": f"the same {self.attribute} as the last job",
            "shortest": "the shortest job",
            "newest": "the newest job",
        }
        return f"first where {self.first}, then {words[self.order]}" if self.first else words[self.order]


@dataclass(frozen=True)
class Away(Passage):
    """Time away between two machines: transport, or an outside step."""

    clock_s: Spread


@dataclass(frozen=True, kw_only=True)
class Station:
    """A machine, or a pool of them."""

    work_s: Spread  # for one piece, or with `sizing` for a typical order; drawn once a batch
    variation: Spread = (1.0,)  # a factor on that, drawn for each visit
    sizing: Sizing | None = None
    servers: int = 1
    load: int = 1  # the most visits that a server takes at once, as an oven does
    setup_s: Spread = (0.0,)  # whenever the batch changes
    handling_s: Spread = (0.0,)  # holds the server before each visit
    transport_s: Spread = (0.0,)  # holds only the product, which counts as waiting
    overlap: Overlap = "add"  # what two slowdowns do to one batch
    breakdowns: Mishap = Mishap()  # the chance a visit, and the seconds
    odd_batches: Mishap = Mishap()  # the chance a batch, and the factor on its work
    hours: Shifts | None = None  # None: the plant's
    rule: DispatchRule = DispatchRule()
    buffer: int | None = None  # the room in front of it; when that is full, the machine before must wait
    operations: dict[str, float] = field(default_factory=dict)  # a factor on the work of each
    transfers: tuple[Away, ...] = ()  # the last that fits holds
    away_s: Spread = (0.0,)  # in clock time, where none fits
    stay: Gaps | None = None  # what visits took in all, from the product's last end to their own
    left_s: float | None = None  # the median time until a product that was found here was done

    @cached_property
    def mean_work_s(self) -> float:
        """The mean work on one piece, or with `sizing` on a typical order."""
        return float(np.mean(self.work_s) * np.mean(self.variation))


@dataclass(frozen=True, kw_only=True)
class Pace:
    """How products are released where a plan names no times."""

    gap_s: Spread  # between products of a batch
    batch_gap_s: Spread  # ahead of a batch's first product
    stretch: int = 1  # products that a rush or a lull lasts
    rushes: Mishap = Mishap()  # the chance a stretch, and the factor on its gaps


@dataclass(frozen=True)
class Mix:
    """The work that usually arrives: some recent batches, with an entry each."""

    products: tuple[int, ...] = ()  # in each
    quantity: tuple[float, ...] = ()  # that each product counts for in a queue
    due_in_s: tuple[float | None, ...] = ()  # clock time from its release
    attributes: dict[str, tuple[str | float | None, ...]] = field(default_factory=dict)  # those that matter
    lead_s: float = 0.0  # nine in ten products were through the plant within this


@dataclass(frozen=True, kw_only=True)
class Timing:
    """How long things take when no slowdown applies."""

    pace: Pace
    stations: dict[str, Station]
    quantity: float = 1.0  # of a product for which none is given
    sized_by: str | None = None  # the attribute that holds an order's quantity, where queues count orders
    sees_first_queue: bool = False  # otherwise a first visit arrives when it starts, as in most logs
    mix: Mix = field(default_factory=Mix)


@dataclass(frozen=True)
class Plant:
    """A plant to simulate: its hours, its routes, its machines and what slows them."""

    shifts: Shifts
    routes: Routes
    timing: Timing
    slowdowns: tuple[Slowdown, ...] = ()
    mended: tuple[Slowdown, ...] = ()  # rework that the routes hold, and that is taken to be gone

    @property
    def machines(self) -> tuple[str, ...]:
        """The names of its machines."""
        return self.routes.machines

    @cached_property
    def stations(self) -> list[Station]:
        """The station of each of `machines`."""
        return [self.timing.stations[name] for name in self.machines]
