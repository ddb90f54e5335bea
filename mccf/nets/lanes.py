"""A run of 32-bit floats as one value that compiled code keeps in registers.

Numba only vectorises a simple innermost loop, which has to go through memory for each term of a sum.
Offsets are into the flat array, and nothing checks them.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

# As many as leave registers for four sums and what is added to them. The result doesn't depend on it.
LANES = 64 if "+avx512f" in binding.get_host_cpu_features().flatten() else 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(cgutils.int32_t, LANES)
_EXPONENT_BIAS = 127
_FRACTION_BITS = 23
_LARGEST_POWER = 100
_SERIES = [math.log(2) ** n / math.factorial(n) for n in range(7)]  # Taylor's for 2^y, good to 2e-7 for |y| <= 1/2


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
        return builder.shuffle_vector(first, first, _INTEGERS(None))

    return _LANES(numba.float32), generate


@_compiled_only
def add(typing_context: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@_compiled_only
def multiply_add(typing_context: Any, a: Any, b: Any, c: Any) -> Any:
    return _LANES(_LANES, _LANES, _LANES), lambda context, builder, signature, values: _call(builder, "fma", *values)


@_compiled_only
def maximum(typing_context: Any, a: Any, b: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, values: _extreme(builder, ">", *values)


@_compiled_only
def sigmoid(typing_context: Any, x: Any) -> Any:
    """1 / (1 + 2^y), where y = -x / ln 2. Its whole part goes into a float's exponent, and the rest into a series."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        power = builder.fmul(arguments[0], _constant(-1 / math.log(2)))
        power = _extreme(builder, ">", _constant(-_LARGEST_POWER), power)
        power = _extreme(builder, "<", _constant(_LARGEST_POWER), power)
        whole = _call(builder, "rint", power)
        rest = builder.fsub(power, whole)
        series = _constant(_SERIES[-1])
        for term in reversed(_SERIES[:-1]):
            series = _call(builder, "fma", series, rest, _constant(term))
        exponent = builder.add(builder.fptosi(whole, _INTEGERS), _INTEGERS([_EXPONENT_BIAS] * LANES))
        two_to_the_whole = builder.bitcast(builder.shl(exponent, _INTEGERS([_FRACTION_BITS] * LANES)), _VECTOR)
        return builder.fdiv(_constant(1), _call(builder, "fma", series, two_to_the_whole, _constant(1)))

    return _LANES(_LANES), generate


def _constant(number: float) -> Any:
    return _VECTOR([float(number)] * LANES)


def _extreme(builder: Any, comparison: str, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _call(builder: Any, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32"), values)
