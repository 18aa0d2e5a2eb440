"""Cutting numeric columns into ranges."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rulemine.checks import check_whole, named
from rulemine.conditions import Condition

Bins = Mapping[str, Sequence[Condition]]
Binning = Literal["width", "depth", "supervised"]
Floats = NDArray[np.float64]


def learn_bins(
    table: pd.DataFrame, bins: int = 5, method: Binning = "width", target: ArrayLike | None = None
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


def resolve(table: pd.DataFrame, bins: int | Bins | None) -> Bins:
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
    name: str, numbers: Floats, bins: int, method: Binning, labels: NDArray[np.intp] | None
) -> tuple[Condition, ...]:
    known = np.isfinite(numbers)
    values = np.sort(pd.unique(numbers[known]))
    if not len(values):
        return ()
    if labels is not None:
        known &= labels >= 0
        edges = _entropy_edges(numbers[known], labels[known], bins)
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


def _entropy_edges(numbers: Floats, labels: NDArray[np.intp], bins: int) -> Floats:
    """Make the most informative cuts first, for as long as each pays for itself (Fayyad and Irani 1993)."""
    values, codes = np.unique(numbers, return_inverse=True)
    tally = np.zeros((len(values), labels.max(initial=0) + 1))
    np.add.at(tally, (codes, labels), 1)
    parts, cuts = {(0, len(values)): _best_split(tally)}, list[int]()
    while len(cuts) < bins - 1:
        start, end = max(parts, key=parts.__getitem__)
        gain, at = parts.pop((start, end))
        if not gain:
            break
        cuts.append(start + at)
        for low, high in ((start, start + at), (start + at, end)):
            parts[low, high] = _best_split(tally[low:high])
    return values[[cut - 1 for cut in cuts]]


def _best_split(tally: Floats) -> tuple[float, int]:
    """Return the bits gained by the best split of counts[value, class], or 0 if too few, and its place."""
    if len(tally) < 2:
        return 0.0, 0
    whole = tally.sum(axis=0)
    left = np.cumsum(tally, axis=0)[:-1]
    costs = _bits(left) + _bits(whole - left)
    at = int(costs.argmin())
    gain = float(_bits(whole) - costs[at])
    sides = (whole, left[at], whole - left[at])
    before, *after = (np.count_nonzero(side) * _bits(side) / side.sum() for side in sides)
    price = np.log2(whole.sum() - 1) + np.log2(3.0 ** min(int(np.count_nonzero(whole)), 600) - 2)
    return (gain if gain > price - before + sum(after) else 0.0), at + 1


def _bits(counts: Floats) -> Floats:
    """Return the entropy of each row of class counts, times its size."""
    shares = np.maximum(counts, 1e-300) / counts.sum(axis=-1, keepdims=True)
    return np.asarray(-(counts * np.log2(shares)).sum(axis=-1))
