"""The first stage: each row by itself is checked and put into one standard form."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Floats, Ints, Mask
from simulator.reading.cells.dates import LOOKS_LIKE_TIME
from simulator.reading.cells.lengths import UNITS_S, read_lengths
from simulator.reading.cells.numbers import read_numbers
from simulator.reading.cells.text import Coded, as_text, matches, says_nothing
from simulator.reading.layout import Layout
from simulator.reading.lifecycle import read_lifecycle, split_times
from simulator.reading.names import read_names
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.rejections import Rejections
from simulator.reading.roles import lacking, missing_column, product_roles
from simulator.reading.shapes import with_joined_id
from simulator.reading.statuses import not_started, status_headers
from simulator.reading.table import Rejected, Table
from simulator.reading.time_columns import TimeColumns, read_time_columns
from simulator.reading.vocabulary import ROLES, TIME_ROLES

NUMBER_COLUMNS = ("start", "end", "arrival", "release", "due", "quantity", "step")  # the rest are text
OTHER = "other:"  # goes before the header of a column that is named like a role but does not have it
TOTALS = "is a row of totals"
_STEP_NUMBER = r"^\D*(?P<n>\d{1,15}(?:\.\d+)?)\s*$"
# The columns of these roles also stay as text: a quantity is an attribute too, and a step or a lifecycle may
# say more than was read from it.
_ALSO_AS_TEXT = ("quantity", "step", "lifecycle", "duration")
_TOTAL = r"^((grand|sub) ?)?(totals?|sum|summe|gesamt|celkem):?$"


@dataclass(frozen=True)
class Parsed:
    """The usable rows of a table, and what was understood.

    Columns with a role bear its name; times are seconds since 1970 in UTC; what is missing is null.
    Other columns keep their header and are text. Events always have `start` and `end`.
    """

    file: str
    rows: pa.Table
    lines: Ints
    rejected: tuple[Rejected, ...]  # the first thousand
    rejected_count: int
    roles: dict[str, str]
    time_format: str
    date_order: DateOrder | None  # None if no date depended on it
    ambiguous_times: int  # rows in the hour that occurs twice when clocks go back
    local_times: bool  # no time had an offset, so all were read in the plant's zone
    notes: tuple[str, ...]
    planned: int  # rows of work that has not begun, which are left out

    @property
    def rows_read(self) -> int:
        """The rows that were looked at, whether or not they are used."""
        return len(self.rows) + self.rejected_count + self.planned


def parse_log_rows(layout: Layout, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a log, by options that have been decided. Text stays dictionary-encoded."""
    if absent := lacking(layout.roles):
        raise missing_column(absent[0], layout.table.data.column_names, options.columns, layout.table.name)
    parser = _Parser(layout.table, layout.roles, options)
    rejections = parser.rejections
    planned = rejections.skip(parser.unstarted_rows())
    names = read_names(layout.table, layout.roles, options, rejections)
    read, lifecycle = parser.read_work()
    if lifecycle:
        names["lifecycle"] = lifecycle.to_arrow()
    times = read.times
    timeless = np.isnan(times["start"]) & np.isnan(times["end"]) & np.isnan(times.get("arrival", np.nan))
    if timeless.any():
        for header in layout.set_apart:  # such a row may have planned times instead
            planned += rejections.skip(
                timeless & matches(as_text(layout.table.data[header]), LOOKS_LIKE_TIME)
            )
    first_time = next(role for role in TIME_ROLES if role in layout.roles)
    rejections.reject(timeless, first_time, "the row has no time")
    rejections.reject(times["end"] < times["start"], "end", "the end, {}, is before the start")
    return parser.finish(names, read, planned)


def starts_and_ends(layout: Layout, options: ReadOptions) -> tuple[Floats, Floats]:
    """Return the start and the end of each row of a log, or NaN."""
    read, _ = _Parser(layout.table, layout.roles, options).read_work()
    return read.times["start"], read.times["end"]


def parse_product_rows(table: Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a products file or a plan. Text stays dictionary-encoded."""
    table = with_joined_id(table, options)
    roles = product_roles(table.data.column_names, options.columns, table.name, options.without_role)
    parser = _Parser(table, roles, options)
    names = read_names(table, roles, options, parser.rejections)
    ids = names["product"]
    if matches(ids.dictionary[-1:], _TOTAL).any():
        parser.rejections.reject(matches(as_text(ids), _TOTAL), "product", "{} " + TOTALS)
    return parser.finish(names, read_time_columns(table, roles, options, parser.rejections), planned=0)


class _Parser:
    """Reads the times and amounts of one table, and puts its usable rows together."""

    def __init__(self, table: Table, roles: dict[str, str], options: ReadOptions) -> None:
        self.table = table
        self.roles = roles
        self.options = options
        self.rejections = Rejections(table, roles)

    def unstarted_rows(self) -> Mask:
        """Mark the rows whose status says that work has not begun."""
        data = self.table.data
        unstarted = np.zeros(len(self.table), bool)
        if not self.roles.keys() & {"lifecycle", "arrival"}:  # with those, such a row says that it waits
            for header in status_headers(data.column_names):
                unstarted |= not_started(Coded.of(data[header]), self.options.decided.unstarted)
        return unstarted

    def read_work(self) -> tuple[TimeColumns, Coded | None]:
        """Return each row's start, end and any arrival, and its lifecycle if the log has one."""
        read = read_time_columns(self.table, self.roles, self.options, self.rejections)
        missing = np.full(len(self.table), np.nan)
        times = {"start": missing, "end": missing} | read.times
        lifecycle = None
        if "lifecycle" in self.roles:
            lifecycle = read_lifecycle(self.table.data[self.roles["lifecycle"]])
            times |= split_times(times.pop("time"), lifecycle, times.get("arrival", missing))
        elif "time" in times:
            times["end"] = times.pop("time")
        if "duration" in self.roles:
            took_s = self._durations_s()
            start = times["start"]
            end = times["end"]
            times["start"] = np.where(np.isnan(start), end - took_s, start)
            times["end"] = np.where(np.isnan(end), start + took_s, end)
        return replace(read, times=times), lifecycle

    def finish(self, names: dict[str, pa.Array], read: TimeColumns, planned: int) -> Parsed:
        """Add the amounts and the columns without a role, and keep the rows that were not left out."""
        numbers = dict(read.times)
        if "step" in self.roles:
            numbers["step"] = self._steps()
        if "quantity" in self.roles:
            numbers["quantity"] = self._quantities()
        arrays = {role: pa.array(values, from_pandas=True) for role, values in numbers.items()}
        rows = pa.table(names | arrays | self._other_columns())
        lines = self.table.lines
        if self.rejections.dropped.any():
            kept = ~self.rejections.dropped
            rows = rows.filter(kept)
            lines = lines[kept]
        return Parsed(
            file=self.table.name,
            rows=rows,
            lines=lines.astype(np.int32),
            rejected=self.rejections.first(),
            rejected_count=self.rejections.count,
            roles=self.roles,
            time_format=read.time_format,
            date_order=read.date_order,
            ambiguous_times=read.ambiguous_rows,
            local_times=read.is_local,
            notes=(*self.table.notes, *read.notes),
            planned=planned,
        )

    def _other_columns(self) -> dict[str, pa.Array]:
        used_up = {header for role, header in self.roles.items() if role not in _ALSO_AS_TEXT}
        columns = {}
        for header in self.table.data.column_names:
            if header not in used_up:
                name = OTHER + header if header.lower() in ROLES else header
                columns[name] = Coded.of(self.table.data[header]).to_arrow()
        return columns

    def _steps(self) -> Floats:
        steps = Coded.of(self.table.data[self.roles["step"]])
        digits = pc.extract_regex(steps.values, _STEP_NUMBER).flatten()[0]
        numbers = digits.cast("float64").to_numpy(zero_copy_only=False)
        return steps.per_row(numbers, np.nan)

    def _quantities(self) -> Floats:
        """Read quantities. A faulty one is blank, or rejects its row if the user named the column."""
        cells = Coded.of(self.table.data[self.roles["quantity"]]).trimmed()
        numbers = read_numbers(cells.values, *self.options.marks)
        wrong = numbers.unreadable | (numbers.values < 0)
        if "quantity" in self.options.columns:
            for faulty, reason in (
                (wrong, "{} is not a quantity like 12"),
                (numbers.unclear, "{} can be read in two ways; set reading.decimal to '.' or ','"),
            ):
                self.rejections.reject(cells.per_row(faulty, False), "quantity", reason)
        values = np.where(wrong | numbers.unclear, np.nan, numbers.values)
        return cells.per_row(values, np.nan)

    def _durations_s(self) -> Floats:
        header = self.roles["duration"]
        cells = Coded.of(self.table.data[header]).trimmed()
        lengths, unit_s = read_lengths(cells, header, self.options)
        filled = cells.per_row(~says_nothing(cells.values), False)
        self.rejections.reject(filled & ~(lengths >= 0), "duration", "{} is not a duration like 15 or 1:30")
        unit = self.options.duration_unit
        return lengths * (unit_s or (UNITS_S[unit] if unit else np.nan))
