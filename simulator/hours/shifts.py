"""A working week, as set by the user or learnt from a calendar."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import lru_cache
from typing import Self

import numpy as np
import pandas as pd

from simulator.errors import InputError
from simulator.hours.calendar import Calendar
from simulator.hours.periods import Periods
from simulator.log import Ints, Mask
from simulator.thresholds.hours import (
    BUSIEST_HOURS_SHARE,
    RECENT_WEEKS_S,
    REGULAR_SHARE,
    SHORTEST_NIGHT_MINUTES,
    SLOT_S,
)
from simulator.units import DAY, MINUTE, WEEK

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = DAY // MINUTE
_WEEK_MINUTES = WEEK // MINUTE
_HOURS = re.compile(r"(.*?)\s*(\d{1,2})[:.]([0-5]\d)\s*-\s*(\d{1,2})[:.]([0-5]\d)")
_SLOT_MINUTES = SLOT_S // MINUTE


@dataclass(frozen=True)
class Shifts:
    """Spans of work in minutes from Monday 00:00 on the plant's wall clock.

    A holiday takes out that calendar day, from midnight to midnight.

    >>> Shifts.parse(["Mon 06:00-14:00"], breaks=["10:00-10:30"]).spans
    ((360, 600), (630, 840))
    """

    spans: tuple[tuple[int, int], ...] = ((0, _WEEK_MINUTES),)
    holidays: tuple[date, ...] = ()
    timezone: str = "UTC"

    @classmethod
    def parse(
        cls,
        shifts: Iterable[str],
        breaks: Iterable[str] = (),
        holidays: Iterable[date] = (),
        timezone: str = "UTC",
    ) -> Self:
        """Read texts like `Mon-Fri 06:00-14:00`. Without any shift the plant works around the clock."""
        worked = _minutes(list(shifts) or ["00:00-24:00"]) & ~_minutes(breaks)
        if not worked.any():
            raise InputError("the breaks cover every shift, which leaves no working time")
        return cls(_spans(worked), tuple(holidays), timezone)

    @classmethod
    def learn(cls, calendar: Calendar, first: float, last: float, timezone: str) -> Self:
        """Take as worked each minute of the week that was worked in most recent weeks.

        A day that a short log does not cover is taken to be like the usual day that it does. Where
        a sparse log shows work at other times each week, the hours that hold nearly all of it are taken.
        """
        ticks = np.arange(max(first, last - RECENT_WEEKS_S) // MINUTE, last // MINUTE + 1) * MINUTE
        slot = minute_of_week(ticks, timezone)
        seen = np.bincount(slot, minlength=_WEEK_MINUTES).reshape(7, -1)
        busy = calendar.between(ticks, ticks + MINUTE) > 0
        worked = np.bincount(slot, busy, _WEEK_MINUTES).reshape(7, -1)
        usual_day = 2 * worked.sum(axis=0) >= np.maximum(seen.sum(axis=0), 1)
        week = np.where(seen > 0, 2 * worked >= seen, usual_day).ravel()
        week = np.repeat(week.reshape(-1, _SLOT_MINUTES).mean(axis=1) > 0.5, _SLOT_MINUTES)
        if week.sum() < REGULAR_SHARE * busy.mean() * _WEEK_MINUTES:
            week = _busiest(worked.ravel() / np.maximum(seen.ravel(), 1))
        return cls(_spans(week), timezone=timezone) if week.any() else cls(timezone=timezone)

    def calendar(self, first: float, last: float) -> Calendar:
        """Return when it is closed, from at least a week before `first` to a week after `last`."""
        return self._calendar(first // WEEK - 1, last // WEEK + 2)

    @lru_cache(1024)  # noqa: B019 - shifts are small values, and the service asks for the same weeks all day
    def _calendar(self, first_week: float, last_week: float) -> Calendar:
        ticks = np.arange(first_week * WEEK, last_week * WEEK, MINUTE)
        wall = _wall_clock(ticks, self.timezone)
        holiday = np.isin(wall // _DAY_MINUTES, np.array(self.holidays, "datetime64[D]").astype(int))
        idle = np.array(_spans(holiday | ~self._week[_week_minute(wall)]), float).reshape(-1, 2)
        return Calendar(Periods(*(ticks[0] + MINUTE * idle.T)))

    @property
    def weekly_s(self) -> int:
        """The working seconds in a week."""
        return MINUTE * sum(end - begin for begin, end in self.spans)

    def spelt(self) -> list[str]:
        """Return the week in the form that `parse` reads.

        >>> Shifts.parse(["Mon-Thu 06:00-14:00", "Fri 06:00-12:00", "Sun 22:00-02:00"]).spelt()
        ['Mon 00:00-02:00', 'Mon-Thu 06:00-14:00', 'Fri 06:00-12:00', 'Sun 22:00-24:00']
        """
        days: dict[tuple[int, int], list[list[int]]] = {}
        for day, minutes in enumerate(self._week.reshape(7, -1)):
            for span in _spans(minutes):
                runs = days.setdefault(span, [])
                if runs and runs[-1][1] == day - 1:
                    runs[-1][1] = day
                else:
                    runs.append([day, day])
        return [
            "-".join(DAYS[day][:3].title() for day in dict.fromkeys(run))
            + " "
            + "-".join(f"{minute // 60:02}:{minute % 60:02}" for minute in span)
            for run, span in sorted((run, span) for span, runs in days.items() for run in runs)
        ]

    def longer_by(self, seconds: int) -> Self:
        """Return the week with so much more work after each day's last shift, as far as there is room.

        >>> Shifts.parse(["Mon 06:00-14:00"], breaks=["10:00-10:30"]).longer_by(8 * 3600).spelt()
        ['Mon 06:00-10:00', 'Mon 10:30-22:00']
        """
        week = self._week
        longer = week.copy()
        for _, end in self.spans:
            if not week.take(end + np.arange(SHORTEST_NIGHT_MINUTES), mode="wrap").any():
                longer[(end + np.arange(seconds // MINUTE)) % _WEEK_MINUTES] = True
        return replace(self, spans=_spans(longer))

    def without(self, closed: Mask) -> Self:
        """Return the shifts less the minutes of the week that are `closed`, unless that leaves none."""
        return replace(self, spans=_spans(self._week & ~closed) or self.spans)

    @property
    def _week(self) -> Mask:
        week = np.zeros(_WEEK_MINUTES, bool)
        for begin, end in self.spans:
            week[begin:end] = True
        return week


def minute_of_week(times: np.ndarray, timezone: str) -> Ints:
    """Return the minutes since Monday 00:00 on the plant's wall clock."""
    return _week_minute(_wall_clock(times, timezone))


def _busiest(shares: np.ndarray) -> Mask:
    """Mark the minutes of the busiest hours of the week, which hold nearly all the work."""
    hours = shares.reshape(-1, 60).sum(axis=1)
    ranked = np.sort(hours)[::-1]
    least = ranked[np.searchsorted(np.cumsum(ranked), BUSIEST_HOURS_SHARE * ranked.sum())]
    return np.repeat(hours >= least, 60)


def _wall_clock(times: np.ndarray, timezone: str) -> Ints:
    """Return minutes since 1970 as the plant's clocks count them."""
    utc = pd.DatetimeIndex(times.astype("int64").astype("datetime64[s]"), tz="UTC")
    return utc.tz_convert(timezone).tz_localize(None).to_numpy().astype("datetime64[m]").astype(np.int64)


def _week_minute(wall: Ints) -> Ints:
    return (wall + 3 * _DAY_MINUTES) % _WEEK_MINUTES  # 1970 began on a Thursday


def _spans(mask: Mask) -> tuple[tuple[int, int], ...]:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return tuple(zip(edges[::2], edges[1::2], strict=True))


def _minutes(texts: Iterable[str]) -> Mask:
    """Mark the minutes of the week that texts like `Mon-Fri 06:00-14:00` cover."""
    week = np.zeros(_WEEK_MINUTES, bool)
    for text in texts:
        try:
            days, begin, length = _parsed(text)
        except ValueError:
            raise InputError(f"{text!r} is not a span of time like 'Mon-Fri 06:00-14:00'") from None
        for day in days:
            week[(day * _DAY_MINUTES + begin + np.arange(length)) % _WEEK_MINUTES] = True
    return week


def _parsed(text: str) -> tuple[list[int], int, int]:
    """Return the days of a text, its first minute and its length. Raise ValueError if it has none."""
    found = _HOURS.fullmatch(text.strip().lower().replace("\N{EN DASH}", "-"))
    if not found:
        raise ValueError(text)
    begin = int(found[2]) * 60 + int(found[3])
    end = int(found[4]) * 60 + int(found[5])
    if max(begin, end) > _DAY_MINUTES:
        raise ValueError(text)
    days = []
    for part in (found[1] or "mon-sun").split(","):
        ends = [_day(name.strip()) for name in part.split("-")]
        days += [(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)]
    return days, begin, (end - begin) % _DAY_MINUTES or _DAY_MINUTES


def _day(name: str) -> int:
    (day,) = (number for number, full in enumerate(DAYS) if full.startswith(name))
    return day
