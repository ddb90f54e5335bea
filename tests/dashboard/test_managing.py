"""Downloading, importing, renaming and removing data sets, in a real browser."""

import pytest
from playwright.sync_api import expect

import mccf
from mccf.data.datasets import catalogue
from tests.browser import choose, chromium_page, dashboard, open_page, settle, visit
from tests.github import LARA, github
from tests.helpers import ROOT, ratings_frame, written

pytestmark = pytest.mark.slow
NAME = "*May* <b>:red[x]</b>"


@pytest.fixture
def site(tmp_path):
    with github() as hub:
        lines = [
            "import runpy",
            "from mccf.data.datasets import public",
            f"public.FILE_HOST, public.ARCHIVE_HOST = '{hub.url}/raw', '{hub.url}/codeload'",
            f"runpy.run_path({str(ROOT / 'app.py')!r}, run_name='__main__')",
        ]
        with dashboard(script=written(tmp_path, "\n".join(lines), "app.py")) as server, chromium_page() as page:
            yield hub, server, page


def press(page, label):
    page.get_by_role("button", name=label).first.click()
    settle(page)


def test_a_download_outlives_the_page_and_starts_again_after_cancel(site, tmp_path):
    hub, server, page = site
    hub.held.add(LARA)
    open_page(page, f"{server.url}/data?data=demo")
    page.get_by_text("Get a public data set").click()
    expect(page.get_by_text("over 305 MB").first).to_be_visible()
    page.locator(".st-key-get-tripadvisor button").click()
    expect(page.get_by_text("redris96/LARA: 0.2 MB")).to_be_visible()
    visit(page, "Improve")
    visit(page, "Data")
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelling")).to_be_visible()
    hub.go_on.set()
    expect(page.get_by_text("Cancelled.")).to_be_visible()
    page.locator(".st-key-get-tripadvisor").get_by_role("button", name="Download").click()
    expect(page.get_by_text("Imported tripadvisor.")).to_be_visible()
    assert [start for source, start in hub.served if source == LARA] == [0, 0]

    choose(page, "Import your copy of", "opentable")
    page.get_by_role("textbox", name="From this path").fill(str(written(tmp_path, "user,item,overall\na,b,4\n")))
    press(page, "Import")
    page.locator(".st-key-use-opentable button").click()
    expect(page.get_by_text("1 rating of 1 restaurant,")).to_be_visible()


def test_a_data_set_is_renamed_and_removed(site):
    _, server, page = site
    for name in ("other", "a"):
        catalogue.keep(mccf.read_ratings(ratings_frame(seed=len(name))), name)
    open_page(page, f"{server.url}/data?data=a&section=manage&manage=a")
    page.get_by_role("textbox", name="New name").fill(NAME)
    press(page, "Rename")
    expect(page.get_by_text(f"Renamed a to {NAME}.")).to_be_visible()
    page.reload()
    expect(page.get_by_role("combobox", name="Data set")).to_have_value(catalogue.find(NAME).label)
    press(page, "Remove")
    expect(page.get_by_text(f"This deletes {NAME}, with")).to_be_visible()
    press(page, "Remove it")
    expect(page.get_by_text(f"Removed {NAME}")).to_be_visible()
    assert NAME not in catalogue.entries() and page.url.endswith("data=other")
    page.go_back()
    expect(page.get_by_text("There is no data set")).to_be_visible()
