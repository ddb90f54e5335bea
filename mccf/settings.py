"""A method's settings are one frozen dataclass. The page's form, --set and the cache key derive from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from mccf.errors import MccfError, check_choice, whole_number

_MOST_LAYERS = 20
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
    """A field of a `Settings` class. Its type is its default's: bool, int, float, str or a tuple of layer widths.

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
    about = {"help": help, "least": least, "most": most, "choices": choices, "label": label, "search": search}
    return field(default=default, metadata=about)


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
        known = {spec.name: spec for spec in fields(cls)}
        if given and not known:
            raise MccfError(f"{method} has no settings, so {next(iter(given))!r} can't be set.")
        for name in given:
            check_choice(f"{method} setting", name, known)
        return cls(**{name: _convert(f"{method}.{name}", known[name], value) for name, value in given.items()})

    @classmethod
    def search_space(cls, method: str) -> dict[str, dict[str, Any]]:
        """For each setting that may be tuned, its "choices", or its "low" and "high"."""
        space: dict[str, dict[str, Any]] = {}
        for spec in fields(cls):
            search = spec.metadata.get("search")
            name = f"{method}.{spec.name}"
            if isinstance(search, list) and search:
                space[spec.name] = {"choices": [_convert(name, spec, value) for value in search]}
            elif search is not None:
                is_pair = isinstance(search, tuple) and len(search) == 2 and type(spec.default) in (int, float)
                ends = [_convert(name, spec, end) for end in search] if is_pair else []
                if not ends or ends[0] >= ends[1]:
                    raise MccfError(f"The search of {name} must be a (low, high) pair of numbers, or a list of values.")
                space[spec.name] = {"low": ends[0], "high": ends[1]}
        return space

    def in_effect(self) -> dict[str, Any]:
        """Every setting, with the real value in place of one that only stands for a default."""
        return dict(vars(self))

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def spelled_out(settings: Mapping[str, Any]) -> str:
    """
    >>> spelled_out({"n_factors": 7, "layers": (16, 8)})
    'n_factors=7, layers=16,8'
    """
    return ", ".join(f"{name}={as_typed(value)}" for name, value in settings.items())


def as_typed(value: Any) -> str:
    """A setting's value as --set takes it."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def described(spec: Field[Any]) -> Mapping[str, Any]:
    """A field's help, bounds, choices and label, also if it was not made by `setting`."""
    return {"help": "", "least": -(2**53) + 1, "most": 2**53 - 1, "choices": (), "label": "", **spec.metadata}


def _convert(name: str, spec: Field[Any], value: Any) -> Any:
    about = described(spec)
    least = about["least"]
    most = about["most"]
    match spec.default:
        case bool():
            check_choice(f"value for {name}", str(value).lower(), _BOOLEANS)
            return _BOOLEANS[str(value).lower()]
        case str() if about["choices"]:
            by_lower_case = {choice.lower(): choice for choice in about["choices"]}
            check_choice(f"value for {name}", str(value).lower(), by_lower_case)
            return by_lower_case[str(value).lower()]
        case str():
            return str(value)
        case tuple() if all(isinstance(width, int) for width in spec.default):
            parts = value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value
            parts = list(parts) if hasattr(parts, "__iter__") else [parts]
            if len(parts) > _MOST_LAYERS:
                raise MccfError(f"{name} can have at most {_MOST_LAYERS} layers.")
            return tuple(whole_number(f"Each width in {name}", _number(part), least, most) for part in parts)
        case int():
            return whole_number(name, _number(value), least, most)
        case float():
            number = _number(value)
            if not isinstance(number, int | float) or not least <= number <= most:
                raise MccfError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")
            return float(number)
    return value


def _number(value: Any) -> Any:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return value
    return int(number) if number.is_integer() else number


def as_choices(given: Any, default: Iterable[str]) -> Any:
    """Methods or learners as a user may give them: none, one, names with commas between, or any collection.

    >>> as_choices(None, ["a"]), as_choices("b, c", ["a"]), as_choices({"mine": "b"}, ["a"])
    (['a'], ['b', 'c'], {'mine': 'b'})
    """
    if given is None:
        return list(default)
    if isinstance(given, str):
        return [name.strip() for name in given.split(",") if name.strip()]
    return given if isinstance(given, Iterable) else [given]
