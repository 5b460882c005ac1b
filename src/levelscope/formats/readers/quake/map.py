"""A Quake .map as a Level, for one player on the hard skill."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from levelscope.formats.readers.quake.brushes import Brush, Entity, read_entities
from levelscope.formats.readers.quake.combat import combat_of
from levelscope.formats.readers.quake.entities import FEET, KEYS, Wires, is_solid, name_of, origin_of
from levelscope.formats.reading import ReadOptions
from levelscope.formats.references import referenced
from levelscope.formats.registry import Format, first_bytes
from levelscope.formats.settings.markup import Markup
from levelscope.formats.text import read_text
from levelscope.model.axes import Z_UP
from levelscope.model.body import Body, Physics
from levelscope.model.level import Level
from levelscope.model.mesh import Mesh, Part, colour_for
from levelscope.model.objects import LevelObject, point
from levelscope.model.workings import Volume
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError, naming

# A jump of 270 under a gravity of 800 rises 45, and lasts long enough to go 216. The body is 32 wide.
QUAKE_PLAYER = Body(height=56, radius=16, slope=45.6, step=18, speed=320, jump_height=45, jump_distance=248)
QUAKE_PLAYER = replace(QUAKE_PLAYER, physics=Physics(is_box=True, jump="fixed", is_sealed=True))
_GRAVITY, _LOW_GRAVITY = 800, {"e1m8": 100}  # The game knows that map by its name.
_NOT_ON_HARD = 1024
_DEEPEST_DROP = 256
_NOTHING = ("hint", "origin", "areaportal", "monsterclip")
_UNSEEN = ("sky", "{", "skip", "trigger", "caulk", "nodraw")
_PRIZES = ("weapon_", "item_armor", "item_artifact_", "item_sigil", *KEYS)


def read(path: Path, options: ReadOptions) -> Level:
    if options.markup.scale not in (None, 1) or options.markup.up == "y":
        raise InputError("a Quake map has its own units and axes, so leave out scale and up")
    everything = read_entities(read_text(path))
    entities, files = _in_play(everything), [path]
    for entity in entities:
        if entity.kind == "misc_external_map":
            files.append(referenced(path, entity.keys.get("_external_map", ""), "prefab"))
            _import_prefab(entity, files[-1])
    fixed = [
        brush
        for entity in entities
        if is_solid(entity)
        for brush in entity.brushes
        if _content(brush) in ("solid", "clip")
    ]
    if not fixed:
        raise InputError("it has no solid brush")
    normals, distances = (
        np.concatenate([one.normals for one in fixed]),
        np.concatenate([one.distances for one in fixed]),
    )
    dropped = partial(_dropped, normals, distances, np.cumsum([0, *(len(one.distances) for one in fixed[:-1])]))
    stated = (one.number("gravity") or one.number("_gravity") for one in entities if one.kind == "worldspawn")
    gravity = max(next(stated, 0) or _LOW_GRAVITY.get(path.stem.lower(), _GRAVITY), 50)
    wires = Wires(entities, dropped, gravity)
    workings, (parts, liquids) = wires.workings, _parts(entities, wires, options.markup)
    starts = [one for kind in ("start", "coop", "deathmatch") for one in entities if one.kind == f"info_player_{kind}"]
    counts, objects = Counter[str](), []
    for entity in entities:
        if entity.kind.startswith(_PRIZES):
            name, foot = name_of(entity), dropped(origin_of(entity))
            counts[name] += 1
            name = name if counts[name] == 1 else f"{name} ({counts[name]})"
            thing = LevelObject.named(name, foot - (16, 0, 16), foot + np.array([16, 32, 16]))
            objects.append(replace(thing, path=entity.path, use="secret" if wires.is_in_a_secret(foot) else "pickup"))
    lightness, width = _GRAVITY / gravity, 2 * QUAKE_PLAYER.radius
    jump = QUAKE_PLAYER.jump_height * lightness, (QUAKE_PLAYER.jump_distance - width) * lightness + width
    return replace(
        Level.of_mesh(
            "quake", Mesh(tuple(parts)), QUAKE_PLAYER.changed(jump_height=jump[0], jump_distance=jump[1]), Z_UP
        ),
        objects=tuple(objects),
        combat=combat_of(entities),
        start=point(dropped(origin_of(starts[0]))) if starts else None,
        end=next((trigger.at for trigger in workings.triggers if trigger.ends), None),
        workings=replace(workings, volumes=(*workings.volumes, *liquids)),
        understanding=wires.understanding({one.keys.get("targetname", "") for one in everything}),
        files=tuple(dict.fromkeys(files)),
        details={"brushes": sum(len(one.brushes) for one in everything), "entities": len(everything)},
    )


def _import_prefab(entity: Entity, path: Path) -> None:
    """As ericw-tools' qbsp does: the entity takes the brushes of the other map's world, and a new class."""
    with naming(path):
        sources = read_entities(read_text(path))
    angles = np.radians(entity.numbers("_external_map_angles", (0, entity.number("_external_map_angle"), 0)))
    scale = entity.numbers("_external_map_scale", (entity.number("_external_map_scale", 1),) * 3)
    if not (scale > 0).all():
        raise InputError(f"the {entity.path} has a scale that is not above 0")
    from scipy.spatial.transform import Rotation

    turned = Rotation.from_euler("ZYX", angles[[1, 0, 2]]).as_matrix() * scale
    matrix = Z_UP.inward(Z_UP.outward(np.eye(3)) @ turned.T).T
    worldly = (one for one in sources if one.kind in ("worldspawn", "func_group") or one.kind.startswith("func_detail"))
    entity.brushes = [brush.placed(matrix, origin_of(entity)) for one in worldly for brush in one.brushes]
    entity.keys["classname"] = entity.keys.get("_external_map_classname", "func_group")


def _in_play(entities: list[Entity]) -> list[Entity]:
    """Without those that a new game on this skill lacks, and those in layers that TrenchBroom does not export."""
    layers = {one.keys["_tb_id"]: one for one in entities if "_tb_id" in one.keys}
    world = next((one for one in entities if one.kind == "worldspawn"), None)

    def is_omitted(entity: Entity) -> bool:
        for _ in range(len(layers) + 1):
            holder = layers.get(entity.keys.get("_tb_group") or entity.keys.get("_tb_layer", ""))
            if holder is None:
                break
            entity = holder
        layer = entity if entity.keys.get("_tb_type") == "_tb_layer" or world is None else world
        return layer.keys.get("_tb_layer_omit_from_export") == "1"

    def is_absent(entity: Entity) -> bool:
        """An episode's gate appears only once that episode is finished."""
        return entity.kind == "func_episodegate" or (entity.has_flag(_NOT_ON_HARD) and entity is not world)

    return [one for one in entities if not (is_omitted(one) or is_absent(one))]


def _content(brush: Brush) -> str:
    liquids = [texture for texture in brush.textures if texture.startswith(("*", "!"))]
    if liquids:
        return "lava" if "lava" in liquids[0] else "slime" if "slime" in liquids[0] else "water"
    if any(texture.startswith(_NOTHING) for texture in brush.textures):
        return "nothing"
    return (
        "clip" if any(texture.endswith("clip") or texture.startswith("sky") for texture in brush.textures) else "solid"
    )


def _parts(entities: list[Entity], wires: Wires, markup: Markup) -> tuple[list[Part], list[Volume]]:
    """A part for the brushes that mostly show each texture, and the liquids. Lava is a solid that nobody stands on."""
    groups, liquids = defaultdict[tuple[str, str, bool, bool], list[Array]](list), defaultdict[str, list[Array]](list)
    for entity in entities:
        mover = wires.movers.get(entity)
        for brush in () if entity.kind.startswith("trigger") else entity.brushes:
            content, seen = _content(brush), [one for one in brush.textures if not one.startswith(_UNSEEN)]
            texture = Counter(seen or brush.textures).most_common(1)[0][0]
            traits = markup.traits_of(texture, entity.kind)
            if content in ("water", "slime", "lava"):
                liquids[content].append(brush.triangles)
            if content not in ("water", "slime", "nothing") and "ignore" not in traits:
                solid = "solid" in traits or (is_solid(entity) and mover is None and "passable" not in traits)
                opaque = bool(seen) and content != "clip" and "see_through" not in traits
                groups[texture, content, solid, opaque].append(
                    brush.triangles + (mover.stops[mover.rest] if mover else 0)
                )
    groups["hurt", "lava", True, False] = list(wires.deadly_zones())
    parts = [
        Part(
            texture,
            np.concatenate(some),
            solid=solid,
            opaque=opaque,
            colour=colour_for(texture),
            standable=content != "lava",
            is_clip=content != "solid",
            filled=True,
            surfaces=() if texture.startswith(_UNSEEN) and not texture.startswith("{") else None,  # That is a grille.
        )
        for (texture, content, solid, opaque), some in groups.items()
        if some and (solid or opaque)
    ]
    return parts, list(_volumes(liquids))


def _volumes(liquids: dict[str, list[Array]]) -> Iterator[Volume]:
    if swum := [*liquids["water"], *liquids["slime"]]:
        yield Volume("water", np.concatenate(swum))
    # Where lava only just covers a floor, its top counts as a step up from that. Nobody lasts there either.
    if harmful := [*liquids["slime"], *(one + np.array([0, QUAKE_PLAYER.step, 0]) for one in liquids["lava"])]:
        yield Volume("harm", np.concatenate([*harmful, *liquids["lava"]]))


def _dropped(normals: Array, distances: Array, firsts: Array, origin: Array) -> Array:
    """The floor under an entity, from the planes of all brushes and where each brush's begin."""
    floors = []
    for aside in ((0, 0, 0), (15, 0, 15), (15, 0, -15), (-15, 0, 15), (-15, 0, -15)):
        rises, room = normals[:, 1], distances - normals @ (origin + aside)
        heights = room / np.where(abs(rises) < 1e-9, 1, rises)
        tops = np.minimum.reduceat(
            np.where(rises >= 1e-9, heights, np.where((rises > -1e-9) & (room < 0), -np.inf, np.inf)), firsts
        )
        bottoms = np.maximum.reduceat(np.where(rises <= -1e-9, heights, -np.inf), firsts)
        floors += tops[(tops > bottoms) & (tops <= 6) & (tops > FEET[1] - _DEEPEST_DROP)].tolist()
    return np.asarray(origin + np.array([0, max(floors, default=FEET[1]), 0])).round(3)


def _is_map(path: Path) -> bool:
    start = first_bytes(path).replace(b"\0", b"")
    return b'"classname"' in start and b'"worldspawn"' in start


QUAKE = Format("quake", (), read, _is_map, shared_endings=(".map",), up=None, body=QUAKE_PLAYER, is_an_editors=True)
FORMATS = [QUAKE]
