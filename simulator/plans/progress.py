"""Which products of a plan the log has already seen."""

import numpy as np
import pandas as pd

from simulator.log import Ints, Mask, Products
from simulator.plans.ids import LINE
from simulator.reading import Plan

_BATCH = "batch in the plan"  # a header that no attribute has


def other_products(planned: Products, made: Products) -> Mask:
    """Mark the planned products whose id was made in another batch, or with other attributes."""
    place = made.ids.get_indexer(planned.ids)
    known = np.flatnonzero(place >= 0)
    new = _described(planned, known)
    old = _described(made, place[known])
    both = new.columns.intersection(old.columns)
    differs = np.zeros(len(planned), bool)
    differs[known] = (new[both].ne(old[both]) & new[both].notna() & old[both].notna()).any(axis=1)
    return differs


def _described(products: Products, rows: Ints) -> pd.DataFrame:
    """Return the attributes and the batch of some products."""
    table = products.attributes.assign(**{_BATCH: products.batch})
    return table.iloc[rows].reset_index(drop=True).astype(object)


def counts_by_batch(plan: Plan) -> bool:
    """Say whether the plan lacks the ids that its pieces will have in the log."""
    return plan.products.batch is not None and (plan.row is not None or plan.roles["product"] == LINE)


def pieces_begun(plan: Plan, made: Products) -> Mask:
    """Mark the pieces of a plan that are among those `made`.

    A row that stands for many pieces has none of their ids, so they are counted by their batch.
    """
    if not counts_by_batch(plan) or made.batch is None:
        return np.zeros(len(plan.products), bool)
    planned = pd.Series(plan.products.batch).astype("str")
    counts = pd.Series(made.batch).astype("str").value_counts()
    return (planned.groupby(planned).cumcount() < planned.map(counts)).to_numpy(bool)
