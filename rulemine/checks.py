"""What the library asks of its arguments."""

from numbers import Integral, Real

import pandas as pd


def check_share(name: str, value: float, *, zero: bool = False) -> None:
    """Raise ValueError unless the value is above 0 and at most 1. With `zero`, 0 passes too."""
    if isinstance(value, Real) and (0 < value <= 1 or (zero and value == 0)):
        return
    valid = "from 0 to 1" if zero else "above 0 and at most 1"
    raise ValueError(f"{name} is {value!r}; it must be {valid}, such as 0.2 for 20%")


def check_whole(name: str, value: int | None) -> None:
    """Raise ValueError unless the value is None or a whole number of at least 1."""
    if value is not None and not (isinstance(value, Integral) and value >= 1):
        raise ValueError(f"{name} is {value!r}; it must be a whole number of at least 1")


def named(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with its column names as text, as conditions have them."""
    if not isinstance(table, pd.DataFrame):
        raise ValueError(
            f"expected a pandas DataFrame, got {type(table).__name__}; "
            "rulemine.from_transactions makes one from lists of items"
        )
    given = table.columns.tolist()
    names = list(map(str, given))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(f"the table has several columns named {twice!r}; give each its own name")
    return table if names == given else table.set_axis(names, axis=1)
