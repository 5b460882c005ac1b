"""A level is followed by what it is, while its file changes around it."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from levelscope.server.following import Identity, _digests, index_now
from tests.finishing.corridors import ldtk_project
from tests.puzzle.sources import PUSH, game

FIRST, SECOND, NEW = "PCT", ".PC.T\n.....", "WWWWW\nWPCTW\nWWWWW"
EDITED = ".PC.T\nD...."


@pytest.mark.parametrize(
    ("old", "number", "new", "index"),
    [
        ("aaaa bbbb", 2, "nnnn aaaa bbbb", 2),
        ("aaaa bbbb cccc", 2, "bbbb cccc", 0),
        ("aaaa bbbb cccc", 1, "bbbb cccc aaaa", 2),
        ("aaaa bbbb", 2, "nnnn aaaa bbbx", 2),
        ("aaaa bbbb", 1, "nnnn aaax bbbb", 1),
        ("aaaa bbbb cccc", 2, "aaaa xxxx cccc", 1),
        ("aaaa aaaa", 2, "nnnn aaaa aaaa", 2),
        ("aaaa bbbb cccc", 2, "aaaa cccc", None),
        ("aaaa bbbb aaaa", 3, "aaaa bbbb", None),
        ("aaaa bbbb", 2, "aaaa bbbx bbby", None),
        ("aaaa bbbb", 2, "aaaa xxxx yyyy", None),
    ],
)
def test_where_a_level_has_gone(old, number, new, index):
    was = Identity(rows=old.split()[number - 1], number=number, digests=_digests(old.split()))
    assert index_now(was, new.split()) == index


def source(*levels):
    return game(PUSH, "\n\n".join(levels))


def second_level(tab, name):
    tab.open(f"{name}#2", source(FIRST, SECOND)).sees("#verdict", "Solvable in 2")
    return tab.studio.folder / name


def edit(tab):
    tab.push("Crate and Target")
    tab.stroke((0, 1))
    expect(tab.page.locator("#title")).to_have_class("unsaved")


@pytest.mark.parametrize("order", ["edit first", "insert first", "save at once"])
def test_a_map_inserted_above_does_not_take_the_save(tab, order):
    path = second_level(tab, f"{order[:4]}.txt")
    if order != "insert first":
        edit(tab)
    path.write_text(source(NEW, FIRST, SECOND))
    if order != "save at once":
        tab.sees("#title", "#3")
    if order == "insert first":
        edit(tab)
    tab.press("Control+s")
    tab.sees("#toasts", f"Saved {path.name}#3")
    assert path.read_text() == source(NEW, FIRST, EDITED)


@pytest.mark.parametrize("way_back", ["reload", "open"])
def test_a_draft_follows_its_level(tab, way_back):
    path = second_level(tab, f"{way_back}.txt")
    edit(tab)
    address = tab.page.url
    tab.open().sees("#drafts", path.name)
    path.write_text(source(NEW, FIRST, SECOND))
    tab.open(f"{path.name}#2").sees("#verdict", "Solvable in 1")
    expect(tab.page.locator("#title")).not_to_have_class("unsaved")
    tab.page.goto(address) if way_back == "reload" else tab.open(f"{path.name}#3")
    tab.sees("#banners", "unsaved changes from last time")
    tab.press("Control+s")
    tab.sees("#toasts", f"Saved {path.name}#3")
    assert path.read_text() == source(NEW, FIRST, EDITED)


def test_a_level_that_is_gone_is_saved_only_where_the_user_says(tab):
    path = second_level(tab, "gone.txt")
    edit(tab)
    path.write_text(changed := source(NEW, FIRST))
    tab.sees("#banners", "unclear which of its levels")
    tab.page.reload()
    tab.sees("#banners", "unclear which of its levels")
    tab.press("Control+s")
    tab.sees("dialog", "Which level is this?")
    tab.press("Escape")
    expect(tab.page.locator("dialog")).to_have_count(0)
    assert path.read_text() == changed
    tab.press("Control+s")
    tab.page.get_by_label("Level to replace").select_option("1")
    tab.push("Replace that level")
    tab.sees("#toasts", "Saved gone.txt#1")
    assert path.read_text() == source(EDITED, FIRST)
    assert (tab.studio.folder / ".levelscope/replaced/gone.txt").read_text() == changed


def respelt(text):
    """The same game, in which a crate is K, and a crate on a target is C."""
    rules, levels = text.replace("Crate C", "Crate K").replace("D =", "C =").split("LEVELS")
    return rules + "LEVELS" + levels.translate(str.maketrans("CD", "KC"))


@pytest.mark.parametrize("is_open", [True, False])
def test_an_unsaved_level_takes_up_new_rules_and_a_new_legend(tab, is_open):
    path = second_level(tab, f"legend-{is_open}.txt")
    edit(tab)
    if not is_open:
        tab.open().sees("#drafts", path.name)
    path.write_text(respelt(source(NEW, FIRST, SECOND)).replace("A test", "Another"))
    if not is_open:
        tab.open(f"{path.name}#3")
    tab.sees("#title", "#3")
    tab.sees("#verdict", "Solvable in 2")
    tab.press("Control+s")
    tab.sees("#toasts", f"Saved {path.name}#3")
    assert path.read_text() == respelt(source(NEW, FIRST, EDITED)).replace("A test", "Another")


@pytest.mark.parametrize("is_open", [True, False])
def test_a_level_is_saved_into_its_renamed_file(tab, is_open):
    first = f"PC{'.' * (5 + is_open)}T"  # No other game in the folder has this one.
    path = tab.studio.folder / f"old-{is_open}.txt"
    tab.open(f"{path.name}#2", source(first, SECOND)).sees("#verdict", "Solvable in 2")
    edit(tab)
    renamed = path.rename(path.with_name(f"new-{is_open}.txt"))
    if not is_open:
        tab.page.reload()
        tab.sees("#banners", "is gone")
    tab.press("Control+s")
    tab.sees("dialog", f"{path.name} has been moved or deleted")
    tab.push("Save it there")
    tab.sees("#toasts", f"Saved {renamed.name}#2")
    expect(tab.page.get_by_label("Level", exact=True)).to_be_visible()
    assert (path.exists(), renamed.read_text()) == (False, source(first, EDITED))


def test_a_draft_that_knows_only_its_number_asks(tab):
    path = tab.studio.folder / "older.txt"
    path.write_text(source(NEW, FIRST, SECOND))
    draft = {"format_version": 1, "name": "older.txt#2", "text": source(EDITED), "base": "0", "game": "puzzlescript"}
    (folder := tab.studio.folder / ".levelscope/drafts").mkdir(parents=True, exist_ok=True)
    (folder / "older.json").write_text(json.dumps(draft))
    tab.open("older.txt#2", draft="older").sees("#banners", "unclear which of its levels")
    tab.press("Control+s")
    tab.push("Save as older-2.txt")
    tab.sees("#toasts", "Saved older-2.txt")
    assert path.read_text() == source(NEW, FIRST, SECOND)
    (tab.studio.folder / "older-2.txt").unlink()


def test_a_sokoban_level_is_followed_too(tab):
    one, two = "#####\n#@$.#\n#####\n\n", "######\n#@$ .#\n######\n\n"
    tab.open("set.xsb#2", one + two).sees("#verdict", "Solvable in 2")
    (tab.studio.folder / "set.xsb").write_text("#######\n#@$  .#\n#######\n\n" + one + two)
    tab.sees("#title", "set.xsb#3")
    tab.sees("#verdict", "Solvable in 2")


def test_a_map_of_a_project_is_followed_by_its_name(tab):
    grid = np.pad(np.zeros((4, 8), int), 1, constant_values=1)
    project = json.loads(ldtk_project(grid, [("Player", 20, 80, 20, 20)], 20))
    first, second, new = (project["levels"][0] | {"identifier": name} for name in ("First", "Second", "New"))
    tab.open("rooms.ldtk#2", json.dumps(project | {"levels": [first, second]})).sees("#review", "fact")
    (path := tab.studio.folder / "rooms.ldtk").write_text(json.dumps(project | {"levels": [new, first, second]}))
    tab.page.wait_for_selector("#view[data-ready='rooms.ldtk#3']")
    path.write_text(json.dumps(project | {"levels": [new, first, new]}))
    tab.sees("#banners", "no longer has just one level named Second")
