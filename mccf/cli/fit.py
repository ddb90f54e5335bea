"""The commands `mccf fit` and `mccf update`, which make a final model's file and keep it up to date."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.experiment_options import experiment_options, load_methods, load_test, pop_spec
from mccf.cli.output import say, tell
from mccf.cli.recommend import load_saved_model
from mccf.errors import MccfError, counted
from mccf.settings import format_settings
from mccf.storage.inputs import check_outputs

if TYPE_CHECKING:
    from mccf.models.base import Model


@click.command()
@click.argument("data")
@click.option("--method", default="hybrid", show_default=True, help="A name, or FILE.py:CLASS.")
@click.option("--output", "--out", "-o", type=options.FILE, required=True, help="Write the model here.")
@experiment_options("settings", "tune", "tune_for", "tune_k", "tune_threshold", "validation", "seed")
@options.cluster
@options.workers
@options.reading()
def fit(data: str, method: str, output: str, workers: int | None, cluster: str | None, **parameters: Any) -> None:
    """Fit one model on all the ratings, tuned if asked. Its file is all that `mccf recommend --model` needs."""
    from mccf.api.training import fit_method
    from mccf.jobs.client import default_queue

    spec = replace(pop_spec(parameters), methods=options.comma_list(method))
    methods = load_methods(spec)
    if len(methods) != 1:
        raise MccfError("--method takes one method.")
    if spec.tune and not methods[0].tuning:
        say(f"{methods[0].name} has no settings left to search, so it is fitted as it is.")
    ratings = options.load(data, parameters)
    validation = None if spec.validation is None else load_test(spec.validation, ratings, parameters)
    check_outputs([output])
    model = fit_method(ratings, methods[0], spec.seed, default_queue(cluster, workers), validation=validation)
    model.save(output)
    tell([*_description(model), f"Wrote {output}"])


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.FILE)
@click.argument("new_rows", metavar="[NEW_ROWS]", required=False)
@click.option("--items", type=options.FILE, help="New or changed item attributes. It goes with NEW_ROWS.")
@click.option("--erase", metavar="A,B", multiple=True, help="Remove these people's ids, ratings and vectors.")
@click.option("--output", "--out", "-o", type=options.FILE, help="Write the model here, and leave MODEL as it is.")
@click.option("--method", default="hybrid", metavar="FILE.py:CLASS", help="The class of a model of your own.")
def update(
    model_file: str, new_rows: str | None, items: str | None, erase: tuple[str, ...], output: str | None, method: str
) -> None:
    """Add new ratings to a saved model, or erase people from it. With neither, say when and on what it was fitted.

    The file is replaced whole or not at all, and two updates of one file take turns.
    """
    from filelock import FileLock
    from platformdirs import user_cache_path

    from mccf.models.final import known_ratings
    from mccf.recommend.advisor import describe_update

    if items and new_rows is None:
        raise MccfError("--items goes with NEW_ROWS.")
    target = output or model_file
    lock_name = hashlib.sha256(bytes(Path(target).resolve())).hexdigest()[:20]
    with FileLock(user_cache_path("mccf", ensure_exists=True) / f"{lock_name}.lock"):
        model = before = load_saved_model(model_file, options.chosen_methods(method, ())[0], has_settings=False)
        if new_rows is not None:
            model = model.add(new_rows, items)
        if erase:
            model = model.erase(options.comma_lists(erase))
        if model is not before:
            say(describe_update(before, model, known_ratings(model)))
        elif new_rows is not None:
            say("The model has all these ratings already.")
        is_written = model is not before or output is not None
        if is_written:
            model.save(target)
    tell([*_description(model), *([f"Wrote {target}"] if is_written else [])])


def _description(model: "Model") -> list[str]:
    """Return a model's method, settings and provenance in words."""
    settings = format_settings(model.settings.changed())
    lines = [f"{model} with {settings}." if settings else f"{model}, with its default settings."]
    record = model.provenance
    if "fitted" in record:
        lines.append(f"Fitted {record['fitted']} by mccf {record['version']}, on {record['data']}: {_sizes(record)}.")
    if tuning := record.get("tuning"):
        lines.append(f"Tuned for {tuning['metric']} in {counted(tuning['trials'], 'trial')}.")
    if latest := record.get("last_update"):
        lines.append(f"Updated {record['updated']} by mccf {latest['version']}, to {_sizes(latest)}.")
    return lines


def _sizes(record: dict[str, Any]) -> str:
    return ", ".join(counted(record[f"{noun}s"], noun) for noun in ("rating", "user", "item"))
