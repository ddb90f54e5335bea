"""Find the column names in a file's first rows: one header row, a survey tool's several, or none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeAlias

from mccf.data.ids import as_text
from mccf.data.reading.headings import name_strength, words
from mccf.data.reading.limits import check_shape
from mccf.data.reading.table import TextTable, is_filled, is_number, is_word, usual_width
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text

HEADER_SEARCH_ROWS = 100
_Rows: TypeAlias = list[list[str]]

_RECBOLE_FIELD = re.compile(r"(.+):(token|float|token_seq|float_seq)")
_QUALTRICS_CODE = re.compile(r"(Q|QID|V)\d+([._#]\w+)*", re.IGNORECASE)
_QUALTRICS_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_QUALTRICS_FIELDS = {"startdate", "enddate", "responseid", "recordeddate", "ipaddress"}
_QUALTRICS_SUFFIX = " - Selected Choice"
_SURVEYMONKEY_FILLERS = {"Response", "Open-Ended Response"}
_SURVEYMONKEY_FIELDS = {"respondentid", "collectorid"}
_TIMESTAMP = re.compile(r"\d{8,}(\.\d+)?|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?")
_AMAZON_PRODUCT = re.compile(r"B[0-9A-Z]{9}|\d{9}[\dX]")
_AMAZON_REVIEWER = re.compile(r"A[0-9A-Z]{8,}")


@dataclass(frozen=True)
class Header:
    """A file's column names, and where its data starts."""

    names: list[str]
    end: int  # how many rows come before the data
    notes: list[str] = field(default_factory=list)
    first_row: list[str] = field(default_factory=list)  # where the names come from more than that

    def applied(self, table: TextTable) -> TextTable:
        """Return the table with this header's notes, and with RecBole's name:type headings taken apart."""
        columns = []
        first_headings = dict(zip(self.names, self.first_row, strict=False))
        for column in table.columns:
            column = replace(column, first_heading=first_headings.get(column.name))
            typed = _RECBOLE_FIELD.fullmatch(column.name)
            columns.append(replace(column, name=typed[1], declared=typed[2]) if typed else column)
        return replace(table, columns=columns, notes=table.notes + self.notes)


def bare_name(heading: str) -> str:
    """Return a heading without RecBole's type."""
    typed = _RECBOLE_FIELD.fullmatch(heading)
    return typed[1] if typed else heading


def find_header(head: Sequence[Sequence[str]], has_header: bool | None = None) -> Header:
    """Find the header among `head`, the file's first rows. `has_header` is the user's word, if any."""
    width = usual_width(head)
    if not width:
        raise MccfError("It is empty.")
    check_shape(columns=max(map(len, head)))
    positions = [position for position, row in enumerate(head) if is_filled(row)]
    rows = [list(map(as_text, head[position])) for position in positions]
    padded = [row + [""] * (width - len(row)) for row in rows]
    if has_header is False:
        return Header(_names_by_shape(padded), 0, first_row=[""] * width)

    header_row = _wordiest_row(rows, width)
    # The upper of two tiers has gaps, so a row below it may have more words.
    for upper in range(min(header_row + 1, len(rows) - 1)):
        if _has_two_tiers(padded[upper:]):
            return Header(_names_from_tiers(padded[upper:]), positions[upper + 1] + 1, first_row=padded[upper])
    if has_header is None and _is_counting(rows[0]):
        return _guessed_header(padded[1:] or padded, positions[0] + 1)
    if _starts_with_data(padded, header_row):
        if has_header is None:
            return _guessed_header(padded, 0)
        header_row = 0

    headings = rows[header_row]
    first_row = []
    last_row = header_row
    if _has_question_row(padded[header_row:]):
        first_row = padded[header_row]
        headings = _names_from_questions(padded[header_row], padded[header_row + 1])
        last_row += 1
    if last_row + 1 < len(rows) and _holds_import_ids(rows[last_row + 1]):
        last_row += 1
    return Header(headings, positions[last_row] + 1, first_row=first_row)


def _wordiest_row(rows: _Rows, width: int) -> int:
    """Return the likeliest header: a title has fewer words than it, and data rows hold numbers."""
    scores = [(sum(map(is_word, row[:width])), len(row) == width) for row in rows]
    return scores.index(max(scores))


def _guessed_header(rows: _Rows, end: int) -> Header:
    headings = _names_by_shape(rows)
    note = Message(
        f"It has no header row, so its columns were called {listing(filter(None, headings), most=5)}.",
        Text("If they hold something else, give {user}, {item} or {overall}, or add a header."),
    )
    return Header(headings, end, [note], first_row=[""] * len(headings))


def _is_counting(row: list[str]) -> bool:
    """Tell whether a row is 0, 1, 2 and so on, as pandas heads unnamed columns.

    A rating of 2 by user 0 for item 1 looks the same, so three cells are too few.
    """
    return len(row) > 3 and row == [str(position) for position in range(len(row))]


def _numeric_positions(rows: _Rows) -> list[int]:
    """Return the positions of the columns that hold mostly numbers."""
    positions = []
    for position, cells in enumerate(zip(*rows, strict=False)):
        if sum(map(is_number, cells)) > 2 * sum(map(is_word, cells)):
            positions.append(position)
    return positions


def _starts_with_data(rows: _Rows, wordiest: int) -> bool:
    """Tell whether the first row is data already, so that there is no header."""
    short_cells = [cell for cell in rows[wordiest] if len(cell.split()) <= 3]
    if any(map(_names_a_key_column, short_cells)):
        return False
    numeric = _numeric_positions(rows)

    def is_data(row: list[str]) -> bool:
        cells = [row[position] for position in numeric]
        return sum(map(is_number, cells)) > sum(map(is_word, cells))

    if not is_data(rows[0]):
        return False
    # A typo among the numbers makes its row the wordiest.
    is_a_typo = wordiest > 1 and all(map(is_data, rows[:wordiest]))
    return is_data(rows[wordiest]) or is_a_typo


def _names_a_key_column(cell: str) -> bool:
    has_digits = any(character.isdigit() for character in cell)  # as "user12" has
    return not has_digits and any(name_strength(role, cell) for role in ("user", "item", "overall"))


def _names_by_shape(rows: _Rows) -> list[str]:
    """Name the columns of a file with no header: by a usual layout if it has one, or else by number."""
    columns = list(zip(*rows, strict=False))
    filled = [position for position, cells in enumerate(columns) if any(cells)]
    usual_names = _usual_names([columns[position] for position in filled])
    if not usual_names:
        return [f"column {position + 1}" for position in range(len(columns))]
    by_position = dict(zip(filled, usual_names, strict=False))
    return [by_position.get(position, "") for position in range(len(columns))]


def _usual_names(columns: list[tuple[str, ...]]) -> list[str]:
    """Return the names of MovieLens' and Surprise's layout, if the columns fit it."""
    if len(columns) not in (3, 4):
        return []
    first, second, ratings, *times = columns
    numbers = [float(cell.replace(",", ".")) for cell in ratings if is_number(cell)]
    has_ratings = 2 * len(numbers) > len(ratings) and max(map(abs, numbers)) <= 100
    has_times = all(_TIMESTAMP.fullmatch(cell) for cell in chain(*times) if cell)
    # Columns of answers would repeat their pairs, as ids seldom do.
    has_ids = len(set(zip(first, second, strict=True))) >= 0.8 * len(first)
    if not (has_ratings and has_times and has_ids):
        return []
    # Some of Amazon's files put the product first.
    if all(map(_AMAZON_PRODUCT.fullmatch, first)) and any(map(_AMAZON_REVIEWER.fullmatch, second)):
        return ["item", "user", "rating", "timestamp"]
    return ["user", "item", "rating", "timestamp"]


def _joined_words(cell: str) -> str:
    return "".join(words(cell))


def _holds_import_ids(row: list[str]) -> bool:
    return any(map(_QUALTRICS_IMPORT_ID.match, row))


def _has_question_row(rows: _Rows) -> bool:
    """Tell whether the first row has codes and the second their questions, as in Qualtrics' exports."""
    if len(rows) < 2 or _holds_import_ids(rows[1]):
        return False
    codes, questions, *below = rows
    if below and _holds_import_ids(below[0]):
        return True
    if codes == questions or any(map(is_number, questions)):
        return False
    if _QUALTRICS_FIELDS.intersection(map(_joined_words, questions)):
        return True
    numeric = _numeric_positions(below)
    is_coded = sum(bool(_QUALTRICS_CODE.fullmatch(code)) for code in codes) > 1
    return is_coded and len(numeric) > 1 and all(is_word(questions[position]) for position in numeric)


def _names_from_questions(codes: list[str], questions: list[str]) -> list[str]:
    texts = [" ".join(question.split()).removesuffix(_QUALTRICS_SUFFIX) for question in questions]
    uses = Counter(texts)
    headings = []
    for code, text in zip(codes, texts, strict=False):
        if not text:
            headings.append(code)
        elif uses[text] > 1:
            headings.append(f"{text} ({code})")
        else:
            headings.append(text)
    return headings


def _has_two_tiers(rows: _Rows) -> bool:
    """Tell whether the first row has questions and the second their parts, as in SurveyMonkey's exports."""
    upper, lower, *below = rows
    if not upper[0] or lower[0]:
        return False
    if sum(map(is_word, upper)) < 2 or any(map(is_number, upper)):
        return False
    if _SURVEYMONKEY_FILLERS.intersection(lower):
        return True
    parts = [part for question, part in zip(upper, lower, strict=False) if part and not question]
    if _joined_words(upper[0]) in _SURVEYMONKEY_FIELDS:
        return bool(parts) and any(map(is_word, parts))
    # A title over a header has no column of its own, and here the first column has no other name.
    first = upper[0]
    names_an_id = name_strength("user", first) or name_strength("item", first) or _joined_words(first) == "id"
    return bool(parts and below and names_an_id) and not any(map(is_number, lower))


def _names_from_tiers(rows: _Rows) -> list[str]:
    """Name the columns under two tiers. A grid's part names its column, unless it is repeated or a box to tick."""
    upper, lower, *below = rows
    uses = Counter([*upper, *lower])
    headings = []
    question = ""
    for position, (above, part) in enumerate(zip(upper, lower, strict=False)):
        question = " ".join(above.split()) or question
        is_in_grid = not above or upper[position + 1 : position + 2] == [""]
        is_tick_box = any(row[position] == part for row in below)
        if not part:
            headings.append(question if above else "")
        elif part in _SURVEYMONKEY_FILLERS:
            headings.append(question)
        elif is_in_grid and uses[part] == 1 and is_word(part) and not is_tick_box:
            headings.append(part)
        else:
            headings.append(f"{question} - {part}")
    return headings
