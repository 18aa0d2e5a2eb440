"""Reading what is new in a file that may still be being written."""

import csv
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from simulator.reading import ReadOptions, Table, read_table
from simulator.reading.formats.delimited import encoding_of
from simulator.reading.formats.source import pieces

AT_REST_S = 2  # unchanged for this long, a file is taken to be written
SURELY_AT_REST_S = 600
_BLOCK_BYTES = 2 * 2**20
_CHECKED_BYTES = 16 * 2**20
_BY_LINES = re.compile(r"\.(csv|tsv|txt|log|jsonl|ndjson)([.-]\d[\d_-]*|\.old)?$", re.IGNORECASE)


class Position(NamedTuple):
    offset: int = 0  # all before it is stored
    line: int = 0
    head: int = 0  # lines up to and including the header
    checksum: int = 0  # of what comes before the offset; it changes when the file is replaced
    done: object = None  # set once nothing is left to read in the file as it stands


Piece = tuple[Table | None, Position]  # rows, if there are any, and the position after them


def new_pieces(
    path: Path, position: Position, options: ReadOptions, quiet_s: float, whole: bool
) -> Iterator[Piece]:
    """Yield the rows after `position`. A file that is read `whole`, or must be, waits until it rests."""
    with path.open("rb") as file:
        start = file.read(_BLOCK_BYTES)
        by_lines = _BY_LINES.search(path.name) and b"\0" not in start and not re.search(rb"\r[^\n]", start)
        if by_lines and not whole:
            file.seek(0)
            found = encoding_of(file, options)
            options = options if found.startswith("utf") else options.changed(encoding=found)
            unchanged = _checksum(file, position.offset) == position.checksum
            yield from _tail(
                file, path.name, position._replace(done=None) if unchanged else Position(), options, quiet_s
            )
            return
    if quiet_s < AT_REST_S or (by_lines and len(start) < _BLOCK_BYTES and not _is_finished(start, quiet_s)):
        return
    if whole:
        yield read_table(path, options, path.name), Position(done=True)
        return
    yield from ((piece(), Position()) for piece, _ in pieces(path, options, path.name))
    yield None, Position(done=True)


def _tail(
    file: BinaryIO, name: str, position: Position, options: ReadOptions, quiet_s: float
) -> Iterator[Piece]:
    while True:
        file.seek(0)
        head = b"".join(islice(file, position.head))
        file.seek(position.offset)
        block = file.read(_BLOCK_BYTES)
        at_end, rows = len(block) < _BLOCK_BYTES, _whole_rows(block)
        if not rows and not at_end:
            rows = block  # no table has such a line, and reading it says so
        rest, ending = block[len(rows) :], _before(file, position.offset + len(block))
        done = at_end and b"\n" not in rest and _is_finished(ending, quiet_s)
        text = block if done else rows  # a last line without its end is read, but not moved past
        table = _table(head + text, name, position, options) if text.strip() else None
        if table is not None or position.offset:
            offset, line = position.offset + len(rows), position.line + rows.count(b"\n")
            lines = position.head if position.offset or table is None else _first_line(table) - 1
            position = Position(offset, line, min(lines, line), _checksum(file, offset))
        if table is not None or done:
            yield table, position._replace(done=done or None)
        if at_end or not position.offset:
            return


def _table(text: bytes, name: str, position: Position, options: ReadOptions) -> Table | None:
    """Return the rows with the line numbers that they have in the file, or None if there are none."""
    table, shift = read_table(text, options, name), position.line - position.head
    rejected = tuple(replace(row, line=row.line + shift) for row in table.rejected)
    return replace(table, lines=table.lines + shift, rejected=rejected) if len(table) or rejected else None


def _first_line(table: Table) -> int:
    return min([*table.lines[:1].tolist(), *(row.line for row in table.rejected[:1])])


def _whole_rows(block: bytes) -> bytes:
    """Cut after the last line end, or before the last row if that is still inside a quoted cell."""
    rows = block[: block.rfind(b"\n") + 1]
    opened = re.search(rb'(?:^|[,;\t|])"(?:[^"]|"")*+\Z', rows[-10_000:]) if rows.count(b'"') % 2 else None
    return rows[: rows.rfind(b"\n", 0, len(rows) - len(opened[0]) + 1) + 1] if opened else rows


def _is_finished(text: bytes, quiet_s: float) -> bool:
    """Many programs end a file without a line end, and many others pause in the middle of a row.

    So a last line counts once the file rests, unless it looks like the beginning of a line like the others.

    >>> [_is_finished(b"id,end\\nD1,08:10\\n" + last, 5) for last in (b"D2,08:20", b"D2,08:2", b"D2")]
    [True, False, False]
    """
    *lines, last = re.sub(r"\d", "0", text[-20_000:].decode("latin-1")).replace("\r", "").split("\n")
    if not last or quiet_s >= SURELY_AT_REST_S or quiet_s < AT_REST_S:
        return not last or quiet_s >= AT_REST_S
    if last.startswith("{"):
        return last.rstrip().endswith("}")
    delimiter = max(",;\t|", key="".join(lines[-20:]).count)
    *others, cells = (
        next(csv.reader(io.StringIO(line), delimiter=delimiter), [""]) for line in (*lines[-200:], last)
    )
    endings = [row[-1] for row in others if len(row) == len(cells) > 1]
    examples = endings[1:] or cells[:-1]  # under a bare header, an end should look like its start
    cut_short = cells[-1] not in examples and any(one.startswith(cells[-1]) for one in examples)
    return bool(endings) and not cut_short and not last.count('"') % 2


def _before(file: BinaryIO, offset: int, size: int = 20_000) -> bytes:
    file.seek(max(offset - size, 0))
    return file.read(min(offset, size))


def _checksum(file: BinaryIO, offset: int) -> int:
    return zlib.crc32(_before(file, offset, _CHECKED_BYTES))
