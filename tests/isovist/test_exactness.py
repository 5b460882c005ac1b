import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings, strategies as st

import levelscope
from levelscope.formats.readers.minecraft import world
from levelscope.formats.readers.minecraft.blocks import kind_from_text
from levelscope.formats.reading import dense_level
from levelscope.lenses.isovist import measure
from levelscope.lenses.isovist.metrics import METRICS
from levelscope.lenses.isovist.rays import ray_count, rays_of
from levelscope.model.kinds import Kind, Palette
from tests.formats import builders
from tests.isovist.twin import Twin

BLOCKS = ["stone", "oak_log[axis=x]", "oak_log[axis=y]", "glass", "water", "oak_door", "lava"]
KINDS = [*map(kind_from_text, BLOCKS), Kind("curtain", passable=True, standable=False), Kind("net", (), True, True)]


@pytest.mark.parametrize(("radius", "count"), [(8, 606), (64, 42_282), (256, 682_746)])
def test_the_number_of_rays(radius, count):
    assert ray_count(rays_of(radius)) == count


@pytest.mark.parametrize("radius", [8, 64, 256])
def test_the_reference_isovists(data, radius):
    expected = pd.read_csv(data / "isovist/village_expected.csv").query("radius == @radius")
    found = levelscope.isovist(data / "isovist/village.npy", at=expected[["x", "y", "z"]], radius=radius)
    assert not len(found.moved)
    for key in METRICS:
        is_count = expected[key].dtype.kind == "i"
        np.testing.assert_allclose(found.table[key], expected[key], rtol=0, atol=0 if is_count else 1e-6)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**32),
    shape=st.tuples(*[st.sampled_from([3, 9, 20, 70])] * 3).filter(lambda shape: np.prod(shape) < 30_000),
    fill=st.sampled_from([0.003, 0.03, 0.15, 0.5, 0.9]),
    radius=st.sampled_from([1, 2, 3, 5, 8, 9, 13, 17, 24]),
    body=st.tuples(st.integers(1, 3), st.integers(0, 2), st.sampled_from([0, 2, 10_000])),
    steps=st.integers(0, 12),
)
@example(seed=1, shape=(70, 70, 70), fill=0.01, radius=60, body=(2, 1, 3), steps=10)
def test_the_sweep_equals_the_plain_twin(seed, shape, fill, radius, body, steps):
    random = np.random.default_rng(seed)
    palette = Palette()
    cells = random.choice(palette.numbers(KINDS), shape) * (random.random(shape) < fill)
    cells[:, : random.integers(3)] = random.choice([1, 4])
    corner = random.integers(-40, 40, 3)
    level = dense_level("test", palette, cells, tuple(corner.tolist()))
    assume(cells.any())
    twin = Twin({tuple((at + corner).tolist()): palette.kinds[cells[tuple(at)]] for at in np.argwhere(cells)}, *body)
    assume(twin.headspaces)

    eyes = [tuple(eye) for eye in random.choice(sorted(twin.headspaces), 2).tolist()]
    options = {"radius": radius, "steps": steps, "height": body[0], "climb": body[1], "drop": body[2]}
    together = levelscope.isovist(level, at=eyes * 8, jobs=1, **options).to_json()["points"]
    for eye, point in zip(eyes, together[-2:], strict=True):
        *sets, metrics = twin.isovist(eye, radius, steps)
        view = levelscope.view(level, eye, **options)
        for found, wanted in zip((view.headspaces, view.perimeter, view.reachable), sets, strict=True):
            assert sorted(map(tuple, found.tolist())) == sorted(wanted)
        assert view.metrics == pytest.approx(metrics, abs=1e-7)
        assert point == {"at": list(eye), **view.metrics}


def test_tiles_workers_and_little_memory_change_nothing(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    shape = (16, 16, 16)
    chunks = [
        builders.chunk(x, z, random.choice(3, shape, p=[0.94, 0.04, 0.02])) for x in range(-3, 3) for z in range(5)
    ]
    builders.world(tmp_path, chunks)
    whole = levelscope.isovist(tmp_path, radius=20, steps=25, jobs=1)
    monkeypatch.setattr(measure, "TILE", 16)
    monkeypatch.setattr(measure, "_ROOM", 1)
    monkeypatch.setattr(world, "CACHE_BYTES", 30_000)
    assert levelscope.isovist(tmp_path, radius=20, steps=25, jobs=3).table.equals(whole.table)
