"""Walks: the routes, applied to some products. Each gives a product its list of steps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from rulemine.conditions import Condition
from simulator.log import Floats, Ints, Mask
from simulator.routing.progress import no_progress
from simulator.routing.routes import MOST_PASSES, Routes, Way

MOST_STEPS = 2_000  # ends a route that goes round for ever
WALKS = 400  # for each kind of product, to tell its chance of coming to a machine

_KINDS_AT_ONCE = 50


class _Table(NamedTuple):
    """The ways in arrays. Each `bounds` array says where the entries of a step or a way begin."""

    way_bounds: Ints  # by step, and then for a product that has not begun
    fits: Mask  # by set of conditions, and product
    way_conditions: Ints  # rows of `fits`
    test_bounds: Ints  # by way
    test_column: Ints  # of a product's progress
    test_allows: Mask  # by test, and the value in that column
    exit_bounds: Ints  # by way
    exit_step: Ints
    exit_share: Floats
    machine_of: Ints  # by step


class Walker:
    """Sends products along the routes.

    >>> skips = Way((Condition("surface", ("laminate",)),), {})
    >>> routes = Routes(("saw", "paint"), (Way((), {"saw": 1}),), {"saw": (Way((), {"paint": 1}), skips)})
    >>> Walker(routes, pd.DataFrame({"surface": ["veneer", "laminate"]})).visits()[0]
       saw  paint
    0  1.0    1.0
    1  1.0    0.0
    """

    def __init__(self, routes: Routes, attributes: pd.DataFrame) -> None:
        self._routes, self._index = routes, attributes.index
        table, conditions = _without_products(routes)
        met = {one: one.matches(attributes) for one in set().union(*conditions)}
        fits = np.ones((len(conditions), len(attributes)), bool)
        for row, own in zip(fits, conditions, strict=True):
            for condition in own:
                row &= met[condition]
        self._table = table._replace(fits=fits)
        self.outside = len(routes.steps)  # the step of a product that has not begun

    def next_steps(self, product: Ints, step: Ints, progress: Ints) -> tuple[Ints, Ints, Floats]:
        """Return where each product may go after its step: its position in `product`, a step and a share."""
        table = self._table
        way = _ways(table, product.astype(np.int64), step.astype(np.int64), progress)
        first, count = table.exit_bounds[way], np.diff(table.exit_bounds, append=0)[way] * (way >= 0)
        place = np.repeat(np.arange(len(way)), count)
        exits = np.arange(len(place)) + (first - np.cumsum(count) + count)[place]
        return place, table.exit_step[exits], table.exit_share[exits]

    def walk(self, product: Ints, step: Ints, progress: Ints, dice: Ints) -> tuple[Ints, Ints]:
        """Return each product's steps from `step` on: a position in `product` and a step for each visit.

        `progress` is as ahead of that step. Products with the same `dice` meet the same luck at each fork.
        """
        arguments = product.astype(np.int64), step.astype(np.int64), progress, dice.astype(np.int64)
        none = np.empty(0, np.int32)
        place, steps = np.empty((2, _walk(self._table, *arguments, none, none)), np.int32)
        _walk(self._table, *arguments, place, steps)
        return place, steps

    def visits(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the chance that each product comes to each machine, and how often it is expected there."""
        kind = np.zeros(len(self._index), np.int64)
        for fits in self._table.fits:
            kind = pd.factorize(2 * kind + fits)[0]
        examples = np.unique(kind, return_index=True)[1]
        groups = np.array_split(examples, 1 + len(examples) // _KINDS_AT_ONCE)
        found = np.concatenate([self._mean_visits(group) for group in groups], axis=1)
        chances, counts = (pd.DataFrame(one[kind], self._index, list(self._routes.machines)) for one in found)
        return chances, counts

    def _mean_visits(self, examples: Ints) -> Floats:
        machines, product = len(self._routes.machines), np.repeat(examples, WALKS)
        dice, begun = np.tile(np.arange(WALKS), len(examples)), no_progress(len(product), machines)
        place, step = self.walk(product, np.full(len(product), self.outside), begun, dice)
        cells = place.astype(np.int64) * machines + self._routes.machine_of[step]
        counts = np.bincount(cells, minlength=len(product) * machines).reshape(len(examples), WALKS, machines)
        return np.array([(counts > 0).mean(axis=1), counts.mean(axis=1)])


def _without_products(routes: Routes) -> tuple[_Table, list[tuple[Condition, ...]]]:
    """Return the table but for `fits`, and the conditions of each row of that. It is made once."""
    if "walks" not in routes.derived:
        routes.derived["walks"] = _tabulated(routes)
    table, conditions = routes.derived["walks"]
    return table, conditions


def _tabulated(routes: Routes) -> tuple[_Table, list[tuple[Condition, ...]]]:
    by_step = [*(routes.after.get(name, ()) for name in routes.steps), routes.first]
    ways, place = [way for own in by_step for way in own], {name: at for at, name in enumerate(routes.steps)}
    conditions = {one: row for row, one in enumerate(dict.fromkeys(way.conditions for way in ways))}
    tests = [_tests(way, routes.machines) for way in ways]
    allows = np.zeros((sum(map(len, tests)), max(len(routes.machines), MOST_PASSES) + 1), bool)
    for row, (_, values) in zip(allows, (test for own in tests for test in own), strict=True):
        row[values] = True
    table = _Table(
        way_bounds=_bounds([len(own) for own in by_step]),
        fits=np.empty((0, 0), bool),
        way_conditions=np.array([conditions[way.conditions] for way in ways], np.int64),
        test_bounds=_bounds([len(own) for own in tests]),
        test_column=np.array([column for own in tests for column, _ in own], np.int64),
        test_allows=allows,
        exit_bounds=_bounds([len(way.to) for way in ways]),
        exit_step=np.array([place[name] for way in ways for name in way.to], np.int64),
        exit_share=np.array([share for way in ways for share in way.to.values()], float),
        machine_of=routes.machine_of.astype(np.int64),
    )
    return table, list(conditions)


def _tests(way: Way, machines: tuple[str, ...]) -> list[tuple[int, list[int]]]:
    """Return what a way asks of a product's progress: columns, each with the values that will do."""
    tests = [
        (machines.index(one.attribute), [count for count in range(MOST_PASSES + 1) if _allows(one, count)])
        for one in way.been
    ]
    if way.came_from is not None:
        tests.append((len(machines), [(*machines, "").index(name) for name in way.came_from]))
    return tests


def _allows(condition: Condition, count: int) -> bool:
    if condition.values is not None:
        return count in condition.values
    return (condition.min or 0) <= count <= (MOST_PASSES if condition.max is None else condition.max)


def _bounds(counts: list[int]) -> Ints:
    return np.cumsum([0, *counts], dtype=np.int64)


@kernel
def _way(table: _Table, product: int, step: int, progress: Ints) -> int:
    """Return the last way after a step that fits a product, or -1."""
    for way in range(table.way_bounds[step + 1] - 1, table.way_bounds[step] - 1, -1):
        fits = table.fits[table.way_conditions[way], product]
        for test in range(table.test_bounds[way], table.test_bounds[way + 1]):
            fits &= table.test_allows[test, progress[table.test_column[test]]]
        if fits:
            return way
    return -1


@kernel
def _ways(table: _Table, product: Ints, step: Ints, progress: Ints) -> Ints:
    ways = np.empty(len(product), np.int64)
    for at in range(len(product)):
        ways[at] = _way(table, product[at], step[at], progress[at])
    return ways


@kernel
def _throw(dice: int, number: int) -> float:
    """Return the throw with this number, from 0 to 1. It is SplitMix64's mixing of the two."""
    bits = np.uint64(dice) * np.uint64(0xD1342543DE82EF95) + np.uint64(number + 1) * np.uint64(
        0x9E3779B97F4A7C15
    )
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def _walk(
    table: _Table, product: Ints, step: Ints, progress: Ints, dice: Ints, place: Ints, steps: Ints
) -> int:
    """Fill `place` and `steps`, unless they are empty, and return the number of visits."""
    visits, outside, machines = 0, len(table.machine_of), progress.shape[1] - 1
    own = np.empty(machines + 1, np.int16)
    for at in range(len(product)):
        for column in range(machines + 1):
            own[column] = progress[at, column]
        here = step[at]
        for number in range(MOST_STEPS):
            if here < outside:
                own[table.machine_of[here]] = min(own[table.machine_of[here]] + 1, MOST_PASSES)
                if len(place):
                    place[visits], steps[visits] = at, here
                visits += 1
            way, left, following = _way(table, product[at], here, own), _throw(dice[at], number), -1
            for exit in range(table.exit_bounds[way], table.exit_bounds[way + 1] if way >= 0 else 0):
                left -= table.exit_share[exit]
                if left < 0 and following < 0:
                    following = table.exit_step[exit]
            if following < 0:
                break
            own[machines], here = table.machine_of[here] if here < outside else machines, following
    return visits
