"""The live queue of one machine: who is presumed to wait there, to be in work, and to be gone."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from rulemine.conditions import matches
from simulator.accounts.transfers import transfer_taken
from simulator.flow.queues import Queue
from simulator.flow.visits import Visits
from simulator.history import History
from simulator.hours.calendar import Calendar
from simulator.live.flows import Flow, Presumed
from simulator.log import Floats
from simulator.model.survey import Survey
from simulator.routing.wip import AGES_S, Wip
from simulator.thresholds.live import (
    HOURS_KNOWN_AFTER_S,
    LIKELY_PLACE_CHANCE,
    OVERTAKING_MARGIN,
    SAME_TIME_SHARE,
)


class _Spans(NamedTuple):
    """Some waits, as they count in a queue."""

    begin: Floats
    end: Floats
    weight: Floats


@dataclass(frozen=True)
class LiveMachine:
    """A machine of some recent rows. It need not have any of them, nor be known to the survey."""

    name: str
    history: History
    survey: Survey
    calendar: Calendar  # the plant's, as far ahead as any product is waited for
    patience_s: float
    reports_starts: bool

    @property
    def visits(self) -> Visits:
        """Those that have started here."""
        machine = self.history.machines.get(self.name)
        return machine.visits if machine else self.history.visits[:0]

    def expiry(self, since: Floats) -> Floats:
        """Return when products that were last heard of at these times are given up here."""
        return self.calendar.clock(self.calendar.working(since) + self.patience_s)

    def presume(self, wip: Wip, given_up_before: Floats) -> Presumed:
        """Return what becomes of the products that may be here. `given_up_before` is by product."""
        given_up = np.minimum(given_up_before[self.history.visits.product[wip.row]], self._given_up(wip))
        return Presumed(wip, given_up, self._taken_up(wip, given_up))

    def flow(self, presumed: Presumed, given_up_before: Floats) -> Flow:
        """Return its visits and queues, given what `presume` made of the products that may be here."""
        wip = presumed.wip
        visits = self.visits
        machine = self.history.machines.get(self.name)
        arrived = machine.waiting if machine else visits
        arrived_until = np.minimum(self.expiry(arrived.arrival), given_up_before[arrived.product])
        logged = [
            _Spans(visits.arrival, visits.start, visits.weight),
            _Spans(arrived.arrival, arrived_until, arrived.weight),
        ]
        coming = _next_visits(self.history.visits, wip)
        weight = coming.weight * ~wip.stays
        profile = self.survey.machines.get(self.name)
        prompt = profile.promptness if profile else 1.0
        guessed = [
            self._by_chance(wip, np.fmin(presumed.given_up, presumed.taken_up), weight * prompt),
            self._by_chance(wip, presumed.given_up, weight * (1 - prompt)),
        ]
        likely = ~wip.stays & (wip.chances[:, 0] >= LIKELY_PLACE_CHANCE)
        return Flow(
            visits=visits,
            logged=_queue(logged),
            queue=_queue([*logged, *guessed]),
            waiting=arrived.followed_by(coming[likely]) if len(arrived) else coming[likely],
            given_up=np.r_[arrived_until, presumed.given_up[likely]],
            taken_up=np.r_[np.full(len(arrived), np.nan), presumed.taken_up[likely]],
        )

    def _given_up(self, wip: Wip) -> Floats:
        """Return the first of: patience is over, its chance is gone, and it has been passed over."""
        last_chance = len(AGES_S) - (wip.chances[:, ::-1] > 0).argmax(axis=1)
        patience_s = np.minimum(np.append(AGES_S, np.inf)[last_chance], self.patience_s)
        expiry = self.calendar.clock(self.calendar.working(wip.since) + patience_s)
        profile = self.survey.machines.get(self.name)
        if profile is None or not profile.in_turn or not len(wip):
            return expiry
        likely = wip.chances[:, 0] >= LIKELY_PLACE_CHANCE
        slack_s = np.maximum(
            likely * SAME_TIME_SHARE * profile.limit.window_s, OVERTAKING_MARGIN * profile.overtaking_s
        )
        queued = ~self.visits.first
        newest_taken = np.maximum.accumulate(self.visits.arrival[queued])
        overtaker = np.searchsorted(newest_taken, wip.since + slack_s, "right")
        return np.asarray(np.minimum(expiry, np.append(self.visits.start[queued], np.inf)[overtaker]))

    def _taken_up(self, wip: Wip, given_up: Floats) -> Floats:
        """Return when a machine that reports only finished work must have begun some of these; else NaN."""
        taken_up = np.full(len(wip), np.nan)
        if not len(wip) or self.reports_starts:
            return taken_up
        profile = self.survey.machines.get(self.name)
        room = max(round(profile.capacity), 1) if profile else 1
        ends = self.visits.end
        freed = np.sort(np.r_[np.full(room, -np.inf), ends[~np.isnan(ends)]])[-room:]
        likely = wip.chances[:, 0] >= LIKELY_PLACE_CHANCE
        free = freed[~np.isin(freed, wip.since[wip.stays & likely])]
        ready = wip.since + self._transfer_s(wip)
        waiting = np.flatnonzero(likely & ~wip.stays & (given_up > freed[-1]))
        first = waiting[np.argsort(ready[waiting], kind="stable")][: len(free)]
        taken_up[first] = np.maximum(ready[first], free[: len(first)])
        machine = self.history.machines.get(self.name)
        if machine and self.survey.observed_s >= HOURS_KNOWN_AFTER_S:
            hours = machine.hours.week.calendar(self.history.last, self.history.last)
            taken_up[first] = hours.clock(hours.working(taken_up[first]))
        return taken_up

    def _transfer_s(self, wip: Wip) -> Floats:
        """Return the usual time that each product takes to come here."""
        history = self.history
        norms = self.survey.norms.get(self.name)
        transfers = norms.transfers if norms else ()
        meeting = partial(matches, history.products.attributes)
        source = history.visits.pool[wip.row]
        taken = transfer_taken(
            transfers, source, history.pools.names, meeting, history.visits.product[wip.row]
        )
        return np.array([*(one.usual_s for one in transfers), 0.0])[taken]

    def _by_chance(self, wip: Wip, until: Floats, weight: Floats) -> _Spans:
        """Return spans that add up to each product's weight times its chance, until these times."""
        changes = np.diff(wip.chances, prepend=0, axis=1) * weight[:, None]
        row, age = np.nonzero(changes)
        later = self.calendar.clock(self.calendar.working(wip.since[row]) + AGES_S[age])
        return _Spans(np.where(age > 0, later, wip.since[row]), until[row], changes[row, age])


def _queue(spans: list[_Spans]) -> Queue:
    begin, end, weight = map(np.concatenate, zip(*spans, strict=True))
    lasts = begin < end
    return Queue.of_spans(begin[lasts], end[lasts], weight[lasts])


def _next_visits(visits: Visits, wip: Wip) -> Visits:
    """Return the visits, not yet started, that the products would make at these places."""
    last = visits[wip.row]
    unknown = np.full(len(wip), np.nan)
    no = np.zeros(len(wip), bool)
    operation = None
    if last.operation is not None:
        operation = pd.Categorical.from_codes(np.full(len(wip), -1), dtype=last.operation.dtype)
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
        operation=operation,
        planned_s=None if last.planned_s is None else unknown,
    )
