"""Measure whether `compare` finds a change in a simulated job shop, and stays quiet without one.

    python benchmarks/accuracy/shop_changes.py

Each shop has twelve weeks on each side of the date, from which one step is faster. A faster step also changes
waits, so a change in a wait counts as false only where nothing changed.
"""

import pandas as pd
from trial import parser, queuewatch, seeds

from tests.support.job_shop import DAY, MONDAY, ROUTE, Shop

CHANGED_ON_DAY = 84
SAVINGS = (0.25, 0.1, 0)  # shares of the step's time


def tally(saving: float, seed: int) -> dict[str, bool]:
    faster = ROUTE[seed % len(ROUTE)]

    def slow(step: str, job: dict) -> float:
        return 1 - saving if step == faster and shop.env.now >= CHANGED_ON_DAY * DAY else 1

    shop = Shop(days=120, seed=seed, slow=slow)
    date = (MONDAY + pd.Timedelta(days=CHANGED_ON_DAY)).date()
    changes = queuewatch("compare", shop.run()[0], "--at", date)["changes"]
    if not saving:
        return {"found": False, "with a false change": bool(changes)}
    times = [one for one in changes if one["measure"] != "wait"]
    right = [
        one
        for one in times
        if (one["machine"], one["measure"]) == (faster, "piece") and one["after"] < one["before"]
    ]
    return {"found": bool(right), "with a false change": len(times) > len(right)}


if __name__ == "__main__":
    arguments = parser(__doc__, trials=60).parse_args()
    shops = {
        f"{saving:.0%} off": pd.DataFrame(tally(saving, seed) for seed in seeds(arguments)).sum()
        for saving in SAVINGS
    }
    print(f"Of {arguments.trials} shops each:")
    print(pd.DataFrame(shops).T.to_string())
