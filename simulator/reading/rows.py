"""The first stage: each row by itself is checked and put into one standard form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Floats, Ints, Mask, State
from simulator.reading.cells.dates import DAY_S, LOOKS_LIKE_TIME
from simulator.reading.cells.lengths import UNITS_S, read_lengths
from simulator.reading.cells.numbers import read_numbers
from simulator.reading.cells.text import Coded, as_text, matches, says_nothing, trim
from simulator.reading.cells.times import Stamps, mix_local_and_offsets, read_stamps
from simulator.reading.layout import Layout
from simulator.reading.lifecycle import read_lifecycle, split_times
from simulator.reading.options import DateOrder, ReadOptions
from simulator.reading.roles import DATE_ROLES, ROLES, TIME_ROLES, lacking, missing_column, product_roles
from simulator.reading.shapes import with_joined_id
from simulator.reading.states import NO_PRODUCT, find_state_column, read_states
from simulator.reading.statuses import not_started, status_headers
from simulator.reading.table import MOST_LISTED, Rejected, Table

NUMBER_COLUMNS = ("start", "end", "arrival", "release", "due", "quantity", "step")  # the rest are text
OTHER = "other:"  # goes before the header of a column that is named like a role but does not have it
LONGEST_NAME = 200  # characters, of a product, machine, batch or row
TOTALS = "is a row of totals"
_SCIENTIFIC, _LOOKED_AT = r"^\d([.,]\d+)?E\+\d\d$", 5_000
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
        return len(self.rows) + self.rejected_count + self.planned


def parse_layout(layout: Layout, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a log, by options that have been decided. Text stays dictionary-encoded."""
    if absent := lacking(layout.roles):
        raise missing_column(absent[0], layout.table.data.column_names, options.columns, layout.table.name)
    parser = _Parser(layout.table, layout.roles, options)
    parser.skip_planned_rows()
    parser.read_names(required=("product", "machine"))
    times = parser.read_work()
    timeless = np.isnan(times["start"]) & np.isnan(times["end"]) & np.isnan(times.get("arrival", np.nan))
    parser.skip_planned_rows(timeless, layout.set_apart)
    parser.reject(timeless, next(role for role in TIME_ROLES if role in parser.roles), "the row has no time")
    parser.reject(times["end"] < times["start"], "end", "the end, {}, is before the start")
    return parser.finish(times | parser.read_amounts())


def read_times(layout: Layout, options: ReadOptions) -> tuple[Floats, Floats]:
    """Return the start and the end of each row of a log, or NaN."""
    times = _Parser(layout.table, layout.roles, options).read_work()
    return times["start"], times["end"]


def compact_products(table: Table, options: ReadOptions) -> Parsed:
    """Check and normalise rows of a products file or a plan. Text stays dictionary-encoded."""
    table = with_joined_id(table, options)
    roles = product_roles(table.data.column_names, options.columns, table.name, options.without_role)
    parser = _Parser(table, roles, options)
    parser.read_names(required=("product",))
    ids = parser.columns["product"]
    if matches(ids.dictionary[-1:], _TOTAL).any():
        parser.reject(matches(as_text(ids), _TOTAL), "product", "{} " + TOTALS)
    return parser.finish(parser.read_times() | parser.read_amounts())


class _Parser:
    def __init__(self, table: Table, roles: dict[str, str], options: ReadOptions) -> None:
        self.table, self.roles, self.options = table, roles, options
        self.columns: dict[str, pa.Array] = {}
        self.dropped = np.zeros(len(table), bool)
        self.rejected, self.rejected_count = list(table.rejected), len(table.rejected)
        self.notes = list(table.notes)
        self.time_format, self.ambiguous, self.planned = "", 0, 0
        self.date_order: DateOrder | None = None
        self.local_times = True

    def reject(self, bad: Mask, role: str, reason: str) -> None:
        """Set rows aside, each for the first fault found. `{}` in the reason stands for the cell."""
        if not bad.any():
            return
        rows = np.flatnonzero(bad & ~self.dropped)
        self.dropped |= bad
        self.rejected_count += len(rows)
        header, rows = self.roles.get(role) or self.roles["time"], rows[:MOST_LISTED]
        cells = as_text(self.table.data[header].take(rows)).to_pylist()
        for line, cell in zip(self.table.lines[rows].tolist(), cells, strict=True):
            self.rejected.append(
                Rejected(self.table.name, line, header, reason.replace("{}", repr((cell or "")[:60]), 1))
            )

    def read_names(self, required: tuple[str, ...]) -> None:
        for role in ("product", "machine", "next_machine", "batch", "row_id"):
            if role in self.roles:
                names = Coded.of(self.table.data[self.roles[role]]).trimmed()
                self._reject_long(role, names)
                if role == "product" and "machine" in required and (names.codes < 0).any():
                    names = self._with_stand_ins(names)
                self.columns[role] = names.to_arrow()
                if role == "product":
                    self._skip_empty_rows(np.flatnonzero(names.codes < 0))
                if role in required:
                    self.reject(names.codes < 0, role, f"the {role} is blank")
                    self._reject_misread(role, names)

    def skip_planned_rows(self, timeless: Mask | None = None, planned_times: Sequence[str] = ()) -> None:
        """Leave out work that has not begun: by its status, or as it has only planned times."""
        data, planned = self.table.data, np.zeros(len(self.table), bool)
        if timeless is not None:
            for header in planned_times if timeless.any() else ():
                planned |= timeless & matches(as_text(data[header]), LOOKS_LIKE_TIME)
        elif not self.roles.keys() & {"lifecycle", "arrival"}:  # with those, such a row says that it waits
            for header in status_headers(data.column_names):
                planned |= not_started(Coded.of(data[header]), self.options.decided.unstarted)
        self.planned += int((planned & ~self.dropped).sum())
        self.dropped |= planned

    def read_work(self) -> dict[str, Floats]:
        """Return each row's start and end, and its arrival if the log has any."""
        missing = np.full(len(self.table), np.nan)
        times = {"start": missing, "end": missing} | self.read_times()
        if "lifecycle" in self.roles:
            lifecycle = read_lifecycle(self.table.data[self.roles["lifecycle"]])
            self.columns["lifecycle"] = lifecycle.to_arrow()
            times |= split_times(times.pop("time"), lifecycle, times.get("arrival", missing))
        elif "time" in times:
            times["end"] = times.pop("time")
        if "duration" in self.roles:
            took_s = self._durations_s()
            start, end = times["start"], times["end"]
            times["start"] = np.where(np.isnan(start), end - took_s, start)
            times["end"] = np.where(np.isnan(end), start + took_s, end)
        return times

    def read_times(self) -> dict[str, Floats]:
        wanted = [role for role in (*TIME_ROLES, *DATE_ROLES, "release", "due") if role in self.roles]
        stamps, self.date_order = read_stamps(self.table, {r: self.roles[r] for r in wanted}, self.options)
        cells = {role: self.table.data[self.roles[role]] for role in wanted}
        dates = {
            role: stamps.pop(role).without_placeholders(cells[role]) for role in DATE_ROLES if role in stamps
        }
        self._join_dates(stamps, dates)
        stamps = {role: column.without_placeholders(cells[role]) for role, column in stamps.items()}
        self.time_format = next((column.form for column in stamps.values() if column.filled.any()), "")
        self.local_times = all(stamps[role].is_local for role in TIME_ROLES if role in stamps)
        times, later = {}, {}
        for role, column in stamps.items():
            times[role], later[role] = column.in_utc(self.options.timezone)
            if role in TIME_ROLES or role in self.options.columns:
                self.reject(column.unreadable, role, "{} is not a time like 2025-04-30 08:00")
            elif column.unreadable.any():
                self.notes.append(f"Some cells of {self.roles[role]!r} are not times and count as blank.")
        if self.options.timezone is None and mix_local_and_offsets(stamps.values()):
            self.notes.append(
                "Some times have an offset and others none; these count as UTC. Give --timezone."
            )
        self.ambiguous = int(np.any([later[role] > times[role] for role in times], axis=0).sum())
        for before, role in (("arrival", "start"), ("start", "end")):
            if self.ambiguous and before in times and role in times:
                times[role] = np.where(times[role] < times[before], later[role], times[role])
        return times

    def read_amounts(self) -> dict[str, Floats]:
        amounts = {}
        if "step" in self.roles:
            steps = Coded.of(self.table.data[self.roles["step"]])
            digits = pc.extract_regex(steps.values, r"^\D*(?P<n>\d{1,15}(?:\.\d+)?)\s*$").flatten()[0]
            amounts["step"] = np.append(digits.cast("float64").to_numpy(False), np.nan)[steps.codes]
        if "quantity" in self.roles:
            cells = Coded.of(self.table.data[self.roles["quantity"]]).trimmed()
            numbers = read_numbers(cells.values, *self.options.marks)
            wrong = numbers.unreadable | (numbers.values < 0)
            if "quantity" in self.options.columns:
                self.reject(np.append(wrong, False)[cells.codes], "quantity", "{} is not a quantity like 12")
                unclear = np.append(numbers.unclear, False)[cells.codes]
                self.reject(
                    unclear, "quantity", "{} can be read in two ways; set reading.decimal to '.' or ','"
                )
            values = np.where(wrong | numbers.unclear, np.nan, numbers.values)
            amounts["quantity"] = np.append(values, np.nan)[cells.codes]
        return amounts

    def finish(self, numbers: Mapping[str, Floats]) -> Parsed:
        columns = self.columns | {role: pa.array(one, from_pandas=True) for role, one in numbers.items()}
        # A quantity is also an attribute, and a step or lifecycle may say more than was read from it.
        spent = {
            header
            for role, header in self.roles.items()
            if role not in ("quantity", "step", "lifecycle", "duration")
        }
        for header in self.table.data.column_names:
            if header not in spent:
                name = OTHER + header if header.lower() in ROLES else header
                columns[name] = Coded.of(self.table.data[header]).to_arrow()
        rows, lines = pa.table(columns), self.table.lines
        if self.dropped.any():
            rows, lines = rows.filter(~self.dropped), lines[~self.dropped]
        rejected = tuple(sorted(self.rejected, key=lambda row: row.line)[:MOST_LISTED])
        understood = (
            self.roles,
            self.time_format,
            self.date_order,
            self.ambiguous,
            self.local_times,
            tuple(self.notes),
            self.planned,
        )
        return Parsed(
            self.table.name, rows, lines.astype(np.int32), rejected, self.rejected_count, *understood
        )

    def _durations_s(self) -> Floats:
        header, unit = self.roles["duration"], self.options.duration_unit
        cells = Coded.of(self.table.data[header]).trimmed()
        lengths, unit_s = read_lengths(cells, header, self.options)
        filled = np.append(~says_nothing(cells.values), False)[cells.codes]
        self.reject(filled & ~(lengths >= 0), "duration", "{} is not a duration like 15 or 1:30")
        return lengths * (unit_s or (UNITS_S[unit] if unit else np.nan))

    def _reject_long(self, role: str, names: Coded) -> None:
        if (pc.max(pc.binary_length(names.values)).as_py() or 0) > LONGEST_NAME:
            long = np.append(np.asarray(pc.utf8_length(names.values)) > LONGEST_NAME, False)
            self.reject(long[names.codes], role, f"{{}} has over {LONGEST_NAME} characters, so it is no name")

    def _reject_misread(self, role: str, names: Coded) -> None:
        """Set aside the rows that would be taken for something else."""
        if role == "product":
            faulty = (
                matches(names.values, _SCIENTIFIC)
                if matches(names.values[:_LOOKED_AT], r"^\d[.,]").any()
                else None
            )
            reason = "{} is a long id that a spreadsheet has rounded; export the column as text"
        else:
            dated = () if self.options.keep_dates else self.options.decided.dated
            faulty = np.asarray(pc.is_in(names.values, pa.array(dated, pa.string()))) if dated else None
            times = next(self.roles[one] for one in TIME_ROLES if one in self.roles)
            reason = f"at {{}}, {times} has dates without times of day; --read keep_dates=true uses them"
        if faulty is not None:
            self.reject(np.append(faulty, False)[names.codes], role, reason)

    def _with_stand_ins(self, products: Coded) -> Coded:
        """Give an id of its own to each whole set-up or breakdown that names no product."""
        data, roles = self.table.data, self.roles
        others = {
            one: Coded.of(data[one]).trimmed() for one in data.column_names if one not in roles.values()
        }
        header = find_state_column(others, self.options)
        if header is None or not {"start", "end"} <= roles.keys():
            return products
        booked = (products.codes < 0) & (read_states(header, others[header], self.options) != State.RUN)
        booked &= np.asarray(trim(as_text(data[roles["end"]])).is_valid())
        machine, start = (as_text(data[roles[role]]) for role in ("machine", "start"))
        dates = [as_text(data[roles[role]]) for role in DATE_ROLES if role in roles]
        ids = pc.binary_join_element_wise(NO_PRODUCT.rstrip(), machine, *dates, start, " ")
        return Coded.of(pc.if_else(booked, ids, as_text(products.to_arrow())))

    def _skip_empty_rows(self, suspects: Ints) -> None:
        if len(suspects):
            cells = self.table.data.take(suspects).columns
            empty = np.all([np.asarray(trim(as_text(column)).is_null()) for column in cells], axis=0)
            self.dropped[suspects[empty]] = True

    def _join_dates(self, stamps: dict[str, Stamps], dates: Mapping[str, Stamps]) -> None:
        for role in [role for role in TIME_ROLES if role in stamps]:
            date = next((one for one in (f"{role}_date", "date", "start_date") if one in dates), None)
            if date is None:
                continue
            column = self.table.data[self.roles[role]]
            stamps[role], joined = stamps[role].on(dates[date], column, self.options.clock == "decimal")
            unset = joined & ~dates[date].filled & matches(as_text(column), r"^[0:. ]+$")
            stamps[role] = replace(stamps[role], filled=stamps[role].filled & ~unset)
            undated = joined & ~unset & (dates[date].unreadable | ~dates[date].filled)
            self.reject(undated, date, "{} is not a date like 2025-04-30")
            if role == "end" and date != "end_date" and "start" in stamps:
                past_midnight = joined & (stamps["end"].wall_s < stamps["start"].wall_s)
                stamps["end"] = replace(stamps["end"], wall_s=stamps["end"].wall_s + DAY_S * past_midnight)
