"""Results go to standard output, and everything else to standard error."""

import re
import shutil
import sys
import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mccf.data.reading.options import DataOptions
from mccf.messages import worded
from mccf.options import default_flag
from mccf.report.terminal import printable

if TYPE_CHECKING:
    from mccf.experiments.comparison import Comparison
    from mccf.report.grid import Cell, Grid

_COLUMN_OPTIONS = ("outcome", "skill")
_WIDEST_TEXT = 100
_GUTTER = 3
_MOST_REPEATED = 2  # columns


def in_command_words(message: object) -> str:
    """
    >>> in_command_words("Give `user=` and `min_ratings=`.")
    'Give --user-column and --min-ratings.'
    """
    return printable(re.sub(r"`(\w+)=`", lambda match: _option(match[1]), worded(message, _option)))


def _option(keyword: str) -> str:
    if keyword in DataOptions.declared():
        return DataOptions.declared()[keyword].flag
    option = default_flag(keyword)
    return f"{option}-column" if keyword in _COLUMN_OPTIONS else option


def say(message: str) -> None:
    show_text(in_command_words(message), err=True)


def finish(results: "Comparison") -> None:
    """Say what is missing. A method that doesn't suit the data is no error, but a job that failed is."""
    for method, problem in results.problems().items():
        say(f"{method}: " + problem)
    if results.failures.keys() - results.experiment.refusals.keys():
        sys.exit(1)


def show_text(text: str, err: bool = False) -> None:
    """A line or more for people, who may read it on a terminal even through a pipe."""
    click.echo(printable(text), err=err)


def tell(lines: list[str], err: bool = False) -> None:
    """Our own sentences, which name options as the command spells them."""
    show_wrapped(list(map(in_command_words, lines)), err)


def show_wrapped(lines: list[str], err: bool = False, indent: str = "") -> None:
    """On a terminal, lines break between words."""
    is_terminal = (sys.stderr if err else sys.stdout).isatty()
    width = min(shutil.get_terminal_size().columns, _WIDEST_TEXT) - len(indent)
    for line in lines:
        show_text(textwrap.indent(textwrap.fill(line, width) if is_terminal else line, indent), err)


def write_data(text: str) -> None:
    """Text for programs, which get it exactly. A terminal gets it without control characters."""
    # Without `color`, click would strip whatever in an id looks like a terminal's escape.
    click.echo(printable(text) if sys.stdout.isatty() else text, nl=False, color=True)


def emit(output_format: str, frame: Any, grid: Callable[[], "Grid"] | None = None, as_json: Any = None) -> None:
    """Programs get the frame's full numbers, and people the grid."""
    from mccf.report.files import to_csv, to_json
    from mccf.report.grid import Grid

    if output_format == "json":
        write_data(to_json(frame if as_json is None else as_json) + "\n")
        return
    if output_format == "csv":
        write_data(to_csv(frame))
        return
    table = grid() if grid else Grid.of(frame)
    if output_format == "table":
        print_grid(table)
    else:
        text = table.markdown() if output_format == "markdown" else table.latex()
        show_text(text.removesuffix("\n"))


def print_grid(grid: "Grid") -> None:
    """Columns that don't fit the terminal go on below, so that no figure is ever cut."""
    from rich import box
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 10_000, highlight=False)
    marked = [any(cell.best or cell.tied for cell in column) for column in zip(*grid.rows, strict=True)]
    cells = [[_typed(cell, marks) for cell, marks in zip(row, marked, strict=True)] for row in grid.rows]
    header = list(map(printable, grid.header))
    numeric = grid.numeric
    widths = [_GUTTER + max(map(cell_len, column)) for column in zip(header, *cells, strict=True)]
    parts = _parts_that_fit(widths, numeric, console.width)
    for part in parts:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for i in part:
            table.add_column(Text(header[i]), justify="right" if numeric[i] else "left", overflow="fold")
        for texts, row in zip(cells, grid.rows, strict=True):
            table.add_row(*(Text(texts[i], style="bold" if row[i].best else "") for i in part))
        console.print(table, "" if part is parts[-1] and not grid.caption else " ")
    if grid.caption:
        console.print(Text(printable(grid.caption).replace("is in bold", "has a star")))


def _parts_that_fit(widths: list[int], numeric: list[bool], room: int) -> list[list[int]]:
    """Each part's columns. All parts repeat the first ones, which name the rows. A table of text stays whole."""
    if not any(numeric):
        return [list(range(len(widths)))]
    repeated = max(min(numeric.index(True), _MOST_REPEATED), 1)
    parts = [list(range(repeated))]
    for column in range(repeated, len(widths)):
        is_full = sum(widths[i] for i in [*parts[-1], column]) > room
        if is_full and len(parts[-1]) > repeated:
            parts.append(list(range(repeated)))
        parts[-1].append(column)
    return parts


def _typed(cell: "Cell", among_marks: bool) -> str:
    """A space stands in for a missing mark, so that the decimal points line up."""
    padded = among_marks and cell.numeric and not (cell.best or cell.tied)
    return replace(cell, text=cell.text + " " * padded).render(printable, "{}*")
