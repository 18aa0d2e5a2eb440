import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a tab. The test fails if it logs an error, or asks for anything that is not under its address.

    A test that provokes an error takes it off `tab.faults`.
    """
    tabs = []

    def open_tab(address, path="", **device):
        tab = browser.new_context(base_url=address, **device).new_page()
        tab.faults = []
        tab.on("console", lambda said: said.type in ("error", "warning") and tab.faults.append(said.text))
        tab.on("pageerror", lambda error: tab.faults.append(str(error)))
        tab.on("request", lambda asked: asked.url.startswith(address) or tab.faults.append(asked.url))
        tabs.append(tab)
        tab.goto(address + path)
        return tab

    yield open_tab
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []
