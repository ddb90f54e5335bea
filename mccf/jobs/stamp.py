"""The stamp: a hash of the code and the libraries behind a result.

A stored result with another stamp counts as from an earlier version. Comments, docstrings and layout don't count.
"""

import ast
import hashlib
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from mccf.errors import MccfError
from mccf.jobs.job import CORPUS, REPLAY, TRIAL, digest
from mccf.jobs.syntax import tree_digest
from mccf.models.registry import METHODS
from mccf.online.registry import LEARNER_MODULES
from mccf.storage.files import DamagedFile
from mccf.storage.records import read_record, write_json

_ROOT = Path(__file__).parents[2]
_STAMP_LENGTH = 10
_LIBRARIES = ("numba", "numpy", "pandas", "scikit-learn", "scikit-surprise", "scipy", "torch")

# A stamp covers the modules at which the work starts, and all that these import.
_FIT_MODULES = ("mccf.jobs.compute",)
_TRIAL_MODULES = ("mccf.jobs.trial", "mccf.jobs.proposals")
_MODULES_WITHOUT_A_MODEL = {REPLAY: ("mccf.online.replay", *LEARNER_MODULES), CORPUS: ("mccf.insight.text.corpus",)}
_USER_MODEL_MODULE = "mccf.models.surprise.adapter"

_OUTSIDE_EVERY_STAMP = (
    "mccf.models.registry",  # it only names the methods
    "mccf.data.datasets",  # a job gets its data ready-made, under that data's digest
    "mccf.migrations",  # for the same reason
    "mccf.messages",
)
# A fit gets Ratings and reads no file. A replay does, and a corpus interprets the columns' names.
_OUTSIDE_A_FITS_STAMP = (*_OUTSIDE_EVERY_STAMP, "mccf.data.reading")
_NEVER_LEFT_OUT = ("mccf.data.reading", "mccf.data.reading.options")  # the roles of the side data are declared there


@dataclass(frozen=True)
class _Summary:
    """What a stamp needs to know of one source file."""

    code_digest: str
    imports: dict[str, list[str]]  # each of our modules that it imports, with the names that it takes from there


@cache
def current_stamp(kind: str, method: str) -> str:
    """Return the stamp for a kind of job. For a user's model it covers our code alone: theirs is in the settings."""
    code = {module: _summary(module).code_digest for module in covered_modules(kind, method)}
    libraries = library_versions()
    if kind == TRIAL:
        libraries = libraries | {"optuna": version("optuna")}
    return digest([code, libraries], _STAMP_LENGTH)


def covered_modules(kind: str, method: str) -> frozenset[str]:
    """Return the names of the modules whose code a stamp covers."""
    if kind in _MODULES_WITHOUT_A_MODEL:
        return _with_imports(_MODULES_WITHOUT_A_MODEL[kind], _OUTSIDE_EVERY_STAMP)
    job_modules = _TRIAL_MODULES if kind == TRIAL else _FIT_MODULES
    method_module = METHODS[method].module if method in METHODS else _USER_MODEL_MODULE
    return _with_imports((*job_modules, method_module), _OUTSIDE_A_FITS_STAMP)


@cache
def library_versions() -> dict[str, str]:
    """Return the numeric libraries' releases. The build, as in 2.13.0+cpu, is left out, as it varies by machine."""
    return {name: version(name).partition("+")[0] for name in _LIBRARIES}


@cache
def _with_imports(modules: tuple[str, ...], excluded: tuple[str, ...]) -> frozenset[str]:
    """Return the modules, their packages, and all of ours that they import, at the top or inside a function."""
    excluded_prefixes = tuple(f"{name}." for name in excluded)
    covered: set[str] = set()
    unvisited = list(modules)
    while unvisited:
        module = unvisited.pop()
        is_excluded = f"{module}.".startswith(excluded_prefixes) and module not in _NEVER_LEFT_OUT
        if is_excluded or module == "mccf" or module in covered:
            continue
        covered.add(module)
        package = module.rpartition(".")[0]
        unvisited += [package, *_imported_modules(module)]
    return frozenset(covered)


@cache
def _imported_modules(module: str) -> list[str]:
    modules = []
    for imported, names in _summary(module).imports.items():
        submodules = _submodules(imported).intersection(names)
        modules += [imported, *(f"{imported}.{name}" for name in submodules)]
    return modules


@cache
def _submodules(package: str) -> set[str]:
    """List the package's folder. Asked for `Ratings.py`, some file systems would find `ratings.py`."""
    folder = _ROOT.joinpath(*package.split("."))
    paths = folder.iterdir() if folder.is_dir() else []
    return {path.stem for path in paths if path.suffix == ".py" or (path / "__init__.py").exists()}


def _source(module: str) -> bytes:
    """Read a module's file. One that doesn't exist is an error, so that no moved module drops out of a stamp."""
    path = _ROOT.joinpath(*module.split("."))
    package_file = path / "__init__.py"
    return (package_file if package_file.exists() else path.with_suffix(".py")).read_bytes()


@cache
def _summary(module: str) -> _Summary:
    """Summarise a module. Parsing would slow the start of every process, so each summary is kept on disk."""
    source = _source(module)
    key = hashlib.sha256(_summarising_code_hash() + source).hexdigest()
    path = user_cache_path("mccf") / "stamps" / f"{key}.json"
    with suppress(DamagedFile):
        if stored := read_record(path, _Summary):
            return stored

    tree = ast.parse(source)
    summary = _Summary(tree_digest(tree), _our_imports(tree))
    with suppress(MccfError):  # without a folder to write to, each process parses for itself
        write_json(path, asdict(summary))
    return summary


@cache
def _summarising_code_hash() -> bytes:
    """Hash the code that makes summaries, so that none outlives a change to it."""
    return hashlib.sha256(_source("mccf.jobs.stamp") + _source("mccf.jobs.syntax")).digest()


def _our_imports(tree: ast.Module) -> dict[str, list[str]]:
    imports: dict[str, list[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                imports.setdefault(alias.name, [])
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports.setdefault(node.module, []).extend(alias.name for alias in node.names)
    return {module: names for module, names in imports.items() if module.partition(".")[0] == "mccf"}
