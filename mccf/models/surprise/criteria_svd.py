"""Criteria SVD, the field's usual multi-criteria baseline: a model for each criterion, and then a regression."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.messages import Message
from mccf.models.base import BuiltIn, State
from mccf.models.equal_ratings import varies
from mccf.models.estimator import Estimates, Pairs
from mccf.models.surprise.bridge import SurpriseModel, count_history_pairs, long_history_cause
from mccf.models.surprise.factors import Baseline, Svd, SvdPlusPlus
from mccf.models.surprise.neighbours import Knn, SlopeOne
from mccf.models.trainset import COLD, codes_within
from mccf.models.updating import without_users
from mccf.settings import Settings, setting
from mccf.storage.files import Arrays

_BASES = {model.name: model for model in (Svd, SvdPlusPlus, Baseline, Knn, SlopeOne)}
_REGRESSIONS = ("linear", "ridge", "huber", "random-forest")
_ROWS_FOR_REGRESSION = 200_000
_TREES = 30
_DEPTH = 8


@dataclass(frozen=True)
class CriteriaSvdSettings(Settings):
    """The settings of `criteria-svd`."""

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
        base_memory = self._base_model()._memory(ratings.with_criteria([]))
        return super()._memory(ratings) + base_memory * (1 + len(ratings.criteria) / 4)

    def _seconds(self, ratings: Ratings) -> float:
        seconds_per_pair = self._base_model().seconds_per_pair()
        if not seconds_per_pair:
            return 0.0
        n_pairs = 0.0
        for values in ratings.criteria_values.T:
            raters = ratings.users[~np.isnan(values)]
            n_pairs += count_history_pairs(np.bincount(raters))
        return seconds_per_pair * n_pairs

    def _why_slow(self, ratings: Ratings) -> str:
        return Message(
            f"It fits {self.settings.base} once a criterion. {long_history_cause(ratings)}",
            "Keep fewer ratings of the busiest users, or set its base to svd.",
        )

    def _warm_up(self) -> None:
        import sklearn.ensemble  # noqa: F401

        self._base_model()._warm_up()

    def learn(self, ratings: Ratings, context: Context) -> State:
        state: State = {}
        is_rated = ~np.isnan(ratings.criteria_values)
        means = np.mean(ratings.criteria_scales, axis=1)  # a criterion that nobody rated keeps its scale's middle
        for column in np.flatnonzero(is_rated.any(axis=0)).tolist():
            context.report(Progress(column / len(means), f"criterion {column + 1}"))
            rows = is_rated[:, column]
            state[str(column)] = self._fit_criterion(ratings, column, rows)
            means[column] = ratings.criteria_values[rows, column].mean()
        state["means"] = means

        rows = np.flatnonzero(is_rated.any(axis=1))
        step = 1 + len(rows) // _ROWS_FOR_REGRESSION
        rows = rows[::step]
        criteria = np.where(is_rated[rows], ratings.criteria_values[rows], means)
        return state | self._fit_regression(criteria, ratings.overall[rows])

    def estimate(self, pairs: Pairs) -> Estimates:
        criteria = np.tile(self.arrays["means"], (len(pairs), 1))
        for column in range(criteria.shape[1]):
            criterion = self.arrays.get(str(column))
            if criterion is None:  # nobody rated it
                continue
            users = np.where(pairs.users == COLD, COLD, criterion["users"][pairs.users])
            items = np.where(pairs.items == COLD, COLD, criterion["items"][pairs.items])
            criteria[:, column] = criterion["model"].estimate(Pairs(users, items)).expected

        if "weights" in self.arrays:
            overall = criteria @ self.arrays["weights"] + self.arrays["intercept"]
        else:
            overall = _predict_forest(self.arrays, criteria)
        return Estimates(overall, criteria=criteria)

    def _without_users(self, is_kept: np.ndarray) -> State:
        changes = {}
        for key, criterion in self.arrays.items():
            if key.isdigit():
                is_rater = criterion["users"] != COLD
                model = without_users(criterion["model"], is_kept[is_rater])
                users = np.where(is_rater[is_kept], np.cumsum(is_rater[is_kept]) - 1, COLD)
                changes[key] = criterion | {"model": model, "users": users}
        return changes

    def _base_model(self) -> SurpriseModel:
        """Return an unfitted model for one criterion."""
        base = _BASES[self.settings.base]
        if base not in (Svd, SvdPlusPlus):
            return base(self.seed)
        settings = {name: getattr(self.settings, name) for name in ("n_factors", "n_epochs", "reg_all")}
        if self.settings.lr_all:
            settings["lr_all"] = self.settings.lr_all
        return base(self.seed, **settings)

    def _fit_criterion(self, ratings: Ratings, column: int, rows: np.ndarray) -> State:
        """Fit a model on the rows that rate one criterion. Return it with the maps from our codes to its own."""
        as_overall = replace(
            ratings.with_criteria([]), overall=ratings.criteria_values[:, column], scale=ratings.criteria_scales[column]
        )
        return {
            "model": self._base_model().fit(as_overall.take(rows)),
            "users": codes_within(ratings.users[rows], ratings.n_users),
            "items": codes_within(ratings.items[rows], ratings.n_items),
        }

    def _fit_regression(self, criteria: np.ndarray, overall: np.ndarray) -> Arrays:
        """Regress the overall rating on the criteria, and return the regression as arrays."""
        from sklearn import ensemble, linear_model

        if not varies(overall):
            return {"weights": np.zeros(criteria.shape[1]), "intercept": np.array(overall[0])}
        if self.settings.regression == "random-forest":
            forest = ensemble.RandomForestRegressor(
                _TREES, max_depth=_DEPTH, min_samples_leaf=5, random_state=self.seed
            )
            return _forest_arrays(forest.fit(criteria, overall))
        regressors = {
            "linear": linear_model.LinearRegression(),
            "ridge": linear_model.Ridge(),
            "huber": linear_model.HuberRegressor(max_iter=500),
        }
        regressor = regressors[self.settings.regression].fit(criteria, overall)
        return {"weights": regressor.coef_, "intercept": np.array(regressor.intercept_)}


def _forest_arrays(forest: Any) -> Arrays:
    """Return the nodes of all of a fitted forest's trees as plain arrays, which a file can hold without pickle."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    node_counts = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *node_counts[:-1]])
    children = [root + _children(tree) for root, tree in zip(roots, trees, strict=True)]
    return {
        "roots": roots,
        "children": np.concatenate(children),
        "feature": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "value": np.concatenate([tree.value.ravel() for tree in trees]),
    }


def _children(tree: Any) -> np.ndarray:
    """Return each node's two children. A leaf points to itself, so that every path takes the same number of steps."""
    is_leaf = tree.children_left < 0
    return np.where(is_leaf, np.arange(tree.node_count), [tree.children_left, tree.children_right]).T


def _predict_forest(forest: Arrays, criteria: np.ndarray) -> np.ndarray:
    """Walk every row down every tree at once, and return the mean of the leaves that each row reaches."""
    nodes = np.tile(forest["roots"], (len(criteria), 1))
    for _ in range(_DEPTH):
        values = np.take_along_axis(criteria, forest["feature"][nodes], axis=1)
        goes_right = values > forest["threshold"][nodes]
        nodes = forest["children"][nodes, goes_right.astype(int)]
    return forest["value"][nodes].mean(axis=1)
