"""The base classes of metrics: `Metric`, and the two kinds that users write most."""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mccf.errors import MccfError, check_choice
from mccf.evaluation.config import OPTIONS, EvalConfig

Terms = tuple[np.ndarray, np.ndarray, np.ndarray]  # users, and their parts in a ratio's numerator and denominator
ByUser = np.ndarray  # a figure for each user code, NaN for a user who has none
Kind = TypeVar("Kind", bound="Metric")


class Measurement(NamedTuple):
    """A metric's value, NaN if undefined, and how many ratings, users or pairs it rests on."""

    value: float
    n: int

    @classmethod
    def ratio(cls, total: Any, count: Any) -> "Measurement":
        """Return total over count, which is undefined if the count is 0."""
        if not count:
            return UNDEFINED
        # Rounding takes off the last bits that running sums leave, so that a perfect score is 1.
        value = float(total) / float(count)
        return cls(round(value, 13), int(count))


UNDEFINED = Measurement(math.nan, 0)


class Linearised(NamedTuple):
    """A fold's figure, with each user's first-order contribution to its sampling error."""

    value: float
    users: np.ndarray
    errors: np.ndarray


class _DefaultsToName:
    """An attribute that reads as the metric's name, until a class or an instance sets its own."""

    def __get__(self, metric: Any, owner: Any) -> str:
        return owner.name if metric is None else metric.name


class Metric:
    """One figure of a fold's predictions, with all that tables, charts and tests need to know about it.

    Most metrics are a ratio of two sums over users. Write `terms`, and the figure, its count and its significance
    tests all follow. `RatingMetric` and `UserMetric` write `terms` for you. For a figure that is no such ratio,
    write `measure` and set `testable = False`.

    Attributes
    ----------
    name
        The column in tables. The default is the class's name.
    label, help
        The heading that people see, by default the name, and a sentence that explains it.
    lower_is_better
        Which way the best method lies.
    counted
        What the figure rests on, such as "ratings", "users" or "pairs".
    needs_ratings
        If true, it is undefined for a method that only ranks.
    needs_criteria
        If true, it reads `fold.criteria`, `fold.criteria_truth` and `fold.criteria_prediction`, and is undefined for
        a method that predicts no criteria.
    needs_catalogue
        If true, it reads the whole-catalogue lists that `top_n=True` stores.
    depends_on
        Which of "k", "threshold", "protocol" and "min_items" it reads. It sees the others at fixed values.
    testable
        Whether it has significance tests.

    Raises
    ------
    MccfError
        When it is used, if it lacks its formula, or the formula returns the wrong shape or no finite number.

    Examples
    --------
    >>> import mccf, pandas as pd
    >>> class RelativeError(mccf.Metric):
    ...     lower_is_better = True
    ...     needs_ratings = True
    ...     def terms(self, fold, config):
    ...         return fold.users, abs(fold.prediction - fold.truth), fold.truth
    >>> frame = pd.DataFrame({"user": "ann", "truth": [5, 3], "prediction": [4, 4]})
    >>> mccf.score(frame, metrics=[RelativeError()])["RelativeError"]
    0.25
    """

    name = ""
    label: Any = _DefaultsToName()
    help = ""
    lower_is_better = False
    counted = "users"
    needs_ratings = False
    needs_criteria = False
    needs_catalogue = False
    depends_on: Collection[str] = OPTIONS
    stops_at_list_end = False  # a K past the longest list changes nothing, so those views share one answer
    testable = True

    # How the default tables and the report show it.
    featured = False  # it has a chart of its own
    headline = ""  # what the summary says of the best method
    note = ""  # for the caption of the table
    shows_count = True  # false where the count would repeat another metric's, or is the same for all methods
    count_note = ""  # for the caption of the counts

    _formula = "terms(self, fold, config)"

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__
        # Figures are remembered by the object. Set on each class, these survive a dataclass's own.
        cls.__eq__ = object.__eq__  # type: ignore[method-assign]
        cls.__hash__ = object.__hash__  # type: ignore[method-assign]

    def terms(self, fold: Any, config: EvalConfig) -> Terms:
        """Return three arrays of one length: user codes, which may repeat, numerators and denominators."""
        raise NotImplementedError

    def measure(self, fold: Any, config: EvalConfig) -> Measurement:
        """Return the figure, and how many ratings, users or pairs it rests on."""
        _, numerators, denominators = self._checked_terms(fold, config)
        return Measurement.ratio(numerators.sum(), denominators.sum())

    def linearise(self, fold: Any, config: EvalConfig) -> Linearised:
        """Return each user's contribution to the figure's error, which significance tests read."""
        users, numerators, denominators = self._checked_terms(fold, config)
        total = denominators.sum()
        value = float(numerators.sum() / total)
        return Linearised(value, users, (numerators - value * denominators) / total)

    def pool(self, figures: Sequence[Measurement]) -> Measurement:
        """Combine several folds' figures, weighting each by its count."""
        defined = [figure for figure in figures if figure.n and not math.isnan(figure.value)]
        total = sum(value * n for value, n in defined)
        count = sum(n for _, n in defined)
        return Measurement.ratio(total, count)

    def by_user(self, folds: Sequence[Any], config: EvalConfig, n_users: int) -> ByUser:
        """Return each user's own figure, pooled over the folds that test them."""
        if not self._defines("measure"):
            return self._ratios_by_user(folds, config, n_users)
        figures: list[list[Measurement]] = [[] for _ in range(n_users)]
        for fold in folds:
            order = np.argsort(fold.users, kind="stable")
            user_starts = np.flatnonzero(np.diff(fold.users[order])) + 1
            for rows in np.split(order, user_starts):
                user = fold.users[rows[0]]
                figures[user].append(fold.part(rows).measure(self, config))
        return np.array([self.pool(of_user).value for of_user in figures])

    def _ratios_by_user(self, folds: Sequence[Any], config: EvalConfig, n_users: int) -> ByUser:
        """Compute `by_user` in one pass, for a figure that is the ratio of its terms."""
        totals, counts = np.zeros((2, n_users))
        for fold in folds:
            users, numerators, denominators = self._checked_terms(fold, config)
            np.add.at(totals, users, numerators.astype(float, copy=False))
            np.add.at(counts, users, denominators.astype(float, copy=False))
        return np.divide(totals, counts, out=np.full(n_users, np.nan), where=counts != 0)

    def check(self) -> None:
        """Refuse a malformed metric before it is used."""
        if not isinstance(self.name, str) or not self.name:
            raise MccfError(f"The name of {type(self).__name__} must be text, not {self.name!r}.")
        if isinstance(self.depends_on, str) or not isinstance(self.depends_on, Collection):
            raise MccfError(f"{self.name}.depends_on must be a list such as ['k'], not {self.depends_on!r}.")
        for option in self.depends_on:
            check_choice(f"option in {self.name}.depends_on,", option, OPTIONS)
        if self._defines("measure") and (not self.testable or self._defines("linearise")):
            return
        method = self._formula.partition("(")[0]
        if not self._defines(method):
            raise MccfError(
                f"{self.name} must define {self._formula}. An mccf.RatingMetric defines loss, an mccf.UserMetric "
                "per_user, and any other mccf.Metric either terms, or measure with testable = False."
            )
        parameters = self._formula.split(",")[1:]
        try:
            inspect.signature(getattr(self, method)).bind(*parameters)
        except TypeError:
            raise MccfError(f"{self.name}.{method} must be a method {self._formula}.") from None

    def _defines(self, method: str) -> bool:
        """Whether a subclass, and not one of our base classes, defines this method."""
        subclasses = set(type(self).__mro__) - {Metric, RatingMetric, UserMetric}
        return any(method in vars(cls) for cls in subclasses)

    def _checked_terms(self, fold: Any, config: EvalConfig) -> Terms:
        terms = self.terms(fold, config)
        arrays = []
        if isinstance(terms, tuple | list):
            arrays = [np.asarray(part) for part in terms]
        shapes = {array.shape for array in arrays}
        if len(arrays) != 3 or len(shapes) > 1 or arrays[0].ndim != 1:
            raise MccfError(
                f"{self.name}.terms must return three arrays of one length: users, numerators, denominators."
            )
        users, numerators, denominators = arrays
        if len(users) and users.dtype.kind not in "iu":
            raise MccfError(f"{self.name}.terms must return user codes first, such as fold.users.")
        return users, self._finite(numerators), self._finite(denominators)

    def _finite(self, values: np.ndarray) -> np.ndarray:
        if values.dtype.kind not in "fiub" or not np.isfinite(values).all():
            raise MccfError(f"{self.name} gave values that are NaN, infinite or not numbers. No metric skips them.")
        return values


def registering(metrics: list[Metric]) -> Callable[[type[Kind]], type[Kind]]:
    """Return a class decorator that adds an instance of the class to this list."""

    def register(kind: type[Kind]) -> type[Kind]:
        metrics.append(kind())
        return kind

    return register


class RatingMetric(Metric):
    """The mean of a loss over the test ratings. Write `loss`. See `Metric` for the rest.

    Examples
    --------
    >>> import mccf, pandas as pd
    >>> class BigMisses(mccf.RatingMetric):
    ...     def loss(self, truth, prediction):
    ...         return abs(prediction - truth) >= 2
    >>> mccf.score(pd.DataFrame({"user": "ann", "truth": [5, 1], "prediction": [4, 4]}), metrics=[BigMisses()])
    {'BigMisses': 0.5, 'BigMisses_n': 2}
    """

    lower_is_better = True
    counted = "ratings"
    needs_ratings = True
    depends_on: Collection[str] = ()
    reads = "prediction"  # the best guess at the rating, or "expected", the mean rating
    _formula = "loss(self, truth, prediction)"

    def loss(self, truth: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        """Return a number for each rating."""
        raise NotImplementedError

    def terms(self, fold: Any, config: EvalConfig) -> Terms:
        return fold.users, self._losses(fold), np.ones(len(fold.users))

    def measure(self, fold: Any, config: EvalConfig) -> Measurement:
        return Measurement(float(self._losses(fold).mean()), len(fold.users))

    def check(self) -> None:
        super().check()
        check_choice(f"value of {self.name}.reads,", self.reads, ("prediction", "expected"))

    def _losses(self, fold: Any) -> np.ndarray:
        losses = np.asarray(self.loss(fold.truth, getattr(fold, self.reads)))
        if losses.shape != fold.truth.shape:
            raise MccfError(
                f"{self.name}.loss must return a number for each rating, an array of shape {fold.truth.shape}, "
                f"not {losses.shape}. mccf takes the mean."
            )
        return self._finite(losses)


class UserMetric(Metric):
    """The mean over users of a figure of their test items. Write `per_user`. See `Metric` for the rest.

    Examples
    --------
    >>> import mccf, pandas as pd
    >>> class TopRating(mccf.UserMetric):
    ...     def per_user(self, truth, score, config):
    ...         return truth[: config.k].mean()
    >>> mccf.score(pd.DataFrame({"user": "ann", "truth": [1, 5], "prediction": [2, 4]}), k=1, metrics=[TopRating()])
    {'TopRating': 5.0, 'TopRating_n': 1}
    """

    _formula = "per_user(self, truth, score, config)"

    def per_user(self, truth: np.ndarray, score: np.ndarray, config: EvalConfig) -> float | None:
        """Score one user's test items, given best-predicted first. None or NaN leaves the user out."""
        raise NotImplementedError

    def terms(self, fold: Any, config: EvalConfig) -> Terms:
        users: list[int] = []
        values: list[float] = []
        for user, truth, score in fold.user_lists(config.min_items):
            value = self.per_user(truth, score, config)
            if value is None:
                continue
            if not isinstance(value, Real | np.bool_):
                raise MccfError(f"{self.name}.per_user must return one number or None, not a {type(value).__name__}.")
            if not math.isnan(value):
                users.append(user)
                values.append(float(value))
        return np.array(users, int), np.array(values, float), np.ones(len(users))
