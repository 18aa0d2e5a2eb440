"""A span of a machine's history, and the ways to choose one."""

from dataclasses import dataclass
from urllib.parse import urlencode

from daemon.documents.base import iso
from daemon.store import Transaction
from daemon.web.requests import parse_time
from simulator.errors import InputError
from simulator.units import DAY, HOUR, MINUTE, WEEK

LENGTHS_S = {"day": DAY, "week": WEEK, "month": 31 * DAY, "year": 366 * DAY, "all": float("inf")}
_SHORTEST_S = 10 * MINUTE  # to which a chart can be zoomed, as growth is judged by the minute


@dataclass(frozen=True)
class ShownSpan:
    """A part of a machine's history, which runs from `first` to `last`."""

    since: float
    until: float
    first: float
    last: float

    def moved(self, since: float, until: float) -> "ShownSpan":
        """Return a span of that length, pushed or cut to lie within the history.

        >>> ShownSpan(0, 0, first=1000, last=9000).moved(8000, 10_000)
        ShownSpan(since=7000, until=9000, first=1000, last=9000)
        """
        length_s = max(min(until - since, self.last - self.first), _SHORTEST_S)
        until = min(max(until, self.first + length_s), self.last)
        return ShownSpan(until - length_s, until, self.first, self.last)

    def steps(self) -> dict[str, "ShownSpan"]:
        """Return the ways to move and zoom without a mouse."""
        since = self.since
        until = self.until
        length_s = self.until - self.since
        return {
            "Earlier": self.moved(since - length_s / 2, until - length_s / 2),
            "Later": self.moved(since + length_s / 2, until + length_s / 2),
            "Latest": self.moved(self.last - length_s, self.last),
            "Zoom in": self.moved(since + length_s / 4, until - length_s / 4),
            "Zoom out": self.moved(since - length_s / 2, until + length_s / 2),
        }

    def query(self, machine: str, zone: str) -> str:
        """Return the query of the machine's page for this span."""
        since, until = (iso(round(time), zone) for time in (self.since, self.until))
        return urlencode({"name": machine, "since": since, "until": until})

    def query_of_length(self, length: str, machine: str, zone: str) -> str:
        """Return the query for a day, a week or so around this span's middle, or up to now if this is."""
        until = (self.since + self.until + LENGTHS_S[length]) / 2
        if self.last - self.until < 1 or until >= self.last:
            return urlencode({"name": machine, "last": length})
        return urlencode({"name": machine, "last": length, "until": iso(round(until), zone)})


def whole_history(tx: Transaction, machine: str) -> ShownSpan:
    """Return the span from a machine's first stored hour to the latest event."""
    clock = tx.state.clock
    first = tx.queues.first_time(machine)
    first = first if first <= clock else clock - HOUR
    return ShownSpan(first, clock, first, clock)


def asked_span(history: ShownSpan, length: str, since: str, until: str, zone: str) -> tuple[ShownSpan, bool]:
    """Return the span to show, and whether a time that was asked for lies outside the history."""
    if length and length not in LENGTHS_S:
        raise InputError(f"last={length[:60]!r} is not one of {', '.join(LENGTHS_S)}")
    end = parse_time(until, zone, history.last)
    begin = parse_time(since, zone, end - LENGTHS_S[length or "day"])
    if since and until and begin >= end:
        raise InputError(f"the span ends at {until[:60]}, and so not after it begins at {since[:60]}")
    asked = [end, begin] if since else [end]
    outside = any(not history.first - MINUTE <= time <= history.last + MINUTE for time in asked)
    overlap = max(begin, history.first), min(end, history.last)
    if since and overlap[0] < overlap[1]:
        begin, end = overlap
    return history.moved(begin, max(end, begin + _SHORTEST_S) if begin < end else begin + DAY), outside
