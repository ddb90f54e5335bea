"""How predictions are looked at, and what each metric means."""

import sys
from dataclasses import dataclass
from numbers import Real

from mccf.errors import MccfError, check_choice, whole_number

PROTOCOLS = ("standard", "paper")


@dataclass(frozen=True)
class EvalConfig:
    """Applied when someone looks. No job knows of it."""

    k: int = 10
    threshold: float = 4.0
    protocol: str = "standard"
    min_items: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number("k", self.k, 1))
        object.__setattr__(self, "min_items", whole_number("min_items", self.min_items, 1))
        check_choice("protocol", self.protocol, PROTOCOLS)
        if not isinstance(self.threshold, Real) or not abs(self.threshold) <= sys.float_info.max:
            raise MccfError(f"The threshold must be a number, not {self.threshold!r}.")
        object.__setattr__(self, "threshold", float(self.threshold))

    def __str__(self) -> str:
        fewest = f", users with at least {self.min_items} test items" if self.min_items > 1 else ""
        return f"K = {self.k}, threshold {self.threshold:g}, {self.protocol} protocol{fewest}"


@dataclass(frozen=True)
class Metric:
    label: str
    help: str
    counted: str = "users"  # what a figure rests on
    lower_is_better: bool = False


METRICS = {
    "MAE": Metric("MAE", "Mean absolute error of the best guess at the rating", "ratings", True),
    "RMSE": Metric("RMSE", "Root mean squared error of the expected rating", "ratings", True),
    "precision": Metric("Precision", "Of a user's recommended test items, the share that were relevant"),
    "recall": Metric("Recall", "Of a user's relevant test items, the share that were recommended"),
    "F1": Metric("F1", "The harmonic mean of the average precision and the average recall"),
    "F2": Metric("F2", "As F1, with recall counting twice as much as precision"),
    "FCP": Metric("FCP", "Of the pairs that one user rated differently, the share put in the right order", "pairs"),
    "MAP": Metric("MAP", "Precision at each relevant rank up to K, averaged"),
    "MRR": Metric("MRR", "One over the rank of the first relevant item, or 0 past K"),
    "NDCG": Metric("NDCG", "Relevant items in the top K, discounted by rank, against the best order"),
}
CATALOGUE_METRICS = {
    "catalogue_recall": Metric(
        "Catalogue recall", "The share of a user's relevant test items in their top K of all items"
    ),
    "catalogue_NDCG": Metric("Catalogue NDCG", "NDCG of the top K of all the items that the user has not rated"),
    "coverage": Metric("Coverage", "The share of the items that are in somebody's top K", "items"),
}
ALL_METRICS = METRICS | CATALOGUE_METRICS
