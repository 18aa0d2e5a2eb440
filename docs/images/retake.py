"""Takes the manual's pictures again, by following its walk-throughs in Chromium.

Run `python docs/images/retake.py` after `make test` and `pip install pillow`. Chromium must be on the path.
"""

import io
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page, sync_playwright

from daemon.demo.doors import running_demo
from daemon.server.running import listen, serving
from daemon.settings import parse_settings

HERE = Path(__file__).resolve().parent
WIDTH = 1200
PATIENCE_MS = 300_000
DRAWING_MS = 2000  # for the charts
COLOURS = 64


def save(name: str, png: bytes) -> None:
    """Write a picture with few colours, which makes its file far smaller."""
    from PIL import Image  # only here, as the tests import this file and do not need pillow

    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(HERE / f"{name}.png", optimize=True)


def save_page(name: str, tab: Page, down_to: Locator, margin: int = 12) -> None:
    """Write a picture of the page from its top to just below one of its parts."""
    down_to.wait_for()
    tab.wait_for_timeout(DRAWING_MS)
    tab.evaluate("scrollTo(0, 0)")
    box = down_to.bounding_box()
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + margin}
    save(name, tab.screenshot(clip=clip, full_page=True))


def queuewatch(command: str) -> None:
    """Run a command of the walk-throughs in the current folder."""
    subprocess.run([sys.executable, "-m", "daemon", *command.split()], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def opened(tab: Page, settings: str = "") -> Iterator[None]:
    """Run a service with these settings on a free port, and open its first page."""
    listener = listen("127.0.0.1", 0)
    address = f"127.0.0.1:{listener.getsockname()[1]}"
    document = tomllib.loads(settings) | {"server": {"listen": address}}
    with serving(parse_settings(document, Path.cwd()), listener):
        tab.goto(f"http://{address}")
        yield


def load(tab: Page, log: str, products: str | None = None) -> None:
    """Drop the files on the start page, and load them."""
    tab.get_by_label("A production log").set_input_files(Path(log).resolve())
    tab.locator("#choices").wait_for()
    if products:
        tab.get_by_label("A products file").set_input_files(Path(products).resolve())
        tab.get_by_role("button", name="Remove it").wait_for()
    tab.get_by_role("button", name="Load it and show the overview").click()
    tab.wait_for_url("**/overview")


def go_to(tab: Page, name: str) -> None:
    """Follow a link in the bar at the top."""
    tab.get_by_role("navigation").get_by_role("link", name=name).click()


def take_plan(tab: Page) -> None:
    """Take the Plan page of the planner's walk-through."""
    queuewatch("demo --files .")
    with opened(tab):
        load(tab, "events.csv", "products.csv")
        go_to(tab, "Plan")
        tab.get_by_label("A plan file").set_input_files(Path("plan.csv").resolve())
        tab.get_by_role("button", name="Upload plan").click()
        tab.get_by_text("Download this order").wait_for()
        save_page("plan", tab, tab.locator(".outlook").nth(1))


def take_finding(tab: Page) -> None:
    """Take the first finding in the engineer's report."""
    queuewatch("demo --files .")
    queuewatch("analyze events.csv --products products.csv --report report.html")
    tab.goto(Path("report.html").resolve().as_uri())
    finding = tab.locator(".finding").first
    finding.scroll_into_view_if_needed()
    tab.wait_for_timeout(DRAWING_MS)
    save("finding", finding.screenshot())


def take_status(tab: Page) -> None:
    """Take the Status page of the admin's walk-through."""
    queuewatch("demo --files export")
    queuewatch("init export/events.csv --products export/products.csv --timezone Europe/Prague")
    with opened(tab, Path("queuewatch.toml").read_text()):
        go_to(tab, "Status")
        tab.get_by_text("3 findings").first.wait_for()
        save_page("status", tab, tab.locator(".card", has_text="Mining runs"))


def take_shop(tab: Page) -> None:
    """Take the valve shop's Overview and Orders."""
    queuewatch("demo shop --files .")
    with opened(tab):
        load(tab, "shop.csv")
        save_page("overview", tab, tab.locator(".card", has_text="Work another shift").last)
        go_to(tab, "Orders")
        save_page("orders", tab, tab.locator("main tbody tr").nth(5), margin=0)


def take_jam(tab: Page) -> None:
    """Take the Now page as `queuewatch demo` leaves it."""
    with running_demo(lambda text, style: None) as story:
        story.play()
        tab.goto(story.url)
        save_page("now", tab, tab.locator("main tbody tr").nth(2), margin=0)


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for take in (take_plan, take_finding, take_status, take_shop, take_jam):
            page = browser.new_page(viewport={"width": WIDTH, "height": 1000})
            page.set_default_timeout(PATIENCE_MS)
            with TemporaryDirectory() as folder, chdir(folder):
                take(page)
            page.close()
