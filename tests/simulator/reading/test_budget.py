import gzip
import io
import json
from zipfile import ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl import Workbook

from simulator.errors import InputError, TooMuch
from simulator.reading import Budget, read_table

LONG = "x" * 20_000


def parquet(column, **options):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table({"remark": column}), file, compression="zstd", **options)
    return file.getvalue()


def workbook():
    book, file, packed = Workbook(), io.BytesIO(), io.BytesIO()
    for _ in range(200):
        book.active.append([LONG])
    book.save(file)
    with ZipFile(file) as old, ZipFile(packed, "w", ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    return packed.getvalue()


BODIES = {
    "short lines": lambda: gzip.compress(b"a,b\n" + b"1,2\n" * 2000),
    "long lines": lambda: gzip.compress(b"a\n" + f"{LONG}\n".encode() * 200),
    "JSON objects": lambda: gzip.compress(b"[" + b"{}," * 10**6 + b"{}]"),
    "JSON Lines": lambda: gzip.compress(b'{"a": 1}\n' * 2000),
    "a key a row": lambda: json.dumps([{str(number): 1} for number in range(900)]).encode(),
    "Parquet rows": lambda: parquet([1] * 2000),
    "Parquet text": lambda: parquet([LONG] * 200),
    "Parquet lists": lambda: parquet([[LONG] * 200]),
    "Parquet deltas": lambda: parquet([LONG] * 200, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"),
    "xlsx": workbook,
    "XES": lambda: f'<log><trace><string key="a" value="{LONG}"/>{"<event/>" * 200}</trace></log>'.encode(),
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_small_body_that_stands_for_a_large_table_is_refused(kind):
    body = BODIES[kind]()
    assert len(body) < 30_000
    with pytest.raises(TooMuch, match="in parts"):
        read_table(body, budget=Budget(most_rows=1000, most_bytes=2**20))
    if kind != "JSON objects":
        assert len(read_table(body, budget=Budget(most_rows=10_000, most_bytes=2**24)))


@pytest.mark.parametrize("wrap", [list, lambda rows: {"events": rows}])
@pytest.mark.parametrize("indent", [None, 2])
def test_a_long_json_array_is_read_whole(wrap, indent):
    rows = [{"product": f"D{number}", "note": "], {" * (number % 200)} for number in range(1, 9000)]
    text = json.dumps(wrap(rows), indent=indent).encode()
    assert read_table(text).data.to_pylist() == [row | {"note": row["note"] or None} for row in rows]
    with pytest.raises(InputError, match="not valid JSON"):
        read_table(text[:-1000])


def test_an_id_of_megabytes_is_set_aside(read):
    reading = read(f"D1,saw,@08:00,@08:05\nD2,saw,@08:05,@08:09\n{LONG},saw,@09:00,@09:05\n")
    assert (len(reading.log), [len(str(row)) < 300 for row in reading.rejected]) == (2, [True])
