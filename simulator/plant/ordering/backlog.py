"""The search's guide: a ledger of the work that each machine is handed against the time that passes.

It has no events, no chance and no flow between machines, so it rates an order in microseconds.
It only proposes: every figure that a user sees comes from the plant model.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rulemine.compiled import kernel
from simulator.log import Floats, Ints
from simulator.model import Model
from simulator.model.plant import Station
from simulator.plant.draws import draw_gaps, releases
from simulator.plant.orders import Orders
from simulator.routing.progress import no_progress

_SAFE = 0.45  # of the backlog that makes a surge: room for chance and for bursts from upstream
_SURGE_WEIGHT = 30.0
_MOST_MACHINES = 12
_FORBIDDEN = 1e15


class Ledger(NamedTuple):
    """A product is its place in the plan as given. A row is one of the machines most likely to jam."""

    slot_s: Floats  # when each place in the order is begun, and when the last is over
    batch: Ints
    work_s: Floats  # running totals, for a server, from 0 before the first product
    visits: Floats  # running totals
    kind: Ints  # as far as changeovers care; kind 0 is a machine that has made nothing
    change_s: Floats  # by machine, the kind before and the kind after; with the set-up
    standing_s: Floats  # by machine: the backlog at the start
    rate: Floats  # by machine: visits a second
    surge_s: Floats  # by machine: the backlog that makes a surge


class Bounds(NamedTuple):
    """What an order must respect, by product, and what a break in the given order costs."""

    ahead: Ints  # the most places that it may move
    back: Ints
    deadline_s: Floats  # for its release and its waits together
    late_weight: Floats
    break_cost: float


def draw_up(orders: Orders, model: Model) -> Ledger:
    planned, plant = orders.planned, orders.plant
    chances = orders.walker.visits()[0].to_numpy()[planned].T
    usual_s = np.array(
        [_piece_s(one) * cost.units[planned] for one, cost in zip(plant.stations, orders.costs, strict=True)]
    )
    slot_s = _slots(orders, usual_s)
    work_s = chances * usual_s * np.array([cost.factor[planned] for cost in orders.costs])
    rows = np.argsort(-work_s.sum(axis=1) - [_worst_s(orders, k) for k in range(len(work_s))])[
        :_MOST_MACHINES
    ]
    rows = rows[chances[rows].any(axis=1)]
    changes = [_changes(orders, int(row)) for row in rows]
    change_s = np.zeros((len(rows), *[max((len(table) for _, table in changes), default=0)] * 2))
    for padded, (_, table) in zip(change_s, changes, strict=True):
        padded[: len(table), : len(table)] = table
    standing = np.append(plant.routes.machine_of, -1)[orders.standing_at, None] == rows
    thresholds = np.array([model.machines[plant.machines[row]].limit.threshold for row in rows])
    span_s = max(slot_s[-1] - slot_s[0], 1)
    return Ledger(
        slot_s=slot_s,
        batch=orders.batches.of_product[planned].astype(np.int64),
        work_s=_running(work_s[rows]),
        visits=_running(chances[rows]),
        kind=np.array([kind for kind, _ in changes], np.int64).reshape(len(rows), len(planned)),
        change_s=change_s,
        standing_s=(orders.quantity[orders.underway.product] * orders.underway.chances)
        @ standing
        * [_piece_s(plant.stations[k]) for k in rows],
        rate=chances[rows].sum(axis=1) / span_s,
        surge_s=thresholds * span_s / np.maximum(chances[rows] @ orders.quantity[planned], 1e-9),
    )


@kernel
def costs(ledger: Ledger, bounds: Bounds, pieces: Ints, mover: int, places: Ints) -> tuple[Floats, int]:
    """Return what the order costs, in seconds of waiting, with piece `mover` at each of `places`.

    `pieces` has a row for each stretch of the given plan: its first product, and the one after its last.
    The first place is the mover's own. Its ledger is kept, and each other is worked out only for as
    long as it differs from that and costs less. Also return how many pieces were entered in all.
    """
    slot_s, batch, work_s, visits, kind, change_s, standing_s, rate, surge_s = ledger
    ahead, back, deadline_s, late_weight, break_cost = bounds
    machines, turns, entered, found = len(rate), len(pieces), 0, np.zeros(len(places))
    backlog, latest = np.zeros(machines), np.zeros(machines, np.int64)
    kept_backlog, kept_latest = np.zeros((turns + 1, machines)), np.zeros((turns + 1, machines), np.int64)
    kept_cost, kept_position = np.zeros(turns + 1), np.zeros(turns + 1, np.int64)
    for k in range(machines):
        kept_backlog[0, k], kept_latest[0, k] = standing_s[k], -1
    for trial, place in enumerate(places):
        since = min(place, mover) if trial else 0
        cost, position, before = kept_cost[since], kept_position[since], pieces[since - 1, 1] if since else 0
        for k in range(machines):
            backlog[k], latest[k] = kept_backlog[since, k], kept_latest[since, k]
        for turn in range(since, turns):
            other = turn - (turn > place)
            piece = mover if turn == place else other + (other >= mover)
            first, stop = pieces[piece, 0], pieces[piece, 1]
            passed_s, waits_s = slot_s[position + stop - first] - slot_s[position], 0.0
            as_kept = trial > 0 and turn > max(place, mover)
            for k in range(machines):
                count, begun_s = visits[k, stop] - visits[k, first], backlog[k]
                if count > 0 and (latest[k] < 0 or batch[latest[k]] != batch[first]):
                    after = kind[k, latest[k]] if latest[k] >= 0 else 0
                    begun_s += change_s[k, after, kind[k, first]] * min(count, 1.0)
                ended_s = begun_s + work_s[k, stop] - work_s[k, first] - passed_s
                backlog[k], latest[k] = max(ended_s, 0.0), stop - 1 if count >= 0.5 else latest[k]
                mean_s = (begun_s + ended_s) / 2 if ended_s >= 0 else begun_s**2 / (2 * (begun_s - ended_s))
                over_s = max(max(begun_s, ended_s) - _SAFE * surge_s[k], 0.0)
                cost += count * (mean_s + _SURGE_WEIGHT * over_s**2 / surge_s[k])
                if turn == turns - 1:  # a jam left for the end would hold up the next plan
                    cost += rate[k] * backlog[k] ** 2
                waits_s += backlog[k] * (count > 0)
                if not trial:
                    kept_backlog[turn + 1, k], kept_latest[turn + 1, k] = backlog[k], latest[k]
                as_kept &= abs(backlog[k] - kept_backlog[turn + 1, k]) < 1e-6
                as_kept &= latest[k] == kept_latest[turn + 1, k]
            cost += _FORBIDDEN * (not -ahead[first] <= position - first <= back[first])
            position += stop - first
            late_s = max(slot_s[position] + waits_s - deadline_s[first], 0.0)
            cost += late_s * late_weight[first] * (stop - first) + break_cost * (first != before)
            before, entered = stop, entered + 1
            if not trial:
                kept_cost[turn + 1], kept_position[turn + 1] = cost, position
            elif as_kept or cost > found[0]:
                cost += kept_cost[turns] - kept_cost[turn + 1] if as_kept else 0.0
                break
        found[trial] = cost
    return found, entered


def _piece_s(station: Station) -> float:
    piece_s = station.mean_work_s + np.mean(station.handling_s)
    return float(piece_s / (station.servers * station.load))


def _worst_s(orders: Orders, machine: int) -> float:
    return sum(
        one.extra_s * len(np.unique(orders.lots[one.to > 0])) for one in orders.costs[machine].changeovers
    )


def _slots(orders: Orders, usual_s: Floats) -> Floats:
    """Products that are released together still enter only as fast as the first machine takes them."""
    pace, planned = orders.plant.timing.pace, orders.planned
    rng, batch = np.random.default_rng(0), orders.batches.of_product[planned]
    slot_s = np.sort(
        releases(orders, np.mean([draw_gaps(pace, batch, rng, False) for _ in range(20)], axis=0))
    )
    routes, outside = orders.plant.routes, np.full(len(planned), orders.walker.outside)
    place, step, share = orders.walker.next_steps(planned, outside, no_progress(len(planned), len(usual_s)))
    machine = routes.machine_of[step]
    entry_s = np.bincount(machine, share * usual_s[machine, place]).max(initial=0) / len(planned)
    steady_s = entry_s * np.arange(len(planned))
    slot_s = np.maximum.accumulate(slot_s - steady_s) + steady_s
    return np.append(slot_s, slot_s[-1] + (slot_s[-1] - slot_s[0]) / max(len(planned) - 1, 1))


def _changes(orders: Orders, machine: int) -> tuple[Ints, Floats]:
    """Return each product's kind at the machine, and the time to turn from each kind to each."""
    station, planned = orders.plant.stations[machine], orders.planned
    kind = np.zeros(len(planned), np.int64)
    for one in orders.costs[machine].changeovers:
        kind = pd.factorize(4 * kind + 2 * one.to[planned] + one.after[planned])[0]
    example = np.r_[-1, planned[np.unique(kind, return_index=True)[1]]]
    batch_s = _piece_s(station) * orders.costs[machine].units.sum() / len(orders.batches)
    change_s = np.full((len(example), len(example)), np.mean(station.setup_s) / station.servers)
    for one in orders.costs[machine].changeovers:
        extra_s = one.extra_s / station.servers + (one.slowdown - 1) * batch_s
        change_s += np.outer(one.after[example], one.to[example]) * extra_s
    return kind + 1, np.maximum(change_s, 0)


def _running(values: Floats) -> Floats:
    return np.ascontiguousarray(np.pad(values.cumsum(axis=1), ((0, 0), (1, 0))))
