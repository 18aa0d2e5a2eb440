"""Names that hold markup stay text: in the report, on screen and paper, and on a guarded service."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from daemon.cli.app import app
from daemon.server.running import listen, serving
from daemon.service.learning.mining import adopt, mine_history
from daemon.settings import parse_settings
from simulator.reading import read_table

MACHINE = "<u>glue</u> & 'press' \"1\"/../?#%{x}"
ATTRIBUTE = "</script><u>width</u>"
VALUE = "<img src=x onerror=alert(1)>"
TOKEN = "correct horse + battery = staple"


@pytest.fixture(scope="module")
def tables(door_tables):
    rows, products = door_tables
    products = products.rename(columns={"width_mm": ATTRIBUTE})
    products = products.assign(
        wood=products["wood"].astype(str).replace("ash", VALUE), batch="<u>" + products["batch"].astype(str)
    )
    return rows.replace({"machine": {"gluing": MACHINE}}), products


@pytest.fixture(scope="module")
def address(tables, tmp_path_factory):
    folder, listener = tmp_path_factory.mktemp("guarded"), listen("127.0.0.1", 0)
    (folder / "token").write_text(TOKEN)
    server = {"listen": f"127.0.0.1:{listener.getsockname()[1]}", "token": {"file": "token"}}
    settings = parse_settings({"timezone": "UTC", "server": server}, folder)
    with serving(settings, listener) as service:
        for kind, table in zip(("products", "events"), tables[::-1], strict=True):
            service.feed().take(kind, read_table(table.to_csv(index=False).encode()))
        service.feed().skip(VALUE, ATTRIBUTE)
        mined = mine_history(service.store.path, settings)
        with service.store.writing() as tx:
            adopt(service.site, tx, mined)
        yield settings.server.url


def shows_as_text(tab, *texts):
    for text in texts:
        expect(tab.locator("main")).to_contain_text(text)
    if tab.locator(".chart").count():
        tab.locator(".chart").first.scroll_into_view_if_needed()
        expect(tab.locator(".chart .main-svg").first).to_be_attached()
    assert tab.locator("main u, main img, main script").count() == 0


def test_a_person_signs_in_and_sees_names_as_they_are(address, visit):
    tab = visit(address, "/findings")
    tab.get_by_label("Token").fill("a guess")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_have_text("That is not the token.")
    tab.get_by_label("Token").fill(TOKEN)
    tab.keyboard.press("Enter")
    shows_as_text(tab, f"At {MACHINE}, batches where {ATTRIBUTE} is", VALUE)
    tab.get_by_role("button", name="Accept").first.click()
    expect(tab.locator(".finding .badge")).to_have_text("Accepted")

    tab.route("**/advice", lambda route: None)  # left unanswered, as a simulation takes seconds
    tab.get_by_role("link", name="Overview").click()
    shows_as_text(tab, MACHINE)
    tab.goto("/orders?" + urlencode({"find": VALUE}))
    shows_as_text(tab, VALUE)
    tab.goto("/order?name=D100")
    shows_as_text(tab, MACHINE)
    tab.get_by_role("link", name="Status").click()
    shows_as_text(tab, VALUE, ATTRIBUTE)
    tab.get_by_role("link", name="Now").click()
    tab.get_by_role("link", name=MACHINE).click()
    shows_as_text(tab, MACHINE, "<u>B")
    assert MACHINE in tab.locator(".chart").get_attribute("aria-label")
    tab.locator("tbody a").first.click()
    shows_as_text(tab, MACHINE, ATTRIBUTE, "<u>B")

    tab.get_by_role("button", name="Sign out").click()
    tab.goto("/")
    expect(tab.locator("h1")).to_have_text("Sign in")


@pytest.fixture(scope="module")
def report(tables, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    for name, table in zip(("log.csv", "products.csv"), tables, strict=True):
        table.to_csv(folder / name, index=False)
    words = ["analyze", folder / "log.csv", "--products", folder / "products.csv"]
    app(list(map(str, [*words, "--report", folder / "report.html"])), standalone_mode=False)
    return (folder / "report.html").as_uri()


def test_the_report_draws_with_no_network_and_every_surge_opens(report, visit):
    tab = visit(report, offline=True)
    shows_as_text(tab, f"{MACHINE}, batches where {ATTRIBUTE} is", VALUE)
    expect(tab.locator("main > :nth-child(2) h2")).to_have_text(
        ["What holds the plant back", re.compile(".")]
    )
    expect(tab.locator(".simplex")).to_be_hidden()
    for chart in tab.locator(".fold .chart").all():
        marked = json.loads(chart.get_attribute("data-chart"))["surges"]["ids"]
        assert tab.evaluate("ids => ids.filter(id => !document.getElementById(`surge-${id}`))", marked) == []

    fold = tab.locator(".fold", has=tab.locator(".brief")).first
    fold.locator(".chart").scroll_into_view_if_needed()
    fold.locator(".point").first.wait_for()
    marks = sorted(fold.locator(".point").all(), key=lambda one: one.bounding_box()["y"])
    expect(tab.locator(".surge[open], .brief:visible")).to_have_count(0)
    marks[-1].click(force=True, delay=100)
    expect(fold.locator(".brief:visible")).to_contain_text("the queue grew by")
    tab.reload()  # or the second click would count as a double one
    fold.locator(".chart").scroll_into_view_if_needed()
    marks[0].click(force=True, delay=100)
    expect(tab.locator(".surge[open]")).to_contain_text(ATTRIBUTE)


def test_on_paper_every_chart_is_drawn_in_dark_ink_within_the_page(report, visit):
    tab = visit(report, color_scheme="dark", viewport={"width": 1900, "height": 1000})
    folded = tab.locator(".fold:not([open])").count()
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")  # as a browser does, while it shows the screen
    tab.emulate_media(media="print")
    tab.set_viewport_size({"width": 700, "height": 1000})
    assert tab.evaluate("document.documentElement.scrollWidth") == 700
    for chart in tab.locator(".chart").all():
        room, drawn = chart.bounding_box(), chart.locator(".main-svg").first.bounding_box()
        assert drawn == pytest.approx(room, abs=1) and drawn["height"] > 100
    expect(tab.locator(".fold .js-line").last).to_have_css("stroke", "rgb(70, 96, 127)")

    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    assert tab.locator(".fold:not([open])").count() == folded > 0
