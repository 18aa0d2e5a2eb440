"""The free columns of rows, kept once for all the rows that are alike in them."""

import json
from collections.abc import Callable
from hashlib import blake2b

import numpy as np
import pandas as pd
import pyarrow as pa

from daemon.store.part import Db
from simulator.log import Ints
from simulator.reading import NUMBER_COLUMNS

NONE = 0  # the id of a row with no free cell
_AT_ONCE = 50_000  # rows that are Python objects together


def store_cells(db: Db, rows: pa.Table) -> Ints:
    """Return an id for each row. Neither the order of columns nor a blank one changes it."""
    kind = np.zeros(len(rows), np.int64)
    for column in rows.columns:
        coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
        kind = pd.factorize(kind * len(coded.dictionary) + np.asarray(coded.indices))[0]
    if not rows.num_columns:
        return kind
    examples = rows.take(np.unique(kind, return_index=True)[1])
    ids = [_id(db, row) for part in examples.to_batches(_AT_ONCE) for row in part.to_pylist()]
    return np.array(ids, np.int64)[kind]


def load_cells(db: Db, ids: Ints, wanted: Callable[[str], bool] = bool) -> dict[str, pa.Array]:
    """Return the columns of the rows with these ids."""
    if not ids.any():
        return {}
    kinds, place = np.unique(ids, return_inverse=True)
    parts = [_table(db, kinds[first : first + _AT_ONCE], wanted) for first in range(0, len(kinds), _AT_ONCE)]
    table = pa.concat_tables(parts, promote_options="default").drop_columns("")
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    return {
        name: (column if name in NUMBER_COLUMNS else column.dictionary_encode()).take(place)
        for name, column in columns.items()
    }


def digest_of(cells: dict[str, object]) -> bytes:
    """Return the key by which equal cells are found, whatever the order of their columns."""
    return blake2b(json.dumps(cells, sort_keys=True).encode(), digest_size=16).digest()


def _id(db: Db, row: dict[str, object]) -> int:
    filled = {name: cell for name, cell in row.items() if cell is not None}
    if not filled:
        return NONE
    digest = digest_of(filled)
    if found := db.execute("SELECT id FROM cells WHERE digest = ?", (digest,)).fetchone():
        return int(found[0])
    text = json.dumps(filled, ensure_ascii=False, separators=(",", ":"))
    return db.execute("INSERT INTO cells (digest, json) VALUES (?, ?)", (digest, text)).lastrowid or NONE


def _table(db: Db, ids: Ints, wanted: Callable[[str], bool]) -> pa.Table:
    query = (
        "SELECT ifnull(c.json, '{}') FROM json_each(?) j LEFT JOIN cells c ON c.id = j.value ORDER BY j.key"
    )
    rows = json.loads(
        "[" + ",".join(text for (text,) in db.execute(query, (json.dumps(ids.tolist()),))) + "]"
    )
    names = filter(wanted, dict.fromkeys(name for row in rows for name in row))
    columns = {
        name: pa.array(
            [row.get(name) for row in rows], pa.float64() if name in NUMBER_COLUMNS else pa.string()
        )
        for name in names
    }
    return pa.table({"": pa.nulls(len(rows)), **columns})  # a table without columns would have no rows
