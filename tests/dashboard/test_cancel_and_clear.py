"""A choice that vanishes before the press never comes to mean everything."""

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import mccf
from mccf.cli.main import cli
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from mccf.jobs import client
from mccf.jobs.store import default_store
from tests.browser import choose, chromium_page, dashboard, open_page
from tests.dashboard.test_pages import labelled, opened, ran
from tests.helpers import ratings_frame, until

pytestmark = pytest.mark.slow


@pytest.fixture
def queued(monkeypatch):
    """A data set's name. Two folds of three methods wait for a runner that takes none."""
    monkeypatch.delenv("MCCF_DATA", raising=False)
    ratings = mccf.read_ratings(ratings_frame())
    name = catalogue.keep(ratings)
    plan = Plan(["svd", "baseline", "constant"], {}, folds=2, top_n=False)
    plan.save(ratings)
    store = default_store()
    with store.runner_lock():
        client.Queue(store).submit(plan.experiment(ratings).all_jobs, ratings)
        yield name


def jobs_of(method):
    return [job for job in default_store().all_jobs() if job.method == method]


def waiting():
    return {job.method for job in default_store().queued()}


def test_cancel_reaches_only_the_chosen_jobs_even_after_they_end(queued):
    with dashboard() as server, chromium_page() as page:
        open_page(page, f"{server.url}/train?data={queued}")
        cancel = page.get_by_role("button", name="Cancel")
        choose(page, "Jobs to cancel", "SVD")
        client.Queue(default_store()).cancel(jobs_of("svd"))
        expect(page.get_by_text("The chosen jobs have ended.")).to_be_visible()
        page.wait_for_timeout(2500)  # the choice must outlast further polls
        expect(page.get_by_role("combobox", name="Jobs to cancel")).to_have_value("SVD")
        expect(cancel).to_be_disabled()

        choose(page, "Jobs to cancel", "Baseline")
        cancel.click()
        until(lambda: "baseline" not in waiting())
        assert waiting() == {"constant"}


@pytest.mark.parametrize("polls", [0, 2])
def test_a_press_that_comes_after_the_chosen_jobs_end_cancels_nothing(queued, polls):
    app = ran(labelled(opened("train", data=queued).selectbox, "Jobs to cancel").select("SVD"))
    client.Queue(default_store()).cancel(jobs_of("svd"))
    for _ in range(polls):
        app = ran(app)
    cancel = labelled(app.button, "Cancel")
    ran(app if cancel.disabled else cancel.click())
    assert waiting() == {"baseline", "constant"} and labelled(app.button, "Cancel").disabled


def test_a_method_to_clear_that_is_gone_does_not_become_all_methods(queued):
    def unfolded(app):
        app.session_state["cache"] = True
        return ran(app)

    app = opened("train", "cache", data=queued)
    labelled(app.selectbox, "Data set to clear").select("Every data set")
    labelled(unfolded(app).selectbox, "Method to clear").select("SVD")
    assert not labelled(unfolded(app).button, "Clear").disabled
    default_store().clear(jobs_of("svd"))
    for _ in range(2):
        assert labelled(unfolded(app).button, "Clear").disabled


@pytest.mark.parametrize("action", ["cancel", "clear"])
@pytest.mark.parametrize("choice", [[], [""], ["--method", ""], ["--data", ""], ["--all", "--method", "svd"]])
def test_an_empty_or_doubtful_choice_in_the_command_touches_nothing(queued, action, choice):
    CliRunner().invoke(cli, ["jobs", action, *choice])
    assert len(waiting()) == 3
    CliRunner().invoke(cli, ["jobs", action, "--all"])
    assert not waiting()
