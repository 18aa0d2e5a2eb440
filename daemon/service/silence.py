"""Telling a source that has fallen silent from a plant that is idle."""

from statistics import median

from daemon.documents.service import SourceState
from daemon.service import messages
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.journal import SourceRecord
from simulator.units import DAY, MINUTE

SHORTEST_S = 30 * MINUTE  # a silence that is announced, as a break may last as long
_USUAL_GAPS = 3  # times a day's usual longest gap is a silence; by judgement
_DAYS_REMEMBERED = 14  # so that each weekday counts twice
_FRESH_S = 4 * DAY  # older rows are history, and whoever loads that does not go on sending
_ENOUGH_FOR_SHIFTS_S = 7 * DAY  # of history, which then has shown a weekend


def note_rows(site: Site, tx: Transaction, name: str, latest: float) -> None:
    """Note that a source has brought new events up to `latest`, and learn its rhythm."""
    record = tx.journal.source(name)
    now = site.now()
    if latest < now - _FRESH_S:
        return
    if record.fresh_at is not None:
        gaps = record.longest_gaps_s
        today = str(int(now // DAY))
        gap_s = now - record.fresh_at
        if gap_s > SHORTEST_S / _USUAL_GAPS:  # how long a shorter one was makes no difference
            gap_s = _working_s(site, tx, record.fresh_at, now)
        gaps[today] = max(gap_s, gaps.get(today, 0))
        record.longest_gaps_s = dict(list(gaps.items())[-_DAYS_REMEMBERED:])
    record.fresh_at = now
    tx.journal.save_source(record)


def source_state(site: Site, tx: Transaction, record: SourceRecord) -> SourceState:
    """Return whether a source is silent, waits for its first rows, is ok, or is idle with the plant."""
    if record.silent:
        return "silent"
    if record.rows_at is None:
        return "waiting"
    return "ok" if _is_working(site, tx) or site.now() - record.rows_at < SHORTEST_S else "idle"


def announce_if_silent(
    site: Site, tx: Transaction, name: str, stated_s: float | None, listening_since: float
) -> None:
    """Announce a source, once, that has been quiet for too long a working time while the service listened."""
    record = tx.journal.source(name)
    general_s = site.settings.alerts.silent_after if record.fresh_at else None  # not for one of plans only
    allowed_s = stated_s or general_s or _usual_limit_s(site, tx, record)
    if record.silent or allowed_s is None or not _is_working(site, tx):
        return
    last = record.rows_at or 0
    silent_s = _working_s(site, tx, max(last, listening_since), site.now())
    if silent_s > allowed_s:
        record.silent = True
        tx.journal.save_source(record)
        data = messages.source_silent(site, name, round(last or listening_since), silent_s)
        site.announce(tx, "source.silent", f"source {name}", data, "/status")


def _usual_limit_s(site: Site, tx: Transaction, record: SourceRecord) -> float | None:
    """Return how long a source may be quiet by its own rhythm, or None if that is not known.

    Without a rhythm and the plant's hours, a nightly export or a weekend would pass for silence.
    """
    knows_hours = site.options.shifts or site.knowledge(tx).survey.observed_s >= _ENOUGH_FOR_SHIFTS_S
    if not knows_hours or len(record.longest_gaps_s) < 2:
        return None
    return max(SHORTEST_S, _USUAL_GAPS * median(record.longest_gaps_s.values()))


def _working_s(site: Site, tx: Transaction, since: float, until: float) -> float:
    return float(site.knowledge(tx).survey.shifts.calendar(since, until).between(since, until))


def _is_working(site: Site, tx: Transaction) -> bool:
    return _working_s(site, tx, site.now(), site.now() + 1) > 0.5
