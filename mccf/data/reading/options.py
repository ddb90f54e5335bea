"""What a user can say about how to read a file."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

from mccf.data.ids import as_text
from mccf.data.reading.date_text import ORDERS
from mccf.data.recipe import KEY_ROLES, LIST_ROLES, ColumnRecipe, Recipe
from mccf.data.scale import SCALE_LIMITS, Scale
from mccf.data.side_roles import SIDE_ROLES
from mccf.errors import MccfError, check_choice

NO_COLUMN = "none"
UNIX_TIME = "unix"
DATE_ORDERS = (*ORDERS, UNIX_TIME)
COLUMN_LISTS = ("criteria", "attributes", "ignore")  # and each side role
# A recipe remembers these as they were given, since they are about no one column.
_FILE_OPTIONS = ("missing", "levels", "dates", "bad_dates", "scale_change", "sheet", "encoding", "header")
_END = r"\s*(-?\d+(?:\.\d+)?)\s*"


@dataclass(frozen=True)
class ReadOptions:
    """Anything left as None follows the recipe, or else is worked out from the file."""

    user: str | None = None
    item: str | None = None
    overall: str | None = None
    time: str | None = None
    response_id: str | None = None
    criteria: Sequence[str] | None = None
    attributes: Sequence[str] | None = None
    ignore: Sequence[str] | None = None
    reverse: Sequence[str] | None = None
    scale: Sequence[float] | str | Mapping[str, Sequence[float] | str] | None = None
    missing: Sequence[Any] | None = None
    levels: Sequence[str] | None = None
    dates: str | None = None
    bad_dates: str | None = None
    scale_change: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    header: bool | None = None
    side: Mapping[str, Sequence[str]] = field(default_factory=dict)  # columns by role
    recipe: Recipe | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "ReadOptions":
        """From the keywords of `read_ratings`, where each side role is an option of its own."""
        plain = cls.keywords()
        for name in options:
            check_choice("reading option", name, [*plain, *SIDE_ROLES])
        side = {role: _texts(options[role]) for role in SIDE_ROLES if options.get(role) is not None}
        return cls(**{name: options[name] for name in plain if name in options}, side=side)

    @classmethod
    def keywords(cls) -> list[str]:
        """The fields that are keywords of `read_ratings`."""
        return [option.name for option in fields(cls) if option.name not in ("side", "recipe")]

    def __post_init__(self) -> None:
        for name in (*COLUMN_LISTS, "reverse", "missing", "levels"):
            given = getattr(self, name)
            if given is not None:
                object.__setattr__(self, name, _texts(given))
        words = [level.casefold() for level in self.levels or ()]
        if self.levels is not None and not len(words) == len(set(words)) >= 2:
            raise MccfError("`levels=` needs two or more different answers, from worst to best.")
        if self.dates is not None:
            check_choice("order of dates", self.dates, DATE_ORDERS)
        if self.bad_dates is not None:
            check_choice("way with bad dates", self.bad_dates, ("blank", "stop"))
        if self.scale_change is not None:
            check_choice("way with a change of scale", self.scale_change, ("rescale", "keep"))
        if self.scale is not None:
            for pair in self.scale.values() if isinstance(self.scale, Mapping) else [self.scale]:
                _as_scale(pair)

    def given(self) -> dict[str, Any]:
        """The options that are set, in plain values, as `of` takes them."""
        options = {name: getattr(self, name) for name in self.keywords() if getattr(self, name) is not None}
        if isinstance(self.scale, Mapping):
            options["scale"] = {str(column): list(_as_scale(pair)) for column, pair in self.scale.items()}
        elif self.scale is not None:
            options["scale"] = list(_as_scale(self.scale))
        return {**options, **self.side}

    def following(self, recipe: Recipe) -> "ReadOptions":
        """These options, with the recipe deciding whatever they leave open."""
        return replace(self, recipe=recipe)

    def given_or_remembered(self, option: str) -> Any:
        """One of the options that are about no one column."""
        given = getattr(self, option)
        remembered = self.recipe.file_options.get(option) if self.recipe else None
        if option == "missing" and given and remembered:
            return list(dict.fromkeys([*remembered, *given]))
        return remembered if given is None else given

    def file_options(self) -> dict[str, Any]:
        options = {option: self.given_or_remembered(option) for option in _FILE_OPTIONS}
        return {option: value for option, value in options.items() if value is not None}

    def missing_in(self, known: ColumnRecipe | None) -> list[str]:
        """The cells that mean unrated in a column with this recipe. `missing=` adds to them, and [] forgets them."""
        if known is None or not known.is_used or self.missing == []:
            return list(self.given_or_remembered("missing") or ())
        return list(dict.fromkeys([*known.missing, *(self.missing or ())]))

    @property
    def closed_roles(self) -> list[str]:
        """The roles that the reader may give to no further column, because the user has ruled that out."""
        closed = [role for role in (*KEY_ROLES, "response_id") if getattr(self, role) == NO_COLUMN]
        closed += [role for role in LIST_ROLES if role in self.lists()]
        remembered = self.recipe.closed_roles if self.recipe else []
        closed += [role for role in remembered if role in LIST_ROLES or getattr(self, role) is None]
        return list(dict.fromkeys(closed))

    def lists(self) -> dict[str, Sequence[str]]:
        """By role, the columns that are listed for it."""
        return {role: getattr(self, role) for role in COLUMN_LISTS if getattr(self, role) is not None} | dict(self.side)

    def scale_of(self, column: str, is_overall: bool) -> Scale | None:
        """A pair is the overall rating's scale. A mapping gives scales by column name."""
        if isinstance(self.scale, Mapping):
            # The exact name comes first, since a criterion may be "Overall" beside our "overall".
            pairs = {str(name).casefold(): pair for name, pair in self.scale.items()}
            pair = self.scale.get(column, pairs.get(column.casefold()))
            if pair is None and is_overall:
                pair = pairs.get("")
        else:
            pair = self.scale if is_overall else None
        return None if pair is None else _as_scale(pair)


def overlaid(options: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options with later ones laid over them. Scales of other columns stay, and markers add up.

    >>> overlaid({"missing": ["-1"], "scale": [1, 5]}, {"missing": ["0"], "scale": {"tv": [0, 5]}})
    {'missing': ['-1', '0'], 'scale': {'': [1, 5], 'tv': [0, 5]}}
    """
    merged = {**options, **later}
    if options.get("scale") and later.get("scale"):
        merged["scale"] = _by_column(options["scale"]) | _by_column(later["scale"])
    if options.get("missing") and later.get("missing"):
        merged["missing"] = list(dict.fromkeys([*options["missing"], *later["missing"]]))
    return merged


def _by_column(scale: Any) -> dict[str, Any]:
    return dict(scale) if isinstance(scale, Mapping) else {"": scale}


def _texts(given: Any) -> list[str]:
    """One value or many, as text."""
    is_many = isinstance(given, Iterable) and not isinstance(given, str)
    return [as_text(value) for value in given] if is_many else [as_text(given)]


def _as_scale(pair: Any) -> Scale:
    """
    >>> [str(_as_scale(pair)) for pair in ((1, 5), "1-5", "-2 to 2", "0..10")]
    ['1 to 5', '1 to 5', '-2 to 2', '0 to 10']
    """
    ends = pair
    if isinstance(pair, str):
        match = re.fullmatch(rf"{_END}(?:-|–|to|,|\.\.|:){_END}", pair)
        ends = match.groups() if match else ()
    try:
        scale = Scale(*map(float, ends))
    except (TypeError, ValueError):
        scale = None
    except OverflowError as error:
        raise MccfError(f"`scale=` is too large. {SCALE_LIMITS}") from error
    if scale is None or not scale.low < scale.high:
        raise MccfError(f"`scale=` needs the lowest rating and then the highest, not {pair!r}.")
    if not scale.is_workable:
        raise MccfError(f"`scale=` can't be {scale.low!r} to {scale.high!r}. {SCALE_LIMITS}")
    return scale
