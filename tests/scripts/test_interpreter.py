"""The two languages, and that nothing in a script gets out or runs on."""

import ast
import random
import sys
from textwrap import dedent, indent

import pytest

from levelscope.formats.readers.godot.project import Project, SceneNode
from levelscope.formats.scripts import library
from levelscope.formats.scripts.csharp import read_csharp
from levelscope.formats.scripts.gdscript import read_gdscript
from levelscope.formats.scripts.godot import methods
from levelscope.formats.scripts.godot.game import GodotGame
from levelscope.formats.scripts.godot.tree import TreeNode
from levelscope.formats.scripts.syntax import UnreadScriptError
from levelscope.formats.scripts.values import UNKNOWN, BudgetError, Snapshot
from tests.shared import ROOT


@pytest.fixture
def started(tmp_path):
    def start(source, kind="Node2D"):
        game = GodotGame(Project(tmp_path), SceneNode("Level", "Node2D"), None, is_flat=True)
        game.start()
        node = game.attach(TreeNode(kind), game.script_of(source))
        game.add_child(game.root, node)
        return game, node

    return start


def gdscript(body, members=""):
    return read_gdscript(f"extends Node2D\n{dedent(members)}\nfunc run():\n{indent(dedent(body), '    ')}", "test.gd")


def csharp(body, members=""):
    return read_csharp(f"class Test : Node2D {{ {members} object run() {{ {body} }} }}", "Test.cs")["Test"]


GDSCRIPT = [
    ("return [7 / 2, -7 / 2, -7 % 3, 7 / 2.0, 2 ** 3]", "", [3, -3, -1, 3.5, 8]),
    ("var a: int = 2.9\nvar b := 1\nb = 3.7\nreturn [a, b]", "", [2, 3]),
    ("return 9223372036854775807 + 1", "", -(2**63)),
    ("return not 1 == 2 and 3 not in [1, 2]", "", True),
    ("var a = Vector2(1, 2)\nvar b = a\nb.x += 5\nreturn [a.x, b.x]", "", [1, 6]),
    ("position.y -= 3\nreturn global_position", "", (0, -3)),
    (
        "hp -= 9\nreturn [hp, sets]",
        "var sets = 0\nvar hp = 5:\n    set(v):\n        hp = max(v, 0)\n        sets += 1",
        [0, 1],
    ),
    (
        "match State.FALL:\n    State.IDLE, State.RUN:\n        return 1\n    5:\n        return 2",
        "enum State {IDLE, RUN = 4, FALL}",
        2,
    ),
    (
        "var n = 0\nfor i in 9:\n    if i == 1:\n        continue\n    if i == 4:\n        break\n    n += i\nreturn n",
        "",
        5,
    ),
    ("var k = 3\nreturn [1, 2].map(func(x): return x * k)", "", [3, 6]),
    ('return "level_%02d.tscn" % ("res://level_07.tscn".get_file().to_int() + 1)', "", "level_08.tscn"),
    (
        "hit.connect(add.bind(10))\nhit.emit(1)\nreturn n",
        "signal hit(a)\nvar n = 0\nfunc add(a, b):\n    n += a + b",
        11,
    ),
    (
        "return B.new().f()",
        "class A:\n    func f():\n        return 1\nclass B extends A:\n    func f():\n        return super() + 1",
        2,
    ),
    ("return modulate.lerp(Color.RED, 0.5).r + 1", "", UNKNOWN),
]
CSHARP = [
    ("int a = 7 / 2; float b = 1; b /= 2; return new[] { a, b, (int)2.9f };", "", [3, 0.5, 2]),
    ("var v = Position; v.X += 2; Position = v; return GlobalPosition.X;", "", 2),
    ("Hp -= 9; return Hp;", "int hp = 5; int Hp { get => hp; set { hp = Mathf.Max(value, 0); } }", 0),
    ("switch (s) { case S.A: case S.B: return 1; default: break; } return 2;", "enum S { A, B, C } S s = S.C;", 2),
    (
        "int n = 0; for (int i = 0; i < 5; i++) { if (i == 1) continue; n += i; } do n++; while (n < 3); return n;",
        "",
        10,
    ),
    (
        "int n = 0; Hit += Add; Hit?.Invoke(4); return total;",
        "event Action<int> Hit; int total; void Add(int a) => total += a;",
        4,
    ),
    ('object o = this; return o is Test t && t.n == 2 ? $"level{t.n + 1}" : null;', "int n = 2;", "level3"),
    (
        'return table.TryGetValue("a", out var found) && !table.TryGetValue("b", out int _) ? found : 0;',
        'Dictionary<string, int> table = new() { { "a", 4 } };',
        4,
    ),
    ("var l = new List<int> { 1, 2 }; l.Add(3); return l.Count switch { > 2 => l[2], _ => 0 };", "", 3),
]


@pytest.mark.parametrize(
    ("read", "body", "members", "wanted"), [(gdscript, *one) for one in GDSCRIPT] + [(csharp, *one) for one in CSHARP]
)
def test_a_script_gives_what_its_language_says(started, read, body, members, wanted):
    game, node = started(read(body, members))
    assert game.call_method(node, "run", []) == wanted


def test_a_call_that_waits_is_put_back_by_a_snapshot(started):
    game, node = started(
        gdscript(
            "for i in 2:\n    n += await later()",
            "var n = 0\nfunc later():\n    await get_tree().create_timer(1).timeout\n    return 5",
        )
    )
    game.call_method(node, "run", [])
    game.tick(70)
    halfway = Snapshot(game)
    for _ in range(2):
        assert node.fields["n"] == 5
        game.tick(60)
        assert node.fields["n"] == 10
        halfway.restore()


@pytest.mark.parametrize(
    "body",
    [
        "while true:\n    pass",
        "run()",
        'var s = "ab"\nwhile true:\n    s += s',
        "var a = [1]\nwhile true:\n    a.append_array(a)",
        "range(10 ** 12)",
        "[].resize(10 ** 12)",
        "var a = range(90000)\nwhile true:\n    a.has(-1)",
        "var n = self\nwhile true:\n    var m = Node.new()\n    n.add_child(m)\n    n = m",
        'call_deferred("run")\nget_tree().process_frame.connect(run)',
    ],
)
def test_what_would_run_on_is_stopped(started, body):
    game, node = started(gdscript(body))
    with pytest.raises(BudgetError):
        game.call_method(node, "run", [])
        game.tick()


@pytest.mark.parametrize(
    "expression",
    [
        "self.__class__",
        '"".__class__.__mro__',
        'get("__dict__")',
        'call("__init__")',
        "[].__len__()",
        "fields",
        "kind",
        'OS.execute("touch", ["x"])',
        '__import__("os")',
        'eval("1")',
        'load("res://../secret.gd")',
        'load("/etc/hostname")',
        '"%999999999d" % 1 == "" or "{0.__class__}".format([1]) != "{0.__class__}" or self.script_of',
    ],
)
def test_nothing_of_pythons_or_of_the_machines_can_be_named(started, tmp_path, expression):
    (tmp_path.parent / "secret.gd").write_text("extends Node")
    game, node = started(gdscript(f"return {expression}"))
    found = game.call_method(node, "run", [])
    assert found is UNKNOWN or found is None or found is False
    assert not game.project.files


def test_the_interpreter_names_no_way_out():
    barred = {
        "eval",
        "exec",
        "compile",
        "getattr",
        "setattr",
        "__import__",
        "subprocess",
        "socket",
        "pickle",
        "time",
        "open",
    }
    for path in (ROOT / "src/levelscope/formats/scripts").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        calls = [node for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
        names = {
            call.func.id for call in calls if not (call.func.id == "getattr" and isinstance(call.args[1], ast.Constant))
        }
        names |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
        assert not names & barred, path


def _expression(pick, names, depth):
    atoms = [
        "0",
        "-1",
        "2.5",
        "1e308",
        "99999999999",
        '"%s"',
        '"a/.."',
        "null",
        "true",
        "self",
        "a",
        "b",
        "[]",
        "{}",
        "Input",
    ]
    atoms += [
        "Vector2(1, 0)",
        "Vector3i(0, 2, 0)",
        "Basis()",
        "run",
        "hit",
        "position",
        "get_tree()",
        "create_tween()",
        "INF",
    ]
    if not depth:
        return pick(atoms)
    one, other, third = (_expression(pick, names, pick(range(depth))) for _ in range(3))
    arguments = ", ".join([other, third, one][: pick(range(4))])
    forms = [
        f"({one} {pick(list(library.OPERATORS))} {other})",
        f"({one}).{pick(names)}({arguments})",
        f"{pick(names)}({arguments})",
    ]
    forms += [f"({one})[{other}]", f"({one}).{pick(names)}", f"[{one}, {other}]", f"{{{one}: {other}}}", f"(-{one})"]
    return pick(
        [*forms, *forms[1:3], f"({one} if {other} else {third})", f"({one} as {pick(['int', 'Node', 'Vector2'])})"]
    )


def test_random_scripts_only_ever_run_out_of_budget(started, seeds=range(400)):
    tables = [library.FUNCTIONS, *library.METHODS.values(), methods._GLOBAL, methods._OBJECT, methods._NODE]
    names = sorted(
        {name for table in (*tables, *methods._BY_KIND.values()) for name in table}
        | {"connect", "bind", "x", "velocity"}
    )
    kinds, ran = [f"{kind}2D" for some in methods._BY_KIND for kind in some] + ["CharacterBody3D"], 0
    for seed in seeds:
        pick = random.Random(seed).choice
        forms = [
            "a = {}",
            "b = {}",
            "a[{}] = b",
            "await {}",
            "for i in {}: b = i",
            "position = {}",
            f"self.{pick(names)} = {{}}",
            "a.x += {}",
        ]
        lines = [pick(forms).replace("{}", _expression(pick, names, 3)) for _ in range(8)]
        try:
            game, node = started(gdscript("\n".join(lines), "signal hit\nvar a = [1]\nvar b"), pick(kinds))
            game.player, game.fuel.left = node, 5000
            game.call_method(node, "run", [])
            game.tick(2, 0.5)
            Snapshot(game).restore()
            ran += 1
        except (BudgetError, UnreadScriptError):
            pass
    assert ran > len(seeds) / 2


@pytest.mark.parametrize(
    "text",
    ["func (:", "var a = " + "(" * sys.getrecursionlimit() + "1" + ")" * sys.getrecursionlimit(), "#" * 400_000],
    ids=["broken", "deep", "long"],
)
def test_a_script_that_cannot_be_read_is_said_to_be_unread(text):
    with pytest.raises(UnreadScriptError):
        read_gdscript(text, "test.gd")
