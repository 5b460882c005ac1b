"""Reads GDScript, by way of gdtoolkit's grammar."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache, reduce
from importlib.resources import files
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
from levelscope.runtime.compiling.ahead import cache_folder

_WORDS = {"true": True, "false": False, "null": None}
_SIGNS = {"&&": "and", "||": "or", "!": "not"}
_ESCAPES = {"n": "\n", "t": "\t"}
_PARSING = threading.Lock()


@cache
def _parser() -> Any:
    """Not gdtoolkit's own, which fails where the home folder cannot be written."""
    from gdtoolkit.parser.gdscript_indenter import GDScriptIndenter
    from lark import Lark

    grammar, kept = files("gdtoolkit.parser").joinpath("gdscript.lark").read_text("utf-8"), cache_folder() / "gdscript"
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
    is_kept = os.access(kept.parent, os.W_OK)
    return Lark(
        grammar,
        parser="lalr",
        postlex=GDScriptIndenter(),
        maybe_placeholders=False,
        regex=True,
        cache=is_kept and str(kept),
    )


@lru_cache(1024)
def read_gdscript(text: str, file: str) -> Class:
    from lark import LarkError

    if len(text) > MAX_LETTERS:
        raise UnreadScriptError(f"it is past the limit of {MAX_LETTERS:,} letters")
    try:
        with _PARSING:  # The parser keeps the depth of indentation in itself.
            tree = _parser().parse(text + "\n")
        return _Reader(file).read_class("", tree.children)
    except (LarkError, RecursionError, ValueError, LookupError, AssertionError) as error:
        line = getattr(error, "line", 0)
        raise UnreadScriptError("it could not be read" + (f" at line {line}" if line > 0 else "")) from error


def _kind(tree: Any) -> str:
    """A rule's name, without the prefixes that tell its twins in the grammar apart. A token's is in capitals."""
    return str(tree.type) if hasattr(tree, "type") else str(tree.data).removeprefix("asless_").removeprefix("actual_")


def _tokens(tree: Any) -> Iterator[Any]:
    for child in [tree] if isinstance(tree, str) else tree.children:
        yield from [child] if isinstance(child, str) else _tokens(child)


def _parts(tree: Any) -> list[Any]:
    return [child for child in tree.children if _kind(child) != "trailing_comma"]


def _string(token: str) -> str:
    quotes = 3 if token.lstrip("r").startswith(('"""', "'''")) else 1
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token.lstrip("r")[quotes:-quotes])


def _number(token: str) -> int | float:
    text = token.replace("_", "")
    if re.search("[xb]", text):
        return wrapped(int(text, 0))
    return float(text) if re.search("[.eE]", text) else wrapped(int(text))


class _Reader:
    def __init__(self, file: str) -> None:
        self._file, self._line = file, 1

    def read_class(self, name: str, trees: list[Any]) -> Class:
        found, annotations, last = Class(name, self._file, "RefCounted"), set(), Variable("")
        for tree in trees:
            kind, parts = _kind(tree), tree.children
            match kind:
                case "annotation":
                    annotations.add(parts[0])
                    continue
                case "extends_stmt":
                    found.base = self._base(parts)
                case "classname_stmt":
                    found.name = str(parts[0])
                case "classname_extends_stmt":
                    found.name, found.base = str(parts[1]), self._base(parts[3:])
                case "signal_stmt":
                    found.signals.add(str(parts[0]))
                case "class_def":
                    found.inner[str(parts[0])] = self.read_class(str(parts[0]), parts[1:])
                case "func_def" | "static_func_def":
                    found.add(self._function(tree if kind == "func_def" else parts[0]))
                case "enum_stmt":
                    found.variables |= {one.name: one for one in self._enum(*parts[0].children)}
                case "class_var_stmt" | "static_class_var_stmt" | "const_stmt":
                    last = self._variable(parts[0].children[0] if kind.startswith("static") else parts[0])
                    last.is_static, last.is_late = kind != "class_var_stmt", "onready" in annotations
                    found.variables[last.name] = last
                case "property_body_def":
                    self._add_accessors(last, parts)
            annotations.clear()
        return found

    def _base(self, parts: list[Any]) -> str:
        return _string(parts[0].children[0]) if _kind(parts[0]) == "string" else str(parts[-1])

    def _enum(self, *parts: Any) -> list[Variable]:
        elements = [one.children for one in _parts(parts[-1])]
        members = enumerated([(str(name), self._value(given[0]) if given else None) for name, *given in elements])
        if len(parts) == 1:
            return [Variable(name, "int", given, is_static=True) for name, given in members]
        table = ("table", [(value(name), given) for name, given in members])
        return [Variable(str(parts[0]), "", table, is_static=True)]

    def _variable(self, tree: Any) -> Variable:
        variable = Variable(str(tree.children[0]), INFERRED if _kind(tree).endswith("_inf") else "")
        for part in tree.children[1:]:
            if _kind(part) == "TYPE_HINT":
                variable.type = str(part)
            elif _kind(part) == "inline_property_body":
                self._add_accessors(variable, part.children)
            else:
                variable.value = self._value(part)
        return variable

    def _add_accessors(self, variable: Variable, trees: list[Any]) -> None:
        for tree in trees:
            kind, parts = _kind(tree), tree.children
            is_setter = kind.endswith(("_set", "_setter"))
            parameters = (
                [Parameter(str(parts[1]) if kind == "property_custom_setter" else "given")] if is_setter else []
            )
            if "delegate" in kind:
                name = str(parts[-1])
                body = [(parts[-1].line, "return", call(name, *(("name", one.name) for one in parameters)))]
            else:
                name, body = (
                    f"{parts[0]} {variable.name}",
                    self._body([one for one in parts if not isinstance(one, str)]),
                )
            function = Function(name, parameters, body, self._file)
            variable.getter, variable.setter = (variable.getter, function) if is_setter else (function, variable.setter)

    def _function(self, tree: Any) -> Function:
        header, *body = tree.children
        words = {_kind(part): part for part in header.children}
        given = [
            self._variable(one.children[0] if _kind(one).endswith("variadic") else one)
            for one in _parts(words["func_args"])
        ]
        parameters = [Parameter(one.name, one.type, one.value) for one in given]
        return Function(
            str(words.get("NAME", "lambda")), parameters, self._body(body), self._file, str(words.get("TYPE_HINT", ""))
        )

    def _body(self, trees: list[Any]) -> list[Statement]:
        statements = []
        for tree in trees:
            line = self._line = next((token.line for token in _tokens(tree) if token.line), self._line)
            if statement := self._statement(tree):
                statements.append((line, *statement))
        return statements

    def _statement(self, tree: Any) -> Statement | None:
        match _kind(tree), tree.children:
            case "expr_stmt", [expression]:
                return "do", self._value(expression)
            case "func_var_stmt" | "const_stmt", [given]:
                variable = self._variable(given)
                return "var", variable.name, variable.type, variable.value
            case "return_stmt", given:
                return "return", self._value(given[0]) if given else None
            case "break_stmt" | "continue_stmt" as kind, _:
                return (kind.removesuffix("_stmt"),)
            case "if_stmt", branches:
                arms = [
                    (None, one.children)
                    if _kind(one) == "else_branch"
                    else (self._value(one.children[0]), one.children[1:])
                    for one in branches
                ]
                return self._chain([(test, self._body(body)) for test, body in arms])
            case "while_stmt", [test, *body]:
                return "while", self._value(test), self._body(body), []
            case ("for_stmt", [name, items, *body]) | ("for_stmt_typed", [name, _, items, *body]):
                return "for", str(name), self._value(items), self._body(body)
            case "match_stmt", [subject, *branches]:
                name, line = f"matched {self._line}", self._line
                chain = self._chain([self._branch(("name", name), one) for one in branches])
                return "if", value(True), [(line, "var", name, "", self._value(subject)), (line, *chain)], []
        return None

    def _chain(self, arms: list[tuple[Expression | None, list[Statement]]]) -> Statement:
        rest: list[Statement] = []
        for test, body in reversed(arms):
            rest = body if test is None else [(body[0][0] - 1 if body else self._line, "if", test, body, rest)]
        return rest[0][1:] if arms[0][0] else ("if", value(True), rest, [])

    def _branch(self, subject: Expression, tree: Any) -> tuple[Expression | None, list[Statement]]:
        pattern, *body = tree.children
        test = self._pattern(subject, pattern.children[0])
        if _kind(tree) == "guarded_match_branch":
            test = "and", test, self._value(body.pop(0))
        names = [str(one.children[0]) for one in pattern.find_data("var_capture_pattern")]
        return test, [*((self._line, "var", name, "", subject) for name in names), *self._body(body)]

    def _pattern(self, subject: Expression, tree: Any) -> Expression:
        match _kind(tree):
            case "wildcard_pattern" | "var_capture_pattern":
                return value(True)
            case "list_pattern":
                return reduce(
                    lambda one, other: ("or", one, other), [self._pattern(subject, one) for one in tree.children]
                )
        return "binary", "==", subject, self._value(tree)

    def _value(self, tree: Any) -> Expression:
        kind = _kind(tree)
        if isinstance(tree, str):
            if kind in ("NUMBER", "HEX", "BIN"):
                return value(_number(tree))
            return value(_WORDS[tree]) if tree in _WORDS else ("name", str(tree))
        match kind, _parts(tree):
            case "expr" | "par_expr" | "par_pattern" | "node_path" | "string_name", [inner]:
                return self._value(inner)
            case "string" | "rstring", [token]:
                return value(_string(token))
            case "get_node" | "unique_node_path", _:
                path = "".join(_string(one) if one[0] in "\"'" else one for one in _tokens(tree))
                return "call", ("member", SELF, "get_node"), [value(path)]
            case "array" | "array_pattern", items:
                return "list", list(map(self._value, items))
            case "dict", pairs:
                return "table", [
                    (value(str(key)) if _kind(pair) == "eq_dict_element" else self._value(key), self._value(given))
                    for pair in pairs
                    for key, given in [pair.children]
                ]
            case "lambda", _:
                return "lambda", self._function(tree)
            case "assnmnt_expr", [target, sign, given]:
                place, result = self._value(target), self._value(given)
                return "assign", place, result if sign == "=" else ("binary", sign[:-1], place, result)
            case "getattr" | "attr_pattern", [holder, *names]:
                return reduce(lambda inner, name: ("member", inner, str(name)), names[1::2], self._value(holder))
            case "subscr_expr", [holder, key]:
                return "index", self._value(holder), self._value(key)
            case "call_pattern", [name, given]:
                return call(str(name), *map(self._value, given.children if _kind(given) == "list_pattern" else [given]))
            case "standalone_call" | "getattr_call", [name, *given]:
                callee, arguments = self._value(name), list(map(self._value, given))
                if ("name", "super") in (callee, callee[1]):
                    return "parent", callee[2] if callee[0] == "member" else "", arguments
                return "call", callee, arguments
            case "await_expr", [*_, inner]:
                return "await", self._value(inner)
            case "test_expr", [yes, _, test, _, no]:
                return "choice", self._value(test), self._value(yes), self._value(no)
            case _, [sign, inner] if isinstance(sign, str):
                return "unary", _SIGNS.get(sign, str(sign)), self._value(inner)
            case _, [first, *rest] if rest and len(rest) % 2 == 0 and not kind.startswith("dict"):
                return reduce(self._joined, zip(rest[::2], rest[1::2], strict=True), self._value(first))
        return value(UNKNOWN)

    def _joined(self, left: Expression, rest: tuple[Any, Any]) -> Expression:
        sign, right = _SIGNS.get(rest[0], str(rest[0])) if isinstance(rest[0], str) else "not in", rest[1]
        if sign in ("is not", "not in"):
            return "unary", "not", self._joined(left, (sign.replace("not", "").strip(), right))
        if sign in ("is", "as"):
            return sign, left, str(right)
        return (sign, left, self._value(right)) if sign in ("and", "or") else ("binary", sign, left, self._value(right))
