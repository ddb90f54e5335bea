"""Large data's text is indexed by a job in the queue. Here, any data counts as large."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import mccf
from mccf.api import corpora, removal
from mccf.api.corpora import corpus_for, corpus_job
from mccf.cli.main import cli
from mccf.data.datasets import catalogue
from mccf.experiments.plan import Plan
from mccf.insight.text.corpus import read_corpus
from mccf.jobs import client, stamp
from mccf.jobs.backends.local import run_in_worker
from mccf.jobs.client import default_queue
from mccf.jobs.job import CORPUS, FIT, FOLD
from mccf.jobs.store import State, default_store


@pytest.fixture
def reviews(monkeypatch):
    monkeypatch.setattr(corpora, "_MOST_IN_PLACE", 1_000)
    return mccf.read_ratings("demo").take(np.arange(2_000))


@pytest.fixture
def no_runner(monkeypatch):
    monkeypatch.setattr(client, "ensure_runner", lambda *_: None)


def finished(ratings):
    job = corpus_job(ratings)
    default_queue().submit([job], ratings)
    run_in_worker(default_store().root, job)
    return job


def state(job):
    return default_store().statuses([job])[0].state


def test_small_data_and_data_without_text_need_no_job(reviews):
    few = reviews.take(np.arange(1_000))
    assert corpus_job(few) is None and corpus_job(reviews.keeping([])) is None
    assert corpus_for(few).index.vocabulary and not default_store().all_jobs()


def test_it_never_goes_to_a_cluster(reviews, no_runner):
    job = corpus_job(reviews)
    default_queue(cluster="unused").submit([job], reviews)
    assert default_store().ticket(job).cluster == ""


def test_the_job_gives_what_reading_in_place_gives(reviews):
    corpus = corpus_for(reviews, progress=False)
    assert corpus.themes and state(corpus_job(reviews)) == State.DONE
    np.testing.assert_equal(corpus.stored(), read_corpus(reviews).stored())
    assert corpus_for(reviews, progress=False) is corpus


def test_the_key_follows_the_text_and_the_attributes_alone(reviews):
    keys = [corpus_job(reviews).key]
    assert corpus_job(reviews.keeping(["text", "attributes"])).key == keys[0]
    keys.append(corpus_job(replace(reviews, item_info=reviews.item_info.assign(name="Pool"))).key)
    keys.append(corpus_job(replace(reviews, about=replace(reviews.about, item_noun="pool"))).key)
    reviews.texts.iloc[0, 0] = "Something else."
    assert len({*keys, corpus_job(reviews).key}) == 4


def test_the_item_noun_is_the_jobs_though_the_data_was_stored_with_another(reviews, no_runner):
    as_rooms = replace(reviews, about=replace(reviews.about, item_noun="room"))
    finished(reviews)
    finished(as_rooms)
    assert corpus_for(as_rooms).themes == read_corpus(as_rooms).themes != corpus_for(reviews).themes


def test_the_stamp_covers_the_text_code_and_no_fits_does():
    text_modules = {f"mccf.insight.text.{name}" for name in ("corpus", "index", "tokens", "discovery", "languages")}
    assert text_modules <= stamp.covered_modules(CORPUS, "themes") - stamp.covered_modules(FOLD, "svd")


def test_it_can_be_cancelled_resumed_listed_and_cleared(reviews, no_runner, cache):
    job = corpus_job(reviews)
    fit = Plan().method_spec("baseline", {}).job(reviews, FIT, 0)
    default_queue().submit([job, fit], reviews)
    CliRunner().invoke(cli, ["jobs", "cancel", "--method", "themes"])
    run_in_worker(cache, job)
    assert state(job) == State.CANCELLED
    finished(reviews)
    assert "themes,corpus,seed=0 item_noun=hotel,done" in CliRunner().invoke(cli, ["jobs", "--format", "csv"]).output
    assert CliRunner().invoke(cli, ["jobs", "clear", "--method", "themes"]).output == "Cleared 1 job.\n"
    assert state(job) == State.MISSING
    assert default_store().inputs() == [default_store().input_path(fit)]  # the copy of the text went with it


def test_a_damaged_result_counts_as_not_done(reviews, no_runner):
    job = finished(reviews)
    path = default_store().result_path(job)
    path.write_bytes(path.read_bytes()[:-100])
    assert state(job) == State.MISSING and state(finished(reviews)) == State.DONE


def test_it_goes_with_its_data_set(reviews, no_runner, cache):
    name = catalogue.keep(reviews)
    finished(mccf.read_ratings(name))
    assert any(cache.glob("corpora/*.npz"))
    removal.remove(name)
    assert not any(cache.rglob("*.npz"))
