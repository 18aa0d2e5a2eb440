"""A machine in figures: its totals over a history, and what is usual for it."""

from dataclasses import dataclass

import numpy as np

from simulator.history import Machine
from simulator.log import Floats
from simulator.options import Options
from simulator.surges.detector import Limit
from simulator.surges.limits import choose_limit

_SAMPLE = 20_000


@dataclass(frozen=True)
class Profile:
    machine: str
    limit: Limit
    visits: int
    wait_s: float  # in clock seconds
    working_wait_s: float  # without the plant's idle periods
    busy_s: float
    peak_queue: float
    servers: int
    most_at_once: int
    capacity: float  # visits that it works on side by side
    work_s: float  # usual for one piece
    setup_s: float  # usual ahead of a batch
    pace: float  # pieces that usually arrive in a working second
    first: float | None = None  # its first arrival
    overtaking_s: float = 0.0  # it hardly ever takes up a product while one that came this much earlier waits


def learn_profile(machine: Machine, options: Options) -> Profile:
    """Profile it with the limit that was set, or else one that suits its history."""
    return profile_machine(
        machine, choose_limit(machine.visits, machine.queue, *options.stated(machine.name))
    )


def profile_machine(machine: Machine, limit: Limit) -> Profile:
    visits, workload, runs = machine.visits, machine.workload, machine.runs
    return Profile(
        machine=machine.name,
        limit=limit,
        visits=len(visits),
        wait_s=round(float((visits.start - visits.arrival).sum()), 3),
        working_wait_s=round(workload.working_wait_s, 3),
        busy_s=round(workload.busy_s, 3),
        peak_queue=machine.queue.peak,
        servers=workload.servers,
        most_at_once=workload.most_at_once,
        capacity=workload.capacity,
        work_s=usual(runs.work_s),
        setup_s=usual(runs.setup_s),
        pace=_pace(machine, limit.window_s),
        first=float(visits.arrival.min()) if len(visits) else None,
        overtaking_s=_overtaking_s(visits.arrival),
    )


def _overtaking_s(arrival: Floats) -> float:
    return float(np.quantile(np.maximum.accumulate(arrival) - arrival, 0.995)) if len(arrival) else 0.0


def usual(values: Floats) -> float:
    """Return the median of the known values, or 0 if there are none."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0


def _pace(machine: Machine, window_s: int) -> float:
    """Count the arrivals in windows of working time, as the median window has no rush and no lull."""
    visits = machine.visits
    if not len(visits):
        return 0.0
    arrivals = np.sort(visits.arrival)
    begun = arrivals[:: 1 + len(arrivals) // _SAMPLE]
    ended = machine.calendar.clock(machine.calendar.working(begun) + window_s)
    counts = np.searchsorted(arrivals, ended, "right") - np.searchsorted(arrivals, begun, "right")
    whole = counts[ended <= arrivals[-1]]
    return (
        max(float(np.median(whole if len(whole) else counts[:1])), 1)
        * float(visits.quantity.mean())
        / window_s
    )
