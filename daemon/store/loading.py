"""Stored rows, back in the form that `analyze` works on."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.store.cells import load_cells
from daemon.store.decisions import Decisions
from daemon.store.part import Db, StorePart
from daemon.store.selections import ProductFilter
from simulator.log import Floats, Ints, Log, Products
from simulator.reading import Learnt, ReadOptions, assemble, assemble_products
from simulator.reading.headers import find_header
from simulator.reading.rows import OTHER
from simulator.reading.vocabulary import ROLES


@dataclass(frozen=True)
class LoadedLog:
    """A log from the store. Each of its products has an id, a `last` event and an `until` there."""

    log: Log
    ids: Ints  # in the store, of each of the log's products
    last: Floats
    until: Floats


class Loader(StorePart):
    """Reads the rows of the products that a `ProductFilter` selects."""

    def log(
        self, selection: ProductFilter, options: ReadOptions, learnt: Learnt | None = None
    ) -> LoadedLog | None:
        """Return all the rows of the selected products, or None if they have none."""
        ids, times, described = _described(self._db, selection, learnt)
        events = _events(self._db, selection, ids, described["product"].combine_chunks())
        if not len(events):
            return None
        options = Decisions(self._db).for_stored(options)
        log = assemble(events, described if described.num_columns > 1 else None, options, learnt).log
        place = pd.Index(described["product"].to_pandas()).get_indexer(log.products.ids)
        return LoadedLog(log, ids[place], *times[:, place]) if len(log) else None

    def products(
        self, selection: ProductFilter, options: ReadOptions, learnt: Learnt
    ) -> tuple[Products, Ints]:
        """Return the selected products as they were listed, and their ids in the store."""
        ids, _, described = _described(self._db, selection, learnt)
        return assemble_products(described, Decisions(self._db).for_stored(options), learnt), ids


def _described(db: Db, selection: ProductFilter, learnt: Learnt | None) -> tuple[Ints, Floats, pa.Table]:
    def wanted(header: str) -> bool:
        return (
            learnt is None or header in ROLES or bool(find_header(header.removeprefix(OTHER), list(learnt)))
        )

    where, parameters = selection
    rows = sorted(
        db.execute(f"SELECT id, name, cells, last, until FROM products p WHERE {where}", parameters)
    )
    ids, names, cells, *times = zip(*rows, strict=True) if rows else [()] * 5
    columns = load_cells(db, np.array(cells, np.int64), wanted)
    described = pa.table({"product": pa.array(names, pa.string()), **columns})
    return np.array(ids, np.int64), np.array(times, float), described


def _events(db: Db, selection: ProductFilter, ids: Ints, names: pa.Array) -> pa.Table:
    where, parameters = selection
    query = f"""
        SELECT number, product, machine, e.cells, start, "end", arrival
        FROM products p CROSS JOIN events e ON product = p.id WHERE {where} AND NOT replaced
    """
    rows = np.fromiter(chain.from_iterable(db.execute(query, parameters)), float).reshape(-1, 7)
    order = np.argsort(rows[:, 0])
    product, machine, cells = (rows[order, column].astype(np.int64) for column in (1, 2, 3))
    machines = dict(db.execute("SELECT id, name FROM machines ORDER BY id"))
    times = {name: rows[order, column] for column, name in enumerate(("start", "end", "arrival"), 4)}
    return pa.table(
        {
            "product": _named(product, ids, names),
            "machine": _named(
                machine, np.array(list(machines), np.int64), pa.array(machines.values(), pa.string())
            ),
            **{name: pa.array(column, mask=column == 0) for name, column in times.items()},
            **load_cells(db, cells),
        }
    )


def _named(column: Ints, ids: Ints, names: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(np.searchsorted(ids, column).astype(np.int32), names)
