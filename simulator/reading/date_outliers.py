"""Rows with a mistyped year, which would stretch a log of weeks over decades."""

from dataclasses import replace

import numpy as np

from simulator.reading.cells.dates import DAY_S
from simulator.reading.rows import Parsed
from simulator.reading.table import MOST_LISTED, Rejected

_TIMES = ("arrival", "start", "end")
_SAMPLE = 10_000


def without_date_outliers(parts: list[Parsed]) -> list[Parsed]:
    """Set aside times that are far from nine tenths of the log: over 300 days, and five times its length."""
    columns = [part.rows[role] for part in parts for role in _TIMES if role in part.rows.column_names]
    stride = max(sum(map(len, columns)) // _SAMPLE, 1)
    sample = np.concatenate([np.empty(0), *(np.asarray(column)[::stride] for column in columns)])
    sample = np.sort(sample[~np.isnan(sample)])
    if len(sample) < 20:
        return parts
    early, late = sample[len(sample) // 20], sample[-1 - len(sample) // 20]
    margin = max(300 * DAY_S, 5 * (late - early))
    for role in _TIMES:
        parts = [_within(part, role, early - margin, late + margin) for part in parts]
    return parts


def _within(part: Parsed, role: str, earliest: float, latest: float) -> Parsed:
    if role not in part.rows.column_names:
        return part
    times = np.asarray(part.rows[role])
    stray = (times < earliest) | (times > latest)
    if not stray.any():
        return part
    header = part.roles.get(role) or part.roles["time"]
    rejected = (
        Rejected(
            part.file, int(line), header, f"{np.datetime64(int(time), 's')} is far from the rest of the log"
        )
        for line, time in zip(part.lines[stray][:MOST_LISTED], times[stray], strict=False)
    )
    return replace(
        part,
        rows=part.rows.filter(~stray),
        lines=part.lines[~stray],
        rejected=(*part.rejected, *rejected)[:MOST_LISTED],
        rejected_count=part.rejected_count + int(stray.sum()),
    )
