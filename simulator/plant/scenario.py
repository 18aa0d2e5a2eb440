"""The circumstances in which a plan is simulated, and the outcome of playing it once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import reduce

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
from simulator.plant.engine import simulate
from simulator.plant.hours import LONGEST_S
from simulator.plant.mix import with_usual_work
from simulator.plant.orders import Orders
from simulator.plant.remedies import with_another_server, without_slowdown
from simulator.plant.trace import Trace
from simulator.plant.underway import Underway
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
    usual_work: bool = False  # there is no plan, and new work arrives as it has lately
    more_servers: tuple[str, ...] = ()  # one more at each machine, for each time that it is named
    fixed: tuple[str, ...] = ()  # findings that are taken to be gone; a part of a name will do for both
    disruptions: bool = False  # breakdowns, rushes, and batches that are slow for no known reason
    seed: int = 0

    def orders(self, plan: Products, model: Model, usual_for_s: float | None = None) -> Orders:
        """`plan` holds the products under way too. Usual work arrives for a lead time, unless told."""
        if len(plan) > MOST_PRODUCTS:
            raise InputError(
                f"the plan has {len(plan):,} products, and at most {MOST_PRODUCTS:,} are simulated; "
                "give it a few days at a time"
            )
        start = self.start
        if start is None and plan.release is not None and not np.isnan(plan.release).all():
            start = float(np.nanmin(plan.release))
        start = _next_morning(model.shifts, model.last) if start is None else start
        plant = self._changed(model)
        if self.usual_work:
            return with_usual_work(plant, plan, start, self.underway, usual_for_s or plant.timing.mix.lead_s)
        return Orders(plant, plan, start, self.underway)

    def replications(self, orders: Orders, visits: int, series: int = 0) -> Iterator[Draws]:
        """Yield as many replications as make about so many `visits`. Each `series` has its own draws."""
        first = draw_times(orders, (self.seed, series, 0), self.disruptions)
        yield first
        count = np.clip(visits // max(len(first.product), 1), _FEWEST_REPLICATIONS, _MOST_REPLICATIONS)
        for number in range(1, count):
            yield draw_times(orders, (self.seed, series, number), self.disruptions)

    def changes(self, model: Model) -> list[str]:
        """Say in words how the plant is changed."""
        servers = (f"another server at {name}" for name in self._servers(model))
        return [*servers, *(f"finding {one.id} at {one.machine} mended" for one in self._findings(model))]

    def _changed(self, model: Model) -> Plant:
        plant = reduce(with_another_server, self._servers(model), model.plant)
        return reduce(without_slowdown, self._findings(model), plant)

    def _servers(self, model: Model) -> list[str]:
        names = {name: (name, *model.members(name)) for name in model.timing.stations}
        return [_meant(part, names, "machine") for part in self.more_servers]

    def _findings(self, model: Model) -> list[Finding]:
        by_id = {one.id: one for one in model.found}
        names = {id: (id, f"{one.machine} {one.described()}") for id, one in by_id.items()}
        return [by_id[id] for id in dict.fromkeys(_meant(part, names, "finding") for part in self.fixed)]


def _meant(part: str, names: Mapping[str, Sequence[str]], thing: str) -> str:
    """Return the one thing that has this name, or else a name with this part.

    >>> _meant("mill", {"saw": ["saw"], "Milling 2": ["Milling 2"]}, "machine")
    'Milling 2'
    """
    wanted = part.strip().casefold()
    exact = [key for key, own in names.items() if wanted in map(str.casefold, own)]
    found = exact or [
        key for key, own in names.items() if wanted and any(wanted in one.casefold() for one in own)
    ]
    if part in names or len(found) == 1:
        return part if part in names else found[0]
    if found:
        raise InputError(f"{part!r} fits more than one {thing}: {listed(found)}; give more of its name")
    raise InputError(f"the model has no {thing} {part!r}; it has {listed(names) or 'none'}")


@dataclass(frozen=True)
class Outcome:
    trace: Trace
    queues: list[Queue]  # by machine
    surges: list[list[Surge]]  # by machine: those that start after the run does
    finish: Floats  # by real product
    late_s: Floats  # by batch: clock seconds by which its latest product misses its due time


def play(orders: Orders, draws: Draws, model: Model, order: Ints | None = None) -> Outcome:
    trace = simulate(orders, draws, order)
    if trace.end.max(initial=0) > orders.begin + LONGEST_S and len(orders.planned):
        week = duration(model.shifts.weekly_s)
        raise InputError(
            f"the plan would take over two years at {week} of work a week; "
            "check its releases and quantities, or set the shifts when making the model"
        )
    queues, finish = trace.queues(orders), trace.finish(len(orders.products))[: orders.real]
    surges = [
        _surges(name, queue, model.machines[name].limit, orders)
        for name, queue in zip(orders.plant.machines, queues, strict=True)
    ]
    late_s = np.zeros(len(orders.batches))
    np.fmax.at(late_s, orders.batches.of_product[: orders.real], finish - orders.due[: orders.real])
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
        f"On the last {counted(model.trust.days, 'working day')}, peak queues were usually off by "
        f"{model.trust.peak_error:.0%} and times through the plant by {model.trust.lead_time_error:.0%}."
    )
    return {
        "good": f"The model fits the log well. {errors}",
        "fair": f"The model fits the log only roughly. {errors}",
        "poor": f"The model fits the log badly: do not plan by its queues. {errors}",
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
