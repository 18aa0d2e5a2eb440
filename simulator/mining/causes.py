"""Why a queue grew: the machine time that each cause took in the window before a surge."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from simulator.accounts.machine import Machine
from simulator.accounts.stretches import Stretches
from simulator.arrays import expand_ranges, sorted_distinct
from simulator.log import Floats, Ints, State
from simulator.mining.findings import Slowdown
from simulator.surges.detector import Cause, Surge
from simulator.surges.profiles import Profile
from simulator.thresholds.surges import LEAST_VARIATION, SLOWDOWN_LEEWAY, STANDS_OUT_AT, STANDS_OUT_SLOPE


@dataclass(frozen=True)
class Explanation:
    """A surge, with the machine time that each cause and each run took in the window before it."""

    surge: Surge  # with its cause, which is the largest of `lost_s`
    lost_s: dict[Cause, float]  # the machine's seconds that each cause took, beyond what is usual
    visits: Ints  # those in work or being set up in the window
    runs: Ints  # their runs, each once
    run_lost_s: Floats  # each run's part of the time lost to products
    run_size_s: Floats  # and to size

    @property
    def culprit(self) -> int | None:
        """The run that lost the most time, if products or size caused the surge."""
        lost_s = {"products": self.run_lost_s, "size": self.run_size_s}.get(self.surge.cause or "")
        return None if lost_s is None else int(self.runs[np.argmax(lost_s)])


def explain_surges(
    surges: Sequence[Surge], machine: Machine, profile: Profile, slowdowns: Sequence[Slowdown]
) -> list[Explanation]:
    """Share out the window before each surge among the causes, and name the one that took the most.

    `profile` and `slowdowns` may come from an earlier and longer history.
    """
    if not surges:
        return []
    ends = np.array([surge.start for surge in surges])
    windows = _Windows(ends - profile.limit.window_s, ends)
    times = _visit_times(machine, profile, windows, [one for one in slowdowns if one.machine == machine.name])
    totals = _lost_by_cause(machine, profile, windows, times)
    explanations = []
    for number, surge in enumerate(surges):
        lost_s = {cause: float(max(round(total[number]), 0)) for cause, total in totals.items()}
        if not any(lost_s.values()):  # the machine did as usual, so it is the work that came
            lost_s["inflow"] = float(max(round(surge.growth * _piece_s(profile)), 1))
        own = slice(*np.searchsorted(times.window, [number, number + 1]))
        runs, run = np.unique(machine.runs.of_visit[times.visit[own]], return_inverse=True)
        beyond_usual_s = np.bincount(run, times.slow_s[own] + times.ordinary_s[own], len(runs))
        run_lost_s = _shared_out(lost_s["products"], beyond_usual_s)
        run_size_s = _shared_out(lost_s["size"], np.bincount(run, times.size_s[own], len(runs)))
        explained = replace(surge, cause=max(lost_s, key=lost_s.__getitem__))
        explanations.append(Explanation(explained, lost_s, times.visit[own], runs, run_lost_s, run_size_s))
    return explanations


@dataclass(frozen=True)
class _Windows:
    """The windows before a machine's surges. They may overlap."""

    begin: Floats
    end: Floats

    def sums(self, window: Ints, values: Floats) -> Floats:
        return np.bincount(window, values, len(self.end)).astype(float)

    def within(self, stretches: Stretches) -> Floats:
        level = stretches.level()
        return level.area(self.end) - level.area(self.begin)

    def meeting(self, begin: Floats, end: Floats) -> tuple[Ints, Ints, Floats, Floats]:
        """Return each pair of a window and a stretch that meet, and the begin and end of what they share."""
        order = np.argsort(begin, kind="stable")
        low = np.searchsorted(np.maximum.accumulate(end[order]), self.begin, "left")
        high = np.maximum(np.searchsorted(begin[order], self.end, "right"), low)
        window, place = expand_ranges(low, high - low)
        row = order[place]
        since = np.maximum(begin[row], self.begin[window])
        until = np.minimum(end[row], self.end[window])
        met = until > since
        return window[met], row[met], since[met], until[met]


@dataclass(frozen=True)
class _VisitTimes:
    """A line for each visit in each window, by window and visit, with the seconds that it took there."""

    window: Ints
    visit: Ints
    slow_s: Floats  # beyond its usual time, as far as its batch stands out
    ordinary_s: Floats  # the rest of that
    size_s: Floats  # by which its usual time exceeds the mean
    explained_s: Floats  # the part of `slow_s` that looked like a stop


def _piece_s(profile: Profile) -> float:
    """Return the seconds of a server that a usual piece takes."""
    return (profile.mean_usual_s or profile.work_s or 1) / (profile.capacity / profile.servers)


def _lost_by_cause(
    machine: Machine, profile: Profile, windows: _Windows, times: _VisitTimes
) -> dict[Cause, Floats]:
    """Return the machine's seconds that each cause took in each window, beyond what is usual."""
    load = profile.capacity / profile.servers
    open_s = machine.calendar.between(windows.begin, windows.end)
    closed, inflow = _surplus_arrivals(machine, profile, windows, open_s)
    totals: dict[Cause, Floats] = {
        "products": windows.sums(times.window, times.slow_s / load),
        "size": windows.sums(times.window, times.size_s / load),
        "stoppage": _stoppage_s(machine, profile, windows, times, open_s),
        "closed": closed * _piece_s(profile),
        "blocked": windows.within(machine.stops.blocked),
        "inflow": inflow * _piece_s(profile),
    }
    # Ordinary variation is always there, so it counts in full only where products lead even without it.
    leading = totals["products"] >= np.maximum(np.max(list(totals.values()), axis=0), 1)
    totals["products"] += leading * np.maximum(windows.sums(times.window, times.ordinary_s / load), 0)
    return totals


def _stoppage_s(
    machine: Machine, profile: Profile, windows: _Windows, times: _VisitTimes, open_s: Floats
) -> Floats:
    """Return each window's stoppage, less what is usual and what known slowdowns explain."""
    usual_s = profile.usual_standing * machine.workload.firm_servers.sum() * open_s
    explained_s = windows.sums(times.window, times.explained_s)
    stoppage_s = windows.within(machine.stops.stoppages) - explained_s - usual_s
    if not profile.usual_standing:
        return np.asarray(stoppage_s)
    # A machine that often stands does so the more, the more work waits. So only a fall in output counts.
    before, until = np.searchsorted(machine.visits.start, [windows.begin, windows.end], "right")
    shortfall = profile.pace * open_s - (until - before) * machine.visits.weight.mean()
    return np.asarray(np.minimum(stoppage_s, shortfall * _piece_s(profile)))


def _visit_times(
    machine: Machine, profile: Profile, windows: _Windows, slowdowns: Sequence[Slowdown]
) -> _VisitTimes:
    """Split the time that each visit took in each window into slowness, ordinary variation and size."""
    visits = machine.visits
    spells = machine.spells
    stops = machine.stops
    spells = spells[spells.state != State.DOWN] if spells.state.any() else spells
    until = np.where(np.isnan(spells.end), machine.workload.until[spells.visit], spells.end)
    window, spell, since, until = windows.meeting(spells.start, until)
    parts = [(window, spells.visit[spell], machine.calendar.between(since, until))]
    for stretches in (stops.in_jobs, stops.blocked_in_jobs, stops.pauses[stops.pauses.visit >= 0]):
        window, row, since, until = windows.meeting(stretches.begin, stretches.end)
        parts.append((window, stretches.visit[row], until - since))
    keys = [window * len(visits) + visit for window, visit, _ in parts]
    lines = sorted_distinct(np.concatenate(keys))
    taken_s, stopped_s, blocked_s, paused_s = (
        np.bincount(np.searchsorted(lines, key), seconds, len(lines))
        for key, (_, _, seconds) in zip(keys, parts, strict=True)
    )
    window, visit = np.divmod(lines, max(len(visits), 1))
    work_s = machine.net_work_s()[visit]
    usual_s = machine.usual_s[visit] + machine.usual.setup_s
    run = machine.runs.of_visit[visit]
    share = np.clip((taken_s - stopped_s - blocked_s) / np.fmax(work_s, 1e-9), 0, 1)
    factor, changeover_s = _known_costs(machine, slowdowns)
    opens = machine.runs.opener[run] == visit
    allowance_s = SLOWDOWN_LEEWAY * (opens * changeover_s[run] + (factor[run] > 1) * factor[run] * usual_s)
    explained_s = np.minimum(stopped_s + paused_s * (changeover_s[run] > 0), allowance_s)
    timed = machine.workload.timed[visit]
    beyond_s = np.where(
        timed, work_s - usual_s, np.maximum(work_s - usual_s, 0) * np.isnan(visits.end[visit])
    )
    stands_out = np.where(
        factor[run] > 1, 1, _standing_out(machine.run_levels[run], machine.tolerances.variation)
    )
    mean_s = (profile.mean_usual_s or profile.work_s) * visits.weight[visit]
    return _VisitTimes(
        window=window,
        visit=visit,
        slow_s=share * beyond_s * stands_out + explained_s,
        ordinary_s=share * beyond_s * (1 - stands_out),
        size_s=share * (usual_s - mean_s),
        explained_s=explained_s,
    )


def _standing_out(levels: Floats, variation: float) -> Floats:
    """Return the chance that each batch is slow for a reason, and not by ordinary variation."""
    deviations = np.abs(np.log(np.fmax(levels, 1e-9))) / max(variation, LEAST_VARIATION)
    return np.asarray(1 / (1 + np.exp(STANDS_OUT_SLOPE * (STANDS_OUT_AT - deviations))))


def _known_costs(machine: Machine, slowdowns: Sequence[Slowdown]) -> tuple[Floats, Floats]:
    """Return, for each run, the factor on its work and the longer set-up that known slowdowns give it."""
    runs = machine.runs
    factor = np.ones(len(runs))
    changeover_s = np.zeros(len(runs))
    for slowdown in slowdowns:
        affected = slowdown.may_cover(runs.attributes, runs.previous) & slowdown.holds_for(runs)
        factor[affected] = np.maximum(factor[affected], slowdown.slowdown)
        changeover_s[affected] += slowdown.extra_setup_s
    return factor, changeover_s


def _surplus_arrivals(
    machine: Machine, profile: Profile, windows: _Windows, open_s: Floats
) -> tuple[Floats, Floats]:
    """Return the pieces that came while the machine was closed, and those that came beyond its usual pace.

    The nights that every window of a day or more holds do not count as closed.
    """
    arrival = np.r_[machine.visits.arrival, machine.waiting.arrival]
    order = np.argsort(arrival, kind="stable")
    arrival = arrival[order]
    weight = np.r_[machine.visits.weight, machine.waiting.weight][order]
    low, high = np.searchsorted(arrival, [windows.begin, windows.end], "right")
    window, row = expand_ranges(low, high - low)
    arrived = windows.sums(window, weight[row])
    is_closed = machine.calendar.between(arrival[row], arrival[row] + 1) < 0.5
    when_closed = windows.sums(window, weight[row] * is_closed)
    unusual_s = np.maximum(profile.limit.window_s - open_s - profile.usual_closed_s, 0)
    closed = np.minimum(when_closed, profile.pace * unusual_s)
    return closed, arrived - closed - profile.pace * open_s


def _shared_out(total_s: float, parts_s: ArrayLike) -> Floats:
    """Return whole seconds that add up to the total, in proportion to the parts above zero."""
    parts_s = np.maximum(parts_s, 0)
    so_far_s: Floats = np.round(np.cumsum(parts_s) * total_s / max(parts_s.sum(), 1e-9))
    return np.asarray(so_far_s - np.append(0, so_far_s[:-1]))
