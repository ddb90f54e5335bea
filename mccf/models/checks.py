"""What every model must do. mccf's tests hold its own methods to the same checks."""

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
from mccf.models.base import Model
from mccf.models.registry import make_model
from mccf.models.saving import load_model

Check = Callable[[Model, Ratings], None]
_MOST_ERROR_ON_STRANGERS = 1.1  # of the worse yardstick's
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
    cause = None
    for check in CHECKS:
        try:
            check(model, data)
        except Exception as error:
            reason = str(error) if isinstance(error, MccfError) else f"{type(error).__name__}: {error}"
            failures.append(f"- {check.__name__.replace('_', ' ').capitalize()}: {reason}")
            cause = cause or error
    if failures:
        summary = f"{model} fails {len(failures)} of {len(CHECKS)} checks."
        raise MccfError("\n".join([summary, *failures])) from cause


@cache
def sample_ratings() -> Ratings:
    """Every user and item has many ratings, so a stranger is like nothing in training.

    The busier ones have higher ratings, a trend that leads far astray if it is followed down to no ratings at all.
    """
    random = np.random.default_rng(0)
    busyness = (random.random(150)[:, None] + random.random(60)) / 2
    user, item = np.nonzero(random.random(busyness.shape) < 0.2 + 0.5 * busyness)
    mood = 3.2 + 1.6 * busyness[user, item] + random.normal(0, 0.6, len(user))
    overall, rooms, food = np.clip(np.round(mood + random.normal(0, 0.4, (3, len(user)))), 1, 5)
    frame = pd.DataFrame({"user": user, "item": item, "overall": overall, "rooms": rooms, "food": food})
    items = pd.DataFrame({"item": range(60), "place": ["North", "South"] * 30, "price": range(60, 120)})
    return read_ratings(frame, items=items)


def _fitted(model: Model, ratings: Ratings) -> Model:
    return copy.deepcopy(model).fit(ratings)


def _lists(model: Model) -> pd.DataFrame:
    return model.recommend([*model.trainset.user_ids[:9], "someone new"], k=model.trainset.n_items)


def _have_the_same_lists(first: Model, second: Model) -> bool:
    """Up to rounding, which differs between runs on several threads, and may swap two items that nearly tie."""
    tables = [_lists(model).drop(columns="rank").set_index(["user", "item"]).sort_index() for model in (first, second)]
    if not tables[0].index.equals(tables[1].index) or not tables[0].columns.equals(tables[1].columns):
        return False
    numbers, others = (table.to_numpy(float) for table in tables)
    sizes = np.abs(numbers).max(axis=0, initial=0, where=np.isfinite(numbers))
    return bool(np.isclose(numbers, others, rtol=0, atol=_ROUNDING * sizes, equal_nan=True).all())


def _require(condition: object, complaint: str) -> None:
    if not condition:
        raise MccfError(complaint)


def the_seed_fixes_the_result(model: Model, ratings: Ratings) -> None:
    _require(_have_the_same_lists(_fitted(model, ratings), _fitted(model, ratings)), "Two fits give other lists.")


def a_fit_leaves_its_ratings_alone(model: Model, ratings: Ratings) -> None:
    given = copy.deepcopy(ratings)
    _fitted(model, given)
    same = given.to_frame().equals(ratings.to_frame()) and given.item_info.equals(ratings.item_info)
    _require(same, "learn changed the ratings that it was given.")


def a_saved_model_opens_again(model: Model, ratings: Ratings) -> None:
    fitted = _fitted(model, ratings)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "model.mccf"
        fitted.save(path)
        loaded = load_model(path, *_classes_in(fitted))
    _require(_have_the_same_lists(loaded, fitted), "The opened model gives other lists.")


def _classes_in(state: object) -> list[type[Model]]:
    if isinstance(state, Model):
        return [type(state), *_classes_in(state.arrays)]
    entries = state.values() if isinstance(state, dict) else state if isinstance(state, list | tuple) else []
    return [found for entry in entries for found in _classes_in(entry)]


def lists_hold_finite_scores(model: Model, ratings: Ratings) -> None:
    for rows in (len(ratings), 40):
        chosen = np.sort(np.random.default_rng(0).permutation(len(ratings))[:rows])
        lists = _lists(_fitted(model, ratings.take(chosen)))
        _require(len(lists) and np.isfinite(lists.select_dtypes("number")).all(axis=None), f"Not on {rows} ratings.")


def a_prediction_does_not_depend_on_the_other_pairs(model: Model, ratings: Ratings) -> None:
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
    if not model.predicts_ratings:
        return
    new_user = ratings.users % 5 == 0
    new_item = ratings.items % 5 == 0
    train = ratings.take(~new_user & ~new_item)
    fitted = [_fitted(own, train) for own in (model, make_model("constant"), make_model("baseline"))]
    cases = {"items": new_item & ~new_user, "users": new_user & ~new_item, "users and items": new_user & new_item}
    for unseen, rows in cases.items():
        test = ratings.take(rows).to_frame()
        error, *yardsticks = (
            (own.predict(test["user"], test["item"])["overall"] - test["overall"]).abs().mean() for own in fitted
        )
        _require(
            not error > _MOST_ERROR_ON_STRANGERS * max(yardsticks),
            f"On unseen {unseen} its MAE is {error:.2f}, where a yardstick has {max(yardsticks):.2f}. "
            "Their code is -1. If it only ranks, set predicts_ratings = False.",
        )


CHECKS: list[Check] = [
    the_seed_fixes_the_result,
    a_fit_leaves_its_ratings_alone,
    a_saved_model_opens_again,
    lists_hold_finite_scores,
    a_prediction_does_not_depend_on_the_other_pairs,
    strangers_are_predicted_about_as_well_as_by_the_yardsticks,
]
