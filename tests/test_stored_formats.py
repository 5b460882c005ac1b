"""A sample of each version of each file that users keep. They must all open for ever. Dungeons' are in dungeon/."""

import shutil

import pytest

import levelscope
from levelscope.server.drafts import Draft, read_draft
from levelscope.server.workspace import Workspace
from tests.shared import ROOT


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(ROOT / "tests/samples", tmp_path / "samples")


def test_a_snapshot(samples):
    found = levelscope.info(samples / "snapshot-1.schem")
    assert (found.bounds, found.non_air) == ([[-32, 64, 48], [-17, 65, 63]], 257)


def test_a_puzzle_picture(samples):
    assert levelscope.solve(samples / "picture-1.snake").length == 4


def test_a_scene_and_its_side_file(samples):
    level = levelscope.load(samples / "scene-1.scene")
    assert (level.start, level.objects[0].name, level.objects[0].tags) == ((1, 0, 1), "Tower", {"landmark"})


def test_checks(samples):
    assert levelscope.check(samples / "checks-1.toml").summary() == "1 passed, 0 failed"


def test_a_draft(samples):
    (samples / ".levelscope/drafts").mkdir(parents=True)
    shutil.copy(samples / "draft-1.json", samples / ".levelscope/drafts")
    text = (samples / "picture-1.snake").read_text()
    assert read_draft(Workspace(samples), "draft-1") == Draft(name="a.snake", text=text, base="abc")
