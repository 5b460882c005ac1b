"""Isovists against the per-ray baseline and Embree, then loading and memory.

python dev.py bench isovist            (Embree is timed if `open3d` is installed)
"""

import importlib.util
import tempfile
from itertools import count

import numpy as np

import levelscope
from benchmarks.per_ray import HEADSPACE, OPAQUE, per_ray
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope, timed
from levelscope.lenses.isovist.rays import last_cells, rays_of
from levelscope.model.kinds import TRANSPARENT
from levelscope.model.level import Area
from levelscope.space.headspaces import survey

RADIUS, BASELINE_EYES, EMBREE_EYES, REPEATS = 256, 200, 20, 25
RUNS = 3  # Every side is given its best of this many.
LEVELS = {
    "village": "isovist/village.npy",
    "forest": "minecraft/go-mc",
    "flat": "minecraft/huge-builds",
    "indoors": "minecraft/schematic4j/sponge/v2/interieur-exterieur-chunk-project.schem",
}


def embree_seconds(opaque, ends, eyes):
    """First hits only, on a mesh of the exposed faces, on one thread. Building the mesh is not counted."""
    import open3d

    quads = []
    for axis in range(3):
        corners = np.argwhere(np.diff(opaque, axis=axis, prepend=False, append=False))
        side, up = np.delete(np.eye(3, dtype=int), axis, 0)
        quads.append(corners[:, None] + np.array([0 * side, side, side + up, up]))
    vertices = np.concatenate(quads).reshape(-1, 3).astype(np.float32)
    triangles = (np.arange(0, len(vertices), 4)[:, None] + [0, 1, 2, 0, 2, 3]).reshape(-1, 3).astype(np.uint32)
    scene = open3d.t.geometry.RaycastingScene(nthreads=1)
    scene.add_triangles(open3d.core.Tensor(vertices), open3d.core.Tensor(triangles))
    seconds = []
    for eye in [eyes[0], *eyes]:
        rays = open3d.core.Tensor(np.hstack([np.broadcast_to(eye + 0.5, ends.shape), ends]).astype(np.float32))
        seconds.append(timed(lambda rays=rays: scene.cast_rays(rays, nthreads=1), RUNS).wall)
    return np.mean(seconds[1:])


def compare(name, level):
    heads = survey(level, 2).headspaces
    random = np.random.default_rng(0)
    eyes = heads[random.choice(len(heads), BASELINE_EYES * REPEATS, replace=False)]
    ends = last_cells(rays_of(RADIUS), rays_of(RADIUS).owned)
    ends = ends[np.lexsort(ends.T[::-1])]

    corner, kinds = level.window(headroom=2)
    opaque = (level.palette.flags() & TRANSPARENT == 0)[kinds]
    cells = opaque.astype(np.uint8) * OPAQUE
    cells[tuple((heads - corner).T)] |= HEADSPACE
    stamps, few = np.zeros(cells.shape, np.uint16), (eyes[:BASELINE_EYES] - corner).astype(np.int64)
    per_ray(cells, ends, few[0], stamps, 65535)
    numbers = count(1)
    baseline = timed(lambda: [per_ray(cells, ends, eye, stamps, next(numbers)) for eye in few], RUNS)

    levelscope.isovist(level, at=eyes[0])
    one, two = (timed(lambda jobs=jobs: levelscope.isovist(level, at=eyes, jobs=jobs), RUNS) for jobs in (1, 2))
    ours = one.result.table[["area", "real_perimeter", "mean_radial"]][:BASELINE_EYES]
    np.testing.assert_allclose(ours, baseline.result, rtol=1e-9)

    each, per_baseline = one.wall / len(eyes), baseline.wall / BASELINE_EYES
    embree = "not installed"
    if importlib.util.find_spec("open3d"):
        seconds = embree_seconds(opaque, ends, few[:EMBREE_EYES])
        embree = f"{seconds * 1e3:.0f} ms, {seconds / each:.0f}x"
    against_baseline = f"{per_baseline * 1e3:.1f} ms, {per_baseline / each:.0f}x"
    print_row(name, f"{each * 1e3:.2f} ms", against_baseline, embree, f"{one.wall / two.wall:.2f}x")


def main():
    print_machine()
    print_header("Level", "Levelscope", "Per-ray baseline", "Embree", "Two cores over one")
    for name, path in LEVELS.items():
        compare(name, levelscope.load(DATA / path))

    print_header("Job", "Wall", "CPU", "Peak memory")
    loading = timed(lambda: levelscope.load(DATA / "minecraft/go-mc").window(Area(-128, -128, 127, 127)), 3)
    print_row("Load 256 x 384 x 256 of the forest", f"{loading.wall:.2f} s", f"{loading.cpu:.2f} s", "")
    with tempfile.TemporaryDirectory() as out:
        run_levelscope("isovist", "example:village", "--sample", 0.001, "--out", out)
        commands = {
            "The shipped village, with its report": ["example:village", "--out", out],
            "The 1.19.3 world, with its report": [DATA / "minecraft/voxelum/1.19.3", "--out", out],
            "All 101,255 headspaces of the village": [DATA / LEVELS["village"], "--sample", 1],
            "A terrain of 200 m with 100 boxes": [DATA.parent / "cases/slow-isovist/terrain.glb"],
        }
        for job, arguments in commands.items():
            run = run_levelscope("isovist", *arguments)
            print_row(job, f"{run.wall:.1f} s", f"{run.cpu:.1f} s", f"{run.peak_mb:.0f} MB")


if __name__ == "__main__":
    main()
