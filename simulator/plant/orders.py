"""The work that a plant is given: products, where they stand, and which slowdowns they will meet."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.flow.batches import Batches, group_batches
from simulator.hours.calendar import Calendar
from simulator.log import Floats, Ints, Mask, Products
from simulator.mining.findings import Slowdown
from simulator.model.costs import Cost, cost_at, work_units
from simulator.model.plant import Plant
from simulator.plant.hours import LONGEST_S, OpenHours
from simulator.plant.underway import Underway
from simulator.routing.walks import Walker
from simulator.units import DAY, WEEK

_PAST_S = 8 * WEEK  # a job that began longer ago is taken to have begun then


@dataclass(frozen=True)
class Orders:
    """What is the same in every replication. Releases are in the plant's working seconds from `begin`."""

    plant: Plant
    products: Products
    begin: float
    underway: Underway = field(default_factory=Underway)
    usual: int = 0  # the last so many products are no real ones, but stand for the work that usually arrives
    arriving: int = 0  # and so many of those are released in a replication

    @cached_property
    def batches(self) -> Batches:
        return group_batches(self.products)

    @cached_property
    def quantity(self) -> Floats:
        return self.products.quantities(self.plant.timing.quantity)

    @cached_property
    def standing_at(self) -> Ints:
        """For each row of `underway`, the position of its step; -1 if the plant has no such step."""
        return pd.Index(self.plant.routes.steps).get_indexer(pd.Index(self.underway.step))

    @property
    def real(self) -> int:
        return len(self.products) - self.usual

    @cached_property
    def hours(self) -> list[OpenHours]:
        """Of each machine. Those that work the same week share one."""
        weeks = [station.hours or self.plant.shifts for station in self.plant.stations]
        since = max(np.fmin.reduce(self.underway.arrival, initial=self.begin), self.begin - _PAST_S)
        shared = {week: OpenHours(week, since) for week in set(weeks)}
        return [shared[week] for week in weeks]

    @cached_property
    def planned(self) -> Ints:
        """The products that are still to be released, in the order of their times, or else the plan's."""
        planned = np.setdiff1d(np.arange(self.real), self.underway.product)
        if self.products.release is None:
            return planned
        release = pd.Series(self.products.release[planned]).ffill().fillna(-np.inf)
        return planned[np.argsort(release.to_numpy(), kind="stable")]

    @cached_property
    def due(self) -> Floats:
        """In clock time, or NaN. Where a plan names only days, a product is due by the end of its day.

        That of a usual product is as if it were released at `begin`.
        """
        if self.products.due is None:
            return np.full(len(self.products), np.nan)
        zone = self.plant.shifts.timezone
        due = (
            pd.to_datetime(self.products.due[: self.real], unit="s", utc=True)
            .tz_convert(zone)
            .tz_localize(None)
            .dropna()
        )
        return self.products.due + DAY * bool((due == due.normalize()).all())

    @cached_property
    def walker(self) -> Walker:
        return Walker(self.plant.routes, self.products.attributes)

    @cached_property
    def meets(self) -> Callable[[tuple[Condition, ...]], Mask]:
        """Marks the products that meet some conditions, and remembers its answers."""
        return cache(partial(matches, self.products.attributes))

    @cached_property
    def step_factors(self) -> Floats:
        """How many times its machine's work each step takes."""
        stations, routes = self.plant.timing.stations, self.plant.routes
        own = [stations[one.machine].operations.get(one.operation, 1.0) for one in routes.operations.values()]
        return np.concatenate([np.ones(len(routes.machines)), own])

    @cached_property
    def costs(self) -> list[Cost]:
        """What each product costs each machine. Rework is left to the routes."""
        plant, attributes = self.plant, self.products.attributes
        return [
            cost_at(
                station,
                [one for one in plant.slowdowns if one.machine == name],
                work_units(station, plant.timing, self.quantity, attributes),
                self._meets,
            )
            for name, station in zip(plant.machines, plant.stations, strict=True)
        ]

    @cached_property
    def lots(self) -> Ints:
        """Each product's batch, in parts where a changeover tells its products apart."""
        lots = self.batches.of_product.astype(np.int64)
        for changeover in chain(*(cost.changeovers for cost in self.costs)):
            lots = pd.factorize(4 * lots + 2 * changeover.to + changeover.after[:-1])[0]
        return lots

    def working(self, times: Floats) -> Floats:
        """Return clock times as working seconds from `begin`. A time in the past stays negative."""
        times = np.clip(times, self.begin - LONGEST_S, self.begin + LONGEST_S)
        earliest, latest = (
            np.fmin.reduce(times, axis=None, initial=self.begin),
            np.fmax.reduce(times, axis=None, initial=self.begin),
        )
        return self._calendar(self.begin - earliest, latest - self.begin).between(self.begin, times)

    def clock(self, seconds: Floats) -> Floats:
        """Undo `working` for times from `begin` on. Past `LONGEST_S`, shifts are ignored."""
        needed, ahead_s = float(seconds.max(initial=0)), float(WEEK)
        while (calendar := self._calendar(0, ahead_s)).between(self.begin, self.begin + ahead_s) <= needed:
            if ahead_s > LONGEST_S:
                break
            ahead_s *= 2
        return calendar.clock(calendar.working(self.begin) + seconds)

    @cached_property
    def planned_release(self) -> Floats:
        """The release of each planned product where the plan names one, and otherwise NaN."""
        if self.products.release is None:
            return np.full(len(self.planned), np.nan)
        return np.maximum(self.working(self.products.release[self.planned]), 0)

    def _calendar(self, back_s: float, ahead_s: float) -> Calendar:
        weeks = (int(back_s // WEEK), int(ahead_s // WEEK))  # a calendar reaches a week further
        if weeks not in self._calendars:
            first, last = self.begin - weeks[0] * WEEK, self.begin + weeks[1] * WEEK
            self._calendars[weeks] = self.plant.shifts.calendar(first, last)
        return self._calendars[weeks]

    @cached_property
    def _calendars(self) -> dict[tuple[int, int], Calendar]:
        return {}

    def _meets(self, slowdown: Slowdown, conditions: tuple[Condition, ...]) -> Floats:
        met = self.meets(conditions)
        if self.products.release is not None:
            met = met & slowdown.holds_at(np.fmax(self.products.release, self.begin))
        return met.astype(float)
