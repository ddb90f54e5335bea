"""A method's settings are one frozen dataclass. The page's form, --set and the cache key derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from typing import Any, Self

from mccf.errors import MccfError, check_choice, whole_number

_MOST_LAYERS = 20
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def setting(
    default: Any, help: str, least: float = 0, most: float = 10**9, choices: Sequence[str] = (), label: str = ""
) -> Any:
    """A field whose type is its default's: bool, int, float, str or a tuple of layer widths.

    `label` is for the page, where the name doesn't read as words.
    """
    return field(
        default=default, metadata={"help": help, "least": least, "most": most, "choices": choices, "label": label}
    )


@dataclass(frozen=True)
class Settings:
    @classmethod
    def parse(cls, method: str, given: Mapping[str, Any]) -> Self:
        """Check the values, which may be given as text, and give each its field's type."""
        known = {spec.name: spec for spec in fields(cls)}
        if given and not known:
            raise MccfError(f"{method} has no settings, so {next(iter(given))!r} can't be set.")
        for name in given:
            check_choice(f"{method} setting", name, known)
        return cls(**{name: _convert(f"{method}.{name}", known[name], value) for name, value in given.items()})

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
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value).lower()


def _convert(name: str, spec: Field[Any], value: Any) -> Any:
    if not spec.metadata:
        return value
    least = spec.metadata["least"]
    most = spec.metadata["most"]
    match spec.default:
        case bool():
            check_choice(f"value for {name}", str(value).lower(), _BOOLEANS)
            return _BOOLEANS[str(value).lower()]
        case str():
            check_choice(f"value for {name}", str(value).lower(), spec.metadata["choices"])
            return str(value).lower()
        case tuple():
            parts = value.strip("()[] ").replace(",", " ").split() if isinstance(value, str) else value
            parts = list(parts) if hasattr(parts, "__iter__") else [parts]
            if len(parts) > _MOST_LAYERS:
                raise MccfError(f"{name} can have at most {_MOST_LAYERS} layers.")
            return tuple(whole_number(f"Each width in {name}", _number(part), least, most) for part in parts)
        case int():
            return whole_number(name, _number(value), least, most)
    number = _number(value)
    if not isinstance(number, int | float) or not least <= number <= most:
        raise MccfError(f"{name} must be a number from {least:g} to {most:g}, not {value!r}.")
    return float(number)


def _number(value: Any) -> Any:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return value
    return int(number) if number.is_integer() else number
