"""A real dashboard on loopback, and Chromium to look at it."""

import atexit
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache

import psutil
import requests
from playwright.sync_api import expect, sync_playwright
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.helpers import ROOT, free_port, tool, until

PATIENCE = int(os.environ.get("MCCF_BROWSER_PATIENCE", 120_000))  # milliseconds
expect.set_options(timeout=PATIENCE)


@dataclass
class Server:
    """A dashboard's process, and the port that it listens on."""

    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def is_up(self):
        assert self.process.poll() is None, "the server ended"
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/_stcore/health", timeout=5).ok

    def addresses(self):
        sockets = psutil.Process(self.process.pid).net_connections()
        return {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN}

    def refuses_foreign_hosts(self):
        """All data travels over the session's socket, which must open under our own name and no other."""
        return self._opens("localhost") and not self._opens("elsewhere.example")

    def _opens(self, host):
        with socket.create_connection(("127.0.0.1", self.port)) as line:
            try:
                with connect(f"ws://{host}:{self.port}/_stcore/stream", sock=line):
                    return True
            except InvalidStatus:
                return False


@contextmanager
def dashboard(start=None, folder=ROOT, script="app.py"):
    """Yield a running Server. `start` is its command, if not Streamlit's for the script."""
    start = start or [sys.executable, "-m", "streamlit", "run", str(script)]
    port = free_port()
    words = [*start, f"--server.port={port}", "--server.headless=true"]
    server = Server(subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL), port)
    try:
        until(server.is_up)
        yield server
    finally:
        server.process.kill()
        server.process.wait()


@cache
def chromium():
    """Return this process's browser. Starting and ending one takes seconds, so all tests share it."""
    path = os.environ.get("MCCF_BROWSER") or tool("chromium", "google-chrome", "chromium-browser")
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    flags += ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU would take a core
    # The pages are too short-lived to repay optimised code, or frequent garbage collection.
    flags.append("--js-flags=--max-opt=1 --min-semi-space-size=64 --initial-old-space-size=512")
    playwright = sync_playwright().start()
    atexit.register(playwright.stop)
    return playwright.chromium.launch(executable_path=path, args=flags)


@contextmanager
def chromium_page(**options):
    """Yield a page that shares no cookies, storage or history with any other."""
    options.setdefault("viewport", {"width": 1400, "height": 1200})
    with chromium().new_context(**options) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        yield page


def settle(page):
    """Wait until the page's script has run, and check that it raised nothing."""
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    assert not page.get_by_test_id("stException").count(), page.get_by_test_id("stException").inner_text()


def open_page(page, url):
    page.goto(url)
    expect(page.locator("h1")).to_contain_text("?")
    settle(page)


def slider(page, label):
    return page.locator(f'input[type=range][aria-label="{label}"]')


def menu_link(page, name):
    return page.locator(".st-key-menu").get_by_role("link", name=name)


def visit(page, name):
    """Go to a page through the menu."""
    menu_link(page, name).click()
    page.wait_for_url(re.compile("/(\\?|$)" if name == "Start" else f"/{name.lower()}"))
    settle(page)


def choose(page, label, option):
    """Choose an option in a list box."""
    page.get_by_role("combobox", name=re.compile(label)).click()
    page.keyboard.type(option)
    page.get_by_role("option", name=option).filter(has_not_text="Add").first.click()
    settle(page)
    page.locator("h1").click()  # closes a list that stays open


def names(page):
    """Return the names on the cards of a recommendation list."""
    return page.locator(".mccf-card > div:nth-child(2) > b").all_inner_texts()
