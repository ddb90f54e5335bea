"""The `mccf data` commands: list, get, add, undo, rename, remove and show."""

from dataclasses import fields, replace
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import in_command_words, say, show_text, show_wrapped
from mccf.data.reading.options import ReadOptions
from mccf.errors import MccfError, counted
from mccf.messages import keeping_remedies

if TYPE_CHECKING:
    from mccf.api.appending import Change
    from mccf.data.datasets.joining import Decisions
    from mccf.data.ratings import Ratings
    from mccf.data.recipe import ColumnRecipe

_LONGEST_HEADING = 20  # that stands beside its label
_LONGEST_NAME = 60


@click.group()
def data() -> None:
    """List, fetch, manage and inspect data sets."""


@data.command("list")
@options.formats()
def list_(output_format: str) -> None:
    """The data sets that go by a name."""
    import pandas as pd

    from mccf.cli.answer import emit_table
    from mccf.data.datasets.catalogue import entries
    from mccf.data.datasets.public import PUBLIC
    from mccf.report.answer import Table

    rows = []
    for name, entry in entries(events=True).items():
        row = {"name": name, "present": entry.present, "date": entry.date}
        if name in PUBLIC:
            row |= {"download": PUBLIC[name].size, "about": PUBLIC[name].summary}
        else:
            row |= {"download": "", "about": entry.credit or entry.title}
        rows.append(row)
    frame = pd.DataFrame(rows)
    in_words = frame.assign(present=frame["present"].map({True: "yes", False: "no"}))
    emit_table(replace(Table.of(frame), layout=Table.of(in_words)), output_format)


@data.command()
@click.argument("name")
@click.option(
    "--from",
    "sources",
    type=options.PATH,
    metavar="PATH",
    multiple=True,
    help="Import a folder, archive or file that you have.",
)
@click.option("--text", is_flag=True, help="Keep TripAdvisor's review text, or add it to the copy that is here.")
def get(name: str, sources: tuple[str, ...], text: bool) -> None:
    """Download a public data set and import it. A download that was stopped goes on where it left off."""
    from mccf.data.datasets import fetch
    from mccf.data.datasets.public import PUBLIC
    from mccf.report.progress import progress_bars

    if text:
        fetch.check_has_text(name)
    if not sources:
        say(fetch.size_in_words(name))
    with progress_bars() as update:

        def on_bytes(file: str, done: int, total: int | None) -> None:
            update(file, total and done / total, f"{done / 1e6:.1f} MB")

        folder = fetch.get(name, sources, on_bytes, say, text=text)
    show_text(f"Imported {name} into {folder}\n{PUBLIC[name].credit}")


@data.command()
@click.argument("file")
@click.option("--name", help="The data set's name. The default is made from the file's.")
@click.option("--append", "appending", is_flag=True, help="Add the rows that the data set of that name lacks.")
@click.option("--replace", "replacing", is_flag=True, help="Put this corrected file in place of that data set's rows.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
@click.option("--overlap", is_flag=True, help="With --append: rows that look alike or nearly match are the same.")
@click.option("--keep-both", is_flag=True, help="With --append: such rows are different responses.")
@click.option("--all-new", is_flag=True, help="With --append: every row is new, even one that is surely a repeat.")
@click.option(
    "--other-scale",
    type=click.Choice(["rescale", "keep", "separate"]),
    help="With --append: what to do with a column on another scale.",
)
@options.reading()
def add(file: str, name: str | None, appending: bool, replacing: bool, dry_run: bool, **given: Any) -> None:
    """Keep a file as a data set, append it to one, or replace one with it."""
    from mccf.api.appending import apply
    from mccf.data.datasets.joining import Decisions

    decisions = Decisions(**{field.name: given.pop(field.name) for field in fields(Decisions)})
    if appending and replacing:
        raise MccfError("Give either --append or --replace.")
    if decisions != Decisions() and not appending:
        raise MccfError("--overlap, --keep-both, --all-new and --other-scale go with --append.")
    reading = options.read_options(given)
    if not appending and not replacing:
        _keep(file, name, dry_run, reading)
        return
    if name is None:
        flag = "--append" if appending else "--replace"
        raise MccfError(f"{flag} needs the data set's name in --name.")

    change = _plan(file, name, decisions if appending else None, reading)
    summary = change.summary(is_done=not dry_run)
    if not dry_run:
        apply(change)
    show_text("\n  ".join([summary, *change.examples]))


def _keep(file: str, name: str | None, dry_run: bool, reading: dict[str, Any]) -> None:
    """Keep a file as a new data set, or only say what would be kept."""
    from mccf.data.datasets import catalogue
    from mccf.data.summary import reading_in_brief

    items = reading.pop("items")
    min_ratings = reading.pop("min_ratings")
    responses = catalogue.read_responses(file, ReadOptions.of(reading), items)
    if min_ratings != 1:
        responses = responses.with_min_ratings(min_ratings)
    shown = responses.shown
    for sentence in reading_in_brief(shown):
        say(sentence)
    if not dry_run:
        show_text(f"Kept {counted(len(shown), 'rating')} as {catalogue.keep(responses, name)}.")
        return
    if name is not None:
        catalogue.check_free(name)
    show_text(f"This would keep {counted(len(shown), 'rating')} as {name or 'a new data set'}.")


def _plan(file: str, name: str, decisions: "Decisions | None", reading: dict[str, Any]) -> "Change":
    """Plan an append, or without decisions a replacement."""
    from mccf.api.appending import KeptDataSet, plan_append, plan_replacement
    from mccf.data.datasets import catalogue
    from mccf.data.summary import reading_in_brief

    kept = KeptDataSet.open(name)
    items = reading.pop("items")
    min_ratings = reading.pop("min_ratings")
    kept_min_ratings = kept.responses.ratings.recipe.min_ratings
    if not options.is_given("min_ratings"):
        min_ratings = kept_min_ratings
    if decisions is not None and min_ratings != kept_min_ratings:
        raise MccfError("--min-ratings can't change with --append: a data set keeps the one that it was added with.")

    read_options = ReadOptions.of(reading)
    export = catalogue.read_responses(file, read_options, items, kept.responses.ratings)
    for sentence in reading_in_brief(export.ratings):
        say(sentence)
    if decisions is None:
        return plan_replacement(kept, export, read_options, min_ratings)
    return plan_append(kept, export, read_options, decisions)


@data.command()
@click.argument("name")
def undo(name: str) -> None:
    """Take back a data set's last append or replacement."""
    from mccf.api import appending

    show_text(appending.undo(name))


@data.command()
@click.argument("old")
@click.argument("new")
def rename(old: str, new: str) -> None:
    """Give a data set another name. Its runs and models still serve."""
    from mccf.data.datasets import catalogue

    show_text(f"Renamed {old} to {catalogue.rename(old, new)}.")


@data.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Go ahead. Without it, this only says what would go.")
def remove(name: str, yes: bool) -> None:
    """Delete a data set from the cache, with its copies, runs, models and plan."""
    from mccf.api import removal

    if not yes:
        contents = removal.what_would_go(name).contents
        raise MccfError(f"This would remove {contents} Nothing was removed. To go ahead, add --yes.")
    show_text(f"Removed {removal.remove(name).contents}")


@data.command()
@click.argument("data")
@options.formats()
@click.option(
    "--save-recipe", type=options.FILE, help="Write how it was read to this file, to edit or to give as --recipe."
)
@options.reading()
def show(data: str, output_format: str, save_recipe: str | None, **reading: Any) -> None:
    """How a file was read: each column's role, and what was left out."""
    import pandas as pd

    from mccf.cli.answer import emit_table
    from mccf.data import recipe_file
    from mccf.data.recipe import LIST_ROLES
    from mccf.data.summary import describe, reading_notes
    from mccf.report.answer import Table

    ratings = options.load(data, reading, quiet=True)
    facts = describe(ratings)
    if save_recipe:
        recipe_file.save_recipe(ratings.recipe, save_recipe)
        say(f"Saved the recipe as {save_recipe}.")
    summary = _summary_rows(ratings, facts)
    notes = [in_command_words(sentence) for sentence in reading_notes(ratings)]
    if output_format != "table":
        rows = summary + [("note", note) for note in notes]
        emit_table(Table.of(pd.DataFrame(rows, columns=["what", "value"])), output_format, as_json=facts)
        return
    columns = [_column_row(column) for column in ratings.recipe.file_columns]
    emit_table(Table.of(pd.DataFrame(columns, columns=["column", "role", "scale", "why"])), output_format)
    totals = [row for row in summary if row[0] not in LIST_ROLES and not row[0].endswith(" column")]
    emit_table(Table.of(pd.DataFrame(totals, columns=["what", "value"])), output_format)
    show_wrapped(notes)


def _column_row(column: "ColumnRecipe") -> tuple[str, str, str, str]:
    name = column.heading or "(unnamed)"
    if column.is_used and column.label not in (column.role, column.heading):
        name = column.label if len(name) > _LONGEST_HEADING else f"{name}: {column.label}"
    scale = f"{column.scale}{', reversed' * column.reverse}" if column.scale else ""
    why = in_command_words(keeping_remedies(column.reason, offered=()))
    return shorten(name, _LONGEST_NAME, placeholder="…"), column.role if column.is_used else "ignore", scale, why


def _summary_rows(ratings: "Ratings", facts: dict[str, Any]) -> list[tuple[str, str]]:
    about = ratings.about
    rows = [("data", about.title)]
    rows += [(name, f"{facts[name]:,}") for name in ("ratings", "users", "items")]
    rows.append(("scale", str(ratings.scale) if ratings.has_overall or ratings.criteria else "none: only text"))
    rows.append(("criteria", ", ".join(ratings.criteria) or "none"))
    if not ratings.has_overall:
        rows.append(("overall column", "none, so there are scores but no training"))
    rows += [(f"{role} column", heading) for role, heading in about.roles.items()]
    rows += [(role, ", ".join(columns)) for role, columns in ratings.side_columns().items() if columns]
    rows.append(("unrated criteria cells", f"{facts['unrated_cells']:,}"))
    rows.append(("repeat ratings, kept", f"{facts['repeats']:,}"))
    rows.append(("anonymous ratings, kept", f"{facts['anonymous']:,}"))
    if about.credit:
        rows.append(("credit", about.credit))
    return rows
