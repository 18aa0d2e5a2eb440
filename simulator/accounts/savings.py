"""What a pool's products would have gained, had some of its visits taken less time."""

import numpy as np

from rulemine.compiled import lazy_kernel
from simulator.accounts.machine import Machine
from simulator.accounts.totals import WaitTotals
from simulator.log import Floats


class SavingsReplay:
    """A replay of one pool in which time saved on a visit is passed on, for as long as work was waiting."""

    def __init__(self, machine: Machine, waits: WaitTotals | None) -> None:
        visits = machine.visits
        workload = machine.workload
        self._calendar = machine.calendar
        self._capacity = workload.capacity
        working = machine.calendar.working
        # The k-th start can come no sooner than the k-th product is ready, whatever the order of service.
        self._slack_s = np.maximum(working(visits.start) - working(np.sort(machine.ready, kind="stable")), 0)
        if waits:  # speed is no help against the waiting at a machine that stands
            self._slack_s *= waits.busy / max(waits.busy + waits.stoppage, 1e-9)
        self._idle_after_s = (
            np.roll(machine.stops.pauses.by_visit(len(visits)), -1) / workload.firm_servers.sum()
        )
        self._end = working(workload.until) - 1  # so that an end at closing time stays on its day

    def gains_s(self, saved_s: Floats) -> tuple[Floats, Floats]:
        """Return the clock seconds that each visit would gain: by less waiting, and by less work."""
        sooner_s = _passed_on(self._slack_s, saved_s / self._capacity - self._idle_after_s)
        gain_s = self._calendar.clock(self._end) - self._calendar.clock(self._end - sooner_s - saved_s)
        queued_s = gain_s * sooner_s / np.maximum(sooner_s + saved_s, 1e-9)
        return queued_s, gain_s - queued_s


@lazy_kernel
def _passed_on(slack_s: Floats, saved_s: Floats) -> Floats:
    """Return how much sooner each visit starts: by what those before it saved, as far as it was waiting."""
    sooner_s = np.zeros(len(slack_s))
    for visit in range(1, len(slack_s)):
        sooner_s[visit] = min(max(sooner_s[visit - 1] + saved_s[visit - 1], 0.0), slack_s[visit])
    return sooner_s
