"""Routes: which step a product takes first and after each other, and how soon it shows there."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.flow.visits import Visits
from simulator.log import Ints
from simulator.routing.gaps import Gaps
from simulator.routing.partial import PartialReports

MOST_PASSES = 3  # visits to one machine that a route tells apart


@dataclass(frozen=True)
class Step:
    """One operation of a machine that has several."""

    machine: str
    operation: str


@dataclass(frozen=True)
class Way:
    """The shares of some products that go to each step. The rest leave."""

    conditions: tuple[Condition, ...]
    to: dict[str, float]
    been: tuple[Condition, ...] = ()  # each on the visits so far to the machine that it names
    came_from: tuple[str, ...] | None = None  # the machine before the present one; "" for none


@dataclass(frozen=True)
class Routes:
    """A product takes the last way that fits it, so a blank or unseen value falls back on a wider one.

    A step is a machine, or one of `operations`.
    """

    machines: tuple[str, ...]
    first: tuple[Way, ...]
    after: dict[str, tuple[Way, ...]]  # a step that is not here is the end of the way
    together: bool = True  # where the way is open, a batch still goes as one
    operations: dict[str, Step] = field(default_factory=dict)
    gaps: dict[str, Gaps] = field(default_factory=dict)  # by the machine that they lead to
    partial: PartialReports = field(default_factory=PartialReports)

    @cached_property
    def steps(self) -> tuple[str, ...]:
        return (*self.machines, *self.operations)

    @cached_property
    def machine_of(self) -> Ints:
        """For each step, the position of its machine."""
        names = [*self.machines, *(step.machine for step in self.operations.values())]
        return pd.Index(self.machines).get_indexer(pd.Index(names))

    @property
    def entries(self) -> list[str]:
        """The machines at which ways begin."""
        begun = {name for way in self.first for name in way.to}
        return sorted({self.operations[name].machine if name in self.operations else name for name in begun})

    @cached_property
    def in_use(self) -> set[str]:
        """The machines that some way leads to."""
        steps = {name for ways in (self.first, *self.after.values()) for way in ways for name in way.to}
        return {self.operations[name].machine if name in self.operations else name for name in steps}

    @cached_property
    def deciding(self) -> set[str]:
        """The attributes on which a next step depends."""
        return {one.attribute for ways in self.after.values() for way in ways for one in way.conditions}

    @cached_property
    def derived(self) -> dict[str, Any]:
        """Room for what others work out from the routes, to be kept for as long as these are."""
        return {}

    def steps_of(self, visits: Visits, pools: tuple[str, ...]) -> Ints:
        """Return each visit's step, or -1 at a machine that the routes do not know."""
        machine = np.array([self._places.get((name, None), -1) for name in pools])[visits.pool]
        if visits.operation is None or not self.operations:
            return machine
        names = [*visits.operation.categories, None]
        pair, pairs = pd.factorize(
            visits.pool.astype(np.int64) * len(names) + visits.operation.codes % len(names)
        )
        own = [self._places.get((pools[one // len(names)], names[one % len(names)]), -1) for one in pairs]
        step = np.array(own, np.int64)[pair]
        return np.where(step >= 0, step, machine)

    @cached_property
    def _places(self) -> dict[tuple[str, str | None], int]:
        keys: list[tuple[str, str | None]] = [(name, None) for name in self.machines]
        keys += [(step.machine, step.operation) for step in self.operations.values()]
        return {key: place for place, key in enumerate(keys)}
