import subprocess
import sys
from math import comb, exp

import numpy as np
import pandas as pd
import pytest

from rulemine.subgroups import find_subgroups
from rulemine.subgroups.evidence import FisherTest


def table_of(rows, seed=0):
    rng = np.random.default_rng(seed)
    columns = {
        name: rng.choice([f"{name}{i}" for i in range(kinds)], rows)
        for name, kinds in zip("abcde", (2, 3, 4, 8, 40), strict=True)
    }
    return pd.DataFrame(columns).astype("category").assign(size=rng.integers(0, 100, rows).astype(float))


def ratios_of(slow, seed=0, spread=0.1):
    rng = np.random.default_rng([seed, 1])
    odd = rng.random(len(slow)) < 0.01
    return rng.lognormal(0, spread, len(slow)) * np.where(slow | odd, 4, 1)


def described(table, ratios, **options):
    return sorted(" & ".join(map(str, one.conditions)) for one in find_subgroups(table, ratios, **options))


@pytest.mark.parametrize("seed", range(30))
def test_evidence_never_overstates_the_exact_tail(seed):
    rng = np.random.default_rng(seed)
    rows, all_hits = rng.integers(3, 30, 2).tolist()
    hits = int(rng.integers(1, min(rows, all_hits) + 1))
    tail = sum(comb(all_hits, k) * comb(90 - all_hits, rows - k) for k in range(hits, rows + 1)) / comb(
        90, rows
    )
    bound = exp(-FisherTest(90).evidence(hits, rows, all_hits, 90))
    assert tail * (1 - 1e-9) <= bound
    assert bound <= 1.5 * tail or tail > 0.05


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("e == 'e7'", ["e is e7"]),
        ("d in ['d1', 'd4'] and b == 'b0'", ["b is b0 & d is d1 or d4"]),
        ("size >= 90 and a == 'a1'", ["a is a1 & size is at least 90"]),
        ("40 <= size <= 47", ["size is 40 to 47"]),
        (
            "a == 'a0' and b == 'b1' and c == 'c2' and size <= 48",
            ["a is a0 & b is b1 & c is c2 & size is at most 48"],
        ),
        ("d == 'd0' and (c == 'c1' or b == 'b2')", ["b is b2 & d is d0", "c is c1 & d is d0"]),
        ("b != 'b0'", ["b is b1 or b2"]),
    ],
)
def test_each_cause_is_named_once_and_exactly(query, expected):
    table = table_of(6000)
    assert described(table, ratios_of(table.eval(query).to_numpy())) == expected


def test_a_cause_that_strikes_a_third_of_the_time_is_not_cut_into_pieces():
    table = table_of(3000)
    slow = (table["d"] == "d2") & (np.random.default_rng(5).random(3000) < 1 / 3)
    assert described(table, ratios_of(slow)) == ["d is d2"]


def test_blanks_do_not_give_a_second_subgroup_on_a_related_column():
    table = table_of(4000)
    slow = table.eval("d == 'd3' and a == 'a0'")
    table["near"] = table["d"].where(np.random.default_rng(2).random(4000) < 0.7, "d0")
    table["d"] = table["d"].mask(np.random.default_rng(3).random(4000) < 0.25)
    assert described(table, ratios_of(slow)) == ["a is a0 & d is d3"]


def test_a_twin_column_is_named_as_an_alternative():
    table = table_of(1000)
    table["twin"] = table["d"].cat.rename_categories(str.upper)
    (found,) = find_subgroups(table, ratios_of(table["d"] == "d5"))
    assert {str(*one) for one in (found.conditions, *found.alternatives)} == {"d is d5", "twin is D5"}


def test_a_slight_but_certain_effect_is_left_out():
    table = table_of(20_000)
    assert (
        described(
            table, np.random.default_rng(0).lognormal(0, 0.2, 20_000) * np.where(table["a"] == "a0", 1.15, 1)
        )
        == []
    )


def test_a_slow_period_is_no_subgroup_and_hides_none():
    table = table_of(3000).assign(time=np.arange(3000.0))
    ratios = ratios_of(table["d"] == "d1") * np.where(table["time"] > 1500, 1.8, 1)
    assert described(table, ratios, context=["time"]) == ["d is d1"]


def test_a_drift_of_under_a_percent_in_steady_values_hides_no_subgroup():
    table = table_of(3000).assign(time=np.arange(3000.0))
    drift = np.repeat(np.random.default_rng(0).choice([1, 1.002, 1.004], 30), 100)
    slow = table.eval("e == 'e7' and d == 'd0'")
    assert described(table, drift * np.where(slow, 2, 1), context=["time"]) == ["d is d0 & e is e7"]


def test_a_steady_tilt_over_many_rows_hides_no_mild_subgroup():
    table = table_of(30_000)
    tilt = 1 + table["size"].to_numpy() / 700
    mild = np.where(table.eval("e == 'e7' and d == 'd0'"), 1.35, 1)
    seconds = (20 * tilt * mild * np.random.default_rng(1).lognormal(0, 0.1, len(table))).round()
    assert described(table, seconds / 20) == ["d is d0 & e is e7"]


def test_a_search_loads_no_compiler():
    script = (
        "import sys, numpy as np, pandas as pd; from rulemine.subgroups import find_subgroups;"
        "table = pd.DataFrame({'wood': ['oak', 'fir'] * 40});"
        "assert find_subgroups(table, np.array([3.0, 1.0] * 40)) and 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("streak", [1, 15])
def test_chance_alone_gives_nothing_even_if_neighbours_are_alike(streak):
    def found(seed):
        table = table_of(900 // streak, seed).loc[np.arange(900) // streak]
        return find_subgroups(table, np.repeat(ratios_of(np.zeros(900 // streak, bool), seed, 0.5), streak))

    assert sum(bool(found(seed)) for seed in range(15)) == 0


def test_a_mild_rise_that_few_rows_carry_past_a_cut_is_found_by_ranks():
    table = table_of(600)
    ratios = np.random.default_rng(1).lognormal(0, 0.5, 600) * np.where(table["c"] == "c1", 1.5, 1)
    assert described(table, ratios) == ["c is c1"]


def test_repeated_rows_of_one_group_are_no_further_evidence():
    once = table_of(40)
    ratios = np.random.default_rng(1).lognormal(0, 0.8, 40)
    group = np.random.default_rng(2).permutation(np.repeat(np.arange(40), 10))
    table = once.iloc[group].reset_index(drop=True)
    assert described(table, ratios[group])
    assert described(table, ratios[group], groups=group) == []


def test_of_two_columns_that_fit_alike_the_unlikely_one_yields():
    table = table_of(400).assign(twin=lambda table: table["c"])
    ratios = ratios_of(table["c"] == "c1")
    assert described(table, ratios, unlikely=["c"]) == ["twin is c1"]
    assert described(table, ratios, unlikely=["twin"]) == ["c is c1"]
