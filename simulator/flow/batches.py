"""Batches: products that are copies of each other, and so count as one piece of evidence."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from simulator.log import Floats, Ints, Mask, Products
from simulator.thresholds.flow import (
    BATCH_PAUSE_S,
    FLIPPING_SHARE,
    NEAR_PLACES,
    OUT_OF_ORDER_SHARE,
    REUSED_NAMES_SHARE,
)


@dataclass(frozen=True)
class Batches:
    """The batch of each product, and the attributes that vary within batches."""

    of_product: Ints
    first: Ints  # each batch's first product
    flipping: tuple[str, ...]  # attributes that differ within a batch all the time, as a hinge side does
    mixed: tuple[str, ...]  # attributes that differ within a few batches
    with_blanks: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.first)

    def sums(self, values: Floats | Mask) -> Floats:
        """Add up, for each batch, a value of each product."""
        return np.bincount(self.of_product, values, len(self)).astype(float)

    def highest(self, values: Floats) -> Floats:
        """Return, for each batch, the highest value among its products, and at least 0."""
        highest = np.zeros(len(self))
        np.maximum.at(highest, self.of_product, values)
        return highest

    def names(self, products: Products) -> list[str]:
        """Return each batch's name, which without a batch column is its first product's."""
        names = pd.Series(products.ids[self.first], dtype="str")
        if products.batch is not None:
            names = pd.Series(products.batch[self.first]).astype("str").fillna(names)
        return names.tolist()


def group_batches(products: Products, first_seen: Floats | None = None) -> Batches:
    """Group products into batches: by the batch column, or else into runs of neighbours that are alike.

    Neighbours are those of the file, unless that is far from the order in time (`first_seen`). A name that
    comes round again for other products, as when batches are numbered from 1 each day, is a new batch.
    """
    named = np.full(len(products), -1) if products.batch is None else products.batch.codes
    if (named < 0).any():
        runs = _runs_of_alike(products.attributes, _order_made(len(products), first_seen))
        named = np.where(named < 0, -1 - runs, named)
    batches = _batches(products, named)
    if first_seen is not None and batches.flipping and products.batch is not None:
        apart = _apart_in_time(batches, first_seen)
        if apart is not None and len((split := _batches(products, apart)).flipping) < len(batches.flipping):
            return split
    return batches


def _apart_in_time(batches: Batches, first_seen: Floats) -> Ints | None:
    """Cut each batch where it pauses while others are made. Return None unless that is the rule."""
    seen = np.nan_to_num(first_seen, posinf=0)
    late = np.abs(seen - seen[batches.first][batches.of_product]) > BATCH_PAUSE_S
    if late.mean() < REUSED_NAMES_SHARE:
        return None
    in_time = np.argsort(seen, kind="stable")
    rank = np.argsort(batches.of_product[in_time], kind="stable")
    order = in_time[rank]
    paused = (np.diff(seen[order]) > BATCH_PAUSE_S) & (np.diff(rank) > 1)
    apart = np.empty(len(order), np.int64)
    apart[order] = np.cumsum(np.r_[0, paused | (np.diff(batches.of_product[order]) != 0)])
    return apart


def _batches(products: Products, named: Ints) -> Batches:
    """Return the batches, given a number for each product that tells them apart."""
    of_product = pd.factorize(named)[0].astype(np.int32)
    order = np.argsort(of_product, kind="stable")
    opens = np.diff(of_product[order], prepend=-1) > 0
    several = max(int((opens[:-1] & ~opens[1:]).sum()), 1)
    varies = {
        str(name): len(np.unique(of_product[order[_changes(column, order, opens) & ~opens]])) / several
        for name, column in products.attributes.items()
    }
    return Batches(
        of_product,
        first=order[opens],
        flipping=tuple(name for name, share in varies.items() if share > FLIPPING_SHARE),
        mixed=tuple(name for name, share in varies.items() if 0 < share <= FLIPPING_SHARE),
        with_blanks=tuple(str(name) for name, column in products.attributes.items() if column.hasnans),
    )


def _order_made(count: int, first_seen: Floats | None) -> Ints:
    """Return the products in the order of the file, or in that of time if the two differ much."""
    in_file = np.arange(count)
    in_time = in_file if first_seen is None else np.argsort(first_seen, kind="stable")
    return (
        in_file if (np.abs(np.diff(in_time)) > NEAR_PLACES).sum() <= count * OUT_OF_ORDER_SHARE else in_time
    )


def _runs_of_alike(attributes: pd.DataFrame, order: Ints) -> Ints:
    """Number the runs of neighbours that are alike in all attributes but those that flip.

    An attribute flips if neighbours differ in it over half as often as strangers do. If most do, the plant
    makes no batches, and only neighbours that are alike in all of them are one.
    """
    cuts = np.zeros(len(order), bool)
    changes = [(column, _changes(column, order, cuts)) for _, column in attributes.items()]
    changes = [(column, changed) for column, changed in changes if changed.any()]
    if not changes:
        return np.arange(len(order))
    steady = [
        (column, changed) for column, changed in changes if changed.sum() <= _changes_by_chance(column) / 2
    ]
    if 2 * len(steady) < len(changes):
        steady = changes
    for column, changed in steady:
        cuts |= changed & np.roll(column.notna().to_numpy()[order], 1)
    # A change seen across a blank is most likely one of those already cut at.
    late = [_changes(column, order, cuts) for column, _ in steady if column.hasnans]
    runs = np.empty(len(order), np.int64)
    runs[order] = np.cumsum(np.any([cuts, *late], axis=0))
    return runs


def _changes_by_chance(column: pd.Series) -> float:
    """Return how often neighbours would differ if the column were shuffled."""
    return float((1 - (column.value_counts(normalize=True) ** 2).sum()) * column.count())


def _changes(column: pd.Series, order: Ints, opens: Mask) -> Mask:
    """Return where a value differs from the last known one since a group opened. A blank is no change."""
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    values = (column.cat.codes if categorical else column).to_numpy()[order]
    known = values >= 0 if categorical else ~np.isnan(values)
    changed = np.zeros(len(values), bool)
    if known.all():
        changed[1:] = values[1:] != values[:-1]
    else:
        values = values[known]
        group = np.cumsum(opens)[known]
        changed[np.flatnonzero(known)[1:]] = (values[1:] != values[:-1]) & (group[1:] == group[:-1])
    return changed
