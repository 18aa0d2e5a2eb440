"""The circumstances in which a plan is simulated, and the outcome of playing it once."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta

import numpy as np

from simulator.errors import InputError
from simulator.flagging.flags import flag_batches
from simulator.flow.queues import Queue
from simulator.hours.shifts import Shifts
from simulator.log import Floats, Ints, Products
from simulator.methods import METHODS
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.model.plant import Plant
from simulator.plant.draws import Draws, draw_times
from simulator.plant.engine import Trace, simulate
from simulator.plant.orders import LONGEST_S, Orders, Underway
from simulator.surges.detector import Limit, Surge, SurgeDetector
from simulator.units import HOUR, WEEK
from simulator.wording import counted, duration, listed, moment

MOST_PRODUCTS = 200_000
_FEWEST_REPLICATIONS, _MOST_REPLICATIONS = 5, 100
_NIGHT_S = 3 * HOUR  # a shorter stop is a break


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """By default the plant is as learnt, starts empty, and has no bad luck."""

    start: float | None = None  # unset: the plan's first release, or the first shift after the history
    underway: Underway = field(default_factory=Underway)  # as at `start`
    more_servers: tuple[str, ...] = ()  # one more at each machine, for each time that it is named
    fixed: tuple[str, ...] = ()  # ids of findings that are taken to be gone
    disruptions: bool = False  # breakdowns, rushes, and batches that are slow for no known reason
    seed: int = 0

    def orders(self, plan: Products, model: Model) -> Orders:
        if len(plan) > MOST_PRODUCTS:
            raise InputError(
                f"the plan has {len(plan):,} products, and at most {MOST_PRODUCTS:,} are simulated; "
                "give it a few days at a time"
            )
        start = self.start
        if start is None and plan.release is not None and not np.isnan(plan.release).all():
            start = float(np.nanmin(plan.release))
        start = _next_morning(model.shifts, model.last) if start is None else start
        return Orders(self._changed(model), plan, start, self.underway)

    def replications(self, orders: Orders, visits: int, series: int = 0) -> Iterator[Draws]:
        """Yield as many replications as make about so many `visits`. Each `series` has its own draws."""
        first = draw_times(orders, (self.seed, series, 0), self.disruptions)
        yield first
        count = np.clip(visits // max(len(first.product), 1), _FEWEST_REPLICATIONS, _MOST_REPLICATIONS)
        for number in range(1, count):
            yield draw_times(orders, (self.seed, series, number), self.disruptions)

    def _changed(self, model: Model) -> Plant:
        plant = model.plant
        stations, ids = dict(plant.timing.stations), [finding.id for finding in model.found]
        for name in self.more_servers:
            if name not in stations:
                raise InputError(f"the model has no machine {name!r}; it has {listed(stations)}")
            stations[name] = replace(stations[name], servers=stations[name].servers + 1)
        for id in self.fixed:
            if id not in ids:
                raise InputError(f"the model has no finding {id!r}; it has {listed(ids) or 'none'}")
        left = tuple(
            one for one in plant.slowdowns if not (isinstance(one, Finding) and one.id in self.fixed)
        )
        return replace(plant, timing=replace(plant.timing, stations=stations), slowdowns=left)


@dataclass(frozen=True)
class Outcome:
    trace: Trace
    queues: list[Queue]  # by machine
    surges: list[list[Surge]]  # by machine: those that start after the run does
    finish: Floats  # by product
    late_s: Floats  # by batch: clock seconds by which its latest product misses its due time


def play(orders: Orders, draws: Draws, model: Model, order: Ints | None = None) -> Outcome:
    trace = simulate(orders, draws, order)
    if trace.end.max(initial=0) > orders.begin + LONGEST_S:
        week = duration(model.shifts.weekly_s)
        raise InputError(
            f"the plan would take over two years at {week} of work a week; "
            "check its releases and quantities, or set the shifts when making the model"
        )
    queues, finish = trace.queues(orders), trace.finish(len(orders.products))
    surges = [
        _surges(name, queue, model.machines[name].limit, orders)
        for name, queue in zip(orders.plant.machines, queues, strict=True)
    ]
    late_s = np.zeros(len(orders.batches))
    np.fmax.at(late_s, orders.batches.of_product, finish - orders.due)
    return Outcome(trace, queues, surges, finish, late_s)


def caveats(plan: Products, model: Model) -> tuple[str, ...]:
    """Say how far to trust a simulation of this plan."""
    notes = [_trust_in_words(model)]
    if caveat := METHODS[model.method].simulation_caveat:
        notes.append(caveat)
    elif unknown := [flag.batch for flag in flag_batches(plan, model) if flag.unseen or flag.blank]:
        notes.append(f"Blank or unseen values may hide a slowdown in {listed(unknown, 5)}.")
    return tuple(notes)


def _trust_in_words(model: Model) -> str:
    if model.trust is None:
        return "The model has not been checked against recent days, so take these figures as a rough guide."
    errors = (
        f"Replaying its last {counted(model.trust.days, 'working day')}, peak queues were usually off by "
        f"{model.trust.peak_error:.0%} and times through the plant by {model.trust.lead_time_error:.0%}."
    )
    return {
        "good": f"The model fits the log well. {errors}",
        "fair": f"The model fits the log only roughly. {errors}",
        "poor": f"The model fits the log badly: do not plan by these figures. {errors}",
    }[model.trust.fit]


def _surges(machine: str, queue: Queue, limit: Limit, orders: Orders) -> list[Surge]:
    """Growth is counted from the queue as it was before the run, so a standing queue is no surge."""
    if not len(queue.times):
        return []
    level = Queue(np.array([orders.begin - 2.0 * limit.window_s]), queue.at([orders.begin]))
    past = orders.underway.queues.get(machine, level if len(orders.underway.product) else None)
    if past is not None:
        before = past.times < orders.begin
        queue = Queue(np.r_[past.times[before], queue.times], np.r_[past.levels[before], queue.levels])
    surges = SurgeDetector(machine, limit).update(queue, queue.times[-1] + 2 * limit.window_s)
    return [surge for surge in surges if surge.start >= orders.begin]


def _next_morning(shifts: Shifts, after: float) -> float:
    """Return when work next resumes after a night, or the next midnight in a plant that has none."""
    calendar = shifts.calendar(after, after + WEEK)
    closed = calendar.closed
    mornings = closed.end[(closed.lengths >= _NIGHT_S) & (closed.end > after)]
    if len(mornings):
        return float(mornings[0])
    today = moment(after, shifts.timezone)
    return datetime.combine(today.date() + timedelta(days=1), time(), today.tzinfo).timestamp()
