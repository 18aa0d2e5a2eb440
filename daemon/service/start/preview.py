"""How a log is understood, for a person to check before it is stored."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from simulator.errors import InputError, Unclear
from simulator.log import State
from simulator.reading import Reading, ReadOptions, Table, read_log
from simulator.reading.cells.text import Coded, as_text
from simulator.reading.deciding.proposal import propose
from simulator.reading.deciding.sample import Sample
from simulator.reading.formats.source import pieces
from simulator.reading.headers import find_header
from simulator.reading.layout import lay_out
from simulator.reading.result import state_proposal
from simulator.reading.states import meanings
from simulator.reading.vocabulary import TIME_ROLES
from simulator.wording import day

NO_ROLES = ATTRIBUTE, CONTEXT, UNUSED, OPEN = "attribute", "context", "unused", "open"  # uses of a column
_SAMPLE_ROWS = 3  # shown under each header, to recognise the column by
_MOST_STATES = 12  # values of the state column that the form asks about; more would bury it


@dataclass(frozen=True)
class PreviewColumn:
    """A column of the log, and what it is taken for."""

    header: str
    use: str  # a role, or one of `NO_ROLES`
    why: str  # it is not used
    cells: list[str]  # of the first rows


@dataclass(frozen=True)
class Preview:
    """A log as it is understood.

    Without a `reading` there is a `fault`, and the columns' uses are only a proposal.
    """

    columns: list[PreviewColumn] = field(default_factory=list)
    reading: Reading | None = None
    span: tuple[str, ...] = ()  # its first and its last day
    fault: str | None = None
    unclear: str | None = None  # the choice that would mend the fault
    states: dict[str, str] = field(default_factory=dict)  # what each value of the state column means
    maybe_state: str | None = None  # a column that is not read as one; `states` is then a guess for it


def preview(log: Path, products: Path | None, options: ReadOptions) -> Preview:
    """Read a log by these options, and return how it was understood or why it cannot be."""
    head = None
    try:
        head = next(pieces(log, options))[0]()
        reading = read_log(log, products, options)
    except InputError as error:
        columns = _columns(head, _proposed(head, options), {}) if head else []
        return Preview(
            columns, fault=str(error), unclear=error.choice if isinstance(error, Unclear) else None
        )
    uses = dict.fromkeys(reading.log.context, CONTEXT) | dict.fromkeys(reading.attributes, ATTRIBUTE)
    for role, header in (reading.details | reading.roles).items():
        if role != "quantity" or role in options.columns:  # unless it was named, it only describes
            uses |= dict.fromkeys([header] if header in head.data.column_names else header.split("+"), role)
    times = np.r_[
        reading.log.start, reading.log.end, () if reading.log.arrival is None else reading.log.arrival
    ]
    span = tuple(day(time, options.timezone or "UTC") for time in (np.nanmin(times), np.nanmax(times)))
    reading = replace(reading, log=reading.log.without_rows())
    return _with_states(Preview(_columns(head, uses, reading.left_out), reading, span), reading, head)


def _proposed(head: Table, options: ReadOptions) -> dict[str, str]:
    """Return the role of some columns of a log that cannot be read as it is, by their headers and values."""
    roles = {}
    with suppress(InputError):
        roles = lay_out(head, options).roles
        roles = propose(Sample(head, options), roles) | roles
    needed = ("product", "machine", "duration", "lifecycle", *TIME_ROLES, *options.columns)
    uses = {header: role for role, header in roles.items() if role in needed or role.endswith("date")}
    return dict.fromkeys(head.data.column_names, OPEN) | dict.fromkeys(options.exclude, UNUSED) | uses


def _columns(head: Table, uses: dict[str, str], left_out: dict[str, str]) -> list[PreviewColumn]:
    columns = []
    for header in head.data.column_names:
        use = uses.get(find_header(header, list(uses)) or "", UNUSED)
        cells = [cell or "" for cell in as_text(head.data[header][:_SAMPLE_ROWS]).to_pylist()]
        columns.append(PreviewColumn(header, use, left_out.get(header, "") if use == UNUSED else "", cells))
    return columns


def _with_states(shown: Preview, reading: Reading, head: Table) -> Preview:
    if proposal := state_proposal(reading):
        header, guess = proposal
        values = reading.log.context[header].categories
        return replace(shown, maybe_state=header, states={one: guess.get(one, "run") for one in values})
    if (header := reading.details.get("state", "")) not in head.data.column_names:
        return shown
    column = Coded.of(head.data[header]).trimmed()
    states = ((state or State.RUN).name.lower() for state in meanings(header, column, reading.options))
    known = dict(zip(column.values.to_pylist(), states, strict=True))
    return replace(shown, states=known) if len(known) <= _MOST_STATES else shown
