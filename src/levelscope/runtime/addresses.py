"""Memory by its address: to fetch it early, and for rows that are packed too tightly for an array of words."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from levelscope.runtime.arrays import Array


def _accessors(bits: int) -> tuple[Callable[[int], int], Callable[[int, int], None]]:
    """To read and to write a number of this width, at any byte."""
    number = ir.IntType(bits)

    def read(_context: Any, address: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return builder.zext(builder.load(builder.inttoptr(given[0], number.as_pointer()), align=1), cgutils.intp_t)

        return types.int64(types.int64), generate

    def write(_context: Any, address: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            builder.store(builder.trunc(given[1], number), builder.inttoptr(given[0], number.as_pointer()), align=1)
            return context.get_dummy_value()

        return types.void(types.int64, types.int64), generate

    return intrinsic(read), intrinsic(write)


def _prefetch(_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [builder.inttoptr(given[0], cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(types.int64), generate


def _row_address(_context: Any, rows: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        array = context.make_array(rows)(context, builder, given[0])
        offset = builder.mul(builder.extract_value(array.strides, 0), given[1])
        return builder.add(builder.ptrtoint(array.data, cgutils.intp_t), offset)

    return types.int64(rows, types.int64), generate


word_at, set_word = _accessors(64)
half_word_at, set_half_word = _accessors(32)
# Start loading from an address, without waiting for it.
prefetch = cast(Callable[[int], None], intrinsic(_prefetch))
row_address = cast(Callable[[Array, int], int], intrinsic(_row_address))
