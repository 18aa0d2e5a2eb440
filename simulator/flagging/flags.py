"""Flags: which batches of a plan will jam which machine (association-based classification)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from rulemine import fill
from simulator.flow.batches import Batches, group_batches
from simulator.log import Products
from simulator.methods import METHODS
from simulator.methods.method import Outlook
from simulator.model import Model


@dataclass(frozen=True)
class Assumption:
    """A blank that an accepted rule filled."""

    attribute: str
    value: str | float
    rule: str  # its id


@dataclass(frozen=True)
class Flag:
    """The judgement of one batch, flagged or not."""

    batch: str
    products: int
    flagged: bool
    risk: float  # the chance that it starts a surge; for classic, matching products over c, up to 1
    machine: str | None = None
    extra_s: float = 0.0  # expected, at that machine
    findings: tuple[str, ...] = ()
    unseen: dict[str, str] = field(default_factory=dict)  # by attribute: values that history never had
    blank: tuple[str, ...] = ()  # attributes that are empty, and on which its risk depends
    assumed: tuple[Assumption, ...] = ()
    time_class: str | None = None  # low, medium or high
    reason: Literal["products", "size"] | None = None  # whichever takes more of that machine's time
    size_s: float = 0.0  # what a large order takes there beyond a typical one

    @property
    def status(self) -> Literal["flagged", "unknown", "clear"]:
        """ "unknown" is for a batch that is not flagged, but has a blank or an unseen value."""
        if self.flagged:
            return "flagged"
        return "unknown" if self.unseen or self.blank else "clear"


def flag_batches(plan: Products, model: Model) -> list[Flag]:
    """Judge each batch of the plan, in planned order. Inactive and dismissed findings flag nothing."""
    if not len(plan):
        return []
    batches = group_batches(plan)
    attributes, assumed = _completed(plan.attributes.reindex(columns=list(model.attributes)), batches, model)
    judgement = METHODS[model.method].judge(plan, attributes, batches, model)
    classes = _time_classes(attributes, batches, model)
    unseen = _unseen(attributes, batches, model)
    sizes = np.bincount(batches.of_product).tolist()
    flags = []
    for batch, name in enumerate(batches.names(plan)):
        flagged = bool(judgement.flagged[batch])
        outlooks = _worst_first(judgement.outlooks, batch, flagged)
        flag = Flag(
            batch=name,
            products=sizes[batch],
            flagged=flagged,
            risk=float(judgement.risk[batch]),
            unseen=unseen.get(batch, {}),
            assumed=tuple(assumed.get(batch, ())),
            time_class=classes[batch],
        )
        flags.append(_with_outlooks(flag, outlooks, batch) if outlooks else flag)
    return flags


def _worst_first(outlooks: list[Outlook], batch: int, flagged: bool) -> list[Outlook]:
    """Return the outlooks that concern a batch: by its risk if it is flagged, and else by its extra time."""
    concerned = [one for one in outlooks if one.risk[batch]]
    return sorted(concerned, key=lambda one: (0 if flagged else -one.extra_s[batch], -one.risk[batch]))


def _with_outlooks(flag: Flag, outlooks: list[Outlook], batch: int) -> Flag:
    """Add the machine of the first outlook, and the findings and blanks of all."""
    worst = outlooks[0]
    extra_s = float(worst.extra_s[batch])
    size_s = 0.0 if worst.size_s is None else float(worst.size_s[batch])
    return replace(
        flag,
        machine=worst.machine,
        extra_s=extra_s,
        size_s=size_s,
        reason="size" if size_s > extra_s else "products",
        findings=tuple(id for one in outlooks for id, matched in one.matched.items() if matched[batch]),
        blank=tuple(sorted({name for one in outlooks for name, blank in one.blank.items() if blank[batch]})),
    )


def _time_classes(attributes: pd.DataFrame, batches: Batches, model: Model) -> Sequence[str | None]:
    if not model.time_classes:
        return [None] * len(batches)
    return model.time_classes.explain(attributes.iloc[batches.first])["prediction"].tolist()


def _completed(
    attributes: pd.DataFrame, batches: Batches, model: Model
) -> tuple[pd.DataFrame, dict[int, list[Assumption]]]:
    """Return the attributes with blanks filled by accepted rules, and what was assumed of each batch."""
    if not model.accepted_rules:
        return attributes, {}
    filled = fill(attributes, model.accepted_rules)
    by_batch = filled.fills.assign(row=batches.of_product[filled.fills["row"]])
    fills = by_batch.drop_duplicates(["row", "attribute", "value"])
    assumed = defaultdict(list)
    for batch, attribute, value, rule in fills.itertuples(index=False):
        assumed[batch].append(Assumption(attribute, value, rule.id))
    return filled.table, assumed


def _unseen(attributes: pd.DataFrame, batches: Batches, model: Model) -> dict[int, dict[str, str]]:
    """Return, by batch and attribute, the values that history never had.

    A new order number is no news, unless a finding turns on such numbers.
    """
    decisive = {condition.attribute for finding in model.flagging for condition in finding.conditions}
    unseen: dict[int, dict[str, str]] = {}
    for name, domain in model.attributes.items():
        if name in decisive or not domain.often_new:
            rows = np.flatnonzero(domain.unseen(attributes[name]))
            values = attributes[name].iloc[rows]
            for batch, value in zip(batches.of_product[rows].tolist(), values, strict=True):
                unseen.setdefault(batch, {})[name] = f"{value:g}" if domain.numeric else value
    return unseen
