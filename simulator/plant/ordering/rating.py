"""The search's guide: the backlog of each machine, from the work that it is handed and the time that passes.

It has no events, no chance and no flow between machines, so it rates an order in microseconds. It only
proposes: every figure that a user sees comes from the plant model.

An order is a list of pieces. Each is a stretch of the given plan, from its first product up to, and without,
its stop.
"""

from typing import NamedTuple

import numpy as np

from rulemine.compiled import kernel
from simulator.log import Floats, Ints
from simulator.plant.ordering.workloads import Workloads
from simulator.thresholds.plant import SAFE_BACKLOG_SHARE, SURGE_WEIGHT

_FORBIDDEN = 1e15


class Bounds(NamedTuple):
    """What an order must respect, by product, and what a break in the given order costs."""

    ahead: Ints  # the most places that it may move
    back: Ints
    deadline_s: Floats  # for its release and its waits together
    late_weight: Floats
    break_cost: float


def rate(workloads: Workloads, bounds: Bounds, pieces: Ints) -> float:
    """Return what an order costs, in seconds of waiting."""
    costs, _ = rate_moves(workloads, bounds, pieces, 0, np.zeros(1, np.int64))
    return float(costs[0])


def rate_moves(
    workloads: Workloads, bounds: Bounds, pieces: Ints, mover: int, places: Ints
) -> tuple[Floats, int]:
    """Return what an order costs with piece `mover` at each of `places`, and how many pieces were rated.

    The first place must be the mover's own. One that costs more than that is given as no more than a bound.
    """
    return _rate_moves(workloads, bounds, pieces, mover, places, SAFE_BACKLOG_SHARE, SURGE_WEIGHT)


@kernel
def _rate_moves(
    workloads: Workloads,
    bounds: Bounds,
    pieces: Ints,
    mover: int,
    places: Ints,
    safe_share: float,
    surge_weight: float,
) -> tuple[Floats, int]:
    """Rate the order as it is, keeping its state after each turn, and a move only where it differs.

    It is one function because a call for each piece would take several times as long.
    """
    slot_s, batch, work_s, visits, kind, change_s, standing_s, rate, surge_s = workloads
    ahead, back, deadline_s, late_weight, break_cost = bounds
    machines = len(rate)
    turns = len(pieces)
    costs = np.zeros(len(places))
    rated = 0
    backlog = np.zeros(machines)
    latest = np.zeros(machines, np.int64)  # the last product that each machine made
    kept_backlog = np.zeros((turns + 1, machines))
    kept_latest = np.zeros((turns + 1, machines), np.int64)
    kept_cost = np.zeros(turns + 1)
    kept_position = np.zeros(turns + 1, np.int64)
    for k in range(machines):
        kept_backlog[0, k] = standing_s[k]
        kept_latest[0, k] = -1

    for trial, place in enumerate(places):
        since = min(place, mover) if trial else 0
        cost = kept_cost[since]
        position = kept_position[since]
        before = pieces[since - 1, 1] if since else 0
        for k in range(machines):
            backlog[k] = kept_backlog[since, k]
            latest[k] = kept_latest[since, k]

        for turn in range(since, turns):
            other = turn - (turn > place)
            piece = mover if turn == place else other + (other >= mover)
            first = pieces[piece, 0]
            stop = pieces[piece, 1]
            passed_s = slot_s[position + stop - first] - slot_s[position]
            waits_s = 0.0
            as_kept = trial > 0 and turn > max(place, mover)

            for k in range(machines):
                count = visits[k, stop] - visits[k, first]
                begun_s = backlog[k]
                if count > 0 and (latest[k] < 0 or batch[latest[k]] != batch[first]):
                    after = kind[k, latest[k]] if latest[k] >= 0 else 0
                    begun_s += change_s[k, after, kind[k, first]] * min(count, 1.0)
                ended_s = begun_s + work_s[k, stop] - work_s[k, first] - passed_s
                backlog[k] = max(ended_s, 0.0)
                if count >= 0.5:
                    latest[k] = stop - 1
                if count > 0:
                    drains = ended_s < 0
                    mean_s = begun_s**2 / (2 * (begun_s - ended_s)) if drains else (begun_s + ended_s) / 2
                    over_s = max(begun_s, ended_s) - safe_share * surge_s[k]
                    if over_s > 0:
                        mean_s += surge_weight * over_s**2 / surge_s[k]
                    cost += count * mean_s
                    waits_s += backlog[k]
                if turn == turns - 1:  # a jam left for the end would hold up the next plan
                    cost += rate[k] * backlog[k] ** 2
                if not trial:
                    kept_backlog[turn + 1, k] = backlog[k]
                    kept_latest[turn + 1, k] = latest[k]
                elif as_kept:
                    same_backlog = abs(backlog[k] - kept_backlog[turn + 1, k]) < 1e-6
                    as_kept = same_backlog and latest[k] == kept_latest[turn + 1, k]

            cost += _FORBIDDEN * (not -ahead[first] <= position - first <= back[first])
            position += stop - first
            late_s = max(slot_s[position] + waits_s - deadline_s[first], 0.0)
            cost += late_s * late_weight[first] * (stop - first) + break_cost * (first != before)
            before = stop
            rated += 1
            if not trial:
                kept_cost[turn + 1] = cost
                kept_position[turn + 1] = position
            elif as_kept:  # the rest is as it was
                cost += kept_cost[turns] - kept_cost[turn + 1]
                break
            elif cost > costs[0]:
                break
        costs[trial] = cost
    return costs, rated
