"""Time each command, from starting Python to its last line, on plants of several shapes.

    python benchmarks/commands.py [--only week year shop] [--keep FOLDER]

`week` and `year` are the door line. `shop` is a year of a job shop with 200 machines, 60 attributes and
five planted causes. The first figure is a run with nothing compiled yet.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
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
from simulator.routing.routes import Routes, Way

LOG = "events.csv --products products.csv"
COMMANDS = (
    f"init {LOG} --out plant.toml",
    f"analyze {LOG}",
    f"analyze {LOG} --model model.json --report report.html",
    f"analyze {LOG} --method classic",
    "flag plan.csv --model model.json",
    "forecast plan.csv --model model.json",
    "resequence plan.csv --model model.json",
    "review --model model.json",
    "rules products.csv --min-support 0.1",
    f"backtest {LOG}",
)


def job_shop(orders: int = 60_000, machines: int = 200, families: int = 120) -> Log:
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


PLANTS = {"week": lambda: door_log(5), "year": lambda: door_log(250), "shop": job_shop}


def write(log: Log, folder: Path) -> None:
    folder.mkdir(parents=True)
    events, products = as_tables(log)
    events.to_csv(folder / "events.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)
    products.tail(900 if len(log.machines) < 10 else 240).to_csv(folder / "plan.csv", index=False)
    print(f"{folder.name}: {len(events):,} rows, {len(products):,} products, {len(log.machines)} machines")


def run(command: str, folder: Path, **environment: str) -> None:
    begun = time.perf_counter()
    words = [sys.executable, "-m", "daemon", *command.split()]
    with (folder / "said.txt").open("a") as said:
        child = subprocess.Popen(words, cwd=folder, env=os.environ | environment, stdout=said, stderr=said)
        _, status, usage = os.wait4(child.pid, 0)
    cost = f"{time.perf_counter() - begun:6.2f} s {usage.ru_maxrss / 1e6:5.2f} GB"
    print(cost, command.replace(LOG, "LOG"), "FAILED" * bool(status), *environment, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=PLANTS, default=list(PLANTS))
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="keep the inputs and what was printed here"
    )
    parser.add_argument("--write", choices=PLANTS, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.write:
        write(PLANTS[args.write](), args.keep / args.write)
        return
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only:
            folder = (args.keep or Path(scratch)) / name
            if (
                not folder.exists()
            ):  # in a process of its own, as a child's peak memory starts at its parent's
                subprocess.run(
                    [sys.executable, __file__, "--write", name, "--keep", folder.parent], check=True
                )
            (folder / "plant.toml").unlink(missing_ok=True)
            if name == args.only[0]:
                run(COMMANDS[1], folder, NUMBA_CACHE_DIR=f"{scratch}/cache")
                run("--help", folder)
            for command in COMMANDS:
                run(command, folder)


if __name__ == "__main__":
    main()
