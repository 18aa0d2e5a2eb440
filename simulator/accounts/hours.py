"""The hours of one pool: each machine's calendar, and the pool's, which is open when any of them is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import and_

import numpy as np

from simulator.accounts.spells import Spells
from simulator.flow.visits import Visits
from simulator.hours.calendar import Calendar
from simulator.hours.learning import long_silences, out_of_service, with_overtime
from simulator.hours.periods import Periods
from simulator.hours.shifts import Shifts
from simulator.hours.weeks import Slots
from simulator.log import Ints, Log, State
from simulator.options import Options
from simulator.threads import lazy
from simulator.thresholds.hours import (
    DATES_ONLY_SHARE,
    FEWEST_DATES,
    FEWEST_REPEATS,
    OWN_HOURS_REPEATS,
    ROWS_FOR_OWN_HOURS,
)
from simulator.units import WEEK

_SAMPLE = 1_000  # rows that show whether a machine records times of day


@dataclass(frozen=True)
class Member:
    """One machine of a pool."""

    name: str
    spells: slice | Ints  # positions in the pool's spells
    calendar: Calendar


@dataclass(frozen=True)
class PoolHours:
    """When a pool and each of its machines are open."""

    members: tuple[Member, ...]
    week: Shifts  # as it stands at the end of the history
    out_of_service: Periods  # of all its machines at once; part of the closed time
    dates_only: bool

    @lazy
    def calendar(self) -> Calendar:
        """The pool's calendar, which is closed only when all its machines are."""
        return Calendar(reduce(and_, (member.calendar.closed for member in self.members)))


class PlantHours:
    """The plant's calendar, and from it those of its pools."""

    def __init__(self, log: Log, first: float, last: float, options: Options, whole: bool) -> None:
        """`whole` is false for a window on a longer history, which cannot show when a machine was retired."""
        self._slots = Slots(first, last, options.timezone)
        self._options = options
        self._whole = whole
        self.first = first
        stated = options.shifts
        self._certain = stated.calendar(first, last) if stated else Calendar(long_silences(log))
        self._learnt = None if stated else self._slots.learn_week(log.start, log.end)
        self.calendar = (
            Calendar(self._certain.closed | self._learnt.silent) if self._learnt else self._certain
        )

    @cached_property
    def week(self) -> Shifts:
        """The plant's working week, as set or else as learnt."""
        slots = self._slots
        return self._options.shifts or Shifts.learn(self.calendar, slots.first, slots.last, slots.timezone)

    def of_pool(
        self, name: str, members: Mapping[str, int], visits: Visits, spells: Spells, known: Shifts | None
    ) -> PoolHours:
        """Return the hours of a pool: as set, else as `known`, else as its spells show them."""
        stated = self._options.machine_shifts
        given = stated.get(name, known)
        recorded = _as_recorded(spells, visits)
        closed, week = (self._closed(given), given) if given else self._learn(recorded)
        found = []
        absences = []
        for member, number in members.items():
            rows = slice(None) if len(members) == 1 else np.flatnonzero(spells.machine == number)
            own = recorded[rows]
            own_closed = closed
            if member in stated:
                own_closed = self._closed(stated[member])
            elif len(members) > 1 and not given:
                own_closed |= self._slots.learn_week(own.start, own.end, OWN_HOURS_REPEATS).closed
            absent = (
                out_of_service(own.start, own.end, self.calendar, self._slots) if self._whole else Periods()
            )
            found.append(Member(member, rows, with_overtime(own_closed | absent, own.start, own.end)))
            absences.append(absent)
        return PoolHours(tuple(found), week, reduce(and_, absences), self._dates_only(spells))

    def _dates_only(self, spells: Spells) -> bool:
        """Tell whether the rows have dates and no times of day."""
        sample = spells.start[:: 1 + len(spells) // _SAMPLE]
        return len(sample) >= FEWEST_DATES and bool(
            self._slots.at_midnight(sample).mean() >= DATES_ONLY_SHARE
        )

    def _learn(self, spells: Spells) -> tuple[Periods, Shifts]:
        """Return when a pool is closed, and its week. One with few rows is also closed when the plant is."""
        worked = spells[spells.state != State.DOWN] if spells.state.any() else spells
        learnt = self._slots.learn_week(worked.start, worked.end)
        slots = self._slots
        shows_weeks = slots.last - slots.first >= FEWEST_REPEATS * WEEK
        week = Shifts(timezone=slots.timezone) if self._learnt and shows_weeks else self.week
        rows = np.count_nonzero(~slots.at_midnight(worked.start[-_SAMPLE:]))
        if self._learnt and rows < ROWS_FOR_OWN_HOURS:
            closed = learnt.latest | self._learnt.latest_silent
            return self.calendar.closed | learnt.closed, week.without(closed)
        return self._certain.closed | learnt.closed, week.without(learnt.latest)

    def _closed(self, week: Shifts) -> Periods:
        return week.calendar(self._slots.first, self._slots.last).closed


def _as_recorded(spells: Spells, visits: Visits) -> Spells:
    """Shrink each spell with an estimated start or end to its recorded time, as a guess shows no hours."""
    if not (visits.estimated_start.any() or visits.estimated_end.any()):
        return spells
    start = np.where(visits.estimated_start[spells.visit], spells.end, spells.start)
    return replace(spells, start=start, end=np.where(visits.estimated_end[spells.visit], start, spells.end))
