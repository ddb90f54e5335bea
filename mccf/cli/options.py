"""Build click options from a specification, and hold the options that several commands share."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from mccf.cli.output import say
from mccf.data.reading.options import DataOptions
from mccf.errors import MccfError
from mccf.experiments.spec import ExperimentSpec, ViewSpec, parse_settings
from mccf.options import AllOrNames, Choice, File, Number, Option, Options, Switch, WholeNumber, negated, split_commas

if TYPE_CHECKING:
    from mccf.data.ratings import Ratings
    from mccf.experiments.methods import MethodSpec

Decorator = Callable[[Any], Any]


class _PathName(click.Path):
    """A path that may not be empty, as one from an unset shell variable is. That would stand for this folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not value:
            self.fail("the name is empty.", param, ctx)
        return super().convert(value, param, ctx)


PATH = _PathName(readable=False)
FILE = _PathName(readable=False, dir_okay=False)


def together(*decorators: Decorator) -> Decorator:
    """Combine decorators into one, which adds their options in this order."""

    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def declared(spec: type[Options], *names: str, taken: Collection[str] = ()) -> Decorator:
    """Add a specification's options to a command: the named ones in that order, or else all.

    `taken` lists aliases, such as --user, that mean something else in this command. `pop_values` reads what was typed.
    """
    chosen = [spec.declared()[name] for name in names or spec.declared()]
    return together(*(_click_option(option, taken) for option in chosen))


def _click_option(option: Option, taken: Collection[str]) -> Decorator:
    kind = option.kind
    flags = [flag for flag in option.flags if flag not in taken]
    parameter = _parameter_name(option)
    if isinstance(kind, AllOrNames):
        return together(
            click.option(*flags, parameter, is_flag=True, help=option.help),
            click.option(f"{option.flag}-for", f"{parameter}_for", metavar=option.metavar, help=kind.help_for_names),
        )
    if isinstance(kind, Switch):
        if option.default is not False:
            flags = [f"{flag}/{negated(flag)}" for flag in flags]
        return click.option(*flags, parameter, is_flag=True, default=option.default, help=option.help)
    return click.option(
        *flags,
        parameter,
        type=_click_type(option),
        default=option.default,
        multiple=kind.is_repeatable,
        metavar=option.metavar,
        show_default=option.show_default,
        help=option.help,
    )


def _click_type(option: Option) -> Any:
    match option.kind:
        case Choice(choices=choices):
            return click.Choice(choices)
        case WholeNumber():
            return int
        case Number():
            return float
        case File():
            return FILE
    return str


def _parameter_name(option: Option) -> str:
    """Return the name under which click passes an option. It follows the flag, so --user-column and --user differ."""
    return option.flag.removeprefix("--").replace("-", "_")


def pop_values(spec: type[Options], parameters: dict[str, Any]) -> dict[str, Any]:
    """Take a specification's options out of a command's parameters, and return them as `spec.of` takes them."""
    values = {}
    for name, option in spec.declared().items():
        parameter = _parameter_name(option)
        if parameter not in parameters:
            continue
        typed = parameters.pop(parameter)
        if isinstance(option.kind, AllOrNames):
            values[name] = _all_or_names(option.flag, option.kind, typed, parameters.pop(f"{parameter}_for"))
        elif typed is None or typed == ():
            values[name] = option.default
        else:
            values[name] = option.kind.parse(option.flag, typed)
    return values


def _all_or_names(flag: str, kind: AllOrNames, wants_all: bool, typed_names: str | None) -> bool | list[str]:
    if typed_names is None:
        return wants_all
    if wants_all:
        raise MccfError(f"Give {flag} for every {kind.noun}, or {flag}-for for some, but not both.")
    return split_commas(typed_names) or False


def formats(*more: str) -> Decorator:
    """Add --format, with these choices beside table, csv and json."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", "csv", "json", *more]),
        default="table",
        show_default=True,
    )


def reading(*taken: str) -> Decorator:
    """Add the options for reading DATA. `taken` names the roles whose short flag means something else here."""
    return declared(DataOptions, taken=[f"--{role}" for role in taken])


seed = declared(ExperimentSpec, "seed")
k = click.option("--k", "-k", type=int, default=ViewSpec.k, show_default=True, help="The length of a list.")
cluster = click.option("--cluster", metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
workers = click.option(
    "--jobs", "workers", type=click.IntRange(1), help="Workers. The default follows the cores and memory."
)
training = together(
    cluster,
    click.option("--set", "assignments", metavar="METHOD.KEY=VALUE", multiple=True, help="Change a setting."),
    workers,
)


def is_given(option: str) -> bool:
    """Tell whether the user typed an option, which is named as click passes it."""
    return click.get_current_context().get_parameter_source(option) == click.core.ParameterSource.COMMANDLINE


def comma_list(text: str | None) -> list[str] | None:
    """Split an option's text at its commas, or return None if the option is not given."""
    return None if text is None else split_commas(text)


def comma_lists(texts: Sequence[str]) -> list[str] | None:
    """Return all the parts of an option that may be repeated, or None if it is not given."""
    if not texts:
        return None
    return list(chain.from_iterable(map(split_commas, texts)))


def read_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the `reading` options among a command's parameters, as `read_ratings` takes them."""
    return pop_values(DataOptions, dict(parameters))


def load(data: str, parameters: dict[str, Any], quiet: bool = False) -> "Ratings":
    """Read DATA with the command's reading options, and unless `quiet`, say what was left out."""
    from mccf.data.datasets.catalogue import read_ratings
    from mccf.data.summary import reading_in_brief

    ratings = read_ratings(data, **read_options(parameters))
    if quiet:
        return ratings
    if ratings.about.synthetic:
        say(ratings.about.credit)
    for sentence in reading_in_brief(ratings):
        say(sentence)
    return ratings


def chosen_methods(text: str | None, assignments: Sequence[str]) -> "list[MethodSpec]":
    """Return the methods that the user listed, or else the usual ones, with the settings from --set."""
    from mccf.experiments.methods import import_classes, method_specs

    if text is None:
        return method_specs(None, parse_settings(assignments))
    names, classes = import_classes(comma_list(text) or [])
    return method_specs(names, parse_settings(assignments), classes)
