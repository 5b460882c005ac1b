"""A key is a state packed into a row of 64-bit words. These read, write and compare keys."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from levelscope.runtime.arrays import Array
from levelscope.runtime.kernels import inline_kernel, unsigned

# A NumPy record. Kernels pass it as one pointer, where a tuple of arrays would be copied at each call.
Record: TypeAlias = Any

HOPELESS = 10_000  # The bound of a state from which the goal cannot be reached.

_MIXER = -0x61C8864680B583EB


def new_record(layout: np.dtype[Any]) -> Record:
    return np.zeros(1, layout)[0]


def copy_record(record: Record) -> Record:
    """With any arrays that follow it in memory."""
    return record.base.view(np.uint8).copy().view(record.dtype)[0]


@inline_kernel
def put_bits(key: Array, position: int, value: int, width: int) -> int:
    """Write into a cleared key that has a spare word after it. Returns the next position."""
    word, offset = position >> 6, position & 63
    key[unsigned(word)] |= value << offset
    if offset + width > 64:
        key[unsigned(word + 1)] = value >> (64 - offset)
    return position + width


@inline_kernel
def get_bits(key: Array, position: int, width: int) -> int:
    word, offset = position >> 6, position & 63
    value = np.int64(np.uint64(key[unsigned(word)]) >> np.uint64(offset))
    if offset + width > 64:
        value |= key[unsigned(word + 1)] << (64 - offset)
    return value & ((1 << width) - 1)  # type: ignore[return-value]


@inline_kernel
def hash_of(key: Array, words: int) -> int:
    mixed = 0
    for word in range(words):
        mixed = (mixed ^ key[unsigned(word)]) * _MIXER
        mixed ^= (mixed >> 32) & 0xFFFFFFFF
    return mixed * _MIXER


@inline_kernel
def same_key(one: Array, other: Array, words: int) -> bool:
    difference = 0
    for word in range(words):
        difference |= one[unsigned(word)] ^ other[unsigned(word)]
    return difference == 0


@inline_kernel
def copy_words(source: Array, target: Array, words: int) -> None:
    """Most keys are a word or two, which the compiler's vector loop would only slow."""
    target[0] = source[0]
    if words > 1:
        target[1] = source[1]
        for word in range(2, words):
            target[unsigned(word)] = source[unsigned(word)]


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(array, index), generate


# Start loading array[index] from memory, without waiting for it.
prefetch = cast(Callable[[Array, int], None], intrinsic(_prefetch))
