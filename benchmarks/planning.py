"""Time `queuewatch flag`, `forecast` and `resequence` on a plan for the door line or the valve shop.

    python benchmarks/planning.py [--plant doors|valves] [--products N] [--runs 3]

Each time is a whole command, from starting Python to the JSON. A first run, which may have to
compile, is shown apart from the median of the others.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from simulator.analysis import analyze
from simulator.log import Log
from simulator.options import Options
from simulator.plant.doors import as_table, door_log, door_products
from simulator.plant.valves import ORDERS_A_DAY, valve_rows
from simulator.reading import read_log


def doors(folder: Path, products: int | None) -> Log:
    """Write a plan of doors, by default of 2,500, and return twenty days of the line."""
    as_table(door_products(products or 2500, seed=1)).to_csv(folder / "plan.csv", index=False)
    return door_log(days=20)


def valves(folder: Path, products: int | None) -> Log:
    """Write a plan of orders, by default of a week's, and return thirty weeks of the shop."""
    a_week = 5 * ORDERS_A_DAY
    products = products or a_week
    orders = valve_rows(weeks=1 + products // a_week, seed=1).drop_duplicates("order").head(products)
    orders.drop(columns=["machine", "start", "end", "due"]).to_csv(folder / "plan.csv", index=False)
    valve_rows(weeks=30).to_csv(folder / "log.csv", index=False)
    return read_log(folder / "log.csv").log


PLANTS = {"doors": doors, "valves": valves}


def timed(command: str, folder: Path, runs: int) -> Any:
    """Print how long a command takes on the plan, and return its JSON."""
    words = [sys.executable, "-m", "daemon", command, "plan.csv", "--model", "model.json", "--json", "-"]
    seconds = []
    for _ in range(1 + runs):
        begun = time.perf_counter()
        output = subprocess.run(words, cwd=folder, check=True, capture_output=True).stdout
        seconds.append(time.perf_counter() - begun)
    print(f"{command}: {statistics.median(seconds[1:]):.1f} s (first run {seconds[0]:.1f} s)")
    return json.loads(output)


def main() -> None:
    """Learn a model of the plant, and time each command with it."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--plant", choices=PLANTS, default="doors")
    parser.add_argument("--products", type=int, help="in the plan; by default 2,500 doors or 50 valve orders")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        log = PLANTS[args.plant](folder, args.products)
        (folder / "model.json").write_bytes(analyze(log, Options()).checked_model.to_json())
        print(f"  {len(timed('flag', folder, args.runs)['batches'])} batches")
        print(f"  {timed('forecast', folder, args.runs)['replications']} replications")
        proposal = timed("resequence", folder, args.runs)
    surges = proposal["surges"]
    wait_s = proposal["wait_s"]
    print(
        f"  {len(proposal['moves'])} moves take surges from {surges['before']:.1f} to {surges['after']:.1f}"
        f" and save {1 - wait_s['after'] / wait_s['before']:.0%} of the waiting, as simulated"
    )


if __name__ == "__main__":
    main()
