"""Parsing rows that come in pieces, for a caller that stores them as they come."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.cells.text import as_text
from simulator.reading.deciding.decide import decide
from simulator.reading.headers import is_planned
from simulator.reading.layout import lay_out
from simulator.reading.options import ReadOptions
from simulator.reading.rows import NUMBER_COLUMNS, Parsed, parse_log_rows, parse_product_rows
from simulator.reading.table import Table
from simulator.reading.vocabulary import TIME_ROLES
from simulator.thresholds.reading import PAST_ENDS_LEAD


def parse_events(table: Table | pa.Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a log. Raises `InputError` if the table as a whole cannot be used.

    To have later pieces read alike, give them all the options that `decide` returns for the first.
    """
    table = _as_table(table)
    decision = decide(table, options)
    parsed = parse_log_rows(lay_out(table, decision.options), decision.options)
    return _as_plain_text(replace(parsed, notes=(*decision.notes, *parsed.notes)))


def parse_products(table: Table | pa.Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a products file or a plan."""
    return _as_plain_text(parse_product_rows(_as_table(table), options))


def work_done(table: Table, options: ReadOptions, now: float) -> pa.Table | None:
    """Return a table's rows as events if it tells what machines have done, or None if it may be a plan."""
    try:
        parsed = parse_events(table, options.changed(date_order=options.date_order or "dmy"))
    except InputError:
        return None
    ends = np.asarray(parsed.rows["end"], float)
    has_ends = "end" in parsed.roles or parsed.roles.keys() & {"lifecycle", "duration", "time"}
    planned = any(is_planned(header) for role, header in parsed.roles.items() if role in TIME_ROLES)
    is_past = (ends <= now).sum() > PAST_ENDS_LEAD * (ends > now).sum()
    return parsed.rows if has_ends and is_past and not planned else None


def _as_table(table: Table | pa.Table) -> Table:
    return table if isinstance(table, Table) else Table.from_arrow(table, "rows")


def _as_plain_text(parsed: Parsed) -> Parsed:
    rows = parsed.rows
    columns = [rows[name] if name in NUMBER_COLUMNS else as_text(rows[name]) for name in rows.column_names]
    return replace(parsed, rows=pa.table(columns, rows.column_names))
