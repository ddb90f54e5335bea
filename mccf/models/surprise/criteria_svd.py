"""The field's usual multi-criteria baseline."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.exact import varies
from mccf.models.surprise.bridge import SurpriseModel, history_pairs, long_histories
from mccf.models.surprise.factors import Baseline, Svd, SvdPlusPlus
from mccf.models.surprise.neighbours import Knn, SlopeOne
from mccf.models.trainset import STRANGER, codes_within
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_BASES = {model.name: model for model in (Svd, SvdPlusPlus, Baseline, Knn, SlopeOne)}
_REGRESSIONS = ("linear", "ridge", "huber", "random-forest")
_ROWS_FOR_REGRESSION = 200_000
_TREES = 30
_DEPTH = 8


@dataclass(frozen=True)
class CriteriaSvdSettings(Settings):
    base: str = setting("svd", "The Surprise model that predicts each criterion", choices=tuple(_BASES))
    regression: str = setting("linear", "The scikit-learn regression from criteria to overall", choices=_REGRESSIONS)
    n_factors: int = setting(
        20, "The length of each vector, for svd and svdpp", 1, 4_096, label="Factors", search=(2, 100)
    )
    n_epochs: int = setting(20, "For svd and svdpp", 1, 10_000, label="Epochs", search=(10, 60))
    lr_all: float = setting(
        0.0, "For svd and svdpp; 0 takes their own", 0, 10, label="Learning rate", search=(0.002, 0.03)
    )
    reg_all: float = setting(0.02, "For svd and svdpp", label="Penalty", search=(0.01, 1))


class CriteriaSvd(BuiltIn):
    """Predict each criterion on its own, then aggregate: r = f(c_1(u, i), ..., c_k(u, i)).

    Each c is a Surprise model, and f a regression learned from the true criteria. This is the aggregation
    function approach of Adomavicius and Kwon, IEEE Intelligent Systems 22(3), 2007.

    >>> CriteriaSvd(base="baseline").fit("demo").predict("g0001", "h001").shape
    (1, 11)
    """

    name = "criteria-svd"
    label = "Criteria SVD"
    Options = CriteriaSvdSettings
    needs_criteria = True

    def _memory(self, ratings: Ratings) -> float:
        one = self._base()._memory(ratings.with_criteria([]))
        return super()._memory(ratings) + one * (1 + len(ratings.criteria) / 4)

    def _seconds(self, ratings: Ratings) -> float:
        per_pair = self._base().seconds_per_pair()
        if not per_pair:
            return 0.0
        rated = ~np.isnan(ratings.criteria_values)
        return per_pair * sum(history_pairs(np.bincount(ratings.users[rows])) for rows in rated.T)

    def _why_slow(self, ratings: Ratings) -> str:
        return (
            f"It fits {self.settings.base} once a criterion. {long_histories(ratings)} "
            "Keep fewer ratings of the busiest users, or set its base to svd."
        )

    def _warm_up(self) -> None:
        import sklearn.ensemble  # noqa: F401

        self._base()._warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        state: State = {}
        rated = ~np.isnan(ratings.criteria_values)
        means = np.mean(ratings.criteria_scales, axis=1)
        for column in np.flatnonzero(rated.any(axis=0)):
            context.report(Progress(column / len(means), f"criterion {column + 1}"))
            rows = rated[:, column]
            values = ratings.criteria_values[:, column]
            model = self._base().fit(
                replace(ratings.with_criteria([]), overall=values, scale=ratings.criteria_scales[column]).take(rows)
            )
            means[column] = values[rows].mean()
            state[str(column)] = {
                "model": model,
                "users": codes_within(ratings.users[rows], ratings.n_users),
                "items": codes_within(ratings.items[rows], ratings.n_items),
            }
        rows = np.flatnonzero(rated.any(axis=1))
        rows = rows[:: 1 + len(rows) // _ROWS_FOR_REGRESSION]
        criteria = np.where(rated[rows], ratings.criteria_values[rows], means)
        return state | {"means": means} | self._regression(criteria, ratings.overall[rows])

    def estimate(self, pairs: Pairs) -> Estimates:
        criteria = np.tile(self.arrays["means"], (len(pairs), 1))
        for column in range(criteria.shape[1]):
            if own := self.arrays.get(str(column)):  # a criterion that nobody rated has no model
                users = np.where(pairs.users == STRANGER, STRANGER, own["users"][pairs.users])
                items = np.where(pairs.items == STRANGER, STRANGER, own["items"][pairs.items])
                criteria[:, column] = own["model"].estimate(Pairs(users, items)).expected
        return Estimates(self._aggregate(criteria), criteria=criteria)

    def _base(self) -> SurpriseModel:
        base = _BASES[self.settings.base]
        if base not in (Svd, SvdPlusPlus):
            return base(self.seed)
        descent = {name: getattr(self.settings, name) for name in ("n_factors", "n_epochs", "reg_all")}
        if self.settings.lr_all:
            descent["lr_all"] = self.settings.lr_all
        return base(self.seed, **descent)

    def _regression(self, criteria: np.ndarray, overall: np.ndarray) -> Arrays:
        from sklearn import ensemble, linear_model

        if not varies(overall):
            return {"weights": np.zeros(criteria.shape[1]), "intercept": np.array(overall[0])}
        if self.settings.regression != "random-forest":
            kinds = {
                "linear": linear_model.LinearRegression(),
                "ridge": linear_model.Ridge(),
                "huber": linear_model.HuberRegressor(max_iter=500),
            }
            line = kinds[self.settings.regression].fit(criteria, overall)
            return {"weights": line.coef_, "intercept": np.array(line.intercept_)}
        forest = ensemble.RandomForestRegressor(_TREES, max_depth=_DEPTH, min_samples_leaf=5, random_state=self.seed)
        trees: list[Any] = [fitted.tree_ for fitted in forest.fit(criteria, overall).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        children = [root + _children(tree) for root, tree in zip(roots, trees, strict=True)]
        return {
            "roots": roots,
            "children": np.concatenate(children),
            "feature": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
            "threshold": np.concatenate([tree.threshold for tree in trees]),
            "value": np.concatenate([tree.value.ravel() for tree in trees]),
        }

    def _aggregate(self, criteria: np.ndarray) -> np.ndarray:
        a = self.arrays
        if "weights" in a:
            return criteria @ a["weights"] + a["intercept"]
        nodes = np.tile(a["roots"], (len(criteria), 1))
        for _ in range(_DEPTH):
            right = np.take_along_axis(criteria, a["feature"][nodes], axis=1) > a["threshold"][nodes]
            nodes = a["children"][nodes, right.astype(int)]
        return a["value"][nodes].mean(axis=1)


def _children(tree: Any) -> np.ndarray:
    """A row a node. A leaf points to itself, so that every path can take the same number of steps."""
    is_leaf = tree.children_left < 0
    return np.where(is_leaf, np.arange(tree.node_count), [tree.children_left, tree.children_right]).T
