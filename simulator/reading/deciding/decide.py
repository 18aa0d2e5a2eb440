"""Deciding once how a log is read. The result is options, by which all later rows are parsed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simulator.errors import InputError
from simulator.log import Floats, Ints
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.cells.lengths import read_lengths
from simulator.reading.deciding import columns, forms
from simulator.reading.deciding.evidence import joined_ids, linked_share, overlap_share
from simulator.reading.deciding.notes import decision_notes
from simulator.reading.deciding.proposal import as_options, unrecognised
from simulator.reading.deciding.sample import Sample
from simulator.reading.deciding.shape import is_wide, shape_by_values
from simulator.reading.deciding.unstarted import doubtful_statuses, unstarted_statuses
from simulator.reading.headers import has_words, header_key
from simulator.reading.layout import Layout, lay_out
from simulator.reading.options import ReadOptions
from simulator.reading.roles import lacking
from simulator.reading.rows import starts_and_ends
from simulator.reading.table import Table
from simulator.thresholds.reading import MOSTLY, OWN_ID_OVERLAPS, SHARED_ID_OVERLAPS

_PART_OF_ORDER = r"\b(line|pos|position|item|split|suffix|sub|release|serial|piece|seq)\b"


@dataclass(frozen=True)
class Decision:
    """The options by which a log is read, and what the user should know of how they were chosen."""

    options: ReadOptions
    notes: tuple[str, ...] = ()


def decide(table: Table, options: ReadOptions) -> Decision:
    """Settle what `options` leave open of a log. A table with no new header is not looked at."""
    keys = tuple(map(header_key, table.data.column_names))
    if set(keys) <= set(options.decided.seen):
        return Decision(options)
    settled = options
    if not options.shape and is_wide(table, options):
        settled = options.changed(shape="wide")
    sample = Sample(lay_out(table, settled).table, settled)
    settled = _with_names(sample, settled)
    settled = _with_times(sample, settled)
    roles = lay_out(sample.table, settled).roles
    if lacking(roles):
        raise unrecognised(sample, roles, options.columns)
    if not len(sample):
        return Decision(settled.changed(decided=options.decided))
    settled = settled.changed(shape=settled.shape or shape_by_values(sample, roles))
    for step in (_with_forms, _with_duration_unit, _with_whole_id, _with_statuses):
        settled = step(sample, settled)
    settled = settled.with_decided(seen=_extended(options.decided.seen, keys))
    return Decision(settled, decision_notes(lay_out(sample.table, settled), settled, options))


def decide_products(table: Table, options: ReadOptions) -> ReadOptions:
    """Settle the id and the decimal mark of a products file or a plan."""
    sample = Sample(table, options)
    product = options.columns.get("product") or columns.choose_product(sample, None)
    if product:
        options = options.changed(columns=options.columns | {"product": product})
    return options.with_decided(decimal=forms.decimal_mark(sample, [product or ""]))


def _with_names(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Settle the machine, the product, and which columns are no times although they are called so."""
    layout = lay_out(sample.table, options)
    free = Sample(replace(sample.table, data=sample.table.data.drop_columns(layout.set_apart)), options)
    machine = layout.chosen.get("machine") or columns.choose_machine(free)
    known = machine if machine in free.headers else None
    product = layout.chosen.get("product") or columns.choose_product(free, known)
    unfit = set(map(header_key, columns.unfit_times(sample))) - set(options.decided.seen)
    options = options.with_decided(unfit=_extended(options.decided.unfit, sorted(unfit)))
    return _with_roles(options, {"machine": machine, "product": product})


def _with_times(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Settle the times whose headers are not the usual ones."""
    if "time" in options.columns:
        return options
    layout = lay_out(sample.table, options)
    header = layout.roles.get("product")
    product = sample.coded(header).codes if header else np.arange(len(sample))
    options = _with_roles(options, columns.further_times(sample, layout.roles, layout.free, product))
    if len(sample):
        _refuse_unused_time(sample, lay_out(sample.table, options), product)
    return options


def _refuse_unused_time(sample: Sample, layout: Layout, product: Ints) -> None:
    """Raise `InputError` if the log is read with one time, although it has a second."""
    roles = layout.roles
    unused = columns.unused_times(sample, layout.free, product)
    used = [roles[role] for role in ("start", "end", "time", "duration", "lifecycle") if role in roles]
    if not unused or len(used) != 1 or lacking(roles):
        return
    is_later = np.nanmedian(np.r_[sample.seconds(unused[0]) - sample.seconds(used[0]), 0]) > 0
    both = {"start": used[0], "end": unused[0]} if is_later else {"start": unused[0], "end": used[0]}
    raise InputError(
        f"{sample.table.name}: the times in {unused[0]!r} are not used, and the log has only one other. "
        f"Give {as_options(both)}, or else --exclude {unused[0]!r} (reading.columns or reading.exclude)."
    )


def _with_forms(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Settle the decimal mark, the machines that record only dates, and what a time like 8.25 means."""
    roles = lay_out(sample.table, options).roles
    if not options.decided.seen:
        no_amounts = [header for role, header in roles.items() if role not in ("quantity", "duration")]
        options = options.with_decided(decimal=forms.decimal_mark(sample, no_amounts))
    options = options.with_decided(
        dated=_extended(options.decided.dated, forms.dated_machines(sample, roles))
    )
    return options.changed(clock=options.clock or forms.clock_form(sample, roles))


def _with_duration_unit(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Settle the unit of a duration, unless its cells or its header tell that."""
    layout = lay_out(sample.table, options)
    header = layout.roles.get("duration")
    if header is None or options.duration_unit:
        return options
    lengths, unit_s = read_lengths(sample.coded(header), header, options)
    if unit_s:
        return options
    start, end = _times(layout, options.changed(duration_unit="s"))
    times, signed = (start, lengths) if "start" in layout.roles else (end, -lengths)
    rows = Sample(layout.table, options)
    product, machine = (rows.coded(layout.roles[role]).codes for role in ("product", "machine"))
    where = f"{sample.table.name}, column {header}"
    return options.changed(duration_unit=forms.duration_unit(times, signed, product, machine, where))


def _with_whole_id(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Add a second column to an id that is at two machines at once, if with that column it is not."""
    layout = lay_out(sample.table, options)
    roles = layout.roles
    is_settled = "product" in options.columns or options.decided.seen or options.shape
    if is_settled or not {"start", "end"} <= roles.keys():
        return options
    product, machine = (sample.coded(roles[role]).codes for role in ("product", "machine"))
    start, end = _times(layout, options)
    if overlap_share(product, machine, start, end) < SHARED_ID_OVERLAPS:
        return options
    others = [header for header in sample.headers if header not in (roles["product"], roles["machine"])]
    for header in sorted(others, key=lambda one: not has_words(one, _PART_OF_ORDER)):
        column = sample.coded(header)
        ids = joined_ids(product, column.codes)
        if (
            linked_share(ids, machine) >= MOSTLY
            and overlap_share(ids, machine, start, end) <= OWN_ID_OVERLAPS
        ):
            suffices = len(np.unique(ids)) == len(column.values) and not has_words(header, _PART_OF_ORDER)
            name = header if suffices else f"{roles['product']}+{header}"
            return options.changed(columns=options.columns | {"product": name})
    return options


def _with_statuses(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Settle which statuses mark work that has not begun."""
    layout = lay_out(sample.table, options)
    is_settled = options.decided.seen or options.decided.unstarted
    if is_settled or "lifecycle" in layout.roles or not doubtful_statuses(sample):
        return options
    rows = Sample(layout.table, options)
    product = rows.coded(layout.roles["product"]).codes
    return options.with_decided(unstarted=tuple(unstarted_statuses(rows, product, *_times(layout, options))))


def _with_roles(options: ReadOptions, roles: Mapping[str, str | None]) -> ReadOptions:
    """Add these roles to the decisions. What the user named, or was decided before, holds."""
    new = {header_key(one): role for role, one in roles.items() if one and role not in options.columns}
    return options.with_decided(roles=new | options.decided.roles)


def _extended(known: tuple[str, ...], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*known, *more]))


def _times(layout: Layout, options: ReadOptions) -> tuple[Floats, Floats]:
    """Return each row's start and end. Day and month need not be right for that, as long as both fit."""
    try:
        return starts_and_ends(layout, options)
    except UnclearDates:
        return starts_and_ends(layout, options.changed(date_order="dmy"))
