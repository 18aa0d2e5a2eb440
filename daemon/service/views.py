"""What the service knows, as JSON documents for the API, the pages and the alerts."""

import numpy as np

from daemon.alerts import outbox
from daemon.documents import (
    Document,
    account_document,
    found_document,
    iso,
    number,
    overview_document,
    surge_document,
)
from daemon.service.site import Site
from daemon.store import Db, flags, journal, queues, state, surges
from daemon.store.surges import StoredSurge
from simulator.wording import in_natural_order


def stored_surge_document(stored: StoredSurge, timezone: str) -> Document:
    return {
        "id": stored.id,
        **surge_document(stored.surge, timezone),
        "queue_before": number(stored.surge.queue_before),
        "threshold": number(stored.limit.threshold),
        "window_s": stored.limit.window_s,
        "drained": iso(stored.drained, timezone),
        "withdrawn": stored.withdrawn,
        "lost_s": stored.details.get("lost_s"),
    }


def queue_documents(site: Site, db: Db) -> list[Document]:
    """Return each machine as it stands at the event clock. The cost does not grow with history."""
    survey, pool_of, documents = site.knowledge(db).survey, site.pool_of(db), []
    for machine, (level, growth) in queues.current(db).items():
        limit, profile = survey.limit(machine, site.options), survey.machines.get(machine)
        jams = [one for one in surges.undrained(db, machine) if not one.withdrawn]
        is_known = bool(profile and profile.shows_queue)
        shown = is_known or bool(jams) or level >= 0.5  # the part that can be seen is worth giving
        documents.append(
            {
                "machine": machine,
                "members": sorted((one for one in pool_of if pool_of[one] == machine), key=in_natural_order),
                "watched": site.watches(db, machine),
                "queue": number(round(level, 1)) if shown else None,
                "queue_known": is_known,
                "queue_work_s": round(level * profile.work_s / profile.capacity)
                if profile and shown
                else None,
                "growth": number(round(growth, 1)) if shown else None,
                "threshold": limit and number(limit.threshold),
                "window_s": limit and limit.window_s,
                "servers": profile and profile.servers,
                "surge": stored_surge_document(jams[-1], site.timezone) if jams else None,
            }
        )
    return documents


def between_machines(db: Db) -> float:
    """Return how many products wait somewhere, or have left a machine from which no way is known."""
    return number(
        round(sum(level for level, _ in queues.current(db).values()) + state.get(db, "unplaced", 0), 1)
    )


def machine_documents(site: Site, db: Db) -> list[Document]:
    """Add the totals of all stored history, which count only the waits that the log shows.

    Where the time and the waiting went is as the last mining run found it.
    """
    documents, profiles = queue_documents(site, db), site.knowledge(db).survey.machines
    for document in documents:
        totals = queues.totals(db, document["machine"])
        document.update(account_document(profiles.get(document["machine"])))
        document.update(
            visits=totals.visits, wait_s=number(totals.wait_s), peak_queue=number(totals.peak_queue)
        )
    return documents


def plant_document(site: Site, db: Db) -> Document:
    """Return the constraint and the lead time, with the span of history that they were found in."""
    survey = site.knowledge(db).survey
    since, until = (iso(time or None, site.timezone) for time in (survey.first, survey.last))
    return {"since": since, "until": until, **overview_document(survey)}


def surge_documents(
    site: Site, db: Db, since: float = 0, until: float = np.inf, machine: str | None = None
) -> list[Document]:
    return [stored_surge_document(one, site.timezone) for one in surges.started(db, since, until, machine)]


def findings_document(site: Site, db: Db) -> Document:
    model = site.knowledge(db).model
    return found_document(model) if model else {"findings": [], "slowdowns": []}


def flag_documents(site: Site, db: Db, since: float = 0, made: bool = True) -> list[Document]:
    """A batch that has begun is not judged again, so its flag may rest on findings dismissed since."""
    model = site.knowledge(db).model
    return [
        one.document | {"flagged_at": iso(round(one.at), site.timezone), "progress": one.progress}
        for one in flags.flagged(db, since, made)
        if not (model and (ids := one.document["findings"]) and all(map(model.dismissed, ids)))
    ]


def rejection_documents(site: Site, db: Db, limit: int) -> list[Document]:
    return [
        {"at": iso(round(one.at), site.timezone), "source": one.source, **vars(one.row)}
        for one in journal.rejections(db, limit)
    ]


def mining_documents(site: Site, db: Db, limit: int) -> list[Document]:
    return [vars(run) | {"at": iso(round(run.at), site.timezone)} for run in journal.mining_runs(db, limit)]


def delivery_documents(site: Site, db: Db, limit: int) -> list[Document]:
    return [
        {
            "id": one.alert.id,
            "type": one.alert.type,
            "summary": one.alert.data["summary"],
            "at": iso(round(one.alert.at), site.timezone),
            "hook": one.hook,
            "state": one.state,
            "attempts": one.attempts,
            "error": one.error,
        }
        for one in outbox.deliveries(db, limit)
    ]


def store_document(site: Site, db: Db) -> Document:
    return {
        "events": state.get(db, "events", 0),
        "alerts_pending": sum(outbox.pending(db).values()),
        "event_time": iso(state.get(db, "clock"), site.timezone),
        "alerts_since": iso(round(site.since(db)), site.timezone),
        "last_mining": next(iter(mining_documents(site, db, 1)), None),
    }
