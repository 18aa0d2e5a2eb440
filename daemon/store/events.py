"""Storing the rows of the log, each once."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.store.cells import store_cells
from daemon.store.corrections import Delivered, correct
from daemon.store.machines import MachineRows
from daemon.store.part import StorePart
from daemon.store.rows import COLUMNS, ONE_ROW, Rows
from daemon.store.state import Span
from daemon.store.timeline import Timeline
from daemon.store.uses import Uses
from simulator.log import Floats, Ints
from simulator.reading.assembly.repeats import rounded_copies
from simulator.reading.repeated_hour import Sighting

_TIMES = ("start", "end", "arrival")
_KEY = 'product, machine, start, "end", arrival, cells, row_id'

_INSERT = f"INSERT OR IGNORE INTO events ({_KEY}, number, sources, local) VALUES ({'?, ' * 9}{{local}})"


@dataclass(frozen=True)
class AddedRows:
    """What storing some rows has changed."""

    rows: int = 0
    replaced: int = 0  # earlier rows that these correct, or give more exactly
    spans: list[Span] = field(default_factory=list)  # of time, in which queues may have changed
    begun: list[int] = field(default_factory=list)  # the products that had no event before
    times: dict[str, Floats] = field(default_factory=dict)  # the latest of each new row, by machine
    returns: int = 0  # new rows that took a product back to the beginning, and were not held to be a new one


class Events(StorePart):
    """The rows of the log."""

    def add(self, rows: pa.Table, source: str, local_times: bool) -> AddedRows:
        """Store parsed rows. Their products bear on every later queue until they are given up."""
        db = self._db
        number = self._state.next_row
        mark = f"\x02{source}\x03"
        columns = self._columns(rows)
        row_ids = columns[-1]
        products = np.unique(columns[0])
        columns.append(list(range(number, number + len(rows))))
        query = _INSERT.format(local=int(local_times))
        inserted = db.executemany(query, zip(*columns, [id and mark for id in row_ids], strict=True)).rowcount
        self._state.next_row += len(rows)
        if not inserted and not any(row_ids):
            return AddedRows()
        stored = Rows.of_products(db, products)
        copies = rounded_copies(stored.bookings)
        db.executemany(f"DELETE FROM events WHERE {ONE_ROW}", stored[copies].keys())
        outdone = stored[copies & (stored.number < number)]
        gone = set(stored.number[copies].tolist())
        delivered = [Delivered(*row) for row in zip(*columns, strict=True) if row[6]] if any(row_ids) else []
        delivered = [row for row in delivered if row.number not in gone]
        replaced, restored = correct(db, delivered, mark, inserted == len(rows))
        new = stored[~copies & (stored.number >= number)]
        self._state.events += len(new) - len(outdone)
        self._state.rows_taken += len(new) + len(restored)
        spans = Timeline(db).reopen(np.unique(np.r_[outdone.product, replaced.product, restored.product]))
        stored = stored[~copies & np.isin(stored.product, new.product)]
        stored, returns = Uses(db).split(stored, new_from=number)
        extended, begun = Timeline(db).extend(stored, new_from=number)
        latest = np.fmax.reduce(new.times)
        names = MachineRows(db).names()
        times = {names[id]: latest[new.machine == id] for id in np.unique(new.machine).tolist()}
        return AddedRows(
            len(new) + len(restored), len(replaced) + len(outdone), spans + extended, begun, times, returns
        )

    def withdraw(self, rows: pa.Table) -> list[Span]:
        """Delete parsed rows that turned out to be none. Return a span for each product that had one."""
        db = self._db
        columns = self._columns(rows)
        query = f"SELECT {COLUMNS} FROM events WHERE ({_KEY}) = ({', '.join('?' * 7)})"
        found = Rows.of(row for key in zip(*columns, strict=True) for row in db.execute(query, key))
        spans = Timeline(db).reopen(found.product)
        db.executemany(f"DELETE FROM events WHERE {ONE_ROW}", found.keys())
        self._state.events -= len(found)
        Timeline(db).measure(np.unique(columns[0]))
        for machine in set(columns[1]):
            MachineRows(db).drop_if_unused(machine)
        return spans

    def sightings(self, since: float, until: float) -> set[Sighting]:
        """Return each time that is stored of the products that were active in a span."""
        query = """
            SELECT ifnull(p.reused, p.name), m.name, start, "end", arrival
            FROM products p CROSS JOIN events ON product = p.id JOIN machines m ON m.id = machine
            WHERE p.last >= ? AND p.first <= ?
        """
        rows = self._db.execute(query, (since, until))
        return {(product, machine, time) for product, machine, *times in rows for time in times}

    def _columns(self, rows: pa.Table) -> list[list[Any]]:
        """Return the values of the table's key."""
        times = [_times(rows, name) for name in _TIMES]
        products = Uses(self._db).owners(rows["product"], np.max(times, axis=0))
        machines = self._machine_ids(rows["machine"], is_open=(times[0] != 0) & (times[1] == 0))
        own = {"product", "machine", "row_id", *_TIMES}
        cells = store_cells(self._db, rows.select([name for name in rows.column_names if name not in own]))
        return [*(column.tolist() for column in (products, machines, *times, cells)), _row_ids(rows)]

    def _machine_ids(self, column: pa.ChunkedArray, is_open: np.ndarray) -> Ints:
        coded = column.combine_chunks().dictionary_encode()
        machines = MachineRows(self._db)
        names = coded.dictionary.to_pylist()
        codes = np.asarray(coded.indices)
        machines.add(names, starting=[names[code] for code in np.unique(codes[is_open])])
        ids = machines.ids()
        return np.take(np.array([ids[name] for name in names], np.int64), codes)


def _times(rows: pa.Table, name: str) -> np.ndarray:
    return np.asarray(rows[name].fill_null(0.0)) if name in rows.column_names else np.zeros(len(rows))


def _row_ids(rows: pa.Table) -> list[str]:
    """Return each row's own id, or an empty text.

    The start and the end of one job may share an id, and do not correct each other.
    """
    if "row_id" not in rows.column_names:
        return [""] * len(rows)
    ids = rows["row_id"]
    if "lifecycle" in rows.column_names:
        ids = pc.binary_join_element_wise(ids, rows["lifecycle"].fill_null(""), "\x1f")
    return list(ids.fill_null("").to_pylist())
