"""Write a simulated plant's events.csv, products.csv and plan.csv, for the speed benchmarks.

    python benchmarks/plants.py PLANT FOLDER [--times 10]

`doors` is the door line, and `conveyor` the same line with room for ten doors between machines. `valves` is
the valve shop. `wide` is a job shop with 200 machines, 60 attributes and five planted causes.
"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from rulemine import Condition
from simulator.hours.shifts import Shifts
from simulator.log import Log, Products
from simulator.mining.findings import Slowdown
from simulator.model.plant import Pace, Plant, Station, Timing, spread_of
from simulator.plant.doors import as_tables, door_log
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.plant.valves import valve_rows
from simulator.routing.routes import Routes, Way

PLANTS = ("doors", "conveyor", "valves", "wide")


def wide_shop(orders: int, machines: int = 200, families: int = 120) -> Log:
    """Each family of parts has its own route of eight machines, and each order is one row a machine."""
    rng = np.random.default_rng(0)
    names = tuple(f"machine {number:03}" for number in range(machines))
    columns = {"family": rng.integers(0, families, orders)}
    columns |= {f"option {i}": rng.integers(0, 2 + i * i // 20, orders) for i in range(49)}
    attributes = pd.DataFrame(
        {name: pd.Categorical("v" + codes.astype(str)) for name, codes in columns.items()}
    )
    attributes = attributes.assign(
        **{f"size {i}": rng.integers(10, 500, orders).astype(float) for i in range(10)}
    )
    first, after, visitors = [], dict.fromkeys(names, ()), dict.fromkeys(names, 0)
    for family in range(families):
        route, own = rng.choice(names, 8, replace=False).tolist(), (Condition("family", (f"v{family}",)),)
        first.append(Way(own, {route[0]: 1.0}))
        for here, there in pairwise(route):
            after[here] += (Way(own, {there: 1.0}),)
        visitors |= {name: visitors[name] + 1 for name in route}
    gap_s, spread = 240, spread_of(rng.lognormal(0, 0.4, 999))
    stations = {
        name: Station(work_s=(0.55 * gap_s * families / max(n, 1),), variation=spread)
        for name, n in visitors.items()
    }
    slow = tuple(
        Slowdown(machine=name, conditions=(Condition(f"option {12 + i}", ("v1",)),), slowdown=6)
        for i, name in enumerate(sorted(names, key=visitors.__getitem__)[-5:])
    )
    timing = Timing(pace=Pace(gap_s=(gap_s,), batch_gap_s=(gap_s,)), stations=stations)
    plant = Plant(Shifts.parse(["Mon-Fri 06:00-22:00"]), Routes(names, tuple(first), after), timing, slow)
    ids = "O" + pd.RangeIndex(orders).astype("str")
    products = Products(ids, attributes, pd.Categorical(ids))
    planned = Orders(plant, products, pd.Timestamp("2026-01-05", tz="UTC").timestamp())
    trace = simulate(planned, draw_times(planned, 0, False))
    return Log(products, names, trace.product, trace.machine, trace.start.round(), trace.end.round())


def tables(plant: str, times: int) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """Return a plant's rows and products, and how many products it makes in a day."""
    if plant == "valves":
        rows = valve_rows(weeks=26 * times)
        described = rows.drop(columns=["machine", "start", "end"]).drop_duplicates("order")
        return rows[["order", "machine", "start", "end"]], described, 15
    if plant == "wide":
        return *as_tables(wide_shop(orders=6_000 * times)), 240
    return *as_tables(door_log(days=25 * times, buffer=10 if plant == "conveyor" else None)), 900


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("plant", choices=PLANTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=1, help="make the history this many times as long")
    args = parser.parse_args()
    events, products, a_day = tables(args.plant, args.times)
    args.folder.mkdir(parents=True, exist_ok=True)
    events.to_csv(args.folder / "events.csv", index=False)
    products.to_csv(args.folder / "products.csv", index=False)
    products.tail(a_day).to_csv(args.folder / "plan.csv", index=False)


if __name__ == "__main__":
    main()
