"""mccf data list, get and show"""

from typing import Any

import click

from mccf.cli import options
from mccf.cli.output import emit, in_command_words, say, show_text


@click.group()
def data() -> None:
    """List, fetch and inspect data sets."""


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
            "about": PUBLIC[name].summary if name in PUBLIC else entry.credit or entry.title,
        }
        for name, entry in entries(events=True).items()
    ]
    frame = pd.DataFrame(rows)
    emit(output_format, frame, lambda: Grid.of(frame.assign(present=frame["present"].map({True: "yes", False: "no"}))))


@data.command()
@click.argument("name")
@click.option(
    "--from", "sources", metavar="PATH", multiple=True, help="Import a folder, archive or file that you have."
)
def get(name: str, sources: tuple[str, ...]) -> None:
    """Download a public data set and import it."""
    from mccf.data.datasets import fetch
    from mccf.data.datasets.public import PUBLIC
    from mccf.report.progress import bars

    with bars() as update:
        folder = fetch.get(
            name, sources, lambda file, done, total: update(file, total and done / total, f"{done / 1e6:.1f} MB"), say
        )
    show_text(f"Imported {name} into {folder}\n{PUBLIC[name].credit}")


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
    criteria = zip(ratings.criteria, ratings.criteria_scales, strict=True)
    rows = [
        ("data", about.title),
        *((name, f"{facts[name]:,}") for name in ("ratings", "users", "items")),
        ("scale", str(ratings.scale)),
        ("criteria", ", ".join(n if scale == ratings.scale else f"{n} ({scale})" for n, scale in criteria) or "none"),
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
