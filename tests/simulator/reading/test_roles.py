import pytest
from pydantic import ValidationError

from simulator.errors import InputError
from simulator.reading import ReadOptions, read_log, read_table
from simulator.reading.messages import work_done
from simulator.reading.roles import event_roles


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    ("headers", "roles"),
    [
        ("Case ID,Activity,Resource,Start Timestamp,Complete Timestamp", "product,,machine,start,end"),
        ("case,event,startTime,completeTime,org:resource", "product,,start,end,machine"),
        ("case:concept:name,concept:name,start_timestamp,time:timestamp", "product,machine,start,end"),
        (
            "case:concept:name,concept:name,lifecycle:transition,time:timestamp",
            "product,machine,lifecycle,time",
        ),
        ("_CASE_KEY,ACTIVITY_EN,EVENTTIME,_SORTING", "product,machine,time,step"),
        ("Case ID,Activity,Start Date,End Date,Qty", "product,machine,start,end,"),
        ("case_id,activity_id,resource_id,lifecycle_id,timestamp,.order", "product,,machine,lifecycle,time,"),
        ("AUFNR,VORNR,ARBPL,ISDD,ISDZ,IEDD,IEDZ", "product,step,machine,start_date,start,end_date,end"),
        ("Lot,Work Center,Next Work Center,Date,Time", "product,machine,next_machine,date,time"),
    ],
)
def test_the_headers_of_other_tools_are_recognised(headers, roles, case):
    headers = case(headers).split(",")
    expected = {role: header for role, header in zip(roles.split(","), headers, strict=True) if role}
    assert event_roles(headers, {}, "log.csv") == expected


def test_a_choice_between_resource_and_activity_is_told_and_can_be_changed(read):
    header, row = "case,Activity,Resource,end\n", "D1,cutting,saw 2,@08:00"
    guessed = read(row, header=header)
    assert guessed.log.machines == ("saw 2",)
    assert '--column "machine=Activity"' in guessed.notes[0]
    named = read(row, header=header, columns={"machine": "activity"})
    assert (named.log.machines, named.notes, named.attributes) == (("cutting",), [], [])


def test_what_the_user_says_overrules_every_guess(read, trace):
    header, rows = (
        "Row ID,product,machine,lifecycle,timestamp\n",
        "1,D1,saw,complete,@08:00\n1,D2,saw,,@09:00\n",
    )
    log = read(rows, header=header, columns={"start": "timestamp"}, exclude=["row id"]).log
    assert trace(log) == ["D1 saw 08:00 -", "D2 saw 09:00 -"]
    log = read(
        "D1,saw,@07:00,@08:00", header="product,machine,Start date,Scanned\n", columns={"time": "Scanned"}
    ).log
    assert trace(log) == ["D1 saw - 08:00"]


def test_a_resource_that_is_often_blank_gives_way_to_the_activity(read):
    rows = "".join(f"D{number},cutting,{'Ann' * (number % 2)},@08:00\n" for number in range(60))
    reading = read(rows, header="case,activity,resource,end\n")
    assert (reading.log.machines, reading.rejected_count) == (("cutting",), 0)


def test_beside_an_order_number_product_is_a_kind(read):
    rows = "W1,door,saw,@08:00\nW2,door,saw,@08:10\nW1,door,press,@08:20\n"
    reading = read(rows, header="Work Order,product,machine,end\n")
    assert reading.log.products.ids.tolist() == ["W1", "W2"]
    assert reading.log.products.attributes.to_dict("list") == {"product": ["door", "door"]}
    assert "read from 'Work Order'" in reading.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no product column. Its columns are: Kus, machine and end.*--column product="),
        ({"columns": {"product": "Kuss"}}, "no column 'Kuss'"),
        ({"columns": {"product": "kus", "batch": "Šarže"}}, "no column 'Šarže'"),
        ({"columns": {"product": "kus"}, "exclude": ["colour"]}, "no column 'colour'"),
    ],
)
def test_a_column_that_is_not_there_is_an_error(read, options, message):
    with pytest.raises(InputError, match=message):
        read("D1,saw,@08:00", header="Kus,machine,end\n", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"timezone": "Prague"},
        {"encoding": "rot13"},
        {"columns": {"colour": "Barva"}},
        {"time_format": "DD.MM.YYYY"},
        {"groups": {"a": ["saw"], "b": ["Saw"]}},
        {"date_ordr": "dmy"},
    ],
)
def test_wrong_options_are_refused(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


@pytest.mark.parametrize(
    ("name", "rows", "products", "machines"),
    [
        ("Production_Data.csv", 4543, 225, 31),
        ("CallcenterExample.csv", 7548, 3885, 6),
        ("receipt.csv", 8577, 1434, 47),
        ("Sepsis.xes.gz", 15214, 1050, 16),
        ("prom_repairExample.xes.gz", 11855, 1104, 13),
        ("celonis_Pizza_Event.xlsx", 15809, 1826, 15),
        ("BPI_Challenge_2012.xes.gz", 262200, 13087, 24),
    ],
)
def test_public_logs_need_no_options(public_data, name, rows, products, machines):
    reading = read_log(public_data / name)
    assert (reading.rows_read, reading.rejected_count) == (rows, 0)
    assert (len(reading.log.products), len(reading.log.machines)) == (products, machines)


def test_the_machine_shop_has_two_attributes(public_data):
    assert read_log(public_data / "Production_Data.csv").attributes == ["Work Order Qty", "Part Desc."]


@pytest.mark.parametrize(
    ("end", "is_log"), [("Clocked off", True), ("Rescheduled end", False), ("Expected end", False)]
)
def test_past_times_tell_of_work_done_unless_their_header_says_that_they_are_planned(end, is_log):
    table = read_table(f"product,machine,{end}\nD1,saw,2025-04-30 08:00\n".encode())
    rows = work_done(table, ReadOptions(columns={"end": end}), now=2e9)
    assert (rows is not None) == is_log
