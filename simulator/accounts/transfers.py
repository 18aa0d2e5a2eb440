"""Time away: the part of a wait during which a product was not yet there to be worked on.

That is transport, cooling, or an outside or unrecorded step. It shows in the waits that end at a machine
which stood free, as nothing else held those products up.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.accounts.slow_kinds import AttributeTable, slow_kinds
from simulator.accounts.stretches import Stretches
from simulator.flow.visits import Visits
from simulator.log import Floats, Ints, Mask
from simulator.threads import lazy
from simulator.thresholds.accounts import (
    AT_ONCE_SHARE,
    FEWEST_FREE_WAITS,
    FEWEST_TRANSFERS,
    FREE_WAITS_SHARE,
    INDIRECT_SIGNS,
    MOST_TRANSFER_SPLITS,
    NOT_AWAY_SHARE,
    PASSED_OVER,
    SHORT_WAIT_QUANTILE,
    SHORTEST_TRANSFER_S,
    TRANSFER_MARGIN,
    WIDEST_TRANSFER,
)

_SAMPLE = 5_000  # recent waits between two steps that are learnt from


@dataclass(frozen=True)
class Passage:
    """The way to a machine of the products that come from `source` and meet `conditions`."""

    source: str
    conditions: tuple[Condition, ...]


@dataclass(frozen=True)
class Transfer(Passage):
    """How long a passage takes. Where several fit a product, the last one holds."""

    usual_s: float
    longest_s: float


@dataclass(frozen=True)
class Approach:
    """How a pool's visits came to it."""

    visits: Visits
    source: Ints  # the pool that each came from, or -1
    sources: tuple[str, ...]
    attributes: pd.DataFrame  # of all products
    idle: Stretches  # in which a server was open and had nothing to do
    job_s: float  # the pool's typical one

    @lazy
    def found_it_free(self) -> Mask:
        """Marks the visits whose server had stood idle for half their wait, or for half a job."""
        visits = self.visits
        ahead = self.idle[self.idle.end == np.append(visits.start, np.nan)[self.idle.visit]]
        wait_s = visits.start[ahead.visit] - visits.arrival[ahead.visit]
        free = np.zeros(len(visits), bool)
        free[ahead.visit[ahead.lengths >= np.minimum(wait_s, self.job_s) / 2]] = True
        return free & ~visits.first


def learn_transfers(approach: Approach, batch_of: Ints, table: AttributeTable) -> tuple[Transfer, ...]:
    """Learn how long products take to come from each earlier machine.

    Only the last product of each batch counts, as the others are copies and the first meets the set-up.
    """
    visits = approach.visits
    free = approach.found_it_free
    batch = batch_of[visits.product]
    judged = np.flatnonzero((batch != np.r_[batch[1:], -1]) & (approach.source >= 0))
    free_arrival = visits.arrival[free]
    free_start = visits.start[free]
    transfers: list[Transfer] = []
    for source in np.flatnonzero(np.bincount(approach.source[judged]) >= FEWEST_TRANSFERS):
        rows = judged[approach.source[judged] == source][-_SAMPLE:]
        rows = rows[np.argsort(visits.start[rows] - visits.arrival[rows], kind="stable")]
        sample = _Sample(visits.arrival[rows], visits.start[rows], free[rows], free_arrival, free_start)
        found = _transfers(sample, table[visits.product[rows]])
        transfers += [Transfer(approach.sources[source], *one) for one in found]
    return tuple(transfers)


def ready_times(approach: Approach, transfers: tuple[Transfer, ...]) -> tuple[Floats, Ints]:
    """Return when each visit was there to be worked on, and the visits for which that is only the earliest.

    That is after its usual transfer, or later where a machine stood idle within the longest one. It is later
    still where newer products kept finding a machine free: such a visit came at some time after the last.
    """
    visits = approach.visits
    usual_s, longest_s = _lengths(approach, transfers)
    ready = visits.arrival
    if transfers:
        idle_ends = np.r_[-np.inf, np.sort(approach.idle.end)]
        latest = np.minimum(visits.arrival + longest_s, visits.start)
        last_idle = idle_ends[np.searchsorted(idle_ends, latest, "right") - 1]
        ready = np.minimum(np.maximum(visits.arrival + usual_s, last_idle), visits.start)
    if (visits.arrival[1:] >= visits.arrival[:-1]).all():  # nothing was ever passed over
        return ready, np.empty(0, np.intp)
    at_once = visits.start - visits.arrival <= np.maximum(longest_s, approach.job_s * AT_ONCE_SHARE)
    proofs = np.unique(visits.start[approach.found_it_free & at_once])
    earlier = np.searchsorted(proofs, visits.start)
    passed = earlier - np.searchsorted(proofs, ready + approach.job_s, "right") >= PASSED_OVER
    return np.where(passed, proofs[earlier - 1], ready) if passed.any() else ready, np.flatnonzero(passed)


def transfer_taken(
    transfers: Sequence[Passage],
    source: Ints,
    sources: Sequence[str],
    meeting: Callable[[tuple[Condition, ...]], Mask],
    product: Ints,
) -> Ints:
    """Return the position of the transfer that each product takes from its `source`, or -1."""
    taken = np.full(len(source), -1, np.int16)
    for number, transfer in enumerate(transfers):
        if transfer.source in sources:
            meets = source == sources.index(transfer.source)
            if transfer.conditions and meets.any():
                meets &= meeting(transfer.conditions)[product]
            taken[meets] = number
    return taken


def _lengths(approach: Approach, transfers: tuple[Transfer, ...]) -> tuple[Floats, Floats]:
    """Return the usual and the longest transfer of each visit."""
    if not transfers:
        return np.broadcast_to(0.0, len(approach.visits)), np.broadcast_to(0.0, len(approach.visits))
    meeting = partial(matches, approach.attributes)
    taken = transfer_taken(transfers, approach.source, approach.sources, meeting, approach.visits.product)
    usual_s, longest_s = np.array([*((one.usual_s, one.longest_s) for one in transfers), (0, 0)], float).T
    return usual_s[taken], longest_s[taken]


@dataclass(frozen=True)
class _Sample:
    """Waits between two steps, the shortest first, and all the pool's visits that found it free."""

    arrival: Floats
    start: Floats
    free: Mask
    free_arrival: Floats
    free_start: Floats

    def __getitem__(self, rows: Mask) -> "_Sample":
        return replace(self, arrival=self.arrival[rows], start=self.start[rows], free=self.free[rows])

    @property
    def wait_s(self) -> Floats:
        return self.start - self.arrival

    def fit(self) -> tuple[float, float] | None:
        """Return the usual and the longest transfer, if a free machine bears out the shortest waits."""
        wait_s = self.wait_s
        low_s = wait_s[int(SHORT_WAIT_QUANTILE * len(wait_s))]
        enough = max(FEWEST_FREE_WAITS, len(wait_s) * FREE_WAITS_SHARE)
        if low_s < SHORTEST_TRANSFER_S:
            return None
        seen_s = wait_s[self.free & (wait_s <= WIDEST_TRANSFER * low_s)]
        if len(seen_s) >= enough and np.median(seen_s) >= low_s / 2:
            short_s, usual_s, long_s = np.quantile(seen_s, [0.1, 0.5, 0.9])
            return round(float(usual_s)), round(float(long_s + (long_s - short_s) * TRANSFER_MARGIN) + 1)
        # A busy machine is seldom free just when one comes, but it is for others while they are away.
        proofs = self.free_start[self.free_start - self.free_arrival < low_s * NOT_AWAY_SHARE]
        passed = np.searchsorted(proofs, self.arrival + low_s) > np.searchsorted(
            proofs, self.arrival + low_s / 2
        )
        return (round(float(low_s)),) * 2 if passed.sum() >= INDIRECT_SIGNS * enough else None


def _transfers(
    sample: _Sample, table: AttributeTable
) -> Iterator[tuple[tuple[Condition, ...], float, float]]:
    """Yield the transfer of all these waits, and those of the kinds of product that take much longer.

    The table has the product of each wait.
    """
    if common := sample.fit():
        yield (), *common
    for _ in range(MOST_TRANSFER_SPLITS):
        if len(sample.free) < 2 * FEWEST_TRANSFERS or not len(sample.free_start):
            return
        kinds = slow_kinds(table, sample.wait_s)
        if not kinds:
            return
        for kind, meets in kinds:
            if fit := sample[meets].fit():
                yield (kind,), *fit
        rest = ~np.any([meets for _, meets in kinds], axis=0)
        sample = sample[rest]
        table = table[rest]
