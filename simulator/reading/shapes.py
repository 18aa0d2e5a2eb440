"""Logs that do not have a row for each product at each machine, and how they are given one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Mask
from simulator.reading.cells.text import as_text, trim, whole
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions
from simulator.reading.table import Table

START_WORDS = "start(?:ed)?|begin|in"
END_WORDS = "end(?:ed)?|finish(?:ed)?|complete(?:d)?|stop(?:ped)?|done|out"
# An activity such as `saw start` or `End: press`.
NAME_WITH_LIFECYCLE = (
    rf"(?i)^(?:(?P<first>{START_WORDS}|{END_WORDS})[\W_]+(?P<after>.+)"
    rf"|(?P<before>.+?)[\W_]+(?P<last>{START_WORDS}|{END_WORDS})\W?)$"
)


def step_columns(headers: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the steps that have a column for their start and one for their end.

    >>> step_columns(["Order", "Saw start", "Saw end", "StartTimePress", "EndTimePress", "Paint in"])
    {'Saw': ('Saw start', 'Saw end'), 'Press': ('StartTimePress', 'EndTimePress')}
    """
    steps: dict[str, dict[str, str]] = {}
    for header in headers:
        parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
        marks = [part for part in parts if re.fullmatch(f"(?i){START_WORDS}|{END_WORDS}", part)]
        name = " ".join(
            one
            for one in parts
            if one not in marks[-1:] and not re.fullmatch("(?i)date|time(stamp)?|at", one)
        )
        if marks and name:
            side = "start" if re.fullmatch(f"(?i){START_WORDS}", marks[-1]) else "end"
            steps.setdefault(name, {})[side] = header
    return {name: (sides["start"], sides["end"]) for name, sides in steps.items() if len(sides) == 2}


def with_a_row_per_step(table: Table) -> Table:
    """Turn each step's pair of columns into rows, with the columns `machine`, `start` and `end`."""
    data = table.data
    steps = step_columns(data.column_names)
    if not steps or find_header("machine", data.column_names):
        return table
    shared = data.drop_columns([header for pair in steps.values() for header in pair])
    shared = shared.drop_columns([one for one in shared.column_names if one.lower() in ("start", "end")])
    parts = []
    source_rows = []
    for name, headers in steps.items():
        start, end = (trim(as_text(data[header])) for header in headers)
        timed = np.flatnonzero(np.asarray(pc.or_(start.is_valid(), end.is_valid())))
        part = shared.append_column("machine", pa.repeat(name, len(data)))
        parts.append(part.append_column("start", start).append_column("end", end).take(timed))
        source_rows.append(timed)
    row = np.concatenate(source_rows)
    order = np.argsort(row, kind="stable")
    return replace(table, data=pa.concat_tables(parts).take(order), lines=table.lines[row[order]])


def with_joined_id(table: Table, options: ReadOptions) -> Table:
    """Add the id that is made of several columns, under a header like `Order+Line`."""
    headers = table.data.column_names
    wanted = options.columns.get("product", "")
    parts = [find_header(name.strip(), headers) for name in wanted.split("+")]
    if len(parts) < 2 or None in parts or find_header(wanted, headers):
        return table
    first, *others = (trim(as_text(table.data[header])) for header in parts)
    ids = pc.binary_join_element_wise(first, *(one.fill_null("") for one in others), "/")
    return replace(table, data=table.data.append_column(wanted, ids))


def with_ids_filled(table: Table, header: str, carried: str | None = None) -> Table:
    """Repeat each id down to the next. `carried` is the last one of the piece before."""
    ids = pc.fill_null_forward(whole(trim(as_text(table.data[header]))))
    ids = pc.if_else(empty_rows(table.data), None, ids.fill_null(carried) if carried else ids)
    return replace(table, data=table.data.set_column(table.data.column_names.index(header), header, ids))


def empty_rows(data: pa.Table) -> Mask:
    """Mark the rows in which every cell is blank."""
    return np.asarray(np.all([np.asarray(trim(as_text(one)).is_null()) for one in data.columns], axis=0))


def with_names_split(table: Table, header: str) -> Table:
    """Split `saw start` into the machine and a column `lifecycle`."""
    names = whole(trim(as_text(table.data[header])))
    first, after, before, last = pc.extract_regex(names, NAME_WITH_LIFECYCLE).flatten()
    machine = pc.coalesce(pc.binary_join_element_wise(after, before, ""), names)
    data = table.data.set_column(table.data.column_names.index(header), header, machine)
    return replace(table, data=data.append_column("lifecycle", pc.binary_join_element_wise(first, last, "")))
