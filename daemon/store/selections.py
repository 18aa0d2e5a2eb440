"""Ways to choose products."""

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from simulator.log import Ints

FOREVER = 1e18  # the `until` of a product whose queues have not been worked out
AMONG = "p.id IN (SELECT value FROM json_each(?))"


class ProductFilter(NamedTuple):
    """A condition on products, as SQL with its parameters."""

    where: str  # a condition on `products p`
    parameters: tuple[object, ...]

    def also(self, other: "ProductFilter") -> "ProductFilter":
        """Select the products that meet both conditions."""
        return ProductFilter(f"{self.where} AND {other.where}", (*self.parameters, *other.parameters))


def id_list(ids: Iterable[int] | Ints) -> str:
    """Return the parameter of `AMONG`."""
    return json.dumps(ids.tolist() if isinstance(ids, np.ndarray) else list(ids))


def among(ids: Iterable[int] | Ints) -> ProductFilter:
    """Select the products with these ids."""
    return ProductFilter(AMONG, (id_list(ids),))


def bearing_on(since: float, until: float) -> ProductFilter:
    """Select the products that may be in a queue or on a machine at some time in this span."""
    return ProductFilter("p.until >= ? AND p.first < ?", (since, until))


def active_since(since: float) -> ProductFilter:
    """Select the products that have an event from `since` on."""
    return ProductFilter("p.last >= ?", (since,))


def not_waiting(since: float, clock: float) -> ProductFilter:
    """As `active_since`, without the products that were waiting at `clock` and have had no row since."""
    return ProductFilter("p.last >= ? AND (p.until <= ? OR p.until = ?)", (since, clock, FOREVER))


def unbegun() -> ProductFilter:
    """Select the products that have no event."""
    return ProductFilter("+p.first IS NULL", ())


def finished_before(time: float) -> ProductFilter:
    """Select the products that bear on no queue from this time on."""
    return ProductFilter("+p.until < ?", (time,))


def last_seen(since: float, until: float) -> ProductFilter:
    """Select the products whose last event lies in this span."""
    return ProductFilter("p.last BETWEEN ? AND ?", (since, until))


def begun_since(time: float) -> ProductFilter:
    """Select the products whose first event is at this time or later."""
    return ProductFilter("p.last >= ? AND p.first >= ?", (time, time))


def begun_before(time: float) -> ProductFilter:
    """Select the products whose first event is before this time."""
    return ProductFilter("p.first < ?", (time,))


def unjudged_since(since: float) -> ProductFilter:
    """Select the products that began from `since` on, and were not judged before."""
    return ProductFilter("p.flag IS NULL AND p.first >= ?", (since,))


def expected_since(now: float) -> ProductFilter:
    """Select the products that were listed as still to be made, from this time of the wall clock on."""
    return ProductFilter("p.expected >= ?", (now,))


def described_like(ids: Ints) -> ProductFilter:
    """Select the products that are listed, or only in the log, as these are."""
    return ProductFilter(
        f"(p.cells > 0) IN (SELECT cells > 0 FROM products p WHERE {AMONG})", (id_list(ids),)
    )
