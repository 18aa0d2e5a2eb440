import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from servers import eventually

from daemon.server.running import listen

PATIENCE_MS = 120_000  # only keeps a broken test from hanging; some pages start a process

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a tab. The test fails if it logs an error, or asks for anything that is not under its address.

    A test that provokes an error takes it off `tab.faults`.
    """
    tabs = []

    def open_tab(address, path="", **device):
        tab = browser.new_context(base_url=address, **device).new_page()
        tab.set_default_timeout(PATIENCE_MS)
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


@pytest.fixture
def serve():
    """Puts a rig behind a port, without its jobs, and returns the address."""
    running = []

    def start(rig):
        listener = listen("127.0.0.1", 0)
        config = uvicorn.Config(rig.client.app, log_config=None, lifespan="off", timeout_graceful_shutdown=0)
        server = uvicorn.Server(config)
        running.append((server, threading.Thread(target=server.run, args=([listener],))))
        running[-1][1].start()
        eventually(lambda: server.started)
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()
