"""A machine's hours as the engine needs them: one moment at a time, and as far ahead as it asks."""

from bisect import bisect_right

from simulator.hours.calendar import Calendar
from simulator.hours.shifts import Shifts
from simulator.units import WEEK

LONGEST_S = 104 * WEEK  # later than this, shifts are ignored
_BLINK_S = 1e-3  # keeps a job that ends with its shift from ending at the start of the next


class OpenHours:
    """The hours of a working week, from a time on.

    >>> hours = OpenHours(Shifts.parse(["01:00-02:00"]), 0)
    >>> hours.next_open(0), hours.after(5400, 3600)
    (3600.0, 91800.0)
    """

    def __init__(self, week: Shifts, since: float) -> None:
        self._week, self._since = week, since
        self._extend(4 * WEEK)

    def next_open(self, now: float) -> float:
        while now > self._until:
            self._extend(2 * self._span_s)
        opens = self._opens[bisect_right(self._closes, now)]
        return opens if opens > now else now

    def after(self, now: float, work_s: float) -> float:
        """Return when work that begins at `now`, or at the next opening, is over."""
        period, time, left_s = bisect_right(self._closes, now), now, work_s
        while (end := max(time, self._opens[period]) + left_s) > self._closes[period] + _BLINK_S:
            time, left_s, period = self._closes[period], end - self._closes[period], period + 1
        if end <= self._until:
            return min(end, self._closes[period])
        self._extend(2 * self._span_s)
        return self.after(now, work_s)

    def calendar(self, until: float) -> Calendar:
        """Return the same hours, for arrays of times up to `until`."""
        self.next_open(until)
        return self._calendar

    def _extend(self, span_s: float) -> None:
        self._span_s, self._until = span_s, self._since + span_s if span_s < LONGEST_S else float("inf")
        self._calendar = self._week.calendar(self._since, self._since + span_s)
        self._opens: list[float] = self._calendar.open.begin.tolist()
        self._closes: list[float] = self._calendar.open.end.tolist()
