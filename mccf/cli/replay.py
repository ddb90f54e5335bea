"""mccf replay and predict-groups"""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.output import emit, say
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
@options.together(*map(options.column, ("user", "item", "outcome", "skill", "time", "overall")))
@click.option("--event-column", "--event", metavar="NAME", help="The column of event ids, if its name is unusual.")
@options.file_forms
def replay(events: str, learners: str | None, batch: int, output_format: str, **rest: Any) -> None:
    """Predict, then learn, over an event log. EVENTS is a file, demo, ednet, or ratings with dates."""
    from mccf.api import replays
    from mccf.report.grid import Grid

    given = {name.removesuffix("_column"): value for name, value in rest.items()}
    found = replays.replay(events, learners, batch, keep=False, **given)
    for sentence in found.left_out():
        say(sentence)
    emit(
        output_format,
        found.table().reset_index(),
        lambda: Grid.of(found.table(base_rate=True).reset_index(), found.header["name"]),
    )


@click.command("predict-groups")
@click.argument("file")
@click.option("--learner", default="bayes", show_default=True, help="One of logistic, mlp, mean and bayes.")
@_resume
@click.option("--output", "--out", "-o", type=options.FILE, help="The default is standard output.")
def predict_groups(file: str, learner: str, resume: str | None, output: str | None) -> None:
    """Predict a file in Riiid's grouped test layout. Writes row_id,answered_correctly."""
    from mccf.api import replays
    from mccf.report.files import write_frames

    check_outputs([output], inputs=[file, resume])
    frame = replays.predict_groups(file, learner, resume)
    if output:
        write_frames(output, [frame])
    else:
        emit("csv", frame)
