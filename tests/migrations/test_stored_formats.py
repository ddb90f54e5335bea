"""What a release stored opens, whole, in every later one. The fixtures are synthetic, and are never regenerated."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mccf
from mccf.data.ratings import SIDE_DATA
from mccf.data.splits import Split
from mccf.evaluation.config import EvalConfig
from mccf.evaluation.metrics import METRICS
from mccf.experiments.plan import Plan
from mccf.jobs.job import Job
from mccf.jobs.store import State, default_store
from mccf.messages import worded
from mccf.online.results import Replay
from mccf.storage.files import DamagedFile, read_arrays, write_arrays
from tests.helpers import FIXTURES

FOLDER = FIXTURES / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


LISTS = {
    FOLDER: EXPECTED["lists"],
    FIXTURES / "format-2": json.loads((FIXTURES / "format-2" / "lists.json").read_text(encoding="utf-8")),
    FIXTURES / "format-3": json.loads((FIXTURES / "format-3" / "lists.json").read_text(encoding="utf-8")),
}


@pytest.mark.parametrize(
    ("folder", "method"),
    [(folder, method) for folder in LISTS for method in LISTS[folder]],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_saved_model(folder, method):
    listed = mccf.load_model(folder / f"{method}.mccf").recommend(["1", "new"], k=2)
    items, scores = zip(*LISTS[folder][method], strict=True)
    assert tuple(listed["item"]) == items and tuple(listed["score"]) == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("method", EXPECTED["lists"])
def test_a_model_of_format_1_takes_an_update(method):
    model = mccf.load_model(FOLDER / f"{method}.mccf")
    ratings = mccf.Ratings.load(FOLDER / "ratings.npz")
    assert model.update(ratings) is model
    frame = ratings.to_frame(times=True)
    best = model.recommend("1", k=1)["item"].item()
    newer = model.update(pd.concat([frame, frame[:1].assign(user="1", item=best)]))
    assert best not in newer.recommend("1", k=99)["item"].tolist()


def test_a_model_of_format_3_holds_its_attributes_and_removed_items():
    ordinal, svd = (mccf.load_model(FIXTURES / "format-3" / f"{name}.mccf").trainset for name in ("ordinal", "svd"))
    assert ordinal.attributes["town"].tolist() == ["A", "B"] * 5
    assert svd.item_ids[svd.removed_items].tolist() == ["100"]


@pytest.mark.parametrize("kind", ["fold", "top-n"])
def test_a_stored_run(kind):
    run = mccf.load_run(FOLDER / f"{kind}.npz")
    ((metric, value),) = EXPECTED[kind].items()
    assert run.scorer.measure(METRICS[metric], EvalConfig(k=2)).value == pytest.approx(value)
    assert (Job(**run.job).kind, Job(**run.job).data) == (kind, EXPECTED["digest"])


def test_a_run_still_shows_once_its_method_reads_side_data():
    store = default_store()
    stored = Job(**mccf.load_run(FOLDER / "fold.npz").job)
    store.result_path(stored).parent.mkdir(parents=True)
    shutil.copy(FOLDER / "fold.npz", store.result_path(stored))
    now = replace(stored, stamp="0123456789", side_data="0123456789abcdef", reads=["attributes"])
    assert [status.state for status in store.statuses([now, replace(now, seed=1)])] == [State.OUTDATED, State.MISSING]


def test_an_upload():
    ratings = mccf.Ratings.load(FOLDER / "ratings.npz")
    assert ratings.digest == EXPECTED["digest"] and ratings.item_info.loc["100"].tolist() == ["Ox", 80]
    assert ratings.texts.shape == (len(ratings), 0) and ratings.side_digest(["segments", "outcomes", "text"]) == ""


def test_an_upload_with_side_data():
    ratings = mccf.Ratings.load(FIXTURES / "format-2" / "ratings.npz")
    assert (ratings.digest, ratings.side_digest(SIDE_DATA)) == ("a4f7b72e077f41fed8b72b7abd7ac3d1", "c57123cf08e1f2cb")
    assert ratings.item_info.loc["100"].tolist() == ["Ox", 80]
    assert ratings.segments["trip"].cat.categories.tolist() == ["family", "work"]
    assert ratings.segments["trip"].cat.codes.tolist() == [1, 0, -1]
    assert ratings.outcomes["back"].tolist() == pytest.approx([1, 0, float("nan")], nan_ok=True)
    assert ratings.texts["review"].tolist() == ["Très bien", "Cold,\nand late", ""]


def test_the_prose_of_format_2_becomes_causes_and_remedies(tmp_path):
    note = "The text was read as cp1252. If names look garbled, give `encoding=`."
    reason = "its values don't look like ratings; name it in `criteria=` if they are"
    header, arrays = read_arrays(FIXTURES / "format-2" / "ratings.npz", "ratings")
    header["about"] |= {"notes": [note], "ignored": {"age": reason, "id": "named in `ignore=`"}}
    write_arrays(tmp_path / "ratings.npz", "ratings", header, arrays)
    ratings = mccf.Ratings.load(tmp_path / "ratings.npz")
    about = ratings.about
    assert about.notes == [note] and about.ignored["age"] == reason
    assert worded(about.notes[0], offered=[]) == "The text was read as cp1252."
    assert worded(ratings.recipe.having("ignore")[0].reason, offered=[]) == "its values don't look like ratings"
    assert worded(about.ignored["id"], option=str.upper, offered=[]) == "named in IGNORE"


def test_a_kept_data_set_of_format_2_gets_the_options_in_its_record():
    old, new = (mccf.Ratings.load(FIXTURES / name / "kept" / "ratings.npz").recipe for name in ("format-2", "format-3"))
    assert old.file_options == new.file_options == {"missing": ["0"]}
    assert [(column.missing, column.reverse) for column in old.having("criteria")] == [(["0"], False), (["0"], True)]


def test_a_replay_and_the_learners_state():
    assert Replay.load(FOLDER / "replay.npz").table()["AUC"].to_dict() == pytest.approx(EXPECTED["replay"])
    resumed = mccf.replay(FOLDER / "next-day.csv", resume=FOLDER / "learners.npz", progress=False)
    assert resumed.table()["log_loss"].to_dict() == pytest.approx(EXPECTED["resumed"])


def test_the_learners_state_of_format_2():
    path = FIXTURES / "format-2" / "learners.npz"
    assert read_arrays(path, "learners", header_only=True)[0]["format"] == 2
    resumed = mccf.replay(FOLDER / "next-day.csv", ["logistic", "bayes"], resume=path, progress=False)
    assert resumed.table()["log_loss"].to_dict() == pytest.approx({"logistic": 0.68270111, "bayes": 0.62180109})


def test_the_dashboards_plan(cache):
    (cache / "plans").mkdir()
    shutil.copy(FOLDER / "plan.json", cache / "plans" / f"{EXPECTED['digest']}.json")
    ratings = mccf.Ratings.load(FOLDER / "ratings.npz")
    experiment = Plan.load(ratings).experiment(ratings)
    assert (experiment.split, experiment.repeats, experiment.top_n) == (Split("user", 3, 7), 2, True)
    assert [c.model.settings.changed() for c in experiment.methods] == [{}, {"criteria_layers": (16, 8)}]


@pytest.mark.parametrize("compress", [False, True])
def test_a_file_with_a_changed_byte_is_read_rightly_or_called_damaged(tmp_path, compress):
    path = tmp_path / "run.npz"
    values = np.arange(3_000) % 7
    write_arrays(path, "run", {}, {"values": values}, compress)
    content = path.read_bytes()
    damaged = 0
    for position in range(200):
        changed = bytearray(content)
        changed[position] ^= 1
        path.write_bytes(changed)
        try:
            np.testing.assert_array_equal(read_arrays(path, "run")[1]["values"], values)
        except DamagedFile:
            damaged += 1
    assert damaged > 100
