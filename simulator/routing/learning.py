"""Learning routes: a small decision tree for each step, from where recent products went next."""

from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.flow.journeys import grouped
from simulator.history import History
from simulator.log import Floats, Ints, Mask
from simulator.routing.features import features_of, way_for
from simulator.routing.gaps import Gaps, patience_s
from simulator.routing.moves import OUTSIDE, Moves, moves_of, sampled_visits
from simulator.routing.partial import learn_partial_reports
from simulator.routing.routes import Routes, Step, Way
from simulator.routing.splits import Splitter
from simulator.thresholds.routing import (
    FEWEST_MISSED,
    FEWEST_VISITS_A_STEP,
    MOST_MOVES_A_STEP,
    REROUTED_SHARE,
)

_SHARES = np.linspace(0, 1, 201)  # of products that go on, among which the likeliest is chosen


def learn_routes(history: History, until: float = np.inf) -> Routes:
    """Learn the routes from the rows that were known by `until`."""
    rows = sampled_visits(history, until)
    routes = Routes(tuple(history.machines), (), {}, operations=_operations(history, rows))
    if not len(rows):
        return routes
    moves = moves_of(history, rows, routes, until)
    routes = replace(routes, together=moves.together, gaps=_gaps(routes, moves))
    learner = _WayLearner(history, routes, moves)
    return replace(
        routes,
        first=learner.ways(OUTSIDE),
        after={name: learner.ways(step) for step, name in enumerate(routes.steps)},
        partial=learn_partial_reports(history, until),
    )


def _operations(history: History, rows: Ints) -> dict[str, Step]:
    """Return the common operations of the machines that have several, by the name of their step."""
    visits = history.visits
    if visits.operation is None:
        return {}
    table = pd.DataFrame({"pool": visits.pool[rows], "operation": visits.operation[rows]})
    counts = table.groupby(["pool", "operation"], observed=True).size()
    common = counts[counts >= FEWEST_VISITS_A_STEP].index.to_frame(index=False)
    several = common[common.duplicated("pool", keep=False)]
    steps = (Step(history.pools.names[pool], operation) for pool, operation in several.to_numpy().tolist())
    named = {f"{step.machine}: {step.operation}": step for step in steps}
    return {name: step for name, step in named.items() if name not in history.machines}


def _gaps(routes: Routes, moves: Moves) -> dict[str, Gaps]:
    """Return the gaps ahead of each machine that some product came to from another."""
    made = moves.within_plant
    gap_s = moves.gap_s[made]
    by_machine = _positions(routes.machine_of[moves.target[made]], len(routes.machines))
    return {
        name: Gaps.of(gap_s[own], moves.span_s)
        for name, own in zip(routes.machines, by_machine, strict=True)
        if len(own)
    }


def _positions(keys: Ints, kinds: int) -> list[Ints]:
    """Return the positions at which each key from 0 on stands."""
    order, bounds = grouped(keys, kinds)
    return np.split(order, bounds[1:-1])


class _WayLearner:
    """Learns the ways from one step at a time. `routes` name the steps and hold the gaps."""

    def __init__(self, history: History, routes: Routes, moves: Moves) -> None:
        self._history = history
        self._routes = routes
        self._moves = moves
        self._step_names = np.array(routes.steps, object)
        self._splitter = Splitter(features_of(history, moves))
        # In these two, OUTSIDE comes last.
        self._from_step = _positions(moves.source % (len(routes.steps) + 1), len(routes.steps) + 1)
        machine_of = np.append(routes.machine_of, len(routes.machines))
        self._from_machine = _positions(machine_of[moves.source], len(routes.machines) + 1)
        self._unseen = _chances_unseen(moves, self._from_machine[:-1])
        self._last_start = np.array(
            [one.visits.start.max(initial=-np.inf) for one in history.machines.values()]
        )

    def ways(self, step: int) -> tuple[Way, ...]:
        """Return the ways from a step, or from OUTSIDE, the widest first."""
        moves = self._moves
        routes = self._routes
        rows = self._from_step[step]
        if 0 <= step < len(routes.machines) and routes.operations and len(rows) < FEWEST_VISITS_A_STEP:
            rows = self._from_machine[step]  # it stands for the machine's rare operations, and for new ones
        if step != OUTSIDE:
            rows = self._since_retirements(rows)
        rows = rows[:: 1 + len(rows) // MOST_MOVES_A_STEP]
        weight = moves.weight[rows] * np.maximum(1 - self._unseen[rows], 1e-6)
        machine = routes.machines[routes.machine_of[step]]
        parts = self._splitter.parts(rows, moves.target[rows] - OUTSIDE, weight)
        return tuple(way_for(conditions, self._shares(rows[part]), machine) for conditions, part in parts)

    def _shares(self, rows: Ints) -> dict[str, float]:
        """Return the share of some moves that leads to each step."""
        target = self._moves.target[rows]
        totals = np.bincount(target - OUTSIDE, self._moves.weight[rows])
        to_step = totals[1:]
        went_on = float(to_step.sum())
        going_on = 1.0
        if totals[0]:
            lost = rows[target == OUTSIDE]
            going_on = _share_going_on(went_on, self._moves.weight[lost], self._unseen[lost])
        steps = to_step.nonzero()[0]
        shares = (to_step[steps] * going_on / max(went_on, 1e-9)).round(12)
        return dict(zip(self._step_names[steps].tolist(), shares.tolist(), strict=True))

    def _since_retirements(self, rows: Ints) -> Ints:
        """Leave out the moves from the time when a machine that is now out of use took part of this work."""
        if len(rows) < 2 * FEWEST_MISSED:
            return rows
        target = self._moves.target[rows]
        machine = np.where(target == OUTSIDE, -1, self._routes.machine_of[target])
        left_at = self._history.visits.end[self._moves.row[rows]]
        retired_at = [
            self._last_start[number]
            for number in np.bincount(machine + 1)[1:].nonzero()[0].tolist()
            if self._is_retired(number, rows, machine, left_at > self._last_start[number])
        ]
        return rows[left_at > max(retired_at)] if retired_at else rows

    def _is_retired(self, number: int, rows: Ints, machine: Ints, later: Mask) -> bool:
        """Say whether a machine is out of use, going by the moves that are `later` than its last start.

        It is once the products that it would have got have gone elsewhere, or have been unseen for longer
        than any would wait. Until then it may only have broken down.
        """
        name = self._routes.machines[number]
        moves_since = np.count_nonzero(later)
        if not FEWEST_MISSED <= moves_since < len(rows) or len(self._history.machines[name].waiting):
            return False
        missed = (machine[~later] == number).mean() * moves_since
        if missed < FEWEST_MISSED:
            return False
        unseen_s = self._moves.gap_s[rows[later & (machine < 0)]]
        waited_out = np.count_nonzero(unseen_s > patience_s(self._routes.gaps[name]))
        return bool(len(unseen_s) < (1 - REROUTED_SHARE) * missed or waited_out >= FEWEST_MISSED)


def _chances_unseen(moves: Moves, from_machine: list[Ints]) -> Floats:
    """Return, where a product was not seen again, the chance of that had it been going on. Elsewhere 0."""
    chances = np.zeros(len(moves.target))
    made = moves.within_plant
    if not made.any():
        return chances
    all_gaps = Gaps.of(moves.gap_s[made], moves.span_s)
    for rows in from_machine:
        went_on = rows[made[rows]]
        lost = rows[~made[rows]]
        if len(lost):
            gaps = Gaps.of(moves.gap_s[went_on], moves.span_s) if len(went_on) else all_gaps
            chances[lost] = gaps.longer_than(moves.gap_s[lost])
    return chances


def _share_going_on(went_on: float, weight: Floats, unseen: Floats) -> float:
    """Return the share that best explains both the products that went on and those not seen again.

    Of two that were not, the one that left its machine just now says nothing:

    >>> _share_going_on(1.0, np.ones(2), np.array([0.0, 1.0]))
    0.5
    """
    if not went_on:
        return 0.0
    with np.errstate(divide="ignore"):
        likelihood = went_on * np.log(_SHARES) + np.log1p(-np.outer(_SHARES, 1 - unseen)) @ weight
    return float(_SHARES[likelihood.argmax()])
