"""What each line special does, in Doom's and Boom's numbering and in that of Hexen and ZDoom."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from levelscope.formats.readers.doom.wad import MONSTER, SHOOT, USE, WALK, Action
from levelscope.model.workings import Afterward

FLOOR, CEILING = 0, 1
RED, BLUE, YELLOW = "red key", "blue key", "yellow key"
CARDS_AND_SKULLS = tuple(
    f"{colour} {kind}" for kind in ("keycard", "skull key") for colour in ("red", "blue", "yellow")
)
ANY_KEY = "key"
_TICS = 35  # in a second


class Motion(NamedTuple):
    """A floor or a ceiling goes to a height that is found from its sector and the neighbours, plus an offset."""

    plane: int
    target: str
    offset: float = 0
    afterward: Afterward = "stays"
    speed: float = math.inf  # For one that returns, in units a second.
    wait: float = math.inf  # seconds


@dataclass(frozen=True)
class Special:
    motions: tuple[Motion, ...] = ()
    kind: str = "motion"  # or stairs, donut, teleport, line teleport, exit or script
    keys: tuple[str, ...] = ()
    activation: str = USE
    repeats: bool = False
    tag: int | None = None  # With None, it works on the sector behind the line.
    thing_id: int = 0  # of a teleporter's far end
    script: str = ""  # What it is, if it is not followed.
    works_from_behind: bool = False

    @property
    def needs_touch(self) -> bool:
        return self.activation in (WALK, USE)

    def timed(self, speed: float, wait: float) -> "Special":
        """In units a tic, and in tics."""
        motions = (one._replace(speed=max(speed, 1e-3) * _TICS, wait=wait / _TICS) for one in self.motions)
        return replace(self, motions=tuple(motions))


def _floor(target: str, offset: float = 0, afterward: Afterward = "stays") -> Special:
    return Special((Motion(FLOOR, target, offset, afterward),))


def _ceiling(target: str, offset: float = 0, afterward: Afterward = "stays") -> Special:
    return Special((Motion(CEILING, target, offset, afterward),))


def _elevator(target: str, offset: float = 0) -> Special:
    return Special((Motion(FLOOR, target, offset), Motion(CEILING, "with the floor")))


def _stairs(rise: float, target: str = "same flat") -> Special:
    return Special((Motion(FLOOR, target, rise),), "stairs")


def _script(what: str) -> Special:
    return Special(kind="script", script=what)


DOOR, OPEN = _ceiling("lowest ceiling", -4, "returns").timed(2, 150), _ceiling("lowest ceiling", -4)
LOWER, BY_TEXTURE = _floor("lowest floor"), _floor("by texture", 1)
_CLOSE, _CRUSH = _ceiling("floor"), _ceiling("floor", 8, "keeps moving")
_LIFT, _PERPETUAL = _floor("lowest floor", 0, "returns").timed(4, 105), _floor("lowest floor", 0, "keeps moving")
_TELEPORT, _LINE_TELEPORT, EXIT = Special(kind="teleport"), Special(kind="line teleport"), Special(kind="exit")
_BOTH_WAYS = Special((Motion(CEILING, "highest ceiling"), Motion(FLOOR, "lowest floor")))

# Each number's letters say how it is set off: by Walking, a Switch, a Gun or as a Door; once, or Repeatedly.
_NUMBERS: list[tuple[Special, str]] = [
    (DOOR, "DR1 W14 WR90 S129 SR63"),
    (DOOR.timed(8, 150), "DR117 W1108 WR105 S1111 SR114"),
    (OPEN, "D131 D1118 W12 W1109 WR86 WR106 S1103 S1112 SR61 SR115 GR46"),
    (replace(DOOR, keys=(BLUE,)), "DR26"),
    (replace(DOOR, keys=(YELLOW,)), "DR27"),
    (replace(DOOR, keys=(RED,)), "DR28"),
    (replace(OPEN, keys=(BLUE,)), "D132 S1133 SR99"),
    (replace(OPEN, keys=(RED,)), "D133 S1135 SR134"),
    (replace(OPEN, keys=(YELLOW,)), "D134 S1137 SR136"),
    (_CLOSE, "W13 W1110 WR75 WR107 S150 S1113 SR42 SR116 S141 SR43 W1145 WR152"),
    (_LIFT, "W110 WR88 S121 SR62"),
    (_LIFT.timed(8, 105), "W1121 WR120 S1122 SR123"),
    (_PERPETUAL, "W153 WR87 S1162 SR181"),
    (_floor("ceiling", 0, "returns"), "SR211 WR212"),
    (LOWER, "W138 W137 WR82 WR84 S123 SR60 S1159 SR177"),
    (_floor("highest floor"), "W119 WR83 S1102 SR45"),
    (_floor("highest floor", 8), "W136 WR98 S171 SR70"),
    (_floor("next lower floor"), "W1219 WR220 S1221 SR222"),
    (_floor("next higher floor"), "W1119 W1130 W122 WR128 WR129 WR95 S118 S1131 S120 SR69 SR132 SR68 G147"),
    (_floor("lowest ceiling"), "W15 WR91 S1101 SR64 G124"),
    (_floor("lowest ceiling", -8), "W156 WR94 S155 SR65"),
    (_floor("floor", 24), "W158 W159 W1143 WR92 WR93 WR148 S115 S1160 S1161 SR66 SR179 SR180"),
    (_floor("floor", 32), "W1144 WR149 S114 SR67"),
    (_floor("floor", 512), "W1142 WR147 S1140 SR178"),
    (BY_TEXTURE, "W130 WR96 S1158 SR176"),
    (_ceiling("highest ceiling"), "W140"),
    (_BOTH_WAYS, "WR151 S1166 SR186"),
    (_ceiling("floor", 8), "W144 WR72 S1167 SR187"),
    (_ceiling("lowest ceiling"), "W1199 WR201 S1203 SR205"),
    (_ceiling("highest floor"), "W1200 WR202 S1204 SR206"),
    (_CRUSH, "W16 W125 W1141 WR73 WR77 WR150 S149 S1164 S1165 SR183 SR184 SR185"),
    (_stairs(8), "W18 WR256 S17 SR258"),
    (_stairs(16), "W1100 WR257 S1127 SR259"),
    (Special(kind="donut"), "W1146 WR155 S19 SR191"),
    (_elevator("next higher floor"), "W1227 WR228 S1229 SR230"),
    (_elevator("next lower floor"), "W1231 WR232 S1233 SR234"),
    (_elevator("the line's floor"), "W1235 WR236 S1237 SR238"),
    (_TELEPORT, "W139 WR97 S1174 SR195 W1207 WR208 S1209 SR210"),
    (_LINE_TELEPORT, "W1243 WR244 W1262 WR263"),
    (replace(_TELEPORT, activation=MONSTER), "M1125 MR126 M1268 MR269"),
    (EXIT, "W152 W1124 S111 S151 G1197 G1198"),
]
_ACTIVATIONS = {"W": WALK, "S": USE, "D": USE, "G": SHOOT, "M": MONSTER}
_BY_NUMBER = {int(code[2:]): (special, code[:2]) for special, codes in _NUMBERS for code in codes.split()}
_LAST_KNOWN, _FIRST_GENERAL = 272, 0x2F80
_MBF21_SCROLLERS = {1024, 1025, 1026}
_GENERAL_TRIGGERS = ("W1", "WR", "S1", "SR", "G1", "GR", "D1", "DR")
CONVEYORS = {216, 217, 247, 248, 252, 253}


def special_of(action: Action, *, has_arguments: bool) -> Special | None:
    """None for one that changes nothing that a player can walk on, such as a light."""
    if has_arguments:
        return _with_arguments(action)
    number, (tag,) = action.number, action.args
    if _FIRST_GENERAL <= number < 0x8000:
        special, letters = _generalised(number), _GENERAL_TRIGGERS[number & 7]
    elif number > _LAST_KNOWN and number not in _MBF21_SCROLLERS:
        special, letters = _script(f"the special {number}"), "SR"
    else:
        special, letters = _BY_NUMBER.get(number, (None, ""))
    if special is None:
        return None
    return replace(
        special, activation=_ACTIVATIONS[letters[0]], repeats=letters[1] == "R", tag=None if letters[0] == "D" else tag
    )


def _generalised(number: int) -> Special | None:
    """Boom's, whose bits are fields."""
    is_up, target = number >> 6 & 1, number >> 7 & 7
    if number >= 0x4000:
        plane, own, other = (FLOOR, "floor", "ceiling") if number >= 0x6000 else (CEILING, "ceiling", "floor")
        step, across = (
            f"next {'higher' if is_up else 'lower'} {own}",
            "lowest ceiling" if plane == FLOOR else "highest floor",
        )
        targets = (f"highest {own}", f"lowest {own}", step, across, other, "by texture", own, own)
        offset = {5: 1, 6: 24, 7: 32}.get(target, 0) * (1 if is_up else -1)
        return Special((Motion(plane, targets[target], offset),))
    speed = 2 << (number >> 3 & 3)
    if number >= 0x3C00:
        return (DOOR.timed(speed, (35, 150, 300, 1050)[number >> 8 & 3]), OPEN, None, _CLOSE)[number >> 5 & 3]
    if number >= 0x3800:
        colours = (RED, BLUE, YELLOW)
        singles, every = (colours * 2, colours) if number >> 9 & 1 else (CARDS_AND_SKULLS, CARDS_AND_SKULLS)
        keys = ((ANY_KEY,), *((key,) for key in singles), every)[number >> 6 & 7]
        return replace(OPEN if number >> 5 & 1 else DOOR.timed(speed, 150), keys=keys)
    if number >= 0x3400:
        lifts = (_floor(target, 0, "returns") for target in ("lowest floor", "next lower floor", "lowest ceiling"))
        return (*lifts, _PERPETUAL)[number >> 8 & 3].timed(speed, (35, 105, 175, 350)[number >> 6 & 3])
    if number >= 0x3000:
        rise = (4, 8, 16, 24)[number >> 6 & 3] * (1 if number >> 8 & 1 else -1)
        return _stairs(rise, "any flat" if number >> 9 & 1 else "same flat")
    return _CRUSH


_LOCKS: dict[int, tuple[str, ...]] = {number: (key,) for number, key in enumerate(CARDS_AND_SKULLS, 1)}
_LOCKS |= {number: (key,) for number, key in enumerate((RED, BLUE, YELLOW) * 2, 129)}
_LOCKS |= {0: (), 100: (ANY_KEY,), 101: CARDS_AND_SKULLS, 229: (RED, BLUE, YELLOW)}
# Lights, scrolling, sounds and the like.
_HARMLESS = {9, 15, 16, 44, 46, 50, 52, 58, 61, 73, 81, 82, 98, 100, 101, 102, 103, *range(109, 118), 120, 121, 138}
_HARMLESS |= {140, 157, 159, *range(182, 191), *range(208, 215), *range(218, 226), *range(232, 238), 248, 249}
SHAPING = {1: "the polyobject", 5: "the polyobject", 156: "the portal"}
FLOOR_3D, SLOPES = 160, {118, 181}


def _with_arguments(action: Action) -> Special | None:
    number, (first, second, third, fourth, fifth) = action.number, action.args
    speed, eighths = second / 8, _TICS / 8  # Generic specials wait for eighths of a second.
    targets = ("lowest floor", "next lower floor", "lowest ceiling")
    lifts = (_floor(target, 0, "returns").timed(speed, third * eighths) for target in targets)
    specials: dict[tuple[int, ...], Special] = {
        (12, 13, 14): DOOR.timed(speed, third) if third else OPEN,
        (105,): _ceiling("lowest ceiling", -4, "returns"),
        (11,): OPEN,
        (203,): (_floor("floor", 8 * fifth), *lifts, _PERPETUAL)[fourth if 0 <= fourth <= 4 else 0],
        (240,): BY_TEXTURE,
        (10, 106, 254): _CLOSE,
        (202,): (DOOR.timed(speed, fourth * eighths), OPEN, _CRUSH, _CLOSE)[third & 3],
        (21, 241): LOWER,
        (22,): _floor("next lower floor"),
        (242,): _floor("highest floor", third - 128),
        (20,): _floor("floor", -third),
        (36, 66): _floor("floor", -8 * third),
        (23, 239): _floor("floor", third),
        (35, 67, 230): _floor("floor", 8 * third),
        (24,): _floor("highest floor"),
        (25, 228): _floor("next higher floor"),
        (238,): _floor("lowest ceiling"),
        (28, 99): _floor("ceiling", -8),
        (37, 68): _floor("zero", third * (8 if number == 68 else 1) * (-1 if fourth else 1)),
        (250,): Special(kind="donut"),
        (40,): _ceiling("ceiling", -third),
        (193, 199): _ceiling("ceiling", -8 * third),
        (41,): _ceiling("ceiling", third),
        (194, 198): _ceiling("ceiling", 8 * third),
        (47, 69): _ceiling("zero", third * (8 if number == 69 else 1) * (-1 if fourth else 1)),
        (192,): _ceiling("highest floor"),
        (252,): _ceiling("next higher ceiling"),
        (253,): _ceiling("lowest ceiling"),
        (43, 97): _ceiling("floor", 8),
        (42, 45, 104, 168, 169, 195, 196, 197, 205, 255): _CRUSH,
        (62, 206): _floor("lowest floor", 8 if number == 62 else fourth, "returns").timed(speed, third),
        (63, 65): _floor("floor", 8 * fourth * (number - 64), "returns"),
        (64,): _floor("highest floor", 0, "returns"),
        (172,): _floor("next higher floor", 0, "returns"),
        (60, 207): _PERPETUAL,
        (95, 96): _elevator("floor", third if number == 96 else -third),
        (245,): _elevator("next higher floor"),
        (246,): _elevator("the line's floor"),
        (247,): _elevator("next lower floor"),
        (251,): _BOTH_WAYS,
        (217,): _stairs(third),
        (70, 71, 154): replace(_TELEPORT, thing_id=first),
        (215,): _LINE_TELEPORT,
        (74, 75, 243, 244): EXIT,
        (80, 83, 84, 85, 158, 226): _script(f"script {first}"),
    }
    if number in _HARMLESS or number in SHAPING or number in SLOPES or number == FLOOR_3D:
        return None
    special = next((one for numbers, one in specials.items() if number in numbers), _script(f"the special {number}"))
    lock = action.lock or {13: fourth, 14: fourth, 202: fifth}.get(number, 0)
    if lock not in _LOCKS:
        special = _script(f"lock {lock}")
    tag = {70: second, 71: third, 154: second, 215: second}.get(number, first or None)
    special = replace(special, works_from_behind=action.works_from_behind)
    return replace(special, keys=_LOCKS.get(lock, ()), activation=action.activation, repeats=action.repeats, tag=tag)
