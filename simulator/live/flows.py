"""Live queues: the waits that the log shows, and those of the products that must be waiting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simulator.flow.queues import Queue
from simulator.flow.visits import Visits, Waiting
from simulator.history import History
from simulator.hours.calendar import Calendar
from simulator.live.wip import presumed_waiting
from simulator.log import Floats, Log
from simulator.model.survey import Survey
from simulator.units import DAY, HOUR

PATIENCE_WINDOWS = 4
LIKELY, NEARLY_SURE = 0.6, 0.9


@dataclass(frozen=True)
class Flow:
    """One machine. `logged` is what `analyze` would see; `queue` adds the products presumed to wait."""

    visits: Visits
    logged: Queue
    queue: Queue
    waiting: Waiting  # all that have not been seen to start, presumed or not
    given_up: Floats  # for each of those
    taken_up: Floats  # when the machine must have begun it; NaN for most

    def standing(self, now: float) -> Visits:
        """Return the visits with what is presumed at `now`: some products in work, and the rest waiting."""
        visits, waiting, live = self.visits, self.waiting, self.given_up > now
        begun = live & (self.taken_up <= now)
        unknown = np.full(begun.sum(), np.nan)
        more = {name: column[begun] for name, column in vars(waiting).items()}
        more |= {"start": self.taken_up[begun], "end": unknown, "work_s": unknown, "first": unknown > 0}
        order = np.argsort(np.concatenate([visits.start, more["start"]]), kind="stable")
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(visits, name), more[name]])[order] for name in more
        }
        rest = Waiting(*(column[live & ~begun] for column in vars(waiting).values()))
        return replace(visits, waiting=rest, **columns)


@dataclass(frozen=True)
class LivePlant:
    flows: dict[str, Flow]
    until: Floats  # for each product, when it is given up if nothing more is heard; -inf if it is done

    @property
    def has_estimates(self) -> bool:
        return any(flow.visits.estimated_starts or flow.visits.estimated_ends for flow in self.flows.values())


@dataclass(frozen=True)
class Presumption:
    """The rules by which products are presumed to wait, and given up.

    One is given up after `drop_after_s` of working time, or once the machine has clearly passed it
    over. Otherwise scrap and skipped steps would pile up as a queue that nobody can see.
    """

    survey: Survey
    reports_starts: Mapping[str, bool]  # for every machine: does it send a row when work begins?
    drop_after_s: float | None = None

    def patience_s(self, machine: str) -> float:
        return self.drop_after_s or max(DAY, PATIENCE_WINDOWS * self._window_s(machine))

    def latest_expiry(self, since: float) -> float:
        """Return when a product that was last heard of at `since` is given up, wherever it waits."""
        patience_s = max(map(self.patience_s, self.reports_starts), default=0)
        calendar = self.survey.hours.calendar(since, since + 5 * patience_s)
        return float(calendar.clock(calendar.working(since) + patience_s))

    def apply(self, log: Log, given_up: Floats) -> LivePlant:
        """`given_up` holds the `until` of an earlier call, or infinity, as this log may be a mere window."""
        history = History(log, self.survey.hours)
        least_share = {name: self._least_share(name) for name in self.reports_starts}
        presumed = presumed_waiting(log, history, self.survey.routes, least_share)
        until, flows, calendar = np.full(len(log.products), -np.inf), {}, history.calendar
        for name in sorted({*history.machines, *presumed}):
            visits = history.machines[name].visits if name in history.machines else _no_visits(name)
            flows[name] = flow = self._flow(visits, presumed.get(name, Waiting()), given_up, calendar)
            in_work = np.isnan(visits.end)
            np.maximum.at(until, visits.product[in_work], self._expiry(name, visits.start[in_work], calendar))
            np.maximum.at(until, flow.waiting.product, flow.given_up)
        return LivePlant(flows, until)

    def _flow(self, visits: Visits, presumed: Waiting, earlier: Floats, calendar: Calendar) -> Flow:
        told = len(visits.waiting.product)
        both = zip(vars(visits.waiting).values(), vars(presumed).values(), strict=True)
        waiting = Waiting(*map(np.concatenate, both))
        given_up = np.minimum(
            self._expiry(visits.machine, waiting.arrival, calendar), earlier[waiting.product]
        )
        given_up[told:] = np.minimum(given_up[told:], self._passed_over(visits, presumed.arrival))
        taken_up = np.full(len(given_up), np.nan)
        taken_up[told:] = self._taken_up(visits, presumed.arrival, given_up[told:])
        begin = np.concatenate([visits.arrival, waiting.arrival])
        end = np.concatenate([visits.start, np.fmin(given_up, taken_up)])
        weight, waited = np.concatenate([visits.quantity, waiting.quantity]), begin < end
        shown = waited & (np.arange(len(begin)) < len(visits) + told)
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

    def _passed_over(self, visits: Visits, arrival: Floats) -> Floats:
        """Return when the machine first took up a product that came much later than each of these."""
        profile = self.survey.machines.get(visits.machine)
        if profile is None or not len(arrival):
            return np.full(len(arrival), np.inf)
        slack_s = max(self._window_s(visits.machine) / 4, 2 * profile.overtaking_s)
        newest = np.maximum.accumulate(visits.arrival[~visits.first])
        overtaker = np.searchsorted(newest, arrival + slack_s, "right")
        return np.asarray(np.append(visits.start[~visits.first], np.inf)[overtaker])

    def _taken_up(self, visits: Visits, arrival: Floats, given_up: Floats) -> Floats:
        """A machine that reports only finished work must be busy with the first products in its queue."""
        taken_up = np.full(len(arrival), np.nan)
        if len(arrival) and not self.reports_starts.get(visits.machine):
            profile = self.survey.machines.get(visits.machine)
            room = max(round(profile.capacity), 1) if profile else 1
            freed = np.sort(np.concatenate([np.full(room, -np.inf), visits.end[~np.isnan(visits.end)]]))[
                -room:
            ]
            first = np.flatnonzero(given_up > freed[-1])[:room]
            taken_up[first] = np.maximum(arrival[first], freed[: len(first)])
        return taken_up


def _no_visits(machine: str) -> Visits:
    none = np.empty(0)
    return Visits(machine, np.empty(0, np.int32), none, none, none, none, np.empty(0, bool), none)
