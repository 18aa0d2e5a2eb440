from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd
import pytest

from simulator.errors import InputError
from simulator.flagging.flags import flag_batches
from simulator.plant.doors import TAKT_S, door_plant, door_products
from simulator.plant.forecast import forecast
from simulator.plant.ordering.changes import changes_between
from simulator.plant.ordering.rating import Bounds, rate, rate_moves
from simulator.plant.ordering.resequence import Constraints, resequence
from simulator.plant.ordering.search import runs_of
from simulator.plant.ordering.workloads import workloads_of
from simulator.plant.scenario import Scenario
from simulator.plant.underway import Underway

MONDAY = pd.Timestamp("2026-04-06 07:00", tz="UTC").timestamp()
PLACES = np.arange(240)


def test_slow_batches_are_spread_out_and_the_true_plant_agrees(model, plan_with):
    plan = plan_with(5, 6)
    proposal = resequence(plan, model)
    assert sorted(proposal.order) == PLACES.tolist()
    assert {"B5", "B6"} <= {change.batch for change in proposal.changes}
    assert proposal.surges.before >= 1 and proposal.surges.after == 0
    assert proposal.wait_s.gain.p10 > proposal.wait_s.before / 3
    true = replace(model, routes=door_plant().routes, timing=door_plant().timing)
    assert max(one.surge_probability for one in forecast(plan.take(proposal.order), true).machines) < 0.15
    assert resequence(plan, model).order.tolist() == proposal.order.tolist()


def test_a_batch_that_the_proposal_splits_is_judged_by_its_parts(model, plan_with):
    plan = plan_with(5, 6)
    plan = replace(plan, batch=plan.batch.map(lambda name: name.replace("B6", "B5")).astype("category"))

    def risk(order):
        return next(one.risk for one in flag_batches(plan.take(order), model) if one.batch == "B5")

    interrupted = np.r_[PLACES[:72], 84, PLACES[72:84], PLACES[85:]]  # by one door
    assert risk(PLACES) > 0.7 and risk(interrupted) == pytest.approx(risk(PLACES), abs=0.02)
    assert risk(resequence(plan, model).order) < model.flag_from


def test_a_finish_that_may_slip_to_the_next_day_is_not_put_in_the_night(model, plan_with):
    plan, slipped = plan_with(), []
    whole_s = forecast(plan, model, Scenario(start=MONDAY)).finish.p50 - MONDAY
    closes = model.shifts.calendar(MONDAY, MONDAY + 86400).closed
    evening = closes.begin[(closes.lengths > 6 * 3600) & (closes.begin > MONDAY)][0]
    for early_s in (-120, 0, 120):
        scenario = Scenario(start=evening - whole_s - early_s)
        foreseen = forecast(plan, model, scenario).finish
        assert resequence(plan, model, scenario=scenario).finish.before == pytest.approx(foreseen.p50)
        slipped.append(foreseen.p90 - foreseen.p10 > 6 * 3600)
    assert any(slipped)


def test_a_changeover_is_avoided_with_one_move(model, plan_with):
    plan = plan_with()
    plan.attributes["finish"] = pd.Categorical(["matt"] * 240)
    plan.attributes["shade"] = pd.Categorical(
        np.repeat(["sand"] * 4 + ["graphite", "ivory"] + ["sand"] * 14, 12)
    )
    proposal = resequence(plan, model)
    assert [len(change.parts) for change in proposal.changes] == [1]
    assert proposal.surges.before >= 1 and proposal.surges.after == 0


@pytest.mark.parametrize("count", [0, 1, 240])
def test_a_calm_plan_is_left_alone(model, plan_with, count):
    proposal = resequence(plan_with().take(PLACES[:count]), model)
    assert (proposal.order.tolist(), proposal.changes) == (PLACES[:count].tolist(), ())


def test_without_splitting_every_batch_stays_whole(model, plan_with):
    proposal = resequence(plan_with(5, 6), model, Constraints(split=False))
    assert proposal.changes
    assert np.count_nonzero(np.diff(proposal.order // 12)) == 19


def test_pinned_batches_keep_their_places(model, plan_with):
    proposal = resequence(plan_with(5, 6), model, Constraints(pinned=("B5", "B15")))
    pinned = np.isin(PLACES // 12, [5, 15])
    assert proposal.changes
    assert proposal.order[pinned].tolist() == PLACES[pinned].tolist()


def test_an_unknown_pin_is_refused(model, plan_with):
    with pytest.raises(InputError, match="no batch 'B99' to pin"):
        resequence(plan_with(), model, Constraints(pinned=("B99",)))


def test_nothing_moves_further_than_allowed(model, plan_with):
    proposal = resequence(plan_with(5, 6), model, Constraints(furthest_s=2700))
    assert 0 < np.abs(proposal.order - PLACES).max() * TAKT_S <= 2700


@pytest.mark.parametrize(("hours", "room_to_spread"), [(2.1, False), (2.7, True)])
def test_a_batch_is_not_spread_past_its_due_time(model, plan_with, hours, room_to_spread):
    monday = Scenario(start=MONDAY)
    plan = plan_with(5, 6, due=np.where(np.isin(PLACES // 12, [5, 6]), MONDAY + hours * 3600, np.nan))
    free, bound = (resequence(one, model, scenario=monday) for one in (plan_with(5, 6), plan))
    assert forecast(plan.take(free.order), model, monday).late
    assert bound.late_batches.after == 0
    assert bound.wait_s.after <= bound.wait_s.before * (0.5 if room_to_spread else 1)


def test_a_late_batch_is_brought_forward(model, plan_with):
    due = np.where(PLACES // 12 == 18, MONDAY + 3600, np.nan)
    proposal = resequence(plan_with(due=due), model, scenario=Scenario(start=MONDAY))
    assert [change.batch for change in proposal.changes] == ["B18"]
    assert (proposal.late_batches.before, proposal.late_batches.after) == (1, 0)


def test_products_under_way_are_not_reordered(model, plan_with):
    standing = Underway(PLACES[:12], ["milling"] * 12, np.full(12, MONDAY), np.full(12, np.nan))
    proposal = resequence(plan_with(1, 2), model, scenario=Scenario(start=MONDAY, underway=standing))
    assert proposal.changes
    assert sorted(proposal.order) == PLACES[12:].tolist()


def test_changes_name_only_what_moved():
    batch = np.array([0, 0, 0, 1, 1, 2, 3, 4])
    changes = changes_between(np.array([7, 0, 3, 4, 5, 1, 2, 6]), batch, "ABCDE")
    assert list(map(str, changes)) == ["run E before B", "split A in two: 1 before B, 2 before D"]


@pytest.mark.parametrize("seed", range(40))
def test_following_the_changes_one_by_one_gives_the_new_order(seed):
    random = np.random.default_rng(seed)
    batch = np.repeat(random.integers(0, 8, 10), random.integers(1, 6, 10))
    pieces = np.split(np.arange(len(batch)), np.unique(random.integers(1, len(batch), 6)))
    order = np.concatenate([pieces[at] for at in random.permutation(len(pieces))])
    cards = [(str(name), len(list(run))) for name, run in groupby(batch)]
    for change in changes_between(order, batch, "01234567"):
        cards = [card for card in cards if card[0] != change.batch]
        for part in change.parts:
            marks = [at for at, card in enumerate(cards) if card[0] == part.before] or [len(cards)]
            assert part.before_part or len(marks) == 1
            cards.insert(marks[(part.before_part or 1) - 1], (change.batch, part.products))
    assert [int(name) for name, size in cards for _ in range(size)] == batch[order].tolist()


def test_rating_a_move_from_the_kept_backlogs_equals_rating_the_whole_order(model):
    workloads = workloads_of(Scenario().orders(door_products(600, seed=5), model), model)
    anywhere = np.full(600, 600)
    bounds = Bounds(anywhere, anywhere, np.linspace(9000, 24_000, 600), np.ones(600), 50.0)
    pieces = runs_of(workloads.batch)
    for mover in range(0, len(pieces), 7):
        places, rest = np.r_[mover, np.arange(len(pieces))], np.delete(pieces, mover, axis=0)
        whole = np.array(
            [rate(workloads, bounds, np.insert(rest, at, pieces[mover], axis=0)) for at in places]
        )
        found, _ = rate_moves(workloads, bounds, pieces, mover, places)
        assert np.minimum(found, found[0]) == pytest.approx(np.minimum(whole, whole[0]))
