"""The rules by which products are presumed to wait, to be taken up, and to be gone."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from rulemine.conditions import matches
from simulator.accounts.transfers import transfer_taken
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.history import History
from simulator.hours.calendar import Calendar
from simulator.live.flows import Flow, LivePlant, Presumed
from simulator.log import Floats, Ints, Log
from simulator.model.survey import Survey
from simulator.options import Options
from simulator.routing.gaps import patience_s
from simulator.routing.wip import AGES_S, Wip, last_visits, locate
from simulator.units import DAY, HOUR

PATIENCE_WINDOWS = 4
LIKELY = 0.5

Spans = tuple[Floats, Floats, Floats]  # begin, end and weight


@dataclass(frozen=True)
class Presumption:
    """A product is given up after a machine's patience, or once the machine has clearly passed it over.

    Otherwise scrap and skipped steps would pile up as a queue that nobody can see.
    """

    survey: Survey
    options: Options
    pool_of: Mapping[str, str]  # for every machine
    reports_starts: Mapping[str, bool]  # for every pool: does it send a row when work begins?
    drop_after_s: float | None = None

    @classmethod
    def for_history(cls, history: History, survey: Survey, options: Options) -> Self:
        """A machine is taken to report its starts if the log has work there that has not ended."""
        starts = {name: bool(np.isnan(one.visits.end).any()) for name, one in history.machines.items()}
        return cls(survey, options, survey.pool_of, starts)

    def patience_s(self, machine: str) -> float:
        """Return the working time after which a product that never showed there is given up."""
        learnt_s = patience_s(self.survey.routes.gaps.get(machine))
        return self.drop_after_s or max(learnt_s, PATIENCE_WINDOWS * self._window_s(machine))

    def latest_expiry(self, since: float) -> float:
        """Return when a product that was last heard of at `since` is given up, wherever it waits."""
        patience_s = max(map(self.patience_s, self.reports_starts), default=0)
        calendar = self.survey.shifts.calendar(since, since + 5 * patience_s)
        return float(calendar.clock(calendar.working(since) + patience_s))

    def earliest_waiting(self, now: float) -> float:
        """Return the time before which any product that was last heard of then has been given up."""
        patience_s = max(map(self.patience_s, self.reports_starts), default=0)
        calendar = self.survey.shifts.calendar(now - 5 * patience_s, now)
        return float(calendar.clock(calendar.working(now) - patience_s))

    def apply(self, log: Log | History, given_up: Floats | None = None, since: float = -np.inf) -> LivePlant:
        """Work out the queues, presuming nothing of the products that were last heard of before `since`.

        `given_up` holds the `until` of an earlier call, or infinity, as a log may be a mere window.
        """
        history = log if isinstance(log, History) else self.survey.window(log, self.options)
        earlier = np.full(len(history.products), np.inf) if given_up is None else given_up
        calendar = self.survey.shifts.calendar(history.first, self.latest_expiry(history.last))
        last = last_visits(history, since=since)
        wip = locate(history, self.survey.routes, last, self.survey.in_turn, self.pool_of)
        wip = self._held_while_silent(wip, history, calendar)
        wip = wip[np.lexsort((history.visits.product[wip.row], wip.since))]
        presumed = Presumed(wip, earlier[history.visits.product[wip.row]], np.full(len(wip), np.nan))
        until, flows = np.full(len(history.products), -np.inf), {}
        for name in sorted({*history.machines, *(wip.machines[one] for one in np.unique(wip.machine))}):
            flows[name] = flow = self._flow(name, history, presumed, earlier, calendar)
            visits, in_work = flow.visits, np.isnan(flow.visits.end)
            np.maximum.at(until, visits.product[in_work], self._expiry(name, visits.start[in_work], calendar))
            np.maximum.at(until, flow.waiting.product, flow.given_up)
        np.maximum.at(until, history.visits.product[wip.row], presumed.given_up)
        lost, left_at = self._unplaced(history, *last)
        expiry = np.minimum(self._expiry("", left_at, calendar), earlier[lost])
        np.maximum.at(until, lost, expiry)
        return LivePlant(flows, until, history, presumed, Queue.of_spans(left_at, expiry, np.ones(len(lost))))

    def _flow(
        self, name: str, history: History, presumed: Presumed, earlier: Floats, calendar: Calendar
    ) -> Flow:
        """Work out one machine, and fill in its part of `presumed`."""
        machine, none = history.machines.get(name), history.visits[:0]
        visits, told = (machine.visits, machine.waiting) if machine else (none, none)
        places = presumed.wip.machines
        own = np.flatnonzero(presumed.wip.machine == (places.index(name) if name in places else -1))
        wip = presumed.wip[own]
        given_up = np.minimum(presumed.given_up[own], self._given_up(name, visits, wip, calendar))
        coming = _next_visits(history.visits, wip)
        taken_up = self._taken_up(name, history, visits, wip, given_up)
        presumed.given_up[own], presumed.taken_up[own] = given_up, taken_up
        told_until = np.minimum(self._expiry(name, told.arrival, calendar), earlier[told.product])
        shown = [(visits.arrival, visits.start, visits.weight), (told.arrival, told_until, told.weight)]
        profile, weight = self.survey.machines.get(name), coming.weight * ~wip.stays
        prompt = profile.promptness if profile else 1.0
        guessed = [
            _by_chance(wip, np.fmin(given_up, taken_up), weight * prompt, calendar),
            _by_chance(wip, given_up, weight * (1 - prompt), calendar),
        ]
        likely = ~wip.stays & (wip.chances[:, 0] >= LIKELY)
        return Flow(
            visits=visits,
            logged=_queue(shown),
            queue=_queue([*shown, *guessed]),
            waiting=told.followed_by(coming[likely]) if len(told) else coming[likely],
            given_up=np.r_[told_until, given_up[likely]],
            taken_up=np.r_[np.full(len(told), np.nan), taken_up[likely]],
        )

    def _held_while_silent(self, wip: Wip, history: History, calendar: Calendar) -> Wip:
        """Keep each chance as it was at its machine's last row, if that is one which works when it can.

        Such a machine may have broken down, and then its silence does not say that nothing is coming.
        """
        heard = np.full(len(wip.machines), np.inf)
        for number, name in enumerate(wip.machines):
            if name in self.survey.machines and self.survey.machines[name].promptness == 1:
                ends = history.machines[name].visits.end if name in history.machines else np.empty(0)
                heard[number] = np.fmax.reduce(ends, initial=history.first)
        return wip.held_from(np.where(wip.stays, np.inf, calendar.between(wip.since, heard[wip.machine])))

    def _unplaced(self, history: History, rows: Ints, since: Floats) -> tuple[Ints, Floats]:
        """Return the products that left a machine of which no route is known yet, and when."""
        routes, last = self.survey.routes, history.visits[rows]
        lost = routes.steps_of(last, history.pools.names) < 0
        if not routes.gaps:  # no product has been seen at two machines
            lost |= last.first
        if last.next_machine is not None:
            lost &= last.next_machine < 0
        return last.product[lost], since[lost]

    def _window_s(self, machine: str) -> float:
        profile = self.survey.machines.get(machine)
        return profile.limit.window_s if profile else HOUR

    def _expiry(self, machine: str, since: Floats, calendar: Calendar) -> Floats:
        return calendar.clock(calendar.working(since) + self.patience_s(machine))

    def _given_up(self, machine: str, visits: Visits, wip: Wip, calendar: Calendar) -> Floats:
        """Return the first of: patience is over, its chance is gone, and it has been passed over."""
        last_chance = len(AGES_S) - (wip.chances[:, ::-1] > 0).argmax(axis=1)
        patience_s = np.minimum(np.append(AGES_S, np.inf)[last_chance], self.patience_s(machine))
        expiry = calendar.clock(calendar.working(wip.since) + patience_s)
        profile = self.survey.machines.get(machine)
        if profile is None or not profile.in_turn or not len(wip):
            return expiry
        doubted = wip.chances[:, 0] < LIKELY
        slack_s = np.maximum(~doubted * self._window_s(machine) / 4, 2 * profile.overtaking_s)
        newest = np.maximum.accumulate(visits.arrival[~visits.first])
        overtaker = np.searchsorted(newest, wip.since + slack_s, "right")
        return np.asarray(np.minimum(expiry, np.append(visits.start[~visits.first], np.inf)[overtaker]))

    def _taken_up(self, machine: str, history: History, visits: Visits, wip: Wip, given_up: Floats) -> Floats:
        """Return when a machine that reports only finished work must have begun some of these; else NaN."""
        taken_up, profile = np.full(len(wip), np.nan), self.survey.machines.get(machine)
        if not len(wip) or self.reports_starts.get(machine):
            return taken_up
        room = max(round(profile.capacity), 1) if profile else 1
        freed = np.sort(np.r_[np.full(room, -np.inf), visits.end[~np.isnan(visits.end)]])[-room:]
        likely = wip.chances[:, 0] >= LIKELY
        free = freed[~np.isin(freed, wip.since[wip.stays & likely])]
        ready = wip.since + self._transfer_s(machine, history, wip)
        first = np.flatnonzero(likely & ~wip.stays & (given_up > freed[-1]))
        first = first[np.argsort(ready[first], kind="stable")][: len(free)]
        taken_up[first] = np.maximum(ready[first], free[: len(first)])
        if machine in history.machines and self.survey.observed_s >= DAY:
            hours = history.machines[machine].hours.week.calendar(history.last, history.last)
            taken_up[first] = hours.clock(hours.working(taken_up[first]))
        return taken_up

    def _transfer_s(self, machine: str, history: History, wip: Wip) -> Floats:
        norms, last = self.survey.norms.get(machine), history.visits[wip.row]
        transfers, meeting = norms.transfers if norms else (), partial(matches, history.products.attributes)
        taken = transfer_taken(transfers, last.pool, history.pools.names, meeting, last.product)
        return np.array([*(one.usual_s for one in transfers), 0.0])[taken]


def _by_chance(wip: Wip, until: Floats, weight: Floats, calendar: Calendar) -> Spans:
    """Return spans that add up to each product's weight times its chance, from its last end to `until`."""
    changes = np.diff(wip.chances, prepend=0, axis=1) * weight[:, None]
    row, age = np.nonzero(changes)
    later = calendar.clock(calendar.working(wip.since[row]) + AGES_S[age])
    return np.where(age > 0, later, wip.since[row]), until[row], changes[row, age]


def _queue(spans: list[Spans]) -> Queue:
    begin, end, weight = map(np.concatenate, zip(*spans, strict=True))
    return Queue.of_spans(*(column[begin < end] for column in (begin, end, weight)))


def _next_visits(visits: Visits, wip: Wip) -> Visits:
    """Return the visits, not yet started, that the products would make at these places."""
    last, unknown, no = visits[wip.row], np.full(len(wip), np.nan), np.zeros(len(wip), bool)
    blank = np.full(len(wip), -1)
    return replace(
        last,
        previous=wip.row,
        arrival=wip.since,
        start=unknown,
        end=unknown,
        first=no,
        estimated_start=no,
        estimated_end=no,
        overlap_s=np.zeros(len(wip)),
        operation=None
        if last.operation is None
        else pd.Categorical.from_codes(blank, dtype=last.operation.dtype),
        planned_s=None if last.planned_s is None else unknown,
    )
