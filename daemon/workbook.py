"""Tables as an Excel workbook, in which dates are dates, durations are durations, and text is text."""

from collections.abc import Callable, Mapping
from io import BytesIO
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from simulator.units import DAY

MOST_ROWS = 1_048_575  # that a sheet holds below its header

_DAYS_TO_1970 = 25_569  # as Excel counts
_DATE, _DURATION = "yyyy-mm-dd hh:mm:ss", "[h]:mm:ss"
_NARROWEST, _WIDEST, _DATE_WIDTH = 10, 60, 19  # characters
_ROWS_AT_ONCE = 10_000  # as Python objects


def workbook_file(sheets: Mapping[str, pa.Table]) -> bytes:
    """Write a sheet for each table. A time with a zone is written as that zone's clocks showed it."""
    file = BytesIO()
    with TemporaryDirectory(prefix="queuewatch-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        with xlsxwriter.Workbook(file, options) as book:
            for name, table in sheets.items():
                _write_sheet(book, book.add_worksheet(name), table)
    return file.getvalue()


def _write_sheet(book: Any, sheet: Any, table: pa.Table) -> None:
    assert len(table) <= MOST_ROWS
    write_text = _text_writer(sheet)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    writers = []
    for place, (header, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        shown_as = _number_format(column.type)
        style = book.add_format({"num_format": shown_as}) if shown_as else None
        sheet.set_column(place, place, _width(header, column), style)
        write_text(0, place, header)
        is_number = shown_as or pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        is_truth = pa.types.is_boolean(column.type)
        writers.append(sheet.write_number if is_number else sheet.write_boolean if is_truth else write_text)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    for first in range(0, len(table), _ROWS_AT_ONCE):
        columns = [_cells(column) for column in table.slice(first, _ROWS_AT_ONCE).columns]
        for row, cells in enumerate(zip(*columns, strict=True), first + 1):
            for place, cell in enumerate(cells):
                if cell is not None:
                    writers[place](row, place, cell)


def _text_writer(sheet: Any) -> Callable[[int, int, object], None]:
    def write(row: int, place: int, cell: object) -> None:
        text = str(cell)
        if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for its own XML
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, place, text)

    return write


def _number_format(kind: pa.DataType) -> str | None:
    return _DATE if pa.types.is_timestamp(kind) else _DURATION if pa.types.is_duration(kind) else None


def _cells(column: pa.ChunkedArray) -> list[object]:
    """Excel counts both times and durations in days, and has no NaN or infinity."""
    if pa.types.is_timestamp(column.type):
        column = pc.add(_days(pc.local_timestamp(column).cast(pa.timestamp("ms"))), _DAYS_TO_1970)
    elif pa.types.is_duration(column.type):
        column = _days(column.cast(pa.duration("ms")))
    elif pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    return list(column.to_pylist())


def _days(milliseconds: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.divide(milliseconds.cast(pa.int64()), 1000.0 * DAY)


def _width(header: str, column: pa.ChunkedArray) -> int:
    """Leave room for the filter's button beside the header."""
    sample = (cell for cell in column[:100].to_pylist() if isinstance(cell, str))
    least = _DATE_WIDTH if pa.types.is_timestamp(column.type) else _NARROWEST
    return min(max(least, len(header) + 3, *map(len, sample)) + 1, _WIDEST)
