from datetime import datetime, timedelta
from io import BytesIO

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from daemon.export import export_file
from daemon.workbook import workbook_file

TEXTS = [
    "=1+1",
    "007",
    "+420",
    "https://example.org",
    "<r><t>bold</t></r>",
    "{=SUM(A1)}",
    "2025-05-05x",
    "Žluť",
    "R&D <1>",
]


def rows_of(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_times_are_the_plants_own_and_text_stays_text(queuewatch, tmp_path):
    starts = pd.date_range("2025-05-05 08:00", periods=len(TEXTS), freq="h")
    saw = pd.DataFrame({"product": TEXTS, "machine": "=saw", "start": starts, "=colour": TEXTS[::-1]})
    rows = pd.concat([saw, saw.assign(machine="drill", start=starts + pd.Timedelta(hours=26))])
    rows.assign(end=rows["start"] + pd.Timedelta(minutes=30)).to_csv(tmp_path / "log.csv", index=False)
    words = ["--timezone", "Europe/Prague", "--include", "=colour", "--export", tmp_path / "out.xlsx"]
    assert queuewatch("analyze", tmp_path / "log.csv", *words).status == 0

    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["machines", "products", "visits", "surges", "findings"]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n", "d", "b"}
    products = rows_of(book["products"])
    assert {one["product"]: one["=colour"] for one in products} == dict(zip(TEXTS, TEXTS[::-1], strict=True))
    first = next(one for one in products if one["product"] == "=1+1")
    assert (first["first_arrival"], first["last_end"]) == (
        datetime(2025, 5, 5, 8),
        datetime(2025, 5, 6, 10, 30),
    )
    assert (first["lead_time"], first["work"]) == (timedelta(hours=26.5), timedelta(hours=1))
    for sheet in ("machines", "visits"):
        assert {(one["setup"], one["down"]) for one in rows_of(book[sheet])} == {(None, None)}


def test_every_kind_of_cell_reads_back_in_its_own_column():
    texts = [" padded ", "bell\x07", "_x0041_", "two\nlines", None]
    table = pa.table(
        {
            "<r>text</r>": texts,
            "number": [None, float("nan"), float("inf"), 1e-7, -2.5],
            "truth": [True, None, False, None, True],
            "nothing": pa.nulls(5),
            "count": [1, 2, 3, None, 10**12],
        }
    )
    file = workbook_file({"cells": table, "empty": table[:0]})
    book = CalamineWorkbook.from_filelike(BytesIO(file))
    assert book.get_sheet_by_name("cells", load_merged_cells=False).to_python() == [
        table.column_names,
        [" padded ", "", True, "", 1],
        ["bell\x07", "", "", "", 2],
        ["_x0041_", "", False, "", 3],
        ["two\nlines", 1e-7, "", "", ""],
        ["", -2.5, True, "", 10**12],
    ]
    assert openpyxl.load_workbook(BytesIO(file), read_only=True)["cells"].calculate_dimension() == "A1:E6"


def test_the_sheets_agree_with_each_other_and_with_the_analysis(shop_analysis):
    file, notes = export_file(shop_analysis)
    sheets = pd.read_excel(BytesIO(file), sheet_name=None, engine="openpyxl")
    kinds = ["wait_away", "wait_closed", "wait_stoppage", "wait_busy"]
    wait_s = sum(one.wait_s for one in shop_analysis.model.machines.values())
    for name in ("machines", "products", "visits"):
        summed_s = sum(pd.to_timedelta(sheets[name][kind]).sum().total_seconds() for kind in kinds)
        assert summed_s == pytest.approx(wait_s, rel=1e-4), name
    assert list(sheets["surges"]["cause"]) == [one.cause for one in shop_analysis.surges] != []
    assert list(sheets["findings"]["id"]) == [one.id for one in shop_analysis.model.found]
    assert notes == []


def test_a_table_too_long_for_a_sheet_keeps_its_latest_rows_and_says_so(shop_analysis):
    file, notes = export_file(shop_analysis, most_rows=50)
    book, starts = openpyxl.load_workbook(BytesIO(file)), shop_analysis.history.visits.start
    kept = [pd.Timestamp(one["start"]).timestamp() for one in rows_of(book["visits"])]
    assert kept == pytest.approx(sorted(starts)[-50:], abs=1)
    assert f"The sheet visits holds the latest 50 of {len(starts):,} visits" in " ".join(notes)
    assert [one["note"] for one in rows_of(book["notes"])] == notes
