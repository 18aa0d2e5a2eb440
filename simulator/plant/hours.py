"""A machine's hours as the engine needs them: one moment at a time, and as far ahead as it asks."""

from bisect import bisect_right

from simulator.hours.calendar import Calendar
from simulator.hours.shifts import Shifts
from simulator.thresholds.plant import LONGEST_RUN_S
from simulator.units import WEEK

_BLINK_S = 1e-3  # keeps a job that ends with its shift from ending at the start of the next


class OpenHours:
    """The hours of a working week, from a time on.

    >>> hours = OpenHours(Shifts.parse(["01:00-02:00"]), 0)
    >>> hours.next_open(0), hours.after(5400, 3600)
    (3600.0, 91800.0)
    """

    def __init__(self, week: Shifts, since: float) -> None:
        self._week = week
        self._since = since
        # The open period that was last asked about, as most questions are about that again.
        self._opened = self._closing = since
        self._extend(4 * WEEK)

    def next_open(self, now: float) -> float:
        """Return `now` if the machine is open then, and else its next opening."""
        if self._opened <= now < self._closing:
            return now
        self._reach(now)
        period = bisect_right(self._closes, now)
        self._opened = self._opens[period]
        self._closing = min(self._closes[period], self._until)
        return max(self._opened, now)

    def after(self, now: float, work_s: float) -> float:
        """Return when work that begins at `now`, or at the next opening, is over."""
        if self._opened <= now and now + work_s < self._closing:
            return now + work_s
        period = bisect_right(self._closes, now)
        end = max(now, self._opens[period]) + work_s
        while end > self._closes[period] + _BLINK_S:
            end = self._opens[period + 1] + (end - self._closes[period])
            period += 1
        if end <= self._until:
            return min(end, self._closes[period])
        self._extend(2 * self._span_s)
        return self.after(now, work_s)

    def calendar(self, until: float) -> Calendar:
        """Return the same hours, for arrays of times up to `until`."""
        self._reach(until)
        return self._calendar

    def _reach(self, time: float) -> None:
        while time > self._until:
            self._extend(2 * self._span_s)

    def _extend(self, span_s: float) -> None:
        self._span_s = span_s
        self._until = self._since + span_s if span_s < LONGEST_RUN_S else float("inf")
        self._calendar = self._week.calendar(self._since, self._since + span_s)
        self._opens: list[float] = self._calendar.open.begin.tolist()
        self._closes: list[float] = self._calendar.open.end.tolist()
