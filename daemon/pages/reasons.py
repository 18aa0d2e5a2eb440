"""Why a queue grew, or a batch is flagged, in words that need no click."""

from daemon.service.messages import kind_in_words
from daemon.store.surges import StoredSurge
from simulator.model import Model
from simulator.surges.detector import Cause

_WHY: dict[Cause, str] = {
    "products": "Slow products held the machine up",
    "size": "Large orders took up the machine",
    "stoppage": "The machine stood still within its hours",
    "closed": "Work kept coming while the machine was closed",
    "blocked": "A later machine had no room",
    "inflow": "More work came than usual",
}


def surge_reason(stored: StoredSurge, model: Model | None) -> str:
    """Say what caused the surge: with the batch that did most, and its kind if a finding names that."""
    cause = stored.surge.cause
    worst = stored.culprit
    if worst is None:
        return cause_in_words(cause)
    kind = kind_in_words(worst.findings, stored.surge.machine, model) if cause == "products" else None
    return f"{worst.batch} was slow: it is among the {kind}." if kind else cause_in_words(cause, worst.batch)


def cause_in_words(cause: Cause | None, batch: str | None = None) -> str:
    """Return a cause as a sentence.

    >>> cause_in_words("size", "W17")
    'Large orders took up the machine, above all W17.'
    """
    if cause is None:
        return "The cause is not yet known."
    return f"{_WHY[cause]}, above all {batch}." if batch else f"{_WHY[cause]}."
