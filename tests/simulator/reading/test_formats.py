import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from simulator.errors import InputError
from simulator.reading import ReadOptions, read_log, read_table, typed_frame
from simulator.reading.formats import delimited, source

CSV = """\
product,machine,start,end,décor,width
007,Säge,2025-04-30 08:00:00,2025-04-30 08:10:00,chêne doré,800.5
7,Säge,2025-04-30 08:10:00,2025-04-30 08:20:00,None,900
7,Fräse,2025-04-30 08:30:00,2025-04-30 08:45:00,None,900
"""
ROWS = [line.split(",") for line in CSV.splitlines()]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) | {"width": float(row[-1])} for row in ROWS[1:]]
FRAME = pd.DataFrame(RECORDS).astype({"start": "datetime64[ms]", "end": "datetime64[ms]"})
XES = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><string key="concept:name" value="default"/></global>
<trace><string key="concept:name" value="D1"/>
<event><string key="concept:name" value="saw"><string key="concept:name" value="nested"/></string>
<string key="lifecycle:transition" value="START"/>
<date key="time:timestamp" value="2025-04-30T10:00:00+02:00"/></event>
<event><string key="concept:name" value="saw"/>
<string key="lifecycle:transition" value="complete"/>
<date key="time:timestamp" value="2025-04-30T08:10:00Z"/></event>
<int key="width" value="800"/></trace>
</log>"""


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


SAVINGS = {
    "plain": CSV,
    "semicolons and decimal commas": CSV.replace(",", ";").replace("800.5", "800,5"),
    "tabs in UTF-16": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "bars": CSV.replace(",", "|"),
    "Windows code page": CSV.encode("cp1252"),
    "byte order mark": CSV.encode("utf-8-sig"),
    "bare CR": CSV.replace("\n", "\r"),
    "no last line end": CSV.rstrip(),
    "quoted": "".join(", ".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "spaces": CSV.replace(",", " , "),
    "title": "Doors; week 18\nPrinted by,planning\n,,,,,\n\n" + CSV,
    "sep line": "sep=;\n" + CSV.replace(",", ";"),
    "empty rows": CSV.replace("\n7", "\n\n,,,,,\n  \n7") + "\n\n",
    "comma after each line": CSV.replace("\n", ",\n"),
    "comma after each row": CSV.replace("\n", ",\n").replace("width,", "width"),
    "comma after the header": CSV.replace("width", "width,"),
    "gzip": gzip.compress(CSV.encode()),
    "JSON": json.dumps(RECORDS, indent=2),
    "JSON in an envelope": json.dumps({"events": RECORDS}),
    "JSON Lines": "\n".join(map(json.dumps, RECORDS)),
    "Parquet": FRAME.astype({"machine": "category"}).to_parquet(),
    "xlsx": workbook(
        Notes=[["Ask the planner"]], Log=[["Doors"], [], *([None, *row] for row in [ROWS[0], *FRAME.values])]
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_log(write, trace, saving):
    reading = read_log(write(SAVINGS[saving]))
    assert trace(reading.log) == ["007 Säge 08:00 08:10", "7 Säge 08:10 08:20", "7 Fräse 08:30 08:45"]
    assert reading.log.products.attributes.to_dict("list") == {
        "décor": ["chêne doré", "None"],
        "width": [800.5, 900],
    }
    assert (reading.rows_read, reading.rejected) == (3, [])


def test_a_guessed_code_page_is_told_and_a_named_one_leaves_unicode_alone(write):
    assert "set reading.encoding" in read_log(write(SAVINGS["Windows code page"])).notes[0]
    for encoding in ("cp1250", "utf-8"):
        table = read_table("stroj,kus\nbruska č. 1,D1\n".encode(encoding), ReadOptions(encoding="cp1250"))
        assert table.data["stroj"].to_pylist() == ["bruska č. 1"]


def test_codes_are_not_taken_for_an_encoding():
    assert read_table(b"a,b\nD1,+AGEAYgBj-\n").data["b"].to_pylist() == ["+AGEAYgBj-"]


def test_xes_has_lifecycles_and_trace_attributes(write, trace):
    log = read_log(write(gzip.compress(XES.encode()), "log.xes.gz")).log
    assert trace(log) == ["D1 saw 08:00 08:10"]
    assert log.products.attributes.to_dict("list") == {"case:width": [800]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XES[:-8], "cut short"),
        (gzip.compress(CSV.encode())[:-12], "cut short"),
        (SAVINGS["Parquet"][:-20], "cut short"),
        (SAVINGS["xlsx"][:-200], "cannot be opened"),
        (SAVINGS["JSON"][:-20], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[1, 2]", "not a JSON object|no product column"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log/>', "not a plain XES"),
        ("<html><table/></html>", "not a plain XES"),
        ("", "is empty"),
        (CSV.splitlines()[0], "no rows"),
        (CSV.replace("800.5", '"800.5'), "line 2: a quote"),
        (bytes(range(256)) * 9, "log.csv"),
        (CSV.encode() + b"\n" * 200_000 + CSV.encode("cp1252"), r"line 200005.*encoding="),
    ],
    ids=lambda value: "" if len(value) > 40 or isinstance(value, bytes) else value,
)
def test_a_damaged_file_is_an_error_and_not_a_shorter_log(write, content, message):
    with pytest.raises(InputError, match=message):
        read_log(write(content))


def test_random_damage_gives_a_log_or_a_message(write):
    random, outcomes = np.random.default_rng(2), set()
    for name in (
        "plain",
        "quoted",
        "title",
        "tabs in UTF-16",
        "JSON",
        "JSON Lines",
        "gzip",
        "Parquet",
        "xlsx",
    ):
        for _ in range(12):
            content = bytearray(write(SAVINGS[name]).read_bytes())
            content[random.integers(len(content))] = random.choice(list(b'",;\n\r\0\xff{9 '))
            try:
                outcomes.add(len(read_log(write(bytes(content))).log) <= 3)
            except InputError:
                outcomes.add("message")
    assert outcomes == {True, "message"}


@pytest.mark.parametrize("block_bytes", [50, 97, 2**20])
def test_line_numbers_survive_titles_long_cells_and_blocks(write, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", block_bytes)
    good = 'D1,saw,2025-04-30 08:00,"two\nlines"\n'
    text = "Title\nproduct,machine,end,remark\n" + 3 * good + "\nD2,saw\n" + good + "D3,saw,never,\n"
    reading = read_log(write(text))
    assert [(row.line, row.column) for row in reading.rejected] == [(10, None), (13, "end")]
    assert (reading.rows_read, reading.duplicates) == (6, 3)


def test_a_broken_json_line_is_set_aside():
    table = read_table(b'{"a": 1.50, "b": {"c": true}}\n{"a": \n\n{"a": ""}\n', name="body")
    assert table.data.to_pydict() == {"a": ["1.50", None], "b.c": ["true", None]}
    assert (table.lines.tolist(), [row.line for row in table.rejected]) == ([1, 4], [2])


def test_a_message_may_not_unpack_without_bound(monkeypatch):
    monkeypatch.setattr(source, "MOST_UNPACKED_BYTES", 2**20)
    with pytest.raises(InputError, match="more than 1 MB"):
        read_table(gzip.compress(b"a,b\n" * 2**19))


def test_sheets_can_be_named(write):
    path = write(
        workbook(Log=[row[:4] for row in ROWS], Doors=[["product", "core"], [7, "solid"]]), "all.xlsx"
    )
    reading = read_log(path, path, ReadOptions(sheet="log", products_sheet="Doors"))
    assert reading.log.products.attributes["core"].dropna().tolist() == ["solid"]
    with pytest.raises(InputError, match=r"no sheet 'May'.*Log and Doors"):
        read_log(path, options=ReadOptions(sheet="May"))


def test_a_merged_cell_holds_for_each_of_its_rows():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["product", "core"], ["D1", "solid"], ["D2"], ["D3"]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(content)
    assert read_table(content.getvalue()).data["core"].to_pylist() == ["solid", "solid", None]


def test_files_of_a_glob_or_folder_are_one_log(write, tmp_path, trace):
    write("product,machine,end,Colour\nD1,saw,2025-04-30 08:00,red\n", "a.csv")
    write("END;colour;Machine;Product\n2025-04-30 08:00;red;saw;D1\n2025-04-30 09:00;blue;saw;D2\n", "b.csv")
    for place in (tmp_path, tmp_path / "*.csv"):
        progress = []
        reading = read_log(place, progress=lambda *bytes_read, to=progress: to.append(bytes_read))
        assert trace(reading.log) == ["D1 saw - 08:00", "D2 saw - 09:00"]
        assert (reading.duplicates, reading.attributes) == (1, ["Colour"])
        assert progress[-1][0] == progress[-1][1] > progress[0][0]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.dat", "1 3 \n\n3 7\n", {"1": [True, False], "3": [True, True], "7": [False, True]}),
        ("a.data", "p,1\ne,?\n", {"column 1": ["p", "e"], "column 2": [1, None]}),
        (
            "a.arff",
            "% remark\n@relation r\n@attribute 'a b' {x}\n@ATTRIBUTE n real\n@data\n'x, y', 1.5\n?,2\n",
            {"a b": ["x, y", None], "n": [1.5, 2]},
        ),
    ],
)
def test_tables_for_mining(write, name, content, expected):
    frame = typed_frame(read_table(write(content, name))).astype(object)
    assert frame.where(frame.notna(), None).to_dict("list") == expected
