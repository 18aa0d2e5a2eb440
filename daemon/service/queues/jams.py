"""Surges on the live queues: found, corrected under the same id, announced once, and closed when drained."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from daemon.service import messages
from daemon.service.queues.causes import explain
from daemon.service.queues.spans import merged
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.queues import QueueNow
from daemon.store.state import Span
from daemon.store.surges import StoredSurge
from simulator.live.jams import drained_at, is_same_jam, pair_up, surges_from
from simulator.surges.detector import Limit
from simulator.units import DAY, HOUR, MINUTE

_REMIND_AFTER_WINDOWS = 24  # a jam that has stood this long hides no new surge behind its alert


def review(
    site: Site, tx: Transaction, spans: Sequence[Span], horizons: Mapping[str, float], news_from: float
) -> None:
    """Look again at every machine in these spans, up to its horizon.

    A new surge that drained before `news_from` is no news.
    """
    new: list[StoredSurge] = []
    for machine, before in tx.queues.current().items():
        limit = site.limit(tx, machine)
        horizon = horizons.get(machine, tx.state.clock)
        window_s = limit.window_s if limit else HOUR
        earlier, level = tx.queues.load(machine, horizon - window_s, horizon).at(
            [horizon - window_s, horizon]
        )
        tx.queues.set_current(machine, QueueNow(level, level - earlier, horizon))
        watched = limit if site.watches(tx, machine) else None
        own = [*(span for span in spans if span[0] <= horizon), (min(before.at, horizon), horizon)]
        own = merged(((since // MINUTE * MINUTE, until) for since, until in own), window_s)
        for since, until in own:
            new += _detect(tx, machine, watched, since, until + window_s, horizon)
        _drain(tx, machine, own[0][0], horizon)
    for stored in explain(site, tx, new):
        _open_alert(site, tx, stored, news_from)
    close_alerts(site, tx)


def reconcile(
    tx: Transaction, known: list[StoredSurge], found: list[StoredSurge], clock: float
) -> list[StoredSurge]:
    """Store `found` in place of `known`, keeping ids and alerts. Return those that are new."""
    window_s = max((one.limit.window_s for one in found), default=0)
    pairs = pair_up([one.surge for one in known], [one.surge for one in found], window_s)
    new = []
    for place, stored in enumerate(found):
        if place not in pairs:
            new.append(tx.surges.save(stored))
        elif (corrected := _corrected(known[pairs[place]], stored)) != known[pairs[place]]:
            tx.surges.save(corrected)
    for stored in (known[place] for place in set(range(len(known))) - set(pairs.values())):
        if stored.alert is None:
            tx.surges.delete(stored)
        elif not stored.withdrawn:
            ended = replace(stored.surge, end=stored.surge.end or max(clock, stored.surge.start))
            tx.surges.save(replace(stored, surge=ended, withdrawn=True))
    return new


def withdraw(tx: Transaction, machine: str, clock: float) -> None:
    """Take back the surges of a queue that is no more, as its machines are now pooled in another way."""
    reconcile(tx, tx.surges.started(0, np.inf, machine), [], clock)
    for stored in tx.surges.undrained(machine):
        tx.surges.save(replace(stored, drained=clock))


def close_alerts(site: Site, tx: Transaction) -> None:
    """Announce the end of each announced surge whose queue has drained."""
    drained = tx.surges.to_close()
    for stored in explain(site, tx, drained):  # the rows of the products that waited are in by now
        stored = tx.surges.save(replace(stored, alert="closed"))
        site.announce(
            tx,
            "surge.ended",
            f"surge {stored.id}",
            messages.surge_ended(site, tx, stored),
            f"/surges/{stored.id}",
        )


def _corrected(old: StoredSurge, new: StoredSurge) -> StoredSurge:
    if new.details:
        return replace(new, id=old.id, alert=old.alert)
    surge = replace(new.surge, cause=old.surge.cause)
    drained = old.drained if surge == old.surge else None
    return replace(old, surge=surge, limit=new.limit, drained=drained, withdrawn=False)


def _detect(
    tx: Transaction, machine: str, limit: Limit | None, since: float, until: float, clock: float
) -> list[StoredSurge]:
    """Detect from a moment at which no surge lasts to another, or to the clock."""
    lasting = [one.surge for one in tx.surges.undrained(machine, since) if not one.withdrawn]
    since = min([since, *(one.start for one in lasting if (one.end or np.inf) >= since)])
    if until > clock or any(one.start <= until <= (one.end or np.inf) for one in lasting):
        until = clock
    found = []
    if limit:
        queue = tx.queues.load(machine, since - limit.window_s - MINUTE, until)
        found = surges_from(machine, limit, queue, since, until)
    if found and found[-1].end is None and until < clock:
        return _detect(tx, machine, limit, since, clock, clock)
    window_s = limit.window_s if limit else 0
    near = tx.surges.started(
        since - 2 * window_s, until + 1 if until < clock else np.inf, machine, withdrawn=True
    )
    known = [one for one in near if one.withdrawn or one.surge.start >= since]
    return reconcile(tx, known, [StoredSurge(one, limit) for one in found if limit], clock)


def _drain(tx: Transaction, machine: str, since: float, clock: float) -> None:
    for stored in tx.surges.undrained(machine, since):
        if (end := stored.surge.end) is not None:
            drained = _first_drained(tx, stored, max(end, since) if end < since - DAY else end, clock)
            if drained != stored.drained:
                tx.surges.save(replace(stored, drained=drained))


def _first_drained(tx: Transaction, stored: StoredSurge, since: float, clock: float) -> float | None:
    """Look ever further ahead, as nearly every queue drains within hours."""
    span_s = 4 * stored.limit.window_s
    while True:
        until = min(since + span_s, clock)
        queue = tx.queues.load(stored.surge.machine, min(since, until), until)
        drained = drained_at(stored.surge, stored.limit, queue, min(since, until), until)
        if drained is not None or until >= clock:
            return drained
        since = until
        span_s = 4 * span_s


def _open_alert(site: Site, tx: Transaction, stored: StoredSurge, news_from: float) -> None:
    surge = stored.surge
    if surge.start < site.since(tx) or (stored.drained or np.inf) < news_from or _prolongs_a_jam(tx, stored):
        return
    tx.surges.save(replace(stored, alert="open"))
    site.announce(
        tx,
        "surge.started",
        f"surge {stored.id}",
        messages.surge_started(site, tx, stored),
        f"/surges/{stored.id}",
    )


def _prolongs_a_jam(tx: Transaction, stored: StoredSurge) -> bool:
    surge = stored.surge
    limit = stored.limit
    jam = [one for one in tx.surges.undrained(surge.machine, surge.start) if one.surge.start < surge.start]
    since = surge.start - _REMIND_AFTER_WINDOWS * limit.window_s
    if not any(one.alert == "open" and one.surge.start >= since for one in jam):
        return False
    last = jam[-1].surge
    return is_same_jam(last, surge, limit, tx.queues.load(surge.machine, last.start, surge.start))
