import ast
import graphlib
import inspect
import re
import subprocess
import sys

import click
import docstring_parser
import pytest

import levelscope
from levelscope.cli.main import SUMMARIES, app
from levelscope.lenses.puzzle.registry import GAMES
from levelscope.runtime.notes import as_flags
from tests.shared import ROOT

PACKAGE = ROOT / "src" / "levelscope"
LAYERS = ["cli", "server", "features", "report", "lenses", "exprex", "search", "formats", "space"]
LAYERS += ["examples", "model", "runtime"]
MODULE_NAME = re.compile(r"levelscope\.(\w+\.[\w.]+)")


def imports_of(path):
    """What a file imports, by a statement or by a string."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("levelscope."):
            yield node.module.split(".")[1:]
        elif isinstance(node, ast.Constant) and (named := MODULE_NAME.fullmatch(str(node.value))):
            yield named[1].split(".")


def settings_advised_in(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("setting", "see"):
            yield from (*(keyword.arg for keyword in node.keywords), *(argument.value for argument in node.args))


def options_of(name):
    return {flag for parameter in app.get_command(click.Context(app), name).params for flag in parameter.opts}


def test_imports_point_down_and_lenses_stay_apart():
    for path in PACKAGE.glob("*/**/*.py"):
        home = path.relative_to(PACKAGE).parts
        for imported in imports_of(path) if home[0] != "examples" else ():
            assert LAYERS.index(imported[0]) >= LAYERS.index(home[0]), (path, imported)
            if home[0] == imported[0] == "lenses":
                assert imported[1] == home[1], (path, imported)


@pytest.mark.parametrize("game", GAMES.names())
def test_only_a_games_own_folder_imports_it_or_goes_by_its_name(game):
    for path in PACKAGE.rglob("*.py"):
        if game not in path.parts:
            assert not any(game in imported for imported in imports_of(path)), path
            assert f'"{game}"' not in path.read_text(encoding="utf-8"), path


@pytest.mark.parametrize("name", levelscope.__all__)
def test_every_export_is_documented(name):
    exported = getattr(levelscope, name)
    parsed = docstring_parser.parse(inspect.getdoc(exported), docstring_parser.Style.GOOGLE)
    assert not (PACKAGE / name).exists() or name[0].isupper()
    if inspect.isfunction(exported):
        signature = inspect.signature(exported)
        assert [one.arg_name.strip("*") for one in parsed.params] == list(signature.parameters)
        assert parsed.raises and (parsed.returns or signature.return_annotation is None)
    else:
        assert parsed.params or exported is levelscope.InputError


@pytest.mark.parametrize("name", SUMMARIES)
def test_every_command_has_a_python_call_and_help_for_each_option(cli, name):
    assert name.replace("-", "_") in levelscope.__all__ and cli(name, "--help").status == 0
    parameters = app.get_command(click.Context(app), name).params
    assert all(one.help for one in parameters if isinstance(one, click.Option))


@pytest.mark.parametrize(
    "name", ["isovist", "correlate", "explore", "access", "compare", "pacing", "place", "breed", "diff", "check"]
)
def test_a_command_takes_every_option_that_opening_and_preparing_a_level_may_advise(name):
    sources = [*PACKAGE.glob("space/*.py"), *PACKAGE.glob("formats/**/*.py"), PACKAGE / "lenses/isovist/viewpoints.py"]
    advised = {as_flags({keyword: None}) for path in sources for keyword in settings_advised_in(path)}
    advised.remove('the side file, as solid = ["NAME"]')  # The one setting that is worded with no flag.
    assert {"--start", "--scale", "--body-radius"} <= advised <= options_of(name)


def test_only_the_command_line_spells_flags():
    """A feature's own text for the terminal may say where the rest of a list is."""
    for path in PACKAGE.rglob("*.py"):
        texts = (node.value for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Constant))
        flags = {flag for text in texts for flag in re.findall(r"(?<= )--[a-z][a-z-]+", str(text))}
        assert "cli" in path.parts or flags <= {"--json", "--out", "--its-name"}, path


def test_imports_make_no_circle():
    imports = {
        path.relative_to(PACKAGE).with_suffix("").parts: set(map(tuple, imports_of(path)))
        for path in PACKAGE.rglob("*.py")
    }
    imports = {module: some for module, some in imports.items() if module[-1] not in ("registry", "measures")}
    assert list(graphlib.TopologicalSorter(imports).static_order())


def test_the_command_line_starts_without_the_heavy_libraries():
    script = "import sys, levelscope.cli.main; print({'numpy', 'numba', 'pandas', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


def test_a_review_loads_no_lens_before_it_knows_the_kind_of_level():
    script = "import sys, levelscope; levelscope.review; print({'numba', 'pydantic', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"


@pytest.mark.parametrize("name", ["solve", "info", "match", "access", "explore", "playtest"])
def test_a_call_loads_no_library_that_only_its_report_needs(name):
    script = f"import sys, levelscope; levelscope.{name}; print({{'matplotlib', 'pandas', 'PIL'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"set()"
