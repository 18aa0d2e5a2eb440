"""What mining finds: kinds of batch that cost a machine time, and the evidence that they jam it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from rulemine.conditions import Condition, matches
from simulator.accounts.runs import Runs
from simulator.log import Floats, Ints, Mask
from simulator.people import HIDDEN, PSEUDONYM, names_people

Loss = Literal["work", "setup", "rework"]

_VALUES_NAMED = 4  # in a sentence
_LONGEST_VALUE = 60  # characters


@dataclass(frozen=True, kw_only=True)
class Kind:
    """The batches at a machine that meet `conditions` in some `context`, where the one before met `after`."""

    machine: str
    conditions: tuple[Condition, ...]
    after: tuple[Condition, ...] | None = None
    context: tuple[Condition, ...] = ()  # on the operator, shift or tool, which no plan foretells
    unit: Literal["batch", "order"] = "batch"  # an order is a batch of one product

    def covers(self, attributes: pd.DataFrame, previous: Ints) -> Mask:
        """Mark the runs that it describes. `previous` holds the position of the one before each, or -1."""
        met = matches(attributes, (*self.conditions, *self.context))
        return met & matches(attributes, self.after)[previous] & (previous >= 0) if self.after else met

    def may_cover(self, attributes: pd.DataFrame, previous: Ints) -> Mask:
        """Mark the runs that it may describe, where a blank cell rules nothing out."""
        own = _may_match(attributes, (*self.conditions, *self.context))
        return own & _may_match(attributes, self.after or ())[previous]

    def described(self) -> str:
        """Return it in words, as the subject of a sentence."""
        things = "batches" if self.unit == "batch" else "orders"
        own = (*self.conditions, *self.context)
        subject = f"{things} where {_joined(own)}" if own else things
        return f"{subject}, after one where {_joined(self.after)}" if self.after else subject

    @property
    def shows_names(self) -> bool:
        """Whether it names a person, and not by a pseudonym."""
        public = self.without_names()
        named = {*self.conditions, *self.context, *(self.after or ())}
        named -= {*public.conditions, *public.context, *(public.after or ())}
        return not all(str(value).startswith(PSEUDONYM) for one in named for value in one.values or ())

    def without_names(self) -> Self:
        """Return it without the names of people, for alerts and metrics."""

        def hidden(conditions: tuple[Condition, ...], is_context: bool = False) -> tuple[Condition, ...]:
            return tuple(
                Condition(one.attribute, (HIDDEN,)) if names_people(one.attribute, is_context) else one
                for one in conditions
            )

        after = self.after and hidden(self.after)
        return replace(
            self, conditions=hidden(self.conditions), after=after, context=hidden(self.context, True)
        )


@dataclass(frozen=True, kw_only=True)
class Slowdown(Kind):
    """A kind of batch that takes longer than its usual time, or comes back, more than chance explains."""

    loses: Loss = "work"  # where it was found; one of work may have extra set-up too
    slowdown: float = 1.0  # each piece takes this many times as long
    extra_setup_s: float = 0.0  # and the batch this much longer to begin
    in_work: bool = False  # that set-up is logged as part of the work
    rework: float = 0.0  # the share of its products that come back
    usual_rework: float = 0.0  # and of the others
    context_share: float = 1.0  # of the batches that meet its other conditions have its context
    since: float | None = None  # None if it held from the start of the log
    until: float | None = None  # None while it holds
    paused: tuple[float, float] | None = None  # it had gone between these times, and came back
    slowdown_now: float | None = None  # of what it `loses`, since it has gone
    batches: int = 0
    lost_s: float = 0.0  # of the machine's time
    waiting_s: float = 0.0  # that this added for the products behind, in clock time
    p_value: float | None = None  # the classic method tests nothing
    alternatives: tuple[Kind, ...] = ()  # descriptions that fit the data about as well

    @property
    def active(self) -> bool:
        """Whether it still holds at the end of the log."""
        return self.until is None

    @property
    def foreseeable(self) -> bool:
        """Whether a plan shows which batches it may strike. One of context alone may strike any."""
        return bool(self.conditions or self.after)

    @property
    def tested(self) -> bool:
        """Whether its size was measured and tested against chance."""
        return self.p_value is not None

    def without_names(self) -> Self:
        """Return it, and its alternatives, without the names of people."""
        return replace(
            super().without_names(), alternatives=tuple(one.without_names() for one in self.alternatives)
        )

    def affected(self, runs: Runs) -> Mask:
        """Return the runs that it covers while it held."""
        return self.covers(runs.attributes, runs.previous) & self.holds_for(runs)

    def holds_for(self, runs: Runs) -> Mask:
        """Mark the runs that began while it held, whatever their kind."""
        return self.holds_at(runs.start)

    def holds_at(self, times: Floats) -> Mask:
        """Mark the times at which it held."""
        held = Condition("time", min=self.since, max=self.until).matches(pd.DataFrame({"time": times}))
        return held & ((times <= self.paused[0]) | (times >= self.paused[1])) if self.paused else held


@dataclass(frozen=True, kw_only=True)
class Finding(Slowdown):
    """A slowdown with an id, and its standing in the contrast dataset.

    It is a finding proper if it is behind surges and its itemset passes PCS there.
    """

    id: str
    support: float
    baseline_support: float
    pcs: float
    surges: int = 0
    examples: tuple[float, ...] = ()  # starts of its largest surges


def _may_match(attributes: pd.DataFrame, conditions: tuple[Condition, ...]) -> Mask:
    met = np.ones(len(attributes), bool)
    for one in conditions:
        met &= (
            one.attribute in attributes
            and one.matches(attributes) | attributes[one.attribute].isna().to_numpy()
        )
    return met


def _joined(conditions: tuple[Condition, ...]) -> str:
    *others, last = map(_shortened, conditions)
    return f"{', '.join(others)} and {last}" if others else last


def _shortened(condition: Condition) -> str:
    if condition.values is None:
        return str(condition)
    values = [f"{value:.12g}" if isinstance(value, float) else str(value) for value in condition.values]
    values = [value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}..." for value in values]
    if len(values) <= _VALUES_NAMED:
        return f"{condition.attribute} is {' or '.join(values)}"
    return f"{condition.attribute} is {', '.join(values[:3])} or one of {len(values) - 3:,} more"
