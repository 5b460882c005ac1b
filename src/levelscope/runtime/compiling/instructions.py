"""Machine instructions that Python has no word for: to count bits, and to reach memory and kernels by their address.

Each is given twice: as LLVM code, and as the plain Python that stands in for it when nothing is compiled.
"""

import ctypes
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.internals import code_address
from levelscope.runtime.compiling.interpreted import Unbounded, seen_as

_WORD = (1 << 64) - 1
_addresses: dict[Any, int] = {}  # of kernels
_interpreted: dict[int, Any] = {}  # The kernel at each address, with examples of its arguments.


def _instruction(plain: Callable[..., Any], signature: Callable[..., Any], emit: Callable[..., Any]) -> Any:
    """A function for kernels, with one argument or two.

    `signature` gives its signature from the arguments' types. `emit(context, builder, types, *values)` gives its code.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = emit(context, builder, signature.args, *values)
        return context.get_dummy_value() if signature.return_type == types.void else result

    def unary(_context: Any, first: Any) -> Any:
        return signature(first), generate

    def binary(_context: Any, first: Any, second: Any) -> Any:
        return signature(first, second), generate

    return plain if numba.config.DISABLE_JIT else intrinsic(unary if plain.__code__.co_argcount == 1 else binary)


def _bit_counter(plain: Callable[[int], int], emit: Callable[[Any, Any], Any]) -> Callable[[Any], int]:
    counter = _instruction(
        lambda word: np.int64(plain(int(word) & _WORD)),
        lambda _word: types.int64(types.int64),
        lambda _context, builder, _types, word: emit(builder, word),
    )
    return cast(Callable[[Any], int], counter)


count_ones = _bit_counter(int.bit_count, lambda builder, word: builder.ctpop(word))
leading_zeros = _bit_counter(lambda word: 64 - word.bit_length(), lambda at, word: at.ctlz(word, cgutils.false_bit))
trailing_zeros = _bit_counter(
    lambda word: (~word & (word - 1) & _WORD).bit_count(), lambda builder, word: builder.cttz(word, cgutils.false_bit)
)


def _accessors(kind: Any) -> tuple[Callable[[int], int], Callable[[int, int], None]]:
    """To read and to write a number of this C type, at any byte."""
    number = ir.IntType(8 * ctypes.sizeof(kind))

    def load(_context: Any, builder: Any, _types: Any, address: Any) -> Any:
        return builder.zext(builder.load(builder.inttoptr(address, number.as_pointer()), align=1), cgutils.intp_t)

    def store(_context: Any, builder: Any, _types: Any, address: Any, value: Any) -> None:
        builder.store(builder.trunc(value, number), builder.inttoptr(address, number.as_pointer()), align=1)

    def read(address: int) -> Any:
        return np.int64(kind.from_address(int(address)).value)

    def write(address: int, value: int) -> None:
        kind.from_address(int(address)).value = int(value)

    return (
        _instruction(read, lambda _address: types.int64(types.int64), load),
        _instruction(write, lambda _address, _value: types.void(types.int64, types.int64), store),
    )


def _prefetch(_context: Any, builder: Any, _types: Any, address: Any) -> None:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(instruction, [builder.inttoptr(address, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))])


def _row_address(context: Any, builder: Any, kinds: Any, rows: Any, index: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, rows)
    offset = builder.mul(builder.extract_value(array.strides, 0), index)
    return builder.add(builder.ptrtoint(array.data, cgutils.intp_t), offset)


def _call_at(context: Any, builder: Any, kinds: Any, address: Any, arguments: Any) -> Any:
    callee = builder.inttoptr(address, context.call_conv.get_function_type(types.int64, tuple(kinds[1])).as_pointer())
    values = cgutils.unpack_tuple(builder, arguments)
    return context.call_conv.call_function(builder, callee, types.int64, tuple(kinds[1]), values)[1]


def _call_interpreted(address: int, arguments: tuple[Any, ...]) -> Any:
    kernel, examples = _interpreted[address]
    return kernel(*map(seen_as, arguments, examples))


word_at, set_word = _accessors(ctypes.c_int64)
half_word_at, set_half_word = _accessors(ctypes.c_uint32)
# Start loading from an address, without waiting for it.
prefetch: Callable[[int], None] = _instruction(lambda _address: None, lambda _kind: types.void(types.int64), _prefetch)
row_address: Callable[[Array, int], int] = _instruction(
    lambda rows, index: np.int64(rows.ctypes.data + rows.strides[0] * index),
    lambda rows, _index: types.int64(rows, types.int64),
    _row_address,
)
# Call the kernel at an address, which gives a whole number. Called by name, it is optimised anew in every caller.
call_at: Callable[[int, tuple[Any, ...]], int] = _instruction(_call_interpreted, types.int64, _call_at)


def address_of(kernel: Any, *examples: Any) -> int:
    """A kernel's address for `call_at`, in this process. It must always be called with arguments of these types."""
    if numba.config.DISABLE_JIT:
        _interpreted[id(kernel)] = kernel, examples
        return id(kernel)
    if kernel not in _addresses:
        _addresses[kernel] = code_address(kernel, examples)
    return _addresses[kernel]


def array_reader(field: str, element: Any) -> Callable[[Any], Array]:
    """A function from a record to the array that lies `field` bytes after its start. No index of it wraps around."""
    kind, size = types.Array(numba.from_dtype(np.dtype(element)), 1, "C"), cgutils.intp_t(np.dtype(element).itemsize)

    def emit(context: Any, builder: Any, kinds: Any, record: Any) -> Any:
        distance = builder.load(cgutils.get_record_member(builder, record, kinds[0].offset(field), cgutils.intp_t))
        array = context.make_array(kind)(context, builder)
        data = cgutils.pointer_add(builder, record, distance, array.data.type)
        context.populate_array(array, data=data, shape=[cgutils.intp_t(0)], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    reader = _instruction(lambda record: Unbounded(record, record[field], np.dtype(element)), kind, emit)
    return cast(Callable[[Any], Array], reader)
