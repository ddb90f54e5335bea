"""The dashboard on tripadvisor in Chromium: from an action to the end of the redraw."""

import os
import re
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import mccf
from benchmarks.measure import clock, report
from mccf.experiments.plan import Plan
from tests.browser import chromium_page, dashboard, menu_link, open_page, settle, slider

# Marks when the app starts and stops running, on the browser's own clock.
_WATCH = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    window.ended = 0;
    for (const kind of ['keydown', 'click'])
        document.addEventListener(kind, () => window.began = performance.now(), true);
    new MutationObserver(() => { if (app.dataset.testScriptState == 'notRunning') window.ended = performance.now(); })
        .observe(app, {attributes: true, attributeFilter: ['data-test-script-state']});
}"""
_IS_TRAINING = "document.body.textContent.includes('It goes on if you close this tab')"


def redraw(page: Any, *actions: Callable[[], Any]) -> float:
    """The median over the actions."""
    times = []
    for action in actions:
        page.wait_for_timeout(800)
        page.evaluate("window.ended = 0")
        action()
        page.wait_for_function("window.ended > 0", polling=250)
        times.append(page.evaluate("window.ended - window.began") / 1000)
    return sorted(times)[len(times) // 2]


def move(page: Any, label: str, *keys: str) -> float:
    return redraw(page, *(partial(slider(page, label).press, key) for key in keys))


def time_compare(page: Any) -> None:
    def time_sliders(view: str, k_key: str, threshold_key: str) -> None:
        """K goes to and fro, since on sparse data its slider has few steps."""
        report(f"Compare, {view}: K", move(page, "K", *[k_key] * 3))
        report(f"Compare, {view}: threshold", move(page, "Threshold", *[threshold_key] * 3))

    def pick_metric(name: str) -> None:
        page.get_by_role("combobox", name="Metric").click()
        page.get_by_role("option", name=name, exact=True).click()

    time_sliders("MAE", "ArrowLeft", "ArrowLeft")
    report("Compare: sort", redraw(page, page.locator(".mccf-grid button", has_text="RMSE").click))
    report("Compare: another metric", redraw(page, partial(pick_metric, "F1")))
    time_sliders("F1", "ArrowRight", "ArrowLeft")
    report("Compare: head to head", redraw(page, page.get_by_role("tab", name="Head to head").click))
    redraw(page, page.get_by_role("tab", name="Table").click)
    report("Compare: the lists", redraw(page, page.get_by_text("Making lists").click))
    time_sliders("lists", "ArrowLeft", "ArrowRight")


def time_improve(page: Any, criterion: str) -> None:
    """Each action asks for something new, so that nothing comes from memory."""

    def pick(position: int) -> None:
        page.locator(".st-key-improve-controls").get_by_role("combobox").click()
        page.get_by_role("option", selected=False).nth(position).click()

    report("Improve: another item", redraw(page, *(partial(pick, position) for position in (1, 2, 3))))
    report("Improve: leave out", redraw(page, page.get_by_role("button", name=criterion, exact=True).click))
    for tab in page.get_by_role("tab").all()[::-1]:
        report(f"Improve: {tab.inner_text()}", redraw(page, tab.click))
    report("Improve: all items", redraw(page, page.get_by_text("All", exact=True).click))


def open_first_page(page: Any, url: str) -> None:
    page.goto(url)
    page.wait_for_function("document.body.textContent.includes('has the lowest error')", polling=30)


def time_first_run() -> None:
    """On a new install, so with compilation, and with the Start page watching."""
    with tempfile.TemporaryDirectory() as folder:
        new = {"MCCF_CACHE": f"{folder}/cache", "NUMBA_CACHE_DIR": f"{folder}/compiled"}
        with patch.dict(os.environ, new), dashboard() as server, chromium_page() as page:
            open_page(page, f"{server.url}/?data=demo")
            report("demo, from pressing Train until all is done", clock(partial(train_all, page)))
            settle(page)
            assert not page.get_by_role("button", name="Train the rest").count()


def train_all(page: Any) -> None:
    page.get_by_role("button", name=re.compile(r"Train \d+ methods")).click()
    page.wait_for_function(_IS_TRAINING, polling=250)
    page.wait_for_function(f"!{_IS_TRAINING}", polling=250)


def run() -> None:
    time_first_run()
    mccf.compare("tripadvisor", top_n=Plan().top_n, progress=False)
    mccf.fit("tripadvisor", "hybrid", progress=False)
    time_pages("tripadvisor", "Location")


def time_pages(data: str, criterion: str) -> None:
    mccf.replay("demo", progress=False)
    with chromium_page() as page:
        starts = []
        for _ in range(3):
            page.goto("about:blank")
            start = time.perf_counter()
            with dashboard() as server:
                open_first_page(page, f"{server.url}/?data={data}")
                starts.append(time.perf_counter() - start)
        report("from starting the server to the first page: the median", sorted(starts)[1])
        report("and the slowest of three", max(starts))
        with dashboard() as server:
            open_first_page(page, f"{server.url}/?data={data}")
            settle(page)
            page.evaluate(_WATCH)

            def visit(name: str) -> Callable[[], None]:
                return menu_link(page, name).click

            for visiting in ("first visit", "later visit"):
                for name in ("Data", "Train", "Criteria", "Paper", "Improve", "Online", "Recommend", "Compare"):
                    report(f"{name}, {visiting}", redraw(page, visit(name)))
            time_compare(page)
            redraw(page, visit("Improve"))
            time_improve(page, criterion)
            redraw(page, visit("Recommend"))
            report("Recommend: a weight", move(page, criterion, *["PageUp"] * 5))
            search = page.get_by_role("textbox").first
            report(
                "Recommend: another guest",
                redraw(page, *(lambda n=n: (search.fill(f"1{n}"), search.press("Enter")) for n in range(5))),
            )
