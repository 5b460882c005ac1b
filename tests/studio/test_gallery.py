"""The gallery's verdicts, folders and search, packs, and the first run."""

import re

import psutil
from playwright.sync_api import expect

from benchmarks.browser import Studio
from levelscope.server import precompile
from tests.levels import FLAT
from tests.studio.conftest import SHORT_HALL

SOLVABLE, STUCK = "######\n#@$ .#\n######\n", "######\n#@ .$#\n######\n"


def fill_folder(tab, name, files):
    (folder := tab.studio.folder / name).mkdir()
    for file, text in files.items():
        (folder / file).write_text(text)
    return folder


def test_each_card_has_its_verdict_and_the_folder_and_search_stay_in_the_url(tab):
    walled = SHORT_HALL.replace("x........x", "x...x....x").replace("p...0", "p.x.0")
    files = {"10.snake": FLAT, "9.xsb": STUCK, "set.xsb": f"{SOLVABLE}\n{STUCK}", "typo.snake": FLAT.replace("E", "?")}
    folder = fill_folder(tab, "act 2", files | {"walled.txt": walled})
    tab.open().push("act 2")
    cards = tab.page.locator(".card:visible")
    expect(cards).to_contain_text(["Unsolvable", "Solvable in 4", "A pack of 2", "Cannot be measured", "1 fault"])
    tab.page.get_by_label("Find a level").fill("9 puzzle")
    (folder / "9.xsb").write_text(SOLVABLE)
    tab.page.reload()
    expect(cards).to_have_text(["9.xsbSolvable in 2puzzle"])


def test_a_collection_opens_as_its_pack_and_a_finding_shows_its_levels(tab):
    longer = "#######\n#@  $.#\n#     #\n#######\n"
    tab.open("three.xsb", f"; Long way\n{longer}\n{STUCK}\n{SOLVABLE}").sees("#review", "Level 2 cannot be solved")
    cards = tab.page.locator(".card")
    expect(cards).to_contain_text(["level 1: Long waySolvable in 3", "level 2Unsolvable", "level 3Solvable in 2"])
    tab.push("Easiest first")
    expect(cards).to_contain_text(["level 3", "level 1", "level 2"])
    tab.page.locator("#review button").first.click()
    expect(cards).to_contain_text(["level 2"])
    cards.click()
    tab.sees("#verdict", "Unsolvable")
    tab.page.get_by_text("See the whole pack").click()
    tab.sees("#review", "1 fault")
    (tab.studio.folder / "three.xsb").write_text(f"{longer}\n{SOLVABLE}")
    tab.sees("h1", "A pack of 2 levels")


def test_a_folder_is_a_pack_even_with_a_file_that_cannot_be_read(tab):
    fill_folder(tab, "act 3", {"a.snake": FLAT, "b.snake": FLAT.replace("E", "?")})
    tab.open().push("act 3")
    tab.page.get_by_text("See its puzzles as a pack").locator("visible=true").click()
    tab.sees("#review", "B.snake cannot be played: line")
    expect(tab.page.locator(".card")).to_contain_text(["a.snakeSolvable in 4", "b.snakeCannot be played"])
    (tab.studio.folder / "act 3/b.snake").write_text(FLAT.replace("R...E", "R.E.."))
    expect(tab.page.locator(".card")).to_contain_text(["a.snakeSolvable in 4", "b.snakeSolvable in 2"])


def test_a_first_run_compiles_in_the_background_until_the_studio_is_killed(new_tab, tmp_path, monkeypatch):
    monkeypatch.setenv("LEVELSCOPE_CACHE", str(tmp_path / ".cache"))
    with Studio(tmp_path, precompile=True) as studio:
        tab = new_tab(studio).open("new:sokoban")
        tab.sees("#banners", re.compile(r"compiling for this machine in the background \(\d+ to go\)"))
        tab.sees("#review", "The level has no player")
        [compiler] = psutil.Process(studio.pid).children()
        studio.kill()
        tab.sees("#banners", "server has stopped")
        assert not psutil.wait_procs([compiler], 30)[1] or compiler.status() == psutil.STATUS_ZOMBIE
        assert not list(tmp_path.glob(".cache/kernels/compiled-*"))


def test_the_compiling_runs_to_its_end_and_is_not_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr(precompile, "cache_folder", lambda: tmp_path)  # Only for its stamp.
    with precompile.in_background():
        precompile.wait()
    assert len(list(tmp_path.glob("compiled-*"))) == 1
    monkeypatch.delattr(precompile, "runs_of")
    with precompile.in_background():
        precompile.wait()
