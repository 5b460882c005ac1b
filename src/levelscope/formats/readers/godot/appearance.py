"""How a Godot scene looks: the albedo of its standard materials, and the pictures of its tiles and sprites."""

import io
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from levelscope.formats.readers.godot.project import SETTINGS, SURFACES, Project, SceneNode
from levelscope.formats.readers.godot.resources import External, Resource
from levelscope.formats.readers.godot.solids import mesh_triangles, surface_triangles, surface_uvs
from levelscope.formats.readers.pictures import ignoring_damage
from levelscope.model.appearance import WHITE, Cutout, Material, Picture, Sprites, Surface
from levelscope.runtime.arrays import Array

_BLENDED, _CUT_OUT = (1, 4), (2, 3)  # Kinds of transparency.
_NEAREST = (0, 2, 4)  # Kinds of texture filter.


def picture_of(texture: Any, project: Project) -> Picture | None:
    """None for a texture that Godot makes itself, such as a gradient."""
    if not isinstance(texture, External) or texture.path.endswith("res"):
        return None
    return project.pictures.named(project.root / SETTINGS, os.path.relpath(project.path_of(texture), project.root))


def material_of(value: Any, project: Project) -> Material | None:
    """None for a shader, whose look cannot be known."""
    with ignoring_damage():
        material = project.resource(value)
        if material and material.type in ("StandardMaterial3D", "ORMMaterial3D"):
            transparency = material.get("transparency", 0)
            return Material(
                tuple(np.clip(material.get("albedo_color", WHITE), 0, 1).tolist()),
                picture_of(material.get("albedo_texture"), project),
                is_blended=transparency in _BLENDED,
                cutoff=material.get("alpha_scissor_threshold", 0.5) if transparency in _CUT_OUT else 0,
                is_pixel_art=material.get("texture_filter", 3) in _NEAREST,
            )
    return None


def mesh_surfaces(mesh: Resource, project: Project) -> tuple[Surface, ...]:
    if mesh.get(SURFACES):
        return tuple(mesh.get(SURFACES))
    if mesh.type != "ArrayMesh":
        return (Surface(mesh_triangles(mesh), material_of(mesh.get("material"), project)),)
    surfaces = []
    for entry in mesh.get("_surfaces", []):
        uvs = None
        with ignoring_damage():
            uvs = surface_uvs(entry)
        surfaces.append(Surface(surface_triangles(entry), material_of(entry.get("material"), project), uvs))
    return tuple(surfaces)


def overridden(surfaces: tuple[Surface, ...], node: SceneNode, project: Project) -> Iterator[Surface]:
    """With the materials that a node puts in place of its mesh's own."""
    for index, surface in enumerate(surfaces):
        given = node.get("material_override") or node.get(f"surface_material_override/{index}") or node.get("material")
        yield Surface(surface.triangles, material_of(given, project) or surface.material, surface.uvs, surface.tints)


def sprites_of(node: SceneNode, project: Project) -> Iterator[Sprites]:
    """A Sprite2D's frame, in its own space. Without its picture, its size is not known."""
    from PIL import Image

    picture = picture_of(node.get("texture"), project)
    if picture is None:
        return
    try:
        whole = np.array([0, 0, *Image.open(io.BytesIO(picture.content)).size], float)
    except (OSError, Image.DecompressionBombError):
        return
    region = node.get("region_rect", whole) if node.get("region_enabled") else whole
    size = region[2:] / (node.get("hframes", 1), node.get("vframes", 1))
    row, column = divmod(node.get("frame", 0), node.get("hframes", 1))
    low = node.get("offset", np.zeros(2)) - size / 2 * node.get("centered", True)
    flips: Array = np.array([node.get("flip_h", False), node.get("flip_v", False)])
    cutout = Cutout(picture, [*(region[:2] + size * (column, row)), *size])
    yield Sprites.upright(cutout, low + size * flips, np.where(flips, -size, size))
