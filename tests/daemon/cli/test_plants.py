import json

import pandas as pd
import pytest

STATES = ["--column", "state=Report Type", "--state", "S=setup", "--state", "B=down"]


def analyzed(queuewatch, *words):
    result = json.loads(queuewatch("analyze", *words, "--json", "-").out)
    return result, {one["machine"]: one for one in result["machines"]}


def totals(machines):
    return [sum(one[name] for one in machines.values()) for name in ("visits", "wait_s")]


@pytest.fixture(scope="module")
def log(shop, tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "log.csv"
    shop[0].to_csv(path, index=False)
    return path


def test_a_real_machine_shop_is_told_as_its_rows_have_it(queuewatch, public_data):
    result, machines = analyzed(queuewatch, public_data / "Production_Data.csv", *STATES)
    assert (result["rows"]["read"], result["products"], len(machines)) == (4543, 225, 31)
    assert totals(machines) == [2568, 277_377_660]
    hours = pd.DataFrame({name: one["time_s"] for name, one in machines.items() if one["time_s"]}).T / 3600
    assert hours[["setup", "down"]].sum().tolist() == pytest.approx([2424, 172], rel=0.04)
    busiest = (hours["run"] + hours["setup"]).nlargest(3).index
    assert [name[:9] for name in busiest] == ["Machine 4", "Machine 5", "Machine 6"]
    assert set(busiest) <= set(result["constraint_may_be"])
    check = machines["Quality Check 1"]
    assert check["waiting_s"]["closed"] > check["wait_s"] / 3 > 10 * check["waiting_s"]["stoppage"]
    assert "stoppage" not in {one["cause"] for one in result["surges"] if one["machine"] == check["machine"]}


def test_a_wafer_fab_needs_no_options(queuewatch, public_data):
    result, machines = analyzed(queuewatch, public_data / "fab.csv.gz")
    assert (len(machines), totals(machines)) == (106, [311_166, 948_445_683])
    assert result["constraint"].startswith("Litho_") and 0 < len(result["surges"]) <= 400
    assert {tuple(one["hours"]) for one in machines.values()} == {("Mon-Sun 00:00-24:00",)}


def test_the_summary_leads_with_the_constraint_and_the_lead_time(queuewatch, log):
    out = queuewatch("analyze", log).out
    headings = ["The constraint is hob", "Lead time", "Waiting", "Time account", "hob A and hob B", "Surges"]
    assert sorted(headings, key=out.index) == headings


def test_the_figures_are_sums_over_the_visit_table(queuewatch, log, tmp_path):
    _, machines = analyzed(queuewatch, log, "--visits", tmp_path / "visits.csv")
    visits = pd.read_csv(tmp_path / "visits.csv", parse_dates=["arrival", "start"])
    assert {"product", "machine", "operation", "previous_pool", "quantity", "operator"} <= set(visits)
    for name, own in visits.groupby("pool"):
        assert (own["start"] - own["arrival"]).dt.total_seconds().sum() == machines[name]["wait_s"]
        assert own["run_s"].sum() == pytest.approx(machines[name]["time_s"]["run"], rel=1e-4)
        for kind, seconds in machines[name]["waiting_s"].items():
            assert own[f"wait_{kind}_s"].sum() == pytest.approx(seconds, abs=30)


def test_pools_can_be_switched_off_and_a_machine_stands_for_its_pool(queuewatch, log):
    assert {"hob A", "hob B"} < set(analyzed(queuewatch, log, "--no-pools")[1])
    result, _ = analyzed(queuewatch, log, "--machine", "hob B", "--threshold", 3, "--window", "4h")
    assert {one["machine"] for one in result["surges"]} == {"hob"}


def test_the_hours_of_a_machine_can_be_set(queuewatch, log, tmp_path):
    settings = tmp_path / "plant.toml"
    settings.write_text(
        '[calendar.machines.check]\nshifts = ["Mon-Sat 06:00-18:00"]\nbreaks = ["12:00-12:30"]'
    )
    check = analyzed(queuewatch, log, "--config", settings)[1]["check"]
    assert check["hours"] == ["Mon-Sat 06:00-12:00", "Mon-Sat 12:30-18:00"]
    settings.write_text('[calendar.machines.chekc]\nshifts = ["Mon-Sat 06:00-18:00"]')
    assert "nearest names are 'check'" in queuewatch("analyze", log, "--config", settings).err


def test_init_proposes_a_state_column_that_works_once_it_is_uncommented(queuewatch, public_data, tmp_path):
    log, settings = public_data / "Production_Data.csv", tmp_path / "plant.toml"
    queuewatch("init", log, "--out", settings, "--timezone", "UTC")
    text = settings.read_text()
    for line in ('state = "Report Type"', '"S" = "setup"', '"B" = "down"'):
        assert f"# {line}" in text
        text = text.replace(f"# {line}", line)
    settings.write_text(text)
    assert analyzed(queuewatch, log, "--config", settings)[1] == analyzed(queuewatch, log, *STATES)[1]


def test_a_state_that_is_none_of_the_three_is_refused(queuewatch, log):
    said = queuewatch("analyze", log, "--state", "S=rest")
    assert said.status == 2 and "VALUE=setup" in said.err
