"""mccf improve"""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options, subject
from mccf.cli.output import emit, print_grid, say, tell
from mccf.errors import MccfError
from mccf.storage.inputs import check_outputs

if TYPE_CHECKING:
    from mccf.insight.findings import Findings
    from mccf.report.grid import Grid

# The keys of `improvement_frames.TABLES`, which is too slow to load for --help.
TABLE_NAMES = (
    "criteria",
    "gains",
    "outcomes",
    "segments",
    "segment-criteria",
    "trend",
    "history",
    "rivals",
    "league",
    "themes",
    "quotes",
    "complaints",
    "theme-history",
)


@click.command()
@click.argument("data")
@subject.choosing
@click.option("--by", metavar="NAME", help="Split by this segment or item attribute.")
@click.option("--without", metavar="A,B", multiple=True, help="Leave out these criteria.")
@click.option(
    "--show",
    metavar="TABLE",
    type=click.Choice([*TABLE_NAMES, "all"]),
    multiple=True,
    help=f"Print this table in place of the usual ones: {', '.join(TABLE_NAMES)} or all.",
)
@click.option("--over-time", is_flag=True, help="Print each criterion's score by period.")
@click.option(
    "--report",
    type=options.PATH,
    metavar="FILE",
    help="Write a report as .html. In a folder, it is named after its subject.",
)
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
    excel: str | None,
    output_format: str,
    **given: Any,
) -> None:
    """What to fix first, what it would gain, for whom, since when and against whom."""
    from mccf.api import improvement

    if show and over_time:
        raise MccfError("Choose one of --show and --over-time.")
    if output_format in ("csv", "json") and (len(set(show)) > 1 or "all" in show):
        raise MccfError(f"--format {output_format} holds one table. Give --show once, or --excel for them all.")
    found = subject.findings(improvement.improve, data, given, by=by, without=options.comma_lists(without))
    if over_time and found.over_time.empty:
        _refuse_if_hidden(found)
        raise MccfError("There are too few dated reviews to show scores over time.")
    tables = _tables_asked_for(found, show)
    written = _write_files(found, report, excel)

    is_for_people = output_format == "table"
    if is_for_people:
        tell(_answer(found))
    if over_time:
        _print_over_time(found, output_format)
    elif is_for_people:
        _print_tables(found, tables)
    else:
        _emit_tables(found, tables or ["criteria"], output_format)
    if not is_for_people:
        tell(_answer(found), err=True)
    tell(_remarks(found), err=not is_for_people)
    for path in written:
        say(f"Wrote {path}")


def _tables_asked_for(found: "Findings", show: tuple[str, ...]) -> list[str]:
    from mccf.report.improvement_frames import TABLES

    if "all" in show:
        return [name for name, table in TABLES.items() if len(table.frame(found))]
    for name in show:
        if not len(TABLES[name].frame(found)):
            _refuse_if_hidden(found)
            raise MccfError(f"There is no {name} table here. It needs {TABLES[name].needs}.")
    return list(dict.fromkeys(show))


def _refuse_if_hidden(found: "Findings") -> None:
    """A hidden subject lacks every table for that reason, whatever else the table needs."""
    if found.is_hidden:
        raise MccfError(found.advice)


def _write_files(found: "Findings", report: str | None, excel: str | None) -> list[str]:
    """Both names are checked before either file is written."""
    from mccf.report.files import check_html_name, named_in_folder

    report_path = report and named_in_folder(report, f"{found.file_stem}.html")
    excel_path = excel and named_in_folder(excel, f"{found.file_stem}.xlsx")
    check_outputs([report_path, excel_path])
    if report_path:
        check_html_name(report_path)
    if excel_path:  # first, since it refuses a name with another ending
        from mccf.report.improvement_workbook import write_workbook

        write_workbook(excel_path, found)
    if report_path:
        from mccf.report.improvement_report import write_report  # Plotly is slow to load

        write_report(report_path, found)
    return [str(path) for path in (report_path, excel_path) if path]


def _answer(found: "Findings") -> list[str]:
    from mccf.report.improvement_tables import label_line
    from mccf.report.improvement_words import key_figures, theme_summary

    figures = [f"{figure.name}: {figure.in_full}." for figure in key_figures(found)]
    said = [" ".join(sentences), ""] if (sentences := theme_summary(found)) else []
    return [found.advice, *_change_in_words(found)[1:], "", *said, *figures, label_line(found), ""]


def _remarks(found: "Findings") -> list[str]:
    if not found.reviews:
        return []
    no_change = "" if _change_in_words(found) else found.trend_summary
    return [sentence for sentence in (*found.differences, no_change, *found.notes) if sentence]


def _change_in_words(found: "Findings") -> list[str]:
    """If the ratings have changed, the advice ends in the first of these sentences."""
    from mccf.insight.sentences import trend

    return trend(found) if found.course is not None and found.course.changes else []


def _print_tables(found: "Findings", asked: list[str]) -> None:
    from mccf.report.improvement_frames import TABLES

    grids = {name: TABLES[name].grid(found) for name in asked} or _usual_grids(found)
    for name, grid in grids.items():
        if grid.rows and len(grid.header) > 1:
            click.secho(TABLES[name].title, bold=True)
            print_grid(grid)
            click.echo()


def _usual_grids(found: "Findings") -> dict[str, "Grid"]:
    """Without the counts, which --show gives, these fit in 100 columns."""
    from mccf.report import improvement_tables as tables
    from mccf.report.theme_tables import complaint_grid, narrow_theme_grid

    usual = {
        "criteria": tables.criteria_grid(found).without("Reviews"),
        "segments": tables.segment_grid(found),
        "rivals": tables.rival_grid(found).without("Reviews"),
    }
    if found.needs_text:
        usual["themes"] = narrow_theme_grid(found)
    elif found.has_text:
        usual["complaints"] = complaint_grid(found)
    if found.table.empty:
        usual |= {"outcomes": tables.outcome_grid(found), "league": tables.league_grid(found)}
    return usual


def _emit_tables(found: "Findings", names: list[str], output_format: str) -> None:
    from mccf.report.improvement_frames import TABLES
    from mccf.report.improvement_tables import labelled_grid

    for position, name in enumerate(names):
        if position:
            click.echo()
        emit(output_format, TABLES[name].frame(found), partial(labelled_grid, found, TABLES[name].grid(found)))


def _print_over_time(found: "Findings", output_format: str) -> None:
    from mccf.data.columns import names_apart
    from mccf.report.grid import Grid
    from mccf.report.improvement_tables import labelled_grid

    (period,) = names_apart(["period"], list(found.over_time.columns), "date")
    frame = found.over_time.rename_axis(period).reset_index()
    grid = Grid.of(frame, digits=2)
    if output_format == "table":
        print_grid(grid)
        click.echo()
    else:
        emit(output_format, frame, lambda: labelled_grid(found, grid))
