"""The table to mine, and writing it back with its blanks filled."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.cli.outputs import write_file
from daemon.cli.terminal import warn
from daemon.spreadsheet import csv_file
from rulemine import Rule, fill, outside
from rulemine.bins import Bins
from simulator.errors import InputError
from simulator.log import Mask
from simulator.reading import ReadOptions, Table, read_table, typed_frame
from simulator.reading.cells.text import as_text, says_nothing, trim, whole
from simulator.reading.headers import find_header
from simulator.wording import counted, listed

FEW_VALUES = 20  # a column of numbers with more is a measurement, whose single values mean little


@dataclass(frozen=True)
class InputTable:
    """A table to mine, both as it was written and with its columns typed."""

    table: Table  # as the file has it
    frame: pd.DataFrame  # the columns to mine; its index is each row's place in `table`
    weights: pd.Series | None

    def column(self, header: str) -> pd.Series:
        """Return a typed column, by a header as a person may type it."""
        return self.frame[_name(header, self.frame)]

    def texts(self, header: str) -> pd.Series:
        """Return a column's cells as they were written."""
        texts: pd.Series = pd.Series(as_text(self.table.data[header]), dtype="str")
        return texts

    def unreadable(self, header: str) -> pd.Series:
        """Return the cells that hold something, such as "about 800" among numbers, yet count as blank."""
        cells = whole(trim(as_text(self.table.data[header])))
        written: Mask = ~says_nothing(cells) & np.asarray(cells.is_valid())
        written[self.frame[header].dropna().index] = False
        return self.texts(header).loc[written]


@dataclass(frozen=True)
class Fills:
    """What `rulemine.fill` did, with each cell's `line` in the file that was read."""

    path: Path
    made: pd.DataFrame
    conflicts: pd.DataFrame


def open_table(path: Path, options: ReadOptions, exclude: Sequence[str], weights: str | None) -> InputTable:
    """Read a table. The columns to `exclude` and that of the `weights` are not mined."""
    table = read_table(path, options)
    frame = typed_frame(table, options)
    if frame.empty:
        raise InputError(f"there are no rows in {path}")
    for name, column in frame.select_dtypes("category").items():
        if len(column.cat.categories) <= 2 and set(column.cat.categories.str.lower()) <= {"true", "false"}:
            frame[name] = (
                column.astype(object).str.lower().map({"true": True, "false": False}).astype("boolean")
            )
    unused = [_name(header, frame) for header in (*exclude, *([weights] if weights else []))]
    return InputTable(table, frame.drop(columns=unused), frame[unused[-1]] if weights else None)


def warn_of_gaps(input_table: InputTable, bins: Bins) -> None:
    """Say what in the file will not be mined."""
    for note in input_table.table.notes:
        warn(note)
    if rejected := input_table.table.rejected:
        warn(f"Set aside: {counted(len(rejected), 'row')}. The first is {rejected[0]}")
    numbers = input_table.frame.select_dtypes("number")
    for name in numbers.columns:
        if len(unreadable := input_table.unreadable(name)):
            examples = listed(map(repr, unreadable.unique()), 3)
            warn(f"{name!r} holds numbers, so these count as blank: {examples}.")
    if fine := [
        name for name in numbers.columns if name not in bins and numbers[name].nunique() > FEW_VALUES
    ]:
        warn(f"Each number is an item of its own in {listed(fine, 5)}. For ranges, add --bins 5.")
    for header, rows in outside(input_table.frame, bins).items():
        if rows.any():
            warn(f"{header!r} is outside the ranges kept with the verdicts in {counted(rows.sum(), 'row')}.")


def fill_into(path: Path, input_table: InputTable, accepted: Sequence[Rule]) -> Fills:
    """Write every row and column of the table as it was written, but for the cells filled."""
    if not accepted:
        raise InputError("no rule is accepted yet, so nothing can be filled; accept one with --accept ID")
    if input_table.table.rejected:
        raise InputError(
            f"{path} would lack rows that cannot be read; first mend {input_table.table.rejected[0]}"
        )
    filled = fill(input_table.frame, accepted)
    made, conflicts = (
        cells.assign(
            row=input_table.frame.index[cells["row"]],
            line=input_table.table.lines[input_table.frame.index[cells["row"]]],
        )
        for cells in (filled.fills, filled.conflicts)
    )
    data = input_table.table.data
    for name in made["attribute"].unique():
        made = made[(made["attribute"] != name) | ~made["row"].isin(input_table.unreadable(name).index)]
        texts = _with_fills(
            input_table, filled.table[name], made.loc[made["attribute"] == name, "row"].tolist()
        )
        data = data.set_column(data.column_names.index(name), name, pa.array(texts, pa.string()))
    write_file(path, csv_file(data))
    return Fills(path, made, conflicts)


def _with_fills(input_table: InputTable, filled: pd.Series, rows: list[int]) -> pd.Series:
    """Spell each value as the column does elsewhere, such as with a decimal comma or a unit."""
    texts = input_table.texts(str(filled.name))
    known = input_table.frame[filled.name].dropna().drop_duplicates()
    spelling = dict(zip(known, texts[known.index], strict=True))
    texts[rows] = [
        spelling.get(value, f"{value:.15g}" if isinstance(value, float) else str(value))
        for value in filled[rows]
    ]
    return texts


def _name(header: str, frame: pd.DataFrame) -> str:
    if name := find_header(header, frame.columns.tolist()):
        return name
    raise InputError(f"there is no column {header!r}, only {listed(frame.columns, 30)}")
