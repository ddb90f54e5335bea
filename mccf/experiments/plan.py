"""Keep what the user chose to train on a data set on disk, so that every tab and visit sees the same."""

import json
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
_WITH_LISTS_BY_DEFAULT = ("hybrid", "graph-filter", "ordinal", "dmccf", "popular")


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
        self._write(plan_path(ratings.digest))

    def save_as_draft(self, ratings: Ratings) -> None:
        """Store this as the edits that have not been trained yet."""
        self._write(draft_path(ratings.digest))

    @classmethod
    def load(cls, ratings: Ratings, classes: NamedClasses | None = None) -> "Plan":
        """Return a data set's stored plan, or the default in place of one that is absent or damaged."""
        return cls._read(plan_path(ratings.digest), classes) or cls()._for_launch(classes or {})

    @classmethod
    def load_draft(cls, ratings: Ratings, classes: NamedClasses | None = None) -> "Plan | None":
        """Return the edits that have not been trained yet, if there are any."""
        return cls._read(draft_path(ratings.digest), classes)

    def is_same_as(self, other: "Plan") -> bool:
        """Compare two plans as they are stored, where a tuple of layers and a list are one."""
        return json.loads(json.dumps(self._choices())) == json.loads(json.dumps(other._choices()))

    def with_settings_of(self, method: str, other: "Plan") -> "Plan":
        """Return this plan with one method's settings taken from another."""
        settings = {name: values for name, values in self.settings.items() if name != method}
        if method in other.settings:
            settings[method] = other.settings[method]
        return replace(self, settings=settings)

    def _write(self, path: Path) -> None:
        write_json(path, {"format": _FORMAT, "plan": self._choices()})

    @staticmethod
    def _read(path: Path, classes: NamedClasses | None) -> "Plan | None":
        with suppress(MccfError):
            stored = read_record(path, _StoredPlan)
            if stored is not None and stored.format == _FORMAT:
                stored.plan._check()
                return stored.plan._for_launch(classes or {})
        return None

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


def draft_path(digest: str) -> Path:
    """Return the file of the edits to that plan that have not been trained yet."""
    return cache_dir() / "plans" / f"{digest}-draft.json"
