import csv
import json
from dataclasses import replace

import pandas as pd
import pytest

from simulator.plant.doors import as_table, door_products


@pytest.fixture(scope="module")
def model(tmp_path_factory, doors_analysis):
    path = tmp_path_factory.mktemp("planning") / "model.json"
    path.write_bytes(doors_analysis.checked_model.to_json())
    return path


@pytest.fixture
def plan(tmp_path, monkeypatch):
    """Writes a plan of 200 doors, of which the batch SLOW jams milling."""
    monkeypatch.setattr("simulator.plant.scenario.MOST_REPLICATIONS", 10)

    def write(**columns):
        table = as_table(door_products(200)).astype(str).assign(wood="birch", shade="sand", width_mm=860)
        table.loc[40:59, ["batch", "wood", "window"]] = ["SLOW", "ash", "arched"]
        table.assign(**columns).to_csv(tmp_path / "plan.csv", index=False)
        return tmp_path / "plan.csv"

    return write


def test_forecast_gives_each_machine_its_peak_its_surge_and_its_queue(queuewatch, plan, model):
    done = queuewatch("forecast", plan(), "--model", model, "--start", "2026-04-06 07:00", "--json", "-")
    document = json.loads(done.out)
    milling = document["machines"][0]
    assert (milling["machine"], milling["surge_probability"], milling["batches"]) == ("milling", 1, ["SLOW"])
    assert 20 < milling["peak_queue"]["p10"] <= milling["peak_queue"]["p50"] <= milling["peak_queue"]["p90"]
    assert (
        document["start"]
        == "2026-04-06T07:00:00+00:00"
        < milling["surge_at"]["p50"]
        < document["finish"]["p50"]
    )
    assert len(milling["queue"]["p90"]) == len(document["times"])
    assert document["trust"]["fit"] == "good"


def test_forecast_tells_a_person_what_to_expect_and_how_far_to_trust_it(queuewatch, plan, model):
    out = queuewatch("forecast", plan(due="2026-01-01"), "--model", model, "--disruptions").out
    assert all(
        words in out for words in ("The plan finishes about", "SLOW", "May be late", "fits the log well")
    )


def test_resequence_writes_the_users_own_rows_in_the_new_order(queuewatch, plan, model, tmp_path):
    releases = pd.date_range("2026-04-13 07:00", periods=200, freq="45s").strftime("%d.%m.%Y %H:%M:%S")
    path = plan(**{"Customer no.": [f"{n:04} Žďár" for n in range(200)], "Release": releases})
    done = queuewatch("resequence", path, "--model", model, "--out", tmp_path / "new.csv", "--json", "-")
    document = json.loads(done.out)
    old, new = (pd.read_csv(one, dtype=str).set_index("product") for one in (path, tmp_path / "new.csv"))
    assert new.index.tolist() == document["order"] != old.index.tolist()
    assert new.equals(old.loc[new.index].assign(Release=releases))
    assert any(move["sentence"].startswith("split SLOW in") for move in document["moves"])
    assert document["surges"]["after"] < document["surges"]["before"]


def test_no_cell_of_the_new_plan_is_a_formula(queuewatch, plan, model):
    cells = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =A1", "-2+3", "-5.5", "a=b"]
    out = queuewatch("resequence", plan(**{"=note": cells * 25}), "--model", model, "--out", "-").out
    header, *rows = csv.reader(out.splitlines())
    assert header[-1] == "'=note"
    assert {row[-1].replace(" ", "") for row in rows} == {"'" + one.strip() for one in cells[:6]} | {
        "-5.5",
        "a=b",
    }


def test_resequence_says_what_to_do_or_that_nothing_is_needed(queuewatch, plan, model):
    assert "split SLOW in" in queuewatch("resequence", plan(), "--model", model, "--max-move", "2h").out
    assert "Keep the plan as it is" in queuewatch("resequence", plan(wood="birch"), "--model", model).out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["forecast", "--start", "tomorrow"], "is not a time like"),
        (["forecast", "--add-server", "laser"], "no machine 'laser'"),
        (["resequence", "--max-move", "far"], "is not a length of time"),
        (["resequence", "--pin", "B0"], "no batch 'B0'"),
        (["resequence", "--out", "new.xlsx"], "written as CSV"),
        (["resequence", "--out", "plan.csv"], "named twice"),
        (["resequence", "--out", "-", "--json", "-"], "cannot both"),
    ],
)
def test_a_wrong_option_gets_a_message(queuewatch, plan, model, monkeypatch, tmp_path, words, message):
    monkeypatch.chdir(tmp_path)
    done = queuewatch(*words, plan(), "--model", model)
    assert (done.status, message in done.err) == (2, True)


def test_a_plan_is_read_as_the_log_was(queuewatch, tmp_path):
    log, plan, model = (tmp_path / name for name in ("log.csv", "plan.csv", "model.json"))
    log.write_text("Kus,Davka,machine,start,end\nD1,B1,saw,30/04/2025 08:00,30/04/2025 08:10\n")
    queuewatch("analyze", log, "--column", "product=Kus", "--column", "batch=Davka", "--model", model)

    def start(release, *options):
        plan.write_text(f"Kus,Davka,release\nD2,B2,{release} 08:00\n")
        done = queuewatch("forecast", plan, "--model", model, *options, "--json", "-")
        return json.loads(done.out)["start"]

    assert start("05/06/2025").startswith("2025-06-05")
    assert start("05/06/2025", "--date-order", "mdy").startswith("2025-05-06")
    assert start("05/26/2025").startswith("2025-05-26")
    assert '"batch": "B2"' in queuewatch("flag", plan, "--model", model, "--json", "-").out
    assert "no column 'Kusu'" in queuewatch("flag", plan, "--model", model, "--column", "quantity=Kusu").err


def by_batch(path):
    """Rewrites a plan with a row a batch."""
    batches = pd.read_csv(path, dtype=str).groupby("batch", sort=False)
    return batches.first().assign(Pieces=batches.size()).reset_index()


@pytest.mark.parametrize("shape", ["no ids", "a row a batch", "a row an order"])
def test_a_plan_gives_one_forecast_however_it_is_written(queuewatch, plan, model, shape):
    def peaks():
        machines = json.loads(queuewatch("forecast", path, "--model", model, "--json", "-").out)["machines"]
        return {one["machine"]: one["peak_queue"]["p50"] for one in machines}

    path = plan(swing="left")
    expected = peaks()
    table = pd.read_csv(path, dtype=str) if shape == "no ids" else by_batch(path)
    table.drop(columns="batch" if shape == "a row an order" else "product").to_csv(path, index=False)
    assert peaks() == pytest.approx(expected, abs=1)


def test_a_row_a_batch_needs_a_quantity(queuewatch, plan, model):
    path = plan()
    by_batch(path).rename(columns={"Pieces": "Kusy"}).to_csv(path, index=False)
    assert "one row a batch and no quantity" in queuewatch("flag", path, "--model", model).err
    assert "SLOW" in queuewatch("flag", path, "--model", model, "--column", "quantity=Kusy").out


@pytest.mark.parametrize("without", [[], ["product"]])
def test_a_row_is_split_by_its_quantity_and_the_new_plan_reads_back(queuewatch, plan, model, without):
    path = plan()
    old, out = by_batch(path).drop(columns=without), path.with_name("new.csv")
    old.assign(release=pd.Series(["2026-04-13 07:00"])).to_csv(path, index=False)
    assert "split SLOW in" in queuewatch("resequence", path, "--model", model, "--out", out).out
    new = pd.read_csv(out)
    assert new.groupby("batch")["Pieces"].sum().to_dict() == old.set_index("batch")["Pieces"].to_dict()
    assert new["release"].dropna().to_dict() == {0: "2026-04-13 07:00"}
    assert "200 products" in queuewatch("forecast", out, "--model", model).out


def test_flag_names_a_missing_column_and_keeps_quiet_about_letter_case(queuewatch, plan, model):
    path = plan(shade="SAND")
    pd.read_csv(path).drop(columns="wood").to_csv(path, index=False)
    (warning,) = queuewatch("flag", path, "--model", model).err.splitlines()
    assert warning.endswith("count as blank: wood.")


def test_flag_says_when_the_model_has_nothing_to_flag_by(queuewatch, plan, doors_analysis, tmp_path):
    (tmp_path / "bare.json").write_bytes(replace(doors_analysis.model, findings=()).to_json())
    assert "can flag nothing" in queuewatch("flag", plan(), "--model", tmp_path / "bare.json").out


def test_a_plan_with_totals_and_points_for_thousands_is_judged_like_a_clean_one(queuewatch, plan, model):
    path = plan()
    clean = queuewatch("flag", path, "--model", model, "--json", "-").out
    table = pd.read_csv(path)
    table["height_mm"] = [f"{height:,}".replace(",", ".") for height in table["height_mm"]]
    path.write_text(table.to_csv(sep=";", index=False) + "Total" + ";" * (table.shape[1] - 1) + "172000\n")
    assert '"flagged": true' in clean
    assert queuewatch("flag", path, "--model", model, "--json", "-").out == clean
