"""Study files."""

import json
import re

import pandas as pd
import pytest

import mccf
from mccf.api.studies import run_study
from mccf.experiments.comparison import Comparison
from mccf.experiments.study import load_study
from mccf.jobs.store import default_store
from mccf.report.study.repeat import study_text
from tests.helpers import AWKWARD_NAMES, ratings_frame, run_command, written

STUDY = f"""
methods = ["constant", "mild=baseline"]
tune = 3
folds = 2
metrics = ["RMSE", "fit_seconds", "NDCG"]
k = [2, 5]
[settings.mild]
reg_u = 3
[[data]]
source = "a.csv"
[[data]]
name = '{AWKWARD_NAMES[2]}'
source = "b.csv"
user = "Gast"
test = "b-test.csv"
threshold = 3
"""


@pytest.fixture
def folder(tmp_path):
    ratings_frame().to_csv(tmp_path / "a.csv", index=False)
    other = ratings_frame(seed=1).rename(columns={"user": "Gast"})
    other[:450].to_csv(tmp_path / "b.csv", index=False)
    other[450:].to_csv(tmp_path / "b-test.csv", index=False)
    return tmp_path


def test_a_study_gives_what_compare_gives_and_resumes(folder):
    study, out = written(folder, STUDY, "mine.toml"), folder / "out"
    assert run_command("run", study, "--output", out).exit_code == 0
    trained = {status.path: status.path.stat().st_mtime_ns for status in _statuses()}
    table = pd.read_csv(out / "results.csv").set_index(["data", "method"])
    asked = {"methods": ["constant", "mild=baseline"], "settings": {"mild": {"reg_u": 3}}, "tune": 3, "progress": False}
    train, test = (mccf.read_ratings(folder / name, user="Gast") for name in ("b.csv", "b-test.csv"))
    first = mccf.compare(folder / "a.csv", folds=2, **asked)
    second = mccf.compare(train, test=test, **asked)
    for name, results, threshold in (("a.csv", first, 4), (AWKWARD_NAMES[2], second, 3)):
        for k in (2, 5):
            expected = results.table(k, threshold)
            assert table.loc[name, f"NDCG@{k}"].tolist() == pytest.approx(expected["NDCG"].tolist())
        assert table.loc[name, "RMSE"].tolist() == pytest.approx(expected["RMSE"].tolist())
        assert table.loc[name, "best"].fillna("").str.contains("RMSE").tolist() == [False, True]
    defaults = pd.read_csv(out / "tuning.csv").query("data == 'a.csv' and metric == 'RMSE'")["default"]
    assert defaults.tolist() == pytest.approx([first.defaults.table().loc["mild", "RMSE"]])
    assert [list(json.loads(text)) for text in pd.read_csv(out / "chosen.csv")["settings"]] == [["reg_i"]] * 3
    tests = pd.read_csv(out / "significance.csv").query("data == 'a.csv' and metric == 'RMSE'")
    assert tests["difference"].tolist() == pytest.approx(first.significance("RMSE")["difference"].tolist())
    assert table.loc["a.csv", "tuned"].to_dict() == {"constant": False, "mild": True}
    assert tests[["a", "a_tuned", "b", "b_tuned"]].to_numpy().tolist() == [["constant", False, "mild", True]]
    assert "| Data | Method | RMSE | Fit (s) | NDCG@2 | NDCG@5 |" in (out / "results.md").read_text("utf-8")
    record = json.loads((out / "record.json").read_text("utf-8"))
    assert [(part["digest"], part["seeds"]) for part in record["data"]] == [
        (results.ratings.digest, [42]) for results in (first, second)
    ]
    report = (out / "report.html").read_text("utf-8")
    assert "What did tuning change?" in report and "<script>down()" not in report
    assert (out / "study.toml").read_bytes() == study.read_bytes()
    run_study(study, out, progress=False)
    assert {status.path: status.path.stat().st_mtime_ns for status in _statuses()} == trained

    listed = json.loads(run_command("jobs", "--format", "json").stdout)
    every = json.loads(run_command("jobs", "list", "--trials", "--format", "json").stdout)
    assert [row["job"] for row in listed if "trial" in row["job"]] == ["6 trials", "3 trials"]
    assert len(every) == len(listed) + 7 and sum(r["bytes"] for r in every) == sum(r["bytes"] for r in listed)


def _statuses():
    return default_store().statuses(default_store().all_jobs())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fold = 2", "Unknown key 'fold'. Did you mean 'folds'?"),
        ("folds = true", "`folds` must be a whole number"),
        ("methods = ['sdv']", "`methods`: Unknown method 'sdv'"),
        ("methods = ['evil.py:Model']", "never runs code"),
        ("methods = []", "at least one method"),
        ("settings = {svd = {factors = 2}}", "`settings`: Unknown svd setting"),
        ("tune_for = 'MAE'", "`tune_for` needs"),
        ("metrics = ['catalogue_recall']", "`metrics`: catalogue_recall reads"),
        ("top_n = ['nobody']", "`top_n`: Unknown"),
        ("k = [5, 0]", "k must be"),
        ("holdout = 20", "`holdout` is the share"),
        ("cluster = 'somewhere'", "`cluster` is no part"),
        ("test = 'absent.csv'", "`test`: There is no file"),
        ("predictions = {theirs = 'b.csv'}", "`predictions.theirs`"),
        ("data = ['a.csv', {source = 'a.csv', name = 'two', threshold = 9}]", "For two: The threshold 9"),
        ("data = ['a.csv', {source = 'b.csv', usr = 'Gast'}]", "`data` entry 2: Unknown key 'usr'"),
        ("data = ['a.csv', 'a.csv']", "its own `name`"),
        ("data = [{source = 'a.csv', k = 5}]", "`k` is for the whole study"),
        ("data = [1]", "`data` must be a name or a path"),
        ("test = {user = 'Gast'}", "`test`: It needs a `source`"),
        ("data = []", "needs `data`"),
        ("folds = = 2", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_before_anything_trains(folder, text, message):
    written(folder, "raise SystemExit", "evil.py")
    study = written(folder, text if text.startswith("data") else f"data = 'a.csv'\n{text}", "study.toml")
    with pytest.raises(mccf.MccfError, match=re.escape(message)):
        run_study(study, folder / "out")
    assert not default_store().all_jobs() and not (folder / "out").exists()


def test_no_input_is_overwritten(folder):
    before = (folder / "a.csv").rename(folder / "results.csv").read_bytes()
    with pytest.raises(mccf.MccfError, match="overwrite the input"):
        run_study(written(folder, "data = 'results.csv'", "study.toml"), folder)
    assert (folder / "results.csv").read_bytes() == before and not default_store().all_jobs()


def test_a_method_that_gives_nothing_loses_no_other(folder):
    ratings_frame().drop(columns=["rooms", "food"]).to_csv(folder / "plain.csv", index=False)
    text = """folds = 2
    data = [{source = "plain.csv", name = "none", methods = "dmccf"}, "plain.csv"]
    methods = ["dmccf", "constant"]"""
    with pytest.warns(UserWarning, match="dmccf"):
        done = run_study(written(folder, text, "study.toml"), folder, progress=False)
    assert done.table().index.tolist() == [("plain.csv", "constant")] and list(done.failures) == ["none", "plain.csv"]
    markdown = (folder / "results.md").read_text("utf-8")
    assert "dmccf gave no result" in markdown and "On none, no method gave a result" in markdown


def test_a_failed_job_is_reported_and_the_rest_is_written(folder):
    text = "data = 'a.csv'\nfolds = 2\nmethods = ['svd', 'constant']\nsettings.svd.lr_all = 1"
    result = run_command("run", written(folder, text, "study.toml"), "--output", folder / "out")
    assert result.exit_code == 1 and "a.csv, svd: " in result.stderr
    assert pd.read_csv(folder / "out" / "results.csv")["method"].tolist() == ["constant"]
    assert list(json.loads((folder / "out" / "record.json").read_text("utf-8"))["data"][0]["failures"]) == ["svd"]


def test_outside_lists_join_a_study(folder):
    results = mccf.compare(folder / "a.csv", ["popular"], folds=2, top_n=True, progress=False)
    for fold, rows in results.lists().groupby("fold"):
        rows[["user", "item", "rank"]].to_csv(folder / f"lists-{fold}.csv", index=False)
    text = """data = "a.csv"
    methods = "constant"
    folds = 2
    k = 3
    metrics = ["hit_rate"]
    predictions.theirs = "lists-{fold}.csv"
    """
    table = run_study(written(folder, text, "study.toml"), folder / "out", progress=False).table()
    assert table.loc[("a.csv", "theirs"), "hit_rate"] == results.table(3).loc["popular", "hit_rate"]


def test_an_exported_study_reads_back(folder):
    (part,) = load_study(written(folder, STUDY.replace('[[data]]\nsource = "a.csv"\n', ""), "one.toml")).parts
    text = study_text(Comparison(part.experiment, {}), part.config, ["MAE"])
    (again,) = load_study(written(folder, text, "two.toml")).parts
    assert [job.key for job in again.experiment.all_jobs] == [job.key for job in part.experiment.all_jobs]
    assert again.config.threshold == 3
