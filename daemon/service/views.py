"""What the service knows, as documents for the API, the pages and the alerts."""

from collections import defaultdict

from daemon.documents.base import iso
from daemon.documents.flags import FlagDocument
from daemon.documents.machines import LiveMachine, Overview, QueueDocument, account_document, plant_document
from daemon.documents.service import DeliveryDocument, JournalDocument, MiningRunDocument, RejectionDocument
from daemon.documents.surges import LiveSurge
from daemon.service.site import Site
from daemon.store import Transaction
from daemon.store.surges import StoredSurge
from simulator.wording import in_natural_order


def surge_document(stored: StoredSurge, timezone: str) -> LiveSurge:
    """Return a stored surge as the API and the alerts show it."""
    return LiveSurge.of(stored.surge, stored.limit, stored, zone=timezone, lost_s=stored.lost_s or None)


def queue_documents(site: Site, tx: Transaction) -> list[QueueDocument]:
    """Return each machine as it stands. The cost does not grow with history."""
    survey = site.knowledge(tx).survey
    reporting = site.reporting(tx)
    members = defaultdict[str, list[str]](list)
    for machine, pool in site.pool_of(tx).items():
        members[pool].append(machine)
    documents = []
    for machine, (level, growth, at) in tx.queues.current().items():
        limit = survey.limit(machine, site.options)
        profile = survey.machines.get(machine)
        jams = [one for one in tx.surges.undrained(machine) if not one.withdrawn]
        is_known = bool(profile and profile.shows_queue)
        shown = is_known or bool(jams) or level >= 0.5  # the part that can be seen is worth giving
        documents.append(
            QueueDocument(
                machine=machine,
                members=sorted(members[machine], key=in_natural_order),
                watched=site.watches(tx, machine),
                queue=round(level, 1) if shown else None,
                queue_known=is_known,
                queue_work_s=round(level * profile.work_s / profile.capacity) if profile and shown else None,
                growth=round(growth, 1) if shown else None,
                as_of=iso(at, site.timezone),
                lag_s=max((one.lag_s for one in reporting.get(machine, ())), default=0),
                threshold=limit.threshold if limit else None,
                window_s=limit.window_s if limit else None,
                servers=profile.servers if profile else None,
                surge=surge_document(jams[-1], site.timezone) if jams else None,
            )
        )
    return documents


def between_machines(tx: Transaction) -> float:
    """Return how many products wait somewhere, or have left a machine from which no way is known."""
    return round(sum(one.level for one in tx.queues.current().values()) + tx.state.unplaced, 1)


def machine_documents(site: Site, tx: Transaction) -> list[LiveMachine]:
    """Return each machine as it stands, with its totals over all stored history.

    Those count only the waits that the log shows.
    """
    profiles = site.knowledge(tx).survey.machines
    return [
        LiveMachine.of(queue, account_document(profiles.get(queue.machine)), tx.queues.totals(queue.machine))
        for queue in queue_documents(site, tx)
    ]


def overview(site: Site, tx: Transaction) -> Overview:
    """Return the constraint and the lead time, with the span that they were found in."""
    survey = site.knowledge(tx).survey
    return Overview.of(
        plant_document(survey), zone=site.timezone, since=survey.first or None, until=survey.last or None
    )


def flag_documents(site: Site, tx: Transaction, since: float = 0, made: bool = True) -> list[FlagDocument]:
    """Return the flagged batches. One that has begun is not judged again, so dismissals are applied here."""
    model = site.knowledge(tx).model
    return [
        FlagDocument.of(one.document, one, zone=site.timezone, flagged_at=one.at)
        for one in tx.flags.flagged(since, made)
        if not (model and (ids := one.document.findings) and all(map(model.dismissed, ids)))
    ]


def journal_document(site: Site, tx: Transaction, limit: int) -> JournalDocument:
    """Return the latest rejected rows, mining runs and deliveries."""
    zone = site.timezone
    return JournalDocument(
        rejections=[RejectionDocument.of(one, one.row, zone=zone) for one in tx.journal.rejections(limit)],
        mining_runs=mining_run_documents(site, tx, limit),
        deliveries=delivery_documents(site, tx, limit),
    )


def mining_run_documents(site: Site, tx: Transaction, limit: int) -> list[MiningRunDocument]:
    """Return the latest mining runs, the latest first."""
    return [MiningRunDocument.of(run, zone=site.timezone) for run in tx.journal.mining_runs(limit)]


def delivery_documents(site: Site, tx: Transaction, limit: int) -> list[DeliveryDocument]:
    """Return the latest deliveries of alerts, the latest first."""
    return [
        DeliveryDocument.of(one, one.alert, zone=site.timezone, summary=one.alert.data["summary"])
        for one in tx.outbox.deliveries(limit)
    ]
