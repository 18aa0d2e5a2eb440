"""Opening a file or a message, and choosing its format."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from simulator.errors import InputError, TooMuch
from simulator.reading.formats import baskets, delimited, parquet, records, workbook, xes
from simulator.reading.formats.budget import Budget
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Table

PathOrBytes = Path | str | bytes  # where a file is, or its content
Format = Callable[[BinaryIO, str, ReadOptions, Budget], Iterator[Piece]]

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet", ".xes")
MOST_UNPACKED_BYTES = 256 * 2**20  # of gzip that is given as bytes; files are streamed
_SNIFFED_BYTES = 4096  # from which the format is told
_NO_TABLES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\0\0\0.ftyp(hei|avif)|\s*<svg": "a picture",
    rb"%PDF-": "a PDF document",
}
_BY_SUFFIX: dict[str, Format] = {
    ".arff": baskets.read_arff,
    ".dat": baskets.read_baskets,
    ".data": baskets.read_headerless,
}


def read_table(
    source: PathOrBytes,
    options: ReadOptions | None = None,
    name: str | None = None,
    budget: Budget | None = None,
) -> Table:
    """Read a file in any supported format, which is told from its content.

    >>> read_table(b'{"product": "007", "width": 800}', name="message").data.to_pylist()
    [{'product': '007', 'width': '800'}]
    """
    return Table.join([piece() for piece, _ in pieces(source, options or ReadOptions(), name, budget)])


def pieces(
    source: PathOrBytes, options: ReadOptions, name: str | None = None, budget: Budget | None = None
) -> Generator[tuple[Piece, int], None, None]:
    """Yield a file in one or more pieces, each with the number of the file's bytes that it took."""
    name = name or ("the data" if isinstance(source, bytes) else str(source))
    with _explained(name), _open(source) as raw:
        stream = _unpacked(raw, name, limited=isinstance(source, bytes))
        read = _format(stream, name)
        done = 0
        for piece in read(stream, name, options, budget or Budget()):
            yield piece, max(raw.tell() - done, 0)
            done = max(raw.tell(), done)


def _open(source: PathOrBytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    path = Path(source)
    return path.open("rb") if path.is_file() else io.BytesIO(path.read_bytes())  # a pipe cannot be rewound


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Turn the errors of opening, unpacking and decoding a file into an `InputError`."""
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is cut short or damaged ({error}); copy or export it again") from None
    except UnicodeError as error:
        raise delimited.wrong_encoding(name, getattr(error, "encoding", "Unicode")) from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}") from None


def _peek(stream: BinaryIO, size: int) -> bytes:
    head = stream.read(size)
    stream.seek(0)
    return head


def _unpacked(raw: BinaryIO, name: str, limited: bool) -> BinaryIO:
    if _peek(raw, 2) != b"\x1f\x8b":
        return raw
    stream = cast(BinaryIO, gzip.GzipFile(fileobj=raw))
    if limited and stream.seek(MOST_UNPACKED_BYTES + 1) > MOST_UNPACKED_BYTES:
        raise TooMuch(f"{name} unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB; send it in parts")
    stream.seek(0)
    return stream


def _format(stream: BinaryIO, name: str) -> Format:
    """Return the reader of a file's format, by its first bytes, and by its suffix where they do not tell."""
    head = _peek(stream, _SNIFFED_BYTES)
    for signature, kind in _NO_TABLES.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"{name} is {kind}, not a table. Save its rows as CSV or as an Excel workbook.")
    if head.startswith(b"PAR1"):
        return parquet.read_parquet
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook.read_workbook
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")  # ASCII shows through any UTF
    if not text and len(head) < _SNIFFED_BYTES:
        raise InputError(f"{name} is empty")
    if re.match(rb"<(\?xml|!|(\w+:)?log\b|html)", text, re.IGNORECASE):
        return xes.read_xes
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if re.match(rb'\{\s*["}]|\[\s*[\[{\]]', text) or suffix in (".json", ".jsonl", ".ndjson"):
        return records.read_json
    if suffix == ".dat" and re.search(rb"[,;|]", text):
        return delimited.read_delimited
    return _BY_SUFFIX.get(suffix, delimited.read_delimited)
