"""Write the command and the study file that repeat a comparison. Both spell out the same specification."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import tomli_w

from mccf.data.reading.options import DataOptions
from mccf.data.spec import IN_MEMORY, DataSpec
from mccf.data.splits import ONE_FOLD
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.experiments.experiment import Experiment
from mccf.experiments.methods import MethodSpec, Tuning, default_objective
from mccf.experiments.spec import ExperimentSpec, ViewSpec
from mccf.options import path_word

_SEPARATORS_TO_DASHES = str.maketrans(",=", "--")  # a row's name can't hold these on the command line
_PER_DATA_SET = ("predictions", "threshold")  # these keys go in the data set's table, so that others can join it


def repeat_command(results: Comparison, config: EvalConfig, metrics: Sequence[str] | None = None) -> str:
    """Return the command that gives this comparison, with this view and these columns.

    Rows from a user's model objects or from DataFrames of predictions can't be named, and are left out.
    """
    if results.command:
        return results.command
    experiment = _with_command_names(results.experiment)
    files = {name.replace("=", "-"): file for name, file in results.files.items()}
    options = _experiment_options(experiment, files, config)
    top_n = {"top_n": options.pop("top_n")}
    words = [
        "mccf",
        "compare",
        *data_words(results.ratings.spec),
        *ExperimentSpec.command_words(options, joined=False),
        *ViewSpec.command_words(_view_options(config, metrics), joined=False),
        *ExperimentSpec.command_words(top_n),
    ]
    return shlex.join(words)


def study_text(results: Comparison, config: EvalConfig, metrics: Sequence[str] | None = None) -> str:
    """Return the study file that gives this comparison, with this view and these columns.

    A study names no code, so users' models are left out, as are predictions that no file holds. Comments say so.
    """
    able = results.experiment.runnable
    built_in = [method.name for method in able if method.is_built_in]
    keys = _experiment_options(results.experiment.only(built_in), results.files, config)
    keys |= _view_options(config, metrics)
    data_table = _data_table(results.ratings.spec)
    for key in _PER_DATA_SET:
        if key in keys:
            data_table[key] = keys.pop(key)

    comments = ""
    if len(built_in) < len(able):
        comments += "# Your own models are left out, since a study file never runs code.\n\n"
    outside = results.runs.keys() - {method.name for method in able}
    if outside - results.files.keys():
        comments += "# Outside predictions are left out, since no file holds them. Name theirs in `predictions`.\n\n"
    # tomli-w writes a short list of tables inline, and then no further [[data]] table could follow.
    data_keys = tomli_w.dumps({"data": data_table}).removeprefix("[data]\n")
    return f"{comments}{tomli_w.dumps(keys)}\n[[data]]\n{data_keys}"


def _with_command_names(experiment: Experiment) -> Experiment:
    """Return the experiment of the methods that a command can name, under names that it can take."""
    methods = []
    with_lists = []
    for method in experiment.runnable:
        if not method.reference:
            continue
        name = method.name.translate(_SEPARATORS_TO_DASHES)
        methods.append(replace(method, name=name))
        if method.name in experiment.with_lists:
            with_lists.append(name)
    return replace(experiment, methods=methods, top_n=with_lists)


def _experiment_options(experiment: Experiment, prediction_files: dict[str, str], config: EvalConfig) -> dict[str, Any]:
    """Return the options of `ExperimentSpec` that give this experiment. A test file is named with the data.

    Defaults are spelled out too, in case a later release changes them.
    """
    methods = experiment.methods
    split = experiment.split
    tunings = [method.tuning for method in methods if method.tuning]
    has_folds = split.kind not in ONE_FOLD and split.holdout is None
    options = {
        "methods": _method_names(methods),
        "settings": _settings(methods, is_tuned=bool(tunings)) or None,
        "predictions": prediction_files or None,
        "split": None if split.kind == "given" else split.kind,
        "folds": split.folds if has_folds else None,
        "holdout": split.holdout,
        "tune": tunings[0].trials if tunings else None,
        "tune_for": _objective(methods),
        **(_scoring_options(tunings[0], experiment, config) if tunings else {}),
        "seed": split.seed,
        "repeats": experiment.repeats,
        "top_n": _top_n(experiment),
    }
    return {name: value for name, value in options.items() if value is not None}


def _scoring_options(tuning: Tuning, experiment: Experiment, config: EvalConfig) -> dict[str, Any]:
    """Return how the trials were scored, where that doesn't follow from the view."""
    k = tuning.k or EvalConfig.k
    threshold = experiment.ratings.scale.default_threshold if tuning.threshold is None else tuning.threshold
    return {
        "tune_k": None if k == config.k else k,
        "tune_threshold": None if threshold == config.threshold else threshold,
        "validation": tuning.validation,
    }


def _method_names(methods: list[MethodSpec]) -> list[str] | dict[str, str]:
    by_alias = {method.name: method.reference for method in methods}
    has_aliases = any(method.name != method.reference for method in methods)
    return by_alias if has_aliases else list(by_alias)


def _settings(methods: list[MethodSpec], is_tuned: bool) -> dict[str, dict[str, Any]]:
    """Return the settings by method. With tuning, one that was given at its default counts, as it is not searched."""
    by_method = {}
    for method in methods:
        settings = method.fixed_settings if is_tuned else method.changes
        if settings:
            by_method[method.name] = settings
    return by_method


def _objective(methods: list[MethodSpec]) -> str | None:
    """Return the `tune_for` that gives each tuned method its metric, or None if each has its default."""
    metrics = set()
    for method in methods:
        if method.tuning is None:
            continue
        if method.tuning.metric != default_objective(method.model):
            return method.tuning.metric  # even if a method that only ranks has kept its default
        metrics.add(method.tuning.metric)
    return metrics.pop() if len(metrics) == 1 else None


def _top_n(experiment: Experiment) -> bool | list[str]:
    names = experiment.with_lists
    if not names:
        return False
    return True if len(names) == len(experiment.methods) else names


def _view_options(config: EvalConfig, metrics: Sequence[str] | None) -> dict[str, Any]:
    """Return the options of `ViewSpec` that give this view."""
    options = {name: getattr(config, name) for name in ViewSpec().config_options}
    if len(config.ks) > 1:
        options["k"] = list(config.ks)
    if metrics is not None:
        options["metrics"] = list(metrics)
    return options


def data_words(spec: DataSpec) -> list[str]:
    """Return the words with which a command reads the same ratings. DATA, ITEMS and TEST stand for what no file holds.

    >>> data_words(DataSpec("survey.csv", options={"user": "Gast", "scale": [1.0, 10.0]}, min_ratings=2))
    ['survey.csv', '--user-column=Gast', '--scale=1,10', '--min-ratings=2']
    """
    words = [path_word(spec.source, "DATA"), *DataOptions.command_words(spec.keywords())]
    if spec.test is None:
        return words
    words += ["--test", path_word(spec.test.source, "TEST")]
    test_words = DataOptions.command_words(spec.test.keywords())
    inherited_words = DataOptions.command_words(spec.options)
    if test_words != inherited_words:
        words.append(f"--test-options={shlex.join(test_words)}")
    return words


def _data_table(spec: DataSpec) -> dict[str, Any]:
    """Return the table with which a study reads the same ratings."""
    source = "YOUR FILE" if spec.source == IN_MEMORY else spec.source
    table = {"source": source, **spec.keywords()}
    if spec.test is not None:
        table["test"] = _data_table(spec.test)
    return table
