"""Runs the examples in the docs, and follows their links."""

import doctest
import inspect
import re
import shlex
from pathlib import Path

import pytest

import levelscope
from tests.shared import BLOCK, ROOT, blocks_of
from tools import make_reference

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)], ids=lambda page: page.name)
def test_examples_run(page, cli, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    for language, file, text in blocks_of(page):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
            capsys.readouterr()
        else:
            for command, shown in re.findall(
                r"^\$ levelscope (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""), re.M
            ):
                ran = cli(*shlex.split(command, comments=True))
                assert ran.status == 0, (command, ran.err)
                for line in shown.splitlines():
                    assert line.strip() == "..." or line.strip() in ran.out + ran.err, (command, line, ran.out)


@pytest.mark.parametrize("name", [name for name in levelscope.__all__ if not name.endswith(("Options", "Error"))])
def test_each_call_and_class_has_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = inspect.getdoc(getattr(levelscope, name))
    example = doctest.DocTestParser().get_doctest(docstring, {"levelscope": levelscope}, name, None, 0)
    assert example.examples
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


@pytest.mark.parametrize("name", make_reference.PAGES)
def test_the_references_are_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == make_reference.PAGES[name](), "run make_reference.py"


@pytest.mark.parametrize("name", ["architecture.md", "papers.md"])
def test_the_modules_that_a_page_names_exist(name):
    modules = [path.as_posix() for folder in ("src", "tests") for path in (ROOT / folder).rglob("*.py")]
    named = re.findall(r"`([a-z_/]+\.py)`", (ROOT / "docs" / name).read_text(encoding="utf-8"))
    assert [one for one in named if not (ROOT / one).exists() and not any(m.endswith(f"/{one}") for m in modules)] == []
