"""Offer an experiment's options on a command, and turn what was typed into an experiment."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import say
from mccf.data.reading.options import ReadOptions
from mccf.errors import MccfError
from mccf.experiments.spec import SPLIT_OPTIONS, ExperimentSpec, ViewSpec

if TYPE_CHECKING:
    from mccf.data.ratings import Ratings
    from mccf.data.splits import Split
    from mccf.experiments.experiment import Experiment
    from mccf.experiments.methods import MethodSpec

_test_options = click.option(
    "--test-options",
    metavar="OPTIONS",
    help="The test file's own reading options, in quotes. The default is DATA's.",
)

# For a command that has room for only one K.
single_k_view = options.together(options.k, options.declared(ViewSpec, "threshold", "protocol", "min_items"))


def experiment_options(*names: str) -> options.Decorator:
    """Add these options of `ExperimentSpec` to a command, or else all of them."""
    decorators = []
    for name in names or ExperimentSpec.declared():
        decorators.append(options.declared(ExperimentSpec, name))
        if name == "test":
            decorators.append(_test_options)
    return options.together(*decorators)


def pop_spec(parameters: dict[str, Any]) -> ExperimentSpec:
    """Take the experiment's options out of a command's parameters."""
    return ExperimentSpec.of(options.pop_values(ExperimentSpec, parameters))


def load_methods(spec: ExperimentSpec) -> "list[MethodSpec]":
    """Return the methods that were typed, importing any that are classes in a user's file."""
    from mccf.experiments.methods import import_classes, methods_of

    if spec.methods is None:
        return methods_of(spec)
    names, classes = import_classes(spec.methods)
    return methods_of(replace(spec, methods=names), classes)


def load_experiment(
    data: str, spec: ExperimentSpec, methods: "list[MethodSpec]", parameters: dict[str, Any]
) -> "Experiment":
    """Read DATA and any test file with the reading options among the parameters, and apply the specification."""
    from mccf.experiments.experiment import Experiment, on_published_split

    if spec.test is None and parameters.get("test_options") is not None:
        raise MccfError("--test-options goes with --test.")
    ratings = options.load(data, parameters)
    test = None if spec.test is None else load_test(spec.test, ratings, parameters)
    validation = None if spec.validation is None else load_test(spec.validation, ratings, parameters)
    spec = on_published_split(spec, ratings, given_split_options())
    experiment = Experiment.of(spec, methods, ratings, test, validation)

    warn_if_folds_unused(spec, experiment.split)
    notes_already_said = len(ratings.about.notes)
    for note in experiment.ratings.about.notes[notes_already_said:]:
        say(note)
    return experiment


def given_split_options() -> list[str]:
    """Return the options that the user typed of those that choose a split."""
    return [name for name in SPLIT_OPTIONS if options.is_given(name)]


def warn_if_folds_unused(spec: ExperimentSpec, split: "Split") -> None:
    """Tell a user who typed --folds if the split has only one test set."""
    if options.is_given("folds") and spec.folds != split.folds:
        say(f"--folds has no effect here, since there is one test set: {split.description}.")


def load_test(test: str, ratings: "Ratings", parameters: dict[str, Any]) -> "Ratings":
    """Read a test file with the options in --test-options, or else as DATA was read, but whole."""
    from mccf.data.datasets.catalogue import read_test_ratings
    from mccf.data.summary import reading_in_brief

    if parameters.get("test_options") is not None:
        return options.load(test, _parse_test_options(parameters["test_options"]))
    inherited = options.pop_values(ReadOptions, dict(parameters))
    test_ratings = read_test_ratings(test, ratings, **inherited)
    for sentence in reading_in_brief(test_ratings):
        say(sentence)
    return test_ratings


def _parse_test_options(text: str) -> dict[str, Any]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise MccfError(f"--test-options can't be split into words: {error}.") from error
    parser = options.reading()(click.Command("--test-options"))
    return parser.make_context(parser.name, words).params
