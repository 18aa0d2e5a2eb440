"""Keeping queues and surges in step with the rows.

New rows mark the spans of time that they bear on. Each span is then worked out afresh from the stored
rows, by the steps that `analyze` takes. So late, repeated and corrected rows need no cases of their own.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from daemon.service.queues import changes, jams
from daemon.service.queues.spans import merged
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.loading import LoadedLog
from daemon.store.selections import active_since, bearing_on, not_waiting
from daemon.store.state import Span
from simulator.history import History
from simulator.live.flows import LivePlant
from simulator.live.presumption import Presumption
from simulator.live.reporting import event_clock, horizons
from simulator.model.survey import survey_plant
from simulator.units import DAY, HOUR

_PRODUCTS_AT_ONCE = 20_000  # whose rows are in memory together
_SURVEY_AGAIN_AT = 1.5  # times the rows of the last survey
_WITNESSES = 5  # products, for a time ahead of the wall clock


def mark(tx: Transaction, spans: Iterable[Span]) -> None:
    """Note spans for `settle`."""
    tx.state.unsettled = merged([*tx.state.unsettled, *spans], HOUR)


def reconsider(tx: Transaction, since: float) -> None:
    """Mark all from `since` on, as what is presumed of products rests on things that have changed."""
    ids = tx.products.selected(active_since(since))
    mark(tx, [(max(first, since), last) for first, last in tx.timeline.reopen(ids)])


def follow_pools(site: Site, tx: Transaction) -> None:
    """Mark the past of each machine whose pool has changed, and drop the queues that are no more."""
    pool_of = site.pool_of(tx)
    before = tx.state.pools
    if (pools := {machine: pool for machine, pool in pool_of.items() if pool != machine}) != before:
        tx.state.pools = pools
    left = {
        before.get(machine, machine)
        for machine, pool in pool_of.items()
        if before.get(machine, machine) != pool
    }
    since = min((tx.queues.first_time(name) for name in left), default=np.inf)
    for name in set(tx.queues.current()) - set(pool_of.values()):
        heirs = {pool for machine, pool in pool_of.items() if before.get(machine, machine) == name}
        if len(heirs) == 1:  # its jam goes on under the new name, and so does the alert
            tx.surges.hand_over(name, *heirs)
        else:
            jams.withdraw(tx, name, tx.state.clock)
        tx.queues.forget(name)
    if since < np.inf:
        reconsider(tx, since)


def settle(site: Site, tx: Transaction, old_news: bool = False) -> None:
    """Work out the marked spans, and the time that has passed. `old_news`: no rows have changed."""
    before = tx.state.clock
    clock = _event_clock(tx, site.now())
    if not clock or (clock == before and not tx.state.unsettled):
        return
    surveyed = _survey_if_due(site, tx)
    changes.follow_new_names(site, tx)
    follow_pools(site, tx)
    mark(tx, [(min(before or clock, clock), clock)])
    tx.state.clock = clock
    redone = _redo_marked(site, tx, before)
    known_until = horizons(site.reporting(tx), site.knowledge(tx).survey.feeders, clock)
    if (since := changes.retired_since(site, tx, known_until)) is not None:
        reconsider(tx, since - HOUR)
        redone = merged(redone + _redo_marked(site, tx, before), HOUR)
    news_from = before - (0 if old_news or surveyed else DAY)
    jams.review(site, tx, redone, known_until, news_from)


def _event_clock(tx: Transaction, now: float) -> float:
    machines = tx.machines.reporting().values()
    return event_clock(machines, now, vouched=tx.timeline.latest(_WITNESSES - 1)) if machines else 0


def _redo_marked(site: Site, tx: Transaction, clock_before: float) -> list[Span]:
    spans = tx.state.unsettled
    tx.state.unsettled = []
    presumption = site.presumption(tx)
    clock = tx.state.clock
    spans = merged((_until_given_up(span, presumption, clock) for span in spans), HOUR)
    return merged([_redo(site, tx, presumption, span, late=span[0] < clock_before) for span in spans], HOUR)


def _survey_if_due(site: Site, tx: Transaction) -> bool:
    """Until the first mining run, learn routes and thresholds anew each time the log has grown by half.

    Not during a jam, and not from the products that wait, which would seem to have left the plant.
    """
    taken = tx.state.rows_taken
    surveyed = tx.state.rows_surveyed
    if site.knowledge(tx).model or taken < _SURVEY_AGAIN_AT * surveyed:
        return False
    if taken < 4 * surveyed and tx.surges.any_undrained():
        return False
    since = tx.timeline.latest(_PRODUCTS_AT_ONCE)
    tx.state.rows_surveyed = taken
    if loaded := tx.load.log(not_waiting(since, tx.state.clock), site.read_options):
        site.learn(tx, survey_plant(History(loaded.log, site.options), site.options))
        reconsider(tx, since)
    return True


def _until_given_up(span: Span, presumption: Presumption, clock: float) -> Span:
    """Extend a span for as long as a product may be presumed to wait after its last row."""
    since, until = span
    wake_end = until if until >= clock else min(presumption.latest_expiry(until), clock)
    return since, wake_end


def _redo(site: Site, tx: Transaction, presumption: Presumption, span: Span, late: bool) -> Span:
    """Replace the queues of the span, and return it as widened."""
    since = span[0] // HOUR * HOUR
    until = (span[1] // HOUR + 1) * HOUR
    estimated = tx.state.estimated
    if estimated and late:  # a row then moves the estimated times of its neighbours at the machine
        since, until = _around(tx, since, until)
    for low, high in _slices(tx, since, until):
        loaded = tx.load.log(
            bearing_on(*(_around(tx, low, high) if estimated else (low, high))),
            site.read_options,
            site.knowledge(tx).for_routes,
        )
        plant = presumption.apply(loaded.log, loaded.until) if loaded else LivePlant({}, np.empty(0))
        if plant.has_estimates != tx.state.estimated:
            tx.state.estimated = plant.has_estimates
        if plant.has_estimates and not estimated:
            return _redo(site, tx, presumption, span, late)
        tx.queues.replace_hours(plant.flows, low, high)
        if low <= (clock := tx.state.clock) < high:
            tx.state.unplaced = float(plant.unplaced.at(clock))
        _give_up(tx, loaded, plant, low, high)
    tx.timeline.settle_machine_rows()
    return since, until


def _give_up(tx: Transaction, loaded: LoadedLog | None, plant: LivePlant, low: float, high: float) -> None:
    if loaded:
        changed = (
            (np.maximum(plant.until, loaded.last) < loaded.until)
            & (loaded.last < high)
            & (loaded.until >= low)
        )
        tx.timeline.give_up(loaded.ids[changed], plant.until[changed])


def _around(tx: Transaction, since: float, until: float) -> Span:
    """Widen a span of whole hours to all the events of the products that are active in it."""
    first, last = tx.timeline.around(since, until)
    return min(since, first // HOUR * HOUR), max(until, (last // HOUR + 1) * HOUR)


def _slices(tx: Transaction, since: float, until: float) -> Iterator[Span]:
    """Cut a span at whole hours, so that memory does not grow with it."""
    while since < until:
        last = tx.timeline.earliest(since, until, _PRODUCTS_AT_ONCE)
        cut = until if last is None else min((last // HOUR + 1) * HOUR, until)
        yield since, cut
        since = cut
