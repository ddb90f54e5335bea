"""What the user chose to train on a data set. It is kept on disk, so that every tab and visit sees the same."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mccf.data.ratings import Ratings
from mccf.data.reshape import dense_core
from mccf.data.splits import Split
from mccf.errors import MccfError, whole_number
from mccf.experiments.experiment import MAX_REPEATS, Experiment, method_specs
from mccf.models.registry import METHODS, model_class
from mccf.storage.files import cache_dir
from mccf.storage.records import read_record, write_json

_FORMAT = 1


@dataclass(frozen=True)
class Plan:
    methods: list[str] = field(default_factory=lambda: list(METHODS))
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    split: str = "random"
    folds: int = 5
    seed: int = 42
    repeats: int = 1
    min_ratings: int = 1
    top_n: bool = False
    cluster: str = ""

    def experiment(self, ratings: Ratings) -> Experiment:
        chosen = method_specs(self.methods, {name: own for name, own in self.settings.items() if name in self.methods})
        split = Split(self.split, self.folds, self.seed)
        return Experiment(dense_core(ratings, self.min_ratings), chosen, split, self.repeats, self.top_n)

    def save(self, ratings: Ratings) -> None:
        write_json(_path(ratings), {"format": _FORMAT, "plan": asdict(self)})

    @classmethod
    def load(cls, ratings: Ratings) -> "Plan":
        """The stored plan, or the default in place of one that is absent or damaged."""
        try:
            stored = read_record(_path(ratings), _Stored)
            if stored is None or stored.format != _FORMAT:
                return cls()
            stored.plan._check()
        except MccfError:
            return cls()
        return stored.plan

    def _check(self) -> None:
        for method in {*self.methods, *self.settings}:
            model_class(method).Options.parse(method, self.settings.get(method, {}))
        Split(self.split, self.folds, self.seed)
        whole_number("repeats", self.repeats, 1, MAX_REPEATS)
        whole_number("min_ratings", self.min_ratings, 1)


@dataclass(frozen=True)
class _Stored:
    format: int
    plan: Plan


def _path(ratings: Ratings) -> Path:
    return cache_dir() / "plans" / f"{ratings.digest}.json"
