import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

import mccf
from mccf.cli.main import cli

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    [(f"u{user}", f"h{item}") for user in range(80) for item in RANDOM.choice(25, 8, replace=False)],
    columns=["user", "item"],
).assign(trip=RANDOM.choice(["work", "holiday"], 640), food=RANDOM.integers(1, 6, 640))
ROWS["view"] = np.where(RANDOM.random(640) < 0.3, np.nan, RANDOM.integers(1, 6, 640))
ROWS["overall"] = np.where(ROWS["trip"] == "work", 1, 4) + RANDOM.integers(2, size=640)

OWN_CODE = """
from dataclasses import dataclass
import numpy as np
import mccf

@dataclass(frozen=True)
class GuessSettings(mccf.Settings):
    guess: float = mccf.setting(1.0, "The answer", search=[1.0, 5.0])

class Guess(mccf.Model):
    Options = GuessSettings
    def learn(self, ratings, context):
        return {}
    def estimate(self, pairs):
        return mccf.Estimates(np.full(len(pairs.users), self.settings.guess))

class TooLow(mccf.RatingMetric):
    def loss(self, truth, prediction):
        return prediction < truth
"""


class ByTrip(mccf.Model):
    def learn(self, ratings, context):
        return {"means": pd.Series(ratings.overall).groupby(ratings.segments["trip"].astype(str)).mean().to_dict()}

    def estimate(self, pairs):
        return mccf.Estimates(pairs.segments["trip"].astype(object).map(self.arrays["means"]).fillna(3).to_numpy(float))


def run(*words):
    result = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_errors_on_the_criteria_are_scikit_learns():
    results = mccf.compare(ROWS, ["item-median", "constant", "svd"], holdout=0.5, progress=False)
    metrics = ["criteria_MAE", "MAE:view", "RMSE:food"]
    table = results.table(metrics=metrics)
    rows = results.predictions().query("method == 'item-median'").merge(ROWS, on=["user", "item"], suffixes=("_", ""))
    rated = rows.dropna(subset="view")
    view = mean_absolute_error(rated["view"], rated["predicted view"])
    food = mean_absolute_error(rows["food"], rows["predicted food"])
    expected = [(view + food) / 2, view, root_mean_squared_error(rows["food"], rows["predicted food"])]
    assert table.loc["item-median", metrics].tolist() == pytest.approx(expected)
    assert table.loc["svd", metrics].isna().all()
    assert len(results.significance("criteria_MAE")) == 1
    assert f"{view:.4f}" in results.to_latex(metrics=metrics)
    with pytest.raises(mccf.MccfError, match="food"):
        results.table(metrics=["MAE:fod"])


def test_segments_reach_a_model_and_slice_a_metric():
    ratings = mccf.read_ratings(ROWS, segments=["trip"])
    results = mccf.compare(ratings, [ByTrip(), "constant"], holdout=0.5, progress=False)
    assert results.table().loc["ByTrip", "MAE"] == pytest.approx(0.5, abs=0.02)
    rows = results.predictions().query("method == 'constant'").merge(ROWS[["user", "item", "trip"]])
    expected = (rows["truth"] - rows["prediction"]).abs().groupby(rows["trip"]).mean()
    assert results.slices("trip")["constant"].to_dict() == pytest.approx(expected.to_dict())


def test_a_study_tunes_your_model_for_your_metric(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "mine.py").write_text(OWN_CODE)
    (tmp_path / "study.toml").write_text(
        'data = ["rows.csv"]\nmethods = ["guess"]\nfolds = 2\ntune = 6\ntune_for = "low"\nmetrics = ["low", "MAE"]\n'
    )
    code = [f"--method=guess={tmp_path}/mine.py:Guess", f"--metric=low={tmp_path}/mine.py:TooLow"]
    run("run", tmp_path / "study.toml", *code, "--output", tmp_path / "out")
    (row,) = pd.read_csv(tmp_path / "out" / "results.csv").to_dict("records")
    assert row["low"] == 0
    assert row["MAE"] == pytest.approx(5 - ROWS["overall"].mean(), abs=0.01)


@pytest.mark.parametrize("rating", [1, 5])
def test_a_validation_file_decides_the_tuning(rating, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    ROWS.head(40).assign(user="other", item=range(40), overall=rating).to_csv(tmp_path / "held.csv", index=False)
    (tmp_path / "mine.py").write_text(OWN_CODE)
    options = ["--method", f"{tmp_path}/mine.py:Guess", "--tune", 6, "--validation", tmp_path / "held.csv"]
    said = run("fit", tmp_path / "rows.csv", *options, "--output", tmp_path / "model.mccf")
    assert ("guess=5" in said) == (rating == 5)


@pytest.mark.parametrize("layout", ["csv", "elliot", "recbole"])
def test_each_layout_holds_the_folds_of_compare(layout, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    options = ["--segments", "trip", "--folds", 2, "--layout", layout]
    paths = run("folds", tmp_path / "rows.csv", *options, "--output", tmp_path / "out")
    first_test = min(path for path in (tmp_path / "out").rglob("*.*") if "test" in path.name)
    assert first_test.name in paths
    text = first_test.read_text()
    rows = pd.read_csv(
        io.StringIO(text), sep="," if layout == "csv" else "\t", header=None if layout == "elliot" else 0
    )
    tested = mccf.compare(tmp_path / "rows.csv", ["constant"], folds=2, progress=False).predictions().query("fold == 1")
    assert sorted(map(tuple, rows.iloc[:, :2].to_numpy())) == sorted(zip(tested["user"], tested["item"], strict=True))
    assert ("holiday" in text) == (layout != "elliot")
