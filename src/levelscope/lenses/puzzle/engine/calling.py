"""Ways for kernels to call one another that keep anything from being compiled several times over."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import typeof, types
from numba.extending import intrinsic

from levelscope.runtime import kernels

Function = TypeVar("Function", bound=Callable[..., Any])

_addresses: dict[Any, int] = {}


def hot_kernel(function: Function) -> Function:
    return _widening(kernels.scalar_kernel(function))


def inline_kernel(function: Function) -> Function:
    return _widening(kernels.inline_kernel(function))


def _widening(kernel: Function) -> Function:
    """Pass unsigned numbers and truth values as 64 bits too. Numba would compile the kernel again for each type."""
    inner = getattr(kernel, "inner", kernel)
    if usual := getattr(inner, "get_call_template", None):
        vars(inner)["get_call_template"] = lambda given, named: usual(tuple(map(_widened, given)), named)
    return kernel


def _widened(kind: Any) -> Any:
    return types.int64 if isinstance(kind, types.Integer | types.Boolean) else kind


def _chooser(comparison: str) -> Callable[[int, int], int]:
    def typed(_context: Any, one: Any, other: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return builder.select(builder.icmp_signed(comparison, *given), *given)

        return types.int64(types.int64, types.int64), generate

    return cast(Callable[[int, int], int], intrinsic(typed))


# Numba compiles `min` and `max` anew for each mix of types.
smaller, larger = _chooser("<"), _chooser(">")


def address_of(kernel: Any, *examples: Any) -> int:
    """Where the kernel's code is, in this process. It must always be called with arguments of these types."""
    if kernel not in _addresses:
        kinds = tuple(map(typeof, examples))
        kernel.compile(kinds)
        compiled = kernel.overloads[kinds]
        _addresses[kernel] = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _addresses[kernel]


def _call_at(_context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        kind = context.call_conv.get_function_type(types.int64, tuple(arguments))
        values = [builder.extract_value(given[1], index) for index in range(len(arguments))]
        callee = builder.inttoptr(given[0], kind.as_pointer())
        return context.call_conv.call_function(builder, callee, types.int64, tuple(arguments), values)[1]

    return types.int64(address, arguments), generate


# Call the kernel at an address, which gives a whole number. Called by name, it is optimised anew in every caller.
call_at = cast(Callable[[int, tuple[Any, ...]], int], intrinsic(_call_at))
