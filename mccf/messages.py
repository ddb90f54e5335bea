"""Messages that each interface puts into its own words.

Python has keywords, the command has flags, and a page has labelled fields, or no field at all. So a message keeps its
options, its methods' names and its remedies as parts, and an interface words those with `worded`. Users' text only ever
goes in as a value, and so is never mistaken for an option.

A message is also a string, in Python's words. An f-string or `str.join` would keep only that string, so combine
messages with `+`, `joined`, or another `Text`.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from string import Formatter
from typing import Any, Self, TypeAlias

_FORMATTER = Formatter()


@dataclass(frozen=True)
class _Option:
    keyword: str


@dataclass(frozen=True)
class _Method:
    name: str


@dataclass(frozen=True)
class _Remedy:
    parts: tuple["_Part", ...]


_Part: TypeAlias = str | _Option | _Method | _Remedy


def as_keyword(option: str) -> str:
    """Word an option as Python's messages do."""
    return f"`{option}=`"


class Text(str):
    """A template with its values. A placeholder that gets no value names an option.

    >>> text = Text("Name {column!r} in {criteria}.", column="{food}")
    >>> print(text)
    Name '{food}' in `criteria=`.
    >>> worded(text, option=lambda keyword: f"--{keyword}")
    "Name '{food}' in --criteria."
    """

    parts: tuple[_Part, ...]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        parts: list[_Part] = []
        for literal, name, format_spec, conversion in _FORMATTER.parse(template):
            parts.append(literal)
            if name is None:
                continue
            if name not in values:
                parts.append(_Option(name))
            elif isinstance(values[name], Text):
                parts += values[name].parts
            else:
                value = _FORMATTER.convert_field(values[name], conversion)
                parts.append(format(value, format_spec or ""))
        return _of_parts(cls, parts)

    def __add__(self, other: str) -> "Text":
        return joined([self, other], "")

    def __radd__(self, other: str) -> "Text":
        return joined([other, self], "")

    def __reduce__(self) -> tuple[Any, ...]:
        return _of_parts, (type(self), self.parts)


class Message(Text):
    """A cause, and then its remedies. An interface leaves out a remedy whose options it doesn't offer.

    Plain strings stay as they are. Use a `Text` for one that names an option.

    >>> message = Message("Line 4 has 0.", "Correct it.", Text("If it means unrated, list it in {missing}."))
    >>> print(message)
    Line 4 has 0. Correct it. If it means unrated, list it in `missing=`.
    >>> worded(message, offered=["scale"])
    'Line 4 has 0. Correct it.'
    """

    def __new__(cls, cause: str, /, *remedies: str, separator: str = " ") -> Self:
        groups = [_Remedy((separator, *_parts_of(remedy))) for remedy in remedies if remedy]
        return _of_parts(cls, [*_parts_of(cause), *groups])


def option_name(keyword: str) -> Text:
    """Name an option whose keyword is known only at run time, as a value for a `Text`."""
    return _of_parts(Text, [_Option(keyword)])


def method_name(name: str) -> Text:
    """Name a method, as a value for a `Text`. The pages show its label instead."""
    return _of_parts(Text, [_Method(name)])


def joined(texts: Iterable[str], separator: str = " ") -> Text:
    """Join texts as `str.join` does, but keep their parts."""
    parts: list[_Part] = []
    for position, text in enumerate(texts):
        if position:
            parts.append(separator)
        parts += _parts_of(text)
    return _of_parts(Text, parts)


def message_of(problem: object) -> str:
    """Return an error's message with its parts, or anything else as a string."""
    if isinstance(problem, BaseException) and len(problem.args) == 1 and isinstance(problem.args[0], Text):
        return problem.args[0]
    return problem if isinstance(problem, str) else str(problem)


def worded(
    message: object,
    option: Callable[[str], str] = as_keyword,
    method: Callable[[str], str] = str,
    offered: Collection[str] | None = None,
) -> str:
    """Put a message or an error into an interface's words.

    With `offered`, a remedy that names any other option is left out.
    """
    return _worded_parts(_parts_of(message_of(message)), option, method, offered)


def options_in(message: object) -> set[str]:
    """Return the keywords of the options that a message or an error names."""
    return _options_among(_parts_of(message_of(message)))


def keeping_remedies(message: object, offered: Collection[str]) -> Text:
    """Return the message without the remedies that name other options than these."""
    parts = _parts_of(message_of(message))
    return _of_parts(Text, [part for part in parts if _is_offered(part, offered)])


def to_json(message: str) -> str | list[Any]:
    """Return a message as plain values, from which `from_json` makes it again.

    >>> message = Message("It failed.", Text("Lower {k}."))
    >>> worded(from_json(to_json(message)), option=str.upper), to_json("It failed.")
    ('It failed. Lower K.', 'It failed.')
    """
    parts = _parts_of(message)
    if all(isinstance(part, str) for part in parts):
        return str(message)
    return [_part_to_json(part) for part in parts]


def from_json(stored: str | list[Any]) -> str:
    if isinstance(stored, str):
        return stored
    return _of_parts(Text, [_part_from_json(part) for part in stored])


def _of_parts(kind: type[Text], parts: Iterable[_Part]) -> Any:
    parts = tuple(part for part in parts if part != "")
    text = str.__new__(kind, _worded_parts(parts, as_keyword, str, None))
    text.parts = parts
    return text


def _parts_of(text: str) -> tuple[_Part, ...]:
    return text.parts if isinstance(text, Text) else (text,)


def _worded_parts(
    parts: Iterable[_Part], option: Callable[[str], str], method: Callable[[str], str], offered: Collection[str] | None
) -> str:
    words = []
    for part in parts:
        match part:
            case _Option(keyword):
                words.append(option(keyword))
            case _Method(name):
                words.append(method(name))
            case _Remedy(inner):
                if offered is None or _is_offered(part, offered):
                    words.append(_worded_parts(inner, option, method, offered))
            case _:
                words.append(part)
    return "".join(words)


def _is_offered(part: _Part, offered: Collection[str]) -> bool:
    return not isinstance(part, _Remedy) or _options_among(part.parts) <= set(offered)


def _options_among(parts: Iterable[_Part]) -> set[str]:
    keywords = set()
    for part in parts:
        if isinstance(part, _Option):
            keywords.add(part.keyword)
        elif isinstance(part, _Remedy):
            keywords |= _options_among(part.parts)
    return keywords


def _part_to_json(part: _Part) -> str | dict[str, Any]:
    match part:
        case _Option(keyword):
            return {"option": keyword}
        case _Method(name):
            return {"method": name}
        case _Remedy(inner):
            return {"remedy": [_part_to_json(piece) for piece in inner]}
    return part


def _part_from_json(stored: str | dict[str, Any]) -> _Part:
    match stored:
        case {"option": keyword}:
            return _Option(keyword)
        case {"method": name}:
            return _Method(name)
        case {"remedy": inner}:
            return _Remedy(tuple(_part_from_json(piece) for piece in inner))
    return str(stored)
