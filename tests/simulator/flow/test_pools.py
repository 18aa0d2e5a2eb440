import numpy as np
import pandas as pd
import pytest

from simulator.history import History

HOBS = {"hob": ("hob A", "hob B")}


def pools(log):
    return {name: members for name, members in History(log).pools.members.items() if len(members) > 1}


def test_machines_with_the_same_operation_are_a_pool_with_one_queue(shop, read_rows):
    log = read_rows(shop[0])
    apart = History(read_rows(shop[0], pools=False)).machines
    times = np.linspace(log.start.min(), log.end.max(), 500)
    assert pools(log) == HOBS
    assert (
        History(log).machines["hob"].queue.at(times) == sum(apart[one].queue.at(times) for one in HOBS["hob"])
    ).all()


@pytest.mark.parametrize("operation", [None, "10", "20"])
def test_without_named_operations_the_routes_show_the_pool(shop, read_rows, operation):
    assert pools(read_rows(shop[0].assign(operation=operation))) == HOBS


def test_a_work_centre_column_names_the_pool(shop, read_rows):
    rows = shop[0].assign(**{"Work centre": shop[0]["operation"].map({"hob": "Gear cutting"})})
    assert pools(read_rows(rows)) == {"Gear cutting": HOBS["hob"]}


def test_tool_and_tool_group_beside_an_operation_are_the_machine_and_its_pool(log_of):
    log = log_of(
        "L1,Etch,E#1,10_etch,08:00,09:00\nL2,Etch,E#2,20_etch,08:00,09:00",
        "Lot,Tool group,Tool,Operation,Start,End",
    )
    assert pools(log) == {"Etch": ("E#1", "E#2")} and list(log.operation) == ["10_etch", "20_etch"]


def test_beside_a_machine_a_tool_is_context(log_of):
    log = log_of("A,saw,T1,08:00,09:00\nA,mill,T2,09:00,10:00", "order,machine,tool,start,end")
    assert (log.machines, list(log.context["tool"])) == (("saw", "mill"), ["T1", "T2"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"pools": False}, {}),
        ({"groups": {"hob A": ["hob A"]}}, {}),
        ({"groups": {"finish": ["deburr", "check"]}}, HOBS | {"finish": ("check", "deburr")}),
        ({"groups": {"finish": ["deburr", "check"]}, "pools": False}, {"finish": ("check", "deburr")}),
    ],
)
def test_what_the_user_sets_goes_first(shop, read_rows, options, expected):
    assert pools(read_rows(shop[0], **options)) == expected


@pytest.mark.parametrize("recorded", [True, False])
def test_machines_between_the_same_neighbours_with_a_queue_each_are_no_pool(read_rows, recorded):
    rng, rows, free = np.random.default_rng(0), [], {"paint 1": 0.0, "paint 2": 0.0}
    for door, time in enumerate(np.cumsum(rng.exponential(60, 3000))):
        booth = rng.choice(list(free))
        start = max(time + 5, free[booth])
        free[booth] = end = start + rng.uniform(50, 100)
        steps = ("saw", time, time + 5), (booth, start, end), ("pack", end, end + 5)
        rows += [(door, *step, booth if recorded else "any") for step in steps]
    table = pd.DataFrame(rows, columns=["product", "machine", "start", "end", "lacquer"])
    times = {name: pd.to_datetime(1.77e9 + table[name].round(), unit="s") for name in ("start", "end")}
    assert pools(read_rows(table.assign(**times))) == {}


def test_a_pool_never_takes_the_name_of_another_machine(log_of):
    log = log_of(
        "A,P1,press,08:00,09:00\nB,P2,press,08:00,09:00\nC,press,trim,08:00,09:00",
        "product,machine,operation,start,end",
    )
    assert pools(log) == {"P1 + P2": ("P1", "P2")}
