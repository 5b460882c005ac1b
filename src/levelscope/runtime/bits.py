"""Single-instruction helpers for kernels, on 64-bit words."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

# Indexing with an unsigned number spares Numba's test for a negative index.
unsigned = cast(Callable[[Any], int], np.uintp)


def _instruction(emit: Callable[[Any, Any, Any], Any]) -> Callable[[Any], int]:
    def typed(_context: Any, word: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            value = context.cast(builder, arguments[0], word, types.int64)
            return emit(builder, value, context.get_constant(types.boolean, False))

        return types.int64(word), generate

    return cast(Callable[[Any], int], intrinsic(typed))


count_ones = _instruction(lambda builder, word, _false: builder.ctpop(word))
trailing_zeros = _instruction(lambda builder, word, false: builder.cttz(word, false))
leading_zeros = _instruction(lambda builder, word, false: builder.ctlz(word, false))
