import json
import math
import re
import shutil
from itertools import combinations

from playwright.sync_api import expect
from pytest import approx

import levelscope
from benchmarks.browser import Studio, cell_on_screen
from levelscope.exprex.pattern import Pattern
from levelscope.formats.readers.dungeon import parse_dungeon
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


def test_a_missed_mood_is_explained_and_drawn_and_the_pattern_is_kept_with_the_map(tab):
    wanted, path = "tension builds, followed by relief", tab.studio.folder / "moods.txt"
    tab.open("example:cellar").sees("#personas", "died")
    fighter = tab.page.locator("#personas button").last.element_handle()
    tab.type("Pattern", wanted)
    tab.sees("#pattern-verdict", "No. Matches for 0 of 5")
    tab.sees("#explanation", "Tension built at 5-9 s, but there was no relief straight after that: at 9-16 s arousal")
    tab.sees("#meanings", "Tension is when arousal rises and pleasure does not rise.")
    expect(tab.page.locator("#timeline")).to_have_attribute(
        "data-moods", re.compile("tension:5,6,7,8,16,17,18 relief: ")
    )
    fighter.click()  # The very button that was there before the typing.
    tab.sees(
        "#explanation", "No for the fighter. Tension did not build at any time: at 3-16 s arousal rose, but pleasure"
    )
    tab.save_as(path.name)
    tab.sees("#pattern-kept", "moods.levelscope.toml")
    tab.open().sees("h1", "Measure")
    tab.open(path.name).sees("#nearest", "for 3 of 5")
    expect(tab.page.get_by_label("Pattern", exact=True)).to_have_value(wanted)
    tab.push("tension builds, then arousal falls")
    tab.sees("#pattern-verdict", "Yes. Matches for 3 of 5")
    tab.sees("#pattern-kept", "moods.levelscope.toml")
    assert levelscope.playtest(path).fitness == 3


def test_a_control_stays_under_the_hand_while_an_answer_arrives_over_it(tab):
    tab.open("example:cellar").sees("#review", "fact")
    tab.page.clock.install()
    tab.page.clock.pause_at(tab.page.evaluate("Date.now() / 1000 + 1"))
    runner = tab.page.locator("#personas button").first
    before = runner.bounding_box()
    tab.page.mouse.move(before["x"] + 9, before["y"] + 9)
    tab.page.get_by_label("Pattern", exact=True).fill("gloom, then joy")
    tab.sees("#pattern-verdict", "Matches for")
    assert runner.bounding_box() == approx(before, abs=1)
    tab.page.clock.run_for(1000)
    assert runner.bounding_box()["y"] > before["y"] + 40


def test_a_draft_keeps_its_pattern(tab):
    tab.open("new:dungeon").sees("#dungeon-status", "room")
    tab.stroke((5, 5))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    tab.type("Pattern", "joy")
    tab.open().page.get_by_role("link", name="A new dungeon").first.click()
    expect(tab.page.get_by_label("Pattern", exact=True)).to_have_value("joy")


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


def test_a_win_shows_on_the_board_and_is_rated_on_its_own_map_under_the_last_name_typed(tab):
    def is_wall_in_view():
        """Two rows under the player, who stays in the middle."""
        return tab.page.evaluate("""() => {
            const board = document.querySelector("#board"), [scale] = JSON.parse(`[${board.dataset.layout}]`);
            const [x, y] = [board.width / 2, board.height / 2 + 1.7 * scale];
            return board.getContext("2d").getImageData(x, y, 1, 1).data[0] < 128;
        }""")

    tab.open("rated.txt", SHORT_HALL).sees("#dungeon-status", "room")
    tab.win_the_hall()
    tab.sees("#outcome", "You won after")
    tab.stroke((1, 4), (8, 4))
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    expect(tab.page.locator("#outcome")).to_be_hidden()
    tab.page.clock.install()
    tab.page.clock.pause_at(tab.page.evaluate("Date.now() / 1000 + 1"))
    tab.push("Rate arousal")
    tab.page.clock.run_for(200)
    tab.sees("#live", "the map as you played it")
    assert not is_wall_in_view()
    tab.press("Control+z")
    tab.sees("#toasts", "You are playing")
    tab.page.clock.resume()
    tab.sees("#live", "Saved recordings/rated-player.json")
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    tab.type("Your name", "An")
    tab.sees("#live", "Saved recordings/rated-an.json")
    tab.page.keyboard.type("n Lee")
    tab.sees("#live", "Saved recordings/rated-ann_lee.json")
    [path] = tab.studio.folder.glob("recordings/rated-*")
    assert json.loads(path.read_text())["player"] == "Ann Lee"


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
    first.type("Seed", "7")
    first.page.get_by_role("button", name="Evolve").dblclick(delay=150)
    expect(evolution(first, "bred")).to_contain_text("Generation")
    expect(first.page.locator("#toasts")).to_be_empty()
    first.type("Folder", "twin")
    first.push("Evolve")
    first.sees("#toasts", "the same evolution is running in bred")
    first.page.close()
    tab = new_tab().open()
    bred = evolution(tab, "bred")
    expect(bred).to_contain_text(f"“{GOAL}” · population 6 · seed 7")
    bred.get_by_role("button", name="Stop").click()
    expect(bred).to_contain_text("Stopped after generation")
    reached = len(json.loads((tab.studio.folder / "bred/checkpoint.json").read_text())["history"])
    bred.get_by_label("Last generation").fill(str(reached + 2))
    bred.get_by_role("button", name="Resume").click()
    expect(bred).to_contain_text(f"Finished after generation {reached + 2}.")
    bred.locator("a").first.click()
    tab.sees("#title", "bred/level-1")
    tab.open("bred/level-2.txt").sees("#title", "bred/level-2")
    expect(tab.page.get_by_label("Pattern", exact=True)).to_have_value(GOAL)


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

    before = {path.read_text() for path in tab.studio.folder.glob("own/level-*.txt")}
    evolution(tab, "own").get_by_role("button", name="Resume").click()
    expect(evolution(tab, "own")).to_contain_text("The levels that these replace are kept as earlier-level-")
    expect(evolution(tab, "own").locator("summary").last).to_contain_text("earlier level")
    assert before <= {path.read_text() for path in tab.studio.folder.glob("own/*level-*.txt")}


def test_a_ghost_is_tried_everywhere(tab):
    tab.open("try.txt", HALL, goal="joy in room 2").push("Try everywhere")
    tab.sees("#what-if", "No player matches this pattern here")
    tab.type("Pattern", "fear")
    tab.push("Try everywhere")
    tab.sees("#what-if", "1. at")
    tab.hover(0, 0)
    tab.page.mouse.wheel(0, 600)  # So far out that neighbouring tiles are nearer than a pin is wide.
    expect(tab.page).to_have_url(re.compile(r"camera=0\.3"))
    pins = [tuple(map(int, pin.split(","))) for pin in tab.drawn("pins").split()]
    assert len(pins) >= 5 and min(math.dist(*pair) for pair in combinations(pins, 2)) >= 18
    promised = re.search(r"([\d.]+)% → ([\d.]+)%", tab.page.inner_text("#what-if")).groups()
    x, y = map(int, re.findall(r"\d+", tab.page.locator("#what-if b").first.inner_text())[1:])
    tab.page.get_by_role("button", name="Put it there").first.click()
    expect(tab.page.locator("#title")).to_have_class("unsaved")
    assert tab.saved("try.txt").splitlines()[y][x] == next(tile.letter for tile in TILES if tile.name == "ghost")
    shares = [
        levelscope.playtest(one, "fear").expected_share for one in (parse_dungeon(HALL), tab.studio.folder / "try.txt")
    ]
    assert list(map(float, promised)) == approx([100 * share for share in shares], abs=0.051)
    tab.press("Control+z")
    expect(tab.page.locator("#title")).to_have_class("unsaved")


def test_a_lower_chance_alone_is_no_help():
    found = levelscope.place("example:cellar", "ghost", goal="joy in room 12", grid=3)
    assert found.best[0].effect > found.best[0].margin
    assert not any(best.is_clear for best in found.best)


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
