"""Every page, through Streamlit's test harness, with an empty cache and with a full one."""

import html
import json
import shlex
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

import mccf
from mccf import machine
from mccf.dashboard.compare.tabs import TABS
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from mccf.jobs import client
from mccf.jobs.job import FIT, TOP_N
from mccf.jobs.store import default_store
from mccf.models.registry import model_class
from tests.helpers import AWKWARD_NAMES, QUICK, ROOT, ratings_frame, run_command, until

PAGES = sorted(path.stem for path in (ROOT / "pages").glob("*.py"))
PLAN = Plan(
    ["svd", "dmccf", "ordinal", "hybrid", "item-median", "popular"],
    {n: QUICK[n] for n in ("dmccf", "ordinal")},
    folds=2,
    top_n=True,
)
ITEMS = pd.DataFrame(
    {
        "item": range(100, 125),
        "name": AWKWARD_NAMES * 5,
        "town": ["<i>A</i>", "B"] * 12 + [None],
        "price": range(50, 75),
    }
)
RATINGS = mccf.read_ratings(ratings_frame().rename(columns={"food": "*food*"}), items=ITEMS)
TABLE_6 = {"table": "6"}
pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def no_public_data(monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    st.cache_resource.clear()


@pytest.fixture(scope="module")
def trained_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MCCF_CACHE", str(folder := tmp_path_factory.mktemp("trained")))
        name, experiment = catalogue.keep(RATINGS), PLAN.experiment(RATINGS)
        PLAN.save(RATINGS)
        fits = [spec.job(RATINGS, FIT, PLAN.seed) for spec in experiment.runnable]
        client.Queue(default_store()).wait(experiment.all_jobs + fits, RATINGS, lambda _: None)
        mccf.compare(RATINGS, "baseline", progress=False)  # with the paper's five folds
        mccf.replay("demo", progress=False)
    return folder, name


@pytest.fixture
def full(trained_cache, cache):
    shutil.copytree(trained_cache[0], cache, dirs_exist_ok=True, ignore=shutil.ignore_patterns("queue"))
    return lambda page, **state: opened(page, data=trained_cache[1], **state)


def opened(page, unfolded=None, **query):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=90)
    if page != "start":
        app.switch_page(f"pages/{page}.py")
    app.query_params.update(query)
    if unfolded:
        app.session_state[unfolded] = True
    return ran(app)


def ran(app):
    app = app.run()
    assert not app.exception, app.exception[0].message
    return app


def text_of(app):
    bodies = [element.proto.body for element in app.get("html")]
    return html.unescape(
        " ".join(
            bodies
            + [e.value for kind in ("markdown", "caption", "info", "warning", "error") for e in getattr(app, kind)]
        )
    )


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def idle():
    until(lambda: not default_store().queued())


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_page_says_that_the_demo_is_synthetic_and_offers_the_next_step(page):
    app = opened(page)
    assert app.title[0].value.endswith("?") and "Synthetic" in text_of(app) and not app.error
    assert page in ("data", "improve") or any(button.proto.type == "primary" for button in app.button)
    assert page == "train" or app.get("plotly_chart")


@pytest.mark.parametrize("page", PAGES)
def test_a_full_page(full, page):
    app = full(page, **TABLE_6 if page == "paper" else {})
    expected = {
        "start": "lowest error",
        "data": "600 ratings of 25 items",
        "train": "✓",
        "compare": "has the lowest error",
        "criteria": "predicts the criteria best",
        "paper": "aren't comparable",
        "recommend": "chance of 4",
        "improve": "not a cause",
        "online": "predicts best",
    }
    assert not app.error and expected[page] in text_of(app)
    assert app.get("plotly_chart")


@pytest.mark.parametrize("page", PAGES)
def test_data_with_no_criteria_dates_or_users(page):
    app = opened(
        page,
        data=catalogue.keep(
            mccf.read_ratings(ratings_frame()[["item", "overall"]].assign(overall=lambda f: f["overall"] * 2))
        ),
    )
    assert not app.error and "hotels" not in text_of(app)


@pytest.mark.parametrize("tab", TABS)
def test_each_tab_of_compare(full, tab):
    app = full("compare", tab=tab)
    assert not app.error and len(labelled(app.tabs, tab).children)
    assert [note.value.split(".")[0] for note in app.info] == (["No method is tuned"] if tab == "Tuning" else [])


def test_the_sliders_change_the_table_and_train_nothing(full):
    app = full("compare")
    app = ran(labelled(ran(labelled(app.slider, "K").set_value(2)).slider, "Threshold").set_value(3.0))
    assert not default_store().queued()
    table = mccf.compare(RATINGS, ["svd"], folds=2).table(k=2, threshold=3)
    assert f"{table['F1'].item():.4f}" in text_of(app) and "K = 2, threshold 3" in text_of(app)


def test_compare_shows_the_lists_quality_for_the_people_in_the_address(full):
    table = mccf.compare(RATINGS, ["popular"], folds=2, top_n=True).list_quality()
    text = text_of(full("compare", question="lists", people="returning"))
    assert "Regret is the share" in text and "Returning users only." in text
    assert f"{table.loc['returning', 'popular']['novelty']:.4f}" in text


def test_lists_are_queued_for_five_methods_by_default_and_for_others_on_request(monkeypatch):
    def queued_lists():
        return {job.method for job in default_store().queued() if job.kind == TOP_N}

    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    app = ran(labelled(opened("train").button, "Train").click())
    assert queued_lists() == {"hybrid", "graph-filter", "ordinal", "dmccf", "popular"}
    app = ran(labelled(app.multiselect, "Evaluate the top-N").select("svd"))
    ran(labelled(app.button, "Train").click())
    assert queued_lists() == {"hybrid", "graph-filter", "ordinal", "dmccf", "popular", "svd"}


def test_items_held_out_whole_get_a_sentence_and_no_lists():
    Plan(["constant", "popular"], folds=2).save(RATINGS)
    name = catalogue.keep(RATINGS)
    app = opened("train", "form", data=name)
    app = ran(labelled(app.selectbox, "Split").select("item"))
    assert "can find nothing" in text_of(app)
    ran(labelled(app.button, "Train").click())
    idle()
    assert TOP_N not in {job.kind for job in default_store().all_jobs()}
    text = text_of(opened("compare", data=name, question="lists"))
    assert "can find nothing" in text and "Hit rate" not in text
    assert "items held out whole" in text_of(opened("compare", data=name))


def test_results_of_an_earlier_version_show_as_such(full, cache):
    for job in PLAN.experiment(RATINGS).jobs["svd"]:
        default_store().result_path(job).rename(default_store().result_path(replace(job, stamp="0" * 10)))
    app = full("compare")
    assert "SVD (from an earlier version)" in text_of(app) and labelled(app.button, "Train the rest")


def test_the_cache_is_deleted_under_an_open_page(full, cache):
    app = full("compare")
    shutil.rmtree(cache / "runs")
    assert labelled(ran(app).button, "Train the methods")


def test_a_changed_setting_retrains_one_method_and_a_retry_takes_the_corrected_one(full, monkeypatch):
    def edit_rate(app, rate):
        app.session_state["form"] = True
        labelled(ran(app).number_input, "Learning rate").set_value(rate)
        app.session_state["form"] = False
        drawn = [box.label for box in ran(app).number_input]
        assert drawn == ["Tuning trials"], "a change must hold while the form is folded"

    app = full("train")
    edit_rate(app, 9.0)
    with monkeypatch.context() as patch:
        patch.setattr(client, "ensure_runner", lambda *_: None)  # so that the queue stays as it was filled
        ran(labelled(app.button, "Train").click())
        assert [(job.method, job.settings) for job in default_store().queued()] == [("svd", {"lr_all": 9})] * 5
    client.ensure_runner(default_store())
    idle()
    assert "SVD (lr\\_all=9.0) failed" in ran(app).error[0].value and "diverged" in app.error[0].value
    until(lambda: not default_store().runner_is_alive())
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    edit_rate(app, 0.01)
    for _ in ("after a failure", "after a cancel"):
        ran(labelled(app.button, "Retry SVD").click())
        assert [job.settings for job in default_store().queued()] == [{"lr_all": 0.01}] * 5
        ran(labelled(app.button, "Cancel").click())
        assert not default_store().queued()


@pytest.mark.parametrize("cancelled_on", ["paper", "train"])
def test_the_papers_jobs_ignore_the_plan_and_can_be_cancelled(full, monkeypatch, cancelled_on):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    ran(labelled(full("paper", **TABLE_6).button, "Train the rest").click())
    assert [(job.split["folds"], job.settings) for job in default_store().queued()] == [(5, {})] * 40
    ran(labelled(full(cancelled_on, **TABLE_6).button, "Cancel").click())
    assert not default_store().queued()


def test_train_counts_other_pages_jobs_in_one_line_and_an_untouched_form_has_no_changes(full, monkeypatch):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)
    ran(labelled(full("paper", **TABLE_6).button, "Train the rest").click())
    ran(labelled(full("online", learners=["logistic"]).button, "Replay").click())
    replace(PLAN, methods=PLAN.methods[::-1]).save(RATINGS)
    app = full("train")
    (queued,) = (caption for caption in app.caption if caption.value == "Also in the queue: 41 other jobs.")
    assert "Replaying demo" in queued.help and "Your changes" not in text_of(app)


def test_the_command_on_the_export_tab_gives_the_table_on_the_page(full):
    replace(PLAN, methods=["svd"], settings={"svd": {"n_factors": 7}}, min_ratings=9, top_n=False).save(RATINGS)
    app = full("compare", tab="Export")
    ran(labelled(app.button, "Train the methods").click())
    idle()
    text = text_of(ran(app))
    assert "SVD (n_factors=7)" in text and "users and items with at least 9 ratings" in text
    (row,) = json.loads(run_command(*shlex.split(app.code[0].value)[1:], "--format", "json").stdout)
    assert f"{row['MAE']:.4f}" in text and row["settings"] == "n_factors=7"


@pytest.mark.parametrize("view", ["The list", "Trade-offs", "Similar", "Past ratings", "Was it right?", "Take it away"])
def test_two_methods_side_by_side(full, view):
    app = full("recommend", rival="dmccf", view=view)
    assert not app.error and (view != "The list" or len(app.subheader) == 2)
    assert len(labelled(app.tabs, view).children) and len(labelled(app.selectbox, "Users with").options) == 20


def test_a_new_person_an_unknown_id_and_a_method_that_takes_in_nobody(full):
    assert "unknown user" in text_of(full("recommend", user="nobody"))
    app = full("recommend", rival="dmccf", **{"for": "new"})
    app = ran(labelled(app.multiselect, "Items that you know").select("101"))
    assert "can't take in new people" in app.error[0].value and 'class="mccf-card"' in text_of(app)


@pytest.mark.parametrize("page", ["start", "train", "compare", "paper", "recommend"])
def test_a_slow_fit_is_announced_before_it_starts(page):
    frame = pd.DataFrame({"user": ["busy"] * 12_000 + list("abcde"), "item": range(12_005), "overall": 4})
    app = opened(page, data=catalogue.keep(mccf.read_ratings(frame)), method="svdpp", **TABLE_6)
    assert any("A fit of SVD++" in warning.value for warning in app.warning)


@pytest.mark.parametrize("page", ["train", "compare", "criteria", "paper"])
def test_many_refusals_fold_into_one_line_that_holds_every_reason(page, monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 1)
    app = opened(page, data=catalogue.keep(RATINGS), **TABLE_6)
    (folded,) = (box for box in app.get("popover") if "can't run on this data" in box.proto.popover.label)
    assert f"{len(folded.warning)} methods" in folded.proto.popover.label
    assert all("GB of memory" in warning.value for warning in folded.warning)
    assert not any("GB of memory" in warning.value for warning in app.warning if warning not in folded.warning)


def test_a_refused_method_leaves_the_other_list_standing(full, monkeypatch):
    monkeypatch.setattr(model_class("knn"), "_memory", lambda *_: 1e15)
    app = full("recommend", rival="knn")
    assert "GB of memory" in app.error[0].value and 'class="mccf-card"' in text_of(app)


def test_a_replay_runs_as_a_background_job():
    app = opened("online", learners=["logistic"])
    assert ran(labelled(app.button, "Replay").click()).get("plotly_chart")
    idle()
    assert "Logistic predicts best" in text_of(ran(app))


def test_filters_that_nothing_passes_give_a_sentence_and_no_list(full):
    text = text_of(full("recommend", **{"price up to": "1"}))
    assert "No unrated item qualifies" in text and 'class="mccf-card"' not in text


def test_an_empty_list_draws_no_axes(full):
    app = full("recommend", view="Trade-offs", **{"price up to": "1"})
    assert "nothing to compare" in text_of(app) and not app.get("plotly_chart")


def test_the_order_and_rated_items_follow_the_address(full):
    assert "Ranked by the chance that they pick" in text_of(full("recommend"))
    app = full("recommend", rank_by="rating", rival="popular", top="25")
    assert "Ranked by predicted rating" in text_of(app) and "They rated it" not in text_of(app) and not app.error
    app = ran(labelled(app.toggle, "Include rated").set_value(True))
    assert "They rated it" in text_of(app) and "yes" in app.query_params["include_rated"]


def test_with_every_slider_at_zero_no_reason_names_a_criterion(full):
    text = text_of(full("recommend", **{"weight rooms": "0", "weight *food*": "0"}))
    assert "Every weight is 0" in text and 'class="mccf-card"' in text and "the rest for" not in text


def test_each_method_has_a_command_that_follows_the_page(full):
    app = full("recommend", view="Take it away", rival="svd", rank_by="rating", **{"least rooms": "3.5"})
    hybrid, svd = (code.value for code in app.code)
    assert "--model hybrid.mccf --all --rank-by rating --min rooms=3.5" in hybrid
    assert "--model svd.mccf --all --min rooms=3.5" in svd
    assert [title.value for title in app.subheader] == ["Hybrid", "SVD"]


def test_a_model_of_an_earlier_version_gives_its_list_and_asks_for_no_model(full):
    (job,) = (spec.job(RATINGS, FIT, PLAN.seed) for spec in PLAN.experiment(RATINGS).runnable if spec.name == "svd")
    default_store().result_path(job).rename(default_store().result_path(replace(job, stamp="0" * 10)))
    text = text_of(full("recommend", method="svd"))
    assert "earlier version" in text and 'class="mccf-card"' in text and "needs a model" not in text


def test_weights_start_afresh_for_another_person(full):
    app = full("recommend")
    app = ran(labelled(app.slider, "Rooms").set_value(100))
    assert not labelled(app.button, "Reset").disabled
    app = ran(labelled(app.text_input, "Search users").set_value("7"))
    assert labelled(app.slider, "Rooms").value < 100 and labelled(app.button, "Reset").disabled


def test_choices_in_the_address_that_do_not_fit_are_named_and_left_out(full):
    app = full("compare", k="999", threshold="nan", min_items="*x*", protocol="x")
    assert "K = 10, threshold 4, standard" in text_of(app)
    assert len(app.warning) == 4 and "'999' in “K”" in text_of(app)


def test_an_unknown_data_set_opens_no_other():
    app = opened("data", data="gone")
    assert "no data set 'gone'" in app.error[0].value and not app.tabs
