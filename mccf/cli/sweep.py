"""The command `mccf sweep`, which draws a metric against one of a method's settings."""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.experiment_options import experiment_options, load_experiment, pop_spec, single_k_view
from mccf.cli.output import finish, say, show_text
from mccf.errors import MccfError, check_choice
from mccf.experiments.spec import ViewSpec
from mccf.options import split_commas
from mccf.storage.inputs import check_outputs


@click.command()
@click.argument("data")
@click.option("--method", required=True, help="A name, or [NAME=]FILE.py:CLASS.")
@click.option(
    "--over", metavar="KEY=A,B,C", required=True, help="The setting and its values, as in n_factors=5,20,100."
)
@click.option("--metric", help="The default is RMSE, and catalogue_recall for a method whose point is its lists.")
@experiment_options("settings", "split", "folds", "holdout", "test", "seed", "repeats")
@options.cluster
@options.workers
@single_k_view
@options.formats("markdown", "latex")
@click.option("--output", "--out", "-o", type=options.FILE, metavar="FILE.html", help="Also write the chart.")
@options.reading()
def sweep(
    data: str,
    method: str,
    over: str,
    metric: str | None,
    workers: int | None,
    cluster: str | None,
    output_format: str,
    output: str | None,
    **parameters: Any,
) -> None:
    """Draw a metric against one of a method's settings."""
    from mccf.api.sweeps import run_sweep, sweep_grid
    from mccf.cli.answer import emit_table
    from mccf.experiments.methods import import_classes
    from mccf.jobs.client import default_queue
    from mccf.report.study import sweep as report

    spec = pop_spec(parameters)
    view = ViewSpec.among(parameters)
    if output is not None:
        report.check_chart_name(output)
    (name,), classes = import_classes([method])
    settings = spec.settings or {}
    for target in settings:
        check_choice("method to set", target, [name])
    swept = _parse_over(over, name)
    experiment = load_experiment(data, spec, [], parameters)
    check_outputs([output])
    grid = sweep_grid(name, swept, metric, settings.get(name, {}), classes)

    curve = run_sweep(grid, experiment, view.config_options, default_queue(cluster, workers))
    if output_format == "table":
        show_text("\n".join([*report.text_chart(curve), ""]))
    emit_table(report.sweep_table(curve), output_format)
    if output_format in ("csv", "json"):  # the others have it in their caption
        say(report.SELECTION_BIAS)
    say(report.TUNE_INSTEAD)
    if output is not None:
        report.write_chart(output, curve)
    finish(curve.comparison)


def _parse_over(text: str, method: str) -> dict[str, list[str]]:
    """Parse KEY=A,B,C. The key may be written as --set takes it, after the method's name."""
    key, equals, values = text.partition("=")
    if not equals:
        raise MccfError(f"--over takes KEY=A,B,C, such as n_factors=5,20,100, not {text!r}.")
    setting = key.strip().removeprefix(f"{method}.").replace("-", "_")
    return {setting: split_commas(values)}
