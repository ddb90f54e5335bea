"""Keep what the user chose to train on a data set on disk, so that every tab and visit sees the same."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mccf.data.ratings import Ratings
from mccf.data.reshape import dense_core
from mccf.errors import MccfError
from mccf.experiments.experiment import Experiment, split_of
from mccf.experiments.methods import MethodSpec, NamedClasses, method_specs, methods_of
from mccf.experiments.spec import ExperimentSpec
from mccf.models.registry import DEFAULT_METHODS, METHODS
from mccf.options import String, WholeNumber, option
from mccf.storage.files import cache_dir
from mccf.storage.records import read_record, write_json

NOT_ON_THE_FORM = ("test", "predictions", "validation", "tune_k", "tune_threshold")
_FORMAT = 1
_WITH_LISTS_BY_DEFAULT = ("hybrid", "graph-filter", "ordinal", "popular")


# Without slots, a key that a stored plan lacks would take the base class's default, and not the page's.
@dataclass(frozen=True, slots=True)
class Plan(ExperimentSpec):
    """An experiment as the Train page's form holds it. It keeps a choice even while that has no effect.

    It holds only names. One that is not ours means a class that was named at launch, or nothing.
    """

    # These options have narrower types than Python's, or the page's own defaults.
    methods: list[str] = field(default_factory=lambda: list(DEFAULT_METHODS))
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    top_n: bool | list[str] = field(default_factory=lambda: list(_WITH_LISTS_BY_DEFAULT))
    tune: int = 0
    tune_for: str = ""

    min_ratings: int = option(
        WholeNumber(least=1),
        "Keep only users and items with at least this many ratings.",
        default=1,
    )
    cluster: str = option(
        String(),
        "A scheduler's address, such as tcp://127.0.0.1:8786.",
        default="",
        label="Dask cluster",
    )
    declined: list[str] = field(default_factory=list)  # any other class that is named at launch joins by itself

    def method_spec(self, method: str, classes: NamedClasses | None = None) -> MethodSpec:
        """Return a method with this plan's settings, whether or not it is on the plan."""
        settings = {method: self.settings.get(method, {})}
        return method_specs([method], settings, classes)[0]

    def experiment(self, ratings: Ratings, classes: NamedClasses | None = None) -> Experiment:
        """Apply the plan to a data set."""
        spec = self._in_effect()
        return Experiment.of(spec, methods_of(spec, classes), dense_core(ratings, self.min_ratings))

    def save(self, ratings: Ratings) -> None:
        """Store this as the plan of a data set."""
        write_json(plan_path(ratings.digest), {"format": _FORMAT, "plan": self._choices()})

    @classmethod
    def load(cls, ratings: Ratings, classes: NamedClasses | None = None) -> "Plan":
        """Return a data set's stored plan, or the default in place of one that is absent or damaged."""
        with suppress(MccfError):
            stored = read_record(plan_path(ratings.digest), _StoredPlan)
            if stored is not None and stored.format == _FORMAT:
                stored.plan._check()
                return stored.plan._for_launch(classes or {})
        return cls()._for_launch(classes or {})

    def _choices(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name not in NOT_ON_THE_FORM}

    def _in_effect(self) -> ExperimentSpec:
        """Return the experiment without the choices that have no effect now."""
        choices = self._choices()
        choices["settings"] = {method: self.settings.get(method, {}) for method in self.methods}
        if not self.tune:
            choices["tune_for"] = None
        if self.split == "item":  # which allows no lists
            choices["top_n"] = False
        elif isinstance(self.top_n, list):
            choices["top_n"] = [method for method in self.top_n if method in self.methods]
        return ExperimentSpec.among(choices)

    def _check(self) -> None:
        """Raise `MccfError` for a split or a search that could run on no data."""
        spec = replace(self._in_effect(), methods=[], settings={})
        split_of(spec)
        methods_of(spec)

    def _for_launch(self, classes: NamedClasses) -> "Plan":
        """Return the plan for the classes that were named at this launch, without what no longer exists."""
        settings = dict(self.settings)
        for method in self.settings.keys() & {*METHODS, *classes}:
            try:
                self.method_spec(method, classes)
            except MccfError:  # a user's class may have changed since
                del settings[method]
        methods = [name for name in self.methods if name in METHODS]
        methods += [name for name in classes if name not in self.declined]
        return replace(self, methods=methods or list(DEFAULT_METHODS), settings=settings)


@dataclass(frozen=True)
class _StoredPlan:
    format: int
    plan: Plan


def plan_path(digest: str) -> Path:
    """Return the file of the plan of the data set with this digest."""
    return cache_dir() / "plans" / f"{digest}.json"
