"""Which mining runs a backtest can skip, so that its cost grows with the log and not with its periods."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from simulator.mining.findings import Finding
from simulator.thresholds.backtest import PENDING_GROWTH, ROUTINE_GROWTH


@dataclass(frozen=True)
class Schedule:
    """Mine again only when there is a good deal more to learn from than at the last run.

    The whole log's findings say only when to look. Each run still sees the past alone, so its model is
    one that the service would have had, and the service would have had it no later.
    """

    first: float  # when the log begins
    hindsight: Sequence[Finding]

    def is_due(self, now: float, last_run: float, flagging: Sequence[Finding]) -> bool:
        """Tell whether to mine now, given the time of the last run and the findings that it left."""
        if now - self.first >= ROUTINE_GROWTH * (last_run - self.first):
            return True
        known = set(map(_gist, flagging))
        for finding in self.hindsight:
            holds = bool(finding.holds_at(np.array([now]))[0])
            if finding.foreseeable and holds != (_gist(finding) in known):
                since = self._last_change(finding, now)
                if now - since >= PENDING_GROWTH * (last_run - since):
                    return True
        return False

    def _last_change(self, finding: Finding, now: float) -> float:
        """Return when the finding last began or ceased to hold."""
        changes = (self.first, finding.since, finding.until, *(finding.paused or ()))
        return max(time for time in changes if time is not None and time <= now)


def _gist(finding: Finding) -> Hashable:
    """Return what two runs' descriptions of one cause share: all but the exact ends of its ranges."""
    own = frozenset((one.attribute, one.values) for one in finding.conditions)
    before = frozenset((one.attribute, one.values) for one in finding.after or ())
    return finding.machine, finding.loses, own, before
