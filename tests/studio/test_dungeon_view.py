import json

from playwright.sync_api import expect

import levelscope
from tests.levels import HALL

GOAL = "arousal rises for 3s"


def test_painting_finds_rooms_and_says_what_is_missing(tab):
    tab.open().push("New dungeon")
    tab.sees("#dungeon-status", "1 room")
    tab.stroke((20, 1), (20, 22))
    expect(tab.page.locator("#dungeon-status")).to_have_class("bad")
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


def test_an_evolution_is_stopped_resumed_and_opened(tab):
    tab.open("example:cellar", goal=GOAL, population=6, generations=5000, evolution="bred")
    tab.push("Evolve")
    tab.sees("#evolution-status", "Generation")
    tab.push("Stop")
    tab.sees("#evolution-status", "Stopped after generation")
    reached = len(json.loads((tab.studio.folder / "bred/checkpoint.json").read_text())["history"])
    tab.page.get_by_label("Generations").fill(str(reached + 2))
    tab.push("Resume")
    tab.sees("#evolution-status", f"Finished after generation {reached + 2}.")
    tab.page.locator("#evolved a").first.click()
    tab.sees("#title", "bred/level-1")
    tab.sees("#pattern-verdict", "Matches for")


def test_an_evolution_can_keep_the_open_maps_walls(tab):
    tab.open("hall.txt", HALL, goal="health falls, later joy", population=6, generations=2, evolution="own")
    tab.sees("#pattern-verdict", "by chance")
    tab.page.get_by_label("Keep this map's walls").check()
    tab.push("Evolve")
    tab.sees("#evolution-status", "Finished after generation 2.")
    evolved, own = (levelscope.load_dungeon(tab.studio.folder / name) for name in ("own/level-1.txt", "hall.txt"))
    assert ((evolved.tiles == ord("x")) == (own.tiles == ord("x"))).all()


def test_a_ghost_is_tried_everywhere(tab):
    tab.open("try.txt", HALL, goal="arousal rises").push("Try everywhere")
    tab.sees("#what-if", "1. at")
