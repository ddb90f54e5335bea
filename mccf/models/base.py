"""The model contract. Public methods check arguments and map ids; a method supplies only the mathematics."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from mccf.context import Context
from mccf.data.ids import as_ids, as_text
from mccf.data.order import criteria_order
from mccf.data.ratings import SIDE_DATA, Ratings
from mccf.data.splits import MAX_SEED
from mccf.errors import MccfError, NotFittedError, whole_number
from mccf.models.cost import check_suits
from mccf.models.estimates import Estimates, Pairs, distribution, estimate_all, predictions
from mccf.models.leaks import leaky_attributes, say_what_is_withheld, without_attributes
from mccf.models.list_table import list_table
from mccf.models.scoring import allowed_items, ranked_by, with_users
from mccf.models.trainset import Trainset
from mccf.models.updating import trainset_for, updated
from mccf.ranking import top_k
from mccf.settings import Settings
from mccf.storage.files import PathLike

State = dict[str, Any]  # arrays, tensors, numbers and fitted models, in dicts and lists of any depth


class Model:
    """A recommender. A subclass implements `learn` and `estimate`, and sets the flags that differ.

    Parameters
    ----------
    seed
        Fixes the result of a fit. torch, NumPy and `random` are seeded with it.
    **settings
        Values for the fields of `Options`.

    Attributes
    ----------
    name, label
        What commands and people call it. The default is the class's name.
    Options
        A frozen dataclass of `mccf.Settings`. It drives the Train page's form, `--set` and the cache key.
    version
        A class of your own is cached only if it declares one. Edits to your code are noticed without it.
    reads
        The side data that `learn` gets, of "attributes", "segments", "outcomes" and "text". The cache key covers it.
    needs_criteria, predicts_ratings, predicts_probabilities, takes_new_users, takes_new_ratings
        What it needs and can do. With `predicts_ratings = False` its estimates are scores that only rank.

    Raises
    ------
    MccfError
        For a setting that is unknown or out of range.

    Examples
    --------
    >>> class Mean(Model):
    ...     def learn(self, ratings, context):
    ...         return {"mean": ratings.overall.mean()}
    ...
    ...     def estimate(self, pairs):
    ...         return Estimates(np.full(len(pairs), self.arrays["mean"]))
    >>> Mean().fit("demo").predict("g0001", "h001")["overall"].round(1).item()
    4.1
    """

    name: ClassVar[str] = ""
    label: ClassVar[str] = ""
    Options: ClassVar[type[Settings]] = Settings
    version: ClassVar[object] = None
    reads: ClassVar[tuple[str, ...]] = SIDE_DATA
    needs_criteria: ClassVar[bool] = False
    predicts_ratings: ClassVar[bool] = True
    predicts_probabilities: ClassVar[bool] = False  # then it has `_distribution`
    clips_before_ranking: ClassVar[bool] = False  # test items are then ranked by the clipped rating, as Surprise's are
    takes_new_users: ClassVar[bool] = False  # then it has `_learn_users`, or reads all it needs from `trainset`
    takes_new_ratings: ClassVar[bool] = False  # then it has `_update`, or reads all it needs from `trainset`
    ranks_by_chance: ClassVar[bool] = False  # its lists' scores are chances, and `_by_rating` gives the other order

    seed: int
    settings: Any
    arrays: State
    diagnostics: dict[str, Any]
    _trainset: Trainset | None
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        """A subclass may have any constructor. Its arguments are kept, so that a saved model can be made again."""
        model = super().__new__(cls)
        model._arguments = (arguments, keywords)
        model.seed = 0
        model.settings = Settings()
        model.arrays = {}
        model.diagnostics = {}
        model._trainset = None
        return model

    def __init__(self, seed: int = 0, **settings: Any) -> None:
        self.seed = whole_number("seed", seed, 0, MAX_SEED)
        self.settings = self.Options.parse(str(self), settings)

    def __str__(self) -> str:
        return vars(type(self)).get("name") or type(self).__name__  # an inherited name is another method's

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {'fitted' if self._trainset else 'unfitted'} {self.settings.changed()}>"

    def learn(self, ratings: Ratings, context: Context) -> State:
        """Return all that is learned, which becomes `self.arrays` and is what `save` writes.

        `ratings.users` and `ratings.items` are codes from 0. Criteria come sorted by name.
        """
        raise NotImplementedError(f"{self} needs a method learn(self, ratings, context).")

    def estimate(self, pairs: Pairs) -> Estimates:
        """Predictions for `pairs.users` and `pairs.items`, in which -1 is one that `learn` never saw."""
        raise NotImplementedError(f"{self} needs a method estimate(self, pairs).")

    @property
    def trainset(self) -> Trainset:
        """The ids, the scales and who rated what, as they were at the fit."""
        if self._trainset is None:
            raise NotFittedError("This model is not fitted yet. Call fit(ratings) first.")
        return self._trainset

    def fit(self, ratings: Any, context: Context | None = None) -> Self:
        """Learn in this process, with no cache. A fit that fails leaves the model as it was.

        Attributes that are made from ratings, such as an item's mean rating, are kept from it, with a logged warning.

        Parameters
        ----------
        ratings
            Ratings, or anything that `read_ratings` takes.
        context
            Hears of the progress.

        Returns
        -------
        This model.

        Raises
        ------
        MccfError
            If the data doesn't suit the method, or the fit would be too large or too slow, or diverges.
        """
        ratings = _as_ratings(ratings)
        check_suits(self, ratings)
        ratings = ratings.keeping(self.reads)
        context = context or Context()
        withheld = {} if context.is_screened else leaky_attributes(ratings)
        say_what_is_withheld(withheld)
        ratings = without_attributes(ratings, withheld)
        fitted = copy.copy(self)
        fitted._trainset = trainset_for(self, ratings)
        fitted.arrays = {}
        fitted.diagnostics = {}
        given = ratings.with_criteria(criteria_order(ratings.criteria))
        with nullcontext() if is_built_in(self) else _global_seed(self.seed):
            learned = fitted.learn(given, replace(context, is_screened=True))
            if not isinstance(learned, dict | None):
                raise MccfError(f"{self}.learn must return a dict of what it learned, not {type(learned).__name__}.")
            fitted.arrays = dict(learned or fitted.arrays)
            fitted._rebuild()
        if is_built_in(self) and not _is_finite(fitted.arrays):
            raise MccfError(f"{self} diverged: its weights are not numbers. Lower its learning rate.")
        vars(self).update(vars(fitted))
        return self

    def predict(self, users: Any, items: Any, times: Any = None) -> pd.DataFrame:
        """Predict ratings, for known and unknown ids alike.

        Parameters
        ----------
        users, items
            Ids in pairs, or one id on either side for all of the other.
        times
            One date, or one for each pair, for a method that reads dates.

        Returns
        -------
        A row a pair: user, item, overall, expected, then the criteria if this method predicts them.

        Raises
        ------
        MccfError
            If the model is not fitted or only ranks, or the ids don't pair up.
        """
        pairs = self._pairs(users, items, times)
        if not self.predicts_ratings:
            raise MccfError(f"{self} ranks items but predicts no ratings. Use recommend.")
        columns = predictions(self, pairs)
        return pd.DataFrame({"user": pairs.user_ids, "item": pairs.item_ids, **columns})

    def probabilities(self, users: Any, items: Any, times: Any = None) -> pd.DataFrame:
        """As `predict`, but with a column for each level of the overall rating. It needs `predicts_probabilities`."""
        levels, probabilities = distribution(self, self._pairs(users, items, times))
        return pd.DataFrame(probabilities, columns=levels)

    def recommend(
        self, users: Any, k: int = 10, among: Any = None, include_rated: bool = False, rank_by: str | None = None
    ) -> pd.DataFrame:
        """Each user's best unrated items. Ties go to the item with more ratings, then the lower id.

        Parameters
        ----------
        users
            One id or many. An unknown one gets the list for someone with no history.
        k
            The most items in a list.
        among
            The ids of the only items that may be listed. Any that the model has never seen are skipped.
        include_rated
            Whether a list may hold items that its user has rated.
        rank_by
            "rating" for the predicted rating, or "chance" for that of picking an item and liking it, which is
            `hybrid`'s own order.

        Returns
        -------
        A row an item: user, rank, item, the unclipped score, then the columns of `predict`.

        Raises
        ------
        MccfError
            If the model knows none of `among`, or can't rank in that way.
        """
        ranker = ranked_by(self, rank_by)
        k = whole_number("k", k, 1)
        return list_table(self, ranker, as_ids(users).unique(), k, allowed_items(self, among), include_rated)

    def recommend_for(
        self, ratings: Any, k: int = 10, among: Any = None, include_rated: bool = False, rank_by: str | None = None
    ) -> pd.DataFrame:
        """As `recommend`, for people who were not in the training data. It needs `takes_new_users`.

        `ratings` are theirs, as a DataFrame, a dict of columns or a file. With no user column they are one person's.
        Ratings of items that the model has never seen are skipped.
        """
        from mccf.models.newcomers import read_newcomers

        people, new, _ = read_newcomers(ratings, self.trainset)
        return with_users(self, new).recommend(people, k, among, include_rated, rank_by)

    def similar(self, item: Any, k: int = 10) -> pd.DataFrame:
        """The items that are most often chosen by the same people as this one. `hybrid` also weighs attributes.

        Parameters
        ----------
        item
            Its id.
        k
            The most items to give. Those with nothing in common with it are left out.

        Returns
        -------
        A row an item, the most similar first: item, and a score from 0 to 1.

        Raises
        ------
        MccfError
            If the model has never seen the item.
        """
        trainset = self.trainset
        (code,) = trainset.item_codes(as_ids([item]))
        if code < 0:
            raise MccfError(f"The model knows no item {as_text(item)!r}.")
        scores = self._similarities(code)
        scores[code] = 0
        scores[trainset.removed_items] = 0
        scores[scores <= 0] = -np.inf
        _, _, items, best = top_k(scores[None], whole_number("k", k, 1), trainset.tie_rank)
        return pd.DataFrame({"item": trainset.item_ids.take(items), "score": best})

    def update(self, ratings: Any) -> Self:
        """Take in new ratings, people and items without a refit. This model stays as it is.

        A method without `takes_new_ratings` learns nothing, but leaves out of its lists what people have rated since.
        No method lists an item whose ratings have all gone. Attributes that the ratings lack stay as they were.

        Parameters
        ----------
        ratings
            All the ratings as they now stand, as anything that `read_ratings` takes.

        Returns
        -------
        A model that is up to date: this very one, if nothing has changed or the ratings are under half of its own.

        Raises
        ------
        MccfError
            If the ratings have other criteria, lie outside the model's scales, or hold none of its items.
            Also if they bring new ratings but lack more than half of the model's, as a file of only the new rows does.
        """
        return updated(self, _as_ratings(ratings))

    def save(self, path: PathLike) -> None:
        """Write the settings and `self.arrays` to one file, which `mccf.load_model` opens.

        Raises
        ------
        MccfError
            If the file would not give this model back, or would overwrite an input.
        """
        from mccf.models.saving import save_model

        save_model(self, path)

    # A subclass may override the rest.

    def _rebuild(self) -> None:
        """Make what `estimate` needs from `self.arrays`, such as a torch module. It runs after a fit and a load."""

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        """A score for every item, a row a user, where there is a faster way than pair by pair."""
        items = np.arange(self.trainset.n_items)
        pairs = Pairs(np.repeat(users, len(items)), np.tile(items, len(users)))
        return estimate_all(self, pairs).expected.reshape(len(users), -1)

    def _rating_details(self) -> list[np.ndarray] | None:
        """If it knows people by their ratings alone: what it reads of each, beside the item and the overall rating."""
        return None

    def _learn_users(self, ratings: Ratings) -> State:
        """The entries of `self.arrays` that describe these people in place of the training users."""
        return {}

    def _update(self, ratings: Ratings, previous: np.ndarray) -> State:
        """The entries of `self.arrays` that change with these ratings. `previous` has each item's old code, or -1."""
        return {}

    def _by_rating(self) -> "Model":
        """The model whose lists are in the order of this one's predicted ratings."""
        return self

    def _similarities(self, item: int) -> np.ndarray:
        """How like this item each item is, from 0 to 1."""
        return self.trainset.audience_cosines(item)

    def _distribution(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """The rating levels, and each pair's probability of each."""
        raise NotImplementedError(f"{self} needs a method _distribution(self, pairs).")

    @property
    def _answers_in_threads(self) -> bool:
        """Whether several threads may ask it at once. A user's code is not known to allow that."""
        return is_built_in(self)

    @property
    def _uses_attributes(self) -> bool:
        """Whether the fit is known to rest on item attributes, so that an update must not go without them."""
        return False

    def _memory(self, ratings: Ratings) -> float:
        """Roughly the most bytes that a fit holds. It decides refusals and the number of workers."""
        return len(ratings) * (150 + 40 * len(ratings.criteria))

    def _seconds(self, ratings: Ratings) -> float:
        """Roughly how long a fit takes, if that grows faster than the ratings do."""
        return 0.0

    def _why_slow(self, ratings: Ratings) -> str:
        """What makes `_seconds` large, and the way on, in whole sentences."""
        return ""

    def _warm_up(self) -> None:
        """Load what a fit needs."""
        import torch  # noqa: F401

    def _pairs(self, users: Any, items: Any, times: Any) -> Pairs:
        user_ids = as_ids(users)
        item_ids = as_ids(items)
        if len(user_ids) == 1:
            user_ids = user_ids.repeat(len(item_ids))
        elif len(item_ids) == 1:
            item_ids = item_ids.repeat(len(user_ids))
        elif len(user_ids) != len(item_ids):
            raise MccfError(f"Give users and items in pairs, not {len(user_ids)} users and {len(item_ids)} items.")
        if times is not None:
            try:
                dates = pd.to_datetime(pd.Series(times), format="ISO8601", utc=True).dt.tz_localize(None)
                times = np.broadcast_to(dates.to_numpy("datetime64[s]"), len(user_ids))
            except (ValueError, TypeError) as error:
                raise MccfError("times must be one date, such as 2026-05-01, or a date for each pair.") from error
        return Pairs(self.trainset.user_codes(user_ids), self.trainset.item_codes(item_ids), times, user_ids, item_ids)


class BuiltIn(Model):
    """One of mccf's own methods. It names the side data that it reads, and loads only what it needs."""

    reads: ClassVar[tuple[str, ...]] = ()
    clips_before_ranking: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("mccf.") and "reads" not in vars(cls):
            cls.reads = SIDE_DATA  # a user's subclass may read more than we do
        if not cls.__module__.startswith("mccf.") and "learn" in vars(cls) and "takes_new_ratings" not in vars(cls):
            cls.takes_new_ratings = False  # our `_update` doesn't know what it learns

    def _warm_up(self) -> None:
        pass


def _as_ratings(source: Any) -> Ratings:
    if isinstance(source, Ratings):
        return source
    from mccf.data.datasets.catalogue import read_ratings

    return read_ratings(source)


def is_built_in(model: Model) -> bool:
    """A user's subclass of one of our methods is theirs."""
    return isinstance(model, BuiltIn) and type(model).__module__.startswith("mccf.")


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed the generators that a user's code may draw from, and put them back afterwards."""
    import torch

    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002


def _is_finite(state: Any) -> bool:
    if isinstance(state, dict):
        return all(_is_finite(value) for value in state.values())
    return not isinstance(state, np.ndarray) or state.dtype.kind != "f" or bool(np.isfinite(state).all())
