"""Learning a whole plant's timing: each machine, and the pace at which work is released."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.log import Floats, Mask
from simulator.mining.findings import Slowdown
from simulator.model.plant import Pace, Station, Timing, mishap_of, spread_of
from simulator.plant.learning.approaches import with_approach
from simulator.plant.learning.rules import learn_rule
from simulator.plant.learning.stations import fit_station
from simulator.plant.mix import learn_mix
from simulator.routing.routes import Routes
from simulator.units import HOUR

_VISITS = 400_000  # recent ones, shared among the machines
_FEWEST_VISITS = 5_000
_RELEASES = 60_000
_SHORTEST_STRETCH = 30


def learn_timing(
    history: History, routes: Routes, slowdowns: Sequence[Slowdown], until: float = np.inf
) -> Timing:
    """Learn from the visits that began by `until`.

    `slowdowns` are all that held at any time, so that none passes for usual work.
    """
    recent = max(_VISITS // len(history.machines), _FEWEST_VISITS)
    stations = {
        name: _station(one, history, slowdowns, recent, until) for name, one in history.machines.items()
    }
    entries = [history.machines[name].visits for name in routes.entries]
    quantities = np.concatenate([np.empty(0), *(visits.weight[-recent:] for visits in entries)])
    release = release_times(history, routes)
    release[release > until] = np.inf
    return Timing(
        pace=_pace(history, release),
        stations=stations,
        quantity=float(np.median(quantities)) if len(quantities) else 1.0,
        sized_by=None if history.counts_pieces else history.products.sized_by,
        sees_first_queue=not any(visits.first[-recent:].any() for visits in entries),
        mix=learn_mix(history, release, _telling(history, routes, stations, slowdowns)),
    )


def release_times(history: History, routes: Routes) -> Floats:
    """Return when each product came to the plant, if that was at a machine at which ways begin; else inf."""
    release = np.full(len(history.products), np.inf)
    for visits in (history.machines[name].visits for name in routes.entries):
        begins = visits.previous < 0
        release[visits.product[begins]] = visits.arrival[begins]
    return release


def _station(
    machine: Machine, history: History, slowdowns: Sequence[Slowdown], recent: int, until: float
) -> Station:
    station = replace(fit_station(machine, slowdowns, recent, until).station, hours=machine.hours.week)
    known = int(np.searchsorted(machine.visits.start, until, "right"))
    rows = np.arange(max(known - recent, 0), known)
    if not len(rows):
        return station
    station = replace(station, rule=learn_rule(machine, history.products, rows))
    return with_approach(station, machine, history, rows, until)


def _telling(
    history: History, routes: Routes, stations: dict[str, Station], slowdowns: Sequence[Slowdown]
) -> set[str | None]:
    """Return the attributes that make a difference to the plant model."""
    conditions = [
        *(one for way in routes.first for one in way.conditions),
        *(one for slowdown in slowdowns for one in (*slowdown.conditions, *(slowdown.after or ()))),
        *(one for station in stations.values() for way in station.transfers for one in way.conditions),
        *(station.rule.first for station in stations.values() if station.rule.first),
    ]
    same = (station.rule.attribute for station in stations.values())
    return {*routes.deciding, *(one.attribute for one in conditions), *same, history.products.sized_by}


def _pace(history: History, release: Floats) -> Pace:
    products = np.argsort(release, kind="stable")[: np.isfinite(release).sum()][-_RELEASES:]
    gaps = np.diff(history.calendar.working(release[products]))
    if not gaps.any():
        return Pace(gap_s=(0.0,), batch_gap_s=(0.0,))
    batch = history.batches.of_product[products]
    opens = np.zeros(len(products), bool)
    opens[np.unique(batch, return_index=True)[1]] = True
    stretch = max(round(HOUR / 2 / gaps.mean()), _SHORTEST_STRETCH)
    stretches = len(gaps) // stretch
    if stretches < 5:
        return _calm_pace(gaps, opens[1:], stretch, np.empty(0), np.empty(0))
    gap, opener = (values[-stretches * stretch :].reshape(-1, stretch) for values in (gaps, opens[1:]))
    totals = gap.sum(axis=1)
    off = np.abs(totals - np.median(totals))
    calm = off <= max(6 * np.median(off), 0.03 * np.median(totals))
    calm |= not totals[calm].any()
    return _calm_pace(gap[calm].ravel(), opener[calm].ravel(), stretch, totals[calm], totals[~calm])


def _calm_pace(gaps: Floats, opens: Mask, stretch: int, calm_s: Floats, other_s: Floats) -> Pace:
    """A line with a takt makes up for a late release, so its gaps are narrowed until they add up as seen."""
    steadiness = min(calm_s.std() / (gaps.std() * stretch**0.5), 1) if len(calm_s) and gaps.std() else 1
    within, between = (gaps[mask] if mask.any() else gaps for mask in (~opens, opens))
    return Pace(
        gap_s=spread_of(within.mean() + steadiness * (within - within.mean())),
        batch_gap_s=spread_of(between.mean() + steadiness * (between - between.mean())),
        stretch=stretch,
        rushes=mishap_of(other_s / (stretch * gaps.mean()), len(calm_s) + len(other_s)),
    )
