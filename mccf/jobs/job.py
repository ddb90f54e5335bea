"""A job is known by everything that decides its result."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (mccf(?:\.\w+)+) import", re.MULTILINE)
_LIBRARIES = ("numba", "numpy", "scikit-learn", "scikit-surprise", "torch")
# Reading ends in the data's digest, and the registry would bring in every method.
_OUTSIDE_THE_STAMP = ("mccf.data.datasets.catalogue", "mccf.models.registry")

FOLD = "fold"
TOP_N = "top-n"
FIT = "fit"
REPLAY = "replay"


@dataclass(frozen=True, eq=False)
class Job:
    kind: str
    data: str  # the digest of the whole data
    method: str
    settings: dict[str, Any]  # those that differ from the defaults
    seed: int
    split: dict[str, Any] | None
    fold: int | None
    stamp: str  # of the code that computes it
    data_name: str  # for people, and the rest for the runner; none decides the result
    effort: float = 1.0
    memory: float = 0.0
    cluster: str = ""  # a Dask scheduler's address

    @cached_property
    def identity(self) -> str:
        return digest([self.kind, self.data, self.method, self.settings, self.seed, self.split, self.fold])

    @property
    def key(self) -> str:
        return f"{self.identity}-{self.stamp}"

    @property
    def part(self) -> str:
        """Which part of its method's work this is, for people."""
        return "all data" if self.kind == FIT else self.kind if self.fold is None else f"{self.kind} {self.fold + 1}"

    def stored(self) -> dict[str, Any]:
        return asdict(self)


def digest(content: Any, length: int = 20) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=repr).encode()).hexdigest()[:length]


@cache
def code_stamp(*modules: str) -> str:
    """A hash of the modules, of all of ours that they import in turn, and of the numeric libraries' versions."""
    sources: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in sources and module not in _OUTSIDE_THE_STAMP:
            sources[module] = _source(module)
            waiting += _IMPORT.findall(sources[module])
    return digest([sources, library_versions()], 10)


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


@cache
def _source(module: str) -> str:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
