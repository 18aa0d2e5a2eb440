"""Keeping queues and surges in step with the rows.

New rows mark the spans of time that they bear on. Each span is then worked out afresh from the stored
rows, by the steps that `analyze` takes. So late, repeated and corrected rows need no cases of their own.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from daemon.service.queues import jams
from daemon.service.queues.spans import merged
from daemon.service.site import Site
from daemon.store import Db, events, queues, state
from daemon.store.events import Span
from daemon.store.loading import Loaded, bearing_on, load_log, not_waiting
from simulator.history import History
from simulator.live.flows import LivePlant
from simulator.live.presumption import Presumption
from simulator.model.survey import survey_plant
from simulator.units import DAY, HOUR, MINUTE

_PRODUCTS_AT_ONCE = 20_000
_SURVEY_AGAIN_AT = 1.5  # times the rows of the last survey
_WITNESSES = 5
_LATEST = "SELECT last FROM products WHERE last IS NOT NULL ORDER BY last DESC LIMIT ? OFFSET ?"


def mark(db: Db, spans: Iterable[Span]) -> None:
    """Note spans for `settle`."""
    state.put(db, "unsettled", merged([*map(tuple, state.get(db, "unsettled", [])), *spans], HOUR))


def reconsider(db: Db, since: float) -> None:
    """Mark all from `since` on, as what is presumed of products rests on things that have changed."""
    ids = [id for (id,) in db.execute("SELECT id FROM products WHERE last >= ?", (since,))]
    mark(db, [(max(first, since), last) for first, last in events.reopen(db, ids)])


def follow_pools(site: Site, db: Db) -> None:
    """Mark the past of each machine whose pool has changed, and drop the queues that are no more."""
    pool_of, before = site.pool_of(db), state.get(db, "pools", {})
    state.put(db, "pools", {machine: pool for machine, pool in pool_of.items() if pool != machine})
    left = {
        before.get(machine, machine)
        for machine, pool in pool_of.items()
        if before.get(machine, machine) != pool
    }
    since = min((queues.first_time(db, name) for name in left), default=np.inf)
    for name in set(queues.current(db)) - set(pool_of.values()):
        jams.withdraw(db, name, state.get(db, "clock", 0))
        queues.forget(db, name)
    if since < np.inf:
        reconsider(db, since)


def settle(site: Site, db: Db, old_news: bool = False) -> None:
    """Work out the marked spans, and the time that has passed. `old_news`: no rows have changed."""
    before, clock = state.get(db, "clock"), _event_clock(db, site.now())
    if clock is None or (clock == before and not state.get(db, "unsettled")):
        return
    surveyed = _survey_if_due(site, db)
    spans = [*map(tuple, state.get(db, "unsettled", [])), (min(before or clock, clock), clock)]
    state.put(db, "unsettled", [])
    state.put(db, "clock", clock)
    presumption = site.presumption(db)
    redone = merged((_with_wake(span, presumption, clock) for span in spans), HOUR)
    redone = merged(
        [_redo(site, db, presumption, span, late=span[0] < (before or 0)) for span in redone], HOUR
    )
    news_from = (before or 0) - (0 if old_news or surveyed else DAY)
    jams.review(site, db, redone, clock, news_from)


def _event_clock(db: Db, now: float) -> float | None:
    """Return the latest time in the log. For one ahead of the wall clock, several products must vouch."""
    latest = [last for (last,) in db.execute(_LATEST, (_WITNESSES, 0))]
    return next((float(last) for last in latest if last <= now + MINUTE), latest[-1] if latest else None)


def _survey_if_due(site: Site, db: Db) -> bool:
    """Until the first mining run, learn routes and thresholds anew each time the log has grown by half.

    Not during a jam, and not from the products that wait, which would seem to have left the plant.
    """
    taken, surveyed = state.get(db, "rows_taken", 0), state.get(db, "rows_surveyed", 0)
    if site.knowledge(db).model or taken < _SURVEY_AGAIN_AT * surveyed:
        return False
    if taken < 4 * surveyed and jams.any_open(db):
        return False
    since = (db.execute(_LATEST, (1, _PRODUCTS_AT_ONCE)).fetchone() or (0,))[0]
    state.put(db, "rows_surveyed", taken)
    if loaded := load_log(db, not_waiting(since, state.get(db, "clock", 0)), site.read_options):
        site.learn(db, survey_plant(History(loaded.log, site.options), site.options))
        follow_pools(site, db)
        reconsider(db, since)
    return True


def _with_wake(span: Span, presumption: Presumption, clock: float) -> Span:
    """A product may be presumed to wait for a while after its last row."""
    since, until = span
    wake_end = until if until >= clock else min(presumption.latest_expiry(until), clock)
    return since, wake_end


def _redo(site: Site, db: Db, presumption: Presumption, span: Span, late: bool) -> Span:
    """Replace the queues of the span, and return it as widened."""
    since, until = span[0] // HOUR * HOUR, (span[1] // HOUR + 1) * HOUR
    estimated = state.get(db, "estimated", False)
    if estimated and late:  # a row then moves the estimated times of its neighbours at the machine
        since, until = _around(db, since, until)
    for low, high in _slices(db, since, until):
        loaded = load_log(
            db,
            bearing_on(*(_around(db, low, high) if estimated else (low, high))),
            site.read_options,
            site.knowledge(db).for_routes,
        )
        plant = presumption.apply(loaded.log, loaded.until) if loaded else LivePlant({}, np.empty(0))
        if plant.has_estimates != state.get(db, "estimated", False):
            state.put(db, "estimated", plant.has_estimates)
        if plant.has_estimates and not estimated:
            return _redo(site, db, presumption, span, late)
        queues.replace_hours(db, plant.flows, low, high)
        if low <= (clock := state.get(db, "clock")) < high:
            state.put(db, "unplaced", float(plant.unplaced.at(clock)))
        _give_up(db, loaded, plant, low, high)
    events.settle_machine_rows(db)
    return since, until


def _give_up(db: Db, loaded: Loaded | None, plant: LivePlant, low: float, high: float) -> None:
    if loaded:
        changed = (
            (np.maximum(plant.until, loaded.last) < loaded.until)
            & (loaded.last < high)
            & (loaded.until >= low)
        )
        events.give_up(db, loaded.ids[changed], plant.until[changed])


def _around(db: Db, since: float, until: float) -> Span:
    """Widen a span of whole hours to all the events of the products that are active in it."""
    query = "SELECT min(first), max(last) FROM products WHERE until >= ?1 AND first < ?2 AND last >= ?1"
    first, last = db.execute(query, (since, until)).fetchone()
    return min(since, (first or since) // HOUR * HOUR), max(until, ((last or since) // HOUR + 1) * HOUR)


def _slices(db: Db, since: float, until: float) -> Iterator[Span]:
    """Cut a span at whole hours, so that memory does not grow with it."""
    query = "SELECT last FROM products WHERE last BETWEEN ? AND ? ORDER BY last LIMIT 1 OFFSET ?"
    while since < until:
        row = db.execute(query, (since, until, _PRODUCTS_AT_ONCE)).fetchone()
        cut = min((row[0] // HOUR + 1) * HOUR, until) if row else until
        yield since, cut
        since = cut
