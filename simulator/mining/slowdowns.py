"""Which kinds of batch cost a machine time: in their work, in the set-up ahead of it, or by coming back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import take

from rulemine.arrays import Cells
from rulemine.conditions import Condition
from rulemine.subgroups import Subgroup, find_subgroups
from simulator.accounts.machine import Machine
from simulator.log import Floats
from simulator.mining.changes import changed_like_for_like
from simulator.mining.findings import Kind, Loss, Slowdown
from simulator.mining.relapses import with_relapses
from simulator.mining.sizes import measure_slowdowns
from simulator.surges.profiles import usual
from simulator.thresholds.accounts import NORMAL_QUANTILE
from simulator.thresholds.findings import (
    FALSE_FINDING_CHANCE,
    FEWEST_RUNS_TO_MINE,
    LOSS_SHARES,
    PRODUCTS_AN_ORDER,
    REWORK_RATIO,
)

_PERIOD = "period"  # the column of time in the table that is searched
_OWN = "own "  # begins the name of each attribute of the run itself
_BEFORE = "before "  # and of the run before it


def find_slowdowns(machine: Machine, share: float, returns: Floats | None) -> list[Slowdown]:
    """Return the kinds of batch that cost a pool time, each with its size.

    The pool has this `share` of the plant's chance of a false finding. `returns` holds the share of each
    run's products that came back.
    """
    runs = machine.runs
    if runs.attributes.empty or len(runs) < FEWEST_RUNS_TO_MINE:
        return []
    table = _table(machine)
    found = list[Slowdown]()
    for loses, ratios in _outcomes(machine, returns):
        search = _Search(machine, loses, share * LOSS_SHARES[loses])
        slowdowns = search.run(table, ratios)
        found += slowdowns if loses == "rework" else with_relapses(slowdowns, runs, ratios)
    return measure_slowdowns(found, machine, returns)


def _table(machine: Machine) -> dict[str, Cells]:
    """Return each run's attributes and context, the attributes of the run before it, and its time.

    The size of an order is left out: it sets the usual time, and is no cause.
    """
    runs = machine.runs
    sized_by = machine.floor.products.sized_by
    columns = {name: column.values for name, column in runs.attributes.items() if name != sized_by}
    own = {name: column for name, column in columns.items() if _varies(column)}
    table: dict[str, Any] = {f"{_OWN}{name}": column for name, column in own.items()}
    for name in (name for name in own if name not in runs.context):
        table[f"{_BEFORE}{name}"] = take(own[name], runs.previous, allow_fill=True)
    return table | {_PERIOD: runs.start}


def _varies(column: Any) -> bool:
    """Tell whether a column of text or numbers has two different values."""
    known = (
        column.codes[column.codes >= 0] if isinstance(column, pd.Categorical) else column[~np.isnan(column)]
    )
    return bool((known[1:] != known[:1]).any())


def _outcomes(machine: Machine, returns: Floats | None) -> Iterator[tuple[Loss, Floats]]:
    """Yield each run's loss of one kind as a ratio to what is normal, or NaN where it is not known."""
    runs = machine.runs
    levels = machine.run_levels
    if (levels > 0).any():
        yield "work", levels / np.nanquantile(levels, NORMAL_QUANTILE)
    batch_s = max(usual(runs.work_s * runs.quantity), 1.0)  # a set-up matters in proportion to its batch
    yield "setup", (runs.setup_s + batch_s) / (np.quantile(runs.setup_s, NORMAL_QUANTILE) + batch_s)
    if returns is not None:
        yield "rework", 1 + (REWORK_RATIO - 1) * returns


@dataclass(frozen=True)
class _Search:
    """The search of one pool for one kind of loss."""

    machine: Machine
    loses: Loss
    share: float

    def run(self, table: dict[str, Cells], ratios: Floats) -> list[Slowdown]:
        """Search with time as a further condition; and again without, if a date does not stand up."""
        runs = self.machine.runs
        found = self._find(table, ratios)
        firm = [one for one in found if changed_like_for_like(one, self.machine, ratios)]
        if len(firm) == len(found):
            return found
        explained = np.zeros(len(runs), bool)
        for one in firm:
            explained |= one.covers(runs.attributes, runs.previous)
        timeless = {name: column for name, column in table.items() if name != _PERIOD}
        return firm + self._find(timeless, np.where(explained, np.nan, ratios))

    def _find(self, table: dict[str, Cells], ratios: Floats) -> list[Slowdown]:
        period = [_PERIOD] if _PERIOD in table else []
        unlikely = [name for name in table if name.startswith(_BEFORE) and self.loses != "setup"]
        alpha = FALSE_FINDING_CHANCE * self.share
        batch = self.machine.runs.batch
        subgroups = find_subgroups(table, ratios, alpha, period, batch, unlikely)
        return [self._slowdown(subgroup) for subgroup in subgroups]

    def _slowdown(self, subgroup: Subgroup) -> Slowdown:
        period = next((one for one in subgroup.conditions if one.attribute == _PERIOD), Condition(_PERIOD))
        since, until = (min(period.values), max(period.values)) if period.values else (period.min, period.max)
        return Slowdown(
            **vars(self._kind(subgroup.conditions)),
            loses=self.loses,
            since=None if since is None else float(since),
            until=None if until is None else float(until),
            p_value=subgroup.p_value / self.share,
            alternatives=tuple(map(self._kind, subgroup.alternatives)),
        )

    def _kind(self, conditions: tuple[Condition, ...]) -> Kind:
        floor = self.machine.floor
        context = self.machine.runs.context
        own, before = (
            [
                replace(one, attribute=one.attribute.removeprefix(prefix))
                for one in conditions
                if one.attribute.startswith(prefix)
            ]
            for prefix in (_OWN, _BEFORE)
        )
        return Kind(
            machine=self.machine.name,
            conditions=tuple(one for one in own if one.attribute not in context),
            after=tuple(before) or None,
            context=tuple(one for one in own if one.attribute in context),
            unit="order" if len(floor.products) < PRODUCTS_AN_ORDER * len(floor.batches) else "batch",
        )
