"""A run of 32-bit floats as one value that compiled code keeps in registers.

Numba only vectorises a simple innermost loop, which has to go through memory for each term of a sum.
Offsets are into the flat array, and nothing checks them.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# As many as leave registers for four sums and what is added to them. The result doesn't depend on it.
LANES = 64 if "+avx512f" in binding.get_host_cpu_features().flatten() else 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(numba.types.Type):
    def __init__(self) -> None:
        super().__init__(f"lanes{LANES}")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_compiled_only: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(start, [arguments[1]]), _VECTOR.as_pointer())


@_compiled_only
def load(typing_context: Any, array: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, numba.int64), generate


@_compiled_only
def store(typing_context: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return numba.void(array, numba.int64, _LANES), generate


@_compiled_only
def repeated(typing_context: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _LANES(numba.float32), generate


@_compiled_only
def add(typing_context: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@_compiled_only
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.fma.v{LANES}f32"), arguments)

    return _LANES(_LANES, _LANES, _LANES), generate


@_compiled_only
def maximum(typing_context: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _LANES(_LANES, _LANES), generate
