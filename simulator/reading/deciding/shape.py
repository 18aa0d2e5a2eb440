"""Telling how a log differs from one with a row for each product at each machine."""

import re
from collections.abc import Mapping

import numpy as np

from simulator.reading.deciding.sample import Sample
from simulator.reading.options import ReadOptions, Shape
from simulator.reading.roles import candidates
from simulator.reading.shapes import END_WORDS, NAME_WITH_LIFECYCLE, START_WORDS, step_columns
from simulator.reading.table import Table
from simulator.thresholds.reading import GROUPED_BLANK_SHARE, MOSTLY


def is_wide(table: Table, options: ReadOptions) -> bool:
    """Say whether a table has no column of machines, but a start and an end for each of several steps."""
    headers = table.data.column_names
    if "machine" in options.columns or candidates("machine", headers):
        return False
    sample = Sample(table, options)
    steps = [
        name
        for name, pair in step_columns(headers).items()
        if all(sample.kind(one) in ("moment", "clock", "blank") for one in pair)
    ]
    return len(steps) > 1 and not any(re.search("(?i)actual|plan", name) for name in steps)


def shape_by_values(sample: Sample, roles: Mapping[str, str]) -> Shape | None:
    """Return `named` if activities say start or end, `grouped` if ids are on first rows only, or None."""
    machine = roles["machine"]
    if "time" in roles and "lifecycle" not in roles and sample.share(machine, NAME_WITH_LIFECYCLE) >= MOSTLY:
        has_both = all(sample.share(machine, rf"(\b|_)({one})(\b|_)") for one in (START_WORDS, END_WORDS))
        return "named" if has_both else None
    ids = sample.coded(roles["product"])
    blank = (ids.codes < 0) & (sample.coded(machine).codes >= 0)
    each_once = len(ids.values) == np.count_nonzero(ids.codes >= 0) > 1
    if each_once and not blank[0] and blank.sum() >= GROUPED_BLANK_SHARE * sample.filled_rows:
        return "grouped"
    return None
