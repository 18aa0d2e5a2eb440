"""The demo's two plants as the files that a factory would export. They are the same on every day."""

import pandas as pd

from simulator.plant.doors import DOORS_A_DAY, as_table, as_tables, door_log, door_products
from simulator.plant.valves import FIRST_DAY, valve_rows

_DOOR_DAYS = 17
_FIRST_PLANNED_DOOR = 20_001  # beyond the doors of the log
_SHOP_WEEKS = 20
_SHOP_EXPORTED_AFTER = pd.Timedelta(weeks=16, days=2, hours=13)  # while orders are still open


def door_files() -> dict[str, pd.DataFrame]:
    """Return, by file name, the door line's log, its products and the next shift's plan."""
    events, products = as_tables(door_log(_DOOR_DAYS))
    plan = as_table(door_products(DOORS_A_DAY // 2, first_number=_FIRST_PLANNED_DOOR))
    next_morning = events["start"].min() + pd.offsets.BusinessDay(_DOOR_DAYS)
    plan.loc[0, "release"] = next_morning  # the other doors follow at the usual pace
    return {"events.csv": events, "products.csv": products, "plan.csv": plan}


def shop_files() -> dict[str, pd.DataFrame]:
    """Return, by file name, the valve shop's log, which also holds each order's attributes and due date."""
    rows = valve_rows(_SHOP_WEEKS)
    exported_at = pd.Timestamp(FIRST_DAY) + _SHOP_EXPORTED_AFTER
    return {"shop.csv": rows[rows["end"] <= exported_at]}
