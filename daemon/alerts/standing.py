"""Which of the alerts that a hook has sent still hold, for receivers that must be told so again and again."""

from daemon.alerts import outbox
from daemon.alerts.alert import Alert
from daemon.store import Db, journal

NEWS_STANDS_S = 3600  # an alert that has no end of its own, such as a finding


def standing(db: Db, hook: str, now: float) -> list[Alert]:
    """An alert is over once its subject has a later one, also if the hook's filter leaves that one out."""
    return [one.alert for one in outbox.last_words(db, hook) if _holds(db, one, now)]


def _holds(db: Db, delivery: outbox.Delivery, now: float) -> bool:
    match delivery.alert.type:
        case "surge.started":
            return True
        case "source.silent":
            return journal.source(db, delivery.alert.data["source"]).silent
        case _:
            return now - (delivery.tried or 0) < NEWS_STANDS_S
