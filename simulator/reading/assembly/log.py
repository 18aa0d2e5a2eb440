"""The second stage: parsed rows become a log."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from simulator.log import Floats, Ints, Log, MachineRows, Mask, Products
from simulator.reading.assembly.attributes import Attributes, Learnt, size_attribute
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.assembly.columns import Columns, Rows
from simulator.reading.assembly.corrections import superseded
from simulator.reading.assembly.details import Details, read_details
from simulator.reading.assembly.facts import LogFacts, last_rows
from simulator.reading.assembly.pairing import join_parts
from simulator.reading.assembly.products import described
from simulator.reading.assembly.repeats import duplicates, rounded_copies
from simulator.reading.cells.text import Coded, as_index, one_spelling
from simulator.reading.lifecycle import means
from simulator.reading.options import ReadOptions
from simulator.reading.reuse.splitting import split_reused
from simulator.reading.rows import NUMBER_COLUMNS
from simulator.reading.states import NO_PRODUCT
from simulator.reading.statuses import cancelled
from simulator.wording import counted, listed


@dataclass(frozen=True)
class Assembled:
    log: Log
    duplicates: int
    described: int  # products that have a row in the products file
    details: dict[str, str]  # the headers of the operation, pool, state and planned time, where there are any
    left_out: dict[str, str]  # header -> why it is neither an attribute nor context
    notes: list[str]

    @property
    def attributes(self) -> list[str]:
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
    events: Columns, products: Columns, options: ReadOptions, learnt: Learnt | None = None
) -> Assembled:
    attributes = Attributes(options, learnt)
    notes = attributes.notes
    machine, following = _machines(events, options, notes)
    numbers = {
        name: events.numbers(name) for name in NUMBER_COLUMNS if name in ("start", "end") or events.has(name)
    }
    roles = {name: events.text(name) for name in ("lifecycle", "row_id", "batch") if events.has(name)}
    others = events.others()
    ids, listed_ids = _identify(events, products)
    texts = [ids, machine, *roles.values(), *others.values(), *([following] if following else [])]
    bookings = Bookings.of(ids.codes, machine.codes, numbers["start"], numbers["end"], numbers.get("arrival"))
    equal = duplicates([*(column.codes for column in texts), *numbers.values()])
    keep, repeats = _current(equal, bookings, roles, notes)
    del bookings
    void = cancelled(others, [ids.codes, machine.codes, numbers["start"], numbers["end"]])
    if "lifecycle" not in roles and void.any():  # in a lifecycle, a cancellation is an abort
        keep &= ~void
        notes.append(f"Not used: {counted(int(void.sum()), 'row')} of work that was cancelled or reversed.")
    booked = np.asarray(pc.starts_with(ids.values, NO_PRODUCT))[ids.codes]
    details = read_details(others, machine, numbers["end"] - numbers["start"], options)
    log = _bare_log(ids, machine, following, numbers, details, options)
    if booked.any() or not keep.all():
        log = replace(log, machine_rows=_machine_rows(log.take(keep & booked)))
        keep = keep & ~booked
        log, ids = log.take(keep), ids.take(keep)
        numbers = {name: column[keep] for name, column in numbers.items()}
        roles, others = ({name: one.take(keep) for name, one in part.items()} for part in (roles, others))
    ids, product_row = _with_events(*_products(log, ids, listed_ids, options, notes), len(products), notes)
    log = replace(log, product=ids.codes, products=Products(as_index(ids.values), pd.DataFrame()))
    facts = LogFacts(log, others, numbers, roles.get("batch"), details.headers.values())
    described_products = described(ids, products, product_row, attributes, facts)
    sized_by = size_attribute(described_products.attributes)
    log = replace(
        log,
        products=replace(described_products, sized_by=sized_by),
        context=facts.context(attributes),
        people_hidden=options.hide_people,
    )
    aborted = means(roles["lifecycle"], "abort") if "lifecycle" in roles else None
    log = _completed(join_parts(log, aborted), options, notes)
    left_out = {header: why for header, why in attributes.left_out.items() if header not in log.context}
    return Assembled(log, repeats, int((product_row >= 0).sum()), details.headers, left_out, notes)


def _identify(events: Columns, products: Columns) -> tuple[Coded, Ints]:
    """Return the id of each event, and that of each row of the products file."""
    ids = events.tidied(Coded.of(*products.parts("product"), *events.parts("product")))
    codes = ids.codes.astype(np.int32, copy=False)
    return Coded(codes[len(products) :], ids.values), codes[: len(products)]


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


def _machines(events: Columns, options: ReadOptions, notes: list[str]) -> tuple[Coded, Coded | None]:
    """Return each row's machine and next machine, as codes into the same names."""
    named_next = events.has("next_machine")
    names = Coded.of(*events.parts("machine"), *(events.parts("next_machine") if named_next else ()))
    names, merged = one_spelling(names, [name for members in options.groups.values() for name in members])
    if merged:
        notes.append(f"Spellings of one machine are joined: {listed(merged, 3)}.")
    names = names.used()
    machine, following = (Coded(codes, names.values) for codes in np.split(names.codes, [len(events)]))
    return machine, following if named_next else None


def _current(equal: Mask, rows: Bookings, roles: dict[str, Coded], notes: list[str]) -> tuple[Mask, int]:
    """Return the rows that hold, and how many only repeat another. `equal` marks the exact repeats."""
    rounded = rounded_copies(rows)
    if rounded.any():
        notes.append(
            f"Not used: {counted(int(rounded.sum()), 'row')} that others give with more exact times."
        )
    keep, lifecycle = ~equal & ~rounded, roles.get("lifecycle")
    repeats = len(keep) - int(np.count_nonzero(keep))
    if "row_id" in roles:
        row_id = roles["row_id"].codes.astype(np.int64)
        if lifecycle:  # the start and the end of one job may share an id
            row_id = np.where(row_id < 0, -1, row_id * (len(lifecycle.values) + 1) + lifecycle.codes + 1)
        row_id[rounded] = -1
        overtaken = superseded(row_id, rows)  # by its own repeat too, as a row may be put back as it was
        before, keep = keep, np.where(row_id < 0, keep, ~overtaken)
        if corrected := int(np.count_nonzero(before) - np.count_nonzero(keep)):
            notes.append(f"Later rows with the same row id replace {counted(corrected, 'row')}.")
    return keep & _is_work(lifecycle, notes) if lifecycle else keep, repeats


def _is_work(lifecycle: Coded, notes: list[str]) -> Mask:
    """Mark the rows that begin or end something."""
    has_starts = means(lifecycle, "start").any()
    idle = means(lifecycle, "ignore", "other") if has_starts else means(lifecycle, "ignore")
    if idle.any():
        notes.append(
            f"Not used: {counted(int(idle.sum()), 'row')} whose lifecycle is no arrival, start or end."
        )
    if not has_starts and means(lifecycle, "other").any():
        notes.append("The lifecycle column has no word for a start, so its rows are read as ends of work.")
    return ~idle


def _bare_log(
    ids: Coded,
    machine: Coded,
    following: Coded | None,
    numbers: dict[str, Floats],
    details: Details,
    options: ReadOptions,
) -> Log:
    """Return the rows, with products that have only ids."""
    machines = tuple(machine.values.to_pylist())
    return Log(
        Products(as_index(ids.values), pd.DataFrame()),
        machines,
        ids.codes,
        machine.codes.astype(np.int32),
        numbers["start"],
        numbers["end"],
        arrival=numbers.get("arrival"),
        next_machine=following.codes.astype(np.int32) if following else None,
        quantity=numbers.get("quantity"),
        step=numbers.get("step"),
        operation=details.operation,
        state=details.state,
        planned_s=details.planned_s,
        pools=options.stated_pools(machines),
        centres=details.centres,
    )


def _machine_rows(rows: Log) -> MachineRows:
    """Keep the set-ups and breakdowns. A stored row may be neither, if the settings have changed."""
    if rows.state is None:
        return MachineRows()
    kept = (rows.state > 0) & (rows.end > rows.start)
    return MachineRows(rows.machine[kept], rows.start[kept], rows.end[kept], rows.state[kept])


def _completed(log: Log, options: ReadOptions, notes: list[str]) -> Log:
    """Fill in quantities, and keep waits from being negative."""
    if "quantity" not in options.columns:
        log = replace(log, products=replace(log.products, quantity=None))
    elif log.products.quantity is not None:
        quantity = log.products.quantity[log.product]
        if log.quantity is not None:
            quantity = np.where(np.isnan(log.quantity), quantity, log.quantity)
        if blank := np.count_nonzero(np.isnan(quantity)):
            notes.append(f"The quantity is blank in {counted(int(blank), 'row')}; each counts as 1.")
        log = replace(log, quantity=quantity)
    if log.arrival is not None:
        begun = np.fmin(log.start, log.end)
        if (late := log.arrival > begun).any():
            notes.append(
                f"Arrival follows the start in {counted(int(late.sum()), 'row')}; no wait is counted."
            )
            log = replace(log, arrival=np.where(late, begun, log.arrival))
    return log
