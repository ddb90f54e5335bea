"""The one way in which this project compiles a loop."""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic
from platformdirs import user_cache_path

# Numba would write beside the source, which is inside the installed package.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(user_cache_path("mccf") / "compiled")  # type: ignore[attr-defined]


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """No fastmath: with it, freshly compiled and cached code round differently, and a seed stops fixing the result.

    Numba's cache only notices edits to a function's own file, so compiled functions call none from another.
    """
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    return numba.njit(**options)


# Compiled once per machine, and called from Python.
jit = _compiler(cache=True)
# The same for a loop that makes no arrays. Without counting references, it compiles and runs faster.
kernel = _compiler(cache=True, _nrt=False)
# A helper that only compiled code calls. It counts references only if its caller does.
inner = _compiler(no_cpython_wrapper=True)


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Starting on a cache line, which NumPy's own arrays don't, so that no vector load straddles two."""
    flat = np.zeros(math.prod(shape) + 16, dtype)
    start = -flat.ctypes.data % 64 // dtype.itemsize
    return flat[start : start + math.prod(shape)].reshape(shape)


@intrinsic
def _prefetch(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        to_read, keep_near, is_data = map(cgutils.int32_t, (0, 3, 1))
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(function, [address, to_read, keep_near, is_data])

    return numba.void(array, numba.int64), generate


@intrinsic
def _multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), lambda context, builder, signature, arguments: builder.fma(*arguments)


# prefetch(array, offset) asks for the memory at a flat offset, without waiting for it. Any offset is safe.
prefetch: Callable[[Any, Any], None] = _prefetch  # type: ignore[assignment]
# a * b + c in one instruction, which without fastmath has to be asked for.
multiply_add: Callable[[Any, Any, Any], Any] = _multiply_add  # type: ignore[assignment]
# The position of the lowest set bit.
trailing_zeros: Callable[[Any], Any] = numbers.trailing_zeros  # type: ignore[assignment]
