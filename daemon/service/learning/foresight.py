"""The alerts that a forecast raises: surges to come, and orders that will be late."""

from datetime import datetime

from daemon.alerts import outbox
from daemon.documents import Document
from daemon.service import messages
from daemon.service.site import Site
from daemon.store import Db, state

MOST_LATE = 10  # announced by one forecast; the others wait for the next


def announce(site: Site, db: Db, forecast: Document) -> None:
    if site.has_caught_up(db):
        _announce_surges(site, db, forecast)
        _announce_late(site, db, forecast)


def _announce_surges(site: Site, db: Db, forecast: Document) -> None:
    """Once for each machine and the batches behind its surge, and never from a model that fits badly."""
    if not forecast["planned"] or (forecast["trust"] or {}).get("fit") == "poor":
        return
    plan = state.get(db, "plan")["at"]
    for machine in forecast["machines"]:
        name = machine["machine"]
        subjects = [f"forecast {name} {behind}" for behind in machine["batches"] or [plan]]
        likely = machine["surge_probability"] >= site.settings.forecast.alert_from
        if likely and site.watches(db, name) and not any(outbox.was_raised(db, one) for one in subjects):
            site.announce(db, "surge.forecast", subjects[0], messages.surge_forecast(machine), "/plan")


def _announce_late(site: Site, db: Db, forecast: Document) -> None:
    """Once for each batch and due time. One that was due before alerts began is no news."""
    if not (forecast["trust"] or {}).get("finish"):  # the ranges have not been checked
        return
    late = [
        one
        for one in forecast["products"]
        if (one["late_probability"] or 0) >= site.settings.forecast.alert_from
        and datetime.fromisoformat(one["due"]).timestamp() >= site.since(db)
    ]
    last_of_batch = {f"late {one['batch']} {one['due']}": one for one in sorted(late, key=_finish)}
    new = [subject for subject in last_of_batch if not outbox.was_raised(db, subject)]
    for subject in sorted(new, key=lambda subject: last_of_batch[subject]["due"])[:MOST_LATE]:
        site.announce(db, "order.late", subject, messages.order_late(last_of_batch[subject]), "/")


def _finish(product: Document) -> datetime:
    return datetime.fromisoformat(product["finish"]["p50"])
