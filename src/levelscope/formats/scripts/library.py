"""The operators, functions and methods of plain values. With an engine's model, these tables are all a script can call.

Each is found by its `key_of`. One that is given the wrong values raises, and the machine takes that as unknown.
"""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from levelscope.formats.scripts.values import (
    MAX_ITEMS,
    UNKNOWN,
    Basis,
    BudgetError,
    Builtin,
    Instance,
    Transform,
    Vector,
    WholeVector,
)

_NUMBERS = int, float, bool
_GEOMETRY = Vector, WholeVector, Basis, Transform
_PLACEHOLDER = re.compile(r"%[-+0]?\d{0,2}(?:\.\d{1,2})?[sdfxX%]")
_DEEPEST = 4  # Of lists within lists that are compared or written out.
_MOST_WRITTEN = 8  # items of each list


def table_of(functions: dict[str, Builtin]) -> dict[str, Builtin]:
    """Each entry may have several keys, with spaces between."""
    return {key: function for keys, function in functions.items() for key in keys.split()}


def require_size(size: float) -> None:
    if size > MAX_ITEMS:
        raise BudgetError(f"it made something of more than {MAX_ITEMS:,} items")


def wrapped(number: int) -> int:
    return (number + 2**63) % 2**64 - 2**63


def text_of(value: Any, depth: int = 0) -> str:
    if isinstance(value, list | Vector) and depth < _DEEPEST:
        return "[" + ", ".join(text_of(item, depth + 1)[:100] for item in value[:_MOST_WRITTEN]) + "]"
    if value is UNKNOWN:
        raise TypeError
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else "<null>" if value is None else "<object>"


def is_equal(one: Any, other: Any) -> bool:
    """Lists and tables within lists or tables are equal only if they are the same, which bounds the work."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_same, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_same(item, other[key]) for key, item in one.items())
    return _is_same(one, other)


def _is_same(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return one is other or bool(isinstance(left := one or other, Instance) and left.is_freed)
    return bool(one == other) if isinstance(one, (str, *_NUMBERS, *_GEOMETRY)) else one is other


def _position(items: list[Any], wanted: Any) -> int:
    return next((at for at, item in enumerate(items) if _is_same(item, wanted)), -1)


def _formatted(text: str, values: Any) -> str:
    waiting = list(values) if isinstance(values, list) else [values]

    def fill(found: re.Match[str]) -> str:
        if found[0] == "%%":
            return "%"
        value = waiting.pop(0)
        return found[0] % (
            text_of(value)[:1000] if found[0].endswith("s") else float(value) if "f" in found[0] else int(value)
        )

    return _PLACEHOLDER.sub(fill, text)


def _add(one: Any, other: Any) -> Any:
    if isinstance(one, str) or isinstance(other, str):
        return text_of(one) + text_of(other)
    if not isinstance(one, (list, Vector, *_NUMBERS)):
        raise TypeError
    return one + other


def _multiply(one: Any, other: Any) -> Any:
    if (type(one) in _NUMBERS and isinstance(other, (Vector, *_NUMBERS))) or type(one) in _GEOMETRY:
        return one * other
    raise TypeError


def _divide(one: Any, other: Any) -> Any:
    if type(one) is int and type(other) is int:
        return abs(one) // abs(other) * (1 if (one < 0) == (other < 0) else -1)
    if isinstance(one, WholeVector) and type(other) is int:
        return WholeVector(_divide(part, other) for part in one)
    return one / other if other or isinstance(one, Vector) else one * math.inf


def _remainder(one: Any, other: Any) -> Any:
    if isinstance(one, str):
        return _formatted(one, other)
    return one - other * _divide(one, other) if type(one) is type(other) is int else math.fmod(one, other)


def _power(one: Any, other: Any) -> Any:
    return int(math.pow(one, other)) if type(one) is type(other) is int else math.pow(one, other)


def _ordered(compare: Builtin) -> Builtin:
    return lambda one, other: compare(one, other) if isinstance(one, (str, Vector, *_NUMBERS)) else UNKNOWN


def _is_in(item: Any, holder: Any) -> Any:
    if isinstance(holder, Instance):
        return item in holder.fields or item in holder.properties
    return _position(holder, item) >= 0 if isinstance(holder, list) else item in holder


OPERATORS = table_of(
    {
        "+": _add,
        "-": operator.sub,
        "*": _multiply,
        "/": _divide,
        "%": _remainder,
        "**": _power,
        "==": is_equal,
        "!=": lambda one, other: not is_equal(one, other),
        "<": _ordered(operator.lt),
        ">": _ordered(operator.gt),
        "<=": _ordered(operator.le),
        ">=": _ordered(operator.ge),
        "&": operator.and_,
        "|": operator.or_,
        "^": operator.xor,
        "<<": lambda one, other: one << (other & 63),
        ">>": lambda one, other: one >> (other & 63),
        "in": _is_in,
    }
)
# For two floats, these need no checks.
FLOAT_OPERATORS: dict[str, Builtin] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def _each(function: Builtin) -> Builtin:
    """A function of numbers that also works on each component of vectors."""

    def apply(first: Any, *more: Any) -> Any:
        if not isinstance(first, Vector):
            return function(_number(first), *map(_number, more))
        others = [one if isinstance(one, Vector) else [_number(one)] * len(first) for one in more]
        return first.like(map(function, first, *others))

    return apply


def _number(value: Any) -> Any:
    if type(value) not in _NUMBERS:
        raise TypeError
    return value


def _move_toward(start: Any, goal: Any, step: float) -> Any:
    gap = goal - start
    length = gap.length() if isinstance(gap, Vector) else abs(gap)
    return goal * 1.0 if length <= step or not length else start + gap * (step / length)


def _lerp(start: Any, goal: Any, share: float) -> Any:
    return start + (goal - start) * _number(share)


def _range(*bounds: float) -> list[int]:
    numbers = range(*(int(_number(bound)) for bound in bounds))
    require_size(len(numbers))
    return list(numbers)


def _to_int(value: Any) -> int:
    if isinstance(value, str):
        return int(digits[0][:18]) if (digits := re.search(r"-?\d+", value)) else 0
    return int(value)


def vector_of(size: int, *parts: Any) -> Vector:
    parts = parts[0] if len(parts) == 1 else parts
    return Vector(float(_number(part)) for part in (*parts, 0, 0, 0)[:size])


def _rounded(number: float) -> float:
    return math.copysign(math.floor(abs(number) + 0.5), number)


def _joined(separator: str, items: list[Any]) -> str:
    require_size(len(separator) * len(items))
    return separator.join(text_of(item)[:1000] for item in items[:1000])


def _replaced(text: str, old: str, new: str) -> str:
    require_size(text.count(old) * len(new))
    return text.replace(old, new)


def _filled_in(text: str, values: Any) -> str:
    for name, value in list(values.items() if isinstance(values, dict) else enumerate(values))[:20]:
        text = _replaced(text, f"{{{text_of(name)}}}", text_of(value))
    return text


def _resize(items: list[Any], size: int) -> None:
    require_size(size)
    items[:] = items[:size] + [None] * (size - len(items))


def _erase(items: list[Any], wanted: Any) -> bool:
    if (at := _position(items, wanted)) >= 0:
        del items[at]
    return at >= 0


def _sort_key(item: Any) -> Any:
    return item if isinstance(item, str) else _number(item)


FUNCTIONS: dict[str, Builtin] = table_of(
    {
        "abs absf absi": _each(abs),
        "sign signf signi": _each(lambda number: type(number)((number > 0) - (number < 0))),
        "min minf mini": _each(min),
        "max maxf maxi": _each(max),
        "clamp clampf clampi": _each(lambda number, low, high: min(max(number, low), high)),
        "clamp01": _each(lambda number: min(max(number, 0.0), 1.0)),
        "floor floorf": _each(lambda number: float(math.floor(number))),
        "floori floortoint": _each(math.floor),
        "ceil ceilf ceiling": _each(lambda number: float(math.ceil(number))),
        "ceili ceiltoint": _each(math.ceil),
        "round roundf": _each(_rounded),
        "roundi roundtoint": _each(lambda number: int(_rounded(number))),
        "snapped snappedf": _each(lambda number, step: _rounded(number / step) * step),
        "sqrt": math.sqrt,
        "pow": math.pow,
        "exp": math.exp,
        "log": math.log,
        "fmod": math.fmod,
        "sin": math.sin,
        "cos": math.cos,
        "tan": math.tan,
        "asin": math.asin,
        "acos": math.acos,
        "atan": math.atan,
        "atan2": math.atan2,
        "degtorad": math.radians,
        "radtodeg": math.degrees,
        "posmod fposmod repeat": _each(operator.mod),
        "wrap wrapf wrapi": _each(lambda number, low, high: low + (number - low) % (high - low)),
        "pingpong": _each(lambda number, length: length - abs(number % (2 * length) - length)),
        "lerp lerpf slerp": _lerp,
        "lerpangle": lambda start, goal, share: start + math.remainder(goal - start, math.tau) * _number(share),
        "inverselerp": _each(lambda low, high, number: (number - low) / (high - low)),
        "remap": _each(lambda number, low, high, start, goal: _lerp(start, goal, (number - low) / (high - low))),
        "movetoward movetowards": _move_toward,
        "iszeroapprox": lambda value: (value.length() if isinstance(value, Vector) else abs(value)) < 1e-5,
        "isequalapprox approximately": lambda one, other: FUNCTIONS["iszeroapprox"](one - other),
        "int toint parse": _to_int,
        "float tofloat": float,
        "bool": bool,
        "str string stringname nodepath tostring": lambda *values: _joined("", list(values)),
        "sizedarray": lambda size, kind: [empty_of(kind.lower()) for _ in _range(size)],
        "isnullorempty": operator.not_,
        "len": len,
        "range": _range,
        "vector2": lambda *parts: vector_of(2, *parts),
        "vector3": lambda *parts: vector_of(3, *parts),
        "vector2i": lambda *parts: WholeVector(map(int, vector_of(2, *parts))),
        "vector3i": lambda *parts: WholeVector(map(int, vector_of(3, *parts))),
        "basis": lambda axis=None, angle=0.0: Basis().rotated(axis, angle) if axis else Basis(),
        "isinstancevalid": lambda value: isinstance(value, Instance) and not value.is_freed,
    }
)

_VECTOR_METHODS = FUNCTIONS | table_of(
    {
        "length magnitude": Vector.length,
        "lengthsquared sqrmagnitude": lambda own: own.dot(own),
        "normalized": Vector.normalized,
        "dot": Vector.dot,
        "cross": Vector.cross,
        "rotated": Vector.rotated,
        "distanceto distance": lambda own, other: (other - own).length(),
        "distancesquaredto": lambda own, other: (other - own).length() ** 2,
        "directionto": lambda own, other: (other - own).normalized(),
        "limitlength clampmagnitude": lambda own, most=1.0: own if own.length() <= most else own.normalized() * most,
        "angle": lambda own: math.atan2(own[1], own[0]),
        "angletopoint": lambda own, other: math.atan2(other[1] - own[1], other[0] - own[0]),
        "angleto": lambda own, other: math.acos(min(own.normalized().dot(other.normalized()), 1)),
        "slide": lambda own, normal: own - normal * own.dot(normal),
        "bounce": lambda own, normal: own - normal * (2 * own.dot(normal)),
    }
)
_SIZES = table_of({"size length count": len, "isempty": operator.not_})
_LIST_METHODS = _SIZES | table_of(
    {
        "append pushback add push enqueue": list.append,
        "pushfront": lambda own, item: own.insert(0, item),
        "insert": list.insert,
        "appendarray addrange": lambda own, more: own.extend(list(more)),
        "clear": list.clear,
        "assign": lambda own, items: own.__setitem__(slice(None), list(items)),
        "popback pop": lambda own: own.pop() if own else None,
        "popfront dequeue": lambda own: own.pop(0) if own else None,
        "popat removeat": list.pop,
        "erase remove": _erase,
        "resize": _resize,
        "reverse": list.reverse,
        "has contains": lambda own, item: _position(own, item) >= 0,
        "find indexof": _position,
        "front first": lambda own: own[0] if own else None,
        "back last": lambda own: own[-1] if own else None,
        "duplicate tolist toarray": lambda own, _is_deep=False: own.copy(),
        "slice": lambda own, start, stop=None: own[start:stop],
        "sort": lambda own: own.sort(key=_sort_key),
        "min": lambda own: min(own, key=_sort_key),
        "max": lambda own: max(own, key=_sort_key),
    }
)
_TABLE_METHODS = _SIZES | table_of(
    {
        "has containskey": operator.contains,
        "get getvalueordefault": dict.get,
        "add set": operator.setitem,
        "keys": list,
        "values": lambda own: list(own.values()),
        "clear": dict.clear,
        "erase remove": lambda own, key: own.pop(key, None) is not None,
        "duplicate": lambda own, _is_deep=False: own.copy(),
        "findkey": lambda own, wanted: next((key for key, item in own.items() if _is_same(item, wanted)), None),
    }
)
_STRING_METHODS = _SIZES | table_of(
    {
        "toint": _to_int,
        "tofloat": float,
        "tostring": str,
        "tolower": str.lower,
        "toupper": str.upper,
        "capitalize": str.title,
        "stripedges trim": str.strip,
        "contains": operator.contains,
        "find indexof": str.find,
        "beginswith startswith": str.startswith,
        "endswith": str.endswith,
        "equals": operator.eq,
        "trimprefix": str.removeprefix,
        "trimsuffix": str.removesuffix,
        "replace": _replaced,
        "format": _filled_in,
        "split": lambda own, separator=" ", *_: own.split(separator),
        "join": _joined,
        "getslice": lambda own, separator, number: own.split(separator)[number],
        "substr substring": lambda own, start, count=-1: own[start:] if count < 0 else own[start : start + count],
        "left": lambda own, count: own[:count],
        "right": lambda own, count: own[-count:],
        "padzeros": lambda own, count: own.zfill(min(count, 100)),
        "isvalidint": lambda own: own.lstrip("-").isdecimal(),
        "getfile": lambda own: own.rpartition("/")[2],
        "getbasedir": lambda own: own.rpartition("/")[0],
        "getbasename": lambda own: own.rpartition(".")[0] or own,
        "pathjoin": lambda own, more: f"{own}/{text_of(more)}",
    }
)
_BASIS_METHODS = table_of(
    {
        "rotated": Basis.rotated,
        "inverse": Basis.inverse,
        "orthonormalized": lambda own: Basis(*map(Vector.normalized, own)),
    }
)
METHODS: dict[type, dict[str, Builtin]] = {
    Vector: _VECTOR_METHODS,
    WholeVector: _VECTOR_METHODS,
    list: _LIST_METHODS,
    dict: _TABLE_METHODS,
    str: _STRING_METHODS,
    Basis: _BASIS_METHODS,
    int: FUNCTIONS,
    float: FUNCTIONS,
    bool: FUNCTIONS,
}
# C# reads these without brackets.
READ_AS_PROPERTIES = {"count", "length", "keys", "values", "magnitude", "sqrmagnitude", "normalized"}
COMPONENTS: dict[type, tuple[str, ...]] = {
    Vector: ("x", "y", "z"),
    WholeVector: ("x", "y", "z"),
    Basis: ("x", "y", "z"),
    Transform: ("basis", "origin"),
}
CONSTANTS = {"pi": math.pi, "tau": math.tau, "inf": math.inf, "infinity": math.inf}

_CONVERSIONS: dict[str, Callable[[Any], Any]] = table_of({"int long": _to_int, "float double": float})
_EMPTY: dict[str, Builtin] = table_of(
    {
        "int long": int,
        "float double": float,
        "bool": bool,
        "string stringname nodepath": str,
        "dictionary": dict,
        "array list hashset queue stack packedstringarray packedint32array packedvector2array": list,
    }
) | {name: FUNCTIONS[name] for name in ("vector2", "vector3", "vector2i", "vector3i", "basis")}


def converted(value: Any, type_key: str) -> Any:
    """As a variable of this type stores it. That an integer drops its fraction can change a game's physics."""
    if type(value) in (int, float) and type_key in _CONVERSIONS and math.isfinite(value):
        return _CONVERSIONS[type_key](value)
    return (
        FUNCTIONS[type_key](value)
        if isinstance(value, Vector) and type_key.startswith("vector") and type_key in _EMPTY
        else value
    )


def empty_of(type_key: str) -> Any:
    return _EMPTY[type_key]() if type_key in _EMPTY else None
