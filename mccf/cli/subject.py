"""The options that choose whose reviews `mccf improve` and `mccf themes` are about."""

from functools import reduce
from typing import TYPE_CHECKING, Any

import click

from mccf.cli import options
from mccf.cli.output import in_command_words, say
from mccf.errors import MccfError
from mccf.messages import option_name, worded

if TYPE_CHECKING:
    from mccf.insight.findings import Findings

subject_options = options.together(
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
    click.option("--names", metavar="OLD=NEW", multiple=True, help="Give a theme another name."),
    click.option(
        "--encoder",
        metavar="[MODEL]",
        is_flag=False,
        flag_value="default",
        help="Read the text with a sentence encoder: the default, a model on Hugging Face, or a folder. It is "
        "downloaded, and remembered with the data set. `none` uses none this time.",
    ),
    click.option(
        "--min-people",
        type=click.IntRange(1),
        metavar="N",
        help="Show no scores or words of a group with fewer people than this. The default is 5.",
    ),
    click.option("--view", metavar="NAME", help="Ask a question that was saved. Other options overrule its parts."),
    click.option(
        "--save", is_flag=True, help="Keep --words, --names and --label with the data set, for every later question."
    ),
    click.option("--save-view", metavar="NAME", help="As --save, and keep this question under a name."),
    click.option("--forget", metavar="NAME", multiple=True, help="Drop a saved theme, label or view, or `encoder`."),
)


def analyse(data: str, given: dict[str, Any], **more: Any) -> "Findings":
    """Read the data, answer the question that the `given` options ask, and save what they say to."""
    from mccf.api.improvement import answer
    from mccf.data.datasets.saved_work import SavedWork, change_saved_work

    saves, view, forgotten = (given.pop(name) for name in ("save", "save_view", "forget"))
    arguments = _arguments(data, given)
    try:
        if forgotten:
            change_saved_work(arguments["ratings"], lambda work: reduce(SavedWork.without, forgotten, work))
        findings = answer(**arguments, **more)
        if saves or view is not None:
            findings.save(view)
            say(f"Saved with {findings.ratings.about.name}." if view is None else f"Saved the view {view!r}.")
        return findings
    except MccfError as error:
        raise MccfError(worded(error, _flag)) from error


def _flag(keyword: str) -> str:
    """Word an option once the data is read, when "item" means the subject, and no longer --item-column."""
    return "--item" if keyword == "item" else in_command_words(option_name(keyword))


def _arguments(data: str, given: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of `improve` and `themes`, from the subject's options and the reading options."""
    from mccf.data.attributes import parse_filters
    from mccf.insight.gate import MIN_PEOPLE
    from mccf.insight.text.lexicon import parse_words

    chosen = {name: given[name] for name in ("item", "peers", "since", "until", "target", "view")}
    chosen["where"] = parse_filters(given["where"])
    chosen["rivals"] = options.comma_lists(given["rivals"])
    chosen["words"] = parse_words(given["words"])
    chosen["names"] = {old: new for old, _, new in (text.partition("=") for text in given["names"])}
    chosen["encoder"] = {"default": True, "none": False}.get(given["encoder"], given["encoder"])
    chosen["min_people"] = given["min_people"] or MIN_PEOPLE
    reading = {name: value for name, value in given.items() if name not in chosen}
    return {"ratings": options.load(data, reading), **chosen}
