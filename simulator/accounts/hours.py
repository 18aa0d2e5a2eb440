"""The hours of one pool: each machine's calendar, and the pool's, which is open when any of them is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import and_

import numpy as np

from simulator.accounts.spells import Spells
from simulator.hours.calendar import Calendar
from simulator.hours.learning import long_silences, out_of_service, with_overtime
from simulator.hours.periods import Periods
from simulator.hours.shifts import Shifts
from simulator.hours.weeks import Slots
from simulator.log import Ints, Log, State
from simulator.options import Options
from simulator.threads import lazy

OWN_HOURS_REPEATS = 8  # days or weeks, to give one machine of a pool shorter hours than the rest
ENOUGH_ROWS = 200  # for a pool to show all its closed hours by itself
DATES_ONLY = 0.9  # of a machine's rows begin at 00:00: it records days, and no times

_SAMPLE, _FEWEST_DATES = 1_000, 10


@dataclass(frozen=True)
class Member:
    """One machine of a pool."""

    name: str
    spells: slice | Ints  # positions in the pool's spells
    calendar: Calendar


@dataclass(frozen=True)
class PoolHours:
    members: tuple[Member, ...]
    week: Shifts  # as it stands at the end of the history
    out_of_service: Periods  # of all its machines at once; part of the closed time
    dates_only: bool

    @lazy
    def calendar(self) -> Calendar:
        return Calendar(reduce(and_, (member.calendar.closed for member in self.members)))


class PlantHours:
    """The plant's calendar, and from it those of its pools."""

    def __init__(self, log: Log, first: float, last: float, options: Options, whole: bool) -> None:
        """`whole` is false for a window on a longer history, which cannot show when a machine was retired."""
        self._slots, self._options, self._whole = Slots(first, last, options.timezone), options, whole
        self.first, stated = first, options.shifts
        self._certain = stated.calendar(first, last) if stated else Calendar(long_silences(log))
        self.calendar = self._certain
        if not stated:
            self.calendar = Calendar(self._certain.closed | self._slots.learn_week(log.start, log.end).silent)

    @cached_property
    def week(self) -> Shifts:
        return self._week_of(self.calendar)

    def of_pool(
        self, name: str, members: Mapping[str, int], spells: Spells, known: Shifts | None
    ) -> PoolHours:
        """Return the hours of a pool: as set, else as `known`, else as its spells show them."""
        stated = self._options.machine_shifts
        given = stated.get(name, known)
        closed, week = (self._closed(given), given) if given else self._learn(spells)
        found, absences = [], []
        for member, number in members.items():
            rows = slice(None) if len(members) == 1 else np.flatnonzero(spells.machine == number)
            own, own_closed = spells[rows], closed
            if member in stated:
                own_closed = self._closed(stated[member])
            elif len(members) > 1 and not given:
                own_closed |= self._slots.learn_week(own.start, own.end, OWN_HOURS_REPEATS).closed
            absent = (
                out_of_service(own.start, own.end, self.calendar, self._slots) if self._whole else Periods()
            )
            found.append(Member(member, rows, with_overtime(own_closed | absent, own.start, own.end)))
            absences.append(absent)
        sample = spells.start[:: 1 + len(spells) // _SAMPLE]
        dates_only = len(sample) >= _FEWEST_DATES and self._slots.at_midnight(sample).mean() >= DATES_ONLY
        return PoolHours(tuple(found), week, reduce(and_, absences), bool(dates_only))

    def _learn(self, spells: Spells) -> tuple[Periods, Shifts]:
        """Return when a pool is closed, and its week. One with few rows is also closed when the plant is."""
        worked = spells[spells.state != State.DOWN] if spells.state.any() else spells
        learnt = self._slots.learn_week(worked.start, worked.end)
        if np.count_nonzero(~self._slots.at_midnight(worked.start[-_SAMPLE:])) < ENOUGH_ROWS:
            return self.calendar.closed | learnt.closed, self.week.without(learnt.latest)
        return self._certain.closed | learnt.closed, self._widest_week.without(learnt.latest)

    @cached_property
    def _widest_week(self) -> Shifts:
        return self._week_of(self._certain)

    def _week_of(self, calendar: Calendar) -> Shifts:
        slots = self._slots
        return self._options.shifts or Shifts.learn(calendar, slots.first, slots.last, slots.timezone)

    def _closed(self, week: Shifts) -> Periods:
        return week.calendar(self._slots.first, self._slots.last).closed
