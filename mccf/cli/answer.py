"""An answer's blocks on the terminal, or its tables in a format for programs."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import click
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from mccf.cli.output import in_command_words, show_text, show_wrapped, tell, write_data
from mccf.report.answer import (
    WITH_A_STAR,
    Block,
    Bullets,
    Code,
    Facts,
    Heading,
    KeyFigures,
    Quotes,
    Sentence,
    Table,
    expanded,
)
from mccf.report.files import to_csv, to_json
from mccf.report.grid import Cell
from mccf.report.markup import blocks_latex, blocks_markdown
from mccf.report.terminal import printable

_PIPE_WIDTH = 10_000  # so that nothing wraps in a pipe or a file
_GUTTER = 3  # characters between two columns
_MOST_REPEATED_COLUMNS = 2


def print_blocks(blocks: Iterable[Block], err: bool = False) -> None:
    """Print the blocks for people, without drawing any chart. `err` sends all but the tables to standard error."""
    for block in expanded(blocks):
        match block:
            case Table():
                if block.title:
                    click.secho(printable(block.title), bold=True)
                print_table(block)
                click.echo()
            case Heading():
                click.secho(printable(block.text), bold=True, err=err)
            case Sentence():
                tell([block.text], err)
            case Bullets():
                tell(list(block.texts), err)
            case KeyFigures():
                show_wrapped([f"{figure.name}: {figure.in_full}." for figure in block.figures], err)
            case Facts():
                show_wrapped([f"{name}: {text}" for name, text in block.texts.items()], err)
            case Code():
                show_text(block.text, err)
            case Quotes():
                _print_quotes(block, err)


def _print_quotes(block: Quotes, err: bool) -> None:
    click.echo(err=err)
    if block.heading:
        click.secho(printable(block.heading), bold=True, err=err)
    lines = [block.detail] if block.detail else []
    for quote in block.quotes:
        lines += quote.splitlines() if block.are_whole else [f"“{quote}”"]
    show_wrapped(lines, err, indent="  ")


def emit_table(table: Table, output_format: str, as_json: Any = None) -> None:
    """Write the table in the format that --format names. `as_json` is written in place of the rows of JSON."""
    match output_format:
        case "json":
            write_data(to_json(table.frame if as_json is None else as_json) + "\n")
        case "csv":
            write_data(to_csv(table.frame))
        case "markdown":
            show_text(blocks_markdown([table], in_command_words).removesuffix("\n"))
        case "latex":
            show_text(blocks_latex([table], in_command_words).removesuffix("\n"))
        case _:
            print_table(table)


def emit_tables(tables: Iterable[Table], output_format: str) -> None:
    """Write each table in the format that --format names, with an empty line between them."""
    for position, table in enumerate(tables):
        if position:
            click.echo()
        emit_table(table, output_format)


def print_table(table: Table) -> None:
    """Print the table and its caption. Columns that don't fit go on below, so that no figure is ever cut."""
    grid = table.grid(WITH_A_STAR, in_command_words)
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH, highlight=False)
    header = [printable(heading) for heading in grid.header]
    columns = [_column_texts(grid.column(index)) for index in range(len(header))]
    widths = [_width(heading, texts) for heading, texts in zip(header, columns, strict=True)]
    numeric = grid.numeric

    parts = _parts_that_fit(widths, numeric, console.width)
    for part in parts:
        printed = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for index in part:
            printed.add_column(Text(header[index]), justify="right" if numeric[index] else "left", overflow="fold")
        for row in range(len(grid.rows)):
            printed.add_row(*(columns[index][row] for index in part))
        is_the_end = part is parts[-1] and not grid.caption
        console.print(printed, "" if is_the_end else " ")
    if grid.caption:
        console.print(Text(printable(grid.caption)))


def _column_texts(cells: list[Cell]) -> list[Text]:
    """Return the cells as text. A space stands in for a missing mark, so that the decimal points line up."""
    has_marks = any(cell.is_marked for cell in cells)
    texts = []
    for cell in cells:
        needs_padding = has_marks and cell.numeric and not cell.is_marked
        padded = replace(cell, text=f"{cell.text} ") if needs_padding else cell
        texts.append(Text(padded.render(printable, "{}*"), style="bold" if cell.best else ""))
    return texts


def _width(heading: str, texts: list[Text]) -> int:
    return _GUTTER + max([cell_len(heading), *(text.cell_len for text in texts)])


def _parts_that_fit(widths: list[int], numeric: list[bool], room: int) -> list[list[int]]:
    """Return each part's columns. All parts repeat the first ones, which name the rows. A table of text stays whole."""
    if not any(numeric):
        return [list(range(len(widths)))]
    repeated = max(min(numeric.index(True), _MOST_REPEATED_COLUMNS), 1)
    parts = [list(range(repeated))]
    for column in range(repeated, len(widths)):
        is_full = sum(widths[index] for index in [*parts[-1], column]) > room
        if is_full and len(parts[-1]) > repeated:
            parts.append(list(range(repeated)))
        parts[-1].append(column)
    return parts
