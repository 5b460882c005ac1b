"""What the tests of the world view share."""

import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import levelscope

MIDDLE = (595, 382)  # Of the 3D view, on screen.


@pytest.fixture
def yard(tab, request):
    """A tower in the middle, and a walled garden that cannot be entered."""
    scene = levelscope.Scene(40, 40, start=(3, 20), end=(37, 20))
    scene.add("<img src=x onerror=alert(1)>", (20, 20), (4, 9, 4), tags="landmark")
    for number, (at, size) in enumerate(
        {(8, 3): (11, 4, 1), (8, 13): (11, 4, 1), (3, 8): (1, 4, 11), (13, 8): (1, 4, 11)}.items()
    ):
        scene.add(f"Wall {number}", at, size)
    path = tab.studio.folder / f"{request.node.name}.scene"
    scene.save(path)
    tab.open(path.name).sees("#object", "5 objects")
    tab.press("t")
    return path


def drawn(tab):
    tab.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def pixels(tab):
    drawn(tab)
    return np.asarray(Image.open(io.BytesIO(tab.page.locator(".stage canvas").screenshot())).convert("RGB"), int)


def pin_at(tab, label):
    """The place on screen that a pin points to."""
    pin = tab.page.locator(".pin", has_text=label)
    expect(pin).to_be_visible()
    drawn(tab)
    box = pin.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] + 5


def pin_is_in_the_middle(tab, label):
    x, y = pin_at(tab, label)
    return abs(x - MIDDLE[0]) < 3 and -3 < MIDDLE[1] - y < 23  # It may be stacked on another.


def reviewed(tab):
    """Wait until the level has been read, and its review is up to date."""
    tab.page.wait_for_selector("#view[data-ready] #review:not(.stale) .verdict")
