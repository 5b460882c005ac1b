"""The decorators for compiled code.

Kernels are serial and release the GIL; threads from `pool` run them side by side. Keep each call short, because
Ctrl-C and cancelling wait for it.

With `LEVELSCOPE_PLAIN_NUMBA=1` each decorator is `numba.njit` and no more. With `NUMBA_DISABLE_JIT=1` nothing is
compiled, so that a debugger can step through a kernel.
"""

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from levelscope.runtime.compiling import internals
from levelscope.runtime.compiling.interpreted import interpreted

Function = TypeVar("Function", bound=Callable[..., Any])

# Indexing with an unsigned number spares Numba's test for a negative index.
unsigned = cast(Callable[[Any], int], np.int64 if numba.config.DISABLE_JIT else np.uintp)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    return _declared(function, internals.allocating_kernel)


def hot_kernel(function: Function) -> Function:
    """A kernel that cannot allocate arrays, and so skips reference counting, which threads would fight over."""
    return _declared(function, internals.HotKernel, is_scalar=False)


def scalar_kernel(function: Function) -> Function:
    """A hot kernel whose loops are short. It compiles sooner, and runs faster, with none unrolled or vectorised."""
    return _declared(function, internals.HotKernel, is_scalar=True)


def inline_kernel(function: Function) -> Function:
    """A hot kernel that is merged into each kernel that calls it. Python cannot call it."""
    return _declared(function, internals.InnerKernel, is_inline=True)


def _declared(function: Function, dispatcher: Callable[..., Any], **options: bool) -> Function:
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    if os.environ.get("LEVELSCOPE_PLAIN_NUMBA"):
        return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))
    return cast(Function, dispatcher(function, **options))
