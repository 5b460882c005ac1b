import json
import re
import shutil

from playwright.sync_api import expect
from pytest import approx

import levelscope
from benchmarks.browser import Studio, cell_on_screen
from levelscope.exprex.pattern import Pattern
from levelscope.lenses.dungeon.scoring import VOCABULARY
from levelscope.model.dungeon import TILES
from tests.levels import HALL
from tests.shared import ROOT
from tests.studio.conftest import SHORT_HALL

GOAL = "arousal rises for 3s"


def test_painting_finds_rooms_and_says_what_is_missing(tab):
    tab.open().push("New dungeon")
    tab.sees("#dungeon-status", "1 room")
    tab.stroke((20, 1), (20, 22))
    expect(tab.page.locator("#dungeon-status")).to_have_class("bad")
    tab.sees("#review", "The goal at 36,11 cannot be reached; the player gets no nearer than 19,11.")
    tab.stroke((20, 10), (20, 12), button="right")
    tab.sees("#dungeon-status", "2 rooms")
    tab.press("6")
    tab.stroke((10, 5))
    tab.press("Control+s")
    tab.page.get_by_label("Save as").press("Enter")
    tab.sees("#toasts", "Saved dungeon.txt")
    assert levelscope.load_dungeon(tab.studio.folder / "dungeon.txt").text.splitlines()[5][10] == "f"


def test_personas_play_and_a_pattern_lights_its_seconds(tab):
    expected = levelscope.playtest("example:crypt", GOAL)
    tab.open("example:crypt")
    expect(tab.page.locator("#personas button")).to_have_count(5)
    tab.page.get_by_label("Pattern").fill("arousel rises")
    tab.sees("#pattern-verdict", "did you mean 'arousal'")
    tab.page.get_by_label("Pattern").fill(GOAL)
    tab.sees("#pattern-verdict", f"Matches for {expected.fitness} of 5")
    assert int(tab.page.locator("#timeline").get_attribute("data-lit")) == expected.fitness > 0
    tab.page.locator("#personas button").last.click()
    tab.sees(".readout", "Health")
    tab.sees("#persona", "The fighter is a simulated player")
    tab.page.get_by_label("Time").press("End")
    tab.page.reload()
    last = {feeling: chr(letters[-1]) for feeling, letters in expected.plays[-1].sentence.letters.items()}
    verbs = {"i": "rises", "d": "falls", "s": "is steady"}
    tab.sees("#feeling", f"fighter's arousal {verbs[last['arousal']]} and pleasure {verbs[last['pleasure']]}")
    tab.sees(".readout", "Health")


def test_the_pattern_box_offers_only_words_that_it_knows(tab):
    pattern = tab.open("example:cellar").page.get_by_label("Pattern")
    tab.page.get_by_label("Ready arc").select_option(label="payoff")
    tab.sees("#pattern-verdict", "Matches for")
    pattern.fill("aro")
    pattern.press("Tab")
    tab.page.get_by_text("The words it knows").click()
    tab.push("rises")
    expect(pattern).to_have_value("arousal rises ")
    forms = ["{} rises", "arousal {}", "{}", "{}", "joy {}", "joy {} calm"]
    for form, chips in zip(forms, tab.page.locator("#words .chips").all(), strict=True):
        for phrase in chips.get_by_role("button").all_inner_texts():
            text = "at first joy" if phrase == "at first" else form.format(phrase)
            assert Pattern.of(text, VOCABULARY).regex


def test_playing_and_rating_gives_a_recording(tab):
    tab.open("hall.txt", HALL).sees("#dungeon-status", "room")
    tab.press("p")
    tab.sees("#live", "Arrows walk")
    tab.press("Space")
    tab.page.keyboard.down("ArrowRight")
    tab.sees("#live", "You won")
    tab.page.keyboard.up("ArrowRight")
    for feeling, key in (("arousal", "ArrowUp"), ("pleasure", "ArrowDown")):
        tab.page.keyboard.down(key)
        tab.push(f"Rate {feeling}")
        tab.sees("#live", f"✓ Rate {feeling}")
        tab.page.keyboard.up(key)
    tab.sees("#live", "Saved recordings/hall-player.json")
    path = tab.studio.folder / "recordings/hall-player.json"
    assert "hit" in [key for _, key in json.loads(path.read_text())["keys"]]
    assert levelscope.match("arousal rises and pleasure falls throughout", path).matched


def test_a_finished_play_is_not_dropped_unasked(tab):
    tab.open("short.txt", SHORT_HALL).sees("#dungeon-status", "room")
    tab.win_the_hall()
    tab.press("p")
    tab.sees("dialog", "Your last play is not saved")
    tab.push("Cancel")
    tab.sees("#live", "You won")
    tab.open().push("Save it")
    tab.sees("#toasts", "Saved recordings/short-player.json")
    assert json.loads((tab.studio.folder / "recordings/short-player.json").read_text())["keys"]


def evolution(tab, folder):
    return tab.page.locator(".evolution", has=tab.page.get_by_text(folder, exact=True))


def test_an_evolution_outlives_its_tab_and_is_resumed_from_the_list(new_tab):
    first = new_tab().open("example:cellar", goal=GOAL, population=6, generations=5000, evolution="bred")
    first.push("Evolve")
    expect(evolution(first, "bred")).to_contain_text("Generation")
    first.page.close()
    tab = new_tab().open()
    bred = evolution(tab, "bred")
    expect(bred).to_contain_text(f"“{GOAL}” · population 6")
    bred.get_by_role("button", name="Stop").click()
    expect(bred).to_contain_text("Stopped after generation")
    reached = len(json.loads((tab.studio.folder / "bred/checkpoint.json").read_text())["history"])
    bred.get_by_label("Last generation").fill(str(reached + 2))
    bred.get_by_role("button", name="Resume").click()
    expect(bred).to_contain_text(f"Finished after generation {reached + 2}.")
    bred.locator("a").first.click()
    tab.sees("#title", "bred/level-1")
    tab.sees("#pattern-verdict", "Matches for")


def test_a_checkpoint_of_the_first_release_is_listed_and_resumed(tab):
    (folder := tab.studio.folder / "old").mkdir()
    shutil.copy(ROOT / "tests/dungeon/samples/evolution-by-fitness-1.json", folder / "checkpoint.json")
    old = evolution(tab.open(), "old")
    expect(old).to_contain_text("population 10 · seed 3")
    old.get_by_label("Last generation").fill("3")
    old.get_by_role("button", name="Resume").click()
    expect(old).to_contain_text("Finished after generation 3.")
    expect(old.locator(".note").first).to_contain_text("ranks by fitness")


def test_an_evolution_can_keep_the_open_maps_walls(tab):
    tab.open("hall.txt", HALL, goal="health falls, later joy", population=6, generations=2, evolution="own")
    tab.sees("#pattern-verdict", "by chance")
    tab.page.get_by_label("Keep this map's walls").check()
    tab.push("Evolve")
    expect(evolution(tab, "own")).to_contain_text("Finished after generation 2.")
    evolved, own = (levelscope.load_dungeon(tab.studio.folder / name) for name in ("own/level-1.txt", "hall.txt"))
    assert ((evolved.tiles == ord("x")) == (own.tiles == ord("x"))).all()
    assert json.loads((tab.studio.folder / "own/evolution.json").read_text())["map"] == HALL


def test_a_ghost_is_tried_everywhere(tab):
    tab.open("try.txt", HALL, goal="arousal rises").push("Try everywhere")
    tab.sees("#what-if", "1. at")
    x, y = map(int, re.findall(r"\d+", tab.page.locator("#what-if b").first.inner_text())[1:])
    tab.page.get_by_role("button", name="Put it there").first.click()
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    assert tab.saved("try.txt").splitlines()[y][x] == next(tile.letter for tile in TILES if tile.name == "ghost")
    tab.press("Control+z")
    expect(tab.page.locator("#title")).to_have_class("unsaved")


def test_a_dungeon_opens_on_its_review_and_a_click_goes_there(tab):
    x, _, y = map(int, levelscope.review("example:cellar").findings[0].at)
    tab.open("example:cellar").sees("#review", f"die, the runner at {x},{y}.")
    tab.page.locator("#review button").first.click()
    assert tab.drawn("found") == f"{x},{y}"
    board = tab.page.locator("#board").bounding_box()
    middle = (board["x"] + board["width"] / 2, board["y"] + board["height"] / 2)
    assert cell_on_screen(tab.page, x, y) == approx(middle, abs=2)


def test_a_killed_server_takes_no_tag_and_its_evolution_is_resumed(new_tab, tmp_path):
    with Studio(tmp_path) as studio:
        tagger = new_tab(studio).open("hall.txt", SHORT_HALL.replace("p..", "p.m"), object="coin 1", **{"as": "world"})
        landmark = tagger.page.get_by_label("landmark", exact=True)
        landmark.scroll_into_view_if_needed()
        tab = new_tab(studio).open("example:cellar", goal=GOAL, population=6, generations=5000, evolution="cut")
        tab.push("Evolve")
        cut = evolution(tab, "cut")
        expect(cut).to_contain_text(re.compile(r"Generation (?!1 )\d+ of"))
        studio.kill()
        tab.sees("#toasts", "It can be resumed")
        reached = len(json.loads((tmp_path / "cut/checkpoint.json").read_text())["history"])
        tagger.sees("#banners", "Nothing can be changed or saved")
        landmark.click(force=True)
        expect(landmark).not_to_be_checked()

        studio.start()
        expect(cut).to_contain_text(f"Stopped after generation {reached}.")
        cut.get_by_label("Last generation").fill(str(reached + 1))
        cut.get_by_role("button", name="Resume").click()
        expect(cut).to_contain_text(f"Finished after generation {reached + 1}.")
        expect(cut).to_contain_text(GOAL)
        expect(tagger.page.locator("#banner-offline")).to_have_count(0)
        assert not (tmp_path / "hall.levelscope.toml").exists()
        landmark.click()
        tagger.sees("#toasts", "Saved to hall.levelscope.toml")
