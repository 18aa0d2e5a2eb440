"""Rows with a mistyped year, which would stretch a log of weeks over decades."""

from dataclasses import replace

import numpy as np

from simulator.log import Floats
from simulator.reading.rows import Parsed
from simulator.reading.table import MOST_LISTED, Rejected
from simulator.thresholds.reading import (
    FEWEST_ROWS,
    OUTLIER_DISTANCE_S,
    OUTLIER_SPANS,
    SPAN_SAMPLE,
    SPAN_TRIM_SHARE,
)

_TIMES = ("arrival", "start", "end")


def without_date_outliers(parts: list[Parsed]) -> list[Parsed]:
    """Reject the rows with a time that is far outside the span of the rest of the log."""
    times = _sorted_sample(parts)
    if len(times) < FEWEST_ROWS:
        return parts
    trimmed = int(len(times) * SPAN_TRIM_SHARE)
    early = times[trimmed]
    late = times[-1 - trimmed]
    margin_s = max(OUTLIER_DISTANCE_S, OUTLIER_SPANS * (late - early))
    for role in _TIMES:
        parts = [_within(part, role, early - margin_s, late + margin_s) for part in parts]
    return parts


def _sorted_sample(parts: list[Parsed]) -> Floats:
    columns = [part.rows[role] for part in parts for role in _TIMES if role in part.rows.column_names]
    stride = max(sum(map(len, columns)) // SPAN_SAMPLE, 1)
    times = np.concatenate([np.empty(0), *(np.asarray(column)[::stride] for column in columns)])
    return np.sort(times[~np.isnan(times)])


def _within(part: Parsed, role: str, earliest: float, latest: float) -> Parsed:
    if role not in part.rows.column_names:
        return part
    times = np.asarray(part.rows[role])
    outlier = (times < earliest) | (times > latest)
    if not outlier.any():
        return part
    header = part.roles.get(role) or part.roles["time"]
    rejected = (
        Rejected(
            part.file, int(line), header, f"{np.datetime64(int(time), 's')} is far from the rest of the log"
        )
        for line, time in zip(part.lines[outlier][:MOST_LISTED], times[outlier], strict=False)
    )
    return replace(
        part,
        rows=part.rows.filter(~outlier),
        lines=part.lines[~outlier],
        rejected=(*part.rejected, *rejected)[:MOST_LISTED],
        rejected_count=part.rejected_count + int(outlier.sum()),
    )
