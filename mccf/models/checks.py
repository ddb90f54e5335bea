"""Check that a model keeps the contract. mccf's tests hold its own methods to the same checks.

A check's name is also its heading in the report of failures.
"""

import copy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from mccf.data.datasets.catalogue import read_ratings
from mccf.data.ratings import Ratings
from mccf.errors import MccfError
from mccf.messages import joined
from mccf.models.base import Model
from mccf.models.loading import load_model
from mccf.models.registry import make_model

Check = Callable[[Model, Ratings], None]
_MAX_COLD_ERROR = 1.1  # as a multiple of the worse yardstick's
_ROUNDING = 1e-4  # of a column's largest number, since errors of 32 bits grow over a fit


def check_model(model: Model, ratings: object = None) -> None:
    """Fit copies of a model on small data, and check that it keeps the contract.

    The seed must fix the result, a fit must leave its ratings alone, lists must be in order, a saved model must
    open again, and unseen users and items must be predicted about as well as by a constant.

    Parameters
    ----------
    model
        An unfitted model, with settings under which it learns from a few thousand ratings.
    ratings
        Anything that `read_ratings` takes, for a model that needs columns of its own. The default is generated.

    Raises
    ------
    MccfError
        With a line for each check that fails.

    Examples
    --------
    >>> check_model(make_model("baseline"))
    """
    if not isinstance(model, Model):
        raise MccfError(f"Give a model, as in check_model(MyModel()), not {type(model).__name__}.")
    data = sample_ratings() if ratings is None else read_ratings(ratings)
    failures = []
    first_error = None
    for check in CHECKS:
        try:
            check(model, data)
        except Exception as error:
            heading = check.__name__.replace("_", " ").capitalize()
            reason = error.message if isinstance(error, MccfError) else f"{type(error).__name__}: {error}"
            failures.append(f"- {heading}: " + reason)
            first_error = first_error or error
    if failures:
        summary = f"{model} fails {len(failures)} of {len(CHECKS)} checks."
        raise MccfError(joined([summary, *failures], "\n")) from first_error


@cache
def sample_ratings() -> Ratings:
    """Generate ratings in which every user and item has many, so that a cold one is like nothing in training.

    Busier ones have higher ratings, a trend that leads far astray if it is followed down to no ratings at all.
    """
    random = np.random.default_rng(0)
    user_activity = random.random(150)
    item_activity = random.random(60)
    activity = (user_activity[:, None] + item_activity) / 2
    is_rated = random.random(activity.shape) < 0.2 + 0.5 * activity
    user, item = np.nonzero(is_rated)
    liking = 3.2 + 1.6 * activity[user, item] + random.normal(0, 0.6, len(user))
    stars = liking + random.normal(0, 0.4, (3, len(user)))
    overall, rooms, food = np.clip(np.round(stars), 1, 5)
    frame = pd.DataFrame({"user": user, "item": item, "overall": overall, "rooms": rooms, "food": food})
    places = ["North", "South"] * 30
    items = pd.DataFrame({"item": range(60), "place": places, "price": range(60, 120)})
    return read_ratings(frame, items=items)


def _fitted(model: Model, ratings: Ratings) -> Model:
    return copy.deepcopy(model).fit(ratings)


def _lists(model: Model) -> pd.DataFrame:
    """Return the whole catalogue's list for a few known users and a cold one."""
    users = [*model.trainset.user_ids[:9], "someone new"]
    return model.recommend(users, k=model.trainset.n_items)


def _scores_by_pair(model: Model) -> pd.DataFrame:
    """Return the lists by user and item. Ranks are dropped, since rounding may swap two items that nearly tie."""
    return _lists(model).drop(columns="rank").set_index(["user", "item"]).sort_index()


def _have_the_same_lists(first_model: Model, second_model: Model) -> bool:
    """Compare two models' lists up to rounding, which differs between runs on several threads."""
    first = _scores_by_pair(first_model)
    second = _scores_by_pair(second_model)
    if not first.index.equals(second.index) or not first.columns.equals(second.columns):
        return False
    numbers = first.to_numpy(float)
    largest = np.abs(numbers).max(axis=0, initial=0, where=np.isfinite(numbers))
    is_close = np.isclose(numbers, second.to_numpy(float), rtol=0, atol=_ROUNDING * largest, equal_nan=True)
    return bool(is_close.all())


def _classes_in(state: object) -> list[type[Model]]:
    """Return the class of every model in a model or in its state, at any depth."""
    if isinstance(state, Model):
        return [type(state), *_classes_in(state.arrays)]
    if isinstance(state, dict):
        state = list(state.values())
    classes = []
    if isinstance(state, list | tuple):
        for entry in state:
            classes += _classes_in(entry)
    return classes


def _mean_absolute_error(model: Model, test: pd.DataFrame) -> float:
    predicted = model.predict(test["user"], test["item"])
    return (predicted["overall"] - test["overall"]).abs().mean()


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise MccfError(complaint)


def the_seed_fixes_the_result(model: Model, ratings: Ratings) -> None:
    """Check that two fits with one seed give the same lists."""
    first = _fitted(model, ratings)
    second = _fitted(model, ratings)
    _require(_have_the_same_lists(first, second), "Two fits give other lists.")


def a_fit_leaves_its_ratings_alone(model: Model, ratings: Ratings) -> None:
    """Check that a fit changes neither the ratings nor the items' attributes."""
    given = copy.deepcopy(ratings)
    _fitted(model, given)
    is_unchanged = given.to_frame().equals(ratings.to_frame()) and given.item_info.equals(ratings.item_info)
    _require(is_unchanged, "learn changed the ratings that it was given.")


def a_saved_model_opens_again(model: Model, ratings: Ratings) -> None:
    """Check that a model gives the same lists after it is saved and loaded."""
    fitted = _fitted(model, ratings)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "model.mccf"
        fitted.save(path)
        loaded = load_model(path, *_classes_in(fitted))
    _require(_have_the_same_lists(loaded, fitted), "The opened model gives other lists.")


def lists_hold_finite_scores(model: Model, ratings: Ratings) -> None:
    """Check that lists hold only finite numbers, on all the ratings and on very few."""
    shuffled_rows = np.random.default_rng(0).permutation(len(ratings))
    for n_rows in (len(ratings), 40):
        lists = _lists(_fitted(model, ratings.take(shuffled_rows[:n_rows])))
        is_finite = np.isfinite(lists.select_dtypes("number")).all(axis=None)
        _require(len(lists) and is_finite, f"Not on {n_rows} ratings.")


def a_prediction_does_not_depend_on_the_other_pairs(model: Model, ratings: Ratings) -> None:
    """Check that a pair gets the same prediction alone as in a batch."""
    if not model.predicts_ratings:
        return
    fitted = _fitted(model, ratings)
    users = [*ratings.user_ids[:3], "someone new"]
    items = ["something new", *ratings.item_ids[:3]]
    together = fitted.predict(users, items)["expected"]
    apart = [fitted.predict(user, item)["expected"].item() for user, item in zip(users, items, strict=True)]
    _require(np.allclose(together, apart, atol=1e-4), "Pairs get other answers alone than together.")
    _require(fitted.predict([], []).empty, "No pairs must give no rows.")


def strangers_are_predicted_about_as_well_as_by_the_yardsticks(model: Model, ratings: Ratings) -> None:
    """Check that cold users and items are predicted about as well as by `constant` or `baseline`."""
    if not model.predicts_ratings:
        return
    is_cold_user = ratings.users % 5 == 0
    is_cold_item = ratings.items % 5 == 0
    train = ratings.take(~is_cold_user & ~is_cold_item)
    fitted = _fitted(model, train)
    yardsticks = [make_model(name).fit(train) for name in ("constant", "baseline")]
    cases = {
        "items": is_cold_item & ~is_cold_user,
        "users": is_cold_user & ~is_cold_item,
        "users and items": is_cold_user & is_cold_item,
    }
    for unseen, rows in cases.items():
        test = ratings.take(rows).to_frame()
        error = _mean_absolute_error(fitted, test)
        yardstick_error = max(_mean_absolute_error(yardstick, test) for yardstick in yardsticks)
        if error > _MAX_COLD_ERROR * yardstick_error:
            raise MccfError(
                f"On unseen {unseen} its MAE is {error:.2f}, where a yardstick has {yardstick_error:.2f}. "
                "Their code is -1.",
                "If it only ranks, set predicts_ratings = False.",
            )


CHECKS: list[Check] = [
    the_seed_fixes_the_result,
    a_fit_leaves_its_ratings_alone,
    a_saved_model_opens_again,
    lists_hold_finite_scores,
    a_prediction_does_not_depend_on_the_other_pairs,
    strangers_are_predicted_about_as_well_as_by_the_yardsticks,
]
