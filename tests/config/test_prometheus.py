import json
import re
import subprocess
from types import SimpleNamespace

import httpx
import pyarrow as pa
import pytest
from connected import JAM_SETTINGS, jam, post
from manual import names, table_rows
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families
from servers import CONFIG, eventually, free_port

from daemon.metrics import make_registry
from daemon.server.running import serving
from daemon.settings import parse_settings
from simulator.plant.doors import as_table, as_tables, door_log, door_products
from simulator.reading import Table

RULES = (CONFIG / "prometheus/rules.yml").read_text()
DASHBOARD = json.loads((CONFIG / "grafana/dashboard.json").read_text())
ODD_NAME = 'Lis "č. 2" \\ {a="b"}'


@pytest.fixture
def promtool(program):
    def run(*words, text=None):
        ran = subprocess.run([program("promtool"), *words], input=text, text=True, capture_output=True)
        assert ran.returncode == 0, ran.stdout + ran.stderr

    return run


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    """A running service with findings, a plan, and a hook."""
    port, folder = free_port(), tmp_path_factory.mktemp("mined")
    hook = {"kind": "command", "command": ["true"]}
    document = {"timezone": "UTC", "server": {"listen": f"127.0.0.1:{port}"}, "alerts": {"hooks": [hook]}}
    events, products = as_tables(door_log(days=8, seed=1))
    with serving(parse_settings(document, folder)) as service:

        def take(kind, frame):
            service.feed().take(kind, Table.from_arrow(pa.table(frame), kind))

        take("products", products)
        take("events", events)
        service.miner.mine()
        take("plan", as_table(door_products(1500, first_number=10**6)))
        service.forecaster.forecast()
        eventually(lambda: service.jobs["watch"].runs)
        text = httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text
        yield SimpleNamespace(port=port, text=text, names=set(re.findall(r"^queuewatch_\w+", text, re.M)))


def samples(service):
    text = generate_latest(make_registry(service)).decode()
    found = (one for family in text_string_to_metric_families(text) for one in family.samples)
    return {(one.name.removeprefix("queuewatch_"), *one.labels.values()): one.value for one in found}


def test_the_scrape_file_is_valid_and_every_rule_passes_its_cases(promtool):
    promtool("check", "config", CONFIG / "prometheus/prometheus.yml")
    promtool("test", "rules", cases := CONFIG / "prometheus/rules.test.yml")
    assert set(re.findall(r"alert: (\w+)", RULES)) == set(re.findall(r"alertname: (\w+)", cases.read_text()))


def test_metrics_follow_a_jam_and_their_counters_outlive_a_restart(connect, promtool):
    piling_up, draining = jam(ODD_NAME)
    post(service := connect(), piling_up)
    promtool("check", "metrics", text=generate_latest(make_registry(service)).decode())
    during = samples(service)
    post(service, draining)
    after = samples(connect())
    for name, values in {
        "jammed": (1, 0),
        "queue_products": (30, 0),
        "queue_growth_products": (30, 0),
    }.items():
        assert (during[name, ODD_NAME], after[name, ODD_NAME]) == values
    assert after["surge_threshold_products", ODD_NAME] == JAM_SETTINGS["detection"]["threshold"]
    assert during["queue_work_seconds", ODD_NAME] == pytest.approx(30 * 60, rel=0.1)
    assert sum(value for key, value in after.items() if key[0] == "surges_total") == 1
    assert after["alerts_total", "surge.started"] == after["alerts_total", "surge.ended"] == 1


def test_a_jam_in_old_history_fires_no_rule(connect):
    post(service := connect(alerts={}), jam()[0])
    found = samples(service)
    assert (found["queue_products", "press"], found["jammed", "press"]) == (30, 0)


def test_metrics_pass_promtool_and_are_those_that_the_rules_name(mined, promtool):
    promtool("check", "metrics", text=mined.text)
    assert set(re.findall(r"queuewatch_\w+", RULES)) <= mined.names


def test_the_manual_has_every_metric_with_its_labels_and_no_other(mined):
    rows = table_rows("metrics.md", "Metric")
    documented = {
        name: set(row["Labels"].replace(",", "").split()) for row in rows for name in names(row["Metric"])
    }
    served = (one for family in text_string_to_metric_families(mined.text) for one in family.samples)
    assert documented == {one.name: set(one.labels) for one in served if one.name in mined.names}


def test_every_query_of_the_dashboard_gets_data(mined, prometheus):
    server = prometheus(mined.port)
    variables = {"$instance": f"127.0.0.1:{mined.port}", "$machine": ".*", "$__rate_interval": "1m"}

    def values(query):
        answer = server.get("/api/v1/query", query=re.sub(r"\$\w+", lambda name: variables[name[0]], query))
        return [(one["metric"], float(one["value"][1])) for one in answer.json()["data"]["result"]]

    eventually(lambda: values("count_over_time(queuewatch_build_info[1m]) > 2"))
    for variable in DASHBOARD["templating"]["list"][1:]:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert values(selector)[0][0][label]
    highest = {}
    for panel in DASHBOARD["panels"]:
        for target in panel.get("targets", ()):
            found = values(target["expr"])
            assert found, target["expr"]
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(found[0][0])
            highest[panel["title"]] = max(value for _, value in found)
    assert highest["Constraint"] == 1 and highest["Where lead time goes"] > 60
    assert 0 < highest["Most waiting"] < 1 and 0 < highest["Busiest machines"] < 1
    assert highest["Surges by cause"] and highest["What jams the machines"]
    assert highest["Flagged batches to come"] and highest["Extra work to come"]
