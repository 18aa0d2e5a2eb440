"""The times of a table's rows: read, joined with their dates, and put into UTC."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from simulator.log import Floats
from simulator.reading.cells.text import as_text, matches
from simulator.reading.cells.times import Stamps, mix_local_and_offsets, read_stamps
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.rejections import Rejections
from simulator.reading.table import Table
from simulator.reading.vocabulary import DATE_ROLES, TIME_ROLES
from simulator.units import DAY


@dataclass(frozen=True)
class TimeColumns:
    """The times of each role, and what was understood of them."""

    times: dict[str, Floats]  # seconds since 1970 in UTC; NaN where there is none
    time_format: str
    date_order: DateOrder | None  # None if no date depended on it
    ambiguous_rows: int  # in the hour that occurs twice when clocks go back
    is_local: bool  # no time had an offset
    notes: list[str]


def read_time_columns(
    table: Table, roles: Mapping[str, str], options: ReadOptions, rejections: Rejections
) -> TimeColumns:
    """Read every column whose role is a time, and reject the rows in which one is unreadable."""
    stamps, date_order = _dated_stamps(table, roles, options, rejections)
    notes = []
    times = {}
    later = {}
    for role, column in stamps.items():
        times[role], later[role] = column.in_utc(options.timezone)
        if role in TIME_ROLES or role in options.columns:
            rejections.reject(column.unreadable, role, "{} is not a time like 2025-04-30 08:00")
        elif column.unreadable.any():
            notes.append(f"Some cells of {roles[role]!r} are not times and count as blank.")
    if options.timezone is None and mix_local_and_offsets(stamps.values()):
        notes.append("Some times have an offset and others none; these count as UTC. Give --timezone.")
    ambiguous_rows = int(np.any([later[role] > times[role] for role in times], axis=0).sum())
    return TimeColumns(
        times=_in_order(times, later) if ambiguous_rows else times,
        time_format=next((column.form for column in stamps.values() if column.filled.any()), ""),
        date_order=date_order,
        ambiguous_rows=ambiguous_rows,
        is_local=all(stamps[role].is_local for role in TIME_ROLES if role in stamps),
        notes=notes,
    )


def _dated_stamps(
    table: Table, roles: Mapping[str, str], options: ReadOptions, rejections: Rejections
) -> tuple[dict[str, Stamps], DateOrder | None]:
    """Return the times as written, each on its date if that is in another column, and the order of dates."""
    headers = {role: roles[role] for role in (*TIME_ROLES, *DATE_ROLES, "release", "due") if role in roles}
    cells = {role: table.data[header] for role, header in headers.items()}
    stamps, date_order = read_stamps(table, headers, options)
    dates = {
        role: stamps.pop(role).without_placeholders(cells[role]) for role in DATE_ROLES if role in stamps
    }
    for role in TIME_ROLES:
        date_role = next((one for one in (f"{role}_date", "date", "start_date") if one in dates), None)
        if role not in stamps or date_role is None:
            continue
        date = dates[date_role]
        column, joined = stamps[role].on(date, cells[role], options.clock == "decimal")
        unset = joined & ~date.filled & matches(as_text(cells[role]), r"^[0:. ]+$")
        column = replace(column, filled=column.filled & ~unset)
        undated = joined & ~unset & (date.unreadable | ~date.filled)
        rejections.reject(undated, date_role, "{} is not a date like 2025-04-30")
        if role == "end" and date_role != "end_date" and "start" in stamps:
            past_midnight = joined & (column.wall_s < stamps["start"].wall_s)
            column = replace(column, wall_s=column.wall_s + DAY * past_midnight)
        stamps[role] = column
    return {role: column.without_placeholders(cells[role]) for role, column in stamps.items()}, date_order


def _in_order(times: Mapping[str, Floats], later: Mapping[str, Floats]) -> dict[str, Floats]:
    """Take the later reading of a time wherever the earlier one would put a row's times out of order."""
    ordered = dict(times)
    for before, role in (("arrival", "start"), ("start", "end")):
        if before in ordered and role in ordered:
            ordered[role] = np.where(ordered[role] < ordered[before], later[role], ordered[role])
    return ordered
