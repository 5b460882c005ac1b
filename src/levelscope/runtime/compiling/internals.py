"""All that we do with Numba's private parts. `benchmarks/compiling.py` shows what each of them gains.

Numba optimises each function three times, makes machine code of it, and does all that again within each caller. Here
only the kernel that Python calls is optimised, once, together with all that it calls.
"""

import copy
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba import types
from numba.core import caching, codegen, compiler, registry
from numba.core.runtime import _nrt_python

from levelscope.runtime.caching import cached_property
from levelscope.runtime.compiling.ahead import cache_folder, compile_ahead
from levelscope.runtime.progress import notify

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HOT = _OPTIONS | {"nopython": True, "_nrt": False}
# These are for closures, inlined source and whole arrays, which a hot kernel has none of.
_IDLE_PASSES = {"inline_closure_likes", "inline_inlinables", "inline_overloads", "nopython_rewrites"}
_PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from levelscope\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)


def allocating_kernel(function: Callable[..., Any]) -> Any:
    return _keep_on_disk(numba.njit(**_OPTIONS)(function), _Cache)


def code_address(kernel: Any, examples: tuple[Any, ...]) -> int:
    """Where the kernel's machine code for arguments like these is, in this process."""
    kinds = tuple(map(numba.typeof, examples))
    kernel.compile(kinds)
    compiled = kernel.overloads[kinds]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


class HotKernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What Python calls. Another kernel that names it gets its inner twin."""

    def __init__(self, function: Callable[..., Any], *, is_scalar: bool) -> None:
        super().__init__(function, targetoptions=_HOT, pipeline_class=_ScalarCompiler if is_scalar else _Compiler)
        _keep_on_disk(self, _HotCache)

    @cached_property
    def inner(self) -> "InnerKernel":
        return InnerKernel(self.py_func, is_inline=False)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.inner if hasattr(self, "_type") else self)


class InnerKernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What only kernels call. It becomes machine code within its outermost caller."""

    def __init__(self, function: Callable[..., Any], *, is_inline: bool) -> None:
        options = _HOT | {"forceinline": is_inline, "no_cpython_wrapper": True}
        super().__init__(function, targetoptions=options, pipeline_class=_InnerCompiler)

    def get_call_template(self, given: Any, named: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, given)), named)


def _widened(kind: Any) -> Any:
    """Numba would compile a kernel again for each constant, and each width of number, that it is called with."""
    if type(kind) in (types.Tuple, types.UniTuple) and any(isinstance(one, types.Literal) for one in kind):
        return types.BaseTuple.from_types([types.unliteral(one) for one in kind])
    if isinstance(kind, types.Integer) and kind != types.uint64:
        return types.int64
    return types.unliteral(kind) if isinstance(kind, types.Boolean) else kind


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    is_scalar = False

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr:  # So that the parts of a tuple that it ignores drop out.
                function.linkage = llvm.Linkage.internal
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.loop_interleaving = not self.is_scalar
        tuning.slp_vectorization = False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


class _InnerLibrary(_Library):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _remembering(typing_context: Any) -> Any:
    """A twin of Numba's context that works out the type of each operation once, where Numba does on every pass."""
    twin, resolve = copy.copy(typing_context), typing_context.resolve_function_type
    remembered = cache(lambda function, arguments: resolve(function, arguments, {}))

    def resolve_once(function: Any, arguments: Any, named: Any) -> Any:
        if named or isinstance(function, types.Dispatcher) or not all(isinstance(one, types.Type) for one in arguments):
            return resolve(function, arguments, named)
        return remembered(function, tuple(arguments))

    twin.resolve_function_type = resolve_once
    return twin


class _QuickCompiler(compiler.Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        self.state.typingctx = _remembering(self.state.typingctx)
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(step, words) for step, words in pipeline.passes if step.name() not in _IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]


class _Compiler(_QuickCompiler):
    is_scalar = False

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.is_scalar = self.is_scalar
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _ScalarCompiler(_Compiler):
    is_scalar = True


class _InnerCompiler(_QuickCompiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        # Numba knows each compiled function by a built-in one of its own, and any will do.
        compiled = super().compile_extra(function)._replace(entry_point=[].copy)
        compiled.target_context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
        return compiled


# The cache on disk


def _keep_on_disk(kernel: Any, kind_of_cache: type) -> Any:
    kernel._cache = _NoCache()
    with suppress(RuntimeError):  # There is no writable cache folder.
        kernel._cache = kind_of_cache(kernel.py_func)
    return kernel


@cache
def _source(file: Path) -> tuple[bytes, list[Path]]:
    """A file's text, and the files of this package that it imports."""
    text = file.read_bytes()
    candidates = []
    for module, names in _IMPORT.findall(text):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        candidates += [path.with_suffix(".py"), *(path / f"{name}.py" for name in re.findall(r"\w+", names.decode()))]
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
        compile_ahead(self._py_func, lambda kernel, kinds: kernel._cache._stored(kinds, kernel.targetctx) is not None)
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
