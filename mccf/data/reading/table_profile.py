"""Profile a table by how its columns relate: which share a scale, which go together, and which fix which."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from mccf.data.reading.dependence import is_constant_within, is_fixed_by, is_noted_once_for
from mccf.data.reading.levels import learn_scale
from mccf.data.reading.profile import ColumnProfile
from mccf.data.reading.rating_column import RatingColumn, worded_answers
from mccf.data.reading.table import Column

ENOUGH_ROWS = 30  # to go by the cells, against the name
_SAMPLED_RUNS = 8
_ROWS_IN_A_RUN = 500
_MOST_COMPARED = 60  # columns, where each is compared with many others
_EXACT_FIT = 0.98  # the share of a column's variance that others explain, if it was computed from them


def sampled_rows(n_rows: int) -> np.ndarray | None:
    """Return the rows that stand for a large table, or None for all. Runs keep an item's rows together."""
    if n_rows <= _SAMPLED_RUNS * _ROWS_IN_A_RUN:
        return None
    starts = np.linspace(0, n_rows - _ROWS_IN_A_RUN, _SAMPLED_RUNS).astype(int)
    return (starts[:, None] + np.arange(_ROWS_IN_A_RUN)).ravel()


def mean_standing(columns: Iterable[RatingColumn], n_rows: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """Return each row's mean standard score in these columns, or NaN where it has none."""
    total = np.zeros(n_rows)
    count = np.zeros(n_rows)
    for column in columns:
        values = column.without_likely_codes().rows(rows)
        is_rated = ~np.isnan(values)
        if is_rated.any() and np.ptp(values[is_rated]):
            total[is_rated] += (values[is_rated] - values[is_rated].mean()) / values[is_rated].std()
            count += is_rated
    return np.divide(total, count, out=np.full(n_rows, np.nan), where=count > 0)


def correlation(first: np.ndarray, second: np.ndarray) -> tuple[float, int]:
    """Return the correlation on the rows where both have a value, or 0 if there is no telling, and their number."""
    pairs = np.stack([first, second])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    both_vary = pairs.shape[1] > 2 and np.ptp(pairs, axis=1).all()
    return (float(np.corrcoef(pairs)[0, 1]), pairs.shape[1]) if both_vary else (0.0, 0)


class TableProfile:
    """A table's columns, and the key roles as they stand, by which the other columns are judged."""

    def __init__(self, columns: list[ColumnProfile]) -> None:
        self.columns = columns
        self.n_rows = len(columns[0].sample.codes)
        self.keys: dict[str, ColumnProfile] = {}
        # These are asked again and again, and go with the table.
        self.n_fixed_by = cache(self._n_fixed_by)
        self._is_fixed = cache(self._test_fixed)
        self._correlation = cache(self._correlate)

    def learn_scales(self, keep: Container[Column]) -> None:
        """Give a scale to the columns whose unknown words go with the ratings, where something else hints at that."""
        sharing = defaultdict(list)
        for column in self.columns:
            if column.column in keep or column.n_distinct > 10:
                continue
            if not (column.could_be_ratings or column.is_numeric or column.is_yes_or_no):
                answers = frozenset(worded_answers(column.sample, column.missing))
                if answers and min(map(len, answers)) > 1 and not any(map(str.isdigit, "".join(answers))):
                    sharing[answers].append(column)
        known = [column.sampled_ratings for column in self.columns if column.could_be_ratings and _is_vouched(column)]
        other_ratings = mean_standing(known, self.n_rows) if sharing else np.empty(0)
        for columns in sharing.values():
            if len(columns) > 1 or _is_vouched(columns[0]):
                scale = learn_scale([column.sample for column in columns], other_ratings, columns[0].missing)
                self.columns = [replace(other, worded=scale) if other in columns else other for other in self.columns]

    # Shared scales

    @cached_property
    def scaled(self) -> list[ColumnProfile]:
        """The columns whose cells could be ratings, but for those of only yes and no."""
        return [column for column in self.columns if column.could_be_ratings and not column.is_yes_or_no]

    @cached_property
    def _grids(self) -> dict[ColumnProfile, list[ColumnProfile]]:
        grids = {}
        run: list[ColumnProfile] = []
        for column in self.columns:
            if not column.n_answers or column.holds_sentences:  # such as a box for comments after each question
                continue
            is_alike = bool(run) and run[-1].top == column.top and bool(run[-1].worded) == bool(column.worded)
            if column not in self.scaled or not is_alike:
                run = []
            if column in self.scaled:
                run.append(column)
                grids[column] = run
        return grids

    def grid_of(self, column: ColumnProfile) -> list[ColumnProfile]:
        """Return the columns on one scale that stand in a row with this one, itself included."""
        return self._grids.get(column, [column])

    def n_scaled_named(self, *signs: str) -> int:
        """Count the columns that could be ratings, and whose headings have one of these signs."""
        return sum(column.named(*signs) for column in self.scaled)

    @cached_property
    def _namesakes(self) -> Counter[tuple[str, ...]]:
        return Counter(_words_of(column) for column in self.scaled)

    def has_namesakes(self, column: ColumnProfile) -> bool:
        """Tell whether another column's heading differs from this one's only by a number."""
        return self._namesakes[_words_of(column)] > 1

    # Going together

    def agreement(self, column: ColumnProfile) -> tuple[float, int]:
        """Return a column's correlation with the overall rating, or else with its likes, and the rows behind it."""
        overall = self.keys.get("overall")
        return self._correlation(column, None if overall is column else overall)

    def _correlate(self, column: ColumnProfile, overall: ColumnProfile | None) -> tuple[float, int]:
        others = [overall] if overall else [other for other in self.grid_of(column) if other is not column]
        others = others or [other for other in self.scaled if other is not column and _is_vouched(other)]
        reference = mean_standing((other.sampled_ratings for other in others[:_MOST_COMPARED]), self.n_rows)
        return correlation(column.sampled_ratings.without_likely_codes().rows(), reference)

    @cached_property
    def computed(self) -> set[ColumnProfile]:
        """The columns that are a mean or a sum of columns with fewer distinct values."""
        computed = set()
        numeric = [column for column in self.scaled if not column.worded]
        for column in [column for column in numeric if column.n_distinct > 7][:_MOST_COMPARED]:
            coarser = [other for other in self.scaled if 1 < 1.2 * other.n_distinct < column.n_distinct]
            if len(coarser) > 1 and _explained(column, coarser[:_MOST_COMPARED]) > _EXACT_FIT:
                computed.add(column)
        return computed

    def groups_the_values_of(self, column: ColumnProfile, other: ColumnProfile | None) -> bool:
        """Tell whether a column only sorts another's values into bands, as "Promoter" does 9 and 10."""
        if other is None or not 1 < column.n_distinct < other.n_distinct or column.n_answers < ENOUGH_ROWS:
            return False
        is_answered = ~(_unanswered_rows(column) | _unanswered_rows(other))
        codes = column.sample.codes[is_answered]
        varies = len(codes) >= 3 * other.n_distinct and np.bincount(codes).max() < 0.95 * len(codes)
        return bool(varies) and is_constant_within(codes, other.sample.codes[is_answered])

    # What fixes what

    def _n_fixed_by(self, owner: ColumnProfile) -> int:
        """Count the columns in which each of the owner's values has one value."""
        repeats = owner.n_answers - owner.n_distinct
        if owner.n_distinct < 2 or repeats < 10:
            return 0
        is_blank = _unanswered_rows(owner)
        others = [column for column in self.columns if column is not owner and column.n_distinct > 1]
        n_fixed = 0
        for column in others[:_MOST_COMPARED]:
            is_answered = ~(is_blank | _unanswered_rows(column))
            is_fixed = _seldom_varies_within(column.sample.codes[is_answered], owner.sample.codes[is_answered])
            n_fixed += is_fixed or (not column.is_yes_or_no and is_noted_once_for(column.sample, owner.sample))
        return n_fixed

    def is_fixed_by(self, role: str, column: ColumnProfile) -> bool:
        """Tell whether each "user" or "item" has one value in a column."""
        owner = self.keys.get(role)
        if owner is None or owner is column or not self._is_fixed(column, owner):
            return False
        # Where every rating is fixed, that says nothing about this one.
        ratings = [other for other in self.scaled if _is_vouched(other)]
        return not (column.could_be_ratings and ratings and all(self._is_fixed(other, owner) for other in ratings))

    def _test_fixed(self, column: ColumnProfile, owner: ColumnProfile) -> bool:
        if column.n_distinct > 1 and is_noted_once_for(column.sample, owner.sample):
            return True
        is_a_place = column.named_for("place") and not column.is_numeric
        return is_fixed_by(column.column, owner.column, 3 if is_a_place else ENOUGH_ROWS)

    @cached_property
    def has_a_row_for_each_item(self) -> bool:
        """Whether the table lists items with their mean ratings, as a column that counts their reviews shows."""
        counts_reviews = False
        for column in self.columns:
            if column.named_only("user", "id", "name", "review"):
                return False
            is_named_as_a_count = column.named("count", "number_of") and not column.named("user")
            is_a_count = is_named_as_a_count and column.is_numeric and column.top > 20
            counts_reviews |= is_a_count and column.named("review", "rating")
        return counts_reviews


def _is_vouched(column: ColumnProfile) -> bool:
    """Tell whether a column's heading or words mark it as a rating."""
    return column.has_verdicts or column.named("rating", "overall", "aspect", "opinion")


def _words_of(column: ColumnProfile) -> tuple[str, ...]:
    return tuple(token.text for token in column.headings[0].keywords)


def _unanswered_rows(column: ColumnProfile) -> np.ndarray:
    return column.sample.rows_with(column.sample.is_unanswered)


def _seldom_varies_within(values: np.ndarray, groups: np.ndarray) -> bool:
    """Tell quickly whether nearly all of each group's rows agree, and far more often than by chance."""
    if not len(values):
        return False
    one_of_each = np.full(groups.max() + 1, -1)
    one_of_each[groups] = values
    repeats = len(values) - np.count_nonzero(one_of_each >= 0)
    exceptions_by_chance = repeats * (1 - np.sum((np.bincount(values) / len(values)) ** 2))
    exceptions = np.count_nonzero(one_of_each[groups] != values)
    return bool(exceptions_by_chance >= 5 and exceptions <= 0.05 * exceptions_by_chance)


def _explained(column: ColumnProfile, others: list[ColumnProfile]) -> float:
    """Return the share of a column's variance that a linear function of the others explains."""
    target = column.sampled_ratings.rows()
    predictors = np.column_stack([other.sampled_ratings.rows() for other in others])
    predictors = predictors[:, np.isnan(predictors).mean(axis=0) < 0.3]
    is_complete = ~np.isnan(target) & ~np.isnan(predictors).any(axis=1)
    if is_complete.sum() < 2 * len(others) + 10 or not np.ptp(target[is_complete]):
        return 0.0
    design = np.column_stack([predictors[is_complete], np.ones(is_complete.sum())])
    coefficients, *_ = np.linalg.lstsq(design, target[is_complete])
    return float(1 - np.var(target[is_complete] - design @ coefficients) / np.var(target[is_complete]))
