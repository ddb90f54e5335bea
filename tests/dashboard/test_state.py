"""What a page shows, what its widgets say and what its address holds agree, through links, reloads and Back."""

import os
import re
from urllib.parse import parse_qs, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

import mccf
from mccf.data.datasets import catalogue
from mccf.jobs.store import default_store
from tests.browser import choose, chromium_page, dashboard, names, open_page, settle, slider, visit
from tests.helpers import AWKWARD_NAMES, ratings_frame, until, written

pytestmark = pytest.mark.slow
TOWNS = pd.DataFrame(
    {"item": range(100, 125), "town": ["Hull", "York", "Old Leeds", "North Leeds Leeds"] * 6 + ["Bath"]}
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server and one cache, with the demo and a later upload."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCCF_CACHE", str(tmp_path_factory.mktemp("site")))
        patch.delenv("MCCF_DATA", raising=False)
        upload = catalogue.keep(mccf.read_ratings(ratings_frame(), items=TOWNS))
        for data in ("demo", upload):
            mccf.fit(data, "baseline", progress=False)
        with dashboard() as server, chromium_page() as page:
            yield server.url, page, upload, os.environ["MCCF_CACHE"]


@pytest.fixture
def at(site, monkeypatch):
    address, page, _, folder = site
    monkeypatch.setenv("MCCF_CACHE", folder)

    def open_at(path):
        open_page(page, address + path)
        return page

    return open_at


def query(page):
    return {name: values[-1] for name, values in parse_qs(urlsplit(page.url).query).items()}


def box(page, label):
    return page.get_by_role("combobox", name=label)


def test_a_bare_address_opens_the_latest_upload_and_names_it(at, site):
    page = at("/data")
    expect(page.get_by_text("600 ratings of 25 items")).to_be_visible()
    assert query(page) == {"data": site[2]}
    choose(page, "Data set", "demo")
    visit(page, "Improve")
    assert query(page) == {"data": "demo"}
    page.go_back()
    expect(page.locator("h1")).to_have_text("What is in the data?")
    expect(page.get_by_text("20,000 ratings of 240 hotels")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("600 ratings of 25 items")).to_be_visible()
    expect(box(page, "Data set")).to_have_value(re.compile(rf"{site[2]} \([\d-]{{10}}\)"))


def test_the_box_names_the_open_data_set_on_every_page_in_turn(at, site):
    page = at(f"/data?data={site[2]}")
    for name in ("Train", "Improve", "Data"):
        visit(page, name)
        expect(page.locator("h1")).to_contain_text({"Train": "training", "Improve": "improve", "Data": "data"}[name])
        settle(page)
        assert box(page, "Data set").input_value().startswith(site[2])


def test_back_and_the_menu_keep_a_new_guests_ratings_filters_and_weights(at):
    page = at("/recommend?data=demo&method=baseline&for=new")
    choose(page, "Hotels that you know", "Amber Arms")
    choose(page, "Place", "Cordavia")
    page.get_by_role("slider", name="Amber Arms").press("ArrowLeft")
    slider(page, "Location").press("End")  # at once, so that the first change is not in the address yet
    until(lambda: page.evaluate("location.search").count("=") == 7)
    settle(page)
    chosen, listed = query(page), names(page)
    assert chosen["my weight location"] == "100" and "4" in chosen.values() and len(listed) == 10

    def through_a_known_guest():
        page.get_by_text("A known guest").click()
        choose(page, "Guests with long", "g0")
        page.get_by_text("A new guest").click()

    for leave_and_return in (
        lambda: (visit(page, "Data"), page.go_back()),
        lambda: (visit(page, "Data"), visit(page, "Recommend")),
        page.reload,
        through_a_known_guest,
    ):
        leave_and_return()
        expect(page.locator(".mccf-card > div:nth-child(2) > b")).to_have_text(listed)
        expect(slider(page, "Location")).to_have_value("100")
        assert query(page).items() >= chosen.items()


def test_another_data_set_starts_without_the_old_guest_and_place(at, site):
    page = at("/recommend?data=demo&method=baseline&user=g0007&place+is=Cordavia&threshold=3")
    expect(page.locator(".mccf-card", has_text="Cordavia")).to_have_count(10)
    choose(page, "Data set", site[2])
    expect(page.get_by_role("textbox", name="Search users")).to_have_value("")
    expect(slider(page, "Threshold")).to_have_value("4")
    assert query(page) == {"data": site[2], "method": "baseline"} and "Cordavia" not in page.inner_text("body")


def test_a_typed_place_selects_every_match(at, site):
    page = at(f"/recommend?data={site[2]}&method=baseline&for=new&top=25")
    box(page, "Town").click()
    page.keyboard.type("leeds")
    expect(page.get_by_role("option").first).to_have_text("Leeds")
    page.keyboard.press("Enter")
    expect(page.locator(".mccf-card")).to_have_count(12)
    assert "Leeds Leeds" not in page.inner_text("body")


def test_on_a_dark_phone_the_first_card_comes_before_the_filters_and_tags_can_be_read(at, site):
    page = at("/data").context.browser.new_page(viewport={"width": 390, "height": 800}, color_scheme="dark")
    open_page(page, f"{site[0]}/recommend?data=demo&method=baseline&place+is=Cordavia")
    first_card = page.locator(".mccf-card").first.bounding_box()["y"]
    assert first_card < 850 < page.locator(".st-key-list-filters").bounding_box()["y"]
    expect(page.locator("[data-tag]")).to_have_css("color", "rgb(255, 255, 255)")
    expect(page.locator("[data-tag]")).to_have_css("background-color", "rgb(0, 114, 178)")  # 5.2 to 1
    page.close()


def test_the_box_the_list_and_the_link_name_one_guest(at):
    page = at("/recommend?data=demo&method=baseline")
    model = mccf.fit("demo", "baseline", progress=False)
    hotels = mccf.read_ratings("demo").item_info["name"]

    def expect_guest(label, guest):
        assert box(page, label).input_value().startswith(f"{guest} (")
        assert names(page) == hotels[model.recommend(guest)["item"]].tolist()

    usual = box(page, "Guests with long").input_value().split()[0]
    box(page, "Guests with long").click()
    page.get_by_role("option").nth(3).click()
    for text, label, guest in (("g0007", "Matches", "g0007"), ("g0123", "Matches", "g0123"), ("", "Guests", usual)):
        settle(page)
        page.get_by_role("textbox", name="Search guests").fill(text)
        page.keyboard.press("Enter")
        until(lambda text=text: (settle(page), query(page).get("user", "") == text)[1])
        expect_guest(label, guest)
    open_page(page, page.url)
    expect_guest("Guests", usual)


def test_clearing_names_what_it_deletes_closes_and_leaves_the_rest(at):
    mccf.compare(ratings_frame(seed=1), "constant", folds=2, progress=False)
    (doomed,) = {job.data for job in default_store().all_jobs() if job.method == "constant"}
    others = {job.key for job in default_store().all_jobs() if job.data != doomed}
    page = at("/train?data=demo")
    page.get_by_text("What the cache holds").click()
    page.wait_for_timeout(1000)  # a list that opens while its panel unfolds is closed again
    settle(page)
    choose(page, "Data set to clear", f"DataFrame ({doomed[:8]})")
    page.get_by_role("button", name="Clear", exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("deletes 2 jobs of Constant on DataFrame")
    page.get_by_role("button", name="Delete the results").dblclick()
    expect(page.get_by_text("Deleted 2 jobs of Constant")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("button", name="Clear", exact=True)).to_be_disabled()
    assert others and {job.key for job in default_store().all_jobs()} == others


def test_what_is_shown_copies_as_it_reads(site, tmp_path):
    texts = [
        *AWKWARD_NAMES,
        "Fetch https://example.org/a_b/c.zip by hand, then run: mccf data get x --from FILE --from FILE",
        "- a -> b <- c <-> d -- e >= f <= g ~= h, ann@example.org, www.example.org, 10:30, a::b, :material/home:",
        "1. one :streamlit: :red[x] &amp; &#58;",
        "+ more",
    ]
    lines = ["import streamlit as st", "from mccf.dashboard.shared.text import plain", f"for text in {texts!r}:"]
    script = written(tmp_path, "\n".join([*lines, "    st.error(plain(text)); st.slider(plain(text))"]), "texts.py")
    page = site[1]
    with dashboard(script=script) as server:
        page.goto(server.url)
        for kind in ("stAlertContentError", "stWidgetLabel"):
            expect(page.get_by_test_id(kind)).to_have_count(len(texts))
            until(lambda kind=kind: all(page.get_by_test_id(kind).all_text_contents()))
            assert page.get_by_test_id(kind).all_text_contents() == texts
        assert page.get_by_test_id("stMain").get_by_role("link").all_text_contents() == []


def test_improve_keeps_its_choices_through_a_reload_and_back_and_its_downloads_name_them(at):
    page = at("/improve?data=demo&scope=all&trip+is=Family&since=2023")
    page.get_by_role("button", name="Value", exact=True).click()
    expect(page.get_by_text("Left out: Value")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("Left out: Value")).to_have_count(0)
    page.go_forward()
    page.reload()
    expect(page.get_by_text("Left out: Value")).to_be_visible()
    settle(page)

    def saved(label):
        with page.expect_download() as download:
            page.get_by_role("button", name=label).first.click()
        assert re.match("improve_all_trip-family_.*without-value_2023-01-01.*_demo", download.value.suggested_filename)
        return download.value.path()

    assert pd.read_csv(saved("CSV"))["filters"].eq("trip=Family").all()
    assert "trip=Family" in saved("Markdown").read_text()
    page.get_by_test_id("stPopoverButton").filter(has_text="Download").click()
    assert "trip=Family" in saved("Report").read_text()
    assert saved("Workbook").read_bytes().startswith(b"PK")
