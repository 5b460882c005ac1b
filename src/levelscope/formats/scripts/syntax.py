"""The one form into which each language's scripts are read.

An expression is a tuple that begins with its kind:

    ("value", constant)            ("name", name)                 ("member", holder, name)
    ("index", holder, key)         ("call", callee, arguments)    ("parent", method's name, arguments)
    ("unary", sign, operand)       ("binary", sign, left, right)  ("and" or "or", left, right)
    ("choice", test, yes, no)      ("list", items)                ("table", [(key, value)])
    ("lambda", Function)           ("await", signal)              ("is" or "as", operand, type's name)
    ("assign", target, value)      ("new", type's name, arguments)

A statement is a tuple of its line, its kind and its parts:

    "do", expression               "var", name, type's name, expression or None       "return", expression or None
    "if", test, body, other body   "while", test, body, statements for each next round
    "for", name, items, body       "block", body that a break leaves                  "break"          "continue"
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

Expression: TypeAlias = tuple[Any, ...]
Statement: TypeAlias = tuple[Any, ...]

MAX_LETTERS = 300_000  # in a script
INFERRED = ":="  # In place of a type's name: a variable keeps the type of its first value.
SELF: Expression = ("name", "self")


class UnreadScriptError(Exception):
    """A script does not parse, or is too long."""


class Parameter(NamedTuple):
    name: str
    type: str = ""
    default: Expression | None = None


@dataclass(eq=False)
class Function:
    name: str
    parameters: list[Parameter]
    body: list[Statement]
    file: str
    returns: str = ""
    code: Any = None  # The evaluator keeps its compiled form here.


@dataclass(eq=False)
class Variable:
    """A member of a class. Constants and enums are static variables."""

    name: str
    type: str = ""
    value: Expression | None = None
    is_static: bool = False
    is_late: bool = False  # It gets its value only when its node is ready.
    getter: Function | None = None
    setter: Function | None = None


@dataclass(eq=False)
class Class:
    name: str
    file: str
    base: str = ""  # A class's name, or a script's path.
    interfaces: list[str] = field(default_factory=list)
    type_parameter: str = ""  # The T of a generic class.
    variables: dict[str, Variable] = field(default_factory=dict)
    functions: dict[str, list[Function]] = field(default_factory=dict)  # A name may be overloaded.
    signals: set[str] = field(default_factory=set)
    inner: dict[str, "Class"] = field(default_factory=dict)

    def add(self, function: Function) -> None:
        self.functions.setdefault(function.name, []).append(function)


def value(constant: Any) -> Expression:
    return "value", constant


def call(name: str, *arguments: Expression) -> Expression:
    return "call", ("name", name), list(arguments)


def enumerated(members: list[tuple[str, Expression | None]]) -> list[tuple[str, Expression]]:
    """The values of an enum's members. One with none is one more than the member before it."""
    values, last, after = [], value(0), 0
    for name, given in members:
        last, after = (given, 0) if given else (last, after)
        values.append((name, ("binary", "+", last, value(after))))
        after += 1
    return values
