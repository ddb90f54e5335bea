"""Profile a column by its own cells and heading."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mccf.data.reading.dates import share_of_dates
from mccf.data.reading.headings import Heading, names_the_whole, parse_heading
from mccf.data.reading.rating_column import RatingColumn
from mccf.data.reading.table import Column
from mccf.data.reading.worded import Answer, WordedScale, gives_no_opinion, parse_answer, yes_or_no

_MOST_VALUES_LOOKED_AT = 2_000
_USUAL_TOPS = np.array([5, 7, 10, 20, 100])
_MOST_LEVELS = 12
_ENOUGH_RATINGS = 50  # to show that a scale ends below 5
_MOST_UNREADABLE = 0.3  # as a share of the answers
_EMAIL = r"^[^@\s]+@[^@\s]+\.\w+$"
_IP_ADDRESS = r"^(\d{1,3}(\.(\d{1,3}|\*|x+)){3}|[0-9a-f]{1,4}(:[0-9a-f]{0,4}){3,7})$"
_LINK = r"^(https?://|www\.|/[\w-]+/)\S*$"
_STREET_ADDRESS = r"^\d+\w? [^,]*\pL{3}[^,]*, .*\d{4}"
_CLOCK_TIME = r"^\d\d?:[\d:.]+ ?([ap]m)?$"
_NESTED = r"^[\[{].*[\]}]$"
_PROPER_NAME = r"^\p{Lu}[\pL'’.-]*( \p{Lu}[\pL'’.-]*){0,3}$"
_FIRST_NAME = r"^\p{Lu}\p{Ll}+(-\p{Lu}\p{Ll}+)?$"
_PLACEHOLDER_HEADING = re.compile(r"(column|col|var|v|x|field|unnamed:?)[ _]?\d*|\d*")


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """What a column's cells look like. Of one with many distinct values, only the sampled rows are looked at."""

    column: Column
    sample: Column  # the same rows of every column
    missing: list[str]  # the cells that mean unrated
    worded: WordedScale | None = None

    @property
    def name(self) -> str:
        """The column's heading."""
        return self.column.name

    # Its heading

    @cached_property
    def headings(self) -> list[Heading]:
        """Its question, if the file gives one apart, and its name."""
        return [parse_heading(text) for text in (self.column.question, self.name) if text] or [parse_heading("")]

    def named(self, *signs: str) -> bool:
        """Tell whether a word of its heading has one of these signs."""
        return any(heading.has(*signs) for heading in self.headings)

    def named_only(self, sign: str, *others: str) -> bool:
        """Tell whether its heading has this sign, and no word that matters besides those with the other signs."""
        return any(heading.is_only(sign, *others) for heading in self.headings)

    def named_for(self, *signs: str) -> bool:
        """Tell whether the subject of its heading has one of these signs. A sentence has no one subject."""
        return any(heading.is_about(*signs) and not heading.is_sentence for heading in self.headings)

    @property
    def is_a_question(self) -> bool:
        """Whether its heading is a question or a sentence."""
        return self.headings[0].is_sentence

    @cached_property
    def names_the_whole(self) -> bool:
        """Whether its heading names a rating, and no aspect."""
        return any(map(names_the_whole, self.headings))

    @property
    def has_no_heading(self) -> bool:
        """Whether its heading is blank, or such as "column 3"."""
        return not self.column.question and _PLACEHOLDER_HEADING.fullmatch(self.name.lower()) is not None

    # How many cells are filled, and how many differ

    @cached_property
    def cells(self) -> Column:
        """The whole column if it has few distinct values, or else the sample."""
        return self.column if len(self.column.values) <= _MOST_VALUES_LOOKED_AT else self.sample

    @cached_property
    def n_answers(self) -> int:
        """How many of `cells` hold an answer."""
        return int(self.cells.counts[~self.cells.is_unanswered].sum())

    @cached_property
    def n_distinct(self) -> int:
        """How many different answers `cells` has."""
        return int(np.count_nonzero(~self.cells.is_unanswered))

    @property
    def share_answered(self) -> float:
        return self.n_answers / max(len(self.cells.codes), 1)

    @property
    def share_distinct(self) -> float:
        """The share of the whole column's answers that are not repeats."""
        if self.cells is self.column:
            return self.n_distinct / max(self.n_answers, 1)
        return len(self.column.values) / max(self.share_answered * len(self.column.codes), 1)

    # Its numbers

    @cached_property
    def ratings(self) -> RatingColumn:
        """`cells`, parsed as ratings."""
        return RatingColumn.parse(self.cells, self.missing, self.worded)

    @cached_property
    def sampled_ratings(self) -> RatingColumn:
        """The sample, parsed as ratings."""
        is_whole_column = self.sample is self.cells
        return self.ratings if is_whole_column else RatingColumn.parse(self.sample, self.missing, self.worded)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most answers are bare numbers."""
        is_number = ~np.isnan(self.cells.numbers) & ~self.cells.is_unanswered
        return bool(2 * self.cells.counts[is_number].sum() > self.n_answers)

    @cached_property
    def answer_words(self) -> list[Answer]:
        """Its worded levels, or its numbers' labels."""
        texts = self.worded.levels if self.worded else self.ratings.labels.values()
        return [parse_answer(text.lower()) for text in texts]

    @cached_property
    def has_verdicts(self) -> bool:
        """Whether its answers, or its numbers' labels, say how good something is."""
        if self.worded:
            return self.worded.is_a_verdict
        labels = self.answer_words
        graded = [label for label in labels if label.is_a_verdict or label.text.startswith(("very ", "extremely "))]
        is_graded = len(graded) >= min(2, len(labels) or 1) and any(label.is_a_verdict for label in labels)
        return self.ratings.says_rating or is_graded

    @cached_property
    def has_category_labels(self) -> bool:
        """Whether its numbers are labelled as categories, as in "1 - Business"."""
        labels = self.ratings.labels
        are_all_labelled = len(labels) >= 0.6 * len(self.ratings.distinct) > 0
        is_ordered = any(label.text.isdecimal() or label.step("strength") for label in self.answer_words)
        return are_all_labelled and not self.has_verdicts and not is_ordered

    @cached_property
    def top(self) -> float:
        """The top of the scale that its values would be on as ratings. It is infinite if they fit none."""
        ratings = self.ratings.without_likely_codes()
        if self.worded or ratings.top:
            return self.worded.size if self.worded else ratings.top or 0
        if not ratings.count():
            return np.inf if not self.ratings.count() else _USUAL_TOPS[0]
        # All but a few cells, since a typo or a code shouldn't cost the column its role.
        fits = [ratings.count(np.abs(ratings.numbers) > top) <= _few_of(ratings.count()) for top in _USUAL_TOPS]
        largest = np.abs(ratings.distinct).max()
        if largest < _USUAL_TOPS[0] and ratings.count() >= _ENOUGH_RATINGS and ratings.is_whole:
            return float(largest)
        top = float(_USUAL_TOPS[fits][0]) if any(fits) else np.inf
        return 10.0 if top == 7 and not ratings.is_whole else top

    @cached_property
    def could_be_ratings(self) -> bool:
        """Whether its cells are worded levels, or numbers that fit a scale."""
        ratings = self.ratings
        readable = ratings.count()
        unreadable = ratings.count(ratings.unreadable)
        is_readable = unreadable < readable and unreadable <= max(1, _MOST_UNREADABLE * (readable + unreadable))
        is_vouched_for = self.is_numeric or self.has_verdicts or self.named("rating", "opinion", "outcome")
        is_vouched_for |= bool(ratings.labels) and not self.has_category_labels
        if self.names_the_whole:
            return 0 < readable >= unreadable and self.top < np.inf
        return is_readable and bool(self.worded or is_vouched_for) and self.top < np.inf

    @property
    def holds_unknown_levels(self) -> bool:
        """Whether it is named as the rating of the whole, and has a few words whose order is not known."""
        has_few_words = 0 < self.n_distinct <= _MOST_LEVELS and not (self.is_numeric or self.holds_sentences)
        return self.names_the_whole and has_few_words and not self.could_be_ratings

    @cached_property
    def counts_the_rows(self) -> bool:
        """Whether its numbers go up by one, from row to row."""
        if not self.is_numeric or self.share_distinct < 1 or self.n_answers < 14:
            return False
        return bool(np.median(np.diff(self.ratings.distinct)) == 1 and self.ratings.distinct[0] <= 2)

    @cached_property
    def tails_off(self) -> bool:
        """Whether its lowest number is the commonest by far, and large ones are rare, as with counts."""
        ratings = self.ratings
        if self.worded or ratings.count() < 30 or len(ratings.distinct) < 3:
            return False
        lowest, second, *_ = ratings.distinct
        in_upper_half = ratings.count(ratings.numbers > (lowest + ratings.distinct[-1]) / 2)
        at_the_bottom = ratings.count(ratings.numbers <= second)
        return at_the_bottom > 0.6 * ratings.count() and in_upper_half < 0.1 * ratings.count()

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Whether the cells, as they stand and whatever the options say, are all yes and no, or 1 and 0."""
        if not 0 < self.n_distinct <= 12:
            return False
        numbers = self.cells.numbers[~self.cells.is_unanswered]
        answers = [text.lower() for text in self.column.labels.values() or self._texts.to_pylist()]
        verdicts = [yes_or_no(text) for text in answers if not gives_no_opinion(text)]
        return (bool(verdicts) and None not in verdicts) or (set(numbers) <= {0, 1} and 0 in numbers)

    # Its text

    @cached_property
    def holds_dates(self) -> bool:
        """Whether most values are dates. Numbers can pass for dates only under such a heading."""
        if not self.n_answers or (self.is_numeric and not self.named("time", "submitted")):
            return False
        return share_of_dates(self._texts) > 0.6

    @cached_property
    def holds_addresses(self) -> bool:
        """Whether it holds e-mail or IP addresses. A few are enough, since the rest may be "anonymous"."""
        return self._share(f"{_EMAIL}|{_IP_ADDRESS}") > 0.2

    @cached_property
    def holds_street_addresses(self) -> bool:
        return self._share(_STREET_ADDRESS) > 0.6

    @cached_property
    def holds_clock_times(self) -> bool:
        return self._share(_CLOCK_TIME) > 0.8

    @cached_property
    def holds_links(self) -> bool:
        return self._share(_LINK) > 0.8

    @cached_property
    def holds_lists(self) -> bool:
        """Whether most values are lists or objects in brackets."""
        return self._share(_NESTED) > 0.8

    @property
    def holds_proper_names(self) -> bool:
        """Whether most values are a few capitalised words."""
        return self._share(_PROPER_NAME, ignore_case=False) > 0.8

    @cached_property
    def holds_first_names(self) -> bool:
        """Whether it has many values, and most are one capitalised word."""
        return self.n_distinct >= 20 and self._share(_FIRST_NAME, ignore_case=False) > 0.75

    @cached_property
    def holds_sentences(self) -> bool:
        """Whether the values are long and mostly different, unlike a survey's long but fixed answers."""
        if not self.n_answers or (self.share_distinct <= 0.5 and self.n_distinct < 200):
            return False
        spaces = np.mean(pc.count_substring(self._texts, " "))
        unspaced_script = self._share(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}") > 0.5
        return bool(spaces >= 4 or unspaced_script)

    @cached_property
    def _texts(self) -> pa.Array:
        return self.cells.values.filter(~self.cells.is_unanswered)[:_MOST_VALUES_LOOKED_AT]

    def _share(self, pattern: str, ignore_case: bool = True) -> float:
        if not self.n_answers or self.is_numeric:
            return 0.0
        return float(np.mean(pc.match_substring_regex(self._texts, pattern, ignore_case=ignore_case)))


def _few_of(count: int) -> float:
    return 0.03 * count + (count >= 5)
