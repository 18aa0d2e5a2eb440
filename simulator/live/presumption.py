"""The live queues of a plant, with the products that are presumed to wait."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.flow.queues import Queue
from simulator.history import History
from simulator.hours.calendar import Calendar
from simulator.live.flows import Flow, LivePlant, Presumed
from simulator.live.machines import LiveMachine
from simulator.log import Floats, Ints, Log
from simulator.model.survey import Survey
from simulator.options import Options
from simulator.routing.gaps import patience_s
from simulator.routing.wip import Wip, last_visits, locate
from simulator.thresholds.live import DEFAULT_WINDOW_S, PATIENCE_WINDOWS

_CLOCK_REACH = 5  # times some working time: a calendar of this length holds it even with one shift


@dataclass(frozen=True)
class Presumption:
    """Presumes where the products wait that have ended one row and begun no other.

    A product is given up after a machine's patience, or once the machine has clearly passed it over.
    Otherwise scrap and skipped steps would pile up as a queue that nobody can see.
    """

    survey: Survey
    options: Options
    pool_of: Mapping[str, str]  # for every machine
    reports_starts: Mapping[str, bool]  # for every pool: does it send a row when work begins?
    drop_after_s: float | None = None

    @classmethod
    def for_history(cls, history: History, survey: Survey, options: Options) -> Self:
        """Return the presumption for a whole log. A machine with unfinished work reports its starts."""
        starts = {name: bool(np.isnan(one.visits.end).any()) for name, one in history.machines.items()}
        return cls(survey, options, survey.pool_of, starts)

    def latest_expiry(self, since: float) -> float:
        """Return when a product that was last heard of at `since` is given up, wherever it waits."""
        longest_s = self._longest_patience_s()
        calendar = self.survey.shifts.calendar(since, since + _CLOCK_REACH * longest_s)
        return float(calendar.clock(calendar.working(since) + longest_s))

    def earliest_waiting(self, now: float) -> float:
        """Return the time before which any product that was last heard of then has been given up."""
        longest_s = self._longest_patience_s()
        calendar = self.survey.shifts.calendar(now - _CLOCK_REACH * longest_s, now)
        return float(calendar.clock(calendar.working(now) - longest_s))

    def apply(self, log: Log | History, given_up: Floats | None = None, since: float = -np.inf) -> LivePlant:
        """Work out the queues, presuming nothing of the products that were last heard of before `since`.

        `given_up` holds the `until` of an earlier call, or infinity, as a log may be a mere window.
        """
        history = log if isinstance(log, History) else self.survey.window(log, self.options)
        given_up = np.full(len(history.products), np.inf) if given_up is None else given_up
        calendar = self.survey.shifts.calendar(history.first, self.latest_expiry(history.last))
        last = last_visits(history, since=since)
        wip = locate(history, self.survey.routes, last, self.survey.in_turn, self.pool_of)
        wip = self._held_while_silent(wip, history, calendar)
        wip = wip[np.lexsort((history.visits.product[wip.row], wip.since))]
        flows, presumed, until = self._flows(history, wip, given_up, calendar)
        lost, left_at = self._unplaced(history, *last)
        expiry = np.minimum(calendar.clock(calendar.working(left_at) + self._patience_s("")), given_up[lost])
        np.maximum.at(until, lost, expiry)
        return LivePlant(flows, until, history, presumed, Queue.of_spans(left_at, expiry, np.ones(len(lost))))

    def _flows(
        self, history: History, wip: Wip, given_up: Floats, calendar: Calendar
    ) -> tuple[dict[str, Flow], Presumed, Floats]:
        """Return each machine's flow, what is presumed of `wip`, and when each product is given up."""
        flows = {}
        presumed = Presumed(wip, np.empty(len(wip)), np.empty(len(wip)))
        until = np.full(len(history.products), -np.inf)
        rows_at = {wip.machines[one]: np.flatnonzero(wip.machine == one) for one in np.unique(wip.machine)}
        for name in sorted({*history.machines, *rows_at}):
            reports_starts = self.reports_starts.get(name, False)
            machine = LiveMachine(
                name, history, self.survey, calendar, self._patience_s(name), reports_starts
            )
            rows = rows_at.get(name, np.empty(0, np.intp))
            here = machine.presume(wip[rows], given_up)
            presumed.given_up[rows] = here.given_up
            presumed.taken_up[rows] = here.taken_up
            flows[name] = flow = machine.flow(here, given_up)
            in_work = np.isnan(flow.visits.end)
            np.maximum.at(until, flow.visits.product[in_work], machine.expiry(flow.visits.start[in_work]))
            np.maximum.at(until, flow.waiting.product, flow.given_up)
        np.maximum.at(until, history.visits.product[wip.row], presumed.given_up)
        return flows, presumed, until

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
        routes = self.survey.routes
        last = history.visits[rows]
        lost = routes.steps_of(last, history.pools.names) < 0
        if not routes.gaps:  # no product has been seen at two machines
            lost |= last.first
        if last.next_machine is not None:
            lost &= last.next_machine < 0
        return last.product[lost], since[lost]

    def _patience_s(self, machine: str) -> float:
        """Return the working time after which a product that never showed there is given up."""
        profile = self.survey.machines.get(machine)
        window_s = profile.limit.window_s if profile else DEFAULT_WINDOW_S
        learnt_s = patience_s(self.survey.routes.gaps.get(machine))
        return self.drop_after_s or max(learnt_s, PATIENCE_WINDOWS * window_s)

    def _longest_patience_s(self) -> float:
        return max(map(self._patience_s, self.reports_starts), default=0)
