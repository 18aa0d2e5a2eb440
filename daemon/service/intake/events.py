"""Taking in rows of the log."""

import numpy as np

from daemon.service import flagging, silence
from daemon.service.intake.receipt import Receipt
from daemon.service.learning import backlog
from daemon.service.queues import changes, reuse, watch
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.events import AddedRows
from simulator.reading import Parsed
from simulator.reading.cells.times import both_readings
from simulator.reading.repeated_hour import in_order_of_arrival
from simulator.units import DAY


def take_events(site: Site, tx: Transaction, source: str, parsed: Parsed) -> Receipt:
    """Store parsed rows, mark the time that they bear on, and judge the batches that they begin."""
    parsed = _with_autumn_told_apart(site, tx, parsed)
    added = tx.events.add(parsed.rows, source, parsed.local_times)
    if added.spans:
        watch.mark(tx, added.spans)
    if added.times:
        _note_delivery(site, tx, source, added)
        reuse.learn_if_due(site, tx, added.returns)
        flagging.judge_begun(site, tx, added.begun)
    return Receipt.of(parsed, added.rows, added.replaced)


def _note_delivery(site: Site, tx: Transaction, source: str, added: AddedRows) -> None:
    now = site.now()
    clock = tx.state.clock
    reporting = tx.machines.reporting()
    before = {name: reporting[name] for name in added.times}
    tx.machines.set_reporting(
        {name: one.after(added.times[name], clock, now) for name, one in before.items()}
    )
    changes.note_renames(site, tx, before)
    times = np.concatenate(list(added.times.values()))
    silence.note_rows(site, tx, source, latest=float(times.max()))
    backlog.add_rows(site, tx, int((times < now - DAY).sum()))


def _with_autumn_told_apart(site: Site, tx: Transaction, parsed: Parsed) -> Parsed:
    if not parsed.ambiguous_times:
        return parsed
    columns = (parsed.rows[role] for role in ("start", "end", "arrival") if role in parsed.rows.column_names)
    early, late = both_readings(np.concatenate([np.asarray(one, float) for one in columns]), site.timezone)
    known = tx.events.sightings(early[late > early].min(), late[late > early].max())
    reached = {name: one.heard for name, one in tx.machines.reporting().items()}
    return in_order_of_arrival(parsed, site.timezone, reached, known)
