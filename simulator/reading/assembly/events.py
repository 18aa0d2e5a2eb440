"""The rows of a log as columns, and which of them still hold after repeats, corrections and cancellations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from simulator.log import Floats, Ints, Mask
from simulator.reading.assembly.bookings import Bookings
from simulator.reading.assembly.columns import Columns
from simulator.reading.assembly.corrections import superseded
from simulator.reading.assembly.repeats import duplicates, rounded_copies
from simulator.reading.cells.text import Coded, one_spelling
from simulator.reading.lifecycle import means
from simulator.reading.options import ReadOptions
from simulator.reading.rows import NUMBER_COLUMNS
from simulator.reading.statuses import cancelled
from simulator.wording import counted, listed


@dataclass(frozen=True)
class EventColumns:
    """Every column of a log's rows."""

    ids: Coded
    machine: Coded
    next_machine: Coded | None  # with the same values as `machine`
    numbers: dict[str, Floats]  # by role; always with `start` and `end`
    roles: dict[str, Coded]  # the lifecycle, the row id and the batch, where the log has them
    others: dict[str, Coded]  # by header

    def take(self, rows: Mask) -> Self:
        """Return some rows."""
        return type(self)(
            ids=self.ids.take(rows),
            machine=self.machine.take(rows),
            next_machine=self.next_machine.take(rows) if self.next_machine else None,
            numbers={role: column[rows] for role, column in self.numbers.items()},
            roles={role: column.take(rows) for role, column in self.roles.items()},
            others={header: column.take(rows) for header, column in self.others.items()},
        )


def take_events(
    log: Columns, products: Columns, options: ReadOptions, notes: list[str]
) -> tuple[EventColumns, Ints]:
    """Return the log's columns, and the id of each row of the products file, coded as the log's ids are."""
    machine, next_machine = _machines(log, options, notes)
    numbers = {
        role: log.numbers(role) for role in NUMBER_COLUMNS if role in ("start", "end") or log.has(role)
    }
    roles = {role: log.text(role) for role in ("lifecycle", "row_id", "batch") if log.has(role)}
    others = log.others()
    all_ids = Coded.of(*products.parts("product"), *log.parts("product"))
    log.release_memory()
    listed_ids, logged_ids = np.split(all_ids.codes.astype(np.int32, copy=False), [len(products)])
    ids = Coded(logged_ids, all_ids.values)
    return EventColumns(ids, machine, next_machine, numbers, roles, others), listed_ids


def current_rows(events: EventColumns, notes: list[str]) -> tuple[Mask, int]:
    """Mark the rows that hold, and count those that only repeat another."""
    numbers = events.numbers
    work = events.ids.codes, events.machine.codes, numbers["start"], numbers["end"]
    bookings = Bookings.of(*work, numbers.get("arrival"))
    rounded = rounded_copies(bookings)
    if rounded.any():
        notes.append(f"Not used: {_rows(rounded)} that others give with more exact times.")
    keep = ~_exact_copies(events) & ~rounded
    repeats = len(keep) - int(np.count_nonzero(keep))
    if "row_id" in events.roles:
        keep = _without_corrected(keep, np.where(rounded, -1, _row_ids(events)), bookings, notes)
    if "lifecycle" in events.roles:  # there, a cancellation is an abort
        return keep & _is_work(events.roles["lifecycle"], notes), repeats
    void = cancelled(events.others, work)
    if void.any():
        notes.append(f"Not used: {_rows(void)} of work that was cancelled or reversed.")
    return keep & ~void, repeats


def _machines(log: Columns, options: ReadOptions, notes: list[str]) -> tuple[Coded, Coded | None]:
    """Return each row's machine and next machine, as codes into the same names."""
    has_next = log.has("next_machine")
    names = Coded.of(*log.parts("machine"), *(log.parts("next_machine") if has_next else ()))
    names, merged = one_spelling(names, [name for members in options.groups.values() for name in members])
    if merged:
        notes.append(f"Spellings of one machine are joined: {listed(merged, 3)}.")
    names = names.used()
    machine, next_machine = (Coded(codes, names.values) for codes in np.split(names.codes, [len(log)]))
    return machine, next_machine if has_next else None


def _exact_copies(events: EventColumns) -> Mask:
    texts = [events.ids, events.machine, events.next_machine, *events.roles.values(), *events.others.values()]
    return duplicates([*(column.codes for column in texts if column), *events.numbers.values()])


def _row_ids(events: EventColumns) -> Ints:
    """Return each row's id, or -1. The start and the end of one job may share one, and are told apart."""
    row_id = events.roles["row_id"].codes.astype(np.int64)
    if lifecycle := events.roles.get("lifecycle"):
        return np.where(row_id < 0, -1, row_id * (len(lifecycle.values) + 1) + lifecycle.codes + 1)
    return row_id


def _without_corrected(keep: Mask, row_id: Ints, bookings: Bookings, notes: list[str]) -> Mask:
    """Keep the last version of each row with an id, also where it puts an earlier version back."""
    latest = np.where(row_id < 0, keep, ~superseded(row_id, bookings))
    if corrected := int(np.count_nonzero(keep) - np.count_nonzero(latest)):
        notes.append(f"Later rows with the same row id replace {counted(corrected, 'row')}.")
    return latest


def _is_work(lifecycle: Coded, notes: list[str]) -> Mask:
    """Mark the rows that begin or end something."""
    has_starts = means(lifecycle, "start").any()
    idle = means(lifecycle, "ignore", "other") if has_starts else means(lifecycle, "ignore")
    if idle.any():
        notes.append(f"Not used: {_rows(idle)} whose lifecycle is no arrival, start or end.")
    if not has_starts and means(lifecycle, "other").any():
        notes.append("The lifecycle column has no word for a start, so its rows are read as ends of work.")
    return ~idle


def _rows(marked: Mask) -> str:
    return counted(int(marked.sum()), "row")
