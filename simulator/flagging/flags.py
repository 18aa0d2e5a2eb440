"""Flags: which batches of a plan will jam which machine (association-based classification)."""

from collections import defaultdict
from dataclasses import dataclass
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
    machine: str | None
    extra_s: float  # expected, at that machine
    findings: tuple[str, ...]
    unseen: dict[str, str]  # values that history says nothing about, by attribute
    blank: tuple[str, ...]  # attributes that are empty, and on which its risk depends
    assumed: tuple[Assumption, ...] = ()
    time_class: str | None = None  # low, medium or high
    reason: Literal["products", "size"] | None = None  # whichever takes more of that machine's time
    size_s: float = 0.0  # what a large order takes there beyond a typical one

    @property
    def status(self) -> Literal["flagged", "unknown", "clear"]:
        return "flagged" if self.flagged else "unknown" if self.unseen or self.blank else "clear"


def flag_batches(plan: Products, model: Model) -> list[Flag]:
    """Judge each batch of the plan, in planned order. Inactive and dismissed findings flag nothing."""
    if not len(plan):
        return []
    batches = group_batches(plan)
    attributes, assumed = _completed(plan.attributes.reindex(columns=list(model.attributes)), batches, model)
    classes = (
        model.time_classes
        and model.time_classes.explain(attributes.iloc[batches.first])["prediction"].tolist()
    )
    judgement = METHODS[model.method].judge(plan, attributes, batches, model)
    places = judgement.outlooks
    unseen, sizes = _unseen(attributes, batches, model), np.bincount(batches.of_product)
    flags = []
    for batch, name in enumerate(batches.names(plan)):
        touched = _worst_first(places, batch, bool(judgement.flagged[batch]))
        extra_s = float(touched[0].extra_s[batch]) if touched else 0.0
        size_s = float(touched[0].size_s[batch]) if touched and touched[0].size_s is not None else 0.0
        flags.append(
            Flag(
                batch=name,
                products=int(sizes[batch]),
                flagged=bool(judgement.flagged[batch]),
                risk=float(judgement.risk[batch]),
                machine=touched[0].machine if touched else None,
                extra_s=extra_s,
                findings=tuple(id for place in touched for id, mask in place.matched.items() if mask[batch]),
                unseen=unseen.get(batch, {}),
                blank=tuple(
                    sorted({name for place in touched for name, mask in place.blank.items() if mask[batch]})
                ),
                assumed=tuple(assumed.get(batch, ())),
                reason=("size" if size_s > extra_s else "products") if touched else None,
                size_s=size_s,
                time_class=classes[batch] if classes else None,
            )
        )
    return flags


def _worst_first(places: list[Outlook], batch: int, flagged: bool) -> list[Outlook]:
    """Return the outlooks that concern a batch: by its risk if it is flagged, and else by its extra time."""
    touched = [place for place in places if place.risk[batch]]
    return sorted(touched, key=lambda place: (0 if flagged else -place.extra_s[batch], -place.risk[batch]))


def _completed(
    attributes: pd.DataFrame, batches: Batches, model: Model
) -> tuple[pd.DataFrame, dict[int, list[Assumption]]]:
    if not model.accepted_rules:
        return attributes, {}
    filled = fill(attributes, model.accepted_rules)
    fills = filled.fills.assign(row=batches.of_product[filled.fills["row"]]).drop_duplicates(
        ["row", "attribute", "value"]
    )
    assumed = defaultdict(list)
    for batch, attribute, value, rule in fills.itertuples(index=False):
        assumed[batch].append(Assumption(attribute, value, rule.id))
    return filled.table, assumed


def _unseen(attributes: pd.DataFrame, batches: Batches, model: Model) -> dict[int, dict[str, str]]:
    """A new order number is no news, unless a finding turns on such numbers."""
    decisive = {condition.attribute for finding in model.flagging for condition in finding.conditions}
    unseen: dict[int, dict[str, str]] = {}
    for name, domain in model.attributes.items():
        if name in decisive or not domain.often_new:
            rows = np.flatnonzero(domain.unseen(attributes[name]))
            for batch, value in zip(
                batches.of_product[rows].tolist(), attributes[name].iloc[rows], strict=True
            ):
                unseen.setdefault(batch, {})[name] = f"{value:g}" if domain.numeric else value
    return unseen
