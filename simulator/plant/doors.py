"""A door line with known causes of jams, for the demo and for tests.

Doors are cut, glued, milled, coated and packed; those in melamine need no coating. The line works
twelve hours a day and releases a door every 45 seconds, in batches of about a dozen.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.hours.shifts import Shifts
from simulator.log import Floats, Log, Products
from simulator.mining.findings import Slowdown
from simulator.model.plant import Mishap, Pace, Plant, Station, Timing, lognormal
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.journeys import draw_gaps
from simulator.plant.orders import Orders
from simulator.routing.routes import Routes, Way
from simulator.units import HOUR

MACHINES = ("cutting", "gluing", "milling", "coating", "packing")
SHIFTS = ("Mon-Fri 07:00-13:00", "Mon-Fri 13:00-19:00")
TAKT_S = 45
DOORS_A_DAY = 12 * HOUR // TAKT_S
FIRST_DAY = date(2026, 3, 2)

ARCHED_ASH = Slowdown(
    machine="milling", conditions=(Condition("wood", ("ash",)), Condition("window", ("arched",))), slowdown=6
)
WIDE_DOORS = Slowdown(machine="gluing", conditions=(Condition("width_mm", min=1100),), slowdown=5)
IVORY_AFTER_GRAPHITE = Slowdown(
    machine="coating",
    conditions=(Condition("shade", ("ivory",)),),
    after=(Condition("shade", ("graphite",)),),
    loses="setup",
    extra_setup_s=1500,
)
SLOW_KINDS = (ARCHED_ASH, WIDE_DOORS, IVORY_AFTER_GRAPHITE)

_CATALOGUE: dict[str, dict[Any, int]] = {  # each value with its share in percent
    "series": {"Alba": 30, "Brio": 25, "Corte": 20, "Duna": 15, "Elba": 10},
    "wood": {"spruce": 40, "birch": 25, "ash": 20, "cherry": 15},
    "window": {"solid": 50, "slit": 20, "square": 15, "arched": 15},
    "finish": {"gloss": 30, "matt": 35, "oiled": 15, "melamine": 20},
    "shade": {"ivory": 25, "sand": 25, "moss": 20, "clay": 18, "graphite": 12},
    "handle": {"lever": 60, "knob": 25, "bar": 15},
    "height_mm": {1985: 45, 2040: 30, 2110: 15, 2235: 10},
    "width_mm": {625: 12, 735: 25, 860: 40, 985: 20, 1110: 2, 1235: 1},
}


def door_plant(
    slow: Sequence[Slowdown] = SLOW_KINDS, timezone: str = "UTC", buffer: int | None = None
) -> Plant:
    """Return the door line, with these slow kinds of door. On a conveyor, `buffer` doors can wait."""

    def to(machine: str) -> tuple[Way, ...]:
        return (Way((), {machine: 1.0}),)

    after = {machine: to(following) for machine, following in pairwise(MACHINES)}
    after["milling"] += (Way((Condition("finish", ("melamine",)),), {"packing": 1.0}),)
    stations = {
        "cutting": Station(work_s=lognormal(18, 0.08), variation=lognormal(1, 0.15)),
        "gluing": _station(work_s=56, setup_s=30, servers=2),
        "milling": _station(work_s=27, setup_s=40),
        "coating": _station(work_s=31, setup_s=45),
        "packing": _station(work_s=22, setup_s=15),
    }
    stations |= {name: replace(stations[name], buffer=buffer) for name in MACHINES[1:]}
    pace = Pace(gap_s=(TAKT_S,), batch_gap_s=(TAKT_S,), stretch=90, rushes=Mishap(0.03, (0.4, 1.6)))
    return Plant(
        Shifts.parse(SHIFTS, timezone=timezone),
        Routes(MACHINES, to("cutting"), after),
        Timing(pace=pace, stations=stations),
        tuple(slow),
    )


def door_products(count: int, seed: int = 0, first_number: int = 1) -> Products:
    """Return a plan. The doors of a batch differ only in their swing, and it is numbered as its first."""
    rng = np.random.default_rng([seed, first_number])
    sizes = 2 + rng.negative_binomial(2, 1 / 6, count // 2 + 1)
    batch = np.repeat(np.arange(len(sizes)), sizes)[:count]
    columns = {"swing": rng.choice(["left", "right"], count)}
    for name, shares in _CATALOGUE.items():
        columns[name] = rng.choice(list(shares), len(sizes), p=np.array(list(shares.values())) / 100)[batch]
    attributes = pd.DataFrame(
        {name: pd.Categorical(v) if v.dtype.kind == "U" else v.astype(float) for name, v in columns.items()}
    )
    numbers = pd.Index(first_number + np.arange(count)).astype("str")
    batches: Any = "B" + numbers[np.searchsorted(batch, batch)]
    return Products("D" + numbers, attributes, pd.Categorical(batches))


def door_log(
    days: int,
    first_day: date = FIRST_DAY,
    seed: int = 0,
    slow: Sequence[Slowdown] = SLOW_KINDS,
    timezone: str = "UTC",
    disruptions: bool = True,
    buffer: int | None = None,
) -> Log:
    """Return the rows of `days` working days, in whole seconds and in the order in which they end.

    Releases stop a little early, so that the last doors are usually finished on the last day. A slow
    kind's `since` and `until` are honoured. `disruptions` are breakdowns, rushes and odd batches.

    >>> log = door_log(days=1)
    >>> log.machines
    ('cutting', 'gluing', 'milling', 'coating', 'packing')
    >>> str(as_tables(log)[0].loc[0, "start"])
    '2026-03-02 07:00:00'
    """
    plant = door_plant(slow, timezone, buffer)
    begin = pd.Timestamp(first_day, tz=timezone).timestamp()
    products = door_products(days * DOORS_A_DAY, seed)
    unplanned = Orders(plant, products, begin)
    rng = np.random.default_rng(seed)
    gaps = draw_gaps(plant.timing.pace, unplanned.batches.of_product, rng, disruptions)
    release = np.cumsum(gaps) - gaps[0]
    made = np.flatnonzero(release < days * DOORS_A_DAY * TAKT_S - HOUR / 2)
    orders = Orders(plant, replace(products, release=unplanned.clock(release)).take(made), begin)
    trace = simulate(orders, draw_times(orders, seed, disruptions))
    log = Log(
        products.take(made), MACHINES, trace.product, trace.machine, trace.start.round(), trace.end.round()
    )
    return log.take(np.argsort(log.end, kind="stable"))


def as_tables(log: Log, timezone: str = "UTC") -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows and the products as a factory exports them, in local time without an offset."""

    def local(times: Floats) -> pd.DatetimeIndex:
        return pd.to_datetime(times, unit="s", utc=True).tz_convert(timezone).tz_localize(None)

    rows = {"product": log.products.ids[log.product], "machine": np.array(log.machines)[log.machine]}
    return pd.DataFrame({**rows, "start": local(log.start), "end": local(log.end)}), as_table(log.products)


def as_table(products: Products) -> pd.DataFrame:
    """Return products as a products file or a plan holds them."""
    sizes = dict.fromkeys(products.attributes.select_dtypes(float), "Int64")
    return pd.DataFrame({"product": products.ids, "batch": products.batch}).join(
        products.attributes.astype(sizes)
    )


def _station(work_s: float, setup_s: float, servers: int = 1) -> Station:
    return Station(
        work_s=lognormal(work_s, 0.08),
        variation=lognormal(1, 0.15),
        servers=servers,
        setup_s=lognormal(setup_s, 0.2),
        breakdowns=Mishap(0.15 / DOORS_A_DAY, lognormal(HOUR / 2, 0.3)),
        odd_batches=Mishap(0.003, (2.5, 3.5)),
    )
