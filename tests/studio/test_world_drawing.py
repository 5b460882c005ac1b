"""The world view shows the real level, and the pointer is on what it shows."""

import json
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import levelscope
from tests.finishing.corridors import ldtk_project
from tests.formats.builders import schem
from tests.scenes.builders import QUARTERS, textured_gltf, tile_layer, tmx
from tests.studio import worlds
from tests.studio.worlds import MIDDLE, pin_at, pixels

yard = worlds.yard
RED_GREEN_BLUE_YELLOW = QUARTERS[::16, ::16].reshape(4, 3).tolist()


def opened(tab, name, **view):
    tab.open(name, **view).page.wait_for_selector(f"#view[data-ready='{name}']")


def quarters_in_view(tab):
    """The colours around the middle, in reading order, with each channel off or full."""
    seen = pixels(tab)
    y, x = np.array(seen.shape[:2]) // 2
    return (255 * (seen[[y - 90, y - 90, y + 90, y + 90], [x - 90, x + 90] * 2] > 150)).tolist()


def test_a_mesh_shows_its_texture_even_one_that_comes_later(tab):
    picture = textured_gltf(tab.studio.folder / "painted.gltf", [20, 1, 20]).with_name("quarters.png")
    picture.unlink()
    opened(tab, "painted.gltf", mode="top")
    tab.sees("aside", "pictures that are missing: quarters.png")
    Image.fromarray(QUARTERS).save(picture)
    expect(tab.page.locator("aside").first).not_to_contain_text("missing")
    tab.page.wait_for_selector("#view[data-ready]")
    assert quarters_in_view(tab) == RED_GREEN_BLUE_YELLOW
    tab.page.get_by_label("Plain shapes").check()
    expect(tab.page).to_have_url(re.compile("plain=1"))
    assert len(np.unique(quarters_in_view(tab), axis=0)) == 1


def test_a_tiled_map_shows_its_tiles_on_its_floor_and_its_walls(tab):
    path = tmx(tab.studio.folder / "tiles.tmx", 8, 8, tile_layer("Floor", ["11112222"] * 4 + ["33334444"] * 4))
    tileset, sheet = path.with_name("t.tsx"), 'tileheight="16" columns="2"><image source="sheet.tga"/>'
    tileset.write_text(tileset.read_text().replace('tileheight="16">', sheet))
    Image.fromarray(QUARTERS).save(path.with_name("sheet.tga"))
    opened(tab, path.name)
    assert quarters_in_view(tab) == RED_GREEN_BLUE_YELLOW


def test_a_side_view_shows_ldtks_tiles_and_its_overlays_face_the_camera(tab):
    grid = np.zeros((8, 8), int)
    grid[[0, -1]] = 1
    project = json.loads(ldtk_project(grid, [], 16, ("platforms",), 16))
    project["defs"]["tilesets"] = [{"uid": 2, "relPath": "atlas.png"}]
    tiles = [{"px": [16 * x, 16 * y], "src": [x // 4 * 16, y // 4 * 16], "f": 0} for x, y in np.ndindex(8, 8)]
    project["levels"][0]["layerInstances"][0] |= {"autoLayerTiles": tiles, "__tilesetDefUid": 2}
    (tab.studio.folder / "cave.ldtk").write_text(json.dumps(project))
    Image.fromarray(QUARTERS).save(tab.studio.folder / "atlas.png")
    opened(tab, "cave.ldtk")
    assert quarters_in_view(tab) == RED_GREEN_BLUE_YELLOW
    before = pixels(tab)
    tab.page.get_by_label("Metric").select_option("area")
    tab.sees("#measured", "measured.")
    assert (pixels(tab) != before).any(axis=2).mean() > 0.01


def test_a_fence_is_thin_and_shade_lies_beside_a_block(tab):
    cells = np.ones((8, 2, 8), np.uint8)
    cells[:, 1] = 0
    cells[:, 1, 1], cells[4, 1, 5] = 2, 1
    names = ["minecraft:air", "minecraft:snow_block", "minecraft:nether_brick_fence"]
    (tab.studio.folder / "fence.schem").write_bytes(schem(cells, names))
    opened(tab, "fence.schem", mode="top")
    red, green, _ = np.moveaxis(pixels(tab), 2, 0)
    block = np.sqrt((red > 80).sum()) / 8
    assert 0.12 < (red > 2 * green).sum() / (8 * block**2) < 0.2
    y, x = np.array(red.shape) // 2
    beside, in_the_open = (red[y + round(1.5 * block), x - round(away * block)] for away in (0.05, 2.5))
    assert beside < 0.8 * in_the_open


def test_an_object_is_picked_by_its_surface_and_labelled(tab):
    scene = levelscope.Scene(40, 40)
    scene.add("Long wall", (20, 20), (40, 3, 1), turn=45)
    scene.save(tab.studio.folder / "slant.scene")
    tab.open("slant.scene", mode="top").sees("#object", "1 object")
    expect(tab.page.locator(".pin", has_text="Long wall")).to_be_visible()
    tab.page.mouse.move(MIDDLE[0] + 100, MIDDLE[1] - 100)  # This is inside its bounds.
    tab.sees("#readout", "Ground")
    tab.page.mouse.move(MIDDLE[0] + 100, MIDDLE[1] + 100)
    tab.sees("#readout", "Long wall")


def test_the_camera_frames_the_level_and_turns_about_what_is_under_the_pointer(tab, yard):
    tab.press("o")
    is_drawn = (pixels(tab) > 40).any(axis=2)
    assert not is_drawn[[0, -1]].any()
    assert not is_drawn[:, [0, -1]].any()
    assert max(is_drawn.any(axis=0).mean(), is_drawn.any(axis=1).mean()) > 0.85
    start, end = pin_at(tab, "Start"), pin_at(tab, "End")
    tab.page.mouse.move(*end)
    tab.sees("#readout", "Ground")
    tab.page.mouse.down()
    tab.page.mouse.move(end[0] - 120, end[1] + 30, steps=2)
    tab.page.mouse.up()
    assert pin_at(tab, "End") == pytest.approx(end, abs=4)
    assert pin_at(tab, "Start") != pytest.approx(start, abs=40)
    tab.press("Home")
    assert pin_at(tab, "Start") == pytest.approx(start, abs=1)


def test_a_view_cone_stops_at_a_wall(tab):
    scene = levelscope.Scene(40, 40, start=(3, 20), end=(17, 20))
    scene.add("Wall", (20, 20), (1, 6, 40))
    scene.save(tab.studio.folder / "walled.scene")
    tab.open("walled.scene", mode="top", agent="random", unmarked=1).sees("#reason", "the end")
    for _ in range(100):  # The cone comes a moment after the walk.
        red, green, blue = np.moveaxis(pixels(tab), 2, 0)
        west, east = np.array_split((red > green + 5) & (green > blue + 40), 2, axis=1)
        if west[:, :-20].sum() > 3000:
            break
    assert west[:, :-20].sum() > 3000
    assert east[:, 60:].sum() == 0


def test_an_indoor_level_opens_with_its_roofs_off_and_looking_out_puts_all_back(tab):
    scene = levelscope.Scene(20, 20, start=(3, 3))
    scene.add("Roof", (10, 4, 10), (20, 1, 20))
    scene.save(tab.studio.folder / "indoors.scene")
    opened(tab, "indoors.scene", mode="top")
    without = pixels(tab)
    tab.page.mouse.move(*MIDDLE)
    tab.sees("#readout", "Ground")
    tab.page.get_by_label("Roofs off").uncheck()
    tab.page.mouse.move(*MIDDLE)
    tab.sees("#readout", "Roof")
    assert (pixels(tab) != without).any(axis=2).mean() > 0.5
    tab.press("[", "[", "[")
    tab.sees("aside", "Slice: below y")
    tab.page.mouse.click(*MIDDLE)
    tab.push("Look out")
    tab.sees("aside", "Slice: the whole height")


def test_a_review_that_adds_only_pins_does_not_draw_the_level_again(tab):
    np.save(tab.studio.folder / "flat.npy", np.ones((8, 1, 8), np.uint8))
    tab.open("flat.npy").sees("#review", "fact")
    pixels(tab)
    tab.page.evaluate("() => { WebGL2RenderingContext.prototype.clear = () => (window.wasDrawn = true); }")
    tab.page.get_by_label("Mark them in the level").click()
    pixels(tab)
    assert not tab.page.evaluate("window.wasDrawn")
