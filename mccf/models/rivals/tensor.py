"""CP factorisation of the ratings as a tensor of users, items and criteria."""

from dataclasses import dataclass

import numpy as np

from mccf.context import Context, Progress
from mccf.data.ratings import Ratings
from mccf.messages import Message
from mccf.models.base import BuiltIn, State
from mccf.models.estimator import Estimates, Pairs
from mccf.models.rivals.centring import as_estimates, as_overall, centred, centring_of, refit_biases, slice_shares
from mccf.models.trainset import with_cold_row
from mccf.settings import Settings, setting

_SECONDS_PER_STEP = 5e-9  # one factor's sweep over one cell


@dataclass(frozen=True)
class TensorSettings(Settings):
    """The settings of `tensor`."""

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
    user_tables = ("user_biases", "user_factors")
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
        return Message("Each sweep visits every rating once for each factor.", "Lower n_factors or sweeps.")

    def learn(self, ratings: Ratings, context: Context) -> State:
        settings = self.settings
        centring = centring_of(ratings)
        table = centred(ratings, centring)
        n_slices = table.shape[1]
        cells = _Cells(
            users=ratings.users.astype(np.intp),
            items=ratings.items.astype(np.intp),
            residuals=np.asfortranarray(np.nan_to_num(table)),
            is_rated=np.asfortranarray(~np.isnan(table), float),
            shares=slice_shares(ratings, settings.criteria_share),
        )
        user_biases = np.zeros((ratings.n_users, n_slices))
        item_biases = np.zeros((ratings.n_items, n_slices))
        user_factors = np.zeros((settings.n_factors, ratings.n_users))
        item_factors = np.random.default_rng(self.seed).normal(0, 0.3, (settings.n_factors, ratings.n_items))
        slice_factors = np.ones((settings.n_factors, n_slices))
        for sweep in range(settings.sweeps):
            context.report(Progress(sweep / settings.sweeps, f"sweep {sweep + 1}"))
            refit_biases(item_biases, cells.items, cells.residuals, cells.is_rated, settings.item_penalty)
            refit_biases(user_biases, cells.users, cells.residuals, cells.is_rated, settings.user_penalty)
            for p, q, w in zip(user_factors, item_factors, slice_factors, strict=True):
                cells.refit_factor(p, q, w, settings.penalty)
        return {
            "centring": centring,
            "user_biases": with_cold_row(user_biases),
            "item_biases": with_cold_row(item_biases),
            "user_factors": with_cold_row(user_factors.T),
            "item_factors": with_cold_row(item_factors.T),
            "slice_factors": slice_factors.T,
        }

    def estimate(self, pairs: Pairs) -> Estimates:
        arrays = self.arrays
        biases = arrays["user_biases"][pairs.users] + arrays["item_biases"][pairs.items]
        products = arrays["user_factors"][pairs.users] * arrays["item_factors"][pairs.items]
        return as_estimates(biases + products @ arrays["slice_factors"].T, arrays["centring"])

    def _score_items(self, users: np.ndarray) -> np.ndarray:
        arrays = self.arrays
        scores = arrays["user_biases"][users, :1] + arrays["item_biases"][:-1, 0]
        overall_factors = arrays["user_factors"][users] * arrays["slice_factors"][0]
        scores += overall_factors @ arrays["item_factors"][:-1].T
        return as_overall(scores, arrays["centring"])


@dataclass(frozen=True)
class _Cells:
    """The tensor's cells during a fit, with a row for each rating and a column for each slice."""

    users: np.ndarray
    items: np.ndarray
    residuals: np.ndarray  # 0 in a blank
    is_rated: np.ndarray
    shares: np.ndarray  # each slice's share of the loss

    def refit_factor(self, p: np.ndarray, q: np.ndarray, w: np.ndarray, penalty: float) -> None:
        """Solve in place for one factor's user values p, then its item values q, then its slice values w."""
        self._add_to_residuals(p[self.users] * q[self.items], w)
        targets = self.residuals @ (self.shares * w)
        weights = self.is_rated @ (self.shares * w**2)

        def ridge_slopes(groups: np.ndarray, x: np.ndarray, n_groups: int) -> np.ndarray:
            numerators = np.bincount(groups, targets * x, n_groups)
            denominators = np.bincount(groups, weights * x**2, n_groups)
            return numerators / (denominators + penalty)

        p[:] = ridge_slopes(self.users, q[self.items], len(p))
        q[:] = ridge_slopes(self.items, p[self.users], len(q))

        products = p[self.users] * q[self.items]
        slopes = products @ self.residuals / (products**2 @ self.is_rated + 1e-12)
        length = np.sqrt(self.shares @ slopes**2)
        if length > 1e-9:  # or else the ridge has shrunk this factor away
            w[:] = slopes / length
        self._add_to_residuals(products, -w)

    def _add_to_residuals(self, products: np.ndarray, w: np.ndarray) -> None:
        for column, slope in enumerate(w):
            self.residuals[:, column] += slope * products * self.is_rated[:, column]
