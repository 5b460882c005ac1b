"""Reads C#, by way of tree-sitter's grammar. What it does not know becomes an unknown value."""

import re
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any

from levelscope.formats.scripts.library import wrapped
from levelscope.formats.scripts.syntax import (
    INFERRED,
    MAX_LETTERS,
    SELF,
    Class,
    Expression,
    Function,
    Parameter,
    Statement,
    UnreadScriptError,
    Variable,
    call,
    enumerated,
    value,
)
from levelscope.formats.scripts.values import UNKNOWN

_TYPES = ("class_declaration", "struct_declaration", "record_declaration", "interface_declaration", "enum_declaration")
_SIGNS = {"&&": "and", "||": "or"}
_NAME_HOLDERS = ("SignalName", "MethodName", "PropertyName")
_EVENTS = re.compile(r"(System\.)?(Action|UnityEvent|UnityAction|EventHandler)\b")
_TRIES = {"TryGetComponent": "GetComponent", "TryGetValue": "GetValueOrDefault"}
_NULL = value(None)


@lru_cache(1024)
def read_csharp(text: str, file: str) -> dict[str, Class]:
    """The classes and enums of a file, by name."""
    import tree_sitter_c_sharp
    from tree_sitter import Language, Parser

    if len(text) > MAX_LETTERS:
        raise UnreadScriptError(f"it is past the limit of {MAX_LETTERS:,} letters")
    root = Parser(Language(tree_sitter_c_sharp.language())).parse(text.encode(errors="replace")).root_node
    try:
        if root.has_error:
            raise UnreadScriptError("it could not be read")
        return {one.name: one for one in map(_Reader(file).read_class, _types_in(root))}
    except (RecursionError, ValueError, LookupError) as error:
        raise UnreadScriptError("it could not be read") from error


def _types_in(tree: Any) -> Iterator[Any]:
    for child in _parts(tree):
        if child.type in _TYPES:
            yield child
        elif "namespace" in child.type or child.type == "declaration_list":
            yield from _types_in(child)


def _parts(tree: Any) -> list[Any]:
    """What stands under `#if` is left out, as it is most often for the editor. What stands under `#else` is kept."""
    parts = []
    for child in tree.children if tree else ():
        if child.type == "preproc_if":
            parts += _parts(child.child_by_field_name("alternative"))
        elif child.type == "this" or (child.is_named and not child.type.startswith(("comment", "preproc"))):
            parts.append(child)
    return parts


def _text(tree: Any) -> str:
    return str(tree.text.decode(errors="replace")) if tree else ""


def _field(tree: Any, name: str) -> Any:
    return tree.child_by_field_name(name)


def _name(tree: Any) -> str:
    return _text(tree).partition("<")[0].lstrip("@")


def _of_type(tree: Any, kind: str) -> list[Any]:
    return [child for child in _parts(tree) if child.type == kind]


def _after_equals(tree: Any) -> Any:
    return _parts(tree)[-1] if any(child.type == "=" for child in tree.children) else None


class _Reader:
    def __init__(self, file: str) -> None:
        self._file = file
        self._accessed = _NULL  # What stands before the last `?.`.
        self._declared: list[str] = []  # Variables that a pattern or an `out` brings into the present statement.

    def read_class(self, tree: Any) -> Class:
        bases = [_name(one).rpartition(".")[2] for some in _of_type(tree, "base_list") for one in _parts(some)]
        found, members = (
            Class(_name(_field(tree, "name")), self._file, "".join(bases[:1])),
            _parts(_field(tree, "body")),
        )
        found.interfaces = bases[1:]
        found.type_parameter = "".join(_text(_parts(one)[0]) for one in _of_type(tree, "type_parameter_list"))
        if tree.type == "enum_declaration":
            given = [
                (_text(_field(one, "name")), _field(one, "value") and self._value(_field(one, "value")))
                for one in members
            ]
            found.base, members = "enum", []
            found.variables = {name: Variable(name, "int", one, is_static=True) for name, one in enumerated(given)}
        for member in members:
            self._add_member(found, member)
        return found

    def _add_member(self, found: Class, tree: Any) -> None:
        name, is_static = (
            _name(_field(tree, "name")),
            bool({"static", "const"} & set(map(_text, _of_type(tree, "modifier")))),
        )
        match tree.type:
            case kind if kind in _TYPES:
                found.inner[name] = self.read_class(tree)
            case "method_declaration":
                found.add(self._function(tree, name))
            case "constructor_declaration":
                function = self._function(tree, "_init")
                given = [
                    one
                    for some in _of_type(tree, "constructor_initializer")
                    for one in self._arguments(_parts(some)[0])
                ]
                function.body.insert(0, (tree.start_point[0] + 1, "do", ("parent", "_init", given)))
                found.add(function)
            case "delegate_declaration":
                found.signals.add(name.removesuffix("EventHandler"))
            case "field_declaration" | "event_field_declaration":
                for variable in self._variables(_of_type(tree, "variable_declaration")[0]):
                    variable.is_static = is_static
                    if tree.type.startswith("event") or _EVENTS.match(variable.type):
                        found.signals.add(variable.name)
                    else:
                        found.variables[variable.name] = variable
            case "property_declaration":
                found.variables[name] = self._property(
                    tree, Variable(name, _text(_field(tree, "type")), is_static=is_static)
                )

    def _property(self, tree: Any, variable: Variable) -> Variable:
        if (given := _field(tree, "value")) and given.type == "arrow_expression_clause":
            variable.getter = Function(f"get {variable.name}", [], self._body(given), self._file, variable.type)
        elif given:
            variable.value = self._value(given, variable.type)
        for accessor in _parts(_field(tree, "accessors")):
            word, body = _text(_field(accessor, "name")), _field(accessor, "body")
            if body and word == "get":
                variable.getter = Function(f"get {variable.name}", [], self._body(body), self._file, variable.type)
            elif body:
                variable.setter = Function(f"set {variable.name}", [Parameter("value")], self._body(body), self._file)
        return variable

    def _variables(self, tree: Any) -> Iterator[Variable]:
        kind = _text(_field(tree, "type"))
        for one in _of_type(tree, "variable_declarator"):
            given = _after_equals(one) and self._value(_after_equals(one), kind)
            yield Variable(_name(_parts(one)[0]), INFERRED if kind == "var" and given else kind, given)

    def _function(self, tree: Any, name: str) -> Function:
        listed = _field(tree, "parameters")
        parameters = [
            Parameter(
                _name(_field(one, "name")),
                _text(_field(one, "type")),
                _after_equals(one) and self._value(_after_equals(one)),
            )
            for one in _of_type(listed, "parameter")
        ]
        if listed and listed.type == "implicit_parameter":
            parameters = [Parameter(_text(listed))]
        body = _field(tree, "body") or next(iter(_of_type(tree, "block")), None)
        return Function(name, parameters, self._body(body), self._file, _text(_field(tree, "returns")))

    def _body(self, tree: Any) -> list[Statement]:
        if tree is None:
            return []
        if tree.type == "block":
            return [one for child in _parts(tree) for one in self._body(child)]
        outer, self._declared, line = self._declared, [], tree.start_point[0] + 1
        statements = list(self._statements(tree))
        declared, self._declared = self._declared, outer
        return [(line, *one) for one in (*(("var", name, "", None) for name in declared), *statements)]

    def _statements(self, tree: Any) -> Iterator[Statement]:
        parts, test = _parts(tree), _field(tree, "condition")
        match tree.type:
            case "expression_statement":
                yield "do", self._value(parts[0])
            case "local_declaration_statement" | "variable_declaration":
                for one in self._variables(parts[-1] if tree.type.startswith("local") else tree):
                    yield "var", one.name, one.type, one.value
            case "local_function_statement":
                yield (
                    "var",
                    _name(_field(tree, "name")),
                    "",
                    ("lambda", self._function(tree, _name(_field(tree, "name")))),
                )
            case "return_statement" | "arrow_expression_clause" | "throw_statement":
                yield "return", self._value(parts[0]) if parts else None
            case "yield_statement":
                yield ("do", ("await", call("yield", self._value(parts[0])))) if parts else ("return", None)
            case "break_statement" | "continue_statement":
                yield (tree.type.removesuffix("_statement"),)
            case "if_statement":
                yield (
                    "if",
                    self._value(test),
                    self._body(_field(tree, "consequence")),
                    self._body(_field(tree, "alternative")),
                )
            case "while_statement":
                yield "while", self._value(test), self._body(_field(tree, "body")), []
            case "do_statement":
                leave: Statement = tree.end_point[0] + 1, "if", self._value(test), [], [(0, "break")]
                yield "while", value(True), self._body(_field(tree, "body")), [leave]
            case "for_statement":
                for one in tree.children_by_field_name("initializer"):
                    yield from (
                        self._statements(one) if one.type == "variable_declaration" else [("do", self._value(one))]
                    )
                rounds = [
                    (one.start_point[0] + 1, "do", self._value(one)) for one in tree.children_by_field_name("update")
                ]
                yield "while", self._value(test) if test else value(True), self._body(_field(tree, "body")), rounds
            case "foreach_statement":
                yield (
                    "for",
                    _text(_field(tree, "left")),
                    self._value(_field(tree, "right")),
                    self._body(_field(tree, "body")),
                )
            case "switch_statement":
                yield from self._switch(tree)
            case "try_statement" | "using_statement" | "lock_statement":
                yield "if", value(True), self._body(_field(tree, "body") or parts[-1]), []
            case kind if not kind.endswith("_statement"):  # The body of a lambda.
                yield "return", self._value(tree)

    def _switch(self, tree: Any) -> Iterator[Statement]:
        name, arms, tests, usual = f"switched {tree.start_byte}", list[Statement](), list[Any](), list[Statement]()
        yield "var", name, "", self._value(_field(tree, "value"))
        for section in _parts(_field(tree, "body")):
            body = [one for one in _parts(section) if one.type.endswith("_statement") or one.type == "block"]
            labels = [self._pattern(("name", name), one) for one in _parts(section) if one not in body]
            tests.append(reduce(lambda one, other: ("and", one, other), labels) if labels else None)
            if statements := [one for child in body for one in self._body(child)]:
                if None in tests:
                    usual = statements
                else:
                    arms.append(
                        (statements[0][0], "if", reduce(lambda one, other: ("or", one, other), tests), statements, [])
                    )
                tests = []
        yield "block", [*arms, *usual]

    def _pattern(self, subject: Expression, tree: Any) -> Expression:
        parts = _parts(tree)
        match tree.type:
            case "discard":
                return value(True)
            case "when_clause":
                return self._value(parts[0])
            case "declaration_pattern":
                self._declared.append(name := _text(parts[-1]))
                return "is", ("assign", ("name", name), subject), _text(parts[0])
            case "type_pattern":
                return "is", subject, _text(tree)
            case "negated_pattern":
                return "unary", "not", self._pattern(subject, parts[0])
            case "parenthesized_pattern":
                return self._pattern(subject, parts[0])
            case "and_pattern" | "or_pattern":
                return tree.type.removesuffix("_pattern"), *(self._pattern(subject, one) for one in parts)
            case "relational_pattern":
                return "binary", tree.children[0].type, subject, self._value(parts[0])
            case "constant_pattern" if parts[0].type == "identifier":  # The grammar cannot tell a type from a constant.
                return "or", ("is", subject, _text(tree)), ("binary", "==", subject, self._value(parts[0]))
        return "binary", "==", subject, self._value(parts[0] if tree.type == "constant_pattern" else tree)

    def _arguments(self, tree: Any) -> list[Expression]:
        return [self._value(_parts(one)[-1]) for one in _parts(tree)]

    def _value(self, tree: Any, wanted: str = "") -> Expression:
        """`wanted` is the type that a bare `new()` makes."""
        parts, text = _parts(tree), _text(tree) if tree.type.endswith(("literal", "identifier", "type")) else ""
        match tree.type:
            case "integer_literal":
                digits = text.replace("_", "").rstrip("uUlL")
                return value(wrapped(int(digits, 10 if digits.isdecimal() else 0)))
            case "real_literal":
                return value(float(text.replace("_", "").rstrip("fFdDmM")))
            case "string_literal" | "character_literal" | "verbatim_string_literal":
                return value(text.lstrip("@")[1:-1])
            case "boolean_literal" | "null_literal":
                return value({"true": True, "false": False}.get(text))
            case "interpolated_string_expression":
                pieces = [one for one in parts if one.type in ("string_content", "interpolation")]
                return call(
                    "str",
                    *(
                        self._value(_parts(one)[1]) if one.type == "interpolation" else value(_text(one))
                        for one in pieces
                    ),
                )
            case "identifier" | "generic_name" | "predefined_type":
                return "name", _name(tree)
            case "this":
                return SELF
            case "declaration_expression":
                self._declared.append(name := _text(parts[-1]))
                return value(UNKNOWN)
            case "parenthesized_expression" | "checked_expression":
                return self._value(parts[0])
            case "member_access_expression":
                holder, name = _field(tree, "expression"), _name(_field(tree, "name"))
                return value(name) if _text(holder).endswith(_NAME_HOLDERS) else ("member", self._value(holder), name)
            case "conditional_access_expression":
                self._accessed = self._value(_field(tree, "condition"))
                return self._value(parts[-1])
            case "member_binding_expression":
                return "member", self._accessed, _name(_field(tree, "name"))
            case "element_access_expression":
                return reduce(
                    lambda inner, key: ("index", inner, key), self._arguments(parts[-1]), self._value(parts[0])
                )
            case "invocation_expression":
                return self._call(_field(tree, "function"), _field(tree, "arguments"))
            case "object_creation_expression" | "implicit_object_creation_expression":
                return self._new(tree, _text(_field(tree, "type")) or wanted)
            case "array_creation_expression" if parts[-1].type != "initializer_expression":
                return call(
                    "sizedarray",
                    *map(self._value, _parts(_field(parts[0], "rank"))[:1]),
                    value(_text(_field(parts[0], "type"))),
                )
            case (
                "array_creation_expression"
                | "implicit_array_creation_expression"
                | "collection_element"
                | "expression_element"
            ):
                return self._value(parts[-1])
            case "initializer_expression" | "collection_expression":
                return "list", list(map(self._value, parts))
            case "assignment_expression":
                sign, target = _text(_field(tree, "operator"))[:-1], self._value(_field(tree, "left"))
                return (
                    "assign",
                    target,
                    self._binary(sign, target, self._value(_field(tree, "right")))
                    if sign
                    else self._value(_field(tree, "right")),
                )
            case "binary_expression":
                return self._binary(
                    _text(_field(tree, "operator")),
                    self._value(_field(tree, "left")),
                    self._value(_field(tree, "right")),
                )
            case "prefix_unary_expression" | "postfix_unary_expression":
                return self._unary(tree, is_prefix=tree.type.startswith("pre"))
            case "conditional_expression":
                return "choice", *(
                    self._value(_field(tree, name)) for name in ("condition", "consequence", "alternative")
                )
            case "cast_expression":
                return "as", self._value(_field(tree, "value")), _text(_field(tree, "type"))
            case "as_expression" | "is_expression":
                return tree.type[:2], self._value(_field(tree, "left")), _text(_field(tree, "right"))
            case "is_pattern_expression":
                return self._pattern(self._value(_field(tree, "expression")), _field(tree, "pattern"))
            case "switch_expression":
                subject, result = self._value(tree.children[0]), value(UNKNOWN)
                for arm in reversed(_of_type(tree, "switch_expression_arm")):
                    tests = [self._pattern(subject, one) for one in _parts(arm)[:-1]]
                    result = (
                        "choice",
                        reduce(lambda one, other: ("and", one, other), tests),
                        self._value(_parts(arm)[-1]),
                        result,
                    )
                return result
            case "await_expression":
                return "await", self._value(parts[0])
            case "lambda_expression" | "anonymous_method_expression":
                return "lambda", self._function(tree, "lambda")
        return value(UNKNOWN)

    def _binary(self, sign: str, left: Expression, right: Expression) -> Expression:
        if sign == "??":
            return "choice", ("binary", "==", left, _NULL), right, left
        return (_SIGNS[sign], left, right) if sign in _SIGNS else ("binary", sign, left, right)

    def _unary(self, tree: Any, *, is_prefix: bool) -> Expression:
        sign, operand = tree.children[0 if is_prefix else -1].type, self._value(tree.children[-1 if is_prefix else 0])
        if sign in ("++", "--"):
            changed = "assign", operand, ("binary", sign[0], operand, value(1))
            return changed if is_prefix else ("binary", "-" if sign == "++" else "+", changed, value(1))
        return ("unary", "not" if sign == "!" else sign, operand) if is_prefix and sign != "+" else operand

    def _call(self, function: Any, listed: Any) -> Expression:
        """A call with no arguments is given the name of its type argument, as for `GetComponent<Door>()`."""
        if _text(function) == "nameof":
            return value(_text(listed)[1:-1].rpartition(".")[2])
        callee, arguments = self._value(function), self._arguments(listed)
        generic = re.search(r"<([\w.]+)>$", _text(function))
        if callee[0] in ("name", "member") and callee[-1] in _TRIES and arguments:
            return self._tried(callee, arguments[:-1], _parts(_parts(listed)[-1])[-1], generic[1] if generic else "")
        if not arguments and generic:
            arguments = [value(generic[1])]
        if _text(function).startswith("base."):
            return "parent", _name(_field(function, "name")), arguments
        return "call", callee, arguments

    def _tried(self, callee: Expression, given: list[Expression], out: Any, kind: str) -> Expression:
        """`TryGetComponent(out Door door)` is `(door = GetComponent<Door>()) != null`."""
        is_declared = out.type == "declaration_expression"
        target = ("name", _text(_parts(out)[-1])) if is_declared else self._value(out)
        kind = kind or (_text(_parts(out)[0]) if is_declared else "")
        found = "call", (*callee[:-1], _TRIES[callee[-1]]), given or [value(kind)]
        return "binary", "!=", ("assign", target, found), _NULL

    def _new(self, tree: Any, kind: str) -> Expression:
        made = "new", kind, [one for some in _of_type(tree, "argument_list") for one in self._arguments(some)]
        items = [one for some in _of_type(tree, "initializer_expression") for one in _parts(some)]
        if not items:
            return made
        if items[0].type == "initializer_expression":
            return "table", [tuple(map(self._value, _parts(one))) for one in items]
        if items[0].type != "assignment_expression":
            return "list", list(map(self._value, items))
        line, own = tree.start_point[0] + 1, ("name", "made")
        settings = [
            ("assign", ("member", own, _text(_field(one, "left"))), self._value(_field(one, "right"))) for one in items
        ]
        body: list[Statement] = [*((line, "do", one) for one in settings), (line, "return", own)]
        return "call", ("lambda", Function("new", [Parameter("made")], body, self._file)), [made]
