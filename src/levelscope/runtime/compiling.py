"""Has Numba compile hot kernels in less time than it would by itself, which is what a first run waits for.

Numba optimises each function three times, makes machine code of it, and does all that again within each caller. Here
only the kernel that Python calls is optimised, once, together with all that it calls.
"""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, compiler, registry

from levelscope.runtime.caching import cached_property

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HOT = OPTIONS | {"nopython": True, "_nrt": False}


class HotKernel(registry.CPUDispatcher):  # type: ignore[misc]
    """What Python calls. Another kernel that names it gets its inner twin."""

    def __init__(self, function: Callable[..., Any], *, is_scalar: bool) -> None:
        super().__init__(function, targetoptions=_HOT, pipeline_class=_ScalarCompiler if is_scalar else _Compiler)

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
    return types.int64 if isinstance(kind, types.Integer) and kind.signed else kind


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


class _Compiler(compiler.Compiler):  # type: ignore[misc]
    is_scalar = False

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.is_scalar = self.is_scalar
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _ScalarCompiler(_Compiler):
    is_scalar = True


class _InnerCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _InnerLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        # Numba knows each compiled function by a built-in one of its own, and any will do.
        compiled = super().compile_extra(function)._replace(entry_point=[].copy)
        compiled.target_context.insert_user_function(compiled.entry_point, compiled.fndesc, [compiled.library])
        return compiled
