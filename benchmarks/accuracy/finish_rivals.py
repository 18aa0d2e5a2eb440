"""Plain ways to tell where an open order is and when it will be done, for `open_orders.py` to compare with.

They learn only from rows that had ended by the cut, but they are told which orders are still open.
"""

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

HOUR = pd.Timedelta(hours=1)
SNAPSHOT_EVERY = "11h"  # so that snapshots fall at all hours of the day


def rival_forecasts(past: pd.DataFrame, still_open: pd.Index, cut: pd.Timestamp) -> pd.DataFrame:
    """Return, for each open order, the usual next machine and two forecasts of its hours left."""
    finish = past.groupby("order")["end"].max().drop(still_open)
    attributes = _attributes(past)
    moments = pd.date_range(past["end"].min(), cut, freq=SNAPSHOT_EVERY)
    examples = pd.concat([_snapshot(past, finish, attributes, moment) for moment in moments])
    examples = examples.dropna(subset="left_h")
    now = _snapshot(past, finish, attributes, cut)
    medians_h = (
        examples.groupby("machine", observed=False)["left_h"].median().fillna(examples["left_h"].median())
    )
    boosting = HistGradientBoostingRegressor(loss="absolute_error", early_stopping=False, random_state=0)
    with threadpool_limits(1):  # on so few rows, threads only wait for each other
        boosting.fit(examples.drop(columns="left_h"), examples["left_h"])
        boosted_h = boosting.predict(now.drop(columns="left_h"))
    machine = now["machine"].astype(str)
    return pd.DataFrame(
        {
            "usual machine": machine.map(_usual_next(past)),
            "median": machine.map(medians_h),
            "boosting": boosted_h,
        }
    )


def _snapshot(
    past: pd.DataFrame, finish: pd.Series, attributes: pd.DataFrame, moment: pd.Timestamp
) -> pd.DataFrame:
    """Describe each order that was open at a moment. `left_h` is NaN if it is still open at the cut."""
    ended = past[past["end"] <= moment].groupby("order")
    orders = pd.DataFrame(
        {
            "machine": ended["machine"].last().astype(pd.CategoricalDtype(past["machine"].unique())),
            "rows": ended.size(),
            "machines": ended["machine"].nunique(),
            "age_h": (moment - ended["start"].min()) / HOUR,
            "silent_h": (moment - ended["end"].max()) / HOUR,
            "weekday": moment.weekday(),
            "hour": moment.hour,
        }
    )
    orders["left_h"] = (finish - moment) / HOUR
    orders = orders[~(orders["left_h"] <= 0)]
    alongside = orders.groupby("machine", observed=True)["rows"].transform("size")
    return orders.assign(alongside=alongside, open_orders=len(orders)).join(attributes)


def _attributes(past: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that do not vary within an order, as numbers or categories."""
    by_order = past.drop(columns=["machine", "start", "end"]).groupby("order")
    fixed = by_order.first().loc[:, (by_order.nunique(dropna=False) <= 1).all()]
    texts = fixed.columns.difference(fixed.select_dtypes("number").columns)
    return fixed.astype(dict.fromkeys(texts, "category"))


def _usual_next(past: pd.DataFrame) -> pd.Series:
    """Return, for each machine, the one that an order's next row was most often on."""
    following = past.groupby("order")["machine"].shift(-1).dropna()
    return following.groupby(past["machine"]).agg(lambda machines: machines.mode().iloc[0])
