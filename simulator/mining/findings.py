"""What mining finds: kinds of batch that cost a machine time, and the evidence that they jam it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.accounts.runs import Runs
from simulator.log import Floats, Ints, Mask


@dataclass(frozen=True, kw_only=True)
class Kind:
    """The batches at a machine that meet `conditions`, where the one before met `after`."""

    machine: str
    conditions: tuple[Condition, ...]
    after: tuple[Condition, ...] | None = None

    def covers(self, attributes: pd.DataFrame, previous: Ints) -> Mask:
        """`previous` holds the position of the row before each, or -1."""
        met = matches(attributes, self.conditions)
        return met & matches(attributes, self.after)[previous] & (previous >= 0) if self.after else met

    def may_cover(self, attributes: pd.DataFrame, previous: Ints) -> Mask:
        """As `covers`, but a blank cell rules nothing out."""
        return _may_match(attributes, self.conditions) & _may_match(attributes, self.after or ())[previous]

    def __str__(self) -> str:
        own = f"batches where {_joined(self.conditions)}" if self.conditions else "batches"
        return f"{own}, after one where {_joined(self.after)}," if self.after else own


@dataclass(frozen=True, kw_only=True)
class Slowdown(Kind):
    """A kind of batch that takes longer than chance explains. It need not have caused a surge."""

    loses: Literal["work", "setup"] = "work"  # where it was found; one of work may have extra set-up too
    slowdown: float = 1.0  # each piece takes this many times as long
    extra_setup_s: float = 0.0  # and the batch this much longer to begin
    since: float | None = None  # None if it held from the start of the log
    until: float | None = None  # None while it holds
    paused: tuple[float, float] | None = None  # it had gone between these times, and came back
    slowdown_now: float | None = None  # of what it `loses`, since it has gone
    batches: int = 0
    lost_s: float = 0.0
    p_value: float | None = None  # the classic method tests nothing
    alternatives: tuple[Kind, ...] = ()  # descriptions that fit the data about as well

    @property
    def active(self) -> bool:
        return self.until is None

    @property
    def tested(self) -> bool:
        """Whether its size was measured and tested against chance."""
        return self.p_value is not None

    def affected(self, runs: Runs) -> Mask:
        """Return the runs that it covers while it held."""
        return self.covers(runs.attributes, runs.previous) & self.holds_for(runs)

    def holds_for(self, runs: Runs) -> Mask:
        return self.holds_at(runs.start)

    def holds_at(self, times: Floats) -> Mask:
        held = Condition("time", min=self.since, max=self.until).matches(pd.DataFrame({"time": times}))
        return held & ((times <= self.paused[0]) | (times >= self.paused[1])) if self.paused else held


@dataclass(frozen=True, kw_only=True)
class Finding(Slowdown):
    """A slowdown that is behind surges, and whose itemset passes PCS in their contrast dataset."""

    id: str
    support: float
    baseline_support: float
    pcs: float
    surges: int = 0
    examples: tuple[float, ...] = ()  # starts of its largest surges


def overlap(some: Mask, others: Mask) -> float:
    """Return the share of rows in both, of those in either (Jaccard)."""
    return float((some & others).sum() / max((some | others).sum(), 1))


def _may_match(attributes: pd.DataFrame, conditions: tuple[Condition, ...]) -> Mask:
    met = np.ones(len(attributes), bool)
    for one in conditions:
        met &= (
            one.attribute in attributes
            and one.matches(attributes) | attributes[one.attribute].isna().to_numpy()
        )
    return met


def _joined(conditions: tuple[Condition, ...]) -> str:
    *others, last = map(str, conditions)
    return f"{', '.join(others)} and {last}" if others else last
