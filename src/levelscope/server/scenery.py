"""What the world view draws of a level: its blocks, or its triangles with their materials and a map's tiles."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from levelscope.model.appearance import Material, Picture, Surface
from levelscope.model.level import Level
from levelscope.model.mesh import NO_OBJECT, Part, colour_for
from levelscope.model.shapes import boxes, quads
from levelscope.runtime.arrays import Array
from levelscope.runtime.notes import about
from levelscope.runtime.wording import listed
from levelscope.server.calls import Tab, remote
from levelscope.server.faces import block_faces, cell_faces
from levelscope.server.world_session import Drawn, WorldSession, session_in

MAX_TRIANGLES_DRAWN = 500_000
MAX_TEXTURE_SIDE = 2048
_BROWSER_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_CLEAR, _FAINT = 0.6, 0.12  # The alpha of what is seen through, and of such a thing over a map's picture.
_BACKDROP = "background"
_WATER = (74, 127, 208)
_TEXTURE_COLOURS = {
    "lava|blood|fire|red|flesh|skin": "b8402c",
    "nukage|slime|grass|green|grn|moss": "5a9440",
    "water|blue|comp": "4668b0",
    "wood|brown|brn|dirt|mud|crate|rock|brick|startan|sand": "9c7848",
    "metal|met|support|pipe|tek|tech": "6c7078",
}


class _Style(NamedTuple):
    """What the triangles that are drawn together have in common."""

    picture: int | None  # Its place in `pictures_in`.
    is_blended: bool
    cutoff: float
    is_pixel_art: bool
    is_one_sided: bool
    shows_map: bool  # The map's picture is projected on it.


def has_appearance(level: Level) -> bool:
    """Whether it is drawn as anything other than the triangles that are measured."""
    parts = level.mesh.parts if level.mesh else ()
    return bool(level.sprites) or any(one.material for part in parts for one in part.surfaces or ())


def pictures_in(level: Level) -> list[Picture]:
    surfaces = (one for part in (level.mesh.parts if level.mesh else ()) for one in part.surfaces or ())
    textures = [one.material.picture for one in surfaces if one.material]
    sheets = [cutout.picture for layer in level.sprites for cutout in layer.cutouts]
    return list(dict.fromkeys(filter(None, textures + sheets)))


def notes_on_appearance(session: WorldSession) -> Iterator[str]:
    if session.level.mesh and not session.drawn:
        yield about(
            "appearance",
            f"It has over {MAX_TRIANGLES_DRAWN:,} triangles in view, so its measuring cells are drawn in their place.",
        )
    elif missing := list(dict.fromkeys(picture.name for picture in pictures_in(session.level) if not picture.content)):
        yield about(
            "appearance",
            f"Plain colours stand in for pictures that are missing: {listed(missing)}. Put them beside the level.",
        )


def scenery_of(session: WorldSession, is_plain: bool) -> dict[str, Any]:
    """Faces of blocks, or batches of triangles. `is_plain` asks for those that are measured, with no materials."""
    level = session.level
    if level.is_blocks:
        faces, details = block_faces(session.window.cells, level.palette)
        return {"faces": faces, "details": details}
    picture = None if is_plain else _map_picture(session)
    parts = [*_parts(level), *([_backdrop(session, picture["bounds"])] if picture else [])]
    numbers = {one: number for number, one in enumerate(pictures_in(level)) if one.content}
    batches = defaultdict[_Style, list[tuple[int, Surface]]](list)
    for number, part in enumerate(parts):
        for surface in (Surface(part.triangles),) if is_plain or part.surfaces is None else part.surfaces:
            shows_map = bool(picture) and part.surfaces is None
            style, coloured = _coloured(surface, part, numbers, shows_map)
            batches[style].append((number, coloured))
    joined = {style: _joined(session, style, some) for style, some in batches.items()}
    if not 0 < sum(len(owners) for _, owners in joined.values()) <= MAX_TRIANGLES_DRAWN:
        session.drawn = None
        return {"faces": cell_faces(session.window.cells, level.palette.flags())}
    session.drawn = Drawn(
        np.concatenate([batch["positions"] for batch, _ in joined.values()]),
        np.concatenate([owners for _, owners in joined.values()]),
        np.concatenate([np.full(len(owners), style.is_one_sided) for style, (_, owners) in joined.items()]),
        parts,
    )
    return {"batches": [batch for batch, _ in joined.values()], "map": picture}


def _parts(level: Level) -> Iterator[Part]:
    """Its own, its water, and a box for each object that has none, such as a key in a Doom map."""
    assert level.mesh is not None
    yield from (part for part in level.mesh.parts if not part.is_clip or part.opaque)
    for volume in level.workings.volumes if level.body.physics.is_sealed else ():  # Quake's liquids are no parts.
        if volume.kind == "water":
            yield Part("water", volume.triangles, solid=False, opaque=False, colour=_WATER)
    owners, least = {part.owner for part in level.mesh.parts}, level.body.height / 4
    for number, thing in enumerate(level.objects):
        if number not in owners:
            size = np.maximum(thing.size, least)
            low = thing.foot - size * (0.5, 0, 0.5)
            marker = boxes(low[None], (low + size)[None])
            yield Part(thing.type, marker, number, solid=False, opaque=False, colour=colour_for(thing.type))


def _coloured(surface: Surface, part: Part, numbers: dict[Picture, int], shows_map: bool) -> tuple[_Style, Surface]:
    """The surface with its material's colour in its tints. A white that waits for a missing texture is no colour."""
    alpha = 1 if part.opaque or (shows_map and part.solid) else _FAINT if shows_map else _CLEAR
    plain = (*np.divide(_plain_colour(part), 255), alpha)
    material = surface.material or Material(plain, is_blended=alpha < 1)
    picture = numbers.get(material.picture) if material.picture and surface.uvs is not None else None
    colour = material.colour
    if material.picture and picture is None and min(colour[:3]) > 0.9:
        colour = (*plain[:3], _FAINT if material.is_blended else colour[3])
    tints = np.broadcast_to(colour, (len(surface.triangles), 3, 4)) if surface.tints is None else surface.tints * colour
    is_sheet = part.filled is False  # As Doom's ceilings are, which must not hide its rooms from above.
    style = _Style(picture, *material[2:], is_sheet, shows_map and alpha == 1)
    return style, replace(surface, tints=tints)


def _plain_colour(part: Part) -> Array:
    """Doom's and Quake's textures are not in their maps. Their names suggest a colour, or else they are grey."""
    if part.owner != NO_OBJECT or part.filled is None or not part.solid:
        return np.array(part.colour)
    named = next((rgb for words, rgb in _TEXTURE_COLOURS.items() if re.search(words, part.kind.lower())), "a8a49c")
    return np.asarray(0.75 * np.array(list(bytes.fromhex(named))) + 0.25 * np.array(part.colour))


def _joined(session: WorldSession, style: _Style, some: list[tuple[int, Surface]]) -> tuple[dict[str, Any], Array]:
    """The triangles of one style that touch the window, and the number of each one's part."""
    numbers, surfaces = zip(*some, strict=True)
    positions = session.to_page(np.concatenate([one.triangles for one in surfaces])).astype(np.float32)
    is_near = (positions.max(axis=1) >= -1) & (positions.min(axis=1) <= np.add(session.window.cells.shape, 1))
    shown = is_near[:, 0] & (is_near[:, 2] | (session.level.axes.is_side))
    tints = np.concatenate([one.tints for one in surfaces], dtype=np.float32)[shown]
    batch = style._asdict() | {"positions": positions[shown], "tints": (255 * tints.clip(0, 1) + 0.5).astype(np.uint8)}
    if style.picture is not None:
        batch["uvs"] = np.concatenate([one.uvs for one in surfaces], dtype=np.float32)[shown]
    return batch, np.repeat(numbers, [len(one.triangles) for one in surfaces])[shown]


def _on_page(session: WorldSession, places: Array) -> Array:
    """Places on a map, rightward and down, in the page's cells."""
    origin = session.level.axes.on_map(session.from_page((0, 0, 0)))
    return np.asarray((places - origin) / session.level.cell_size)


def _map_picture(session: WorldSession) -> dict[str, Any] | None:
    """The sprites in and around the window, for the page to paint into one picture."""
    level = session.level
    if not level.sprites:
        return None
    starts = np.cumsum([0, *(len(layer.cutouts) for layer in level.sprites)])
    cutout_of = np.concatenate([layer.cutout_of + start for layer, start in zip(level.sprites, starts, strict=False)])
    corners = _on_page(session, np.concatenate([layer.corners for layer in level.sprites]))
    outlines = np.concatenate([corners, corners[:, 1:].sum(axis=1, keepdims=True) - corners[:, :1]], axis=1)
    lows, highs = outlines.min(axis=1), outlines.max(axis=1)
    window = np.sort(level.axes.on_map([(0, 0, 0), session.window.cells.shape]), axis=0)
    if level.axes.is_side:  # There is a sky and a background around the solids.
        window += np.outer((-1, 1), np.ptp(window, axis=0).max() / 4)
    shown = ((highs > window[0]) & (lows < window[1])).all(axis=1)
    if not shown.any():
        return None
    numbers = {picture: number for number, picture in enumerate(pictures_in(level))}
    cutouts = [cutout for layer in level.sprites for cutout in layer.cutouts]
    return {
        "bounds": np.clip([lows[shown].min(axis=0), highs[shown].max(axis=0)], *window).tolist(),
        "cutouts": [(picture and numbers[picture], region, colour) for picture, region, colour in cutouts],
        "cutout_of": cutout_of[shown].astype(np.int32),
        "corners": corners[shown].astype(np.float32),
    }


def _backdrop(session: WorldSession, bounds: list[list[float]]) -> Part:
    """A sheet under or behind a map, for the tiles that lie on no floor or wall. It has no colour of its own."""
    (left, top), (right, bottom) = bounds
    across, down = np.array([(left, top), (left, bottom), (right, bottom), (right, top)]).T
    level, zeros = session.level, np.zeros(4)
    is_side = level.axes.is_side
    corners = session.from_page(np.stack([across, -down, zeros] if is_side else [across, zeros, down], axis=1))
    corners[:, 2 if is_side else 1] = -level.body.height / 2 if is_side else -level.cell_size / 4
    return Part(_BACKDROP, quads(*corners), colour=(16, 19, 26))


@remote()
def shapes(tab: Tab, is_plain: bool) -> dict[str, Any]:
    return scenery_of(session_in(tab), is_plain)


@remote()
def cells(tab: Tab) -> Array:
    """The faces of the cells that isovists use."""
    session = session_in(tab)
    return cell_faces(session.window.cells, session.level.palette.flags())


@remote()
def pictures(tab: Tab) -> Iterator[dict[str, Any]]:
    """Each picture that is there. One that cannot be read has only its name."""
    level = session_in(tab).level
    for number, picture in enumerate(pictures_in(level)):
        if picture.content:
            content = _for_browser(picture, None if level.sprites else MAX_TEXTURE_SIDE)
            yield {"number": number, "name": picture.name, "content": np.frombuffer(content, np.uint8)}


def _for_browser(picture: Picture, longest: int | None) -> bytes:
    """As it is, unless it is too large, has a colour key or is in a format such as TGA. A browser may yet refuse it."""
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(picture.content))
        is_large = longest is not None and max(image.size) > longest
        if image.format in _BROWSER_FORMATS and not is_large and not picture.colour_key:
            return picture.content
        if longest is not None:
            image.thumbnail((longest, longest))
        pixels = np.array(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, NotImplementedError, Image.DecompressionBombError):
        return b""
    if picture.colour_key:
        pixels[(pixels[..., :3] == np.rint(np.multiply(picture.colour_key[:3], 255))).all(axis=2)] = 0
    Image.fromarray(pixels).save(written := io.BytesIO(), "PNG", compress_level=1)
    return written.getvalue()
