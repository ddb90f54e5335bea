"""The role of each column but the user, the item, the overall rating and the date. The first rule to fit wins."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mccf.data.reading import names
from mccf.data.reading import vocabulary as known
from mccf.data.reading.contents import Contents, is_constant_within, is_fixed_by
from mccf.data.reading.table import Column

PERSONAL = "personal data"
ANOTHER_DATE = "another date; choose it with `time=`"
_ENOUGH_ROWS = 30  # to go by the values, against the name
_FEW_KINDS = 50
_MOST_KINDS = 1_000
_FOLLOWS = 0.3


@dataclass(frozen=True, eq=False)
class Case:
    """One column beside the file's key columns."""

    it: Contents
    overall: Contents | None
    user: Column | None
    item: Column | None
    family: str  # the word that marks the file's ratings, as "scores" does in review_scores_value

    @property
    def is_row_number(self) -> bool:
        words = self.it.words
        if not words - {"unnamed", "level", "0", "1"} or words <= {"no", "nr", "s", "sr", "rownum", "rowid"}:
            return True
        is_unique = self.it.kinds == len(self.it.column.codes) > 13
        return is_unique and self.it.is_numeric and bool(np.all(np.diff(self.it.ratings.distinct) == 1))

    @property
    def is_personal(self) -> bool:
        it = self.it
        if it.holds_addresses:
            return True
        if it.is_about(known.COORDINATE_WORDS):
            return not self.describes_items
        if it.is_yes_or_no or (it.is_numeric and self.is_on_the_scale):  # "Phone" may be a criterion
            return False
        if it.is_about(known.CONTACT_WORDS) or ("phone" in it.words and "number" in it.words):
            return not self.describes_items
        is_a_kind = bool(it.words & known.SEGMENT_WORDS) or names.is_sentence(it.name)
        is_a_person = it.is_about(known.PEOPLE) and not is_a_kind and it.holds_proper_names
        return names.is_a_persons_name(it.name) or is_a_person or bool(names.claim("user", it.name))

    @cached_property
    def describes_items(self) -> bool:
        it = self.it
        if not it.is_numeric:
            return is_fixed_by(it.column, self.item, 3 if it.is_about(known.PLACE_WORDS) else _ENOUGH_ROWS)
        return self._is_fixed_though_ratings_vary(self.item)

    @property
    def describes_users(self) -> bool:
        return self._is_fixed_though_ratings_vary(self.user)

    @property
    def is_outcome(self) -> bool:
        it = self.it
        if not names.names_an_outcome(it.name) or it.is_about(known.COUNT_WORDS):
            return False
        return it.is_yes_or_no or (it.is_numeric and not it.ratings.unreadable.any() and self._largest <= 100)

    @property
    def is_yes_or_no(self) -> bool:
        overall_is_too = self.overall is not None and self.overall.is_numeric and self.overall.is_yes_or_no
        return self.it.is_yes_or_no and not overall_is_too and not (self.is_called_a_rating and self.it.is_numeric)

    @property
    def is_text(self) -> bool:
        it = self.it
        if it.is_numeric or it.is_about(frozenset({"name"})):
            return False
        is_named = bool(it.words & known.TEXT_WORDS) and not it.words & {"job", "type", "id"}
        return it.holds_sentences or (is_named and (2 * it.kinds > it.answers or it.kinds > _FEW_KINDS))

    @property
    def has_few_kinds(self) -> bool:
        it = self.it
        if it.kinds <= _FEW_KINDS:
            return it.kinds > 1 and (it.kinds < it.answers or self.is_called_a_segment)
        return it.kinds <= min(it.answers / 5, _MOST_KINDS) and not it.is_numeric

    @property
    def is_called_a_rating(self) -> bool:
        return bool(self.it.words & known.RATING_WORDS) and not self.it.words & {"response", "acceptance"}

    @property
    def is_called_a_segment(self) -> bool:
        return self.it.is_about(known.SEGMENT_WORDS | known.PLACE_WORDS)

    @property
    def is_a_coded_group(self) -> bool:
        """Such as a region from 1 to 4."""
        it = self.it
        if it.column.declared.startswith("token"):
            return True
        is_named = self.is_called_a_segment and not it.words & (known.ASPECTS | {"experience", "stay", "visit", "time"})
        is_named = is_named or names.asks_for_a_fact(it.name)
        return is_named and not self.is_called_a_rating and not it.worded and not self._acts_like_a_rating

    @property
    def is_a_count(self) -> bool:
        words = names.words(self.it.name)
        is_named = words[0] in known.COUNT_PREFIXES or words[:2] in (["how", "many"], ["no", "of"])
        is_named = is_named or (self.it.is_about(known.COUNT_WORDS) and not self._is_an_opinion_by_name)
        return is_named and not self.it.worded and (words[-1] in ("count", "votes") or not self._acts_like_a_rating)

    @property
    def is_a_code_or_measure(self) -> bool:
        it = self.it
        is_named = it.is_about(known.OTHER_WORDS) or names.words(it.name)[0] in known.OTHER_WORDS
        is_named = is_named or "".join(names.words(it.name)).endswith(("code", "reviewid"))
        return is_named and not self._is_an_opinion_by_name and not it.worded and not self._acts_like_a_rating

    @property
    def is_a_price(self) -> bool:
        """A price that people rate is a criterion."""
        if not self.it.words & known.PRICE_WORDS or self.is_called_a_rating or self.it.worded:
            return False
        per_item = self.item is not None and is_constant_within(self.it.column.codes, self.item.codes)
        return per_item or not self.is_on_the_scale or (self._top > 20 and not self._follows)

    @property
    def is_outside_the_family(self) -> bool:
        is_marked = self.family in self.it.words or bool(self.it.words & known.ASPECTS) or self.is_called_a_rating
        return bool(self.family) and not is_marked and not self._acts_like_a_rating

    @property
    def looks_like_ratings(self) -> bool:
        it = self.it
        is_finer = self.overall is not None and it.kinds > 30 and it.kinds > 3 * self.overall.kinds
        is_in_range = self.is_on_the_scale or self._largest <= 10
        if it.worded or it.ratings.top or (is_in_range and (not is_finer or it.words & known.ASPECTS)):
            return True
        return self._largest <= 100 and (self.is_called_a_rating or self._follows)

    @cached_property
    def is_on_the_scale(self) -> bool:
        # Most cells, not all: one typo or marker should be asked about, and not cost the whole column.
        ratings = self.it.ratings
        return ratings.count(np.abs(ratings.numbers) <= self._top) > 0.6 * ratings.count()

    @property
    def _is_an_opinion_by_name(self) -> bool:
        return self.is_called_a_rating or (names.is_sentence(self.it.name) and self._largest <= self._top)

    @property
    def _acts_like_a_rating(self) -> bool:
        return self.it.answers >= _ENOUGH_ROWS and self.is_on_the_scale and self._follows

    @cached_property
    def _follows(self) -> bool:
        return self.it.correlation(self.overall) > _FOLLOWS

    @property
    def _largest(self) -> float:
        return float(np.abs(self.it.ratings.distinct).max(initial=0))

    @property
    def _top(self) -> float:
        if self.overall is None:
            return 10
        values = self.overall.ratings.distinct
        top = max(values[values < 99].max(initial=5), 5)
        return 100 if top > 20 else top

    def _is_fixed_though_ratings_vary(self, owner: Column | None) -> bool:
        if owner is None or not is_fixed_by(self.it.column, owner, _ENOUGH_ROWS):
            return False
        return self.overall is None or not is_constant_within(self.overall.column.codes, owner.codes)


class Rule(NamedTuple):
    fits: Callable[[Case], object]
    role: str
    reason: str = ""  # for ignoring


_NOT_A_RATING = "; name it in `criteria=` if it is a rating"
RULES = [
    Rule(lambda case: case.is_row_number, "ignore", "a row number or unnamed"),
    Rule(lambda case: case.it.is_blank, "ignore", "empty"),
    Rule(lambda case: case.is_personal, "ignore", PERSONAL),
    Rule(lambda case: case.it.holds_links, "ignore", "links"),
    Rule(lambda case: case.describes_items, "attributes"),
    Rule(lambda case: case.it.holds_dates, "ignore", ANOTHER_DATE),
    Rule(lambda case: case.is_outcome, "outcomes"),
    Rule(lambda case: case.it.kinds == 1 and not case.it.is_numeric, "ignore", "the same on every row"),
    Rule(lambda case: case.it.is_numeric and case.is_a_count, "ignore", "a count" + _NOT_A_RATING),
    Rule(lambda case: case.is_yes_or_no, "segments"),
    Rule(lambda case: case.it.holds_lists, "ignore", "lists"),
    Rule(lambda case: case.is_text, "text"),
    Rule(lambda case: not case.it.is_numeric and case.has_few_kinds, "segments"),
    Rule(lambda case: not case.it.is_numeric, "ignore", "too many different values for a segment"),
    # From here on, the cells are numbers or worded ratings.
    Rule(lambda case: case.is_a_coded_group and case.has_few_kinds, "segments"),
    Rule(lambda case: case.is_a_coded_group, "ignore", "a code or a measure" + _NOT_A_RATING),
    Rule(lambda case: case.is_a_code_or_measure, "ignore", "a code or a measure" + _NOT_A_RATING),
    Rule(lambda case: case.describes_users, "ignore", "the same on all of one user's rows"),
    Rule(lambda case: case.is_a_price, "ignore", "a price"),
    Rule(lambda case: case.is_outside_the_family, "ignore", "not named as the other ratings are" + _NOT_A_RATING),
    Rule(lambda case: case.looks_like_ratings, "criteria"),
    Rule(lambda case: True, "ignore", "its values don't look like ratings; name it in `criteria=` if they are"),
]
# For a column with one value or none, these reasons may cease to hold once there are more rows.
PASSING_REASONS = {rule.reason for rule in RULES} - {PERSONAL, "links"}


def rule_for(case: Case) -> Rule:
    return next(rule for rule in RULES if rule.fits(case))


def family_word(overall: Contents | None, others: list[Contents]) -> str:
    """A word such as "rating" that the overall rating's name shares with several columns of numbers."""
    for word in sorted(overall.words & (known.RATING_WORDS | {"review"})) if overall else []:
        if sum(word in other.words and other.is_numeric for other in others) >= 3:
            return word
    return ""
