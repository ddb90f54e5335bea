import json
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import mccf
from mccf.api.appending import append
from mccf.api.removal import remove, what_would_go
from mccf.cli.main import cli
from mccf.data.datasets import catalogue, fetch
from mccf.data.datasets.joining import join
from mccf.data.ratings import SIDE_DATA
from mccf.experiments.methods import method_specs
from mccf.experiments.plan import Plan
from mccf.jobs.job import FIT
from mccf.jobs.store import default_store
from tests.helpers import FIXTURES, ratings_frame, written

FRAME = ratings_frame().sort_values("date")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv("MCCF_DATA", raising=False)
    monkeypatch.chdir(tmp_path)


def run(text, succeeds=True):
    result = CliRunner().invoke(cli, ["data", *shlex.split(text)], catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


def trained(ratings, method="baseline"):
    """The files that a finished fit leaves, without the wait."""
    store = default_store()
    job = method_specs([method], {})[0].job(ratings, FIT, 42)
    ratings.keeping(job.reads).save(store.input_path(job))
    store.finish(job, ({"job": job.stored(), "fit_seconds": 0, "diagnostics": {}}, {}))
    return job


def files_in(cache):
    return {path for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock" and path.name[0] != "."}


def test_a_data_set_has_a_name_and_a_date():
    FRAME.to_csv("may.csv", index=False)
    run("add may.csv --name 'Guests, spring' --missing 9")
    run("rename 'Guests, spring' guests")
    listed = {row["name"]: row for row in json.loads(run("list --format json"))}
    assert listed["guests"]["date"] == f"{pd.Timestamp.now():%Y-%m-%d}" and "Guests, spring" not in listed
    assert mccf.read_ratings("guests").about.name == "guests"
    assert (catalogue.options_for("may.csv"), catalogue.options_for("june.csv")) == ({"missing": ["9"]}, {})


@pytest.mark.parametrize("name", ["../../out", "/tmp/x", "C:\\con", "<b>*é*</b>", ".."])
def test_a_name_decides_no_path(name, cache):
    catalogue.keep(mccf.read_ratings(FRAME), name)
    assert len(mccf.read_ratings(name)) == 600
    assert {path.parent.parent for path in files_in(cache)} == {cache / "datasets"}
    remove(name)
    assert not files_in(cache)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("add may.csv --name A", "already a data set"),
        ("add may.csv --name ' '", "1 to 80"),
        ("add may.csv --name ~nobody", "can't start"),
        ("add may.csv --append", "--name"),
        ("add may.csv --append --name demo", "not a data set that you added"),
        ("add may.csv --append --name a --min-ratings 2", "--min-ratings"),
        ("add may.csv --append --name a --user none", "column for the user"),
        ("rename a tripadvisor", "already a data set"),
        ("rename b c", "no data set 'b'"),
        ("remove demo --yes", "no copy"),
        ("remove a", "--yes"),
    ],
)
def test_a_refusal_changes_nothing(text, words, cache):
    FRAME.to_csv("may.csv", index=False)
    run("add may.csv --name a")
    before = {path: path.read_bytes() for path in files_in(cache)}
    assert words in run(text, succeeds=False)
    assert {path: path.read_bytes() for path in files_in(cache)} == before


ROWS = st.tuples(
    st.sampled_from(["al", "é", "Bo", ""]),
    st.sampled_from(["Ox", "Elk"]),
    st.sampled_from([1, 5]),
    st.sampled_from([2, 4]),
    st.sampled_from(["2024-01-01", "2024-02-01", ""]),
    st.sampled_from(["work", ""]),
    st.sampled_from(["Good.", ""]),
)


@given(st.lists(ROWS, max_size=25), st.integers(0, 25))
def test_appending_a_longer_export_gives_what_reading_it_gives(rows, cut):
    first = ("cy", "Ox", 3, 3, "2023-01-01", "family", "Fine.")
    frame = pd.DataFrame([first, *rows], columns=["user", "item", "overall", "food", "date", "trip", "note"])
    options = {"criteria": ["food"], "segments": ["trip"], "text": ["note"], "scale": (1, 5)}
    old, whole = (mccf.read_ratings(part, **options) for part in (frame[: cut + 1], frame))
    joined = join(old, whole)
    assert (joined.ratings.digest, joined.known) == (whole.digest, len(old))
    assert joined.ratings.side_digest(["segments", "text"]) == whole.side_digest(["segments", "text"])


def test_an_append_reuses_the_options_and_counts_the_overlap_once():
    german = FRAME.rename(columns={"user": "Gast", "item": "Lokal", "overall": "Note"})
    german[:400].to_csv("may.csv", index=False)
    german[300:].to_csv("june.csv", index=False)
    run("add may.csv --name a --user Gast --item Lokal --overall Note")
    mccf.read_ratings("a")
    assert "200 new rows" in run("add june.csv --name a --append")
    assert "0 new rows" in run("add june.csv --name a --append")
    assert mccf.read_ratings("a").digest == mccf.read_ratings(FRAME).digest
    assert catalogue.options_for("june.csv") == {"user": "Gast", "item": "Lokal", "overall": "Note"}


def test_a_small_export_has_the_roles_and_scale_of_the_data_set():
    FRAME.assign(overall=FRAME["overall"] * 2).to_csv("may.csv", index=False)
    rows = [f"u{user},{100 + user % 2},4,{1 + user % 2},1,2026-01-01" for user in range(24)]
    pd.Series(["user,item,overall,rooms,food,date", *rows]).to_csv("june.csv", index=False, header=False, sep="|")
    run("add may.csv --name a")
    run("add june.csv --name a --append")
    ratings = mccf.read_ratings("a")
    assert (len(ratings), ratings.scale) == (624, (1, 10)) and not np.isnan(ratings.criteria_values).any()


def test_another_scale_is_refused():
    stars, tens = (mccf.read_ratings(FRAME.assign(overall=FRAME["overall"] * factor)) for factor in (1, 2))
    for old, new in [(stars, tens), (tens, stars)]:
        with pytest.raises(mccf.MccfError, match="scale"):
            join(old, new)


def test_a_criterion_that_was_reversed_on_another_scale_is_refused():
    old, new = (mccf.read_ratings(FRAME[:9], reverse=["food"], scale={"food": (1, top)}) for top in (10, 5))
    with pytest.raises(mccf.MccfError, match="reversed"):
        join(old, new)


def test_side_data_and_attributes_are_joined():
    columns = {"user": ["al", "bo"], "item": ["Ox", "Elk"], "overall": [5, 2], "date": "2024-01-01"}
    items = pd.DataFrame({"item": ["Ox", "Elk"], "price": [10, 20]})
    old = mccf.read_ratings(pd.DataFrame(columns | {"note": ["Good.", ""]}), text=["note"], items=items)
    later = columns | {"user": ["al", "cy"], "Note": ["Edited.", "New."], "again": ["yes", "no"]}
    items = pd.DataFrame({"item": ["Ox"], "price": ["ask"]})
    new = mccf.read_ratings(pd.DataFrame(later), overall="overall", text=["Note"], outcomes=["again"], items=items)
    catalogue.keep(old, "a")
    assert append("a", new).new == 1
    both = mccf.read_ratings("a")
    assert both.texts["note"].tolist() == ["Good.", "", "New."]
    assert both.outcomes["again"].fillna(-1).tolist() == [1, -1, 0]
    assert both.item_info["price"].to_dict() == {"Elk": "20", "Ox": "ask"}


def test_equal_answers_without_user_date_or_overall_rating():
    def survey(answers):
        ratings = mccf.read_ratings(pd.DataFrame({"overall": answers, "food": answers}), criteria=["food"])
        return replace(ratings, overall=np.full(len(answers), np.nan))

    catalogue.keep(survey([5, 5, 2]), "a")
    with pytest.raises(mccf.MccfError, match="other people's equal answers"):
        append("a", survey([5, 5, 5]))
    assert append("a", survey([2, 5, 5])).new == 0
    appended = append("a", survey([5, 5, 5]), overlap=True)
    assert (appended.new, appended.total) == (1, 4) and "all_new" in str(appended)
    assert append("a", survey([5, 2]), overlap=False).total == mccf.read_ratings("a").n_users == 6


def test_appends_at_once_all_count():
    parts = [mccf.read_ratings(FRAME[start : start + 100]) for start in range(0, 600, 100)]
    catalogue.keep(parts[0], "a")
    with ThreadPoolExecutor(5) as threads:
        assert [done.new for done in threads.map(lambda part: append("a", part), parts[1:])] == [100] * 5
    assert mccf.read_ratings("a").digest == mccf.read_ratings(FRAME).digest


def test_an_append_that_fails_loses_nothing(monkeypatch):
    old = mccf.read_ratings(FRAME[:300])
    catalogue.keep(old, "a")

    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(mccf.MccfError, match="No space"):
        append("a", mccf.read_ratings(FRAME))
    assert mccf.read_ratings("a").digest == old.digest


def test_removal_takes_every_version_and_cut_and_nothing_else(cache):
    trained(mccf.read_ratings("demo"))
    before = files_in(cache)
    catalogue.keep(mccf.read_ratings(FRAME[:400]), "a")
    for _ in range(2):
        # Not by the data set's name, which would tell whose they are.
        stored = mccf.Ratings.load(catalogue.find("a").path)
        trained(stored)
        trained(mccf.read_ratings(stored, min_ratings=7))
        Plan().save(stored)
        append("a", mccf.read_ratings(FRAME))
    trained(mccf.read_ratings("a", criteria=["food"]))
    run("rename a b")
    assert "5 working files, 0 runs, 5 models and 2 plans" in run("remove b", succeeds=False)
    run("remove b --yes")
    assert files_in(cache) == before and not list((cache / "datasets").glob("*/"))


def test_what_a_twin_needs_stays(cache):
    plain = mccf.read_ratings(FRAME)
    with_towns = mccf.read_ratings(FRAME, items=pd.DataFrame({"item": ["100"], "town": ["Bath"]}))
    catalogue.keep(plain, "a")
    catalogue.keep(with_towns, "b")
    shared = [trained(with_towns), trained(mccf.read_ratings("b", min_ratings=7))]
    own = trained(with_towns, "hybrid")
    Plan(folds=3).save(plain)
    assert remove("b").shared_jobs == 2
    store = default_store()
    assert all(store.is_done(job) and store.input_path(job).exists() for job in shared)
    assert not store.is_done(own) and not store.input_path(own).exists() and Plan.load(plain).folds == 3
    remove("a")
    assert not files_in(cache)


def test_nothing_in_the_users_folder_goes(tmp_path, cache, monkeypatch):
    (tmp_path / "opentable").mkdir()
    theirs = written(tmp_path / "opentable", "user,item,overall\na,b,4\n")
    monkeypatch.setenv("MCCF_DATA", str(tmp_path))
    fetch.get("opentable", [theirs])
    job = trained(mccf.read_ratings("opentable"))
    run("remove opentable --yes")
    assert "MCCF_DATA" in run("remove opentable --yes", succeeds=False)
    (cache / "datasets/linked").symlink_to(theirs.parent)
    assert "can't be removed" in run("remove linked --yes", succeeds=False)
    assert theirs.exists() and default_store().is_done(job)


def test_a_data_set_that_changed_after_the_question_stays():
    catalogue.keep(mccf.read_ratings(FRAME[:300]), "a")
    shown = what_would_go("a")
    append("a", mccf.read_ratings(FRAME))
    with pytest.raises(mccf.MccfError, match="has changed"):
        remove("a", shown)
    assert len(mccf.read_ratings("a")) == 600


def test_an_upload_of_an_earlier_release_is_renamed_and_removed(cache):
    (cache / "datasets/old-12345678").mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1/ratings.npz", cache / "datasets/old-12345678")
    old = mccf.read_ratings("old-12345678")
    trained(old)
    run("rename old-12345678 new")
    assert append("new", old).new == 0
    assert mccf.read_ratings("new").side_digest(SIDE_DATA) == old.side_digest(SIDE_DATA)
    run("remove new --yes")
    assert not files_in(cache)


def test_a_damaged_or_newer_record_costs_only_the_name():
    catalogue.keep(mccf.read_ratings(FRAME), "a")
    folder = catalogue.kept_folder("a")
    for text in ("{", '{"format": 2}'):
        (folder / "kept.json").write_text(text)
        assert len(mccf.read_ratings(folder.name)) == 600
    assert "newer mccf" in run(f"rename {folder.name} b", succeeds=False)
