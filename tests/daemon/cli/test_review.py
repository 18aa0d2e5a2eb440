import json

import pandas as pd
import pytest

from simulator.plant.doors import ARCHED_ASH, as_tables, door_log


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """Each wood comes from one supplier, and one supplier's name is a formula."""
    folder = tmp_path_factory.mktemp("history")
    events, products = as_tables(door_log(days=10, slow=[ARCHED_ASH]))
    products["supplier"] = (
        products["wood"]
        .astype(str)
        .map({"ash": "North", "birch": "=East", "spruce": "=East", "cherry": "West"})
    )
    products.loc[products["wood"].eq("ash") & products["series"].eq("Alba"), "supplier"] = "South"
    events.to_csv(folder / "events.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)
    plan = products[products["window"].eq("arched") & products["supplier"].eq("North")].head(25)
    plan.assign(batch="B1").to_csv(folder / "plan.csv", index=False)
    plan.assign(batch="B1", wood=None).to_csv(folder / "blank.csv", index=False)
    return folder


@pytest.fixture
def ask(queuewatch, history, tmp_path):
    def run(command, *words):
        log = [history / "events.csv", "--products", history / "products.csv"] if command == "analyze" else []
        said = queuewatch(command, *log, *words, "--model", tmp_path / "model.json", "--json", "-")
        return json.loads(said.out) if said.status == 0 else said

    run("analyze")
    return run


def test_a_dismissal_survives_mining_again_and_can_be_undone(ask, history):
    (finding,) = ask("review")["findings"]
    ask("review", "--dismiss", finding["id"], "--note", "a trial run")
    (again,) = ask("analyze")["findings"]
    assert (again["id"], again["verdict"], again["note"]) == (finding["id"], "dismissed", "a trial run")
    assert not ask("flag", history / "plan.csv")["batches"][0]["flagged"]
    ask("review", "--undo", finding["id"])
    (batch,) = ask("flag", history / "plan.csv")["batches"]
    assert (batch["flagged"], batch["time_class"]) == (True, "high")


def test_only_an_accepted_rule_fills_a_blank_and_the_flag_says_so(ask, history):
    (rule,) = (
        one
        for one in ask("review")["rules"]
        if one["sentence"].startswith("If supplier is North then wood is ash")
    )
    (unsure,) = ask("flag", history / "blank.csv")["batches"]
    ask("review", "--accept", rule["id"])
    ask("analyze")
    (sure,) = ask("flag", history / "blank.csv")["batches"]
    assert (unsure["blank"], unsure["assumed"]) == (["wood"], [])
    assert (sure["blank"], sure["assumed"]) == (
        [],
        [{"attribute": "wood", "value": "ash", "rule": rule["id"]}],
    )
    assert sure["risk"] > 3 * unsure["risk"]


def test_a_longer_rule_comes_up_once_a_shorter_one_is_dismissed(ask):
    def about_ash():
        return [one for one in ask("review")["rules"] if one["consequent"][0]["values"] == ["ash"]]

    before = about_ash()
    assert {len(one["antecedent"]) for one in before} == {1}
    ask("review", "--dismiss", next(one["id"] for one in before if "North" in one["sentence"]))
    assert {len(one["antecedent"]) for one in about_ash()} == {1, 2}


def test_an_unknown_id_changes_nothing(ask):
    (finding,) = ask("review")["findings"]
    assert (
        "no finding or rule has the id 'x'" in ask("review", "--dismiss", finding["id"], "--accept", "x").err
    )
    assert ask("review")["findings"] == [finding]


def test_analyze_exports_the_contrast_dataset_and_mines_machines_together(ask, tmp_path):
    result = ask("analyze", "--contrast", tmp_path / "contrast.csv", "--together")
    table = pd.read_csv(tmp_path / "contrast.csv")
    jams = {(one["machine"], one["start"]) for one in result["surges"] if one["cause"] == "products"}
    assert set(zip(table["machine"], table["surge"], strict=True)) == jams
    assert "'=East" in set(table["supplier"])
    (pooled,) = result["findings_together"]
    assert (pooled["machine"], pooled["conditions"]) == ("all machines", result["findings"][0]["conditions"])
