"""Results go to standard output, and everything else to standard error."""

import shutil
import sys
import textwrap
from typing import TYPE_CHECKING

import click

from mccf.data.reading.options import DataOptions
from mccf.messages import worded
from mccf.online.options import LogOptions
from mccf.options import default_flag
from mccf.report.terminal import printable

if TYPE_CHECKING:
    from mccf.experiments.comparison import Comparison

_WIDEST_TEXT = 100


def in_command_words(message: object) -> str:
    """Word a message or an error with the command's flags.

    >>> from mccf.messages import Text
    >>> in_command_words(Text("Give {user} and {min_ratings}."))
    'Give --user-column and --min-ratings.'
    """
    return printable(worded(message, _flag))


def _flag(keyword: str) -> str:
    for spec in (DataOptions, LogOptions):
        if keyword in spec.declared():
            return spec.declared()[keyword].flag
    return default_flag(keyword)


def say(message: str) -> None:
    """Tell the user something on standard error, in the command's words."""
    show_text(in_command_words(message), err=True)


def finish(results: "Comparison") -> None:
    """Say what is missing. A method that doesn't suit the data is no error, but a job that failed is."""
    for method, problem in results.problems().items():
        say(f"{method}: " + problem)
    if results.failures.keys() - results.experiment.refusals.keys():
        sys.exit(1)


def show_text(text: str, err: bool = False) -> None:
    """Print text without control characters, since people may read it on a terminal even through a pipe."""
    click.echo(printable(text), err=err)


def tell(lines: list[str], err: bool = False) -> None:
    """Print our own sentences in the command's words, wrapped on a terminal."""
    show_wrapped(list(map(in_command_words, lines)), err)


def show_wrapped(lines: list[str], err: bool = False, indent: str = "") -> None:
    """Print lines, which on a terminal break between words."""
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    width = min(shutil.get_terminal_size().columns, _WIDEST_TEXT) - len(indent)
    for line in lines:
        show_text(textwrap.indent(textwrap.fill(line, width) if is_terminal else line, indent), err)


def write_data(text: str) -> None:
    """Write text exactly for a program, and without control characters for a terminal."""
    # Without `color`, click would strip whatever in an id looks like a terminal's escape.
    click.echo(printable(text) if sys.stdout.isatty() else text, nl=False, color=True)
