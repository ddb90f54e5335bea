"""Options that several commands share."""

import shlex
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any

import click

from mccf.cli.output import say
from mccf.data.reading.options import DataOptions, ReadOptions, column_flags
from mccf.errors import MccfError
from mccf.options import AllOrNames, Choice, File, Number, Option, Options, Switch, WholeNumber, negated, split_commas

if TYPE_CHECKING:
    from mccf.data.ratings import Ratings
    from mccf.data.splits import Split
    from mccf.experiments.methods import MethodSpec

Decorator = Callable[[Any], Any]


class _PathName(click.Path):
    """An empty name, as from a shell variable that isn't set, would be ignored or stand for this folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not value:
            self.fail("the name is empty.", param, ctx)
        return super().convert(value, param, ctx)


PATH = _PathName(readable=False)
FILE = _PathName(readable=False, dir_okay=False)


def together(*decorators: Decorator) -> Decorator:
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
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", "csv", "json", *more]),
        default="table",
        show_default=True,
    )


def column(role: str) -> Decorator:
    return click.option(*column_flags(role), metavar="NAME", help=f"The {role} column, if its name is unusual.")


file_forms = declared(ReadOptions, "dates", "sheet", "encoding")


def reading(*taken: str) -> Decorator:
    """Add the options for reading DATA. `taken` names the roles whose short flag means something else here."""
    return declared(DataOptions, taken=[f"--{role}" for role in taken])


test_file = together(
    click.option("--test", type=PATH, metavar="FILE", help="Train on all of DATA and test on this file."),
    click.option(
        "--test-options",
        metavar="OPTIONS",
        help="The test file's own reading options, in quotes. The default is DATA's.",
    ),
)
seed = click.option("--seed", type=int, default=42, show_default=True, help="The seed of every random choice.")
splitting = together(click.option("--folds", type=int, default=5, show_default=True, help="How many folds."), seed)
split_kind = together(
    click.option(
        "--split",
        type=click.Choice(["random", "time", "user", "item", "per-user", "leave-one-out"]),
        default="random",
        show_default=True,
        help="Hold out ratings at random, later periods, whole users or items, a part of each user's, or one of each.",
    ),
    click.option("--holdout", type=float, metavar="SHARE", help="Test once, on this share, in place of folds."),
)
tuning = together(
    click.option("--tune", type=int, metavar="N", help="Try N settings of each method, inside each training fold."),
    click.option("--tune-for", metavar="METRIC", help="The default is RMSE, or catalogue recall for list methods."),
)
repeats = click.option("--repeats", type=int, default=1, help="Run again with the next seeds.")
cluster = click.option("--cluster", metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
workers = click.option(
    "--jobs", "workers", type=click.IntRange(1), help="Workers. The default follows the cores and memory."
)
training = together(
    cluster,
    click.option("--set", "assignments", metavar="METHOD.KEY=VALUE", multiple=True, help="Change a setting."),
    workers,
)
k = click.option("--k", "-k", type=int, default=10, show_default=True, help="The length of a list.")
threshold = click.option("--threshold", type=float, help="The least relevant rating. The default is 4 on five stars.")
judging = together(
    threshold,
    click.option(
        "--protocol",
        type=click.Choice(["standard", "paper"]),
        default="standard",
        show_default=True,
        help="Whose definitions of the ranking metrics to use.",
    ),
    click.option("--min-items", type=int, default=1, help="Rank only users with this many test items."),
)
viewing = together(k, judging)


def _whole_numbers(_context: Any, _option: Any, text: str) -> int | list[int]:
    try:
        numbers = [int(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a whole number, or several such as 5,10,20.") from None
    return numbers if len(numbers) > 1 else numbers[0]


several_ks = click.option(
    "--k",
    "-k",
    default="10",
    metavar="K[,K]",
    show_default=True,
    callback=_whole_numbers,
    help="The length of a list. Several give columns such as NDCG@5.",
)


def is_given(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) == click.core.ParameterSource.COMMANDLINE


def say_if_folds_unused(split: "Split", folds: int) -> None:
    if is_given("folds") and folds != split.folds:
        say(f"--folds has no effect here, since there is one test set: {split.description}.")


def comma_list(text: str | None) -> list[str] | None:
    """Split an option's text at its commas, or return None if the option is not given."""
    return None if text is None else split_commas(text)


def comma_lists(texts: Sequence[str]) -> list[str] | None:
    """All the parts of an option that may be repeated, or None if it is not given."""
    if not texts:
        return None
    return [part for text in texts for part in comma_list(text) or []]


def read_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the `reading` options among a command's parameters, as `read_ratings` takes them."""
    return pop_values(DataOptions, dict(parameters))


def load(data: str, options: dict[str, Any], quiet: bool = False) -> "Ratings":
    from mccf.data.datasets.catalogue import read_ratings
    from mccf.data.summary import left_out

    ratings = read_ratings(data, **read_options(options))
    if quiet:
        return ratings
    if ratings.about.synthetic:
        say(ratings.about.credit)
    for sentence in left_out(ratings):
        say(sentence)
    return ratings


def chosen_methods(text: str | None, assignments: Sequence[str]) -> "list[MethodSpec]":
    from mccf.experiments.methods import import_classes, method_specs

    if text is None:
        return method_specs(None, parse_settings(assignments))
    names, classes = import_classes(comma_list(text) or [])
    return method_specs(names, parse_settings(assignments), classes)


def load_split(data: str, given: dict[str, Any]) -> "tuple[Ratings, Split]":
    """`given` holds the options of `splitting`, `split_kind`, `test_file` and `reading`."""
    from mccf.experiments.experiment import split_data

    rest = dict(given)
    cut = [rest.pop(name) for name in ("split", "folds", "seed", "holdout")]
    test = rest.pop("test")
    test_options = rest.pop("test_options")
    if test is None and test_options is not None:
        raise MccfError("--test-options goes with --test.")
    train = load(data, rest)
    held_out = None if test is None else _load_test(test, test_options, rest, train)
    ratings, split = split_data(train, held_out, *cut)
    say_if_folds_unused(split, given["folds"])
    for note in ratings.about.notes[len(train.about.notes) :]:
        say(note)
    return ratings, split


def _load_test(test: str, own_options: str | None, data_options: dict[str, Any], train: "Ratings") -> "Ratings":
    """A test file is read with the options in --test-options, or else as DATA is, but whole."""
    from mccf.data.datasets.catalogue import read_test_ratings
    from mccf.data.summary import left_out

    if own_options is None:
        shared = pop_values(ReadOptions, dict(data_options))
        ratings = read_test_ratings(test, train, **shared)
        for sentence in left_out(ratings):
            say(sentence)
        return ratings
    try:
        words = shlex.split(own_options)
    except ValueError as error:
        raise MccfError(f"--test-options can't be split into words: {error}.") from error
    parser = reading()(click.Command("--test-options"))
    return load(test, parser.make_context(parser.name, words).params)


def parse_settings(assignments: Sequence[str]) -> dict[str, dict[str, str]]:
    settings: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        method, _, name = target.strip().rpartition(".")
        if not (equals and method and name):
            raise MccfError(f"--set takes METHOD.KEY=VALUE, such as dmccf.max_epochs=20, not {assignment!r}.")
        settings.setdefault(method, {})[name.replace("-", "_")] = value.strip()
    return settings
