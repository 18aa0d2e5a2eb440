"""The routes as arrays, in which compiled code can follow them."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.log import Floats, Ints, Mask
from simulator.routing.ways import Way
from simulator.thresholds.routing import MOST_PASSES

Thing = TypeVar("Thing")
_Test = Condition | tuple[str, ...]  # of the visits so far to a machine, or of the machine before


class WayArrays(NamedTuple):
    """All ways, step by step. Each `bounds` array says where the entries of a step or a way begin."""

    way_bounds: Ints  # by step, and then for a product that has not begun
    way_conditions: Ints  # by way: a position in the table's `condition_sets`
    test_bounds: Ints  # by way
    test: Ints  # positions in the next two
    test_column: Ints  # of a product's progress
    test_allows: Mask  # by test, and the value in that column
    exit_bounds: Ints  # by way
    exit_step: Ints
    exit_share: Floats
    machine_of: Ints  # by step


@dataclass(frozen=True)
class RouteTable:
    """The ways, and the conditions that they put on a product's attributes."""

    ways: WayArrays
    conditions: list[Condition]
    condition_sets: list[list[int]]  # positions in `conditions`

    def kinds(self, attributes: pd.DataFrame) -> tuple[Ints, Mask]:
        """Return each product's kind, and which sets of conditions (rows) each kind (a column) meets."""
        names = [name for name in {one.attribute: 0 for one in self.conditions} if name in attributes]
        kind = np.zeros(len(attributes), np.int64)
        for name in names:
            codes, values = pd.factorize(attributes[name])
            kind = pd.factorize(kind * (len(values) + 1) + codes + 1)[0]
        examples = attributes[names].take(np.unique(kind, return_index=True)[1])
        met = _met(self.conditions, examples)
        fits = np.empty((len(self.condition_sets), len(examples)), bool)
        for row, own in enumerate(self.condition_sets):
            fits[row] = met[own].all(axis=0)
        return kind, fits


def tabulate(
    by_step: Sequence[Sequence[Way]], steps: Sequence[str], machines: Sequence[str], machine_of: Ints
) -> RouteTable:
    """Return the table of the ways from each step, which are followed by those that begin a route."""
    ways = [way for own in by_step for way in own]
    step_number = _numbered(steps)
    set_number = _numbered([way.conditions for way in ways])
    condition_number = _numbered([one for own in set_number for one in own])
    tests: list[tuple[_Test, ...]] = [
        way.been if way.came_from is None else (*way.been, way.came_from) for way in ways
    ]
    test_number = _numbered([test for own in tests for test in own])
    test_column, test_allows = _tabulate_tests(list(test_number), machines)
    arrays = WayArrays(
        way_bounds=_bounds(by_step),
        way_conditions=np.array([set_number[way.conditions] for way in ways], np.int64),
        test_bounds=_bounds(tests),
        test=np.array([test_number[test] for own in tests for test in own], np.int64),
        test_column=test_column,
        test_allows=test_allows,
        exit_bounds=_bounds([way.to for way in ways]),
        exit_step=np.array([step_number[step] for way in ways for step in way.to], np.int64),
        exit_share=np.array([share for way in ways for share in way.to.values()], float),
        machine_of=machine_of.astype(np.int64),
    )
    sets = [[condition_number[one] for one in own] for own in set_number]
    return RouteTable(arrays, list(condition_number), sets)


def _tabulate_tests(tests: Sequence[_Test], machines: Sequence[str]) -> tuple[Ints, Mask]:
    """Return the column of a product's progress that each test reads, and the values that pass it."""
    number = _numbered([*machines, ""])
    column = np.full(len(tests), len(machines), np.int64)
    allows = np.zeros((len(tests), max(len(machines), MOST_PASSES) + 1), bool)
    for row, test in enumerate(tests):
        if isinstance(test, Condition):
            column[row] = number[test.attribute]
            allows[row, : MOST_PASSES + 1] = [_allows(test, count) for count in range(MOST_PASSES + 1)]
        else:
            allows[row, [number[name] for name in test]] = True
    return column, allows


def _allows(condition: Condition, count: int) -> bool:
    if condition.values is not None:
        return count in condition.values
    return (condition.min or 0) <= count <= (MOST_PASSES if condition.max is None else condition.max)


def _met(conditions: Sequence[Condition], attributes: pd.DataFrame) -> Mask:
    """Mark the products (columns) that meet each condition (a row).

    Routes can have thousands of conditions on one attribute, so its values are looked up once for them all.
    """
    met = np.zeros((len(conditions), len(attributes)), bool)
    coded = {name: pd.factorize(column) for name, column in attributes.items()}
    code_of = {name: _numbered(values.tolist()) for name, (_, values) in coded.items()}
    for row, condition in enumerate(conditions):
        if condition.values is None or condition.attribute not in coded:
            met[row] = condition.matches(attributes)
        else:
            known = code_of[condition.attribute]
            allowed = np.zeros(len(known) + 1, bool)  # the last is for a blank
            allowed[[known[value] for value in condition.values if value in known]] = True
            met[row] = allowed[coded[condition.attribute][0]]
    return met


def _numbered(things: Sequence[Thing]) -> dict[Thing, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}


def _bounds(groups: Sequence[Sized]) -> Ints:
    return np.cumsum([0, *map(len, groups)], dtype=np.int64)
