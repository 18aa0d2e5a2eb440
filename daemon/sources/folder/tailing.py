"""Reading what is new in a file that may still be being written."""

import csv
import io
import os
import re
import shutil
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from daemon.settings.sources import TableKind
from simulator.reading import ReadOptions, Table, read_table
from simulator.reading.formats.delimited import encoding_of
from simulator.reading.formats.source import pieces

AT_REST_S = 2  # unchanged for this long, a file is taken to be written
SURELY_AT_REST_S = 600  # after which even a last line that looks cut short is read
_BLOCK_BYTES = 2 * 2**20  # read and stored at once, so that memory does not grow with the file
_ENDING_BYTES = 20_000  # enough lines to see what a whole one looks like
BY_LINES = re.compile(r"\.(csv|tsv|txt|log|jsonl|ndjson)([.-]\d[\d_-]*|\.old)?$", re.IGNORECASE)


class FilePosition(NamedTuple):
    """How far a file has been read, and what is needed to tell whether that part has changed."""

    offset: int = 0  # all before it is stored
    line: int = 0
    head: int = 0  # lines up to and including the header
    checksum: int = 0  # of all that comes before the offset
    done: object = None  # set once nothing is left to read in the file as it stands
    unended: str = ""  # a last line that was stored though it had no line end, byte for letter
    kind: TableKind | None = None  # the table that the file holds
    faulty: str | None = None  # the settings under which some of it could not be used


class NewRows(NamedTuple):
    """Some rows of a file, and the position after them."""

    rows: Table | None
    position: FilePosition  # after them
    cut_short: Table | None = (
        None  # a row that was stored, and has since proved to be the start of a longer one
    )


def new_rows(
    path: Path, position: FilePosition, options: ReadOptions, quiet_s: float, whole: bool
) -> Iterator[NewRows]:
    """Yield the rows after `position`. A file that is read `whole`, or must be, waits until it rests.

    The file is never open while rows are stored, as on Windows that would keep its writer from renaming it.
    """
    file = _File(path)
    top = FilePosition(kind=position.kind, faulty=position.faulty)
    start = file.read(0, _BLOCK_BYTES)
    by_lines = BY_LINES.search(path.name) and b"\0" not in start and not re.search(rb"\r[^\n]", start)
    if by_lines and not whole:
        found = encoding_of(io.BytesIO(start), options)
        options = options if found.startswith("utf") else options.changed(encoding=found)
        unchanged = file.checksum(position.offset) == position.checksum
        yield from _tail(file, position._replace(done=None) if unchanged else top, options, quiet_s)
        return
    if quiet_s < AT_REST_S or (by_lines and len(start) < _BLOCK_BYTES and not _is_finished(start, quiet_s)):
        return
    if whole:
        yield NewRows(read_table(path, options, path.name), top._replace(done=True))
        return
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder, "copy"))
        yield from (NewRows(piece(), top) for piece, _ in pieces(copy, options, path.name))
    yield NewRows(None, top._replace(done=True))


class _File:
    """Opened for each read. Once another file has taken its name, it counts as gone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._inode = path.stat().st_ino

    def read(self, offset: int, size: int) -> bytes:
        with self.path.open("rb") as file:
            if os.fstat(file.fileno()).st_ino != self._inode:
                raise FileNotFoundError(self.path)
            file.seek(offset)
            return file.read(size)

    def checksum(self, size: int) -> int:
        checksum = 0
        for offset in range(0, size, _BLOCK_BYTES):
            checksum = zlib.crc32(self.read(offset, min(_BLOCK_BYTES, size - offset)), checksum)
        return checksum


def _tail(file: _File, position: FilePosition, options: ReadOptions, quiet_s: float) -> Iterator[NewRows]:
    name = file.path.name
    start = file.read(0, _BLOCK_BYTES)
    while True:
        head = b"".join(islice(io.BytesIO(start), position.head))
        block = file.read(position.offset, _BLOCK_BYTES)
        at_end = len(block) < _BLOCK_BYTES
        rows = _whole_rows(block)
        if not rows and not at_end:
            rows = block  # no table has such a line, and reading it says so
        rest = block[len(rows) :]
        end = position.offset + len(block)
        ending = file.read(max(end - _ENDING_BYTES, 0), min(end, _ENDING_BYTES))
        done = at_end and b"\n" not in rest and _is_finished(ending, quiet_s)
        text = block if done else rows  # a last line without its end is read, but not moved past
        table = _table(head + text, name, position, options) if text.strip() else None
        cut_short = None
        stored = position.unended.encode("latin-1")
        if (
            table is not None
            and stored
            and text.startswith(stored)
            and text[len(stored) :][:1].strip(b"\r\n")
        ):
            cut_short = _table(head + stored, name, position, options)
        if table is not None or position.offset:
            line = position.line + rows.count(b"\n")
            lines = position.head if position.offset or table is None else _first_line(table) - 1
            position = position._replace(
                offset=position.offset + len(rows),
                line=line,
                head=min(lines, line),
                checksum=zlib.crc32(rows, position.checksum),
                unended=position.unended if table is None else text[len(rows) :].decode("latin-1"),
            )
        if table is not None or done:
            yield NewRows(table, position._replace(done=done or None), cut_short)
        if at_end or not position.offset:
            return


def _table(text: bytes, name: str, position: FilePosition, options: ReadOptions) -> Table | None:
    """Return the rows with the line numbers that they have in the file, or None if there are none."""
    table = read_table(text, options, name)
    shift = position.line - position.head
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
    """Say whether the last line of a text is whole.

    Many programs end a file without a line end, and many others pause in the middle of a row.
    So a last line counts once the file rests, unless it looks like the beginning of a line like the others.

    >>> [_is_finished(b"id,end\\nD1,08:10\\n" + last, 5) for last in (b"D2,08:20", b"D2,08:2", b"D2")]
    [True, False, False]
    """
    *lines, last = re.sub(r"\d", "0", text[-_ENDING_BYTES:].decode("latin-1")).replace("\r", "").split("\n")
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
