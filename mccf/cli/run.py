"""The command `mccf run`, which runs a study file."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from mccf.cli import options
from mccf.cli.output import say, show_text
from mccf.errors import counted

if TYPE_CHECKING:
    from mccf.experiments.study import Part


@click.command()
@click.argument("study_file", metavar="STUDY")
@click.option(
    "--output",
    "--out",
    "-o",
    type=options.PATH,
    metavar="FOLDER",
    help="Write the tables, the report and the record here.",
)
@click.option("--method", "methods", metavar="NAME=FILE.py:CLASS", multiple=True, help="A model that the study names.")
@click.option("--metric", "metrics", metavar="NAME=FILE.py:CLASS", multiple=True, help="A metric that the study names.")
@click.option("--check", is_flag=True, help="Check the file and its data, say what would run, and stop.")
@options.cluster
@options.workers
@options.formats("markdown", "latex")
def run(
    study_file: str,
    output: str | None,
    methods: tuple[str, ...],
    metrics: tuple[str, ...],
    check: bool,
    cluster: str | None,
    workers: int | None,
    output_format: str,
) -> None:
    """Run a study: a TOML file of data sets, methods, tuning, split and metrics.

    \b
    Its keys are the keywords of mccf.compare, as in:
      data = ["demo", "my-ratings.csv"]
      methods = ["baseline", "svd", "ordinal"]
      tune = 30
      metrics = ["RMSE", "NDCG", "fit_seconds"]
      k = [5, 10]
    """
    from mccf.api.studies import execute_study
    from mccf.cli.answer import emit_table
    from mccf.evaluation.choice import named_metrics
    from mccf.experiments.methods import import_only_classes
    from mccf.experiments.study import load_study
    from mccf.jobs.client import default_queue
    from mccf.report.study.tables import results_table

    metric_classes = {name: named.model_class for name, named in import_only_classes("--metric", metrics).items()}
    study = load_study(study_file, import_only_classes("--method", methods), named_metrics(metric_classes))
    code_options = [*(f"--method={entry}" for entry in methods), *(f"--metric={entry}" for entry in metrics)]
    study = replace(study, code_options=code_options)
    for part in study.parts:
        _describe(part, with_refusals=check)
    if check:
        return

    outcome, files = execute_study(study, output, default_queue(cluster, workers))
    emit_table(results_table(outcome), output_format)
    for sentence in outcome.problems():
        say(sentence)
    if files:
        show_text(f"Wrote {counted(len(files), 'file')} to {output}. Start with report.html.", err=True)
    if outcome.has_failed_jobs:
        sys.exit(1)


def _describe(part: "Part", with_refusals: bool) -> None:
    """Say what will run on one data set, and what was left out in reading it."""
    from mccf.data.summary import reading_in_brief

    experiment = part.experiment
    ratings = counted(len(experiment.ratings), "rating")
    methods = counted(len(experiment.runnable), "method")
    folds = counted(len(experiment.folds), "fold")
    sentences = [f"{ratings}, {methods} ({len(experiment.tuned)} tuned), {folds}."]
    sentences += reading_in_brief(experiment.ratings)
    if with_refusals:
        sentences += experiment.refusals.values()
    for sentence in sentences:
        show_text(f"{part.name}: {sentence}", err=True)
