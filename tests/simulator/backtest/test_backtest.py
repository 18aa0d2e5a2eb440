from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulemine import Condition
from simulator.backtest import backtest
from simulator.backtest.schedule import Schedule
from simulator.mining.findings import Finding
from simulator.options import Options
from simulator.plant.doors import ARCHED_ASH, door_log
from simulator.units import DAY, WEEK

WIDE = Finding(
    machine="gluing",
    conditions=(Condition("width", min=1100),),
    id="a",
    support=1,
    baseline_support=0.1,
    pcs=9,
)


def test_the_default_method_is_far_ahead_of_classic(doors):
    shares = []
    result = backtest(doors, Options(), WEEK, lambda step, done: shares.append(done))
    default, classic = result.methods["default"], result.methods["classic"]
    assert default.recall > 0.7 and default.precision > 0.5 and default.warning_s > 0
    assert classic.false_alarms_a_week > 3 * default.false_alarms_a_week
    assert result.by_c[4] == classic and result.by_c[2].flagged > result.by_c[6].flagged
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, pytest.approx(1))


def test_a_cause_is_not_seen_before_it_begins():
    change = pd.Timestamp("2026-03-09 07:00", tz="UTC").timestamp()
    log = door_log(days=10, slow=[replace(ARCHED_ASH, since=change)])
    result = backtest(log, Options(), every_s=change - np.min(log.start))
    assert result.jamming > 2 and result.methods["default"].flagged == 0


def test_a_cause_that_begins_after_the_last_routine_run_is_still_flagged():
    change = pd.Timestamp("2026-03-19 07:00", tz="UTC").timestamp()  # day 17 of 26
    result = backtest(door_log(days=20, slow=[replace(ARCHED_ASH, since=change)]), Options(), 2 * DAY)
    assert result.methods["default"].right > 2 and result.runs < 10


def runs(hindsight, learnt, periods):
    """The periods after which it mines, where `learnt` gives the findings of a run at some time."""
    schedule, made = Schedule(0, hindsight), [1]
    for now in range(2, periods):
        if schedule.is_due(now, made[-1], learnt(made[-1])):
            made.append(now)
    return made


def test_a_plant_that_is_understood_is_mined_each_time_its_history_doubles():
    roughly = replace(WIDE, conditions=(Condition("width", min=1050),))
    assert runs([WIDE], lambda time: [roughly], 100) == [1, 2, 4, 8, 16, 32, 64]


def test_a_cause_is_looked_for_from_when_it_begins_or_ends_until_that_is_seen():
    passing = replace(WIDE, since=40, until=70)
    made = runs([passing], lambda time: [WIDE] if 42 <= time < 73 else [], 100)
    assert made == [1, 2, 4, 8, 16, 32, 40, 41, 42, 71, 72, 73]


@pytest.mark.parametrize("periods", [15, 150, 1500])
def test_the_work_stays_within_three_analyses_however_many_periods_there_are(periods):
    assert sum(runs([WIDE], lambda time: [], periods)) <= 3 * periods
