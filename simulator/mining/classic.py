"""The method of Bartík and Pospíšil 2015, as published. It is the reference, and it cries wolf."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulemine.contrast import contrast_itemsets
from rulemine.encoding import matches_any
from simulator.log import Ints, Mask, Products
from simulator.mining.evidence import MIN_PCS, finding_id
from simulator.mining.findings import Finding, Kind

MIN_SUPPORT = 0.2
C = 4  # matching products that flag a batch
MOST_ITEMSETS = 20_000  # a machine; past this, only the shorter itemsets are tried


def classic_findings(machine: str, contrast: Ints, products: Products, made: Mask) -> list[Finding]:
    """Mine the `contrast` products against all that were `made`."""
    if not len(contrast) or products.attributes.empty:
        return []
    baseline = products.attributes if made.all() else products.attributes[made]
    found = contrast_itemsets(
        products.attributes.iloc[contrast], baseline, MIN_SUPPORT, MIN_PCS, limit=MOST_ITEMSETS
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
