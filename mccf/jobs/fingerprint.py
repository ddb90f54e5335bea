"""A hash of a user's object and of all their code that it reaches, so that any edit gives their model new jobs.

It reads the objects in memory and no source files, so it works in a notebook. Comments and line numbers don't count.
"""

import copyreg
import dis
import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from mccf.models.estimates import as_array, is_tensor

_PLAIN = (str, bytes, int, float, complex, bool, type(None), type(Ellipsis))
_SET_BY_PYTHON = ("_abc_impl", "_abc_data")


class Fingerprint:
    """Follows classes, their bases, functions, closures and the globals that they name, and stops at libraries."""

    def __init__(self, *values: Any) -> None:
        self.modules: set[ModuleType] = set()  # the user's own that were reached
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # it holds each object, so that no id is used again
        self._add(values)

    @property
    def digest(self) -> str:
        return self._hash.hexdigest()[:20]

    def _write(self, *words: object) -> None:
        self._hash.update(repr(words).encode())

    def _add(self, value: Any) -> None:
        if type(value) in _PLAIN:
            self._write(value)
        elif type(value) is tuple:
            self._add_each("tuple", value)
        elif type(value) in (set, frozenset):
            self._add_each("set", sorted(value, key=repr))  # their order changes from process to process
        elif id(value) in self._seen:
            self._write("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._add_object(value)

    def _add_each(self, kind: str, values: Any) -> None:
        self._write(kind, len(values))
        for value in values:
            self._add(value)

    def _add_object(self, value: Any) -> None:
        if type(value) is list:
            self._add_each("list", value)
        elif type(value) is dict:
            self._add_each("dict", list(value.items()))
        elif isinstance(value, ModuleType):
            self._add_module(value, names=list(vars(value)))
        elif isinstance(value, type):
            self._add_class(value)
        elif isinstance(value, FunctionType):
            self._add_function(value)
        elif isinstance(value, CodeType):
            self._write(value.co_code, value.co_names, value.co_varnames, value.co_argcount, value.co_flags)
            self._add(value.co_consts)
        elif isinstance(value, property):
            self._add((value.fget, value.fset))
        elif isinstance(value, cached_property):
            self._add(value.func)
        elif isinstance(value, staticmethod | classmethod):
            self._add(value.__func__)
        elif is_tensor(value):
            self._add(as_array(value))
        elif isinstance(value, np.ndarray | pd.DataFrame | pd.Series | pd.Index):
            import joblib

            self._write(joblib.hash(value))
        else:
            self._add_instance(value)

    def _add_instance(self, value: Any) -> None:
        """By what pickling would keep of it. One that can't be pickled, such as a lock, counts by its class."""
        self._add(type(value))
        if wrapped := _attributes_of(value).get("__wrapped__"):  # a cached or compiled function
            self._add(wrapped)
            return
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            return
        for part in [parts] if isinstance(parts, str) else parts:
            self._add(tuple(part) if isinstance(part, Iterator) else part)

    def _add_class(self, kind: type) -> None:
        self._write("class", kind.__qualname__)
        if self._is_library(kind.__module__):
            return
        self._add(kind.__bases__)
        for name, member in sorted(vars(kind).items()):
            is_special = name.startswith("__") and name.endswith("__")
            if name not in _SET_BY_PYTHON and (not is_special or isinstance(member, FunctionType | staticmethod)):
                self._add((name, member))

    def _add_function(self, function: FunctionType) -> None:
        self._write("function", function.__qualname__)
        self._add(vars(function).get("__wrapped__"))
        if self._is_library(function.__globals__.get("__name__", "")):
            return
        self._add((function.__code__, function.__defaults__, function.__kwdefaults__))
        instructions = list(_instructions(function.__code__))
        names = sorted({step.argval for step in instructions if step.opcode in dis.hasname})
        global_names = {step.argval for step in instructions if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = [function.__globals__[name] for name in sorted(global_names & function.__globals__.keys())]
        for value in [*used, *_closure_of(function)]:
            if isinstance(value, ModuleType):
                self._add_module(value, names)
            else:
                self._add(value)
        for step in instructions:
            if step.opname == "IMPORT_NAME":
                self._add_import(step.argval, function.__globals__.get("__package__") or "")

    def _add_module(self, module: ModuleType, names: list[str], within: tuple[ModuleType, ...] = ()) -> None:
        """Its members with these names, as in `helpers.shrink`."""
        self._write("module", module.__name__)
        if module in within or self._is_library(module.__name__):
            return
        for name in names:
            if name in vars(module) and not name.startswith("__"):
                member = vars(module)[name]
                if isinstance(member, ModuleType):
                    self._add_module(member, names, (*within, module))
                else:
                    self._add((name, member))

    def _add_import(self, name: str, package: str) -> None:
        """An import inside a function reads the disk when a worker gets there, so the user's files are hashed."""
        for top in dict.fromkeys(filter(None, (name.partition(".")[0], package.partition(".")[0]))):
            spec = getattr(sys.modules[top], "__spec__", None) if top in sys.modules else find_spec(top)
            if spec is None or top == "mccf":
                continue
            folders = spec.submodule_search_locations or []
            paths = [*folders] or ([spec.origin] if spec.has_location and spec.origin else [])
            for path in map(Path, filter(_is_users_path, paths)):
                for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
                    self._hash.update(file.read_bytes())

    def _is_library(self, module_name: str) -> bool:
        """A library counts by its version. A module of the user's is noted."""
        module = sys.modules.get(module_name)
        if module is None or module_name == "__main__":
            return False
        if _is_users(module):
            self.modules.add(module)
            return False
        top = module_name.partition(".")[0]
        self._write(module_name, str(_attributes_of(sys.modules.get(top)).get("__version__")))
        return True


def _is_users(module: ModuleType) -> bool:
    """Whether a module is the user's own, and not mccf, Python or an installed library."""
    if module.__name__.partition(".")[0] == "mccf":
        return False
    path = vars(module).get("__file__") or next(iter(vars(module).get("__path__") or []), None)
    return path is not None and _is_users_path(path)


@cache
def _is_users_path(path: str) -> bool:
    is_installed = {"site-packages", "dist-packages"} & {*Path(path).parts}
    return not is_installed and not Path(path).is_relative_to(sysconfig.get_path("stdlib"))


def _attributes_of(value: Any) -> Mapping[str, Any]:
    return getattr(value, "__dict__", {})


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """With those of the functions and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _closure_of(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the name has no value yet
            continue
