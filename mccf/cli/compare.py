"""mccf compare, paper, score and folds"""

import shlex
import sys
from typing import Any

import click

from mccf.cli import options
from mccf.cli.comparison_views import IN_PLACE_OF_THE_TABLE, View
from mccf.cli.output import emit, finish, show_text, write_data
from mccf.errors import MccfError
from mccf.storage.inputs import check_outputs


@click.command()
@click.argument("data")
@click.option(
    "--methods",
    metavar="A,B",
    help="Names, ALIAS=NAME to have one twice, or [NAME=]FILE.py:CLASS. "
    'The default is the usual methods, and "all" adds the rivals.',
)
@options.splitting
@options.split_kind
@options.repeats
@options.test_file
@click.option("--top-n", is_flag=True, help="Also rank the whole catalogue for each user, with every method.")
@click.option("--top-n-for", metavar="A,B", help="As --top-n, with these methods alone.")
@click.option(
    "--predictions",
    metavar="NAME=FILE",
    multiple=True,
    help="Add predictions or ranked lists made elsewhere as a row. {fold} in FILE stands for each fold's number.",
)
@options.tuning
@options.training
@options.several_ks
@options.judging
@click.option("--metrics", metavar="A,B", help="The columns to show, such as RMSE,NDCG@5,fit_seconds.")
@options.formats("markdown", "latex")
@click.option("--significance", metavar="METRIC", help="Print the tests of each pair in place of the table.")
@click.option(
    "--slices",
    type=click.Choice(["user-history", "item-popularity", "true-rating"]),
    help="Print MAE, or --metrics, by slice in place of the table.",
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
    methods: str | None,
    repeats: int,
    top_n: bool,
    top_n_for: str | None,
    predictions: tuple[str, ...],
    tune: int | None,
    tune_for: str | None,
    assignments: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    metrics: str | None,
    output_format: str,
    report: str | None,
    save_predictions: str | None,
    save_lists: str | None,
    **rest: Any,
) -> None:
    """Cross-validate methods, as cached jobs."""
    from mccf.api.training import run_with_bars
    from mccf.evaluation.config import OPTIONS
    from mccf.experiments.comparison import Comparison
    from mccf.experiments.experiment import Experiment
    from mccf.experiments.outside_files import sources_by_fold
    from mccf.experiments.tuning import tuned
    from mccf.jobs.client import default_queue
    from mccf.report.files import check_html_name, table_kind, write_frames

    view = View(
        options.comma_list(metrics),
        {name: rest.pop(name) for name in OPTIONS},
        output_format,
        **{name: rest.pop(name) for name in IN_PLACE_OF_THE_TABLE},
    )
    specs = options.chosen_methods(methods, assignments)
    if not tune and (view.chosen or tune_for is not None):
        raise MccfError(f"{'--chosen' if view.chosen else '--tune-for'} needs a search. Add --tune, such as --tune 30.")
    specs = tuned(specs, tune, tune_for)
    if top_n and top_n_for is not None:
        raise MccfError("Give --top-n for every method, or --top-n-for for some, but not both.")
    with_lists = options.comma_list(top_n_for) or top_n
    if save_lists is not None and not with_lists:
        raise MccfError("--save-lists writes whole-catalogue lists. Add --top-n or --top-n-for.")
    for path in filter(None, (save_predictions, save_lists)):
        table_kind(path)
    outside = _files_by_name(predictions)
    view.check(may_have_lists=bool(with_lists or outside))
    if view.significance is not None and len(specs) + len(outside) < 2:
        raise MccfError("--significance tests pairs of methods. Give at least two in --methods.")
    ratings, cut = options.load_split(data, rest)
    experiment = Experiment(ratings, specs, cut, repeats, with_lists)
    files = [file for source in outside.values() for file, _ in sources_by_fold(experiment, source)]
    check_outputs([report, save_predictions, save_lists], inputs=files)
    if report is not None:
        check_html_name(report)
    Comparison(experiment, {}).config(**view.options)  # a bad option is refused before anything trains
    results = run_with_bars(experiment, default_queue(cluster, workers), outside)
    results.command = shlex.join(["mccf", *sys.argv[1:]])

    view.show(results)
    if report is not None:
        results.report(report, metrics=view.metrics, **view.options)
    if save_predictions is not None:
        write_frames(save_predictions, results.prediction_frames(list(results.runs)))
    if save_lists is not None:
        write_frames(save_lists, results.list_frames())
    finish(results)


def _files_by_name(predictions: tuple[str, ...]) -> dict[str, str]:
    files = {}
    for text in predictions:
        name, _, file = text.partition("=")
        if not name or not file:
            raise MccfError("--predictions takes NAME=FILE, such as theirs=predictions.csv.")
        if name in files:
            raise MccfError(f"--predictions names {name!r} twice. For a file a fold, write {{fold}} in one FILE.")
        files[name] = file
    return files


@click.command()
@click.argument("data")
@click.option("--table", type=click.IntRange(3, 6), default=6, show_default=True, help="Its number in the paper.")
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
    finish(results)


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
@click.option(
    "--output", "--out", "-o", type=options.PATH, metavar="FOLDER", required=True, help="Write the files here."
)
@options.splitting
@options.split_kind
@options.reading()
def folds(data: str, output: str, folds: int, seed: int, split: str, holdout: float | None, **reading: Any) -> None:
    """Write our folds as CSV files, for other tools."""
    from mccf.data.splits import Split
    from mccf.report.folds import write_folds

    cut = Split(split, folds, seed, holdout)
    options.say_if_folds_unused(cut, folds)
    for path in write_folds(options.load(data, reading), cut, output):
        write_data(f"{path}\n")
