from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from job_shop import MONDAY, Shop

from simulator.analysis import analyze
from simulator.options import Options


def line(seconds, releases, places=None, exit_scan=False, opens=None, **columns):
    """Send products down machines, given each one's times.

    So many `places` fit between two machines, and `opens` may delay a start.
    """
    starts, lefts = ({name: [] for name in seconds} for _ in range(2))
    names, rows = list(seconds), []
    for product, ready in enumerate(releases):
        for name, following in zip(names, [*names[1:], None], strict=True):
            start = max(ready, lefts[name][-1] if product else 0)
            start = opens(name, start) if opens else start
            done = start + seconds[name][product]
            room = starts[following][product - places] if following and places and product >= places else 0
            starts[name].append(start)
            lefts[name].append(ready := max(done, room))
            rows.append((f"D{product}", name, start, ready if exit_scan else done))
    table = pd.DataFrame(rows, columns=["product", "machine", "start", "end"])
    times = {name: MONDAY + pd.to_timedelta(table[name].round(), unit="s") for name in ("start", "end")}
    return table.assign(**times, **{name: np.repeat(cells, len(names)) for name, cells in columns.items()})


def causes(analysis, machine):
    return {surge.cause for surge in analysis.surges if surge.machine == machine}


def noisy(mean_s, count, seed=0):
    return mean_s * np.random.default_rng(seed).lognormal(0, 0.1, count)


def test_a_breakdown_in_a_shop_is_the_only_stoppage(shop_analysis):
    stopped = {
        (one.machine, (one.start - MONDAY.timestamp()) // 86400)
        for one in shop_analysis.surges
        if one.cause == "stoppage"
    }
    assert stopped and stopped <= {("deburr", 22), ("deburr", 23), ("deburr", 24)}


def test_a_huge_order_at_its_usual_pace_is_size_and_no_slow_product(read_rows):
    quantity = np.random.default_rng(1).integers(5, 15, 900)
    quantity[500] = 600
    seconds = {"saw": noisy(20, 900), "mill": noisy(1, 900) * (60 + 18 * quantity)}
    analysis = analyze(read_rows(line(seconds, 360 * np.arange(900), quantity=quantity)), Options())
    assert causes(analysis, "mill") == {"size"}


@pytest.mark.parametrize("exit_scan", [False, True])
def test_a_machine_that_has_no_room_to_pass_work_on_is_blocked(read_rows, exit_scan):
    count = 3000
    slow = np.where(np.arange(count) // 50 % 12 == 6, 5, 1)
    seconds = {"press": noisy(20, count), "paint": noisy(20, count, 1) * slow}
    rows = line(seconds, 30 * np.arange(count), places=6, exit_scan=exit_scan, batch=np.arange(count) // 50)
    came = MONDAY + pd.to_timedelta(30 * np.repeat(np.arange(count), 2), unit="s")
    analysis = analyze(read_rows(rows.assign(arrival=came.where(rows["machine"] == "press"))), Options())
    assert causes(analysis, "press") == {"blocked"}
    assert analysis.model.machines["press"].time_s.run == pytest.approx(seconds["press"].sum(), rel=0.05)


@pytest.fixture(scope="module")
def one_shift_packing(read_rows):
    """A door every five minutes round the clock for three weeks. Packing works from 06:00 to 14:00."""

    def opens(name, time):
        day, hour = divmod(time / 3600 - 6, 24)
        return time if name == "saw" or hour < 8 else ((day + 1) * 24 + 6) * 3600

    count = 21 * 288
    return read_rows(
        line({"saw": noisy(60, count), "pack": noisy(85, count)}, 300 * np.arange(count), opens=opens)
    )


def test_the_queue_of_every_night_is_no_surge_under_learnt_limits(one_shift_packing):
    analysis = analyze(one_shift_packing, Options())
    assert analysis.model.machines["pack"].peak_queue > 150
    assert [one for one in analysis.surges if one.start > analysis.history.first + 2 * 86400] == []


def test_under_a_limit_that_was_set_it_is_a_surge_whose_cause_is_closed(one_shift_packing):
    assert causes(analyze(one_shift_packing, Options(threshold=8, window_s=3600)), "pack") == {"closed"}


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_variation_in_a_shop_is_hardly_ever_a_surge(read_rows, seed):
    assert len(analyze(read_rows(Shop(seed=seed).run()[0]), Options()).surges) <= 2


def test_a_breakdown_that_was_logged_as_one_long_job_is_a_stoppage(read_rows):
    seconds = {"saw": noisy(20, 2000), "press": noisy(20, 2000, 1)}
    seconds["press"][1200] += 3000
    log = read_rows(line(seconds, 30 * np.arange(2000), batch=np.arange(2000) // 20))
    analysis = analyze(log, Options())
    assert causes(analysis, "press") == {"stoppage"}
    assert analysis.model.machines["press"].time_s.stalled == pytest.approx(3000, rel=0.05)
    assert np.mean(analysis.model.timing.stations["press"].breakdowns.size) == pytest.approx(3000, rel=0.05)


def test_every_cause_is_the_largest_share_and_its_batches_add_up(doors_analysis, shop_analysis):
    low = analyze(shop_analysis.history, replace(Options(), threshold=3, window_s=4 * 3600))
    for one in (*doors_analysis.explanations, *low.explanations):
        assert one.lost_s[one.surge.cause] == max(one.lost_s.values())
        assert (one.run_lost_s.sum(), one.run_size_s.sum()) == (one.lost_s["products"], one.lost_s["size"])
