"""Which kinds of batch cost a machine time: in their work, in the set-up ahead of it, or by coming back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulemine.conditions import Condition
from rulemine.subgroups import Subgroup, find_subgroups
from simulator.accounts.machine import Machine
from simulator.accounts.runs import Runs
from simulator.log import Floats
from simulator.mining.changes import changed_like_for_like
from simulator.mining.findings import Kind, Loss, Slowdown
from simulator.mining.relapses import with_relapses
from simulator.mining.sizes import measured
from simulator.surges.profiles import usual

ALPHA = 0.01  # the chance of any false finding or slowdown in the whole plant, in one mining run
SHARES: dict[Loss, float] = {"work": 0.6, "setup": 0.25, "rework": 0.15}  # of a machine's part of that
FEWEST_RUNS = 10

_BRISK = 0.3  # the quantile that stands for a normal batch, even if most batches are slow
_PERIOD, _OWN, _BEFORE = "period", "own ", "before "


def find_slowdowns(machine: Machine, share: float, returns: Floats | None) -> list[Slowdown]:
    """Search a pool. It has this `share` of `ALPHA`, and `returns` is each run's share that came back."""
    runs = machine.runs
    if runs.attributes.empty or len(runs) < FEWEST_RUNS:
        return []
    table, found = _table(machine), list[Slowdown]()
    for loses, ratios in _outcomes(machine, returns):
        search = _Search(machine, loses, share * SHARES[loses])
        slowdowns = search.run(table, ratios)
        found += slowdowns if loses == "rework" else with_relapses(slowdowns, runs, ratios)
    return measured(found, machine, returns)


def _table(machine: Machine) -> pd.DataFrame:
    """Return each run's attributes and context, the attributes of the run before it, and its time.

    The size of an order is left out: it sets the usual time, and is no cause.
    """
    runs, sized_by = machine.runs, machine.floor.products.sized_by
    varying = [name for name, column in runs.attributes.items() if name != sized_by and column.nunique() > 1]
    own = runs.attributes[varying]
    before = (
        own.drop(columns=list(runs.context), errors="ignore").reindex(runs.previous).reset_index(drop=True)
    )
    return pd.concat(
        [own.add_prefix(_OWN), before.add_prefix(_BEFORE), pd.DataFrame({_PERIOD: runs.start})], axis=1
    )


def _outcomes(machine: Machine, returns: Floats | None) -> Iterator[tuple[Loss, Floats]]:
    """Yield each run's loss of one kind as a ratio to what is normal, or NaN where it is not known."""
    runs, levels = machine.runs, machine.run_levels
    if (levels > 0).any():
        yield "work", levels / np.nanquantile(levels, _BRISK)
    batch_s = max(usual(runs.work_s * runs.quantity), 1.0)  # a set-up matters in proportion to its batch
    yield "setup", (runs.setup_s + batch_s) / (np.quantile(runs.setup_s, _BRISK) + batch_s)
    if returns is not None:
        yield "rework", 1 + 9 * returns


@dataclass(frozen=True)
class _Search:
    machine: Machine
    loses: Loss
    share: float

    def run(self, table: pd.DataFrame, ratios: Floats) -> list[Slowdown]:
        """Search with time as a further condition; and again without, if a date does not stand up."""
        runs = self.machine.runs
        found = self._find(table, ratios)
        firm = [one for one in found if changed_like_for_like(one, self.machine, ratios)]
        if len(firm) == len(found):
            return found
        explained = np.any([np.zeros(len(runs), bool), *(_covered(one, runs) for one in firm)], axis=0)
        return firm + self._find(table.drop(columns=_PERIOD), np.where(explained, np.nan, ratios))

    def _find(self, table: pd.DataFrame, ratios: Floats) -> list[Slowdown]:
        period = [_PERIOD] if _PERIOD in table else []
        unlikely = [name for name in table.columns if name.startswith(_BEFORE) and self.loses != "setup"]
        alpha, batch = ALPHA * self.share, self.machine.runs.batch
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
        floor, context = self.machine.floor, self.machine.runs.context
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
            unit="order" if len(floor.products) < 1.5 * len(floor.batches) else "batch",
        )


def _covered(slowdown: Slowdown, runs: Runs) -> np.ndarray:
    return slowdown.covers(runs.attributes, runs.previous)
