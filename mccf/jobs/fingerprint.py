"""A hash of a user's object and of all their code that it uses, so that an edit gives their model new jobs.

It reads the objects in memory, so it works in a notebook. Comments, docstrings and line numbers don't count.
"""

import copyreg
import dis
import hashlib
import inspect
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

from mccf.jobs.syntax import code_digest
from mccf.models.estimator import as_array, is_tensor

_PLAIN_TYPES = (str, bytes, int, float, complex, bool, type(None), type(Ellipsis))
_SET_BY_PYTHON = ("_abc_impl", "_abc_data")
_DOCUMENTING_NAMES = ("__doc__", "__firstlineno__")  # which the body of a class sets
_DOCSTRING_FLAG = getattr(inspect, "CO_HAS_DOCSTRING", 0)  # from Python 3.14


class Fingerprint:
    """A hash that follows classes, bases, functions, closures and the globals they name, and stops at libraries."""

    def __init__(self, *values: Any) -> None:
        self.modules: set[ModuleType] = set()  # the user's modules that the values use
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # it holds each object, so that no id is used again
        self._add(values)

    @property
    def digest(self) -> str:
        """The hash, as text."""
        return self._hash.hexdigest()[:20]

    def _write(self, *words: object) -> None:
        self._hash.update(repr(words).encode())

    def _add(self, value: Any) -> None:
        if type(value) in _PLAIN_TYPES:
            self._write(value)
        elif type(value) is tuple:
            self._add_each("tuple", value)
        elif type(value) in (set, frozenset):
            self._add_each("set", sorted(value, key=repr))  # their order changes from process to process
        elif id(value) in self._seen:
            position, _ = self._seen[id(value)]
            self._write("again", position)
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
            self._add_code(value)
        elif isinstance(value, property):
            self._add((value.fget, value.fset))
        elif isinstance(value, cached_property):
            self._add(value.func)
        elif isinstance(value, staticmethod | classmethod):
            self._add(value.__func__)
        elif is_tensor(value):
            self._add(as_array(value))
        elif isinstance(value, np.ndarray | pd.DataFrame | pd.Series | pd.Index):
            import joblib  # slow to load

            self._write(joblib.hash(value))
        else:
            self._add_instance(value)

    def _add_instance(self, value: Any) -> None:
        """Add what pickling would keep of an object. One that can't be pickled, such as a lock, counts by its class."""
        self._add(type(value))
        if wrapped := _attributes_of(value).get("__wrapped__"):  # a cached or compiled function
            self._add(wrapped)
            return
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            parts = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:
            return
        if isinstance(parts, str):  # the name of a global
            parts = [parts]
        for part in parts:
            self._add(tuple(part) if isinstance(part, Iterator) else part)

    def _add_class(self, cls: type) -> None:
        self._write("class", cls.__qualname__)
        if self._stops_at_library(cls.__module__):
            return
        self._add(cls.__bases__)
        for name, member in sorted(vars(cls).items()):
            is_dunder = name.startswith("__") and name.endswith("__")
            is_method = isinstance(member, FunctionType | staticmethod)
            if name not in _SET_BY_PYTHON and (is_method or not is_dunder):
                self._add((name, member))

    def _add_function(self, function: FunctionType) -> None:
        namespace = function.__globals__
        self._write("function", function.__qualname__)
        self._add(vars(function).get("__wrapped__"))
        if self._stops_at_library(namespace.get("__name__", "")):
            return
        self._add((function.__code__, function.__defaults__, function.__kwdefaults__))

        instructions = list(_nested_instructions(function.__code__))
        names = {step.argval for step in instructions if step.opcode in dis.hasname}
        global_names = {step.argval for step in instructions if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used_globals = [namespace[name] for name in sorted(global_names) if name in namespace]
        for value in [*used_globals, *_closure_values(function)]:
            if isinstance(value, ModuleType):
                self._add_module(value, sorted(names))
            else:
                self._add(value)
        for step in instructions:
            if step.opname == "IMPORT_NAME":
                self._add_import(step.argval, namespace.get("__package__") or "")

    def _add_code(self, code: CodeType) -> None:
        """Add the instructions, with constants and names in place of their numbers, which a docstring would shift."""
        flags = code.co_flags & ~_DOCSTRING_FLAG
        self._write(code.co_varnames, code.co_argcount, flags, code.co_exceptiontable)
        for step in _instructions(code):
            self._write(step.opname)
            if step.opcode in dis.hasconst and step.arg is not None:
                self._add(code.co_consts[step.arg])
            elif step.opcode in dis.hasname:
                self._write(step.argrepr)
            else:
                self._write(step.arg)

    def _add_module(self, module: ModuleType, names: list[str], within: tuple[ModuleType, ...] = ()) -> None:
        """Add the module's members that have these names, as in `helpers.shrink`."""
        self._write("module", module.__name__)
        if module in within or self._stops_at_library(module.__name__):
            return
        members = vars(module)
        for name in names:
            if name not in members or name.startswith("__"):
                continue
            if isinstance(members[name], ModuleType):
                self._add_module(members[name], names, (*within, module))
            else:
                self._add((name, members[name]))

    def _add_import(self, name: str, package: str) -> None:
        """Add the user's files behind an import inside a function, which a worker will read from the disk."""
        top_names = [name.partition(".")[0], package.partition(".")[0]]
        for top_name in dict.fromkeys(top_names):
            if top_name not in ("", "mccf"):
                self._write(*map(_file_digest, _user_files(top_name)))

    def _stops_at_library(self, module_name: str) -> bool:
        """Return whether the module is a library, and if so add its version. Record a user's module in `modules`."""
        module = sys.modules.get(module_name)
        if module is None or module_name == "__main__":
            return False
        if _is_user_module(module):
            self.modules.add(module)
            return False
        library = sys.modules.get(module_name.partition(".")[0])
        self._write(module_name, str(_attributes_of(library).get("__version__")))
        return True


def _is_user_module(module: ModuleType) -> bool:
    """Tell whether a module is the user's, and not mccf, Python or an installed library."""
    if module.__name__.partition(".")[0] == "mccf":
        return False
    folders = vars(module).get("__path__") or []  # a namespace package has no file
    path = vars(module).get("__file__") or next(iter(folders), None)
    return path is not None and _is_user_path(path)


@cache
def _is_user_path(path: str) -> bool:
    is_installed = {"site-packages", "dist-packages"} & {*Path(path).parts}
    return not is_installed and not Path(path).is_relative_to(sysconfig.get_path("stdlib"))


def _attributes_of(value: Any) -> Mapping[str, Any]:
    return getattr(value, "__dict__", {})


def _user_files(top_name: str) -> list[Path]:
    """Return the source files of a top-level module or package, or none if it is a library."""
    is_loaded = top_name in sys.modules
    spec = getattr(sys.modules[top_name], "__spec__", None) if is_loaded else find_spec(top_name)
    if spec is None:
        return []
    if spec.submodule_search_locations:
        files = []
        for folder in filter(_is_user_path, spec.submodule_search_locations):
            files += sorted(Path(folder).rglob("*.py"))
        return files
    if spec.has_location and spec.origin and _is_user_path(spec.origin):
        return [Path(spec.origin)]
    return []


def _file_digest(path: Path) -> str:
    content = path.read_bytes()
    try:
        return code_digest(content)
    except (SyntaxError, ValueError, RecursionError):  # a compiled module, or a broken file that nothing imports
        return hashlib.sha256(content).hexdigest()


def _instructions(code: CodeType) -> list[dis.Instruction]:
    """Return the code's instructions, without those that store a class's docstring or line number."""
    instructions: list[dis.Instruction] = []
    for step in dis.get_instructions(code):
        if step.opname == "STORE_NAME" and step.argval in _DOCUMENTING_NAMES:
            instructions.pop()  # which loaded the value
        else:
            instructions.append(step)
    return instructions


def _nested_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the code's instructions, and those of the functions, classes and comprehensions inside it."""
    yield from _instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_instructions(constant)


def _closure_values(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # the name has no value yet
            continue
