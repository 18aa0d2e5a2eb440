"""An alert, and what it takes to be a hook."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Protocol


@dataclass(frozen=True)
class Alert:
    id: str  # the same on every attempt, so that a receiver can ignore a repeat
    type: str
    subject: str  # the surge, batch, finding or source; the alerts of one subject are sent in order
    machine: str | None
    at: float
    data: dict[str, Any]  # the subject's document, with a `summary` in plain words and the `url` of its page

    def body(self) -> bytes:
        timestamp = datetime.fromtimestamp(self.at, UTC).isoformat(timespec="seconds")
        return json.dumps({"type": self.type, "timestamp": timestamp, "data": self.data}).encode()


class HookError(Exception):
    """The alert did not arrive. The message is shown, so it must hold no address or secret."""

    def __init__(self, message: str, permanent: bool = False) -> None:
        super().__init__(message)
        self.permanent = permanent


class Hook(Protocol):
    """A way to tell someone. Each hook has a thread of its own."""

    def send(self, alert: Alert) -> None:
        """Return once the receiver has the alert, or raise `HookError` within the hook's timeout."""
