"""Declare the options of an experiment, and those of a view of its results.

The commands' options, the keys of a study file, the Train page's form, the stored plan and the repeat command all
follow from these two classes. The command imports this module on starting, so it imports nothing heavy.
"""

# ruff: noqa: RUF009 (`option` returns a dataclass field)

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from mccf.errors import MccfError
from mccf.evaluation.config import PROTOCOLS, EvalConfig
from mccf.options import AllOrNames, ByName, Choice, Kind, Names, Number, Options, String, WholeNumber, option
from mccf.settings import format_setting

MAX_REPEATS = 100
SPLIT_OPTIONS = ("split", "folds", "holdout", "test")  # with none of these, a published split is used


def parse_settings(assignments: Iterable[str]) -> dict[str, dict[str, str]]:
    """Parse the texts that follow --set into settings by method.

    >>> parse_settings(["svd.n-factors=5", "svd.biased=false"])
    {'svd': {'n_factors': '5', 'biased': 'false'}}
    """
    settings: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        method, _, name = target.strip().rpartition(".")
        if not (equals and method and name):
            raise MccfError(f"--set takes METHOD.KEY=VALUE, such as dmccf.max_epochs=20, not {assignment!r}.")
        of_method = settings.setdefault(method, {})
        of_method[name.replace("-", "_")] = value.strip()
    return settings


class _Methods(Names):
    """Names of methods, or a dict of them by alias."""

    description = '"all", a list of names, or a table of names by alias'
    toml_types = (str, list, dict)

    def format(self, value: Any) -> list[str]:
        if not isinstance(value, Mapping):
            return super().format(value)
        entries = [name if alias == name else f"{alias}={name}" for alias, name in value.items()]
        return super().format(entries)


class _Settings(Kind):
    """A dict of settings for each method."""

    description = "a table for each method, such as [settings.svd]"
    toml_types = (dict,)
    toml_entry_types = (dict,)
    metavar = "METHOD.KEY=VALUE"
    is_repeatable = True

    def parse(self, flag: str, typed: Any) -> Any:
        return parse_settings(typed)

    def format(self, value: Any) -> list[str]:
        assignments = []
        for method, settings in value.items():
            assignments += [f"{method}.{name}={format_setting(setting)}" for name, setting in settings.items()]
        return assignments


class _PredictionFiles(ByName):
    """The path of a file for each row."""

    metavar = "NAME=FILE"

    def parse(self, flag: str, typed: Any) -> Any:
        files = {}
        for text in typed:
            name, _, file = text.partition("=")
            if not name or not file:
                raise MccfError(f"{flag} takes NAME=FILE, such as theirs=predictions.csv.")
            if name in files:
                raise MccfError(f"{flag} names {name!r} twice.", "For a file a fold, write {fold} in one FILE.")
            files[name] = file
        return files


class _SplitKind(Choice):
    """A kind of split that a user can ask for. `Split` checks it, and also knows the kind that a test file makes."""

    def validate(self, name: str, value: Any) -> Any:
        return value


class _TestRatings(Kind):
    """A file or a data set. A study may give it reading options, and Python may give the ratings themselves."""

    description = "a path, or a table with a source and reading options"
    toml_types = (str, dict)
    metavar = "FILE"

    def parse(self, flag: str, typed: Any) -> Any:
        if not typed:  # as from a shell variable that isn't set
            raise MccfError(f"Invalid value for '{flag}': the name is empty.")
        return typed


class _Cutoffs(Kind):
    """One length of a list, or several."""

    description = "a whole number or a list of them"
    toml_types = (int, list)
    toml_entry_types = (int,)
    metavar = "K[,K]"

    def parse(self, flag: str, typed: Any) -> Any:
        try:
            numbers = [int(part) for part in typed.split(",")]
        except ValueError:
            problem = f"{typed!r} is not a whole number, or several such as 5,10,20."
            raise MccfError(f"Invalid value for '{flag}': {problem}") from None
        return numbers if len(numbers) > 1 else numbers[0]

    def format(self, value: Any) -> list[str]:
        return [format_setting(value)]


@dataclass(frozen=True)
class ExperimentSpec(Options):
    """What to train and how to test it, as the user said it. `Experiment.of` applies it to a data set."""

    methods: Any = option(
        _Methods(),
        "Names, ALIAS=NAME to have one twice, or [NAME=]FILE.py:CLASS. "
        'The default is the usual methods, and "all" adds the rivals.',
        doc="Names, models or Surprise algorithms, in a list or in a dict by row name. The default is ours but for "
        'the rivals, and "all" has those too.',
    )
    settings: Mapping[str, Mapping[str, Any]] | None = option(
        _Settings(),
        "Change a setting.",
        flags=["--set"],
        doc="By row name, the settings of methods that are given by name.",
    )
    predictions: Mapping[str, Any] | None = option(
        _PredictionFiles("a table of paths by row name"),
        "Add predictions or ranked lists made elsewhere as a row. {fold} in FILE stands for each fold's number.",
        doc="By row name, files or DataFrames of predictions that another tool made on our folds.",
    )
    split: str = option(
        _SplitKind(["random", "per-user", "leave-one-out", "user", "item", "time"]),
        "Hold out ratings at random, a part of each user's, one of each, whole users or items, or later periods.",
        default="random",
        show_default=True,
        doc='How the ratings are cut: "random", "per-user", "leave-one-out", "time", "user" or "item".',
    )
    folds: int = option(WholeNumber(), "How many folds.", default=5, show_default=True)
    holdout: float | None = option(
        Number(),
        "In place of folds, test once on this share of the ratings, such as 0.2.",
        metavar="SHARE",
    )
    test: Any = option(
        _TestRatings(),
        "Train on all of DATA and test on this file.",
        doc="Test ratings, in place of folds.",
    )
    tune: int | None = option(
        WholeNumber(),
        "How many settings to try for each method, inside each fold's training rows.",
        label="Tuning trials",
        metavar="N",
    )
    tune_for: Any = option(
        String(),
        "The metric to choose settings by. The default is RMSE, or catalogue_recall for a method made for lists.",
        metavar="METRIC",
        doc="The metric to choose settings by, as a name or a `Metric`. The default is RMSE, or catalogue_recall for "
        "a method made for lists.",
    )
    tune_k: int | None = option(
        WholeNumber(1),
        "The K of that metric. The default is that of --k.",
        doc="The K of that metric. The default is 10.",
    )
    tune_threshold: float | None = option(
        Number(),
        "The least relevant rating for that metric. The default is that of --threshold.",
        doc="The least relevant rating for that metric. The default is 4 on five stars.",
    )
    validation: Any = option(
        _TestRatings(),
        "Score the trials on this file, and not on a part of the training rows.",
        doc="Ratings on which to score the trials, in place of a part of the training rows. It goes with `test`.",
    )
    seed: int = option(WholeNumber(), "The seed of every random choice.", default=42, show_default=True)
    repeats: int = option(
        WholeNumber(1, MAX_REPEATS),
        "Run again with the next seeds, to see how much is luck.",
        default=1,
        doc="How many times to run it all. Each repeat takes the next seed, for its folds and its models.",
    )
    top_n: bool | Collection[str] = option(
        AllOrNames(help_for_names="As --top-n, with these methods alone."),
        "Also rank the whole catalogue for each user, with every method.",
        default=False,
        label="Evaluate the top-N lists of",
        doc="Also rank the whole catalogue for each user: with every method if True, or with those of these row names.",
    )


def tuned_as_viewed(spec: ExperimentSpec, k: int | list[int], threshold: float | None) -> ExperimentSpec:
    """Return the experiment, tuned at a table's first K and its threshold unless it says otherwise."""
    first_k = next(iter(k), None) if isinstance(k, list) else k
    threshold = threshold if spec.tune_threshold is None else spec.tune_threshold
    return (
        replace(spec, tune_k=first_k if spec.tune_k is None else spec.tune_k, tune_threshold=threshold)
        if spec.tune
        else spec
    )


@dataclass(frozen=True)
class ViewSpec(Options):
    """Which figures to show of an experiment's results. No job depends on it."""

    k: int | list[int] = option(
        _Cutoffs(),
        "The length of a list. Several give columns such as NDCG@5.",
        default=EvalConfig.k,
        flags=["--k", "-k"],
        show_default=True,
    )
    threshold: float | None = option(Number(), "The least relevant rating. The default is 4 on five stars.")
    protocol: str = option(
        Choice(PROTOCOLS),
        "Whose definitions of the ranking metrics to use.",
        default=EvalConfig.protocol,
        show_default=True,
    )
    min_items: int = option(WholeNumber(), "Rank only users with this many test items.", default=EvalConfig.min_items)
    metrics: list[str] | str | None = option(Names(), "The columns to show, such as RMSE,NDCG@5,fit_seconds.")

    @property
    def config_options(self) -> dict[str, Any]:
        """The options that `Comparison.config` takes: all but the metrics."""
        return {name: value for name, value in vars(self).items() if name != "metrics"}
