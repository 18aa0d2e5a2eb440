"""Further tests for rows whose neighbours are alike, where a streak of hits is one event and not many."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from rulemine.arrays import Floats, Ints, Mask
from rulemine.subgroups.evidence import FisherTest
from rulemine.subgroups.outcomes import Hits, Ranks
from rulemine.thresholds import HIT_SHARE, LEAST_GUMBEL_SCALE, SHUFFLES, STREAK_CORRELATION


def block_length(hits: Mask | Floats) -> int:
    """Return twice the distance at which hits stop going together, or 1 if they never do.

    >>> block_length(np.arange(1000) % 10 == 0), block_length(np.arange(1000) % 100 < 10)
    (1, 32)
    """
    centred = hits - hits.mean()
    least = max(STREAK_CORRELATION, 1 / math.sqrt(len(hits))) * (centred @ centred)
    lag = 1
    while 4 * lag < len(hits) and centred[lag:] @ centred[:-lag] > least:  # so that two blocks fit
        lag *= 2
    return 2 * lag if lag > 1 else 1


def by_group(groups: Ints, met: Mask, hits: Mask | Floats) -> tuple[Mask, Mask | Floats]:
    """Return one row for the matching rows of each group and one for its others, as they first appear."""
    part, parts = pd.factorize(2 * groups + met)
    means = np.bincount(part, hits) / np.bincount(part)
    return parts % 2 == 1, means >= HIT_SHARE if hits.dtype == bool else means


def episode_evidence(met: Mask, hits: Mask | Floats) -> float:
    """Return the evidence if each unbroken stretch of matching rows counts once, and the rest likewise.

    `hits` may also be scores, whose means are then ranked.

    >>> rows = np.arange(1000) % 200 < 20  # five stretches of fifty
    >>> round(math.exp(episode_evidence(rows, rows)) / math.comb(50, 5), 3)
    1.0
    """
    opens = _episode_starts(met)
    episode = np.cumsum(opens) - 1
    means = np.bincount(episode, hits) / np.bincount(episode)
    every = np.ones(len(means), bool)
    matching = np.flatnonzero(met[opens])
    if hits.dtype == bool:
        return Hits(every, means >= HIT_SHARE, None, FisherTest(len(means))).evidence_for(matching)
    return Ranks(every, means, None).evidence_for(matching)


def shuffled_p_value(best_score: Callable[[Ints], float], rows: int, block: int) -> float:
    """Return the chance that the search scores as high with outcomes shuffled in blocks (Westfall-Young).

    `best_score` searches with the outcomes in a given order. The best of many scores follows a Gumbel
    law, which carries a few shuffles into the far tail.
    """
    rng = np.random.default_rng(0)
    blocks = np.array_split(np.arange(rows), max(rows // block, 2))
    scores = []
    for _ in range(SHUFFLES):
        order = np.concatenate([blocks[at] for at in rng.permutation(len(blocks))])
        scores.append(best_score((order + rng.integers(rows)) % rows))
    scale = max(float(np.std(scores)) * math.sqrt(6) / math.pi, LEAST_GUMBEL_SCALE)
    mode = float(np.mean(scores)) - np.euler_gamma * scale
    return math.exp(min((mode - best_score(np.arange(rows))) / scale, 0))


def _episode_starts(met: Mask) -> Mask:
    """Mark where each stretch of matching rows opens, and cut the other rows into stretches about as long."""
    opens = np.diff(met, prepend=~met[0])
    length = max(round(met.sum() / (opens & met).sum()), 1)
    place = np.arange(len(met))
    since_opening = place - np.maximum.accumulate(np.where(opens, place, 0))
    return np.asarray(opens | (~met & (since_opening % length == 0)))
