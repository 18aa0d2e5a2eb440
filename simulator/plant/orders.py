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
from simulator.plant.hours import OpenHours
from simulator.plant.underway import Underway
from simulator.routing.walks import Walker
from simulator.thresholds.plant import LONGEST_PAST_S, LONGEST_RUN_S
from simulator.units import DAY, WEEK


@dataclass(frozen=True)
class Orders:
    """A plant and its work: all that is the same in every replication.

    Releases are in the plant's working seconds from `begin`.
    """

    plant: Plant
    products: Products
    begin: float
    underway: Underway = field(default_factory=Underway)
    usual: int = 0  # the last so many products are no real ones, but stand for the work that usually arrives
    arriving: int = 0  # and so many of those are released in a replication

    @cached_property
    def batches(self) -> Batches:
        """The batches of the products."""
        return group_batches(self.products)

    @cached_property
    def batch_names(self) -> list[str]:
        """The name of each of `batches`."""
        return self.batches.names(self.products)

    @cached_property
    def quantity(self) -> Floats:
        """What each product counts for in a queue."""
        return self.products.quantities(self.plant.timing.quantity)

    @cached_property
    def standing_at(self) -> Ints:
        """For each row of `underway`, the position of its step; -1 if the plant has no such step."""
        return pd.Index(self.plant.routes.steps).get_indexer(pd.Index(self.underway.step))

    @property
    def real(self) -> int:
        """How many of the products are real. They come first."""
        return len(self.products) - self.usual

    @cached_property
    def hours(self) -> list[OpenHours]:
        """The hours of each machine. Those that work the same week share one."""
        weeks = [station.hours or self.plant.shifts for station in self.plant.stations]
        since = max(np.fmin.reduce(self.underway.arrival, initial=self.begin), self.begin - LONGEST_PAST_S)
        shared = {week: OpenHours(week, since) for week in set(weeks)}
        return [shared[week] for week in weeks]

    @cached_property
    def planned(self) -> Ints:
        """The products that are still to be released, in the order of their times, or else the plan's."""
        planned = np.flatnonzero(np.bincount(self.underway.product, minlength=self.real) == 0)
        if self.products.release is None:
            return planned
        release = pd.Series(self.products.release[planned]).ffill().fillna(-np.inf)
        return planned[np.argsort(release.to_numpy(), kind="stable")]

    @cached_property
    def due(self) -> Floats:
        """Each product's due time, or NaN. Where a plan names only days, it is the end of the day.

        That of a usual product is as if it were released at `begin`.
        """
        if self.products.due is None:
            return np.full(len(self.products), np.nan)
        due = pd.to_datetime(self.products.due[: self.real], unit="s", utc=True).dropna()
        local = due.tz_convert(self.plant.shifts.timezone).tz_localize(None)
        only_days = bool((local == local.normalize()).all())
        return self.products.due + DAY * only_days

    @cached_property
    def walker(self) -> Walker:
        """Sends these products along the plant's routes."""
        return Walker(self.plant.routes, self.products.attributes)

    @cached_property
    def meets(self) -> Callable[[tuple[Condition, ...]], Mask]:
        """Marks the products that meet some conditions, and remembers its answers."""
        return cache(partial(matches, self.products.attributes))

    @cached_property
    def step_factors(self) -> Floats:
        """How many times its machine's work each step takes."""
        stations = self.plant.timing.stations
        routes = self.plant.routes
        own = [stations[one.machine].operations.get(one.operation, 1.0) for one in routes.operations.values()]
        return np.concatenate([np.ones(len(routes.machines)), own])

    @cached_property
    def costs(self) -> list[Cost]:
        """What each product costs each machine. Rework is left to the routes."""
        plant = self.plant
        costs = []
        for name, station in zip(plant.machines, plant.stations, strict=True):
            slowdowns = [one for one in plant.slowdowns if one.machine == name]
            units = work_units(station, plant.timing, self.quantity, self.products.attributes)
            costs.append(cost_at(station, slowdowns, units, self._meets))
        return costs

    @cached_property
    def setup_groups(self) -> Ints:
        """Each product's group, which shares a set-up: its batch, cut where a changeover applies."""
        groups = self.batches.of_product.astype(np.int64)
        for changeover in chain(*(cost.changeovers for cost in self.costs)):
            groups = pd.factorize(4 * groups + 2 * changeover.to + changeover.after[:-1])[0]
        return groups

    def working(self, times: Floats) -> Floats:
        """Return clock times as working seconds from `begin`. A time in the past stays negative."""
        times = np.clip(times, self.begin - LONGEST_RUN_S, self.begin + LONGEST_RUN_S)
        earliest = np.fmin.reduce(times, axis=None, initial=self.begin)
        latest = np.fmax.reduce(times, axis=None, initial=self.begin)
        return self._calendar(self.begin - earliest, latest - self.begin).between(self.begin, times)

    def clock(self, seconds: Floats) -> Floats:
        """Return working seconds from `begin` as clock times. Past `LONGEST_RUN_S`, shifts are ignored."""
        needed_s = float(seconds.max(initial=0))
        ahead_s = float(WEEK)
        calendar = self._calendar(0, ahead_s)
        while ahead_s <= LONGEST_RUN_S and calendar.between(self.begin, self.begin + ahead_s) <= needed_s:
            ahead_s *= 2
            calendar = self._calendar(0, ahead_s)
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
            first = self.begin - weeks[0] * WEEK
            last = self.begin + weeks[1] * WEEK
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
