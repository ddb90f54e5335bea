"""The error that users see, and the checks that many inputs share."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from numbers import Integral


class MccfError(ValueError):
    """A problem that the user can fix. The message names the cause.

    A message writes an option as `name=`. The command and the pages put their own word in its place.
    It is a `ValueError`, and its one parameter is the message.

    Examples
    --------
    >>> import mccf
    >>> try:
    ...     mccf.make_model("sdv")
    ... except mccf.MccfError as error:
    ...     print(str(error).split(".")[0])
    Unknown method 'sdv'
    """


class NotFittedError(MccfError):
    """A model was asked for an answer before it had learned."""


class NoOverallRating(MccfError):
    """The work needs an overall rating. `lack` says so without the way on, for which the pages have their own words."""

    def __init__(self, message: str, lack: str = "") -> None:
        super().__init__(message)
        self.lack = lack


def listing(names: Iterable[object], most: int = 30) -> str:
    texts = [repr(str(name)[:60]) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        near = get_close_matches(str(value).casefold(), choices, n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise MccfError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def check_by_name(what: str, value: object, example: str) -> None:
    if not isinstance(value, Mapping) or not all(isinstance(name, str) for name in value):
        raise MccfError(f"{what} must be a dict by name, as in {example}.")


def whole_number(what: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= least and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise MccfError(f"{what} must be a whole number {bounds}, not {value!r}.")


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"
