"""Guess the role of each column but the user, item, overall rating and time. The first rule to fit wins."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mccf.data.reading import names, vocabulary
from mccf.data.reading.contents import ColumnProfile, is_constant_within, is_fixed_by
from mccf.data.reading.table import Column
from mccf.messages import Message, Text

PERSONAL = "personal data"
ANOTHER_DATE = Message("another date", Text("choose it with {time}"), separator="; ")
_WORDS_OF_NO_NAME = {"unnamed", "level", "0", "1"}  # as pandas heads an index
_ROW_NUMBER_WORDS = {"no", "nr", "s", "sr", "rownum", "rowid"}
_ENOUGH_ROWS = 30  # to go by the values, against the name
_FEW_VALUES = 50
_MOST_SEGMENT_VALUES = 1_000
_LEAST_CORRELATION = 0.3


@dataclass(frozen=True, eq=False)
class Case:
    """One column beside the file's key columns, with the tests that the rules make of it."""

    contents: ColumnProfile
    overall: ColumnProfile | None
    user: Column | None
    item: Column | None
    family: str  # the word that marks the file's ratings, as "scores" does in review_scores_value

    @property
    def is_row_number(self) -> bool:
        """Whether the column has no real name, or counts the rows."""
        contents = self.contents
        if contents.words <= _WORDS_OF_NO_NAME or contents.words <= _ROW_NUMBER_WORDS:
            return True
        is_unique = contents.n_distinct == len(contents.column.codes) > 13
        return is_unique and contents.is_numeric and bool(np.all(np.diff(contents.ratings.distinct) == 1))

    @property
    def is_personal(self) -> bool:
        """Whether it holds people's names, contact details or places."""
        contents = self.contents
        if contents.holds_addresses:
            return True
        if contents.is_about(vocabulary.COORDINATE_WORDS):
            return not self.describes_items
        if contents.is_yes_or_no or (contents.is_numeric and self.is_on_the_scale):  # "Phone" may be a criterion
            return False
        if contents.is_about(vocabulary.CONTACT_WORDS) or ("phone" in contents.words and "number" in contents.words):
            return not self.describes_items
        is_a_kind = self._has_word(vocabulary.SEGMENT_WORDS) or names.is_sentence(contents.name)
        is_a_person = contents.is_about(vocabulary.PEOPLE) and not is_a_kind and contents.holds_proper_names
        return names.is_a_persons_name(contents.name) or is_a_person or bool(names.claim("user", contents.name))

    @cached_property
    def describes_items(self) -> bool:
        """Whether each item has one value in it."""
        contents = self.contents
        if contents.is_numeric:
            return self._is_fixed_though_ratings_vary(self.item)
        fewest_repeats = 3 if contents.is_about(vocabulary.PLACE_WORDS) else _ENOUGH_ROWS
        return is_fixed_by(contents.column, self.item, fewest_repeats)

    @property
    def describes_users(self) -> bool:
        """Whether each user has one value in it, though their ratings vary."""
        return self._is_fixed_though_ratings_vary(self.user)

    @property
    def is_outcome(self) -> bool:
        """Whether it is named like an outcome, and holds yes and no or small numbers."""
        contents = self.contents
        if not names.names_an_outcome(contents.name) or contents.is_about(vocabulary.COUNT_WORDS):
            return False
        if contents.is_yes_or_no:
            return True
        return contents.is_numeric and not contents.ratings.unreadable.any() and self._largest <= 100

    @property
    def is_yes_or_no(self) -> bool:
        """Whether it holds yes and no that are not ratings."""
        if not self.contents.is_yes_or_no:
            return False
        overall_is_binary = self.overall is not None and self.overall.is_numeric and self.overall.is_yes_or_no
        is_a_binary_rating = self.is_called_a_rating and self.contents.is_numeric
        return not overall_is_binary and not is_a_binary_rating

    @property
    def is_text(self) -> bool:
        """Whether it holds free text."""
        contents = self.contents
        if contents.is_numeric or contents.is_about(frozenset({"name"})):
            return False
        is_named = self._has_word(vocabulary.TEXT_WORDS) and not self._has_word({"job", "type", "id"})
        is_varied = 2 * contents.n_distinct > contents.n_filled or contents.n_distinct > _FEW_VALUES
        return contents.holds_sentences or (is_named and is_varied)

    @property
    def has_few_values(self) -> bool:
        """Whether its values repeat enough for a segment."""
        contents = self.contents
        if contents.n_distinct <= _FEW_VALUES:
            return contents.n_distinct > 1 and (contents.n_distinct < contents.n_filled or self.is_called_a_segment)
        return contents.n_distinct <= min(contents.n_filled / 5, _MOST_SEGMENT_VALUES) and not contents.is_numeric

    @property
    def is_called_a_rating(self) -> bool:
        """Whether its name has a word such as "rating" or "score"."""
        return self._has_word(vocabulary.RATING_WORDS) and not self._has_word({"response", "acceptance"})

    @property
    def is_called_a_segment(self) -> bool:
        """Whether it is named for a group of people or a place."""
        return self.contents.is_about(vocabulary.SEGMENT_WORDS | vocabulary.PLACE_WORDS)

    @property
    def is_a_coded_group(self) -> bool:
        """Whether its numbers are codes of groups, such as a region from 1 to 4."""
        contents = self.contents
        if contents.column.declared.startswith("token"):
            return True
        may_be_rated = self._has_word(vocabulary.ASPECTS | {"experience", "stay", "visit", "time"})
        is_named = (self.is_called_a_segment and not may_be_rated) or names.asks_for_a_fact(contents.name)
        return is_named and not self.is_called_a_rating and not contents.worded and not self._acts_like_a_rating

    @property
    def is_a_count(self) -> bool:
        """Whether its numbers count something, such as votes."""
        words = names.words(self.contents.name)
        is_named = words[0] in vocabulary.COUNT_PREFIXES or words[:2] in (["how", "many"], ["no", "of"])
        is_named = is_named or (self.contents.is_about(vocabulary.COUNT_WORDS) and not self._is_an_opinion_by_name)
        if not is_named or self.contents.worded:
            return False
        return words[-1] in ("count", "votes") or not self._acts_like_a_rating

    @property
    def is_a_code_or_measure(self) -> bool:
        """Whether its numbers are ids or measurements."""
        contents = self.contents
        is_named = contents.is_about(vocabulary.OTHER_WORDS) or names.words(contents.name)[0] in vocabulary.OTHER_WORDS
        is_named = is_named or "".join(names.words(contents.name)).endswith(("code", "reviewid"))
        return is_named and not self._is_an_opinion_by_name and not contents.worded and not self._acts_like_a_rating

    @property
    def is_a_price(self) -> bool:
        """Whether it holds amounts of money. A price that people rate is a criterion."""
        if not self._has_word(vocabulary.PRICE_WORDS) or self.is_called_a_rating or self.contents.worded:
            return False
        per_item = self.item is not None and is_constant_within(self.contents.column.codes, self.item.codes)
        return per_item or not self.is_on_the_scale or (self._top > 20 and not self._correlates_with_overall)

    @property
    def is_outside_the_family(self) -> bool:
        """Whether it lacks the word that marks the file's other ratings."""
        is_marked = self._has_word(vocabulary.ASPECTS | {self.family}) or self.is_called_a_rating
        return bool(self.family) and not is_marked and not self._acts_like_a_rating

    @property
    def looks_like_ratings(self) -> bool:
        """Whether its values could be ratings."""
        contents = self.contents
        if contents.worded or contents.ratings.top:
            return True
        is_finer = self.overall is not None and contents.n_distinct > max(30, 3 * self.overall.n_distinct)
        is_in_range = self.is_on_the_scale or self._largest <= 10
        if is_in_range and (not is_finer or self._has_word(vocabulary.ASPECTS)):
            return True
        return self._largest <= 100 and (self.is_called_a_rating or self._correlates_with_overall)

    @cached_property
    def is_on_the_scale(self) -> bool:
        """Whether most of its values lie within the overall rating's scale."""
        # Most cells, not all: one typo or marker should be asked about, and not cost the whole column.
        ratings = self.contents.ratings
        return ratings.count(np.abs(ratings.numbers) <= self._top) > 0.6 * ratings.count()

    @property
    def _is_an_opinion_by_name(self) -> bool:
        return self.is_called_a_rating or (names.is_sentence(self.contents.name) and self._largest <= self._top)

    @property
    def _acts_like_a_rating(self) -> bool:
        return self.contents.n_filled >= _ENOUGH_ROWS and self.is_on_the_scale and self._correlates_with_overall

    @cached_property
    def _correlates_with_overall(self) -> bool:
        return self.contents.correlation(self.overall) > _LEAST_CORRELATION

    @property
    def _largest(self) -> float:
        return float(np.abs(self.contents.ratings.distinct).max(initial=0))

    @property
    def _top(self) -> float:
        if self.overall is None:
            return 10
        values = self.overall.ratings.distinct
        top = max(values[values < 99].max(initial=5), 5)
        return 100 if top > 20 else top

    def _has_word(self, words: Set[str]) -> bool:
        return not self.contents.words.isdisjoint(words)

    def _is_fixed_though_ratings_vary(self, owner: Column | None) -> bool:
        if owner is None or not is_fixed_by(self.contents.column, owner, _ENOUGH_ROWS):
            return False
        return self.overall is None or not is_constant_within(self.overall.column.codes, owner.codes)


class Rule(NamedTuple):
    """A test of a column, and the role that the column gets if it fits."""

    fits: Callable[[Case], object]
    role: str
    reason: str = ""  # for ignoring


def _unless_a_rating(cause: str) -> Message:
    return Message(cause, Text("name it in {criteria} if it is a rating"), separator="; ")


_UNLIKE_RATINGS = Message(
    "its values don't look like ratings", Text("name it in {criteria} if they are"), separator="; "
)
RULES = [
    Rule(lambda case: case.is_row_number, "ignore", "a row number or unnamed"),
    Rule(lambda case: case.contents.is_blank, "ignore", "empty"),
    Rule(lambda case: case.is_personal, "ignore", PERSONAL),
    Rule(lambda case: case.contents.holds_links, "ignore", "links"),
    Rule(lambda case: case.describes_items, "attributes"),
    Rule(lambda case: case.contents.holds_dates, "ignore", ANOTHER_DATE),
    Rule(lambda case: case.is_outcome, "outcomes"),
    Rule(
        lambda case: case.contents.n_distinct == 1 and not case.contents.is_numeric, "ignore", "the same on every row"
    ),
    Rule(lambda case: case.contents.is_numeric and case.is_a_count, "ignore", _unless_a_rating("a count")),
    Rule(lambda case: case.is_yes_or_no, "segments"),
    Rule(lambda case: case.contents.holds_lists, "ignore", "lists"),
    Rule(lambda case: case.is_text, "text"),
    Rule(lambda case: not case.contents.is_numeric and case.has_few_values, "segments"),
    Rule(lambda case: not case.contents.is_numeric, "ignore", "too many different values for a segment"),
    # From here on, the cells are numbers or worded ratings.
    Rule(lambda case: case.is_a_coded_group and case.has_few_values, "segments"),
    Rule(lambda case: case.is_a_coded_group, "ignore", _unless_a_rating("a code or a measure")),
    Rule(lambda case: case.is_a_code_or_measure, "ignore", _unless_a_rating("a code or a measure")),
    Rule(lambda case: case.describes_users, "ignore", "the same on all of one user's rows"),
    Rule(lambda case: case.is_a_price, "ignore", "a price"),
    Rule(lambda case: case.is_outside_the_family, "ignore", _unless_a_rating("not named as the other ratings are")),
    Rule(lambda case: case.looks_like_ratings, "criteria"),
    Rule(lambda case: True, "ignore", _UNLIKE_RATINGS),
]
# For a column with one value or none, these reasons may cease to hold once there are more rows.
PROVISIONAL_REASONS = {rule.reason for rule in RULES} - {PERSONAL, "links"}


def rule_for(case: Case) -> Rule:
    """Return the first rule that fits a column."""
    return next(rule for rule in RULES if rule.fits(case))


def family_word(overall: ColumnProfile | None, others: list[ColumnProfile]) -> str:
    """Return a word such as "rating" that the overall rating's name shares with several columns of numbers."""
    for word in sorted(overall.words & (vocabulary.RATING_WORDS | {"review"})) if overall else []:
        if sum(word in other.words and other.is_numeric for other in others) >= 3:
            return word
    return ""
