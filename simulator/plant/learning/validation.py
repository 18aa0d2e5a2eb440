"""How far to trust a plant model: recent days replayed through it, beside what really happened."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.mining.findings import Slowdown
from simulator.model.plant import Plant
from simulator.model.survey import Survey
from simulator.model.validation import Validation
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.learning.finishes import check_finishes
from simulator.plant.learning.jobs import recent_jobs
from simulator.plant.learning.pace import release_times
from simulator.plant.learning.timing import learn_timing
from simulator.plant.orders import Orders
from simulator.plant.underway import as_planned, underway_at
from simulator.routing.learning import learn_routes
from simulator.surges.profiles import usual
from simulator.thresholds.plant import (
    FEWEST_RELEASES,
    HELD_OUT_PRODUCTS,
    HELD_OUT_S,
    HUGE_BACKLOG,
    LEAST_LEARNT_SHARE,
    LEAST_PEAK_QUEUE,
    MOST_HELD_OUT_VISITS,
    REPLAYS,
    WORKING_DAY_SHARE,
)
from simulator.units import DAY


class _Replay(NamedTuple):
    queues: list[Queue]  # by machine
    finish: Floats  # by product


def validate_model(history: History, survey: Survey, slowdowns: Sequence[Slowdown]) -> Validation | None:
    """Learn a plant from the earlier days, and check it on the last ones.

    Pools, hours, usual times and slowdowns are those of the whole log. Return None if too few products were
    released to judge by.
    """
    release = release_times(history, survey.routes)
    if np.isfinite(release).sum() < FEWEST_RELEASES:
        return None
    since = _held_out_from(history, np.sort(release[np.isfinite(release)]))
    routes = learn_routes(history, since)
    plant = Plant(survey.shifts, routes, learn_timing(history, routes, slowdowns, since), tuple(slowdowns))
    queues = validate_plant(history, plant, since)
    return replace(queues, finish=check_finishes(history, survey, plant, since, queues.fit != "poor"))


def validate_plant(history: History, plant: Plant, since: float) -> Validation:
    """Replay the log from `since` through a plant, and return its errors.

    It starts from the queues as they stood, with releases and breakdowns as they were.
    """
    release = release_times(history, plant.routes)
    orders, chosen = _work_since(history, plant, release, since)
    breakdown_s = _breakdowns(history, plant, chosen, since)
    seeds = range(1 if len(orders.underway.product) > HUGE_BACKLOG else REPLAYS)
    replays = [_replay(orders, breakdown_s, seed, history.last) for seed in seeds]
    last_release = max(float(release[np.isfinite(release)].max(initial=since)), since + 1)
    real, simulated = _daily_peaks(history, replays, since, last_release)
    errors = np.median(np.abs(simulated - real), axis=1)
    level = max(np.median(real, axis=1).sum(), LEAST_PEAK_QUEUE * plant.timing.quantity, 1)
    return Validation(
        days=real.shape[1],
        products=len(orders.planned),
        peak_error=round(float(errors.sum() / level), 3),
        lead_time_error=round(_lead_time_error(history, orders, chosen, replays), 3),
        queue_errors=dict(zip(history.machines, errors.tolist(), strict=True)),
    )


def _held_out_from(history: History, releases: Floats) -> float:
    """Return when the days begin on which the plant is checked, given the sorted releases."""
    most_products = 1 + MOST_HELD_OUT_VISITS * len(releases) // len(history.visits)
    wanted = min(releases[-1] - HELD_OUT_S, releases[-HELD_OUT_PRODUCTS:][0])
    learnt_until = history.first + LEAST_LEARNT_SHARE * (releases[-1] - history.first)
    return float(max(wanted, releases[-most_products:][0], learnt_until))


def _work_since(history: History, plant: Plant, release: Floats, begin: float) -> tuple[Orders, Ints]:
    """Return the work from `begin` on, and the positions of its products in the history."""
    visits = history.visits
    there = np.flatnonzero((visits.arrival < begin) & ~(visits.end <= begin) & ~np.isnan(visits.start))
    standing, underway = underway_at(history, plant.routes, begin, there)
    released = (release >= begin) & (release < np.inf)
    released[standing] = False
    chosen = np.r_[standing, np.flatnonzero(released)]
    products = replace(as_planned(history, chosen), release=np.minimum(release[chosen], history.last))
    return Orders(plant, products, begin, underway), chosen


def _breakdowns(history: History, plant: Plant, chosen: Ints, since: float) -> "pd.Series[float]":
    """Return the time that the replayed products lost to breakdowns, by `_pair` of product and machine."""
    place = pd.Index(chosen)
    pairs = [np.empty(0, np.int64)]
    lost_s = [np.empty(0)]
    for number, machine in enumerate(history.machines.values()):
        visits = machine.visits
        if len(visits) and len(machine.stops.stoppages):
            jobs = recent_jobs(machine, plant.slowdowns, MOST_HELD_OUT_VISITS, len(visits))
            # A stop between batches may be a changeover that mining missed.
            struck = (jobs.breakdown_s > 0) & ~jobs.switches & ~(visits.end[jobs.visit] <= since)
            pairs.append(
                _pair(place.get_indexer(pd.Index(visits.product[jobs.visit[struck]])), number, plant)
            )
            lost_s.append(jobs.breakdown_s[struck])
    return pd.Series(np.concatenate(lost_s)).groupby(np.concatenate(pairs)).sum()


def _pair(product: Ints, machine: Ints | int, plant: Plant) -> Ints:
    return product.astype(np.int64) * len(plant.machines) + machine


def _replay(orders: Orders, breakdown_s: "pd.Series[float]", seed: int, until: float) -> _Replay:
    """Simulate the orders, with each breakdown ahead of its product's first visit to that machine."""
    draws = draw_times(orders, seed)
    pair = _pair(draws.product, draws.machine, orders.plant)
    struck = np.flatnonzero(pd.Index(pair).isin(breakdown_s.index))
    pair, first = np.unique(pair[struck], return_index=True)
    draws.pause_s[struck[first]] += breakdown_s.reindex(pair).to_numpy()
    trace = simulate(orders, draws, until=until)
    return _Replay(trace.queues(), trace.finish())


def _daily_peaks(history: History, replays: list[_Replay], begin: float, end: float) -> tuple[Floats, Floats]:
    """Return the real and the simulated peaks, with a row a machine and a column a working day."""
    edges = begin + DAY * np.arange((end - begin) // DAY + 2)
    worked_s = history.calendar.between(edges[:-1], np.minimum(edges[1:], end))
    is_working_day = worked_s >= WORKING_DAY_SHARE * worked_s.max()
    real = [machine.queue.peaks(edges)[is_working_day] for machine in history.machines.values()]
    simulated = [[queue.peaks(edges)[is_working_day] for queue in replay.queues] for replay in replays]
    return np.array(real), np.median(simulated, axis=0)


def _lead_time_error(history: History, orders: Orders, chosen: Ints, replays: list[_Replay]) -> float:
    """Return the median error of a released product's working time in the plant, as a share of that.

    The log's end cuts both the real and the simulated time short, and so may hide an error.
    """
    last_end = np.full(len(history.products), np.nan)
    np.fmax.at(last_end, history.visits.product, history.visits.end)
    released = chosen[orders.planned]
    finish = np.median([replay.finish[orders.planned] for replay in replays], axis=0)
    release = orders.clock(orders.planned_release)
    real_s = history.calendar.between(release, last_end[released])
    simulated_s = history.calendar.between(release, np.minimum(finish, history.last))
    errors = np.abs(simulated_s - real_s) / np.maximum(real_s, 1)
    telling = ~history.cut_short[released] | (finish < history.last)
    return usual(errors[telling] if telling.any() else errors)
