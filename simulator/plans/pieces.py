"""The quantities of a plan, counted as the log counted them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.errors import InputError
from simulator.log import Floats
from simulator.model import Model
from simulator.reading import Plan
from simulator.thresholds.flags import MOST_PIECES, REAL_BATCH_PRODUCTS
from simulator.wording import figure, listed


def counted_as_logged(plan: Plan, model: Model, name: str) -> Plan:
    """Give the plan a product a piece, if that is how the log counted."""
    if model.timing.quantity != 1 or "quantity" in model.reading.columns:
        return plan
    if plan.products.quantity is not None:
        return _in_pieces(plan, plan.products.quantities(1.0), name)
    _refuse_unsized_batches(plan, model, name)
    return plan


def _in_pieces(plan: Plan, quantity: Floats, name: str) -> Plan:
    """Return the plan with a product for each piece, as those flow one by one and not as a block."""
    if quantity.sum() > MOST_PIECES or not quantity.any():
        raise InputError(
            f"the quantities in {name} add up to {figure(quantity.sum())}; "
            f"from 1 to {MOST_PIECES:,} pieces can be planned"
        )
    if (quantity == 1).all() or (quantity % 1).any():  # metres or tonnes are no pieces
        return plan
    row = np.repeat(np.arange(len(quantity)), quantity.astype(int))
    opens = np.diff(row, prepend=-1) > 0
    pieces = plan.products.take(row)
    pieces = replace(
        pieces,
        batch=pd.Categorical(pieces.ids) if pieces.batch is None else pieces.batch,
        quantity=None,
        release=None if pieces.release is None else np.where(opens, pieces.release, np.nan),
    )
    notes = [f"Each row stands for as many pieces as {plan.roles['quantity']!r} says, {len(row):,} in all."]
    if len(empty := plan.products.ids[quantity == 0]):
        notes.append(f"Left out, as their quantity is 0: {listed(empty, 5)}.")
    return replace(plan, products=pieces, rows=plan.rows.take(row), row=row, notes=[*plan.notes, *notes])


def _refuse_unsized_batches(plan: Plan, model: Model, name: str) -> None:
    """Refuse a plan with a row a batch and no quantity, whose batches would all pass as harmless."""
    batch = plan.products.batch
    if batch is None or min(model.batch_size, len(batch)) < REAL_BATCH_PRODUCTS:
        return
    if len(batch.unique()) == len(batch):
        raise InputError(
            f"{name} has one row a batch and no quantity, while a batch of the log has about "
            f"{figure(model.batch_size)} products. Add a column 'quantity', "
            "or name it with --column quantity=HEADER."
        )
