"""Where a file can be read in several ways, the reader asks. It asks everything at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mccf.errors import MccfError


@dataclass(frozen=True)
class Answer:
    label: str  # for a button
    options: dict[str, Any]  # keywords of `read_ratings`


@dataclass(frozen=True)
class Question:
    text: str  # the cause, the place and the ways on
    answers: tuple[Answer, ...] = ()


class Questions(MccfError):
    """The read has stopped until these are answered."""

    def __init__(self, *questions: Question, source: str = "") -> None:
        self.questions = questions
        self.source = source
        texts = [question.text for question in questions]
        if len(texts) > 1:
            texts = [
                f"There are {len(texts)} questions.",
                *(f"{number}. {text}" for number, text in enumerate(texts, 1)),
            ]
        super().__init__((f"{source}: " if source else "") + "\n".join(texts))

    def __reduce__(self) -> tuple[Any, ...]:
        return MccfError, (str(self),)


def ask(text: str, *answers: Answer) -> Questions:
    return Questions(Question(text, answers))


def answered(options: Mapping[str, Any], answer: Answer) -> dict[str, Any]:
    """The options with an answer added to what they already say.

    >>> answered({"missing": ["-1"], "scale": [1, 5]}, Answer("", {"missing": ["0"], "scale": {"tv": [0, 5]}}))
    {'missing': ['-1', '0'], 'scale': {'': [1, 5], 'tv': [0, 5]}}
    """
    merged = dict(options)
    for name, value in answer.options.items():
        earlier = merged.get(name)
        if earlier is None:
            merged[name] = value
        elif name == "scale":
            merged[name] = _by_column(earlier) | _by_column(value)
        elif isinstance(value, list) and name != "levels":
            merged[name] = list(dict.fromkeys([*earlier, *value]))
        else:
            merged[name] = value
    return merged


def _by_column(scale: Any) -> dict[str, Any]:
    return dict(scale) if isinstance(scale, Mapping) else {"": scale}
