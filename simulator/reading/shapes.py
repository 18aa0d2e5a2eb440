"""Logs that do not have a row for each product at each machine, and how they are given one."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.reading.cells.text import as_text, trim, whole
from simulator.reading.options import ReadOptions
from simulator.reading.roles import find_header
from simulator.reading.table import Table

BEGINS, ENDS = "start(?:ed)?|begin|in", "end(?:ed)?|finish(?:ed)?|complete(?:d)?|stop(?:ped)?|done|out"
IN_NAME = (
    rf"(?i)^(?:(?P<first>{BEGINS}|{ENDS})[\W_]+(?P<after>.+)"
    rf"|(?P<before>.+?)[\W_]+(?P<last>{BEGINS}|{ENDS})\W?)$"
)


def step_columns(headers: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Return the steps that have a column for their start and one for their end.

    >>> step_columns(["Order", "Saw start", "Saw end", "StartTimePress", "EndTimePress", "Paint in"])
    {'Saw': ('Saw start', 'Saw end'), 'Press': ('StartTimePress', 'EndTimePress')}
    """
    sides: dict[str, dict[bool, str]] = {}
    for header in headers:
        parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))
        marks = [part for part in parts if re.fullmatch(f"(?i){BEGINS}|{ENDS}", part)]
        name = " ".join(
            one
            for one in parts
            if one not in marks[-1:] and not re.fullmatch("(?i)date|time(stamp)?|at", one)
        )
        if marks and name:
            sides.setdefault(name, {})[bool(re.fullmatch(f"(?i){BEGINS}", marks[-1]))] = header
    return {name: (own[True], own[False]) for name, own in sides.items() if len(own) == 2}


def a_row_a_step(table: Table) -> Table:
    """Give each pair of times a row, with the columns `machine`, `start` and `end`."""
    steps, data = step_columns(table.data.column_names), table.data
    if not steps or find_header("machine", data.column_names):
        return table
    shared = data.drop_columns([header for pair in steps.values() for header in pair])
    shared = shared.drop_columns([one for one in shared.column_names if one.lower() in ("start", "end")])
    parts, rows = [], []
    for name, headers in steps.items():
        start, end = (trim(as_text(data[header])) for header in headers)
        rows.append(np.flatnonzero(np.asarray(pc.or_(start.is_valid(), end.is_valid()))))
        part = shared.append_column("machine", pa.repeat(name, len(data))).append_column("start", start)
        parts.append(part.append_column("end", end).take(rows[-1]))
    row = np.concatenate(rows)
    order = np.argsort(row, kind="stable")
    return replace(table, data=pa.concat_tables(parts).take(order), lines=table.lines[row[order]])


def with_joined_id(table: Table, options: ReadOptions) -> Table:
    """Add the id that is made of several columns, under a header like `Order+Line`."""
    headers, wanted = table.data.column_names, options.columns.get("product", "")
    parts = [find_header(name.strip(), headers) for name in wanted.split("+")]
    if len(parts) < 2 or None in parts or find_header(wanted, headers):
        return table
    first, *others = (trim(as_text(table.data[header])) for header in parts)
    ids = pc.binary_join_element_wise(first, *(one.fill_null("") for one in others), "/")
    return replace(table, data=table.data.append_column(wanted, ids))


def with_ids_filled(table: Table, header: str, carried: str | None = None) -> Table:
    """Repeat each id down to the next. `carried` is the last one of the piece before."""
    ids = pc.fill_null_forward(whole(trim(as_text(table.data[header]))))
    empty = np.all([np.asarray(trim(as_text(column)).is_null()) for column in table.data.columns], axis=0)
    ids = pc.if_else(empty, None, ids.fill_null(carried) if carried else ids)
    return replace(table, data=table.data.set_column(table.data.column_names.index(header), header, ids))


def with_names_split(table: Table, header: str) -> Table:
    """Split `saw start` into the machine and a column `lifecycle`."""
    names = whole(trim(as_text(table.data[header])))
    first, after, before, last = pc.extract_regex(names, IN_NAME).flatten()
    machine = pc.coalesce(pc.binary_join_element_wise(after, before, ""), names)
    data = table.data.set_column(table.data.column_names.index(header), header, machine)
    return replace(table, data=data.append_column("lifecycle", pc.binary_join_element_wise(first, last, "")))
