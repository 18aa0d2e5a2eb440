from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from flow_line import flow_line

from simulator.errors import InputError
from simulator.reading import ReadOptions, parse_events, read_log
from simulator.reading.formats import delimited

FULL = "%Y-%m-%d %H:%M:%S"


def ends(texts, **options):
    rows = pa.table({"product": ["D1"] * len(texts), "machine": ["saw"] * len(texts), "end": texts})
    return parse_events(rows, ReadOptions(**options))


@pytest.mark.parametrize(
    "text",
    [
        "2025-04-30 20:05",
        " 2025-04-30T20:05:00.000000000 ",
        "2025/04/30 20:05:00.000",
        "2025-04-30T22:05:00+02:00",
        "2025-04-30 14:35:00 -0530",
        "2025-04-30 20:05:00 UTC",
        "30.04.2025 20:05",
        "30. 4. 2025 20.05",
        "30.4.25 20:05",
        "4/30/2025 8:05:00 PM",
        "4/30/25, 8:05\u202fp.m.",
        "30-APR-25 08.05.00.000000 PM",
        "Wed, 30 Apr 2025 20:05:00 GMT",
        "April 30, 2025 8:05 pm",
        "20250430200500",
        "20250430T2005",
        "45777.836806",
        "45777,8368055556",
        "1746043500",
        "1746043500000",
        1746043500.0,
        datetime(2025, 4, 30, 20, 5),
        datetime(2025, 4, 30, 22, 5, tzinfo=ZoneInfo("Europe/Prague")),
    ],
)
def test_one_instant_in_many_spellings(text):
    assert ends([text]).rows["end"].to_pylist() == [datetime(2025, 4, 30, 20, 5, tzinfo=UTC).timestamp()]


@pytest.mark.parametrize(
    "text",
    [
        "1025-04-30 08:00",
        "31.04.2025 08:00",
        "2025-04-30 24:01",
        "now",
        "08:00",
        "17",
    ],
)
def test_what_is_no_time_is_set_aside(text):
    parsed = ends(["2025-04-30 08:00", text])
    assert len(parsed.rows) == 1
    assert [(row.line, row.column) for row in parsed.rejected] == [(2, "end")]
    assert text in parsed.rejected[0].reason


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S.%f", "%d.%m.%Y %H:%M:%S,%f", "%m/%d/%Y %I:%M:%S.%f %p"])
@pytest.mark.parametrize("zone", ["Europe/Prague", "America/Sao_Paulo", "Australia/Lord_Howe"])
def test_local_times_agree_with_the_standard_library(form, zone):
    random = np.random.default_rng(1).integers(1.2e12, 1.8e12, 300) / 1000
    spring_and_autumn = np.r_[1743292800:1743310800:600, 1761436800:1761454800:600]
    walls = [datetime.fromtimestamp(time, UTC) for time in (*random, *spring_and_autumn)]
    found = ends([wall.strftime(form) for wall in walls], timezone=zone).rows["end"].to_pylist()
    assert found == pytest.approx(
        [wall.replace(tzinfo=ZoneInfo(zone)).timestamp() for wall in walls], abs=1e-5
    )


def test_a_wait_across_the_change_to_summer_time(read):
    log = read(
        "D1,saw,,2025-03-30T01:50+01:00\nD1,press,2025-03-30T03:10+02:00,", timezone="Europe/Prague"
    ).log
    assert log.start[1] - log.end[0] == 20 * 60


def test_the_repeated_hour_is_the_first_unless_work_would_end_before_it_starts(read, trace):
    rows = "D1,saw,2025-10-26 02:30,2025-10-26 02:40\nD2,saw,2025-10-26 02:50,2025-10-26 02:10\n"
    reading = read(rows, timezone="Europe/Prague")
    assert trace(reading.log) == ["D1 saw 00:30 00:40", "D2 saw 00:50 01:10"]
    assert reading.ambiguous_times == 2
    assert "occurred twice" in reading.notes[0]


def test_one_clear_date_settles_the_order_of_all(read):
    rows = "D1;saw;30.04.2025 08:00;30.04.2025 08:10\nD1;press;02.05.2025 08:10;02.05.2025 08:20\n"
    reading = read(rows, header="product;machine;start;end\n", timezone="Europe/Prague")
    assert reading.log.start[1] - reading.log.end[0] == 48 * 3600
    assert (reading.date_order, reading.time_format) == ("dmy", "day first")


@pytest.mark.parametrize(
    "texts",
    [["02.05.2025 08:10"], ["13/05/2025", "05/13/2025"], ["25/01/06 08:00", "25/01/17 08:00"]],
)
def test_unclear_dates_name_the_option(texts):
    with pytest.raises(InputError, match=r"line 1, column end.*--date-order"):
        ends(texts)


@pytest.mark.parametrize(
    ("order", "day"), [("dmy", (2003, 2, 1)), ("mdy", (2003, 1, 2)), ("ymd", (2001, 2, 3))]
)
def test_the_option_settles_them(order, day):
    assert (
        ends(["01/02/03"], date_order=order).rows["end"][0].as_py() == datetime(*day, tzinfo=UTC).timestamp()
    )


def test_a_later_part_of_a_file_or_another_file_settles_them(write, trace, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    early = "product,machine,end\n" + "".join(f"D{day},saw,{day}/5/2025 8:00\n" for day in range(1, 12))
    for paths in (
        [write(early + "D13,saw,13/5/2025 8:00\n")],
        [write(early, "a.csv"), write(early[:20] + "D13,saw,13/5/2025 8:00\n", "b.csv")],
    ):
        assert {row.split()[-1] for row in trace(read_log(paths).log, "%B")} == {"May"}


@pytest.mark.parametrize(
    "cells",
    [
        "20250131,233000,20250131,240000",
        "31.01.2025,23:30,01.02.2025,0:00",
        "2025-01-31 00:00:00,11:30 PM,2025-02-01 00:00:00,12:00 AM",
        "20250131,2330,20250201,0",
        "45688,0.979166667,45689,1899-12-30 00:00:00",
    ],
)
def test_date_and_time_in_separate_columns(read, trace, cells):
    log = read(f"D1,saw,{cells}", header="product,machine,Start Date,Start Time,End Date,End Time\n").log
    assert trace(log, FULL) == ["D1 saw 2025-01-31 23:30:00 2025-02-01 00:00:00"]


def test_one_date_for_work_that_runs_past_midnight(read, trace):
    log = read("D1,saw,2025-01-31,23:30,00:10", header="product,machine,date,start,end\n").log
    assert trace(log, FULL) == ["D1 saw 2025-01-31 23:30:00 2025-02-01 00:10:00"]


def test_a_pattern_reads_what_is_not_recognised():
    parsed = ends(["2025-120 08h05", "now"], time_format="%Y-%j %Hh%M")
    assert parsed.rows["end"].to_pylist() == [datetime(2025, 4, 30, 8, 5, tzinfo=UTC).timestamp()]


def test_a_header_that_says_utc_overrules_the_plants_zone(read, trace):
    log = read(
        "D1,saw,@08:00,@10:10", header="product,machine,Start (UTC),End\n", timezone="Europe/Prague"
    ).log
    assert trace(log) == ["D1 saw 08:00 08:10"]


def test_times_with_and_without_offsets_ask_for_the_zone(read):
    assert "--timezone" in read("D1,saw,@08:00+02:00,@09:00").notes[0]


def test_a_mistyped_year_is_set_aside(read):
    rows = "".join(f"D{minute},saw,@08:{minute:02},@09:00\n" for minute in range(30))
    reading = read(rows + "D99,saw,@08:00,2052-04-30 09:00\n")
    assert len(reading.log) == 30
    assert [(row.line, row.column) for row in reading.rejected] == [(32, "end")]


@pytest.mark.parametrize("by", [["end"], ["start"], ["machine", "start"], ["product", "start"]])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_order_of_rows_tells_autumns_two_hours_apart(read, by, backwards):
    rows = flow_line(5, "P{:03}".format, start=pd.Timestamp("2025-10-25 22:30", tz="UTC"))
    rows = rows.sort_values(by, ascending=not backwards)
    local = {
        side: rows[side].dt.tz_convert("Europe/Prague").dt.tz_localize(None) for side in ("start", "end")
    }
    log = read(rows.assign(**local).to_csv(index=False, header=False), timezone="Europe/Prague").log
    for side in ("start", "end"):
        assert getattr(log, side).tolist() == [time.timestamp() for time in rows[side]]
