"""Exports as systems write them. Each holds the same three orders, or must be refused with a way out."""

import shlex
from datetime import datetime

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simulator.errors import InputError
from simulator.reading import ReadOptions, read_log, read_table

JOBS = [
    ("K1", "Lathe", "07:00", "07:15"),
    ("K1", "Wash", "07:30", "08:15"),
    ("K2", "Lathe", "07:15", "07:45"),
    ("K2", "Wash", "08:15", "08:45"),
    ("K3", "Lathe", "07:45", "08:00"),
    ("K3", "Wash", "08:45", "09:30"),
]
RIGHT = [" ".join(job) for job in JOBS]


def minutes(clock):
    return 60 * int(clock[:2]) + int(clock[3:])


def export(row, jobs=JOBS):
    """Fill a row's pattern in for each job."""
    return "".join(
        row.format(
            order=order, machine=machine, start=start, end=end, took=minutes(end) - minutes(start),
            line=order[1], hours=minutes(start) / 60, until=minutes(end) / 60,
            spent=(minutes(end) - minutes(start)) / 60,
        )
        + "\n"
        for order, machine, start, end in jobs
    )  # fmt: skip


PLAIN = "{order},{machine},@{start},@{end}"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Job,Serial number,Station,Start,End", "{machine} job," + PLAIN),
        ("Order,Machine,Start,End,Real start,Real finish", "{order},{machine},@05:00,@05:10,@{start},@{end}"),
        (
            "Order,Machine,Start (planned),End (planned),Began,Done at",
            "{order},{machine},@05:00,@05:10,@{start},@{end}",
        ),
        ("Order,Machine,Clocked in,Clocked out,Created on", PLAIN + ",@05:{took}"),
        ("Order,Machine,Start,Completed on,Finish", PLAIN + ",zinc"),
        ("Order,Machine,Start,Stop time,Run time", "{order},{machine},@{start},0,{took}"),
        ("Order,Machine,End,Labour hours", "{order},{machine},@{end},{spent}"),
        ("Order,Machine,Timestamp,Elapsed", "{order},{machine},@{end},0:{took}:00"),
        ("Order,Machine,Work day,Time in,Time out", "{order},{machine},2025-04-30,{hours:.2f},{until:.2f}"),
        ("Order;Machine;Start;End", "{order};{machine};30 de abril de 2025 {start};30 abr. 2025 {end}"),
        ("Order;Machine;Start;End", "{order};{machine};30. dubna 2025 {start};30. dubna 2025 {end}"),
    ],
)
def test_roles_and_forms_are_told_by_the_values(read, trace, header, row):
    assert trace(read(export(row), header=header + "\n").log) == RIGHT


@pytest.mark.parametrize(
    ("extra", "cells", "rows"),
    [
        ("State", "Done", "K1,Paint,@13:00,@14:00,Planned\nK2,Paint,,,Not started"),
        ("Status", "Closed", "K1,Paint,@13:00,@14:00,Open\nK4,Lathe,@13:00,@14:00,Open"),
        ("Status", "Done", "K2,Wash,@06:00,@06:05,Done\nK2,Wash,@06:00,@06:05,VOID"),
        ("Reversed", "false", "K2,Wash,@06:00,@06:05,true"),
        ("Reversal of", "0", "K2,Wash,@06:00,@06:05,0\nK2,Wash,@06:00,@06:05,17"),
        ("Output qty", "4", "K2,Wash,@06:00,@06:05,4\nK2,Wash,@06:00,@06:05,-4"),
    ],
)
def test_planned_cancelled_and_reversed_rows_are_no_work(read, trace, extra, cells, rows):
    reading = read(export(f"{PLAIN},{cells}") + rows, header=f"Order,Machine,Start,End,{extra}\n")
    assert (trace(reading.log), reading.rejected) == (RIGHT, [])
    assert any(note.startswith("Not used: ") for note in reading.notes)


def test_the_rows_of_an_order_that_is_still_open_are_work(read, trace):
    rows = export(PLAIN + ",Closed", JOBS[:4]) + export(PLAIN + ",Open", JOBS[4:])
    assert trace(read(rows, header="Order,Machine,Start,End,Status\n").log) == RIGHT


@pytest.mark.parametrize(
    "none", ["1900-01-01 00:00", "31.12.9999", "0000-00-00 00:00:00", "1970-01-01", "0001-01-01T00:00:00"]
)
def test_a_placeholder_for_the_end_means_in_work(read, trace, none):
    assert trace(read(export(PLAIN) + f"K4,Lathe,@08:00,{none}\n").log) == [*RIGHT, "K4 Lathe 08:00 -"]


def test_ids_on_first_rows_hold_downwards_also_from_piece_to_piece(read, trace, monkeypatch):
    monkeypatch.setattr("simulator.reading.formats.delimited.BLOCK_BYTES", 210)
    rows = export(PLAIN).replace("K1,Wash", ",Wash").replace("K2,Wash", ",Wash").replace("K3,Wash", ",Wash")
    assert trace(read(rows).log) == RIGHT


def test_an_order_with_several_lines_is_a_product_each(read, trace):
    log = read(export("A7,{line},{machine},@{start},@{end}"), header="Order,Pos,Machine,Start,End\n").log
    assert trace(log) == [job.replace("K", "A7/") for job in RIGHT]


def test_start_and_end_within_the_name_of_the_activity(read, trace):
    rows = export("{order},BEGIN_{machine},@{start}\n{order},END_{machine},@{end}")
    assert trace(read(rows, header="Case,Activity,Timestamp\n").log) == RIGHT


def test_a_pair_of_columns_for_each_step(read, trace):
    rows = "".join(
        f"{a[0]},@{a[2]},@{a[3]},@{b[2]},@{b[3]},,\n" for a, b in zip(JOBS[::2], JOBS[1::2], strict=True)
    )
    assert (
        trace(read(rows, header="Order,Lathe in,Lathe out,Wash in,Wash out,Pack in,Pack out\n").log) == RIGHT
    )


def test_a_machine_with_dates_alone_is_set_aside_unless_it_is_wanted(read, trace):
    rows = export(PLAIN) + "".join(f"K{number},Pack,2025-04-30,2025-04-30\n" for number in (1, 2, 3))
    assert trace(read(rows).log) == RIGHT and "keep_dates" in read(rows).rejected[0].reason
    assert len(read(rows, keep_dates=True).log) == 9


def many(row):
    jobs = [(f"{order}{day}", *rest) for day in range(10, 20) for order, *rest in JOBS]
    return "".join(
        line.replace("@", f"2025-04-{job[0][2:]} ") for job in jobs for line in [export(row, [job])]
    )


@pytest.mark.parametrize(
    ("header", "rows", "fault", "products"),
    [
        (
            "Pedido,Puesto,Inicio,Fin,Color",
            many(PLAIN + ",rojo"),
            "no product column, no machine column and",
            30,
        ),
        ("Order,Machine,Kezdet,End", many(PLAIN), "'Kezdet' are not used", 30),
        (
            "Job,Carrier,Machine,Start,End",
            many("{order}-{machine}," + PLAIN),
            "no product is seen at two",
            30,
        ),
        ("Order,Machine,Date,Start,End", export("{order},{machine},2025-04-30,7.25,7.50"), "clock=", None),
        (
            "Order,Machine,Start,End",
            export("4.1E+14,{machine},@{start},@{end}"),
            "4.1E.14.*spreadsheet",
            None,
        ),
    ],
)
def test_a_refusal_names_the_fault_and_options_that_work(read, header, rows, fault, products):
    with pytest.raises(InputError, match=fault) as refusal:
        read(rows, header=header + "\n")
    if products:
        advice = shlex.split(
            str(refusal.value).split("--column", 1)[1].split(";")[0].split(",")[0].split("(")[0]
        )
        columns = dict(word.split("=") for word in advice if "=" in word)
        log = read(rows, header=header + "\n", columns=columns).log
        assert (len(log.products), len(log.machines)) == (products, 2) and (log.end > log.start).all()


def test_the_proposal_allows_for_ids_on_first_rows_only(read):
    rows = "".join(line[2:] if ",Wash" in line else line for line in export(PLAIN).splitlines(True))
    with pytest.raises(InputError, match="--column product=Ref --column machine=Poste"):
        read(rows, header="Ref,Poste,Start,End\n")


def test_a_log_in_which_nothing_ever_waits_is_asked_about(read):
    rows = "".join(f"K{n},Lathe,@06:{n:02},@07:{n:02}\nK{n},Wash,@07:{n:02},@08:{n:02}\n" for n in range(30))
    with pytest.raises(InputError, match=r"no product ever waits.*arrival=start"):
        read(rows)
    assert (
        len(read(rows, columns={"start": "start"}).log)
        == len(read(rows, columns={"arrival": "start"}).log)
        == 60
    )


def test_most_of_a_dozen_rows_being_bad_stops_the_reading(read):
    with pytest.raises(InputError, match="8 of 12 rows"):
        read(export(PLAIN, JOBS[:4]) + "".join(f"X{n},,@07:00,@07:10\n" for n in range(8)))


def test_one_odd_cell_leaves_an_attribute_standing_and_outcomes_are_told_from_it(read):
    header = "Order,Machine,Start,End,wood,yield_strength,Process Loss Qty,XMNGA\n"
    reading = read(many(PLAIN + ",oak,355,0,0").replace("oak", "oka", 1), header=header)
    assert reading.attributes == ["wood", "yield_strength"]
    assert set(reading.log.products.attributes["wood"]) == {"oak"}
    assert "Left out: Process Loss Qty (an outcome" in reading.columns_in_words


@pytest.mark.parametrize("outcome", ["Ausschussmenge", "Zmetek", "Rebut", "Przestój", "Scarti"])
def test_an_outcome_is_known_in_other_languages(read, outcome):
    reading = read(many(PLAIN + ",oak,0"), header=f"Order,Machine,Start,End,wood,{outcome}\n")
    assert reading.attributes == ["wood"]


def test_a_comma_separated_file_has_decimal_points_and_another_is_asked(read):
    rows = "".join(f"K{n},Lathe,@07:00,@07:10,{size}\n" for n, size in enumerate(("1.250", "2.375", "120")))
    header = "Order,Machine,Start,End,size\n"
    assert read(rows, header=header).log.products.attributes["size"].tolist() == [1.25, 2.375, 120]
    assert "--read decimal=" in read(rows.replace(",", ";"), header=header.replace(",", ";")).notes[0]


def test_formats_keep_long_ids_utc_and_every_event(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id"], [1234567890123456], [1234567890123457]):
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    assert len(read_table(tmp_path / "log.xlsx").data["id"].unique()) == 2

    table = pa.table({"product": ["K1"], "machine": ["Lathe"], "end": [datetime(1971, 1, 1)]})
    pq.write_table(table, tmp_path / "log.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_log(tmp_path / "log.parquet", options=ReadOptions(timezone="Asia/Tokyo")).log.end == [
        365 * 86400
    ]

    event = '<x:event><x:string key="a" value="{}"/></x:event>'
    trace_and_event = f"<x:trace>{event.format(1)}</x:trace>{event.format(2)}"
    xes = f'<x:log xmlns:x="u">{trace_and_event}<x:string key="b" value="c"/></x:log>'
    assert read_table(xes.encode()).data["a"].to_pylist() == ["1", "2"]
    assert ReadOptions(date_order="DMY").date_order == "dmy"
