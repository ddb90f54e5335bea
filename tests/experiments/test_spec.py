"""An experiment is declared once: each of its options reaches every interface, and survives each round trip."""

import inspect
import json
import shlex
from dataclasses import replace

import pytest

import mccf
from mccf.api import training
from mccf.data.splits import SPLITS
from mccf.experiments.comparison import Comparison
from mccf.experiments.methods import methods_of
from mccf.experiments.plan import Plan, plan_path
from mccf.experiments.spec import SPLIT_OPTIONS, ExperimentSpec, ViewSpec
from mccf.experiments.study import load_study
from mccf.report.study.repeat import repeat_command, study_text
from tests.helpers import ratings_frame, run_command, small_ratings, written

BASE = {"methods": ["baseline", "popular"]}
EXPERIMENTS = [
    {},
    {"methods": {"mild": "baseline", "svd": "svd", "two words.1": "svd"}},
    {"methods": ["dmccf", "svd"], "settings": {"dmccf": {"criteria_layers": (16, 8)}, "svd": {"lr_all": 1e-5}}},
    {"predictions": {"theirs": "all.csv"}},
    {"split": "user", "folds": 3},
    {"split": "leave-one-out"},
    {"split": "per-user", "holdout": 0.25},
    {"test": "test.csv"},
    {"seed": 7, "repeats": 2},
    {"top_n": True},
    {"top_n": ["popular"]},
    {"tune": 3},
    {"tune": 3, "test": "test.csv", "validation": "validation.csv"},
    {"tune": 3, "tune_for": "NDCG", "tune_k": 3, "tune_threshold": 3.0},
    {"methods": ["baseline", "graph-filter"], "tune": 3},  # each has its own metric
    {"methods": ["baseline", "hybrid"], "tune": 3, "tune_for": "RMSE"},
    {"methods": ["ease", "baseline"], "tune": 3, "tune_for": "MAE"},  # ease only ranks, and keeps its own
    {"tune": 3, "settings": {"baseline": {"reg_u": 15}}},  # the default, which is then not searched
]
VIEWS = [
    {"k": 3, "threshold": 3.5},
    {"k": [2, 5], "metrics": ["RMSE", "fit_seconds"]},
    {"protocol": "paper", "min_items": 2},
]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = ratings_frame()
    frame.to_csv("ratings.csv", index=False)
    frame[["user", "item"]].drop_duplicates().assign(prediction=3).to_csv("all.csv", index=False)
    ratings_frame(seed=1).to_csv("test.csv", index=False)
    ratings_frame(seed=2).to_csv("validation.csv", index=False)


def untrained(keywords):
    spec = ExperimentSpec(**BASE | keywords)
    experiment = training.read_experiment("ratings.csv", spec, methods_of(spec))
    return Comparison(experiment, {}, files=dict(spec.predictions or {}))


def jobs_by_row(experiment):
    """The keys of the jobs cover the data, the split, the seeds, the settings, the search and the lists."""
    return [(name, [job.key for job in experiment.jobs_of(name)]) for name in experiment.jobs]


class Intercepted(Exception):
    pass


def command_would_train(command, monkeypatch):
    def intercept(experiment, queue, predictions):
        raise Intercepted(experiment, predictions)

    monkeypatch.setattr(training, "run_with_bars", intercept)
    with pytest.raises(Intercepted) as caught:
        run_command(*shlex.split(command)[1:])
    return caught.value.args


@pytest.mark.parametrize(("spec", "cases"), [(ExperimentSpec, EXPERIMENTS), (ViewSpec, VIEWS)])
def test_the_round_trips_cover_every_option(spec, cases):
    changed = {name for case in cases for name in spec(**case).given()}
    assert changed == set(spec.declared())


@pytest.mark.parametrize("keywords", EXPERIMENTS, ids=str)
def test_an_experiment_survives_the_command(keywords, monkeypatch):
    comparison = untrained(keywords)
    again, predictions = command_would_train(repeat_command(comparison, comparison.config()), monkeypatch)
    assert jobs_by_row(again) == jobs_by_row(comparison.experiment)
    assert predictions == keywords.get("predictions", {})


@pytest.mark.parametrize("keywords", EXPERIMENTS, ids=str)
def test_an_experiment_survives_a_study_file(keywords, tmp_path):
    comparison = untrained(keywords)
    (part,) = load_study(written(tmp_path, study_text(comparison, comparison.config()), "study.toml")).parts
    assert jobs_by_row(part.experiment) == jobs_by_row(comparison.experiment)
    assert part.predictions == {row: str(tmp_path / file) for row, file in keywords.get("predictions", {}).items()}


@pytest.mark.parametrize("keywords", VIEWS, ids=str)
def test_a_view_survives_the_command_and_a_study_file(keywords, tmp_path):
    view = ViewSpec(**keywords)
    results = mccf.compare("ratings.csv", ["constant", "baseline"], folds=2, progress=False)
    comparison = results._comparison
    config = comparison.config(**view.config_options)
    expected = results.table(metrics=view.metrics, **view.config_options)

    words = shlex.split(repeat_command(comparison, config, view.metrics))[1:]
    assert run_command(*words, "--format", "csv").stdout.splitlines() == expected.to_csv().splitlines()

    study = load_study(written(tmp_path, study_text(comparison, config, view.metrics), "study.toml"))
    assert study.parts[0].config == config
    names = [getattr(column, "name", column) for column in study.columns]
    assert names == (view.metrics or results.metrics)


def test_a_hidden_method_is_in_neither_export(tmp_path, monkeypatch):
    whole = untrained({"methods": ["baseline", "svd", "popular"], "top_n": ["svd", "popular"], "tune": 2})
    visible = replace(whole, experiment=whole.experiment.only(["baseline", "popular"]))
    expected = [row for row in jobs_by_row(whole.experiment) if row[0] != "svd"]
    from_command, _ = command_would_train(repeat_command(visible, visible.config()), monkeypatch)
    (part,) = load_study(written(tmp_path, study_text(visible, visible.config()), "study.toml")).parts
    assert jobs_by_row(from_command) == jobs_by_row(part.experiment) == expected


def test_another_data_set_can_be_appended_to_an_exported_study(tmp_path):
    comparison = untrained({"predictions": {"theirs": "all.csv"}})
    text = study_text(comparison, comparison.config()) + '[[data]]\nsource = "test.csv"\n'
    parts = load_study(written(tmp_path, text, "study.toml")).parts
    assert [(part.name, list(part.predictions)) for part in parts] == [("ratings.csv", ["theirs"]), ("test.csv", [])]


def test_a_study_file_says_which_rows_it_leaves_out():
    class Mine(mccf.Model):
        pass

    frame = ratings_frame()[["user", "item"]].drop_duplicates().assign(prediction=3)
    results = mccf.compare("ratings.csv", ["constant"], folds=2, predictions={"theirs": frame}, progress=False)
    comparison = results._comparison
    assert study_text(comparison, comparison.config()).startswith("# Outside predictions are left out")
    comparison = untrained({"methods": ["constant", Mine()]})
    assert study_text(comparison, comparison.config()).startswith("# Your own models are left out")


def test_compare_takes_and_documents_every_option():
    parameters = inspect.signature(mccf.compare).parameters
    for name, option in ExperimentSpec.declared().items():
        # A published split is the default where there is one, so `compare` must know what was given.
        assert parameters[name].default == (None if name in SPLIT_OPTIONS else option.default)
        assert name in inspect.getdoc(mccf.compare).splitlines()


def test_every_split_is_on_offer():
    assert {*ExperimentSpec.declared()["split"].kind.choices, "given"} == set(SPLITS)


def test_a_plan_is_stored_in_the_format_of_earlier_releases():
    stored = {
        "methods": ["svd"],
        "settings": {"svd": {"n_factors": 3}},
        "split": "user",
        "folds": 3,
        "seed": 7,
        "repeats": 2,
        "min_ratings": 2,
        "top_n": ["svd", "popular"],
        "holdout": None,
        "tune": 0,
        "tune_for": "MAE",
        "cluster": "",
        "declined": [],
    }
    ratings = small_ratings()
    Plan(**stored).save(ratings)
    assert json.loads(plan_path(ratings.digest).read_text("utf-8")) == {"format": 1, "plan": stored}
    assert Plan.load(ratings) == Plan(**stored)


def test_a_key_that_a_stored_plan_lacks_takes_the_pages_default():
    ratings = small_ratings()
    Plan().save(ratings)
    plan_path(ratings.digest).write_text('{"format": 1, "plan": {"folds": 3}}', "utf-8")
    assert Plan.load(ratings) == Plan(folds=3)
