import json
import re
import tomllib
from urllib.parse import parse_qs, urlsplit

import numpy as np
from playwright.sync_api import expect

import levelscope
from levelscope.features.viewshed import summary_of
from tests.studio import worlds
from tests.studio.worlds import MIDDLE, pin_is_in_the_middle, pixels

yard = worlds.yard


def test_a_click_shows_the_isovist_and_looks_out_from_it(tab):
    tab.open("example:village")
    tab.page.wait_for_selector("#view[data-ready]")
    plain = pixels(tab)
    tab.page.mouse.click(*MIDDLE)
    tab.sees("#viewpoint", "Eye at")
    eye = [int(part) for part in tab.page.locator("#viewpoint b").inner_text().removeprefix("Eye at ").split(",")]
    assert tab.page.locator("#viewpoint tr").count() == 13
    tab.sees("#viewpoint tr", f"{levelscope.view('example:village', eye).metrics['area']:,}")
    assert (pixels(tab) != plain).any(axis=2).mean() > 0.2
    tab.push("Look out")
    expect(tab.page).to_have_url(re.compile("mode=fly"))
    before = tab.page.url
    tab.page.keyboard.press("w", delay=200)
    expect(tab.page).not_to_have_url(before)
    tab.page.reload()
    tab.sees("#viewpoint", f"Eye at {','.join(map(str, eye))}")


def test_the_heatmap_fills_in_and_the_slice_opens_a_roof(tab):
    cells = np.zeros((12, 6, 12), np.uint8)
    cells[:, 0] = cells[:, 5] = 1
    np.save(tab.studio.folder / "hall.npy", cells)
    tab.open("hall.npy", mode="top")
    tab.page.get_by_label("Metric").select_option("area")
    tab.sees("#measured", "288 of 288 places measured.")
    expect(tab.page.locator(".legend")).to_be_visible()
    tab.page.mouse.move(MIDDLE[0] + 9, MIDDLE[1] + 9)
    tab.sees("#readout", "Area 144 · 1 · 6,5,6")
    tab.press("[", "[", "[")
    tab.page.mouse.move(MIDDLE[0] + 10, MIDDLE[1] + 10)
    tab.sees("#readout", "6,0,6")


def test_orbiting_and_reloading_a_changed_world(tab):
    np.save(tab.studio.folder / "plot.npy", np.ones((8, 1, 8), np.uint8))
    tab.open("plot.npy", metric="area").sees("#measured", "64 of 64")
    tab.page.mouse.move(*MIDDLE)
    tab.page.mouse.down()
    tab.page.mouse.move(MIDDLE[0] + 120, MIDDLE[1], steps=3)
    tab.page.mouse.up()
    expect(tab.page).to_have_url(re.compile("camera="))
    np.save(tab.studio.folder / "plot.npy", np.ones((9, 1, 9), np.uint8))
    tab.sees("#measured", "81 of 81")


def test_an_agent_is_scrubbed_through_with_its_reasons(tab, yard):
    tab.push("Run")
    (run,) = levelscope.explore(yard).runs
    tab.sees("#walk", f"Coverage{run.coverage:.0%}")
    tab.sees("#reason", f"Going to {run.goals[0].object}: {run.goals[0].module}, score")
    at_start = pixels(tab)
    tab.page.get_by_label("Time").press("End")
    tab.sees("#reason", "Going to the end")
    assert (pixels(tab) != at_start).any()
    tab.page.reload()
    tab.sees("#reason", "Going to the end")


def test_tags_and_ends_save_to_the_side_file(tab, yard):
    side_file = yard.with_suffix(".levelscope.toml")
    side_file.write_text("# My own note\n")
    tab.page.reload()
    tab.sees("#object", "5 objects")
    tab.press("2")
    tab.page.mouse.click(*MIDDLE)
    tab.sees("#object b", "<img src=x onerror=alert(1)>")
    tab.page.get_by_label("meditative space").check()
    tab.sees("#toasts", "Saved to")
    for key, offset in (("3", -200), ("4", 200)):
        tab.page.locator(".toast").click()
        tab.press(key)
        tab.page.mouse.click(MIDDLE[0] + offset, MIDDLE[1] + 200)
        tab.sees("#toasts", "Saved to")
    level = levelscope.load(yard)
    assert level.objects[0].tags >= {"landmark", "meditative_space"}
    assert level.start[0] < 10 < 30 < level.end[0]
    assert tomllib.loads(side_file.read_text())["start"][2] > 30
    assert side_file.read_text().startswith("# My own note")


def test_an_end_that_is_set_while_the_level_is_opening_is_kept(tab, yard):
    tab.page.add_init_script("""
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (text) { if (!`${text}`.includes("walks.marks")) send.call(this, text); };
    """)
    tab.page.reload()
    tab.sees("main", "A click will")
    tab.press("4")
    tab.page.mouse.click(MIDDLE[0] + 200, MIDDLE[1] + 200)
    tab.sees("#toasts", "Saved to")
    assert levelscope.load(yard).end[0] > 30


def test_a_level_opens_on_its_review_and_each_answer_leads_to_its_place(tab, yard):
    review = levelscope.review(yard)
    tab.sees("#review .verdict", review.headline)
    tab.page.get_by_role("button", name=review.findings[0].message).click()
    assert pin_is_in_the_middle(tab, "▼ 1")
    camera = parse_qs(urlsplit(tab.page.url).fragment)["camera"]
    tab.page.get_by_label("Go to").fill(", ".join(map(str, review.findings[0].at)))
    tab.press("Enter")
    assert pin_is_in_the_middle(tab, ",")
    assert parse_qs(urlsplit(tab.page.url).fragment)["camera"][0].split(",")[3:] == camera[0].split(",")[3:]

    tab.page.get_by_label("Overlay").select_option("connectivity")
    highest = f"{levelscope.layout(yard).field('connectivity').values.max():,.0f}"
    tab.sees("#overlay .legend", "highest 1%")
    tab.page.get_by_role("button", name=f"Highest {highest}").click()
    assert pin_is_in_the_middle(tab, f"Highest: {highest}")

    tab.page.get_by_label("Find an object").fill("wall 2")
    tab.page.locator("#objects button").click()
    tab.push("From where is it seen?")
    tab.page.reload()
    tab.sees("#overlay", summary_of(levelscope.viewshed(yard, "Wall 2")))


def test_going_under_a_roof_slices_it_off_and_advice_names_the_controls(tab):
    cells = np.zeros((12, 6, 12), np.uint8)
    cells[:, 0] = cells[:, 5] = 1
    np.save(tab.studio.folder / "roofed.npy", cells)
    tab.open("roofed.npy").sees("#review", "Set it with the End tool.")
    assert "--" not in tab.page.inner_text("#view")
    tab.page.get_by_label("Go to").fill("6 1 6")
    tab.press("Enter")
    tab.sees("aside", "Slice: below y 3")
    tab.page.get_by_label("Overlay").select_option("end")
    tab.sees("#overlay", "the level states no end")


def test_the_measuring_cells_are_an_overlay(tab, yard):
    tab.sees("#review", "fact")
    triangles = pixels(tab)
    tab.page.get_by_label("Measuring cells").check()
    expect(tab.page).to_have_url(re.compile("cells=1"))
    cells = pixels(tab)
    open_ground = np.s_[420:520, 450:550]  # The cells have lines between them.
    assert [np.ptp(one[open_ground][..., 1]) > 40 for one in (triangles, cells)] == [False, True]


def test_the_scale_is_saved_and_the_places_move_with_it(tab, yard):
    side_file, scale = yard.with_suffix(".levelscope.toml"), tab.page.get_by_label("Scale")
    side_file.write_text("scale = 2 # as exported\nstart = [6, 0, 40]\n")
    expect(scale).to_have_value("2")
    for typed, words in (("-1", "scale must be"), ("0.0001", "no ground"), ("4", "Saved to")):
        scale.fill(typed)
        scale.press("Enter")
        tab.sees("#toasts", words)
        expect(scale).to_have_value("4" if typed == "4" else "2")
    tab.open().sees("h1", "Measure")
    tab.open(yard.name).sees("#object", "5 objects")
    expect(scale).to_have_value("4")
    assert side_file.read_text().startswith("scale = 4.0 # as exported")
    assert levelscope.load(yard).start == (12, 0, 80)


def test_the_verdict_follows_a_maps_solid_layers_and_the_jump(tab):
    def layer(name, gids):
        return {"type": "tilelayer", "name": name, "width": 9, "height": 3, "data": gids * 3}

    layers = [layer("Grass", [1] * 9), layer("Briar", [0, 0, 0, 0, 1, 0, 0, 0, 0])]
    tiles = {"tilewidth": 8, "tileheight": 8, "tilesets": [{"firstgid": 1, "name": "all", "tilecount": 1}]}
    side_file = tab.studio.folder / "field.levelscope.toml"
    side_file.write_text("start = [1.5, 0, 1.5]\nend = [7.5, 0, 1.5]\n")
    field = {"type": "map", "orientation": "orthogonal", "width": 9, "height": 3, "layers": layers, **tiles}
    tab.open("field.tmj", json.dumps(field)).sees("#review", "nothing in the map is solid")
    tab.sees("#review", "list it in “Solid layers”")
    tab.page.get_by_label("Briar").click()
    tab.sees("#review", "cannot be reached")
    expect(tab.page.get_by_label("Briar")).to_be_checked()
    expect(tab.page.get_by_label("Seen from")).to_have_value("above")
    tab.page.get_by_label("Briar").click()
    tab.sees("#review", "nothing in the map is solid")

    cells = np.zeros((8, 8, 3), np.uint8)
    cells[:, 0] = cells[4:, :3] = 1
    np.save(tab.studio.folder / "ledge.npy", cells)
    (tab.studio.folder / "ledge.levelscope.toml").write_text("start = [1, 1, 1]\nend = [6, 3, 1]\n")
    tab.open("ledge.npy").sees("#review", "cannot be reached")
    tab.page.get_by_label("Jump up").fill("2,5")
    tab.press("Enter")
    tab.sees("#review", "It can be finished")
    assert levelscope.load(tab.studio.folder / "ledge.npy").body.jump_height == 2.5


def test_unreachable_places_have_their_own_colour(tab, yard):
    def magenta():
        red, green, blue = np.moveaxis(pixels(tab), 2, 0)
        return ((red > 220) & (green < 100) & (blue > 170)).sum()

    assert magenta() == 0
    tab.page.get_by_label("Unreachable places").check()
    tab.sees("#access", f"Floors{len(levelscope.access(yard).floors)}")
    assert magenta() > 5000
