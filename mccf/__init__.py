"""A workbench for multi-criteria ratings: train, compare and use recommenders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mccf.api.improvement import improve as improve
    from mccf.api.improvement import mentions as mentions
    from mccf.api.improvement import themes as themes
    from mccf.api.replays import predict_groups as predict_groups
    from mccf.api.replays import replay as replay
    from mccf.api.results import Results as Results
    from mccf.api.studies import StudyResults as StudyResults
    from mccf.api.studies import run_study as run_study
    from mccf.api.sweeps import Sweep as Sweep
    from mccf.api.sweeps import sweep as sweep
    from mccf.api.training import compare as compare
    from mccf.api.training import fit as fit
    from mccf.data.datasets.catalogue import read_ratings as read_ratings
    from mccf.data.ratings import Ratings as Ratings
    from mccf.errors import MccfError as MccfError
    from mccf.evaluation.base import Metric as Metric
    from mccf.evaluation.base import RatingMetric as RatingMetric
    from mccf.evaluation.base import UserMetric as UserMetric
    from mccf.evaluation.run import load_run as load_run
    from mccf.evaluation.score import score as score
    from mccf.models.base import Model as Model
    from mccf.models.checks import check_model as check_model
    from mccf.models.estimator import Estimates as Estimates
    from mccf.models.loading import load_model as load_model
    from mccf.models.registry import make_model as make_model
    from mccf.recommend.advisor import Advisor as Advisor
    from mccf.settings import Settings as Settings
    from mccf.settings import setting as setting

# Names load on first use, so that `import mccf` and `mccf --help` stay instant.
_HOMES = {
    "Advisor": "recommend.advisor",
    "Estimates": "models.estimator",
    "Settings": "settings",
    "setting": "settings",
    "check_model": "models.checks",
    "MccfError": "errors",
    "Metric": "evaluation.base",
    "Model": "models.base",
    "RatingMetric": "evaluation.base",
    "Ratings": "data.ratings",
    "Results": "api.results",
    "UserMetric": "evaluation.base",
    "compare": "api.training",
    "fit": "api.training",
    "improve": "api.improvement",
    "load_model": "models.loading",
    "load_run": "evaluation.run",
    "make_model": "models.registry",
    "mentions": "api.improvement",
    "predict_groups": "api.replays",
    "read_ratings": "data.datasets.catalogue",
    "replay": "api.replays",
    "run_study": "api.studies",
    "StudyResults": "api.studies",
    "sweep": "api.sweeps",
    "Sweep": "api.sweeps",
    "score": "evaluation.score",
    "themes": "api.improvement",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mccf' has no attribute {name!r}")
    return getattr(import_module(f"mccf.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
