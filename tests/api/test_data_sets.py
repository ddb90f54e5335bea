import json
import shlex
import shutil

import pandas as pd
import pytest
from click.testing import CliRunner

import mccf
from mccf.api.removal import remove, what_would_go
from mccf.cli.main import cli
from mccf.data.datasets import catalogue, fetch
from mccf.data.ratings import SIDE_DATA
from mccf.experiments.methods import method_specs
from mccf.experiments.plan import Plan
from mccf.jobs.job import FIT
from mccf.jobs.store import default_store
from tests.data.appending import append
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
        ("add may.csv --append --replace --name a", "either"),
        ("add may.csv --append --name a --overlap --all-new", "only one"),
        ("add may.csv --name b --overlap", "go with --append"),
        ("add may.csv --name A --dry-run", "already a data set"),
        ("undo a", "no change to undo"),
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
        append("a", FRAME)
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
    append("a", FRAME)
    with pytest.raises(mccf.MccfError, match="has changed"):
        remove("a", shown)
    assert len(mccf.read_ratings("a")) == 600


def test_an_upload_of_an_earlier_release_is_renamed_and_removed(cache):
    (cache / "datasets/old-12345678").mkdir(parents=True)
    shutil.copy(FIXTURES / "format-1/ratings.npz", cache / "datasets/old-12345678")
    old = mccf.read_ratings("old-12345678")
    trained(old)
    run("rename old-12345678 new")
    assert append("new", old.to_frame(times=True)).new_rows == 0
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
