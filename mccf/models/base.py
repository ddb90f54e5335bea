"""`Model`, the class that every method subclasses.

Its public methods check arguments and map ids to codes. A method supplies only the mathematics, by overriding the
methods of `Estimator` in `estimator.py`.
"""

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
from mccf.data.reshape import with_new_rows
from mccf.errors import MccfError, check_choice, listing, whole_number
from mccf.models.artifact import to_artifact
from mccf.models.cost import check_can_fit
from mccf.models.estimator import Estimator, Pairs, about_model, distribution, predictions
from mccf.models.estimator import State as State
from mccf.models.final import as_final, known_ratings, record_of
from mccf.models.leaks import leaky_attributes, warn_of_withheld_attributes, without_attributes
from mccf.models.scoring import Candidates, list_table, ranked_by, with_users
from mccf.models.trainset import COLD
from mccf.models.updating import trainset_for, updated
from mccf.ranking import top_k
from mccf.storage.files import PathLike, write_arrays


class Model(Estimator):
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
    provenance
        When it was fitted and last updated, on what, by which release, and with any tuning.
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
    >>> from mccf import Estimates
    >>> class Mean(Model):
    ...     def learn(self, ratings, context):
    ...         return {"mean": ratings.overall.mean()}
    ...
    ...     def estimate(self, pairs):
    ...         return Estimates(np.full(len(pairs), self.arrays["mean"]))
    >>> Mean().fit("demo").predict("g0001", "h001")["overall"].round(1).item()
    4.1
    """

    def fit(self, ratings: Any, context: Context | None = None) -> Self:
        """Learn in this process, with no cache. A fit that fails leaves the model as it was.

        Attributes that are made from ratings, such as an item's mean rating, are kept from it, with a logged warning.

        Parameters
        ----------
        ratings
            Ratings, or anything that `read_ratings` takes.
        context
            Receives the progress.

        Returns
        -------
        This model.

        Raises
        ------
        MccfError
            If the data doesn't suit the method, or the fit would be too large or too slow, or diverges.
        """
        ratings = _as_ratings(ratings)
        check_can_fit(self, ratings)
        context = context or Context()
        given = ratings
        ratings = ratings.keeping(self.reads)
        if not context.is_screened:
            withheld = leaky_attributes(ratings)
            warn_of_withheld_attributes(withheld)
            ratings = without_attributes(ratings, withheld)

        fitted = copy.copy(self)
        fitted._trainset = trainset_for(self, ratings)
        fitted.arrays = {}
        fitted.diagnostics = {}
        fitted._data = None
        sorted_ratings = ratings.with_criteria(criteria_order(ratings.criteria))
        with nullcontext() if is_built_in(self) else _global_seed(self.seed):
            learned = fitted.learn(sorted_ratings, replace(context, is_screened=True))
            if not isinstance(learned, dict | None):
                raise MccfError(f"{self}.learn must return a dict of what it learned, not {type(learned).__name__}.")
            fitted.arrays = dict(learned or fitted.arrays)
            fitted._rebuild()
        if is_built_in(self) and not _is_finite(fitted.arrays):
            raise MccfError(about_model(self, "diverged: its weights are not numbers."), "Lower its learning rate.")
        if not context.is_screened:  # as it is in a job, which needs none of this
            fitted = as_final(fitted, given)
            fitted.provenance = record_of("fitted", given)
        vars(self).update(vars(fitted))
        return self

    def predict(self, users: Any, items: Any, times: Any = None, segments: Any = None) -> pd.DataFrame:
        """Predict ratings, for known and unknown ids alike.

        Parameters
        ----------
        users, items
            Ids in pairs, or one id on either side for all of the other.
        times
            One date, or one for each pair, for a method that reads dates.
        segments
            For a method that reads them: a DataFrame with a row a pair, or a dict such as {"trip": "Family"}.

        Returns
        -------
        A row a pair: user, item, overall, expected, then the criteria if this method predicts them.

        Raises
        ------
        MccfError
            If the model is not fitted or only ranks, or the ids don't pair up.
        """
        pairs = self._pairs(users, items, times)
        if segments is not None:
            pairs = replace(pairs, segments=_as_segments(segments, len(pairs), self))
        if not self.predicts_ratings:
            raise MccfError(about_model(self, "ranks items but predicts no ratings."), "Use recommend.")
        columns = predictions(self, pairs)
        return pd.DataFrame({"user": pairs.user_ids, "item": pairs.item_ids, **columns})

    def probabilities(self, users: Any, items: Any, times: Any = None) -> pd.DataFrame:
        """Return each pair's probability of each level of the overall rating. It needs `predicts_probabilities`."""
        levels, probabilities = distribution(self, self._pairs(users, items, times))
        return pd.DataFrame(probabilities, columns=levels)

    def recommend(
        self,
        users: Any,
        k: int = 10,
        among: Any = None,
        include_rated: bool = False,
        rank_by: str | None = None,
        exclude: Any = None,
    ) -> pd.DataFrame:
        """List each user's best unrated items. Ties go to the item with more ratings, then the lower id.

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
        exclude
            The ids of items to leave out for everyone, or a DataFrame of `user` and `item` to leave out for each.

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
        user_ids = as_ids(users).unique()
        return list_table(self, ranker, user_ids, k, Candidates.of(self, among, exclude), include_rated)

    def recommend_for(
        self,
        ratings: Any,
        k: int = 10,
        among: Any = None,
        include_rated: bool = False,
        rank_by: str | None = None,
        exclude: Any = None,
    ) -> pd.DataFrame:
        """List items, as `recommend` does, for people who were not in the training data. It needs `takes_new_users`.

        `ratings` are theirs, as a DataFrame, a dict of columns or a file. With no user column they are one person's.
        Ratings of items that the model has never seen are skipped.
        """
        from mccf.models.newcomers import read_newcomers  # the file reader is slow to load

        newcomers = read_newcomers(ratings, self.trainset)
        model = with_users(self, newcomers.ratings)
        return model.recommend(newcomers.ids, k, among, include_rated, rank_by, exclude)

    def similar(self, item: Any, k: int = 10) -> pd.DataFrame:
        """List the items that are most often chosen by the same people as this one. `hybrid` also weighs attributes.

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
        if code == COLD:
            raise MccfError(f"The model knows no item {as_text(item)!r}.")
        scores = self._similarities(code)
        scores[code] = 0
        scores[trainset.removed_items] = 0
        scores[scores <= 0] = -np.inf
        k = whole_number("k", k, 1)
        _, _, items, best_scores = top_k(scores[None], k, trainset.tie_rank)
        return pd.DataFrame({"item": trainset.item_ids.take(items), "score": best_scores})

    def update(self, ratings: Any) -> Self:
        """Take in new ratings, people and items without a refit. This model stays as it is.

        A method without `takes_new_ratings` learns nothing, but leaves out of its lists what people have rated since.
        No method lists an item whose ratings have all gone. Attributes that the ratings lack stay as they were.
        Someone whose ratings have all gone is erased, as by `erase`.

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

    def add(self, new_rows: Any, items: Any = None) -> Self:
        """Take in later ratings as `update` does, from the new rows alone. A row that it has is not added again.

        Parameters
        ----------
        new_rows
            A file or a DataFrame like the one that the model was fitted on, or `Ratings`.
        items
            A file or a DataFrame of new or changed item attributes.

        Raises
        ------
        MccfError
            If the rows don't fit the model's columns or scales, or a release before 0.4.0 saved the model.
        """
        from mccf.data.datasets.catalogue import read_later_ratings  # the file reader is slow to load

        known = known_ratings(self)
        return updated(self, with_new_rows(known, read_later_ratings(new_rows, known, items)), is_whole=True)

    def erase(self, users: Any) -> Self:
        """Return the model without these people's ids, ratings and vectors. A model of your own is fitted again.

        What the items learned from everyone stays, until the next fit.

        Raises
        ------
        MccfError
            If the model doesn't know one of them, or nobody would be left.
        """
        known = known_ratings(self)
        ids = as_ids(users)
        if len(unknown := ids.difference(known.user_ids)):
            raise MccfError(f"The model knows no user {listing(unknown, most=5)}, so nobody was erased.")
        is_kept = ~known.user_ids.isin(ids)[known.users]
        if not is_kept.any():
            raise MccfError("That would erase everyone. Delete the model instead.")
        return updated(self, replace(known.take(is_kept), original_ids={}), is_whole=True)

    def save(self, path: PathLike) -> None:
        """Write the settings, `self.arrays`, provenance and ratings to one file, which `mccf.load_model` opens.

        Raises
        ------
        MccfError
            If the file would not give this model back, or would overwrite an input.
        """
        write_arrays(path, "model", *to_artifact(self))

    def _pairs(self, users: Any, items: Any, times: Any) -> Pairs:
        """Pair up the arguments of `predict`, and look up their codes."""
        user_ids = as_ids(users)
        item_ids = as_ids(items)
        if len(user_ids) == 1:
            user_ids = user_ids.repeat(len(item_ids))
        elif len(item_ids) == 1:
            item_ids = item_ids.repeat(len(user_ids))
        elif len(user_ids) != len(item_ids):
            raise MccfError(f"Give users and items in pairs, not {len(user_ids)} users and {len(item_ids)} items.")
        if times is not None:
            times = _as_times(times, len(user_ids))
        user_codes = self.trainset.user_codes(user_ids)
        item_codes = self.trainset.item_codes(item_ids)
        return Pairs(user_codes, item_codes, times, user_ids, item_ids)


class BuiltIn(Model):
    """One of mccf's own methods. It names the side data that it reads, and loads only what it needs."""

    reads: ClassVar[tuple[str, ...]] = ()
    clips_before_ranking: ClassVar[bool] = True
    user_tables: ClassVar[tuple[str, ...]] = ()  # the arrays with a row a user, and a last for the cold one, as paths

    def __init_subclass__(cls) -> None:
        if _is_in_mccf(cls):
            return
        declared = vars(cls)
        if "reads" not in declared:
            cls.reads = SIDE_DATA  # a user's subclass may read more than we do
        if "learn" in declared and "takes_new_ratings" not in declared:
            cls.takes_new_ratings = False  # our `_update` doesn't know what it learns

    @property
    def _is_built_in(self) -> bool:
        return _is_in_mccf(type(self))

    def _warm_up(self) -> None:
        pass

    def _without_users(self, is_kept: np.ndarray) -> State:
        state = self.arrays
        for path in self.user_tables:
            state = _with_rows(state, path.split("/"), np.append(is_kept, True))
        return state


def _with_rows(state: State, path: list[str], rows: np.ndarray) -> State:
    """Return a copy of nested dicts, with only some rows of the array at this path."""
    name, *inner = path
    return state | {name: _with_rows(state[name], inner, rows) if inner else state[name][rows]}


def _as_segments(segments: Any, n_pairs: int, model: Model) -> pd.DataFrame:
    try:
        frame = pd.DataFrame({name: np.broadcast_to(values, n_pairs) for name, values in segments.items()})
    except (ValueError, AttributeError) as error:
        raise MccfError("segments must have one value, or one for each pair, under each segment's name.") from error
    for name in frame if model.trainset.segments else ():
        check_choice("segment", name, model.trainset.segments)
    return frame.map(as_text, na_action="ignore")


def is_built_in(model: Estimator) -> bool:
    """Tell whether a model is one of mccf's own methods. A user's subclass of one is not."""
    return model._is_built_in


def _is_in_mccf(cls: type) -> bool:
    return cls.__module__.startswith("mccf.")


def _as_ratings(source: Any) -> Ratings:
    if isinstance(source, Ratings):
        return source
    from mccf.data.datasets.catalogue import read_ratings  # the file reader is slow to load

    return read_ratings(source)


def _as_times(times: Any, n_pairs: int) -> np.ndarray:
    """Return one date or many as a datetime64 in UTC for each pair."""
    try:
        dates = pd.to_datetime(pd.Series(times), format="ISO8601", utc=True)
        seconds = dates.dt.tz_localize(None).to_numpy("datetime64[s]")
        return np.broadcast_to(seconds, n_pairs)
    except (ValueError, TypeError) as error:
        raise MccfError("times must be one date, such as 2026-05-01, or a date for each pair.") from error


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
    if isinstance(state, np.ndarray) and state.dtype.kind == "f":
        return bool(np.isfinite(state).all())
    return True
