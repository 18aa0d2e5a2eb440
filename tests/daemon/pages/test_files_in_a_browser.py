"""From an empty service to its overview, and on to a plan, with nothing but a browser and files."""

from base64 import b64encode
from contextlib import contextmanager

import pandas as pd
import pytest
from flow_line import flow_line
from playwright.sync_api import expect

from daemon.server.running import listen, serving
from daemon.settings import parse_settings

DROP = """([name, content]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(atob(content), (one) => one.charCodeAt(0))], name));
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@contextmanager
def without_settings(folder):
    listener = listen("127.0.0.1", 0)
    settings = parse_settings({"server": {"listen": f"127.0.0.1:{listener.getsockname()[1]}"}}, folder)
    with serving(settings, listener) as service:
        yield service


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    for module in ("mining", "forecasting"):
        monkeypatch.setattr(f"daemon.service.learning.{module}.run_apart", lambda work, *_: work())


def choose(tab, label, name, content):
    content = content.to_csv(index=False).encode() if isinstance(content, pd.DataFrame) else content
    tab.get_by_label(label, exact=True).set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": content}
    )


def shows(tab, text):
    expect(tab.locator("main")).to_contain_text(text, timeout=90_000)
    assert " --" not in tab.locator("main").inner_text()


def load(tab):
    tab.get_by_role("button", name="Load it").click()
    tab.wait_for_url("**/overview", timeout=120_000)


def test_a_real_shop_s_export_is_dropped_and_ends_on_the_overview(visit, public_data, tmp_path):
    with without_settings(tmp_path) as service:
        tab = visit(service.settings.server.url, "/")
        tab.set_viewport_size({"width": 360, "height": 740})
        expect(tab.get_by_label("A production log")).to_be_visible()  # a phone cannot drop
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.evaluate(
            DROP, ["shop.csv", b64encode((public_data / "Production_Data.csv").read_bytes()).decode()]
        )
        shows(tab, "4,543")
        expect(tab.get_by_label("What Resource holds")).to_have_value("machine")
        tab.get_by_label("Does Report Type tell").select_option("yes")
        load(tab)
        with service.reading() as tx:
            profiles = service.site.knowledge(tx).model.machines.values()
        assert round(sum(one.time_s.setup for one in profiles if one.time_s) / 3600) == 2336
        tab.goto("about:blank"), tab.faults.clear()


def test_a_log_is_corrected_loaded_and_planned_on_and_the_choices_are_kept(visit, tmp_path):
    is_red = lambda number: number // 20 % 11 == 3  # noqa: E731
    rows = flow_line(72, slow=lambda number, at, _: 1 if at != "press" else 4 if is_red(number) else 0.8)
    rows = rows.assign(**{side: rows[side].dt.strftime("%d.%m.%Y %H:%M:%S") for side in ("start", "end")})
    rows = rows.assign(remark="<u>x</u>").set_axis(["Kus", "Místo", "Od", "Do", "remark"], axis=1)
    numbers = pd.Series(range(72 * 60))
    products = pd.DataFrame({"Kus": "P" + numbers.astype(str), "batch": numbers // 20})
    products = products.assign(
        colour=numbers.map(is_red).map({True: "red", False: "white"}), size=numbers // 20 % 3
    )
    with without_settings(tmp_path) as service:
        tab = visit(service.settings.server.url, "/")
        choose(tab, "A production log", "photo.png", b"\x89PNG\r\n\x1a\n" + bytes(50))
        shows(tab, "photo.png is a picture")
        choose(tab, "A production log", "výroba.csv", rows)
        shows(tab, "has no product column")
        expect(tab.get_by_label("What Místo holds")).to_have_value("machine")
        shows(tab, "<u>x</u>")
        tab.get_by_label("What remark holds").select_option("unused")
        tab.get_by_label("time zone").select_option("Asia/Tokyo")
        tab.get_by_role("button", name="Check again").click()
        shows(tab, "cannot tell day from month")
        tab.get_by_label("In a date like").select_option("dmy")
        tab.get_by_role("button", name="Check again").click()
        shows(tab, "2 Mar 2026")
        choose(tab, "A products file", "kusy.csv", products)
        shows(tab, "It describes 4,320 of the log's 4,320")
        load(tab)
        tab.faults[:] = [one for one in tab.faults if "400" not in one]
        tab.close()

    with without_settings(tmp_path) as service:
        assert (service.site.timezone, service.settings.reading.exclude) == ("Asia/Tokyo", ("remark",))
        tab = visit(service.settings.server.url, "/status")
        later = rows[-3:].assign(Kus=["LATER", "LATER", ""])
        choose(tab, "Add rows", "later.csv", pd.concat([rows[-5:], later]))
        shows(tab, "2 rows were new, and 5 known already. 1 row was left out")
        tab.get_by_role("link", name="Plan", exact=True).click()

        def upload(name, content, then_shows):
            choose(tab, "A plan file", name, content)
            tab.get_by_role("button", name="Upload plan").click()
            shows(tab, then_shows)

        plan = pd.DataFrame({"Kus": [f"N{n}" for n in range(20)], "batch": "RED", "colour": "red", "size": 1})
        upload("monday.csv", pd.concat([plan, plan[:1].assign(Kus="")]), "1 row could not be used")
        upload("log.csv", rows[:50], "log.csv is an event log, not a plan")
        upload("towns.csv", b"Kus,town\n1,Brno\n", "has none of the columns")
        other = plan.assign(Kus="T" + plan["Kus"], batch="NEXT").rename(columns={"colour": "color"})
        upload("tuesday.csv", other, "If 'color' is 'colour', rename it")
        shows(tab, "monday.csv, received")
        tab.get_by_role("button", name="Use it all the same").click()
        shows(tab, "The plan does not give colour")
        with service.reading() as tx:
            assert tx.flags.flagged(0, made=False) == []
        tab.get_by_role("button", name="Go back").click()
        shows(tab, "monday.csv, received")
        with service.reading() as tx:
            assert [one.document.batch for one in tx.flags.flagged(0, made=False)] == ["RED"]
        tab.faults[:] = [one for one in tab.faults if "400" not in one]
        tab.close()


def test_a_plan_s_unclear_date_is_asked_about(visit, tmp_path):
    with without_settings(tmp_path) as service:
        tab = visit(service.settings.server.url, "/plan")
        choose(tab, "A plan file", "plan.csv", b"product,wood,due\nD1,oak,04.02.2025\n")
        tab.get_by_role("button", name="Upload plan").click()
        shows(tab, "Which number is the month?")
        tab.get_by_role("button", name="2 April").click()
        shows(tab, "plan.csv, received")
        with service.reading() as tx:
            assert (tx.state.plan.date_order, tx.journal.source("http").date_order) == ("mdy", None)
        assert "400" in tab.faults.pop()
        tab.close()
