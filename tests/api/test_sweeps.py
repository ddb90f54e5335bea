"""Sweeps of one setting, from Python and from the command."""

import json

import pytest

import mccf
from mccf.api.sweeps import sweep
from mccf.jobs.store import default_store
from tests.helpers import ratings_frame, run_command


@pytest.fixture
def folder(tmp_path):
    ratings_frame().to_csv(tmp_path / "a.csv", index=False)
    return tmp_path


def test_a_sweep_gives_each_values_own_comparison(folder):
    swept = sweep(
        folder / "a.csv", "baseline", {"reg_i": [500, 1, 1.0]}, settings={"reg_u": 2}, folds=2, progress=False
    )
    alone = mccf.compare(folder / "a.csv", [mccf.make_model("baseline", reg_i=500, reg_u=2)], 2, progress=False)
    folds = alone.folds()["RMSE"]
    assert swept.table().index.tolist() == [1, 500]
    assert swept.table().iloc[1, :4].tolist() == pytest.approx([folds.mean(), folds.std(), folds.min(), folds.max()])

    words = ["sweep", folder / "a.csv", "--method", "baseline", "--over", "reg_i=1,500", "--folds", 2]
    words += ["--set", "baseline.reg_u=2"]
    drawn = run_command(*words, "--output", folder / "chart.html")
    good, poor = (line.index("●") for line in drawn.stdout.splitlines()[1:3])
    assert good < poor and "--tune" in drawn.stderr and "test folds" in (folder / "chart.html").read_text("utf-8")
    rows = json.loads(run_command(*words, "--format", "json").stdout)
    assert [row["RMSE"] for row in rows] == swept.table()["RMSE"].tolist()
    for form in ("csv", "markdown", "latex"):
        assert "test folds" in run_command(*words, "--format", form).output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--over n_factors", "KEY=A,B,C"),
        ("--over n_factors=5", "at least two"),
        ("--over factors=5,6", "Did you mean 'n_factors'"),
        ("--over n_factors=5,many", "whole number"),
        ("--over n_factors=5,6 --set svd.n_factors=7", "can't also be fixed"),
        ("--over n_factors=5,6 --output chart.doc", "must end in .html"),
    ],
)
def test_a_bad_sweep_trains_nothing(folder, words, message):
    result = run_command("sweep", folder / "a.csv", "--method", "svd", *words.split())
    assert result.exit_code == 1 and message in result.stderr and not default_store().all_jobs()
