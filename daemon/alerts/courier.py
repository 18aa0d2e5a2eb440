"""Sending what one hook owes. A crash may repeat an alert, under the same id, but never loses one."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from daemon.alerts.backoff import LONGEST_RETRY_S, Pause, backoff_s
from daemon.alerts.hook import Hook, HookError, Repeating, attempt
from daemon.alerts.standing import standing
from daemon.documents.service import DeliveryState
from daemon.store import Store, StoreFull, reading
from daemon.store.outbox import Delivery

_LOOK_EVERY_S = 0.25  # at an empty outbox, which is the most that this delays an alert
log = logging.getLogger(__name__)


class Courier:
    """Sends one hook's alerts from a thread of its own, so that a receiver that hangs holds up no other."""

    def __init__(
        self, name: str, hook: Hook, store: Store, give_up_after_s: float, now: Callable[[], float]
    ) -> None:
        self.name = name
        self.hook = hook
        self.error: str | None = None  # of the last attempt
        self.outcomes: Counter[str] = Counter()  # of attempts, by the state that they left the delivery in
        self._repeat_at = 0.0
        self._pause = Pause()
        self._store = store
        self._give_up_after_s = give_up_after_s
        self._now = now
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"hook {name}", daemon=True)

    def start(self) -> None:
        """Begin to send what is owed."""
        self._thread.start()

    def stop(self) -> None:
        """Stop sending.

        An attempt that does not end at once is left behind, and made again after the next start.
        """
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(1)

    def deliver_next(self) -> bool:
        """Make one attempt if one is due, and return whether one was."""
        if self._pause.holds(self._now()):
            return False
        with reading(self._store.path) as tx:
            delivery = tx.outbox.next_delivery(self.name)
        if delivery is None or self._now() < delivery.due <= self._now() + LONGEST_RETRY_S:
            return False  # one due later than that was timed before the system clock was set back
        self._record(delivery, self._attempt(partial(self.hook.send, delivery.alert)))
        return True

    def _repeat_if_due(self) -> None:
        if self._pause.holds(self._now()):
            return
        if isinstance(self.hook, Repeating) and time.monotonic() >= self._repeat_at:
            self._repeat_at = time.monotonic() + self.hook.repeat_s
            with reading(self._store.path) as tx:
                alerts = standing(tx, self.name, self._now())
                owed = tx.outbox.next_delivery(self.name)
            if alerts or not owed:  # having nothing to repeat must not hide why a delivery fails
                self._attempt(partial(self.hook.repeat, alerts))

    def _attempt(self, use_hook: Callable[[], None]) -> HookError | None:
        error = attempt(use_hook)
        self._pause.note(error, self._now())
        if error and str(error) != self.error:
            log.warning("hook %s: %s", self.name, error)
        self.error = str(error) if error else None
        return error

    def _record(self, delivery: Delivery, error: HookError | None) -> None:
        """Mark an attempt as sent, as given up, or as due again after twice the last pause.

        It waits for room on the disk, as going on would send the same alert over and over.
        """
        now = self._now()
        too_old = now - self._give_up_after_s
        hopeless = error and (error.permanent or delivery.alert.at <= too_old)
        outcome: DeliveryState = "sent" if error is None else "failed" if hopeless else "pending"
        due = now + backoff_s(delivery.attempts, LONGEST_RETRY_S)
        while True:
            try:
                with self._store.writing() as tx:
                    tx.outbox.record(delivery, outcome, str(error) if error else None, now, due)
                    outcomes = [outcome]
                    if error and error.busy:  # the pause keeps the others from an attempt of their own
                        outcomes += ["failed"] * tx.outbox.give_up(self.name, too_old, str(error))
                return self.outcomes.update(outcomes)
            except StoreFull:
                if self._stopping.wait(1):
                    return None

    def _run(self) -> None:
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            try:
                self._repeat_if_due()
                pause_s = 0 if self.deliver_next() else _LOOK_EVERY_S
            except Exception:
                pause_s = 30
                if not self._stopping.is_set():
                    log.exception("hook %s: the outbox cannot be used", self.name)
