"""One corridor, written in each format. It runs along x, and its lengths are in heights of the format's body."""

import base64
import json
import struct
from typing import NamedTuple

import numpy as np

ROOF, BED = 5, -9


class Stretch(NamedTuple):
    """`holds` is start, end, switch, gate (which the switch opens), or a colour and then key or door."""

    holds: str = ""
    floor: float = 0
    ceiling: float = ROOF
    length: float = 3


def corridor(*stretches):
    return [
        Stretch(one, length=0.5 if one.endswith(("door", "gate")) else 3) if isinstance(one, str) else one
        for one in stretches
    ]


def laid_out(stretches, unit):
    """Each stretch with its first and last x, its floor and its ceiling, in whole units."""
    edges = np.rint(np.cumsum([0, *(one.length for one in stretches)]) * unit).astype(int).tolist()
    for one, west, east in zip(stretches, edges, edges[1:], strict=False):
        yield one.holds, west, east, round(one.floor * unit), round(one.ceiling * unit)


def profile(stretches, unit):
    """The solids and the things, as name, west, east, bottom and top."""
    solids, things = [], []
    for holds, west, east, floor, ceiling in laid_out(stretches, unit):
        solids += [("", west, east, (BED - 1) * unit, floor), ("", west, east, ceiling, (ROOF + 1) * unit)]
        if holds.endswith(("door", "gate")):
            things.append((holds, west, east, floor, ceiling))
        elif holds:
            things.append(
                (holds, (west + east) // 2 - unit // 4, (west + east) // 2 + unit // 4, floor, floor + unit // 2)
            )
    walls = [("", x, x + unit, (BED - 1) * unit, (ROOF + 1) * unit) for x in (-unit, east)]
    return solids + walls, things


def named(holds):
    return {"switch": "Vault Switch", "gate": "Vault Gate"}.get(holds, holds.title())


# Doom

KEYS = {"blue key": 5, "red key": 13}


def wad(*lumps):
    places = np.cumsum([12, *(len(content) for _, content in lumps)]).tolist()
    entries = (
        struct.pack("<II8s", place, len(content), name.encode())
        for place, (name, content) in zip(places, lumps, strict=False)
    )
    return (
        b"PWAD"
        + struct.pack("<II", len(lumps), places[-1])
        + b"".join(content for _, content in lumps)
        + b"".join(entries)
    )


def doom_tables(stretches):
    """Vertices, sectors (floor, ceiling, tag), things (x, y, type) and lines (ends, front, back, what it does)."""
    vertices, sectors, things, lines, before = [], [], [], [], ""
    for number, (holds, west, east, floor, ceiling) in enumerate(laid_out(stretches, 56)):
        is_door = holds.endswith(("door", "gate"))
        sectors.append((floor, floor if is_door else ceiling, 7 * (holds == "gate")))
        vertices += [(west, 0), (west, 160)]
        south, north = 2 * number, 2 * number + 1
        lines += [
            (north, north + 2, number, -1, holds * (holds in ("switch", "end"))),
            (south + 2, south, number, -1, ""),
        ]
        if is_door:
            lines.append((north, south, number - 1, number, holds))
        else:
            lines.append((south, north, number, number - 1, before * before.endswith("door")))
        things += [((west + east) // 2, 80, KEYS.get(holds, 1))] if holds in ("start", *KEYS) else []
        before = holds
    lines.append((north + 2, south + 2, number, -1, ""))
    return [*vertices, (east, 0), (east, 160)], sectors, things, lines


DOOM_SPECIALS = {"blue door": (26, 0), "red door": (28, 0), "switch": (103, 7), "end": (11, 0)}
HEXEN_SPECIALS = {
    "blue door": (13, 0, 16, 150, 2),
    "red door": (13, 0, 16, 150, 1),
    "switch": (11, 7, 16),
    "end": (243,),
}


def hexen_special(does):
    return (*HEXEN_SPECIALS.get(does, ()), 0, 0, 0, 0, 0, 0)[:6]


def doom(stretches, *, hexen=False, specials=DOOM_SPECIALS, more_things=()):
    vertices, sectors, things, lines = doom_tables(stretches)
    linedefs = []
    for number, (start, end, _, back, does) in enumerate(lines):
        flags, sides = 4 if back >= 0 else 1, (2 * number, 2 * number + 1 if back >= 0 else -1)
        if hexen:
            linedefs.append(struct.pack("<3H6B2h", start, end, flags | 0x600, *hexen_special(does), *sides))
        else:
            linedefs.append(struct.pack("<5H2h", start, end, flags, *specials.get(does, (0, 0)), *sides))
    thing = "<2x2h2x2x2H6x" if hexen else "<2h2x2H"
    return wad(
        ("MAP01", b""),
        ("THINGS", b"".join(struct.pack(thing, *one, 0x107 if hexen else 7) for one in [*things, *more_things])),
        ("LINEDEFS", b"".join(linedefs)),
        (
            "SIDEDEFS",
            b"".join(struct.pack("<4x8s8s8sH", *[b"WALL"] * 3, max(side, 0)) for line in lines for side in line[2:4]),
        ),
        ("VERTEXES", b"".join(struct.pack("<2h", *one) for one in vertices)),
        (
            "SECTORS",
            b"".join(
                struct.pack("<2h8s8s4xH", floor, ceiling, b"FLAT", b"FLAT", tag) for floor, ceiling, tag in sectors
            ),
        ),
        *([("BEHAVIOR", b"")] if hexen else []),
    )


def udmf(stretches):
    vertices, sectors, things, lines = doom_tables(stretches)
    text = ['namespace = "zdoom"; // a comment']
    text += [f"vertex {{ x = {x}.0; y = {y}.0; }}" for x, y in vertices]
    text += [
        f'sector\n{{\nheightfloor = {low};\nHeightCeiling = {high};\ntexturefloor = "A//B";\nid = {tag};\n}}'
        for low, high, tag in sectors
    ]
    text += [f"thing {{ x = {x}; y = {y}; type = {kind}; skill4 = true; single = true; }}" for x, y, kind in things]
    for number, (start, end, front, back, does) in enumerate(lines):
        special, *args = hexen_special(does)
        more = " ".join(f"arg{place} = {value};" for place, value in enumerate(args))
        more += f" sideback = {2 * number + 1};" * (back >= 0)
        more += " playeruse = true; repeatspecial = true;"
        text.append(f"linedef {{ v1 = {start}; v2 = {end}; sidefront = {2 * number}; special = {special}; {more} }}")
        text += [f"sidedef {{ sector = {max(side, 0)}; }} /* a side */" for side in (front, back)]
    return wad(("MAP01", b""), ("TEXTMAP", "\n".join(text).encode()), ("ENDMAP", b""))


# Quake


def brush(x0, x1, z0, z1, y0=0, y1=160, texture="rock"):
    faces = [
        ((x0, 0, 0), (x0, 1, 0), (x0, 0, 1)),
        ((x1, 0, 0), (x1, 0, 1), (x1, 1, 0)),
        ((0, y0, 0), (0, y0, 1), (1, y0, 0)),
        ((0, y1, 0), (1, y1, 0), (0, y1, 1)),
        ((0, 0, z0), (1, 0, z0), (0, 1, z0)),
        ((0, 0, z1), (0, 1, z1), (1, 0, z1)),
    ]
    rows = (" ".join(f"( {x} {y} {z} )" for x, y, z in face) + f" {texture} 0 0 0 1 1" for face in faces)
    return "{\n" + "\n".join(rows) + "\n}\n"


def entity(classname, *brushes, **keys):
    return (
        "{\n"
        + "".join(f'"{key}" "{value}"\n' for key, value in ({"classname": classname} | keys).items())
        + "".join(brushes)
        + "}\n"
    )


def quake(stretches, *more, more_brushes=()):
    solids, things = profile(stretches, 56)
    sides = [brush(-56, solids[-1][2], (BED - 1) * 56, (ROOF + 1) * 56, y, y + 16) for y in (-16, 160)]
    entities = [entity("worldspawn", *(brush(*one[1:]) for one in solids), *sides, *more_brushes)]
    for holds, west, east, low, high in things:
        origin, box = f"{(west + east) // 2} 80 {low + 24}", brush(west, east, low, high)
        entities.append(
            {
                "start": entity("info_player_start", origin=origin),
                "end": entity("trigger_changelevel", box),
                "blue key": entity("item_key1", origin=origin),
                "red key": entity("item_key2", origin=origin),
                "blue door": entity("func_door", box, angle=-1, spawnflags=16),
                "red door": entity("func_door", box, angle=-1, spawnflags=8),
                "gate": entity("func_door", box, angle=-1, targetname="vault", wait=-1),
                "switch": entity(
                    "func_button", brush(west, east, low + 16, low + 48, 152, 160), angle=90, target="vault"
                ),
            }[holds]
        )
    return "// Game: Quake\n" + "".join([*entities, *more])


# Formats in which a body is 2 high, with lengths in hundredths of that


def boxes_in_3d(stretches):
    """As name, middle and size."""
    solids, things = profile(stretches, 100)
    sides = [("", -100, solids[-1][2], (BED - 1) * 100, (ROOF + 1) * 100, z, z + 50) for z in (-50, 300)]
    across = [
        (*one, 0, 300) if not one[0] or one[0].endswith(("door", "gate")) else (*one, 15, 65) for one in solids + things
    ]
    for holds, *corners in [*sides, *across]:
        low, high = np.array(corners[::2]) / 50, np.array(corners[1::2]) / 50
        yield named(holds), ((low + high) / 2).tolist(), (high - low).tolist()


def scene(stretches):
    text = ""
    for name, (x, y, z), size in boxes_in_3d(stretches):
        at = [x, y - size[1] / 2, z]
        if name in ("Start", "End"):
            text = f"{name.lower()} = {at}\n{text}"
        else:
            text += f'[[objects]]\nname = "{name or "Rock"}"\nat = {at}\nsize = {size}\n'
    return text


def godot_node(name, kind, shape, place, dimensions):
    where = (
        f"transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, {place})"
        if dimensions == 3
        else f"position = Vector2({place})"
    )
    return (
        f'[node name="{name}" type="{kind}{dimensions}D" parent="."]\n{where}\n'
        f'[node name="Shape" type="CollisionShape{dimensions}D" parent="{name}"]\nshape = SubResource("{shape}")\n'
    )


def godot(stretches, dimensions=3):
    shapes, nodes = "", ""
    for number, (name, middle, size) in enumerate(list(boxes_in_3d(stretches))[0 if dimensions == 3 else 2 :]):
        kind = "StaticBody" if not name or name.endswith(("Door", "Gate")) else "Area"
        if name == "Start":
            name, kind, middle[1], size = "Player", "CharacterBody", middle[1] + 0.5, [1, 2, 1]
        scale = (1, 1, 1) if dimensions == 3 else (16, -16)
        place, size = (
            ", ".join(str(value * by) for value, by in zip(one, way, strict=False))
            for one, way in ((middle, scale), (size, np.abs(scale)))
        )
        shape = "BoxShape3D" if dimensions == 3 else "RectangleShape2D"
        shapes += f'[sub_resource type="{shape}" id="{number}"]\nsize = Vector{dimensions}({size})\n'
        nodes += godot_node(name or f"Rock{number}", kind, number, place, dimensions)
    return f'[gd_scene format=3]\n{shapes}[node name="Level" type="Node{dimensions}D"]\n{nodes}'


# Maps from the side, with 20 pixels to a tile and 18 to the body


def boxes_in_pixels(stretches):
    """The solids and the things, as name, x, y, width and height."""
    return [
        [(holds, west + 18, (ROOF + 1) * 18 - high, east - west, high - low) for holds, west, east, low, high in some]
        for some in profile(stretches, 18)
    ]


def tiled(stretches):
    solids, things = boxes_in_pixels(stretches)
    layers = [
        {
            "type": "objectgroup",
            "name": name,
            "objects": [{"name": named(holds), "x": x, "y": y, "width": w, "height": h} for holds, x, y, w, h in some],
        }
        for name, some in (("Platforms", solids), ("Things", things))
    ]
    return json.dumps(
        {"layers": layers, "orientation": "orthogonal", "width": 40, "height": 16, "tilewidth": 20, "tileheight": 20}
    )


def ldtk_project(grid, entities, grid_size, values=("walls",), default_size=20):
    """Each entity is a name, x, y, width, height and perhaps fields."""
    layer = {
        "__cWid": grid.shape[1],
        "__cHei": grid.shape[0],
        "__gridSize": grid_size,
        "__pxTotalOffsetX": 0,
        "__pxTotalOffsetY": 0,
    }
    layer |= {"__identifier": "Level", "__type": "IntGrid", "layerDefUid": 1, "gridTiles": [], "autoLayerTiles": []}
    instances = [
        {
            "__identifier": name,
            "iid": name,
            "px": [x, y],
            "__grid": [x // grid_size, y // grid_size],
            "__pivot": [0, 0],
            "width": w,
            "height": h,
            "fieldInstances": [
                {"__identifier": key, "__value": value} for some in fields for key, value in some.items()
            ],
        }
        for name, x, y, w, h, *fields in entities
    ]
    level = {
        "identifier": "Level_0",
        "worldX": 0,
        "worldY": 0,
        "pxWid": grid.shape[1] * grid_size,
        "pxHei": grid.shape[0] * grid_size,
    }
    level["layerInstances"] = [layer | {"intGridCsv": grid.ravel().tolist(), "entityInstances": instances}]
    definition = {
        "uid": 1,
        "intGridValues": [{"value": value, "identifier": name} for value, name in enumerate(values, 1)],
    }
    header = {"__header__": {"fileType": "LDtk Project JSON"}, "worldLayout": "Free", "defaultGridSize": default_size}
    return json.dumps(header | {"defs": {"layers": [definition], "tilesets": []}, "levels": [level]})


def ldtk(stretches):
    solids, things = boxes_in_pixels(stretches)
    grid = np.zeros(((ROOF - BED + 2) * 18, solids[-1][1] + 18), int)
    for _, x, y, width, height in solids:
        grid[y : y + height, x : x + width] = 1
    return ldtk_project(grid, [(named(holds).replace(" ", "_"), *box) for holds, *box in things], 1, ("platforms",))


def tile_map_data(cells):
    return base64.b64encode(
        b"\0\0" + b"".join(struct.pack("<2h4H", x, y, 0, 0, 0, flags) for x, y, flags in cells)
    ).decode()


WRITERS = {
    "doom.wad": doom,
    "hexen.wad": lambda stretches: doom(stretches, hexen=True),
    "udmf.wad": udmf,
    "quake.map": quake,
    "a.scene": scene,
    "3d.tscn": godot,
    "2d.tscn": lambda stretches: godot(stretches, 2),
    "tiled.tmj": tiled,
    "a.ldtk": ldtk,
}


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def saved(folder, name, content):
    (path := folder / name).write_bytes(as_bytes(content))
    return path
