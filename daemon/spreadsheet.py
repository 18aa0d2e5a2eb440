"""CSV that is safe to open in a spreadsheet."""

from codecs import BOM_UTF8

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from simulator.reading.cells.text import as_text

_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^\s*[+-]?[\d.,]*([eE][+-]?\d+)?$"


def csv_file(table: pa.Table) -> bytes:
    """Return a table as CSV in which no cell can run as a formula."""
    headers = _inert(pa.array(table.column_names)).to_pylist()
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.table([_inert(as_text(column)) for column in table.columns], headers), sink)
    content: bytes = sink.getvalue().to_pybytes()
    return content if content.isascii() else BOM_UTF8 + content  # or a spreadsheet garbles the accents


def _inert(cells: pa.Array) -> pa.Array:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    runs = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER))
    return pc.if_else(runs, pc.binary_join_element_wise("'", cells, ""), cells)
