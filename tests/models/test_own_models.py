"""A user's own model in fit, compare, saved files and the command."""

import json
import shutil
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import surprise
import torch

import mccf
from mccf.jobs.store import default_store
from tests.helpers import OWN_MODELS, ratings_frame, run_command, small_ratings, written
from tests.own_models import Always, Blend, ByPrice, Counts, Factors, Fatal, Faulty, KeepsItsNet

RATINGS = small_ratings()
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def compare(methods, ratings=RATINGS, **options):
    return mccf.compare(ratings, methods, folds=2, progress=False, **options)


def lists(model):
    return model.recommend(["1", "2", "new"])


@pytest.mark.parametrize("model", [Factors(size=8, remark="As Typed"), Always(2.5), Blend()], ids=str)
def test_it_is_fitted_saved_and_opened_with_its_class_alone(model, tmp_path):
    fitted = mccf.fit(RATINGS, model, progress=False)
    fitted.save(tmp_path / "mine.mccf")
    for again in (mccf.load_model(tmp_path / "mine.mccf", type(model)), mccf.fit(RATINGS, model, progress=False)):
        pd.testing.assert_frame_equal(lists(again), lists(fitted))
        assert again.settings == model.settings
    assert "unfitted" in repr(model) and len(default_store().all_jobs()) == (model.version is not None)
    for classes in ([], [Counts]):
        with pytest.raises(mccf.MccfError, match=f"class '{model}'"):
            mccf.load_model(tmp_path / "mine.mccf", *classes)


def test_weights_that_no_file_would_hold_work_but_are_never_saved_in_silence(tmp_path):
    for model, words in ((KeepsItsNet(), r"not self\.net"), (surprise.SVD(), "can't be saved")):
        fitted = mccf.fit(RATINGS, model, progress=False)
        assert len(lists(fitted)) == 30
        with pytest.raises(mccf.MccfError, match=words):
            fitted.save(tmp_path / "mine.mccf")
    assert not list(tmp_path.iterdir())


def test_torch_is_seeded_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    first, second, other = (lists(Factors(seed).fit(RATINGS)) for seed in (1, 1, 2))
    assert first.equals(second) and not first.equals(other) and torch.equal(state, torch.get_rng_state())


def test_a_change_of_attributes_retrains_only_what_reads_them(cache):
    for price in (2, 4):
        ratings = mccf.read_ratings(ratings_frame(), items=pd.DataFrame({"item": [100], "price": [price]}))
        table = compare([ByPrice(), "constant"], ratings).table()
        assert table.loc["ByPrice", "MAE"] == pytest.approx(np.abs(RATINGS.overall - price).mean())
    assert len(list((cache / "runs").iterdir())) == 6


def test_scores_beyond_the_scale_keep_their_order():
    results = compare([Counts(), "popular"])
    popular = results.predictions("popular").drop(columns=["prediction", "score"], errors="ignore")
    outside = {name: popular.rename(columns={"expected": name}) for name in ("score", "prediction")}
    table = pd.concat([results.table(), compare([], predictions=outside).table()])
    assert len(table) == 4 and table["FCP"].nunique() == table["NDCG"].nunique() == 1 and table["FCP"].iloc[0] != 0.5


def test_top_n_fits_once_a_fold(tmp_path):
    results = compare([Always(log=str(tmp_path / "fits"))], top_n=True)
    assert (tmp_path / "fits").read_text() == ".." and results.table()[["MAE", "coverage"]].notna().all(axis=None)


@pytest.mark.processes
def test_an_error_keeps_its_traceback_and_a_killed_worker_costs_one_row():
    results = compare([Faulty(), Fatal(), Always()])
    assert list(results.table().index) == ["Always"] and "killed each time" in results.failures["Fatal"]
    assert all(text in results.failures["Faulty"] for text in ("ZeroDivisionError", "own_models.py", "1 / 0"))
    with pytest.raises(ZeroDivisionError):
        mccf.fit(RATINGS, Faulty(), progress=False)


def test_a_surprise_algorithm_sees_the_real_ids():
    class Digits(surprise.AlgoBase):
        def estimate(self, user, item):
            return int(self.trainset.to_raw_iid(item) if self.trainset.knows_item(item) else item[5:]) / 50

    predicted = mccf.fit(RATINGS, Digits(), progress=False).predict("1", ["110", "200"])
    assert predicted["expected"].tolist() == [2.2, 4]


def test_the_checks_name_what_is_wrong():
    mccf.check_model(Blend())
    for model, words in ((Counts(), "predicts_ratings = False"), (KeepsItsNet(), "saved"), (Faulty(), "ZeroDivision")):
        with pytest.raises(mccf.MccfError, match=words):
            mccf.check_model(model)


def test_the_command_takes_a_class_from_a_file_and_notices_an_edit(tmp_path, monkeypatch):
    def run(text):
        result = run_command(*text.split(), "--format", "json")
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    monkeypatch.chdir(tmp_path)
    written(tmp_path, ratings_frame().to_csv(index=False), "r.csv")
    file = shutil.copy(OWN_MODELS, tmp_path / "my_models.py")
    words = "compare r.csv --folds 2 --methods mine=my_models.py:Factors,my_models.py:Always --set Always.answer=2"
    mine, always = run(f"{words} --set mine.size=2")
    assert (mine["settings"], always["MAE"]) == ("size=2", pytest.approx(np.abs(RATINGS.overall - 2).mean()))
    file.write_text(file.read_text().replace("range(60)", "range(1)"))
    assert run(f"{words} --set mine.size=2")[0]["MAE"] != mine["MAE"]
    recommend = "recommend r.csv --user 7 --method my_models.py:Factors"
    assert run(f"{recommend} --save-model m.mccf") == run(f"{recommend} --model m.mccf")


def test_only_the_command_line_loads_code(tmp_path):
    file = written(tmp_path, "raise SystemError('it ran')", "mine.py")
    with pytest.raises(mccf.MccfError, match="Unknown method"):
        compare([f"{file}:Model"])
    messages = run_command("compare", "demo", "--methods", f"{file}:Model").stderr
    assert "can't be loaded" in messages and 'mine.py", line 1' in messages


@pytest.mark.parametrize(("noise", "passes"), [(3e-7, True), (1e-2, False)])
def test_the_checks_allow_rounding_between_fits_but_no_more(noise, passes):
    class Jittery(mccf.Model):
        def learn(self, ratings, context):
            jitter = np.random.default_rng().normal(0, noise, ratings.n_items + 1)  # as sums on several threads give
            return {"answers": ratings.overall.mean() + jitter}

        def estimate(self, pairs):
            return mccf.Estimates(self.arrays["answers"][pairs.items])

    with nullcontext() if passes else pytest.raises(mccf.MccfError, match="Two fits give other lists"):
        mccf.check_model(Jittery())
