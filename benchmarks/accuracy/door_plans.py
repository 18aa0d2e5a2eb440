"""Measure the error of `forecast`, and what `resequence` saves, on simulated door lines.

    python benchmarks/accuracy/door_plans.py

A model is learnt from 20 days, and given a plan of two days. The plan is then run in the true plant, as it
stands and in its new order. As in a forecast without `--disruptions`, nothing breaks down.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from trial import parser, queuewatch, seeds

from simulator.log import Products
from simulator.plant.doors import (
    DOORS_A_DAY,
    MACHINES,
    as_table,
    as_tables,
    door_log,
    door_plant,
    door_products,
)
from simulator.plant.draws import draw_times
from simulator.plant.engine import simulate
from simulator.plant.orders import Orders
from simulator.surges.detector import Limit, SurgeDetector

START = "2026-04-06T07:00"
TRUE_RUNS = 10  # of each order of a plan


def true_runs(plan: Products, limits: dict[str, Limit], seed: int) -> pd.DataFrame:
    """Return a row for each run and machine: its peak queue, its surges and its waiting."""
    orders = Orders(door_plant(), plan, pd.Timestamp(START, tz="UTC").timestamp())
    rows = []
    for run in range(TRUE_RUNS):
        trace = simulate(orders, draw_times(orders, (seed, 1, run)))  # not the forecast's own draws
        for number, queue in enumerate(trace.queues()):
            name = MACHINES[number]
            surges = SurgeDetector(name, limits[name]).update(queue, trace.end.max() + limits[name].window_s)
            wait_s = trace.wait_s[trace.machine == number].sum()
            rows.append({"machine": name, "peak": queue.peak, "surges": len(surges), "wait_s": wait_s})
    return pd.DataFrame(rows)


def outcomes(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the true runs of a plan with the forecast beside them, and those of its new order."""
    rows, products = as_tables(door_log(days=20, seed=seed))
    plan = door_products(2 * DOORS_A_DAY, seed, first_number=100_000)
    with TemporaryDirectory() as folder:
        model = Path(folder) / "model.json"
        learnt = queuewatch("analyze", rows, "--products", products, "--model", model)
        forecast = queuewatch("forecast", as_table(plan), "--model", model, "--start", START)
        proposal = queuewatch("resequence", as_table(plan), "--model", model, "--start", START)
    limits = {one["machine"]: Limit(one["threshold"], one["window_s"]) for one in learnt["machines"]}
    peaks = pd.DataFrame({one["machine"]: one["peak_queue"] for one in forecast["machines"]}).T
    reordered = plan.take(plan.ids.get_indexer(proposal["order"]))
    return true_runs(plan, limits, seed).join(peaks, on="machine"), true_runs(reordered, limits, seed)


if __name__ == "__main__":
    arguments = parser(__doc__, trials=6).parse_args()
    planned, reordered = map(pd.concat, zip(*map(outcomes, seeds(arguments)), strict=True))
    error = np.abs(planned["p50"] - planned["peak"]).sum() / planned["peak"].sum()
    within = planned["peak"].between(planned["p10"], planned["p90"]).mean()
    runs = arguments.trials * TRUE_RUNS
    print(f"Peak queues: off by {error:.0%}, and {within:.0%} within p10 to p90")
    before, after = (one["surges"].sum() / runs for one in (planned, reordered))
    print(f"Surges a plan: {before:.1f}, and {after:.1f} in its new order")
    print(f"Waiting saved: {1 - reordered['wait_s'].sum() / planned['wait_s'].sum():.0%}")
