"""The decorators for compiled code, and single-instruction helpers for it.

Kernels are serial and release the GIL; threads from `pool` run them side by side. Keep each call short, because
Ctrl-C and cancelling wait for it.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
import platformdirs
from numba import types
from numba.core import caching
from numba.core.runtime import _nrt_python
from numba.extending import intrinsic

from levelscope.runtime.compiling import OPTIONS, HotKernel, InnerKernel
from levelscope.runtime.first_run import compile_ahead
from levelscope.runtime.progress import notify

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from levelscope\.([\w.]+) import (\w*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    return _cached(function, numba.njit(**OPTIONS)(function), _Cache)


def hot_kernel(function: Function) -> Function:
    """A kernel that cannot allocate arrays, and so skips reference counting, which threads would fight over."""
    return _cached(function, HotKernel(function, is_scalar=False), _HotCache)


def scalar_kernel(function: Function) -> Function:
    """A hot kernel whose loops are short. It compiles sooner, and runs faster, with none unrolled or vectorised."""
    return _cached(function, HotKernel(function, is_scalar=True), _HotCache)


def inline_kernel(function: Function) -> Function:
    """A hot kernel that is merged into each kernel that calls it. Python cannot call it."""
    return function if numba.config.DISABLE_JIT else cast(Function, InnerKernel(function, is_inline=True))


def _cached(function: Function, dispatcher: Any, kind_of_cache: type) -> Function:
    if numba.config.DISABLE_JIT:
        return function
    dispatcher._cache = _NoCache()
    with suppress(RuntimeError):  # There is no writable cache folder.
        dispatcher._cache = kind_of_cache(function)
    return cast(Function, dispatcher)


@cache
def _source(file: Path) -> tuple[bytes, list[Path]]:
    """A file's text, and the files of this package that it imports."""
    text = file.read_bytes()
    candidates = []
    for module, name in _IMPORT.findall(text):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        candidates += [path.with_suffix(".py"), path / f"{name.decode()}.py"]
    return text, [path for path in candidates if path.is_file()]


@cache
def _source_stamp(file: Path) -> str:
    """A digest of a file and all that it imports. Numba's own stamp misses a change to a callee in another file."""
    files = [file]
    for known in files:
        files += [path for path in _source(known)[1] if path not in files]
    return hashlib.sha256(b"".join(_source(path)[0] for path in files)).hexdigest()


@cache
def _announce(message: str) -> None:
    notify(message)


def cache_folder() -> Path:
    return Path(os.environ.get("LEVELSCOPE_CACHE") or platformdirs.user_cache_dir("levelscope"), "kernels")


class _Locator(caching.UserWideCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(cache_folder() / self.get_suitable_cache_subpath(self._py_file))

    def get_source_stamp(self) -> str:
        return _source_stamp(Path(self._py_file))


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _NoCache(caching.NullCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling. To do this only once, set LEVELSCOPE_CACHE to a folder that can be written.")


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheImpl

    def load_overload(self, signature: Any, context: Any) -> Any:
        if compiled := self._stored(signature, context):
            return compiled
        _announce("Compiling for this machine. This happens once.")
        compile_ahead(self._py_func)
        return self._stored(signature, context)

    def _stored(self, signature: Any, context: Any) -> Any:
        with suppress(AttributeError, ImportError):  # The entry names a type of an older release.
            return self._load(signature, context)
        return None

    def _load(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except (AttributeError, ImportError):
            self.flush()
            super().save_overload(signature, compiled)


@cache
def _link_runtime() -> None:
    """Name Numba's own C functions for the loader. Numba does that only as it compiles its reference counting."""
    for name, address in _nrt_python.c_helpers.items():
        llvm.add_symbol(name if name.startswith("_") else f"NRT_{name}", address)


class _HotCache(_Cache):
    def _load(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy included. That takes 0.3 s, and these need none."""
        _link_runtime()
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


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
