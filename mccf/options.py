"""Declare an option once, as a field of a frozen dataclass, and derive every interface from it.

A subclass of `Options` lists its fields with `option(kind, help)`. The field's `Kind` knows how such a value is
checked, typed on the command line, held in a study file and written back into a command. `cli/options.py` builds the
click options from the same declarations.

The command imports this module on starting, so it imports nothing heavy.
"""

import csv
import io
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Real
from typing import Any, Self, TypeVar

from mccf.errors import MccfError, check_choice, whole_number

Function = TypeVar("Function")
SomeKind = TypeVar("SomeKind", bound="Kind")
_DOCSTRING_WIDTH = 116


def split_commas(text: str) -> list[str]:
    """Split a list that a user typed. As in a CSV file, a part in double quotes may hold a comma.

    >>> split_commas('Poor, "Fair, I think", Good,')
    ['Poor', 'Fair, I think', 'Good']
    """
    parts: list[str] = []
    for row in csv.reader(text.splitlines(keepends=True), skipinitialspace=True):
        parts += [part.strip() for part in row if part.strip()]
    return parts


def join_commas(values: Iterable[Any]) -> str:
    """Write a list so that `split_commas` reads it back.

    >>> join_commas(["Fair, I think", 2.0, 2.5])
    '"Fair, I think",2,2.5'
    """
    row = io.StringIO()
    csv.writer(row).writerow(map(_format_value, values))
    return row.getvalue().removesuffix("\r\n")


def _format_value(value: Any) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


class Kind:
    """A kind of value. This base class is free text, and a subclass overrides what differs."""

    description = "text in quotes"  # completes "`key` must be ..."
    toml_types: tuple[type, ...] = (str,)
    toml_entry_types: tuple[type, ...] = ()  # for a list or a table; empty allows any
    metavar: str | None = "NAME"
    is_repeatable = False  # whether the flag may be given several times

    def validate(self, name: str, value: Any) -> Any:
        """Return a value from any interface in its standard form, or raise `MccfError`."""
        return value

    def parse(self, flag: str, typed: Any) -> Any:
        """Return the value of what was typed after the flag. A repeatable flag gives a tuple of texts."""
        return typed

    def format(self, value: Any) -> list[str]:
        """Return the text to type after the flag, with one entry for each use of the flag."""
        return [_format_value(value)]

    def arguments(self, flag: str, value: Any) -> list[tuple[str, str | None]]:
        """Return the flags that give this value, each with its text, or with None if it takes no text."""
        return [(flag, text) for text in self.format(value)]

    def check_toml(self, key: str, value: Any) -> None:
        """Raise `MccfError` if a study file holds a value of the wrong type."""
        entries: Iterable[Any] = ()
        if isinstance(value, dict):
            entries = value.values()
        elif isinstance(value, list):
            entries = value
        entries_fit = not self.toml_entry_types or all(type(entry) in self.toml_entry_types for entry in entries)
        if type(value) not in self.toml_types or not entries_fit:
            raise MccfError(f"`{key}` must be {self.description}, not {value!r}.")


class String(Kind):
    """Free text, such as a name."""


class File(Kind):
    """The path of a file. From Python it may also be data in memory."""

    metavar = None

    def arguments(self, flag: str, value: Any) -> list[tuple[str, str | None]]:
        placeholder = flag.removeprefix("--").upper()
        return [(flag, path_word(value, placeholder))]


@dataclass(frozen=True)
class Choice(Kind):
    """One of a few fixed words. `noun` completes "Unknown ..." in the error, and defaults to the option's name."""

    choices: Sequence[str]
    noun: str = ""
    metavar = None

    def validate(self, name: str, value: Any) -> Any:
        check_choice(self.noun or name, value, self.choices)
        return value


@dataclass(frozen=True)
class WholeNumber(Kind):
    """An integer. Without `least`, the code that uses it checks it."""

    least: int | None = None
    most: int | None = None
    description = "a whole number"
    toml_types = (int,)
    metavar = None

    def validate(self, name: str, value: Any) -> Any:
        if self.least is None:
            return value
        return whole_number(name, value, self.least, self.most)


class Number(Kind):
    """An integer or a float."""

    description = "a number"
    toml_types = (int, float)
    metavar = None

    def validate(self, name: str, value: Any) -> Any:
        if not isinstance(value, Real) or isinstance(value, bool):
            raise MccfError(f"{name} must be a number, not {value!r}.")
        return value


class Switch(Kind):
    """True or false. The command has `--name`, and also `--no-name` unless the default is False."""

    description = "true or false"
    toml_types = (bool,)
    metavar = None

    def arguments(self, flag: str, value: Any) -> list[tuple[str, str | None]]:
        return [(flag if value else negated(flag), None)]


class Names(Kind):
    """A list of names, which the command takes with commas between them."""

    description = "a name or a list of names"
    toml_types: tuple[type, ...] = (str, list)
    toml_entry_types: tuple[type, ...] = (str,)
    metavar = "A,B"

    def parse(self, flag: str, typed: Any) -> Any:
        return split_commas(typed)

    def format(self, value: Any) -> list[str]:
        return [value if isinstance(value, str) else join_commas(value)]


@dataclass(frozen=True)
class AllOrNames(Names):
    """True for all, False for none, or a list of names. The command has `--name` and `--name-for A,B`."""

    noun: str = "method"
    help_for_names: str = ""
    toml_types = (bool, str, list)

    @property
    def description(self) -> str:  # type: ignore[override]
        return f"true, false or a list of {self.noun}s"

    def arguments(self, flag: str, value: Any) -> list[tuple[str, str | None]]:
        if isinstance(value, bool):
            return [(flag, None)] if value else []
        return super().arguments(f"{flag}-for", value)


@dataclass(frozen=True)
class ByName(Kind):
    """A dict by name. The command takes `--flag NAME=VALUE` once for each entry."""

    description: str = "a table of values by name"
    toml_entry_types: tuple[type, ...] = (str,)
    toml_types = (dict,)
    metavar = "NAME=VALUE"
    is_repeatable = True

    def parse(self, flag: str, typed: Any) -> Any:
        entries = {}
        for text in typed:
            name, _, value = text.partition("=")
            if not name or not value:
                raise MccfError(f"{flag} takes {self.metavar}, not {text!r}.")
            if name in entries:
                raise MccfError(f"{flag} names {name!r} twice.")
            entries[name] = value
        return entries

    def format(self, value: Any) -> list[str]:
        return [f"{name}={_format_value(entry)}" for name, entry in value.items()]


def path_word(path: str, placeholder: str) -> str:
    """Return a path as a word of a command. The placeholder stands for data in memory, whose path is empty.

    >>> path_word("-a.csv", "DATA"), path_word("", "DATA")
    ('./-a.csv', 'DATA')
    """
    if not path:
        return placeholder
    return f"./{path}" if str(path).startswith("-") else str(path)


def negated(flag: str) -> str:
    """Return the flag that turns a switch off.

    >>> negated("--header")
    '--no-header'
    """
    return f"--no-{flag.removeprefix('--')}"


@dataclass(frozen=True)
class Option:
    """One declared option, with everything that an interface needs to offer it."""

    name: str  # the keyword in Python, and the key in a study file
    kind: Kind
    default: Any
    help: str
    label: str
    flags: tuple[str, ...]
    metavar: str | None
    doc: str
    example: str
    show_default: bool
    tags: frozenset[str]

    @property
    def flag(self) -> str:
        """The flag that messages and the repeat command use."""
        return self.flags[0]


def option(
    kind: Kind,
    help: str,
    *,
    default: Any = None,
    label: str = "",
    flags: Sequence[str] = (),
    metavar: str | None = None,
    doc: str = "",
    example: str = "",
    show_default: bool = False,
    tags: Iterable[str] = (),
) -> Any:
    """Declare a field of an `Options` class.

    Parameters
    ----------
    kind
        The kind of value.
    help
        A sentence for the command's help and for the field on a page.
    default
        The value unless one is given.
    label
        What pages call it. The default is its name, in words.
    flags
        The command's flag and then any aliases. The default is its name, with dashes.
    metavar
        What stands for the value in the command's help. The default is the kind's.
    doc
        The text for Python's `help()`, where it differs from `help`.
    example
        A value for an empty field on a page to suggest.
    show_default
        Whether the command's help shows the default.
    tags
        Groups that it belongs to, which `Options.tagged` looks up.
    """
    declaration = {
        "kind": kind,
        "help": help,
        "label": label,
        "flags": tuple(flags),
        "metavar": metavar or kind.metavar,
        "doc": doc or help,
        "example": example,
        "show_default": show_default,
        "tags": frozenset(tags),
    }
    return field(default=default, metadata={"option": declaration})


def default_flag(name: str) -> str:
    """Return the flag of an option that declares none.

    >>> default_flag("min_ratings")
    '--min-ratings'
    """
    return f"--{name.replace('_', '-')}"


def default_label(name: str) -> str:
    """Return the label of an option that declares none.

    >>> default_label("min_ratings")
    'Min ratings'
    """
    return name.replace("_", " ").capitalize()


@dataclass(frozen=True)
class Options:
    """The base of a specification: a frozen dataclass whose fields are declared with `option`.

    >>> @dataclass(frozen=True)
    ... class Lists(Options):
    ...     length: int = option(WholeNumber(least=1), "How many items a list has.", default=10)
    ...     skip: list[str] | None = option(Names(), "Items to leave out.")
    >>> Lists.command_words(Lists.of({"length": 5, "skip": ["a", "b"]}).given())
    ['--length=5', '--skip=a,b']
    """

    noun = "option"  # completes "Unknown ..." in the error for a keyword that is not declared

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            value = getattr(self, name)
            if value is not declared.default:
                object.__setattr__(self, name, declared.kind.validate(name, value))

    @classmethod
    def declared(cls) -> Mapping[str, Option]:
        """Return the options by name, in the order of their fields."""
        return _declared_options(cls)  # type: ignore[arg-type]

    @classmethod
    def tagged(cls, tag: str) -> dict[str, Option]:
        """Return the options that have this tag, by name."""
        return {name: declared for name, declared in cls.declared().items() if tag in declared.tags}

    @classmethod
    def of_kind(cls, kind: type[SomeKind]) -> dict[str, SomeKind]:
        """Return the kind of each option whose kind is of this class, by name."""
        return {name: declared.kind for name, declared in cls.declared().items() if isinstance(declared.kind, kind)}

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options from a user's keywords, refusing any that is not declared."""
        for name in keywords:
            check_choice(cls.noun, name, cls.declared())
        return cls(**keywords)

    @classmethod
    def among(cls, values: Mapping[str, Any]) -> Self:
        """Build the options from those that stand among other values, such as a function's arguments."""
        return cls(**{name: values[name] for name in cls.declared() if name in values})

    def given(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as `of` takes them."""
        given = {}
        for name, declared in self.declared().items():
            value = getattr(self, name)
            is_default = value is None or (declared.default is not None and value == declared.default)
            if not is_default:
                given[name] = value
        return given

    @classmethod
    def toml_keys(cls) -> dict[str, Kind]:
        """Return the keys of a study file, each with the kind whose `check_toml` checks its value."""
        return {name: declared.kind for name, declared in cls.declared().items()}

    @classmethod
    def command_words(cls, values: Mapping[str, Any], joined: bool = True) -> list[str]:
        """Return the words that give these values to the command, as `--flag=text` or else as `--flag text`.

        Only the joined form is safe for users' text, which may start with a dash.
        """
        words = []
        for name, value in values.items():
            declared = cls.declared()[name]
            for flag, text in declared.kind.arguments(declared.flag, value):
                if text is None:
                    words.append(flag)
                elif joined:
                    words.append(f"{flag}={text}")
                else:
                    words += [flag, text]
        return words

    @classmethod
    def parameter_docs(cls) -> str:
        """Return the options as entries of a docstring's "Parameters" section, without its indentation."""
        lines = []
        for name, declared in cls.declared().items():
            lines.append(name)
            doc = declared.doc
            if isinstance(declared.kind, Choice):
                choices = ", ".join(f'"{choice}"' for choice in declared.kind.choices)
                doc += f" One of {choices}."
            lines += textwrap.wrap(doc, _DOCSTRING_WIDTH, initial_indent="    ", subsequent_indent="    ")
        return "\n".join(lines)

    @classmethod
    def document(cls, function: Function) -> Function:
        """Decorate a function, to list the options in place of the line `{options}` in its docstring."""
        lines = []
        for line in (function.__doc__ or "").splitlines():
            if line.strip() == "{options}":
                indent = line.removesuffix("{options}")
                lines.append(textwrap.indent(cls.parameter_docs(), indent))
            else:
                lines.append(line)
        function.__doc__ = "\n".join(lines)
        return function


@cache
def _declared_options(spec: Any) -> dict[str, Option]:
    declared = {}
    for spec_field in fields(spec):
        if "option" not in spec_field.metadata:
            continue
        name = spec_field.name
        declaration = dict(spec_field.metadata["option"])
        declaration["label"] = declaration["label"] or default_label(name)
        declaration["flags"] = declaration["flags"] or (default_flag(name),)
        declared[name] = Option(name=name, default=spec_field.default, **declaration)
    return declared
