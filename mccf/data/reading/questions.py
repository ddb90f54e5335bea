"""The questions that the reader asks where a file can be read in several ways. It asks them all at once."""

from dataclasses import dataclass
from typing import Any

from mccf.errors import MccfError
from mccf.messages import joined


@dataclass(frozen=True)
class Answer:
    """One way to settle a question."""

    label: str  # for a button
    options: dict[str, Any]  # keywords of `read_ratings`


@dataclass(frozen=True)
class Question:
    """A doubt about a file. A page shows a button for each answer, in place of the remedies that name options."""

    text: str  # a `Message`: the cause and its place, and then the remedies
    answers: tuple[Answer, ...] = ()
    examples: tuple[str, ...] = ()  # a line each


class Questions(MccfError):
    """The error that stops a read until these questions are answered. `source` is the file's name."""

    def __init__(self, *questions: Question, source: str = "") -> None:
        self.questions = questions
        self.source = source
        lines: list[str] = [joined([question.text, *question.examples], "\n  ") for question in questions]
        if len(lines) > 1:
            numbered = [f"{number}. " + line for number, line in enumerate(lines, 1)]
            lines = [f"There are {len(lines)} questions.", *numbered]
        opening = f"{source}: " if source else ""
        super().__init__(opening + joined(lines, "\n"))

    def __reduce__(self) -> tuple[Any, ...]:
        return MccfError, (self.message,)


def ask(text: str, *answers: Answer) -> Questions:
    """Return the error that asks one question."""
    return Questions(Question(text, answers))
