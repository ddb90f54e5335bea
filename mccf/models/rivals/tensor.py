"""The ratings as a cube of users, items and criteria, factorised."""

from dataclasses import dataclass

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.models.base import BuiltIn, State
from mccf.models.estimates import Estimates, Pairs
from mccf.models.rivals.biases import refit_biases
from mccf.models.rivals.centring import as_estimates, as_overall, centred, centring_of, slice_shares
from mccf.models.trainset import with_stranger
from mccf.settings import Settings, setting

_SECONDS_PER_STEP = 5e-9  # one factor's sweep over one cell


@dataclass(frozen=True)
class TensorSettings(Settings):
    n_factors: int = setting(12, "The length of each vector", 1, 1_000, label="Factors", search=(2, 24))
    penalty: float = setting(12.0, "Shrinks the users' and items' vectors", 1e-6, search=(4.0, 40.0))
    user_penalty: float = setting(3.0, "Shrinks the users' biases", 1e-6, search=(0.5, 30.0))
    item_penalty: float = setting(5.0, "Shrinks the items' biases", 1e-6, search=(0.5, 50.0))
    criteria_share: float = setting(0.5, "The criteria's share of the loss", 0.01, 0.99, search=(0.1, 0.95))
    sweeps: int = setting(15, "The passes over all factors", 1, 100_000)


class Tensor(BuiltIn):
    """Biases, plus a sum of products of a user's, an item's and a criterion's factors. The overall rating is a slice.

    r_uic = mu_c + b_uc + b_ic + sum_f p_uf q_if w_cf, under squared loss on the cells that are rated, with a ridge on
    b, p and q. Each factor's w has a fixed length, or it would grow to undo the ridge. The fit is by alternating least
    squares, one factor at a time.

    This is the CP (CANDECOMP/PARAFAC) decomposition. It is not MCRecKit's MCTF, which is a Tucker decomposition: that
    learns a full core tensor that joins every three factors, and has no biases.

    >>> Tensor(n_factors=4).fit("demo").predict("g0001", "h001").columns.tolist()[2:6]
    ['overall', 'expected', 'value', 'rooms']
    """

    name = "tensor"
    label = "CP tensor factorisation"
    Options = TensorSettings
    needs_criteria = True

    def _memory(self, ratings: Ratings) -> float:
        slices = 1 + len(ratings.criteria)
        weights = (ratings.n_users + ratings.n_items) * (self.settings.n_factors + slices)
        return super()._memory(ratings) + 24 * len(ratings) * slices + 16 * weights

    def _seconds(self, ratings: Ratings) -> float:
        cells = len(ratings) * (1 + len(ratings.criteria))
        return _SECONDS_PER_STEP * cells * self.settings.n_factors * self.settings.sweeps

    def _why_slow(self, ratings: Ratings) -> str:
        return "Each sweep visits every rating once for each factor. Lower n_factors or sweeps."

    def learn(self, ratings: Ratings, context: Context) -> State:
        settings = self.settings
        centring = centring_of(ratings)
        table = centred(ratings, centring)
        slices = table.shape[1]
        cube = _Cube(
            ratings.users.astype(np.intp),
            ratings.items.astype(np.intp),
            np.asfortranarray(np.nan_to_num(table)),
            np.asfortranarray(~np.isnan(table), float),
            slice_shares(ratings, settings.criteria_share),
        )
        user_biases = np.zeros((ratings.n_users, slices))
        item_biases = np.zeros((ratings.n_items, slices))
        p = np.zeros((settings.n_factors, ratings.n_users))
        q = np.random.default_rng(self.seed).normal(0, 0.3, (settings.n_factors, ratings.n_items))
        w = np.ones((settings.n_factors, slices))
        for sweep in range(settings.sweeps):
            context.report(Progress(sweep / settings.sweeps, f"sweep {sweep + 1}"))
            refit_biases(item_biases, cube.items, cube.errors, cube.rated, settings.item_penalty)
            refit_biases(user_biases, cube.users, cube.errors, cube.rated, settings.user_penalty)
            for factor in range(settings.n_factors):
                cube.refit_factor(p[factor], q[factor], w[factor], settings.penalty)
        return {
            "centring": centring,
            "user_biases": with_stranger(user_biases),
            "item_biases": with_stranger(item_biases),
            "user_factors": with_stranger(p.T),
            "item_factors": with_stranger(q.T),
            "slice_factors": w.T,
        }

    def estimate(self, pairs: Pairs) -> Estimates:
        a = self.arrays
        products = (a["user_factors"][pairs.users] * a["item_factors"][pairs.items]) @ a["slice_factors"].T
        return as_estimates(a["user_biases"][pairs.users] + a["item_biases"][pairs.items] + products, a["centring"])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        a = self.arrays
        products = (a["user_factors"][users] * a["slice_factors"][0]) @ a["item_factors"][:-1].T
        return as_overall(a["user_biases"][users, :1] + a["item_biases"][:-1, 0] + products, a["centring"])


@dataclass(frozen=True)
class _Cube:
    """A row for each rated pair, and a column for each slice."""

    users: np.ndarray
    items: np.ndarray
    errors: np.ndarray  # what the model leaves unexplained, and 0 in a blank
    rated: np.ndarray
    shares: np.ndarray  # each slice's share of the loss

    def refit_factor(self, p: np.ndarray, q: np.ndarray, w: np.ndarray, penalty: float) -> None:
        """The best p, then q, then w of one factor while all else is held, in place."""
        self._add(p[self.users] * q[self.items], w)
        pull = self.errors @ (self.shares * w)
        weight = self.rated @ (self.shares * w**2)
        for own, groups, other, others in ((p, self.users, q, self.items), (q, self.items, p, self.users)):
            x = other[others]
            own[:] = np.bincount(groups, pull * x, len(own)) / (np.bincount(groups, weight * x**2, len(own)) + penalty)
        products = p[self.users] * q[self.items]
        slopes = products @ self.errors / (products**2 @ self.rated + 1e-12)
        if (length := np.sqrt(self.shares @ slopes**2)) > 1e-9:  # or else the ridge has shrunk this factor away
            w[:] = slopes / length
        self._add(products, -w)

    def _add(self, products: np.ndarray, w: np.ndarray) -> None:
        for column, slope in enumerate(w):
            self.errors[:, column] += slope * products * self.rated[:, column]
