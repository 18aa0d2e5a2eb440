"""Parsing rows that come in pieces, for a caller that stores them as they come."""

from dataclasses import replace

import pyarrow as pa

from simulator.reading.cells.text import as_text
from simulator.reading.deciding.decide import decide
from simulator.reading.layout import lay_out
from simulator.reading.options import ReadOptions
from simulator.reading.rows import NUMBER_COLUMNS, Parsed, compact_products, parse_layout
from simulator.reading.table import Table


def parse_events(table: Table | pa.Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a log. Raises `InputError` if the table as a whole cannot be used.

    To have later pieces read alike, give them all the options that `decide` returns for the first.
    """
    table = _named(table)
    decision = decide(table, options)
    parsed = parse_layout(lay_out(table, decision.options), decision.options)
    return _as_plain_text(replace(parsed, notes=(*decision.notes, *parsed.notes)))


def parse_products(table: Table | pa.Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a products file or a plan."""
    return _as_plain_text(compact_products(_named(table), options))


def _named(table: Table | pa.Table) -> Table:
    return table if isinstance(table, Table) else Table.from_arrow(table, "rows")


def _as_plain_text(parsed: Parsed) -> Parsed:
    rows = parsed.rows
    columns = [rows[name] if name in NUMBER_COLUMNS else as_text(rows[name]) for name in rows.column_names]
    return replace(parsed, rows=pa.table(columns, rows.column_names))
