from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulemine.conditions import Condition
from rulemine.measures import overlap
from simulator.analysis import analyze
from simulator.errors import InputError
from simulator.methods import METHODS
from simulator.mining.contrast import contrast_table
from simulator.mining.findings import Slowdown
from simulator.mining.relapses import with_relapses
from simulator.mining.sentences import sentence
from simulator.model import Model, Verdict
from simulator.options import Options
from simulator.plant.doors import ARCHED_ASH, SLOW_KINDS, WIDE_DOORS, door_log


def named(analysis, truth):
    """Return, for each finding, the place of the true kind that covers the same batches, or None."""

    def same(finding, kind):
        runs = truth.history.machines[kind.machine].runs
        covers = (one.covers(runs.attributes, runs.previous) for one in (finding, kind))
        return finding.machine == kind.machine and overlap(*covers) == 1

    return [
        next((i for i, kind in enumerate(SLOW_KINDS) if same(one, kind)), None)
        for one in analysis.model.findings
    ]


def test_the_planted_causes_are_found_with_their_size(doors_analysis):
    findings = dict(zip(named(doors_analysis, doors_analysis), doors_analysis.model.findings, strict=True))
    assert sorted(findings) == [0, 1, 2]
    for place, kind in enumerate(SLOW_KINDS):
        finding = findings[place]
        assert finding.slowdown == pytest.approx(kind.slowdown, rel=0.1)
        assert finding.extra_setup_s == pytest.approx(kind.extra_setup_s, rel=0.1)
        assert finding.pcs == pytest.approx(finding.support / finding.baseline_support - 1)
        assert finding.active and finding.p_value < 1e-6 and finding.pcs > 1
        assert set(finding.examples) <= {s.start for s in doors_analysis.surges if s.machine == kind.machine}


def with_products(log, **changes):
    return replace(log, products=replace(log.products, **changes))


def with_blanks(log):
    batch, attributes = log.products.batch.codes, log.products.attributes
    blank = np.random.default_rng(0).random((batch.max() + 1, attributes.shape[1])) < 0.15
    return with_products(log, attributes=attributes.mask(blank[batch]))


def with_erp_columns(log):
    rng, batch = np.random.default_rng(0), log.products.batch.codes
    noise = {
        f"f{i}": pd.Categorical(rng.integers(0, 4 ** (1 + i % 6), batch.max() + 1).astype(str)[batch])
        for i in range(36)
    }
    return with_products(log, attributes=log.products.attributes.assign(**noise))


@pytest.mark.parametrize(
    "recorded",
    [
        with_blanks,
        with_erp_columns,
        pytest.param(lambda log: replace(log, start=log.start * np.nan), id="end times only"),
        pytest.param(lambda log: with_products(log, batch=None), id="no batch column"),
    ],
)
def test_the_same_causes_are_found_in_a_poorer_record(recorded, doors, doors_analysis):
    assert sorted(named(analyze(recorded(doors), Options()), doors_analysis)) == [0, 1, 2]


def test_a_plant_without_a_cause_has_surges_but_no_finding():
    analysis = analyze(door_log(days=15, seed=3, slow=()), Options())
    assert {"stoppage"} <= {surge.cause for surge in analysis.surges}
    assert analysis.model.findings == ()


def test_without_mishaps_products_cause_the_surges_at_their_own_machine():
    analysis = analyze(door_log(days=8, slow=[ARCHED_ASH], disruptions=False), Options())
    assert {surge.cause for surge in analysis.surges if surge.machine == "milling"} == {"products"}
    assert {surge.cause for surge in analysis.surges if surge.machine != "milling"} <= {"inflow"}


def test_an_end_that_was_never_reported_does_not_make_later_surges_stoppages(doors, doors_analysis):
    forgotten = np.flatnonzero(doors.machine == doors.machines.index("milling"))[5]
    end = np.where(np.arange(len(doors)) == forgotten, np.nan, doors.end)
    kept = (doors.product != doors.product[forgotten]) | (np.arange(len(doors)) <= forgotten)
    surges = analyze(replace(doors, end=end).take(kept), Options()).surges
    assert [surge.cause for surge in surges] == [surge.cause for surge in doors_analysis.surges]


def test_a_cause_that_differs_within_batches_is_found():
    kind = Slowdown(
        machine="milling",
        conditions=(Condition("swing", ("left",)), Condition("wood", ("cherry",))),
        slowdown=7,
    )
    (finding,) = analyze(door_log(days=6, slow=[kind]), Options()).model.findings
    assert finding.conditions == kind.conditions


def test_a_fixed_cause_is_inactive_and_a_new_one_is_dated():
    change = pd.Timestamp("2026-03-23", tz="UTC").timestamp()
    log = door_log(days=25, slow=[replace(ARCHED_ASH, until=change), replace(WIDE_DOORS, since=change)])
    findings = {one.machine: one for one in analyze(log, Options()).model.findings}
    fixed, new = findings["milling"], findings["gluing"]
    assert not fixed.active and change - 5 * 86400 < fixed.until < change
    assert (fixed.slowdown, fixed.slowdown_now) == pytest.approx((6, 1), rel=0.15)
    assert "took" in sentence(fixed, "UTC")
    assert new.active and change < new.since < change + 2 * 86400


def test_a_cause_that_comes_back_is_one_active_finding():
    gone, back = (pd.Timestamp(one, tz="UTC").timestamp() for one in ("2026-03-13", "2026-04-01"))
    spells = [replace(ARCHED_ASH, until=gone), replace(ARCHED_ASH, since=back)]
    analysis = analyze(door_log(days=25, slow=spells), Options())
    (finding,), runs = analysis.model.findings, analysis.history.machines["milling"].runs
    assert [one.active for one in with_relapses(spells, runs, runs.work_s)] == [True]
    assert finding.active and finding.paused[0] < gone < back < finding.paused[1]
    assert finding.slowdown == pytest.approx(6, rel=0.15)
    assert "but back since" in sentence(finding, "UTC")


def test_a_finding_keeps_its_id_and_verdict_when_its_range_shifts_or_it_lapses(doors, doors_analysis):
    (wide,) = (one for one in doors_analysis.model.findings if one.machine == "gluing")
    old = replace(wide, id="known", conditions=(Condition("width_mm", min=1050),))
    first = replace(doors_analysis.model, findings=(old,), verdicts={"known": Verdict(False, "planned")})
    quiet = analyze(doors_analysis.history, Options(threshold=10_000), first).model
    model = analyze(doors_analysis.history, Options(), quiet).model
    assert quiet.findings == ()
    assert [one.id for one in model.findings if one.machine == "gluing"] == ["known"]
    assert {one.machine for one in model.flagging} == {"milling", "coating"}


def test_only_the_critical_path_is_watched(doors_analysis):
    analysis = analyze(doors_analysis.history, Options(machines=("milling",)))
    assert {one.machine for one in (*analysis.surges, *analysis.model.findings)} == {"milling"}
    assert analysis.notes[0].startswith("Surges were not sought at ") and "gluing" in analysis.notes[0]


def test_a_short_history_says_what_would_help():
    analysis = analyze(door_log(days=1, seed=0, slow=[WIDE_DOORS], disruptions=False), Options(threshold=5))
    assert analysis.model.findings == ()
    assert any("too few batches" in note and "longer history" in note for note in analysis.notes)


def test_time_at_a_workplace_that_records_nothing_is_pointed_out(doors, doors_analysis):
    late = 600.0 * (doors.machine == doors.machines.index("packing"))
    notes = analyze(replace(doors, start=doors.start + late, end=doors.end + late), Options()).notes
    assert any("packing (" in note and "records nothing" in note for note in notes)
    assert not any("records nothing" in note for note in doors_analysis.notes)


def test_classic_takes_the_last_fifty_products_before_every_surge(doors_analysis):
    analysis = analyze(doors_analysis.history, Options(method="classic", machines=("milling",)))
    table = contrast_table(analysis.history, analysis.explanations, METHODS["classic"].snapshot)
    assert table.groupby("surge").size().tolist() == [50] * len(analysis.surges)
    assert (table["start"] <= table["surge"]).all()
    (ash,) = (one for one in analysis.model.findings if one.conditions == (Condition("wood", ("ash",)),))
    assert ash.support == (table["wood"] == "ash").mean()
    assert ash.baseline_support == (analysis.history.products.attributes["wood"] == "ash").mean()


def test_the_default_contrast_dataset_leaves_out_stoppages_and_inflow(doors_analysis):
    table = contrast_table(doors_analysis.history, doors_analysis.explanations, METHODS["default"].snapshot)
    by_products = {(s.machine, s.start) for s in doors_analysis.surges if s.cause == "products"}
    assert set(zip(table["machine"], table["surge"], strict=True)) == by_products
    assert len(by_products) < len(doors_analysis.surges)


def test_a_model_survives_its_file(doors_analysis):
    assert Model.from_json(doors_analysis.model.to_json(), "model.json") == doors_analysis.model


@pytest.mark.parametrize(
    ("document", "said"),
    [
        (b"a,b", "is not a model file"),
        (b'{"format": 99}', "upgrade queuewatch"),
        (b'{"format": 1}', "is damaged at"),
    ],
)
def test_a_bad_model_file_is_refused(document, said):
    with pytest.raises(InputError, match=said):
        Model.from_json(document, "model.json")


def test_a_log_of_dates_alone_is_said_to_count_in_days(log_of, doors_analysis):
    log = log_of("D1,saw,2025-05-05,2025-05-06\nD1,press,2025-05-08,2025-05-08\nD2,saw,2025-05-07,2025-05-09")
    assert any("whole days" in note for note in analyze(log, Options()).notes)
    assert not any("whole days" in note for note in doors_analysis.notes)
