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
from numba.core import caching, codegen, compiler
from numba.core.runtime import _nrt_python
from numba.extending import intrinsic

from levelscope.runtime.progress import notify

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from levelscope\.([\w.]+) import (\w*)", re.MULTILINE)


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk."""
    return _compile(function)


def hot_kernel(function: Function) -> Function:
    """A kernel that cannot allocate arrays, and so skips reference counting, which threads would fight over."""
    return _compile(function, _nrt=False)


def scalar_kernel(function: Function) -> Function:
    """A hot kernel whose loops are short. It compiles sooner, and runs faster, with none unrolled or vectorised."""
    return _compile(function, _nrt=False, pipeline_class=_ScalarCompiler)


def inner_kernel(function: Function, is_inline: bool = False) -> Function:
    """A hot kernel that only other kernels call. It becomes machine code just once, within its outermost caller."""
    options = {"_nrt": False, "forceinline": is_inline, "no_cpython_wrapper": True, "pipeline_class": _InnerCompiler}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def inline_kernel(function: Function) -> Function:
    """An inner kernel that is merged into each kernel that calls it."""
    return inner_kernel(function, is_inline=True)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(**_OPTIONS, **options)(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _NoCache()
        with suppress(RuntimeError):  # There is no writable cache folder.
            dispatcher._cache = (_Cache if options.get("_nrt", True) else _HotCache)(function)
    return cast(Function, dispatcher)


class _ScalarLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _ScalarCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _ScalarLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _UnfinishedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _InnerCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        # Numba knows each compiled function by a built-in one of its own, and any will do.
        compiled = super().compile_extra(function)._replace(entry_point=[].copy)
        compiled.target_context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
        return compiled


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
        compiled = None
        with suppress(AttributeError, ImportError):  # The entry names a type of an older release.
            compiled = self._load(signature, context)
        if compiled is None:
            _announce("Compiling for this machine. This happens once.")
        return compiled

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
