"""Names that hold markup stay text: in the report, and on the pages of a service that has a token."""

import pytest
from playwright.sync_api import expect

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
    assert "403" in tab.faults.pop()
    tab.get_by_label("Token").fill(TOKEN)
    tab.keyboard.press("Enter")
    shows_as_text(tab, f"At {MACHINE}, batches where {ATTRIBUTE} is", VALUE)
    tab.get_by_role("button", name="Accept").first.click()
    expect(tab.locator(".finding .badge")).to_have_text("Accepted")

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


def test_the_report_draws_with_no_network_and_a_surge_opens(tables, queuewatch, tmp_path, visit):
    for name, table in zip(("log.csv", "products.csv"), tables, strict=True):
        table.to_csv(tmp_path / name, index=False)
    report = tmp_path / "report.html"
    assert (
        queuewatch(
            "analyze", tmp_path / "log.csv", "--products", tmp_path / "products.csv", "--report", report
        ).status
        == 0
    )
    tab = visit(report.as_uri(), offline=True)
    shows_as_text(tab, f"{MACHINE}, batches where {ATTRIBUTE} is", VALUE)

    chart = tab.locator(".fold .chart").first
    chart.scroll_into_view_if_needed()
    expect(tab.locator(".surge[open]")).to_have_count(0)
    chart.locator(".point").first.wait_for()
    highest = min(chart.locator(".point").all(), key=lambda one: one.bounding_box()["y"])
    highest.click(force=True, delay=100)
    expect(tab.locator(".surge[open]")).to_contain_text(ATTRIBUTE)
