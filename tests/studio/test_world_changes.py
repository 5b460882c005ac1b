"""The designer acts on the world view's answers, and no fault in a file or a setting is a dead end."""

import json
import re

import numpy as np
import pytest
from playwright.sync_api import expect

import levelscope
from levelscope.model.shapes import placed_shape
from levelscope.space.builds import with_builds
from tests.finishing.corridors import ldtk_project
from tests.formats.builders import chunk, world
from tests.scenes.builders import obj
from tests.studio import worlds
from tests.studio.worlds import MIDDLE

yard = worlds.yard


def objects_in(path):
    return {thing.name: thing for thing in with_builds(levelscope.load(path)).objects}


def put_at_the_best_place(tab, what):
    tab.page.get_by_label("Grid").fill("2")
    tab.push(what)
    expect(tab.page.locator(".pin", has_text="Place 1")).to_be_visible()
    best = tab.page.locator("#what-if .suggestion").first
    at = [float(part) for part in re.match(r"1\. (.*?):", best.inner_text())[1].split(",")]
    best.get_by_role("button", name="Put it there").dblclick(delay=60)
    expect(tab.page.locator("#what-if .suggestion")).to_have_count(0)
    return at


def test_a_landmark_is_put_at_its_best_place_and_an_object_moved_with_undo(tab, yard):
    at = put_at_the_best_place(tab, "A landmark")
    tab.sees("#objects", "New landmark 1")
    assert "New landmark 2" not in objects_in(yard)
    assert objects_in(yard)["New landmark 1"].foot == pytest.approx(at, abs=0.01)
    tab.press("Control+z")
    tab.sees("#object", "5 objects")
    assert not yard.with_suffix(".levelscope.toml").exists()
    tab.press("Control+y")
    tab.sees("#object", "6 objects")
    tab.page.locator("#objects button", has_text="Wall 0").click()
    at = put_at_the_best_place(tab, "This object")
    assert objects_in(yard)["Wall 0"].foot == pytest.approx(at, abs=0.01)

    mine = yard.with_suffix(".levelscope.toml").read_text() + "# My own note\n"
    yard.with_suffix(".levelscope.toml").write_text(mine)
    tab.push("Undo")
    tab.sees("#toasts", "has changed on disk")
    assert yard.with_suffix(".levelscope.toml").read_text() == mine


def test_a_landmark_is_put_among_blocks(tab):
    np.save(path := tab.studio.folder / "lawn.npy", np.ones((24, 1, 24), np.uint8))
    tab.open(path.name).sees("#object", "no objects")
    x, y, z = put_at_the_best_place(tab, "A landmark")
    tab.sees("#objects", "New landmark 1")
    assert levelscope.load(path).start  # The one that the trial chose.
    assert "landmark" in objects_in(path)["New landmark 1"].tags
    assert not levelscope.load(path).kind_at(int(x), int(y) + 3, int(z)).passable


def test_a_trial_that_fails_says_why_in_the_studios_words(tab, yard):
    tab.page.get_by_label("Grid").fill("0")
    tab.push("A landmark")
    tab.sees("#what-if", "grid must be")
    tab.page.get_by_label("Go to").fill("8 0 8")
    tab.press("Enter")
    tab.sees(".pins", "▼")
    tab.push("End")
    tab.page.mouse.click(*MIDDLE)
    tab.sees(
        "#review", re.compile(r"The end at \S+ cannot be reached")
    )  # It is in the walled garden, and not at the nearest way in.
    tab.page.get_by_label("Grid").fill("2")
    tab.push("A landmark")
    tab.sees("#what-if [role=alert]", "reached")
    assert not re.search("--|`", tab.page.inner_text("#view"))


def test_each_level_of_a_project_is_picked_and_has_its_own_marks_and_walls(tab):
    grid = np.zeros((9, 9), int)
    grid[:, 4], grid[0] = 2, 1
    project = json.loads(ldtk_project(grid, [("Player", 20, 80, 20, 20)], 20, ("walls", "briar")))
    project["levels"].append(project["levels"][0] | {"identifier": "Second", "worldX": 180})
    tab.open("two.ldtk", json.dumps(project)).sees("#levels", "SecondNo end")
    tab.page.get_by_text("Open the whole world").click()
    tab.sees("#review", "fact")
    tab.page.get_by_label("Map").select_option(label="Second")
    tab.page.wait_for_selector("#view[data-ready='two.ldtk#2'] #review .verdict")
    tab.push("End")
    tab.page.mouse.click(MIDDLE[0] + 200, MIDDLE[1])
    tab.sees("#review", "It can be finished")
    path = tab.studio.folder / "two.ldtk"
    assert [levelscope.load(f"{path}{entry}").end is None for entry in ("", "#1", "#second")] == [True, True, False]
    tab.page.get_by_label("briar").click()
    tab.sees("#review", "cannot be reached")
    tab.page.get_by_label("Seen from").select_option("side")
    expect(tab.page.get_by_role("button", name="Side", exact=True)).to_have_attribute("aria-pressed", "true")
    assert levelscope.load(path).axes.view == "side"


def test_a_level_that_stands_on_edge_opens_once_its_up_axis_is_set(tab):
    on_edge = placed_shape("box", (0, 0, 0), (30, 30, 0.1))
    path = obj(tab.studio.folder / "edge.obj", Ground=on_edge)
    tab.open(path.name).sees("[role=alert]", "try “Up axis” z")
    assert str(tab.studio.folder) not in tab.page.inner_text("#view")
    tab.page.get_by_label("Up axis").select_option("z")
    tab.sees("#review .verdict", "No fault")
    assert levelscope.load(path).read_with["up"] == "z"


def test_a_broken_side_file_leaves_the_view_until_it_is_mended(tab, yard):
    side_file, banners = yard.with_suffix(".levelscope.toml"), tab.page.locator("#banners")
    side_file.write_text("scale = [")
    tab.sees("#banners", "as it last opened")
    tab.page.reload()
    tab.sees("#banners", "without its side file")
    tab.sees("#review [role=alert]", "not valid TOML")
    tab.sees("#object", "5 objects")
    side_file.write_text("scale = 2")
    expect(tab.page.get_by_label("Scale")).to_have_value("2")
    expect(banners).to_be_empty()


def test_a_dimension_that_is_not_there_leaves_the_view_even_in_a_narrow_window(tab):
    world(tab.studio.folder / "realm", [chunk()])
    tab.page.set_viewport_size({"width": 700, "height": 700})
    tab.open("realm", dimension="end", object="Nothing", slice="x").sees("#banners", "usual settings")
    tab.sees("aside", "Slice: the whole height")
    tab.page.get_by_label("Dimension").select_option("nether")
    tab.sees("#toasts", "unknown dimension")
    expect(tab.page.get_by_label("Dimension")).to_have_value("overworld")
    assert tab.page.locator(".stage").bounding_box()["width"] == 700
    assert tab.page.evaluate(
        "[...document.querySelectorAll('body, aside')].every((one) => one.scrollWidth <= one.clientWidth)"
    )
