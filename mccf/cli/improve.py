"""The command `mccf improve`, which says what to fix first.

The analysis and its tables are imported inside the functions, so that other commands start quickly.
"""

from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options, subject
from mccf.cli.output import say, tell
from mccf.errors import MccfError
from mccf.messages import Text, joined
from mccf.storage.inputs import check_outputs

if TYPE_CHECKING:
    from mccf.insight.findings import Findings
    from mccf.report.answer import Table

_ALL = "all"
_ONE_TABLE_FORMATS = ("csv", "json")


def _table_names() -> list[str]:
    from mccf.report.improve.outline import table_parts

    return list(table_parts())


class _ShowOption(click.Option):
    """The option --show, whose choices are looked up only when it is used or its help is printed."""

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        if value:
            self.type = click.Choice([*_table_names(), _ALL])
        return super().type_cast_value(ctx, value)

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        self.help = f"Print this table in place of the usual ones: {', '.join(_table_names())} or {_ALL}."
        return super().get_help_record(ctx)


@click.command()
@click.argument("data")
@subject.subject_options
@click.option("--by", metavar="NAME", help="Split by this segment or item attribute.")
@click.option("--without", metavar="A,B", multiple=True, help="Leave out these criteria.")
@click.option(
    "--show", cls=_ShowOption, metavar="TABLE", multiple=True, help="Print this table in place of the usual ones."
)
@click.option("--over-time", is_flag=True, help="Print each criterion's score by period.")
@click.option(
    "--report",
    type=options.PATH,
    metavar="FILE",
    help="Write a report as .html. In a folder, it is named after its subject.",
)
@click.option("--title", help="What the report and the workbook are called.")
@click.option("--excel", type=options.PATH, metavar="FILE", help="Write every table as .xlsx, to a file or a folder.")
@options.formats("markdown", "latex")
@options.reading("item")
def improve(
    data: str,
    by: str | None,
    without: tuple[str, ...],
    show: tuple[str, ...],
    over_time: bool,
    report: str | None,
    title: str | None,
    excel: str | None,
    output_format: str,
    **given: Any,
) -> None:
    """What to fix first, what it would gain, for whom, since when and against whom."""
    from mccf.cli.answer import emit_tables, print_blocks

    if show and over_time:
        raise MccfError("Choose one of --show and --over-time.")
    asks_for_several = len(set(show)) > 1 or _ALL in show
    if asks_for_several and output_format in _ONE_TABLE_FORMATS:
        raise MccfError(f"--format {output_format} holds one table.", "Give --show once, or --excel for them all.")

    findings = subject.analyse(data, given, pools_dates=False, by=by, without=options.comma_lists(without), title=title)
    is_for_people = output_format == "table"
    tables = [_over_time_table(findings)] if over_time else _chosen_tables(findings, show, is_for_people)
    written = _write_files(findings, report, excel)

    if is_for_people:
        tell(_opening_lines(findings))
        print_blocks(tables)
    else:
        emit_tables(tables, output_format)
        tell(_opening_lines(findings), err=True)
    tell(_closing_lines(findings), err=not is_for_people)
    for path in written:
        say(f"Wrote {path}")


def _chosen_tables(findings: "Findings", names: tuple[str, ...], is_for_people: bool) -> list["Table"]:
    """Return the tables that --show names. Without any, people get the usual ones, and programs the criteria."""
    from mccf.report.improve.outline import table_parts

    parts = table_parts(findings)
    if _ALL in names:
        tables = [part.table(findings) for part in parts.values()]
        tables = [table for table in tables if len(table.frame)]
    else:
        tables = [parts[name].table(findings) for name in dict.fromkeys(names)]
    for table in tables:
        if table.frame.empty:
            _refuse_if_hidden(findings)
            cause = Text(
                "There is no {name} table here. It needs {needs}.", name=table.name, needs=parts[table.name].needs
            )
            raise MccfError(cause)

    if not is_for_people:
        return tables or [parts["criteria"].table(findings)]
    if not tables:
        usual = [part for part in parts.values() if part.usual and part.usual(findings)]
        tables = [part.table(findings, "terminal") for part in usual]
    return [table for table in tables if not table.is_blank]


def _over_time_table(findings: "Findings") -> "Table":
    from mccf.report.improve.trends import over_time_table

    if findings.over_time.empty:
        _refuse_if_hidden(findings)
        raise MccfError("There are too few dated reviews to show scores over time.")
    return over_time_table(findings)


def _refuse_if_hidden(findings: "Findings") -> None:
    """Raise if the subject has too few people, which is then why any table is missing."""
    if findings.is_hidden:
        raise MccfError(findings.advice)


def _write_files(findings: "Findings", report: str | None, excel: str | None) -> list[str]:
    """Write the report and the workbook, and return their paths. Both names are checked before either is written."""
    if not report and not excel:
        return []
    from mccf.report.files import check_html_name, named_in_folder
    from mccf.report.improve.exports import write_report, write_workbook

    report_path = report and named_in_folder(report, f"{findings.file_stem}.html")
    excel_path = excel and named_in_folder(excel, f"{findings.file_stem}.xlsx")
    check_outputs([report_path, excel_path])
    if report_path:
        check_html_name(report_path)
    if excel_path:  # first, since it refuses a name with another ending
        write_workbook(excel_path, findings)
    if report_path:
        write_report(report_path, findings)
    return [str(path) for path in (report_path, excel_path) if path]


def _opening_lines(findings: "Findings") -> list[str]:
    """Return the advice, what the reviews say, the key figures, and what it is all about."""
    from mccf.report.improve.summary import key_figures, subject_line, theme_summary

    lines = [findings.advice, ""]
    if theme_sentences := theme_summary(findings):
        lines += [joined(theme_sentences), ""]
    lines += [f"{figure.name}: {figure.in_full}." for figure in key_figures(findings)]
    return [*lines, subject_line(findings), ""]


def _closing_lines(findings: "Findings") -> list[str]:
    """Return how the groups differ, what the advice left unsaid of the trend, and the notes."""
    if not findings.reviews:
        return []
    from mccf.insight.sentences.trend import trend

    on_time = [sentence for sentence in trend(findings) if sentence not in findings.advice]
    return [*findings.differences, *on_time, *findings.notes]
