"""Causes that went away and came back. As the kind is known, a few slow batches are evidence enough."""

from dataclasses import replace

import numpy as np

from rulemine.measures import overlap
from rulemine.thresholds import SAME_KIND_OVERLAP
from simulator.accounts.runs import Runs
from simulator.log import Floats, Mask
from simulator.mining.findings import Slowdown
from simulator.surges.profiles import usual
from simulator.thresholds.findings import LEAST_SLOW_BY_LUCK, RELAPSE_ODDS, SLOW_IF_BACK


def with_relapses(slowdowns: list[Slowdown], runs: Runs, ratios: Floats) -> list[Slowdown]:
    """Revive each slowdown whose latest batches are slow again. If its return was found too, they are one."""
    kept = list(slowdowns)
    for gone in (one for one in slowdowns if one in kept and one.until is not None):
        covered = gone.covers(runs.attributes, runs.previous)
        others = [
            one
            for one in kept
            if overlap(one.covers(runs.attributes, runs.previous), covered) < SAME_KIND_OVERLAP
        ]
        plain = ~np.any([np.isnan(ratios), *(one.affected(runs) for one in others)], axis=0)
        if paused := _pause(gone, runs, np.where(plain, ratios, np.nan), covered):
            earlier = [one for one in kept if one in others or (one.until or np.inf) < paused[0]]
            kept = [*earlier, replace(gone, until=None, paused=paused)]
    return kept


def _pause(gone: Slowdown, runs: Runs, ratios: Floats, covered: Mask) -> tuple[float, float] | None:
    """Return when it went, and when the likeliest stretch of slow batches that lasts until now began."""
    later = ~np.isnan(ratios) & (runs.start > (gone.until or np.inf))
    own = np.flatnonzero(later & covered)
    peers = ratios[later & ~covered]
    if gone.until is None or not len(own) or not len(peers):
        return None
    slow_from = np.sqrt(usual(ratios[gone.affected(runs)]) * usual(peers))
    luck = float(np.clip(np.mean(peers > slow_from), LEAST_SLOW_BY_LUCK, SLOW_IF_BACK))
    own = own[np.argsort(-runs.start[own], kind="stable")]
    own = own[np.sort(np.unique(runs.batch[own], return_index=True)[1])]  # one run a batch, the latest first
    odds = np.where(ratios[own] > slow_from, SLOW_IF_BACK / luck, (1 - SLOW_IF_BACK) / (1 - luck))
    evidence = np.cumsum(np.log(odds))
    return (
        (gone.until, float(runs.start[own[evidence.argmax()]]))
        if evidence.max() > np.log(RELAPSE_ODDS)
        else None
    )
