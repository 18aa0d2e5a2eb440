"""Sending what one hook owes. A crash may repeat an alert, under the same id, but never loses one."""

import logging
import threading
from collections.abc import Callable

from daemon.alerts import outbox
from daemon.alerts.alert import Hook, HookError
from daemon.store import Store, StoreFull, reading

_LOOK_EVERY_S = 0.25
log = logging.getLogger(__name__)


class Courier:
    """A thread for one hook, so that a receiver that hangs holds up no other."""

    def __init__(
        self, name: str, hook: Hook, store: Store, give_up_after_s: float, now: Callable[[], float]
    ) -> None:
        self.name, self.hook = name, hook
        self.error: str | None = None  # of the last attempt
        self._store, self._give_up_after_s, self._now = store, give_up_after_s, now
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"hook {name}", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """An attempt that does not end at once is left behind, and made again after the next start."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def deliver_next(self) -> bool:
        """Make one attempt, if one is due."""
        with reading(self._store.path) as db:
            delivery = outbox.next_delivery(db, self.name)
        if delivery is None or self._now() < delivery.due <= self._now() + outbox.LONGEST_RETRY_S:
            return False  # one due later than that was timed before the system clock was set back
        error = self._attempt(delivery)
        if error and str(error) != self.error:
            log.warning("hook %s: %s", self.name, error)
        self.error = error and str(error)
        self._record(delivery, error)
        return True

    def _attempt(self, delivery: outbox.Delivery) -> HookError | None:
        try:
            self.hook.send(delivery.alert)
        except HookError as error:
            return error
        except Exception as error:  # its text may hold the address
            return HookError(f"the hook failed with {type(error).__name__}")
        return None

    def _record(self, delivery: outbox.Delivery, error: HookError | None) -> None:
        """Wait for room on the disk, as going on would send the same alert over and over."""
        while True:
            try:
                with self._store.writing() as db:
                    return outbox.record(db, delivery, error, self._give_up_after_s, self._now())
            except StoreFull:
                if self._stopping.wait(1):
                    return None

    def _run(self) -> None:
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            try:
                pause_s = 0 if self.deliver_next() else _LOOK_EVERY_S
            except Exception:
                pause_s = 30
                if not self._stopping.is_set():
                    log.exception("hook %s: the outbox cannot be used", self.name)
