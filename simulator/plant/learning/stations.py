"""Learning one machine: its work, its set-ups, and what else holds products up there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from simulator.accounts.machine import Machine
from simulator.accounts.stops import far_above
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.model.costs import combined
from simulator.model.plant import Mishap, Overlap, Sizing, Spread, Station, mishap_of, spread_of
from simulator.surges.profiles import usual
from simulator.thresholds.accounts import SMALLEST_RUN
from simulator.thresholds.surges import SLOWDOWN_LEEWAY

_ENOUGH = 10  # observations, to learn one thing apart from another
_RARE = 0.05  # of visits may meet a pause, for those to count as breakdowns
_LOADS_FROM = 1.5  # visits at once, on average


@dataclass(frozen=True)
class Fit:
    station: Station
    product: Ints  # of each visit that met a breakdown
    stop_s: Floats  # how long that took


@dataclass(frozen=True)
class _Work:
    per_piece_s: Spread
    variation: Spread
    odd_batches: Mishap


def fit_station(machine: Machine, slowdowns: Sequence[Slowdown], recent: int, until: float = np.inf) -> Fit:
    """Measure the last `recent` visits up to `until`, without the effect of slowdowns and breakdowns."""
    visits, runs = machine.visits, machine.runs
    known = int(np.searchsorted(visits.start, until, "right"))
    if not known:
        return Fit(Station(work_s=(0.0,)), visits.product[:0], np.empty(0))
    served, switches, load = _loads(machine, machine.workload.served[:known][-recent:])
    run, sizing = runs.of_visit[served], _sizing(machine)
    units = (
        visits.weight[served]
        if sizing is None or visits.quantity is None
        else sizing.units(visits.quantity[served])
    )
    operations, of_operation = _operations(machine, served)
    units = units * of_operation
    own = [one for one in slowdowns if one.machine == machine.name]
    overlap, factor, set_up_longer = _slowed(machine, own)
    work_s, pause_s, queued_s = _times(machine, served, switches)
    changeovers = switches & set_up_longer[run]
    in_job_s, ahead_s = _breakdowns(machine, served)
    work_s[changeovers & ((in_job_s > 0) | (runs.visits[run] == 1))] = np.nan  # it may hold the changeover
    in_job_s, ahead_s = in_job_s * ~changeovers, ahead_s * ~changeovers
    in_job_s[work_s < SLOWDOWN_LEEWAY * factor[run] * machine.usual_s[served]] = 0  # it is one of a slow kind
    work = _work(
        np.where((in_job_s > 0) | (units <= 0), np.nan, work_s) / np.fmax(units, 1e-9) / factor[run], run
    )
    pause_s[
        changeovers | (visits.first[served] & (machine.workload.setup_s[served] == 0)) | (ahead_s > 0)
    ] = np.nan
    setup_s, handling_s, transport_s = _pauses(pause_s, queued_s, switches)
    stop_s = in_job_s + ahead_s
    station = Station(
        work_s=work.per_piece_s,
        variation=work.variation,
        sizing=sizing,
        servers=machine.workload.servers,
        load=load,
        setup_s=setup_s,
        handling_s=handling_s,
        transport_s=transport_s,
        overlap=overlap,
        breakdowns=mishap_of(stop_s[stop_s > 0], len(served)),
        odd_batches=work.odd_batches,
        operations=operations,
    )
    struck = (stop_s > 0) & ~switches  # a stop between batches may be a changeover that mining missed
    return Fit(station, visits.product[served[struck]], stop_s[struck])


def _sizing(machine: Machine) -> Sizing | None:
    """Return how work grows with an order's quantity. None is in proportion to what it counts in a queue."""
    usual_time, visits = machine.usual, machine.visits
    if usual_time.piece_s:
        typical_s = usual_time.fixed_s + usual_time.piece_s * usual_time.quantity
        return Sizing(usual_time.fixed_s / typical_s, usual_time.piece_s / typical_s, usual_time.quantity)
    return Sizing(1, 0, usual_time.quantity) if np.ptp(visits.weight) else None


def _operations(machine: Machine, served: Ints) -> tuple[dict[str, float], Floats]:
    """Return the factor on the work of each operation, and of each visit. On average it is 1."""
    operation, factors = machine.visits.operation, machine.usual.operations
    if operation is None or not factors:
        return {}, np.ones(len(served))
    own = np.array([*(factors.get(name, 1.0) for name in operation.categories), 1.0])[operation.codes[served]]
    return {name: round(factor / float(own.mean()), 4) for name, factor in factors.items()}, own / own.mean()


def _breakdowns(machine: Machine, served: Ints) -> tuple[Floats, Floats]:
    """Return each visit's stoppages: those within the job, and the others.

    Where a machine stands ahead of many jobs, that is how it works and no mishap.
    """
    stops, visits = machine.stops, len(machine.visits)
    in_job_s, paused_s, down_s = (
        one.by_visit(visits)[served] for one in (stops.in_jobs, stops.pauses, stops.recorded)
    )
    return in_job_s, down_s + paused_s * (np.mean(paused_s > 0) <= _RARE)


def _loads(machine: Machine, served: Ints) -> tuple[Ints, Mask, int]:
    """Return the first visit of each load, whether the batch changes there, and a full load."""
    visits, runs = machine.visits, machine.runs
    leads = np.r_[True, (np.diff(visits.start[served]) != 0) | (np.diff(visits.end[served]) != 0)]
    switches = np.diff(runs.batch[runs.of_visit[served]], prepend=-1) != 0
    full = np.quantile(np.bincount(np.cumsum(leads))[1:], 0.9) if machine.workload.load >= _LOADS_FROM else 1
    return served[leads], switches[leads], round(full)


def _times(machine: Machine, served: Ints, switches: Mask) -> tuple[Floats, Floats, Floats]:
    """Return each visit's work, the pause ahead of it, and how long it had queued before that."""
    visits, runs, run = machine.visits, machine.runs, machine.runs.of_visit[served]
    workload, between = machine.workload, machine.calendar.between
    work_s = np.where(workload.timed[served], machine.run_s[served], np.nan)
    arrival, start = machine.ready[served], visits.start[served]
    gaps, free_at = workload.gaps, visits.start.copy()
    ahead = gaps[gaps.end == np.append(visits.start, np.nan)[gaps.visit]]
    free_at[ahead.visit] = ahead.begin
    its_turn = np.maximum(free_at[served], arrival)
    pause_s = between(its_turn, start) + workload.setup_s[served]
    pause_s -= machine.stops.blocked_pauses.by_visit(len(visits))[served]
    if visits.estimated_start.any():  # an estimated start hides the set-up in the first piece's time
        hides = switches & (runs.visits[run] > 1)
        pause_s += hides * np.nan_to_num(work_s - runs.work_s[run] * visits.weight[served])
        work_s[hides] = np.nan
    return work_s, pause_s, np.round(between(arrival, its_turn), 2)


def _slowed(machine: Machine, slowdowns: Sequence[Slowdown]) -> tuple[Overlap, Floats, Mask]:
    """Return how slowdowns combine here, each run's factor, and the runs with a longer set-up."""
    runs = machine.runs
    factors, set_up_longer = np.ones((len(slowdowns), len(runs))), np.zeros(len(runs), bool)
    for row, slowdown in zip(factors, slowdowns, strict=True):
        affected = slowdown.affected(runs)
        row[affected] = slowdown.slowdown
        set_up_longer |= affected & (slowdown.extra_setup_s != 0)
    matched = (factors != 1).sum(axis=0)
    several, normal = matched > 1, usual(machine.run_levels[matched == 0])

    def misfit(overlap: Overlap) -> float:
        expected = normal * combined(factors[:, several], overlap)
        return usual(np.abs(np.log((machine.run_levels[several] + 1e-3) / (expected + 1e-3))))

    overlap = min(get_args(Overlap), key=misfit)
    return overlap, np.fmax(combined(factors, overlap), 1e-3), set_up_longer


def _work(piece_s: Floats, run: Ints) -> _Work:
    """Split the time of a piece into a level for its batch and a factor of its own."""
    timed = piece_s >= 0
    in_runs = timed & (np.bincount(run, timed)[run] >= SMALLEST_RUN)
    used, run = (in_runs, run) if in_runs.sum() > timed.sum() / 2 else (timed, np.zeros_like(run))
    piece_s = np.where(timed, piece_s, 0)
    level_s = np.where(used, _means(piece_s, run, used), np.nan)
    normal_s = usual(level_s)
    odd = (level_s > far_above(level_s, least=2 * normal_s)) & (normal_s > 0)
    odd_factors = level_s[odd][np.unique(run[odd], return_index=True)[1]] / max(normal_s, 1e-9)
    return _Work(
        per_piece_s=spread_of(level_s[used & ~odd]),
        variation=spread_of(piece_s[level_s > 0] / level_s[level_s > 0]),
        odd_batches=mishap_of(odd_factors, int(np.count_nonzero(np.bincount(run, used)))),
    )


def _means(values: Floats, groups: Ints, used: Mask) -> Floats:
    """Return, for each value, the mean of those in its group that are used."""
    return (np.bincount(groups, values * used) / np.maximum(np.bincount(groups, used), 1))[groups]


def _pauses(pause_s: Floats, queued_s: Floats, switches: Mask) -> tuple[Spread, Spread, Spread]:
    """Return the set-up, the handling and the transport.

    A pause that also comes when the product has long been there holds the server. Any other is transport.
    `queued_s` is how long each product had been there when a server fell free.
    """
    if (~switches).sum() < _ENOUGH:  # every job is its own batch, so set-up and handling are one
        switches = np.zeros_like(switches)
    calm = ~np.isnan(pause_s)
    plain = calm & ~switches
    when_idle_s = pause_s[plain & (queued_s <= 0)]
    long_there = plain & (queued_s > (np.quantile(when_idle_s, 0.9) if len(when_idle_s) else 0))
    handling_s = _less(pause_s[long_there], 0) if long_there.sum() >= _ENOUGH else (0.0,)
    handled_s = float(np.mean(handling_s))
    transport_s = _less(when_idle_s, handled_s)
    on_the_way_s = np.maximum(np.mean(transport_s) - queued_s, 0)
    set_up = calm & switches
    if (set_up & (queued_s > 0)).sum() >= _ENOUGH:  # these show best that it holds the server
        set_up &= queued_s > 0
    setup_s = _less((pause_s - on_the_way_s)[set_up], handled_s)
    return setup_s, handling_s, transport_s


def _less(values: Floats, amount: float) -> Spread:
    """Return the spread of what is left once the mean is lowered by `amount`, with nothing below 0."""
    mean = float(values.mean()) if len(values) else 0.0
    if mean <= amount:
        return (0.0,)
    kept = np.maximum(values, 0)
    return spread_of(kept * (mean - amount) / kept.mean())
