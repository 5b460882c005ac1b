"""Saving, and files that change on disk."""

import pytest
from playwright.sync_api import expect

from levelscope.server import puzzle
from levelscope.server.calls import Options, Tab
from levelscope.server.workspace import Workspace
from tests.levels import FLAT

BOX = "#####\n#@$.#\n#####\n"
NEARER = FLAT.replace(".>R...E...", ".>R.E.....")


def test_a_file_changed_on_disk_reloads_but_is_never_overwritten_unasked(tab):
    path = tab.studio.folder / "disk.snake"
    tab.open(path.name, FLAT).sees("#verdict", "Solvable in 4")
    path.write_text(NEARER)
    tab.sees("#verdict", "Solvable in 2")
    tab.stroke((0, 0))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    path.write_text(FLAT)
    tab.sees("#banners", "changed on disk")
    tab.press("Control+s")
    tab.sees("dialog", "disk.snake has changed on disk")
    tab.press("Enter")
    expect(tab.page.locator("dialog")).to_have_count(0)
    assert path.read_text() == FLAT
    tab.press("Control+s")
    tab.push("Replace it")
    tab.sees("#toasts", "Saved")
    assert path.read_text() == NEARER.replace("..........", "#.........", 1)


def test_a_file_that_became_a_collection_is_not_saved_over(tab):
    path, first = tab.studio.folder / "grown.xsb", "######\n#@$ .#\n######\n"
    tab.open(path.name, "#####\n#@$.#\n#####\n").sees("#verdict", "Solvable in 1")
    path.write_text(f"{first}\n{first}\n{first}")
    tab.sees("#verdict", "Solvable in 2")
    tab.press("Control+s")
    expect(tab.page.get_by_label("Save as")).to_have_value("grown-2.xsb")
    assert path.read_text().count("@") == 3


def test_a_level_of_a_collection_is_offered_a_name_with_its_number(tab):
    (tab.studio.folder / "many.xsb").write_text("Author: Ann\n\n" + f"; Tiny\n{BOX}\n" * 3)
    tab.open("many.xsb#3").sees("#verdict", "Solvable in 1")
    tab.push("Grow top")
    tab.press("Control+s")
    expect(tab.page.get_by_label("Save as")).to_have_value("many-3.xsb")
    tab.sees("dialog", "could not write this file back")
    tab.press("Enter")
    tab.sees("#toasts", "Saved many-3.xsb")
    expect(tab.page.get_by_label("Level", exact=True)).to_be_hidden()
    assert (tab.studio.folder / "many-3.xsb").read_text() == f"; Tiny\n-----\n{BOX}Author: Ann\n"


SLC = '<SokobanLevels><LevelCollection Copyright="Ann">{}</LevelCollection></SokobanLevels>'
SLC_ROWS = "".join(f"<L>{row}</L>" for row in BOX.splitlines())


@pytest.mark.parametrize(
    ("ending", "collection", "alone"),
    [
        (
            "sok",
            f"Author: Ann\n\n{BOX}Title: One\n\n{BOX}Title: Two\nAuthor: Bo\n\n; 3\n{BOX}",
            f"{BOX}Title: Two\nAuthor: Bo\n",
        ),
        (
            "slc",
            SLC.format(f'<Level Id="One">{SLC_ROWS}</Level><Level Id="Two">{SLC_ROWS}</Level>'),
            f"{BOX}Title: Two\nAuthor: Ann\n",
        ),
        ("snake", f"{FLAT}\n; Two, by Bo\n{FLAT}; Three\n{FLAT}", FLAT.replace("\n", "\n; Two, by Bo\n", 1)),
    ],
    ids=["sok", "slc", "snake"],
)
def test_a_level_takes_its_title_and_author_out_of_a_collection(tmp_path, ending, collection, alone):
    state = Tab(Workspace(tmp_path), Options())
    (tmp_path / f"all.{ending}").write_text(collection)
    opened = puzzle.open(state, f"all.{ending}#2")
    assert opened["text"] == alone == puzzle.picture(state, opened["game"]["name"], alone)["text"]
    (tmp_path / opened["save_as"]).write_text(alone)
    assert puzzle.open(state, opened["save_as"])["save_as"] is None


@pytest.mark.parametrize(
    ("kind", "typed", "name"),
    [
        ("snakebird", "bridge", "bridge.snake"),
        ("sokoban", "take 1.2", "take 1.2.xsb"),
        ("dungeon", "pit.", "pit.txt"),
    ],
)
def test_a_name_without_its_ending_gets_it(tab, kind, typed, name):
    tab.open(f"new:{kind}").save_as(typed)
    tab.sees("#toasts", f"Saved {name}")
    tab.open().page.locator(".card", has_text=name).click()
    expect(tab.page.locator("#board")).to_be_visible()
    tab.save_as(".hidden")
    tab.sees("#toasts", "would not be listed")


def test_unsaved_means_that_the_file_differs(tab):
    path, title = tab.studio.folder / "mine.snake", tab.page.locator("#title")
    tab.open(path.name, FLAT).sees("#verdict", "Solvable in 4")
    tab.stroke((3, 4), (5, 4), button="right")
    tab.sees("#verdict", "Unsolvable")
    path.write_text(NEARER)
    tab.push("Keep mine")
    tab.press("Control+z")
    tab.sees("#verdict", "Solvable in 4")
    expect(title).to_have_class("unsaved")
    tab.page.reload()
    tab.sees("#banners", "has changed on disk since")
    tab.push("Discard them")
    tab.sees("#verdict", "Solvable in 2")
    expect(title).not_to_have_class("unsaved")
    path.write_text(NEARER.replace("E", "?"))
    tab.sees("#banners", "cannot be read")
    path.unlink()
    tab.sees("#banners", "moved or deleted")
    expect(title).to_have_class("unsaved")
    assert tab.saved(path.name) == NEARER


def test_saving_over_a_collection_says_what_it_would_cost(tab):
    path, collection = tab.studio.folder / "pack.xsb", "#####\n#@$.#\n#####\n\n" * 99
    tab.open("pack.xsb#1", collection).save_as("pack")
    tab.sees("dialog", "a collection of 99 levels")
    tab.push("Save as pack-2.xsb")
    tab.sees("#toasts", "Saved pack-2.xsb")
    assert path.read_text() == collection
    tab.save_as("pack.xsb")
    tab.push("Replace all 99")
    tab.sees("#toasts", "Saved pack.xsb")
    assert path.read_text().count("@") == 1
    assert (tab.studio.folder / ".levelscope/replaced/pack.xsb").read_text() == collection


def test_names_stay_text_and_errors_are_words(tab):
    name = "&lt;b&gt; 'wörld' &amp;.schem"
    (tab.studio.folder / name).write_text("not a schematic")
    tab.open().page.get_by_text(name).click()
    tab.sees(".failure", name)
    tab.sees(".failure", "not NBT")
    tab.open("../outside.snake").sees(".failure", "outside the folder")


def test_a_huge_search_does_not_stall_another_tab(new_tab):
    room = ["#" * 22, "#@" + " " * 19 + "#", *["# $ $ $ $   . . . .  #", "#" + " " * 20 + "#"] * 4, "#" * 22]
    busy = new_tab().open("huge.xsb", "\n".join(room) + "\n", gradients=1)
    busy.sees("#progress", "earch")
    other = new_tab().open("small.snake", FLAT)
    other.sees("#verdict", "Solvable in 4")
    assert "Tried" not in busy.page.inner_text("#gradient-status")
