import pytest

from simulator.errors import InputError
from simulator.log import State

HEADER = "order,machine,start,end,{}\n"


def rows(*values):
    return "".join(f"W1,saw,@0{hour}:00,@0{hour}:30,{value}\n" for hour, value in enumerate(values, 1))


@pytest.mark.parametrize(
    ("header", "values", "options"),
    [
        ("State", ("Set-up", "running", "BREAKDOWN"), {}),
        ("Zustand", ("changeover", "production", "repair"), {}),
        ("Activity", ("Setup", "Milling", "Breakdown"), {}),
        ("Report Type", ("S", "D", "B"), {"states": {"s": "setup", "B": "down"}}),
        ("Art", ("R", "F", "St"), {"states": {"R": "setup", "St": "down"}}),
        ("Art", ("1", "2", "3"), {"states": {"1": "setup", "3": "down"}, "columns": {"state": "art"}}),
    ],
)
def test_set_ups_and_breakdowns_are_read_from_plain_words_or_named_values(read, header, values, options):
    reading = read(rows(*values), header=HEADER.format(header), **options)
    assert reading.log.state.tolist() == [State.SETUP, State.RUN, State.DOWN]
    assert reading.details["state"] == header and not reading.log.context


@pytest.mark.parametrize(("header", "values"), [("Activity", ("Repair", "Test")), ("Fold", ("up", "down"))])
def test_words_that_mean_something_else_are_no_states(read, header, values):
    assert read(rows(*values), header=HEADER.format(header)).log.state is None


def test_a_column_of_codes_is_proposed_with_options_that_work(read):
    (note,) = read(rows("S", "D", "B"), header=HEADER.format("Report Type")).notes
    assert note.endswith("--column 'state=Report Type' --state S=setup --state B=down.")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"columns": {"state": "Art"}, "states": {"X": "down"}}, "'Art' has no value 'X', only 'R' and 'F'"),
        ({"columns": {"state": "Art"}}, "--state VALUE=setup"),
        ({"columns": {"state": "Typ"}}, "no column 'Typ'"),
        ({"states": {"X": "down"}}, "--column state=HEADER"),
    ],
)
def test_a_state_option_that_fits_nothing_is_refused(read, options, said):
    with pytest.raises(InputError, match=said):
        read(rows("R", "F"), header=HEADER.format("Art"), **options)


def test_a_row_without_a_product_is_kept_only_as_a_set_up_or_a_breakdown(read):
    text = rows("run") + ",saw,@03:00,@04:00,down\n,saw,@05:00,@06:00,run\n"
    reading = read(text, header=HEADER.format("state"))
    assert (len(reading.log), len(reading.log.machine_rows.start), reading.rejected_count) == (1, 1, 1)


@pytest.mark.parametrize(
    ("header", "value"),
    [("Planned minutes", "30"), ("Std time (h)", "0.5"), ("Standard time", "1800"), ("Target time", "00:30")],
)
def test_a_planned_time_is_read_in_its_unit(read, header, value):
    assert read(rows(value), header=HEADER.format(header)).log.planned_s.tolist() == [1800]
