"""Statuses such as Open, which in one system mark work that has not begun and in another a running order."""

from collections.abc import Iterator

import numpy as np

from simulator.log import Floats, Ints
from simulator.reading.cells.text import matches
from simulator.reading.deciding.sample import Sample
from simulator.reading.statuses import MAYBE_NOT_STARTED, status_headers


def doubtful_statuses(sample: Sample) -> list[tuple[str, int]]:
    """Return the header and the code of each status that may or may not mean that work has begun."""
    return [
        (header, int(code))
        for header in status_headers(sample.headers)
        for code in np.flatnonzero(matches(sample.coded(header).values, MAYBE_NOT_STARTED))
    ]


def unstarted_statuses(sample: Sample, product: Ints, start: Floats, end: Floats) -> Iterator[str]:
    """Yield the doubtful statuses that mark planned work.

    Their rows all have an end although they are open, and come after their products' first other row.
    """
    start = np.fmin(start, end)
    for header, code in doubtful_statuses(sample):
        status = sample.coded(header)
        with_status = (status.codes == code) & (product >= 0)
        done = ~status.per_row(matches(status.values, MAYBE_NOT_STARTED), True) & (product >= 0)
        began = np.full(product.max() + 2, np.nan)
        np.fmin.at(began, product[done], start[done])
        after_first_s = start[with_status] - began[product[with_status]]
        if (
            (after_first_s > 0).any()
            and not (after_first_s <= 0).any()
            and not np.isnan(end[with_status]).any()
        ):
            yield status.values[code].as_py()
