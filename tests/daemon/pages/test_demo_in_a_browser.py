import io
import re
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

from daemon.demo.doors import running_demo
from simulator.plant.doors import as_table, door_products


@pytest.fixture(scope="module")
def demo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("daemon.demo.stage.PORT", 0)
        with running_demo(lambda text, style: None) as story:
            story.result = story.play()
            yield story


@contextmanager
def findings_dismissed(tab):
    found = tab.request.get("/api/v1/findings").json()
    verdicts = [f"/api/v1/verdicts/{one['id']}" for one in found["findings"] + found["slowdowns"]]
    assert all(tab.request.put(one, data={"verdict": "dismissed"}).ok for one in verdicts)
    yield
    assert all(tab.request.delete(one).ok for one in verdicts)


def test_a_jam_leads_to_its_machine_and_a_surge_to_its_products(demo, visit):
    worst = max(demo.result["machines"], key=lambda machine: machine["queue"] or 0)
    tab = visit(demo.url)
    expect(tab.locator("h1")).to_contain_text("Jam")
    expect(tab.locator(".heading .badge")).to_have_text("Live")
    expect(tab.locator(".tile").first).to_contain_class("bad")
    tile = tab.locator(".tile", has_text=worst["machine"])
    expect(tile.locator(".level")).to_have_text(f"{worst['queue']} waiting")

    tile.get_by_role("link", name=worst["machine"]).click()
    tab.locator(".chart .main-svg").first.wait_for()
    tab.get_by_role("link", name="All").press("Enter")
    own = [surge for surge in demo.result["surges"] if surge["machine"] == worst["machine"]]
    expect(tab.locator(".chart .point")).to_have_count(len(own))
    expect(tab.get_by_role("link", name="All")).to_be_focused()

    box = tab.locator(".chart").bounding_box()
    tab.mouse.move(box["x"] + 0.35 * box["width"], box["y"] + 20)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 0.55 * box["width"], box["y"] + 20, steps=3)
    tab.mouse.up()
    expect(tab.locator(".choices [aria-current]")).to_have_count(0)
    expect(tab.locator(".chart .point").first).to_be_attached()
    assert 0 < tab.locator(".chart .point").count() < len(own) / 2

    tab.locator(".chart .point").first.click(force=True, delay=100)
    expect(tab.locator("h1")).to_contain_text("Surge of")
    tab.locator("td summary").first.click()
    expect(tab.locator("td details").first).to_contain_text("D")


def test_the_overview_names_the_constraint_and_remedies(demo, visit):
    tab = visit(demo.url, "/overview")
    constraint = tab.request.get("/api/v1/overview").json()["constraint"]
    expect(tab.locator("#constraint")).to_contain_text(f"The constraint is {constraint}")
    expect(tab.locator("#accounts tbody tr")).to_have_count(len(demo.result["machines"]))
    expect(tab.locator("#advice")).to_contain_text("What would help most")
    best = tab.request.post("/api/v1/advice").json()["remedies"][0]
    expect(tab.locator("#advice li").first).to_contain_text(best["action"])
    expect(tab.locator("#advice li").first).to_be_in_viewport()


def test_a_finding_is_dismissed_by_keyboard_and_flags_again_after_undo(demo, visit):
    flagging = next(batch for batch in demo.result["batches"][::-1] if batch["flagged"])
    id, plan = flagging["findings"][0], visit(demo.url, "/plan")
    links = plan.locator(f"a[href$='finding-{id}']")
    flagged = links.count()
    tab = visit(demo.url, f"/findings#finding-{id}")
    card = tab.locator(f"#finding-{id}")
    expect(card.locator(".chart .point").first).to_be_attached()

    expect(tab.locator(".glossary")).to_contain_text("Sudden growth of the queue")

    def write(note, *keys):
        card.get_by_label("Note").fill(note)
        for key in keys:
            tab.keyboard.press(key)
        expect(card.locator(".note")).to_have_text(note)
        expect(tab.locator("[aria-busy]")).to_have_count(0)

    write("Ask the foreman", "Enter")
    expect(card.locator(".badge")).to_have_count(0)
    write("A new <b>jig</b>", "Tab", "Tab", "Tab", "Enter")
    write("A new <b>jig</b> since May", "Enter")
    expect(card.locator(".badge")).to_have_text("Dismissed")
    plan.reload()
    assert flagged > links.count() == 0
    expect(plan.locator("main")).to_contain_text("1 dismissed finding flags nothing, but the forecast")

    card.get_by_role("button", name="Undo").press("Enter")
    expect(card.locator(".badge")).to_have_count(0)
    tab.reload()
    expect(card.get_by_label("Note")).to_have_value("A new <b>jig</b> since May")
    plan.reload()
    assert links.count() == flagged


def test_a_plan_is_uploaded_forecast_put_in_order_and_downloaded(demo, visit):
    plan = as_table(door_products(150, seed=3, first_number=900_000)).assign(remark="=1+1")
    plan.loc[plan["batch"] == plan["batch"].mode()[0], "width_mm"] = 1235
    tab = visit(demo.url, "/plan")

    def upload(content):
        tab.get_by_label("A plan file").set_input_files({"name": "a.csv", "mimeType": "", "buffer": content})
        tab.get_by_role("button", name="Upload plan").click()

    upload(b"product,wood\n")
    expect(tab.locator("#upload output")).to_contain_text("no rows")
    assert "400" in tab.faults.pop()

    upload(plan.to_csv(index=False).encode())
    expect(tab.locator(".heading")).to_contain_text("150 products")
    expect(flag := tab.locator(".flags li", has_text=plan["batch"].mode()[0])).to_contain_text("jam gluing")
    expect(flag).to_contain_text("Among the batches where width_mm is at least")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download this order").click()
    expect(tab.locator(".outlook .js-fill").first).to_be_attached()
    expect(flag).to_contain_text(re.compile(r"The forecast has its jam about \w+ \d+ \w+, \d\d:\d\d"))
    expect(tab.locator(".outlook", has_text="gluing")).to_contain_text(
        f"behind {plan['batch'].mode()[0]} (among"
    )
    with findings_dismissed(tab):
        tab.reload()
        expect(tab.locator(".flags")).to_have_count(0)
        expect(tab.locator(".banner", has_text="The forecast expects a jam")).to_contain_text("gluing")
        expect(tab.locator(".outlook", has_text="gluing")).to_contain_text("among the batches where width_mm")
    ordered = pd.read_csv(io.BytesIO(download.value.path().read_bytes()))
    assert sorted(ordered["product"]) == sorted(plan["product"])
    assert list(ordered["product"]) != list(plan["product"])
    assert set(ordered["remark"]) == {"'=1+1"}


def test_every_page_fits_a_phone_in_the_dark(demo, visit):
    tab = visit(demo.url, viewport={"width": 360, "height": 740}, has_touch=True, color_scheme="dark")
    assert tab.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 27)"
    for path in (
        "/",
        "/machine?name=gluing",
        f"/surges/{demo.result['surges'][0]['id']}",
        "/overview",
        "/orders",
        "/order?name=D100",
        "/findings",
        "/plan",
        "/status",
    ):
        for width in (360, 320):  # the second leaves room for a wider font than this computer has
            tab.set_viewport_size({"width": width, "height": 740})
            assert tab.goto(path).ok
            assert tab.evaluate("document.documentElement.scrollWidth") == width, path


def test_now_renews_itself_and_says_when_the_service_is_gone(demo, visit):
    tab = visit(demo.url, viewport={"width": 360, "height": 400})
    tab.clock.install()
    tab.reload()
    tab.route("**/*", lambda route: route.abort())
    tab.clock.fast_forward(11_000)
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")
    expect(tab.locator(".heading .badge")).to_be_hidden()
    expect(tab.locator("h1")).to_have_accessible_name(re.compile("^Last known: Jam"))
    tab.locator(".tile").last.scroll_into_view_if_needed()
    expect(tab.get_by_role("alert")).to_be_in_viewport(ratio=1)

    tab.unroute("**/*")
    at = pd.Timestamp(demo.result["surges"][-1]["start"]).tz_localize(None)
    row = f"product,machine,start,end\nX1,oven,{at},{at + pd.Timedelta(minutes=1)}"
    assert tab.request.post("/api/v1/events", data=row).json()["accepted"] == 1
    tab.clock.fast_forward(11_000)
    expect(tab.locator(".tiles")).to_contain_text("oven")
    expect(tab.get_by_role("alert")).to_be_hidden()
    tab.faults = [fault for fault in tab.faults if "ERR_FAILED" not in fault]
