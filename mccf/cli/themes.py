"""mccf themes"""

from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options, subject
from mccf.cli.output import emit, print_grid, show_wrapped, tell
from mccf.errors import MccfError, counted
from mccf.report.terminal import printable

if TYPE_CHECKING:
    from mccf.insight.findings import Findings

_QUOTED = 5  # themes, besides the user's own
_INDENT = "  "


@click.command()
@click.argument("data")
@subject.choosing
@click.option("--read", metavar="THEME", help="Print the reviews that raise this theme, the lowest rated first.")
@click.option("--over-time", is_flag=True, help="Print each theme's share by period.")
@options.formats("markdown", "latex")
@options.reading("item")
def themes(data: str, read: str | None, over_time: bool, output_format: str, **given: Any) -> None:
    """What the reviews say: their themes, how each goes with the rating, and quotes."""
    from mccf.api.improvement import theme_findings
    from mccf.insight.sentences import unrecorded_notes

    if read is not None and over_time:
        raise MccfError("Choose one of --read and --over-time.")
    found = subject.findings(theme_findings, data, given)
    if found.said.lack:
        raise MccfError(found.said.lack)
    if read is not None:
        _print_reviews(found, read, output_format)
    elif over_time:
        _print_history(found, output_format)
    elif output_format == "table":
        _print_themes(found)
    else:
        _emit_themes(found, output_format)
    tell(unrecorded_notes(found, [found.target]), err=True)


def _print_themes(found: "Findings") -> None:
    from mccf.report.improvement_tables import label_line
    from mccf.report.theme_tables import narrow_theme_grid

    table = found.said.table
    tell([" ".join(found.said.summary), "", label_line(found), ""])
    print_grid(narrow_theme_grid(found))
    for theme in table[table["is_own"] | (table.index < _QUOTED)].itertuples():
        _print_quotes(theme.theme, [f"Its words: {', '.join(theme.words)}", *(f"“{own}”" for own in theme.quotes)])
    tell(["", "--read THEME prints a theme's reviews, and --format markdown every theme's quotes."])


def _emit_themes(found: "Findings", output_format: str) -> None:
    from mccf.report.improvement_tables import labelled_grid
    from mccf.report.theme_tables import quote_grid, theme_frame, theme_grid

    table = found.said.table
    frame = theme_frame(found).assign(quotes=table["quotes"].map("\n".join))
    emit(output_format, frame, lambda: labelled_grid(found, theme_grid(found)), as_json=table)
    if output_format in ("markdown", "latex"):
        click.echo()
        emit(output_format, None, lambda: quote_grid(found))
    tell(found.said.summary, err=True)


def _print_history(found: "Findings", output_format: str) -> None:
    from mccf.report.improvement_tables import labelled_grid
    from mccf.report.theme_tables import theme_history_grid

    if found.said.history.empty:
        raise MccfError("There are too few dated reviews with text to show themes over time.")
    emit(output_format, found.said.history, lambda: labelled_grid(found, theme_history_grid(found)))


def _print_reviews(found: "Findings", theme: str, output_format: str) -> None:
    from mccf.report.improvement_tables import label_line, labelled_grid
    from mccf.report.theme_tables import bylines, review_grid, unread_note

    reviews = found.said.matching(theme)
    note = unread_note(found, theme)
    if output_format != "table":
        emit(output_format, reviews, lambda: labelled_grid(found, review_grid(found, theme, reviews)))
        if note:
            tell([note], err=True)
        return
    count = counted(len(reviews), "review") if len(reviews) else "no review raises it"
    tell([f"{theme}: {count}. {note}".strip(), label_line(found)])
    for byline, text in zip(bylines(found, reviews), reviews["text"], strict=True):
        _print_quotes(byline, text.splitlines())


def _print_quotes(heading: str, lines: list[str]) -> None:
    click.echo()
    if heading:
        click.secho(printable(heading), bold=True)
    show_wrapped(lines, indent=_INDENT)
