"""Files from the disk, dropped on the page."""

import json

import numpy as np
from playwright.sync_api import expect

from tests.levels import FLAT

NEARER = FLAT.replace(".>R...E...", ".>R.E.....")


def export(folder, width):
    """A floor, `width` by 8, whose size is only in its .bin."""
    corners = np.array([[0, 0, 0], [0, 0, 8], [width, 0, 8], [0, 0, 0], [width, 0, 8], [width, 0, 0]], np.float32)
    scene = {
        "asset": {"version": "2.0", "generator": f"export {width}"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"name": "Floor", "mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 6, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": corners.nbytes}],
        "buffers": [{"uri": "plaza0.bin", "byteLength": corners.nbytes}],
    }
    folder.mkdir(exist_ok=True)
    (folder / "plaza.gltf").write_text(json.dumps(scene))
    (folder / "plaza0.bin").write_bytes(corners.tobytes())
    return folder / "plaza.gltf", folder / "plaza0.bin"


def test_a_dropped_file_replaces_nothing_unasked(tab, tmp_path):
    (tab.studio.folder / "dropped.snake").write_text(FLAT)
    (tmp_path / "dropped.snake").write_text(NEARER)
    tab.open().sees("h1", "Measure a level")
    tab.drop(tmp_path / "dropped.snake")
    tab.push("Keep both")
    tab.sees("#verdict", "Solvable in 2")
    tab.sees("#title", "dropped-2.snake")
    assert (tab.studio.folder / "dropped.snake").read_text() == FLAT
    with (tmp_path / "huge.glb").open("wb") as huge:
        huge.truncate(257 * 2**20)
    tab.drop(tmp_path / "huge.glb")
    tab.sees("#toasts", "huge.glb is past the limit of 256 MB")


def test_a_new_export_updates_the_level_or_goes_apart_with_its_own_buffer(tab, tmp_path):
    def measures(width):
        tab.page.get_by_label("Metric").select_option("area")
        tab.sees("#measured", f"of {2 * width * 16} places")  # Cells are half a unit wide.

    home = tab.studio.folder / "levels"
    old = export(home, 8)[1].read_bytes()
    (home / "plaza.levelscope.toml").write_text(marks := 'start = [2, 0, 2]\n[tags]\nFloor = ["path"]\n')
    tab.open().sees("h1", "Measure a level")
    tab.drop(*export(tmp_path, 12))
    tab.sees("dialog", "levels/plaza.gltf, levels/plaza0.bin")
    tab.push("Update the level")
    tab.sees("#title", "levels/plaza.gltf")
    measures(12)
    assert (home / "plaza.levelscope.toml").read_text() == marks
    assert (tab.studio.folder / ".levelscope/replaced/levels/plaza0.bin").read_bytes() == old

    tab.drop(export(tmp_path, 10)[1])
    tab.push("Update the level")
    tab.sees("#measured", "of 320 places")

    tab.drop(*export(tmp_path, 6))
    tab.push("Keep both")
    tab.sees("#title", "levels/plaza/plaza.gltf")
    expect(tab.page.locator("#view")).to_have_attribute("data-ready", "levels/plaza/plaza.gltf")
    measures(6)
