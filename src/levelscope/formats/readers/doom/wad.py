"""The maps in a WAD, in the Doom, Hexen or UDMF layout, as one set of tables. Node lumps are not needed."""

import re
import struct
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from levelscope.formats.text import text_of
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError
from levelscope.runtime.files import permitted

NO_SECTOR = -1
START, DEATHMATCH_START = 1, 11  # types of thing
MAX_LINES = 200_000
MAX_LUMP_BYTES = 128 * 2**20
WALK, USE, SHOOT, MONSTER = "walk", "use", "shoot", "monster"

_NAME = "S8"
_THING = np.dtype([("x", "<i2"), ("y", "<i2"), ("angle", "<i2"), ("type", "<u2"), ("flags", "<u2")])
_HEXEN_THING = np.dtype(
    [("id", "<u2"), ("x", "<i2"), ("y", "<i2"), ("z", "<i2"), *_THING.descr[2:], ("action", "u1", 6)]
)
_LINE = np.dtype([("ends", "<u2", 2), ("flags", "<u2"), ("special", "<u2"), ("tag", "<u2"), ("sides", "<u2", 2)])
_HEXEN_LINE = np.dtype([*_LINE.descr[:2], ("special", "u1"), ("args", "u1", 5), ("sides", "<u2", 2)])
_SIDE = np.dtype([("offset", "<i2", 2), ("textures", _NAME, 3), ("sector", "<u2")])
_SECTOR = np.dtype([("heights", "<i2", 2), ("flats", _NAME, 2), ("light", "<i2"), ("special", "<u2"), ("tag", "<u2")])
_MAP_LUMPS = {"THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SECTORS"}
_OTHER_LUMPS = {
    "SEGS",
    "SSECTORS",
    "NODES",
    "REJECT",
    "BLOCKMAP",
    "BEHAVIOR",
    "SCRIPTS",
    "TEXTMAP",
    "ZNODES",
    "DIALOGUE",
}
_RESOURCES = {"TEXTURE1", "TEXTURE2", "UMAPINFO", "MAPINFO", "ZMAPINFO"}
_EMPTY_BEHAVIOR = 32  # The bytes of a lump with no script in it, at most.
_BLOCKS, _PASSES_USE, _IS_RESERVED, _BLOCKS_PLAYERS = 1, 0x200, 0x800, 0x2000  # flags of a line
_HEXEN_ACTIVATIONS = {0: WALK, 1: USE, 3: SHOOT, 4: USE, 5: SHOOT, 6: USE}
_UDMF_ACTIVATIONS = {
    "playeruse": USE,
    "playeruseback": USE,
    "playerpush": USE,
    "playercross": WALK,
    "anycross": WALK,
    "impact": SHOOT,
}
_UDMF_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_UDMF_TOKEN = re.compile(r'\b(\w+)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;"{}\s]+)\s*;|(\{))|(\})|(\S)')


class Action(NamedTuple):
    """A line's special. In the Doom layout its number says all, and the first argument is the line's tag."""

    line: int
    number: int
    args: tuple[int, ...]
    activation: str = ""
    repeats: bool = False
    lock: int = 0
    passes_use: bool = False  # A use goes on to the lines behind it.
    works_from_behind: bool = False


class Thing(NamedTuple):
    type: int
    x: float
    y: float
    number: int = 0  # in the editor
    id: int = 0
    has_action: bool = False


@dataclass(frozen=True, eq=False)
class DoomMap:
    """Things are those of a single player on skill 4."""

    name: str
    has_arguments: bool  # Whether its specials are numbered as in Hexen.
    ends: Array  # [line, start or end, x or y]
    sectors_of: Array  # [line, front or back]
    textures: Array  # [line, front or back, upper, lower or middle]
    blocks: Array  # [line]
    line_ids: Array
    actions: list[Action]
    heights: Array  # [sector, floor or ceiling]
    flats: Array  # [sector, floor or ceiling]
    sector_specials: Array
    tags: list[set[int]]
    things: list[Thing]
    is_walkable: Array  # [line] Its middle texture is solid.
    has_slopes: bool = False
    has_scripts: bool = False
    resources: dict[str, bytes] = field(default_factory=dict)  # Lumps that all maps of its WAD share.


def _directory(path: Path) -> list[tuple[str, int, int]]:
    """The name, place and size of each lump."""
    size = permitted(path).stat().st_size
    with path.open("rb") as file:
        header = file.read(12)
        if len(header) < 12 or header[:4] not in (b"IWAD", b"PWAD"):
            is_textures = header[:3] == b"WAD"
            raise InputError(
                "it holds Quake textures, and no map" if is_textures else "it does not begin as a WAD does"
            )
        count, start = struct.unpack("<II", header[4:])
        if start + 16 * count > size:
            raise InputError(f"it is cut short: its directory should end at byte {start + 16 * count:,} of {size:,}")
        file.seek(start)
        entries = struct.iter_unpack("<II8s", file.read(16 * count))
    return [(lump_name(name), place, length) for place, length, name in entries]


def lump_name(name: bytes) -> str:
    return name.partition(b"\0")[0].decode("latin-1").upper()


def _maps(path: Path) -> list[tuple[str, dict[str, tuple[int, int]]]]:
    maps: list[tuple[str, dict[str, tuple[int, int]]]] = []
    before = ""
    lumps: dict[str, tuple[int, int]] | None = None
    for name, place, size in _directory(path):
        if name not in _MAP_LUMPS | _OTHER_LUMPS:
            before, lumps = name, None
            continue
        if lumps is None and name in ("THINGS", "TEXTMAP"):
            lumps = {}
            maps.append((before, lumps))
        if lumps is not None:
            lumps[name] = place, size
    return maps


def map_names(path: Path) -> list[str]:
    return [name for name, _ in _maps(path)]


def read_map(path: Path, number: int) -> DoomMap:
    """The map at this place, from 0."""
    name, places = _maps(path)[number]
    shared = {lump: (place, size) for lump, place, size in _directory(path) if lump in _RESOURCES and size}
    wanted = shared | {lump: places[lump] for lump in places.keys() & {*_MAP_LUMPS, "TEXTMAP"}}
    lumps = {}
    with path.open("rb") as file:
        for lump, (place, size) in wanted.items():
            if size > MAX_LUMP_BYTES:
                raise InputError(f"{name}: its {lump} lump is past the limit of {MAX_LUMP_BYTES >> 20} MB")
            file.seek(place)
            lumps[lump] = file.read(size)
            if len(lumps[lump]) < size:
                raise InputError(f"{name}: its {lump} lump runs past the end of the file")
    try:
        if "TEXTMAP" in lumps:
            doom_map = _text_map(name, text_of(lumps["TEXTMAP"].rstrip(b"\0")))
        else:
            doom_map = _binary_map(name, lumps, is_hexen="BEHAVIOR" in places)
        has_scripts = places.get("BEHAVIOR", (0, 0))[1] > _EMPTY_BEHAVIOR
        return replace(doom_map, has_scripts=has_scripts, resources={lump: lumps[lump] for lump in shared})
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _table(lumps: dict[str, bytes], name: str, row: Any) -> Array:
    if name not in lumps:
        raise InputError(f"it has no {name} lump")
    if len(lumps[name]) % np.dtype(row).itemsize:
        raise InputError(f"its {name} lump ends in the middle of an entry")
    return np.frombuffer(lumps[name], row)


def _looked_up(table: Array, numbers: Array, owner: str, what: str) -> Array:
    """The rows of a table that each of some entries names."""
    wrong = np.argwhere((numbers < 0) | (numbers >= len(table)))
    if len(wrong):
        raise InputError(f"{owner} {wrong[0, 0]} names {what} {numbers[tuple(wrong[0])]}, and there are {len(table)}")
    return np.asarray(table[numbers])


def _sided(
    vertices: Array, ends: Array, sides: Array, side_sectors: Array, side_textures: Array, sectors: int
) -> tuple[Array, Array, Array]:
    """The `ends`, `sectors_of` and `textures` of the lines. A side of -1 is none."""
    if not 0 < len(ends) <= MAX_LINES:
        raise InputError(f"it has {len(ends):,} lines, and there must be from 1 to {MAX_LINES:,}")
    has_side, used = sides != -1, np.where(sides == -1, 0, sides)
    sectors_of = _looked_up(side_sectors, used, "line", "side")
    _looked_up(np.arange(sectors), sectors_of * has_side, "line", "sector")
    places = _looked_up(vertices.astype(float), ends, "line", "vertex")
    return places, np.where(has_side, sectors_of, NO_SECTOR), side_textures[used]


def _names(raw: Array) -> Array:
    known, name_of = np.unique(raw, return_inverse=True)
    return np.array([lump_name(name) for name in known.tolist()], str)[name_of].reshape(raw.shape)


def _binary_map(name: str, lumps: dict[str, bytes], *, is_hexen: bool) -> DoomMap:
    lines = _table(lumps, "LINEDEFS", _HEXEN_LINE if is_hexen else _LINE)
    things = _table(lumps, "THINGS", _HEXEN_THING if is_hexen else _THING)
    sides, sectors = _table(lumps, "SIDEDEFS", _SIDE), _table(lumps, "SECTORS", _SECTOR)
    numbers = np.where(lines["sides"] == 0xFFFF, -1, lines["sides"].astype(np.int64))
    vertices, side_sectors = _table(lumps, "VERTEXES", ("<i2", 2)), sides["sector"].astype(np.int64)
    geometry = _sided(vertices, lines["ends"], numbers, side_sectors, _names(sides["textures"]), len(sectors))
    is_there = (things["flags"] & 4 != 0) & (
        (things["flags"] & 0x100 != 0) if is_hexen else (things["flags"] & 16 == 0)
    )
    kept = np.flatnonzero(is_there | np.isin(things["type"], (START, DEATHMATCH_START)))
    things, flags, actions = things[kept], lines["flags"], []
    if not is_hexen:  # An old editor set every spare flag, and the reserved one shows that.
        flags = np.where(flags & _IS_RESERVED, flags & 0x1FF, flags)
    for number in np.flatnonzero(lines["special"]).tolist():
        line, way = lines[number], flags[number] >> 10 & 7
        if is_hexen:
            action = Action(
                number, int(line["special"]), tuple(line["args"].tolist()), _HEXEN_ACTIVATIONS.get(way, MONSTER)
            )
            actions.append(action._replace(repeats=bool(flags[number] & 0x200), passes_use=way != 1))
        else:
            action = Action(number, int(line["special"]), (int(line["tag"]),))
            actions.append(action._replace(passes_use=bool(flags[number] & _PASSES_USE)))
    more = (things["id"].tolist(), (things["action"][:, 0] > 0).tolist()) if is_hexen else ()
    return DoomMap(
        name,
        is_hexen,
        *geometry,
        blocks=flags & (0xC001 if is_hexen else _BLOCKS | _BLOCKS_PLAYERS) != 0,
        line_ids=np.where(np.isin(lines["special"], (121, 215)), lines["args"][:, 0], 0) if is_hexen else lines["tag"],
        actions=actions,
        heights=sectors["heights"].astype(float),
        flats=_names(sectors["flats"]),
        sector_specials=sectors["special"].astype(np.int64),
        tags=[{tag} for tag in sectors["tag"].tolist()],
        things=list(map(Thing, *(things[key].tolist() for key in ("type", "x", "y")), kept.tolist(), *more)),
        is_walkable=np.zeros(len(lines), np.bool_),
    )


def _text_blocks(text: str) -> dict[str, list[dict[str, str]]]:
    """The blocks of each kind. What stands outside any block is under the empty name."""
    text = _UDMF_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    outside: dict[str, str] = {}
    blocks, block = {"": [outside]}, outside
    for token in _UDMF_TOKEN.finditer(text):
        name, value, opening, closing, stray = token.groups()
        if stray or (opening and block is not outside) or (closing and block is outside):
            raise InputError(f"line {text.count(chr(10), 0, token.start()) + 1} of its TEXTMAP is not valid")
        if value:
            block[name.lower()] = value.strip('"').lower()
        else:
            block = {} if opening else outside
            blocks.setdefault((name or "").lower(), []).append(block)
    if block is not outside:
        raise InputError("its TEXTMAP ends inside a block")
    return blocks


def _text_map(name: str, text: str) -> DoomMap:
    blocks = _text_blocks(text)

    def numbers(kind: str, *keys: str, default: float | None = 0, whole: bool = True) -> Array:
        rows = []
        for number, block in enumerate(blocks.get(kind, [])):
            try:
                values = [block[key] if default is None else block.get(key, str(default)) for key in keys]
                rows.append([int(value, 16) if "x" in value else float(value) for value in values])
                if not all(abs(value) < 2**31 for value in rows[-1]):
                    raise ValueError
            except (KeyError, ValueError) as error:
                raise InputError(f"{kind} {number} has no valid {' and '.join(keys)}") from error
        return np.array(rows, np.int64 if whole else float).reshape(-1, len(keys))

    def names(kind: str, *keys: str) -> Array:
        rows = [[block.get(key, "-").upper() for key in keys] for block in blocks.get(kind, [])]
        return np.array(rows, str).reshape(-1, len(keys))

    lines, sectors, things = (blocks.get(kind, []) for kind in ("linedef", "sector", "thing"))
    is_hexen = blocks[""][0].get("namespace") not in ("doom", "heretic", "strife", "zdoomtranslated")
    geometry = _sided(
        numbers("vertex", "x", "y", default=None, whole=False),
        numbers("linedef", "v1", "v2", default=None),
        numbers("linedef", "sidefront", "sideback", default=-1),
        numbers("sidedef", "sector", default=None)[:, 0],
        names("sidedef", "texturetop", "texturebottom", "texturemiddle"),
        len(sectors),
    )
    actions = []
    specials = numbers("linedef", "special", "locknumber", "id", *(f"arg{number}" for number in range(5))).tolist()
    for number, (line, (special, lock, line_id, *args)) in enumerate(zip(lines, specials, strict=True)):
        ways = [way for flag, way in _UDMF_ACTIVATIONS.items() if line.get(flag) == "true"] or [MONSTER]
        for way in dict.fromkeys(ways if is_hexen else [""]) if special else ():
            given = tuple(args) if is_hexen else (args[0] or max(line_id, 0),)
            repeats, passes, from_behind = (
                line.get(flag) == "true" for flag in ("repeatspecial", "passuse", "playeruseback")
            )
            passes |= is_hexen and line.get("playeruse") != "true"
            actions.append(Action(number, special, given, way, repeats, lock, passes, from_behind))
    places, kinds = (
        numbers("thing", "x", "y", default=None, whole=False).tolist(),
        numbers("thing", "type", "id", "special").tolist(),
    )
    is_there = [thing.get("skill4") == thing.get("single") == "true" for thing in things]
    tags = zip(numbers("sector", "id")[:, 0].tolist(), sectors, strict=True)
    sector_specials, damage = numbers("sector", "special", "damageamount").T
    return DoomMap(
        name,
        is_hexen,
        *geometry,
        blocks=np.array(
            [
                any(line.get(flag) == "true" for flag in ("blocking", "blockplayers", "blockeverything"))
                for line in lines
            ]
        ),
        line_ids=numbers("linedef", "id")[:, 0],
        actions=actions,
        heights=numbers("sector", "heightfloor", "heightceiling", whole=False),
        flats=names("sector", "texturefloor", "textureceiling"),
        sector_specials=np.where(damage > 0, 71 if is_hexen else 7, sector_specials),
        tags=[{tag, *map(int, re.findall(r"\d{1,9}", sector.get("moreids", "")))} for tag, sector in tags],
        things=[
            Thing(kind, x, y, number, thing_id, special > 0)
            for number, ((x, y), (kind, thing_id, special)) in enumerate(zip(places, kinds, strict=True))
            if is_there[number] or kind in (START, DEATHMATCH_START)
        ],
        is_walkable=np.array([line.get("midtex3d") == "true" for line in lines]),
        has_slopes=any("zfloor" in vertex for vertex in blocks["vertex"])
        or any("floorplane_a" in one for one in sectors),
    )
