"""Short labels for long questions."""

import re
import textwrap
from collections import Counter
from weakref import WeakKeyDictionary

from mccf.data.reading.table import Column, TextTable

_LONGEST_HEADING = 40  # that stays as it is
_LONGEST_LABEL = 50
_NUMBERING = re.compile(r"^[A-Za-z]{0,2}\d+[a-z]?([-._]\d+)*\s*[-.):–]?\s+|^\d+(-\d+)?\.|^[.…\s]+")
_GRID_ROW = re.compile(r"(?P<question>.+?)\s*(?:\[(?P<bracketed>.+)\]|\((?P<round>[^()]+)\)| - (?P<dashed>.+))$")
_OPENING = re.compile(
    r"^(on a scale [^,]*, |thinking about [^,]*, )?(please )?"
    r"(how (would|do) you rate|how (satisfied|happy) (are|were) you with"
    r"|what (did|do) you think (of|about)|how (was|were)"
    r"|what is your (opinion (of|about|on)|(level of )?satisfaction with|experience with)|are you satisfied with|rate)"
    r"( (the|our|your))? ",
    re.IGNORECASE,
)
_NET_PROMOTER = re.compile(r"(on a scale .*)?how likely .* recommend (?!.* - )", re.IGNORECASE)
_labels_by_table: WeakKeyDictionary[TextTable, dict[Column, str]] = WeakKeyDictionary()


def short_labels(table: TextTable) -> dict[Column, str]:
    """Return a label for each column: its name if that is short, and otherwise the telling part of its question."""
    if table not in _labels_by_table:
        _labels_by_table[table] = _find_labels(table.columns)
    return _labels_by_table[table]


def _find_labels(columns: list[Column]) -> dict[Column, str]:
    questions = {column: " ".join((column.question or column.name).split()) for column in columns}
    rows = {column: _GRID_ROW.match(question) for column, question in questions.items()}
    grid_sizes = Counter(row["question"] for row in rows.values() if row)
    long_grids = {row["question"] for row in rows.values() if row and len(row.string) > _LONGEST_HEADING}

    labels = {}
    for column, question in questions.items():
        row = rows[column]
        if row and row["question"] in long_grids and (grid_sizes[row["question"]] > 1 or row["bracketed"]):
            labels[column] = _shortened(row["bracketed"] or row["round"] or row["dashed"])
        elif column.question or len(question) > _LONGEST_HEADING:
            labels[column] = _shortened(question)
        else:
            labels[column] = column.name
    return _told_apart(labels, questions)


def _shortened(question: str) -> str:
    """
    >>> _shortened("7a. How would you rate the cost of housing?"), _shortened("X6 - Product Quality")
    ('Cost of housing', 'Product Quality')
    """
    text = _NUMBERING.sub("", question) or question
    if _NET_PROMOTER.match(text):
        return "Likelihood to recommend"
    subject = _OPENING.sub("", text)
    text = subject.rstrip(" ?*:.") if subject != text else text.rstrip(" *:.")
    if len(text) > _LONGEST_LABEL:
        text = re.sub(r"\s*\([^()]*\)", "", text) or text
    if len(text) > _LONGEST_LABEL:
        at_a_space = textwrap.shorten(text, _LONGEST_LABEL, placeholder="…")
        text = at_a_space if len(at_a_space) > _LONGEST_LABEL / 2 else text[: _LONGEST_LABEL - 1] + "…"
    return text[:1].upper() + text[1:] or question


def _told_apart(labels: dict[Column, str], questions: dict[Column, str]) -> dict[Column, str]:
    """Return the labels such that no two are alike: by where their questions part, or else by the columns' names."""
    for alike in _groups_of_alike(labels):
        word_lists = [_NUMBERING.sub("", questions[column]).split() for column in alike]
        differing = (place for place, words in enumerate(zip(*word_lists, strict=False)) if len(set(words)) > 1)
        n_shared = next(differing, 0)
        for column, words in zip(alike, word_lists, strict=True):
            if labels[column].endswith("…") and n_shared:
                labels[column] = "…" + textwrap.shorten(" ".join(words[n_shared:]), _LONGEST_LABEL, placeholder="…")
    for alike in _groups_of_alike(labels):
        for column in alike:
            has_a_code = column.question and len(column.name) <= _LONGEST_HEADING
            labels[column] = f"{labels[column]} ({column.name})" if has_a_code else column.name
    return labels


def _groups_of_alike(labels: dict[Column, str]) -> list[list[Column]]:
    groups: dict[str, list[Column]] = {}
    for column, label in labels.items():
        groups.setdefault(label.casefold(), []).append(column)
    return [group for group in groups.values() if len(group) > 1]
