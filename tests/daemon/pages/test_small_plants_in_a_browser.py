"""What the pages show of plants so small that the right answer can be seen in the rows."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
from flow_line import flow_line, history, hour, replay
from playwright.sync_api import expect

from simulator.plant.valves import valve_rows

MINUTE = pd.Timedelta(minutes=1)


def visits(machine, names, arrival, start, minutes=1):
    times = {"arrival": pd.Timestamp(arrival), "start": start, "end": start + minutes * MINUTE}
    return pd.DataFrame({"product": names, "machine": machine, **times})


def waiting(machine, count, since, until):
    return visits(machine, [f"{machine} {since} {n}" for n in range(count)], since, pd.Timestamp(until))


def test_a_day_of_waiting_is_shown_as_that_and_the_span_stays_where_it_was_put(make_rig, serve, visit):
    rig = make_rig(detection={"threshold": 10})
    days = [
        waiting("saw", 1, day, day) for day in ("2026-04-01 09:00", "2026-04-11 09:00", "2026-05-29 09:00")
    ]
    rig.post("events", pd.concat([*days, waiting("saw", 15, "2026-04-10 09:00", "2026-04-12 09:00")]))
    tab = visit(serve(rig), "/machine?name=saw&since=2026-04-11&until=2026-04-12")
    expect(tab.locator(".stats")).to_have_text(re.compile(r"Visits begun\s*1\s*Mean queue\s*15\s*$"))
    expect(tab.locator("main .banner")).to_have_count(0)

    span = tab.locator("h2", has_text="Queue")
    tab.get_by_role("link", name="Week").click()
    expect(span).to_contain_text("Wed 8 Apr 2026, 00:00 to Wed 15 Apr 2026, 00:00")
    tab.get_by_role("link", name="Day").click()
    expect(span).to_contain_text("Sat 11 Apr 2026, 00:00 to Sun 12 Apr 2026, 00:00")
    tab.get_by_role("link", name="Latest").click()
    expect(span).to_contain_text("to Fri 29 May 2026, 09:01")

    tab.goto(f"/surges/{rig.get('surges')[0]['id']}")
    tab.get_by_role("link", name="saw").click()
    expect(span).to_contain_text("Fri 10 Apr 2026, 07:00 to")

    tab.goto("/machine?name=saw&since=2020-01-01&until=2020-01-02")
    expect(tab.locator("main .banner")).to_contain_text("history, which runs from Wed 1 Apr 2026")


def test_a_jam_names_its_batch_on_the_tile_and_its_page_has_every_attribute(
    make_rig, serve, visit, door_tables
):
    rig, (rows, products) = make_rig(), door_tables
    rig.post("products", products.assign(**{f"option {n}": products["wood"] for n in range(6)}))
    rig.post("events", rows)
    rig.mine()
    surge = next(one for one in rig.get("surges")[::-1] if one["cause"] == "products")
    slow = rig.get(f"surges/{surge['id']}")["batches"][0]
    with rig.service.store.writing() as tx:
        tx.surges.save(replace(tx.surges.by_id(surge["id"]), drained=None))

    tab = visit(serve(rig))
    tile = tab.locator(".tile", has=tab.get_by_role("link", name=surge["machine"]))
    expect(tile).to_contain_text(f"{slow['batch']} was slow: it is among the batches where")
    tile.get_by_role("link", name="Slow products").click()
    expect(tab.locator(".heading")).to_contain_text(f"{slow['batch']} was slow")
    start = pd.Timestamp(surge["start"])
    began = start - pd.Timedelta(seconds=surge["window_s"])
    expect(tab.locator("main")).to_contain_text(re.compile(f"From .*{began:%H:%M} to .*{start:%H:%M}, when"))
    tab.get_by_text("more attributes").first.click()
    assert len(slow["attributes"]) > 12
    expect(tab.locator("tbody tr").first.locator(".pair i:visible")).to_have_text(list(slow["attributes"]))


def test_no_jams_is_not_the_headline_while_most_machines_are_learning(make_rig, serve, visit, door_tables):
    rig, rows = make_rig(), door_tables[0][:12_000]
    rows = rows[rows["machine"].isin(["cutting", "packing"])]
    rig.post("events", rows)
    rig.now = rows["end"].max().timestamp()
    tab = visit(serve(rig))
    expect(tab.locator("h1")).to_have_text("No jams")

    last = rows["end"].max()
    rig.post("events", pd.concat(waiting(f"new {n}", 1, last - MINUTE, last - MINUTE) for n in range(8)))
    tab.reload()
    expect(tab.locator("h1")).to_have_text("Still learning at 8 of 10 machines")
    expect(tab.locator("h1")).not_to_contain_class("good")


def test_rejected_rows_are_grouped_and_all_can_be_downloaded(make_rig, serve, visit):
    rig, good = make_rig(), "D0,saw,2026-05-29 09:00,2026-05-29 09:05\n"
    head = "product,machine,start,end\n" + "".join(good.replace("D0", f"G{n}") for n in range(900))
    rig.post("events", head + "".join(f"D{n},saw,=soon {n},2026-05-29 09:05\n" for n in range(200)))
    rig.now += 60
    rig.post("events", head + 8 * good.replace("saw", "") + 3 * "D1,saw,never,2026-05-29 09:05\n")
    tab = visit(serve(rig), "/status")
    groups = tab.get_by_role("region", name="Rejected rows").locator("tbody tr")
    expect(groups).to_contain_text(["8 rows", "3 rows", "200 rows"])
    expect(groups.last).to_contain_text("lines 902, 903, 904, 905 and 196 more, column start")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download them all").click()
    rejected = pd.read_csv(download.value.path())
    assert (len(rejected), rejected["line"][199]) == (211, 1101)


def test_an_unknown_address_gets_a_page_and_a_program_gets_json(make_rig, serve, visit):
    rig = make_rig()
    tab = visit(serve(rig), "/no/such/page")
    expect(tab.locator("main")).to_contain_text("There is no such page")
    assert "404" in tab.faults.pop()
    tab.get_by_role("link", name="Status").click()
    expect(tab.locator("h1")).to_have_text("Status")
    assert rig.client.get("/no/such/page").json()["error"] == "Not Found"


def test_a_change_from_a_date_on_shows_on_the_machines_page(make_rig, serve, visit):
    rig, starts = make_rig(), pd.date_range("2026-05-04 08:00", periods=480, freq="h")
    minutes = np.where(starts < "2026-05-14", 40, 20) + np.random.default_rng(0).integers(-2, 3, 480)
    names = [f"D{n}" for n in range(480)]
    rig.post("events", visits("saw", names, starts[0], starts, minutes).drop(columns="arrival"))
    tab = visit(serve(rig), "/machine?name=saw")
    tab.get_by_label("The date of the change").fill("2026-05-14")
    tab.get_by_role("button", name="Compare").click()
    expect(tab.locator("#compare h2")).to_have_text("Before and after 14 May 2026")
    expect(tab.locator("#compare tbody tr")).to_contain_text([re.compile(r"40\smin\s*20\smin\s*Fell")])


def test_open_orders_come_worst_first_and_lead_to_a_timeline_and_to_excel(make_rig, serve, visit):
    shop_rig, rows = make_rig(), valve_rows(8, date(2026, 3, 2))
    shop_rig.post("events", rows := rows[rows["end"] < "2026-04-22 13:00"])
    shop_rig.mine()
    shop_rig.post("forecast?advice=false")
    forecast = [one for one in shop_rig.get("forecast")["products"] if one["open_probability"] >= 0.5]
    tab = visit(serve(shop_rig), "/orders")
    chances = [int(text.partition("%")[0]) for text in tab.locator("tbody .badge").all_inner_texts()]
    assert len(chances) == len(forecast) and chances == sorted(chances, reverse=True)
    assert chances[0] > chances[-1]

    wanted = forecast[0]
    tab.get_by_role("searchbox").fill(wanted["product"].lower())
    tab.keyboard.press("Enter")
    expect(tab.locator(".orders tbody tr")).to_contain_text([wanted["machine"]])
    expect(tab.locator(".orders tbody tr")).to_have_count(1)
    tab.get_by_role("link", name=wanted["product"], exact=True).click()
    expect(tab.locator("main")).to_contain_text("Likely finish")
    expect(tab.locator(".way .as-work").first).to_be_visible()

    tab.route("**/advice", lambda route: None)  # left unanswered, as a simulation takes seconds
    tab.get_by_role("link", name="Overview").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download for Excel").click()
    assert download.value.suggested_filename == "queuewatch.xlsx"
    products = pd.read_excel(download.value.path(), "products", engine="openpyxl")
    assert set(products["product"]) == set(rows["order"])


def test_a_timeline_tells_work_from_the_kinds_of_waiting(make_rig, serve, visit):
    rig = make_rig(calendar={"shifts": ["Mon-Fri 08:00-16:00"]})
    rig.post(
        "events",
        """product,machine,start,end
        A,saw,2026-05-26 13:00,2026-05-26 14:00
        A,drill,2026-05-26 14:00,2026-05-26 16:00
        B,saw,2026-05-26 14:00,2026-05-26 14:30
        B,drill,2026-05-27 08:00,2026-05-27 08:45
        C,saw,2026-05-28 14:00,2026-05-28 14:30""",
    )
    tab = visit(serve(rig), "/orders?find=b")
    tab.get_by_role("link", name="B", exact=True).click()
    expect(tab.locator(".way li .parts")).to_have_text(
        [
            "Began Tue 26 May, 14:00: work 30 min",
            "Began Wed 27 May, 08:00: closed 16 h busy 1.5 h work 45 min",
        ]
    )


def test_a_machine_whose_rows_come_late_says_so_on_its_tile_and_on_status(make_rig, serve, visit):
    rig, rows = make_rig(alerts={"since": hour(6).isoformat()}), flow_line(9)
    is_late = (rows["machine"] == "pack") & (rows["end"] > hour(6))
    sent = rows["end"].mask(is_late, rows["end"] + 40 * MINUTE)
    history(rig, rows, 6, sent)
    replay(rig, rows, 6, 8, sent=sent)
    tab = visit(serve(rig))
    expect(tab.locator(".tile", has_text="pack")).to_contain_text(re.compile(r"As of .*; its rows come \d+"))
    tab.get_by_role("link", name="Status").click()
    expect(tab.get_by_role("region", name="rows come late").get_by_role("link")).to_have_text(["pack"])
