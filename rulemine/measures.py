"""Measures of itemsets and rules, and whether counts reach a given share."""

import math

import numpy as np
from numpy.typing import ArrayLike

from rulemine.arrays import Floats, Ints, Mask

# More than floating-point error, less than one row in any table: 0.07 * 100 is 7.000000000000001.
SLACK = 1e-12


def min_count(share: float, total: int) -> int:
    """Return the fewest rows, at least one, that make up `share` of `total`.

    >>> min_count(0.07, 100)
    7
    """
    return max(math.ceil(share * total * (1 - SLACK)), 1)


def reaches(count: ArrayLike, total: ArrayLike, share: float) -> Mask:
    """Return whether count / total is at least `share`, the bound included."""
    return np.asarray(np.asarray(count) >= np.multiply(total, share * (1 - SLACK)))


def pcs(count: ArrayLike, total: ArrayLike, baseline_count: ArrayLike, baseline_total: ArrayLike) -> Floats:
    """Return the percentage change of support against a baseline, as a fraction: 1.0 is twice as common.

    It is infinite for an itemset that the baseline lacks. It says nothing of chance: on few rows, many
    itemsets have a high PCS by luck. (Bartík and Pospíšil 2015, equation 6.)

    >>> float(pcs(30, 100, 200, 1000))
    0.5
    """
    seen = np.multiply(count, baseline_total, dtype=float)
    expected = np.multiply(baseline_count, total, dtype=float)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray((seen - expected) / expected)


def meets_pcs(
    count: ArrayLike, total: ArrayLike, baseline_count: ArrayLike, baseline_total: ArrayLike, min_pcs: float
) -> Mask:
    """Return whether PCS is at least `min_pcs`, judged on the counts so that the bound itself passes.

    >>> bool(meets_pcs(22, 100, 20, 100, min_pcs=0.1))
    True
    """
    seen = np.multiply(count, baseline_total, dtype=float)
    return reaches(seen, np.multiply(baseline_count, total, dtype=float), 1 + min_pcs)


def overlap(some: Mask, others: Mask) -> float:
    """Return the share of rows in both, of those in either (Jaccard).

    >>> overlap(np.array([True, True, False]), np.array([True, False, False]))
    0.5
    """
    return float(np.count_nonzero(some & others) / max(int(np.count_nonzero(some | others)), 1))


def rule_measures(
    count: Ints, antecedent: Ints, consequent: Ints, rarest: Ints, commonest: Ints, total: int
) -> dict[str, Floats]:
    """Return the measures of rules from the counts of both sides together, of each, and of two of the items.

    Confidence is the share of the antecedent's rows that meet the consequent. Lift and PCS compare it with
    the share of all rows. All-confidence is the lowest confidence of any rule over the same items
    (Omiecinski 2003). Cross-support is the rarest item's support over the commonest's (Xiong et al. 2003);
    when it is low, a high confidence may only reflect an item that nearly every row has.
    """
    return {
        "confidence": count / antecedent,
        "lift": count / antecedent * total / consequent,
        "pcs": pcs(count, antecedent, consequent, total),
        "all_confidence": count / commonest,
        "cross_support": rarest / commonest,
    }
