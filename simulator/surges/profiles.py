"""A machine or pool in figures: its totals over a history, and what is usual for it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from simulator.accounts.machine import Machine, Norms
from simulator.accounts.promptness import promptness
from simulator.accounts.totals import TimeAccount, WaitTotals, time_account, wait_totals
from simulator.log import Floats
from simulator.options import Options
from simulator.surges.detector import Limit
from simulator.surges.limits import choose_limit
from simulator.thresholds.surges import (
    FEWEST_IN_TURN,
    FIRST_MACHINE_SHARE,
    IN_TURN_PROMPTNESS,
    IN_TURN_WINDOW_SHARE,
    IN_TURN_WITHIN_S,
    OVERTAKING_QUANTILE,
)
from simulator.units import DAY

_SAMPLE = 20_000  # windows that show what is usual


@dataclass(frozen=True)
class Profile:
    """A machine's totals over a history, and what is usual for it.

    The fields with a default are those that a model of format 1 lacks.
    """

    machine: str
    limit: Limit
    visits: int
    wait_s: float  # in clock seconds
    working_wait_s: float  # within its hours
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
    norms: Norms | None = None
    time_s: TimeAccount | None = None
    waiting_s: WaitTotals | None = None
    median_wait_s: float | None = None
    p90_wait_s: float | None = None
    entry_share: float = 0.0  # of the products that come to it begin there, so that their wait is not known
    estimated: bool = False  # most of its visits lack a start or an end
    mean_usual_s: float = 0.0  # of one piece, with large and small orders in their usual mix
    usual_closed_s: float = 0.0  # in a window of a day or more
    usual_standing: float = 0.0  # the share of its servers' time that stoppages take in most windows
    promptness: float = 1.0  # the chance that it takes up waiting work as soon as it is free

    @property
    def in_turn(self) -> bool:
        """Whether it takes its work promptly, and about in the order in which that came."""
        shown = self.visits >= FEWEST_IN_TURN and self.shows_queue and self.promptness >= IN_TURN_PROMPTNESS
        return shown and self.overtaking_s <= min(
            self.limit.window_s * IN_TURN_WINDOW_SHARE, IN_TURN_WITHIN_S
        )

    @property
    def shows_queue(self) -> bool:
        """Whether the log shows most of its products arrive. It does not at a first machine."""
        return self.entry_share < FIRST_MACHINE_SHARE

    @property
    def members(self) -> tuple[str, ...]:
        """The names of the machines in the pool."""
        return self.norms.members if self.norms else (self.machine,)


def learn_profile(machine: Machine, options: Options) -> Profile:
    """Return a machine's profile, with the surge limit that was set or else one that suits its history."""
    return profile_machine(machine, choose_limit(machine, *options.stated(machine.name, machine.members)))


def profile_machine(machine: Machine, limit: Limit) -> Profile:
    """Return a machine's profile, given its surge limit."""
    visits = machine.visits
    workload = machine.workload
    runs = machine.runs
    floor = machine.floor
    wait_s = visits.start - visits.arrival
    median_s, p90_s = np.quantile(wait_s, [0.5, 0.9]).tolist() if len(visits) else (None, None)
    return Profile(
        machine=machine.name,
        limit=limit,
        visits=len(visits),
        wait_s=round(float(wait_s.sum()), 3),
        working_wait_s=round(float(machine.calendar.between(visits.arrival, visits.start).sum()), 3),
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
        norms=machine.norms,
        time_s=time_account(machine, floor.hours.first, floor.last),
        waiting_s=wait_totals(machine),
        median_wait_s=median_s,
        p90_wait_s=p90_s,
        entry_share=round(
            float(visits.first.sum() / max(np.count_nonzero(np.bincount(visits.product)), 1)), 3
        ),
        estimated=2 * int((visits.estimated_start | visits.estimated_end).sum()) > len(visits),
        mean_usual_s=float(
            (machine.usual_s.sum() + machine.usual.setup_s * len(visits)) / max(visits.weight.sum(), 1e-9)
        ),
        promptness=promptness(machine),
        **_usual_window(machine, limit.window_s),
    )


def busiest_first(profiles: Iterable[Profile]) -> list[Profile]:
    """Sort by the hours that each machine ran or was set up, so that one seen for a day does not lead."""

    def busy_s(one: Profile) -> float:
        return (one.time_s.run + one.time_s.setup) / len(one.members) if one.time_s else 0

    return sorted(profiles, key=busy_s, reverse=True)


def usual(values: Floats) -> float:
    """Return the median of the known values, or 0 if there are none."""
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else 0.0


def _overtaking_s(arrival: Floats) -> float:
    """Return how much later a product may come and still be served first, rare cases aside."""
    recent = arrival[-10 * _SAMPLE :]
    return (
        float(np.quantile(np.maximum.accumulate(recent) - recent, OVERTAKING_QUANTILE))
        if len(recent)
        else 0.0
    )


def _usual_window(machine: Machine, window_s: int) -> dict[str, float]:
    """Return how much of a window is closed time, and how much stoppage, in the ordinary run of things."""
    ends = machine.visits.start[:: 1 + len(machine.visits) // _SAMPLE]
    if not len(ends):
        return {}
    open_s = machine.calendar.between(ends - window_s, ends)
    standing = machine.stops.stoppages.level()
    share = (standing.area(ends) - standing.area(ends - window_s)) / np.maximum(open_s, 1)
    return {
        "usual_closed_s": window_s - usual(open_s) if window_s >= DAY else 0.0,
        "usual_standing": usual(share) / machine.workload.firm_servers.sum(),
    }


def _pace(machine: Machine, window_s: int) -> float:
    """Return the pieces that arrive in a working second of the median window, which has no rush or lull."""
    visits = machine.visits
    calendar = machine.calendar
    if not len(visits):
        return 0.0
    arrivals = np.sort(visits.arrival, kind="stable")
    begun = arrivals[:: 1 + len(arrivals) // _SAMPLE]
    open_s = max(usual(calendar.between(begun, begun + window_s)), 1) if window_s >= DAY else window_s
    ended = calendar.clock(calendar.working(begun) + open_s)
    counts = np.searchsorted(arrivals, ended, "right") - np.searchsorted(arrivals, begun, "right")
    whole = counts[ended <= arrivals[-1]]
    usual_count = max(float(np.median(whole if len(whole) else counts[:1])), 1)
    return usual_count * float(visits.weight.mean()) / open_s
