"""Rows about the past, such as a history that is being loaded. Mining waits for them, and then uses them."""

from dataclasses import replace

from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.state import Backlog

SETTLED_AFTER_S = 10  # without such rows; longer than a script pauses between two posts
WORTH_A_RUN = 0.01  # of the rows that the last run saw


def add_rows(site: Site, tx: Transaction, rows: int) -> None:
    """Count rows about the past that have just come."""
    if rows:
        before = tx.state.backlog
        now = site.now()
        since = now if has_settled(site, tx) else before.since
        tx.state.backlog = Backlog(before.rows + rows, since, now)


def still_loading(site: Site, tx: Transaction, began: float) -> None:
    """Count the pause from the end of a delivery that `began` earlier, however long that took."""
    if (backlog := tx.state.backlog).until >= began:
        tx.state.backlog = replace(backlog, until=site.now())


def is_loading(site: Site, tx: Transaction) -> bool:
    """Say whether such rows are still coming. If they never pause, mining goes on all the same."""
    return not has_settled(site, tx) and site.now() - tx.state.backlog.since < site.settings.mining.every


def has_settled(site: Site, tx: Transaction) -> bool:
    """Say whether such rows have stopped coming."""
    return abs(site.now() - tx.state.backlog.until) >= SETTLED_AFTER_S
