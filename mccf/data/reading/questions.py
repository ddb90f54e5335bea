"""Where a file can be read in several ways, the reader asks. It asks everything at once."""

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
    examples: tuple[str, ...] = ()  # a line each


class Questions(MccfError):
    """The read has stopped until these are answered."""

    def __init__(self, *questions: Question, source: str = "") -> None:
        self.questions = questions
        self.source = source
        texts = ["\n  ".join([question.text, *question.examples]) for question in questions]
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
