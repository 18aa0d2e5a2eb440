"""Tables as an Excel workbook, in which dates are dates, durations are durations, and text is text.

XlsxWriter lays out the workbook: sheets, headers, widths and formats. It writes cell by cell, which takes
half a minute for a large log, so the rows are turned into XML a column at a time and put into its sheets.
"""

import re
from collections.abc import Mapping
from io import BytesIO
from typing import IO, Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_range

from simulator.units import DAY, SPREADSHEET_DAY_OF_1970

MOST_ROWS = 1_048_575  # that an Excel sheet holds below its header

_LONGEST_TEXT = 32_767  # characters that an Excel cell holds
_DATE = "yyyy-mm-dd hh:mm:ss"
_DURATION = "[h]:mm:ss"
_NARROWEST = 10  # characters of a column
_WIDEST = 60
_DATE_WIDTH = len(_DATE)
_ROWS_AT_ONCE = 20_000  # some 10 MB of XML
# What XML cannot hold, and text that Excel would take for its own way of writing such a character.
_NEEDS_A_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")


def workbook_file(tables: Mapping[str, pa.Table]) -> bytes:
    """Return a workbook with a sheet for each table. A time is written as its zone's clocks showed it."""
    layout = BytesIO()
    file = BytesIO()
    with xlsxwriter.Workbook(layout, {"in_memory": True}) as book:
        formats = {shown_as: book.add_format({"num_format": shown_as}) for shown_as in (_DATE, _DURATION)}
        for name, table in tables.items():
            _lay_out(book, name, table, formats)
    styles = {shown_as: one.xf_index for shown_as, one in formats.items()}  # known once the book is closed
    sheets = {f"xl/worksheets/sheet{number}.xml": table for number, table in enumerate(tables.values(), 1)}
    with ZipFile(layout) as parts, ZipFile(file, "w", ZIP_DEFLATED) as workbook:
        for name in parts.namelist():
            if name in sheets:
                with workbook.open(name, "w", force_zip64=_may_pass_2_gb(sheets[name])) as part:
                    _write_sheet(part, parts.read(name).decode(), sheets[name], styles)
            else:
                workbook.writestr(name, parts.read(name))
    return file.getvalue()


def _may_pass_2_gb(table: pa.Table) -> bool:
    """Say whether a sheet may need the larger zip format, which some spreadsheets cannot open."""
    most_markup = 70  # bytes around the value of a cell
    texts = (column.cast(pa.string()) for column in table.columns if _is_text(column.type))
    text_bytes = sum(pc.sum(pc.binary_length(column)).as_py() or 0 for column in texts)
    return bool(2 * text_bytes + most_markup * len(table) * table.num_columns >= 2**31)


def _lay_out(book: Any, name: str, table: pa.Table, formats: Mapping[str, Any]) -> None:
    """Add a sheet that has all but the table's rows."""
    assert len(table) <= MOST_ROWS
    sheet = book.add_worksheet(name)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for place, (header, column) in enumerate(zip(table.column_names, table.columns, strict=True)):
        sheet.set_column(place, place, _width(header, column), formats.get(_number_format(column.type)))
        if header.startswith("<r>") and header.endswith("</r>"):  # the library would take it for its own XML
            sheet.write_rich_string(0, place, header[:1], header[1:2], header[2:])
        else:
            sheet.write_string(0, place, header)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)


def _write_sheet(part: IO[bytes], layout: str, table: pa.Table, styles: Mapping[str, int]) -> None:
    """Write the XML of a sheet's `layout`, with the rows after its header."""
    extent = xl_range(0, 0, len(table), table.num_columns - 1)
    layout = re.sub(r'<dimension ref="[^"]*"', f'<dimension ref="{extent}"', layout, count=1)
    head, end_of_rows, tail = layout.partition("</sheetData>")
    part.write(head.encode())
    for first in range(0, len(table), _ROWS_AT_ONCE):
        rows = table.slice(first, _ROWS_AT_ONCE)
        numbers = pa.array(np.arange(len(rows)) + first + 2).cast(pa.string())
        cells = [_cells(column.combine_chunks(), styles) for column in rows.columns]
        part.write("".join(_joined('<row r="', numbers, '">', *cells, "</row>").to_pylist()).encode())
    part.write((end_of_rows + tail).encode())


def _cells(column: pa.Array, styles: Mapping[str, int]) -> pa.Array:
    """Return the XML of each cell. A cell has no address, so a blank one must keep its place."""
    if pa.types.is_boolean(column.type):
        cells = pc.if_else(column, '<c t="b"><v>1</v></c>', '<c t="b"><v>0</v></c>')
    elif _is_text(column.type):
        coded = column.cast(pa.string()).dictionary_encode()
        distinct = pa.array(map(_text_cell, coded.dictionary.to_pylist()), pa.string())
        cells = distinct.take(coded.indices)
    else:
        shown_as = _number_format(column.type)
        style = f' s="{styles[shown_as]}"' if shown_as else ""
        cells = _joined(f"<c{style}><v>", _numbers(column).cast(pa.string()), "</v></c>")
    return cells.fill_null("<c/>")


def _text_cell(text: str) -> str:
    coded = _NEEDS_A_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text[:_LONGEST_TEXT])
    spaces = "" if text == text.strip() else ' xml:space="preserve"'
    return f'<c t="inlineStr"><is><t{spaces}>{escape(coded)}</t></is></c>'


def _numbers(column: pa.Array) -> pa.Array:
    """Return a column as Excel keeps it: times and durations in days, and no NaN or infinity."""
    if pa.types.is_timestamp(column.type):
        return pc.add(_days(pc.local_timestamp(column).cast(pa.timestamp("ms"))), SPREADSHEET_DAY_OF_1970)
    if pa.types.is_duration(column.type):
        return _days(column.cast(pa.duration("ms")))
    return pc.if_else(pc.is_finite(column), column, None)


def _days(milliseconds: pa.Array) -> pa.Array:
    return pc.divide(milliseconds.cast(pa.int64()), 1000.0 * DAY)


def _joined(*pieces: str | pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _is_text(kind: pa.DataType) -> bool:
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return not is_number and not _number_format(kind)


def _number_format(kind: pa.DataType) -> str:
    return _DATE if pa.types.is_timestamp(kind) else _DURATION if pa.types.is_duration(kind) else ""


def _width(header: str, column: pa.ChunkedArray) -> int:
    """Return a width for the first cells, and for the header with the filter's button beside it."""
    sample = (cell for cell in column[:100].to_pylist() if isinstance(cell, str))
    least = _DATE_WIDTH if pa.types.is_timestamp(column.type) else _NARROWEST
    return min(max(least, len(header) + 3, *map(len, sample)) + 1, _WIDEST)
