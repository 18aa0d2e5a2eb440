"""Deciding once how a log is read. The result is options, by which all later rows are parsed."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from simulator.errors import InputError
from simulator.log import Floats
from simulator.reading.cells.dates import UnclearDates
from simulator.reading.cells.lengths import read_lengths
from simulator.reading.deciding import columns, forms
from simulator.reading.deciding.evidence import joined, linked, overlapping
from simulator.reading.deciding.proposal import as_options, unrecognised
from simulator.reading.deciding.sample import Sample
from simulator.reading.deciding.unstarted import doubtful_statuses, unstarted_statuses
from simulator.reading.layout import Layout, lay_out
from simulator.reading.options import ReadOptions, Shape
from simulator.reading.roles import ACTIVITIES, TOOLS, candidates, header_key, lacking, words
from simulator.reading.rows import read_times
from simulator.reading.shapes import BEGINS, ENDS, IN_NAME, step_columns
from simulator.reading.table import Table
from simulator.wording import listed

SHARED_ID, OWN_ID = 0.25, 0.02  # of an id's moves overlap if it covers several pieces, and if it is one's own
GROUPED = 0.2  # of the rows lack an id

_PART_OF_ORDER = re.compile(r"\b(line|pos|position|item|split|suffix|sub|release|serial|piece|seq)\b")
_SHAPES: dict[Shape | None, str] = {
    "grouped": "Each id is on its first row only, and is taken to hold down to the next.",
    "named": "The start and the end of work are read from the names of the activities.",
    "wide": "Each pair of columns for a start and an end is read as a machine.",
}


@dataclass(frozen=True)
class Decision:
    options: ReadOptions
    notes: tuple[str, ...] = ()


def decide(table: Table, options: ReadOptions) -> Decision:
    """Settle what `options` leave open of a log. A table with no new header is not looked at."""
    keys = tuple(map(header_key, table.data.column_names))
    if set(keys) <= set(options.decided.seen):
        return Decision(options)
    settled = (
        options if options.shape else options.changed(shape="wide" if _is_wide(table, options) else None)
    )
    sample = Sample(lay_out(table, settled).table, settled)
    settled = _with_times(sample, _with_names(sample, settled))
    roles = lay_out(sample.table, settled).roles
    if lacking(roles):
        raise unrecognised(sample, roles, options.columns)
    if not len(sample):
        return Decision(settled.changed(decided=options.decided))
    settled = _with_forms(sample, settled.changed(shape=settled.shape or _shape(sample, roles)))
    settled = _with_statuses(sample, _with_whole_id(sample, settled))
    seen = tuple(dict.fromkeys([*options.decided.seen, *keys]))
    settled = settled.changed(decided=settled.decided.model_copy(update={"seen": seen}))
    return Decision(settled, tuple(_notes(lay_out(sample.table, settled), settled, options)))


def decide_products(table: Table, options: ReadOptions) -> ReadOptions:
    """Settle the id and the decimal mark of a products file or a plan."""
    sample = Sample(table, options)
    product = options.columns.get("product") or columns.choose_product(sample, None)
    decided = options.decided.model_copy(update={"decimal": forms.decimal_mark(sample, [product or ""])})
    return options.changed(
        columns=options.columns | ({"product": product} if product else {}), decided=decided
    )


def _is_wide(table: Table, options: ReadOptions) -> bool:
    headers = table.data.column_names
    if "machine" in options.columns or candidates("machine", headers):
        return False
    sample, steps = Sample(table, options), step_columns(headers)
    timed = [
        name
        for name, pair in steps.items()
        if all(sample.kind(one) in ("moment", "clock", "blank") for one in pair)
    ]
    return len(timed) > 1 and not any(re.search("(?i)actual|plan", name) for name in timed)


def _also(
    options: ReadOptions, roles: Mapping[str, str | None], unfit: set[str] | None = None
) -> ReadOptions:
    """Return the options with further decisions. None is taken back."""
    decided = options.decided
    new = {
        header_key(header): role for role, header in roles.items() if header and role not in options.columns
    }
    never = dict.fromkeys([*decided.unfit, *sorted(set(map(header_key, unfit or ())) - set(decided.seen))])
    return options.changed(
        decided=decided.model_copy(update={"roles": new | decided.roles, "unfit": tuple(never)})
    )


def _with_names(sample: Sample, options: ReadOptions) -> ReadOptions:
    layout = lay_out(sample.table, options)
    free = Sample(replace(sample.table, data=sample.table.data.drop_columns(layout.set_apart)), options)
    machine = layout.chosen.get("machine") or columns.choose_machine(free)
    known = machine if machine in free.headers else None
    product = layout.chosen.get("product") or columns.choose_product(free, known)
    return _also(options, {"machine": machine, "product": product}, columns.unfit_times(sample))


def _with_times(sample: Sample, options: ReadOptions) -> ReadOptions:
    layout = lay_out(sample.table, options)
    product = (
        sample.coded(layout.roles["product"]).codes if "product" in layout.roles else np.arange(len(sample))
    )
    if "time" in options.columns:
        return options
    options = _also(options, columns.further_times(sample, layout.roles, layout.free, product))
    layout = lay_out(sample.table, options)
    roles, unused = layout.roles, columns.unused_times(sample, layout.free, product) if len(sample) else []
    sides = [role for role in ("start", "end", "time", "duration", "lifecycle") if role in roles]
    if unused and len(sides) == 1 and not lacking(roles):
        later = np.nanmedian(np.r_[sample.seconds(unused[0]) - sample.seconds(roles[sides[0]]), 0]) > 0
        both = (
            {"start": roles[sides[0]], "end": unused[0]}
            if later
            else {"start": unused[0], "end": roles[sides[0]]}
        )
        raise InputError(
            f"{sample.table.name}: the times in {unused[0]!r} are not used, and the log has only one other. "
            f"Give {as_options(both)}, or else --exclude {unused[0]!r} (reading.columns or reading.exclude)."
        )
    return options


def _shape(sample: Sample, roles: Mapping[str, str]) -> Shape | None:
    ids, names = sample.coded(roles["product"]), roles["machine"]
    if "time" in roles and "lifecycle" not in roles and sample.share(names, IN_NAME) >= 0.8:
        return (
            "named" if all(sample.share(names, rf"(\b|_)({one})(\b|_)") for one in (BEGINS, ENDS)) else None
        )
    blank = (ids.codes < 0) & (sample.coded(names).codes >= 0)
    each_once = len(ids.values) == np.count_nonzero(ids.codes >= 0) > 1
    return "grouped" if each_once and not blank[0] and blank.sum() >= GROUPED * sample.filled else None


def _with_forms(sample: Sample, options: ReadOptions) -> ReadOptions:
    layout = lay_out(sample.table, options)
    roles, decided = layout.roles, options.decided
    times = [header for role, header in roles.items() if role not in ("quantity", "duration")]
    cells = {
        "decimal": decided.decimal if decided.seen else forms.decimal_mark(sample, times),
        "dated": tuple(dict.fromkeys([*decided.dated, *forms.dated_machines(sample, roles)])),
    }
    options = options.changed(
        clock=options.clock or forms.clock_form(sample, roles), decided=decided.model_copy(update=cells)
    )
    if "duration" not in roles or options.duration_unit:
        return options
    lengths, unit_s = read_lengths(sample.coded(roles["duration"]), roles["duration"], options)
    if unit_s:
        return options
    start, end = _times(layout, options.changed(duration_unit="s"))
    ids = {role: Sample(layout.table, options).coded(roles[role]).codes for role in ("product", "machine")}
    sign, where = 1 if "start" in roles else -1, f"{sample.table.name}, column {roles['duration']}"
    return options.changed(
        duration_unit=forms.duration_unit(lengths, sign, start if sign > 0 else end, ids, where)
    )


def _with_whole_id(sample: Sample, options: ReadOptions) -> ReadOptions:
    """Where an id is at two machines at once, and would not be with a second column, that is part of it."""
    layout = lay_out(sample.table, options)
    roles = layout.roles
    if (
        "product" in options.columns
        or options.decided.seen
        or options.shape
        or not {"start", "end"} <= roles.keys()
    ):
        return options
    product, machine = (sample.coded(roles[role]).codes for role in ("product", "machine"))
    start, end = _times(layout, options)
    if overlapping(product, machine, start, end) < SHARED_ID:
        return options
    others = [header for header in sample.headers if header not in (roles["product"], roles["machine"])]
    for header in sorted(others, key=lambda one: not _PART_OF_ORDER.search(words(one))):
        whole = joined(product, sample.coded(header).codes)
        if linked(whole, machine) >= 0.8 and overlapping(whole, machine, start, end) <= OWN_ID:
            alone = len(np.unique(whole)) == len(sample.coded(header).values) and not _PART_OF_ORDER.search(
                words(header)
            )
            name = header if alone else f"{roles['product']}+{header}"
            return options.changed(columns=options.columns | {"product": name})
    return options


def _with_statuses(sample: Sample, options: ReadOptions) -> ReadOptions:
    layout = lay_out(sample.table, options)
    settled = options.decided.seen or options.decided.unstarted
    if settled or "lifecycle" in layout.roles or not doubtful_statuses(sample):
        return options
    rows = Sample(layout.table, options)
    found = unstarted_statuses(rows, rows.coded(layout.roles["product"]).codes, *_times(layout, options))
    return options.changed(decided=options.decided.model_copy(update={"unstarted": tuple(found)}))


def _times(layout: Layout, options: ReadOptions) -> tuple[Floats, Floats]:
    """Return each row's start and end. Day and month need not be right for that, as long as both fit."""
    try:
        return read_times(layout, options)
    except UnclearDates:
        return read_times(layout, options.changed(date_order="dmy"))


def _notes(layout: Layout, settled: ReadOptions, given: ReadOptions) -> Iterator[str]:
    """Say what was decided that the user may want otherwise."""
    roles = layout.roles
    guessed = {role: header for role, header in roles.items() if role not in given.columns}
    for role in ("product", "machine", "start", "end"):
        if role in guessed:
            yield from _rivals(role, layout)
    for role in ("start", "end"):
        if role in guessed and not candidates(role, [roles[role]]) + candidates(
            f"{role}_date", [roles[role]]
        ):
            yield f"{roles[role]!r} is read as the {role} of work."
    if settled.columns.get("product") != given.columns.get("product"):
        yield f"The product is read from {roles['product']!r}, as the ids alone are at two machines at once."
    if "duration" in roles and "duration" not in given.columns:
        unit = f", in {settled.duration_unit}" if settled.duration_unit else ""
        yield f"{roles['duration']!r} is read as how long the work took{unit}."
    if "time" in roles and "lifecycle" not in roles:
        yield (
            f"{roles['time']!r} is read as the time when work ended. "
            f'If it is when work began, give --column "start={roles["time"]}".'
        )
    if settled.shape != given.shape and settled.shape in _SHAPES:
        yield f"{_SHAPES[settled.shape]} If that is wrong, give --read shape=rows."
    for status in sorted(set(settled.decided.unstarted) - set(given.decided.unstarted)):
        yield f"Rows with the status {status!r} are taken as not started, and their times as planned."
    if settled.clock != given.clock:
        time = "08:15" if settled.clock == "decimal" else "08:25"
        yield f"A time like 8.25 is read as {time}. To change that, give --read clock=minutes or decimal."


def _rivals(role: str, layout: Layout) -> Iterator[str]:
    header = layout.roles[role]
    # Beside a machine, an activity is the operation and a tool is context. But a resource may be a person.
    no_rivals = TOOLS if "resource" in header_key(header) else (*ACTIVITIES, *TOOLS)
    others = [one for one in candidates(role, layout.free) if header_key(one) not in no_rivals]
    if rivals := [one for one in others if not candidates("pool", [one]) and one not in header.split("+")]:
        yield (
            f"The {role} is read from {header!r}, not {listed(map(repr, rivals))}. "
            f'To change that, give --column "{role}={rivals[0]}".'
        )
