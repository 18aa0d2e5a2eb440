"""Live queues: the waits that the log shows, and those of the products that must be waiting."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from simulator.flow.calendar import DAY, HOUR, Calendar
from simulator.flow.history import History
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits, Waiting
from simulator.live.survey import Survey
from simulator.live.whereabouts import presumed_waiting
from simulator.log import Floats, Log

PATIENCE_WINDOWS = 4


@dataclass(frozen=True)
class Flow:
    """One machine. `logged` is what `analyze` would see; `queue` adds the products presumed to wait."""

    visits: Visits
    logged: Queue
    queue: Queue
    waiting: Waiting  # all that have not been seen to start, presumed or not
    leaves: Floats  # when each of those stops counting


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
        presumed = presumed_waiting(log, history, self.survey.routes, self.reports_starts)
        until, flows, calendar = np.full(len(log.products), -np.inf), {}, history.calendar
        for name in sorted({*history.machines, *presumed}):
            visits = history.machines[name].visits if name in history.machines else _no_visits(name)
            told, guessed = visits.waiting, presumed.get(name, Waiting())
            waiting = Waiting(
                *map(np.concatenate, zip(vars(told).values(), vars(guessed).values(), strict=True))
            )
            leaves = np.minimum(self._expiry(name, waiting.arrival, calendar), given_up[waiting.product])
            of_guessed = leaves[len(told.product) :]  # a view
            np.minimum(of_guessed, self._passed_over(visits, guessed.arrival, calendar), out=of_guessed)
            in_work = np.isnan(visits.end)
            np.maximum.at(until, visits.product[in_work], self._expiry(name, visits.start[in_work], calendar))
            np.maximum.at(until, waiting.product, leaves)
            self._take_up(visits, guessed.arrival, of_guessed)
            flows[name] = _flow(visits, waiting, leaves)
        return LivePlant(flows, until)

    def _window_s(self, machine: str) -> float:
        habits = self.survey.machines.get(machine)
        return habits.profile.limit.window_s if habits else HOUR

    def _expiry(self, machine: str, since: Floats, calendar: Calendar) -> Floats:
        return calendar.clock(calendar.working(since) + self.patience_s(machine))

    def _passed_over(self, visits: Visits, arrival: Floats, calendar: Calendar) -> Floats:
        """Return when the machine first took up a product that came much later than each of these."""
        habits = self.survey.machines.get(visits.machine)
        if habits is None or not len(arrival):
            return np.full(len(arrival), np.inf)
        slack_s = max(self._window_s(visits.machine) / 4, 2 * habits.overtaken_s)
        newest = np.maximum.accumulate(calendar.working(visits.arrival[~visits.first]))
        overtaker = np.searchsorted(newest, calendar.working(arrival) + slack_s, "right")
        return np.asarray(np.append(visits.start[~visits.first], np.inf)[overtaker])

    def _take_up(self, visits: Visits, arrival: Floats, leaves: Floats) -> None:
        """A machine that reports only finished work must be busy with the first products in its queue."""
        if self.reports_starts.get(visits.machine) or not len(arrival):
            return
        habits = self.survey.machines.get(visits.machine)
        room = max(round(habits.profile.capacity), 1) if habits else 1
        freed = np.sort(np.r_[np.full(room, -np.inf), visits.end[~np.isnan(visits.end)]])[-room:]
        first = np.flatnonzero(leaves > freed[-1])[:room]
        leaves[first] = np.maximum(arrival[first], freed[: len(first)])


def _flow(visits: Visits, waiting: Waiting, leaves: Floats) -> Flow:
    begin, end = np.concatenate([visits.arrival, waiting.arrival]), np.concatenate([visits.start, leaves])
    weight, waited = np.concatenate([visits.quantity, waiting.quantity]), begin < end
    queue = Queue.of_spans(begin[waited], end[waited], weight[waited])
    waited[len(visits) + len(visits.waiting.product) :] = False
    return Flow(visits, Queue.of_spans(begin[waited], end[waited], weight[waited]), queue, waiting, leaves)


def _no_visits(machine: str) -> Visits:
    none = np.empty(0)
    return Visits(machine, np.empty(0, np.int32), none, none, none, none, np.empty(0, bool), none)
