"""The files in tests/stored were written by releases. Add one for each new format; never write one again."""

import json
import lzma
from pathlib import Path

import pytest
from flow_line import flow_line

from simulator.plant.doors import as_table, door_products

STORED = Path(__file__).parents[2] / "stored"
ASH = [{"attribute": "wood", "values": ["ash"]}]


def stored(pattern):
    return pytest.mark.parametrize("file", sorted(STORED.glob(pattern)), ids=lambda file: file.name)


@stored("model-*.json.xz")
def test_a_released_model_keeps_its_finding_and_verdict_and_still_plans(file, queuewatch, tmp_path):
    model, plan = tmp_path / "model.json", tmp_path / "plan.csv"
    model.write_bytes(lzma.decompress(file.read_bytes()))
    as_table(door_products(40)).assign(wood="ash", batch="B1").to_csv(plan, index=False)

    def ask(*words):
        return json.loads(queuewatch(*words, "--model", model, "--json", "-").out)

    (finding,) = ask("review")["findings"]
    assert (finding["conditions"], finding["verdict"], finding["note"]) == (ASH, "accepted", "hard wood")
    assert [one["flagged"] for one in ask("flag", plan)["batches"]] == [True]
    assert ask("forecast", plan)["machines"][0]["machine"] == "milling"


def opened(file, rig):
    rig.service.close()
    for old in rig.service.store.path.parent.glob("queuewatch.db*"):
        old.unlink()
    rig.service.store.path.write_bytes(lzma.decompress(file.read_bytes()))
    rig._start()
    return rig


@stored("store-*.db.xz")
def test_a_released_store_opens_whole_and_is_mined_again(file, make_rig):
    rig = opened(file, make_rig())
    assert rig.get("status")["events"] == sum(one["visits"] for one in rig.get("machines")) == 9166
    assert rig.get("surges") and [one["batch"] for one in rig.get("flags")["batches"]] == ["B1"]
    (before,) = rig.get("findings")
    rig.mine()
    (after,) = rig.get("findings")
    assert (after["id"], after["conditions"], after["note"]) == (before["id"], ASH, "hard wood")


@stored("carriers-*.db.xz")
def test_a_released_store_s_carriers_corrections_plan_and_refused_file_are_taken_up(file, make_rig, tmp_path):
    """It holds these rows, the first corrected to drill; a plan with a proposal; and late.csv, refused."""
    rows = flow_line(30, lambda number: f"C{number % 100}", gap_s=300)
    (tmp_path / "late.csv").write_text(
        "product,machine,start,end\nX1,saw,04/03/2026 07:00,04/03/2026 07:01\n"
    )
    rig = opened(
        file, make_rig(sources=[{"kind": "folder", "path": str(tmp_path)}], reading={"date_order": "dmy"})
    )
    assert (rig.get("status")["events"], rig.machine("saw")["visits"]) == (1441, 359)
    assert rig.machine("saw")["peak_queue"] < 3  # it was 99
    assert rig.post("events", rows.assign(row_id=range(len(rows))))["replaced"] == 1
    assert (
        "N9" in rig.client.get("/api/v1/resequence.csv").text and rig.client.get("/plan").status_code == 200
    )
    assert rig.service.feed("folder").positions()["late.csv"]["faulty"]
    rig.service.jobs["source folder"].run()
    assert rig.machine("saw")["visits"] == 361
