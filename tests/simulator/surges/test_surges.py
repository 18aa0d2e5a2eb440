import numpy as np
import pytest

from simulator.analysis import detect_surges
from simulator.flow.queues import Queue
from simulator.surges.detector import Limit, Surge, SurgeDetector


def minute_by_minute(queue, limit, until):
    surges, surge = [], None
    for now in range(0, until + 1, 60):
        before = float(queue.at(now - limit.window_s))
        growth = float(queue.at(now)) - before
        if surge is None and growth > limit.threshold:
            surge = [now, None, growth, before]
            surges.append(surge)
        elif surge and growth <= limit.threshold / 2:
            surge[1], surge = now, None
        elif surge:
            surge[2] = max(surge[2], growth)
    return [Surge("press", *fields) for fields in surges]


@pytest.mark.parametrize("seed", range(25))
def test_surges_equal_the_definition_however_the_queue_is_cut(seed):
    rng = np.random.default_rng(seed)
    arrival = rng.integers(0, 2000, 300) * 15.0
    queue = Queue.of_spans(arrival, arrival + rng.integers(0, 300, 300) * 15, np.ones(300))
    limit, until = Limit(int(rng.integers(2, 6)), 60 * int(rng.integers(5, 40))), 27_000
    detector, found, fed = SurgeDetector("press", limit), [], -np.inf
    for now in [*np.sort(rng.integers(0, until // 15, seed * 8)) * 15, until]:
        found += detector.update(queue.changes(fed, now), now)
        fed = now
    expected = minute_by_minute(queue, limit, until)
    assert expected
    assert found + ([detector.open] if detector.open else []) == expected


def test_replay_gives_one_result_for_any_chunk_size(doors_analysis):
    history, profiles = doors_analysis.history, list(doors_analysis.model.machines.values())
    whole, *chunked = (detect_surges(history, profiles, chunk_s) for chunk_s in (1e9, 86_400, 3_601, 1_234.5))
    assert sum(map(len, whole.values())) == len(doors_analysis.surges) > 20
    assert chunked == [whole] * 3


def test_limits_learnt_on_the_door_line_give_a_few_surges_a_day(doors_analysis):
    assert {one.limit.window_s for one in doors_analysis.model.machines.values()} == {3600}
    assert doors_analysis.model.machines["milling"].limit.threshold == pytest.approx(3600 / 45 / 4, abs=1)
    assert 1 <= len(doors_analysis.surges) / 20 <= 10
