"""The files in ../shared/cases, each of which stands for a kind of file that was once misread."""

import numpy as np
import pytest

import levelscope
from levelscope.formats.tables.pagan import read_rated_tables


@pytest.fixture
def cases(data):
    return data.parent / "cases"


@pytest.mark.parametrize(
    ("file", "is_reachable"),
    [
        ("gltf-lod-names/level.gltf", True),
        ("gltf-trigger/level.gltf", True),
        ("gltf-convex/omi.gltf", False),
        ("tiled-object-alignment/level.tmx", False),
        ("tiled-object-alignment/control.tmx", False),
        ("tiled-large-tile/level.tmx", False),
        ("tiled-class-defaults/level.tmx", False),
        ("tiled-tree-trunk/level.tmx", True),
        ("tiled-no-collision-name/level.tmx", True),
        ("mc-scaffolding/level.schem", True),
        ("mc-carpet-bridge/level.schem", True),
        ("mc-waterfall/level.mcstructure", True),
        ("mc-waterfall/java.schem", True),
        ("mc-thin-snow-headroom/level.schem", False),
        ("mc-lantern-step/level.schem", False),
        ("mc-trapdoor-wall/level.schem", False),
        ("mc-shut-iron-door/level.schem", False),
        ("schematica-mapping/level.schematic", True),
    ],
)
def test_whether_the_end_can_be_reached(cases, file, is_reachable):
    assert levelscope.access(cases / file).end_is_reachable is is_reachable


def area_from(path, at):
    return levelscope.view(path, at, radius=32).metrics["area"]


def test_glass_and_hidden_nodes_are_seen_through(cases):
    glass, opaque = (area_from(cases / f"gltf-glass/{name}.gltf", (2, 1.75, 3)) for name in ("blend", "opaque"))
    assert 1.7 < glass / opaque < 2.1
    assert area_from(cases / "gltf-hidden-node/level.gltf", (2, 1.75, 3)) >= glass
    assert [area_from(cases / f"vox-glass/{name}.vox", (2, 2, 3)) for name in ("matt", "control")] == [147, 147]


def test_geometry(cases, cli):
    assert max(thing.size[1] for thing in levelscope.load(cases / "gltf-skinned/level.gltf").objects) == pytest.approx(
        2
    )
    concave, control = (levelscope.access(cases / f"obj-concave-quad/{name}.obj") for name in ("level", "control"))
    assert concave.reachable_area == control.reachable_area < 25
    assert cli("info", cases / "gltf-unknown-required/level.gltf").refused("needs the extension")
    assert levelscope.load(cases / "tiled-json-ending/level.json").format == "tiled"
    kinds = levelscope.load(cases / "schematica-mapping/level.schematic").palette.kinds
    assert [kind.name for kind in kinds[1:]] == ["minecraft:stone", "minecraft:tall_grass"]


@pytest.mark.parametrize(
    ("file", "moves"),
    [
        ("sok-rle-group-row/level.sok", 8),
        ("sok-rule-lines/level.sok#2", 5),
        ("sok-letters/level.sok", 3),
        ("sok-slc/level.slc", 3),
    ],
)
def test_sokoban(cases, file, moves):
    assert levelscope.solve(cases / file).length == moves


def test_pagan(cases):
    def ratings(name):
        return np.array([one.ratings for one in read_rated_tables(cases / f"pagan-{name}")[0]])

    closing = ratings("closing-zero")
    assert closing[-1, -1] == 12
    assert len(ratings("name-suffix")) == len(ratings("comma-title")) == len(closing) == 4
    assert abs(np.diff(ratings("btrace"))).sum() == 112


def test_surveys(cases):
    plain, comments, age, no_age = (
        levelscope.agreement(cases / f"survey-extra/{name}.csv") for name in ("plain", "comments", "age", "noage")
    )
    assert (comments.items, comments.raw_agreement) == (3, plain.raw_agreement) and "comments" in comments.notes[0]
    assert age.icc == no_age.icc == pytest.approx(-0.59, abs=0.01) and no_age.icc_mean is None


def test_goals_too_large_to_match_as_one(cases, cli):
    assert cli("playtest", "example:cellar", "--goals", cases / "re2-set-too-large/goals.toml").status == 0
