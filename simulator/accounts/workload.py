"""How a pool's machines were taken up: the work of each visit, their servers, and the gaps between."""

from dataclasses import dataclass

import numpy as np

from rulemine.compiled import lazy_kernel
from simulator.accounts.hours import Member, PoolHours
from simulator.accounts.spells import Spells
from simulator.accounts.stretches import Stretches
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, Mask, State
from simulator.thresholds.accounts import (
    FIRST_COME_SHARE,
    HEAVIEST_JOB_QUANTILE,
    LONG_WAIT_QUANTILE,
    USUAL_AT_ONCE,
)

_RECENT = 50_000  # loads that show the servers
_JITTER_S = 0.01  # more than the rounding error of working time


@dataclass(frozen=True)
class Workload:
    """The work of each of a pool's visits in working seconds, and the servers that did it."""

    run_s: Floats  # so far, for a visit that is in work
    setup_s: Floats  # as recorded
    down_s: Floats
    timed: Mask  # it is over, and its work can be told from idleness
    members: tuple[str, ...]
    member: Ints  # positions in those
    until: Floats  # its end; the log's if it is in work, and its start if no end was ever reported
    served: Ints  # the visits in the order in which they were given a server
    gaps: Stretches  # in which a server had nothing to do, ahead of a visit or of one of its reports
    breakdowns: Stretches  # as recorded
    member_servers: Ints  # loads that each machine usually can run at once
    firm_servers: Ints  # the same, but 1 for a machine whose crew comes and goes
    most_at_once: int
    load: float  # visits in a load: those that start and end together, as in an oven
    taken_s: Floats  # the machines' hours in each `State`, with overlaps counted once
    busy_s: float  # working seconds spent on loads, summed over servers

    @property
    def servers(self) -> int:
        """Loads that the whole pool usually can run at once."""
        return int(self.member_servers.sum())

    @property
    def capacity(self) -> float:
        """Visits that it works on side by side."""
        return self.servers * self.load


@dataclass(frozen=True)
class _OneMachine:
    seconds: Floats  # of each spell
    new_s: Floats  # the part of those that no earlier spell of the visit covers
    until: Floats
    free_at: Floats  # when its server came free
    leads: Mask  # the first spell of each load
    idle_since: Floats  # of each server, after its last spell
    servers: int
    most_at_once: int
    taken_s: Floats


def measure_workload(visits: Visits, spells: Spells, hours: PoolHours, last: float) -> Workload:
    """Measure a pool. `last` is the end of the log, up to which unfinished visits are in work."""
    machines = [_measure(spells[one.spells], visits, one, last) for one in hours.members]

    def of_spells(name: str) -> np.ndarray:
        """Join a column of each machine into one for the pool's spells."""
        parts = [getattr(machine, name) for machine in machines]
        if len(parts) == 1:
            return np.asarray(parts[0])
        column = np.empty(len(spells), parts[0].dtype)
        for member, part in zip(hours.members, parts, strict=True):
            column[member.spells] = part
        return np.asarray(column)

    member = np.zeros(len(spells), np.int16)
    for number, one in enumerate(hours.members[1:], 1):
        member[one.spells] = number
    seconds, until, free_at, leads = map(of_spells, ("seconds", "until", "free_at", "leads"))
    run_s, setup_s, down_s = _by_state(spells, seconds, of_spells("new_s"), len(visits))
    opening = _first_spells(spells, visits)
    servers = np.array([machine.servers for machine in machines])
    idle = np.flatnonzero(leads & (free_at < spells.start))
    down = spells.state == State.DOWN
    return Workload(
        run_s=run_s,
        setup_s=setup_s,
        down_s=down_s,
        timed=~np.isnan(visits.end) & ~(visits.first & visits.estimated_start),
        members=tuple(one.name for one in hours.members),
        member=member[opening],
        until=_visit_ends(visits, spells, until),
        served=_order_of_service(visits.arrival, int(servers.sum())),
        gaps=Stretches.joined(
            Stretches(spells.visit[idle], member[idle], free_at[idle], spells.start[idle]),
            *(_since_last(number, one.idle_since, last) for number, one in enumerate(machines)),
        ),
        breakdowns=Stretches(spells.visit[down], member[down], spells.start[down], until[down]),
        member_servers=servers,
        firm_servers=np.array([len(machine.idle_since) for machine in machines]),
        most_at_once=sum(machine.most_at_once for machine in machines),
        load=len(visits) / max(int(leads[opening].sum()), 1) if len(visits) else 1.0,
        taken_s=np.sum([machine.taken_s for machine in machines], axis=0),
        busy_s=float(of_spells("new_s")[leads].sum()),
    )


def _measure(spells: Spells, visits: Visits, member: Member, last: float) -> _OneMachine:
    """Measure one machine of a pool."""
    working = member.calendar.working
    until = np.fmax(spells.end, spells.start)
    leads = np.ones(len(spells), bool)
    leads[1:] = (spells.start[1:] != spells.start[:-1]) | (until[1:] != until[:-1])
    start = working(spells.start)
    end = working(until)
    waited_s = spells.start[leads][-_RECENT:] - visits.arrival[spells.visit[leads][-_RECENT:]]
    servers, firm, most_at_once = _servers(start[leads], end[leads], waited_s)
    unfinished = np.isnan(spells.end) & (np.cumsum(leads) > leads.sum() - servers)
    until[unfinished] = last
    end[unfinished] = working(last)
    order = _order_of_service(visits.arrival[spells.visit], firm)
    free_at, idle_since = _free_at(order[leads[order]], until, firm)
    seconds = end - start
    new_s = seconds if spells.new_from is spells.start else np.maximum(end - working(spells.new_from), 0)
    taken_s = _taken_s(start[leads], end[leads], spells.state[leads], servers)
    return _OneMachine(seconds, new_s, until, free_at, leads, idle_since, servers, most_at_once, taken_s)


def _servers(start: Floats, end: Floats, waited_s: Floats) -> tuple[int, int, int]:
    """Return a machine's servers, its firm servers, and the most loads that it ever had at once.

    Loads are counted at the middle of each, so that an end which is booked late makes no second server.
    Servers are firm if the products that waited longest mostly found them all at work.
    """
    if (end[:-1] <= start[1:] + _JITTER_S).all():
        return 1, 1, min(len(start), 1)
    ends = np.sort(end, kind="stable")
    at_starts = np.arange(1, len(start) + 1) - np.searchsorted(ends, start + _JITTER_S, "right")
    middle = ((start + end) / 2)[-_RECENT:]
    seconds = (end - start)[-_RECENT:]
    at_once = np.maximum(np.searchsorted(start, middle, "right") - np.searchsorted(ends, middle, "right"), 1)
    weights = np.minimum(seconds, np.quantile(seconds, HEAVIEST_JOB_QUANTILE)) + 1e-9
    servers = int(np.quantile(at_once, USUAL_AT_ONCE, weights=weights, method="inverted_cdf"))
    all_at_work = np.mean(at_once[waited_s >= np.quantile(waited_s, LONG_WAIT_QUANTILE)] >= servers) >= 0.5
    return servers, servers if all_at_work else 1, max(int(at_starts.max()), 1)


def _taken_s(start: Floats, end: Floats, state: Ints, servers: int) -> Floats:
    """Return a machine's time in each state. Where rows overlap, down goes first and set-up next."""
    if (end[:-1] <= start[1:] + _JITTER_S).all():
        seconds = end - start
        return np.array([seconds[state == one].sum() / servers for one in State])
    from_state_s = [0.0]
    for least in reversed(State):
        rows = state >= least
        at_once = Queue.of_spans(start[rows], end[rows], np.ones(rows.sum()))
        from_state_s.append(float(Queue(at_once.times, np.minimum(at_once.levels, servers)).area(np.inf)))
    return np.diff(from_state_s)[::-1] / servers


def _by_state(spells: Spells, seconds: Floats, new_s: Floats, visits: int) -> list[Floats]:
    """Return each visit's seconds in each state, scaled down where its reports overlap."""
    if len(spells) == visits and not spells.state.any():
        by_visit = np.empty(visits)
        by_visit[spells.visit] = seconds
        return [by_visit, np.broadcast_to(0.0, visits), np.broadcast_to(0.0, visits)]
    reported_s, distinct_s = (np.bincount(spells.visit, one, visits) for one in (seconds, new_s))
    scale = distinct_s / np.maximum(reported_s, 1e-9)
    return [scale * np.bincount(spells.visit, seconds * (spells.state == state), visits) for state in State]


def _first_spells(spells: Spells, visits: Visits) -> slice | Ints:
    """Return the spell with which each visit starts."""
    if spells.start is visits.start:
        return slice(None)
    own = np.flatnonzero(spells.start >= visits.start[spells.visit])[::-1]
    first = np.zeros(len(visits), np.int64)
    first[spells.visit[own]] = own  # of several, the last written stays
    return first


def _visit_ends(visits: Visits, spells: Spells, until: Floats) -> Floats:
    """Return each visit's end or, where none was reported, that of its last spell."""
    unreported = np.isnan(visits.end)
    if not unreported.any():
        return visits.end
    ends = np.fmax(visits.end, visits.start)
    rows = unreported[spells.visit]
    np.maximum.at(ends, spells.visit[rows], until[rows])
    return ends


def _since_last(member: int, idle_since: Floats, last: float) -> Stretches:
    """Return the idle time of each of a machine's servers, from its last job to the end of the log."""
    count = len(idle_since)
    return Stretches(
        np.full(count, -1, np.int32), np.full(count, member, np.int16), idle_since, np.full(count, last)
    )


def _order_of_service(arrival: Floats, servers: int) -> Ints:
    """Return the order in which jobs were given a server.

    With several servers a job that is being set up is overtaken, so the starts hide this order. Where the
    machine takes jobs as they come, the arrivals show it.
    """
    if 1 < servers < len(arrival) and np.mean(arrival[servers:] >= arrival[:-servers]) > FIRST_COME_SHARE:
        return np.argsort(arrival, kind="stable").astype(np.int32)
    return np.arange(len(arrival), dtype=np.int32)


@lazy_kernel
def _free_at(order: Ints, end: Floats, servers: int) -> tuple[Floats, Floats]:
    """Give each job the server that came free first. Return when that was, and when each was last free."""
    free_at = np.full(len(end), np.inf)
    free = np.full(servers, -np.inf)
    for job in order:
        server = 0
        for other in range(servers):
            if free[other] < free[server]:
                server = other
        free_at[job] = free[server]
        free[server] = max(free[server], end[job])
    return free_at, free
