"""How far to trust a plant model: recent days replayed through it, beside what really happened."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.history import History
from simulator.log import Floats, Ints
from simulator.mining.findings import Slowdown
from simulator.model.plant import Plant
from simulator.model.survey import Survey
from simulator.model.validation import Validation
from simulator.plant.draws import Draws, draw_times
from simulator.plant.engine import simulate
from simulator.plant.learning.finishes import check_finishes
from simulator.plant.learning.stations import fit_station
from simulator.plant.learning.timing import learn_timing, release_times
from simulator.plant.orders import Orders
from simulator.plant.trace import Trace
from simulator.plant.underway import as_planned, underway_at
from simulator.routing.learning import learn_routes
from simulator.surges.profiles import usual
from simulator.units import DAY

LEARNT_FROM = 0.6  # of the log at least

_USUAL_SPAN_S = 28 * DAY
_VISITS = 60_000  # in the replayed span
_REPLICATIONS = 3
_FEWEST_PRODUCTS, _ENOUGH_PRODUCTS = 10, 100
_LEAST_LEVEL = 5  # in a plant that hardly queues, being off by one is no large error


def validate_model(history: History, survey: Survey, slowdowns: Sequence[Slowdown]) -> Validation | None:
    """Learn a plant from the earlier days, and check it on the last ones.

    Pools, hours, usual times and slowdowns are those of the whole log. Return None if too few products were
    released to judge by.
    """
    release = release_times(history, survey.routes)
    if np.isfinite(release).sum() < _FEWEST_PRODUCTS:
        return None
    since = _held_out_from(history, np.sort(release[np.isfinite(release)]))
    routes = learn_routes(history, since)
    plant = Plant(survey.shifts, routes, learn_timing(history, routes, slowdowns, since), tuple(slowdowns))
    queues = validate_plant(history, plant, since)
    return replace(queues, finish=check_finishes(history, survey, plant, since, queues.fit != "poor"))


def validate_plant(history: History, plant: Plant, since: float) -> Validation:
    """Start from the queues as they stood, with releases and breakdowns as they were."""
    release = release_times(history, plant.routes)
    orders, chosen = _replayed(history, plant, release, since)
    stop_s = _breakdowns(history, plant, chosen)
    draws = (_struck(draw_times(orders, seed), stop_s) for seed in range(_REPLICATIONS))
    traces = [simulate(orders, one, until=history.last) for one in draws]
    end = max(float(release[np.isfinite(release)].max(initial=since)), since + 1)
    real, said = _daily_peaks(history, [trace.queues(orders) for trace in traces], since, end)
    errors, level = np.median(np.abs(said - real), axis=1), np.median(real, axis=1)
    return Validation(
        days=real.shape[1],
        products=len(orders.planned),
        peak_error=round(float(errors.sum() / max(level.sum(), _LEAST_LEVEL * plant.timing.quantity, 1)), 3),
        lead_time_error=round(_lead_time_error(history, orders, chosen, traces), 3),
        queue_errors=dict(zip(history.machines, errors.tolist(), strict=True)),
    )


def _held_out_from(history: History, releases: Floats) -> float:
    """Take four weeks of releases; more in a slow plant, and less in one that would take long to replay."""
    visits = len(history.visits)
    enough, most = releases[-_ENOUGH_PRODUCTS:][0], releases[-(1 + _VISITS * len(releases) // visits) :][0]
    learnt = history.first + LEARNT_FROM * (releases[-1] - history.first)
    return float(max(min(releases[-1] - _USUAL_SPAN_S, enough), most, learnt))


def _replayed(history: History, plant: Plant, release: Floats, begin: float) -> tuple[Orders, Ints]:
    """Return the work from `begin` on, and the positions of its products in the history."""
    visits = history.visits
    there = np.flatnonzero((visits.arrival < begin) & ~(visits.end <= begin) & ~np.isnan(visits.start))
    standing, underway = underway_at(history, plant.routes, begin, there)
    chosen = np.r_[standing, np.setdiff1d(np.flatnonzero((release >= begin) & (release < np.inf)), standing)]
    products = replace(as_planned(history, chosen), release=np.minimum(release[chosen], history.last))
    return Orders(plant, products, begin, underway), chosen


def _daily_peaks(
    history: History, replays: list[list[Queue]], begin: float, end: float
) -> tuple[Floats, Floats]:
    """Return the real and the simulated peaks, with a row a machine and a column a working day."""
    edges = begin + DAY * np.arange((end - begin) // DAY + 2)
    worked = history.calendar.between(edges[:-1], np.minimum(edges[1:], end))
    counts = worked >= worked.max() / 4
    real = [machine.queue for machine in history.machines.values()]
    peaks = np.array([[queue.peaks(edges)[counts] for queue in queues] for queues in (real, *replays)])
    return peaks[0], np.median(peaks[1:], axis=0)


def _breakdowns(history: History, plant: Plant, chosen: Ints) -> "pd.Series[float]":
    """Return the time lost to breakdowns, by machine and replayed product."""
    fits = [fit_station(machine, plant.slowdowns, _VISITS) for machine in history.machines.values()]
    lost = [pd.Series(fit.stop_s, pd.Index(chosen).get_indexer(pd.Index(fit.product))) for fit in fits]
    return pd.concat(lost, keys=range(len(fits))).groupby(level=[0, 1]).sum()


def _struck(draws: Draws, stop_s: "pd.Series[float]") -> Draws:
    visits = pd.MultiIndex.from_arrays([draws.machine, draws.product])
    lost_s = stop_s.reindex(visits, fill_value=0).to_numpy() * ~visits.duplicated()
    return replace(draws, pause_s=draws.pause_s + lost_s)


def _lead_time_error(history: History, orders: Orders, chosen: Ints, traces: list[Trace]) -> float:
    """Compare working time up to the last end. The log's end cuts both short, and so may hide an error."""
    real = np.full(len(history.products), np.nan)
    np.fmax.at(real, history.visits.product, history.visits.end)
    said = np.minimum(np.median([trace.finish(len(chosen)) for trace in traces], axis=0), history.last)
    release = orders.clock(orders.planned_release)
    real_s = history.calendar.between(release, real[chosen][orders.planned])
    said_s = history.calendar.between(release, said[orders.planned])
    telling = ~history.cut_short[chosen][orders.planned] | (said[orders.planned] < history.last)
    errors = np.abs(said_s - real_s) / np.maximum(real_s, 1)
    return usual(errors[telling] if telling.any() else errors)
