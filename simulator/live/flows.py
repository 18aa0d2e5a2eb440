"""Live queues: the waits that the log shows, and those of the products that must be waiting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.history import History
from simulator.hours.calendar import Calendar
from simulator.live.wip import presumed_waiting
from simulator.log import Floats, Log
from simulator.model.survey import Survey
from simulator.options import Options
from simulator.units import DAY, HOUR

PATIENCE_WINDOWS = 4
LIKELY, NEARLY_SURE = 0.6, 0.9


@dataclass(frozen=True)
class Flow:
    """One machine. `logged` is what `analyze` would see; `queue` adds the products presumed to wait."""

    visits: Visits
    logged: Queue
    queue: Queue
    waiting: Visits  # all that have not been seen to start, presumed or not
    given_up: Floats  # for each of those
    taken_up: Floats  # when the machine must have begun it; NaN for most

    def standing(self, now: float) -> tuple[Visits, Visits]:
        """Return the visits that have started and those that wait, with what is presumed at `now`."""
        visits, live = self.visits, self.given_up > now
        begun = live & (self.taken_up <= now)
        start = np.maximum(self.taken_up[begun], visits.start.max(initial=-np.inf))
        in_work = replace(self.waiting[begun], start=start)
        if len(visits):  # on the machines that reported last longest ago
            latest_first = pd.unique(visits.machine[np.argsort(-visits.end, kind="stable")])
            in_work = replace(in_work, machine=np.resize(latest_first[::-1], len(in_work)))
        return visits.followed_by(in_work), self.waiting[live & ~begun]


@dataclass(frozen=True)
class LivePlant:
    flows: dict[str, Flow]
    until: Floats  # for each product, when it is given up if nothing more is heard; -inf if it is done
    history: History | None = None

    @property
    def has_estimates(self) -> bool:
        visits = self.history and self.history.visits
        return bool(visits and (visits.estimated_start.any() or visits.estimated_end.any()))


@dataclass(frozen=True)
class Presumption:
    """The rules by which products are presumed to wait, and given up.

    One is given up after `drop_after_s` of working time, or once the machine has clearly passed it
    over. Otherwise scrap and skipped steps would pile up as a queue that nobody can see.
    """

    survey: Survey
    options: Options
    pool_of: Mapping[str, str]  # for every machine
    reports_starts: Mapping[str, bool]  # for every pool: does it send a row when work begins?
    drop_after_s: float | None = None

    def patience_s(self, machine: str) -> float:
        return self.drop_after_s or max(DAY, PATIENCE_WINDOWS * self._window_s(machine))

    def latest_expiry(self, since: float) -> float:
        """Return when a product that was last heard of at `since` is given up, wherever it waits."""
        patience_s = max(map(self.patience_s, self.reports_starts), default=0)
        calendar = self.survey.shifts.calendar(since, since + 5 * patience_s)
        return float(calendar.clock(calendar.working(since) + patience_s))

    def apply(self, log: Log, given_up: Floats) -> LivePlant:
        """`given_up` holds the `until` of an earlier call, or infinity, as this log may be a mere window."""
        history = self.survey.window(log, self.options)
        least_share = {name: self._least_share(name) for name in self.reports_starts}
        presumed = presumed_waiting(history, self.survey.routes, least_share, self.pool_of)
        calendar, none = self.survey.shifts.calendar(history.first, history.last), history.visits[:0]
        until, flows = np.full(len(log.products), -np.inf), {}
        for name in sorted({*history.machines, *presumed}):
            machine = history.machines.get(name)
            visits, told = (machine.visits, machine.waiting) if machine else (none, none)
            flows[name] = flow = self._flow(name, visits, told, presumed.get(name, none), given_up, calendar)
            in_work = np.isnan(visits.end)
            np.maximum.at(until, visits.product[in_work], self._expiry(name, visits.start[in_work], calendar))
            np.maximum.at(until, flow.waiting.product, flow.given_up)
        return LivePlant(flows, until, history)

    def _flow(
        self, name: str, visits: Visits, told: Visits, presumed: Visits, earlier: Floats, calendar: Calendar
    ) -> Flow:
        """`told` are the products whose arrival the log has, and `earlier` is the `given_up` of `apply`."""
        waiting = told.followed_by(presumed) if len(told) else presumed
        guessed = slice(len(told), None)
        given_up = np.minimum(self._expiry(name, waiting.arrival, calendar), earlier[waiting.product])
        given_up[guessed] = np.minimum(given_up[guessed], self._passed_over(name, visits, presumed.arrival))
        taken_up = np.full(len(given_up), np.nan)
        taken_up[guessed] = self._taken_up(name, visits, presumed.arrival, given_up[guessed])
        begin = np.concatenate([visits.arrival, waiting.arrival])
        end = np.concatenate([visits.start, np.fmin(given_up, taken_up)])
        weight, waited = np.concatenate([visits.weight, waiting.weight]), begin < end
        shown = waited & (np.arange(len(begin)) < len(visits) + len(told))
        logged, queue = (Queue.of_spans(begin[some], end[some], weight[some]) for some in (shown, waited))
        return Flow(visits, logged, queue, waiting, given_up, taken_up)

    def _window_s(self, machine: str) -> float:
        profile = self.survey.machines.get(machine)
        return profile.limit.window_s if profile else HOUR

    def _least_share(self, machine: str) -> float:
        """Where work is taken up in order, a wrong guess soon shows. Elsewhere it would stand as a queue."""
        profile = self.survey.machines.get(machine)
        in_order = profile and profile.overtaking_s <= min(self._window_s(machine) / 4, HOUR)
        return LIKELY if in_order else NEARLY_SURE

    def _expiry(self, machine: str, since: Floats, calendar: Calendar) -> Floats:
        return calendar.clock(calendar.working(since) + self.patience_s(machine))

    def _passed_over(self, machine: str, visits: Visits, arrival: Floats) -> Floats:
        """Return when the machine first took up a product that came much later than each of these."""
        profile = self.survey.machines.get(machine)
        if profile is None or not len(arrival):
            return np.full(len(arrival), np.inf)
        slack_s = max(self._window_s(machine) / 4, 2 * profile.overtaking_s)
        newest = np.maximum.accumulate(visits.arrival[~visits.first])
        overtaker = np.searchsorted(newest, arrival + slack_s, "right")
        return np.asarray(np.append(visits.start[~visits.first], np.inf)[overtaker])

    def _taken_up(self, machine: str, visits: Visits, arrival: Floats, given_up: Floats) -> Floats:
        """A machine that reports only finished work must be busy with the first products in its queue."""
        taken_up = np.full(len(arrival), np.nan)
        if len(arrival) and not self.reports_starts.get(machine):
            profile = self.survey.machines.get(machine)
            room = max(round(profile.capacity), 1) if profile else 1
            freed = np.sort(np.concatenate([np.full(room, -np.inf), visits.end[~np.isnan(visits.end)]]))[
                -room:
            ]
            first = np.flatnonzero(given_up > freed[-1])[:room]
            taken_up[first] = np.maximum(arrival[first], freed[: len(first)])
        return taken_up
