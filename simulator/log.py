"""A production log in compact columns: what every later step starts from.

A time is seconds since 1970 in UTC, as a float, and NaN where it was not recorded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


class State(IntEnum):
    """What a row says that the machine was doing."""

    RUN = 0
    SETUP = 1
    DOWN = 2


@dataclass(frozen=True)
class Products:
    """What is known of each product before it is made. A plan is products in planned order."""

    ids: pd.Index
    attributes: pd.DataFrame  # a row a product; each column holds categories of text, or floats
    batch: pd.Categorical | None = None
    quantity: Floats | None = None
    release: Floats | None = None
    due: Floats | None = None
    sized_by: str | None = None  # the attribute that holds an order's quantity

    def __len__(self) -> int:
        return len(self.ids)

    def quantities(self, usual: float) -> Floats:
        """Return each product's quantity, and `usual` where it has none."""
        return np.full(len(self), usual) if self.quantity is None else np.nan_to_num(self.quantity, nan=usual)

    def take(self, positions: Ints) -> Self:
        """Return some products, in the order given."""
        taken = _taken(self, positions)
        return replace(
            self,
            ids=self.ids[positions],
            attributes=self.attributes.iloc[positions].reset_index(drop=True),
            **taken,
        )


@dataclass(frozen=True)
class MachineRows:
    """Set-ups and breakdowns that were booked on a machine and on no product."""

    machine: Ints = field(default_factory=lambda: np.empty(0, np.int32))
    start: Floats = field(default_factory=lambda: np.empty(0))
    end: Floats = field(default_factory=lambda: np.empty(0))
    state: Ints = field(default_factory=lambda: np.empty(0, np.int8))


@dataclass(frozen=True)
class Log:
    """Rows in file order, each one product at one machine, with no duplicates.

    A row has a start, an end or an arrival. One with only an arrival is a product that still waits.
    """

    products: Products
    machines: tuple[str, ...]
    product: Ints  # positions in `products`
    machine: Ints  # positions in `machines`
    start: Floats
    end: Floats
    arrival: Floats | None = None
    next_machine: Ints | None = None  # -1 where a row does not say
    quantity: Floats | None = None  # only if the user named the column; queues then count pieces
    step: Floats | None = None
    operation: pd.Categorical | None = None
    state: Ints | None = None  # of `State`
    planned_s: Floats | None = None
    context: Mapping[str, pd.Categorical] = field(default_factory=dict)  # operator, tool and so on, by header
    people_hidden: bool = False  # their names were replaced by pseudonyms
    machine_rows: MachineRows = field(default_factory=MachineRows)
    pools: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # set by the user, with their machines
    centres: Mapping[str, str] = field(default_factory=dict)  # each machine's, from a work-centre column

    def __len__(self) -> int:
        return len(self.product)

    def take(self, rows: Ints | Mask) -> Self:
        """Return some rows, with all the products."""
        context = {header: column[rows] for header, column in self.context.items()}
        return replace(self, context=context, **_taken(self, rows))

    def without_rows(self) -> Self:
        """Return only what the log says of its products and machines, so that the rows can be freed."""
        return self.take(np.empty(0, np.intp))

    def until(self, now: float) -> Self:
        """Return the rows that were finished by `now`, or begun if they have no end."""
        booked = self.machine_rows
        ended = replace(booked, **_taken(booked, booked.end <= now))
        return replace(self.take(np.fmax(self.start, self.end) <= now), machine_rows=ended)


def _taken(columns: Products | Log | MachineRows, positions: Ints | Mask) -> dict[str, Any]:
    """Return some cells of each field that is a column."""
    values = {one.name: getattr(columns, one.name) for one in fields(columns)}
    return {
        name: value[positions]
        for name, value in values.items()
        if isinstance(value, np.ndarray | pd.Categorical)
    }
