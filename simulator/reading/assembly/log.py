"""The second stage: parsed rows become a log."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from simulator.log import Ints, Log, MachineRows, Products
from simulator.reading.assembly.attributes import Attributes, Learnt, size_attribute
from simulator.reading.assembly.columns import Columns, Rows
from simulator.reading.assembly.details import Details, read_details
from simulator.reading.assembly.events import EventColumns, current_rows, take_events
from simulator.reading.assembly.facts import LogFacts, last_rows
from simulator.reading.assembly.pairing import join_parts
from simulator.reading.assembly.products import described
from simulator.reading.cells.text import Coded, as_index
from simulator.reading.lifecycle import means
from simulator.reading.options import ReadOptions
from simulator.reading.reuse.splitting import split_reused
from simulator.reading.states import NO_PRODUCT
from simulator.wording import counted


@dataclass(frozen=True)
class Assembled:
    """A log, and what was understood while its rows were put together."""

    log: Log
    duplicates: int  # rows that only repeat another
    described: int  # products that have a row in the products file
    details: dict[str, str]  # the headers of the operation, pool, state and planned time, where there are any
    left_out: dict[str, str]  # header -> why it is neither an attribute nor context
    notes: list[str]

    @property
    def attributes(self) -> list[str]:
        """The names of the products' attributes."""
        return list(self.log.products.attributes.columns)


def assemble(
    event_rows: Rows, product_rows: Rows, options: ReadOptions, learnt: Learnt | None = None
) -> Assembled:
    """Make a log of the `rows` of `parse_events` and `parse_products`, each one table or several.

    Rows go in the order in which they came. The log's products are those that have an event.
    `learnt` fixes the attributes, as in `assemble_products`. No content of the rows raises an error.
    """
    return assemble_columns(Columns(event_rows), Columns(product_rows), options, learnt)


def assemble_columns(
    log_columns: Columns, products: Columns, options: ReadOptions, learnt: Learnt | None = None
) -> Assembled:
    """Make a log as `assemble` does, letting go of each column of the rows once it is used."""
    attributes = Attributes(options, learnt)
    notes = attributes.notes
    events, listed_ids = take_events(log_columns, products, options, notes)
    keep, repeats = current_rows(events, notes)
    took_s = events.numbers["end"] - events.numbers["start"]
    details = read_details(events.others, events.machine, took_s, options)
    del took_s
    log = _bare_log(events, details, options)
    of_no_product = np.asarray(pc.starts_with(events.ids.values, NO_PRODUCT))[events.ids.codes]
    if of_no_product.any() or not keep.all():
        log = replace(log, machine_rows=_machine_rows(log.take(keep & of_no_product)))
        log = log.take(keep & ~of_no_product)
        events = events.take(keep & ~of_no_product)
    ids, product_row = _products(log, events.ids, listed_ids, options, notes)
    ids, product_row = _with_events(ids, product_row, len(products), notes)
    log = replace(log, product=ids.codes, products=Products(as_index(ids.values), pd.DataFrame()))
    facts = LogFacts(log, events.others, events.numbers, events.roles.get("batch"), details.headers.values())
    log = _with_products(log, described(ids, products, product_row, attributes, facts), facts, attributes)
    aborted = means(events.roles["lifecycle"], "abort") if "lifecycle" in events.roles else None
    log = _with_quantities(join_parts(log, aborted), options, notes)
    log = _without_late_arrivals(log, notes)
    left_out = {header: why for header, why in attributes.left_out.items() if header not in log.context}
    return Assembled(log, repeats, int((product_row >= 0).sum()), details.headers, left_out, notes)


def _products(
    log: Log, ids: Coded, listed_ids: Ints, options: ReadOptions, notes: list[str]
) -> tuple[Coded, Ints]:
    """Return the product of each event, and for each product its row in the products file, or -1."""
    if options.reused_ids and (split := split_reused(log, ids, listed_ids)):
        again = len(split[0].values) - len(ids.used().values)
        notes.append(
            f"Ids come round again: {counted(again, 'time')}, a finished product's id begins a new one. "
            "If those are the same products, set reading.reused_ids to false."
        )
        return split
    rows = last_rows(listed_ids, len(ids.values))
    if again := len(listed_ids) - int(np.count_nonzero(rows >= 0)):
        notes.append(
            f"The products file repeats an id in {counted(again, 'row')}; the last row of each holds."
        )
    return ids, rows


def _with_events(ids: Coded, product_row: Ints, described_rows: int, notes: list[str]) -> tuple[Coded, Ints]:
    """Drop the products that have no event, and note those that the products file lacks."""
    seen = np.zeros(len(ids.values), bool)
    seen[ids.codes] = True
    if not seen.all():
        ids, product_row = ids.used(), product_row[seen]
    if described_rows and len(unknown := np.flatnonzero(product_row < 0)):
        notes.append(
            f"The products file lacks {len(unknown):,} of the log's {counted(len(product_row), 'product')}, "
            f"such as {ids.values[int(unknown[0])].as_py()!r}; "
            "their attributes count as blank, unless the log has them."
        )
    return ids, product_row


def _bare_log(events: EventColumns, details: Details, options: ReadOptions) -> Log:
    """Return the rows, with products that have only ids."""
    machines = tuple(events.machine.values.to_pylist())
    return Log(
        products=Products(as_index(events.ids.values), pd.DataFrame()),
        machines=machines,
        product=events.ids.codes,
        machine=events.machine.codes.astype(np.int32),
        start=events.numbers["start"],
        end=events.numbers["end"],
        arrival=events.numbers.get("arrival"),
        next_machine=events.next_machine.codes.astype(np.int32) if events.next_machine else None,
        quantity=events.numbers.get("quantity"),
        step=events.numbers.get("step"),
        operation=details.operation,
        state=details.state,
        planned_s=details.planned_s,
        pools=options.stated_pools(machines),
        centres=details.centres,
        people_hidden=options.hide_people,
    )


def _with_products(log: Log, products: Products, facts: LogFacts, attributes: Attributes) -> Log:
    """Give a log its products, and as context the columns that proved to be no attributes."""
    sized = replace(products, sized_by=size_attribute(products.attributes))
    return replace(log, products=sized, context=facts.context(attributes))


def _machine_rows(rows: Log) -> MachineRows:
    """Keep the set-ups and breakdowns. A stored row may be neither, if the settings have changed."""
    if rows.state is None:
        return MachineRows()
    kept = (rows.state > 0) & (rows.end > rows.start)
    return MachineRows(rows.machine[kept], rows.start[kept], rows.end[kept], rows.state[kept])


def _with_quantities(log: Log, options: ReadOptions, notes: list[str]) -> Log:
    """Give a row without a quantity its product's. Quantities count only if the user named their column."""
    if "quantity" not in options.columns:
        return replace(log, products=replace(log.products, quantity=None))
    if log.products.quantity is None:
        return log
    quantity = log.products.quantity[log.product]
    if log.quantity is not None:
        quantity = np.where(np.isnan(log.quantity), quantity, log.quantity)
    if blank := np.count_nonzero(np.isnan(quantity)):
        notes.append(f"The quantity is blank in {counted(int(blank), 'row')}; each counts as 1.")
    return replace(log, quantity=quantity)


def _without_late_arrivals(log: Log, notes: list[str]) -> Log:
    """Move an arrival that follows its start back to that start, so that no wait is negative."""
    if log.arrival is None:
        return log
    begun = np.fmin(log.start, log.end)
    late = log.arrival > begun
    if not late.any():
        return log
    notes.append(f"Arrival follows the start in {counted(int(late.sum()), 'row')}; no wait is counted.")
    return replace(log, arrival=np.where(late, begun, log.arrival))
