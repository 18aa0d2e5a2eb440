"""The formats of pattern-mining data sets: ARFF, UCI's `.data`, and one transaction a line."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simulator.errors import InputError
from simulator.reading.cells.text import Coded
from simulator.reading.formats.budget import Budget
from simulator.reading.formats.delimited import encoding_of, read_delimited
from simulator.reading.options import ReadOptions
from simulator.reading.table import Piece, Rejected, Table, distinct_headers

MOST_CELLS = 2 * 10**9  # transactions times items
_ATTRIBUTE = r"""(?i)@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))"""


def read_baskets(stream: BinaryIO, name: str, options: ReadOptions, _: Budget) -> Iterator[Piece]:
    """Read one transaction a line, with a column of booleans for each item."""
    lines = pc.utf8_trim_whitespace(pa.array(_lines(stream, options), pa.string()))
    filled = np.flatnonzero(pc.binary_length(lines))
    split = pc.utf8_split_whitespace(lines.take(filled))
    items = Coded.of(split.flatten())
    if len(filled) * len(items.values) > MOST_CELLS:
        raise InputError(f"{name} has more than {MOST_CELLS:,} transactions times items; use a part of it")
    present = np.zeros((len(items.values), len(filled)), bool)
    present[items.codes, np.asarray(pc.list_parent_indices(split))] = True
    yield partial(Table, name, pa.table(list(present), items.values.to_pylist()), filled + 1)


def read_headerless(stream: BinaryIO, name: str, options: ReadOptions, budget: Budget) -> Iterator[Piece]:
    """Read delimited text without a header, in which a question mark is a blank."""
    for piece in read_delimited(stream, name, options, budget, has_header=False):
        yield partial(_without_question_marks, piece())


def read_arff(stream: BinaryIO, name: str, options: ReadOptions, _: Budget) -> Iterator[Piece]:
    """Read Weka's dense ARFF. Every column is text, whatever type it declares."""
    headers = []
    rows = []
    lines = []
    rejected = []
    for number, line in enumerate(map(str.strip, _lines(stream, options)), 1):
        if line.startswith("@") and (declared := re.match(_ATTRIBUTE, line)):
            headers.append("".join(declared.groups("")))
        elif line.startswith("{"):
            raise InputError(
                f"{name}, line {number}: sparse ARFF is not supported; save it as dense ARFF or CSV"
            )
        elif line and not line.startswith(("%", "@")):
            quote = '"' if '"' in line and "'" not in line else "'"
            row = next(csv.reader([line], quotechar=quote, escapechar="\\", skipinitialspace=True))
            if len(row) == len(headers):
                rows.append(row)
                lines.append(number)
            else:
                reason = f"{len(row)} values for {len(headers)} attributes"
                rejected.append(Rejected(name, number, None, reason))
    columns = [pa.array([row[position] for row in rows], pa.string()) for position in range(len(headers))]
    data = pa.table(columns, distinct_headers(headers, name))
    yield partial(_without_question_marks, Table(name, data, np.array(lines, np.int64), tuple(rejected)))


def _lines(stream: BinaryIO, options: ReadOptions) -> list[str]:
    encoding = encoding_of(stream, options)
    return stream.read().decode(encoding).splitlines()


def _without_question_marks(table: Table) -> Table:
    blank = pa.scalar(None, pa.string())
    columns = [pc.if_else(pc.equal(pc.utf8_trim_whitespace(one), "?"), blank, one) for one in table.data]
    return replace(table, data=pa.table(columns, table.data.column_names))
