"""Giving each use of an id its own product."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from simulator.log import Ints, Log
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.cells.text import Coded
from simulator.reading.reuse.learning import learn_reuse
from simulator.reading.reuse.rule import Passages, Reuse, earlier_name


def uses_of(bookings: Bookings, machines: Sequence[str], reuse: Reuse) -> Ints:
    """Return for each row which use of its id it is, from 0."""
    use = np.zeros(len(bookings), np.int32)
    if reuse.is_rule:
        rows = np.arange(len(bookings))
    elif reuse.entries:
        at_entry = np.isin(machines, reuse.entries)[bookings.machine]
        twice = np.bincount(bookings.product[at_entry], minlength=bookings.product.max(initial=0) + 1) > 1
        rows = np.flatnonzero(twice[bookings.product]) if twice.any() else np.empty(0, np.int64)
    else:
        return use
    passages = Passages.of(bookings[rows])
    opened = np.cumsum(reuse.openings(passages, machines))
    use[rows[passages.order]] = opened - np.maximum.accumulate(np.where(passages.opens, opened, 0))
    return use


def split_reused(log: Log, ids: Coded, listed: Ints) -> tuple[Coded, Ints] | None:
    """Return each row's product and each product's row in the products file, or None if no id comes round.

    `listed` holds the id of each row of that file.
    """
    bookings = Bookings.of(log.product, log.machine, log.start, log.end, log.arrival)
    use = uses_of(bookings, log.machines, learn_reuse(log))
    if not use.any():
        return None
    most_uses = int(use.max()) + 1
    in_time = np.argsort(bookings.first, kind="stable")
    product = np.empty(len(use), np.int32)
    product[in_time], keys = pd.factorize((ids.codes.astype(np.int64) * most_uses + use)[in_time])
    id_code, number = np.divmod(keys, most_uses)
    uses = np.bincount(id_code)[id_code]
    texts = ids.values.take(id_code).to_pylist()
    names = [
        text if own == total - 1 else earlier_name(text, own + 1)
        for text, own, total in zip(texts, number.tolist(), uses.tolist(), strict=True)
    ]
    return Coded(product, pa.array(names, pa.string())), _listed_rows(listed, id_code, number, uses)


def _listed_rows(listed: Ints, id_code: Ints, number: Ints, uses: Ints) -> Ints:
    """Return the row of the products file, or -1, for the use with this `number` among its id's `uses`.

    The rows of one id describe its uses in turn, and the last of them any further use.
    """
    by_id = np.argsort(listed, kind="stable")
    low, high = (np.searchsorted(listed[by_id], id_code, side) for side in ("left", "right"))
    place = np.where(uses > 1, np.minimum(low + number, high - 1), high - 1)
    return np.append(by_id, -1)[np.where(high > low, place, -1)]
