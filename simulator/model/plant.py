"""What a plant is made of. Durations are in working seconds, but for those of an `Away`."""

import math
from dataclasses import dataclass, field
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

Spread = tuple[float, ...]  # values that are equally likely
Overlap = Literal["add", "multiply", "largest"]
Order = Literal["arrival", "due", "same", "shortest", "newest"]

_STEPS, _MISHAP_STEPS = 32, 8


def spread_of(values: Floats, steps: int = _STEPS) -> Spread:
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
    return tuple(median * math.exp(NormalDist(0, sigma).inv_cdf((step + 0.5) / 64)) for step in range(64))


def draw(spread: Spread, rng: np.random.Generator, count: int) -> Floats:
    return np.array(spread, float)[rng.integers(len(spread), size=count)]


@dataclass(frozen=True)
class Mishap:
    """Something that strikes now and then, and how hard."""

    chance: float = 0.0
    size: Spread = (0.0,)

    def draw(self, rng: np.random.Generator, count: int, otherwise: float) -> Floats:
        return np.where(rng.random(count) < self.chance, draw(self.size, rng, count), otherwise)


def mishap_of(sizes: Floats, occasions: int) -> Mishap:
    return Mishap(len(sizes) / occasions, spread_of(sizes, _MISHAP_STEPS)) if len(sizes) else Mishap()


@dataclass(frozen=True)
class Sizing:
    """How an order's work grows with its quantity, as a multiple of a typical order's."""

    fixed: float
    piece: float
    typical: float  # the quantity of an order that states none

    def units(self, quantity: Floats) -> Floats:
        return self.fixed + self.piece * np.where(quantity > 0, quantity, self.typical)


@dataclass(frozen=True)
class Rule:
    """How a machine picks its next job."""

    order: Order = "arrival"
    attribute: str | None = None  # for `same`: a job is preferred that shares this with the last
    first: Condition | None = None  # the jobs that meet this go ahead of all others
    obeyed: float = 1.0  # the share of its picks; the others are any job that waits
    aside_after: int | None = None  # a job that it has passed over more often waits until it has no other

    def __str__(self) -> str:
        """Say it in words.

        >>> str(Rule("due", first=Condition("priority", ("rush",))))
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
    """Transport or an outside step."""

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
    rule: Rule = Rule()
    buffer: int | None = None  # the room in front of it; when that is full, the machine before must wait
    operations: dict[str, float] = field(default_factory=dict)  # a factor on the work of each
    transfers: tuple[Away, ...] = ()  # the last that fits holds
    away_s: Spread = (0.0,)  # in clock time, where none fits
    stay: Gaps | None = None  # what visits took in all, from the product's last end to their own
    left_s: float | None = None  # the median time until a product that was found here was done

    @property
    def mean_work_s(self) -> float:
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
    """Some recent batches, which stand for the work that usually arrives."""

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
    shifts: Shifts
    routes: Routes
    timing: Timing
    slowdowns: tuple[Slowdown, ...] = ()
    mended: tuple[Slowdown, ...] = ()  # rework that the routes hold, and that is taken to be gone

    @property
    def machines(self) -> tuple[str, ...]:
        return self.routes.machines

    @property
    def stations(self) -> list[Station]:
        return [self.timing.stations[name] for name in self.machines]
