from datetime import date

import numpy as np
import pandas as pd
import pytest

from rulemine.conditions import matches
from simulator.plant.doors import ARCHED_ASH, as_tables, door_log
from simulator.reading import ReadOptions, read_log


def test_a_seed_gives_one_log():
    assert np.array_equal(door_log(1, seed=4).end, door_log(1, seed=4).end)
    assert not np.array_equal(door_log(1, seed=4).end[:100], door_log(1, seed=5).end[:100])


def test_work_happens_in_the_shifts_of_working_days():
    rows, _ = as_tables(door_log(2, date(2026, 3, 27), slow=(), timezone="Europe/Prague"), "Europe/Prague")
    assert set(rows["start"].dt.day) == {27, 30}
    assert rows["start"].dt.hour.between(7, 19).all()


def test_melamine_doors_skip_coating():
    rows, doors = as_tables(door_log(1))
    coated = doors["product"].isin(rows.loc[rows["machine"] == "coating", "product"])
    assert coated.equals(doors["finish"] != "melamine")


@pytest.mark.parametrize(("slow", "factor"), [((ARCHED_ASH,), ARCHED_ASH.slowdown), ((), 1)])
def test_only_a_planted_kind_is_slow(slow, factor):
    log = door_log(4, slow=slow, disruptions=False)
    milled = log.take(log.machine == log.machines.index("milling"))
    work_s, arched = milled.end - milled.start, matches(log.products.attributes, ARCHED_ASH.conditions)
    ratio = np.median(work_s[arched[milled.product]]) / np.median(work_s[~arched[milled.product]])
    assert ratio == pytest.approx(factor, rel=0.15)


def test_the_tables_read_back_as_the_same_log(tmp_path):
    log = door_log(1, timezone="Europe/Prague")
    for table, name in zip(as_tables(log, "Europe/Prague"), ("rows.csv", "doors.csv"), strict=True):
        table.to_csv(tmp_path / name, index=False)
    read = read_log(tmp_path / "rows.csv", tmp_path / "doors.csv", ReadOptions(timezone="Europe/Prague")).log
    assert np.array_equal(read.start, log.start)
    assert read.products.ids[read.product].equals(log.products.ids[log.product])
    pd.testing.assert_frame_equal(read.products.attributes.astype(str), log.products.attributes.astype(str))
