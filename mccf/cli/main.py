"""The entry point: bad input ends in a line or two on standard error, never in a traceback."""

import io
import sys
from typing import Any

import click

from mccf.cli import app, compare, data, fit, improve, jobs, recommend, replay, run, sweep, themes
from mccf.cli.output import in_command_words
from mccf.errors import MccfError
from mccf.report.terminal import printable
from mccf.storage.inputs import forget_inputs


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MccfError as error:
            raise click.ClickException(in_command_words(error)) from error
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:  # it may quote a file's name that the shell put in
            raise click.UsageError(printable(error.format_message()), error.ctx) from error
        except MemoryError as error:
            raise click.ClickException("This machine ran out of memory.") from error
        except KeyboardInterrupt:
            click.echo("Stopped. Finished jobs are kept, so running this again does only what is missing.", err=True)
            ctx.exit(130)
        finally:
            forget_inputs()  # a program may run several commands, and each has its own


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="mccf")
def cli() -> None:
    """A workbench for multi-criteria ratings.

    DATA is a file, or a name from `mccf data list`. Start with: mccf compare demo
    """


for command in (
    app.app,
    data.data,
    compare.compare,
    run.run,
    sweep.sweep,
    compare.paper,
    compare.score,
    compare.folds,
    fit.fit,
    fit.update,
    recommend.recommend,
    improve.improve,
    themes.themes,
    replay.replay,
    replay.predict_groups,
    jobs.jobs,
):
    cli.add_command(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows would write a redirected table in its local code page
    cli()
