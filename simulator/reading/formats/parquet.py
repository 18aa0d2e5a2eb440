"""Parquet, which keeps its column types."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from simulator.errors import InputError
from simulator.reading.formats.budget import CELL_BYTES, Budget
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Table

_PIECE_ROWS = 250_000
_PLAIN_ROWS = 64  # measured at once, of text that cannot be read as a dictionary


def read_parquet(stream: BinaryIO, name: str, _: ReadOptions, budget: Budget) -> Iterator[Piece]:
    """Read a Parquet file in pieces."""
    from pyarrow.parquet import ParquetFile  # slow to import, and seldom needed

    try:
        if budget.most_bytes < inf:
            _measure(stream, name, budget)
        file = ParquetFile(stream, pre_buffer=False)
        int96 = {column.name for column in file.schema if column.physical_type == "INT96"}
        schema = pa.schema(_in_utc(field) if field.name in int96 else field for field in file.schema_arrow)
        row = 1
        for batch in file.iter_batches(_PIECE_ROWS, use_threads=False):
            yield partial(Table.from_arrow, pa.table(batch).cast(schema), name, row)
            row += len(batch)
        if row == 1:
            yield partial(Table.from_arrow, file.schema_arrow.empty_table(), name)
    except pa.ArrowException as error:
        raise InputError(f"{name} is cut short or is not valid Parquet ({error}); export it again") from None


def _in_utc(field: pa.Field) -> pa.Field:
    """Say of an INT96 timestamp that it is in UTC, which the format leaves unsaid."""
    return field.with_type(pa.timestamp("ns", "UTC")) if pa.types.is_timestamp(field.type) else field


def _measure(stream: BinaryIO, name: str, budget: Budget) -> None:
    """Spend what the file's footer tells, and then the text, of which it keeps each value only once."""
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(stream, pre_buffer=False)
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    budget.spend(name, rows=sum(group.num_rows for group in groups))
    for number, column in enumerate(file.schema):
        chunks = [group.column(number) for group in groups]
        budget.check(name, size=sum(chunk.total_uncompressed_size for chunk in chunks))
        budget.spend(name, size=sum(chunk.num_values for chunk in chunks) * max(column.length, CELL_BYTES))
    texts = {one.path: number for number, one in enumerate(file.schema) if one.physical_type == "BYTE_ARRAY"}
    for path, number in texts.items():
        encodings = {one for group in groups for one in group.column(number).encodings}
        plain = any(one.startswith("DELTA") for one in encodings)  # Arrow cannot read those as a dictionary
        coded = ParquetFile(stream, pre_buffer=False, read_dictionary=None if plain else [path])
        for batch in coded.iter_batches(
            _PLAIN_ROWS if plain else _PIECE_ROWS, columns=[path], use_threads=False
        ):
            budget.spend(name, size=sum(map(_text_bytes, batch.columns)))


def _text_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices), min_count=0).as_py())
    if pa.types.is_struct(column.type):
        return sum(map(_text_bytes, column.flatten()))
    return _text_bytes(column.values) if pa.types.is_nested(column.type) else int(column.nbytes)
