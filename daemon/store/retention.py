"""Forgetting what is older than the retention period, in steps short enough not to hold up intake."""

from daemon.store import state
from daemon.store.database import Db, Store
from daemon.store.products import AMONG, id_list
from simulator.units import DAY, HOUR

ALERTS_KEPT_S = 90 * DAY
_PRODUCTS_AT_ONCE = 5000
_PAGES_AT_ONCE = 2000
_SWEEP_FROM = 0.05  # of the events: finding unused cells reads them all, so it waits until this many are gone


def prune(store: Store, retention_s: float, now: float) -> None:
    """Events age by the event clock, so a plant that stands still, or a wrong system clock, loses none."""
    with store.writing() as db:
        clock = state.get(db, "clock")
        db.execute("DELETE FROM alerts WHERE at < ?", (now - ALERTS_KEPT_S,))
    if clock is None:
        return
    cutoff = (clock - retention_s) // HOUR * HOUR
    for expired in ("last < ?1", "last IS NULL AND listed < ?1"):
        while True:
            with store.writing() as db:
                if not _drop_products(db, expired, cutoff):
                    break
    with store.writing() as db:
        _drop_summaries(db, cutoff)
        _sweep_cells(db)
    _shrink(store)


def _drop_products(db: Db, expired: str, cutoff: float) -> bool:
    query = f"SELECT id FROM products WHERE {expired} LIMIT {_PRODUCTS_AT_ONCE}"
    ids = [id for (id,) in db.execute(query, (cutoff,))]
    if ids:
        among = (id_list(ids),)
        gone = db.execute(
            "DELETE FROM events WHERE product IN (SELECT value FROM json_each(?))", among
        ).rowcount
        db.execute(f"DELETE FROM products AS p WHERE {AMONG}", among)
        state.add(db, "events", -gone)
        state.add(db, "unswept", gone + len(ids))
    return bool(ids)


def _drop_summaries(db: Db, cutoff: float) -> None:
    for table in ("hours", "steps"):
        db.execute(
            f"DELETE FROM {table} WHERE machine IN (SELECT machine FROM queues) AND hour < ?",
            (cutoff // HOUR,),
        )
    db.execute("DELETE FROM queues WHERE NOT EXISTS (SELECT 1 FROM hours WHERE machine = queues.machine)")
    db.execute("DELETE FROM surges WHERE start < ? AND alert IS NOT 'open'", (cutoff,))
    db.execute(
        "DELETE FROM flags WHERE NOT EXISTS (SELECT 1 FROM products WHERE flag = flags.id AND flag > 0)"
    )


def _sweep_cells(db: Db) -> None:
    if state.get(db, "unswept", 0) > _SWEEP_FROM * state.get(db, "events", 0):
        db.execute(
            "DELETE FROM cells WHERE id NOT IN (SELECT cells FROM products UNION SELECT cells FROM events)"
        )
        db.execute("DELETE FROM machines WHERE id NOT IN (SELECT DISTINCT machine FROM events)")
        state.put(db, "unswept", 0)


def _shrink(store: Store) -> None:
    while True:
        with store.writing() as db:
            free = db.execute("PRAGMA freelist_count").fetchone()[0]
            if free < _PAGES_AT_ONCE:  # new rows will soon fill those
                return
            db.executescript(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
            if db.execute("PRAGMA freelist_count").fetchone()[0] == free:
                return
