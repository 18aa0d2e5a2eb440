"""How a machine spent its time: how many jobs it runs at once, and when it stood with work waiting."""

from dataclasses import dataclass

import numpy as np

from rulemine.compiled import kernel
from simulator.flow.visits import Visits
from simulator.hours.calendar import Calendar
from simulator.log import Floats, Ints

_RECENT = 50_000
_JITTER_S = 0.01  # more than the rounding error of working time


@dataclass(frozen=True)
class Workload:
    servers: int  # loads that it usually can run at once
    most_at_once: int
    load: float  # visits in a load: those that start and end together, as in an oven
    busy_s: float  # working seconds spent on loads, summed over servers
    working_wait_s: float
    served: Ints  # the visits in the order in which they were given a server
    pause_s: Floats  # for each visit, the working seconds that it waited although a server was free

    @property
    def capacity(self) -> float:
        """Visits that it works on side by side."""
        return self.servers * self.load


def measure_workload(visits: Visits, calendar: Calendar) -> Workload:
    """A pause is a set-up, a changeover, a breakdown or transport: the times alone do not say which."""
    if not len(visits):
        return Workload(1, 0, 1.0, 0.0, 0.0, np.empty(0, np.int32), np.empty(0))
    end = np.fmax(visits.end, visits.start)
    leads = np.r_[True, (visits.start[1:] != visits.start[:-1]) | (end[1:] != end[:-1])]
    arrival, start = calendar.working(visits.arrival), calendar.working(visits.start)
    at_once = _at_once(start[leads], (start + np.fmax(visits.work_s, 0))[leads])
    servers = int(np.quantile(at_once[-_RECENT:], 0.9, method="lower"))
    served = _order_of_service(visits.arrival, servers)
    pause_s = _pauses(served[leads[served]], arrival, start, calendar.working(end), servers)
    busy_s = float(np.nansum(visits.work_s[leads]))
    return Workload(
        servers,
        int(at_once.max()),
        len(visits) / int(leads.sum()),
        busy_s,
        float((start - arrival).sum()),
        served,
        pause_s,
    )


def _at_once(start: Floats, end: Floats) -> Ints:
    """Count, as each load starts, the loads in work."""
    if (end[:-1] <= start[1:] + _JITTER_S).all():
        return np.ones(1, np.int64)
    ended = np.searchsorted(np.sort(end, kind="stable"), start + _JITTER_S, "right")
    return np.asarray(np.maximum(np.arange(1, len(start) + 1) - ended, 1))


def _order_of_service(arrival: Floats, servers: int) -> Ints:
    """With several servers a job that is being set up is overtaken, so the starts hide this order.

    Where the machine takes jobs as they come, the arrivals show it.
    """
    if 1 < servers < len(arrival) and np.mean(arrival[servers:] >= arrival[:-servers]) > 0.95:
        return np.argsort(arrival, kind="stable").astype(np.int32)
    return np.arange(len(arrival), dtype=np.int32)


@kernel
def _pauses(order: Ints, arrival: Floats, start: Floats, end: Floats, servers: int) -> Floats:
    pause = np.zeros(len(start))
    free = np.full(servers, -np.inf)
    for visit in order:
        server = 0
        for other in range(servers):
            if free[other] < free[server]:
                server = other
        pause[visit] = max(start[visit] - max(arrival[visit], free[server]), 0.0)
        free[server] = max(free[server], end[visit])
    return pause
