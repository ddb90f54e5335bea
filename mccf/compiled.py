"""The one way in which this project compiles a loop."""

from collections.abc import Callable
from typing import Any, cast

import numba
from platformdirs import user_cache_path

# Numba would write beside the source, which is inside the installed package.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(user_cache_path("mccf") / "compiled")  # type: ignore[attr-defined]


def jit(function: Callable[..., Any], inner: bool = False) -> Callable[..., Any]:
    """Compile once per machine.

    No fastmath: with it, freshly compiled and cached code round differently, and a seed stops fixing the result.
    Numba's cache only notices edits to a function's own file, so compiled functions call none from another.
    """
    options: dict[str, Any] = {"no_cfunc_wrapper": True, "no_cpython_wrapper": inner, "cache": not inner}
    return cast(Callable[..., Any], numba.njit(nogil=True, error_model="numpy", **options)(function))


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a helper that only compiled code calls. It compiles sooner with no entry for Python."""
    return jit(function, inner=True)
