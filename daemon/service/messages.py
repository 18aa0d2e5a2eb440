"""What alerts say: the document of their subject, with a summary for a person."""

from collections.abc import Collection
from datetime import datetime, timedelta

from daemon.documents.findings import finding_document
from daemon.documents.flags import BatchDocument
from daemon.documents.forecasts import MachineOutlook, OrderDocument
from daemon.documents.service import Silence
from daemon.service.site import Message, Site
from daemon.service.views import surge_document
from daemon.store import Transaction
from daemon.store.surges import StoredSurge
from simulator.flagging.flags import Flag
from simulator.mining.findings import Finding
from simulator.model import Model
from simulator.surges.detector import Cause
from simulator.wording import duration, figure, listed, moment

_CAUSES: dict[Cause, str] = {
    "products": "slow products",
    "size": "large orders",
    "stoppage": "the machine has stood still",
    "closed": "the machine is closed while work keeps coming",
    "blocked": "a later machine has no room",
    "inflow": "more work is coming in than usual",
}


def surge_started(site: Site, tx: Transaction, stored: StoredSurge) -> Message:
    """Return the alert for a new surge, with its likely cause."""
    surge = stored.surge
    summary = (
        f"The queue at {surge.machine} grew by {figure(surge.growth)} "
        f"within {duration(stored.limit.window_s)} ({_clock(surge.start, site)}). "
        f"Likely cause: {_cause(stored, site.knowledge(tx).model)}."
    )
    return Message(surge_document(stored, site.timezone), summary)


def surge_ended(site: Site, tx: Transaction, stored: StoredSurge) -> Message:
    """Return the alert for a surge that has drained or was withdrawn."""
    surge = stored.surge
    routes = site.knowledge(tx).survey.routes
    if surge.machine not in site.pool_of(tx).values():
        summary = f"The alert for {surge.machine} is over: its queue is now watched under another name."
    elif surge.machine in routes.machines and surge.machine not in routes.in_use:
        summary = (
            f"The alert for {surge.machine} is over: it has long sent no row, and is taken to be out of use."
        )
    elif stored.withdrawn:
        summary = (
            f"The alert for {surge.machine} is over: later rows show that its queue stayed below a surge."
        )
    else:
        lasted = duration((stored.drained or surge.start) - surge.start)
        summary = f"The queue at {surge.machine} has drained, {lasted} after its surge began."
    return Message(surge_document(stored, site.timezone), summary)


def surge_forecast(machine: MachineOutlook) -> Message:
    """Return the alert for a surge that the plan is likely to start."""
    assert machine.surge_at
    at = datetime.fromisoformat(machine.surge_at.p50)
    behind = f", behind batch {listed(machine.batches)}" if machine.batches else ""
    summary = (
        f"The plan is likely to jam {machine.machine} ({machine.surge_probability:.0%}) "
        f"around {at:%a %H:%M}{behind}. Its queue would peak at about {figure(machine.peak_queue.p50)}."
    )
    return Message(MachineOutlook.of(machine), summary)


def batch_flagged(flag: Flag, model: Model) -> Message:
    """Return the alert for a flagged batch, with its risk and its kind."""
    subject = (
        f"Batch {flag.batch} ({flag.products:,} products)" if flag.products > 1 else f"Order {flag.batch}"
    )
    summary = f"{subject} may jam {flag.machine or 'a machine'}"
    if flag.reason == "size":
        summary += f" by its size: risk {flag.risk:.0%}, about {duration(flag.size_s)} more work than most"
    elif flag.extra_s:
        summary += f": risk {flag.risk:.0%}, about {duration(flag.extra_s)} of extra work"
    if kind := kind_in_words(flag.findings, flag.machine, model):
        summary += f". It is among the {kind}"
    return Message(BatchDocument.of(flag), summary + ".")


def order_late(product: OrderDocument) -> Message:
    """Return the alert for an order that is likely to miss its due time."""
    assert product.due
    due, likely = (datetime.fromisoformat(one) for one in (product.due, product.finish.p50))
    by = (
        f"the end of {due - timedelta(days=1):%a %d %b}"
        if not (due.hour or due.minute)
        else f"{due:%a %d %b %H:%M}"
    )
    summary = (
        f"Order {product.batch} is due by {by}, and will be late with a chance of "
        f"{product.late_probability:.0%}. It should be done about {likely:%a %d %b %H:%M}."
    )
    if product.machine:
        where = "partly done at" if product.state == "in work" else "waiting for"
        hedge = "" if (product.machine_probability or 0) >= 0.9 else "probably "
        summary += (
            f" It is {hedge}{where} {product.machine}, and came there {duration(product.there_s or 0)} ago."
        )
    return Message(product, summary)


def finding_new(finding: Finding, model: Model) -> Message:
    """Return the alert for a new finding. Many may see it, so it names nobody."""
    document = finding_document(finding.without_names(), model)
    return Message(document, document.sentence)


def source_silent(site: Site, name: str, since: float, silent_s: float) -> Message:
    """Return the alert for a source that has brought no rows for too long."""
    summary = (
        f"The source {name} has brought no new rows for {duration(silent_s)} of working time. "
        "Until it does, queues are out of date and surges go unnoticed."
    )
    return Message(Silence.of(zone=site.timezone, source=name, since=since, silent_s=silent_s), summary)


def _clock(time: float, site: Site) -> str:
    return f"{moment(time, site.timezone):%a %H:%M}"


def _cause(stored: StoredSurge, model: Model | None) -> str:
    cause = stored.surge.cause or "inflow"
    worst = stored.culprit
    if worst is None:
        return _CAUSES[cause]
    if cause == "size":
        return f"{_CAUSES[cause]}, above all {worst.batch}"
    kind = kind_in_words(worst.findings, stored.surge.machine, model)
    return f"slow products, above all batch {worst.batch}{f', one of the {kind}' if kind else ''}"


def kind_in_words(ids: Collection[str], machine: str | None, model: Model | None) -> str | None:
    """Describe the first of these findings at the machine. Many may see it, so it names nobody."""
    found = (one for one in model.found if one.id in ids and one.machine == machine) if model else ()
    return next((one.without_names().described() for one in found), None)
