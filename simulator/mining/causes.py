"""Why a queue grew: slow products, a stoppage, or more work coming in than usual."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from simulator.history import Machine
from simulator.log import Floats, Ints, Mask
from simulator.mining.findings import Slowdown
from simulator.surges.detector import Cause, Surge
from simulator.surges.profiles import Profile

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
    ledger = _Ledger(machine, profile, np.array([surge.start for surge in surges]))
    products_s, stoppage_s, touched = ledger.shares(slowdowns)
    load = profile.capacity / profile.servers
    gained, held_up = ledger.against_usual()
    totals: dict[Cause, Floats] = {
        "stoppage": np.maximum(ledger.sums(stoppage_s), 0) / load + ledger.standstill_s(),
        "products": np.maximum(ledger.sums(products_s), 0) / load,
        "inflow": gained * profile.work_s / load,
    }
    cuts = np.searchsorted(ledger.surge[touched], np.arange(1, len(surges)))
    parts = (np.split(column[touched], cuts) for column in (ledger.visit, products_s / load))
    explanations = []
    for number, (surge, visits, visit_lost_s) in enumerate(zip(surges, *parts, strict=True)):
        lost_s = {cause: float(total[number]) for cause, total in totals.items()}
        cause = max(lost_s, key=lost_s.__getitem__)
        if gained[number] >= _KEPT_PACE * held_up[number] or not lost_s[cause]:
            cause = "inflow"
        runs, place = np.unique(machine.runs.of_visit[visits], return_inverse=True)
        run_lost_s = np.bincount(place, visit_lost_s, len(runs)).astype(float)
        explanations.append(Explanation(replace(surge, cause=cause), lost_s, visits, runs, run_lost_s))
    return explanations


class _Ledger:
    """The visits around the window before each surge: a line for each pair of `surge` and `visit`."""

    def __init__(self, machine: Machine, profile: Profile, starts: Floats) -> None:
        self.machine, self.profile, visits = machine, profile, machine.visits
        self.windows = np.array([starts - profile.limit.window_s, starts])
        self.begin, self.end = machine.calendar.working(self.windows)
        self.ends = np.fmax(visits.end, visits.start)  # an end that was never reported is no standstill
        last = slice(-profile.servers, None)
        self.ends[last] = np.nan_to_num(visits.end[last], nan=np.inf)
        low = np.searchsorted(np.maximum.accumulate(self.ends), self.windows[0], "right")
        high = np.minimum(np.searchsorted(visits.start, starts, "right") + profile.servers, len(visits))
        self.surge = np.repeat(np.arange(len(starts)), high - low)
        self.visit = np.arange(len(self.surge)) + (high - np.cumsum(high - low))[self.surge]

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.surge, values, len(self.end)).astype(float)

    def shares(self, slowdowns: Sequence[Slowdown]) -> tuple[Floats, Floats, Mask]:
        """Return the seconds of its window that each line lost to products and to a stoppage, and if any."""
        machine, profile, at = self.machine, self.profile, self.visit
        visits, run = machine.visits, machine.runs.of_visit[at]
        begin, end, in_work = self.begin[self.surge], self.end[self.surge], np.isinf(self.ends[at])
        start = machine.calendar.working(visits.start[at])
        finish = np.where(in_work, end, machine.calendar.working(self.ends[at]))
        pause_s, work_s = machine.workload.pause_s[at], np.where(in_work, finish - start, visits.work_s[at])
        paused, worked = (
            _share_within(start - pause_s, start, begin, end),
            _share_within(start, finish, begin, end),
        )
        piece_s, changeover_s = _allowances(machine, profile, slowdowns)
        usual_s = profile.work_s * visits.quantity[at]
        own_s = np.fmin(piece_s[run] * visits.quantity[at], 2 * work_s)
        opens = machine.runs.opener[run] == at
        delay_s = np.nan_to_num(worked * (work_s - own_s)) + paused * (pause_s - opens * profile.setup_s)
        explained_s = opens * np.clip(delay_s, 0, changeover_s[run])
        return worked * (own_s - usual_s) + explained_s, delay_s - explained_s, worked + paused > 0

    def against_usual(self) -> tuple[Floats, Floats]:
        """Return how many more pieces than usual arrived in each window, and how many fewer started."""
        visits, waiting = self.machine.visits, self.machine.visits.waiting
        usual = self.profile.pace * (self.end - self.begin)
        arrived = self._within(visits.arrival, visits.quantity) + self._within(
            waiting.arrival, waiting.quantity
        )
        return np.maximum(arrived - usual, 0), usual - self._within(visits.start, visits.quantity)

    def standstill_s(self) -> Floats:
        """Return the time since the machine's last report, if products waited and none has started."""
        waiting = self.machine.visits.waiting
        since = self.machine.calendar.working(
            max(self.ends.max(initial=-np.inf), waiting.arrival.min(initial=np.inf))
        )
        return np.asarray(np.maximum(self.end - np.maximum(since, self.begin), 0) * self.profile.servers)

    def _within(self, times: Floats, quantity: Floats) -> Floats:
        if (times[1:] < times[:-1]).any():
            order = np.argsort(times, kind="stable")
            times, quantity = times[order], quantity[order]
        bounds = np.searchsorted(times, self.windows, "right").T.tolist()
        return np.array([quantity[low:high].sum() for low, high in bounds])


def _allowances(machine: Machine, profile: Profile, slowdowns: Sequence[Slowdown]) -> tuple[Floats, Floats]:
    """Return, for each run, the time a piece and the pause ahead of it that can be laid to its products."""
    runs, longest_s = machine.runs, _LONGEST_PLAUSIBLE * profile.work_s
    if np.isfinite(runs.work_s).any():
        longest_s = max(longest_s, 3 * np.nanquantile(runs.work_s, 0.9, method="lower"))
    work_s = np.nan_to_num(runs.work_s, nan=profile.work_s)
    piece_s = np.where(runs.visits < _ENOUGH_FOR_A_MEDIAN, np.minimum(work_s, longest_s), work_s)
    changeover_s = np.zeros(len(runs))
    for slowdown in (slowdown for slowdown in slowdowns if slowdown.machine == machine.name):
        affected = slowdown.may_cover(runs.attributes, runs.previous) & slowdown.holds_for(runs)
        changeover_s[affected] += 2 * slowdown.extra_setup_s
        known_s = np.minimum(work_s, 2 * slowdown.slowdown * profile.work_s)
        piece_s[affected] = np.maximum(piece_s, known_s)[affected]
    return piece_s, changeover_s


def _share_within(since: Floats, until: Floats, begin: Floats, end: Floats) -> Floats:
    overlap = np.maximum(np.minimum(until, end) - np.maximum(since, begin), 0)
    return np.asarray(overlap / np.maximum(until - since, 1e-9))
