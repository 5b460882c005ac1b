"""Turns a Function into a list of steps, each a closure that takes a Frame and gives the number of the next step.

So a call that waits is only its Frame, which a Snapshot can keep. No script's text ever becomes Python.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from levelscope.formats.scripts.library import FLOAT_OPERATORS, converted, empty_of
from levelscope.formats.scripts.syntax import INFERRED, Expression, Function, Statement
from levelscope.formats.scripts.values import UNKNOWN, Bound, Instance, Mutable, key_of

RETURNED, WAITING = -1, -2  # In place of the next step.


class Frame(Mutable):
    """One call. `machine` and `script` are a Machine and a Script, and `own` is the object that it is a method of."""

    def __init__(self, machine: Any, script: Any, function: Function, own: Any, names: dict[str, Any]):
        self.machine, self.script, self.function, self.own, self.names = machine, script, function, own, names
        self.step = 0
        self.result: Any = None
        self.task: Instance | None = None  # What its caller holds while it waits.

    @property
    def place(self) -> str:
        return f"{self.function.file}:{self.function.code.lines[self.step]}"


Value: TypeAlias = Callable[[Frame], Any]
Store: TypeAlias = Callable[[Frame, Any], None]


class Code(NamedTuple):
    steps: list[Value]
    lines: list[int]
    parameters: list[tuple[str, str, Value | None]]  # The name, the key of the type and the default of each.


@lru_cache(2**12)
def type_key(name: str) -> str:
    """`Array[int]` and `System.Array<int>` are both `array`."""
    return "array" if name.endswith("[]") else key_of(re.split(r"[<\[?]", name)[0].rpartition(".")[2])


def code_of(function: Function, captured: frozenset[str] = frozenset()) -> Code:
    if function.code is None:
        function.code = _Compiler(function, captured).code()
    code: Code = function.code
    return code


class _Compiler:
    def __init__(self, function: Function, captured: frozenset[str]) -> None:
        self._function, self._line = function, function.body[0][0] if function.body else 0
        self._types = dict.fromkeys(captured, "") | {one.name: type_key(one.type) for one in function.parameters}
        self._steps: list[Value] = []
        self._lines: list[int] = []
        # For each loop around this statement, cells for the steps that `break` and `continue` go to.
        self._loops: list[tuple[list[int], list[int]]] = []

    def code(self) -> Code:
        parameters = [
            (name, type_key(kind), default and self._value(default))
            for name, kind, default in self._function.parameters
        ]
        self._body(self._function.body)
        self._add(lambda _frame: RETURNED)
        return Code(self._steps, self._lines, parameters)  # type: ignore[arg-type]

    def _add(self, step: Value) -> None:
        self._steps.append(step)
        self._lines.append(self._line)

    def _do(self, action: Value) -> None:
        onward = len(self._steps) + 1

        def step(frame: Frame) -> int:
            action(frame)
            return onward

        self._add(step)

    def _go_unless(self, test: Value, goal: list[int]) -> None:
        onward = len(self._steps) + 1
        self._add(lambda frame: onward if test(frame) else goal[0])

    def _go(self, goal: list[int]) -> None:
        self._add(lambda _frame: goal[0])

    def _land(self, goal: list[int]) -> None:
        goal.append(len(self._steps))

    def _body(self, statements: list[Statement]) -> None:
        outer = self._types.copy()
        for self._line, *parts in statements:
            self._statement(parts)
        self._types = outer

    def _statement(self, parts: list[Any]) -> None:
        end: list[int] = []
        match parts:
            case "do", expression:
                self._do(self._value(expression))
            case "var", name, kind, expression:
                key = _literal_type(expression) if kind == INFERRED else type_key(kind)
                value = self._value(expression) if expression else lambda _frame: empty_of(key)
                self._types[name] = key
                store = self._store(("name", name))
                self._do(lambda frame: store(frame, value(frame)))
            case "return", expression:
                result, returns = self._value(expression or ("value", None)), type_key(self._function.returns)

                def finish(frame: Frame) -> int:
                    frame.result = converted(result(frame), returns)
                    return RETURNED

                self._add(finish)
            case "if", test, body, other:
                otherwise: list[int] = []
                self._go_unless(self._test(test), otherwise)
                self._body(body)
                if other:
                    self._go(end)
                self._land(otherwise)
                self._body(other)
            case "while", test, body, each_round:
                top = [len(self._steps)]
                self._go_unless(self._test(test), end)
                self._loop(body, each_round, top, end)
            case "for", name, items, body:
                self._for(name, self._value(items), body, end)
            case "block", body:
                self._loops.append((end, self._loops[-1][1] if self._loops else end))
                self._body(body)
                self._loops.pop()
            case [word] if self._loops:
                self._go(self._loops[-1][word == "continue"])
        self._land(end)

    def _loop(self, body: list[Statement], each_round: list[Statement], top: list[int], end: list[int]) -> None:
        again: list[int] = []
        self._loops.append((end, again))
        self._body(body)
        self._land(again)
        self._body(each_round)
        self._loops.pop()
        self._go(top)

    def _for(self, name: str, items: Value, body: list[Statement], end: list[int]) -> None:
        left = f"items {len(self._steps)}"
        self._do(lambda frame: frame.names.update({left: frame.machine.items_of(items(frame))[::-1]}))
        top, self._types[name] = [len(self._steps)], ""
        self._go_unless(lambda frame: frame.names[left], end)
        self._do(lambda frame: frame.names.update({name: frame.names[left].pop()}))
        self._loop(body, [], top, end)

    def _test(self, expression: Expression) -> Value:
        value = self._value(expression)
        return lambda frame: one if type(one := value(frame)) is bool else frame.machine.is_true(one)

    def _value(self, expression: Expression) -> Value:
        match expression:
            case "value", constant:
                return lambda _frame: constant
            case "name", "self":
                return lambda frame: frame.own
            case "name", name if name in self._types:
                return lambda frame: frame.names.get(name)
            case "name", name:
                return lambda frame: frame.machine.named(frame, name)
            case "member", inner, name:
                holder = self._value(inner)
                return lambda frame: frame.machine.member(holder(frame), name)
            case "index", inner, given:
                holder, key = self._value(inner), self._value(given)
                return lambda frame: frame.machine.item(holder(frame), key(frame))
            case "call", callee, given:
                return self._call(callee, given)
            case "parent", name, given:
                arguments = self._value(("list", given))
                return lambda frame: frame.machine.call_parent(frame, name or frame.function.name, arguments(frame))
            case "new", name, given:
                arguments = self._value(("list", given))
                return lambda frame: frame.machine.construct(frame, name, arguments(frame))
            case "unary", "not", inner:
                operand = self._value(inner)
                return lambda frame: one if (one := operand(frame)) is UNKNOWN else not frame.machine.is_true(one)
            case "unary", sign, inner:
                return self._value(("binary", "*" if sign == "-" else "^", inner, ("value", -1)))
            case "binary", sign, left, right:
                return self._binary(sign, self._value(left), self._value(right))
            case "and" | "or" as word, left, right:
                first, second = self._test(left), self._test(right)
                if word == "and":
                    return lambda frame: first(frame) and second(frame)
                return lambda frame: first(frame) or second(frame)
            case "choice", test, yes, no:
                is_so, first, second = self._test(test), self._value(yes), self._value(no)
                return lambda frame: first(frame) if is_so(frame) else second(frame)
            case "list", given:
                items = list(map(self._value, given))
                return lambda frame: [item(frame) for item in items]
            case "table", given:
                pairs = self._value(("list", [("list", pair) for pair in given]))
                return lambda frame: frame.machine.safely(dict, pairs(frame))
            case "lambda", function:
                code_of(function, frozenset(self._types))
                return lambda frame: Bound(frame.own, function, (), [frame.script, frame.names.copy()])
            case "await", inner:
                return self._await(self._value(inner))
            case "is", inner, name:
                operand = self._value(inner)
                return lambda frame: frame.machine.is_a(operand(frame), name)
            case "as", inner, name:
                operand = self._value(inner)
                return lambda frame: frame.machine.cast(operand(frame), name)
            case "assign", target, given:
                value, store = self._value(given), self._store(target)

                def assign(frame: Frame) -> Any:
                    store(frame, one := value(frame))
                    return one

                return assign
        return lambda _frame: UNKNOWN

    def _binary(self, sign: str, left: Value, right: Value) -> Value:
        quick = FLOAT_OPERATORS.get(sign)

        def apply(frame: Frame) -> Any:
            one, other = left(frame), right(frame)
            if quick and type(one) is float and type(other) in (float, int):
                return quick(one, other)
            return frame.machine.operate(sign, one, other)

        return apply

    def _call(self, callee: Expression, given: list[Expression]) -> Value:
        arguments = self._value(("list", given))
        match callee:
            case "name", name if name not in self._types:
                return lambda frame: frame.machine.call_named(frame, name, arguments(frame))
            case "member", inner, name:
                holder = self._value(inner)
                return lambda frame: frame.machine.call_method(holder(frame), name, arguments(frame))
        function = self._value(callee)
        return lambda frame: frame.machine.call(function(frame), arguments(frame))

    def _await(self, signal: Value) -> Value:
        """The wait is a step of its own, before the statement that has it."""
        name, onward = f"awaited {len(self._steps)}", len(self._steps) + 1

        def wait(frame: Frame) -> int:
            frame.result = one = signal(frame)
            return WAITING if frame.machine.suspend(frame, one) else onward

        self._add(wait)
        self._do(lambda frame: frame.names.update({name: frame.result}))
        return lambda frame: frame.names.get(name)

    def _store(self, target: Expression) -> Store:
        match target:
            case "name", name if name in self._types:
                key = self._types[name]
                return lambda frame, value: frame.names.__setitem__(name, converted(value, key) if key else value)
            case "name", name:
                return lambda frame, value: frame.machine.set_named(frame, name, value)
            case "member" | "index" as kind, inner, given:
                holder, back = self._value(inner), self._store(inner)
                which = self._value(given if kind == "index" else ("value", given))

                def store(frame: Frame, value: Any) -> None:
                    """A vector is copied, so the whole of it is written back."""
                    if (copy := frame.machine.set_item(holder(frame), which(frame), value)) is not None:
                        back(frame, copy)

                return store
        return lambda _frame, _value: None


def _literal_type(expression: Expression) -> str:
    return type(expression[1]).__name__ if expression[0] == "value" else ""
