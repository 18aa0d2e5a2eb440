"""Why a queue grew: slow products, a stoppage, or more work coming in than usual."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.flow.history import Machine
from simulator.flow.profiles import Profile
from simulator.flow.surges import Cause, Surge
from simulator.log import Floats, Ints
from simulator.mining.findings import Slowdown

_KEPT_PACE = 3  # if arrivals gained this many times what starts fell behind, lost time is not the cause
_ENOUGH_FOR_A_MEDIAN = 3
_LONGEST_PLAUSIBLE = 10  # times the usual; a lone job that takes longer is taken to hide a stoppage


@dataclass(frozen=True)
class Explanation:
    surge: Surge  # with its cause
    lost_s: dict[Cause, float]  # the machine's seconds that each cause took in the window before the surge
    visits: Ints  # those in work or being set up in that window
    runs: Ints  # their runs, each once
    run_lost_s: Floats  # the part of the time lost to products that each of these took

    @property
    def culprit(self) -> int | None:
        """The run that lost the most time, if products caused the surge."""
        return int(self.runs[np.argmax(self.run_lost_s)]) if self.surge.cause == "products" else None


def explain_surges(
    surges: Sequence[Surge], machine: Machine, profile: Profile, slowdowns: Sequence[Slowdown]
) -> list[Explanation]:
    """Share out the time of the window before each surge, and name the cause that took the most.

    A pause ahead of a batch counts against products only as far as a known set-up or changeover
    explains it. `profile` and `slowdowns` may come from an earlier and longer history.
    """
    if not surges:
        return []
    ledger = _Ledger(machine, profile, slowdowns)
    return [ledger.explain(surge) for surge in surges]


class _Ledger:
    def __init__(self, machine: Machine, profile: Profile, slowdowns: Sequence[Slowdown]) -> None:
        self.machine, self.profile = machine, profile
        visits, runs = machine.visits, machine.runs
        longest_s = _LONGEST_PLAUSIBLE * profile.work_s
        if np.isfinite(runs.work_s).any():
            longest_s = max(longest_s, 3 * np.nanquantile(runs.work_s, 0.9, method="lower"))
        self.own_s = np.where(
            runs.visits < _ENOUGH_FOR_A_MEDIAN, np.minimum(runs.work_s, longest_s), runs.work_s
        )
        self.changeover_s = np.zeros(len(runs))
        for slowdown in (slowdown for slowdown in slowdowns if slowdown.machine == machine.name):
            affected = slowdown.may_cover(runs.attributes, runs.previous) & slowdown.holds_for(runs)
            self.changeover_s[affected] += 2 * slowdown.extra_setup_s
            known_s = np.minimum(runs.work_s, 2 * slowdown.slowdown * profile.work_s)
            self.own_s[affected] = np.maximum(self.own_s, known_s)[affected]
        self.ended = np.maximum.accumulate(np.nan_to_num(visits.end, nan=np.inf))
        arrivals = np.r_[visits.arrival, visits.waiting.arrival]
        order = np.argsort(arrivals, kind="stable")
        self.arrivals = arrivals[order]
        self.arrived = np.r_[0, np.cumsum(np.r_[visits.quantity, visits.waiting.quantity][order])]

    def explain(self, surge: Surge) -> Explanation:
        visits, profile = self.machine.visits, self.profile
        window = np.array([surge.start - profile.limit.window_s, surge.start])
        low = np.searchsorted(self.ended, window[0], "right")
        high = min(int(np.searchsorted(visits.start, window[1], "right")) + profile.servers, len(visits))
        span = np.arange(low, high)
        begin, end = self.machine.calendar.working(window)
        products_s, stoppage_s, touched = self._shares(span, begin, end)
        runs, place = np.unique(self.machine.runs.of_visit[span[touched]], return_inverse=True)
        usual = profile.pace * (end - begin)
        arrived = np.diff(self.arrived[np.searchsorted(self.arrivals, window, "right")]).item()
        started = visits.quantity[slice(*np.searchsorted(visits.start, window, "right"))].sum()
        load = profile.capacity / profile.servers
        lost_s: dict[Cause, float] = {
            "stoppage": max(stoppage_s.sum(), 0) / load + self._standstill_s(begin, end),
            "products": max(products_s.sum(), 0) / load,
            "inflow": max(arrived - usual, 0) * profile.work_s / load,
        }
        cause = max(lost_s, key=lost_s.__getitem__)
        if max(arrived - usual, 0) >= _KEPT_PACE * (usual - started) or not lost_s[cause]:
            cause = "inflow"
        run_lost_s = np.bincount(place, products_s[touched], len(runs)) / load
        return Explanation(replace(surge, cause=cause), lost_s, span[touched], runs, run_lost_s)

    def _shares(self, span: Ints, begin: float, end: float) -> tuple[Floats, Floats, np.ndarray]:
        """Return the seconds that each visit lost to products and to a stoppage, within the window."""
        machine, profile = self.machine, self.profile
        visits, run = machine.visits, machine.runs.of_visit[span]
        start = machine.calendar.working(visits.start[span])
        finish = np.nan_to_num(machine.calendar.working(visits.end[span]), nan=end)
        pause_s = machine.workload.pause_s[span]
        paused = _share_within(start - pause_s, start, begin, end)
        worked = _share_within(start, finish, begin, end)
        usual_s = profile.work_s * visits.quantity[span]
        work_s = np.where(np.isnan(visits.end[span]), finish - start, visits.work_s[span])
        own_s = np.fmin(
            np.where(np.isnan(self.own_s[run]), usual_s, self.own_s[run] * visits.quantity[span]), 2 * work_s
        )
        opens = machine.runs.opener[run] == span
        delay_s = (
            np.nan_to_num(worked * (work_s - own_s)) + paused * pause_s - opens * profile.setup_s * paused
        )
        changeover_s = opens * np.clip(delay_s, 0, self.changeover_s[run])
        return worked * (own_s - usual_s) + changeover_s, delay_s - changeover_s, worked + paused > 0

    def _standstill_s(self, begin: float, end: float) -> float:
        """Return the time since the machine's last report, if products waited and none has started."""
        visits = self.machine.visits
        if not len(visits.waiting.arrival):
            return 0.0
        quiet_since = max(self.ended[-1] if len(visits) else -np.inf, visits.waiting.arrival.min())
        return (
            max(end - max(float(self.machine.calendar.working(quiet_since)), begin), 0) * self.profile.servers
        )


def _share_within(since: Floats, until: Floats, begin: float, end: float) -> Floats:
    overlap = np.maximum(np.minimum(until, end) - np.maximum(since, begin), 0)
    return np.asarray(overlap / np.maximum(until - since, 1e-9))
