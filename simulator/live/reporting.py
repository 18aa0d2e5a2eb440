"""How promptly each machine's rows come, and so how far the log can be believed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Self

from simulator.log import Floats
from simulator.units import DAY, HOUR, MINUTE

LONGEST_LAG_S = 1.5 * DAY  # outlasts a nightly upload; rows that come later are history
AHEAD_S = HOUR  # a row further ahead of every clock is taken to be misdated, unless most machines agree
_DELIVERIES = 12  # whose lags are remembered
_SAME_DELIVERY_S = 5 * MINUTE


@dataclass(frozen=True)
class Reporting:
    """One machine. A row counts at the latest time that it holds.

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
    lags: tuple[
        tuple[float, float], ...
    ] = ()  # the event clock before a delivery, and how far behind that was

    def after(self, times: Floats, clock: float, now: float) -> Self:
        """Return it after a delivery of new rows. `clock` is the event clock before that."""
        believed = times[times <= max(now, clock) + AHEAD_S]
        news = believed[believed > self.heard]
        lags = self.lags
        if self.heard and len(news) and (lag_s := max(clock - float(news.min()), 0.0)) <= LONGEST_LAG_S:
            if lags and clock - lags[-1][0] < _SAME_DELIVERY_S:
                lags = (*lags[:-1], (lags[-1][0], max(lag_s, lags[-1][1])))
            else:
                lags = (*lags[1 - _DELIVERIES :], (clock, lag_s))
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
        return max([0.0, *lags_s[-1:], *sorted(lags_s)[-2:-1]])

    def known_until(self, clock: float) -> float:
        """Return the time up to which the machine would have reported any work by now."""
        if self.misdated and self.heard and self.last > clock + AHEAD_S:
            return min(self.heard, clock)
        return min(max(self.heard, clock - self.lag_s), clock)


def event_clock(machines: Collection[Reporting], now: float, vouched: float) -> float:
    """Return the time that the log has reached. It passes the wall clock only if most machines say so.

    `vouched` is the latest time that several products have reached.
    """
    heard = max(one.heard for one in machines)
    most = median_low(one.last for one in machines if one.last >= heard - DAY)
    if min(most, vouched) > now + MINUTE:  # it is the wall clock that is wrong
        return max(one.last for one in machines)
    return min(heard, now + MINUTE)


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
