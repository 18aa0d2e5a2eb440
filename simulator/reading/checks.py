"""Checking a log before it is trusted. A column that the user has named is not questioned."""

import numpy as np

from simulator.errors import InputError
from simulator.log import Log
from simulator.reading.deciding.evidence import gaps_s, linked_share
from simulator.reading.deciding.proposal import as_options, propose
from simulator.reading.deciding.sample import Sample
from simulator.reading.options import ReadOptions
from simulator.thresholds.reading import FEWEST_MOVES, FEWEST_ROWS, MISREAD_OVERLAPS, SAMPLE_ROWS


def check_log(log: Log, roles: dict[str, str], sample: Sample, given: ReadOptions) -> None:
    """Raise `InputError` if the log cannot be a plant's, with an option that would read it."""
    rows = np.flatnonzero(log.product <= len(log.products.ids) * SAMPLE_ROWS / len(log))  # of whole products
    product = log.product[rows]
    machine = log.machine[rows]
    gap_s = gaps_s(product, machine, log.start[rows], log.end[rows])
    if "product" not in given.columns:
        if len(log.machines) > 1 and not linked_share(product, machine):
            _refuse_product("no product is seen at two machines", len(log), roles, sample)
        elif len(gap_s) >= FEWEST_MOVES and np.mean(gap_s < 0) > MISREAD_OVERLAPS:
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
    """Raise `InputError` for the product column. A log of a few rows passes, unless another column fits."""
    header = roles["product"]
    others = {role: one for role, one in roles.items() if role != "product" and one in sample.headers}
    better = propose(sample, others).get("product", header)
    if better != header:
        advice = f"Give {as_options({'product': better})}"
    elif rows >= FEWEST_ROWS:
        advice = "Name the column of pieces or orders"
    else:
        return
    raise InputError(
        f"{sample.table.name}: with {header!r} as the product, {problem}. {advice}; two columns are "
        f"joined as in product=A+B. If it is right as it is, give {as_options({'product': header})}."
    )
