"""The error that users see, and the checks that many inputs share."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral

from mccf.messages import Message, message_of


class MccfError(ValueError):
    """A problem that the user can fix. The message names the cause.

    It is a `ValueError`.

    Parameters
    ----------
    cause
        What is wrong, and where.
    *remedies
        What the user can do about it, in a sentence each.

    Examples
    --------
    >>> import mccf
    >>> try:
    ...     mccf.make_model("sdv")
    ... except mccf.MccfError as error:
    ...     print(str(error).split(".")[0])
    Unknown method 'sdv'
    """

    def __init__(self, cause: str = "", *remedies: str) -> None:
        super().__init__(Message(cause, *remedies))

    @property
    def message(self) -> str:
        """The message with its parts, which the command and the pages put into their own words."""
        return message_of(self)


class NotFittedError(MccfError):
    """A model was asked for an answer before it had learned."""


class NoOverallRating(MccfError):
    """The work needs an overall rating, and the data has none."""


def listing(names: Iterable[object], most: int = 30) -> str:
    """Quote names for a message, and only count those past `most`."""
    texts = [repr(str(name)[:60]) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, and suggest the nearest."""
    if not isinstance(value, str) or value not in choices:
        near = get_close_matches(str(value).casefold(), choices, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise MccfError("Unknown " + what + f" {value!r}.{hint}", f"Choose from: {', '.join(choices)}.")


def check_by_name(what: str, value: object, example: str) -> None:
    """Refuse anything but a dict whose keys are names."""
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise MccfError(what + f" must be a dict by name, as in {example}.")


def whole_number(what: str, value: object, least: int, most: int | None = None) -> int:
    """Return the value as an int, or refuse one that is no whole number within the bounds."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise MccfError(what + f" must be a whole number {bounds}, not {value!r}.")


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a count with its noun.

    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"1 {noun}" if number == 1 else f"{number:,} {plural or noun + 's'}"
