"""A user's whole journeys, in a real browser, with a real server, runner and workers."""

import re
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
from playwright.sync_api import expect

import mccf
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from mccf.jobs.store import default_store
from tests.browser import choose, chromium_page, dashboard, menu_link, names, open_page, settle, slider, visit
from tests.helpers import AWKWARD_NAMES, job_processes, ratings_frame, until, written

pytestmark = pytest.mark.slow
# Without torch, which the server and each worker would take seconds to load.
USER_MODELS = """
import numpy as np
import mccf

class ItemMeans(mccf.Model):
    version = 1

    def learn(self, ratings, context):
        means = np.bincount(ratings.items, ratings.overall) / np.bincount(ratings.items)
        return {"means": np.append(means, ratings.overall.mean())}

    def estimate(self, pairs):
        return mccf.Estimates(self.arrays["means"][pairs.items])

class Faulty(ItemMeans):
    def learn(self, ratings, context):
        return {"share": 1 / 0}

class NotNamedAtLaunch(ItemMeans):
    pass
"""


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)


@contextmanager
def paused_in_mid_run(cache):
    """Hold the runner once a job is done, so that the jobs need not be slow to outlast the browser's steps."""
    until(lambda: any(cache.glob("runs/*.npz")))
    runners = [process for process in job_processes(cache) if "mccf.jobs.runner" in process.cmdline()]
    for runner in runners:
        runner.suspend()
    try:
        yield
    finally:
        for runner in runners:
            runner.resume()


def test_from_one_button_to_a_guests_list_through_a_reload_and_a_restart(cache):
    Plan(["baseline", "svd", "hybrid"], folds=2).save(mccf.read_ratings("demo"))
    with chromium_page() as page:
        hosts = set()
        page.on("request", lambda request: hosts.add(re.sub(r"^(?:blob:)?\w+://([^:/]+).*", r"\1", request.url)))
        with dashboard() as server:
            assert server.addresses() == {"127.0.0.1"} and server.refuses_foreign_hosts()
            open_page(page, server.url)
            page.get_by_role("button", name="Train 3 methods on 2 folds").click()
            with paused_in_mid_run(cache):
                expect(page.get_by_role("button", name="Cancel")).to_be_visible()
                menu_link(page, "Train").click()
                expect(page.locator(".mccf-job", has_text="✓").first).to_be_visible()
                page.reload()
                expect(page.get_by_text(re.compile(r"of 11 jobs done"))).to_be_visible()
                server.process.kill()
                assert default_store().queued(), "the server was to be killed in mid-run"
        with dashboard() as server, dashboard() as second:
            open_page(page, f"{second.url}/train")  # a deep link on a cold server
            page.get_by_role("button", name=re.compile("Train$")).click()
            open_page(page, f"{server.url}/train")
            expect(page.locator(".mccf-job", has_text="✓")).to_have_count(11)
            visit(page, "Compare")
            before = page.locator(".mccf-grid").first.inner_text()
            slider(page, "K").press("ArrowLeft")
            expect(page.get_by_text("K = 9, threshold 4,").last).to_be_visible()
            slider(page, "Threshold").press("ArrowRight")
            expect(page.get_by_text("K = 9, threshold 4.5,").last).to_be_visible()
            assert page.locator(".mccf-grid").first.inner_text() != before
            page.reload()
            expect(page.get_by_text("K = 9, threshold 4.5,").last).to_be_visible()

            visit(page, "Recommend")
            expect(page.locator(".mccf-card", has_text="chance of 4.5")).to_have_count(10)
            page.get_by_text("A new guest").click()
            choose(page, "Hotels that you know", "Amber Arms")
            choose(page, "Place", "Cordavia")
            expect(page.locator(".mccf-card", has_text="Cordavia")).to_have_count(10)
            before = names(page)
            slider(page, "Location").press("End")
            expect(page.get_by_role("button", name="Reset")).to_be_enabled()
            settle(page)
            until(lambda: names(page) not in (before, []))
            weighted = names(page)
            page.reload()
            expect(page.locator(".mccf-card > div:nth-child(2) > b")).to_have_text(weighted)
            with page.expect_download() as download:
                page.get_by_role("button", name="This list").click()
            saved = pd.read_csv(download.value.path())
            assert saved["name"].tolist() == names(page) and "Amber Arms" not in names(page)
            visit(page, "Compare")
            expect(page.get_by_text("K = 9, threshold 4.5,").last).to_be_visible()
    assert hosts == {"127.0.0.1"}


def test_an_upload_is_corrected_kept_and_shown_as_typed(tmp_path):
    frame = ratings_frame(items=5, users=200).rename(columns={"food": "**Food** _x_ [l](x) :smile: $1 or $2"})
    frame.iloc[::7, 4] = 0
    frame.to_excel(tmp_path / "survey.xlsx", index=False)
    items = written(
        tmp_path, pd.DataFrame({"item": range(100, 105), "name": AWKWARD_NAMES}).to_csv(index=False), "items.csv"
    )
    with dashboard() as server, chromium_page() as page:
        open_page(page, f"{server.url}/data")
        page.get_by_text("Bring your own ratings").click()
        page.wait_for_url(re.compile("section=upload"))
        page.reload()
        expect(page.get_by_role("tab", selected=True)).to_have_text("Bring your own ratings")
        page.locator("input[type=file]").nth(0).set_input_files(tmp_path / "survey.xlsx")
        expect(page.get_by_text("which may mean unrated")).to_be_visible()
        page.locator("input[type=file]").nth(1).set_input_files(items)
        settle(page)
        expect(page.get_by_text(frame.columns[4]).first).to_be_visible()
        page.get_by_role("button", name="Leave 0 unrated").click()
        expect(page.get_by_text("Read 600 ratings")).to_be_visible()
        for tab in ("At a glance", "Bring your own ratings"):  # the upload outlasts a look elsewhere
            page.get_by_role("tab", name=tab).click()
            settle(page)
        page.reload()
        page.get_by_role("button", name="Keep and use this data set").click()
        expect(page.get_by_text("600 ratings of 5 items")).to_be_visible()
        visit(page, "Recommend")
        page.get_by_role("button", name="Fit Hybrid").click()
        page.get_by_text("A new user").click()
        expect(page.locator(".mccf-card")).to_have_count(5)
        assert sorted(names(page)) == sorted(AWKWARD_NAMES)
        assert frame.columns[4] in page.get_by_test_id("stWidgetLabel").all_inner_texts()
        open_page(page, server.url)  # the next visit
        expect(page.get_by_text("600 ratings of 5 items")).to_be_visible()


def test_a_class_that_is_named_at_launch_trains_compares_and_recommends(tmp_path):
    models = written(tmp_path, USER_MODELS, "models.py")
    ratings = mccf.read_ratings(ratings_frame())
    catalogue.keep(ratings)
    Plan(["baseline"], folds=2).save(ratings)
    named = [f"--method=mine={models}:ItemMeans", f"--method={models}:Faulty"]
    with dashboard([sys.executable, "-m", "mccf", "app", *named]) as server, chromium_page() as page:
        open_page(page, server.url)
        page.get_by_role("button", name="Train 3 methods on 2 folds").click()
        expect(page.get_by_role("link", name="failed. See why")).to_be_visible()
        visit(page, "Train")
        expect(page.locator(".mccf-job", has_text="✓")).to_have_count(6)
        page.get_by_role("button", name="did not finish").click()
        expect(page.get_by_test_id("stCode")).to_contain_text("1 / 0")
        page.keyboard.press("Escape")
        visit(page, "Compare")
        expect(page.locator(".mccf-grid").first).to_contain_text("mine")
        visit(page, "Recommend")
        choose(page, "Method", "mine")
        expect(page.locator(".mccf-card")).to_have_count(10)
        open_page(page, f"{server.url}/recommend?method={models}:NotNamedAtLaunch")
        expect(page.get_by_text("which is not a choice here")).to_be_visible()
