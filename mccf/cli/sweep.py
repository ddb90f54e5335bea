"""mccf sweep"""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.output import emit, finish, say, show_text
from mccf.errors import MccfError, check_choice
from mccf.storage.inputs import check_outputs


@click.command()
@click.argument("data")
@click.option("--method", required=True, help="A name, or [NAME=]FILE.py:CLASS.")
@click.option(
    "--over", metavar="KEY=A,B,C", required=True, help="The setting and its values, as in n_factors=5,20,100."
)
@click.option("--metric", help="The default is RMSE, and catalogue_recall for a method whose point is its lists.")
@options.splitting
@options.split_kind
@options.repeats
@options.test_file
@options.training
@options.viewing
@options.formats("markdown", "latex")
@click.option("--output", "--out", "-o", type=options.FILE, metavar="FILE.html", help="Also write the chart.")
@options.reading()
def sweep(
    data: str,
    method: str,
    over: str,
    metric: str | None,
    repeats: int,
    assignments: tuple[str, ...],
    workers: int | None,
    cluster: str | None,
    output_format: str,
    output: str | None,
    **rest: Any,
) -> None:
    """Draw a metric against one of a method's settings."""
    from mccf.api.sweeps import plan_sweep
    from mccf.api.training import run_with_bars
    from mccf.evaluation.config import OPTIONS
    from mccf.experiments.methods import import_classes
    from mccf.jobs.client import default_queue
    from mccf.report import sweeps

    setting, equals, values = over.partition("=")
    if not equals:
        raise MccfError(f"--over takes KEY=A,B,C, such as n_factors=5,20,100, not {over!r}.")
    if output is not None:
        sweeps.check_chart_name(output)
    (name,), classes = import_classes([method])
    settings = options.parse_settings(assignments)
    for target in settings:
        check_choice("method to set", target, [name])
    view = {option: rest.pop(option) for option in OPTIONS}
    ratings, cut = options.load_split(data, rest)
    check_outputs([output])
    swept = {setting.strip().removeprefix(f"{name}.").replace("-", "_"): options.comma_list(values) or []}
    planned = plan_sweep(ratings, name, swept, metric, settings.get(name, {}), cut, repeats, view, classes)
    found = planned.finished(run_with_bars(planned.experiment, default_queue(cluster, workers)))
    if output_format == "table":
        show_text("\n".join([*sweeps.sweep_drawing(found.curve), ""]))
    emit(output_format, sweeps.sweep_frame(found.curve), lambda: sweeps.sweep_grid(found.curve))
    if output_format in ("csv", "json"):  # the others have it in their caption
        say(sweeps.FLATTERS)
    say(sweeps.TUNE_INSTEAD)
    if output is not None:
        found.chart(output)
    finish(found.results)
