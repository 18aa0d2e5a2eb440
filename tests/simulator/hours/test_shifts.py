import numpy as np
import pandas as pd
import pytest

from simulator.errors import InputError
from simulator.hours.calendar import Calendar
from simulator.hours.periods import Periods
from simulator.hours.shifts import Shifts
from simulator.plant import doors as door_line


def prague(text):
    return pd.Timestamp(text, tz="Europe/Prague").timestamp()


def test_the_working_week_is_learnt_from_the_log(doors_analysis):
    assert doors_analysis.model.shifts.spans == Shifts.parse(door_line.SHIFTS).spans


def test_work_that_moves_about_from_week_to_week_is_not_lost():
    monday = pd.Timestamp("2025-05-05", tz="UTC").timestamp()
    begun = np.array([monday + (7 * 24 * week + 8 + 2 * (week % 4)) * 3600 for week in range(8)])
    last = monday + 8 * 7 * 86400
    calendar = Calendar(Periods(np.r_[monday, begun + 7200], np.r_[begun, last + 60]))
    assert Shifts.learn(calendar, monday, last, "UTC").spans == ((8 * 60, 16 * 60),)


def test_a_night_shift_is_an_hour_shorter_when_summer_time_begins():
    begin, end = prague("2025-03-29 12:00"), prague("2025-03-30 12:00")
    calendar = Shifts.parse(["Sat 22:00-06:00"], timezone="Europe/Prague").calendar(begin, end)
    assert calendar.between(begin, end) == 7 * 3600


def test_days_may_be_listed_spelt_out_or_wrap_round_the_week():
    assert Shifts.parse(["saturday - Monday 6.00-14.00"]) == Shifts.parse(["Mon,Sat,SUN 06:00-14:00"])


@pytest.mark.parametrize("text", ["mornings", "Mon 06:00-25:00", "T 06:00-14:00", "Mon-Fri 6-14"])
def test_a_shift_that_cannot_be_read_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="like 'Mon-Fri 06:00-14:00'"):
        Shifts.parse([text])
