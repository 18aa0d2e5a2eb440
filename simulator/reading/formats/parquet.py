"""Parquet, which keeps its column types."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import pyarrow as pa

from simulator.errors import InputError
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Table


def parquet(stream: BinaryIO, name: str, _: ReadOptions) -> Iterator[Piece]:
    from pyarrow.parquet import ParquetFile  # slow to import, and seldom needed

    try:
        file, row = ParquetFile(stream, pre_buffer=False), 1
        in_utc = {column.name for column in file.schema if column.physical_type == "INT96"}
        schema = pa.schema(
            field.with_type(pa.timestamp("ns", "UTC"))
            if field.name in in_utc and pa.types.is_timestamp(field.type)
            else field
            for field in file.schema_arrow
        )
        for batch in file.iter_batches(250_000, use_threads=False):
            yield partial(Table.from_arrow, pa.table(batch).cast(schema), name, row)
            row += len(batch)
        if row == 1:
            yield partial(Table.from_arrow, file.schema_arrow.empty_table(), name)
    except pa.ArrowException as error:
        raise InputError(f"{name} is cut short or is not valid Parquet ({error}); export it again") from None
