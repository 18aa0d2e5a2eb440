"""The batches that were flagged, and the current plan."""

import json
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from daemon.store import state
from daemon.store.database import Db
from daemon.store.products import AMONG, id_list
from simulator.log import Ints
from simulator.reading import Table


@dataclass(frozen=True)
class StoredFlag:
    id: int
    at: float  # when it was first flagged, by the wall clock
    progress: Literal["coming", "under way", "made"]
    document: dict[str, Any]


def flag_of(db: Db, products: Ints, batch: str | None, since: float) -> int | None:
    """Find the flag that any of these products has, or that a batch of this name got since some time."""
    query = f"SELECT max(flag) FROM products p WHERE {AMONG}"
    found = db.execute(query, (id_list(products),)).fetchone()[0]
    found = (
        found
        or db.execute("SELECT max(id) FROM flags WHERE batch = ? AND at >= ?", (batch, since)).fetchone()[0]
    )
    return int(found) if found else None


def save(db: Db, id: int | None, products: Ints, document: dict[str, Any], now: float) -> int:
    values = (document["batch"], document["flagged"], json.dumps(document))
    if id is None:
        query = "INSERT INTO flags (batch, flagged, document, at) VALUES (?, ?, ?, ?)"
        id = db.execute(query, (*values, now)).lastrowid or 0
    else:
        db.execute("UPDATE flags SET batch = ?, flagged = ?, document = ? WHERE id = ?", (*values, id))
    db.execute(f"UPDATE products AS p SET flag = ? WHERE {AMONG}", (id, id_list(products)))
    return id


def mark_judged(db: Db, products: Ints) -> None:
    db.execute(f"UPDATE products AS p SET flag = 0 WHERE {AMONG} AND flag IS NULL", (id_list(products),))


def flagged(db: Db, since: float, made: bool = True) -> list[StoredFlag]:
    """Return the batches that are flagged now and were first flagged after `since`, in that order.

    Without those that are `made`, the cost does not grow with history.
    """
    unmade = """AND f.id IN (
        SELECT flag FROM products WHERE flag > 0 AND first IS NULL
        UNION SELECT flag FROM products WHERE until > ?1
    )"""
    query = f"""
        SELECT f.id, at, count(first), max(first IS NULL OR until > ?1), document
        FROM flags f CROSS JOIN products p ON p.flag = f.id AND p.flag > 0
        WHERE flagged AND at >= ?2 {"" if made else unmade} GROUP BY f.id
    """
    return [
        StoredFlag(id, at, "coming" if not begun else "under way" if busy else "made", json.loads(document))
        for id, at, begun, busy, document in db.execute(query, (state.get(db, "clock", 0), since))
    ]


def follow_plan(db: Db, products: Ints) -> None:
    """A plan that shares unbegun products with the last revises it, so what it leaves out is not coming.

    One that shares none is the next day's, and leaves the flags of the last as they are.
    """
    query = f"SELECT id FROM products p WHERE {AMONG} AND first IS NULL"
    earlier = {id for (id,) in db.execute(query, (id_list(state.get(db, "plan_products", [])),))}
    if not earlier.isdisjoint(planned := products.tolist()):
        dropped = id_list(earlier.difference(planned))
        db.execute(f"UPDATE products AS p SET flag = NULL, expected = NULL WHERE {AMONG}", (dropped,))
    state.put(db, "plan_products", planned)


def save_plan(db: Db, table: Table, now: float) -> None:
    """Keep the rows as they came, so that the plan can be read with any later model, and given back."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.data.schema) as writer:
        writer.write_table(table.data)
    state.put(db, "plan_rows", sink.getvalue().to_pybytes())
    state.put(db, "plan", {"name": table.name, "at": now})
    for outdated in ("forecast", "proposal", "proposal_file"):
        state.put(db, outdated, None)


def plan_table(db: Db) -> Table | None:
    about = state.get(db, "plan")
    return about and Table.from_arrow(
        pa.ipc.open_stream(state.get(db, "plan_rows")).read_all(), about["name"]
    )
