"""mccf compare, paper, score and folds"""

import shlex
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import emit, print_grid, say, show_text, write_data
from mccf.errors import MccfError
from mccf.storage.inputs import check_outputs

if TYPE_CHECKING:
    from mccf.evaluation.config import EvalConfig
    from mccf.experiments.comparison import Comparison

_CONFIG = ("k", "threshold", "protocol", "min_items")


@click.command()
@click.argument("data")
@click.option(
    "--methods", metavar="A,B", help="Names, ALIAS=NAME to have one twice, or [NAME=]FILE.py:CLASS. The default is all."
)
@options.splitting
@options.split_kind
@options.repeats
@click.option("--test", metavar="FILE", help="Train on all of DATA and test on this file.")
@options.test_options
@click.option("--top-n", is_flag=True, help="Also rank the whole catalogue for each user, with every method.")
@click.option("--top-n-for", metavar="A,B", help="As --top-n, with these methods alone.")
@click.option("--predictions", metavar="NAME=FILE", multiple=True, help="Add predictions made elsewhere as a row.")
@options.training
@options.viewing
@options.formats("markdown", "latex")
@click.option("--significance", metavar="METRIC", help="Print the tests of each pair in place of the table.")
@click.option(
    "--slices",
    type=click.Choice(["user-history", "item-popularity", "true-rating"]),
    help="Print MAE by slice in place of the table.",
)
@click.option(
    "--list-quality",
    is_flag=True,
    help="Print the list metrics for everyone, returning people and strangers in place of the table.",
)
@click.option("--report", metavar="FILE", help="Also write a self-contained HTML report.")
@click.option("--save-predictions", metavar="FILE", help="Also write all predictions, as .csv or .parquet.")
@options.reading()
def compare(
    data: str,
    methods: str | None,
    folds: int,
    seed: int,
    split: str,
    repeats: int,
    test: str | None,
    test_options: str | None,
    top_n: bool,
    top_n_for: str | None,
    predictions: tuple[str, ...],
    assignments: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    output_format: str,
    significance: str | None,
    slices: str | None,
    list_quality: bool,
    report: str | None,
    save_predictions: str | None,
    **rest: Any,
) -> None:
    """Cross-validate methods, as cached jobs."""
    from mccf.api.training import run_with_bars
    from mccf.evaluation.choice import metric_to_test
    from mccf.experiments.comparison import Comparison
    from mccf.experiments.experiment import Experiment, split_data
    from mccf.experiments.list_quality import list_frame, list_metrics
    from mccf.jobs.client import default_queue
    from mccf.report import tables
    from mccf.report.files import table_kind, write_frames
    from mccf.report.grid import Grid
    from mccf.report.list_tables import list_grid

    viewing = {name: rest.pop(name) for name in _CONFIG}
    chosen = options.chosen_methods(methods, assignments)
    if top_n and top_n_for is not None:
        raise MccfError("Give --top-n for every method, or --top-n-for for some, but not both.")
    with_lists = options.comma_list(top_n_for) or top_n
    if list_quality and not with_lists:
        raise MccfError("--list-quality reads whole-catalogue lists. Add --top-n or --top-n-for.")
    if significance is not None:
        metric_to_test(significance, bool(with_lists))
    if save_predictions is not None:
        table_kind(save_predictions)
    if not all("=" in text for text in predictions):
        raise MccfError("--predictions takes NAME=FILE, such as theirs=predictions.csv.")
    outside = dict(text.split("=", 1) for text in predictions)
    train = options.load(data, rest)
    held_out = None if test is None else options.load_test(test, test_options, rest)
    check_outputs([report, save_predictions], inputs=outside.values())
    ratings, cut = split_data(train, held_out, split, folds, seed)
    for note in ratings.about.notes[len(train.about.notes) :]:
        say(note)
    experiment = Experiment(ratings, chosen, cut, repeats, with_lists)
    config = Comparison(experiment, {}).config(**viewing)  # a bad option is refused before anything trains
    results = run_with_bars(experiment, default_queue(cluster, workers), outside)
    results.command = shlex.join(["mccf", *sys.argv[1:]])

    if significance is not None:
        pairs = results.significance(significance, **asdict(config))
        grid = tables.significance_grid(results, pairs, significance, config)
        emit(output_format, results.with_settings(pairs), lambda: grid)
    elif slices is not None:
        by = slices.replace("-", " ")
        emit(
            output_format,
            results.slices(by).reset_index(),
            lambda: Grid.of(tables.slice_table(results, by), tables.caption(results, "MAE over all folds.")),
        )
    elif list_quality:
        emit(output_format, list_frame(results, config, list_metrics(results)), lambda: list_grid(results, config))
    elif output_format == "table":
        print_grid(tables.main_grid(results, config, results.rating_metrics))
        if results.top_n_runs:
            show_text("")
            print_grid(list_grid(results, config))
        if repeats > 1:
            print_grid(Grid.of(tables.seed_means(results, "MAE", config), "MAE by seed."))
    else:
        frame = results.table(**asdict(config)).reset_index()
        emit(output_format, frame, lambda: tables.main_grid(results, config), _json_rows(results, config))
    if report is not None:
        from mccf.report.html import write_report

        write_report(report, results, config)
    if save_predictions is not None:
        write_frames(save_predictions, results.prediction_frames(list(results.runs)))
    _finish(results)


def _json_rows(results: "Comparison", config: "EvalConfig") -> list[dict[str, Any]]:
    """The table's rows, with what a flat table has no room for."""
    from mccf.evaluation.people import GROUPS
    from mccf.experiments.list_quality import list_figures, list_metrics

    rows = results.records(config)
    for row in rows:
        row["criteria_MAE"] = results.criteria_mae(row["method"])
        if results.top_n_runs:
            for group in GROUPS:
                row[group] = list_figures(results, row["method"], group, config, list_metrics(results))
    return rows


@click.command()
@click.argument("data")
@click.option("--table", type=click.IntRange(3, 6), default=6, show_default=True)
@options.splitting
@options.repeats
@options.training
@options.formats("markdown", "latex")
@options.reading()
def paper(
    data: str,
    table: int,
    folds: int,
    seed: int,
    repeats: int,
    assignments: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    output_format: str,
    **reading: Any,
) -> None:
    """One of the paper's tables beside ours, under its protocol."""
    from mccf.api.training import run_with_bars
    from mccf.data.splits import Split
    from mccf.experiments.experiment import Experiment
    from mccf.jobs.client import default_queue
    from mccf.paper.tables import paper_frame, paper_grid, paper_methods
    from mccf.paper.verdicts import verdict

    chosen = paper_methods(table, options.parse_settings(assignments))
    experiment = Experiment(options.load(data, reading), chosen, Split("random", folds, seed), repeats)
    if table != 6 and experiment.refusals:
        raise MccfError(next(iter(experiment.refusals.values())))
    results = run_with_bars(experiment, default_queue(cluster, workers))
    emit(output_format, paper_frame(results, table), lambda: paper_grid(results, table))
    for sentence in verdict(results, table):
        show_text(f"- {sentence}", err=output_format != "table")
    _finish(results)


def _finish(results: "Comparison") -> None:
    """Say what is missing. A method that doesn't suit the data is no error, but a job that failed is."""
    for method, problem in results.problems().items():
        say(f"{method}: {problem}")
    if results.failures.keys() - results.experiment.refusals.keys():
        sys.exit(1)


@click.command()
@click.argument("file")
@options.viewing
@options.formats()
def score(file: str, output_format: str, **config: Any) -> None:
    """Our metrics for anyone's predictions. FILE has the columns user, truth, prediction."""
    import pandas as pd

    from mccf.evaluation import score as scoring
    from mccf.evaluation.choice import choose_metrics

    scores = scoring.score(file, **config)
    metrics = choose_metrics(None, top_n=False)
    rows = [(metric.name, scores[metric.name], scores[f"{metric.name}_n"], metric.counted) for metric in metrics]
    emit(output_format, pd.DataFrame(rows, columns=["metric", "value", "rests on", "of"]), as_json=scores)


@click.command()
@click.argument("data")
@click.option("--output", "--out", "-o", metavar="FOLDER", required=True)
@options.splitting
@options.split_kind
@options.reading()
def folds(data: str, output: str, folds: int, seed: int, split: str, **reading: Any) -> None:
    """Write our folds as CSV files, for other tools."""
    from mccf.data.splits import Split
    from mccf.report.folds import write_folds

    for path in write_folds(options.load(data, reading), Split(split, folds, seed), output):
        write_data(f"{path}\n")
