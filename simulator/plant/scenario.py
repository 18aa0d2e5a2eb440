"""The circumstances in which a plan is simulated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from functools import reduce

import numpy as np

from simulator.errors import InputError
from simulator.hours.shifts import Shifts
from simulator.log import Products
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.model.plant import Plant
from simulator.plant.draws import Draws, draw_times
from simulator.plant.mix import with_usual_work
from simulator.plant.orders import Orders
from simulator.plant.remedies import with_another_server, without_slowdown
from simulator.plant.underway import Underway
from simulator.thresholds.plant import FEWEST_REPLICATIONS, MOST_PRODUCTS, MOST_REPLICATIONS, NIGHT_S
from simulator.units import WEEK
from simulator.wording import listed, moment


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """How a plan is simulated. By default the plant is as learnt, starts empty, and has no bad luck."""

    start: float | None = None  # unset: the plan's first release, or the first shift after the history
    underway: Underway = field(default_factory=Underway)  # as at `start`
    usual_work: bool = False  # there is no plan, and new work arrives as it has lately
    more_servers: tuple[str, ...] = ()  # one more at each machine, for each time that it is named
    fixed: tuple[str, ...] = ()  # findings that are taken to be gone; a part of a name will do for both
    disruptions: bool = False  # breakdowns, rushes, and batches that are slow for no known reason
    seed: int = 0

    def orders(self, plan: Products, model: Model, usual_for_s: float | None = None) -> Orders:
        """Return the work to simulate, in the plant as this scenario changes it.

        `plan` holds the products under way too. Usual work arrives for a lead time, or for `usual_for_s`.
        """
        if len(plan) > MOST_PRODUCTS:
            raise InputError(
                f"the plan has {len(plan):,} products, and at most {MOST_PRODUCTS:,} are simulated; "
                "give it a few days at a time"
            )
        start = self._start(plan, model)
        plant = self._changed(model)
        if self.usual_work:
            return with_usual_work(plant, plan, start, self.underway, usual_for_s or plant.timing.mix.lead_s)
        return Orders(plant, plan, start, self.underway)

    def replications(self, orders: Orders, visits: int, fewest: int = FEWEST_REPLICATIONS) -> Iterator[Draws]:
        """Yield the draws of as many replications as make about so many `visits`."""
        draws = draw_times(orders, (self.seed, 0, 0), self.disruptions)
        count = np.clip(visits // max(len(draws.product), 1), fewest, MOST_REPLICATIONS)
        yield draws
        del draws  # those of a large plant are not to be held twice
        for number in range(1, count):
            yield draw_times(orders, (self.seed, 0, number), self.disruptions)

    def changes(self, model: Model) -> list[str]:
        """Say in words how the plant is changed."""
        servers = (f"another server at {name}" for name in self._servers(model))
        return [*servers, *(f"finding {one.id} at {one.machine} mended" for one in self._findings(model))]

    def _start(self, plan: Products, model: Model) -> float:
        if self.start is not None:
            return self.start
        if plan.release is not None and not np.isnan(plan.release).all():
            return float(np.nanmin(plan.release))
        return _next_morning(model.shifts, model.last)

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
    if part in names:
        return part
    wanted = part.strip().casefold()
    found = [key for key, own in names.items() if wanted in map(str.casefold, own)]
    if wanted and not found:
        found = [key for key, own in names.items() if any(wanted in one.casefold() for one in own)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(f"{part!r} fits more than one {thing}: {listed(found)}; give more of its name")
    raise InputError(f"the model has no {thing} {part!r}; it has {listed(names) or 'none'}")


def _next_morning(shifts: Shifts, after: float) -> float:
    """Return when work next resumes after a night, or the next midnight in a plant that has none."""
    closed = shifts.calendar(after, after + WEEK).closed
    mornings = closed.end[(closed.lengths >= NIGHT_S) & (closed.end > after)]
    if len(mornings):
        return float(mornings[0])
    today = moment(after, shifts.timezone)
    return datetime.combine(today.date() + timedelta(days=1), time(), today.tzinfo).timestamp()
