"""Further tests for rows whose neighbours are alike, where a streak of hits is one event and not many."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rulemine.subgroups.evidence import Evidence
from rulemine.subgroups.outcomes import Floats, Groups, Mask, Ranks

SHUFFLES = 30
_ALIKE = 0.1  # the autocorrelation from which neighbours count as alike


def block_length(hits: Mask | Floats) -> int:
    """Return twice the distance at which hits stop going together, or 1 if they never do.

    >>> block_length(np.arange(1000) % 10 == 0), block_length(np.arange(1000) % 100 < 10)
    (1, 32)
    """
    centred = hits - hits.mean()
    least = max(_ALIKE, 1 / math.sqrt(len(hits))) * (centred @ centred)
    lag = 1
    while 4 * lag < len(hits) and centred[lag:] @ centred[:-lag] > least:
        lag *= 2
    return 2 * lag if lag > 1 else 1


def by_group(groups: Groups, met: Mask, hits: Mask | Floats) -> tuple[Mask, Mask | Floats]:
    """Return one row for the matching rows of each group and one for its others, as they first appear."""
    part, parts = pd.factorize(2 * groups + met)
    means = np.bincount(part, hits) / np.bincount(part)
    return parts % 2 == 1, means >= 0.5 if hits.dtype == bool else means


def episode_evidence(met: Mask, hits: Mask | Floats) -> float:
    """Return the evidence if each unbroken stretch of matching rows counts once, and the rest likewise.

    `hits` may also be scores, whose means are then ranked.

    >>> rows = np.arange(1000) % 200 < 20  # five stretches of fifty
    >>> round(math.exp(episode_evidence(rows, rows)) / math.comb(50, 5), 3)
    1.0
    """
    opens = np.diff(met, prepend=~met[0])
    length = max(round(met.sum() / (opens & met).sum()), 1)
    place = np.arange(len(met))
    opens |= ~met & ((place - np.maximum.accumulate(np.where(opens, place, 0))) % length == 0)
    episode = np.cumsum(opens) - 1
    means, matching = np.bincount(episode, hits) / np.bincount(episode), met[opens]
    if hits.dtype != bool:
        ranks = Ranks.of(np.ones(len(means), bool), means, None)
        return float(ranks.evidence(ranks.scores[matching].sum(), matching.sum(), 0, len(means)))
    hit = means >= 0.5
    return float(Evidence(len(hit)).of((hit & matching).sum(), matching.sum(), hit.sum(), len(hit)))


def shuffled_p_value(
    score: float, best_score: Callable[[NDArray[np.int64]], float], rows: int, block: int
) -> float:
    """Return the chance that the search scores as high with outcomes shuffled in blocks (Westfall-Young).

    The best of many scores follows a Gumbel law, which carries a few shuffles into the far tail.
    """
    rng = np.random.default_rng(0)
    blocks = np.array_split(np.arange(rows), max(rows // block, 2))
    scores = [
        best_score(
            (np.concatenate([blocks[i] for i in rng.permutation(len(blocks))]) + rng.integers(rows)) % rows
        )
        for _ in range(SHUFFLES)
    ]
    scale = max(float(np.std(scores)) * math.sqrt(6) / math.pi, 1.0)
    mode = float(np.mean(scores)) - np.euler_gamma * scale
    return math.exp(min((mode - score) / scale, 0))
