import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simulator.hours.periods import Periods

stretches = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=8)


def periods(pairs):
    return Periods.of([begin for begin, _ in pairs], [end for _, end in pairs])


def seconds(pairs):
    return {second for begin, end in pairs for second in range(int(begin), int(end))}


def covered(found):
    assert (np.diff(found.edges) > 0).all()
    return seconds(zip(found.begin, found.end, strict=True))


@given(stretches, stretches)
def test_periods_behave_as_sets_of_seconds(some, others):
    assert covered(periods(some) | periods(others)) == seconds(some) | seconds(others)
    assert covered(periods(some) & periods(others)) == seconds(some) & seconds(others)
    assert covered(periods(some) - periods(others)) == seconds(some) - seconds(others)


@given(stretches, st.integers(0, 40), st.integers(0, 10))
def test_the_time_within_periods_is_the_count_of_their_seconds(some, begin, length):
    assert periods(some).within(begin, begin + length) == len(
        seconds(some) & set(range(begin, begin + length))
    )
