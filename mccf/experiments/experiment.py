"""An experiment: some methods, on some data, under one split. It spells out the jobs that this takes."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from mccf.data.ratings import Ratings
from mccf.data.splits import Split
from mccf.errors import MccfError, check_choice, whole_number
from mccf.jobs.job import FIT, FOLD, TOP_N, Job, code_stamp
from mccf.jobs.kinds import current_stamp
from mccf.machine import LONG_FIT_SECONDS, rough_time
from mccf.models.base import Model
from mccf.models.registry import METHODS, make_model, model_class
from mccf.settings import spelled_out

MAX_REPEATS = 100


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A row of the table: a name, and an unfitted model that holds the settings."""

    name: str
    model: Model

    @property
    def is_ours(self) -> bool:
        return self.model.name in METHODS and type(self.model) is model_class(self.model.name)

    @property
    def label(self) -> str:
        """A name that the user gave stays as it is. Any other shows the settings that were changed."""
        if not self.is_ours or self.name != self.model.name:
            return self.name
        return f"{self.model.label} ({self.changes})" if self.changes else self.model.label

    @property
    def changes(self) -> str:
        return spelled_out(self.model.settings.changed())

    @cached_property
    def identity(self) -> tuple[str, dict[str, Any], str]:
        """The method, settings and code stamp of its jobs."""
        if self.is_ours:
            return self.model.name, self.model.settings.changed(), str(current_stamp(FOLD, self.model.name))
        from mccf.jobs.own_models import identify

        return *identify(self.model), code_stamp("mccf.jobs.compute", "mccf.models.surprise.adapter")


def method_specs(methods: Any = None, settings: Mapping[str, Mapping[str, Any]] | None = None) -> list[MethodSpec]:
    """Take names, `alias=name`, models and Surprise algorithms, as a list or as a mapping from row names."""
    if methods is None:
        methods = list(METHODS)
    elif isinstance(methods, str):
        methods = [name.strip() for name in methods.split(",") if name.strip()]
    elif not isinstance(methods, Iterable):
        methods = [methods]
    named = methods.items() if isinstance(methods, Mapping) else [(None, method) for method in methods]
    found: dict[str, MethodSpec] = {}
    for name, method in named:
        if name is None and isinstance(method, str):
            alias, _, method = (part.strip() for part in method.rpartition("="))
            name = alias or method
            if not alias and name in found:
                continue
        model = _as_model(method, (settings or {}).get(str(name), {}))
        name = str(name or _own_name(model))
        if name in found:
            raise MccfError(f"Two methods are called {name!r}. Name them, as in {{'small': ..., 'large': ...}}.")
        found[name] = MethodSpec(name, model)
    for name in settings or {}:
        check_choice("method to set", name, found)
    return list(found.values())


def _as_model(method: Any, settings: Mapping[str, Any]) -> Model:
    if isinstance(method, str):
        if "seed" in settings:
            raise MccfError("The seed belongs to the whole comparison. Give it in `seed=`.")
        return make_model(method, **settings)
    if settings:
        raise MccfError("Give a model object its settings when you make it.")
    method = method() if isinstance(method, type) else method
    if isinstance(method, Model):
        return method
    from mccf.models.surprise.adapter import SurpriseAlgorithm

    return SurpriseAlgorithm(method)


def _own_name(model: Model) -> str:
    return vars(type(model)).get("name") or type(getattr(model, "algorithm_object", model)).__name__


@dataclass(frozen=True, eq=False)
class Experiment:
    ratings: Ratings
    methods: list[MethodSpec]
    split: Split = field(default_factory=Split)
    repeats: int = 1
    top_n: bool = False

    def __post_init__(self) -> None:
        whole_number("repeats", self.repeats, 1, MAX_REPEATS)
        self.split.check(self.ratings)

    @cached_property
    def splits(self) -> list[Split]:
        """Each repeat takes the next seed, for its folds and for its models."""
        return [replace(self.split, seed=self.split.seed + repeat) for repeat in range(self.repeats)]

    @cached_property
    def refusals(self) -> dict[str, str]:
        """The methods that can't run on this data, and why."""
        reasons = {}
        for spec in self.methods:
            try:
                spec.model.check(self.ratings)
            except MccfError as error:
                reasons[spec.name] = str(error)
        return reasons

    @cached_property
    def cautions(self) -> dict[str, str]:
        """The methods that can run on this data but will be slow, with how slow and why."""
        found = {spec.name: caution_for(self.ratings, spec) for spec in self.able}
        return {name: caution for name, caution in found.items() if caution}

    @property
    def able(self) -> list[MethodSpec]:
        return [spec for spec in self.methods if spec.name not in self.refusals]

    @cached_property
    def jobs(self) -> dict[str, list[Job]]:
        """Each able contender's fold jobs, then its top-N jobs."""
        cuts = [(split.seed, split, fold) for split in self.splits for fold in range(split.folds)]
        kinds = (FOLD, TOP_N) if self.top_n else (FOLD,)
        return {c.name: [job_for(self.ratings, c, kind, *cut) for kind in kinds for cut in cuts] for c in self.able}

    @property
    def all_jobs(self) -> list[Job]:
        return [job for jobs in self.jobs.values() for job in jobs]


def caution_for(ratings: Ratings, spec: MethodSpec) -> str | None:
    """What to say before training, if a fit will take long."""
    seconds = spec.model.estimated_seconds(ratings)
    if seconds <= LONG_FIT_SECONDS:
        return None
    why = spec.model.why_slow(ratings)
    return f"A fit of {spec.name} on all these ratings takes about {rough_time(seconds)}. {why}".strip()


def job_for(
    ratings: Ratings, spec: MethodSpec, kind: str, seed: int, split: Split | None = None, fold: int | None = None
) -> Job:
    method, settings, stamp = spec.identity
    usual_effort = (METHODS[method].effort if method in METHODS else 1) * max(len(ratings), 5_000) / 100_000
    return Job(
        kind,
        ratings.digest,
        method,
        settings,
        seed,
        None if split is None else asdict(split),
        fold,
        stamp,
        ratings.about.title,
        usual_effort * {FOLD: 1, FIT: 1.25, TOP_N: 2}[kind] + spec.model.estimated_seconds(ratings),
        spec.model.memory(ratings),
    )
