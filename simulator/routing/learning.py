"""Learning routes: a small decision tree for each step, from where recent products went next."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.flow.journeys import grouped
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.routing.gaps import Gaps, patience_s
from simulator.routing.moves import OUTSIDE, Moves, moves_of, sampled_visits
from simulator.routing.partial import learn_partial_reports
from simulator.routing.progress import progress_after
from simulator.routing.routes import Routes, Step, Way
from simulator.routing.splits import Splitter

FEWEST_VISITS = 3  # for an operation to be a step of its own
FEWEST_MISSED = 20  # products that a silent machine would have got, before it can be out of use
LANDMARKS = 16  # the busiest machines: a way may depend on the visits so far to these, and to its own

_OWN, _BEEN, _PASSES, _CAME_FROM = "own ", "been ", "passes", "came from"
_MOST_MOVES = 6_000  # from one step
_SHARES = np.linspace(0, 1, 201)


def learn_routes(history: History, until: float = np.inf) -> Routes:
    """Learn from the rows that were known by `until`."""
    rows = sampled_visits(history, until)
    routes = Routes(tuple(history.machines), (), {}, operations=_operations(history, rows))
    if not len(rows):
        return routes
    moves = moves_of(history, rows, routes, until)
    gaps = _gaps(routes, moves)
    learner = _Learner(history, routes, moves, gaps)
    first, *after = (learner.ways(step) for step in range(OUTSIDE, len(routes.steps)))
    return replace(
        routes,
        first=first,
        after=dict(zip(routes.steps, after, strict=True)),
        together=moves.together,
        gaps=gaps,
        partial=learn_partial_reports(history, until),
    )


def _operations(history: History, rows: Ints) -> dict[str, Step]:
    visits = history.visits
    if visits.operation is None:
        return {}
    counts = pd.DataFrame({"pool": visits.pool[rows], "operation": visits.operation[rows]}).value_counts(
        sort=False
    )
    common = counts[counts >= FEWEST_VISITS].index.to_frame(index=False)
    several = common[common.duplicated("pool", keep=False)].sort_values(["pool", "operation"])
    steps = (Step(history.pools.names[pool], operation) for pool, operation in several.to_numpy().tolist())
    return {
        name: step for step in steps if (name := f"{step.machine}: {step.operation}") not in history.machines
    }


def _gaps(routes: Routes, moves: Moves) -> dict[str, Gaps]:
    made = (moves.source != OUTSIDE) & (moves.target != OUTSIDE)
    gap_s, target = moves.gap_s[made], moves.target[made]
    by_machine = _by(routes.machine_of[target], gap_s)
    return {routes.machines[machine]: Gaps.of(own, moves.span_s) for machine, own in by_machine.items()}


def _by(keys: Ints, values: Floats) -> dict[int, Floats]:
    order, bounds = grouped(keys, int(keys.max(initial=-1)) + 1)
    return {key: own for key, own in enumerate(np.split(values[order], bounds[1:-1])) if len(own)}


class _Learner:
    def __init__(self, history: History, routes: Routes, moves: Moves, gaps: dict[str, Gaps]) -> None:
        self._routes, self._moves = routes, moves
        self._splitter = Splitter(_described(history, routes, moves))
        self._order, self._bounds = grouped(moves.source + 1, len(routes.steps) + 1)
        self._unseen = _still_unseen(routes, moves)
        self._history, self._gaps = history, gaps

    def ways(self, step: int) -> tuple[Way, ...]:
        moves, routes = self._moves, self._routes
        rows = self._order[self._bounds[step + 1] : self._bounds[step + 2]]
        if 0 <= step < len(routes.machines) and routes.operations and len(rows) < FEWEST_VISITS:
            # It stands for the machine's rare operations, and for those that are new.
            rows = np.flatnonzero((routes.machine_of[moves.source] == step) & (moves.source != OUTSIDE))
        rows = self._since_retirements(rows)
        rows = rows[:: 1 + len(rows) // _MOST_MOVES]
        weight = moves.weight[rows] * np.maximum(1 - self._unseen[rows], 1e-6)
        parts = self._splitter.parts(rows, moves.target[rows], weight)
        return tuple(self._way(step, conditions, own) for conditions, own in parts)

    def _since_retirements(self, rows: Ints) -> Ints:
        """Leave out the moves from the time when a machine that is now out of use took part of this work.

        It is out of use once the products that it would have got have gone elsewhere, or have been unseen
        for longer than any would wait. Until then it may only have broken down.
        """
        moves, routes, history = self._moves, self._routes, self._history
        if len(rows) < 2 * FEWEST_MISSED or moves.source[rows[0]] == OUTSIDE:
            return rows
        left_at, unseen = history.visits.end[moves.row[rows]], moves.target[rows] == OUTSIDE
        machine, since = np.where(unseen, -1, routes.machine_of[moves.target[rows]]), -np.inf
        for number in np.unique(machine[~unseen]).tolist():
            name = routes.machines[number]
            last_start = history.machines[name].visits.start.max(initial=-np.inf)
            later = left_at > last_start
            share = (machine[~later] == number).mean() if not later.all() else 0
            if share * later.sum() < FEWEST_MISSED or len(history.machines[name].waiting):
                continue
            waited_out = moves.gap_s[rows][later & unseen] > patience_s(self._gaps[name])
            if (later & unseen).sum() < share * later.sum() / 2 or waited_out.sum() >= FEWEST_MISSED:
                since = max(since, last_start)
        return rows[left_at > since] if since > -np.inf else rows

    def _way(self, step: int, conditions: tuple[Condition, ...], rows: Ints) -> Way:
        routes, target, weight = self._routes, self._moves.target[rows], self._moves.weight[rows]
        went = target != OUTSIDE
        going_on = _share_going_on(float(weight[went].sum()), weight[~went], self._unseen[rows][~went])
        steps, which = np.unique(target[went], return_inverse=True)
        shares = np.bincount(which, weight[went]) * going_on / max(weight[went].sum(), 1e-9)
        passes = (one for one in conditions if one.attribute == _PASSES)
        came_from = [one.values for one in conditions if one.attribute == _CAME_FROM]
        return Way(
            conditions=_named(conditions, _OWN),
            to={
                routes.steps[to]: share
                for to, share in zip(steps.tolist(), shares.round(12).tolist(), strict=True)
            },
            been=(
                *_named(conditions, _BEEN),
                *(replace(one, attribute=routes.machines[routes.machine_of[step]]) for one in passes),
            ),
            came_from=tuple(map(str, came_from[-1] or ())) if came_from else None,
        )


def _described(history: History, routes: Routes, moves: Moves) -> pd.DataFrame:
    """Return what was known of the product at each move: its attributes, and where it had been."""
    begun, machine = moves.source != OUTSIDE, history.visits.pool[moves.row]
    progress = np.zeros((len(machine), len(routes.machines) + 1), np.int16)
    progress[begun] = progress_after(history, moves.row[begun], routes.machines)
    landmarks = np.argsort(-np.bincount(machine), kind="stable")[:LANDMARKS]
    been = {_BEEN + routes.machines[one]: progress[:, one].astype(np.float32) for one in landmarks}
    return (
        history.products.attributes.take(moves.product)
        .add_prefix(_OWN)
        .reset_index(drop=True)
        .assign(**been)
        .assign(**{_PASSES: progress[np.arange(len(machine)), machine].astype(np.float32)})
        .assign(**{_CAME_FROM: pd.Categorical.from_codes(progress[:, -1], pd.Index([*routes.machines, ""]))})
    )


def _still_unseen(routes: Routes, moves: Moves) -> Floats:
    """Return, where a product was not seen again, the chance of that had it been going on. Elsewhere 0."""
    open_ended, made = moves.target == OUTSIDE, (moves.source != OUTSIDE) & (moves.target != OUTSIDE)
    machine, unseen = routes.machine_of[moves.source], np.zeros(len(moves.target))
    gaps = _by(machine[made], moves.gap_s[made])
    for number in np.unique(machine[open_ended]).tolist() if gaps else ():
        here = open_ended & (machine == number)
        unseen[here] = Gaps.of(gaps.get(number, moves.gap_s[made]), moves.span_s).longer_than(
            moves.gap_s[here]
        )
    return unseen


def _share_going_on(went: float, weight: Floats, unseen: Floats) -> float:
    """Return the share that best explains both the products that went on and those not seen again.

    Of two that were not, the one that left its machine just now says nothing:

    >>> _share_going_on(1.0, np.ones(2), np.array([0.0, 1.0]))
    0.5
    """
    if not len(weight) or not went:
        return float(went > 0)
    with np.errstate(divide="ignore"):
        likelihood = went * np.log(_SHARES) + np.log1p(-np.outer(_SHARES, 1 - unseen)) @ weight
    return float(_SHARES[likelihood.argmax()])


def _named(conditions: tuple[Condition, ...], prefix: str) -> tuple[Condition, ...]:
    own = (one for one in conditions if one.attribute.startswith(prefix))
    return tuple(replace(one, attribute=one.attribute.removeprefix(prefix)) for one in own)
