"""Runs scripts within budgets. An engine's model is a subclass, which gives its objects their members.

A script's names are only ever keys of our own tables. None becomes a Python attribute, a path or a command.
"""

from collections.abc import Callable
from typing import Any

from levelscope.formats.scripts import library
from levelscope.formats.scripts.evaluator import RETURNED, WAITING, Frame, code_of, type_key
from levelscope.formats.scripts.syntax import INFERRED, Class, Function, Variable
from levelscope.formats.scripts.values import (
    ABSENT,
    UNKNOWN,
    Bound,
    BudgetError,
    Builtin,
    Instance,
    Listener,
    Mutable,
    Signal,
    TypeName,
    Vector,
    key_of,
)

MAX_STEPS = 400_000  # Between two calls of `refuel`.
MAX_DEPTH = 48
_MISUSE = ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError
_ITEMS_IN_A_STEP = 4
_FINISHED = "completed"  # The signal of a call that waited.
_PLAIN_TYPES: dict[str, type] = {
    "int": int,
    "float": float,
    "bool": bool,
    "string": str,
    "array": list,
    "dictionary": dict,
}
_PLAIN_TYPES |= {"vector2": Vector, "vector3": Vector}


class Script(Mutable):
    """A Class with all that it inherits, in one run of a game."""

    def __init__(self, source: Class, parent: "Script | None", outer: "Script | None" = None) -> None:
        self.source, self.parent, self.outer = source, parent, outer
        self.kind: str = parent.kind if parent else source.base
        self.lineage: tuple[Script, ...] = (*parent.lineage, self) if parent else (self,)
        self.statics: dict[str, Any] = {}
        self.type_argument = ""  # Of a generic base class. It is taken to be the class that is built on it.
        self._tables = _Tables(self)

    @property
    def variables(self) -> dict[str, tuple[Variable, "Script"]]:
        return self._tables.variables

    @property
    def functions(self) -> dict[str, tuple[list[Function], "Script"]]:
        """By name, and also by key, as the engine calls `_ready` whichever way it is spelt."""
        return self._tables.functions

    @property
    def signals(self) -> set[str]:
        return self._tables.signals


class _Tables:
    """These never change, so they stay out of snapshots."""

    def __init__(self, script: Script) -> None:
        lineage = script.lineage
        self.variables = {name: (one, at) for at in lineage for name, one in at.source.variables.items()}
        functions = {name: (some, at) for at in lineage for name, some in at.source.functions.items()}
        self.functions = {key_of(name): one for name, one in functions.items() if name[0] == "_"} | functions
        self.signals = {name for at in lineage for name in at.source.signals}


class Fuel:
    """The steps that are left, now and in all. Restoring a snapshot does not give them back."""

    def __init__(self, total: int) -> None:
        self.left, self._reserve = 0, total

    @property
    def is_spent(self) -> bool:
        return self._reserve <= 0

    def refill(self) -> None:
        self._reserve += max(self.left, 0)
        self.left = min(MAX_STEPS, self._reserve)
        self._reserve -= self.left

    def burn(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise BudgetError("its scripts take too many steps")


class Machine(Mutable):
    def __init__(self, total_steps: int) -> None:
        self.fuel = Fuel(total_steps)
        self.fuel.refill()
        self.frame: Frame | None = None
        self.guess = False  # Which way a branch on an unknown goes.
        self.guessed: dict[str, None] = {}  # The places of such branches.
        self.ran: dict[str, str] = {}  # The functions that ran and the signals that were sent, each with a place.
        self.woken: dict[Instance, None] = {}  # The objects whose functions ran.
        self._scripts: dict[Class, Script] = {}
        self._depth, self._luck = 0, 1

    # What an engine's model gives

    def class_named(self, name: str, near: Class | None = None) -> Class | None:
        return None

    def global_named(self, name: str) -> Any:
        return TypeName(name)

    def property_of(self, holder: Instance, key: str) -> Any:
        return holder.properties.get(key, ABSENT)

    def set_property(self, holder: Instance, key: str, value: Any) -> None:
        holder.properties[key] = value

    def method_of(self, holder: Any, key: str) -> Builtin | None:
        """A function of the machine, the holder and the arguments. With no holder, it is a global function."""
        return None

    def constant_of(self, kind: str, key: str) -> Any:
        return UNKNOWN

    def new(self, kind: str) -> Instance:
        return Instance(kind)

    def is_kind(self, kind: str, ancestor: str) -> bool:
        return kind == ancestor

    def signal_to_await(self, value: Any) -> Signal | None:
        """For what is neither a signal nor a call that waits."""
        return None

    # Scripts and objects

    @property
    def place(self) -> str:
        return self.frame.place if self.frame else ""

    def random(self) -> float:
        self._luck = (self._luck * 6364136223846793005 + 1442695040888963407) % 2**64
        self.ran.setdefault("random", self.place)
        return (self._luck >> 11) / 2**53

    def script_of(self, source: Class, outer: Script | None = None, depth: int = 0) -> Script:
        if source not in self._scripts:
            base = (outer and outer.source.inner.get(source.base)) or self.class_named(source.base, source)
            parent = self.script_of(base, outer, depth + 1) if base and depth < MAX_DEPTH else None
            if parent and parent.source.type_parameter:  # Each Singleton<T> has static variables of its own.
                parent = Script(parent.source, parent.parent, parent.outer)
                parent.type_argument = source.name
            self._scripts[source] = Script(source, parent, outer)
        return self._scripts[source]

    def attach(self, holder: Instance, script: Script, arguments: list[Any] | None = None) -> Instance:
        holder.script = script
        variables = [one for one, _ in script.variables.values() if not one.is_static]
        holder.fields = {one.name: library.empty_of(type_key(one.type)) for one in variables}
        self.initialise(holder, is_late=False)
        self.send(holder, "_init", *arguments or ())
        return holder

    def initialise(self, holder: Instance, *, is_late: bool) -> None:
        for name, (variable, script) in holder.script.variables.items() if holder.script else ():
            if variable.is_late == is_late and not variable.is_static:
                holder.fields[name] = self._first_value(variable, script, holder)

    def _first_value(self, variable: Variable, script: Script, own: Any) -> Any:
        if variable.value is None:
            is_enum = self._is_enum(script, variable.type)
            return 0 if is_enum else library.empty_of(type_key(variable.type))
        key = f"={variable.name}"
        if key not in script.source.functions:
            body = [(0, "return", variable.value)]
            script.source.add(Function(key, [], body, script.source.file, variable.type))
        return self._run(script.source.functions[key][0], script, own, [])

    def _is_enum(self, script: Script, name: str) -> bool:
        outer, _, inner = name.rpartition(".")
        source = self.class_named(outer or inner) if name[:1].isupper() else None
        home = self.script_of(source) if source else script
        found = home if source and not outer else self._static(home, inner)
        return isinstance(found, dict) or (isinstance(found, Script) and found.kind == "enum")

    def construct(self, frame: Frame, name: str, arguments: list[Any]) -> Any:
        if isinstance(script := self.named(frame, name.partition("<")[0]), Script):
            return self.call_method(script, "new", arguments)
        if (key := type_key(name)) in library.FUNCTIONS:
            return self.safely(library.FUNCTIONS[key], *arguments)
        if method := self.method_of(None, key):
            return self.safely(method, self, None, *arguments)
        return self.new(name) if (empty := library.empty_of(key)) is None else empty

    def _static(self, script: Script | None, name: str) -> Any:
        while script:
            variable, home = script.variables.get(name, (None, script))
            if variable and variable.is_static:
                if variable.getter:
                    return self._run(variable.getter, home, home, [])
                if name not in home.statics:
                    home.statics[name] = UNKNOWN  # In case it names itself.
                    home.statics[name] = self._first_value(variable, home, home)
                return home.statics[name]
            for home in script.lineage:
                if name in home.source.inner:
                    return self.script_of(home.source.inner[name], home)
            script = script.outer
        return ABSENT

    # Reading and writing

    def named(self, frame: Frame, name: str) -> Any:
        if (found := self._member(frame.own, name)) is not ABSENT:
            return found
        if name.isupper() and key_of(name) in library.CONSTANTS:
            return library.CONSTANTS[key_of(name)]
        if isinstance(found := self.global_named(name), TypeName) and (source := self.class_named(name)):
            return self.script_of(source)
        return found

    def member(self, holder: Any, name: str) -> Any:
        return UNKNOWN if (found := self._member(holder, name)) is ABSENT else found

    def _member(self, holder: Any, name: str) -> Any:
        if isinstance(holder, Instance):
            if script := holder.script:
                if name in holder.fields:
                    variable, home = script.variables[name]
                    if variable.getter and not self._is_within(variable):
                        return self._run(variable.getter, home, holder, [])
                    return holder.fields[name]
                if name in script.signals:
                    return Signal(holder, key_of(name))
                if name in script.functions:
                    return Bound(holder, name)
                if (found := self._static(script, name)) is not ABSENT:
                    return found
            found = self.safely(self.property_of, holder, key := key_of(name))
            return (
                Bound(holder, name) if found is ABSENT and name[0].islower() and self.method_of(holder, key) else found
            )
        kind, key = type(holder), key_of(name)
        if key in library.COMPONENTS.get(kind, ()):
            return self.item(holder, library.COMPONENTS[kind].index(key))
        if kind is dict and name in holder:
            return holder[name]
        if kind is Script:
            if name in holder.signals:
                return Signal(holder.statics.setdefault("signals", Instance("")), key)
            return Bound(holder, name) if name in holder.functions else self._static(holder, name)
        if kind is TypeName:
            return library.CONSTANTS.get(key) or self.constant_of(holder.name, key)
        return self.call_method(holder, name, []) if key in library.READ_AS_PROPERTIES else ABSENT

    def _is_within(self, variable: Variable) -> bool:
        """A getter or a setter reaches its own variable directly, and so does a function that it hands over to."""
        if self.frame is None:
            return False
        own = (one for one in (variable.getter, variable.setter) if one)
        return any(one is self.frame.function or one.name == self.frame.function.name for one in own)

    def item(self, holder: Any, key: Any) -> Any:
        if isinstance(key, str) and not isinstance(holder, dict):
            return self.member(holder, key)
        if type(holder) not in library.METHODS and type(holder) not in library.COMPONENTS:
            return UNKNOWN
        return self.safely(lambda: holder[int(key) if isinstance(holder, list) else key])

    def set_named(self, frame: Frame, name: str, value: Any) -> None:
        self.set_item(frame.own, name, value)

    def set_item(self, holder: Any, key: Any, value: Any) -> Any:
        """Gives the changed copy of a holder that cannot itself be changed, and otherwise None."""
        if parts := library.COMPONENTS.get(type(holder)):
            return self.safely(_with_component, holder, parts, key, value)
        if isinstance(holder, Instance | Script) and isinstance(key, str):
            self._set_member(holder, key, value)
        elif isinstance(holder, list | dict):
            self.safely(holder.__setitem__, key, value)
            library.require_size(len(holder))
        return None

    def _set_member(self, holder: Instance | Script, name: str, value: Any) -> None:
        script = holder if isinstance(holder, Script) else holder.script
        if isinstance(value, Signal) and value == self._member(holder, name):  # It was added to, which connects.
            return
        if script and name in script.variables:
            variable, home = script.variables[name]
            values = home.statics if variable.is_static or isinstance(holder, Script) else holder.fields
            kind = type(values.get(name)).__name__ if variable.type == INFERRED else type_key(variable.type)
            value = library.converted(value, kind)
            if variable.setter and not self._is_within(variable):
                self._run(variable.setter, home, holder, [value])
            else:
                values[name] = value
        elif isinstance(holder, Instance):
            self.safely(self.set_property, holder, key_of(name), value)
            library.require_size(len(holder.properties))

    # Operators

    def safely(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of our own functions with a script's values, and charge for their size."""
        try:
            result = function(*arguments)
        except _MISUSE:
            return UNKNOWN
        except RecursionError as error:
            raise BudgetError("its scripts nest too deep") from error
        finally:
            for one in arguments:
                if type(one) in (list, dict, str) and len(one) > _ITEMS_IN_A_STEP:
                    library.require_size(len(one))
                    self.fuel.burn(len(one) // _ITEMS_IN_A_STEP if type(one) is not str else len(one) // 64)
        if type(result) in (list, dict, str) and len(result) > 64:
            library.require_size(len(result))
            self.fuel.burn(len(result) // 16 if type(result) is str else len(result))  # This bounds memory too.
        return library.wrapped(result) if type(result) is int else result

    def operate(self, sign: str, one: Any, other: Any) -> Any:
        if isinstance(one, Signal) and sign in ("+", "-"):
            self.connect(one, other) if sign == "+" else self.disconnect(one, other)
            return one
        if one is UNKNOWN or other is UNKNOWN:
            # What is not modelled is most often there, so a test for null has an answer.
            return sign == "!=" if sign in ("==", "!=") and (one is None or other is None) else UNKNOWN
        return self.safely(library.OPERATORS.get(sign, _unknown), one, other)

    def is_true(self, value: Any) -> bool:
        if value is UNKNOWN or type(value) is TypeName:
            self.guessed[self.place] = None
            return self.guess
        return not value.is_freed if isinstance(value, Instance) else bool(value)

    def items_of(self, value: Any) -> list[Any]:
        if type(value) in (int, float):
            value = self.safely(library.FUNCTIONS["range"], value)
        if value is UNKNOWN:
            self.guessed[self.place] = None
        items: list[Any] = self.safely(list, value) if isinstance(value, list | dict | str) else []
        return items

    def is_a(self, value: Any, name: str) -> Any:
        if not isinstance(value, Instance):
            return value if value is UNKNOWN else isinstance(value, _PLAIN_TYPES.get(type_key(name), ()))
        name = name.rpartition(".")[2]
        if self.frame and name == self.frame.script.source.type_parameter:
            name = self.frame.script.type_argument
        sources = [script.source for script in value.script.lineage] if value.script else []
        names = [one for source in sources for one in (source.name, source.base, *source.interfaces)]
        constant = self._static(self.frame.script, name) if self.frame else None
        return (
            name in names or self.is_kind(value.kind, name) or bool(value.script and constant in value.script.lineage)
        )

    def cast(self, value: Any, name: str) -> Any:
        if isinstance(value, Instance):
            return value if self.is_a(value, name) else None
        return library.converted(value, type_key(name))

    # Calls

    def call_named(self, frame: Frame, name: str, arguments: list[Any]) -> Any:
        own, key = frame.own, key_of(name)
        script = own if isinstance(own, Script) else own.script
        # A function such as a logger's `print` calls the built-in of its name, and not itself.
        is_builtin = name == frame.function.name and (key in library.FUNCTIONS or self.method_of(None, key))
        if (
            script
            and not is_builtin
            and (name in script.functions or name in script.variables or name in script.signals)
        ):
            return self.call_method(own, name, arguments)
        if key in library.FUNCTIONS:
            return self._call_library(library.FUNCTIONS[key], arguments)
        if method := self.method_of(None, key):
            return self.safely(method, self, None, *arguments)
        if (empty := library.empty_of(key)) is not None:
            return arguments[0] if arguments else empty
        return self.call_method(own, name, arguments)

    def _call_library(self, function: Builtin, arguments: list[Any]) -> Any:
        if function is library.FUNCTIONS["isinstancevalid"] or function is list.append:
            return self.safely(function, *arguments)
        return UNKNOWN if any(one is UNKNOWN for one in arguments) else self.safely(function, *arguments)

    def call_method(self, holder: Any, name: str, arguments: list[Any]) -> Any:
        script = holder.script if isinstance(holder, Instance) else holder if isinstance(holder, Script) else None
        if script and name in script.functions:
            return self._run_overload(script.functions[name], holder, arguments)
        if script and (name in script.variables or name in script.signals):
            return self.call(self.member(holder, name), arguments)
        key = key_of(name)
        if function := library.METHODS.get(type(holder), {}).get(key):
            return self._call_library(function, [holder, *arguments])
        if method := _CALLING.get(type(holder), {}).get(key) or self.method_of(holder, key):
            return self.safely(method, self, holder, *arguments)
        if isinstance(holder, TypeName) and key in library.METHODS[Vector]:  # Such as Mathf.Abs and Vector3.Dot.
            return self._call_library(library.METHODS[Vector][key], arguments)
        self.ran.setdefault(name, self.place)  # Even a call that goes nowhere shows what was meant.
        return UNKNOWN

    def call_parent(self, frame: Frame, name: str, arguments: list[Any]) -> Any:
        parent = frame.script.parent
        if parent and name in parent.functions:
            return self._run_overload(parent.functions[name], frame.own, arguments)
        return None

    def call(self, callee: Any, arguments: list[Any]) -> Any:
        if isinstance(callee, Signal):
            return self.emit(callee.holder, callee.key, *arguments)
        if not isinstance(callee, Bound) or (isinstance(callee.holder, Instance) and callee.holder.is_freed):
            return UNKNOWN
        arguments = [*arguments[: len(arguments) - callee.dropped], *callee.more]
        if isinstance(callee.function, str):
            return self.call_method(callee.holder, callee.function, arguments)
        script, names = callee.captured
        return self._run(callee.function, script, callee.holder, arguments, names.copy())

    def send(self, holder: Instance, name: str, *arguments: Any) -> None:
        """Call a function of its script, if it has that."""
        if holder.script and name in holder.script.functions:
            self._run_overload(holder.script.functions[name], holder, list(arguments))

    def _run_overload(self, found: tuple[list[Function], Script], own: Any, arguments: list[Any]) -> Any:
        functions, script = found
        function = next((one for one in functions if len(one.parameters) == len(arguments)), functions[-1])
        if function.name not in self.ran:
            self.ran[function.name] = f"{function.file}:{function.body[0][0] if function.body else 1}"
        if isinstance(own, Instance):
            self.woken[own] = None
        return self._run(function, script, own, arguments)

    def _run(self, function: Function, script: Script, own: Any, arguments: list[Any], names: Any = None) -> Any:
        frame = Frame(self, script, function, own, names or {})
        for number, (name, kind, default) in enumerate(code_of(function).parameters):
            value = arguments[number] if number < len(arguments) else default(frame) if default else None
            frame.names[name] = library.converted(value, kind) if kind else value
        return self._resume(frame, 0)

    def _resume(self, frame: Frame, step: int) -> Any:
        if self._depth >= MAX_DEPTH:
            raise BudgetError(f"its scripts call more than {MAX_DEPTH} deep")
        caller, steps, fuel = self.frame, frame.function.code.steps, self.fuel
        self.frame, self._depth = frame, self._depth + 1
        try:
            while step >= 0:
                fuel.left -= 1
                if fuel.left < 0:
                    fuel.burn(0)
                frame.step = step
                step = steps[step](frame)
        except RecursionError as error:
            raise BudgetError("its scripts nest too deep") from error
        finally:
            self.frame, self._depth = caller, self._depth - 1
        if step == WAITING:
            frame.task = frame.task or Instance("Task")
            return frame.task
        assert step == RETURNED
        if frame.task:
            frame.task.is_freed = True
            self.emit(frame.task, _FINISHED, frame.result)
        return frame.result

    # Signals

    def suspend(self, frame: Frame, value: Any) -> bool:
        """Whether there is anything to wait for."""
        if isinstance(value, Instance) and value.kind == "Task":
            signal = None if value.is_freed else Signal(value, _FINISHED)
        else:
            signal = value if isinstance(value, Signal) else self.signal_to_await(value)
        if signal:
            signal.holder.listeners.setdefault(signal.key, []).append(Listener(frame, is_once=True))
        return signal is not None

    def connect(self, signal: Signal, target: Any, *, is_once: bool = False) -> None:
        listeners = signal.holder.listeners.setdefault(signal.key, [])
        if isinstance(target, Bound | Signal) and not self.is_connected(signal, target):
            listeners.append(Listener(target, is_once))

    def is_connected(self, signal: Signal, target: Any) -> bool:
        self.fuel.burn(len(listeners := signal.holder.listeners.get(signal.key, [])) // _ITEMS_IN_A_STEP)
        return any(_is_same_call(one.target, target) for one in listeners)

    def disconnect(self, signal: Signal, target: Any) -> None:
        if self.is_connected(signal, target):
            listeners = signal.holder.listeners[signal.key]
            listeners[:] = [one for one in listeners if not _is_same_call(one.target, target)]

    def emit(self, holder: Instance, key: str, *arguments: Any) -> None:
        if holder.script and self.frame:
            for name in holder.script.signals:
                if key_of(name) == key:
                    self.ran.setdefault(name, self.place)
        if not (listeners := holder.listeners.get(key)):
            return
        holder.listeners[key] = [one for one in listeners if not one.is_once]
        for target, _ in listeners:
            self.fuel.burn(1)
            if not isinstance(target, Frame):
                self.call(target, list(arguments))
            elif not (isinstance(target.own, Instance) and target.own.is_freed):
                target.result = arguments[0] if len(arguments) == 1 else list(arguments) or None
                self._resume(target, target.step + 1)


def _unknown(*_arguments: Any) -> Any:
    return UNKNOWN


def _is_same_call(one: Any, other: Any) -> bool:
    if type(one) is not type(other) or not isinstance(one, Bound | Signal):
        return False
    return (
        one.holder is other.holder
        and one[1] == other[1]
        and (isinstance(one, Signal) or not (one.more or one.captured))
    )


def _with_component(holder: Any, parts: tuple[str, ...], key: Any, value: Any) -> Any:
    changed, at = list(holder), parts.index(key_of(key)) if isinstance(key, str) else key
    if isinstance(holder, Vector):
        changed[at] = type(holder[at])(value + 0)
        return type(holder)(changed)
    if type(value) is not type(holder[at]):
        raise TypeError
    changed[at] = value
    return type(holder)(*changed)


def _passes(machine: Machine, items: list[Any], test: Any) -> list[bool]:
    return [machine.is_true(machine.call(test, [item])) for item in list(items)]


_ONE_SHOT = 4
# The methods that call back into scripts.
_CALLING: dict[type, dict[str, Builtin]] = {
    Signal: library.table_of(
        {
            "connect addlistener": lambda machine, own, target, flags=0: machine.connect(
                own, target, is_once=flags == _ONE_SHOT
            ),
            "disconnect removelistener": Machine.disconnect,
            "isconnected": Machine.is_connected,
            "emit invoke": lambda machine, own, *arguments: machine.call(own, list(arguments)),
        }
    ),
    Bound: library.table_of(
        {
            "call invoke": lambda machine, own, *arguments: machine.call(own, list(arguments)),
            "callv": Machine.call,
            "bind": lambda _machine, own, *more: own._replace(more=(*more, *own.more)[:16]),
            "unbind": lambda _machine, own, count: own._replace(dropped=int(count)),
            "isvalid": lambda *_: True,
        }
    ),
    Script: {"new": lambda machine, own, *arguments: machine.attach(machine.new(own.kind), own, list(arguments))},
    list: library.table_of(
        {
            "filter where": lambda machine, own, test: [
                one for one, is_so in zip(own, _passes(machine, own, test), strict=False) if is_so
            ],
            "map select foreach": lambda machine, own, function: [machine.call(function, [item]) for item in list(own)],
            "all": lambda machine, own, test: all(_passes(machine, own, test)),
            "any": lambda machine, own, test=None: any(_passes(machine, own, test)) if test else bool(own),
            "pickrandom": lambda machine, own: own[int(machine.random() * len(own))],
            "shuffle": lambda machine, own: own.sort(key=lambda _item: machine.random()),
        }
    ),
}
