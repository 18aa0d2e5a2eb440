"""The method of Bartík and Pospíšil 2015, as published. It is the reference, and it cries wolf."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rulemine.bins import Bins, learn_bins
from rulemine.contrast import contrast_itemsets
from rulemine.encoding import matches_any
from simulator.flow.history import History
from simulator.log import Mask
from simulator.mining.evidence import MIN_PCS, finding_id
from simulator.mining.findings import Finding, Kind

MIN_SUPPORT = 0.2
BINS = 5
C = 4  # matching products that flag a batch
MOST_ITEMSETS = 20_000  # a machine; past this, only the shorter itemsets are tried


@dataclass(frozen=True)
class Baseline:
    """All the products of the log, with the bins for their numbers."""

    attributes: pd.DataFrame
    bins: Bins

    @classmethod
    def of(cls, history: History) -> Self:
        attributes = history.products.attributes
        attributes = attributes if history.made.all() else attributes[history.made]
        return cls(attributes, learn_bins(attributes, BINS))


def classic_findings(machine: str, contrast: pd.DataFrame, baseline: Baseline) -> list[Finding]:
    if contrast.empty:
        return []
    found = contrast_itemsets(
        contrast, baseline.attributes, MIN_SUPPORT, MIN_PCS, baseline.bins, limit=MOST_ITEMSETS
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


def matching_products(attributes: pd.DataFrame, findings: Sequence[Finding]) -> Mask:
    """Return which products match an itemset of two or more items."""
    itemsets = [finding.conditions for finding in findings if len(finding.conditions) > 1]
    return np.asarray(matches_any(attributes, itemsets))
