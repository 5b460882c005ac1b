"""Public Unity projects, against what `games/unity.tsv` in the shared material says of them.

Give the folder that holds them, each as OWNER+NAME, and then any of `scenes`, `floors` and `paper`.
"""

import csv
import json
import re
import sys
from pathlib import Path

import numpy as np

import levelscope
from benchmarks.timing import DATA, print_header, print_machine, print_row, run_levelscope

GAMES = DATA.parent / "games"
NEAR = 0.35  # How far from a solid a place on a NavMesh may be.


def scenes(rows: dict[Path, dict[str, str]]) -> None:
    print_header("Scene", "Start is off by", "Finished", "Ends at", "CPU seconds to open")
    for path, row in rows.items():
        opened, answer = run_levelscope("info", path), json.loads(run_levelscope("access", path, "--json").output)
        across = [0] if row["kind"] == "side" else [0, 2]
        off = np.subtract(answer["start"], np.array((row["start_xyz"] or "nan,nan,nan").split(","), float))[across]
        end = answer["route"][-1]["name"] if answer["route"] else "-"
        name = f"{row['repo'].partition('/')[2]}: {path.stem}"
        print_row(name, f"{np.linalg.norm(off):.2f}", answer["end_is_reachable"], end, f"{opened.cpu:.1f}")


def distance(point: np.ndarray, triangles: np.ndarray) -> float:
    """To the nearest of some triangles: to one of its edges, or to its face if that is straight across."""
    edges, spokes = np.roll(triangles, -1, axis=1) - triangles, point - triangles
    along = ((spokes * edges).sum(axis=2) / (edges**2).sum(axis=2).clip(1e-30)).clip(0, 1)
    normals = np.cross(edges[:, 0], edges[:, 1])
    is_across = ((np.cross(edges, spokes) * normals[:, None]).sum(axis=2) > 0).all(axis=1)
    to_faces = abs((spokes[:, 0] * normals).sum(axis=1)[is_across]) / np.linalg.norm(normals[is_across], axis=1)
    to_edges = np.linalg.norm(spokes - along[..., None] * edges, axis=2)
    return min(to_edges.min(initial=np.inf), to_faces.min(initial=np.inf))


def floors(rows: dict[Path, dict[str, str]]) -> None:
    print_header("Places on a NavMesh", "Count", "Near a solid", "Mirrored in x", "Mirrored in z", "Raised by 1")
    for table in sorted(GAMES.glob("navmesh-points/*.csv")):
        level = levelscope.load(next(path for path in rows if table.stem.endswith(f"-{path.stem}")))
        solids = level.axes.outward(np.concatenate([part.triangles for part in level.mesh.parts if part.solid]))
        low, high = solids.min(axis=1) - NEAR, solids.max(axis=1) + NEAR
        points = np.loadtxt(table, delimiter=",", skiprows=1)
        counts = [
            sum(distance(one, solids[((low <= one) & (one <= high)).all(axis=1)]) <= NEAR for one in some)
            for some in (points, points * (-1, 1, 1), points * (1, 1, -1), points + np.array([0, 1, 0]))
        ]
        print_row(table.stem, len(points), *counts)


def paper(rows: dict[Path, dict[str, str]]) -> None:
    labels = {path: re.findall(r"Author label: (Good|Bad)", row["notes"]) for path, row in rows.items()}
    groups = {name: [path for path, label in labels.items() if label == [name]] for name in ("Good", "Bad")}
    found = levelscope.compare(groups).to_json()
    print_header("Rank", "Level", "Label", "Coverage")
    for one in found["ranking"]:
        print_row(one["rank"], one["level"], one["group"], f"{one['coverage']:.3f}")
    print_header("Agent", "Measure", "Good", "Bad", "Cohen's d", "p", "p, corrected")
    for one in found["tests"]:
        values = (one[key] for key in ("first_mean", "second_mean", "cohens_d", "p", "p_bonferroni"))
        print_row(one["agent"], one["metric"], *(f"{value:.2f}" for value in values))


if __name__ == "__main__":
    print_machine()
    with (GAMES / "unity.tsv").open(encoding="utf-8") as file:
        listed = list(csv.DictReader(file, delimiter="\t"))
    found = {Path(sys.argv[1], row["repo"].replace("/", "+"), row["scene"]): row for row in listed}
    for part in (scenes, floors, paper):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(found)
