import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from job_shop import Shop, open_s

from simulator.accounts.totals import WAIT_KINDS
from simulator.analysis import analyze
from simulator.history import History
from simulator.hours.shifts import Shifts
from simulator.log import Log, Products
from simulator.model import Model
from simulator.options import Options

STATES = "product,machine,start,end,state"
ALWAYS = Options(shifts=Shifts())


def minutes(figures):
    return {kind: round(seconds / 60) for kind, seconds in vars(figures).items() if seconds}


def test_away_and_closed_time_match_the_truth_of_a_shop(shop, shop_analysis):
    for step, true in shop[1].query("step != 'cut'").groupby("step"):
        profile = shop_analysis.model.machines[step]
        open_wait_s = (open_s(step, true["start"]) - open_s(step, true["ready"])).sum()
        closed_s = (true["start"] - true["ready"]).sum() - open_wait_s
        said = profile.waiting_s
        assert (said.away, said.closed, said.busy + said.stoppage) == pytest.approx(
            ((true["ready"] - true["came"]).sum(), closed_s, open_wait_s), abs=0.03 * profile.wait_s
        )


def test_only_the_machine_that_broke_down_has_much_stoppage(shop_analysis):
    shares = {
        name: one.waiting_s.stoppage / (one.wait_s or 1) for name, one in shop_analysis.model.machines.items()
    }
    assert shares.pop("deburr") > 0.1 and max(shares.values()) < 0.01


@pytest.mark.parametrize("check_minutes", [22, 46])
def test_an_outside_step_is_learnt_for_the_orders_that_have_it_however_busy_the_machine(
    read_rows, check_minutes
):
    rows, _ = Shop(minutes={"check": check_minutes}).run()
    *_, outside = History(read_rows(rows)).machines["check"].transfers
    assert [str(one) for one in outside.conditions] == ["treatment is case-hardened"]
    assert outside.usual_s == pytest.approx(2.2 * 86400, rel=0.12)


def test_an_outside_step_that_no_attribute_tells_shows_in_the_orders_that_pass_it(shop, read_rows):
    check = analyze(read_rows(shop[0].drop(columns="treatment")), Options()).model.machines["check"]
    true = shop[1].query("step == 'check'")
    assert check.waiting_s.away > 0.5 * (true["ready"] - true["came"]).sum()
    assert check.waiting_s.stoppage < 0.05 * check.wait_s


def test_a_backlog_that_never_clears_is_busy_and_not_away(read_rows):
    rows, _ = Shop(days=30, minutes={"deburr": 200}).run()
    deburr = analyze(read_rows(rows), Options()).model.machines["deburr"]
    assert deburr.waiting_s.away < 0.01 * deburr.wait_s


def test_a_wait_is_split_and_the_overtaking_in_it_is_told(log_of):
    log = log_of(
        """
        A,press,08:00,08:30,08:00,run
        B,press,10:00,10:10,08:10,run
        C,press,08:30,08:50,08:20,run
        C,press,08:50,09:30,08:20,breakdown""",
        "product,machine,start,end,arrival,state",
    )
    shifts = Shifts.parse(["08:00-09:30", "10:00-12:00"], timezone="Europe/Prague")
    press = analyze(log, Options(shifts=shifts)).model.machines["press"]
    assert minutes(press.waiting_s) == {"closed": 30, "stoppage": 40, "busy": 40 + 10, "overtaken": 20}


def test_one_of_two_machines_standing_is_half_a_stoppage(log_of):
    log = log_of(
        "A,P1,08:00,09:00,08:00,run\nB,P2,08:00,09:00,08:00,down\nC,P1,09:00,09:10,08:00,run",
        "product,machine,start,end,arrival,state",
        groups={"press": ["P1", "P2"]},
    )
    assert minutes(analyze(log, ALWAYS).model.machines["press"].waiting_s) == {"stoppage": 30, "busy": 30}


def test_recorded_set_ups_and_breakdowns_make_the_time_account(log_of):
    log = log_of(
        """
        A,lathe,08:00,08:20,Set-up
        A,lathe,08:20,09:00,Production
        ,lathe,09:00,09:45,Breakdown
        B,lathe,10:00,10:30,Production
        C,lathe,10:20,10:40,Production""",
        STATES,
    )
    lathe = analyze(log, ALWAYS).model.machines["lathe"]
    assert (list(log.products.ids), lathe.visits) == (["A", "B", "C"], 3)
    assert minutes(lathe.time_s) == {"run": 80, "setup": 20, "down": 45, "idle": 15}
    assert lathe.time_s.utilisation == 100 / 160


def test_ends_that_are_booked_late_make_no_second_server(read_rows):
    start = pd.date_range("2026-02-02", periods=200, freq="30min")
    rows = pd.DataFrame(
        {"lot": range(200), "machine": "etch", "start": start, "end": start + pd.Timedelta("38min")}
    )
    etch = analyze(read_rows(rows), ALWAYS).model.machines["etch"]
    assert (etch.servers, etch.most_at_once, etch.time_s.utilisation) == (1, 2, 1)


@st.composite
def odd_logs(draw, whole=False):
    """Any rows at all: overlapping, in any state and, unless `whole`, with any times left out."""
    count = draw(st.integers(1, 25))

    def column(*values):
        return np.array(draw(st.lists(st.sampled_from(values), min_size=count, max_size=count)))

    start = 1.77e9 + 60.0 * column(*range(0, 3000, 37))
    end, arrival = start + 60 * column(0, 5, 50, 900), start - 60 * column(0, 10, 700, np.nan, np.nan)
    lacks = column("") if whole else column("", "", "", "start", "end", "both")
    start[np.isin(lacks, ["start", "both"])], end[np.isin(lacks, ["end", "both"])] = np.nan, np.nan
    arrival[lacks == "both"] = 1.77e9
    products = Products(
        pd.Index(list("abcdef")), pd.DataFrame({"quantity": [0, 1, 5, np.nan, 9, 9]}), sized_by="quantity"
    )
    return Log(
        products,
        ("m0", "m1", "m2"),
        column(*range(6)),
        column(0, 1, 2),
        start,
        end,
        arrival=arrival if (not whole and draw(st.booleans())) or "both" in lacks else None,
        operation=pd.Categorical.from_codes(column(-1, 0, 1), ["rough", "fine"])
        if draw(st.booleans())
        else None,
        state=column(0, 0, 0, 1, 2).astype(np.int8) if draw(st.booleans()) else None,
        pools=draw(st.sampled_from([{}, {"both": ("m0", "m1")}])),
    )


@settings(max_examples=150)
@given(odd_logs(), st.sampled_from([None, Shifts.parse(["06:00-14:00"])]))
def test_the_parts_of_any_log_add_up(log, shifts):
    analysis = analyze(log, Options(shifts=shifts, threshold=0.5, window_s=3600))
    model = Model.from_json(analysis.checked_model.to_json(), "model.json")
    for name, machine in analysis.history.machines.items():
        waits, visits = machine.waits(), machine.visits
        assert all((column >= -1e-6).all() for column in vars(waits).values())
        assert sum(getattr(waits, kind) for kind in WAIT_KINDS) == pytest.approx(
            visits.start - visits.arrival
        )
        assert (account := model.machines[name].time_s) is None or min(vars(account).values()) >= 0
    assert sum(model.lead_time.parts_s.values()) == pytest.approx(model.lead_time.mean_s, abs=1)
    for one in analysis.explanations:
        assert one.lost_s[one.surge.cause] == max(one.lost_s.values()) > 0
        assert (one.run_lost_s.sum(), one.run_size_s.sum()) == (one.lost_s["products"], one.lost_s["size"])


@given(odd_logs(whole=True))
def test_pooling_changes_no_visit_and_no_wait(log):
    def visits(pools):
        table = History(Log(**vars(log) | {"pools": pools}), ALWAYS).visits
        return sorted(zip(table.product, table.machine, table.arrival, table.start, table.end, strict=True))

    assert visits({"all": log.machines}) == visits({name: (name,) for name in log.machines})


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 20), st.integers(1, 9)), min_size=1, max_size=12)
)
def test_busy_and_overtaken_time_equal_brute_force(jobs):
    """Each job is how long it has waited, the gap before it and its length, in seconds, on one machine."""
    waited, gap, length = np.array(jobs, float).T
    end = np.cumsum(gap + length)
    start, count = end - length, len(jobs)
    products = Products(pd.Index(range(count)).astype("str"), pd.DataFrame(index=range(count)))
    log = Log(products, ("m",), np.arange(count), np.zeros(count, int), start, end, arrival=start - waited)
    machine = History(log, ALWAYS).machines["m"]
    waits, ready = machine.waits(), machine.ready
    for job in range(count):
        later = [other for other in range(job) if ready[other] > ready[job]]
        worked_s = np.clip(np.minimum(end, start[job]) - np.maximum(start, ready[job]), 0, None).sum()
        assert waits.overtaken[job] == pytest.approx(length[later].sum())
        assert worked_s - 1e-6 <= waits.busy[job] <= waited[job] + 1e-6
