"""The files in tests/stored were written by releases. Add one for each new format; never write one again."""

import json
import lzma
from pathlib import Path

import pytest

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


@stored("store-*.db.xz")
def test_a_released_store_opens_whole_and_is_mined_again(file, make_rig):
    rig = make_rig()
    rig.service.close()
    for old in rig.service.store.path.parent.glob("queuewatch.db*"):
        old.unlink()
    rig.service.store.path.write_bytes(lzma.decompress(file.read_bytes()))
    rig._start()
    assert rig.get("status")["events"] == sum(one["visits"] for one in rig.get("machines")) == 9166
    assert rig.get("surges") and [one["batch"] for one in rig.get("flags")["batches"]] == ["B1"]
    (before,) = rig.get("findings")
    rig.mine()
    (after,) = rig.get("findings")
    assert (after["id"], after["conditions"], after["note"]) == (before["id"], ASH, "hard wood")
