"""JSON: an array of objects, one object, or an object a line."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.formats.budget import CELL_BYTES, Budget
from simulator.reading.formats.delimited import encoding_of
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Rejected, Table, check_width, distinct_headers

PIECE_ROWS = 50_000
MOST_ROW_LETTERS = 2**20
_PIECE_LETTERS = 2**22
_OPENING = re.compile(r'\s*(\{\s*"[^"]*"\s*:\s*)?\[\s*')
_AFTER_A_ROW = re.compile(r"\s*([,\]])\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)  # keeps digits


def read_json(stream: BinaryIO, name: str, options: ReadOptions, budget: Budget) -> Iterator[Piece]:
    """Read JSON or JSON Lines in pieces. Every value is text, with a number's digits as written."""
    text = io.TextIOWrapper(stream, encoding_of(stream, options))
    head = text.read(MOST_ROW_LETTERS)
    text.seek(0)
    values: Iterator[tuple[int, Any]]
    if _has_an_object_a_line(head):
        values = _lines(text, name, budget)
    elif len(head) < MOST_ROW_LETTERS:
        values = enumerate(_document(head, name), 1)
    else:
        values = enumerate(_long_array(text, name, budget), 1)
    yield partial(_table, name, _next_part(values, name, budget), budget)
    while part := _next_part(values, name, budget):
        yield partial(_table, name, part, budget)
    text.detach()


def from_records(
    name: str, rows: Sequence[Mapping[str, str | None]], lines: Sequence[int], budget: Budget
) -> Table:
    """Make a table with a column for each key that any row has."""
    keys = list({key: None for row in rows for key in row})
    check_width(len(keys), name)
    budget.spend(name, size=len(rows) * len(keys) * CELL_BYTES)
    columns = [pa.array([row.get(key) or None for row in rows], pa.string()) for key in keys]
    return Table(name, pa.table(columns, distinct_headers(keys, name)), np.array(lines, np.int64))


def _has_an_object_a_line(head: str) -> bool:
    lines = list(islice(filter(str.strip, io.StringIO(head)), 3))
    if len(lines) < 2 or lines[0].lstrip().startswith("["):
        return False
    return any(line.startswith("{") and isinstance(_decoded(line), dict) for line in lines)


def _next_part(values: Iterator[tuple[int, Any]], name: str, budget: Budget) -> list[tuple[int, Any]]:
    """Take the next rows, but few if they are long, as decoded text takes many times its size."""
    part = []
    until = budget.size + _PIECE_LETTERS
    for value in values:
        part.append(value)
        if len(part) == PIECE_ROWS or budget.size > until:
            break
    budget.spend(name, rows=len(part))
    return part


def _lines(text: TextIO, name: str, budget: Budget) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(iter(partial(text.readline, MOST_ROW_LETTERS), ""), 1):
        if len(line) == MOST_ROW_LETTERS:
            raise _too_long(name, f"line {number}")
        budget.spend(name, size=len(line))
        if line.strip():
            yield number, _decoded(line)


def _long_array(text: TextIO, name: str, budget: Budget) -> Iterator[Any]:
    """Decode a row at a time, with no more than two of the longest in memory."""
    window = text.read(2 * MOST_ROW_LETTERS)
    if not (opening := _OPENING.match(window)):
        raise _too_long(name, "line 1")
    place = opening.end()
    line = 1
    mark = ","
    while mark == ",":
        if place > MOST_ROW_LETTERS:
            budget.spend(name, size=place)
            line += window.count("\n", 0, place)
            window = window[place:] + text.read(place)
            place = 0
        try:
            value, end = _DECODER.raw_decode(window, place)
        except (json.JSONDecodeError, RecursionError):
            end = place
        if end == place or not (after := _AFTER_A_ROW.match(window, end)):
            raise _too_long(name, f"line {line + window.count(chr(10), 0, place)}")
        place = after.end()
        mark = after[1]
        yield value
    if (window[place:] + text.read(MOST_ROW_LETTERS)).strip() != ("}" if opening[1] else ""):
        raise InputError(f"{name} has more than its one array of rows; send only that")


def _too_long(name: str, where: str) -> InputError:
    return InputError(f"{name}, {where}: this is not valid JSON, or a row of more than a million characters")


def _decoded(text: str) -> Any:
    """Return the value of a JSON text, or else the error, so that one bad line rejects only itself."""
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        return error
    except RecursionError:
        return json.JSONDecodeError("Nested too deeply", text, 0)


def _document(text: str, name: str) -> list[Any]:
    document = _decoded(text)
    if isinstance(document, json.JSONDecodeError):
        raise InputError(f"{name}, line {document.lineno}: this is not valid JSON ({document.msg})")
    if isinstance(document, dict) and len(document) == 1:  # as in {"events": [...]}
        (inner,) = document.values()
        document = inner if isinstance(inner, list) else document
    return document if isinstance(document, list) else [document]


def _table(name: str, values: Iterable[tuple[int, Any]], budget: Budget) -> Table:
    rows = []
    lines = []
    rejected = []
    for line, value in values:
        if isinstance(value, dict):
            rows.append(value if all(type(cell) is str for cell in value.values()) else dict(_flat(value)))
            lines.append(line)
        else:
            broken = isinstance(value, json.JSONDecodeError)
            reason = f"this is not valid JSON ({value.msg})" if broken else "this is not a JSON object"
            rejected.append(Rejected(name, line, None, reason))
    if rejected and not rows:
        raise InputError(f'{rejected[0]}; a row looks like {{"product": "D1", "machine": "saw"}}')
    try:
        table = from_records(name, rows, lines, budget)
    except UnicodeError:
        raise InputError(f"{name} has a \\u escape that is half of a character; send valid Unicode") from None
    return Table(name, table.data, table.lines, tuple(rejected))


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """Yield a row's cells. An object inside it gives columns such as `size.width`; deeper ones stay JSON."""
    for key, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _flat(value, f"{key}.")
        else:
            yield prefix + key, value if value is None or isinstance(value, str) else json.dumps(value)
