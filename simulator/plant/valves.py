"""A job shop with known causes, for the demo and for tests.

It makes valves, flanges and manifolds to order. Zinc-plated ones go out for two days before their test, and a
manifold is tested twice. The test bench works one shift, and most other machines two.
"""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from simulator.hours.shifts import Shifts
from simulator.log import Products
from simulator.mining.findings import Slowdown
from simulator.model.plant import Away, DispatchRule, Mishap, Pace, Plant, Sizing, Station, Timing, lognormal
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.trace import Trace
from simulator.routing.routes import Routes, Way
from simulator.units import DAY, HOUR, MINUTE

ORDERS_A_DAY = 10
FIRST_DAY = date(2026, 3, 2)
ONE_SHIFT, TWO_SHIFTS = (Shifts.parse([f"Mon-Fri 07:00-{end}:00"]) for end in (15, 23))
DUPLEX = Slowdown(machine="lathes", conditions=(Condition("alloy", ("duplex",)),), slowdown=2.5)
BY_DUE_DATE = DispatchRule("due", first=Condition("service", ("express",)))

_CATALOGUE = {  # each value with its share in percent
    "article": {"valve": 45, "flange": 35, "manifold": 20},
    "alloy": {"carbon steel": 45, "bronze": 20, "316L": 23, "duplex": 12},
    "coating": {"bare": 50, "painted": 25, "zinc": 25},
    "service": {"standard": 88, "express": 12},
}
_TYPICAL = 20  # pieces in an order


def valve_plant() -> Plant:
    """Return the valve shop, in which duplex steel is slow on the lathes."""

    def way(to: str, article: str | None = None, *been: Condition) -> Way:
        return Way((Condition("article", (article,)),) if article else (), {to: 1.0}, been)

    after = {
        "saw": (way("lathes"), way("mill", "manifold")),
        "lathes": (way("mill"), way("test bench", "flange")),
        "mill": (way("test bench"),),
        "welding": (way("test bench"),),
        "test bench": (way("packing"), way("welding", "manifold", Condition("welding", max=0))),
    }
    zinc = (Condition("coating", ("zinc",)),)
    plating = tuple(Away(source, zinc, lognormal(2 * DAY, 0.08)) for source in ("lathes", "mill"))
    stations = {
        "saw": _station(22),
        "lathes": _station(145, servers=2, rule=BY_DUE_DATE),
        "mill": _station(80, rule=BY_DUE_DATE),
        "welding": _station(95, hours=ONE_SHIFT),
        "test bench": _station(27, hours=ONE_SHIFT, rule=BY_DUE_DATE, transfers=plating),
        "packing": _station(18, hours=ONE_SHIFT),
    }
    pace = Pace(gap_s=(0.0,), batch_gap_s=lognormal(0.7 * 16 * HOUR / ORDERS_A_DAY, 0.85))
    timing = Timing(pace=pace, stations=stations, sized_by="quantity")
    return Plant(TWO_SHIFTS, Routes(tuple(stations), (way("saw"),), after), timing, (DUPLEX,))


def valve_rows(
    weeks: int, first_day: date = FIRST_DAY, seed: int = 0, plant: Plant | None = None
) -> pd.DataFrame:
    """Return the log of the orders of so many weeks, as a shop exports it: a row for each job and day.

    >>> valve_rows(weeks=1).columns.tolist()[:4]
    ['order', 'machine', 'start', 'end']
    """
    plant = plant or valve_plant()
    begin = pd.Timestamp(first_day, tz="UTC").timestamp()
    rng = np.random.default_rng(seed)
    count = weeks * 5 * ORDERS_A_DAY
    orders = Orders(plant, _valve_orders(count, rng), begin)
    draws = draw_times(orders, seed, disruptions=True)
    due = (orders.clock(draws.release) // DAY + rng.integers(1, 10, count)) * DAY
    orders = replace(orders, products=replace(orders.products, due=due))
    rows = _daily_reports(simulate(orders, draws))
    described = orders.products.attributes.astype({"quantity": int})
    described["due"] = pd.to_datetime(due, unit="s").date
    times = {name: pd.to_datetime(rows[name].round(), unit="s") for name in ("start", "end")}
    rows.insert(0, "order", orders.products.ids[rows["place"]])
    return rows.assign(**times).join(described, on="place").drop(columns="place")


def _daily_reports(trace: Trace) -> pd.DataFrame:
    """Return a row for each visit and each of its machine's working days, in the order in which they end."""
    parts = []
    for number, name in enumerate(trace.orders.plant.machines):
        here = np.flatnonzero(trace.machine == number)
        hours = trace.orders.hours[number].calendar(trace.end.max()).open
        visit, start, end = hours.cut(trace.start[here], trace.end[here])
        place = trace.product[here[visit]]
        parts.append(pd.DataFrame({"place": place, "machine": name, "start": start, "end": end}))
    return pd.concat(parts).sort_values("end", kind="stable", ignore_index=True)


def _valve_orders(count: int, rng: np.random.Generator) -> Products:
    columns = {
        name: pd.Categorical(rng.choice(list(shares), count, p=np.array(list(shares.values())) / 100))
        for name, shares in _CATALOGUE.items()
    }
    quantity = np.ceil(rng.lognormal(np.log(_TYPICAL), 0.6, count))
    ids = "V" + pd.Index(1001 + np.arange(count)).astype("str")
    return Products(
        ids,
        pd.DataFrame(columns).assign(quantity=quantity),
        pd.Categorical(ids.to_numpy(object)),
        sized_by="quantity",
    )


def _station(
    minutes: float,
    servers: int = 1,
    hours: Shifts = TWO_SHIFTS,
    rule: DispatchRule | None = None,
    transfers: tuple[Away, ...] = (),
) -> Station:
    return Station(
        work_s=(minutes * MINUTE,),
        variation=lognormal(1, 0.25),
        sizing=Sizing(0.25, 0.75 / _TYPICAL, _TYPICAL),
        servers=servers,
        hours=hours,
        rule=rule or DispatchRule(),
        transfers=transfers,
        away_s=lognormal(25 * MINUTE, 0.2),
        breakdowns=Mishap(0.003, lognormal(6 * HOUR, 0.4)),
    )
