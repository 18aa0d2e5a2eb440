"""Cutting numeric columns into ranges."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rulemine.arrays import Floats, Ints
from rulemine.checks import check_whole, named
from rulemine.conditions import Condition
from rulemine.entropy import entropy_edges
from rulemine.thresholds import BINS

Bins = Mapping[str, Sequence[Condition]]
Binning = Literal["width", "depth", "supervised"]


def learn_bins(
    table: pd.DataFrame, bins: int = BINS, method: Binning = "width", target: ArrayLike | None = None
) -> dict[str, tuple[Condition, ...]]:
    """Cut each numeric column into at most `bins` ranges of equal width, of equal depth, or by `target`.

    The ranges span the values seen, with no gap and no overlap. Each cut is moved to midway between the
    values on either side of it, so no range is empty and no value seen lies on an edge.

    >>> [str(bin) for bin in learn_bins(pd.DataFrame({"width": [800, 800, 900, None]}))["width"]]
    ['width is 800 to 850', 'width is 850 to 900']
    """
    check_whole("bins", bins)
    if method not in ("width", "depth", "supervised"):
        raise ValueError(f"method is {method!r}; it must be 'width', 'depth' or 'supervised'")
    if (method == "supervised") != (target is not None):
        raise ValueError("supervised bins need a target, and the other methods take none")
    labels = None if target is None else pd.factorize(np.asarray(target))[0]
    if labels is not None and len(labels) != len(table):
        raise ValueError(f"the target has {len(labels)} values for {len(table)} rows")
    return {
        str(name): _cut(str(name), column.to_numpy(float, na_value=np.nan), bins, method, labels)
        for name, column in named(table).items()
        if pd.api.types.is_any_real_numeric_dtype(column)
    }


def resolve_bins(table: pd.DataFrame, bins: int | Bins | None) -> Bins:
    """Return the bins that a `bins` argument stands for: none, so many of equal width, or those given."""
    if not isinstance(bins, Mapping):
        return {} if bins is None else learn_bins(table, bins)
    for name in bins:
        if name in table and not pd.api.types.is_any_real_numeric_dtype(table[name]) and table[name].count():
            raise ValueError(f"column {name!r} holds {table[name].dtype}, but its bins need numbers")
    return bins


def outside(table: pd.DataFrame, bins: Bins) -> pd.DataFrame:
    """Return, for each binned column, which rows have a value beyond the range that was learnt."""
    table = named(table)
    beyond = {name: table[name].notna().to_numpy(copy=True) for name in bins if name in table}
    for name, rows in beyond.items():
        for condition in bins[name]:
            rows &= ~condition.matches(table)
    return pd.DataFrame(beyond, index=table.index)


def _cut(
    name: str, numbers: Floats, bins: int, method: Binning, labels: Ints | None
) -> tuple[Condition, ...]:
    """Return the ranges of one column."""
    known = np.isfinite(numbers)
    values = np.sort(pd.unique(numbers[known]))
    if not len(values):
        return ()
    if labels is not None:
        known &= labels >= 0
        edges = entropy_edges(numbers[known], labels[known], bins)
    elif method == "depth":
        edges = _depth_edges(numbers[known], bins)
    else:
        edges = np.linspace(values[0], values[-1], bins + 1)[1:-1]
    above = np.unique(np.searchsorted(values, edges, "right"))
    cuts = [_between(values[at - 1], values[at]) for at in above if 0 < at < len(values)]
    lows = [values[0], *np.nextafter(cuts, np.inf)]
    return tuple(
        Condition(name, min=float(low), max=float(high))
        for low, high in zip(lows, [*cuts, values[-1]], strict=True)
    )


def _between(low: float, high: float) -> float:
    """Return the middle, without the noise of binary fractions."""
    middle = float(f"{low / 2 + high / 2:.12g}")
    return middle if low < middle < high else low


def _depth_edges(numbers: Floats, bins: int) -> Floats:
    """Cut where the share of rows below comes nearest to each quantile, so that ties cannot swallow a cut."""
    values, counts = np.unique(numbers, return_counts=True)
    below = np.cumsum(counts)[:-1] / len(numbers)
    if not len(below):
        return values[:0]
    return values[[np.abs(below - step / bins).argmin() for step in range(1, bins)]]
