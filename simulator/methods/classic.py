"""The method of Bartík and Pospíšil 2015, as published. It is the reference, and gives many false flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rulemine.bins import Bins, learn_bins
from rulemine.contrast import contrast_itemsets
from rulemine.encoding import matches_any
from simulator.accounts.machine import Machine
from simulator.flow.batches import Batches
from simulator.history import History
from simulator.log import Floats, Ints, Products
from simulator.methods.method import ALL_MACHINES, Judgement, MachineResult, Outlook, Search
from simulator.mining.causes import Explanation, explain_surges
from simulator.mining.contrast import contrast_products
from simulator.mining.evidence import finding_id
from simulator.mining.findings import Finding, Kind
from simulator.model import Model
from simulator.threads import each
from simulator.thresholds.findings import (
    CLASSIC_BINS,
    CLASSIC_MATCHES_TO_FLAG,
    CLASSIC_MIN_SUPPORT,
    CLASSIC_MOST_ITEMSETS,
    CLASSIC_PRODUCTS_A_SURGE,
    MIN_PCS,
)

_NAMED = 5  # findings listed for a batch


class ClassicMethod:
    """Reports every frequent itemset of the contrast dataset that passes PCS."""

    simulation_caveat: str | None = (
        "The classic method measures no slowdowns, so every batch is simulated as a usual one."
    )

    def snapshot(self, machine: Machine, explanation: Explanation) -> Ints:
        """Return the last visits that started before the surge, whatever its cause."""
        started = int(np.searchsorted(machine.visits.start, explanation.surge.start, "right"))
        return np.arange(max(started - CLASSIC_PRODUCTS_A_SURGE, 0), started)

    def mine(self, search: Search) -> list[MachineResult]:
        """Find the itemsets of each machine that had surges."""
        history = search.history
        baseline = _Baseline.of(search.history)

        def mine_machine(name: str) -> MachineResult:
            search.progress(f"Mining {name}")
            machine = history.machines[name]
            explanations = explain_surges(search.surges[name], machine, search.profiles[name], ())
            return MachineResult(
                explanations, _findings(name, self._contrast(history, explanations), baseline)
            )

        return each(mine_machine, [name for name, own in search.surges.items() if own], history.rows)

    def mine_together(self, history: History, explanations: Sequence[Explanation]) -> list[Finding]:
        """Find the itemsets of all machines' surges, taken as one contrast dataset."""
        return _findings(ALL_MACHINES, self._contrast(history, explanations), _Baseline.of(history))

    def judge(self, plan: Products, attributes: pd.DataFrame, batches: Batches, model: Model) -> Judgement:
        """Flag each batch in which enough products match an itemset."""
        outlooks = []
        for machine, findings in model.flagging_by_machine.items():
            strongest = [finding for finding in findings if len(finding.conditions) > 1][:_NAMED]
            matched = {one.id: matching_counts(attributes, batches, [one]) > 0 for one in strongest}
            counts = matching_counts(attributes, batches, findings)
            outlooks.append(Outlook(machine, counts, np.zeros(len(batches)), matched, {}))
        risk = np.minimum(matching_counts(attributes, batches, model.flagging) / CLASSIC_MATCHES_TO_FLAG, 1)
        return Judgement(risk, risk >= 1, outlooks)

    def _contrast(self, history: History, explanations: Sequence[Explanation]) -> pd.DataFrame:
        return history.products.attributes.iloc[contrast_products(history, explanations, self.snapshot)]


def matching_counts(attributes: pd.DataFrame, batches: Batches, findings: Sequence[Finding]) -> Floats:
    """Return how many products of each batch match an itemset of two or more items."""
    itemsets = [finding.conditions for finding in findings if len(finding.conditions) > 1]
    return batches.sums(np.asarray(matches_any(attributes, itemsets)))


@dataclass(frozen=True)
class _Baseline:
    """All the products of the log, with the bins for their numbers."""

    attributes: pd.DataFrame
    bins: Bins

    @classmethod
    def of(cls, history: History) -> Self:
        attributes = history.products.attributes
        attributes = attributes if history.made.all() else attributes[history.made]
        return cls(attributes, learn_bins(attributes, CLASSIC_BINS))


def _findings(machine: str, contrast: pd.DataFrame, baseline: _Baseline) -> list[Finding]:
    if contrast.empty:
        return []
    found = contrast_itemsets(
        contrast,
        baseline.attributes,
        CLASSIC_MIN_SUPPORT,
        MIN_PCS,
        baseline.bins,
        limit=CLASSIC_MOST_ITEMSETS,
    )
    return [
        Finding(
            machine=machine,
            conditions=itemset.conditions,
            id=finding_id(Kind(machine=machine, conditions=itemset.conditions)),
            support=itemset.support,
            baseline_support=itemset.baseline_support,
            pcs=itemset.pcs,
        )
        for itemset in found.itemsets
    ]
