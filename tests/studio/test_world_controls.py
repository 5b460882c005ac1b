"""The world view's controls stay under the hand, settle its doubts, and take back what they did."""

import re
import tomllib
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

import levelscope
from tests.explore.towns import Town
from tests.scenes.builders import tile_layer, tmx
from tests.studio import worlds
from tests.studio.test_drops import export
from tests.studio.worlds import MIDDLE, pin_at, pin_is_in_the_middle, pixels, reviewed

yard = worlds.yard


def test_the_camera_the_eye_and_what_is_being_typed_stay_when_the_cells_change(tab, yard):
    tab.page.mouse.move(MIDDLE[0] + 99, MIDDLE[1])
    tab.page.mouse.wheel(0, -300)
    tab.page.mouse.click(MIDDLE[0] + 150, MIDDLE[1] + 99)
    before, search = pin_at(tab, "Eye"), tab.page.get_by_label("Find an object")
    tab.page.get_by_text("The route, in").click()
    facts = tab.page.locator("#review details").last
    for _ in range(2):
        facts.locator("summary").click()
    search.press_sequentially("wall")
    side_file = yard.with_suffix(".levelscope.toml")
    side_file.write_text("[body]\nheight = 3\n")  # A cell is a quarter of that.
    tab.sees("#stated", "height is 3")
    reviewed(tab)
    assert tab.page.locator("#review details").evaluate_all("(all) => all.map((one) => one.open)") == [True, False]
    tab.page.keyboard.type(" 2")
    expect(tab.page.locator("#objects button")).to_have_text(["Wall 2"])
    assert pin_at(tab, "Eye") == pytest.approx(before, abs=10)
    tab.page.locator("#stated").get_by_label("Remove").click()
    expect(tab.page.locator("#stated")).to_be_hidden()
    reviewed(tab)
    assert pin_at(tab, "Eye") == pytest.approx(before, abs=1)


def test_what_was_put_or_set_is_removed_after_a_reload_and_no_pin_covers_another(tab):
    levelscope.Scene(12, 12).save(path := tab.studio.folder / "court.scene")
    side_file = path.with_suffix(".levelscope.toml")
    side_file.write_text(
        "# Mine\nstart = [6, 0, 6]\nend = [6.2, 0, 6.1]\nbody = { drop = inf }\n[moved]\nMast = [9, 0, 2]\n"
        '[[objects]]\nname = "Mast"\nat = [9, 0, 9]\n'
    )
    tab.open(path.name).sees("#stated", "The end is at 6.2,0,6.1")
    reviewed(tab)
    tab.page.get_by_label("Go to").fill("5.8 0 6")
    tab.press("Enter")
    pin_at(tab, "▼")
    boxes = [pin.bounding_box() for pin in tab.page.locator(".pin:visible").all()]
    for one, other in combinations(boxes, 2):
        sides = ("x", "width"), ("y", "height")
        assert any(one[at] + one[size] <= other[at] or other[at] + other[size] <= one[at] for at, size in sides)

    for words in ("Mast is added", "The start", "drop is inf", "The end"):
        statement = tab.page.locator(".statement", has_text=words)
        statement.get_by_label("Remove").dblclick(delay=40)
        expect(statement).to_have_count(0)
    assert side_file.read_text().strip() == "# Mine"
    tab.sees("#object", "no objects")


def test_highest_is_of_all_floors_and_takes_a_click_while_the_heatmap_changes(tab):
    cells = np.zeros((12, 6, 12), np.uint8)
    cells[:, 0] = cells[:, 5] = cells[4:] = 1
    np.save(tab.studio.folder / "cellar.npy", cells)
    tab.open("cellar.npy", metric="area", slice=3).sees("#measured", "192 of 192 places measured.")
    tab.page.get_by_role("button", name="Highest 144").hover()
    tab.page.mouse.down()
    tab.press("[")  # It is painted again, as after each round.
    tab.page.mouse.up()
    assert pin_is_in_the_middle(tab, "Highest: 144")
    tab.sees("aside", "Slice: the whole height")


def test_a_gltf_opens_once_its_buffer_comes(tab):
    model, buffer = export(tab.studio.folder / "late", 8)
    model.rename(model.with_stem("late"))
    buffer.rename(aside := buffer.with_name("aside"))
    tab.open("late/late.gltf").sees("[role=alert]", "plaza0.bin")
    aside.rename(buffer)
    tab.sees("#review .verdict", "No fault")


def test_single_tiles_are_made_solid_and_open_again(tab):
    path = tmx(tab.studio.folder / "briar.tmx", 9, 9, tile_layer("Ground", ["111141111"] * 9))
    (side_file := path.with_suffix(".levelscope.toml")).write_text("start = [1.5, 0, 1.5]\nend = [7.5, 0, 1.5]\n")
    tab.open(path.name).sees("#review", "nothing in the map is solid")
    tab.push("Click its walls")
    tab.page.mouse.click(*MIDDLE)
    tab.sees("#review", re.compile(r"The end at \S+ cannot be reached"))
    [name] = tomllib.loads(side_file.read_text())["solid"]
    assert name.startswith("=tile 3 of ") and levelscope.access(path).end_is_reachable is False
    assert pixels(tab)[MIDDLE[1] - 44, MIDDLE[0] - 210].tolist() == [255, 40, 40]
    tab.page.mouse.click(*MIDDLE)
    tab.sees("#review", "nothing in the map is solid")
    assert "solid" not in side_file.read_text()


def test_an_unknown_is_settled_by_saying_what_a_thing_is_or_by_drawing_a_way(tab):
    scene = levelscope.Scene(30, 10, start=(2, 5), end=(25, 6, 5))
    scene.add("Cliff", (25, 5), (10, 6, 10))
    scene.add("Lift", (18, 5), (4, 0.2, 4))
    scene.save(path := tab.studio.folder / "cliff.scene")
    tab.open(path.name, mode="top").sees("#review", "whose travel is not stated")
    tab.push("Say what Lift is")
    tab.page.get_by_label("Take it as").select_option("mover")
    tab.page.get_by_label("Moves by").fill("0, 6, 0")
    tab.push("Save for this level")
    tab.sees("#review", "It can be finished")
    tab.push("Undo")
    tab.push("Draw a way")
    tab.page.get_by_label("Kind").select_option("teleport")
    tab.push("Frame the level")
    reviewed(tab)
    tab.page.mouse.click(*pin_at(tab, "Start"))
    pin_at(tab, "From here")
    tab.page.mouse.click(*pin_at(tab, "End"))
    tab.sees("#review", "It can be finished")
    assert [step.action for step in levelscope.access(path).route] == ["teleport", "finish"]


def test_a_settlement_has_its_buildings_light_and_roads(tab):
    town = Town().house(4).house(20, light=None).house(40, door=None)
    town.fill(np.s_[30:36, 3, 20:22], "grass_block")
    found = levelscope.access(town.saved(tab.studio.folder))
    tab.open("town.schem", mode="top")
    rows = tab.page.locator("#buildings button")
    expect(rows).to_have_text([re.compile(one) for one in (r"B1\d+yes00yes", r"B2\d+yes0\d\dyes", r"B3\d+no")])
    rows.nth(1).click()
    tab.sees("#building", "monsters can spawn")
    assert pin_is_in_the_middle(tab, "▼ B2")
    tab.page.get_by_label("Overlay").select_option("light")
    tab.sees("#overlay", f"spawn on {sum(one.dark_floor for one in found.buildings)} blocks")
    red, green, _ = pixels(tab)[MIDDLE[1] - 24, MIDDLE[0] - 190]
    assert red > 200 > 80 > green
    tab.page.get_by_label("Overlay").select_option("roads")
    tab.page.locator("#overlay").get_by_role("button", name="gap of 6 blocks").click()
    assert pin_is_in_the_middle(tab, "G1")
