"""Declare a method's settings as one frozen dataclass, from which the form, --set and the cache key follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from mccf.errors import MccfError, check_choice, whole_number

_MAX_LAYERS = 20
LARGEST_EXACT_INTEGER = 2**53 - 1  # in a browser
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def setting(
    default: Any,
    help: str,
    least: float = 0,
    most: float = 10**9,
    choices: Sequence[str] = (),
    label: str = "",
    search: tuple[float, float] | list[Any] | None = None,
) -> Any:
    """Declare a field of a `Settings` class. It has its default's type: bool, int, float, str or a tuple of widths.

    Parameters
    ----------
    default
        The value unless one is given.
    help
        A line for the Train page.
    least, most
        The bounds of a number, or of each width.
    choices
        For text, the only values that it may take. Without them, any text will do.
    label
        For the page, where the name doesn't read as words.
    search
        What `tune=` may try: a (low, high) pair for a number, or a list of values. A range of positive numbers that
        spans a factor of 10 or more is searched on a log scale. Without this, the setting is not tuned.

    Returns
    -------
    A dataclass field.

    Examples
    --------
    >>> setting(8, "The length of each vector", least=1).default
    8
    """
    metadata = {"help": help, "least": least, "most": most, "choices": choices, "label": label, "search": search}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Settings:
    """The base of a model's `Options`. A field is a `setting(...)`, or just has a default.

    Raises
    ------
    MccfError
        From `parse`, for an unknown setting or a value that doesn't fit its field.

    Examples
    --------
    >>> @dataclass(frozen=True)
    ... class Sizes(Settings):
    ...     size: int = setting(8, "The length of each vector", least=1)
    >>> Sizes.parse("mine", {"size": "16"})
    Sizes(size=16)
    """

    @classmethod
    def parse(cls, method: str, given: Mapping[str, Any]) -> Self:
        """Check the values, which may be given as text, and give each its field's type."""
        declared = {one.name: one for one in fields(cls)}
        if given and not declared:
            first = next(iter(given))
            raise MccfError(f"{method} has no settings, so {first!r} can't be set.")
        for name in given:
            check_choice(f"{method} setting", name, declared)
        values = {}
        for name, value in given.items():
            values[name] = _convert(f"{method}.{name}", declared[name], value)
        return cls(**values)

    @classmethod
    def search_space(cls, method: str) -> dict[str, dict[str, Any]]:
        """Return the "choices", or the "low" and "high", of each setting that may be tuned."""
        space = {}
        for declared in fields(cls):
            if declared.metadata.get("search") is not None:
                space[declared.name] = _search_range(f"{method}.{declared.name}", declared)
        return space

    def in_effect(self) -> dict[str, Any]:
        """Return every setting, with the real value in place of one that only stands for a default."""
        return dict(vars(self))

    def changed(self) -> dict[str, Any]:
        """Return the settings that differ from their defaults."""
        changes = {}
        for declared in fields(self):
            value = getattr(self, declared.name)
            if value != declared.default:
                changes[declared.name] = value
        return changes


def format_settings(settings: Mapping[str, Any]) -> str:
    """Format settings for a label or a caption.

    >>> format_settings({"n_factors": 7, "layers": (16, 8)})
    'n_factors=7, layers=16,8'
    """
    return ", ".join(f"{name}={format_setting(value)}" for name, value in settings.items())


def format_setting(value: Any) -> str:
    """Format a setting's value as --set takes it."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def field_metadata(declared: Field[Any]) -> Mapping[str, Any]:
    """Return a field's help, bounds, choices and label, also if it was not made by `setting`."""
    defaults = {
        "help": "",
        "least": -LARGEST_EXACT_INTEGER,
        "most": LARGEST_EXACT_INTEGER,
        "choices": (),
        "label": "",
    }
    return {**defaults, **declared.metadata}


def _search_range(name: str, declared: Field[Any]) -> dict[str, Any]:
    search = declared.metadata["search"]
    if isinstance(search, list) and search:
        return {"choices": [_convert(name, declared, value) for value in search]}
    is_pair = isinstance(search, tuple) and len(search) == 2
    if is_pair and type(declared.default) in (int, float):
        low = _convert(name, declared, search[0])
        high = _convert(name, declared, search[1])
        if low < high:
            return {"low": low, "high": high}
    raise MccfError(f"The search of {name} must be a (low, high) pair of numbers, or a list of values.")


def _convert(name: str, declared: Field[Any], value: Any) -> Any:
    """Check a value, and give it the type of its field's default."""
    metadata = field_metadata(declared)
    least = metadata["least"]
    most = metadata["most"]
    match declared.default:
        case bool():
            return _look_up(name, value, _BOOLEANS)
        case str() if metadata["choices"]:
            by_lower_case = {choice.lower(): choice for choice in metadata["choices"]}
            return _look_up(name, value, by_lower_case)
        case str():
            return str(value)
        case tuple() if all(isinstance(width, int) for width in declared.default):
            return _layer_widths(name, value, least, most)
        case int():
            return whole_number(name, _as_number(value), least, most)
        case float():
            number = _as_number(value)
            if not isinstance(number, int | float) or not least <= number <= most:
                raise MccfError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")
            return float(number)
    return value


def _look_up(name: str, value: Any, choices: Mapping[str, Any]) -> Any:
    word = str(value).lower()
    check_choice(f"value for {name}", word, choices)
    return choices[word]


def _layer_widths(name: str, value: Any, least: int, most: int) -> tuple[int, ...]:
    if isinstance(value, str):
        widths = value.strip("()[] ").replace(",", " ").split()
    elif hasattr(value, "__iter__"):
        widths = list(value)
    else:
        widths = [value]
    if len(widths) > _MAX_LAYERS:
        raise MccfError(f"{name} can have at most {_MAX_LAYERS} layers.")
    what = f"Each width in {name}"
    return tuple(whole_number(what, _as_number(width), least, most) for width in widths)


def _as_number(value: Any) -> Any:
    """Return the value as an int or a float. What is no number stays as it is, for the error to quote."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return value
    return int(number) if number.is_integer() else number


def as_choices(given: Any, default: Iterable[str]) -> Any:
    """Return methods or learners as a collection, given none, one, names with commas between, or a collection.

    >>> as_choices(None, ["a"]), as_choices("b, c", ["a"]), as_choices({"mine": "b"}, ["a"])
    (['a'], ['b', 'c'], {'mine': 'b'})
    """
    if given is None:
        return list(default)
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return given if isinstance(given, Iterable) else [given]
