"""JSON: an array of objects, one object, or an object a line."""

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.formats.delimited import encoding_of
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Rejected, Table, check_width, distinct_headers

PIECE_ROWS = 50_000
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)  # keeps digits


def records(stream: BinaryIO, name: str, options: ReadOptions) -> Iterator[Piece]:
    text = io.TextIOWrapper(stream, encoding_of(stream, options))
    head = list(islice(filter(str.strip, text), 3))
    text.seek(0)
    one_a_line = len(head) > 1 and not head[0].lstrip().startswith("[")
    if one_a_line and any(line.startswith("{") and isinstance(_decoded(line), dict) for line in head):
        lines = ((number, line) for number, line in enumerate(text, 1) if line.strip())
        while part := list(islice(lines, PIECE_ROWS)):
            yield partial(_table, name, ((number, _decoded(line)) for number, line in part))
    else:
        yield partial(_table, name, enumerate(_document(text.read(), name), 1))
    text.detach()


def from_records(name: str, rows: Sequence[Mapping[str, str | None]], lines: Sequence[int]) -> Table:
    """Make a table with a column for each key that any row has."""
    keys = list({key: None for row in rows for key in row})
    check_width(len(keys), name)
    columns = [pa.array([row.get(key) or None for row in rows], pa.string()) for key in keys]
    return Table(name, pa.table(columns, distinct_headers(keys, name)), np.array(lines, np.int64))


def _decoded(text: str) -> Any:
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


def _table(name: str, values: Iterable[tuple[int, Any]]) -> Table:
    rows, lines, rejected = [], [], []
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
        table = from_records(name, rows, lines)
    except UnicodeError:
        raise InputError(f"{name} has a \\u escape that is half of a character; send valid Unicode") from None
    return Table(name, table.data, table.lines, tuple(rejected))


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    """An object inside a row gives columns such as `size.width`; what is deeper stays JSON."""
    for key, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _flat(value, f"{key}.")
        else:
            yield prefix + key, value if value is None or isinstance(value, str) else json.dumps(value)
