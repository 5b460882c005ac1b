"""What a WAD says outside its maps that changes how one plays: the heights of textures, and what bosses' deaths do."""

import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from levelscope.formats.readers.doom.specials import BY_TEXTURE, EXIT, LOWER, OPEN, Special, special_of
from levelscope.formats.readers.doom.wad import Action, DoomMap, lump_name
from levelscope.formats.text import text_of
from levelscope.runtime.errors import InputError

# The textures of Doom and Doom II, which a map's own WAD does not hold. The first pattern that fits counts.
_STANDARD_HEIGHTS = {
    16: r"CRATINY|EXITSIGN|STEP[1-6]|STEPLAD1|STEPTOP",
    24: r"NUKE24",
    56: r"COMPUTE2",
    64: r"AASHITTY|BRNSMAL[12CLR]",
    72: r"AASTINKY|BROWNWEL|DOOR[13]|EXITDOOR|GRAY2|GRAYPOIS|ICKDOOR1|LITEBLU2|MIDBARS3|SHAWN3|SW[12](COMM|EXIT)",
    96: r"BIGDOOR1|SKSPINE2|SP_FACE1",
    104: r"SKINLOW",
    112: r"BIGDOOR6|FIREWAL[ABL]|MIDBRN1|TEKWALL3",
    128: r"(ASHWALL|BFALL|BIG(BRIK|DOOR)|BLAKWAL|BLOD(GR|RIP)|BRICK(LIT)?|BRNBIG[CLR]|BRNPOIS|BRONZE|BROVINE|BRWINDOW"
    r"|BROWN(GRN|HUG|PIP)?|BSTONE|CEM(ENT|POIS)|COMP\w*|CRACKLE|CRAT\w+|DBRAIN|DOOR(BLU|HI|RED|STOP|TRAK|YEL)|EXITSTON"
    r"|FIRE(BLU|LAVA?|MAG)|GRAY(BIG|DANG|TALL|VINE)?|GST\w+|ICKWALL|LITE(BLU|MET|RED|STON)?|MARB\w+|METAL|MODWALL"
    r"|MID(BARS|BRONZ|GRATE|SPACE|VINE)|NUKE(DGE|POIS|SLAD)|PAN\w+|PIPE(S|WAL)?|PLAT|REDWALL|ROCK(RED)?|SFALL|SHAWN"
    r"|SILVER|SK\w+|SLAD\w+|SLOPPY|SPACEW|SPCDOOR|SP_\w+|STAR(BR|GR?|TAN)|STON(E|GARG|POIS)|STUCCO|SUPPORT|SW[12]\w+"
    r"|TANROCK|TEK(BRON|GREN|LITE|WALL)|WOOD(GARG|MET|SKUL|VERT)?|ZDOOR[BF]|ZELDOOR|ZIMMER|ZZWOLF|ZZZFACE)\d*",
}
# By the names that UMAPINFO uses: each monster's thing type, and what we call it.
_MONSTERS = {
    "zombieman": (3004, "zombieman"),
    "shotgunguy": (9, "shotgun guy"),
    "chaingunguy": (65, "chaingunner"),
    "wolfensteinss": (84, "SS"),
    "doomimp": (3001, "imp"),
    "demon": (3002, "demon"),
    "spectre": (58, "spectre"),
    "lostsoul": (3006, "lost soul"),
    "cacodemon": (3005, "cacodemon"),
    "hellknight": (69, "hell knight"),
    "baronofhell": (3003, "baron"),
    "arachnotron": (68, "arachnotron"),
    "painelemental": (71, "pain elemental"),
    "revenant": (66, "revenant"),
    "fatso": (67, "mancubus"),
    "archvile": (64, "arch-vile"),
    "spidermastermind": (7, "spider"),
    "cyberdemon": (16, "cyberdemon"),
    "commanderkeen": (72, "Keen"),
    "bossbrain": (88, "boss brain"),
}
_ON_ANY_MAP = [("commanderkeen", replace(OPEN, tag=666)), ("bossbrain", EXIT)]
_BY_MAP = {
    "E1M8": [("baronofhell", replace(LOWER, tag=666))],
    "E2M8": [("cyberdemon", EXIT)],
    "E3M8": [("spidermastermind", EXIT)],
    "E4M6": [("cyberdemon", replace(OPEN, tag=666))],
    "E4M8": [("spidermastermind", replace(LOWER, tag=666))],
    "MAP07": [("fatso", replace(LOWER, tag=666)), ("arachnotron", replace(BY_TEXTURE, tag=667))],
}


class BossAction(NamedTuple):
    """What happens when the last of a kind of monster dies. The type of a monster that is not known is 0."""

    type: int
    name: str
    special: Special


def texture_height(doom_map: DoomMap, name: str) -> int | None:
    """None for a texture that is in neither the WAD nor the game."""
    for lump in ("TEXTURE1", "TEXTURE2"):
        if height := dict(_textures_in(doom_map.resources.get(lump, bytes(4)), lump)).get(name):
            return height
    return next((height for height, names in _STANDARD_HEIGHTS.items() if re.fullmatch(names, name)), None)


def _textures_in(content: bytes, lump: str) -> Iterator[tuple[str, int]]:
    try:
        for place in struct.unpack_from(f"<{struct.unpack_from('<I', content)[0]}I", content, 4):
            name, height = struct.unpack_from("<8s6xh", content, place)
            yield lump_name(name), height
    except struct.error as error:
        raise InputError(f"its {lump} lump is cut short") from error


def boss_actions(doom_map: DoomMap) -> Iterator[BossAction]:
    """Those that UMAPINFO gives the map take the place of the engine's own."""
    actions = _BY_MAP.get(doom_map.name, [])
    text = re.sub(r'"[^"]*"|//[^\n]*|/\*.*?\*/', "", text_of(doom_map.resources.get("UMAPINFO", b" ")), flags=re.DOTALL)
    entry = re.search(rf"\bmap\s+{re.escape(doom_map.name)}\s*{{([^}}]*)", text, re.IGNORECASE)
    if stated := re.findall(
        r"bossaction\s*=\s*(\w+)(?:\s*,\s*(\d{1,9})\s*,\s*(\d{1,9}))?", (entry[1] if entry else "").lower()
    ):
        actions = []
        for monster, number, tag in stated:
            if not number:  # It is `clear`.
                actions = []
            elif special := special_of(Action(0, int(number), (int(tag),)), has_arguments=False):
                actions.append((monster, special))
    for monster, special in [*actions, *_ON_ANY_MAP]:
        yield BossAction(*_MONSTERS.get(monster, (0, monster)), special)


def has_unread_boss_actions(doom_map: DoomMap) -> bool:
    """Whether a MAPINFO of ZDoom's gives any map one."""
    texts = (doom_map.resources.get(lump, b"") for lump in ("MAPINFO", "ZMAPINFO"))
    return any(
        re.search(rb"(?i)specialaction|(map07|baron|cyberdemon|spidermastermind)special", text) for text in texts
    )
