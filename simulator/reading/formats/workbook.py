"""Spreadsheets: xlsx, xls and ods."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from math import inf
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, is_zipfile

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from simulator.errors import InputError
from simulator.reading.formats.budget import Budget
from simulator.reading.formats.header import header_row
from simulator.reading.headers import find_header
from simulator.reading.options import ReadOptions
from simulator.reading.roles import known_headers
from simulator.reading.table import Piece, Table, distinct_headers
from simulator.thresholds.reading import HEAD_ROWS
from simulator.wording import listed

MOST_UNPACKED_BYTES = 2**30
MOST_CELLS = 50_000_000
_SHARED_TEXTS = "xl/sharedStrings.xml"
_SHARED_CELL = re.compile(rb't="s"[^<]*<(?:\w+:)?v>(\d{1,9})<')


def read_workbook(stream: BinaryIO, name: str, options: ReadOptions, budget: Budget) -> Iterator[Piece]:
    """Read one sheet of a workbook, as one piece of text cells."""
    try:
        if is_zipfile(stream):
            _measure(ZipFile(stream), name, budget)
        stream.seek(0)
        sheet, notes = _choose(CalamineWorkbook.from_filelike(stream), name, options)
    except (CalamineError, BadZipFile) as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). If it is a zip archive, unpack it; "
            "otherwise save it again as xlsx, without a password."
        ) from None
    budget.spend(name, rows=max(sheet.height - HEAD_ROWS, 0))
    rows = _rows(sheet)
    top = header_row(rows[:HEAD_ROWS], options.columns)
    used = [position for position in range(len(rows[top])) if any(row[position] for row in rows[top:])]
    headers = distinct_headers([rows[top][position] for position in used], name)
    columns = [pa.array([row[position] or None for row in rows[top + 1 :]], pa.string()) for position in used]
    yield lambda: Table(name, pa.table(columns, headers), np.arange(top + 2, len(rows) + 1), notes=notes)


def _measure(archive: ZipFile, name: str, budget: Budget) -> None:
    """Spend the size of the parts, and that of each shared text for every cell that points to it."""
    size = sum(one.file_size for one in archive.filelist)
    if size > MOST_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to more than 1 GB; save it as CSV")
    budget.check(name, size=size)
    if budget.most_bytes < inf and _SHARED_TEXTS in archive.namelist():
        ends = [one.end() for one in re.finditer(rb"</(\w+:)?si>|<(\w+:)?si/>", archive.read(_SHARED_TEXTS))]
        lengths = dict(enumerate(np.diff(ends, prepend=0).tolist()))
        for part in (one for one in archive.namelist() if "worksheets/" in one):
            cells = _SHARED_CELL.finditer(archive.read(part))
            budget.spend(name, size=sum(lengths.get(int(cell[1]), 0) for cell in cells))


def _choose(book: CalamineWorkbook, name: str, options: ReadOptions) -> tuple[CalamineSheet, tuple[str, ...]]:
    """Take the sheet that was named, or else the one that looks most like a log."""
    titles = book.sheet_names
    if options.sheet:
        title = find_header(options.sheet, titles)
        if title is None:
            raise InputError(f"{name} has no sheet {options.sheet!r}; its sheets are {listed(titles)}")
        titles = [title]
    sheets = [sheet for sheet in (_sheet(book, one) for one in titles) if sheet.start is not None]
    if not sheets:
        raise InputError(f"{name} is empty")

    def likeness(sheet: CalamineSheet) -> tuple[int, int]:
        return max(known_headers(row, options.columns) for row in _rows(sheet, HEAD_ROWS)), sheet.height

    best = max(sheets, key=likeness)
    others = listed(repr(sheet.name) for sheet in sheets if sheet is not best)
    note = f"{name}: the sheet {best.name!r} is read, not {others}. To change that, set reading.sheet."
    return best, (note,) if others else ()


def _sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MOST_CELLS:
        raise InputError(f"The sheet {title!r} spans more than {MOST_CELLS:,} cells; save it as CSV")
    return sheet


def _rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    """Return a sheet's first rows as text. A cell that is merged down a column holds for each of its rows."""
    rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False, nrows=most)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _text(cell: object) -> str:
    """Write a cell as text: times to the millisecond, and whole numbers without a point."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e20 else f"{cell:.15g}"
    if isinstance(cell, datetime):
        return (cell + timedelta(microseconds=500)).isoformat(" ", "milliseconds").removesuffix(".000")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
