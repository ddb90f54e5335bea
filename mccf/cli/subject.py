"""The options that choose whose reviews `mccf improve` and `mccf themes` are about."""

from typing import Any

import click

from mccf.cli import options

choosing = options.together(
    click.option("--item", help="An item's id or name. With neither this nor --where, all the data."),
    click.option(
        "--where",
        metavar="FILTER",
        multiple=True,
        help='On an item attribute or a segment: place=Bali, cabin==Economy for that exact value, "price_usd<=150".',
    ),
    click.option("--peers", metavar="ATTRIBUTE", help="Compare only with items that share this attribute."),
    click.option(
        "--rivals",
        metavar="A,B",
        multiple=True,
        help="Compare only with these items. Put a name with a comma in quotes.",
    ),
    click.option("--since", metavar="DATE", help="Only reviews from 2024, 2024-03 or 2024-03-15 on."),
    click.option("--until", metavar="DATE", help="Only reviews up to the end of this year, month or day."),
    click.option("--target", metavar="NAME", help="Explain this outcome or criterion in place of the overall rating."),
    click.option(
        "--words",
        metavar="NAME=A,B",
        multiple=True,
        help="Define a theme by its words, or correct a found one. NAME= removes it. wait* takes any ending.",
    ),
)


def arguments(data: str, given: dict[str, Any]) -> dict[str, Any]:
    """`given` holds the `choosing` and the `reading` options. The result is as `improve` and `themes` take them."""
    from mccf.data.attributes import parse_filters
    from mccf.insight.text.lexicon import parse_words

    chosen = {name: given[name] for name in ("item", "peers", "since", "until", "target")}
    chosen["where"] = parse_filters(given["where"])
    chosen["rivals"] = options.comma_lists(given["rivals"])
    chosen["words"] = parse_words(given["words"])
    reading = {name: value for name, value in given.items() if name not in chosen}
    return {"ratings": options.load(data, reading), **chosen}
