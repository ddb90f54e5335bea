"""What the user chose to train on a data set. It is kept on disk, so that every tab and visit sees the same."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from mccf.data.ratings import Ratings
from mccf.data.reshape import dense_core
from mccf.data.splits import Split
from mccf.jobs.experiment import Experiment, contenders
from mccf.models.registry import METHODS
from mccf.storage import cache_dir, read_json, write_json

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
        chosen = contenders(self.methods, {name: own for name, own in self.settings.items() if name in self.methods})
        split = Split(self.split, self.folds, self.seed)
        return Experiment(dense_core(ratings, self.min_ratings), chosen, split, self.repeats, self.top_n)

    def save(self, ratings: Ratings) -> None:
        write_json(_path(ratings), {"format": _FORMAT, "plan": asdict(self)})

    @classmethod
    def load(cls, ratings: Ratings) -> "Plan":
        stored = read_json(_path(ratings))
        return cls(**stored["plan"]) if stored and stored["format"] == _FORMAT else cls()


def _path(ratings: Ratings) -> Path:
    return cache_dir() / "plans" / f"{ratings.digest}.json"
