import json

import pandas as pd
import pytest

from simulator.plant.doors import as_table, as_tables, door_products


@pytest.fixture(scope="module")
def folder(tmp_path_factory, doors):
    folder = tmp_path_factory.mktemp("doors")
    events, products = as_tables(doors)
    events.to_csv(folder / "events.csv", index=False)
    products.to_csv(folder / "products.csv", index=False)
    as_table(door_products(900, seed=5, first_number=50_000)).to_csv(folder / "plan.csv", index=False)
    return folder


def test_a_log_gives_findings_in_words_and_a_model_that_flags_a_plan(queuewatch, folder, tmp_path):
    model = tmp_path / "model.json"
    said = queuewatch(
        "analyze", folder / "events.csv", "--products", folder / "products.csv", "--model", model
    )
    assert said.status == 0
    assert "At milling, batches where wood is ash and window is arched take" in said.out
    batches = json.loads(queuewatch("flag", folder / "plan.csv", "--model", model, "--json", "-").out)[
        "batches"
    ]
    flagged = [one for one in batches if one["flagged"]]
    assert 0 < len(flagged) < len(batches) / 5
    assert flagged[0]["batch"] in queuewatch("flag", folder / "plan.csv", "--model", model).out


def test_options_override_the_settings_file(queuewatch, folder, tmp_path):
    (tmp_path / "plant.toml").write_text(
        'timezone = "Asia/Tokyo"\n[detection]\nthreshold = 30\nwindow = "2h"'
    )
    said = queuewatch(
        "analyze",
        folder / "events.csv",
        "--config",
        tmp_path / "plant.toml",
        "--threshold",
        25,
        "--json",
        "-",
    )
    result = json.loads(said.out)
    assert {(one["threshold"], one["window_s"]) for one in result["machines"]} == {(25, 7200)}
    assert result["surges"][0]["start"].endswith("+09:00")


def test_backtest_reports_both_methods(queuewatch, folder):
    said = queuewatch(
        "backtest", folder / "events.csv", "--products", folder / "products.csv", "--every", "2w"
    )
    assert all(word in said.out for word in ("default", "classic", "False alarms a week", "Accuracy"))


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--window", "soon"], "like 30s, 15m, 1h"),
        (["--threshold", "-3"], "greater than 0"),
        (["--timezone", "Mars/Base"], "Europe/Prague"),
        (["--column", "machine"], "ROLE=HEADER"),
        (["--machine", "miling"], "'milling'"),
        (["--machine", "milling", "--machine", "pakcing"], "'packing'"),
        (["--json", "no/such/folder.json"], "there is no folder"),
        (["--products", "absent.csv"], "absent.csv"),
    ],
)
def test_a_wrong_option_gets_one_message_and_status_two(queuewatch, folder, words, said):
    result = queuewatch("analyze", folder / "events.csv", *words)
    assert (result.status, result.out) == (2, "")
    assert said in result.err


def test_an_output_never_replaces_a_file_of_the_user(queuewatch, folder):
    before = (folder / "events.csv").read_bytes(), (folder / "plan.csv").read_bytes()
    assert queuewatch("analyze", folder / "events.csv", "--json", folder / "events.csv").status == 2
    assert queuewatch("analyze", folder / "events.csv", "--model", folder / "plan.csv").status == 2
    assert ((folder / "events.csv").read_bytes(), (folder / "plan.csv").read_bytes()) == before


def test_markup_and_control_codes_in_a_name_are_shown_as_text(queuewatch, tmp_path):
    (tmp_path / "log.csv").write_text(
        "product,machine,start,end\nD1,[bold]saw\x1b[2J,2025-05-05 08:00,2025-05-05 08:10\n"
    )
    said = queuewatch("analyze", tmp_path / "log.csv")
    assert "[bold]saw" in said.out and "\x1b" not in said.out


@pytest.mark.parametrize(("words", "flag"), [([], "--version"), (["analyze"], "--together")])
def test_help_shows_no_value_after_a_flag(queuewatch, words, flag):
    out = queuewatch(*words, "--help").out
    assert flag in out
    assert "bool" not in out


@pytest.mark.parametrize(("options", "peak"), [([], 1), (["--column", "quantity=Qty"], 40)])
def test_a_quantity_in_the_products_file_counts_only_when_named(queuewatch, tmp_path, options, peak):
    log, products = tmp_path / "log.csv", tmp_path / "products.csv"
    log.write_text("product,machine,arrival,start\nD1,saw,2025-05-05 08:00,2025-05-05 09:00\n")
    products.write_text("product,Qty\nD1,40\n")
    said = queuewatch("analyze", log, "--products", products, *options, "--json", "-")
    assert json.loads(said.out)["machines"][0]["peak_queue"] == peak


def test_only_one_output_may_be_standard_output(queuewatch, folder):
    said = queuewatch("analyze", folder / "events.csv", "--model", "-", "--json", "-")
    assert (said.status, said.out) == (2, "")


def test_utilisation_is_an_upper_bound_where_starts_are_not_recorded(queuewatch, folder, tmp_path):
    rows = pd.read_csv(folder / "events.csv", nrows=3_000)
    rows.drop(columns="start").to_csv(tmp_path / "ends.csv", index=False)
    said = queuewatch("analyze", tmp_path / "ends.csv").out
    assert "at most" in said and "upper bound" in " ".join(said.split())
