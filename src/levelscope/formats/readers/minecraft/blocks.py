"""From a block's name and states to its Kind. blocks.json derives from minecraft-data (MIT, PrismarineJS)."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from levelscope.formats.readers.minecraft.optics import bedrock_light_states, legacy_optics, optics_of
from levelscope.model.kinds import AIR, Kind, Optics, Palette, Shape
from levelscope.runtime.arrays import Array
from levelscope.runtime.errors import InputError

# The first match wins.
_COLOURS = {
    r"water|kelp|seagrass|bubble": "4a7fd0",
    r"lava|magma|fire$": "e8701e",
    r"^white_|snow|quartz_(?!ore)|diorite|calcite|bone|iron_block": "e9ebec",
    r"^light_gray_": "a0a09a",
    r"^light_blue_|ice$|glass|diamond_block": "a5cbee",
    r"^gray_|deepslate|basalt|tuff": "54565b",
    r"^black|obsidian|coal_block|bedrock|sculk": "2b2830",
    r"^orange_|^red_sand|acacia_(?!leaves)|copper|pumpkin|^terracotta": "bf6b3a",
    r"^yellow_|gold_block|hay|wheat|glowstone|sponge|torch$|^lantern|dandelion|sunflower": "d9bd45",
    r"^red_|^brick|poppy|rose_bush|redstone_wire|crimson|nether|mangrove_(?!leaves)": "96392f",
    r"^pink_|cherry": "e5a8bd",
    r"^purple_|^magenta_|purpur|amethyst|mycelium|chorus": "96649f",
    r"^cyan_|warped|prismarine": "3f8f8a",
    r"^blue_|lapis_block|cornflower": "3e4aa0",
    r"leaves|^green_|vine|cactus|azalea|sapling|berry_bush": "3f7031",
    r"^lime_|grass(?!_path)|moss_|fern|bamboo$|lily_pad|melon|slime|carrots|potatoes|beetroots|sugar_cane": "7fa955",
    r"sand(?!$)|^sand|birch|end_stone": "dbcf9f",
    r"^brown_|dark_oak|spruce|podzol|mud|soul_|farmland": "684b2e",
    r"dirt|path": "96744a",
    r"oak|jungle|bamboo|planks|chest|barrel|table|bookshelf|composter|ladder|dead_bush": "b08f57",
}
_GREY = "8c8c8c"


def colour_of(name: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(next((rgb for words, rgb in _COLOURS.items() if re.search(words, name)), _GREY))
    return red, green, blue


_CLIMBABLE = re.compile(r"ladder|scaffolding|bubble_column|vine|(weeping|twisting|cave)_vines(_plant)?")


def shape_of(name: str, state: dict[str, str]) -> Shape | None:
    """From the game's collision boxes."""
    falling = name == "water" and state.get("level", "0").isdecimal() and int(state.get("level", "0")) >= 8
    if falling or _CLIMBABLE.fullmatch(name):
        return Shape(0, 0, climbable=True)
    shapes = _entry("shapes", name)
    return Shape(*_for_state(shapes, state)) if shapes else None


def _entry(table: str, name: str) -> dict[str, Any] | None:
    """A block that the table lacks, such as a mod's slab or door, is taken to be like the game's own."""
    alike = re.search(r"(double_slab|slab|stairs|fence_gate|fence|trapdoor|door|wall)$", name)
    entries: dict[str, dict[str, Any]] = _table()[table]
    if name in entries or not alike:
        return entries.get(name)
    return entries.get(f"oak_{alike[1]}") or entries.get(f"cobblestone_{alike[1]}")


def _for_state(by_state: dict[str, Any], state: Mapping[str, str]) -> Any:
    """The entry that fits best. For states that are not given, the earlier entries have the usual values."""

    def fit(text: str) -> int:
        return sum(1 if state[key] == value else -10 for key, value in _states_in(text) if key in state)

    return by_state[max(by_state, key=fit)]


@cache
def _states_in(text: str) -> tuple[tuple[str, str], ...]:
    return tuple(state.partition("=")[::2] for state in text.split(",") if state)


# Transparent, passable, standable.
_GROUPS = {
    "solid": (False, False, True),
    "clear": (True, False, True),
    "open": (True, True, False),
    "water": (True, False, False),
    "lava": (False, False, False),
}
_AIRS = {"air", "cave_air", "void_air", "structure_void"}
_NATURAL = re.compile(
    r"(infested_)?(stone|deepslate)|granite|diorite|andesite|tuff|calcite|dripstone_block|gravel|(red_)?sand|.*_ore"
    r"|(coarse_|rooted_)?dirt|grass_block|podzol|mycelium|netherrack|soul_(sand|soil)|.*_nylium|end_stone"
)
_NAME = re.compile(r"[\w.|-]+(:[\w./| -]+)?")


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(Path(__file__).with_name("blocks.json").read_bytes())
    for key in ("shapes", "bedrock_states"):
        table[key] = {name: entry["by_state"] for entry in table[key] for name in entry["blocks"]}
    table["stops_light"] = set(table["stops_light"])
    return table | {"group_of": {name: group for group, names in table["groups"].items() for name in names}}


@cache
def java_kind(name: str, state: tuple[tuple[str, str], ...] = ()) -> Kind:
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} in its palette is not a block's name")
    short = name.removeprefix("minecraft:")
    if short in _AIRS:
        return AIR
    group = _table()["group_of"].get(short)
    transparent, passable, standable = _GROUPS[_group_in_state(short, group or "solid", dict(state))]
    return Kind(
        name if ":" in name else f"minecraft:{name}",
        tuple(sorted(state)),
        transparent,
        passable,
        standable,
        natural=bool(_NATURAL.fullmatch(short)),
        known=group is not None,
        colour=colour_of(short.rpartition(":")[2]),
        shape=shape_of(short, dict(state)),
        optics=_optics(short, dict(state)) if group else None,
    )


def _optics(name: str, state: dict[str, str]) -> Optics:
    return optics_of(name, state, _table()["emission"].get(name, 0), name in _table()["stops_light"])


def _group_in_state(name: str, group: str, state: dict[str, str]) -> str:
    if group == "clear" and name.endswith("trapdoor") and state.get("open") == "true":
        group = "open"
    if name == "snow" and state.get("layers") in ("5", "6", "7", "8"):
        return "solid"
    return "water" if group == "open" and state.get("waterlogged") == "true" else group


def kind_from_text(text: str) -> Kind:
    """From `minecraft:oak_slab[type=top]`."""
    name, _, states = text.rstrip("]").partition("[")
    return java_kind(name, _states_in(states))


def kind_to_text(kind: Kind) -> str:
    states = ",".join(f"{key}={value}" for key, value in kind.state if key != "legacy_id")
    return f"{kind.name}[{states}]" if states else kind.name


def kind_from_entry(entry: Any) -> Kind:
    """From a palette entry: `{Name, Properties}`, or since 26.3 a bare name, `{"": name}` or `{id, properties}`."""
    if isinstance(entry, str):
        return java_kind(str(entry))
    tags = entry if isinstance(entry, dict) else {}
    name = tags.get("Name") or tags.get("id") or tags.get("")
    if not isinstance(name, str):
        raise InputError(f"a palette entry names no block: {str(entry)[:80]}")
    states = tags.get("Properties") or tags.get("properties")
    return java_kind(str(name), tuple((key, str(value)) for key, value in states.items()) if states else ())


def bedrock_kind(name: str, states: Mapping[str, Any]) -> Kind:
    """A Bedrock block keeps its own name, and has the properties of its Java twin."""
    short = name.removeprefix("minecraft:")
    plain = {key: value if isinstance(value, str) else str(int(value)) for key, value in states.items()}
    java_states = _for_state(_entry("bedrock_states", short) or {"": ""}, plain)
    twin = java_kind(_table()["bedrock"].get(short, name), _states_in(java_states))
    if twin is AIR:
        return AIR
    lit = dict(twin.state) | bedrock_light_states(short, plain)
    return replace(twin, name=name, optics=twin.optics and _optics(twin.name.removeprefix("minecraft:"), lit))


@cache
def legacy_kind(number: int, variant: int) -> Kind:
    """A block from before 1.13, under its modern name. Its number stays as the state `legacy_id`."""
    variants = _table()["legacy"].get(str(number))
    if variants is None:
        return java_kind(f"id:{number}", (("legacy_id", str(number)),))
    kind = kind_from_text(variants.get(str(variant)) or next(iter(variants.values())))
    if kind is AIR:
        return AIR
    optics = kind.optics and legacy_optics(number, kind.optics)
    return replace(kind, state=(*kind.state, ("legacy_id", str(number))), optics=optics)


def legacy_numbers(palette: Palette, ids: Array, variants: Array, named: Mapping[int, str] | None = None) -> Array:
    """Palette numbers for pre-1.13 ids and variants. `named` gives the file's own names for ids."""
    if ids.shape != variants.shape:
        raise InputError(f"it has {ids.size:,} blocks but {variants.size:,} data values")
    codes = ids.astype(np.uint16) << 4 | variants & 15
    present = np.zeros(2**16, np.bool_)
    present[codes] = True
    numbers = np.zeros(2**16, np.uint16)
    for code in np.flatnonzero(present).tolist():
        kind = legacy_kind(code >> 4, code & 15)
        if named and (name := named.get(code >> 4)):
            usual = _table()["legacy_ids"].get(name.removeprefix("minecraft:"))
            kind = java_kind(name, (("legacy_id", str(code >> 4)),)) if usual is None else legacy_kind(usual, code & 15)
        numbers[code] = palette.number(kind)
    return np.asarray(numbers[codes])
