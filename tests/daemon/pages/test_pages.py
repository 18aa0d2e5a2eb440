"""What the pages say, without a browser."""

import json
import re
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest

from daemon.documents.forecasts import LiveForecast, ValidationDocument, forecast_document
from daemon.web.sessions import cookie_name, new_session
from simulator.model.validation import Validation
from simulator.plant.doors import as_table, door_products
from simulator.plant.forecast import forecast
from simulator.plant.prospects import Prospects

TOKEN = "0123456789abcdef"
HTML = {"accept": "text/html"}


def text(answer):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", answer.text)).split())


def chart(answer):
    return json.loads(re.search(r"data-chart='([^']*)'", answer.text)[1])


def waiting(machine, count, since, minutes):
    """Rows of products that arrive together, and all start some minutes later."""
    start = pd.Timestamp(since) + pd.Timedelta(minutes=minutes)
    names = [f"{machine} {since} {number}" for number in range(count)]
    times = {"arrival": since, "start": start, "end": start + pd.Timedelta(minutes=1)}
    return pd.DataFrame({"product": names, "machine": machine, **times})


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        ("/", "Drop an export here"),
        ("/findings", "Send one first"),
        ("/overview", "Send one first"),
        ("/orders", "Send one first"),
        ("/plan", "Upload a plan"),
        ("/status", "Add one to the settings under [[alerts.hooks]]"),
    ],
)
def test_a_page_with_nothing_to_show_says_what_to_do(make_rig, path, advice):
    answer = make_rig().client.get(path)
    assert advice in text(answer)
    assert "script-src 'self';" in answer.headers["content-security-policy"]
    assert "unsafe" not in answer.headers["content-security-policy"]


def test_a_peak_of_one_minute_survives_the_thinning_of_two_years(make_rig):
    rig = make_rig(detection={"threshold": 20})
    days = pd.date_range("2024-06-01 08:00", "2026-05-31 08:00", freq="30D")
    rig.post(
        "events",
        pd.concat([*(waiting("saw", 3, day, 30) for day in days), waiting("saw", 77, "2025-03-07 09:13", 1)]),
    )
    answer = rig.client.get("/machine", params={"name": "saw", "last": "all"})
    drawn = chart(answer)
    assert max(drawn["peaks"]) == 77
    assert drawn["surges"]["tops"] == [77]
    peak_at = drawn["times"][np.argmax(drawn["peaks"])]
    assert 0 <= pd.Timestamp("2025-03-07 09:13").timestamp() - peak_at < 86400
    assert "Peak queue 77" in text(answer)


def test_charts_and_zoom_are_in_the_plants_time(make_rig):
    rig = make_rig(timezone="Europe/Prague", detection={"threshold": 20})
    rig.post(
        "events",
        pd.concat([waiting("saw", 1, "2026-05-28 09:00", 1), waiting("saw", 30, "2026-05-29 09:00", 90)]),
    )
    answer = rig.client.get("/machine?name=saw&since=2026-05-29T08:00&until=2026-05-29T10:00")
    assert list(pd.to_datetime(chart(answer)["times"], unit="s").strftime("%H:%M")) == [
        "08:00",
        "09:00",
        "10:00",
    ]
    assert "Fri 29 May, 09:00" in text(answer)


def test_now_puts_the_worst_first_and_owns_up_to_old_data(make_rig):
    rig = make_rig(detection={"threshold": 20})
    queues = [("a drill", 2, "23:50"), ("b press", 50, "21:00"), ("c saw", 15, "23:50")]
    rows = pd.concat(waiting(name, count, f"2026-05-31 {at}", 0) for name, count, at in queues)
    rig.post("events", rows.assign(start=None, end=None))
    said = text(rig.client.get("/"))
    assert re.findall(r"(\w+) (\w+) (?:Stoppage )?(\d+) waiting", said) == [
        ("press", "Jammed", "50"),
        ("saw", "Growing", "15"),
        ("drill", "Calm", "2"),
    ]
    assert "Jam at b press Live" in said
    rig.now += 5 * 86400
    assert "Last known: Jam at b press Out of date" in text(rig.client.get("/"))


@pytest.mark.parametrize(
    ("path", "status", "said"),
    [
        ("/machine?name=oven", 404, "There is no machine 'oven'"),
        ("/machine?name=saw&since=soon", 400, "'soon' is not a time like"),
        ("/machine?name=saw&last=decade", 400, "is not one of day, week"),
        ("/machine?name=saw&since=2031-01-01&until=1999-01-01", 400, "and so not after it begins"),
        ("/order?name=D9", 404, "There is no order 'D9'"),
        ("/surges/" + "9" * 30, 404, "There is no such surge"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(make_rig, path, status, said):
    rig = make_rig()
    rig.post("events", waiting("saw", 1, "2026-05-29 09:00", 5))
    answer = rig.client.get(path)
    assert (answer.status_code, said in text(answer)) == (status, True)


@pytest.fixture
def guarded(make_rig, monkeypatch):
    monkeypatch.setenv("TOKEN", TOKEN)
    client = make_rig(server={"token": {"env": "TOKEN"}}).client
    client.follow_redirects = False
    return client


def test_without_the_token_only_the_sign_in_page_is_shown(guarded):
    for path in ("/", "/findings", "/surges/1", "/api/v1/machines", "/metrics"):
        assert guarded.get(path).status_code == 401
    assert guarded.get("/surges/1", headers=HTML).headers["location"] == "../sign-in?next=surges%2F1"
    assert guarded.get("/sign-in").status_code == guarded.get("/assets/base.css").status_code == 200
    assert guarded.get("/assets/..%2Fassets.py").status_code == 404
    assert guarded.post("/sign-in", content=b"x" * 10_000).status_code == 413


@pytest.mark.parametrize(
    ("next", "goes"), [("machine?name=a+b", "./machine?name=a+b"), ("//example.org", "./")]
)
def test_signing_in_leads_back_to_own_pages_only(guarded, next, goes):
    answer = guarded.post("/sign-in", params={"next": next}, data={"token": TOKEN})
    cookie = answer.headers["set-cookie"]
    assert answer.headers["location"] == goes
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert guarded.get("/api/v1/machines").status_code == 200
    assert guarded.post("/api/v1/mine", headers={"origin": "http://localhost:8000"}).status_code == 403


def test_a_cookie_that_is_old_forged_or_of_another_token_opens_nothing(guarded):
    old, future = new_session(TOKEN, now=0), 4e9
    for cookie in (old, f"{future:.0f}.{old.partition('.')[2]}", new_session(TOKEN + "x", future), TOKEN, ""):
        assert guarded.get("/", headers={"cookie": f"{cookie_name(TOKEN)}={cookie}"}).status_code == 401


def test_the_plan_page_calls_no_plan_safe_that_it_cannot_judge(make_rig, doors_analysis):
    def page_of(products, model):
        rig = make_rig()
        rig.post("plan", as_table(products))
        document = forecast_document(Prospects(forecast(door_products(60, seed=2), model)), "UTC")
        with rig.service.store.writing() as tx:
            rig.service.site.learn(tx, model)
            tx.state.forecast = LiveForecast.of(document, made_at=document.start)
        return rig.client.get("/plan")

    model, products = doors_analysis.model, door_products(60, seed=2)
    assert "badge good" in page_of(products, model).text
    unknown = page_of(replace(products, attributes=products.attributes.drop(columns="width_mm")), model)
    assert "badge good" not in unknown.text and "Chance not known" in text(unknown)


def test_a_forecast_from_a_model_that_fits_badly_raises_no_alarm(make_rig, doors_analysis):
    rig, products = make_rig(), door_products(60)
    products.attributes["width_mm"] = 1235.0
    rig.post("plan", as_table(products))
    document = forecast_document(Prospects(forecast(products, doors_analysis.model)), "UTC")
    checked = Validation(days=5, products=100, peak_error=0.1, lead_time_error=0.1, queue_errors={})
    for fit, warned in (("good", False), ("poor", True)):
        with rig.service.store.writing() as tx:
            rig.service.site.learn(tx, doors_analysis.model)
            tx.state.forecast = LiveForecast.of(
                document, made_at=document.start, trust=ValidationDocument.of(checked, fit=fit)
            )
        page = rig.client.get("/plan").text
        assert ("Do not plan by these figures" in page, "badge bad" in page) == (warned, not warned)
        assert ("chance of a surge" in page.partition("<details><summary>What the simulation")[0]) != warned
