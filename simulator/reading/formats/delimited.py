"""CSV and its relatives, as spreadsheets and ERP systems save them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import BinaryIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from simulator.errors import InputError
from simulator.log import Ints
from simulator.reading.formats.budget import Budget
from simulator.reading.formats.header import header_row
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Rejected, Table, distinct_headers
from simulator.thresholds.reading import DELIMITER_LETTERS, DELIMITER_LINES, HEAD_ROWS
from simulator.wording import counted

BLOCK_BYTES = 4 * 2**20
MOST_LINE_BYTES = 2**20
_HEAD_BYTES = 200_000
_MOST_RAGGED = 200_000  # rows of one block that do not fit the header
_MOST_CELL_LINES = 200  # that are added to a block to close a quote
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")


@dataclass(frozen=True)
class Dialect:
    """How one file separates its cells, and what its columns are called."""

    name: str
    delimiter: str
    headers: list[str]
    padded: bool  # a space follows each delimiter, which would hide an opening quote


def read_delimited(
    stream: BinaryIO, name: str, options: ReadOptions, budget: Budget, has_header: bool = True
) -> Iterator[Piece]:
    """Read delimited text in pieces. Every cell is text."""
    encoding = encoding_of(stream, options)
    code_page = None if encoding.startswith("utf") else encoding
    blocks = _blocks(stream, name, encoding)
    block = next(blocks, b"").removeprefix(codecs.BOM_UTF8)
    dialect, line, size = _dialect(block[:_HEAD_BYTES].decode(errors="ignore"), name, options, has_header)
    block = block[size:]
    while True:
        lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        budget.spend(name, lines, len(block))
        yield partial(_parse, block, dialect, line + 1, lines, code_page)
        line += lines
        if not (block := next(blocks, b"")):
            return


def encoding_of(stream: BinaryIO, options: ReadOptions) -> str:
    """Return the encoding of a file: Unicode, or else the one that is set, or else the likeliest."""
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    found = chardet.detect(
        head,
        include_encodings=(*_UNICODE, options.encoding) if options.encoding else None,
        exclude_encodings=("utf-7", "hz"),  # a part code such as A+BCD-1 could pass for these
        no_match_encoding=options.encoding or "utf-8",
    )
    return codecs.lookup(found["encoding"] or "ascii").name.replace("ascii", "utf-8")  # accents may follow


def wrong_encoding(name: str, encoding: str) -> InputError:
    """Return the error for a file that cannot be decoded, which says how to name its encoding."""
    return InputError(
        f"{name} is not {encoding} text throughout. Save it as UTF-8, "
        "or name its encoding, as in --read encoding=cp1252 (reading.encoding in the settings)."
    )


def _blocks(stream: BinaryIO, name: str, encoding: str) -> Iterator[bytes]:
    """Yield UTF-8 in blocks of whole rows."""
    as_it_is = encoding.startswith("utf-8") and not re.search(rb"\r[^\n]", stream.read(_HEAD_BYTES))
    stream.seek(0)
    text = stream if as_it_is else io.TextIOWrapper(stream, encoding)

    def utf8(part: str | bytes) -> bytes:
        return part.encode() if isinstance(part, str) else part

    while block := utf8(text.read(BLOCK_BYTES)):
        parts = [block, utf8(text.readline(MOST_LINE_BYTES))]
        if len(parts[1]) >= MOST_LINE_BYTES:
            raise InputError(f"{name} has a line of more than {MOST_LINE_BYTES >> 20} MB, so it is no table")
        quotes = sum(part.count(b'"') for part in parts if b'"' in part)
        # An odd count ends inside a quoted cell, unless there was a lone inch mark.
        while quotes % 2 and len(parts) < _MOST_CELL_LINES:
            parts.append(utf8(text.readline(MOST_LINE_BYTES)))
            quotes += parts[-1].count(b'"')
        yield b"".join(parts)
    if isinstance(text, io.TextIOWrapper):
        text.detach()


def _dialect(head: str, name: str, options: ReadOptions, has_header: bool) -> tuple[Dialect, int, int]:
    """Return the dialect, and the lines and the bytes that come before the first row."""
    lines = list(islice(io.StringIO(head, newline="\n"), HEAD_ROWS))
    if not lines or "\0" in lines[0]:
        raise InputError(f"{name} is not a table. Use CSV, xlsx, Parquet, JSON Lines or XES.")
    delimiter = _delimiter(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: this is not a row of a table ({error})") from None
    top = header_row(rows, options.columns) if has_header else -1
    headers = rows[top] if has_header else [""] * len(rows[0])
    headers = _fitted(headers, [row for row in rows[top + 1 :] if any(row)])
    skipped = ends[top] if has_header else 0
    padded = lines[skipped - 1].count(delimiter + " ") >= max(len(headers) - 1, 1)
    dialect = Dialect(name, delimiter, distinct_headers(headers, name), padded)
    return dialect, skipped, len("".join(lines[:skipped]).encode())


def _delimiter(lines: list[str]) -> str:
    """Return the delimiter that a `sep=` line names, or else the one that fits the first lines."""
    if told := re.match(r'"?sep=([,;\t|])', lines[0]):
        return told[1]
    heads = (line[:DELIMITER_LETTERS] for line in lines[:DELIMITER_LINES] if not line.startswith("# "))
    sample = "".join(re.sub(r"[\0\r\n]", "", head) + "\n" for head in heads)
    present = [mark for mark in ",;\t|" if mark in sample]
    if len(present) < 2:
        return "".join(present) or ","
    from clevercsv import Detector  # slow to import

    dialect = Detector().detect(sample, delimiters=present)
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _fitted(headers: list[str], rows: list[list[str]]) -> list[str]:
    """Allow for a delimiter that ends the header but not the rows, or the rows but not the header."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(headers)
    if any(headers[width:]) or any(any(row[len(headers) :]) for row in rows if len(row) == width):
        return headers
    return (headers + [""] * width)[:width]


def _parse(block: bytes, dialect: Dialect, first_line: int, line_ends: int, encoding: str | None) -> Table:
    """Split a block into cells, and find the line on which each row begins."""
    _check_utf8(block, dialect.name, first_line)
    if dialect.padded:
        block = block.replace(f'{dialect.delimiter} "'.encode(), f'{dialect.delimiter}"'.encode())
    data, ragged = _cells(block, dialect) if block else (_schema(dialect).empty_table(), [])
    spans = np.ones(len(data) + len(ragged), np.int64)
    regular = np.ones(len(spans), bool)
    regular[[row.number - 1 for row in ragged]] = False
    if b'"' in block and len(spans) < line_ends + (not block.endswith(b"\n")):
        spans[regular] += sum(np.asarray(pc.count_substring(one, "\n").fill_null(0)) for one in data.columns)
        spans[~regular] += np.array([row.text.count("\n") for row in ragged], np.int64)
    lines = first_line + np.cumsum(spans) - spans
    _refuse_open_quote(block, dialect, lines - first_line, spans, first_line)
    rejected = tuple(
        Rejected(dialect.name, int(lines[row.number - 1]), None, _misfit(row))
        for row in ragged
        if row.text.strip(f"{dialect.delimiter} \t\x1a")
    )
    return Table(
        dialect.name,
        data,
        lines[regular] if ragged else lines,
        rejected,
        encoding=encoding,
        points=dialect.delimiter == ",",
    )


def _check_utf8(block: bytes, name: str, first_line: int) -> None:
    if not block.isascii():
        try:
            block.decode()
        except UnicodeDecodeError as error:
            line = first_line + block.count(b"\n", 0, error.start)
            raise wrong_encoding(f"{name} (line {line})", "UTF-8") from None


def _schema(dialect: Dialect) -> pa.Schema:
    return pa.schema(dict.fromkeys(dialect.headers, pa.string()))


def _cells(block: bytes, dialect: Dialect) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    ragged = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip" if len(ragged) < _MOST_RAGGED else "error"

    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=len(block) + 1, column_names=dialect.headers
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.delimiter,
        newlines_in_values=b'"' in block,
        ignore_empty_lines=False,
        invalid_row_handler=set_aside,
    )
    converting = pyarrow.csv.ConvertOptions(
        check_utf8=False, column_types=_schema(dialect), null_values=[""], strings_can_be_null=True
    )
    try:
        return pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, converting), ragged
    except pa.ArrowInvalid as error:
        raise InputError(f"{dialect.name} is not a table: {str(error)[:200]}") from None


def _misfit(row: pyarrow.csv.InvalidRow) -> str:
    return f"the row has {counted(row.actual_columns, 'cell')} where the header has {row.expected_columns}"


def _refuse_open_quote(block: bytes, dialect: Dialect, starts: Ints, spans: Ints, first_line: int) -> None:
    """Raise `InputError` for a quote that is never closed, as it would swallow the rows after it."""
    long_rows = np.flatnonzero(spans > 1)
    lines = block.split(b"\n") if len(long_rows) else []
    for row in long_rows:
        inner = lines[starts[row] + 1 : starts[row] + spans[row]]
        full = [
            line for line in inner if line.count(dialect.delimiter.encode()) >= len(dialect.headers) - 1 > 0
        ]
        if len(full) > 1 or any(b'"' not in line for line in full):
            raise InputError(
                f"{dialect.name}, line {first_line + starts[row]}: a quote opens a cell and is not closed, "
                "so the rows after it cannot be told apart. Close or remove it."
            )
