"""Learning one machine: its work, its set-ups, and what else holds products up there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simulator.accounts.machine import Machine
from simulator.accounts.stops import far_above
from simulator.log import Floats, Ints
from simulator.mining.findings import Slowdown
from simulator.model.plant import Mishap, Sizing, Spread, Station, mishap_of, spread_of
from simulator.plant.learning.jobs import recent_jobs
from simulator.plant.learning.pauses import learn_pauses
from simulator.surges.profiles import usual
from simulator.thresholds.accounts import SMALLEST_RUN
from simulator.thresholds.plant import ODD_BATCH_FACTOR


class _Work(NamedTuple):
    per_piece_s: Spread
    variation: Spread
    odd_batches: Mishap


def fit_station(machine: Machine, slowdowns: Sequence[Slowdown], recent: int, known: int) -> Station:
    """Return the machine's times, without the effect of slowdowns, from its `recent_jobs`."""
    jobs = recent_jobs(machine, slowdowns, recent, known)
    visits = machine.visits
    sizing = _sizing(machine)
    units = visits.weight[jobs.visit]
    if sizing is not None and visits.quantity is not None:
        units = sizing.units(visits.quantity[jobs.visit])
    operations, operation_factor = _operations(machine, jobs.visit)
    units = units * operation_factor
    work = _work(np.where(units > 0, jobs.work_s, np.nan) / np.fmax(units, 1e-9) / jobs.factor, jobs.run)
    pauses = learn_pauses(jobs.pause_s, jobs.queued_s, jobs.switches)
    return Station(
        work_s=work.per_piece_s,
        variation=work.variation,
        sizing=sizing,
        servers=machine.workload.servers,
        load=jobs.full_load,
        setup_s=pauses.setup_s,
        handling_s=pauses.handling_s,
        transport_s=pauses.transport_s,
        overlap=jobs.overlap,
        breakdowns=mishap_of(jobs.breakdown_s[jobs.breakdown_s > 0], len(jobs.visit)),
        odd_batches=work.odd_batches,
        hours=machine.hours.week,
        operations=operations,
    )


def _sizing(machine: Machine) -> Sizing | None:
    """Return how work grows with an order's quantity. None is in proportion to what it counts in a queue."""
    usual_time = machine.usual
    if usual_time.piece_s:
        typical_s = usual_time.fixed_s + usual_time.piece_s * usual_time.quantity
        return Sizing(usual_time.fixed_s / typical_s, usual_time.piece_s / typical_s, usual_time.quantity)
    return Sizing(1, 0, usual_time.quantity) if np.ptp(machine.visits.weight) else None


def _operations(machine: Machine, served: Ints) -> tuple[dict[str, float], Floats]:
    """Return the factor on the work of each operation, and of each visit. On average it is 1."""
    operation = machine.visits.operation
    factors = machine.usual.operations
    if operation is None or not factors:
        return {}, np.ones(len(served))
    by_code = np.array([*(factors.get(name, 1.0) for name in operation.categories.tolist()), 1.0])
    own = by_code[operation.codes[served]]
    mean = float(own.mean())
    return {name: round(factor / mean, 4) for name, factor in factors.items()}, own / mean


def _work(piece_s: Floats, run: Ints) -> _Work:
    """Split the time of a piece into a level for its batch and a factor of its own."""
    used = timed = piece_s >= 0
    in_long_runs = timed & (np.bincount(run, timed)[run] >= SMALLEST_RUN)
    if in_long_runs.sum() > timed.sum() / 2:
        used = in_long_runs
    else:  # too few batches show a level of their own
        run = np.zeros_like(run)
    piece_s = np.where(timed, piece_s, 0)
    pieces_used = np.bincount(run, used)
    run_mean_s = np.bincount(run, piece_s * used) / np.maximum(pieces_used, 1)
    level_s = np.where(used, run_mean_s[run], np.nan)
    normal_s = usual(level_s)
    odd = (level_s > far_above(level_s, least=ODD_BATCH_FACTOR * normal_s)) & (normal_s > 0)
    odd_factors = run_mean_s[np.unique(run[odd])] / max(normal_s, 1e-9)
    return _Work(
        per_piece_s=spread_of(level_s[used & ~odd]),
        variation=spread_of(piece_s[level_s > 0] / level_s[level_s > 0]),
        odd_batches=mishap_of(odd_factors, int(np.count_nonzero(pieces_used))),
    )
