"""Unsaved work, with several tabs and a killed server."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from benchmarks.browser import Studio
from tests.levels import FLAT
from tests.shared import ROOT
from tests.studio.conftest import SHORT_HALL

BOXES = "######\n#@$ .#\n#    #\n######\n"


@pytest.fixture(autouse=True)
def no_drafts(studio):
    shutil.rmtree(studio.folder / ".levelscope/drafts", ignore_errors=True)


def add_fruit(tab):
    tab.sees("#verdict", "Solvable in 4")
    tab.press("5")
    tab.stroke((5, 3))
    tab.sees("#verdict", "Solvable in 3")


def entries(tab):
    tab.open().sees("h1", "Measure a level")
    return tab.page.locator("#drafts .entry")


def test_nothing_is_lost_or_seems_taken_while_the_server_is_down(new_tab, tmp_path):
    with Studio(tmp_path) as studio:
        idle = new_tab(studio).open("a.snake", FLAT)
        idle.sees("#verdict", "Solvable in 4")
        tab = new_tab(studio).open("a.snake")
        add_fruit(tab)
        player = new_tab(studio).open("hall.txt", SHORT_HALL)
        player.sees("#dungeon-status", "room")
        player.win_the_hall()
        player.push("Rate arousal")
        studio.kill()
        player.sees("#toasts", "Not saved yet")
        player.sees("#banners", "Keep this tab open")

        tab.sees("#banners", "Nothing can be changed or saved")
        expect(tab.page.locator("#view")).to_have_attribute("inert", "")
        tab.stroke((3, 4), (5, 4), button="right")
        tab.press("Control+z", "Control+s")
        tab.sees("#toasts", "Not saved")
        tab.page.close()

        studio.start()
        player.sees("#live", "Saved recordings/hall-player.json")
        assert list(json.loads((tmp_path / "recordings/hall-player.json").read_text())["ratings"]) == ["arousal"]
        expect(idle.page.locator("#banner-offline")).to_have_count(0)
        idle.stroke((0, 0))
        idle.press("Control+z")
        expect(idle.page.get_by_role("button", name="Redo")).to_be_enabled()
        expect(entries(idle)).to_have_count(1)
        idle.open("a.snake").sees("#verdict", "Solvable in 3")
        assert (tmp_path / "a.snake").read_text() == FLAT
        idle.push("Discard them")
        idle.sees("#verdict", "Solvable in 4")
        expect(entries(idle)).to_have_count(0)


def test_two_tabs_on_one_level_keep_their_own_changes(new_tab):
    first = new_tab().open("both.snake", FLAT)
    add_fruit(first)
    second = new_tab().open("both.snake")
    second.sees("#banners", "Another tab has unsaved changes")
    second.sees("#verdict", "Solvable in 4")
    second.stroke((3, 4), (5, 4), button="right")
    second.sees("#verdict", "Unsolvable")
    first.page.reload()
    first.sees("#verdict", "Solvable in 3")
    first.saved("both.snake")
    second.sees("#banners", "changed on disk")
    second.page.close()
    expect(entries(first)).to_have_count(1)
    first.push("Open")
    first.sees("#verdict", "Unsolvable")


def test_each_new_level_has_its_own_draft(tab):
    for column in (1, 2):
        tab.open().push("New snakebird")
        tab.sees("#verdict", "Not playable yet")
        expect(tab.page.locator("#title")).not_to_have_class("unsaved")
        tab.stroke((column, 0))
        expect(tab.page.locator("#title")).to_have_class("unsaved")
    expect(entries(tab)).to_have_count(2)
    tab.push("Open")
    tab.save_as("older")
    tab.sees("#toasts", "Saved older.snake")
    assert (tab.studio.folder / "older.snake").read_text().splitlines()[1].startswith(".#.")
    expect(entries(tab)).to_have_count(1)
    tab.push("Discard")
    tab.push("Discard it")
    expect(tab.page.locator("#drafts .entry")).to_have_count(0)


def test_a_draft_outlives_whatever_happens_to_its_file(tab):
    path = tab.studio.folder / "fate.snake"
    add_fruit(tab.open(path.name, FLAT))
    expect(entries(tab)).to_contain_text("unsaved changes")

    tab.open(path.name, FLAT.replace(".>R...E...", ".>R.E.....")).sees("#verdict", "Solvable in 2")
    tab.sees("#banners", "an earlier file of this name")
    expect(entries(tab)).to_contain_text("its file has changed")

    tab.open(path.name, FLAT.replace("E", "?")).sees(".failure", "Unsaved work")
    tab.push("Open")
    tab.sees("#verdict", "Solvable in 3")
    expect(entries(tab)).to_have_count(1)

    path.rename(path.with_name("renamed.snake"))
    tab.page.reload()
    tab.sees("#drafts", "its file is gone")
    tab.push("Open")
    tab.sees("#verdict", "Solvable in 3")
    tab.press("Control+s")
    tab.page.get_by_label("Save as").press("Enter")
    tab.sees("#toasts", "Saved fate.snake")
    expect(entries(tab)).to_have_count(0)


def test_the_first_level_of_a_collection_has_one_draft_by_either_name(tab):
    tab.open("./two.xsb#1", f"{BOXES}\n{BOXES}").sees("#verdict", "Solvable in 2")
    tab.stroke((3, 1))
    tab.sees("#verdict", "Unsolvable")
    tab.open("two.xsb#2").sees("#verdict", "Solvable in 2")
    tab.open("two.xsb").sees(".card", "unsaved changes")
    tab.page.locator(".card").first.click()
    tab.sees("#verdict", "Unsolvable")


def test_drafts_of_the_first_release_open_beside_a_damaged_one(tab):
    (drafts := tab.studio.folder / ".levelscope/drafts").mkdir(parents=True)
    stored = (ROOT / "tests/samples/draft-1.json").read_text()
    (drafts / "cut.json").write_text(stored[:-30])
    (drafts / "whole.json").write_text(stored)
    (drafts / "map.json").write_text(json.dumps(json.loads(stored) | {"name": "lost.txt", "text": SHORT_HALL}))
    expect(entries(tab)).to_have_count(3)
    tab.push("Show what is left")
    assert "\n.>R...E...\n" in tab.page.get_by_label("What is left").input_value()
    tab.push("Close")
    tab.page.get_by_role("link", name="a.snake", exact=True).click()
    tab.sees("#verdict", "Solvable in 4")
    entries(tab).get_by_role("link", name="lost.txt").click()
    tab.sees("#dungeon-status", "room")
