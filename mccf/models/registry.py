"""The methods by name. A new method is one file and one line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from mccf.errors import check_choice
from mccf.models.base import Model


@dataclass(frozen=True)
class Method:
    """Where a method's class is, and what mccf needs to know of it before importing it."""

    path: str  # module:class, under mccf.models
    colour: str
    effort: float  # rough seconds for 100,000 ratings, to run quick jobs first and guess the time left
    group: Literal["paper", "ours", "rival", "yardstick"]
    opt_in: bool = False  # it runs only when named, or with "all", so that a first comparison stays quick
    predicts_criteria: bool = False

    @property
    def module(self) -> str:
        """The full name of the class's module."""
        return "mccf.models." + self.path.partition(":")[0]


METHODS = {
    "svd": Method("surprise.factors:Svd", "#56B4E9", 1, "paper"),
    "svdpp": Method("surprise.factors:SvdPlusPlus", "#0072B2", 1.2, "paper"),
    "slope-one": Method("surprise.neighbours:SlopeOne", "#C9B100", 0.7, "paper"),
    "baseline": Method("surprise.factors:Baseline", "#44AA99", 0.3, "paper"),
    "knn": Method("surprise.neighbours:Knn", "#CC79A7", 0.5, "paper"),
    "single-dnn": Method("paper.single_dnn:SingleDnn", "#E69F00", 18, "paper"),
    "dmccf": Method("paper.dmccf:Dmccf", "#D55E00", 4.5, "paper", predicts_criteria=True),
    "ordinal": Method("ordinal.model:Ordinal", "#009E73", 3.5, "ours", predicts_criteria=True),
    "hybrid": Method("hybrid.model:Hybrid", "#6E5BD0", 8, "ours", predicts_criteria=True),
    "criteria-svd": Method("surprise.criteria_svd:CriteriaSvd", "#999933", 2.5, "rival", predicts_criteria=True),
    "graph-filter": Method("graph_filter.model:GraphFilter", "#AA4499", 2.6, "ours"),
    "constant": Method("yardsticks:Constant", "#AAAAAA", 0.1, "yardstick", predicts_criteria=True),
    "item-median": Method("yardsticks:ItemMedian", "#777777", 0.1, "yardstick", predicts_criteria=True),
    "popular": Method("yardsticks:Popular", "#A67C52", 0.1, "yardstick"),
    "multi-task": Method("rivals.multi_task:MultiTask", "#882255", 3, "rival", opt_in=True, predicts_criteria=True),
    "tensor": Method("rivals.tensor:Tensor", "#117733", 1, "rival", opt_in=True, predicts_criteria=True),
    "criteria-knn": Method("rivals.criteria_knn:CriteriaKnn", "#CC6677", 1, "rival", opt_in=True),
    "ease": Method("rivals.ease:Ease", "#6699CC", 0.5, "rival", opt_in=True),
    "ca-gf": Method("rivals.ca_gf:CaGf", "#332288", 1, "rival", opt_in=True),
    "lightgcn": Method("rivals.graph_networks:LightGcn", "#DDAA33", 30, "rival", opt_in=True),
    "cpa-lgc": Method("rivals.graph_networks:CpaLgc", "#BB5566", 60, "rival", opt_in=True),
}
DEFAULT_METHODS = tuple(name for name, method in METHODS.items() if not method.opt_in)
PAPER_METHODS = tuple(name for name, method in METHODS.items() if method.group == "paper")
YARDSTICKS = ("constant", "item-median")


def model_class(name: str) -> type[Model]:
    """Import and return the class of the method with this name."""
    check_choice("method", name, METHODS)
    method = METHODS[name]
    class_name = method.path.partition(":")[2]
    return getattr(import_module(method.module), class_name)


def make_model(name: str, seed: int = 0, **settings: Any) -> Model:
    """Make one of mccf's methods, unfitted.

    Parameters
    ----------
    name
        Such as "svd" or "ordinal".
    seed
        Fixes the result of a fit.
    **settings
        Values for the method's settings.

    Returns
    -------
    The model. Its `fit` trains it in this process.

    Raises
    ------
    MccfError
        For an unknown name or setting, or a value out of range.

    Examples
    --------
    >>> make_model("svd", n_factors=7)
    <Svd unfitted {'n_factors': 7}>
    """
    return model_class(name)(seed=seed, **settings)
