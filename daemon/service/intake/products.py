"""Taking in the rows of a products file."""

import numpy as np
import pandas as pd

from daemon.service import flagging
from daemon.service.intake.receipt import Receipt
from daemon.service.learning import backlog
from daemon.service.queues import watch
from daemon.service.site import Site
from daemon.store import Transaction
from simulator.reading import Parsed


def take_products(site: Site, tx: Transaction, parsed: Parsed) -> Receipt:
    """Store the attributes of products, and judge those that are still to be made.

    A later row corrects an earlier one, unless ids come round: then it is about the next use.
    """
    place, index = pd.factorize(parsed.rows["product"].to_pandas())
    names = index.tolist()
    now = site.now()
    ids = tx.products.ids(names)
    status = tx.products.status(ids)
    counts = np.bincount(place)
    of_rows = tx.products.cells_of(parsed.rows, status.cells[place])
    cells = np.zeros(len(ids), np.int64)
    cells[place] = of_rows
    changed = (counts == 1) & (~status.listed | (cells != status.cells))
    again = changed & status.listed & status.begun & (status.finished | tx.state.reuse.is_rule)
    tx.products.describe(ids[changed & ~again], cells[changed & ~again], now)
    for one in np.flatnonzero(again):
        ids[one] = _list_again(tx, int(ids[one]), int(cells[one]), status.finished[one], now)
    touched: list[int] = ids[changed].tolist()
    if (counts > 1).any():
        by_id = np.split(of_rows[np.argsort(place, kind="stable")], np.cumsum(counts)[:-1])
        for one in np.flatnonzero(counts > 1):
            touched += tx.listings.spread(names[one], by_id[one].tolist(), now)
    described = np.array(touched, np.int64)
    tx.state.rows_taken += len(described)
    watch.mark(tx, spans := tx.timeline.reopen(described))
    learnt_until = site.knowledge(tx).survey.last
    backlog.add_rows(site, tx, sum(last <= learnt_until for _, last in spans))
    flagging.judge_listed(site, tx, ids, described)
    corrected = changed & status.listed & ~(again & tx.state.reuse.is_rule)
    return Receipt.of(parsed, min(len(described), len(parsed.rows)), int(corrected.sum()))


def _list_again(tx: Transaction, id: int, cells: int, is_finished: bool, now: float) -> int:
    """Return the product that the row is about. What it overwrites is kept, in case the id comes round."""
    if is_finished and tx.state.reuse.is_rule:
        id = tx.uses.open_next(id)
    tx.listings.put(id, [*tx.listings.of(id)[:1], cells], now)
    return id
