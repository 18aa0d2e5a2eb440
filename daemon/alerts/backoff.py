"""How long to leave a receiver alone."""

import random
from dataclasses import dataclass

from daemon.alerts.hook import HookError

LONGEST_RETRY_S = 300  # of one alert
_LONGEST_PAUSE_S = 60  # of a whole hook; short, as it holds back new alerts too
_LONGEST_ASKED_S = 3600  # of a Retry-After, so that a wrong one does not silence a hook for days
_JITTER = 0.25  # the random part of a pause, as a share of it


def backoff_s(failures: int, longest_s: float) -> float:
    """Return 1 s, doubled for each earlier failure, less a random part that keeps senders out of step."""
    return min(2.0 ** min(failures, 20), longest_s) * random.uniform(1 - _JITTER, 1)


@dataclass
class Pause:
    """The time in which a hook sends nothing, as its receiver is down or busy."""

    failures: int = 0  # in a row
    since: float = 0
    until: float = 0

    def holds(self, now: float) -> bool:
        """Say whether the pause still lasts. It also ends if the system clock is set back."""
        return self.since <= now < self.until

    def note(self, error: HookError | None, now: float) -> None:
        """Begin or end the pause by how an attempt ended.

        A receiver that refuses one alert may well take the next.
        """
        if error is None or not error.busy:
            self.failures = 0
            return
        asked_s = min(error.retry_after_s, _LONGEST_ASKED_S) * random.uniform(1, 1 + _JITTER)
        self.since = now
        self.until = now + max(asked_s, backoff_s(self.failures, _LONGEST_PAUSE_S))
        self.failures += 1
