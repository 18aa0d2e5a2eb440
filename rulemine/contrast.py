"""Itemsets that are more common among cases than in a baseline (Bartík and Pospíšil 2015)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulemine.arrays import Ints
from rulemine.bins import Bins, resolve_bins
from rulemine.checks import check_share, check_whole, named
from rulemine.conditions import Condition
from rulemine.encoding import encode, rows_of
from rulemine.measures import meets_pcs, min_count, pcs
from rulemine.search import Itemsets, count, search, shortest
from rulemine.thresholds import BINS, CANDIDATE_LIMIT, CONTRAST_SUPPORT, MIN_PCS


@dataclass(frozen=True)
class ContrastItemset:
    """An itemset with its count and support among the cases, its support in the baseline, and its PCS."""

    conditions: tuple[Condition, ...]
    count: int
    support: float
    baseline_support: float
    pcs: float


@dataclass(frozen=True)
class Contrast:
    """The itemsets that passed, highest PCS first, of the `frequent` that were tried.

    If the search met its limit, `complete` is false and only the shorter itemsets were tried.
    """

    itemsets: tuple[ContrastItemset, ...]
    frequent: int
    bins: Bins
    complete: bool


def contrast_itemsets(
    cases: pd.DataFrame,
    baseline: pd.DataFrame,
    min_support: float = CONTRAST_SUPPORT,
    min_pcs: float = MIN_PCS,
    bins: int | Bins | None = BINS,
    max_length: int | None = None,
    limit: int = CANDIDATE_LIMIT,
) -> Contrast:
    """Find the itemsets that are frequent among the cases, with a PCS of at least `min_pcs`.

    Numbers are cut into `bins` of equal width over the baseline; pass `learn_bins(baseline)` to reuse
    them. Nothing here tests for chance, so cases drawn at random give itemsets too.

    >>> doors = pd.DataFrame({"material": ["oak", "pine", "pine", "pine"]})
    >>> [(str(*it.conditions), it.pcs) for it in contrast_itemsets(doors[:2], doors).itemsets]
    [('material is oak', 1.0)]
    """
    check_share("min_support", min_support)
    check_whole("max_length", max_length)
    check_whole("limit", limit)
    if not -1 <= min_pcs < float("inf"):
        raise ValueError(f"min_pcs is {min_pcs!r}; it must be -1 or more, such as 0.1 for 10% more common")
    cases, baseline = named(cases), named(baseline)
    _check_baseline(cases, baseline)
    bins = resolve_bins(baseline[cases.columns], bins)
    items, bits = encode(cases, bins, min_support)
    least = min_count(min_support, len(cases))
    frequent = shortest(lambda length: search(bits, least, length, limit=limit), max_length)
    usual = count(rows_of(baseline, items), frequent)
    passed = meets_pcs(frequent.counts, len(cases), usual, len(baseline), min_pcs)
    itemsets = _ranked(items, frequent.take(passed), len(cases), usual[passed], len(baseline))
    return Contrast(itemsets, len(frequent), bins, frequent.complete)


def _check_baseline(cases: pd.DataFrame, baseline: pd.DataFrame) -> None:
    if lacking := [name for name in cases if name not in baseline]:
        raise ValueError(f"the baseline has no column {lacking[0]!r}; it needs every column of the cases")
    if len(cases) and not len(baseline):
        raise ValueError("the baseline has no rows to compare the cases with")


def _ranked(
    items: list[Condition], found: Itemsets, cases: int, baseline_counts: Ints, baseline_rows: int
) -> tuple[ContrastItemset, ...]:
    """Return the itemsets with their measures: highest PCS first, then the commonest and the shortest."""
    changes = pcs(found.counts, cases, baseline_counts, baseline_rows)
    order = np.lexsort((found.lengths, -found.counts, -changes))
    columns = (found.counts, found.counts / cases, baseline_counts / baseline_rows, changes)
    measures = (column[order].tolist() for column in columns)
    return tuple(map(ContrastItemset, found.take(order).spelt_out(items), *measures))
