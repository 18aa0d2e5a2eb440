"""Learning a whole plant's timing: each machine, and the work that is released."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simulator.accounts.machine import Machine
from simulator.history import History
from simulator.mining.findings import Slowdown
from simulator.model.plant import Station, Timing
from simulator.plant.learning.approaches import with_approach
from simulator.plant.learning.pace import learn_pace, release_times
from simulator.plant.learning.rules import learn_rule
from simulator.plant.learning.stations import fit_station
from simulator.plant.mix import learn_mix
from simulator.routing.routes import Routes
from simulator.thresholds.plant import FEWEST_TIMING_VISITS, TIMING_VISITS


def learn_timing(
    history: History, routes: Routes, slowdowns: Sequence[Slowdown], until: float = np.inf
) -> Timing:
    """Learn how long things take from the visits that began by `until`.

    `slowdowns` are all that held at any time, so that none passes for usual work.
    """
    recent = max(TIMING_VISITS // len(history.machines), FEWEST_TIMING_VISITS)
    stations = {
        name: _station(machine, history, slowdowns, recent, until)
        for name, machine in history.machines.items()
    }
    entries = [history.machines[name].visits for name in routes.entries]
    quantities = np.concatenate([np.empty(0), *(visits.weight[-recent:] for visits in entries)])
    release = release_times(history, routes)
    release[release > until] = np.inf
    return Timing(
        pace=learn_pace(history, release),
        stations=stations,
        quantity=float(np.median(quantities)) if len(quantities) else 1.0,
        sized_by=None if history.counts_pieces else history.products.sized_by,
        sees_first_queue=not any(visits.first[-recent:].any() for visits in entries),
        mix=learn_mix(history, release, _attributes_in_use(history, routes, stations, slowdowns)),
    )


def _station(
    machine: Machine, history: History, slowdowns: Sequence[Slowdown], recent: int, until: float
) -> Station:
    known = int(np.searchsorted(machine.visits.start, until, "right"))
    if not known:
        return Station(work_s=(0.0,), hours=machine.hours.week)
    rows = slice(max(known - recent, 0), known)
    station = fit_station(machine, slowdowns, recent, known)
    station = replace(station, rule=learn_rule(machine, history.products, rows))
    return with_approach(station, machine, history, rows, until)


def _attributes_in_use(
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
