"""The work that a plan hands each machine, as the search for an order needs it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints
from simulator.model import Model
from simulator.model.plant import Station
from simulator.plant.journeys import draw_gaps, releases
from simulator.plant.orders import Orders
from simulator.routing.progress import no_progress
from simulator.thresholds.plant import PACE_DRAWS, SEARCH_MACHINES


class Workloads(NamedTuple):
    """A plan's work at the machines most likely to jam, a row each. A product is its place in the plan."""

    slot_s: Floats  # when each place in the order is begun, and when the last is over
    batch: Ints
    work_s: Floats  # running totals, for a server, from 0 before the first product
    visits: Floats  # running totals
    kind: Ints  # as far as changeovers care; kind 0 is a machine that has made nothing
    change_s: Floats  # by machine, the kind before and the kind after; with the set-up
    standing_s: Floats  # by machine: the backlog at the start
    rate: Floats  # by machine: visits a second
    surge_s: Floats  # by machine: the backlog that makes a surge


def workloads_of(orders: Orders, model: Model) -> Workloads:
    """Return the workloads of the planned products, in their given order."""
    planned = orders.planned
    plant = orders.plant
    chances = orders.walker.visits()[0].to_numpy()[planned].T
    piece_s = np.array([_piece_s(station) for station in plant.stations])
    usual_s = piece_s[:, None] * np.array([cost.units[planned] for cost in orders.costs])
    work_s = chances * usual_s * np.array([cost.factor[planned] for cost in orders.costs])
    load_s = work_s.sum(axis=1) + [_most_changeover_s(orders, machine) for machine in range(len(work_s))]
    machines = np.argsort(-load_s)[:SEARCH_MACHINES]
    machines = machines[chances[machines].any(axis=1)]
    chances = chances[machines]
    slot_s = _slots(orders, usual_s)
    span_s = max(slot_s[-1] - slot_s[0], 1)
    kind, change_s = _all_changes(orders, machines)
    thresholds = np.array([model.machines[plant.machines[machine]].limit.threshold for machine in machines])
    return Workloads(
        slot_s=slot_s,
        batch=orders.batches.of_product[planned].astype(np.int64),
        work_s=_running(work_s[machines]),
        visits=_running(chances),
        kind=kind,
        change_s=change_s,
        standing_s=_standing(orders, machines) * piece_s[machines],
        rate=chances.sum(axis=1) / span_s,
        surge_s=thresholds * span_s / np.maximum(chances @ orders.quantity[planned], 1e-9),
    )


def _piece_s(station: Station) -> float:
    """Return the time that one more piece adds to a station's backlog."""
    piece_s = station.mean_work_s + np.mean(station.handling_s)
    return float(piece_s / (station.servers * station.load))


def _most_changeover_s(orders: Orders, machine: int) -> float:
    """Return what a machine's changeovers would take in the worst order."""
    changeovers = orders.costs[machine].changeovers
    return sum(one.extra_s * len(np.unique(orders.setup_groups[one.to > 0])) for one in changeovers)


def _standing(orders: Orders, machines: Ints) -> Floats:
    """Return the pieces that are expected to be at each of these machines at the start."""
    underway = orders.underway
    is_at = np.append(orders.plant.routes.machine_of, -1)[orders.standing_at, None] == machines
    return np.asarray((orders.quantity[underway.product] * underway.chances) @ is_at)


def _slots(orders: Orders, usual_s: Floats) -> Floats:
    """Return when each place in the order is begun, and when the last is over.

    Products that are released together still enter only as fast as the first machine takes them.
    """
    planned = orders.planned
    rng = np.random.default_rng(0)
    batch = orders.batches.of_product[planned]
    gaps = [draw_gaps(orders.plant.timing.pace, batch, rng, False) for _ in range(PACE_DRAWS)]
    release_s = np.sort(releases(orders, np.mean(gaps, axis=0)))
    outside = np.full(len(planned), orders.walker.outside)
    place, step, share = orders.walker.next_steps(planned, outside, no_progress(len(planned), len(usual_s)))
    machine = orders.plant.routes.machine_of[step]
    entry_s = np.bincount(machine, share * usual_s[machine, place]).max(initial=0) / len(planned)
    steady_s = entry_s * np.arange(len(planned))
    slot_s = np.maximum.accumulate(release_s - steady_s) + steady_s
    return np.append(slot_s, slot_s[-1] + (slot_s[-1] - slot_s[0]) / max(len(planned) - 1, 1))


def _all_changes(orders: Orders, machines: Ints) -> tuple[Ints, Floats]:
    """Return the `_changes` of some machines in two arrays."""
    changes = [_changes(orders, machine) for machine in machines.tolist()]
    most_kinds = max((len(own_s) for _, own_s in changes), default=0)
    kind = np.zeros((len(machines), len(orders.planned)), np.int64)
    change_s = np.zeros((len(machines), most_kinds, most_kinds))
    for row, (own_kind, own_s) in enumerate(changes):
        kind[row] = own_kind
        change_s[row, : len(own_s), : len(own_s)] = own_s
    return kind, change_s


def _changes(orders: Orders, machine: int) -> tuple[Ints, Floats]:
    """Return each product's kind at the machine, and the time to turn from each kind to each."""
    station = orders.plant.stations[machine]
    cost = orders.costs[machine]
    planned = orders.planned
    kind = np.zeros(len(planned), np.int64)
    for one in cost.changeovers:
        kind = pd.factorize(4 * kind + 2 * one.to[planned] + one.after[planned])[0]
    example = np.r_[-1, planned[np.unique(kind, return_index=True)[1]]]
    batch_s = _piece_s(station) * cost.units.sum() / len(orders.batches)
    change_s = np.full((len(example), len(example)), np.mean(station.setup_s) / station.servers)
    for one in cost.changeovers:
        extra_s = one.extra_s / station.servers + (one.slowdown - 1) * batch_s
        change_s += np.outer(one.after[example], one.to[example]) * extra_s
    return kind + 1, np.maximum(change_s, 0)


def _running(values: Floats) -> Floats:
    return np.ascontiguousarray(np.pad(values.cumsum(axis=1), ((0, 0), (1, 0))))
