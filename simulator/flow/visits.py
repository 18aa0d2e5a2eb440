"""Visits: each product's stay at a machine, rebuilt from the rows that report it."""

from dataclasses import dataclass, field

import numpy as np

from simulator.flow.estimates import estimate_ends, estimate_starts
from simulator.flow.journeys import Journeys, grouped, trace
from simulator.hours.calendar import Calendar
from simulator.log import Floats, Ints, Log, Mask
from simulator.threads import each


@dataclass(frozen=True)
class Waiting:
    """Products that have arrived at a machine and not started."""

    product: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    arrival: Floats = field(default_factory=lambda: np.empty(0))
    quantity: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class Visits:
    """The visits to one machine, in order of start."""

    machine: str
    product: Ints
    arrival: Floats
    start: Floats
    end: Floats  # NaN while in work
    work_s: Floats  # working seconds, less the gaps between partial reports; NaN where unknown
    first: Mask  # the product's first visit, so its wait is not known
    quantity: Floats  # what each counts for in the queue
    waiting: Waiting = field(default_factory=Waiting)
    estimated_starts: int = 0
    estimated_ends: int = 0

    def __len__(self) -> int:
        return len(self.product)


def rebuild_visits(log: Log, calendar: Calendar) -> dict[str, Visits]:
    """Return the visits of each machine that has any, by its name."""
    journeys = trace(log, calendar)
    order, bounds = grouped(journeys.machine, len(log.machines))
    members = {name: order[bounds[i] : bounds[i + 1]] for i, name in enumerate(log.machines)}
    members = {name: members[name] for name in sorted(members) if len(members[name])}
    ends = {name: estimate_ends(journeys, here) for name, here in members.items()}
    journeys.fill_arrivals()
    visits = each(
        lambda name: _at_machine(name, journeys, members[name], calendar, ends[name]), members, len(log)
    )
    return dict(zip(members, visits, strict=True))


def _at_machine(name: str, journeys: Journeys, here: Ints, calendar: Calendar, estimated_ends: int) -> Visits:
    start, end = journeys.start[here], journeys.end[here]
    unstarted = np.isnan(start) & np.isnan(end)
    waits = here[unstarted]
    waits = waits[np.isnan(journeys.next_time(waits))]  # one that went elsewhere was withdrawn
    guessed = np.isnan(start) & ~unstarted
    if guessed.any():
        start[guessed] = estimate_starts(journeys.arrival[here], end)[guessed]
    if unstarted.any() or (start[1:] < start[:-1]).any():
        order = np.argsort(start, kind="stable")[: len(here) - int(unstarted.sum())]
        here, start, end, guessed = here[order], start[order], end[order], guessed[order]
    arrival = journeys.arrival[here]
    first = np.isnan(arrival)
    work_s = calendar.between(start, end) - journeys.break_s[here]
    work_s[first & guessed] = np.nan  # work cannot be told from idleness
    return Visits(
        machine=name,
        product=journeys.product[here],
        arrival=np.fmin(arrival, start),
        start=start,
        end=end,
        work_s=work_s,
        first=first,
        quantity=journeys.quantities(here),
        waiting=Waiting(journeys.product[waits], journeys.arrival[waits], journeys.quantities(waits)),
        estimated_starts=int(guessed.sum()),
        estimated_ends=estimated_ends,
    )
