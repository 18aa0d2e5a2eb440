"""Routes: which step a product takes first and after each other, and how soon it shows there."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from simulator.flow.visits import Visits
from simulator.log import Ints
from simulator.routing.gaps import Gaps
from simulator.routing.partial import PartialReports
from simulator.routing.tables import RouteTable, tabulate
from simulator.routing.ways import Way

__all__ = ["Routes", "Step", "Way"]


@dataclass(frozen=True)
class Step:
    """One operation of a machine that has several."""

    machine: str
    operation: str


@dataclass(frozen=True)
class Routes:
    """The ways that products go from each step. A step is a machine, or one of `operations`.

    A product takes the last way that fits it, so a blank or unseen value falls back on a wider one.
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
        """The names of all steps: first the machines, then the operations."""
        return (*self.machines, *self.operations)

    @cached_property
    def machine_of(self) -> Ints:
        """For each step, the position of its machine."""
        names = [*self.machines, *(step.machine for step in self.operations.values())]
        return pd.Index(self.machines).get_indexer(pd.Index(names))

    @property
    def entries(self) -> list[str]:
        """The machines at which ways begin."""
        return sorted({self._machine(step) for way in self.first for step in way.to})

    @cached_property
    def in_use(self) -> set[str]:
        """The machines that some way leads to."""
        ways = chain(self.first, *self.after.values())
        return {self._machine(step) for way in ways for step in way.to}

    @cached_property
    def deciding(self) -> set[str]:
        """The attributes on which a next step depends."""
        return {one.attribute for ways in self.after.values() for way in ways for one in way.conditions}

    @cached_property
    def table(self) -> RouteTable:
        """The ways as arrays, for walks."""
        ways = [*(self.after.get(step, ()) for step in self.steps), self.first]
        return tabulate(ways, self.steps, self.machines, self.machine_of)

    def steps_of(self, visits: Visits, pools: tuple[str, ...]) -> Ints:
        """Return each visit's step, or -1 at a machine that the routes do not know."""
        machine = np.array([self._places.get((name, None), -1) for name in pools])[visits.pool]
        if visits.operation is None or not self.operations:
            return machine
        names = [*visits.operation.categories, None]
        operation = visits.operation.codes.astype(np.int64) % len(names)
        pair_of_visit, pairs = pd.factorize(visits.pool.astype(np.int64) * len(names) + operation)
        keys = ((pools[pair // len(names)], names[pair % len(names)]) for pair in pairs)
        step = np.array([self._places.get(key, -1) for key in keys], np.int64)[pair_of_visit]
        return np.where(step >= 0, step, machine)

    def _machine(self, step: str) -> str:
        return self.operations[step].machine if step in self.operations else step

    @cached_property
    def _places(self) -> dict[tuple[str, str | None], int]:
        keys: list[tuple[str, str | None]] = [(name, None) for name in self.machines]
        keys += [(step.machine, step.operation) for step in self.operations.values()]
        return {key: place for place, key in enumerate(keys)}
