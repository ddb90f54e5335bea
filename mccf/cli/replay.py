"""The commands `mccf replay` and `mccf predict-groups`."""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.output import say, write_data
from mccf.online.options import LogOptions
from mccf.storage.inputs import check_outputs

_resume = click.option("--resume", type=options.FILE, help="Start from a state that --save wrote.")


@click.command()
@click.argument("events")
@click.option("--learners", metavar="A,B", help="Of logistic, mlp, mean and bayes. The default is all.")
@click.option(
    "--batch", type=int, default=1, show_default=True, help="Withhold outcomes until this many events are predicted."
)
@click.option("--threshold", type=float, help="For ratings: the least that is a success.")
@_resume
@click.option("--save", type=options.FILE, help="Save the learners' state at the end.")
@click.option("--output", "--out", "-o", type=options.FILE, help="Write every prediction, as .csv or .parquet.")
@options.formats()
@options.declared(LogOptions)
def replay(events: str, learners: str | None, batch: int, output_format: str, **parameters: Any) -> None:
    """Predict, then learn, over an event log. EVENTS is a file, demo, ednet, or ratings with dates."""
    from mccf.api import replays
    from mccf.cli.answer import emit_table
    from mccf.report.answer import Table

    log_options = options.pop_values(LogOptions, parameters)
    results = replays.replay(events, learners, batch, keep=False, **parameters, **log_options)
    for sentence in results.left_out():
        say(sentence)
    # People also see the base rate, for comparison.
    on_screen = Table.of(results.table(base_rate=True).reset_index())
    table = Table.of(results.table().reset_index(), results.header["name"], layout=on_screen)
    emit_table(table, output_format)


@click.command("predict-groups")
@click.argument("file")
@click.option("--learner", default="bayes", show_default=True, help="One of logistic, mlp, mean and bayes.")
@_resume
@click.option("--output", "--out", "-o", type=options.FILE, help="The default is standard output.")
def predict_groups(file: str, learner: str, resume: str | None, output: str | None) -> None:
    """Predict a file in Riiid's grouped test layout. Writes row_id,answered_correctly."""
    from mccf.api import replays
    from mccf.report.files import to_csv, write_frames

    check_outputs([output], inputs=[file, resume])
    frame = replays.predict_groups(file, learner, resume)
    if output:
        write_frames(output, [frame])
    else:
        write_data(to_csv(frame))
