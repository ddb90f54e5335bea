"""The methods by name. A new method is one file and one line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from mccf.errors import check_choice
from mccf.models.base import Model
from mccf.storage.files import DamagedFile, PathLike, read_arrays


@dataclass(frozen=True)
class Method:
    path: str  # module:class, under mccf.models
    colour: str
    effort: float  # rough seconds for 100,000 ratings, to run quick jobs first and guess the time left

    @property
    def module(self) -> str:
        return f"mccf.models.{self.path.split(':')[0]}"


METHODS = {
    "svd": Method("surprise.factors:Svd", "#56B4E9", 1),
    "svdpp": Method("surprise.factors:SvdPlusPlus", "#0072B2", 1.2),
    "slope-one": Method("surprise.neighbours:SlopeOne", "#C9B100", 0.7),
    "baseline": Method("surprise.factors:Baseline", "#44AA99", 0.3),
    "knn": Method("surprise.neighbours:Knn", "#CC79A7", 0.5),
    "single-dnn": Method("paper.single_dnn:SingleDnn", "#E69F00", 18),
    "dmccf": Method("paper.dmccf:Dmccf", "#D55E00", 4.5),
    "ordinal": Method("ordinal.model:Ordinal", "#009E73", 3.5),
    "criteria-svd": Method("surprise.criteria_svd:CriteriaSvd", "#999933", 2.5),
    "graph-filter": Method("graph_filter.model:GraphFilter", "#AA4499", 2.6),
    "constant": Method("yardsticks:Constant", "#AAAAAA", 0.1),
    "item-median": Method("yardsticks:ItemMedian", "#777777", 0.1),
    "popular": Method("yardsticks:Popular", "#A67C52", 0.1),
}
PAPER_METHODS = ("svd", "svdpp", "slope-one", "baseline", "knn", "single-dnn", "dmccf")
YARDSTICKS = ("constant", "item-median")


def model_class(name: str) -> type[Model]:
    check_choice("method", name, METHODS)
    return getattr(import_module(METHODS[name].module), METHODS[name].path.split(":")[1])


def make_model(name: str, seed: int = 0, **settings: Any) -> Model:
    """An unfitted model. Further keywords are the method's settings."""
    return model_class(name)(seed=seed, **settings)


def load_model(path: PathLike) -> Model:
    """Open a file that `Model.save` wrote. It holds only data, so no code in it can run."""
    header, arrays = read_arrays(path, "model")
    try:
        return model_class(header["method"]).restore(header, arrays)
    except (KeyError, TypeError) as error:
        raise DamagedFile(f"{path} is damaged: part of the model is missing.") from error
