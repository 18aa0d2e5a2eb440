"""Scoring flags against the batches that did start a surge."""

from dataclasses import dataclass

import numpy as np

from simulator.analysis import Analysis
from simulator.log import Floats, Mask


@dataclass(frozen=True)
class Score:
    """A flag is right if its batch lost the most time ahead of a surge that products or size caused."""

    flagged: int
    right: int
    precision: float | None
    recall: float | None
    accuracy: float | None  # None unless a flag was right: flagging nothing would score nearly 100%
    false_alarms_a_week: float
    warning_s: float | None  # the median from a batch's first event to its surge; a plan gives more


def first_surges(hindsight: Analysis) -> Floats:
    """Return when each batch first started a surge, or infinity."""
    starts = np.full(len(hindsight.history.batches), np.inf)
    for one in reversed(hindsight.explanations):
        if one.culprit is not None:
            runs = hindsight.history.machines[one.surge.machine].runs
            starts[runs.batch[one.culprit]] = one.surge.start
    return starts


def score(flagged: Mask, jammed_after_s: Floats, weeks: float) -> Score:
    """Score the flags of some batches. `jammed_after_s` is infinite for one that started no surge."""
    jammed = np.isfinite(jammed_after_s)
    right = int((flagged & jammed).sum())
    return Score(
        flagged=int(flagged.sum()),
        right=right,
        precision=right / int(flagged.sum()) if flagged.any() else None,
        recall=right / int(jammed.sum()) if jammed.any() else None,
        accuracy=float((flagged == jammed).mean()) if right else None,
        false_alarms_a_week=float((flagged & ~jammed).sum() / weeks),
        warning_s=float(np.median(jammed_after_s[flagged & jammed])) if right else None,
    )
