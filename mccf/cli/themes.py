"""The command `mccf themes`, which says what the reviews are about.

The analysis and its tables are imported inside the functions, so that other commands start quickly.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options, subject
from mccf.cli.output import tell
from mccf.errors import MccfError, counted
from mccf.messages import joined

if TYPE_CHECKING:
    from mccf.insight.findings import Findings

_QUOTED_THEMES = 5  # besides those that the user defined


@click.command()
@click.argument("data")
@subject.subject_options
@click.option("--read", metavar="THEME", help="Print the reviews that raise this theme, the lowest rated first.")
@click.option("--mentions", is_flag=True, help="Print every clause, with its themes and its tone.")
@click.option("--over-time", is_flag=True, help="Print the share that complains of each theme, by period.")
@options.formats("markdown", "latex")
@options.reading("item")
def themes(data: str, read: str | None, mentions: bool, over_time: bool, output_format: str, **given: Any) -> None:
    """What the reviews complain of and praise, what each complaint costs, and quotes."""
    from mccf.insight.sentences.notes import unrecorded_notes

    if (read is not None) + mentions + over_time > 1:
        raise MccfError("Choose one of --read, --mentions and --over-time.")
    findings = subject.analyse(data, given)
    if findings.said.why_no_themes and not mentions:
        raise MccfError(findings.said.why_no_themes)
    if read is not None:
        _print_reviews(findings, read, output_format)
    elif mentions:
        _print_mentions(findings, output_format)
    elif over_time:
        _print_history(findings, output_format)
    elif output_format == "table":
        _print_themes(findings)
    else:
        _emit_themes(findings, output_format)
    tell([*findings.said.notes, *unrecorded_notes(findings, [findings.target])], err=True)


def _print_themes(findings: "Findings") -> None:
    from mccf.cli.answer import print_blocks, print_table
    from mccf.report.improve.summary import subject_line
    from mccf.report.improve.themes import theme_quotes, themes_table

    tell([joined(findings.said.summary), "", subject_line(findings), ""])
    print_table(themes_table.table(findings, "terminal"))
    all_themes = findings.said.table
    quoted = all_themes[all_themes["is_own"] | (all_themes.index < _QUOTED_THEMES)]
    for theme in quoted.itertuples():
        print_blocks(theme_quotes(findings, theme)[:1])
    tell(["", "--read THEME prints a theme's reviews, and --format markdown every theme's quotes."])


def _emit_themes(findings: "Findings", output_format: str) -> None:
    """Write the themes with their quotes: in a column for programs, and in a second table for a document."""
    from mccf.cli.answer import emit_table, emit_tables
    from mccf.report.improve.themes import quotes_table, themes_table

    table = themes_table.table(findings)
    if output_format in ("markdown", "latex"):
        quotes = replace(quotes_table.table(findings), labels={})
        emit_tables([table, quotes], output_format)
    else:
        frame = table.frame.assign(quotes=findings.said.table["quotes"].map("\n".join))
        emit_table(replace(table, frame=frame), output_format, as_json=findings.said.table)
    tell(findings.said.summary, err=True)


def _print_mentions(findings: "Findings", output_format: str) -> None:
    from mccf.cli.answer import emit_table
    from mccf.report.improve.themes import clauses_table

    emit_table(clauses_table(findings, findings.said.mentions()), output_format)


def _print_history(findings: "Findings", output_format: str) -> None:
    from mccf.cli.answer import emit_table
    from mccf.report.improve.themes import theme_history_table

    if findings.said.history.empty:
        raise MccfError("There are too few dated reviews with text to show themes over time.")
    table = theme_history_table.table(findings)
    emit_table(table.with_labels_in_caption(), output_format)


def _print_reviews(findings: "Findings", theme: str, output_format: str) -> None:
    from mccf.cli.answer import emit_table, print_blocks
    from mccf.report.improve.summary import subject_line
    from mccf.report.improve.themes import review_quotes, reviews_table, unreadable_note

    reviews = findings.said.matching(theme)
    note = unreadable_note(findings, theme)
    if output_format == "table":
        count = counted(len(reviews), "review") if len(reviews) else "no review raises it"
        tell([f"{theme}: {count}. {note}".strip(), subject_line(findings)])
        print_blocks(review_quotes(findings, reviews))
    else:
        emit_table(reviews_table(findings, theme, reviews), output_format)
        if note:
            tell([note], err=True)
