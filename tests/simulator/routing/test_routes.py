from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from simulator.history import History
from simulator.log import Log, Products
from simulator.routing.learning import learn_routes
from simulator.routing.progress import no_progress, progress_after
from simulator.routing.routes import Routes, Way
from simulator.routing.walks import Walker


def table(**columns):
    frame = pd.DataFrame(columns)
    return frame.astype({name: float if frame[name].dtype.kind in "if" else "category" for name in frame})


def log_of(attributes, ways, batch=None, gap_s=60):
    """One product a minute, each along its way, with 10 seconds at a machine."""
    machines = tuple(sorted({machine for way in ways for machine in way}))
    rows = [
        (product, machines.index(machine), 60.0 * product + gap_s * step)
        for product, way in enumerate(ways)
        for step, machine in enumerate(way)
    ]
    product, machine, start = map(np.array, zip(*rows, strict=True))
    batch = pd.Categorical(np.arange(len(ways)) if batch is None else batch)
    products = Products(pd.Index(np.arange(len(ways)).astype(str)), attributes, batch)
    return Log(products, machines, product, machine, start, start + 10)


def chances_of(routes, attributes):
    return Walker(routes, attributes).visits()[0]


def next_shares(routes, machine, attributes):
    """A row a product, and a column a machine."""
    count, shares = len(attributes), np.zeros((len(attributes), len(routes.machines)))
    at, begun = np.full(count, routes.steps.index(machine)), no_progress(count, len(routes.machines))
    place, step, share = Walker(routes, attributes).next_steps(np.arange(count), at, begun)
    shares[place, step] = share
    return shares


def routes_of(*args, **options):
    return learn_routes(History(log_of(*args, **options)))


@pytest.fixture(scope="module")
def door_routes():
    rng = np.random.default_rng(1)
    surface = rng.choice(["laminate", "veneer", "foil", "raw"], 400)
    height = rng.integers(180, 260, 400) * 10
    ways = [
        ["big saw" if tall > 2300 else "saw", "press"] + ["paint"] * (top not in ("laminate", "raw"))
        for top, tall in zip(surface, height, strict=True)
    ]
    return routes_of(table(surface=surface, height=height, lock=rng.choice(list("abc"), 400)), ways)


def test_values_and_ranges_decide_the_way(door_routes):
    chances = chances_of(door_routes, table(surface=["laminate", "foil"], height=[2000, 2900]))
    assert chances.to_dict("list") == {"big saw": [0, 1], "paint": [0, 1], "press": [1, 1], "saw": [1, 0]}


def test_blank_unseen_and_absent_values_fall_back_on_all_products(door_routes):
    paint = door_routes.machines.index("paint")
    for attributes in (table(surface=["glass", None]), table(lock=["a"])):
        shares = next_shares(door_routes, "press", attributes)
        assert shares[:, paint] == pytest.approx(0.5, abs=0.07)
        assert shares.sum(axis=1) == pytest.approx(shares[:, paint])


def test_products_leave_after_the_last_machine(door_routes):
    assert not next_shares(door_routes, "paint", table(surface=["foil"])).any()


def test_routes_survive_json(door_routes):
    adapter = TypeAdapter(Routes)
    assert adapter.validate_json(adapter.dump_json(door_routes)) == door_routes


def test_in_a_job_shop_the_part_decides():
    rng = np.random.default_rng(2)
    ways = [[f"M{m}" for m in rng.permutation(8)[:4]] for _ in range(20)]
    part = rng.integers(0, 20, 600)
    routes = routes_of(table(part=[f"P{p}" for p in part]), [ways[p] for p in part])
    chances = chances_of(routes, table(part=[f"P{p}" for p in range(20)]))
    assert [set(row.index[row > 0.9]) for _, row in chances.iterrows()] == [set(way) for way in ways]


@pytest.mark.parametrize("seed", range(5))
def test_chance_makes_no_split_even_with_copies_and_nearly_unique_attributes(seed):
    rng = np.random.default_rng(seed)
    batch = np.repeat(np.arange(150), 10)
    noise = {f"a{kinds}": rng.integers(0, kinds, 150).astype(str)[batch] for kinds in (2, 5, 30, 1000)}
    reworked = (rng.random(150) < 0.3)[batch]
    ways = [["saw", "rework"] if again else ["saw"] for again in reworked]
    routes = routes_of(table(size=rng.random(150)[batch], **noise), ways, batch)
    assert routes.after["saw"] == (Way((), {"rework": pytest.approx(reworked.mean(), abs=0.02)}),)
    assert routes.together


def test_single_pieces_sent_to_rework_do_not_take_their_batch_along():
    again = np.random.default_rng(3).random(1000) < 0.1
    ways = [["saw", "rework"] if one else ["saw"] for one in again]
    assert not routes_of(pd.DataFrame(index=range(1000)), ways, np.arange(1000) // 10).together


def test_products_under_way_at_either_end_of_the_log_teach_nothing():
    log = log_of(table(lock=["a"] * 400), [["saw", "press", "paint"]] * 400, gap_s=1800)
    routes = learn_routes(History(log.take((log.start > 5000) & (log.start < 22000))))
    assert chances_of(routes, table(lock=["a"])).to_numpy().tolist() == [[1, 1, 1]]


def test_a_loop_counts_as_one_visit():
    after = {"test": (Way((), {"repair": 0.25}),), "repair": (Way((), {"test": 1}),)}
    routes = Routes(("test", "repair"), (Way((), {"test": 1}),), after)
    assert chances_of(routes, table(lock=["a"])).iloc[0].tolist() == [1, pytest.approx(0.25, abs=0.05)]


def test_one_huge_batch_of_products_that_each_go_their_own_way_gives_true_shares():
    tester = np.random.default_rng(4).integers(0, 4, 800)
    log = log_of(table(lock=["a"] * 800), [["saw", f"tester {one}"] for one in tester], np.zeros(800))
    routes = learn_routes(History(replace(log, pools={name: (name,) for name in log.machines})))
    assert list(routes.after["saw"][0].to.values()) == pytest.approx([0.25] * 4, abs=0.04)
    assert not routes.together


def test_a_step_that_some_take_much_later_does_not_seem_to_be_taken_by_all():
    ways = [["saw", "repair"] if coin else ["saw"] for coin in np.random.default_rng(0).random(600) < 0.4]
    log = log_of(table(lock=["a"] * 600), ways, gap_s=20_000)
    routes = learn_routes(History(log.until(36_000)))
    assert routes.after["saw"][0].to["repair"] == pytest.approx(0.4, abs=0.1)


def walked(routes, attributes):
    count, walker = len(attributes), Walker(routes, attributes)
    begun, outside = no_progress(count, len(routes.machines)), np.full(count, walker.outside)
    place, step = walker.walk(np.arange(count), outside, begun, np.arange(count))
    return {
        tuple(routes.machines[routes.machine_of[one]] for one in step[place == at]) for at in range(count)
    }


def test_a_second_visit_to_a_machine_is_no_throw_of_the_dice():
    way = ("saw", "test", "weld", "test", "weld", "test", "pack")
    assert walked(routes_of(table(lock=["a"] * 200), [way] * 200), table(lock=["a"] * 50)) == {way}


def test_operations_tell_apart_more_passes_than_a_route_counts():
    way = ("coat", "bake") * 6 + ("pack",)
    log = log_of(table(lock=["a"] * 100), [way] * 100)
    log = replace(log, operation=pd.Categorical([f"op {number}" for number in range(len(way))] * 100))
    assert walked(learn_routes(History(log)), table(lock=["a"] * 50)) == {way}


@given(
    st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=9), min_size=1, max_size=6), st.randoms()
)
def test_progress_is_what_counting_along_each_way_gives(ways, random):
    ways = [[machine for machine, _ in groupby(way)] for way in ways]
    log = log_of(table(lock=["a"] * len(ways)), ways)
    history = History(replace(log, pools={name: (name,) for name in log.machines}))
    visits, machines = history.visits, tuple(history.machines)
    rows = np.array(random.sample(range(len(visits)), random.randint(1, len(visits))))
    for row, progress in zip(rows, progress_after(history, rows, machines).tolist(), strict=True):
        product = visits.product[row]
        so_far = ways[product][: round(visits.start[row] / 60) - product + 1]
        assert progress[:-1] == [min(so_far.count(name), 3) for name in machines]
        assert (*machines, "")[progress[-1]] == ["", *so_far][-2]
