"""Define an experiment, which is some methods on one data set under one split, and list the jobs that it takes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, product

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.reshape import with_test_rows, with_validation_rows
from mccf.data.splits import Split
from mccf.errors import MccfError, check_choice, whole_number
from mccf.experiments.methods import MethodSpec, check_tuning
from mccf.experiments.spec import MAX_REPEATS, SPLIT_OPTIONS, ExperimentSpec
from mccf.jobs.job import FOLD, TOP_N, Job
from mccf.messages import Text
from mccf.models.cost import check_can_fit, learns_from_choices, slow_fit_warning
from mccf.models.leaks import withheld_attributes
from mccf.settings import as_choices

NO_LISTS_FOR_HELD_OUT_ITEMS = (
    "Whole-catalogue lists can find nothing when items are held out whole, since a list holds only items that "
    "have ratings in training. To evaluate lists, choose another split."
)


def split_of(spec: ExperimentSpec) -> Split:
    """Return the split that a specification asks for."""
    if spec.test is None:
        return Split(spec.split, spec.folds, spec.seed, spec.holdout)
    if spec.split not in ("random", "given") or spec.holdout is not None:
        raise MccfError(Text("{test} takes a split as it is, so it can't be combined with {split} or {holdout}."))
    return Split("given", 1, spec.seed)


def on_published_split(spec: ExperimentSpec, ratings: Ratings, given: Collection[str]) -> ExperimentSpec:
    """Return the specification with the data set's published split, if it has one and no other is `given`."""
    has_published_split = ratings.held_out is not None and set(given).isdisjoint(SPLIT_OPTIONS)
    return replace(spec, split="given") if has_published_split else spec


@dataclass(frozen=True, eq=False)
class Experiment:
    """Checked methods, ratings and a split, from which the jobs follow."""

    ratings: Ratings
    methods: list[MethodSpec]
    split: Split = field(default_factory=Split)
    repeats: int = ExperimentSpec.repeats
    top_n: bool | Collection[str] = False  # all the methods rank the whole catalogue, or none, or these

    @classmethod
    def of(
        cls,
        spec: ExperimentSpec,
        methods: list[MethodSpec],
        ratings: Ratings,
        test: Ratings | None = None,
        validation: Ratings | None = None,
    ) -> "Experiment":
        """Apply a specification to a data set.

        `methods` usually come from `methods_of`, which needs no data and so can refuse a mistake sooner. `test` and
        `validation` hold the ratings that the specification names.
        """
        split = split_of(spec)
        if test is not None:
            check_overall(ratings, "Training")
            check_overall(test, "Testing")
            ratings = with_test_rows(ratings, test)
        if validation is not None:
            if split.kind != "given":
                raise MccfError(Text("{validation} goes with one published split, so give its test file in {test}."))
            check_overall(validation, "Validating")
            ratings = with_validation_rows(ratings, validation)
        top_n = spec.top_n
        if ratings.is_implicit:  # for which there is nothing to measure but lists
            top_n = split.kind != "item"
            if spec.methods is None:
                methods = [method for method in methods if learns_from_choices(method.model)]
        return cls(ratings, methods, split, spec.repeats, top_n)

    def __post_init__(self) -> None:
        check_overall(self.ratings, "Training")
        whole_number("repeats", self.repeats, 1, MAX_REPEATS)
        self.split.check(self.ratings)
        holds_out_items = self.split.kind == "item"
        if self.with_lists and holds_out_items:
            raise MccfError(NO_LISTS_FOR_HELD_OUT_ITEMS)
        for method in self.methods:
            if method.tuning:
                check_tuning(method.tuning, self.ratings)
            if holds_out_items and method.tuning and method.tuning.objective.needs_catalogue:
                raise MccfError(
                    f"{method.name} would be tuned for {method.tuning.metric}, which finds nothing when items are "
                    "held out whole.",
                    Text("Leave it out, or give another metric in {tune_for}, such as NDCG."),
                )

    @cached_property
    def with_lists(self) -> list[str]:
        """The names of the methods whose whole-catalogue lists are wanted."""
        names = [method.name for method in self.methods]
        if not isinstance(self.top_n, Collection):
            return names if self.top_n else []
        wanted = list(as_choices(self.top_n, default=[]))
        for name in wanted:
            if not isinstance(name, str):
                template = "{top_n} takes True, or the names of methods in the comparison, not {name!r}."
                raise MccfError(Text(template, name=name))
            check_choice("method to rank the catalogue for", name, names)
        return [name for name in names if name in wanted]

    @cached_property
    def splits(self) -> list[Split]:
        """The split of each repeat. A repeat takes the next seed, for its folds and for its models."""
        return [replace(self.split, seed=self.split.seed + repeat) for repeat in range(self.repeats)]

    @property
    def folds(self) -> list[tuple[Split, int]]:
        """Every fold of every repeat, as its split and its number."""
        return list(product(self.splits, range(self.split.folds)))

    @cached_property
    def refusals(self) -> dict[str, str]:
        """The methods that can't run on this data, and why."""
        reasons = {}
        for method in self.methods:
            try:
                check_can_fit(method.model, self.ratings)
            except MccfError as error:
                reasons[method.name] = error.message
        return reasons

    @property
    def runnable(self) -> list[MethodSpec]:
        """The methods that can run on this data."""
        return [method for method in self.methods if method.name not in self.refusals]

    @cached_property
    def slow_fit_warnings(self) -> dict[str, str]:
        """The methods that can run on this data but will be slow, with how slow and why."""
        cautions = {}
        for method in self.runnable:
            sentence = slow_fit_warning(method.model, self.ratings, method.name)
            if sentence:
                cautions[method.name] = sentence
        return cautions

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The attributes that a method would have read, but that are made from ratings, and how that shows."""
        reads_attributes = any("attributes" in method.model.reads for method in self.runnable)
        return withheld_attributes(self.ratings) if reads_attributes else {}

    @cached_property
    def jobs(self) -> dict[str, list[Job]]:
        """The fold jobs and then the top-N jobs of each method that can run."""
        jobs = {}
        for method in self.runnable:
            kinds = (FOLD, TOP_N) if method.name in self.with_lists else (FOLD,)
            parts = []
            for kind in kinds:
                parts += [(kind, split.seed, split, fold) for split, fold in self.folds]
            jobs[method.name] = method.jobs(self.ratings, parts)
        return jobs

    @property
    def all_jobs(self) -> list[Job]:
        """The jobs of all the methods, and then those of the tuned methods with their defaults."""
        jobs = list(chain.from_iterable(self.jobs.values()))
        if self.untuned is not None:
            jobs += self.untuned.all_jobs
        return jobs

    def jobs_of(self, method: str) -> list[Job]:
        """Return one method's jobs. If it is tuned, those with its defaults follow."""
        if self.untuned is None:
            return list(self.jobs[method])
        return self.jobs[method] + self.untuned.jobs.get(method, [])

    @property
    def tuned(self) -> list[str]:
        """The names of the methods that search for their settings."""
        return [method.name for method in self.runnable if method.tuning]

    @cached_property
    def untuned(self) -> "Experiment | None":
        """The experiment of the tuned methods with their defaults, which shows what tuning buys."""
        if not self.tuned:
            return None
        methods = [replace(method, tuning=None) for method in self.runnable if method.tuning]
        return self._with_methods(methods)

    def only(self, names: Collection[str]) -> "Experiment":
        """Return the experiment with these of its methods alone. Their jobs stay the same."""
        return self._with_methods([method for method in self.methods if method.name in names])

    def _with_methods(self, methods: list[MethodSpec]) -> "Experiment":
        with_lists = [method.name for method in methods if method.name in self.with_lists]
        return replace(self, methods=methods, top_n=with_lists)
