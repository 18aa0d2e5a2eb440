"""Checking a log before it is trusted. Naming the column in question says that it is right all the same."""

import numpy as np

from simulator.errors import InputError
from simulator.log import Log
from simulator.reading.deciding.evidence import gaps_s, linked
from simulator.reading.deciding.proposal import as_options, propose
from simulator.reading.deciding.sample import Sample
from simulator.reading.options import ReadOptions

FEWEST_ROWS = 20  # in fewer, anything may happen
MOST_OVERLAPS = 0.6  # of all moves; orders that are worked on at two machines at once stay well below

_ROWS = 20_000


def check_log(log: Log, roles: dict[str, str], sample: Sample, given: ReadOptions) -> None:
    """Raise `InputError` if the log cannot be a plant's, with an option that would read it."""
    rows = np.flatnonzero(log.product <= len(log.products.ids) * _ROWS / len(log))  # of whole products
    product, machine = log.product[rows], log.machine[rows]
    gap_s = gaps_s(product, machine, log.start[rows], log.end[rows])
    if "product" not in given.columns:
        if len(log.machines) > 1 and not linked(product, machine):
            _refuse_product("no product is seen at two machines", len(log), roles, sample)
        elif len(gap_s) >= 3 and np.mean(gap_s < 0) > MOST_OVERLAPS:
            _refuse_product("products are at two machines at once", len(log), roles, sample)
    guessed_start = "start" in roles and "start" not in given.columns and log.arrival is None
    if guessed_start and len(gap_s) >= FEWEST_ROWS and not gap_s.any():
        header = roles["start"]
        raise InputError(
            f"{sample.table.name}: no product ever waits, as {header!r} is always the end of its step "
            f"before. If that is when it arrived, give {as_options({'arrival': header})}; "
            f"if work did begin then, give {as_options({'start': header})}."
        )


def _refuse_product(problem: str, rows: int, roles: dict[str, str], sample: Sample) -> None:
    """A few rows pass, unless another column does better."""
    header = roles["product"]
    others = {role: one for role, one in roles.items() if role != "product" and one in sample.headers}
    better = propose(sample, others).get("product", header)
    if rows >= FEWEST_ROWS or better != header:
        advice = (
            "Name the column of pieces or orders"
            if better == header
            else f"Give {as_options({'product': better})}"
        )
        raise InputError(
            f"{sample.table.name}: with {header!r} as the product, {problem}. {advice}; two columns are "
            f"joined as in product=A+B. If it is right as it is, give {as_options({'product': header})}."
        )
