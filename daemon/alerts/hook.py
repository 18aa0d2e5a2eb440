"""What it takes to be a hook."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

from daemon.store.outbox import Alert

BUSY_STATUSES = (429, 502, 503, 504)  # they are about the receiver, and not about the alert


class HookError(Exception):
    """The alert did not arrive. The message is shown, so it must hold no address or secret.

    With `permanent` this alert never will. With `busy` no other would now, so the whole hook pauses.
    """

    def __init__(
        self, message: str, *, permanent: bool = False, busy: bool = False, retry_after_s: float = 0
    ) -> None:
        super().__init__(message)
        self.permanent = permanent
        self.busy = busy or retry_after_s > 0
        self.retry_after_s = retry_after_s


class Hook(Protocol):
    """A way to tell someone. Each hook has a thread of its own."""

    def send(self, alert: Alert) -> None:
        """Return once the receiver has the alert, or raise `HookError` within the hook's timeout."""


@runtime_checkable
class Repeating(Protocol):
    """A hook whose receiver forgets an alert unless it is told again."""

    repeat_s: int

    def repeat(self, standing: Sequence[Alert]) -> None:
        """Say which of the alerts that were sent still hold, or raise `HookError`."""


def attempt(use_hook: Callable[[], None]) -> HookError | None:
    """Use a hook, and return its failure in a form that can be shown, or None."""
    try:
        use_hook()
    except HookError as error:
        return error
    except Exception as error:  # its text may hold the address
        return HookError(f"the hook failed with {type(error).__name__}")
    return None
