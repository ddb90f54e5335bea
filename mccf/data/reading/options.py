"""The reading options: everything that a user can say about how to read a file.

Each option is declared once, as a field of `ReadOptions`. The command's flags, the Data page's fields, a study file's
keys, the repeat command and `help(read_ratings)` all follow from that declaration.

The command imports this module on starting, so NumPy and pandas are imported only inside functions.
"""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from mccf.data.scale_text import parse_scale
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError
from mccf.messages import Text, option_name
from mccf.options import Choice, File, Names, Options, String, Switch, WholeNumber, join_commas, option, split_commas

if TYPE_CHECKING:
    from mccf.data.recipe import ColumnRecipe, Recipe
    from mccf.data.scale import Scale

NO_COLUMN = "none"
OVERALL_SCALE = ""  # in a dict of scales by column, the key of the overall rating's
EVERY_COLUMN = ""  # in any other dict by column, the key of what holds for all

DAY_FIRST = "day-first"
MONTH_FIRST = "month-first"
YEAR_FIRST = "year-first"
UNIX_TIME = "unix"
WRITTEN_DATE_ORDERS = (DAY_FIRST, MONTH_FIRST, YEAR_FIRST)
DATE_ORDERS = (*WRITTEN_DATE_ORDERS, UNIX_TIME)

# An option's tags. One that is tagged neither ROLE nor ASKED gets a field under the Data page's "More options".
ROLE = "role"  # it gives columns a role, which the page's table of columns offers
ASKED = "asked"  # the page sets it from a question's answers, or has a place of its own for it
PARSING = "parsing"  # it decides the file's cells, so a change means parsing the file again

_QUOTED = r'"(?:[^"]|"")*"'
_FOR_ONE_COLUMN = re.compile(rf'({_QUOTED}|[^="]*)=((?:{_QUOTED}|[^="])*)')


@dataclass(frozen=True)
class ColumnName(String):
    """The name of one column, or "none". A page offers the columns whose role is `among`, or else all."""

    among: str = ""


@dataclass(frozen=True)
class ColumnNames(Names):
    """The names of any number of columns. A page offers the columns whose role is `among`, or else all."""

    among: str = ""

    def validate(self, name: str, value: Any) -> Any:
        return _as_texts(value)


class SheetName(String):
    """The name of a workbook's sheet, or of a file in a zip archive."""


class CellValues(Names):
    """Values that cells may hold, as numbers or as words: one list for every column, or a dict by column."""

    description = "a value, a list of values, or a table of lists by column"
    toml_types: tuple[type, ...] = (str, int, float, list, dict)
    toml_entry_types: tuple[type, ...] = (str, int, float, list)
    metavar = "[NAME=]A,B"
    is_repeatable = True

    def validate(self, name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(column): self.validate_list(name, values) for column, values in value.items()}
        return self.validate_list(name, value)

    def validate_list(self, name: str, values: Any) -> list[str]:
        """Return one column's values as texts."""
        return _as_texts(values)

    def parse(self, flag: str, typed: Any) -> Any:
        lists: dict[str, list[str]] = {}
        for text in typed:
            match = _FOR_ONE_COLUMN.fullmatch(text)
            column, values = match.groups() if match else (EVERY_COLUMN, text)
            is_quoted = column.startswith('"')
            lists.setdefault(split_commas(column)[0] if is_quoted else column, []).extend(split_commas(values))
        return lists[EVERY_COLUMN] if list(lists) == [EVERY_COLUMN] else lists

    def format(self, value: Any) -> list[str]:
        texts = []
        for column, values in by_column(value).items():
            listed = ",".join(_quoted(text, ',="') for text in _as_texts(values))
            texts.append(_quoted(column, '="') + f"={listed}" if column else listed)
        return texts


class Levels(CellValues):
    """Worded answers, from worst to best."""

    def validate_list(self, name: str, values: Any) -> list[str]:
        levels = _as_texts(values)
        distinct = {level.casefold() for level in levels}
        if len(levels) < 2 or len(distinct) < len(levels):
            cause = Text("{name} needs two or more different answers, from worst to best.", name=option_name(name))
            raise MccfError(cause)
        return levels


class Labels(CellValues):
    """A label for each of some columns."""

    description = "a table of labels by column"
    toml_types = (dict,)
    toml_entry_types = (str,)
    metavar = "NAME=LABEL"

    def validate(self, name: str, value: Any) -> Any:
        labels = value.values() if isinstance(value, Mapping) else [None]
        if not all(isinstance(label, str) and label.strip() for label in labels):
            raise MccfError(Text("{labels} needs a label for each column that it names, as in Q7=Food."))
        return {str(column): _as_texts(label)[0] for column, label in value.items()}

    def parse(self, flag: str, typed: Any) -> Any:
        labels = super().parse(flag, typed)
        if isinstance(labels, list) or EVERY_COLUMN in labels:
            return labels or {}
        return {column: ", ".join(parts) for column, parts in labels.items()}

    def format(self, value: Any) -> list[str]:
        return super().format(value) or [""]


class RecipeFile(File):
    """The path of a saved recipe."""

    def validate(self, name: str, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise MccfError(
                Text("{recipe} needs the path of a recipe's file, not a {kind}.", kind=type(value).__name__)
            )
        return str(value)


class ScaleEnds(String):
    """The lowest and highest rating: one pair for the overall rating, or a dict of pairs by column."""

    description = "a pair such as [1, 5], or a table of pairs by column"
    toml_types = (str, list, dict)
    metavar = "[NAME=]LOW-HIGH"
    is_repeatable = True

    def validate(self, name: str, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {str(column): list(parse_scale(pair)) for column, pair in value.items()}
        return list(parse_scale(value))

    def parse(self, flag: str, typed: Any) -> Any:
        scales = {}
        for text in typed:
            column, _, ends = text.rpartition("=")
            scales[column] = ends
        return scales[OVERALL_SCALE] if list(scales) == [OVERALL_SCALE] else scales

    def format(self, value: Any) -> list[str]:
        if isinstance(value, Mapping):
            return [f"{column}={join_commas(_as_texts(pair))}" for column, pair in value.items()]
        return [join_commas(_as_texts(value))]


def column_flags(role: str) -> list[str]:
    """Return the flag that names a role's column, and its short alias. `mccf recommend` has --weight already."""
    return [f"--{role}-column"] if role == "weight" else [f"--{role}-column", f"--{role}"]


def _key_column(role: str, label: str) -> Any:
    return option(
        ColumnName(),
        f"The {role} column, if its name is unusual.",
        doc=f'The {role} column, or "none".',
        label=label,
        flags=column_flags(role),
        tags=[ROLE],
    )


@dataclass(frozen=True)
class ReadOptions(Options):
    """How to read a file. An option left as None follows the recipe, or else is worked out from the file."""

    noun = "reading option"

    user: str | None = _key_column("user", "User")
    item: str | None = _key_column("item", "Item")
    overall: str | None = _key_column("overall", "Overall rating")
    criteria: Sequence[str] | None = option(
        ColumnNames(),
        'The criteria columns; "" for none.',
        doc="Exactly these columns are the criteria.",
        label="Criterion",
        tags=[ROLE],
    )
    time: str | None = _key_column("time", "Date")
    weight: str | None = _key_column("weight", "Weight")
    attributes: Sequence[str] | None = option(
        ColumnNames(),
        "Columns of facts about an item, such as its town.",
        doc="Exactly these columns are facts about an item, such as its town.",
        label="Item attribute",
        tags=[ROLE],
    )
    segments: Sequence[str] | None = option(
        ColumnNames(),
        "Columns of facts about a review or its author, such as the cabin.",
        doc="Columns of facts about a review or its author, such as the cabin. They become `Ratings.segments`.",
        label="Segment",
        tags=[ROLE],
    )
    ticks: Sequence[str] | None = option(
        ColumnNames(),
        'Columns that list several ticks, such as "Pool;Spa". Each option becomes a segment.',
        label="Several ticks",
        tags=[ROLE],
    )
    outcomes: Sequence[str] | None = option(
        ColumnNames(),
        "Columns of numbers or of yes and no, such as would recommend.",
        doc="Columns of numbers, yes and no, or true and false. They become `Ratings.outcomes`.",
        label="Outcome",
        tags=[ROLE],
    )
    text: Sequence[str] | None = option(
        ColumnNames(),
        "Columns of review text.",
        doc="Columns of review text. They become `Ratings.texts`.",
        tags=[ROLE],
    )
    ignore: Sequence[str] | None = option(ColumnNames(), "Columns to leave out.", label="Ignored", tags=[ROLE])
    scale: Sequence[float] | str | Mapping[str, Sequence[float] | str] | None = option(
        ScaleEnds(),
        "The lowest and highest rating, as in 1-5 or 1 to 5.",
        doc='The lowest and highest overall rating, as (1, 5) or "1-5", or a dict of such pairs by column.',
    )
    missing: Sequence[Any] | Mapping[str, Sequence[Any]] | None = option(
        CellValues(),
        "Values that mean unrated, such as -1, in every rating column or in the one named.",
        doc="Values that mean unrated: a list for every rating column, or a dict of lists by column.",
        example="-1, 99",
    )
    levels: Sequence[str] | Mapping[str, Sequence[str]] | None = option(
        Levels(),
        "Worded answers, from worst to best. They become 1, 2 and so on.",
        doc="Worded answers, from worst to best, or a dict of such lists by column. They become 1, 2 and so on.",
        example="Poor, Fair, Good",
    )
    labels: Mapping[str, str] | None = option(
        Labels(),
        'What to call a column, in place of its heading; "" shortens none.',
        doc="What to call each of these columns, in place of its heading. With {}, no long heading is shortened.",
        flags=["--labels", "--label"],
        tags=[ASKED],
    )
    dates: str | None = option(Choice(DATE_ORDERS, "order of dates"), "How to read 01/02/2024.")
    response_id: str | None = option(
        ColumnName(among="ignore"),
        "The column that tells responses apart in appending.",
        doc='The column that tells one response from another when a later export is appended, or "none".',
    )
    reverse: Sequence[str] | None = option(
        ColumnNames(among="criteria"),
        "Columns of ratings on which less is better, such as a wait. Their scale is turned round.",
        tags=[ASKED],
    )
    encoding: str | None = option(
        String(), "The text's encoding, if names look garbled: cp1251, gbk, shift_jis, ...", tags=[PARSING]
    )
    sheet: str | None = option(SheetName(), "The workbook's sheet.", tags=[PARSING])
    header: bool | None = option(
        Switch(), "Whether the file has a row of column names.", label="No header row", tags=[PARSING]
    )
    scale_change: str | None = option(
        Choice(("rescale", "keep"), "way with a change of scale"),
        "Whether to map the parts of a scale that changes partway onto the wider one.",
        tags=[ASKED],
    )
    bad_dates: str | None = option(
        Choice(("blank", "stop"), "way with bad dates"),
        "Whether a date that is unreadable leaves its row undated, or stops the read.",
        tags=[ASKED],
    )
    duplicates: str | None = option(
        Choice(("drop", "keep"), "way with duplicates"), "Whether a row that was pasted twice counts once, or twice."
    )
    recipe: str | None = option(
        RecipeFile(),
        "A saved recipe, which says how to read each column.",
        doc="The path of a saved recipe, which says how to read each column. The other options overrule it.",
        tags=[ASKED],
    )

    remembered: "Recipe | None" = None  # the recipe in force. It is not an option, so no interface offers it

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipe is not None and self.remembered is None:
            from mccf.data.recipe_file import load_recipe

            object.__setattr__(self, "remembered", checked_recipe(load_recipe(self.recipe)))

    def with_recipe(self, recipe: "Recipe") -> "ReadOptions":
        """Return these options, with the recipe deciding whatever they leave open, unless they name their own."""
        return self if self.recipe is not None else replace(self, remembered=recipe)

    def given_or_remembered(self, name: str) -> Any:
        """Return an option as far as it is about no one column: as it is given, or else as the recipe remembers it."""
        given = getattr(self, name)
        if isinstance(given, Mapping):
            given = given.get(EVERY_COLUMN)
        remembered = self.remembered.file_options.get(name) if self.remembered else None
        if name == "missing" and given and remembered:
            return _union(remembered, given)
        return remembered if given is None else given

    def file_options(self) -> dict[str, Any]:
        """Return the options for a recipe to remember as they are, since they are about no one column."""
        options = {}
        for name, declared in self.declared().items():
            if isinstance(declared.kind, ColumnName | ColumnNames | ScaleEnds | Labels | RecipeFile):
                continue
            value = self.given_or_remembered(name)
            if value is not None:
                options[name] = value
        return options

    def missing_in(self, name: str, recipe: "ColumnRecipe | None") -> list[str]:
        """Return the cells that mean unrated in a column. `missing` adds to its recipe's, and [] forgets those."""
        given = by_column(self.missing or {})
        own = given.get(name, []) if name else []
        if recipe is None or not recipe.is_used or self.missing == [] or given.get(name) == []:
            return _union(self.given_or_remembered("missing") or (), own)
        return _union(recipe.missing, [*given.get(EVERY_COLUMN, ()), *own])

    def blanks_in(self, name: str, recipe: "ColumnRecipe | None") -> list[str]:
        """Return the cells that mean no answer in a column that holds no ratings. Only its own count."""
        own = by_column(self.missing or {}).get(name)
        holds_ratings = recipe is None or recipe.role in ("overall", "criteria", "outcomes")
        return _union(() if recipe is None or holds_ratings or own == [] else recipe.missing, own or ())

    def levels_in(self, name: str) -> tuple[list[str], list[str]]:
        """Return the levels that are given for this very column, and those for any column that uses them."""
        own = by_column(self.levels or {}).get(name, []) if name else []
        return own, self.given_or_remembered("levels") or []

    @property
    def closed_roles(self) -> list[str]:
        """The roles that the reader may give to no further column, because the user has ruled that out."""
        single_roles = self.of_kind(ColumnName)
        closed = [role for role in single_roles if getattr(self, role) == NO_COLUMN]
        closed += [role for role in self.columns_by_role() if role != "ignore"]
        if "segments" in closed and self.ticks is None:  # they would become segments
            closed.append("ticks")
        for role in self.remembered.closed_roles if self.remembered else []:
            is_reopened = role in single_roles and getattr(self, role) is not None
            if not is_reopened and role not in closed:
                closed.append(role)
        return closed

    def columns_by_role(self) -> dict[str, Sequence[str]]:
        """Return the columns that are listed for each role. Side data comes last, as it does in a recipe."""
        other_roles = self.tagged(ROLE).keys() - SIDE_ROLES.keys()
        list_roles = [role for role in self.of_kind(ColumnNames) if role in other_roles]
        return self._given_among(list_roles) | self.side_columns()

    def side_columns(self) -> dict[str, Sequence[str]]:
        """Return the columns that are listed for each kind of side data."""
        return self._given_among(SIDE_ROLES)

    def _given_among(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def scale_of(self, column: str, is_overall: bool) -> "Scale | None":
        """Return the scale that is given for a column, if any."""
        if isinstance(self.scale, Mapping):
            by_folded_name = {name.casefold(): pair for name, pair in self.scale.items()}
            # The exact name comes first, since a criterion may be "Overall" beside our "overall".
            pair = self.scale.get(column) or by_folded_name.get(column.casefold())
            if pair is None and is_overall:
                pair = self.scale.get(OVERALL_SCALE)
        else:
            pair = self.scale if is_overall else None
        return None if pair is None else parse_scale(pair)


@dataclass(frozen=True)
class DataOptions(ReadOptions):
    """Every keyword of `read_ratings`: how to read the file, and two that a test file doesn't share."""

    items: str | None = option(
        File(),
        "Item names and attributes.",
        doc="A file or DataFrame with a row an item: its id, a name and any attributes.",
    )
    min_ratings: int = option(
        WholeNumber(),
        "Keep users and items with at least this many ratings.",
        doc="Keep only users and items with this many ratings, again and again until that holds.",
        default=1,
    )


def merge_options(options: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with later ones laid over them. Other columns' entries stay, and missing values add up.

    >>> merge_options({"missing": ["-1"], "scale": [1, 5]}, {"missing": ["0"], "scale": {"tv": [0, 5]}})
    {'missing': ['-1', '0'], 'scale': {'': [1, 5], 'tv': [0, 5]}}
    """
    merged = {**options, **later}
    for name in ("scale", "levels", "labels", "missing"):
        if options.get(name) and later.get(name):
            first, second = by_column(options[name]), by_column(later[name])
            both = first | second
            if name == "missing":
                both |= {column: _union(first[column], second[column]) for column in first.keys() & second.keys()}
            merged[name] = both[EVERY_COLUMN] if list(both) == [EVERY_COLUMN] else both
    return merged


def by_column(value: Any) -> dict[str, Any]:
    """Return an option as a dict by column. A value that names no column has the key ""."""
    return dict(value) if isinstance(value, Mapping) else {EVERY_COLUMN: value}


def checked_recipe(recipe: "Recipe") -> "Recipe":
    """Return a recipe that someone may have edited, once its options have passed the checks that given ones do."""
    options = ReadOptions.of({name: value for name, value in recipe.file_options.items() if name != "recipe"})
    return replace(recipe, file_options=options.file_options())


def _quoted(text: str, special: str) -> str:
    """Return a text in a CSV file's quotes if it has any of these characters."""
    doubled = text.replace('"', '""')
    return f'"{doubled}"' if any(character in text for character in special) else text


def _union(first: Iterable[str], second: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _as_texts(given: Any) -> list[str]:
    """Return one value or many as a list of texts."""
    from mccf.data.ids import as_text

    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return [as_text(value) for value in given] if is_many else [as_text(given)]
