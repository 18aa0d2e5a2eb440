import numpy as np
import pandas as pd
import pytest
from flow_line import ROUTE, flow_line
from job_shop import Shop

from simulator.history import History
from simulator.reading import ReadOptions, read_log


@pytest.fixture
def worked_up(write):
    def worked_up(rows, products=None, **options):
        listed = None if products is None else write(products.to_csv(index=False), "products.csv")
        return History(read_log(write(rows.to_csv(index=False)), listed, ReadOptions(**options)).log)

    return worked_up


def waits(history):
    return {
        name: float((one.visits.start - one.visits.arrival).sum()) for name, one in history.machines.items()
    }


@pytest.mark.parametrize(("carriers", "hours"), [(600, 30), (600, 10.2), (100, 6), (8, 3)])
def test_carriers_give_what_unique_ids_give(worked_up, carriers, hours):
    reused = worked_up(flow_line(hours, lambda number: f"C{number % carriers}"))
    assert (len(reused.products), waits(reused)) == (int(hours * 60), waits(worked_up(flow_line(hours))))


def test_it_can_be_switched_off(worked_up):
    assert len(worked_up(flow_line(6, lambda number: f"C{number % 100}"), reused_ids=False).products) == 100


def test_a_lone_id_that_returns_days_later_is_a_new_product(worked_up):
    history = worked_up(
        flow_line(60, lambda number: f"P{number % 700}" if number % 700 < 2 else f"Q{number}", gap_s=300)
    )
    assert len(history.products) == 720 and {"P0", "P0 #1"} <= set(history.products.ids)


@pytest.mark.parametrize("share", [0.05, 0.3, 1])
def test_rework_and_a_route_of_two_laps_are_the_same_product(worked_up, share):
    again = np.random.default_rng(1).random(300) < share
    rows = flow_line(50, gap_s=600, slow=lambda *_: 0.3, route=lambda number, _: ROUTE * (1 + again[number]))
    assert len(worked_up(rows).products) == 300


@pytest.mark.parametrize("begins_anywhere", [False, True])
def test_order_numbers_that_wrap_in_a_shop(worked_up, begins_anywhere):
    rows = Shop(days=80).run()[0][["order", "machine", "start", "end"]]
    number = rows["order"].str[1:].astype(int)
    if begins_anywhere:
        names = np.array(sorted(set(rows["machine"])))
        rows["machine"] = names[(np.searchsorted(names, rows["machine"]) + number) % len(names)]
    assert len(worked_up(rows.assign(order=number % 300)).products) == number.nunique() > 600


def test_the_rows_of_a_products_file_describe_the_uses_of_an_id_in_turn(worked_up):
    woods = ["oak" if number % 7 == 0 else "pine" for number in range(360)]
    listed = pd.DataFrame({"product": [f"C{number % 100}" for number in range(360)], "wood": woods})
    history = worked_up(flow_line(6, lambda number: f"C{number % 100}"), listed)
    assert history.products.attributes["wood"].tolist() == woods


def test_batches_that_are_numbered_from_1_each_day_are_told_apart(worked_up):
    number = np.arange(4 * 288)
    woods = np.random.default_rng(2).choice(["oak", "pine", "ash"], len(number) // 12)[number // 12]
    listed = pd.DataFrame(
        {"product": [f"P{one}" for one in number], "batch": number % 288 // 12, "wood": woods}
    )
    batches = worked_up(flow_line(96, gap_s=300), listed).batches
    assert (len(batches), batches.flipping) == (96, ())
