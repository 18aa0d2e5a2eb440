"""Every answer of the API is held to the OpenAPI document that the service itself serves."""

import pandas as pd
from jsonschema import Draft202012Validator

FILES = {("get", "/model"), ("get", "/resequence.csv"), ("get", "/export.xlsx"), ("get", "/rejections.csv")}


def test_every_route_answers_as_described(make_rig, door_tables, monkeypatch):
    for module in ("mining", "forecasting", "comparing", "advising"):
        monkeypatch.setattr(f"daemon.service.learning.{module}.run_apart", lambda work, *_: work())
    rig, (rows, products) = make_rig(alerts={"since": "2026-03-01T00:00"}), door_tables
    rows = rows[rows["end"] < pd.Timestamp("2026-03-10")]
    made = products["product"].isin(rows["product"])
    described = rig.client.get("/openapi.json").json()
    asked = set()

    def ask(method, path, status="200", id="", **request):
        answer = rig.client.request(method, "/api/v1" + path.format(id=id), **request)
        assert str(answer.status_code)[0] == status[0], answer.text
        promised = described["paths"]["/api/v1" + path][method]["responses"][status]
        schema = promised["content"]["application/json"]["schema"]
        assert "$ref" in schema
        Draft202012Validator(schema | {"components": described["components"]}).validate(answer.json())
        asked.add((method, path))
        return answer.json()

    ask("post", "/products", content=products[made].to_csv(index=False))
    assert ask("post", "/events", content=rows.to_csv(index=False) + "D0,saw,soon,\n")["rejections"]
    finding = ask("post", "/mine")["findings"][0]["id"]
    plan = products[~made][:60].assign(wood="ash", window="arched")
    assert ask("post", "/plan", content=plan.to_csv(index=False))["batches"]
    assert ask("post", "/forecast", params={"add_server": "milling"})["before"]
    assert ask("post", "/forecast")["products"]
    ask("post", "/resequence")
    ask("post", "/advice")
    assert ask("get", "/surges/{id}", id=ask("get", "/surges")["surges"][0]["id"])["batches"]
    assert ask("get", "/flags")["batches"] and ask("get", "/queue", params={"machine": "milling"})["peaks"]
    assert ask("get", "/compare", params={"at": "2026-03-05"})["comparisons"]
    for path in ("/findings", "/machines", "/overview", "/status", "/journal", "/forecast", "/rules"):
        ask("get", path)
    ask("put", "/verdicts/{id}", id=finding, json={"verdict": "accepted"})
    ask("delete", "/verdicts/{id}", id=finding)
    ask("post", "/plan", content=plan[:30].to_csv(index=False))
    ask("post", "/plan/back")
    ask("get", "/queue", "4XX")
    assert asked | FILES == {
        (method, path.removeprefix("/api/v1"))
        for path, methods in described["paths"].items()
        for method in methods
        if path.startswith("/api/")
    }
    assert described["components"]["schemas"]["FindingDocument"]["additionalProperties"] is False
