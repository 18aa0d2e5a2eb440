"""The alerts that a forecast raises: surges to come, and orders that will be late."""

from datetime import datetime

from daemon.documents.forecasts import ForecastDocument, OrderDocument
from daemon.service import messages
from daemon.service.site import Site
from daemon.store import Transaction

MOST_LATE = 10  # announced by one forecast; the others wait for the next


def announce(site: Site, tx: Transaction, forecast: ForecastDocument) -> None:
    """Raise the alerts of a forecast, unless history is still being loaded."""
    if site.has_caught_up(tx):
        _announce_surges(site, tx, forecast)
        _announce_late(site, tx, forecast)


def _announce_surges(site: Site, tx: Transaction, forecast: ForecastDocument) -> None:
    """Once for each machine and the batches behind its surge, and never from a model that fits badly."""
    plan = tx.state.plan
    if plan is None or not forecast.planned or (forecast.trust and forecast.trust.fit == "poor"):
        return
    for machine in forecast.machines:
        name = machine.machine
        subjects = [f"forecast {name} {behind}" for behind in machine.batches or [str(plan.at)]]
        likely = machine.surge_probability >= site.settings.forecast.alert_from
        if likely and site.watches(tx, name) and not any(tx.outbox.was_raised(one) for one in subjects):
            site.announce(tx, "surge.forecast", subjects[0], messages.surge_forecast(machine), "/plan")


def _announce_late(site: Site, tx: Transaction, forecast: ForecastDocument) -> None:
    """Once for each batch and due time. One that was due before alerts began is no news."""
    if not (forecast.trust and forecast.trust.finish):  # the ranges have not been checked
        return
    late = [
        one
        for one in forecast.products
        if (one.late_probability or 0) >= site.settings.forecast.alert_from
        and one.due
        and datetime.fromisoformat(one.due).timestamp() >= site.since(tx)
    ]
    last_of_batch = {f"late {one.batch} {one.due}": one for one in sorted(late, key=_finish)}
    new = [subject for subject in last_of_batch if not tx.outbox.was_raised(subject)]
    for subject in sorted(new, key=lambda subject: last_of_batch[subject].due or "")[:MOST_LATE]:
        site.announce(tx, "order.late", subject, messages.order_late(last_of_batch[subject]), "/")


def _finish(product: OrderDocument) -> datetime:
    return datetime.fromisoformat(product.finish.p50)
