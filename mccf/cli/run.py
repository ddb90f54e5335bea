"""mccf run"""

import sys

import click

from mccf.cli import options
from mccf.cli.output import emit, say, show_text
from mccf.errors import counted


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
@click.option("--check", is_flag=True, help="Check the file and its data, say what would run, and stop.")
@options.cluster
@options.workers
@options.formats("markdown", "latex")
def run(
    study_file: str, output: str | None, check: bool, cluster: str | None, workers: int | None, output_format: str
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
    from mccf.api.studies import by_part, carry_out, problems
    from mccf.data.summary import left_out
    from mccf.experiments.study import load_study
    from mccf.jobs.client import default_queue
    from mccf.report.study_tables import results_table

    study = load_study(study_file)
    for part in study.parts:
        experiment = part.experiment
        methods = counted(len(experiment.able), "method")
        folds = counted(experiment.split.folds * experiment.repeats, "fold")
        sizes = f"{counted(len(experiment.ratings), 'rating')}, {methods} ({len(experiment.tuned)} tuned), {folds}."
        for sentence in [sizes, *left_out(experiment.ratings), *(experiment.refusals.values() if check else [])]:
            show_text(f"{part.name}: {sentence}", err=True)
    if check:
        return
    done = carry_out(study, output, default_queue(cluster, workers))
    table = results_table(study, by_part(done))
    emit(output_format, table.frame, lambda: table.grid)
    for sentence in problems(done):
        say(sentence)
    if done.files:
        show_text(f"Wrote {counted(len(done.files), 'file')} to {output}. Start with report.html.", err=True)
    # A method that doesn't suit the data is no error, but a job that failed is.
    if any(done.failures.get(part.name, {}).keys() - part.experiment.refusals.keys() for part in study.parts):
        sys.exit(1)
