import numpy as np
import pytest

from simulator.flow.queues import Queue
from simulator.live.jams import drained_at, is_same_jam, surges_from
from simulator.surges.detector import Limit, Surge, SurgeDetector

LIMIT = Limit(threshold=20, window_s=3600)


@pytest.mark.parametrize("seed", range(5))
def test_detection_taken_up_at_any_calm_moment_agrees_with_one_from_the_start(seed):
    rng = np.random.default_rng(seed)
    queue = Queue(np.cumsum(rng.uniform(1, 120, 3000)), np.abs(np.cumsum(rng.integers(-3, 4, 3000))) + 50.0)
    detector, until = SurgeDetector("saw", LIMIT), queue.times[-1]
    whole = [*detector.update(queue, until), *filter(None, [detector.open])]
    moments = [*(surge.start for surge in whole), *(surge.end + 60 for surge in whole if surge.end)]
    assert len(whole) > 3
    for since in moments:
        back = since - LIMIT.window_s - 60
        tail = queue.changes(back, until)
        window = Queue(np.r_[back, tail.times], np.r_[queue.at(back), tail.levels])
        assert surges_from("saw", LIMIT, window, since, until) == [one for one in whole if one.start >= since]


def test_a_jam_drains_near_where_it_began_and_a_recovery_parts_it_from_the_next():
    first, second = Surge("saw", 0, 3600, 30, 10), Surge("saw", 9000, None, 30, 20)
    times = np.array([0.0, 5000, 9000, 20_000])
    standing, eased = (Queue(times, np.array([40.0, dip, 70, 15])) for dip in (38, 20))
    assert [drained_at(first, LIMIT, eased, 0, until) for until in (19_000, 21_000)] == [None, 20_000]
    assert [is_same_jam(first, second, LIMIT, queue) for queue in (standing, eased)] == [True, False]
