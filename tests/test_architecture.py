import ast
import subprocess
import sys

import pytest

import levelscope
from levelscope.cli.main import app
from tests.shared import ROOT

PACKAGE = ROOT / "src" / "levelscope"
LAYERS = ["cli", "server", "api", "report", "workflows", "lenses", "exprex", "search", "formats", "space"]
LAYERS += ["examples", "model", "runtime"]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("levelscope."):
            yield node.module.split(".")[1:]


def test_imports_point_down_and_lenses_stay_apart():
    for path in PACKAGE.glob("*/**/*.py"):
        home = path.relative_to(PACKAGE).parts
        for imported in imports_of(path) if home[0] != "examples" else ():
            assert LAYERS.index(imported[0]) >= LAYERS.index(home[0]), (path, imported)
            if home[0] == imported[0] == "lenses":
                assert imported[1] == home[1], (path, imported)


@pytest.mark.parametrize("name", levelscope.__all__)
def test_every_export_loads_and_is_documented(name):
    assert getattr(levelscope, name).__doc__
    assert not (PACKAGE / name).exists() or name[0].isupper()


def test_every_command_has_a_python_call():
    commands = [command for group in app.registered_groups for command in group.typer_instance.registered_commands]
    assert {command.name or command.callback.__name__ for command in commands} <= set(levelscope.__all__)


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, levelscope.cli.main; print({'numpy', 'numba', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
