"""Choose the table that holds the ratings, and give it a row for each response.

A workbook may also have a key sheet, which explains the responses: a key to worded answers, or a list of the questions.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from mccf.data.reading.files import Source, open_tables
from mccf.data.reading.footers import without_footer
from mccf.data.reading.headings import name_strength, words
from mccf.data.reading.layout import tidied
from mccf.data.reading.long_format import pivot_if_long
from mccf.data.reading.options import ReadOptions
from mccf.data.reading.questions import Answer, ask
from mccf.data.reading.table import Column, TextTable
from mccf.errors import MccfError, listing
from mccf.messages import Message, Text

_MOST_KEY_ROWS = 500
_MOST_KEY_COLUMNS = 8
_MOST_LEVELS = 11
_KEY_WORDS = {"key", "legend", "codebook", "codes", "coding", "dictionary", "lookup", "labels", "variables"}
_KEY_WORDS |= {"readme", "instructions", "metadata"}
_SCALE_WORDS = {"rating", "ratings", "score", "scores", "scale", "stars", "points", "likert"}


def open_table(source: Source, options: ReadOptions | None = None) -> TextTable:
    """Open a file, and return the table that holds its ratings."""
    options = options or ReadOptions()
    return choose_sheet(open_sheets(source, options), options)


def open_sheets(source: Source, options: ReadOptions) -> dict[str, TextTable]:
    """Open a file, and return all its tables by name. Only the options tagged PARSING bear on this step."""
    header = options.given_or_remembered("header")
    usual_encoding = options.given_or_remembered("encoding")
    return open_tables(source, options.encoding, header, options.sheet, usual_encoding)


def choose_sheet(tables: dict[str, TextTable], options: ReadOptions) -> TextTable:
    """Return the table of ratings, without a footer, pivoted if it is long, and with the levels of any key sheet."""
    chosen = _find_sheet(tables, options) if options.sheet is None else _named_sheet(tables, str(options.sheet))
    table = without_footer(tidied(tables[chosen]))
    table = pivot_if_long(table, _with_remembered_overall(options, table))
    levels: dict[str, list[str]] = {}
    for sheet, other in tables.items():
        if sheet != chosen:
            levels |= _key_levels(sheet, other, table)
    notes = table.notes
    if options.given_or_remembered("sheet") is None and len(tables) > 1:
        notes = [*notes, Message(f"Read the sheet {chosen!r}.", Text("For another, give {sheet}."))]
    return replace(table, levels=levels, notes=notes)


def _with_remembered_overall(options: ReadOptions, table: TextTable) -> ReadOptions:
    """Name the recipe's overall column in the options, since that stops a long table from being pivoted."""
    if options.overall is not None or options.remembered is None:
        return options
    for heading, recipe in options.remembered.for_headings(table.headings).items():
        if recipe.role == "overall":
            return replace(options, overall=heading)
    return options


def _named_sheet(tables: dict[str, TextTable], name: str) -> str:
    for sheet in tables:
        if sheet.casefold() == name.casefold():
            return sheet
    sheets = "It has no sheets." if "" in tables else f"Its sheets with data are {listing(tables)}."
    raise MccfError(Text("{sheet} names {name!r}.", name=name), sheets)


def _find_sheet(tables: dict[str, TextTable], options: ReadOptions) -> str:
    """Return the name of the one sheet that could hold the ratings, or else ask which it is."""
    if len(tables) == 1:
        return next(iter(tables))
    remembered = options.given_or_remembered("sheet")
    if remembered in tables:
        return remembered
    data_sheets = [sheet for sheet in tables if not _is_key_sheet(sheet, tables)]
    rated_sheets = [sheet for sheet in data_sheets if _has_overall(tables[sheet], options)]
    sheets = rated_sheets or data_sheets or list(tables)
    sizes = {sheet: len(tables[sheet]) * len(tables[sheet].columns) for sheet in sheets}
    largest, *others = sorted(sheets, key=lambda sheet: -sizes[sheet])
    # A far smaller sheet with other columns is a summary. One with the same columns is more of the data.
    if all(
        5 * sizes[other] <= sizes[largest] and tables[other].headings != tables[largest].headings for other in others
    ):
        return largest
    cause = f"Any of the sheets {listing(sheets)} could hold the ratings."
    answers = [Answer(sheet, {"sheet": sheet}) for sheet in sheets]
    raise ask(Message(cause, Text("Choose one with {sheet}.")), *answers)


def _has_overall(table: TextTable, options: ReadOptions) -> bool:
    if options.overall is None:
        return bool(len(table) and _has_heading_for(table, "overall"))
    return str(options.overall).casefold() in map(str.casefold, table.headings)


def _is_key_sheet(sheet: str, tables: dict[str, TextTable]) -> bool:
    table = tables[sheet]
    if not _is_small(table):
        return False
    holds_ratings = _has_heading_for(table, "item") and _has_heading_for(table, "overall")
    if _KEY_WORDS.intersection(words(sheet)) and not holds_ratings:
        return True
    others = [other for other in tables.values() if other is not table]
    return any(_key_levels(sheet, table, other) or _lists_columns(table, other) for other in others)


def _is_small(table: TextTable) -> bool:
    return len(table) <= _MOST_KEY_ROWS and len(table.columns) <= _MOST_KEY_COLUMNS


def _has_heading_for(table: TextTable, role: str) -> bool:
    return any(name_strength(role, heading) for heading in table.headings)


def _lists_columns(table: TextTable, other: TextTable) -> bool:
    """Tell whether a table has a row for most of the other's columns. Answers in long format have many for each."""
    headings = {heading.casefold() for heading in other.headings if heading}
    if len(table) > 2 * len(headings):
        return False
    for column in table.columns:
        listed = headings.intersection(map(str.casefold, column.values.to_pylist()))
        if len(listed) > max(len(headings) / 2, 1):
            return True
    return False


def _key_levels(sheet: str, key: TextTable, responses: TextTable) -> dict[str, list[str]]:
    """Return a key's words, from its lowest number up, for each column of the responses that uses them."""
    if not _is_small(key):
        return {}
    titles = " ".join([sheet, *key.headings])
    is_of_ratings = bool(_SCALE_WORDS.intersection(words(titles)))
    levels: dict[str, list[str]] = {}
    for answers, numbers in permutations(key.columns, 2):
        for scale in _key_scales(answers, numbers):
            worded = [column.name for column in responses.columns if _uses_scale(column, scale)]
            # Codes that only one column uses may be of categories, which have no order.
            if is_of_ratings or len(worded) > 1:
                levels |= dict.fromkeys(worded, scale)
    return levels


def _key_scales(answers: Column, numbers: Column) -> list[list[str]]:
    """Return the words of each run of rows whose numbers step by one. A key may have several, one below another."""
    only_counts_rows = words(numbers.name) in (["id"], ["no"])
    if only_counts_rows or not np.isnan(answers.numbers).all():
        return []
    pairs = pd.DataFrame({"word": answers.texts(), "number": numbers.numbers[numbers.codes]})
    pairs = pairs[(pairs["word"] != "") & pairs["number"].notna()]
    if pairs["number"].is_unique:
        pairs = pairs.sort_values("number")

    runs: list[dict[float, str]] = []
    previous = np.nan
    for word, number in zip(pairs["word"], pairs["number"], strict=True):
        if abs(number - previous) != 1 or number in runs[-1]:
            runs.append({})
        runs[-1][number] = word
        previous = number

    scales = []
    for run in runs:
        scale = [run[number] for number in sorted(run)]
        has_no_repeats = len(set(map(str.casefold, scale))) == len(scale)
        if has_no_repeats and 2 < len(scale) <= _MOST_LEVELS:
            scales.append(scale)
    return scales


def _uses_scale(column: Column, scale: list[str]) -> bool:
    if len(column.values) > 3 * _MOST_LEVELS:
        return False
    if any(name_strength(role, column.name) == 2 for role in ("user", "item")):
        return False
    levels = set(map(str.casefold, scale))
    is_level = np.array([value.casefold() in levels for value in column.values.to_pylist()], bool)
    answers = column.counts[~column.is_unanswered].sum()
    # Most cells, not all: a typo should be reported, and not cost the column its scale.
    return bool(column.counts[is_level].sum() > 0.75 * answers)
