"""mccf data list, get, add, rename, remove and show"""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.output import emit, in_command_words, say, show_text
from mccf.errors import MccfError, counted


@click.group()
def data() -> None:
    """List, fetch, manage and inspect data sets."""


@data.command("list")
@options.formats()
def list_(output_format: str) -> None:
    """The data sets that go by a name."""
    import pandas as pd

    from mccf.data.datasets.catalogue import entries
    from mccf.data.datasets.public import PUBLIC
    from mccf.report.grid import Grid

    rows = [
        {
            "name": name,
            "present": entry.present,
            "date": entry.date,
            "download": PUBLIC[name].size if name in PUBLIC else "",
            "about": PUBLIC[name].summary if name in PUBLIC else entry.credit or entry.title,
        }
        for name, entry in entries(events=True).items()
    ]
    frame = pd.DataFrame(rows)
    emit(output_format, frame, lambda: Grid.of(frame.assign(present=frame["present"].map({True: "yes", False: "no"}))))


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
    from mccf.report.progress import bars

    if text:
        fetch.check_has_text(name)
    if not sources:
        say(fetch.size_in_words(name))
    with bars() as update:

        def on_bytes(file: str, done: int, total: int | None) -> None:
            update(file, total and done / total, f"{done / 1e6:.1f} MB")

        folder = fetch.get(name, sources, on_bytes, say, text=text)
    show_text(f"Imported {name} into {folder}\n{PUBLIC[name].credit}")


@data.command()
@click.argument("file")
@click.option("--name", help="The data set's name. The default is made from the file's.")
@click.option("--append", "appending", is_flag=True, help="Add the rows that the data set of that name lacks.")
@click.option(
    "--overlap/--all-new", default=None, help="With --append: whether rows that look alike are the same rows."
)
@options.reading()
def add(file: str, name: str | None, appending: bool, overlap: bool | None, **reading: Any) -> None:
    """Keep a file as a data set, or append it to one."""
    from mccf.data.datasets import catalogue

    if appending:
        _append(file, name, overlap, options.read_options(reading))
        return
    if overlap is not None:
        raise MccfError("--overlap and --all-new go with --append.")
    ratings = options.load(file, reading)
    show_text(f"Kept {counted(len(ratings), 'rating')} as {catalogue.keep(ratings, name)}.")


def _append(file: str, name: str | None, overlap: bool | None, reading: dict[str, Any]) -> None:
    from mccf.api.appending import append, read_export
    from mccf.data.summary import left_out

    if name is None:
        raise MccfError("--append needs the data set's name in --name.")
    if reading.pop("min_ratings") != 1:
        raise MccfError("--min-ratings can't go with --append: a data set keeps the one that it was added with.")
    new = read_export(name, file, **reading)
    for sentence in left_out(new):
        say(sentence)
    show_text(in_command_words(str(append(name, new, overlap))))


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
@options.reading()
def show(data: str, output_format: str, **reading: Any) -> None:
    """How a file was read, and what was left out."""
    import pandas as pd

    from mccf.data.summary import describe, left_out

    ratings = options.load(data, reading, quiet=True)
    facts = describe(ratings)
    about = ratings.about
    criteria = [
        name if scale == ratings.scale else f"{name} ({scale})"
        for name, scale in zip(ratings.criteria, ratings.criteria_scales, strict=True)
    ]
    rows = [
        ("data", about.title),
        *((name, f"{facts[name]:,}") for name in ("ratings", "users", "items")),
        ("scale", str(ratings.scale)),
        ("criteria", ", ".join(criteria) or "none"),
        *([] if ratings.has_overall else [("overall column", "none, so there are scores but no training")]),
        *((f"{role} column", name) for role, name in about.roles.items()),
        *((part, ", ".join(columns)) for part, columns in ratings.side_columns().items() if columns),
        ("unrated criteria cells", f"{facts['unrated_cells']:,}"),
        ("repeat ratings, kept", f"{facts['repeats']:,}"),
        ("anonymous ratings, kept", f"{facts['anonymous']:,}"),
        *(("note", in_command_words(sentence)) for sentence in left_out(ratings)),
    ]
    if about.credit:
        rows.append(("credit", about.credit))
    emit(output_format, pd.DataFrame(rows, columns=["what", "value"]), as_json=facts)
