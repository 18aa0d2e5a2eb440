"""Setting aside the rows that would harm the store."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from daemon.service.site import Site
from daemon.store import Transaction
from simulator.errors import TooMuch
from simulator.log import Mask
from simulator.reading import Parsed, Rejected, Table
from simulator.reading.cells.text import Coded, as_text, one_spelling
from simulator.reading.table import MOST_LISTED
from simulator.units import DAY
from simulator.wording import duration

LONGEST_CELL = 2**17  # bytes; any cell of a spreadsheet fits


def screen_events(site: Site, tx: Transaction, table: Table, parsed: Parsed) -> Parsed:
    """Reject the rows that are dated too late or too early, or whose machine is beyond the limit."""
    return _with_known_machines(site, tx, table, _in_time(site, tx, table, parsed))


def without_long_cells(table: Table, parsed: Parsed) -> Parsed:
    """Reject the rows with a cell that is longer than any spreadsheet holds."""
    long = np.zeros(len(parsed.rows), bool)
    for column in parsed.rows.columns:
        if pa.types.is_string(column.type) and column.nbytes > LONGEST_CELL:
            long |= np.asarray(pc.binary_length(column).fill_null(0)) > LONGEST_CELL
    return _without(parsed, long, table, f"the row has a cell of more than {LONGEST_CELL >> 10} kB")


def _in_time(site: Site, tx: Transaction, table: Table, parsed: Parsed) -> Parsed:
    """Reject the rows that are dated too far ahead or too long ago.

    One mistyped date must not move the event clock, nor make a product wait for years.
    """
    columns = [name for name in ("start", "end", "arrival") if name in parsed.rows.column_names]
    times = [np.asarray(parsed.rows[name], float) for name in columns]
    latest = np.fmax.reduce(times)
    earliest = np.fmin.reduce(times)
    ahead = latest > max(site.now(), tx.state.clock) + DAY
    retention_s = site.settings.storage.retention
    clock = max(tx.state.clock, float(np.median(latest[~ahead])) if not ahead.all() else 0)
    parsed = _without(parsed, ahead, table, "the row is dated more than a day ahead of this computer's clock")
    reason = f"the row is older than the {duration(retention_s)} that storage.retention keeps"
    return _without(parsed, earliest[~ahead] < max(clock - retention_s, 1), table, reason)


def _with_known_machines(site: Site, tx: Transaction, table: Table, parsed: Parsed) -> Parsed:
    """Spell each machine as it first was, and keep a wrong column from making thousands of them."""
    known = list(tx.machines.ids())
    rows = parsed.rows
    spellings = [
        *known,
        *(name for members in site.read_options.groups.values() for name in members),
    ]
    for role in {"machine", "next_machine"} & set(rows.column_names):
        spelt, _ = one_spelling(Coded.of(rows[role]), spellings)
        rows = rows.set_column(rows.column_names.index(role), role, as_text(spelt.to_arrow()))
    new = [name for name in rows["machine"].unique().to_pylist() if name not in known]
    most = site.settings.limits.machines
    if len(new) > most:
        raise TooMuch(
            f"{table.name} names {len(new):,} new machines, and limits.machines is {most:,}; "
            f"is {parsed.roles['machine']!r} the right column?"
        )
    allowed = new[: max(most - len(known), 0)]
    refused = np.asarray(pc.is_in(rows["machine"], pa.array(set(new) - set(allowed), pa.string())))
    reason = f"its machine is beyond limits.machines ({most:,})"
    return _without(replace(parsed, rows=rows), refused, table, reason)


def _without(parsed: Parsed, bad: Mask, table: Table, reason: str) -> Parsed:
    if not bad.any():
        return parsed
    rejected = [Rejected(table.name, line, None, reason) for line in parsed.lines[bad][:MOST_LISTED].tolist()]
    return replace(
        parsed,
        rows=parsed.rows.filter(pa.array(~bad)),
        lines=parsed.lines[~bad],
        rejected=tuple(sorted([*parsed.rejected, *rejected], key=lambda row: row.line)[:MOST_LISTED]),
        rejected_count=parsed.rejected_count + int(bad.sum()),
    )
