import json
import shutil

import pytest

from daemon.server.running import listen, serving
from daemon.service.learning.mining import adopt, mine_history
from daemon.settings import load_settings
from daemon.store import back_up
from daemon.store.database import FILE
from simulator.plant.doors import as_table, door_products


@pytest.fixture
def rig(make_rig, door_tables, tmp_path_factory):
    """A mined door line, in which only ash doors have the grade "hard": a rule to review."""
    rig, (rows, products) = make_rig(), door_tables
    kept = tmp_path_factory.getbasetemp() / "graded doors"
    if not kept.exists():
        rig.post("products", graded(products))
        rig.post("events", rows)
        rig.mine()
        kept.mkdir()
        back_up(rig.folder / "data", kept / FILE)
    else:
        rig.restart(data_dir=str(shutil.copytree(kept, rig.folder / "copy")))
    return rig


def graded(products):
    hard = products["wood"].eq("ash") & products["handle"].eq("knob")
    return products.assign(grade=hard.map({True: "hard", False: "soft"}))


def plan(first_number, **attributes):
    usual = {"width_mm": 860, "wood": "birch", "shade": "sand", "batch": f"P{first_number}"}
    return graded(as_table(door_products(25, first_number=first_number)).assign(**usual)).assign(**attributes)


def give(rig, id, verdict, note=""):
    assert rig.client.put(f"/api/v1/verdicts/{id}", json={"verdict": verdict, "note": note}).is_success


def verdicts(rig):
    documents = rig.get("findings") + rig.get("rules")
    return {one["id"]: (one["verdict"], one["note"]) for one in documents if one["verdict"]}


def test_a_dismissed_finding_flags_and_announces_nothing_until_undone(rig):
    (batch,) = rig.post("plan", plan(900_000, width_mm=1235))["batches"]
    (id,) = batch["findings"]
    give(rig, id, "dismissed", "a trial")
    assert rig.get("flags")["batches"] == []
    assert not rig.post("plan", plan(910_000, width_mm=1235))["batches"][0]["flagged"]
    assert [alert.data["batch"] for alert in rig.alerts("batch")] == ["P900000"]

    taken_back = rig.client.delete(f"/api/v1/verdicts/{id}").json()
    assert taken_back == {"id": id, "verdict": None, "note": "a trial"}
    assert "P910000" in [one["batch"] for one in rig.get("flags")["batches"]]
    assert [alert.data["batch"] for alert in rig.alerts("batch")] == ["P900000", "P910000"]


def test_verdicts_survive_a_mining_run_under_way_and_a_restart(rig):
    finding, other = (one["id"] for one in rig.get("findings")[:2])
    rule = next(
        one["id"] for one in rig.get("rules") if one["sentence"].startswith("If grade is hard then wood")
    )
    give(rig, other, "accepted")
    rig.restart(reading={"exclude": ["grade"]})  # so the run will not propose that rule again
    mined = mine_history(rig.service.store.path, rig.service.settings)
    give(rig, finding, "dismissed", "new jig")
    give(rig, rule, "accepted", "by design")
    rig.client.delete(f"/api/v1/verdicts/{other}")
    with rig.service.store.writing() as tx:
        adopt(rig.service.site, tx, mined)
    rig.restart()
    assert verdicts(rig) == {finding: ("dismissed", "new jig"), rule: ("accepted", "by design")}


def test_an_accepted_rule_fills_a_blank_and_wrong_verdicts_are_refused(rig):
    blank = plan(900_000, wood=None, grade="hard", window="arched")
    assert rig.post("plan", blank)["batches"][0]["blank"] == ["wood"]
    rule = next(
        one["id"] for one in rig.get("rules") if one["sentence"].startswith("If grade is hard then wood")
    )
    give(rig, rule, "accepted")
    (flag,) = rig.get("flags")["batches"]
    assert flag["assumed"] == [{"attribute": "wood", "value": "ash", "rule": rule}]
    assert "wood is taken as ash" in rig.client.get("/plan").text
    assert f'id="verdict-{rule}"' in rig.client.get("/findings").text

    for id, body, status in [
        ("nothing", '{"verdict": "accepted"}', 404),
        (rule, '{"verdict": "maybe"}', 400),
        (rule, "{}", 400),
        (rule, json.dumps({"verdict": "dismissed", "note": "x" * 1001}), 400),
        (rule, "[" * 10_000, 400),
    ]:
        assert rig.client.put(f"/api/v1/verdicts/{id}", content=body).status_code == status
    assert verdicts(rig) == {rule: ("accepted", "")}


def test_review_works_on_a_running_service(rig, queuewatch, tmp_path, monkeypatch):
    id, config = rig.get("findings")[0]["id"], tmp_path / "settings.toml"
    rig.service.close()
    listener = listen("127.0.0.1", 0)
    monkeypatch.setenv("TOKEN", "0123456789abcdef")
    config.write_text(f"""
        timezone = "UTC"
        data_dir = '{rig.service.settings.data_dir}'
        server = {{ listen = "127.0.0.1:{listener.getsockname()[1]}", token = {{ env = "TOKEN" }} }}
    """)
    with serving(load_settings(config), listener):
        assert queuewatch("review", "--config", config, "--dismiss", id, "--accept", "typo").status == 2
        assert "dismissed" not in queuewatch("review", "--config", config).out
        assert queuewatch("review", "--config", config, "--dismiss", id, "--note", "new jig").status == 0
        listed = json.loads(queuewatch("review", "--config", config, "--json", "-").out)["findings"][0]
        assert (listed["verdict"], listed["note"]) == ("dismissed", "new jig")
    assert "no service answers" in queuewatch("review", "--config", config).err
