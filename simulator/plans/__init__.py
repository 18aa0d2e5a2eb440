"""A plan as a planner writes it, in the terms of the history that a model was learnt from."""

from simulator.plans.ids import is_numbered, with_ids, with_its_ids, without_lines
from simulator.plans.pieces import counted_as_logged
from simulator.plans.progress import counts_by_batch, other_products, pieces_begun
from simulator.plans.reading import absent_column_notes, absent_columns, plan_for

__all__ = [
    "absent_column_notes",
    "absent_columns",
    "counted_as_logged",
    "counts_by_batch",
    "is_numbered",
    "other_products",
    "pieces_begun",
    "plan_for",
    "with_ids",
    "with_its_ids",
    "without_lines",
]
