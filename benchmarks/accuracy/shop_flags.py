"""Backtest the flags in simulated job shops where one alloy or steel is slow.

    python benchmarks/accuracy/shop_flags.py

Each order is judged by a model of the rows before it. A flag is right if, in the analysis of the whole log,
its order lost the most time ahead of a surge. The other orders of a slow kind therefore count as false
alarms.
"""

import pandas as pd
from trial import parser, queuewatch, seeds

from simulator.plant.valves import valve_rows
from tests.support.job_shop import Shop


def gear_shop(seed: int) -> pd.DataFrame:
    def slow(step: str, job: dict) -> float:
        return 5 if step == "deburr" and job["steel"] == "42CrMo4" and job["treatment"] != "none" else 1

    return Shop(days=200, seed=seed, slow=slow).run()[0]


def valve_shop(seed: int) -> pd.DataFrame:
    return valve_rows(weeks=40, seed=seed)


def tally(rows: pd.DataFrame) -> dict[str, int]:
    result = queuewatch("backtest", rows, "--every", "28d")
    score = result["methods"]["default"]
    return {
        "orders": result["batches"],
        "started a surge": result["jamming"],
        "flagged": score["flagged"],
        "right": score["right"],
    }


if __name__ == "__main__":
    arguments = parser(__doc__, trials=10).parse_args()
    totals = pd.DataFrame(
        {
            shop.__name__: pd.DataFrame(tally(shop(seed)) for seed in seeds(arguments)).sum()
            for shop in (gear_shop, valve_shop)
        }
    ).T
    totals["precision"] = totals["right"] / totals["flagged"]
    totals["recall"] = totals["right"] / totals["started a surge"]
    print(totals.round(2).to_string())
