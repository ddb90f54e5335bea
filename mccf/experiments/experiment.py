"""An experiment: some methods, on some data, under one split. It spells out the jobs that this takes."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from mccf.data.overall import check_overall
from mccf.data.ratings import Ratings
from mccf.data.reshape import with_test_rows
from mccf.data.splits import Split
from mccf.errors import MccfError, check_choice, whole_number
from mccf.evaluation.choice import find_metric
from mccf.experiments.methods import MethodSpec
from mccf.jobs.job import FOLD, TOP_N, Job
from mccf.models.cost import caution, check_suits
from mccf.models.leaks import withheld_attributes

MAX_REPEATS = 100
NO_LISTS_FOR_HELD_OUT_ITEMS = (
    "Whole-catalogue lists can find nothing when items are held out whole, since a list holds only items that "
    "have ratings in training. To evaluate lists, choose another split."
)


@dataclass(frozen=True, eq=False)
class Experiment:
    ratings: Ratings
    methods: list[MethodSpec]
    split: Split = field(default_factory=Split)
    repeats: int = 1
    top_n: bool | Collection[str] = False  # all the methods rank the whole catalogue, or none, or these

    def __post_init__(self) -> None:
        check_overall(self.ratings, "Training")
        whole_number("repeats", self.repeats, 1, MAX_REPEATS)
        self.split.check(self.ratings)
        if self.with_lists and self.split.kind == "item":
            raise MccfError(NO_LISTS_FOR_HELD_OUT_ITEMS)
        for spec in self.methods:
            if spec.tuning and self.split.kind == "item" and find_metric(spec.tuning.metric).needs_catalogue:
                raise MccfError(
                    f"{spec.name} would be tuned for {spec.tuning.metric}, which finds nothing when items are held "
                    "out whole. Leave it out, or give another metric in `tune_for=`, such as NDCG."
                )

    @cached_property
    def with_lists(self) -> list[str]:
        """The names of the methods whose whole-catalogue lists are wanted."""
        names = [spec.name for spec in self.methods]
        wanted = self.top_n
        if isinstance(wanted, str):
            wanted = [name.strip() for name in wanted.split(",") if name.strip()]
        if not isinstance(wanted, Collection):
            return names if wanted else []
        for name in wanted:
            if not isinstance(name, str):
                raise MccfError(f"`top_n=` takes True, or the names of methods in the comparison, not {name!r}.")
            check_choice("method to rank the catalogue for", name, names)
        return [name for name in names if name in list(wanted)]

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
                check_suits(spec.model, self.ratings)
            except MccfError as error:
                reasons[spec.name] = str(error)
        return reasons

    @cached_property
    def cautions(self) -> dict[str, str]:
        """The methods that can run on this data but will be slow, with how slow and why."""
        found = {spec.name: caution(spec.model, self.ratings, spec.name) for spec in self.able}
        return {name: sentence for name, sentence in found.items() if sentence}

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The attributes that a method would have read, but that are made from ratings, and how that shows."""
        is_read = any("attributes" in spec.model.reads for spec in self.able)
        return withheld_attributes(self.ratings) if is_read else {}

    @property
    def able(self) -> list[MethodSpec]:
        return [spec for spec in self.methods if spec.name not in self.refusals]

    @cached_property
    def jobs(self) -> dict[str, list[Job]]:
        """Each able method's fold jobs, then its top-N jobs."""
        folds = [(split.seed, split, fold) for split in self.splits for fold in range(split.folds)]
        jobs = {}
        for spec in self.able:
            kinds = (FOLD, TOP_N) if spec.name in self.with_lists else (FOLD,)
            jobs[spec.name] = spec.jobs(self.ratings, [(kind, *fold) for kind in kinds for fold in folds])
        return jobs

    @property
    def all_jobs(self) -> list[Job]:
        """The methods' own, and then those of the tuned methods with their defaults."""
        own = [job for jobs in self.jobs.values() for job in jobs]
        return own if self.untuned is None else own + self.untuned.all_jobs

    @property
    def tuned(self) -> list[str]:
        return [spec.name for spec in self.able if spec.tuning]

    @cached_property
    def untuned(self) -> "Experiment | None":
        """The tuned methods with their defaults, to show what tuning buys."""
        if not self.tuned:
            return None
        methods = [replace(spec, tuning=None) for spec in self.able if spec.tuning]
        return replace(self, methods=methods, top_n=[name for name in self.with_lists if name in self.tuned])

    def only(self, names: Collection[str]) -> "Experiment":
        """Return the experiment with these of its methods alone. Their jobs stay the same."""
        methods = [method for method in self.methods if method.name in names]
        with_lists = [name for name in self.with_lists if name in names]
        return replace(self, methods=methods, top_n=with_lists)

    def jobs_of(self, method: str) -> list[Job]:
        return self.jobs[method] + (self.untuned.jobs.get(method, []) if self.untuned else [])


def split_data(
    ratings: Ratings, test: Ratings | None, kind: str, folds: int, seed: int, holdout: float | None = None
) -> tuple[Ratings, Split]:
    if test is None:
        return ratings, Split(kind, folds, seed, holdout)
    if kind not in ("random", "given") or holdout is not None:
        raise MccfError("`test=` takes a split as it is, so it can't be combined with `split=` or `holdout=`.")
    check_overall(ratings, "Training")
    check_overall(test, "Testing")
    return with_test_rows(ratings, test), Split("given", 1, seed)
