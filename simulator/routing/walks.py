"""Walks: the routes, applied to some products. Each gives a product its list of steps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from simulator.arrays import expand_ranges
from simulator.log import Floats, Ints, Mask
from simulator.routing.progress import no_progress
from simulator.routing.routes import Routes
from simulator.routing.tables import WayArrays
from simulator.thresholds.routing import MOST_PASSES, MOST_STEPS, WALKS_A_KIND

_KINDS_AT_ONCE = 50


class _Starts(NamedTuple):
    """Where each walk begins."""

    kind: Ints
    step: Ints
    progress: Ints
    dice: Ints


class Walker:
    """Sends products along the routes.

    >>> from rulemine import Condition
    >>> from simulator.routing.routes import Way
    >>> skips = Way((Condition("surface", ("laminate",)),), {})
    >>> routes = Routes(("saw", "paint"), (Way((), {"saw": 1}),), {"saw": (Way((), {"paint": 1}), skips)})
    >>> Walker(routes, pd.DataFrame({"surface": ["veneer", "laminate"]})).visits()[0]
       saw  paint
    0  1.0    1.0
    1  1.0    0.0
    """

    def __init__(self, routes: Routes, attributes: pd.DataFrame) -> None:
        self.outside = len(routes.steps)  # the step of a product that has not begun
        self._routes = routes
        self._ways = routes.table.ways
        self._index = attributes.index
        self._kind, self._fits = routes.table.kinds(attributes)

    def next_steps(self, product: Ints, step: Ints, progress: Ints) -> tuple[Ints, Ints, Floats]:
        """Return where each product may go after its step: its position in `product`, a step and a share."""
        ways = self._ways
        way = _fitting_ways(ways, self._fits, self._kind[product], step.astype(np.int64), progress)
        first_exit = ways.exit_bounds[way]
        exits = np.where(way >= 0, ways.exit_bounds[way + 1] - first_exit, 0)
        place, exit = expand_ranges(first_exit, exits)
        return place, ways.exit_step[exit], ways.exit_share[exit]

    def walk(self, product: Ints, step: Ints, progress: Ints, dice: Ints) -> tuple[Ints, Ints]:
        """Return each product's steps from `step` on: a position in `product` and a step for each visit.

        `progress` is as ahead of that step. Products with the same `dice` meet the same luck at each fork.
        """
        starts = _Starts(self._kind[product], step.astype(np.int64), progress, dice.astype(np.int64))
        return _walk(self._ways, self._fits, starts, MOST_STEPS, MOST_PASSES)

    def visits(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the chance that each product comes to each machine, and how often it is expected there."""
        alike = np.zeros(self._fits.shape[1], np.int64)  # kinds that meet the same conditions walk alike
        for fits in self._fits:
            alike = pd.factorize(2 * alike + fits)[0]
        alike = alike[self._kind]
        examples = np.unique(alike, return_index=True)[1]
        groups = np.array_split(examples, 1 + len(examples) // _KINDS_AT_ONCE)
        chances, counts = np.concatenate([self._mean_visits(group) for group in groups], axis=1)
        machines = list(self._routes.machines)
        return (
            pd.DataFrame(chances[alike], self._index, machines, copy=False),
            pd.DataFrame(counts[alike], self._index, machines, copy=False),
        )

    def _mean_visits(self, examples: Ints) -> Floats:
        """Return the same two tables for a few products, from many walks of each."""
        machines = len(self._routes.machines)
        product = np.repeat(examples, WALKS_A_KIND)
        dice = np.tile(np.arange(WALKS_A_KIND), len(examples))
        outside = np.full(len(product), self.outside)
        walk, step = self.walk(product, outside, no_progress(len(product), machines), dice)
        machine = self._routes.machine_of[step]
        came = np.zeros((len(product), machines), bool)
        came[walk, machine] = True
        chances = came.reshape(len(examples), WALKS_A_KIND, machines).mean(axis=1)
        counts = np.bincount(walk // WALKS_A_KIND * machines + machine, minlength=chances.size)
        return np.array([chances, counts.reshape(chances.shape) / WALKS_A_KIND])


@kernel
def _fitting_way(ways: WayArrays, fits: Mask, kind: int, step: int, progress: Ints) -> int:
    """Return the last way after a step that fits a product, or -1."""
    for way in range(ways.way_bounds[step + 1] - 1, ways.way_bounds[step] - 1, -1):
        passes = fits[ways.way_conditions[way], kind]
        at = ways.test_bounds[way]
        while passes and at < ways.test_bounds[way + 1]:
            test = ways.test[at]
            passes = ways.test_allows[test, progress[ways.test_column[test]]]
            at += 1
        if passes:
            return way
    return -1


@kernel
def _fitting_ways(ways: WayArrays, fits: Mask, kind: Ints, step: Ints, progress: Ints) -> Ints:
    fitting = np.empty(len(kind), np.int64)
    for at in range(len(kind)):
        fitting[at] = _fitting_way(ways, fits, kind[at], step[at], progress[at])
    return fitting


@kernel
def _throw(dice: int, number: int) -> float:
    """Return the throw with this number, from 0 to 1. It is SplitMix64's mixing of the two."""
    bits = np.uint64(dice) * np.uint64(0xD1342543DE82EF95)
    bits += np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def _walk(
    ways: WayArrays, fits: Mask, starts: _Starts, most_steps: int, most_passes: int
) -> tuple[Ints, Ints]:
    """Return the number of the walk and the step of every visit."""
    outside = len(ways.machine_of)
    machines = starts.progress.shape[1] - 1
    walks = [np.int32(0) for _ in range(0)]  # an empty list whose type numba can tell
    steps = [np.int32(0) for _ in range(0)]
    for walk in range(len(starts.kind)):
        progress = starts.progress[walk].copy()
        step = starts.step[walk]
        for number in range(most_steps):
            machine = machines
            if step < outside:
                machine = ways.machine_of[step]
                progress[machine] = min(progress[machine] + 1, most_passes)
                walks.append(np.int32(walk))
                steps.append(np.int32(step))
            way = _fitting_way(ways, fits, starts.kind[walk], step, progress)
            step = _exit_taken(ways, way, _throw(starts.dice[walk], number)) if way >= 0 else -1
            if step < 0:
                break
            progress[machines] = machine
    return np.array(walks, np.int32), np.array(steps, np.int32)


@kernel
def _exit_taken(ways: WayArrays, way: int, throw: float) -> int:
    """Return the step that a throw from 0 to 1 leads to, or -1 for out of the plant."""
    for exit in range(ways.exit_bounds[way], ways.exit_bounds[way + 1]):
        throw -= ways.exit_share[exit]
        if throw < 0:
            return int(ways.exit_step[exit])
    return -1
