"""A key is a state packed into a row of 64-bit words. These read, write and compare keys."""

from typing import Any, TypeAlias

import numpy as np

from levelscope.runtime.arrays import Array
from levelscope.runtime.compiling.instructions import set_word, word_at
from levelscope.runtime.compiling.kernels import inline_kernel, unsigned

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
def put_bits(key: Array, word: int, position: int, value: int, width: int) -> tuple[int, int]:
    """Add to the `word` in hand, which goes into the key once it is full. Returns the next word and position."""
    offset = position & 63
    word |= value << offset
    if offset + width >= 64:
        key[unsigned(position >> 6)], word = word, value >> (64 - offset)
    return word, position + width


@inline_kernel
def get_bits(key: Array, position: int, width: int) -> int:
    word, offset = position >> 6, position & 63
    value = np.int64(np.uint64(key[unsigned(word)]) >> np.uint64(offset))
    if offset + width > 64:
        value |= key[unsigned(word + 1)] << (64 - offset)
    return value & ((1 << width) - 1)  # type: ignore[return-value]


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


# These take the address of a key that has `size` bytes. The rest of its last word may belong to something else.


@inline_kernel
def _last_word(key: int, size: int) -> int:
    return word_at(key + (size - 1 & ~7)) & (256 << 8 * (size - 1 & 7)) - 1


@inline_kernel
def hash_at(key: int, size: int) -> int:
    mixed, word = _last_word(key, size) * _MIXER, 8
    while word < size:
        mixed = (mixed ^ mixed >> 32 & 0xFFFFFFFF ^ word_at(key + word - 8)) * _MIXER
        word += 8
    return (mixed ^ mixed >> 32 & 0xFFFFFFFF) * _MIXER


@inline_kernel
def is_same_at(one: int, other: int, size: int) -> bool:
    word = 8
    while word < size:
        if word_at(one + word - 8) != word_at(other + word - 8):
            return False
        word += 8
    return _last_word(one, size) == _last_word(other, size)


@inline_kernel
def copy_at(source: int, target: int, size: int) -> None:
    """The rest of the target's last word is cleared."""
    word = 8
    while word < size:
        set_word(target + word - 8, word_at(source + word - 8))
        word += 8
    set_word(target + word - 8, _last_word(source, size))
