"""Which of the alerts that a hook has sent still hold, for receivers that must be told so again and again."""

from daemon.store import Transaction
from daemon.store.outbox import Alert, Delivery

NEWS_STANDS_S = 3600  # an alert that has no end of its own, such as a finding


def standing(tx: Transaction, hook: str, now: float) -> list[Alert]:
    """Return the alerts that a hook has sent and that still hold.

    An alert is over once its subject has a later one, also if the hook's filter leaves that one out.
    """
    return [one.alert for one in tx.outbox.latest_sent(hook) if _holds(tx, one, now)]


def _holds(tx: Transaction, delivery: Delivery, now: float) -> bool:
    match delivery.alert.type:
        case "surge.started":
            return True
        case "source.silent":
            return tx.journal.source(delivery.alert.data["source"]).silent
        case _:
            return now - (delivery.tried or 0) < NEWS_STANDS_S
