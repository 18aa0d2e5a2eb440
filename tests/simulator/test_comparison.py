import json

import pandas as pd
import pytest
from job_shop import DAY, MONDAY, Shop

from simulator.comparison import compare
from simulator.history import History

AT = MONDAY + pd.Timedelta(days=42)


def changed_at_six_weeks(change):
    """Run the shop, with `change` as its `slow` from that day on."""
    shop = Shop()
    shop.slow = lambda step, job: change(step, job, shop.env.now >= 42 * DAY)
    return shop.run()[0]


@pytest.fixture(scope="module")
def faster_cutting():
    return changed_at_six_weeks(lambda step, job, later: 0.75 if later and step == "cut" else 1)


def changes(log):
    return [
        one for one in compare(History(log), AT.timestamp(), "UTC") if one.changed and one.measure != "wait"
    ]


def test_a_quarter_off_one_machine_is_found_with_an_interval_that_holds_the_truth(read_rows, faster_cutting):
    (one,) = changes(read_rows(faster_cutting))
    assert (one.machine, one.measure) == ("cut", "piece")
    assert one.low < -0.25 * one.before < one.high < 0
    assert one.sentence.startswith("At cut, the time a piece fell from ")


def test_more_of_a_slow_kind_is_no_change_of_the_machine(read_rows):
    rows = changed_at_six_weeks(lambda step, job, later: 2 if step == "cut" and job["steel"] == "C45" else 1)
    later = rows.groupby("order")["start"].transform("min") >= AT
    mostly_slow_later = rows[((rows["steel"] == "C45") == later) | (rows["teeth"] % 3 == 0)]
    assert changes(read_rows(mostly_slow_later)) == []


def test_set_ups_that_a_shop_does_not_record_are_not_compared(shop_analysis):
    comparisons = compare(shop_analysis.history, AT.timestamp(), "UTC")
    assert {one.measure for one in comparisons} == {"piece", "wait"}
    assert not any(one.changed for one in comparisons if one.measure == "piece")
    assert all(-one.before <= one.low <= one.after - one.before <= one.high for one in comparisons)


def test_the_command_gives_the_changes_and_refuses_a_date_outside_the_log(
    queuewatch, faster_cutting, tmp_path
):
    faster_cutting.to_csv(tmp_path / "log.csv", index=False)
    answer = json.loads(queuewatch("compare", tmp_path / "log.csv", "--at", AT.date(), "--json", "-").out)
    assert [one["machine"] for one in answer["changes"] if one["measure"] == "piece"] == ["cut"]
    assert "no clear change" in queuewatch("compare", tmp_path / "log.csv", "--at", AT.date()).out
    refused = queuewatch("compare", tmp_path / "log.csv", "--at", "2020-01-01")
    assert refused.status == 2 and "outside the log" in refused.err
