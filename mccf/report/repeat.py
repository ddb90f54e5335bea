"""The command that repeats an experiment."""

import csv
import io
import shlex
from typing import Any

from mccf.data.ids import as_text
from mccf.data.recipe import KEY_ROLES
from mccf.data.spec import IN_MEMORY, DataSpec
from mccf.data.splits import ONE_FOLD
from mccf.evaluation.config import EvalConfig
from mccf.experiments.comparison import Comparison
from mccf.settings import as_typed


def repeat_command(results: Comparison, config: EvalConfig) -> str:
    """Rows from your own model objects or from DataFrames of predictions are not in it."""
    if results.command:
        return results.command
    experiment = results.experiment
    named = [spec for spec in experiment.methods if spec.reference and spec.name not in experiment.refusals]
    aliases = {spec.name: spec.name.translate(str.maketrans(",=", "--")) for spec in named}
    methods = [spec.name if spec.name == spec.reference else f"{aliases[spec.name]}={spec.reference}" for spec in named]
    words = ["mccf", "compare", *data_words(results.ratings.spec), "--methods", ",".join(methods)]
    for spec in named:
        for name, value in spec.changes.items():
            words += ["--set", f"{aliases[spec.name]}.{name}={as_typed(value)}"]
    for name, file in results.files.items():
        words += ["--predictions", f"{name.replace('=', '-')}={file}"]
    split = experiment.split
    options: dict[str, Any] = {} if split.kind == "given" else {"split": split.kind}
    if split.holdout is not None:
        options["holdout"] = split.holdout
    elif split.kind not in ONE_FOLD:
        options["folds"] = split.folds
    if tunings := [spec.tuning for spec in named if spec.tuning]:
        options["tune"] = tunings[0].trials
        if len({tuning.metric for tuning in tunings}) == 1:  # else each method has its default
            options["tune-for"] = tunings[0].metric
    options |= {
        "seed": split.seed,
        "repeats": experiment.repeats,
        "k": ",".join(map(str, config.ks)),
        "threshold": f"{config.threshold:.15g}",
    }
    for name, value in (options | {"protocol": config.protocol, "min-items": config.min_items}).items():
        words += [f"--{name}", str(value)]
    with_lists = [aliases[spec.name] for spec in named if spec.name in experiment.with_lists]
    if 0 < len(with_lists) < len(named):
        words.append(f"--top-n-for={_comma_list(with_lists)}")
    elif with_lists:
        words.append("--top-n")
    return shlex.join(words)


def data_words(spec: DataSpec) -> list[str]:
    """The words with which a command reads the same ratings. DATA, ITEMS and TEST stand for what no file holds.

    >>> data_words(DataSpec("survey.csv", options={"user": "Gast", "scale": [1.0, 10.0]}, min_ratings=2))
    ['survey.csv', '--user-column=Gast', '--scale=1,10', '--min-ratings=2']
    """
    words = [_path_word(spec.source, "DATA"), *_reading_flags(spec)]
    if spec.test is not None:
        words += ["--test", _path_word(spec.test.source, "TEST")]
        inherited = _reading_flags(DataSpec(options=spec.options))
        own = _reading_flags(spec.test)
        if own != inherited:
            words.append(f"--test-options={shlex.join(own)}")
    return words


def _reading_flags(spec: DataSpec) -> list[str]:
    flags = []
    for name, value in spec.options.items():
        flag = f"--{name}-column" if name in KEY_ROLES else f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            flags.append(flag if value else f"--no-{name}")
        elif isinstance(value, dict):
            flags += [f"{flag}={column}={_comma_list(pair)}" for column, pair in value.items()]
        elif isinstance(value, list):
            flags.append(f"{flag}={_comma_list(value)}")
        else:
            flags.append(f"{flag}={value}")
    if spec.items is not None:
        flags.append(f"--items={_path_word(spec.items, 'ITEMS')}")
    if spec.min_ratings > 1:
        flags.append(f"--min-ratings={spec.min_ratings}")
    return flags


def _comma_list(values: list[Any]) -> str:
    """As a row of a CSV file, so that a name may hold a comma."""
    row = io.StringIO()
    csv.writer(row).writerow(map(as_text, values))
    return row.getvalue().removesuffix("\r\n")


def _path_word(path: str, placeholder: str) -> str:
    if path == IN_MEMORY:
        return placeholder
    return f"./{path}" if path.startswith("-") else path
