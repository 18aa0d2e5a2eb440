"""How promptly each machine's rows come, and so how far the log can be believed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Self

from simulator.log import Floats
from simulator.thresholds.live import (
    CLOCK_SLACK_S,
    CLOCK_VOTERS_S,
    LONGEST_LAG_S,
    MISDATED_AHEAD_S,
    REMEMBERED_DELIVERIES,
    SAME_DELIVERY_S,
)


@dataclass(frozen=True)
class Reporting:
    """When one machine's rows have come. A row counts at the latest time that it holds.

    >>> import numpy as np
    >>> machine = Reporting(heard=1000).after(np.array([1060.0, 2800]), clock=2800, now=9000)
    >>> machine.lag_s, machine.known_until(3000), machine.known_until(6000)
    (1740.0, 2800.0, 4260.0)
    """

    rows: int = 0
    first: float = 0.0
    last: float = 0.0
    heard: float = 0.0  # as `last`, without misdated rows
    misdated: bool = False  # its latest delivery was
    # For each recent delivery: the event clock before it, and how far behind that it was.
    lags: tuple[tuple[float, float], ...] = ()

    def after(self, times: Floats, clock: float, now: float) -> Self:
        """Return it after a delivery of new rows. `clock` is the event clock before that."""
        believed = times[times <= max(now, clock) + MISDATED_AHEAD_S]
        news = believed[believed > self.heard]
        lags = self.lags
        if self.heard and len(news) and (lag_s := max(clock - float(news.min()), 0.0)) <= LONGEST_LAG_S:
            lags = self._lags_with(clock, lag_s)
        return replace(
            self,
            rows=self.rows + len(times),
            first=float(times.min(initial=self.first or times[0])),
            last=float(times.max(initial=self.last)),
            heard=float(news.max(initial=self.heard)),
            misdated=not len(believed),
            lags=lags,
        )

    @property
    def lag_s(self) -> float:
        """How far its rows may be behind the others'. One outage is forgotten at the next delivery."""
        lags_s = [lag_s for _, lag_s in self.lags]
        latest_s = lags_s[-1:]
        second_longest_s = sorted(lags_s)[-2:-1]
        return max([0.0, *latest_s, *second_longest_s])

    def known_until(self, clock: float) -> float:
        """Return the time up to which the machine would have reported any work by now."""
        if self.misdated and self.heard and self.last > clock + MISDATED_AHEAD_S:
            return min(self.heard, clock)
        return min(max(self.heard, clock - self.lag_s), clock)

    def _lags_with(self, clock: float, lag_s: float) -> tuple[tuple[float, float], ...]:
        if self.lags and clock - self.lags[-1][0] < SAME_DELIVERY_S:
            delivered, so_far_s = self.lags[-1]
            return (*self.lags[:-1], (delivered, max(lag_s, so_far_s)))
        return (*self.lags, (clock, lag_s))[-REMEMBERED_DELIVERIES:]


def event_clock(machines: Collection[Reporting], now: float, vouched: float) -> float:
    """Return the time that the log has reached. It passes the wall clock only if most machines say so.

    `vouched` is the latest time that several products have reached.
    """
    heard = max(one.heard for one in machines)
    most = median_low(one.last for one in machines if one.last >= heard - CLOCK_VOTERS_S)
    if min(most, vouched) > now + CLOCK_SLACK_S:  # it is the wall clock that is wrong
        return max(one.last for one in machines)
    return min(heard, now + CLOCK_SLACK_S)


def horizons(
    members: Mapping[str, Collection[Reporting]], feeders: Mapping[str, Collection[str]], clock: float
) -> dict[str, float]:
    """Return how far each pool's queue can be judged: as far as its own rows are in, and its feeders'.

    While a feeder's rows are missing, the products that wait for it seem to wait for the next machine.
    """
    own = {name: min(one.known_until(clock) for one in pool) for name, pool in members.items()}
    return {
        name: min([until, *(own.get(one, clock) for one in feeders.get(name, ()))])
        for name, until in own.items()
    }
