"""The commands that measure methods: `mccf compare`, `paper`, `score` and `folds`."""

import shlex
import sys
from typing import Any

import click

from mccf.cli import options
from mccf.cli.comparison_views import IN_PLACE_OF_THE_TABLE, View
from mccf.cli.experiment_options import (
    experiment_options,
    given_split_options,
    load_experiment,
    load_methods,
    pop_spec,
    single_k_view,
    warn_if_folds_unused,
)
from mccf.cli.output import finish, show_text, write_data
from mccf.errors import MccfError
from mccf.experiments.spec import ExperimentSpec, ViewSpec, tuned_as_viewed
from mccf.storage.inputs import check_outputs


@click.command()
@click.argument("data")
@experiment_options()
@options.cluster
@options.workers
@options.declared(ViewSpec)
@options.formats("markdown", "latex")
@click.option("--significance", metavar="METRIC", help="Print the tests of each pair in place of the table.")
@click.option(
    "--slices",
    metavar="BY",
    help="Print MAE, or --metrics, by user-history, item-popularity, true-rating or a segment, in place of the table.",
)
@click.option(
    "--list-quality",
    is_flag=True,
    help="Print the list metrics for everyone, returning people and strangers in place of the table.",
)
@click.option("--by-user", is_flag=True, help="Print each user's own figures in place of the table.")
@click.option("--chosen", is_flag=True, help="Print the settings that --tune chose in place of the table.")
@click.option("--report", type=options.FILE, help="Also write a self-contained HTML report.")
@click.option("--save-predictions", type=options.FILE, help="Also write all predictions, as .csv or .parquet.")
@click.option("--save-lists", type=options.FILE, help="Also write the whole-catalogue lists, as .csv or .parquet.")
@options.reading()
def compare(
    data: str,
    workers: int | None,
    cluster: str | None,
    output_format: str,
    report: str | None,
    save_predictions: str | None,
    save_lists: str | None,
    **parameters: Any,
) -> None:
    """Cross-validate methods, as cached jobs."""
    from mccf.api.results import Results
    from mccf.api.training import run_with_bars
    from mccf.experiments.comparison import Comparison
    from mccf.experiments.outside_files import prediction_files
    from mccf.experiments.predictions import list_frames, prediction_frames
    from mccf.jobs.client import default_queue
    from mccf.report.files import check_html_name, table_kind, write_frames

    # Whatever can be refused is refused before anything trains.
    spec = pop_spec(parameters)
    view = _pop_view(parameters, output_format)
    _check_combination(spec, view)
    spec = tuned_as_viewed(spec, view.options["k"], view.options["threshold"])
    methods = load_methods(spec)
    predictions = spec.predictions or {}
    if view.significance is not None and len(methods) + len(predictions) < 2:
        raise MccfError("--significance tests pairs of methods.", "Give at least two in --methods.")
    for path in filter(None, (save_predictions, save_lists)):
        table_kind(path)
    experiment = load_experiment(data, spec, methods, parameters)
    inputs = []
    for pattern in predictions.values():
        inputs += prediction_files(experiment, pattern)
    check_outputs([report, save_predictions, save_lists], inputs=inputs)
    if report is not None:
        check_html_name(report)
    untrained = Comparison(experiment, {})
    if save_lists is not None and not experiment.with_lists:
        raise MccfError("--save-lists writes whole-catalogue lists.", "Add --top-n or --top-n-for.")
    view.check(untrained, may_have_lists=bool(experiment.with_lists or predictions))

    comparison = run_with_bars(experiment, default_queue(cluster, workers), predictions)
    comparison.command = shlex.join(["mccf", *sys.argv[1:]])

    view.show(comparison)
    if report is not None:
        Results(comparison).report(report, metrics=view.metrics, **view.options)
    if save_predictions is not None:
        write_frames(save_predictions, prediction_frames(comparison))
    if save_lists is not None:
        write_frames(save_lists, list_frames(comparison))
    finish(comparison)


def _pop_view(parameters: dict[str, Any], output_format: str) -> View:
    """Take the options that say what to print out of the command's parameters."""
    values = options.pop_values(ViewSpec, parameters)
    columns = values.pop("metrics")
    in_place_of_the_table = {name: parameters.pop(name) for name in IN_PLACE_OF_THE_TABLE}
    return View(columns, values, output_format, **in_place_of_the_table)


def _check_combination(spec: ExperimentSpec, view: View) -> None:
    """Refuse an option that needs another which is not given."""
    if not spec.tune and (view.chosen or spec.tune_for is not None):
        flag = "--chosen" if view.chosen else "--tune-for"
        raise MccfError(f"{flag} needs a search.", "Add --tune, such as --tune 30.")


@click.command()
@click.argument("data")
@click.option("--table", type=click.IntRange(3, 6), default=6, show_default=True, help="Its number in the paper.")
@experiment_options("settings", "folds", "seed", "repeats")
@options.cluster
@options.workers
@options.formats("markdown", "latex")
@options.reading()
def paper(
    data: str, table: int, workers: int | None, cluster: str | None, output_format: str, **parameters: Any
) -> None:
    """One of the paper's tables beside ours, under its protocol."""
    from mccf.api.training import run_with_bars
    from mccf.cli.answer import emit_table
    from mccf.jobs.client import default_queue
    from mccf.paper.tables import paper_methods, paper_table
    from mccf.paper.verdicts import verdict

    spec = pop_spec(parameters)
    methods = paper_methods(table, spec.settings)
    experiment = load_experiment(data, spec, methods, parameters)
    if table != 6 and experiment.refusals:  # only Table 6 has rows that stand without the others
        first_reason = next(iter(experiment.refusals.values()))
        raise MccfError(first_reason)
    comparison = run_with_bars(experiment, default_queue(cluster, workers))
    emit_table(paper_table(comparison, table), output_format)
    for sentence in verdict(comparison, table):
        show_text(f"- {sentence}", err=output_format != "table")
    finish(comparison)


@click.command()
@click.argument("file")
@single_k_view
@options.formats()
def score(file: str, output_format: str, **config: Any) -> None:
    """Our metrics for anyone's predictions. FILE has the columns user, truth, prediction."""
    import pandas as pd

    from mccf.cli.answer import emit_table
    from mccf.evaluation import score as scoring
    from mccf.evaluation.choice import choose_metrics
    from mccf.report.answer import Table

    scores = scoring.score(file, **config)
    rows = []
    for metric in choose_metrics(None, top_n=False):
        rows.append((metric.name, scores[metric.name], scores[f"{metric.name}_n"], metric.counted))
    frame = pd.DataFrame(rows, columns=["metric", "value", "rests on", "of"])
    emit_table(Table.of(frame), output_format, as_json=scores)


@click.command()
@click.argument("data")
@click.option(
    "--output", "--out", "-o", type=options.PATH, metavar="FOLDER", required=True, help="Write the files here."
)
@click.option(
    "--layout",
    type=click.Choice(["csv", "elliot", "recbole"]),
    default="csv",
    show_default=True,
    help="Whose file names and columns to use.",
)
@experiment_options("split", "folds", "holdout", "seed")
@options.reading()
def folds(data: str, output: str, layout: str, **parameters: Any) -> None:
    """Write our folds for other tools, with their segments and the items' attributes."""
    from mccf.experiments.experiment import on_published_split, split_of
    from mccf.report.study.folds import write_folds

    spec = pop_spec(parameters)
    ratings = options.load(data, parameters)
    split = split_of(on_published_split(spec, ratings, given_split_options()))
    warn_if_folds_unused(spec, split)
    for path in write_folds(ratings, split, output, layout):
        write_data(f"{path}\n")
