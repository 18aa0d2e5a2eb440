import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from daemon.demo.doors import running_demo
from simulator.plant.doors import as_table, door_products

SLOWLY = 90_000  # ms, for what starts a process


@pytest.fixture(scope="module")
def demo():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("daemon.demo.stage.PORT", 0)
        with running_demo(lambda text, style: None) as story:
            story.result = story.play()
            yield story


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


def test_a_finding_is_dismissed_by_keyboard_and_flags_again_after_undo(demo, visit):
    flagging = next(batch for batch in demo.result["batches"][::-1] if batch["flagged"])
    id, plan = flagging["findings"][0], visit(demo.url, "/plan")
    links = plan.locator(f"a[href$='finding-{id}']")
    flagged = links.count()
    tab = visit(demo.url, f"/findings#finding-{id}")
    card = tab.locator(f"#finding-{id}")
    expect(card.locator(".chart .point").first).to_be_attached()

    card.get_by_label("Note").fill("A new <b>jig</b>")
    for key in ("Enter", "Tab", "Tab", "Enter"):  # the first must not accept it
        tab.keyboard.press(key)
    expect(card.locator(".badge")).to_have_text("Dismissed")
    expect(card.locator(".note")).to_have_text("A new <b>jig</b>")
    plan.reload()
    assert flagged > links.count() == 0

    tab.keyboard.press("Enter")
    expect(card.locator(".badge")).to_have_count(0)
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
    expect(tab.get_by_role("row").filter(has_text=plan["batch"].mode()[0])).to_contain_text("gluing")
    with tab.expect_download(timeout=SLOWLY) as download:
        tab.get_by_role("link", name="Download this order").click(timeout=SLOWLY)
    expect(tab.locator(".outlook .js-fill").first).to_be_attached(timeout=SLOWLY)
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
        "/findings",
        "/plan",
        "/status",
    ):
        assert tab.goto(path).ok
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path


def test_now_renews_itself_and_says_when_the_service_is_gone(demo, visit):
    tab = visit(demo.url)
    tab.clock.install()
    tab.reload()
    tab.route("**/*", lambda route: route.abort())
    tab.clock.fast_forward(11_000)
    expect(tab.get_by_role("alert")).to_contain_text("does not answer")

    tab.unroute("**/*")
    at = pd.Timestamp(demo.result["surges"][-1]["start"]).tz_localize(None)
    row = f"product,machine,start,end\nX1,oven,{at},{at + pd.Timedelta(minutes=1)}"
    assert tab.request.post("/api/v1/events", data=row).json()["accepted"] == 1
    tab.clock.fast_forward(11_000)
    expect(tab.locator(".tiles")).to_contain_text("oven")
    expect(tab.get_by_role("alert")).to_be_hidden()
    tab.faults = [fault for fault in tab.faults if "ERR_FAILED" not in fault]
