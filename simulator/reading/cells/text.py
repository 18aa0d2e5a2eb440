"""Text columns as codes into their distinct values, so that each value is looked at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simulator.log import Ints, Mask

Column: TypeAlias = pa.Array | pa.ChunkedArray
_MARKS = "- -- \u2013 \u2014 ? na n/a n.a. nan nat null none \\n inf -inf infinity -infinity"
_SPREADSHEET_ERRORS = "#n/a #div/0! #value! #ref! #name? #num! #null!"
_NOTHING = [None, "", *_MARKS.split(), *_SPREADSHEET_ERRORS.split()]


@dataclass(frozen=True)
class Coded:
    """A column of text, as its distinct values and each row's place among them."""

    codes: Ints  # positions in `values`; -1 is missing
    values: pa.Array

    @classmethod
    def of(cls, *columns: Column) -> Self:
        """Code columns, one after the other, with values in the order in which they first appear."""
        chunks = [chunk for column in columns for chunk in _dictionary_chunks(column).chunks]
        if not chunks:
            return cls(np.empty(0, np.int32), pa.array([], pa.string()))
        if len(chunks) == 1:
            return cls(_indices(chunks[0]), chunks[0].dictionary)
        merged = pa.concat_arrays([chunk.dictionary for chunk in chunks]).dictionary_encode()
        renumbered = _indices(merged)
        codes = np.empty(sum(map(len, chunks)), _code_type(len(merged.dictionary)))
        row = 0
        value = 0
        for chunk in chunks:
            lookup = renumbered[value : value + len(chunk.dictionary)]
            codes[row : row + len(chunk)] = look_up(lookup, _indices(chunk))
            row += len(chunk)
            value += len(lookup)
        return cls(codes, merged.dictionary)

    def take(self, rows: Ints | Mask) -> Self:
        """Return some rows. The values stay the same."""
        return type(self)(self.codes[rows], self.values)

    def renamed(self, names: pa.Array) -> Self:
        """Give each value a new name. Those with the same name merge, and null is missing."""
        if names.equals(self.values):
            return self
        merged = names.dictionary_encode()
        return type(self)(look_up(_indices(merged), self.codes), merged.dictionary)

    def trimmed(self) -> Self:
        """Return the column without outer spaces. What is then empty is missing."""
        return self.renamed(trim(self.values))

    def used(self) -> Self:
        """Return the column without the values that no row has."""
        present = np.zeros(len(self.values) + 1, bool)
        present[self.codes] = True
        if present[:-1].all():
            return self
        renumbered = (np.cumsum(present[:-1]) - 1).astype(self.codes.dtype)
        return type(self)(look_up(renumbered, self.codes), self.values.filter(present[:-1]))

    def per_row(self, by_value: np.ndarray, missing: float) -> np.ndarray:
        """Spread what was worked out for each value over the rows.

        >>> Coded.of(pa.array(["a", None, "b", "a"])).per_row(np.array([1.0, 2.0]), np.nan).tolist()
        [1.0, nan, 2.0, 1.0]
        """
        return np.append(by_value, missing).take(self.codes)

    def counts(self) -> Ints:
        """Return how many rows have each value."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))

    def to_arrow(self) -> pa.DictionaryArray:
        """Return the column as a dictionary array."""
        missing = self.codes < 0
        codes = self.codes.astype(_code_type(len(self.values)), copy=False)
        indices = pa.array(codes, mask=missing if missing.any() else None)
        return pa.DictionaryArray.from_arrays(indices, self.values, safe=False)

    def to_pandas(self) -> pd.Categorical:
        """Return the column as categories."""
        kinds = pd.CategoricalDtype(as_index(self.values))
        return pd.Categorical.from_codes(self.codes, dtype=kinds, validate=False)


def look_up(table: Ints, codes: Ints) -> Ints:
    """Return `table[codes]`, with -1 where the code is -1."""
    return np.append(table, table.dtype.type(-1)).take(codes)


def as_index(values: pa.Array) -> "pd.Index[str]":
    """Return texts as a pandas index."""
    return pd.Index(pd.array(values, dtype="str"))


def as_text(column: Column) -> Column:
    """Write any column as text. Whole numbers have no point, whatever type held them."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        is_integer = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        integers = pc.if_else(is_integer, column, None).cast("int64")
        return pc.coalesce(integers.cast("string"), column.cast("string"))
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structures and raw bytes
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.string())


def _dictionary_chunks(column: Column) -> pa.ChunkedArray:
    """Return a column as chunks of dictionary-encoded text."""
    if not (pa.types.is_dictionary(column.type) and pa.types.is_string(column.type.value_type)):
        column = whole(as_text(column)).dictionary_encode()
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def whole(column: Column) -> pa.Array:
    """Return a column as one array."""
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def trim(values: Column) -> Column:
    """Drop outer spaces; what is then empty is missing."""
    values = pc.utf8_trim_whitespace(values)
    empty = pc.equal(pc.binary_length(values), 0)
    return pc.if_else(empty, pa.scalar(None, pa.string()), values) if pc.any(empty).as_py() else values


def matches(values: Column, pattern: str) -> Mask:
    """Mark the texts in which a regular expression is found, in any letter case."""
    found = pc.match_substring_regex(values, pattern, ignore_case=True)
    return np.asarray(found.fill_null(False), dtype=bool)


def says_nothing(texts: pa.Array) -> Mask:
    """Mark the texts, such as n/a, that stand for a missing number or time. As names, they are values."""
    return np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(_NOTHING, pa.string())))


def spelling_key(values: pa.Array) -> pa.Array:
    """Reduce names so that case, spacing, a last full stop and Unicode form make no difference.

    A single letter keeps its case, because codes such as `m` and `M` often differ.
    """
    if not pc.all(pc.string_is_ascii(values)).as_py():
        values = pc.utf8_normalize(values, "NFKD")
    values = pc.binary_join(pc.ascii_split_whitespace(pc.ascii_rtrim(values, ".")), " ")
    return pc.if_else(pc.greater(pc.binary_length(values), 1), pc.utf8_lower(values), values)


def one_spelling(column: Coded, known: Sequence[str] = ()) -> tuple[Coded, list[str]]:
    """Merge `Oak` and `oak ` under the known spelling, or else the commonest. Also say what was merged."""
    column = column.trimmed()
    if known and set(known).issuperset(column.values.to_pylist()):
        return column, []
    names = pa.concat_arrays([pa.array(known, pa.string()), column.values])
    keys = spelling_key(names).dictionary_encode()
    if len(keys.dictionary) == len(names):
        return column, []
    key = _indices(keys)
    weight = np.concatenate([np.full(len(known), len(column.codes) + 1), column.counts()])
    ranked = np.lexsort((-weight, key))
    best = ranked[np.searchsorted(key[ranked], key[len(known) :])]
    chosen = names.take(best)
    changed = pc.not_equal(chosen, column.values)
    pairs = zip(column.values.filter(changed).to_pylist(), chosen.filter(changed).to_pylist(), strict=True)
    return column.renamed(chosen), [f"{old!r} as {new!r}" for old, new in pairs]


def differ_only_in_case(values: pa.Array) -> list[str]:
    """Return the values that equal another but for letter case."""
    upper = pc.ascii_upper(values)
    if upper.equals(values):
        return []
    key = _indices(upper.dictionary_encode())
    return [str(value) for value in values.filter(np.bincount(key)[key] > 1).to_pylist()]


def _indices(coded: pa.DictionaryArray) -> Ints:
    indices = coded.indices
    return np.asarray(indices.fill_null(-1) if indices.null_count else indices)


def _code_type(values: int) -> type[np.int8 | np.int32]:
    return np.int8 if values < 127 else np.int32
