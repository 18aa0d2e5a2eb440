"""Measure where `forecast --log` places the open orders, and the error of its finish times.

    python benchmarks/accuracy/open_orders.py [LOG]

The log is cut at random moments between 40% and 75% of its rows, and the command gets the rows that had
ended. Without a LOG, each trial is a new gear shop and a new valve shop.

An order is open if it has rows on both sides of the cut, and is done when its last row ends. It waits if
none of its rows is running, and is placed rightly at the machine or pool of its next row. An order that the
forecast leaves out counts as misplaced, and as done at the cut. In a real log, an order that outlasts the
log seems to be done too early.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from finish_rivals import HOUR, rival_forecasts
from trial import add_columns_option, parser, queuewatch, read_real_log, seeds

from simulator.plant.valves import valve_rows
from tests.support.job_shop import Shop

QUANTILES = ["p10", "p50", "p90"]


def gear_shop(seed: int) -> pd.DataFrame:
    minutes = {"hob": 180, "deburr": 80, "check": 40}  # busy enough for queues
    return Shop(120, seed, minutes, breakdowns=(("deburr", 30, 1), ("hob A", 95, 2))).run()[0]


def valve_shop(seed: int) -> pd.DataFrame:
    return valve_rows(weeks=24, seed=seed)


def our_forecast(past: pd.DataFrame, cut: pd.Timestamp, seed: int) -> pd.DataFrame:
    """Return each order's machine, and the quantiles of its hours left."""
    products = queuewatch("forecast", "--log", past, "--no-advice", "--seed", seed)["products"]
    orders = pd.DataFrame({one["product"]: {"placed": one["machine"], **one["finish"]} for one in products}).T
    for quantile in QUANTILES:
        orders[quantile] = (pd.to_datetime(orders[quantile]).dt.tz_localize(None) - cut) / HOUR
    return orders


def open_orders(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Cut the log, and return a row for each open order: the truth, and every forecast."""
    rows = rows.astype({"order": str}).sort_values("end", kind="stable")
    cut = rows["end"].quantile(np.random.default_rng(seed).uniform(0.4, 0.75), interpolation="lower")
    past = rows[rows["end"] <= cut]
    later = (
        rows[(rows["end"] > cut) & rows["order"].isin(past["order"])].sort_values("start").groupby("order")
    )
    orders = pd.DataFrame(
        {
            "next machine": later["machine"].first(),
            "waits": later["start"].min() > cut,
            "left_h": (later["end"].max() - cut) / HOUR,
        }
    )
    orders = orders.join([our_forecast(past, cut, seed), rival_forecasts(past, orders.index, cut)]).loc[
        orders.index
    ]
    hours = [*QUANTILES, "median", "boosting"]
    orders[hours] = orders[hours].fillna(0).clip(lower=0)
    machines = queuewatch("analyze", past)["machines"]
    pools = {member: one["machine"] for one in machines for member in one["members"]}
    return orders.replace({"next machine": pools, "usual machine": pools})


def scores(orders: pd.DataFrame) -> dict[str, str]:
    waiting = orders[orders["waits"].astype(bool)]
    left_h = orders["left_h"]

    def placed(column: str) -> str:
        return f"{(waiting[column] == waiting['next machine']).mean():.0%}"

    def error(column: str) -> str:
        return f"{(orders[column] - left_h).abs().mean():.1f} h"

    return {
        "Open orders": str(len(orders)),
        "Waiting orders": str(len(waiting)),
        "  placed rightly": placed("placed"),
        "  by the usual next machine": placed("usual machine"),
        "Mean time left": f"{left_h.mean():.1f} h",
        "  our mean error": error("p50"),
        "  median by last machine": error("median"),
        "  gradient boosting": error("boosting"),
        "Done within p10 to p90": f"{left_h.between(orders['p10'], orders['p90']).mean():.0%}",
    }


if __name__ == "__main__":
    options = parser(__doc__, trials=8)
    options.add_argument("log", nargs="?", type=Path, metavar="LOG", help="a CSV file")
    add_columns_option(options)
    arguments = options.parse_args()
    shops = {"gear shop": gear_shop, "valve shop": valve_shop}
    if arguments.log:
        shops = {arguments.log.name: lambda _: read_real_log(arguments.log, arguments.columns)}
    results = {
        name: scores(
            pd.concat([open_orders(shop(seed), seed) for seed in seeds(arguments)], ignore_index=True)
        )
        for name, shop in shops.items()
    }
    print(pd.DataFrame(results).to_string())
